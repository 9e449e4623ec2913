"""A trace as static HTML: one card for each step."""

from ..trace import Step, Trace
from .markup import COLOURS, block, card, code, count, duration, fold, quiet, spell
from .outline import checked, origin

SHORT = 600  # characters of each text; a notebook saves this view many times
MAX_CARDS = 60


def trace_html(trace: Trace) -> str:
    cards = card("question", body=block(checked(trace).question, SHORT)) + _steps(trace, "") + ending(trace, SHORT)
    return f'<div style="max-width:900px">{cards}{totals(trace)}</div>'


def totals(trace: Trace) -> str:
    turns = sum(step.kind == "model" for step in trace.steps)
    tokens = trace.tokens and count(trace.tokens, "token")
    time = trace.latency_ms and duration(trace.latency_ms)
    return quiet(count(turns, "turn"), count(len(trace.calls), "call"), tokens, time, code(origin(trace)))


def ending(trace: Trace, limit: int | None) -> str:
    if trace.stop_reason == "answered":
        return card("answer", body=block(trace.answer, limit))
    if trace.stop_reason == "running":
        return card("running", quiet("waiting for the next step"))
    colour = COLOURS["retry" if trace.stop_reason == "needs_approval" else "error"]
    return card("stopped", code(trace.stop_reason), block(trace.answer, limit), colour)


def heading(step: Step, number: str = "") -> str:
    tokens = step.prompt_tokens is not None and f"{step.prompt_tokens:,} tokens in, {step.completion_tokens or 0:,} out"
    facts = quiet(
        number and f"step {number}",
        number and step.kind == "model" and f"turn {step.turn}",
        step.latency_ms and duration(step.latency_ms),
        step.wait_ms and f"then waits {duration(step.wait_ms)}",
        tokens,
        step.finish_reason == "length" and "cut off at the token limit",
    )
    return facts if step.kind == "model" else f"{code(step.name)} {facts}"


def gist(step: Step) -> list[str]:
    """What a step came to, as lines of text. Text comes raw; native calls are spelled out."""
    if step.kind == "model":
        reply = step.reply or {}
        if reply.get("tool_calls") and step.calls and len(step.calls) == len(reply["tool_calls"]):
            return [str(reply.get("content") or ""), *(f"calls {spell(call)}" for call in step.calls)]
        return [step.model_raw or "(an empty reply)"]
    outcome = f"{step.error.get('type')}: {step.error.get('message')}" if step.error else step.tool_result
    if step.parsed_call:
        return [spell(step.parsed_call), f"→ {outcome}", step.note]
    return [outcome or "", step.note]


def _steps(trace: Trace, prefix: str) -> str:
    cards, half = [], MAX_CARDS // 2
    for index, step in enumerate(trace.steps):
        if half <= index < len(trace.steps) - half:
            if index == half:
                cards.append(card("…", quiet(f"{len(trace.steps) - MAX_CARDS} more; Inspector(trace) shows them all")))
            continue
        body = "".join(block(line, SHORT) for line in gist(step) if line)
        if child := step.child:
            inside = _steps(child, f"{prefix}{index}.") + ending(child, SHORT)
            body += fold(f"sub-agent {code(child.agent)} {quiet(count(len(child.steps), 'step'))}", inside)
        cards.append(card(step.label, heading(step, f"{prefix}{index}"), body))
    return "".join(cards)
