"""The one way a tool is run: once only, with a timeout, retries and a fallback."""

import contextvars
import inspect
import json
import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from pydantic_core import to_jsonable_python
from tenacity import Retrying, retry_if_result, stop_after_attempt, wait_exponential_jitter

from .errors import ToolError
from .redact import redact
from .trace import Trace

if TYPE_CHECKING:
    from .tools import Tool

UNKNOWN = "outcome_unknown"  # the type of error after which a write may or may not have happened
REFUSED = ("bad_arguments", "permission_denied")  # the function was never entered, or said "not you"

# Set by Agent.arun, so that async tools run on the caller's event loop.
event_loop: contextvars.ContextVar[Any] = contextvars.ContextVar("event_loop", default=None)


@dataclass
class Result:
    """What one attempt came to. The last attempt carries the others in `earlier`."""

    name: str
    value: Any = None
    error: dict[str, Any] | None = None  # type, message, retryable
    started: float = field(default_factory=time.perf_counter)
    seconds: float = 0
    child: Trace | None = None
    earlier: list["Result"] = field(default_factory=list)

    @property
    def text(self) -> str:
        """What the model reads."""
        value = {"error": self.error} if self.error else self.value
        if not isinstance(value, str):
            plain = to_jsonable_python(value, fallback=str, bytes_mode="base64", inf_nan_mode="strings")
            value = json.dumps(redact(plain), ensure_ascii=False)
        return redact(value)


def failure(name: str, type: str, message: str, retryable: bool = False) -> Result:
    return Result(name, error={"type": type, "message": redact(message), "retryable": retryable})


class Ledger:
    """The actions a tool has started, by idempotency key. It lasts as long as the process."""

    def __init__(self) -> None:
        self.actions: dict[str, Future[Any]] = {}
        self.lock = threading.Lock()

    def claim(self, key: str) -> tuple[Future[Any], bool]:
        """The action's outcome, and whether the caller is the one to perform it."""
        with self.lock:
            earlier = self.actions.get(key)
            error = earlier.exception() if earlier and earlier.done() else None
            # Only a ToolError promises that nothing happened. After any other, a repeat could be a second write.
            mine = earlier is None or (isinstance(error, ToolError) and error.type != UNKNOWN)
            if mine:
                self.actions[key] = Future()
            return self.actions[key], mine


def run_tool(tool: "Tool", arguments: dict[str, Any], context: Any) -> Result:
    attempts: list[Result] = []

    def attempt() -> Result:
        attempts.append(_attempt(tool, arguments, context))
        return attempts[-1]

    if tool.retries:
        Retrying(
            stop=stop_after_attempt(tool.retries + 1),
            wait=wait_exponential_jitter(tool.backoff, max=30, jitter=tool.backoff),
            retry=retry_if_result(lambda result: bool(result.error and result.error["retryable"])),
            retry_error_callback=lambda state: None,
        )(attempt)
    else:
        attempt()
    types = {result.error["type"] for result in attempts if result.error}
    if attempts[-1].error and tool.fallback and not types & {UNKNOWN, *REFUSED}:
        backup = run_tool(tool.fallback, arguments, context)
        attempts += [*backup.earlier, backup]
    attempts[-1].earlier = attempts[:-1]
    return attempts[-1]


def _attempt(tool: "Tool", arguments: dict[str, Any], context: Any) -> Result:
    result = Result(tool.name)
    try:
        result.value = _perform(tool, tool.admit(arguments, context), context)
        if isinstance(result.value, Trace):  # the tool is another agent
            result.child, result.value = result.value, result.value.answer
            if result.child.stop_reason != "answered":
                raise ToolError(result.value, type="agent_failed")
    except (Exception, SystemExit) as error:
        result.value, result.error = None, _classify(tool, error).error
    result.seconds = time.perf_counter() - result.started
    return result


def _perform(tool: "Tool", values: dict[str, Any], context: Any) -> Any:
    outcome: Future[Any] = Future()
    mine = True
    if tool.idempotency_key:
        wanted = inspect.signature(tool.idempotency_key).parameters
        defaults = {name: p.default for name, p in inspect.signature(tool.function).parameters.items()}
        given = defaults | values | {"context": context}
        key = tool.idempotency_key(**{name: given[name] for name in wanted if name in given})
        user = context.get("user") if isinstance(context, dict) else getattr(context, "user", None)
        outcome, mine = tool.ledger.claim(repr((user, key)))  # one user never gets another's result
    if mine and tool.timeout:
        in_background(lambda: _call(tool, values), outcome)
    elif mine:
        _settle(lambda: _call(tool, values), outcome)
    if not wait([outcome], tool.timeout).done:
        raise TimeoutError(f"no result after {tool.timeout:g} s")
    if not mine and isinstance(outcome.exception(), KeyboardInterrupt):
        raise InterruptedError("an earlier attempt was interrupted")
    return outcome.result()


def _call(tool: "Tool", values: dict[str, Any]) -> Any:
    value = tool.function(**values)
    if inspect.iscoroutine(value):
        import asyncio

        if loop := event_loop.get():
            value = asyncio.run_coroutine_threadsafe(value, loop).result()
        else:  # Jupyter's own loop is busy running this cell, so the tool gets one on another thread
            coroutine = value
            value = in_background(lambda: asyncio.run(coroutine)).result()
    # Much existing code returns its failure: {"error": "503"}. Text that only mentions an error is data.
    reported = isinstance(value, dict) and value.get("error")
    if reported and isinstance(reported, str | dict) and value.keys() <= {"error", "message", "code", "status"}:
        message = json.dumps(value, ensure_ascii=False, default=str)
        raise ToolError(message, retryable=bool(re.search(r'(?i)("|: |http )(429|50[0234])\b', message)))
    return value


def _classify(tool: "Tool", error: BaseException) -> Result:
    if isinstance(error, ToolError):
        return failure(tool.name, error.type, error.message, error.retryable)
    # requests, httpx and urllib each have their own classes, and all name them alike.
    names = " ".join(kind.__name__ for kind in type(error).__mro__)
    status = getattr(getattr(error, "response", error), "status_code", None)
    transient = bool(re.search("Timeout|Connect|Network|Interrupted", names)) or status in (
        429,
        500,
        502,
        503,
        504,
    )
    message = f"{type(error).__name__}: {error}".removesuffix(": ")
    if transient and not tool.read_only and not isinstance(error, ConnectionRefusedError) and status != 429:
        message += ". The outcome is unknown: the action may have happened. Do not repeat it."
        return failure(tool.name, UNKNOWN, message, retryable=tool.retries > 0)
    return failure(tool.name, "timeout" if "Timeout" in names else "exception", message, transient)


def in_background(work: Callable[[], Any], outcome: Future[Any] | None = None) -> Future[Any]:
    """Start `work` on a daemon thread. A thread pool would wait for a hung tool when Python exits."""
    outcome = outcome or Future()
    threading.Thread(target=contextvars.copy_context().run, args=(_settle, work, outcome), daemon=True).start()
    return outcome


def _settle(work: Callable[[], Any], outcome: Future[Any]) -> None:
    try:
        outcome.set_result(work())
    except BaseException as error:  # raised again by outcome.result()
        outcome.set_exception(error)
