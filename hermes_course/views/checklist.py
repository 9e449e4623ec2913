"""Which exercises pass: for one learner, and for a class."""

from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

from ..course.lessons import titles
from ..course.progress import by_day
from .markup import COLOURS, GREY, View

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# A mark as well as a colour, for readers who cannot tell the colours apart.
MARKS = {
    "passed": ("✓", COLOURS["tool"]),
    "not yet": ("✗", COLOURS["retry"]),
    "not attempted": ("·", GREY),
    "not defined": ("?", COLOURS["memory"]),
    "not run": ("!", COLOURS["error"]),
}


def progress(folder: str | Path | None = None) -> View:
    """The verdict of the last `check` of each exercise."""
    days = by_day(Path(folder) if folder else None)
    statuses = [status for day in days.values() for status in day.values()]
    lines = [f"{statuses.count('passed')} of {len(statuses)} exercises pass"]
    html = f"<b>{lines[0]}</b>"
    for day, verdicts in days.items():
        lines.append(f"Day {day:<3}" + "".join(f" {n:>4} {status:<14}" for n, status in verdicts.items()).rstrip())
        html += f'<div style="margin:5px 0"><span style="display:inline-block;width:4em">Day {day}</span>'
        for number, title in titles(day).items():
            mark, colour = MARKS[verdicts[number]]
            style = f"display:inline-block;width:4em;padding:2px 6px;margin-right:4px;border-left:4px solid {colour}"
            html += f'<span title="{escape(title)}: {verdicts[number]}" style="{style}">{mark} {number}</span>'
        html += "</div>"
    key = "&emsp;".join(f"{MARKS[status][0]} {status}" for status in list(MARKS)[:3])
    return View(f'{html}<span style="color:{GREY}">{key}</span>', "\n".join(lines))


def heat_map(learners: dict[str, dict[str, str]], numbers: list[str]) -> "Figure":
    """Learners by exercises. A name that no installed font can draw is shown as its row in the CSV."""
    from matplotlib.figure import Figure
    from matplotlib.patches import Patch, Rectangle

    from .charts import _fonts, _legible

    figure = Figure((5.5 + 0.5 * len(numbers), 1.6 + 0.26 * len(learners)), layout="constrained")
    ax = figure.subplots()
    for y, verdicts in enumerate(learners.values()):
        for x, number in enumerate(numbers):
            mark, colour = MARKS[verdicts.get(number, "not run")]
            ax.add_artist(Rectangle((x - 0.5, y - 0.5), 1, 1, facecolor=colour, edgecolor="white", in_layout=False))
            ax.text(x, y, mark, color="white", ha="center", va="center", in_layout=False)
    shares = [sum(row.get(number) == "passed" for row in learners.values()) / len(learners) for number in numbers]
    ax.set_xticks(range(len(numbers)), [f"{n}\n{share:.0%}" for n, share in zip(numbers, shares, strict=True)])
    names = [_legible(name if len(name) <= 30 else "…" + name[-29:], f"row {n}") for n, name in enumerate(learners, 2)]
    ax.set_yticks(range(len(names)), names, fontfamily=_fonts(), parse_math=False)
    ax.set(xlim=(-0.5, max(len(numbers), 1) - 0.5), ylim=(len(names) - 0.5, -0.5), frame_on=False)
    ax.set_title("Exercises, and the share that passed", loc="left", size=10)
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    key = [Patch(color=colour, label=f"{mark} {status}") for status, (mark, colour) in MARKS.items()]
    figure.legend(handles=key, loc="outside right upper", frameon=False)
    return figure
