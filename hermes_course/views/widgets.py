"""What the interactive views share."""

from collections.abc import Callable
from typing import Any

import ipywidgets as widgets

from ..errors import CourseError
from .markup import block, card


class Panel(widgets.VBox):
    """A widget with a static form, which is what a notebook shows when it has no kernel."""

    def static_html(self) -> str:
        raise NotImplementedError

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        return super()._repr_mimebundle_(**options) | {"text/html": self.static_html()}

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"


def button(label: str, work: Callable[[], str], output: widgets.HTML) -> widgets.Button:
    """A button that shows what `work` returns. Jupyter would send an exception to a log that nobody has open."""
    made = widgets.Button(description=label, layout={"width": "auto", "flex": "none"})

    def clicked(_: object) -> None:
        made.disabled, output.value = True, card("working")
        try:
            output.value = work()
        except Exception as error:
            output.value = problem(error)
        finally:
            made.disabled = False

    made.on_click(clicked)
    return made


def problem(error: Exception) -> str:
    text = str(error) if isinstance(error, CourseError) else f"{type(error).__name__}: {error}"
    return card("error", body=block(text, 2000))


def text_area(rows: int, **options: Any) -> widgets.Textarea:
    return widgets.Textarea(rows=rows, layout={"width": "auto"}, **options)
