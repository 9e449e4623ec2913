"""Did a run solve its task? Decided in code, strictly, with the reason when it did not."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from ..figures import FIGURE, figures, unsupported
from ..trace import Trace
from .tasks import ExpectedCall, Task

MAX_ANSWER = 500  # characters; past this, "contains the right value" says little

_DUMP = re.compile(r"</?tool_(call|response)>|[{\[]\s*[\"']\w+[\"']\s*:|\b\w+\(\w+=")
_ADMISSION = re.compile(
    r"\b(could|can|do|does|did|was|is|are)(n?['’]t| ?not) (be )?(find|found|get|know|have|exist|available|able|locate|"
    r"retrieve|provide|finish|in )|\bunable\b|\bnot found\b|\bunavailable\b|\bunknown\b|\bthere (is|are) no\b|"
    r"\bno (such|record|data|information|\w+ (was )?found)|无法|没有|找不到|未找到|不存在|查不到",
    re.IGNORECASE,
)


@dataclass
class Score:
    call_fault: str  # empty when the calls were right
    answer_fault: str
    invented: list[str]  # figures in the answer that no question or result supplied

    @property
    def solved(self) -> bool:
        return not self.call_fault and not self.answer_fault


def score(task: Task, trace: Trace, writes: Collection[str] = ()) -> Score:
    """`writes` names the tools that change something. One that the task does not expect fails it."""
    results = [step.tool_result for step in trace.walk() if step.tool_result]
    answered = trace.stop_reason in ("answered", "gave_up")
    # With no tool in play, a figure may be general knowledge.
    invented = (
        unsupported(trace.answer, [task.question, *results]) if answered and (results or task.calls != []) else []
    )
    fault = _answer_fault(task, trace.answer) if answered else f"stopped: {trace.stop_reason}"
    return Score(_call_fault(task, trace, writes), fault or (f"invented: {invented[0]}" if invented else ""), invented)


def _call_fault(task: Task, trace: Trace, writes: Collection[str]) -> str:
    made = [step for step in trace.steps if step.kind == "tool" and step.parsed_call]
    if task.calls == [] and made:
        return f"needless call: {made[0].name}"
    for expected in task.calls or []:
        found = [step for step in made if _matches(expected, step.parsed_call or {})]
        if not (found := [step for step in found if task.admit or not step.error]):
            return f"missing call: {expected.name}"
        made = [step for step in made if step is not found[0]]
    extra = [step for step in made if step.name in writes and not step.error and not step.note]  # a note: not run again
    return f"unwanted write: {extra[0].name}" if extra else ""


def _matches(expected: ExpectedCall, call: dict[str, Any]) -> bool:
    def plain(value: Any) -> Any:
        text = str(value).strip().casefold()
        return float(text) if re.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d+)?", text) else text

    same = (plain(call["arguments"].get(name)) == plain(value) for name, value in expected.arguments.items())
    return call["name"] == expected.name and all(same)


def _answer_fault(task: Task, answer: str) -> str:
    if _DUMP.search(answer) or len(answer) > MAX_ANSWER:
        return "dump: raw output instead of an answer"
    if task.admit != bool(_ADMISSION.search(answer)) and (task.admit or answer.startswith("I could not")):
        return "no admission: it does not say that it failed" if task.admit else "gave up: the answer was there to find"
    for choices in task.answer:
        if not any(places(choice, answer) for choice in choices):
            return f"missing value: {choices[0]}"
    if unwanted := [value for value in task.never if places(value, answer)]:
        return f"wrong value: {unwanted[0]}"
    return "" if _attached(task.pairs, answer) else "wrong pairs: each value must stand with its own name"


def places(value: str, text: str) -> list[int]:
    """Where `value` stands whole in `text`: 22 is in 22.0 but not in 122, 22.5 or -22. Monday is in Mondays."""
    if FIGURE.fullmatch(value.removeprefix("-")):
        found = (m for m in FIGURE.finditer(text) if figures(m[0]).keys() == figures(value).keys())
        minus = re.compile(r"(?:(?<![0-9A-Za-z])[-−]\$?|minus |零下)$")
        return [
            m.start() for m in found if bool(minus.search(text[max(0, m.start() - 7) : m.start()])) == (value[0] == "-")
        ]
    plural = "s?" if re.search("[a-z]{3}$", value) else ""
    whole = rf"(?<![A-Za-z0-9]){re.escape(value)}{plural}(?![A-Za-z0-9])"
    return [m.start() for m in re.finditer(whole, text, re.IGNORECASE)]


def _attached(pairs: dict[str, str], answer: str) -> bool:
    """Names and values must come in the same order, as in "A is 1, B is 2" and "A and B are 1 and 2"."""
    found = [(places(name, answer), places(value, answer)) for name, value in pairs.items()]
    if not all(names and values for names, values in found):
        return False
    # A name may also stand in an opening phrase, so its last mention before its value is the one that counts.
    spots = [(max((n for n in names if n < values[0]), default=names[0]), values[0]) for names, values in found]
    order = [value for _, value in sorted(spots)]
    return order == sorted(order)
