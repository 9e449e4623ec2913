"""Find the usual faults in a trace. Each rule yields the index of a step, the kind of fault and what to do."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..figures import figures, unsupported
from ..tags import parse_tool_calls
from ..trace import Step, Trace
from .markup import COLOURS, block, card, plain, quiet
from .outline import outline

Faults = Iterator[tuple[int, str, str]]
NEARLY_FULL = 0.8
_ADMITS = re.compile(
    r"(?i)\b(sorry|apolog\w+|unable|cannot|(can|could|did|does|do|was|is|wo)n?['’]t|(could|did|do|does|can|was) not"
    r"|fail\w*|errors?|unavailable|unknown|unfortunately|timed out|declined|denied|refused|(is|are|was) down"
    r"|not (\w+ )?(found|available|able|allowed|exist|valid|possible|eligible|issued)|invalid|try again"
    r"|no (\w+ )?(data|information|results?|records?|such))\b"
    r"|抱歉|对不起|无法|失败|错误|不能|未能|没有|不到|不可用|不存在|超时"
)
_QUOTED = re.compile(r"(?is)<think>.*?(?:</think>|\Z)|`</?\w+>`")


@dataclass
class Finding:
    kind: str
    path: tuple[int, ...]  # (1, 0) is steps[1].child.steps[0]
    message: str

    @property
    def step(self) -> int:
        """Where to look in `trace.steps`."""
        return self.path[0]

    @property
    def number(self) -> str:
        return ".".join(map(str, self.path))

    def __repr__(self) -> str:
        return f"step {self.number}, {self.kind}: {self.message}"

    def _repr_html_(self) -> str:
        return card(f"⚑ {self.kind}", quiet(f"step {self.number}"), block(self.message, 600), COLOURS["error"])


class Findings(list[Finding]):
    def _repr_html_(self) -> str:
        clean = card("no findings", quiet("none of the known faults; the answer may still be wrong"))
        return "".join(finding._repr_html_() for finding in self) or clean


def diagnose(trace: Trace) -> Findings:
    """What looks wrong in a run and its sub-agents, in the order of the steps."""
    runs = [((), trace), *((place.path, place.step.child) for place in outline(trace) if place.step.child)]
    found = [
        Finding(kind, (*path, index), plain(message, 600))
        for path, run in runs
        for rule in (_repeats, _tags, _protocols, _ignored_errors, _figures, _context)
        for index, kind, message in rule(run)
    ]
    return Findings(sorted(found, key=lambda finding: finding.path))


def _repeats(trace: Trace) -> Faults:
    """Polling is not a fault, so a repeat needs the same result too."""
    first: dict[tuple[str, str | None], int] = {}
    for index, step in enumerate(trace.steps):
        if step.kind == "tool" and step.parsed_call:
            earlier = first.setdefault((json.dumps(step.parsed_call, sort_keys=True), step.tool_result), index)
            if earlier != index:
                advice = "Does the result reach the model, and does it say what to do next?"
                yield index, "repeated_call", f"The same call and result as step {earlier}. {advice}"


def _tags(trace: Trace) -> Faults:
    for index, step in enumerate(trace.steps):
        text = _text(step)
        parsed, used = parse_tool_calls(text), _QUOTED.sub("", text).lower()
        if step.finish_reason == "length":
            yield index, "cut_off", "The reply stopped at the token limit. Raise max_tokens, or ask for less."
        elif any("cut off" in problem for problem in parsed.problems):
            yield index, "cut_off", "The reply ends in the middle of a call. Check max_tokens and any stop strings."
        elif (parsed.calls or parsed.problems) and used.count("<tool_call>") > used.count("</tool_call>"):
            yield index, "unclosed_tag", "A <tool_call> is never closed. Is </tool_call> among the stop strings?"
        elif text.lstrip().startswith("<think>") and "</think>" not in text:
            yield index, "unclosed_tag", "<think> is never closed, so the whole reply counts as reasoning."
        if re.search(r"<tool_response>\s*[{\[]", used):
            yield index, "invented_result", "The model wrote a <tool_response> itself. No tool gave that result."


def _protocols(trace: Trace) -> Faults:
    native = tags = False
    for index, step in enumerate(trace.steps):
        if step.options is not None:
            native = bool(step.options.get("tools"))
        if step.new and step.kept == 0:
            tags = step.new[0].get("role") == "system" and "<tool_call>" in str(step.new[0].get("content"))
        if native and tags:
            cause = "The request has `tools`, and its system prompt also asks for <tool_call> tags."
        elif native and parse_tool_calls(_text(step)).calls:
            cause = "The request has `tools`, but a call came back as tags in the text."
        elif tags and (step.reply or {}).get("tool_calls"):
            cause = "The system prompt asks for tags, but a call came back in `tool_calls`."
        else:
            continue
        yield index, "mixed_protocols", f"{cause} A loop that reads only one form will miss calls. Use one protocol."
        return


def _ignored_errors(trace: Trace) -> Faults:
    if trace.stop_reason != "answered" or _ADMITS.search(trace.answer):
        return
    repeats = {index for index, _, _ in _repeats(trace)}  # an old success, fetched again, mends nothing
    mended: dict[str, int] = {}  # the last turn in which a tool, a set of arguments or anything at all worked
    for index, step in reversed(list(enumerate(trace.steps))):
        if step.kind not in ("tool", "error") or step.new is not None or (index in repeats and not step.error):
            continue
        call = step.parsed_call or {}
        keys = [f"tool {call.get('name')}", json.dumps(call.get("arguments"), sort_keys=True)]
        if not step.error:
            mended = dict.fromkeys([*keys, "anything"], step.turn) | mended
            continue
        if step.error.get("type") == "unknown_tool" or not call.get("arguments"):
            keys = ["anything"]
        if all(mended.get(key, 0) <= step.turn for key in keys):
            yield index, "ignored_error", f"{step.name} failed, no later call made up for it, and the answer hides it."


def _figures(trace: Trace) -> Faults:
    if trace.stop_reason != "answered" or not (trace.question and trace.steps) or not figures(trace.answer):
        return
    sources = {trace.question, *(step.tool_result or "" for step in trace.steps)}
    sources |= {str(m.get("content")) for step in trace.steps for m in step.new or () if m.get("role") != "assistant"}
    if missing := unsupported(trace.answer, sources):
        index = max((i for i, step in enumerate(trace.steps) if step.kind == "model"), default=len(trace.steps) - 1)
        message = f"The answer says {', '.join(missing[:8])}, which no tool result, question or prompt holds."
        yield index, "unsupported_figure", f"{message} The model made it up, miscopied it or worked it out unaided."


def _context(trace: Trace) -> Faults:
    for index, step in enumerate(trace.steps):
        used = (step.prompt_tokens or 0) + (step.completion_tokens or 0)
        if trace.window and used >= NEARLY_FULL * trace.window:
            cause = f"This turn used {used:,} of the window's {trace.window:,} tokens."
        elif (step.error or {}).get("type") == "context_overflow" or (step.kind, step.name) == ("memory", "trim"):
            cause = "The request did not fit in the window."
        else:
            continue
        yield index, "context_near_limit", f"{cause} Shorten the tool results, or compact the history."
        return


def _text(step: Step) -> str:
    content = (step.reply or {}).get("content") or ""
    if isinstance(content, list):
        return "".join(str(part.get("text") or "") for part in content if isinstance(part, dict))
    return str(content)
