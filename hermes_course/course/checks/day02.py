"""Day 2: schemas, call ids, validated arguments, aliases, and answering every call."""

import json
from functools import partial
from typing import Any

from jsonschema import Draft202012Validator
from openai.types.chat import ChatCompletionMessageFunctionToolCall

from ...tools import Tool
from ..exercises import Described, attempt, exercise, expect, require


@exercise("2.1", "convert_schema")
def describes(schema: Any) -> None:
    given = "convert_schema"
    function: Any = schema.get("function") if isinstance(schema, dict) and schema.get("type") == "function" else None
    outline, hint = '{"type": "function", "function": {...}}', "The outer two levels are the same as in weather_schema."
    require(isinstance(function, dict), given=given, got=schema, expected=outline, hint=hint)
    expect(function.get("name"), "convert_temperature", given=given, hint="That is the name the model would call.")
    description, hint = function.get("description"), "The model needs to be told when to call this tool."
    require(description, given=given, got=description, expected="a description", hint=hint)

    parameters = function.get("parameters", {})
    if fault := next(Draft202012Validator(Draft202012Validator.META_SCHEMA).iter_errors(parameters), None):
        hint = "JSON Schema has its own names for types, such as number, integer and string, and `required` is a list."
        require(False, given=given, got=Described(fault.message), expected="valid JSON Schema", hint=hint)
    expect(parameters.get("type"), "object", given=given, hint='That is the "type" of "parameters".')
    names = sorted(parameters.get("properties", {}))
    expect(names, ["decimals", "degrees", "to"], given=given, hint='Those are the entries in "properties".')
    for arguments, allowed, hint in [
        ({"degrees": 20, "to": "fahrenheit"}, True, 'Leave `decimals` out of "required".'),
        ({"degrees": -3.5, "to": "celsius", "decimals": 2}, True, "`degrees` may have a fraction or be negative."),
        ({"degrees": 20, "to": "kelvin"}, False, 'List the values of `to` in an "enum".'),
        ({"degrees": "warm", "to": "celsius"}, False, 'Give `degrees` the type "number".'),
        ({"degrees": 20, "to": "celsius", "decimals": 1.5}, False, 'The type of a whole number is "integer".'),
        ({"degrees": 20}, False, 'Put `to` in "required".'),
        ({"to": "celsius"}, False, 'Put `degrees` in "required".'),
    ]:
        got = Draft202012Validator(parameters).is_valid(arguments)
        expect(_verdict(got), _verdict(allowed), given=f"a call with {arguments}", hint=hint)


def _verdict(allowed: bool) -> str:
    return "allowed" if allowed else "refused"


def _call(call_id: str, name: str = "get_weather", arguments: str = "{}") -> dict[str, Any]:
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def _message(short: str) -> dict[str, Any]:
    """The message that "user", "answer", "calls a b" or "result a" stands for."""
    kind, *ids = short.split()
    if kind == "result":
        return {"role": "tool", "tool_call_id": ids[0], "content": "{}"}
    if kind == "user":
        return {"role": "user", "content": "And the weather?"}
    return {"role": "assistant", "content": None if ids else "Sunny.", "tool_calls": list(map(_call, ids)) or None}


@exercise("2.2", "unanswered")
def finds_unanswered(unanswered: Any) -> None:
    for history, missing, hint in [
        ("user, calls a, result a, answer", [], "Every call here has its result."),
        ("user, calls a b, result a", ["b"], "Look at every call in a message, up to the end of the list."),
        ("user, calls a b, result b, result a", [], "Results may come in any order. Match them by id."),
        ("user, calls a b, result a, result a", ["b"], "Counting results is not enough. Match them by id."),
        ("user, calls z, user, calls c a b, result a", ["z", "c", "b"], "Keep every missed id, in the order called."),
        ("user, calls a, user, result a", ["a"], "A result that comes after another kind of message is too late."),
        ("user, calls a, result a, calls a", ["a"], "An earlier result does not answer a later call."),
    ]:
        messages, given = [_message(short) for short in history.split(", ")], f"the messages: {history}"
        hint_on_error = 'A message may have no "tool_calls", or have None there.'
        got = attempt(partial(unanswered, messages), given=given, expected=repr(missing), hint=hint_on_error)
        expect(got, missing, given=given, hint=hint)


@exercise("2.3", "plan_trip")
def validates(plan_trip: Any) -> None:
    given = "plan_trip"
    require(isinstance(plan_trip, Tool), given=given, got=plan_trip, expected="a tool", hint="Put @tool above it.")
    hint = "The docstring becomes the description."
    require(plan_trip.description, given=given, got=Described("no description"), expected="one", hint=hint)
    stop = {"city": "Oslo", "arrive": "2031-05-03", "nights": 1}
    for arguments, result in [
        ({"stops": [stop, stop | {"city": "成都", "nights": 30}]}, {"nights": 31, "transport": "train"}),
        ({"stops": [stop | {"nights": 4}], "transport": "plane"}, {"nights": 4, "transport": "plane"}),
    ]:
        ran, hint = plan_trip.run(arguments), "This call is valid. Each stop arrives as an object: write stop.nights."
        expect(ran.error["message"] if ran.error else ran.value, result, given=arguments, hint=hint)
    for arguments, hint in [
        ({"stops": [stop], "transport": "camel"}, "Use Literal for `transport`."),
        ({"stops": [stop | {"arrive": "2031-02-30"}]}, "Give `arrive` the type date."),
        ({"stops": [stop | {"nights": 0}]}, "Field(ge=...) sets the least value."),
        ({"stops": [stop | {"nights": 31}]}, "Field(le=...) sets the greatest value."),
        ({"stops": [stop | {"nights": 1.5}]}, "Give `nights` the type int."),
        ({"stops": [{"arrive": "2031-05-03", "nights": 1}]}, "Every stop needs a `city`."),
    ]:
        ran = plan_trip.run(arguments)
        refused = ran.error and ran.error["type"] == "bad_arguments"
        require(refused, given=arguments, got=Described(ran.text), expected="a bad_arguments error", hint=hint)


@exercise("2.4", "find_city")
def resolves(find_city: Any) -> None:
    cities = [
        {"city": "Hangzhou", "aliases": ["杭州", "杭城"]},
        {"city": "New York", "aliases": ["NYC", "Big Apple"]},
        {"city": "Lima", "aliases": []},
    ]
    for name, city, hint in [
        ("Lima", "Lima", "A city's own name counts. Use the `cities` passed in."),
        ("杭城", "Hangzhou", "Look through all the aliases, and return the city's own name."),
        ("  new york ", "New York", "Ignore case, and spaces at either end."),
        ("nyc", "New York", "Ignore the case of aliases too."),
        ("York", None, "York is another city. Compare whole names, not parts."),
        ("Lima Heights", None, "Compare whole names, not parts."),
        ("火星", None, "An unknown name stays unknown."),
        ("", None, "An empty name is no city."),
    ]:
        given = f"find_city({name!r}, {cities})"
        got = attempt(partial(find_city, name, cities), given=given, expected=repr(city), hint=hint)
        expect(got, city, given=given, hint=hint)


def _answered(answer_calls: Any, calls: list[tuple[str, str]]) -> tuple[str, list[Any], list[str]]:
    """The calls in words, the result that each got, and the tools that really ran."""
    ran = []

    def divide(a: float, b: float) -> dict[str, float]:
        ran.append("divide")
        return {"value": a / b}

    def subtract(a: float, b: float) -> dict[str, float]:
        ran.append("subtract")
        return {"value": a - b}

    given = "; ".join(f"{name} {arguments}" for name, arguments in calls)
    sent = [ChatCompletionMessageFunctionToolCall(**_call(f"id{n}", *call)) for n, call in enumerate(calls)]
    work = partial(answer_calls, sent, {"divide": divide, "subtract": subtract})
    got = attempt(work, given=given, expected="one message for each call", hint="A failure is a result too.")
    shaped = isinstance(got, list) and all(isinstance(message, dict) for message in got)
    require(shaped, given=given, got=got, expected="a list of dictionaries", hint="Return the messages in a list.")
    heads, hint = [(m.get("role"), m.get("tool_call_id")) for m in got], "Every call needs a message, even a repeat."
    expect(heads, [("tool", call.id) for call in sent], given=given, hint=hint)
    hint = 'Make each "content" with json.dumps.'
    results = attempt(lambda: [json.loads(m["content"]) for m in got], given=given, expected="JSON text", hint=hint)
    return given, results, ran


@exercise("2.5", "answer_calls")
def answers_every_call(answer_calls: Any) -> None:
    good = ("divide", '{"a": 6, "b": 3}')
    calls = [good, ("subtract", good[1]), ("divide", '{"b":3,"a":6}'), ("divide", '{"b": 6, "a": 3}')]
    given, results, ran = _answered(answer_calls, calls)
    hint = "Look each tool up in `functions`. Calls are the same only if both name and arguments are."
    expect(results, [{"value": value} for value in (2, 3, 2, 0.5)], given=given, hint=hint)
    hint = "Those are the tools that ran. The first and third calls are the same once their JSON is parsed."
    expect(ran, ["divide", "subtract", "divide"], given=given, hint=hint)

    zero, unknown = ("divide", '{"a": 1, "b": 0}'), ("multiply", good[1])
    for bad in [zero, ("divide", '{"a": 1, "b'), ("divide", '{"a": 1}'), ("divide", "[6, 3]"), unknown]:
        given, results, ran = _answered(answer_calls, [bad, bad, good])
        failed = all(isinstance(result, dict) and result.get("error") for result in results[:2])
        wanted, hint = "two errors, then {'value': 2.0}", 'Give a failed call {"error": "..."} and go on to the next.'
        require(failed and results[2] == {"value": 2}, given=given, got=results, expected=wanted, hint=hint)
        hint = "Those are the tools that ran. A call that raised has run too, so do not repeat it."
        expect(ran, ["divide"] * (2 if bad == zero else 1), given=given, hint=hint)
    named = all(name in str(results[0]["error"]) for name in ("divide", "subtract"))
    hint = "The model can correct a wrong name only if it is told the right ones."
    require(named, given=" ".join(unknown), got=results[0], expected="an error that lists the tools", hint=hint)
