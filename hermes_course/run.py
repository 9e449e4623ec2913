"""A run in progress: what every kind of agent needs around its loop."""

import contextvars
import json
import threading
import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby, takewhile, zip_longest
from typing import Any

from . import budget
from .errors import CourseError
from .failures import ModelError
from .memory import Conversation
from .protocols import escape
from .redact import redact
from .resilience import UNKNOWN, Result, failure, in_background, with_defaults
from .tags import Call
from .tools import Tool
from .trace import Step, Trace

Steps = Generator[Step | None, None, Any]  # None pauses the run
REPEAT = "Not run again: this write was already made."

current: contextvars.ContextVar["Run | None"] = contextvars.ContextVar("run", default=None)


class Stop(Exception):
    """Ends a run without an answer."""

    def __init__(self, reason: str, sentence: str) -> None:
        super().__init__(sentence)
        self.reason = reason


@dataclass
class Run:
    """Iterate over it to move one step at a time; `trace` fills in as you go."""

    trace: Trace
    tools: dict[str, Tool]
    conversation: Conversation
    context: Any = None
    concurrency: int = 8
    approved: bool = False  # the human's decision on the call that paused the run
    loop: Steps = field(init=False)
    writes: dict[str, Result] = field(default_factory=dict)
    budgets: tuple[budget.Budget, ...] = field(default_factory=budget.active.get)  # they still hold after a pause
    parent: "Run | None" = field(default_factory=current.get, repr=False)  # the run that this one is a tool of

    def __post_init__(self) -> None:
        if self.parent:
            self.trace.id = self.parent.trace.id

    def __iter__(self) -> Iterator[Step]:
        return self

    def __next__(self) -> Step:
        if self.parent and self.parent.trace.stop_reason == "interrupted":
            self.end("interrupted", "The run was interrupted.")
        if self.trace.stop_reason != "running":
            raise StopIteration
        token, limits = current.set(self), budget.join(*self.budgets)
        try:
            if step := next(self.loop):
                return step
            self.trace._paused = self if self.trace.stop_reason != "expired" else None
        except StopIteration as done:
            self.end("answered", done.value)
        except (Stop, ModelError) as stop:
            self.end(stop.reason, str(stop))
        except KeyboardInterrupt:
            self.end("interrupted", "The run was interrupted.")
            raise
        finally:
            current.reset(token)
            budget.active.reset(limits)
        raise StopIteration

    def finish(self, on_step: Callable[[Step], object] | None = None) -> Trace:
        """Go on to the end, or to a pause. An `on_step` with a `watch` method is also shown the trace."""
        watch = getattr(on_step, "watch", lambda trace: None)
        with self.conversation.lock:
            try:
                watch(self.trace)
                for step in self:
                    if on_step:
                        on_step(step)
            except BaseException:
                self.end("interrupted", "The run was interrupted.")
                raise
            finally:
                watch(self.trace)
        return self.trace

    def end(self, reason: str, text: str) -> None:
        if self.trace.stop_reason != "running":
            return
        self.trace.stop_reason = reason
        self.trace.answer = redact(text if reason in ("answered", "gave_up") else f"I could not finish. {text}")
        messages = self.conversation.messages
        if messages and (messages[-1]["role"] != "assistant" or reason != "answered"):
            closing = {
                "role": "assistant",
                "content": escape(self.trace.answer if reason == "answered" else "I could not finish."),
            }
            if any("reasoning_content" in message for message in messages):
                closing["reasoning_content"] = ""  # DeepSeek wants it on every assistant turn
            messages[len(messages) - (messages[-1]["role"] == "assistant") :] = [closing]

    def pause(self, reason: str, text: str) -> Steps:
        self.trace.stop_reason, self.trace.answer = reason, redact(text)
        last = self.conversation.messages[-1]
        yield None
        if self.conversation.messages[-1] is not last:
            self.trace.stop_reason, self.trace.answer = (
                "expired",
                "I did not go on: the conversation has moved on.",
            )
            yield None

    def call(self, call: Call) -> Generator[Step | None, None, Result]:
        """Run one call under every rule, and record it."""
        tool = self.tools.get(call.name)
        if tool is None:
            valid = ", ".join(self.tools) or "none"
            return (
                yield from self.record(
                    call, failure(call.name, "unknown_tool", f"There is no tool {call.name}. Tools: {valid}.")
                )
            )
        try:
            values = with_defaults(tool, call.arguments, self.context)  # spelling out a default makes no new write
            key = repr((call.name, sorted((name, value) for name, value in values.items() if name != "context")))
        except Exception:  # running it reports why, and nobody is asked to approve a call that cannot run
            return (yield from self.record(call, tool.run(call.arguments, self.context)))
        if earlier := self.writes.get(key):
            repeat = Result(call.name, earlier.value, earlier.error)
            return (yield from self.record(call, repeat, REPEAT))
        if tool.needs_approval:
            yield from self.pause("needs_approval", f"Waiting for approval of {spell(call)}.")
        if tool.needs_approval and not self.approved:
            result = failure(call.name, "declined", "A person declined this action. Do not try it again.")
        else:
            try:
                result = yield from self._wait_for_worker(tool.run(call.arguments, self.context))
            except KeyboardInterrupt:
                next(self.record(call, failure(call.name, UNKNOWN, "Interrupted. The outcome is unknown.")))
                raise
        settled = (UNKNOWN, "exception", "declined", "agent_failed")  # a worker may write first and fail afterwards
        if not tool.read_only and (not result.error or result.error["type"] in settled):
            self.writes[key] = result
        note = "A person approved this." if tool.needs_approval and self.approved else ""
        return (yield from self.record(call, result, note))

    def _wait_for_worker(self, result: Result) -> Generator[Step | None, None, Result]:
        """When the tool is an agent and it pauses, pause too, and pass the person's decision down."""
        while (child := result.child) and child._paused:
            yield from self.pause(child.stop_reason, child.answer)
            if child._paused:
                resume(child, self.approved)
            answered = child.stop_reason == "answered"
            result.value = child.answer if answered else None
            result.error = None if answered else failure(result.name, "agent_failed", child.answer).error
            result.seconds = time.perf_counter() - result.started
        return result

    def call_all(self, calls: list[Call]) -> Generator[Step | None, None, list[Result]]:
        """Neighbouring read-only calls run side by side. A write waits for everything before it."""
        results, slots = [], threading.Semaphore(self.concurrency)

        def is_free(call: Call) -> bool:
            tool = self.tools.get(call.name)
            return bool(tool and tool.read_only and not tool.needs_approval)

        def work(call: Call) -> Result:
            with slots:
                return self.tools[call.name].run(call.arguments, self.context)

        for free, group in groupby(calls, is_free):
            batch = list(group)
            together = free and len(batch) > 1 and self.concurrency > 1
            zero = self._zero()
            started = [in_background(partial(work, call)) for call in batch] if together else []
            for call, outcome in zip_longest(batch, started):
                results.append(
                    (yield from self.record(call, outcome.result(), zero=zero) if outcome else self.call(call))
                )
        return results

    def record(
        self, call: Call, result: Result, note: str = "", zero: float | None = None
    ) -> Generator[Step, None, Result]:
        """Give the call its result, in the history first and then in the trace, with a step for each attempt."""
        text, zero = escape(result.text), self._zero() if zero is None else zero
        self.put_result(call, text)
        attempts, steps = [*result.earlier, result], []
        fields: dict[str, Any]
        for attempt, following in zip_longest(attempts, attempts[1:]):
            if following:
                same = following.name == attempt.name
                pause = following.started - attempt.started - attempt.seconds
                fields = {
                    "wait_ms": pause * 1000,
                    "note": "Trying again." if same else f"Falling back to {following.name}.",
                }
            else:
                fields = {"tool_result": text, "note": note}
            steps.append(self.trace.add(
                "retry" if following else "tool", name=attempt.name, error=attempt.error, child=attempt.child,
                parsed_call={"name": call.name, "arguments": call.arguments},
                started_ms=(attempt.started - zero) * 1000,
                latency_ms=max(attempt.seconds * 1000, attempt.child.latency_ms if attempt.child else 0), **fields,
            ))  # fmt: skip
        yield from steps
        return result

    def put_result(self, call: Call, text: str) -> None:
        for message in takewhile(lambda message: message["role"] == "tool", reversed(self.conversation.messages)):
            if message["tool_call_id"] == call.id:
                message["content"] = text

    def _zero(self) -> float:
        """The `perf_counter` reading at which the trace's clock reads zero."""
        return time.perf_counter() - self.trace.clock() / 1000


def resume(trace: Trace, approve: bool = False, *, on_step: Callable[[Step], object] | None = None) -> Trace:
    """Continue a paused run, whatever kind of agent started it."""
    run, trace._paused = trace._paused, None
    if run is None:
        raise CourseError(f"This run is not waiting in this process (it stopped with {trace.stop_reason}). Ask again.")
    run.approved, trace.stop_reason, trace.answer = approve is True, "running", ""
    return run.finish(on_step)


def spell(call: Call) -> str:
    return f"{call.name}({json.dumps(call.arguments, ensure_ascii=False, sort_keys=True)})"
