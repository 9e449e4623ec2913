"""The pieces that every view is made of.

Outside text reaches a page only through `code` and `block`. They redact and escape it, and MathJax skips their tags.
Styles are inline and their colours translucent, which survives an untrusted notebook and suits both themes.
"""

import json
import re
from dataclasses import dataclass
from html import escape
from typing import Any

from ..redact import redact

COLOURS = {
    "model": "#3b82d6", "tool": "#2a9d68", "error": "#e0524d",
    "retry": "#d98a1c", "memory": "#9a6bd6", "plan": "#1ba3b3",
}  # fmt: skip
GREY = "#8a8f98"
_TAG = re.compile(r"&lt;/?(?:tool_call|tool_response|tools|think)&gt;", re.IGNORECASE)
_LONGEST_KEY = 500


@dataclass(repr=False)
class View:
    """HTML for a notebook, and plain text for anywhere else."""

    html: str
    text: str

    def _repr_html_(self) -> str:
        return self.html

    def __repr__(self) -> str:
        return self.text


def plain(value: Any, limit: int | None) -> str:
    """`value` as text without keys, saying how much is left out."""
    text = value if isinstance(value, str) else json.dumps(redact(value), ensure_ascii=False, default=str)
    if limit is None or len(text) <= limit:
        shown = redact(text)
    else:  # mask before cutting, or the cut could leave half a key that no longer looks like one
        shown = redact(text[: limit + _LONGEST_KEY].ljust(limit + _LONGEST_KEY))[:-_LONGEST_KEY]
        shown += f"… [{len(text) - limit:,} more characters]"
    return str(shown).encode("utf-8", "backslashreplace").decode()


def code(value: Any, limit: int | None = 200) -> str:
    return f'<code style="background:none;padding:0">{escape(plain(value, limit), quote=False)}</code>'


def block(value: Any, limit: int | None) -> str:
    mark = r'<mark style="background:rgba(240,180,0,0.3);color:inherit">\g<0></mark>'
    text = _TAG.sub(mark, escape(plain(value, limit), quote=False))
    style = "margin:0;background:none;white-space:pre-wrap;word-break:normal;word-wrap:break-word"
    return f'<pre style="{style}">{text}</pre>'


def card(label: str, head: str = "", body: str = "", colour: str = "") -> str:
    colour = colour or COLOURS.get(label, GREY)
    return (
        f'<div style="border-left:4px solid {colour};padding:1px 10px;margin:6px 0;line-height:1.5">'
        f'<b style="color:{colour}">{label}</b> {head}{body}</div>'
    )


def quiet(*facts: object) -> str:
    return f'<span style="color:{GREY}">{" · ".join(str(fact) for fact in facts if fact)}</span>'


def fold(summary: str, body: str) -> str:
    return f'<details><summary style="cursor:pointer">{summary}</summary>{body}</details>'


def duration(ms: float) -> str:
    return f"{ms / 1000:,.1f} s" if ms >= 1000 else f"{ms:.0f} ms" if ms >= 1 else "under 1 ms"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def spell(call: dict[str, Any]) -> str:
    return f"{call.get('name')}({plain(call.get('arguments'), None)})"
