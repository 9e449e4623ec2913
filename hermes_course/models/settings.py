"""Settings, from the environment, then `.env`, then hermes.yaml."""

import io
import os
import re
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

import yaml
from dotenv import dotenv_values
from dotenv.parser import parse_stream
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    field_validator,
)

from ..errors import CourseError, faults
from ..files import read_text
from ..paths import course_folder
from ..redact import remember, remember_variables

# Each model setting, and the variables that set it.
VARIABLES = {
    "name": ["OPENAI_MODEL"],
    "base_url": ["OPENAI_BASE_URL", "OPENAI_API_BASE"],
    "api_key": ["OPENAI_API_KEY"],
    "timeout": ["OPENAI_TIMEOUT"],
    "window": ["OPENAI_CONTEXT_WINDOW"],
    "class_url": ["HERMES_CLASS_URL"],
    "class_token": ["HERMES_CLASS_TOKEN"],
}
# A service's own key variable wins over OPENAI_API_KEY, so that OpenAI's key is not sent to it.
PROVIDER_KEYS = {
    "api.deepseek.com": "DEEPSEEK_API_KEY",
    "dashscope.aliyuncs.com": "DASHSCOPE_API_KEY",
    "dashscope-intl.aliyuncs.com": "DASHSCOPE_API_KEY",
    "api.siliconflow.cn": "SILICONFLOW_API_KEY",
    "api.siliconflow.com": "SILICONFLOW_API_KEY",
    "openrouter.ai": "OPENROUTER_API_KEY",
    "generativelanguage.googleapis.com": "GEMINI_API_KEY",
    "api.anthropic.com": "ANTHROPIC_API_KEY",
    "inference-api.nousresearch.com": "NOUS_API_KEY",
}
NUMBERS: dict[str, type] = {"max_tokens": int, "max_completion_tokens": int, "seed": int}
NUMBERS |= dict.fromkeys(["temperature", "top_p", "frequency_penalty", "presence_penalty"], float)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, coerce_numbers_to_str=True)


class ModelSettings(Section):
    name: str | None = None  # setting this is what switches your endpoint on
    base_url: str = "https://api.openai.com/v1"
    api_key: SecretStr | None = None
    timeout: PositiveFloat = 300
    window: PositiveInt | None = None
    class_url: str | None = None
    class_token: SecretStr | None = None

    @field_validator("base_url", "class_url")
    @classmethod
    def _address(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or " " in url:
            raise ValueError("it must be an address like http://localhost:11434/v1")
        return url.rstrip("/").removesuffix("/chat/completions")

    @field_validator("api_key", "class_token")
    @classmethod
    def _key(cls, key: SecretStr) -> SecretStr:
        remember(key.get_secret_value())
        if not re.fullmatch(r"[!-~]+", key.get_secret_value()):
            raise ValueError("it holds a space or a character that no key has; copy it again")
        return key


class AgentSettings(Section):
    protocol: Literal["native", "tags"] | None = None
    max_steps: PositiveInt | None = None
    system: str | None = None
    request_options: dict[str, Any] | None = None

    @field_validator("protocol", mode="before")
    @classmethod
    def _any_case(cls, name: Any) -> Any:
        return name.strip().lower() if isinstance(name, str) else name

    @field_validator("request_options")
    @classmethod
    def _numbers(cls, options: dict[str, Any]) -> dict[str, Any]:
        """A number in quotes, or from a ${VARIABLE}, is text, and servers refuse it."""
        return options | {k: NUMBERS[k](v) for k, v in options.items() if k in NUMBERS and isinstance(v, str)}


class Settings(Section):
    model: ModelSettings = Field(default_factory=ModelSettings)
    agent: AgentSettings = Field(default_factory=AgentSettings)


def load_settings(path: str | Path | None = None, *, endpoint: bool = True) -> Settings:
    """Read afresh each time, so an edit needs no kernel restart. `endpoint=False` reads only the class server."""
    layers = [dict(os.environ), _dotenv()]
    layers = [{name: text.strip() for name, text in layer.items() if text and text.strip()} for layer in layers]
    variables = layers[1] | layers[0]
    remember_variables(variables)
    path = path or variables.get("HERMES_CONFIG") or _find("hermes.yaml") or _find("hermes.yml")
    data = _yaml(Path(path), variables) if path and endpoint else {}
    model = data.setdefault("model", {})
    written_key = model.get("api_key")  # it belongs to the endpoint written beside it, so it wins
    for setting, names in VARIABLES.items():
        found = [layer[name] for layer in layers for name in names if name in layer]
        if found and (endpoint or setting.startswith("class_")):
            model[setting] = found[0]
    host = re.sub(r"^\w+://|[:/].*", "", str(model.get("base_url")))
    if key := written_key or variables.get(PROVIDER_KEYS.get(host, "")):
        model["api_key"] = key
    return validate(data, f"{path or '.env'} or the environment")


def validate(data: dict[str, Any], where: str) -> Settings:
    try:
        return Settings.model_validate(data)
    except ValidationError as error:
        found_faults = (
            faults(error).replace("Value error, ", "").replace("Extra inputs are not permitted", "no such setting")
        )
        for setting, names in VARIABLES.items():
            found_faults = found_faults.replace(f"model.{setting}:", f"model.{setting} ({names[0]}):")
        raise CourseError(f"Bad settings. {found_faults}. Correct it in {where}.") from None


def _find(name: str) -> Path | None:
    return next((path for path in (Path(name), course_folder() / name) if path.is_file()), None)


def _dotenv() -> dict[str, Any]:
    path = _find(".env")
    stream = io.StringIO(read_text(path) if path else "")
    if broken := next((line for line in parse_stream(stream) if line.error), None):
        raise CourseError(f"Line {broken.original.line} of {path} cannot be read. Write it as NAME=value.")
    stream.seek(0)
    values = dotenv_values(stream=stream)
    return {name.upper(): value for name, value in values.items()} | values


def _yaml(path: Path, variables: dict[str, str]) -> dict[str, Any]:
    def variable(match: re.Match[str]) -> str:
        if match[1] not in variables and match[2] is None:
            raise CourseError(f"{path} refers to {match[0]}, which is not set. Set it in .env or the environment.")
        return variables.get(match[1], match[2])

    def expand(value: Any) -> Any:  # after parsing, so that a variable's text is never read as YAML
        if isinstance(value, dict):
            return {name: expand(item) for name, item in value.items() if item is not None}
        return re.sub(r"\$\{(\w+)(?::-([^}]*))?\}", variable, value) if isinstance(value, str) else value

    try:
        data = yaml.safe_load(read_text(path)) or {}
    except yaml.YAMLError as error:  # its own message quotes the line, which may hold a key
        line = getattr(getattr(error, "problem_mark", None), "line", 0) + 1
        advice = "Check its indentation and quotes, and use plain spaces: no tabs or non-breaking spaces."
        raise CourseError(f"{path} is not valid YAML at line {line}. {advice}") from None
    if not isinstance(data, dict) or not isinstance(data.get("model") or {}, dict):
        raise CourseError(f"{path} must have the sections model: and agent:, with settings indented under them.")
    return expand(data)
