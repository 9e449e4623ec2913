"""Make a tool or a model fail on purpose, the same way every time. docs/failures.md lists the kinds."""

import json
import random
import re
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import TYPE_CHECKING, Any, Self

from .errors import CourseError, ToolError
from .resilience import awaited
from .tools import Tool, tool

if TYPE_CHECKING:
    from openai import OpenAI

TRANSIENT = ("timeout", "rate_limit", "outage")
TOOL_FAULTS = (*TRANSIENT, "crash", "slow", "lost_reply")
MODEL_FAULTS = (*TRANSIENT, "bad_arguments", "cut_off")


class Faults:
    """Each call fails with probability `rate`, in one of these `kinds`: by default, the transient ones.

    `delay` is how many seconds a timeout or a slow call takes, and how long a rate-limited client is told to wait.
    `log` has an entry for every call so far: its fault, or None.
    """

    def __init__(self, *kinds: str, rate: float = 0.3, seed: int = 0, delay: float = 0) -> None:
        if not 0 <= rate <= 1 or delay < 0:
            raise CourseError("rate is a probability from 0 to 1, and delay cannot be negative.")
        self.kinds, self.rate, self.seed, self.delay = kinds or TRANSIENT, rate, seed, delay
        self.log: list[str | None] = []
        self._script: tuple[str | None, ...] | None = None
        self._calls, self._lock = Counter[str](), threading.Lock()

    @classmethod
    def script(cls, *faults: str | None, delay: float = 0) -> Self:
        """Exactly these faults in order, where None lets a call through, and no more after them."""
        made = cls(*filter(None, faults), delay=delay)
        made._script = faults
        return made

    def tool(self, function: Callable[..., Any], **options: Any) -> Tool:
        """A copy of a tool whose function fails. `options` are those of `@tool`, such as `retries`."""
        self._allow(TOOL_FAULTS, "a tool")
        original = tool(function, **options)

        @wraps(original.function)
        def faulty(*args: Any, **kwargs: Any) -> Any:
            given = {name: value for name, value in kwargs.items() if name != "context"}
            fault = self._draw(repr((original.name, args, given)))
            if fault == "rate_limit":
                raise ToolError("Too many requests.", retryable=True, type="rate_limit")
            if fault == "outage":
                raise ToolError("The service is down.", retryable=True, type="unavailable")
            if fault == "crash":
                raise RuntimeError("an injected bug")
            if fault in ("timeout", "slow"):
                time.sleep(self.delay)
            value = None if fault == "timeout" else awaited(original.function(*args, **kwargs))
            if fault in ("timeout", "lost_reply"):  # the caller cannot tell these two apart, and that is the point
                raise TimeoutError("the service did not answer")
            return value

        return replace(original, function=faulty)

    def client(self, client: "OpenAI", **options: Any) -> "OpenAI":
        """A copy of a client whose requests fail. `options` are those of `with_options`, such as `max_retries`."""
        import httpx2

        self._allow(MODEL_FAULTS, "a model")

        def answer(request: httpx2.Request) -> httpx2.Response:
            fault = self._draw("model")
            if fault == "timeout":
                time.sleep(self.delay)
                raise httpx2.ReadTimeout("injected", request=request)
            if fault in ("rate_limit", "outage"):
                status, wait = 429 if fault == "rate_limit" else 503, {"retry-after": f"{self.delay:f}"}
                return httpx2.Response(status, headers=wait, json={"error": {"message": f"Injected {fault}."}})
            response = client._client.send(request)  # the SDK has no public way to its HTTP client
            if fault and response.is_success and "json" in response.headers.get("content-type", ""):
                return httpx2.Response(200, json=_spoil(response.json(), fault))
            return response

        copy = client.with_options(http_client=httpx2.Client(transport=httpx2.MockTransport(answer)), **options)
        vars(copy)["agent_settings"] = getattr(client, "agent_settings", {})
        return copy

    def _allow(self, known: tuple[str, ...], target: str) -> None:
        if unknown := [kind for kind in self.kinds if kind not in known]:
            raise CourseError(f"{unknown[0]!r} is not a fault of {target}. Choose from: {', '.join(known)}.")

    def _draw(self, call: str) -> str | None:
        with self._lock:
            if self._script is not None:
                fault = self._script[len(self.log)] if len(self.log) < len(self._script) else None
            else:
                # Seeded for each call, so calls that run side by side get the same faults in any order.
                self._calls[call] += 1
                chance = random.Random(repr((self.seed, call, self._calls[call])))
                fault = chance.choice(self.kinds) if chance.random() < self.rate else None
            self.log.append(fault)
            return fault


def _spoil(completion: dict[str, Any], fault: str) -> dict[str, Any]:
    """Damage a real reply as a model would, and label it so that no trace passes it off as the model's own."""
    before = json.dumps(completion)
    for choice in completion.get("choices") or []:
        message = choice.get("message") or {}
        functions = [call["function"] for call in message.get("tool_calls") or [] if "function" in call]
        holder, field = (functions[-1], "arguments") if functions else (message, "content")
        text = holder.get(field) or ""
        text = text if isinstance(text, str) else json.dumps(text)
        if fault == "cut_off":
            holder[field], choice["finish_reason"] = text[: len(text) * 2 // 3], "length"
        elif functions:
            holder[field] = re.sub(r'\A(\s*\{\s*")', r"\1the_", text)
        elif "<tool_call>" in text:
            holder[field] = re.sub(r'("arguments"\s*:\s*\{\s*")', r"\1the_", text, count=1)
    if json.dumps(completion) != before:
        completion["hermes_course"] = (completion.get("hermes_course") or {}) | {"source": "injected fault"}
    return completion
