"""Ways to look at a trace. docs/inspector.md describes each."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .charts import latency_distribution as latency_distribution
    from .charts import token_chart as token_chart
    from .charts import waterfall as waterfall
    from .diagnosis import diagnose as diagnose
    from .html import trace_html as trace_html
    from .sequence import sequence_diagram as sequence_diagram

# Each name loads on first use, so showing a trace does not wait for matplotlib or ipywidgets.
_HOMES = {
    "diagnose": "diagnosis",
    "latency_distribution": "charts",
    "sequence_diagram": "sequence",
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
