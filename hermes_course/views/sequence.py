"""Who said what to whom. It is a table, because untrusted notebooks and GitHub strip SVG."""

from collections.abc import Iterator

from ..trace import Trace
from .html import gist
from .markup import COLOURS, GREY, View, code, count, plain, quiet, spell
from .outline import checked, origin

Lane = tuple[str, str]  # its kind and its name, since a tool may well be called "model"
Arrow = tuple[Lane, Lane, str, str]  # from, to, label, text
USER, MODEL, TOOLS = ("user", "user"), ("model", "model"), ("tool", "tools")
MAX_LANES = 7


def sequence_diagram(trace: Trace) -> View:
    agent = ("agent", checked(trace).agent)
    arrows = [(USER, agent, "question", trace.question), *_arrows(trace, agent)]
    if trace.stop_reason != "running":
        answered = trace.stop_reason == "answered"
        arrows.append((agent, USER, "answer" if answered else "stopped", trace.answer))
    if len({lane for arrow in arrows for lane in arrow[:2]}) > MAX_LANES:
        shared = {lane: TOOLS for arrow in arrows for lane in arrow[:2] if lane[0] == "tool"}
        arrows = [(shared.get(a, a), shared.get(b, b), label, text) for a, b, label, text in arrows]
    lanes = list(dict.fromkeys([USER, agent, MODEL, *(arrow[1] for arrow in arrows)]))
    head = "".join(f'<th colspan="2" style="text-align:center">{code(name, 40)}</th>' for _, name in lanes)
    rows = "".join(_row(lanes.index(a), lanes.index(b), len(lanes), label, text) for a, b, label, text in arrows)
    style = "table-layout:fixed;width:100%;max-width:900px;border-collapse:collapse;margin:0"
    html = f'<table style="{style}"><tr style="background:none">{head}</tr>{rows}</table>{quiet(code(origin(trace)))}'
    return View(html, "\n".join(plain(f"{a[1]} -> {b[1]}: {label} {text}", 120) for a, b, label, text in arrows))


def _arrows(trace: Trace, agent: Lane) -> Iterator[Arrow]:
    for step in trace.steps:
        if step.new is not None:
            yield agent, MODEL, "request", count(step.kept + len(step.new), "message")
            yield MODEL, agent, "reply" if step.kind == "model" else step.label, " ".join(gist(step)).strip()
        elif step.parsed_call:
            lane = ("agent" if step.child else "tool", step.name)
            yield agent, lane, "call", spell(step.parsed_call)
            if step.child:
                yield from _arrows(step.child, lane)
            outcome = (step.error or {}).get("message") or step.tool_result or ""
            yield lane, agent, step.label if step.error else "result", outcome
        else:
            yield agent, agent, step.label, f"{step.name}: {' '.join(gist(step)).strip()}"


def _row(start: int, end: int, lanes: int, label: str, text: str) -> str:
    """Each lane is two columns wide, so that its line can run down between them."""
    kind = {"request": "model", "reply": "model", "call": "tool", "result": "tool", "stopped": "error"}.get(
        label, label
    )
    colour, left, span = COLOURS.get(kind, GREY), min(start, end), abs(end - start) or 1
    line = f"border-left:1px solid {GREY}"
    shaft = f";border-bottom:2px {'solid' if end > start else 'dashed'} {colour}" if start != end else ""
    title = f"{label} →" if end > start else f"← {label}" if end < start else label
    arrow = (
        f'<td colspan="{2 * span}" style="{line}{shaft};text-align:{"right" if end > start else "left"};'
        f'word-wrap:break-word;max-width:none"><b style="color:{colour}">{title}</b><br>'
        f"{code(' '.join(text[:2000].split()) + text[2000:], 110)}</td>"
    )
    gap = f'<td colspan="2" style="{line}"></td>'
    after = gap * (lanes - 1 - left - span) + f'<td style="{line}"></td>'
    return f'<tr style="background:none"><td></td>{gap * left}{arrow}{after}</tr>'
