"""Day 12: translating MCP, waiting for several things at once, and streamed calls."""

import asyncio
import inspect
from copy import deepcopy
from functools import partial
from typing import Any

from ...resilience import awaited
from ..exercises import attempt, exercise, expect, require


def _try(function: Any, *arguments: Any, wanted: Any, hint: str, view: Any = lambda got: got) -> None:
    given = ", ".join(map(repr, arguments))
    got = attempt(lambda: view(function(*deepcopy(arguments))), given=given, expected=repr(wanted), hint=hint)
    expect(got, wanted, given=given, hint=hint)


@exercise("12.1", "to_schemas")
def translates_a_listing(to_schemas: Any) -> None:
    shape = {"type": "object", "properties": {"path": {"type": "string"}}}
    read, wipe = ({"name": name, "description": "For files.", "inputSchema": shape} for name in ("read", "read_wipe"))
    schema = {"name": "read", "description": "For files.", "parameters": shape}
    cases: list[tuple[list[Any], list[str], list[Any], str]] = [
        ([read], ["read"], [schema], "inputSchema becomes parameters."),
        ([wipe, read], ["read", "stat"], [schema], "Keep the tools that are both listed and allowed."),
        ([read], [], [], "An empty list allows nothing."),
        ([read | {"annotations": {"readOnlyHint": True}}], ["read"], [schema], "Copy only the three fields."),
        ([{"name": "read", "inputSchema": shape}], ["read"], [schema | {"description": ""}], "It has no description."),
    ]
    for listed, allowed, functions, hint in cases:
        wanted = [{"type": "function", "function": function} for function in functions]
        _try(to_schemas, listed, allowed, wanted=wanted, hint=hint)


@exercise("12.2", "to_text")
def translates_a_result(to_text: Any) -> None:
    rain, wind = ({"type": "text", "text": text} for text in ("Rain", "Wind"))
    image, audio = ({"type": kind, "data": "iVBORw0K"} for kind in ("image", "audio"))
    for result, wanted, hint in [
        ({"content": [rain], "isError": False}, "Rain", "Return the block's text."),
        ({"content": [rain, wind]}, "Rain\nWind", "Use every block. isError may be left out."),
        ({"content": [image, rain, audio]}, "[image left out]\nRain\n[audio left out]", "Name each block's own type."),
        ({"content": [rain, wind], "isError": True}, "Error: Rain\nWind", "Without this, a failure reads as data."),
        ({"content": []}, "", "A tool may return nothing."),
    ]:
        _try(to_text, result, wanted=wanted, hint=hint)


@exercise("12.3", "fetch_all")
def gathers(fetch_all: Any) -> None:
    events: list[str] = []

    async def fetch(city: str) -> str:
        events.append("start")
        await asyncio.sleep({"Slow": 5, "Oslo": 0.02}.get(city, 0))
        events.append("end")
        if city == "Atlantis":
            raise LookupError(city)
        return f"rain in {city}"

    def run(cities: list[str]) -> Any:
        waiting = fetch_all(fetch, cities, 0.5)
        hint = "Define it with async def."
        require(inspect.iscoroutine(waiting), given=cities, got=waiting, expected="something to await", hint=hint)
        return list(awaited(waiting))

    rain = "rain in Paris"
    cases: list[tuple[list[str], list[Any], str]] = [
        (["Oslo", "Paris"], ["rain in Oslo", rain], "Keep the order of cities, not the order of finishing."),
        (["Atlantis", "Paris"], [{"error": "LookupError"}, rain], "Catch each city's exception separately."),
        (["Slow", "Paris"], [{"error": "TimeoutError"}, rain], "Slow takes 5 seconds, and the limit is 0.5."),
    ]
    for cities, wanted, hint in cases:
        events.clear()
        _try(run, cities, wanted=wanted, hint=hint)
        expect(events[:2], ["start", "start"], given=cities, hint="An await in a for loop takes turns. Use gather.")


def _piece(arguments: str, name: str | None = None, **fields: Any) -> dict[str, Any]:
    return fields | {"function": ({"name": name} if name else {}) | {"arguments": arguments}}


@exercise("12.4", "merge")
def merges(merge: Any) -> None:
    def view(calls: Any) -> Any:
        return [{name: value for name, value in each.items() if name != "type"} for each in calls]

    first, second = _piece('{"x": 1}', "f", id="a"), _piece('{"y": 2}', "g", id="b")
    f, g, end_f, end_g = (partial(_piece, *p) for p in [('{"x"', "f"), ('{"y"', "g"), (": 1}",), (": 2}",)])
    signature = {"extra_content": {"signature": "s1"}}
    for pieces, wanted, hint in [
        ([f(index=0, id="a"), end_f(index=0)], [first], "Join the arguments, and drop index."),
        (
            [f(index=0, id="a"), g(index=1, id="b"), end_f(index=0), end_g(index=1)],
            [first, second],
            "Match by index, and remember that 0 is one.",
        ),
        ([f(id="a"), g(id="b"), end_f(id="a"), end_g(id="b")], [first, second], "With no index, match by id."),
        ([first, g(id="b"), end_g()], [first, second], "A piece with neither belongs to the latest call."),
        ([first, signature, second], [first | signature, second], "Keep a field that you do not know on its call."),
        ([f(index=0, id="a"), end_f(index=0, id="")], [first], "An empty id must not replace the real one."),
        ([], [], "A reply may have no calls."),
    ]:
        _try(merge, pieces, wanted=wanted, hint=hint, view=view)
