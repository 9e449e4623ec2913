"""`connect()`: an ordinary OpenAI client, for your endpoint or for the course model."""

from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

import openai

from ..errors import CourseError
from ..failures import from_exception
from ..redact import redact
from . import catalog
from .replay import CourseModel, http_client, offline
from .settings import PROVIDER_KEYS, ModelSettings, load_settings, validate


class Client(openai.OpenAI):
    """The SDK's client and the SDK's exceptions, with messages that say what to do next."""

    agent_settings: dict[str, Any] = {}

    def request(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().request(*args, **kwargs)
        except openai.APIError as error:
            explained = from_exception(error, self.base_url)
            error.message, error.args, error.body = str(explained), explained.args, redact(error.body)
            lines = [f"{type(error).__name__}: {explained}"]
            vars(error)["_render_traceback_"] = lambda: lines
            raise error from None


def connect(
    source: Literal["course"] | None = None, *, config: str | Path | None = None, **overrides: Any
) -> tuple[openai.OpenAI, str]:
    """A client and a model name: your endpoint when OPENAI_MODEL is set, and otherwise the course model.

    `source="course"` picks the course model whatever the settings. `config` names a YAML file.
    `model=`, `base_url=`, `api_key=`, `timeout=` and `window=` describe an endpoint and ignore the settings.
    """
    if source not in (None, "course"):
        raise CourseError(f'source is "course" or left out, not {source!r}. For scripted replies use scripted(...).')
    if overrides:
        return _endpoint(
            validate({"model": {"name": overrides.pop("model", None), **overrides}}, "the call to connect()").model,
            {},
        )
    settings = load_settings(config, endpoint=source is None)
    agent = settings.agent.model_dump(exclude_none=True)
    if settings.model.name:
        return _endpoint(settings.model, agent)
    client = in_process(CourseModel(settings.model))
    client.agent_settings = agent | {"window": catalog.WINDOW}
    return client, catalog.name_of(catalog.chosen_file())


def has_live_model(source: Literal["course"] | None = None) -> bool:
    settings = load_settings(endpoint=source is None).model
    return bool(settings.name or (not offline() and (settings.class_url or catalog.chosen_file().exists())))


def live(source: Literal["course"] | None = None) -> bool:
    """Can a new question be answered? If not, print one line that says how to change that."""
    if not (found := has_live_model(source)):
        print("Skipped: this cell needs a live model. Run `hermes-course model` in a terminal, then run it again.")
    return found


def in_process(transport: Any) -> Client:
    """A client whose requests go to `transport` instead of the network."""
    http = openai.DefaultHttpx2Client(transport=transport, trust_env=False)
    return Client(base_url="http://course-model/v1", api_key="none", http_client=http, max_retries=0)


def _endpoint(settings: ModelSettings, agent: dict[str, Any]) -> tuple[openai.OpenAI, str]:
    address = urlsplit(settings.base_url)
    if not settings.name:
        raise CourseError('Name the model too: connect(model="...", base_url="...").')
    if not settings.api_key and address.hostname in ("api.openai.com", *PROVIDER_KEYS):
        raise CourseError(
            f"OPENAI_MODEL is set, but there is no key for {address.hostname}. Set OPENAI_API_KEY in .env, "
            "set OPENAI_BASE_URL to your own server, or unset OPENAI_MODEL to use the course model."
        )
    client = Client(
        base_url=settings.base_url,
        api_key=settings.api_key.get_secret_value() if settings.api_key else "none",
        timeout=openai.Timeout(settings.timeout, connect=5),
        http_client=http_client(settings.base_url),
    )
    # Ollama drops messages without a word past its context size, which is 4,096 unless you raise it.
    client.agent_settings = agent | {"window": settings.window or (4096 if address.port == 11434 else None)}
    return client, settings.name
