"""Take one turn out of a run: ask it again with a change, or save it as a test. No tool is ever run."""

from dataclasses import dataclass
from pathlib import Path
from pprint import pformat
from typing import TYPE_CHECKING, Any

from ..chat import Chat
from ..errors import CourseError
from ..files import write_atomic
from ..protocols import is_question
from ..redact import redact
from ..trace import Message, Step, Trace
from .html import gist, heading
from .markup import COLOURS, block, card, code, quiet
from .outline import checked, origin

if TYPE_CHECKING:
    from openai import OpenAI

CASE = '''"""One turn of an agent, asked again. Run it with pytest."""

from hermes_course import connect
from hermes_course.views import send

# To guard your prompt as well as your model, import your system prompt and tools here in place of these copies.
REQUEST = {request}
CALLS = {calls}
SAYS = {says!r}


def test_turn():
    step = send(REQUEST, *connect()).steps[-1]
    assert step.finish_reason != "length", "The reply was cut off."
    assert step.calls == CALLS, step.model_raw
    assert step.model_raw and SAYS in step.model_raw, step.model_raw
'''


@dataclass(repr=False)
class Replay:
    before: Step
    trace: Trace  # of the one new turn

    @property
    def after(self) -> Step:
        return self.trace.steps[-1]

    @property
    def verdict(self) -> str:
        if self.before.calls != self.after.calls:
            return "different calls"
        same = (self.before.reply or {}).get("content") == (self.after.reply or {}).get("content")
        return "the same reply" if same else "the same calls, different text" if self.after.calls else "different text"

    def __repr__(self) -> str:
        return f"before: {self.before}\nafter: {self.after}\n{self.verdict}"

    def _repr_html_(self) -> str:
        cards = [
            card(name, heading(step), "".join(block(line, 2000) for line in gist(step) if line), COLOURS["model"])
            for name, step in (("before", self.before), ("after", self.after))
        ]
        return "".join(cards) + quiet(self.verdict, code(origin(self.trace)))


def send(request: Message, client: "OpenAI", model: str) -> Trace:
    """Send one whole request. The trace's last step is the reply."""
    trace = Trace(stop_reason="replayed")
    list(Chat(client, model).ask(trace, request | {"model": model}))
    return trace


def replay(
    trace: Trace,
    step: int,
    client: "OpenAI",
    model: str,
    *,
    system: str | None = None,
    question: str | None = None,
    **options: Any,
) -> Replay:
    """Ask `trace.steps[step]` again, with another system prompt, question or options. An option of None is left out."""
    request = request_of(trace, step) | options
    messages = request["messages"] = list(request["messages"])
    if question is not None:
        if (index := last_question(messages)) is None:
            raise CourseError("This turn has no question to replace.")
        messages[index] = messages[index] | {"content": question}
    if system is not None:
        had_one = bool(messages) and messages[0].get("role") == "system"
        messages[:had_one] = [{"role": "system", "content": system}] if system else []
    return Replay(trace.steps[step], send(request, client, model))


def save_case(trace: Trace, step: int, path: str | Path, *, calls: list[Message] | None = None, says: str = "") -> Path:
    """Write a pytest file that expects `calls` (by default, those the turn made) and a reply that holds `says`."""
    request, path = request_of(trace, step), Path(path).expanduser()
    calls = trace.steps[step].calls or [] if calls is None else calls
    if not isinstance(calls, list) or not all(isinstance(c, dict) and c.keys() == {"name", "arguments"} for c in calls):
        raise CourseError('calls must be a list like [{"name": "get_weather", "arguments": {"city": "Oslo"}}].')
    if not path.match("test_*.py"):
        raise CourseError(f"pytest would not find {path.name}. Choose a name like test_weather.py.")
    if path.exists():
        raise CourseError(f"{path} is already there, and was left as it is. Choose another name.")
    request.pop("model", None)
    request_text, calls_text = (pformat(redact(value), width=110, sort_dicts=False) for value in (request, calls))
    return write_atomic(path, CASE.format(request=request_text, calls=calls_text, says=redact(says)))


def request_of(trace: Trace, step: int) -> Message:
    turns = [index for index, found in enumerate(checked(trace).steps) if found.kind == "model"]
    if not isinstance(step, int) or (step + len(trace.steps) if step < 0 else step) not in turns:
        raise CourseError(f"Step {step!r} is not a model step. The model steps are {turns}.")
    return trace.request(step)


def last_question(messages: list[Message]) -> int | None:
    return max((index for index, message in enumerate(messages) if is_question(message)), default=None)
