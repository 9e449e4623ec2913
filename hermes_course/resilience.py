"""The one way a tool is run: once only, with a timeout, retries and a fallback."""

import contextvars
import inspect
import json
import re
import reprlib
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from pydantic_core import to_jsonable_python
from tenacity import Retrying, retry_if_result, stop_after_attempt, wait_exponential, wait_random

from .errors import ToolError
from .redact import redact
from .trace import Trace

if TYPE_CHECKING:
    from .tools import Tool

UNKNOWN = "outcome_unknown"  # the type of error after which a write may or may not have happened
REFUSED = ("bad_arguments", "permission_denied")  # the function was never entered, or said "not you"
MAX_WAIT = 30  # seconds between attempts, before jitter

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
            try:
                plain = to_jsonable_python(value, fallback=str, bytes_mode="base64", inf_nan_mode="strings")
            except (ValueError, TypeError):  # it contains itself, say. The tool did run, so this is not an error.
                plain = reprlib.repr(value)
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
            mine = earlier is None or (error is not None and _changed_nothing(error))
            if mine:
                self.actions[key] = Future()
            return self.actions[key], mine


def run_tool(tool: "Tool", arguments: dict[str, Any], context: Any, keyed: "Tool | None" = None) -> Result:
    """Try the tool, then its fallback. `keyed` is the tool whose idempotency key covers them both."""
    keyed = keyed or (tool if tool.idempotency_key else None)
    attempts: list[Result] = []

    def attempt() -> Result:
        attempts.append(_attempt(tool, arguments, context, keyed))
        return attempts[-1]

    if tool.retries:
        Retrying(
            stop=stop_after_attempt(tool.retries + 1),
            wait=wait_exponential(tool.backoff, max=MAX_WAIT) + wait_random(0, tool.backoff),
            retry=retry_if_result(lambda result: bool(result.error and result.error["retryable"])),
            retry_error_callback=lambda state: None,
        )(attempt)
    else:
        attempt()
    errors = [result.error for result in attempts if result.error]
    if last := attempts[-1].error:
        unknown = next((error for error in errors if error["type"] == UNKNOWN), None)
        crashed_writing = last["type"] in ("exception", "agent_failed") and not tool.read_only  # maybe after writing
        if unknown:  # a later "nothing happened" does not speak for the earlier attempt
            attempts[-1].error = unknown
        elif tool.fallback and last["type"] not in REFUSED and not crashed_writing:
            backup = run_tool(tool.fallback, arguments, context, keyed)
            attempts += [*backup.earlier, backup]
    attempts[-1].earlier = attempts[:-1]
    return attempts[-1]


def _attempt(tool: "Tool", arguments: dict[str, Any], context: Any, keyed: "Tool | None") -> Result:
    result = Result(tool.name)
    try:
        values = tool.admit(arguments, context)
        outcome, mine = keyed.ledger.claim(_key(keyed, arguments, context)) if keyed else (Future(), True)
        if mine and tool.timeout:
            in_background(lambda: _call(tool, values), outcome)
        elif mine:
            _settle(lambda: _call(tool, values), outcome)
        if not wait([outcome], tool.timeout).done:
            # With a key, a retry waits for this same attempt, so it is worth making.
            raise _explain(tool, TimeoutError(f"no result after {tool.timeout:g} s"), final=False)
        if not mine and isinstance(outcome.exception(), KeyboardInterrupt):
            raise InterruptedError("an earlier attempt was interrupted")
        result.value = outcome.result()
        if isinstance(result.value, Trace):  # the tool is another agent
            result.child, result.value = result.value, result.value.answer
            if result.child.stop_reason != "answered":
                raise ToolError(result.value, type="agent_failed")
    except (Exception, SystemExit) as error:
        told = _explain(tool, error, final=keyed is not None)
        result.value, result.error = None, failure(tool.name, told.type, told.message, told.retryable).error
    result.seconds = time.perf_counter() - result.started
    return result


def with_defaults(tool: "Tool", arguments: dict[str, Any], context: Any) -> dict[str, Any]:
    """Every value the function would see for this call."""
    defaults = {name: p.default for name, p in inspect.signature(tool.function).parameters.items()}
    return defaults | tool.admit(arguments, context)


def _key(tool: "Tool", arguments: dict[str, Any], context: Any) -> str:
    assert tool.idempotency_key
    wanted = inspect.signature(tool.idempotency_key).parameters
    given = with_defaults(tool, arguments, context) | {"context": context}
    key = tool.idempotency_key(**{name: given[name] for name in wanted if name in given})
    user = context.get("user") if isinstance(context, dict) else getattr(context, "user", None)
    return repr((user, key))  # one user never gets another's result


def _call(tool: "Tool", values: dict[str, Any]) -> Any:
    value = awaited(tool.function(**values))
    # Much existing code returns its failure: {"error": "503"}. Text that only mentions an error is data.
    reported = isinstance(value, dict) and value.get("error")
    if reported and isinstance(reported, str | dict) and value.keys() <= {"error", "message", "code", "status"}:
        message = json.dumps(value, ensure_ascii=False, default=str)
        transient = re.search(r'(?i)(?:"|: |http )(408|429|50[0234])\b|\btime(?:d )?out\b', message)
        if transient and transient[1] != "429" and not tool.read_only:
            raise _unknown(message, retryable=tool.retries > 0 and not tool.idempotency_key)
        raise ToolError(message, retryable=bool(transient))
    return value


def awaited(value: Any) -> Any:
    """What a function returned, or for an async function, what its coroutine comes to."""
    if not inspect.iscoroutine(value):
        return value
    import asyncio

    if loop := event_loop.get():
        return asyncio.run_coroutine_threadsafe(value, loop).result()
    # Jupyter's own loop is busy running this cell, so the tool gets one on another thread.
    return in_background(lambda: asyncio.run(value)).result()


def _explain(tool: "Tool", error: BaseException, final: bool) -> ToolError:
    """Any exception as the model should hear it. `final` says that a ledger would only repeat this outcome."""
    if isinstance(error, ToolError):
        return error
    message = f"{type(error).__name__}: {error}".removesuffix(": ")
    if _changed_nothing(error):
        return ToolError(message, retryable=True, type="rate_limit" if _status(error) == 429 else "unavailable")
    # requests, httpx and the standard library each have their own classes, and all name them alike.
    names = " ".join(kind.__name__ for kind in type(_cause(error)).__mro__)
    transient = bool(re.search("Timeout|Connect|Network|RemoteProtocol|Interrupted", names))
    transient = transient or _status(error) in (408, 500, 502, 503, 504)
    if transient and not tool.read_only:
        return _unknown(message, retryable=tool.retries > 0 and not final)
    return ToolError(message, retryable=transient, type="timeout" if "Timeout" in names else "exception")


def _unknown(message: str, retryable: bool) -> ToolError:
    advice = "The outcome is unknown: the action may have happened. Do not repeat it."
    return ToolError(f"{message}. {advice}", retryable=retryable, type=UNKNOWN)


def _changed_nothing(error: BaseException) -> bool:
    """A ToolError promises that, and so does being turned away at the door. Any other may follow the write."""
    if isinstance(error, ToolError):
        return error.type != UNKNOWN
    return isinstance(_cause(error), ConnectionRefusedError) or _status(error) == 429


def _cause(error: BaseException) -> BaseException:
    reason = getattr(error, "reason", None)  # urllib wraps the real error
    return reason if isinstance(reason, BaseException) else error


def _status(error: BaseException) -> Any:
    holder = getattr(error, "response", error)
    return getattr(holder, "status_code", None) or getattr(holder, "status", None)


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
