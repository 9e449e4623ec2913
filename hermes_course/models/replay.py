"""The course model as an HTTP transport: a recorded request replays, and any other runs live."""

import json
import os
import re
import time
from functools import cache
from typing import Any

import httpx2
import openai

from ..errors import CourseError
from ..failures import ModelError
from . import catalog, local, recordings
from .settings import ModelSettings


def offline() -> bool:
    """Builds and tests set HERMES_REPLIES to "replay", or to "record" to fill in what is missing."""
    return os.environ.get("HERMES_REPLIES") in ("replay", "record")


def http_client(url: str) -> httpx2.Client:
    """A proxy set in the environment would also capture requests to this machine."""
    loopback = re.fullmatch(r"localhost|127(\.\d+){3}|::1|0\.0\.0\.0", httpx2.URL(url).host)
    try:
        return openai.DefaultHttpx2Client(trust_env=not loopback)
    except ImportError:
        raise CourseError("Your SOCKS proxy needs one more package. Run: pip install socksio") from None


_shared_client = cache(http_client)


class CourseModel(httpx2.BaseTransport):
    def __init__(self, settings: ModelSettings) -> None:
        self.settings = settings

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        chosen, mode = catalog.chosen_file(), os.environ.get("HERMES_REPLIES")
        name = catalog.name_of(chosen)
        if request.url.path == "/v1/models":
            return httpx2.Response(200, json={"object": "list", "data": [{"id": name, "object": "model"}]})
        if request.url.path != "/v1/chat/completions":
            raise ModelError("not_found", "The course model only answers client.chat.completions.create(...).")
        body = json.loads(request.read())
        if chosen == catalog.course_file() and (found := recordings.find(body)):
            return _response(found["response"], source="recorded", model=name, latency_ms=found["latency_ms"])
        if mode == "replay":
            difference = recordings.nearest_difference(body)
            # Not a CourseError, which an agent would turn into a stop reason: a build must fail here.
            raise LookupError(f"This request is not recorded. Run `hermes-course build --record`.\n{difference}")

        response, latency_ms = self._live(body, wait=mode == "record" or not body.get("stream"))
        if response.status_code != 200 or (body.get("stream") and mode != "record"):
            return response
        reply: Any = response.text if body.get("stream") else response.json()
        if mode == "record":
            recordings.record(body, reply, latency_ms)
            return self.handle_request(request)
        if self.settings.class_url:
            return _response(reply, source="class server", model=reply.get("model", name))
        return _response(reply, source="local", model=name, latency_ms=latency_ms)

    def _live(self, body: dict[str, Any], wait: bool) -> tuple[httpx2.Response, float]:
        if url := self.settings.class_url:
            token = self.settings.class_token.get_secret_value() if self.settings.class_token else "none"
        elif catalog.chosen_file().exists():
            url, token = local.ensure_server()
        else:
            raise ModelError(
                "not_recorded",
                "This request is not among the recordings, and no live model is installed. Run `hermes-course model` "
                "in a terminal, then run this again; JupyterLab can stay open.",
            )
        client, headers = _shared_client(url), {"Authorization": f"Bearer {token}"}
        request = client.build_request("POST", f"{url}/chat/completions", json=body, headers=headers, timeout=900)
        started = time.perf_counter()
        try:
            response = client.send(request, stream=not wait)
        except httpx2.TransportError:
            advice = "Check HERMES_CLASS_URL." if self.settings.class_url else "Run `hermes-course doctor`."
            raise ModelError("connection", f"The model server at {url} does not answer. {advice}") from None
        if response.status_code == 401:
            raise ModelError("authentication", f"{url} refused the token. Check HERMES_CLASS_TOKEN.")
        latency_ms = (time.perf_counter() - started) * 1000
        if wait and not body.get("stream") and response.is_success and (timings := response.json().get("timings")):
            latency_ms = timings["prompt_ms"] + timings["predicted_ms"]  # without the wait behind other kernels
        return response, round(latency_ms, 1)


def _response(reply: dict[str, Any] | str, **origin: Any) -> httpx2.Response:
    """The reply as it was, with one field added that says where it came from."""
    if isinstance(reply, str):
        return httpx2.Response(200, text=reply, headers={"content-type": "text/event-stream"})
    return httpx2.Response(200, json=reply | {"hermes_course": origin})
