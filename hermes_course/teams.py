"""Agents as tools of other agents: chosen by a model in a `Team`, or by your code in a `Chain`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .agent import Agent
from .errors import CourseError
from .failures import ModelError
from .memory import Conversation
from .redact import redact
from .run import REPEAT, Run, Steps, Stop, resume
from .tags import Call
from .tools import Tool, by_name, tool
from .trace import Step, Trace

if TYPE_CHECKING:
    from openai import OpenAI

SLIPS = ("bad_arguments", "bad_call")  # the model wrote the call wrongly, and nothing was tried


@dataclass
class Chain:
    """Workers that code calls, with no model in between. Make one with `sequence`, `parallel` or `branch`."""

    name: str
    tools: dict[str, Tool]
    loop: Callable[[Run, str], Steps]
    concurrency: int = 8
    resume = staticmethod(resume)

    def __post_init__(self) -> None:
        if not self.tools or self.concurrency < 1:
            raise CourseError("A chain needs at least one worker, and a concurrency of at least 1.")
        for worker in self.tools.values():
            if "question" not in worker.properties:
                raise CourseError(f"{worker.name} cannot be in a chain: it must take an argument called question.")

    def run(self, question: str, *, context: Any = None, on_step: Callable[[Step], object] | None = None) -> Trace:
        if not isinstance(question, str) or not question.strip():
            raise CourseError("The question must be text that is not empty.")
        trace = Trace(question=redact(question), agent=self.name)
        conversation = Conversation([{"role": "user", "content": question}])
        run = Run(trace, self.tools, conversation, context, self.concurrency)
        run.loop = self.loop(run, question)
        return run.finish(on_step)


Worker = Agent | Chain | Callable[..., Any]  # a function or a tool is used as it is


def as_tool(agent: Agent | Chain, description: str = "", **options: Any) -> Tool:
    """A tool that puts a question to `agent`, for the same caller. `options` are those of `@tool`."""
    if not isinstance(agent, Agent | Chain):
        raise CourseError(f"as_tool takes an agent or a chain, not {type(agent).__name__}.")
    free = all(_only_reads(each) for each in agent.tools.values())
    if not free and (unsafe := [name for name in ("read_only", "retries", "fallback") if options.get(name)]):
        raise CourseError(f"{agent.name} can write or pause for approval, so it cannot have {unsafe[0]}.")

    def ask(question: str, context: Any = None) -> Trace:
        return agent.run(question, context=context)

    description = description or f"Ask the {agent.name} agent."
    return tool(ask, **{"name": agent.name, "description": description, "read_only": free} | options)


def _only_reads(each: Tool | None) -> bool:
    return each is None or (each.read_only and not each.needs_approval and _only_reads(each.fallback))


def _tools(workers: Iterable[Worker]) -> dict[str, Tool]:
    return by_name(as_tool(worker) if isinstance(worker, Agent | Chain) else worker for worker in workers)


class Team(Agent):
    """A router: an agent whose tools are workers. When one fails, code writes the answer and says what is missing."""

    def __init__(
        self, client: "OpenAI", model: str, workers: Iterable[Worker], *, name: str = "router", **options: Any
    ) -> None:
        super().__init__(client, model, _tools(workers).values(), name=name, **options)

    def loop(self, run: Run) -> Steps:
        try:
            answer = yield from super().loop(run)
        except (Stop, ModelError) as stop:  # what the workers have found is still worth having
            if not run.trace.calls:
                raise
            raise Stop(stop.reason, f"{stop}\n{_report(run.trace)}") from None
        _require_all(run.trace)
        return answer


def parallel(*workers: Worker, name: str = "parallel", concurrency: int = 8) -> Chain:
    """Every worker gets the question, and the answer lists what each said. Those that only read run side by side."""

    def loop(run: Run, question: str) -> Steps:
        yield from run.call_all([Call(worker, {"question": question}) for worker in run.tools])
        _require_all(run.trace)
        return _report(run.trace)

    return Chain(name, _tools(workers), loop, concurrency)


def sequence(*workers: Worker, name: str = "sequence") -> Chain:
    """Each worker gets the question and the answers so far. The last one answers, and a failure ends the chain."""

    def loop(run: Run, question: str) -> Steps:
        waiting = list(run.tools)
        while waiting:
            asked = f"{question}\n\n{_report(run.trace)}" if run.trace.steps else question
            result = yield from run.call(Call(waiting.pop(0), {"question": asked}))
            _require_all(run.trace, not_asked=waiting)
        return result.text

    return Chain(name, _tools(workers), loop)


def branch(choose: Callable[[str], str | None], *workers: Worker, name: str = "branch") -> Chain:
    """`choose(question)` names the one worker that gets the question, or returns None when none fits."""

    def loop(run: Run, question: str) -> Steps:
        if (chosen := choose(question)) is None:
            raise Stop("no_route", f"This is not a question for {' or '.join(run.tools)}.")
        if chosen not in list(run.tools):
            raise CourseError(f"choose returned {chosen!r}. It must return None or one of: {', '.join(run.tools)}.")
        result = yield from run.call(Call(chosen, {"question": question}))
        _require_all(run.trace)
        return result.text

    return Chain(name, _tools(workers), loop)


def missing(trace: Trace) -> list[str]:
    """A line for each call that failed, in this run or in a worker's, unless a later call put it right."""
    gaps: list[str] = []
    later_calls, later_tools = set[str](), set[str]()  # those that worked
    for step in reversed(_results(trace)):
        call, kind = step.parsed_call or {}, (step.error or {}).get("type")
        corrected = (kind == "unknown_tool" and later_tools) or (kind in SLIPS and call["name"] in later_tools)
        if corrected or repr(call) in later_calls:
            continue
        found = [f"{step.name}: {gap}" for gap in missing(step.child)] if step.child else []
        if step.error and not (found and step.child and step.child.stop_reason == "partial"):
            found.append(f"{step.name} ({step.error['message']})")
        gaps += reversed(found)
        if not found:
            later_calls.add(repr(call))
            later_tools.add(call["name"])
    return list(dict.fromkeys(reversed(gaps)))


def _results(trace: Trace) -> list[Step]:
    return [step for step in trace.steps if step.kind == "tool" and step.note != REPEAT]


def _found(trace: Trace) -> list[str]:
    """What can be passed on. A worker that lacked a result may have invented it, so only its tools speak for it."""
    lines = []
    for step in _results(trace):
        if step.child and (step.error or missing(step.child)):
            lines += [f"{step.name}: {line}" for line in _found(step.child)]
        elif not step.error:
            lines.append(f"{step.name}: {step.tool_result}")
    return list(dict.fromkeys(lines))


def _report(trace: Trace, not_asked: Iterable[str] = ()) -> str:
    gaps = [*missing(trace), *(f"{name} (not asked)" for name in not_asked)]
    return "\n".join([*_found(trace), *(f"Missing: {gap}" for gap in gaps)])


def _require_all(trace: Trace, not_asked: Iterable[str] = ()) -> None:
    if missing(trace):
        raise Stop("partial", f"Here is what I have.\n{_report(trace, not_asked)}")
