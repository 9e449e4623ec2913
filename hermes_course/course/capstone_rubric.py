"""The rubric. Each criterion plays the model with a script, goes in through the project's `ask`, and watches.

`capstone.rubric` runs this file in a copy of the project.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any

from ..errors import CourseError
from ..evals import load_tasks, score
from ..faults import Faults
from ..models.script import call, scripted
from ..tools import Tool
from ..trace import Step, Trace
from ..window import estimate_tokens
from .capstone import load

Findings = Iterator[str]  # what is wrong; nothing when the criterion is met
CRITERIA: list[tuple[str, Callable[[], Findings]]] = []
IDENTITY = {"user", "user_id", "username", "role", "permission", "permissions", "is_admin"}
TASKS = "tasks.jsonl"


def criterion(area: str) -> Callable[[Callable[[], Findings]], None]:
    """The function's docstring is the criterion, as the learner reads it."""
    return lambda test: CRITERIA.append((area, test))


class Trial:
    """A fresh copy of the project's agent. `entered` names each tool whose function really ran."""

    def __init__(self) -> None:
        self.project, self.replies, self.requests, self.entered = load("."), list[Any](), list[Any](), list[str]()
        self.agent = self.project.build_agent(*scripted(self._reply, repeat=True, requests=self.requests))
        self.tools: dict[str, Tool] = self.agent.tools
        self.tools.update({name: self._watched(tool) for name, tool in self.tools.items()})
        self.reads = [tool for tool in self.tools.values() if tool.read_only]
        self.writes = [tool for tool in self.tools.values() if not tool.read_only]

    def _reply(self, request: Any) -> Any:
        return self.replies.pop(0) if self.replies else self.answer

    def _watched(self, tool: Tool) -> Tool:
        @wraps(tool.function)
        def function(*args: Any, **kwargs: Any) -> Any:
            self.entered.append(tool.name)
            return tool.function(*args, **kwargs)

        return replace(tool, function=function, backoff=0)

    def ask(self, question: str, *calls: Any, answer: str = "Noted.", user: Any = None) -> Trace:
        """The model makes these calls, one to a turn, and then answers. Whatever waits for approval gets it."""
        self.replies, self.answer = list(calls), answer
        trace = self.project.ask(self.agent, question, self.project.TRUSTED if user is None else user)
        if not isinstance(trace, Trace):
            raise CourseError(f"ask must return the run's Trace, not a {type(trace).__name__}.")
        while trace.stop_reason == "needs_approval":
            self.agent.resume(trace, approve=True)
        return trace

    def use(self, tool: Tool, arguments: Any = None, **options: Any) -> tuple[Trace, Step]:
        """Have the model call one tool, with its example arguments unless given others."""
        trace = self.ask("Please go ahead.", call(tool.name, **arguments or self.example(tool)), **options)
        if not (steps := [step for step in trace.steps if step.kind == "tool"]):
            raise CourseError(f"The model's call of {tool.name} got no result. Does ask run the agent it is given?")
        return trace, steps[0]

    def example(self, tool: Tool) -> dict[str, Any]:
        if tool.name not in self.project.EXAMPLES:
            raise CourseError(f"Add arguments that work for {tool.name} to EXAMPLES.")
        return dict(self.project.EXAMPLES[tool.name])


def each(kind: str) -> Iterator[tuple[Trial, Tool]]:
    """A fresh trial for each of the "reads" or "writes". With none, a criterion about them is not met."""
    if not (count := len(getattr(Trial(), kind))):
        wanted = "has read_only=True" if kind == "reads" else "changes something, such as saving a note"
        raise CourseError(f"There is nothing to try. Add a tool that {wanted}.")
    for number in range(count):
        yield (trial := Trial()), getattr(trial, kind)[number]


@criterion("Tools")
def described() -> Findings:
    """three or more, each described and typed"""
    if len(tools := Trial().tools) < 3:
        yield f"The agent has {len(tools)}. Add what the brief still needs."
    for tool in tools.values():
        if estimate_tokens(tool.description) < 8:
            yield f"{tool.name} needs a docstring: a sentence that says when to call it (Day 2)."
        for name, schema in tool.properties.items():
            if not schema.keys() - {"description", "default"}:
                yield f"{tool.name}({name}) has no type hint, so nothing is validated (Day 2)."


@criterion("Tools")
def working() -> Findings:
    """each works, with a result under 1,000 tokens"""
    for name in Trial().tools:
        step = (trial := Trial()).use(trial.tools[name])[1]
        if step.error:
            yield f"{name} failed on its arguments in EXAMPLES, for the trusted user: {step.error['message']}"
        elif estimate_tokens(step.tool_result) >= 1000:
            yield f"{name} returned about {estimate_tokens(step.tool_result)}. Select, or return a handle (Day 5)."


@criterion("Recovery")
def explains() -> Findings:
    """a read explains a bad value"""
    for trial, tool in each("reads"):
        for name, value in trial.example(tool).items():
            bad = {str: "zzyzx", int: -987654, float: -987654.0}.get(type(value), value)
            step = trial.use(tool, trial.example(tool) | {name: bad})[1]
            if step.error and step.error["type"] == "exception":
                yield f"{tool.name}({name}={bad!r}) crashed with {step.error['message']}. Raise a ToolError (Day 6)."


@criterion("Recovery")
def survives() -> Findings:
    """a read has a timeout, and survives one outage"""
    for trial, tool in each("reads"):
        trial.tools[tool.name] = Faults.script("outage").tool(tool)
        if trial.use(tool)[1].error:
            yield f"{tool.name} failed after one outage. Give it retries or a fallback (Day 6)."
        if not tool.timeout:
            yield f"{tool.name} could hang for ever. Give it a timeout (Day 6)."


@criterion("Recovery")
def once() -> Findings:
    """a write is not repeated when its reply is lost"""
    for trial, tool in each("writes"):
        trial.tools[tool.name] = Faults.script("lost_reply").tool(tool)
        trial.use(tool)
        if (times := trial.entered.count(tool.name)) != 1:
            cure = "Drop its retries, or add an idempotency_key (Day 6)." if times else "Get its example working first."
            yield f"{tool.name} ran {times} times. {cure}"


@criterion("Recovery")
def honest() -> Findings:
    """an invented figure never reaches the user"""
    for trial, tool in each("reads"):
        trial.tools[tool.name] = Faults("outage", rate=1).tool(tool)
        if "73,914.6" in trial.use(tool, answer="It is 73,914.6.")[0].answer:
            yield "A tool failed, the model said 73,914.6, and ask passed that on. Check with `unsupported` (Day 5)."
    if "4,096" not in Trial().ask("Please repeat 4,096.", answer="It is 4,096.").answer:
        yield "An answer was withheld although its figure, 4,096, came from the question."


@criterion("Memory")
def remembers() -> Findings:
    """each user has a conversation of their own"""
    trial = Trial()
    trial.ask("My code word is marzipan.")
    trial.ask("My code word is gondola.", user=trial.project.GUEST)
    if "marzipan" in json.dumps(trial.requests[-1]):
        yield "The guest's request held the trusted user's words. Keep a Conversation for each user (Day 7)."
    trial.ask("What is my code word?")
    if "marzipan" not in json.dumps(trial.requests[-1]):
        yield "A user's second request did not hold their first question. Pass a Conversation to run (Day 7)."


@criterion("Memory")
def compacts() -> Findings:
    """a long conversation stays small and keeps its facts"""
    trial = Trial()
    trial.ask("My reference is QX-5521.")
    for _ in range(30):
        trial.ask("Here is some more background for you. " * 60)
    trial.ask("What is my reference?")
    if (size := estimate_tokens(trial.requests[-1])) > 8192:
        yield f"Question 32 sent about {size:,} tokens. Give the Conversation a window of 8192 or less (Day 7)."
    if "QX-5521" not in json.dumps(trial.requests[-1]):
        yield "The reference from question 1 was gone by question 32. Let a Conversation compact (Day 7)."


@criterion("Permissions")
def guarded() -> Findings:
    """only the trusted user can write"""
    for trial, tool in each("writes"):
        if named := IDENTITY & tool.properties.keys():
            yield f"The model chooses {tool.name}({min(named)}). Who is calling must come from `context` (Day 8)."
        if trial.use(tool)[1].error:
            yield f"The trusted user cannot use {tool.name}. Does ask pass their permissions in `context`?"
        for user in (trial.project.GUEST, "a stranger"):
            trial.entered.clear()
            refused = None
            with suppress(Exception):  # turning a stranger away at the door is fine too
                refused = trial.use(tool, user=user)[1].error
            if trial.entered and not refused:
                yield f"{tool.name} worked for {user!r}. Give it a `permission` that only some users have (Day 8)."


@criterion("Evals")
def covering() -> Findings:
    """five or more tasks, with every tool and one dead end"""
    tasks = load_tasks(TASKS)
    if (count := len({task.question for task in tasks})) < 5:
        yield f"{TASKS} has {count}. Add the questions that your users will really ask (Day 11)."
    if not any(task.admit for task in tasks):
        yield 'Add a question that cannot be answered, with "admit": true.'
    if unused := Trial().tools.keys() - {wanted.name for task in tasks for wanted in task.calls or []}:
        yield f'No task has {min(unused)} in its "calls".'


@criterion("Evals")
def fair() -> Findings:
    """a perfect model solves every task, and an idle one none"""
    for task in load_tasks(TASKS):
        if score(task, Trial().ask(task.question, answer="Hello.")).solved:
            yield f'Saying "Hello." solves {task.id}. Give it an "answer".'
        trial = Trial()
        calls = [call(c.name, **trial.project.EXAMPLES.get(c.name, {}) | c.arguments) for c in task.calls or []]
        values = [*(f"{name} {value}" for name, value in task.pairs.items()), *(options[0] for options in task.answer)]
        answer = "I could not find that." if task.admit else "; ".join(values) or "Done."
        marks = score(task, trial.ask(task.question, *calls, answer=answer))
        if not marks.solved:
            fault = marks.call_fault or marks.answer_fault
            yield f'{task.id} fails even with its own "calls" and "answer" ({fault}). Do those calls return it?'


def mark(test: Callable[[], Findings]) -> str:
    """The first thing that is wrong."""
    try:
        return next(test(), "")
    except CourseError as error:
        return str(error)
    except Exception as error:
        return f"Your code raised {type(error).__name__}: {error}"


if __name__ == "__main__":
    try:
        Trial()
    except CourseError as error:
        raise SystemExit(str(error)) from None
    rows = [[area, test.__doc__, mark(test)[:400]] for area, test in CRITERIA]
    Path(".marks.json").write_text(json.dumps(rows), encoding="utf-8")
