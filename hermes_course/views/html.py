"""A trace as static HTML."""

from html import escape

from ..trace import Trace


def trace_html(trace: Trace) -> str:
    return f"<pre>{escape(str(trace))}</pre>"
