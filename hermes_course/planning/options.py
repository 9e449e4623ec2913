"""Mend a call whose options differ from what the question plainly says."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ..tags import Call
from ..tools import Tool
from .evidence import leaves
from .words import COUNT_WORDS, affirmed, amounts, counted, iso_dates, parts, shares, stems


def with_options(question: str, call: Call, tool: Tool, beside: Sequence[Call] = ()) -> Call:
    """The model may leave out depth="deep" or count=3 although the question says so. The default would be wrong."""
    question = affirmed(question)
    given = [value for _, value in leaves([each.arguments for each in (call, *beside)])]
    named = [(name, value) for name, value in _named(question, tool) if value not in given]
    names, values = [name for name, _ in named], [value for _, value in named]
    plain = {name: value for name, value in named if names.count(name) == values.count(value) == 1}
    if tool.read_only and not beside:  # sliced=True, for "85 loaves, sliced"
        flags = [name for name, schema in tool.properties.items() if schema.get("default") is False]
        plain |= {name: True for name in flags if set(parts(name)) <= set(parts(question))}
    left_out = {name: value for name, value in plain.items() if name not in call.arguments}
    kept = {name: value for name, value in call.arguments.items() if not _is_unasked(question, tool, name, value)}
    return Call(call.name, kept | left_out | dict(_percentages(question, call)) | dict(_dates(call, tool)))


def _is_unasked(question: str, tool: Tool, name: str, value: Any) -> bool:
    """The model also switches on urgent=True for a write that nobody called urgent."""
    schema = tool.properties.get(name, {})
    switched_on = value is True and schema.get("default") is False and not tool.read_only
    words = stems(f"{name} {schema.get('description', '')}")
    return switched_on and bool(words) and not re.search("[一-鿿]", question) and not words & stems(question)


def _named(question: str, tool: Tool) -> Iterator[tuple[str, Any]]:
    """Each listed value that the question names, and each count: "3 tugs" is for `tugs`, or book_tugs's `count`."""
    for name, schema in tool.properties.items():
        choices = schema.get("anyOf", [schema])
        for value in (value for choice in choices for value in choice.get("enum", [])):
            if len(str(value)) > 2 and re.search(rf"(?i)\b{re.escape(str(value))}s?\b", question):
                yield name, value
        if name not in tool.required and any(choice.get("type") in ("integer", "number") for choice in choices):
            nouns = parts(name) + (parts(tool.name)[1:] if set(parts(name)) & COUNT_WORDS else [])
            yield from ((name, count) for count, noun in counted(question) if parts(noun)[-1] in nouns)


def _percentages(question: str, call: Call) -> Iterator[tuple[str, float]]:
    """For "7.5%", `discount_pct` wants 7.5 and not 0.075."""
    for share in shares(question) - amounts(question):
        for name, value in call.arguments.items():
            if value == float(share) and set(parts(name)) & {"pct", "percent", "percentage"}:
                yield name, float(share * 100)


def _dates(call: Call, tool: Tool) -> Iterator[tuple[str, str]]:
    """A tool that speaks of YYYY-MM wants "2025-03" and not "March 2025"."""
    for name, value in call.arguments.items():
        schema = tool.properties.get(name, {})
        wants_iso = schema.get("format") == "date" or re.search(r"YYYY-MM|\bISO\b", f"{tool.description} {schema}")
        if wants_iso and isinstance(value, str) and (date := iso_dates(value).get(value)):
            yield name, date
