"""Mend a call whose options differ from what the question plainly says."""

import re
from collections.abc import Sequence
from decimal import Decimal

from ..tags import Call
from ..tools import Tool
from .evidence import leaves
from .words import (
    COUNT_WORDS,
    affirmed,
    amounts,
    parts,
)


def with_options(question: str, call: Call, tool: Tool, beside: Sequence[Call] = ()) -> Call:
    """The model may leave out depth="deep" or count=3 although the question says so. The default would be wrong."""
    question = affirmed(question)
    named = [
        (name, value)
        for name, schema in tool.properties.items()
        for choice in schema.get("anyOf", [schema])
        for value in choice.get("enum", [])
        if len(str(value)) > 2 and re.search(rf"(?i)\b{re.escape(str(value))}s?\b", question)
    ]
    named += [  # "3 tugs" is for a parameter called tugs, or for the number that book_tugs takes
        (name, int(count))
        for count, noun in re.findall(r"(?<!\S)([0-9]{1,9}) ([A-Za-z]+)", question)
        for name, schema in tool.properties.items()
        if any(choice.get("type") in ("integer", "number") for choice in schema.get("anyOf", [schema]))
        and name not in tool.required
        and parts(noun)[-1] in parts(name) + (parts(tool.name)[1:] if set(parts(name)) & COUNT_WORDS else [])
    ]
    flags = {  # sliced=True, for "85 loaves, sliced"
        name: True
        for name, schema in tool.properties.items()
        if tool.read_only and schema.get("default") is False and not beside and set(parts(name)) <= set(parts(question))
    }
    given = [value for _, value in leaves([each.arguments for each in (call, *beside)])]
    named = [(name, value) for name, value in named if value not in given]  # the rest have found their place
    names, values = [name for name, _ in named], [value for _, value in named]
    plain = {name: value for name, value in named if names.count(name) == values.count(value) == 1}
    left_out = {name: value for name, value in (plain | flags).items() if name not in call.arguments}
    percents = {  # discount_pct wants 7.5, and not 0.075
        name: float(written)
        for written in re.findall(r"(?<![0-9.])([0-9]{1,4}(?:\.[0-9]+)?) ?%", question)
        for name, value in call.arguments.items()
        if Decimal(written) / 100 not in amounts(question)
        if set(parts(name)) & {"pct", "percent", "percentage"} and value == float(Decimal(written) / 100)
    }
    return Call(call.name, call.arguments | left_out | percents)
