"""Approve and Decline buttons for a run that is waiting for a person."""

from functools import partial

import ipywidgets as widgets

from ..errors import CourseError
from ..run import resume
from ..trace import Trace
from .html import trace_html
from .markup import COLOURS, block, card, fold, quiet
from .outline import checked
from .widgets import Panel, button


class ApprovalBox(Panel):
    def __init__(self, trace: Trace) -> None:
        self.trace, self.output, self.buttons = checked(trace), widgets.HTML(), widgets.HBox()
        super().__init__([self.output, self.buttons], layout={"max_width": "900px"})
        self.add_class("hermes-approval")
        self.output.value = self._show()

    def _waiting_for(self) -> tuple[int, str] | None:
        waiting = self.trace.stop_reason == "needs_approval"
        return (len(self.trace.steps), self.trace.answer) if waiting else None

    def _show(self) -> str:
        # New buttons for each pause, or the second half of a double click would approve a call that nobody has read.
        shown = self._waiting_for()
        self.buttons.children = [
            button(label, partial(self._decide, shown, approve), self.output)
            for label, approve in (("Approve", True), ("Decline", False))
            if shown
        ]
        if not shown:
            return trace_html(self.trace)
        request = block(self.trace.answer, None)  # in full: a person must see all that they approve
        return card("needs approval", body=request, colour=COLOURS["retry"]) + fold(
            "The run so far", trace_html(self.trace)
        )

    def _decide(self, shown: tuple[int, str] | None, approve: bool) -> str:
        if shown == self._waiting_for():
            try:
                resume(self.trace, approve)
            except CourseError:
                self.buttons.children = []
                raise
        return self._show()

    def static_html(self) -> str:
        note = quiet("In a running notebook, Approve and Decline buttons appear here.")
        return self.output.value + note * bool(self.buttons.children)


def approval_box(trace: Trace) -> ApprovalBox:
    """Shows the call that is waiting. A click resumes the run, and `trace` fills in with the rest."""
    return ApprovalBox(trace)
