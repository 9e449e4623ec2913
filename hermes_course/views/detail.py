"""One step in full: what the model saw, what it wrote, what was parsed and what came back."""

from itertools import takewhile
from pathlib import Path

from ..files import write_atomic
from ..protocols import read_reply
from ..trace import Message, Step, Trace
from .diagnosis import Finding, diagnose
from .html import ending, heading, totals
from .markup import COLOURS, block, card, code, count, fold, quiet
from .outline import Place, outline
from .sequence import sequence_diagram

LONG = 20_000  # characters of one text
OLD = 1_000  # of a message that an earlier turn has shown


def step_html(place: Place, findings: list[Finding], limit: int | None = LONG, history: bool = True) -> str:
    step, later = place.step, place.trace.steps[place.path[-1] + 1 :]
    parts = [finding._repr_html_() for finding in findings if finding.path == place.path]
    if step.new or step.kept:
        scroll = "max-height:250px;overflow:auto" * history  # a long prompt must not push the reply out of view
        parts.append(_field("what the model saw", f'<div style="{scroll}">{_request(place, limit, history)}</div>'))
    if step.kind == "model":
        parts.append(_field("model_raw", block(step.model_raw or "(empty)", limit)))
        parts.append(_field("parsed_call", _parsed(step, limit)))
        turn = takewhile(lambda other: other.kind != "model", later) if history else ()
        if results := [block(other.tool_result, limit and OLD) for other in turn if other.tool_result is not None]:
            parts.append(_field("tool_result", "".join(results)))
    for name in ("parsed_call", "tool_result", "error", "note"):
        if (value := getattr(step, name)) not in (None, ""):
            parts.append(_field(name, block(value, limit)))
    if step.child:
        parts.append(_field("sub-agent", f"{code(step.child.agent)} {totals(step.child)}"))
    facts = {
        "latency_ms": step.latency_ms and f"{step.latency_ms:.1f}" + " when recorded" * (step.source == "recorded"),
        "finish_reason": step.finish_reason,
        "model": step.kind == "model" and step.name,
    }
    line = " · ".join(f"<b>{name}</b>&nbsp;{code(value)}" for name, value in facts.items() if value)
    return card(step.label, heading(step, place.number), f'{"".join(parts)}<div style="margin-top:6px">{line}</div>')


def export_html(trace: Trace, path: str | Path) -> Path:
    """Write the whole run as one file that has no scripts and loads nothing."""
    findings = diagnose(trace)
    steps = "".join(
        f'<div style="margin-left:{2 * len(place.path) - 2}em">{step_html(place, findings, None, history=False)}</div>'
        for place in outline(trace)
    )
    return write_atomic(
        path,
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="color-scheme" content="light dark">'
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
        '<title>Agent trace</title><body style="font:14px system-ui;max-width:900px;margin:2em auto;padding:0 1em">'
        f"<h1>Agent trace</h1>{card('question', body=block(trace.question, None))}{ending(trace, None)}{totals(trace)}"
        f"<h2>Findings</h2>{findings._repr_html_()}<h2>Sequence</h2>{sequence_diagram(trace).html}"
        f"<h2>Steps</h2>{steps}</body></html>\n",
    )


def _field(name: str, body: str) -> str:
    box = "background:rgba(128,128,128,0.1);border-radius:4px;padding:4px 8px"
    return f'<div style="margin-top:6px"><b>{name}</b><div style="{box}">{body}</div></div>'


def _request(place: Place, limit: int | None, history: bool) -> str:
    step, parts = place.step, []
    request = place.trace.request(place.path[-1]) if history else dict(step.options or {})
    earlier, tools = request.pop("messages", [])[: step.kept], request.pop("tools", None)
    changed = " <mark>new</mark>" * (step.options is not None)
    if request:
        parts.append(fold(f"options{changed}", block(request, limit)))
    if tools:
        parts.append(fold(f"{count(len(tools), 'tool')}{changed}", "".join(block(tool, limit) for tool in tools)))
    if step.kept:
        summary = f"{count(step.kept, 'message')} it had seen before"
        old = "".join(_message(message, "", limit and OLD) for message in earlier)
        parts.append(fold(summary, old) if history else quiet(summary))
    parts += [_message(message, " <mark>new</mark>", limit) for message in step.new or ()]
    return "".join(parts)


def _message(message: Message, mark: str, limit: int | None) -> str:
    rest = {name: value for name, value in message.items() if name not in ("role", "content") and value is not None}
    body = "".join(block(part, limit) for part in (message.get("content"), rest) if part)
    return f'<div style="margin:4px 0"><b>{code(message.get("role"))}</b>{mark}{body}</div>'


def _parsed(step: Step, limit: int | None) -> str:
    reply = read_reply(step.reply or {}, cut_off=step.finish_reason == "length")
    problems = [*reply.problems, *reply.unreadable.values()]
    faults = "".join(card("problem", body=block(problem, limit), colour=COLOURS["error"]) for problem in problems)
    return "".join(block(call, limit) for call in step.calls or ()) + faults or quiet("no call")
