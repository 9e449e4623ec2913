"""Scripted replies: no model, just what you say comes next. For checks, tests and deliberate faults."""

import json
import threading
from typing import Any

import httpx2
import openai

from ..failures import ModelError
from .connection import in_process


def call(name: str, /, **arguments: Any) -> dict[str, Any]:
    """One native call, for a script."""
    return {
        "type": "function",
        "function": {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)},
    }


def scripted(*replies: Any, repeat: bool = False, requests: list[Any] | None = None) -> tuple[openai.OpenAI, str]:
    """A client and model name that give these replies in order; with `repeat`, the last one for ever.

    A reply is text, a `call(...)`, a list of calls, an assistant message, a whole completion,
    an HTTP status such as 429, an `httpx2.Response`, or a function from the request to any of those.
    Each request's body is appended to `requests`.
    """
    seen, lock = [] if requests is None else requests, threading.Lock()
    already = len(seen)

    def answer(request: httpx2.Request) -> httpx2.Response:
        body = json.loads(request.read())
        with lock:
            seen.append(body)
            number = len(seen) - already
        if number > len(replies) and not (repeat and replies):
            raise ModelError("script_ended", f"The script has {len(replies)} replies, and this is request {number}.")
        reply = replies[min(number, len(replies)) - 1]
        return _response(reply(body) if callable(reply) else reply, number)

    return in_process(httpx2.MockTransport(answer)), "scripted"


def _response(reply: Any, number: int) -> httpx2.Response:
    if isinstance(reply, httpx2.Response):
        return reply
    if isinstance(reply, int):
        return httpx2.Response(reply, json={"error": {"message": f"Scripted failure {reply}."}})
    if isinstance(reply, str):
        reply = {"content": reply}
    elif isinstance(reply, list) or "function" in reply:
        calls = reply if isinstance(reply, list) else [reply]
        reply = {
            "content": None,
            "tool_calls": [{"id": f"call_{number}_{i}"} | c for i, c in enumerate(calls, 1)],
        }
    if "choices" not in reply:
        finish = "tool_calls" if reply.get("tool_calls") else "stop"
        reply = {"choices": [{"index": 0, "message": {"role": "assistant"} | reply, "finish_reason": finish}]}
    label = {"id": f"scripted-{number}", "object": "chat.completion", "model": "scripted"}
    return httpx2.Response(200, json=label | reply | {"hermes_course": {"source": "scripted"}})
