"""Where the time and the tokens go. Each chart returns its figure, and draws on `ax` when given one."""

import math
from collections.abc import Iterable
from functools import cache
from typing import Any

import matplotlib.pyplot as plt
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..evals import Report
from ..trace import Trace
from ..window import estimate_tokens
from .markup import COLOURS, GREY, count, duration, plain
from .outline import origin, outline, several

CJK_FONTS = (
    "Noto Sans CJK SC", "Noto Sans CJK JP", "Noto Sans SC", "Source Han Sans SC", "Microsoft YaHei", "SimHei",
    "PingFang SC", "Hiragino Sans GB", "Heiti TC", "Arial Unicode MS", "WenQuanYi Micro Hei", "WenQuanYi Zen Hei",
)  # fmt: skip
MAX_LABELS = 40


def waterfall(trace: Trace, ax: Axes | None = None) -> Figure:
    """One bar for each step, on the run's clock. Calls that ran side by side overlap."""
    places = outline(trace)
    ax = ax or _axes(1.5 + 0.27 * min(len(places), MAX_LABELS))
    every, labels = math.ceil(len(places) / MAX_LABELS) or 1, []
    end = max((place.started_ms + place.step.latency_ms + place.step.wait_ms for place in places), default=0) or 1
    unit, scale = ("seconds", 1000) if end >= 1000 else ("milliseconds", 1)
    for row, place in enumerate(places):
        step, colour = place.step, COLOURS[place.step.label]
        start, length, wait = place.started_ms / scale, step.latency_ms / scale, step.wait_ms / scale
        # The edge keeps a very short step visible.
        ax.barh(row, length, 0.6, start, color=colour, edgecolor=colour, fill=not step.child, label=step.label)
        if wait:
            ax.barh(row, wait, 0.6, start + length, fill=False, edgecolor=GREY, hatch="////", label="waiting")
        if row % every == 0:
            name = "" if step.new is not None else _legible(step.name, f"(turn {step.turn})")
            labels.append(f"{place.number} {step.label} {name}".strip())
            text = duration(step.latency_ms) + f" + {duration(step.wait_ms)} waiting" * bool(wait)
            ax.annotate(text, (start + length + wait, row), (4, 0), textcoords="offset points", va="center", size=8)
    ax.set_yticks(range(0, len(places), every), labels, fontfamily=_fonts(), parse_math=False)
    ax.set(xlim=(0, end / scale * 1.15), ylim=(max(len(places), 1) - 0.4, -0.6), xlabel=f"{unit} into the run")
    return _finish(ax, f"Where the time went: {duration(trace.latency_ms)}", origin(trace))


def latency_distribution(traces: Trace | Iterable[Trace], ax: Axes | None = None) -> Figure:
    """How long whole runs took. p50 and p95 are by nearest rank, so each is the time of a real run."""
    runs = several(traces)
    ax, times = ax or _axes(3.2), sorted(run.latency_ms for run in runs)
    unit, scale = ("seconds", 1000) if times[-1] >= 1000 else ("milliseconds", 1)
    span = (0, times[-1] / scale * 1.05 or 1)
    ax.hist([ms / scale for ms in times], bins=20, range=span, color=COLOURS["model"], ec="white")
    for share, style, colour in ((50, "--", "#444444"), (95, "-", COLOURS["error"])):
        ms = times[math.ceil(share * len(times) / 100) - 1]
        ax.axvline(ms / scale, linestyle=style, color=colour, label=f"p{share}: {duration(ms)}")
    ax.set(xlabel=f"{unit} for a run", ylabel="runs")
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    return _finish(ax, f"Latency of {count(len(runs), 'run')}", origin(*runs))


def scoreboard(reports: Iterable[Report], ax: Axes | None = None) -> Figure:
    """The share of tasks that each agent solved, with its 95% interval."""
    rows = list(reports)
    ax = ax or _axes(1.4 + 0.5 * len(rows))
    for row, report in enumerate(rows):
        total, (low, high) = len(report.outcomes), report.interval
        ax.barh(row, 100 * report.solved / (total or 1), 0.6, color=COLOURS["model"], alpha=0.7, label="solved")
        ax.plot([100 * low, 100 * high], [row, row], "|-", color="#444444", label="95% interval")
        cost = f", {report.seconds_per_solved:.0f} s per solved" if report.solved else ""
        ax.text(103, row, f"{report.solved} of {total}{cost}", va="center", size=9)
    names = [_legible(report.name, f"agent {row + 1}") for row, report in enumerate(rows)]
    ax.set_yticks(range(len(rows)), names, fontfamily=_fonts(), parse_math=False)
    ax.set(xlim=(0, 150), xticks=range(0, 101, 25), ylim=(max(len(rows), 1) - 0.4, -0.6), xlabel="% of tasks")
    return _finish(ax, "Tasks solved", origin(*(trace for report in rows for trace in report.traces)))


def token_chart(traces: Trace | Iterable[Trace], ax: Axes | None = None) -> Figure:
    """Tokens in each turn, against the window. Several traces are drawn one after another, as a conversation."""
    runs = several(traces)
    turns = [(run, index, step) for run in runs for index, step in enumerate(run.steps) if step.kind == "model"]
    read = [step.prompt_tokens or estimate_tokens(run.request(index)) for run, index, step in turns]
    written = [step.completion_tokens or estimate_tokens(step.model_raw) for _, _, step in turns]
    ax, numbers = ax or _axes(3.2), range(1, len(turns) + 1)
    ax.bar(numbers, read, 0.7, color=COLOURS["model"], label="prompt")
    ax.bar(numbers, written, 0.7, read, color=COLOURS["retry"], label="reply")
    title, peak = "Tokens in each turn", max(map(sum, zip(read, written, strict=True)), default=0)
    if window := min((run.window for run in runs if run.window), default=0):
        title += f": up to {peak / window:.0%} of the {window:,}-token window"
        if peak > window / 5:  # a line far above the bars would flatten them
            ax.axhline(window, linestyle="--", color=COLOURS["error"], label="window")
    ax.set(xlabel="turn", ylabel="tokens")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    guessed = any(not step.prompt_tokens for _, _, step in turns)
    return _finish(ax, title, origin(*runs).partition(",")[0] + ", tokens estimated" * guessed)


def _axes(height: float) -> Axes:
    return plt.subplots(figsize=(8, height), layout="constrained")[1]


def _finish(ax: Axes, title: str, source: str) -> Figure:
    ax.set_title(f"{title}\n{_legible(source, 'replies', 80)}", loc="left", size=10, family=_fonts(), parse_math=False)
    ax.spines[["top", "right"]].set_visible(False)
    if entries := {label: handle for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)}:
        ax.legend(entries.values(), entries, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=9)
    figure: Any = ax.get_figure(root=True)

    def show_once() -> None:
        """A notebook shows a cell's last value and then every open figure, so close this one as it is shown."""
        from IPython.display import display

        del figure._ipython_display_
        plt.close(figure)
        display(figure)

    figure._ipython_display_ = show_once
    return figure


@cache
def _fonts() -> list[str]:
    installed = set(font_manager.get_font_names())
    return ["DejaVu Sans", *[name for name in CJK_FONTS if name in installed][:1]]


def _legible(text: str, otherwise: str, limit: int = 30) -> str:
    """`text` if the installed fonts can draw it. Matplotlib would draw boxes."""
    text = plain(text, None)[:limit]
    fonts = [font_manager.get_font(font_manager.findfont(name)) for name in _fonts()]
    return text if all(any(font.get_char_index(ord(letter)) for font in fonts) for letter in text) else otherwise
