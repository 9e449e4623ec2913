"""What `Agent.arun` needs: the ordinary loop runs on a thread, while the caller's event loop stays free."""

import asyncio
import inspect
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from dataclasses import replace
from typing import Any

from .budget import Budget
from .errors import ToolError
from .resilience import UNKNOWN, event_loop, in_background
from .run import Run
from .trace import Step, Trace


class _Brake(Budget):
    """No limit until the run is cancelled. Agents used as tools share their caller's budgets, so they stop too."""

    def charge(self, prompt_tokens: int, completion_tokens: int) -> None:
        if self.exhausted:
            self.reserve()  # raises, so the calls in a reply that arrives too late never run


class _ToolLoop:
    """The caller's event loop, as async tools reach it. It keeps their tasks so that they can be cancelled."""

    def __init__(self, brake: _Brake) -> None:
        self.loop, self.brake, self.running = asyncio.get_running_loop(), brake, set[Any]()

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loop, name)

    def create_task(self, call: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        return self.loop.create_task(self._watch(call))

    async def _watch(self, call: Coroutine[Any, Any, Any]) -> Any:
        event_loop.set(None)  # a plain `run` inside this tool would otherwise wait for the loop that it blocks
        self.running.add(task := asyncio.current_task())
        try:
            if self.brake.exhausted:
                call.close()
                raise asyncio.CancelledError
            return await call
        except asyncio.CancelledError:
            raise ToolError("Cancelled. The outcome is unknown.", type=UNKNOWN) from None
        finally:
            self.running.discard(task)


async def finish(run: Run, on_step: Callable[[Step], object] | None) -> Trace:
    """`run.finish`, awaitable. Once this is cancelled, the run takes no further step."""
    brake, outcome = _Brake(), Future[Trace]()
    tools = _ToolLoop(brake)

    def work() -> Trace:
        event_loop.set(tools)
        with brake, run.conversation.lock:
            run.finish(on_step)
            if brake.exhausted and inspect.getgeneratorstate(run.loop) != inspect.GEN_CREATED:
                # The trace ended at the cancellation. The history had to wait for the step under way.
                replace(run, trace=Trace()).end("interrupted", "")
        return run.trace

    outcome.set_running_or_notify_cancel()  # a thread cannot be cancelled, so neither can its future
    try:
        return await asyncio.wrap_future(in_background(work, outcome))
    except asyncio.CancelledError:
        if run.trace.stop_reason == "running":
            run.trace.stop_reason, run.trace.answer = "interrupted", "I could not finish. The run was cancelled."
            brake.steps = 0
        for task in tools.running:
            task.cancel()
        raise
