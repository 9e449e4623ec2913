"""The Tool Call Inspector: step through a run, or watch one fill in."""

import json
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ipywidgets as widgets
from IPython.display import display

from ..errors import CourseError
from ..models.connection import connect
from ..trace import Step, Trace
from .detail import LONG, export_html, step_html
from .diagnosis import Findings, diagnose
from .html import ending, gist, totals, trace_html
from .markup import COLOURS, block, card, code, plain, quiet
from .outline import Place, checked, outline
from .sequence import sequence_diagram
from .turns import Replay, last_question, replay, request_of, save_case
from .widgets import Panel, button, text_area

if TYPE_CHECKING:
    from openai import OpenAI

STEPS, SEQUENCE, REPLAY = range(3)
# A list box has no colours of its own. Each entry's label is the only word with two spaces before it.
_STYLE = ".hermes-inspector td{line-height:1.4;padding:4px 6px}" + "".join(
    f'.hermes-steps option[data-value*="%20%20{label}%20"]{{border-left:4px solid {colour};padding:3px 6px}}'
    for label, colour in COLOURS.items()
)


class Inspector(Panel):
    """`Inspector(trace)` shows a run. To watch one, display `Inspector()` and pass it as `on_step`.

    `client` and `model` answer the Replay tab; without them, `connect()` does.
    """

    def __init__(self, trace: Trace | None = None, client: "OpenAI | None" = None, model: str = "") -> None:
        self.trace, self.places, self.findings = Trace(), list[Place](), Findings()
        self._watching, self._waiting_displays = False, list[Any]()
        self.head, self.detail, self.diagram, self.notice = (widgets.HTML() for _ in range(4))
        self.detail.layout = {"flex": "1 1 0", "max_height": "560px", "overflow": "auto"}
        self.slider = widgets.IntSlider(max=0, readout=False, layout={"flex": "1", "margin": "2px 16px"})
        self.play = widgets.Play(max=0, interval=1200, show_repeat=False, layout={"flex": "none"})
        self.steps = widgets.Select(layout={"width": "32%", "margin": "8px 8px 0 0"})
        self.whole = widgets.Checkbox(description="Long texts in full", indent=False, layout={"width": "auto"})
        self.flags = widgets.HBox(layout={"flex_flow": "row wrap"})
        self.replayer = Replayer(client, model)
        controls = [self.play, self.slider, self.whole, button("Export HTML", self._export, self.notice)]
        panes = widgets.HBox([self.steps.add_class("hermes-steps"), self.detail.add_class("hermes-detail")])
        pages = [widgets.VBox([widgets.HBox(controls), self.notice, panes]), self.diagram, self.replayer]
        self.tabs = widgets.Tab(pages, titles=("Steps", "Sequence", "Replay this turn"))
        super().__init__([self.head, self.flags, self.tabs], layout={"max_width": "1100px"})
        self.add_class("hermes-inspector")

        widgets.jslink((self.play, "value"), (self.slider, "value"))
        self.steps.observe(self._picked, "index")
        for widget, name in ((self.slider, "value"), (self.whole, "value"), (self.tabs, "selected_index")):
            widget.observe(self._show, name)
        if trace is None:
            self._refresh(0)
        else:
            self.watch(trace)

    def watch(self, trace: Trace) -> None:
        """Show this trace. A run calls this as it starts and as it ends."""
        same, self.trace, self._watching = trace is self.trace, checked(trace), True
        self.findings = diagnose(trace)
        self._refresh(self.slider.value if same else 0)
        while trace.stop_reason != "running" and self._waiting_displays:
            self._waiting_displays.pop().update(self._repr_mimebundle_(), raw=True)  # or it is saved empty

    def __call__(self, step: Step) -> None:
        if not self._watching:
            self.trace.steps.append(step)
        self._refresh(None)

    def static_html(self) -> str:
        return trace_html(self.trace) + (self.findings._repr_html_() if self.findings else "")

    def _ipython_display_(self) -> None:
        handle = display(self._repr_mimebundle_(), raw=True, display_id=True)
        if self.trace.stop_reason == "running":
            self._waiting_displays.append(handle)

    def _refresh(self, position: int | None) -> None:
        """Redraw after the trace has changed. A position of None follows the newest step."""
        self.places, trace = outline(self.trace), self.trace
        question = card("question", body=block(trace.question, 300)) if trace.question else ""
        self.head.value = f"<style>{_STYLE}</style>{question}{ending(trace, 300)}{totals(trace)}"
        rows = {place.path: row for row, place in enumerate(self.places)}
        for old in self.flags.children:
            old.close()
        self.flags.children = [self._flag(f"⚑ step {f.number}: {f.kind}", rows[f.path]) for f in self.findings[:8]]
        flagged = {finding.path for finding in self.findings}
        self.steps.unobserve(self._picked, "index")  # new options move the selection
        self.steps.options = [_entry(place, place.path in flagged) for place in self.places]
        self.steps.observe(self._picked, "index")
        self.steps.rows = min(len(self.places) + 2, 24)
        self.slider.max = self.play.max = max(len(self.places) - 1, 0)
        self.slider.value = self.slider.max if position is None else position
        self._show()

    def _flag(self, label: str, row: int) -> widgets.Button:
        def go(_: object) -> None:
            self.tabs.selected_index, self.slider.value = STEPS, row

        flag = widgets.Button(description=label, button_style="danger", layout={"width": "auto"})
        flag.on_click(go)
        return flag

    def _picked(self, change: Any) -> None:
        if change.new is not None:
            self.slider.value = change.new

    def _show(self, _: object = None) -> None:
        """Draw only the tab in view."""
        if not self.places:
            self.detail.value = self.diagram.value = quiet("No steps yet.")
            return self.replayer.load(self.trace, None)
        place, self.steps.index = self.places[self.slider.value], self.slider.value
        if self.tabs.selected_index == SEQUENCE:
            self.diagram.value = sequence_diagram(self.trace).html
        elif self.tabs.selected_index == REPLAY:
            turns = [i for i, step in enumerate(place.trace.steps[: place.path[-1] + 1]) if step.kind == "model"]
            self.replayer.load(place.trace, max(turns, default=None))
        else:
            self.detail.value = step_html(place, self.findings, None if self.whole.value else LONG)

    def _export(self) -> str:
        return card("saved", code(str(export_html(self.trace, _free_name("trace", ".html")))))


class Replayer(widgets.VBox):
    """The Replay tab: one turn's request, open for editing."""

    def __init__(self, client: "OpenAI | None", model: str) -> None:
        if client and not model:
            raise CourseError("Give the model's name too: Inspector(trace, client, model).")
        self.client, self.model = client, model
        self.turn: tuple[Trace, int] | None = None
        self.latest: Replay | None = None
        self.title, self.output = widgets.HTML(), widgets.HTML()
        self.system = text_area(4, description="System")
        self.question = text_area(2, description="Question")
        self.options = text_area(5, description="Options")
        self.says = widgets.Text(placeholder="text the test's reply must hold (optional)", layout={"flex": "1"})
        self.ask, self.save = button("Replay", self._ask, self.output), button("Save as test", self._save, self.output)
        buttons = widgets.HBox([self.ask, self.save, self.says])
        super().__init__([self.title, self.system, self.question, self.options, buttons, self.output])

    def load(self, trace: Trace, index: int | None) -> None:
        if self.turn and self.turn[0] is trace and self.turn[1] == index:
            return  # keep the edits
        self.turn, self.latest, self.output.value = None if index is None else (trace, index), None, ""
        self.ask.disabled = self.save.disabled = index is None
        request = {"messages": []} if index is None else request_of(trace, index)
        messages, asked = request["messages"], last_question(request["messages"])
        system = messages[0].get("content") if messages and messages[0]["role"] == "system" else ""
        self.system.value = plain(system or "", None)
        self.question.value = "" if asked is None else plain(messages[asked]["content"], None)
        self._loaded = {"system": self.system.value, "question": self.question.value}
        options = {name: value for name, value in request.items() if name not in ("model", "messages")}
        self._dropped = dict.fromkeys(options)  # an option deleted from the box is left out
        self.options.value = plain(options, None)
        about = "Replay sends this one request to the model again, with your edits. No tool runs."
        self.title.value = quiet(
            "Choose a model step." if index is None else f"Turn {trace.steps[index].turn}. {about}"
        )

    def _ask(self) -> str:
        assert self.turn  # the button is disabled without one
        try:
            options = self._dropped | json.loads(self.options.value or "{}")
        except (ValueError, TypeError):
            raise CourseError('Options must be a JSON object, such as {"temperature": 0, "seed": 1}.') from None
        edits = {name: getattr(self, name).value for name in self._loaded}
        options |= {name: text for name, text in edits.items() if text != self._loaded[name]}
        client, model = (self.client, self.model) if self.client else connect()
        self.latest = replay(*self.turn, client, options.pop("model", model), **options)
        return self.latest._repr_html_()

    def _save(self) -> str:
        assert self.turn
        trace, index = (self.latest.trace, -1) if self.latest else self.turn
        path = save_case(trace, index, _free_name("test_turn", ".py"), says=self.says.value)
        which = "the replayed turn" if self.latest else "this turn"
        return card("saved", f"{code(f'pytest {path}')} {quiet(f'expects the calls that {which} made')}")


def _entry(place: Place, flagged: bool) -> str:
    step = place.step
    text = " ".join(gist(step)) if step.kind == "model" else f"{step.name} {' '.join(gist(step)[-2:])}"
    indent, words = "↳ " * (len(place.path) - 1), " ".join(plain(text, 200).split())[:60]
    return f"{indent}{place.number}  {step.label} {'⚑ ' * flagged}· {words}"


def _free_name(stem: str, suffix: str) -> Path:
    return next(path for number in count(1) if not (path := Path(f"{stem}_{number}{suffix}")).exists())
