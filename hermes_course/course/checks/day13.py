"""Day 13: the pieces of the capstone, and then the whole of it."""

import json
import uuid
from functools import partial
from pathlib import Path
from typing import Any

from ...agent import Agent
from ...errors import ToolError
from ...evals import Task
from ...figures import unsupported
from ...models.script import call, scripted
from ...paths import DATA
from ...toolbox.pdf import read_file
from ...tools import Tool, tool
from ..capstone import rubric
from ..exercises import Described, Wrong, attempt, exercise, expect, require


@exercise("13.1", "search_report")
def fails_well(search: Any) -> None:
    holds = partial(require, given="search_report")
    holds(isinstance(search, Tool), got=search, expected="a tool", hint="Put @tool(...) above the function.")
    rules = {name: getattr(search, name) for name in ("read_only", "timeout", "retries")}
    holds(all(rules.values()), got=rules, expected="all three set", hint="They are options of @tool.")
    for topic, figure in [("inventory", "6,032.4"), ("bank loans", "2,500.0")]:
        text, hint = search.run({"topic": topic}).text, "Return the excerpts for the topic, and not the whole report."
        require(figure in text and len(text) < 2000, given=topic, got=text, expected=f"a line with {figure}", hint=hint)
    result = search.run({"topic": "pensions"})
    holds, error = partial(require, given="pensions", got=result.text), result.error or {}
    told = error and error["type"] != "exception" and "pensions" in error["message"]
    holds(told, expected="a ToolError that names the topic", hint="Raise it when the excerpts are empty.")
    holds(not error["retryable"], expected="not retryable", hint="The report will not change between attempts.")


@exercise("13.2", "ask")
def is_the_way_in(ask: Any) -> None:
    requests: list[Any] = []
    contexts: list[Any] = []

    def look_up(topic: str, context: Any) -> str:
        contexts.append(context)
        if topic != "rent":
            raise ToolError(f"Nothing on {topic}.")
        return "Rent: 8,153.9"

    def say(user: str, question: str, answer: str, topic: str = "") -> Any:
        replies = [call("look_up", topic=topic)] * bool(topic) + [answer]
        agent = Agent(*scripted(*replies, repeat=True, requests=requests), [tool(look_up, read_only=True)])
        return attempt(lambda: ask(agent, question, user), given=f"{user} asks {question!r}", expected="a trace")

    # New users each time, because the learner's dictionaries outlive this check.
    first, second = (f"visitor-{uuid.uuid4().hex[:6]}" for _ in range(2))
    trace = say(first, "What is the rent?", "It is 8,153.9.", "rent")
    hint = "Return the trace. A figure from a tool's result may stay."
    expect(getattr(trace, "answer", trace), "It is 8,153.9.", given="a figure that a tool returned", hint=hint)
    expect(trace.window, 4096, given="the trace's window", hint="Pass run a Conversation(window=4096).")
    expect(contexts, [{"user": first, "permissions": []}], given="a stranger's context", hint="Pass context= to run.")
    for user, question, answer, topic, why, kept in [
        (first, "Again, please?", "It is 8,153.9.", "", "from this user's earlier result", True),
        (first, "Is it 640?", "No, not 640.", "", "from the question", True),
        (first, "And the tax?", "It is 77.7.", "tax", "from nowhere", False),
        (first, "Are you sure?", "It is 77.7.", "", "that only the model has said before", False),
        (first, "And the fees?", "They are 91.3.", "fees of 91.3", "that only an error message repeats", False),
        (second, "Any news?", "It is 8,153.9.", "", "from another user's result", False),
    ]:
        trace = say(user, question, answer, topic)
        wanted = ("answered", answer) if kept else ("gave_up", "I could not find that figure in the report.")
        hint = "The evidence is all of this user's questions and successful results so far."
        expect((trace.stop_reason, trace.answer), wanted, given=f"an answer with a figure {why}", hint=hint)
        sent = "sent" if "What is the rent?" in json.dumps(requests[-1]) else "not sent"
        given = f"the first user's first question, when {'they ask again' if user == first else 'another user asks'}"
        expect(sent, "sent" if user == first else "not sent", given=given, hint="Keep one Conversation for each user.")
    say("analyst", "What is the rent?", "Found.", "rent")
    expect(list(contexts[-1]["permissions"]), ["notes"], given="the analyst's permissions", hint="Use PERMISSIONS.")


@exercise("13.3", "tasks")
def can_fail(given: Any) -> None:
    parse = partial(attempt, expected="a task", hint="Each needs an id, a question, and calls, answer or admit.")
    tasks = [parse(partial(Task.model_validate, entry), given=entry) for entry in given]
    holds = partial(require, given="your tasks")
    count = min(len({task.id for task in tasks}), len({task.question for task in tasks}))
    holds(count >= 5, got=count, expected="5 or more", hint="Each needs its own id and its own question.")
    called = {wanted.name for task in tasks for wanted in task.calls or []}
    expect(sorted(called), ["calculator", "save_note", "search_report"], given="the calls", hint="Cover each tool.")
    hint = 'Add a question that the report cannot answer, with "admit": True.'
    holds(any(task.admit for task in tasks), got=Described("no dead end"), expected="one or more", hint=hint)
    report = [page.text for page in read_file(DATA / "reports" / "annual_report.pdf")[0]]
    for task in tasks:
        names = {wanted.name for wanted in task.calls or []}
        values = [*(options[0] for options in task.answer), *task.pairs.values()]
        holds = partial(require, given=task.question, got=values)
        if not task.admit and names != {"save_note"}:
            holds(values, expected="an answer", hint="Without one, a wrong figure would pass.")
        if names == {"search_report"}:
            holds(not unsupported(" ".join(values), report), expected="figures in the report", hint="Check the digits.")


@exercise("13.4", "project")
def meets_the_rubric(project: Any) -> None:
    marks = attempt(lambda: rubric(Path(project)), given=project, expected="a project that loads")
    if marks.missed:
        raise Wrong(repr(marks))
