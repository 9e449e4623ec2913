"""Ways to look at a trace. docs/inspector.md describes each."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .approval import approval_box as approval_box
    from .charts import latency_distribution as latency_distribution
    from .charts import scoreboard as scoreboard
    from .charts import token_chart as token_chart
    from .charts import waterfall as waterfall
    from .checklist import progress as progress
    from .detail import export_html as export_html
    from .diagnosis import diagnose as diagnose
    from .forms import paste_box as paste_box
    from .forms import sandbox as sandbox
    from .html import trace_html as trace_html
    from .inspector import Inspector as Inspector
    from .pasted import to_trace as to_trace
    from .sequence import sequence_diagram as sequence_diagram
    from .turns import replay as replay
    from .turns import save_case as save_case
    from .turns import send as send

# Each name loads on first use, so showing a trace does not wait for matplotlib or ipywidgets.
_HOMES = {
    "Inspector": "inspector",
    "approval_box": "approval",
    "diagnose": "diagnosis",
    "export_html": "detail",
    "latency_distribution": "charts",
    "paste_box": "forms",
    "progress": "checklist",
    "replay": "turns",
    "sandbox": "forms",
    "save_case": "turns",
    "scoreboard": "charts",
    "send": "turns",
    "sequence_diagram": "sequence",
    "to_trace": "pasted",
    "token_chart": "charts",
    "trace_html": "html",
    "waterfall": "charts",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
