"""Calls that follow from what is known, and so need no request to the model."""

from typing import Any

from ..tags import Call
from ..tools import Tool
from .evidence import Evidence, contents, is_second_source, leaves
from .grounds import guessed
from .options import with_options
from .words import ID_WORDS, is_id, labelled_ids, looks_like_id, parts, same_form, stems

_SEARCHING = {"search", "find", "lookup", "look", "resolve"}


def filled(evidence: Evidence, call: Call, tool: Tool) -> Call | None:
    """`call`, with values from the latest result wherever one key plainly means that parameter."""
    source, result = evidence.found[-1]
    given = [str(value).casefold() for _, value in leaves(source.arguments)]
    # A bare result is named by its tool: member_number gives a number.
    offered = [(key or parts(source.name)[-1], value) for key, value in contents(result)]
    offered = [(key, value) for key, value in offered if value is not None and str(value).casefold() not in given]
    arguments, guesses = dict(call.arguments), guessed(evidence, call, tool)
    for name, schema in tool.properties.items():
        is_open = name in guesses or (name not in arguments and name in tool.required)
        if not is_open and not (tool.read_only and name in arguments):  # what the user gave for a write stays
            continue
        fitting = [(key, value) for key, value in offered if key == name]
        is_open = is_open or evidence.tried(call)
        if not fitting and is_open and (tool.read_only or is_id(name)):
            fitting = [(k, v) for k, v in offered if _means(k, name, source) and (not is_id(name) or looks_like_id(v))]
        if not fitting and is_open and tool.read_only and tool.required == [name] and schema.get("type") == "string":
            # Whatever get_van calls its parameter, it takes a van.
            fitting = [(k, v) for k, v in offered if isinstance(v, str) and parts(k) == parts(tool.name)[1:]]
        if len(fitting) == 1 and not _has_rival(fitting[0][0], offered, evidence.question):
            arguments[name] = [fitting[0][1]] if schema.get("type") == "array" else fitting[0][1]
    better = with_options(evidence.question, Call(call.name, arguments), tool)
    whole = arguments != call.arguments and arguments.keys() >= set(tool.required)
    return better if whole and not evidence.tried(better) and not guessed(evidence, better, tool) else None


def _means(key: str, name: str, source: Call) -> bool:
    """`grade` means `pay_grade`. `id` means `employee_id` only if it came from a tool like `get_employee`."""
    shorter, longer = sorted((set(parts(key)), set(parts(name))), key=len)
    from_tool = set(parts(key)) <= set(parts(name)) <= {*parts(key), *parts(source.name)}
    of_a_kind = is_id(name) and parts(key)[-1:] == parts(name)[:-1]  # weather_station, for station_code
    return from_tool or of_a_kind or (shorter <= longer and bool(shorter - ID_WORDS - {"name"}))


def _has_rival(key: str, offered: list[tuple[str, Any]], question: str) -> bool:
    """Asked about a manager, `manager_id` may be the one that is wanted, although `id` fits."""
    asked = stems(question) - stems(" ".join(ID_WORDS))
    others = [other for other, _ in offered if other != key and is_id(other)]
    return is_id(key) and not stems(key) & asked and any(stems(other) & asked for other in others)


def only_step(evidence: Evidence, options: list[Tool]) -> Call | None:
    """The call that the latest result fills in whole, if there is just one."""
    used = {call.name for call, _ in evidence.found}
    calls = [filled(evidence, Call(t.name, {}), t) for t in options if t.read_only and t.name not in used]
    found = [call for call in calls if call]
    return found[0] if len(found) == 1 else None


def look_ups(question: str, tools: list[Tool], by_name: bool = True) -> list[Call]:
    """The reads that take one id, each with an id from the question. `by_name`: "order A-17" is only for orders."""
    calls = []
    for noun, value in labelled_ids(question):
        for tool in tools:
            if not tool.read_only or is_second_source(tool) or len(tool.required) != 1:
                continue
            (name,), number = tool.required, value.isdigit()
            kind = tool.properties.get(name, {}).get("type")
            named = noun in parts(name) or (noun in parts(tool.name) and (is_id(name) or not number))
            if (named if by_name else is_id(name)) and (kind == "string" or (kind == "integer" and number)):
                call = Call(tool.name, {name: int(value) if kind == "integer" else value})
                calls.append((noun in parts(tool.name), with_options(question, call, tool)))
    return [call for in_tool_name, call in calls if in_tool_name] or [call for _, call in calls]


def first_step(evidence: Evidence, goal: Call, tools: list[Tool]) -> Call | None:
    """Where to begin: the one look-up that is named after the question's id, or if none is, each in turn."""
    ids = [value for _, value in labelled_ids(evidence.question)]
    placed = [] if evidence.tried(goal) else [str(value) for _, value in leaves(goal.arguments)]
    if evidence.look_ups:
        calls = evidence.look_ups if len(evidence.look_ups) == 1 else []
    else:
        calls = look_ups(evidence.question, tools, by_name=False) if len(ids) == 1 and ids[0] not in placed else []
    return next((call for call in calls if not evidence.tried(call)), None)


def second_source(evidence: Evidence, call: Call, failed: Tool, options: list[Tool]) -> Call | None:
    """The same arguments, for a tool that stands in for the one that failed."""
    for tool in options:
        fits = set(tool.required) <= call.arguments.keys() <= tool.properties.keys()
        again = Call(tool.name, call.arguments)
        if tool.read_only and fits and evidence.stands_in_for(tool, failed) and not evidence.tried(again):
            return again
    return None


def other_source(evidence: Evidence, call: Call, failed: Tool, options: list[Tool], wanted: str) -> Call | None:
    """The value that failed, for the tool that has most in common with the one that it failed on."""
    value = call.arguments.get(failed.required[0]) if failed.required else None
    if not isinstance(value, str) or value not in " ".join(evidence.sources()):
        return None
    for tool in sorted(options, key=lambda tool: -evidence.in_common(tool, failed, wanted)):
        name = next(iter(tool.required or tool.properties), "")
        takes_text = len(tool.required) < 2 and "string" in str(tool.properties.get(name))
        again, fits = Call(tool.name, {name: value}), takes_text and (looks_like_id(value) or not is_id(name))
        if fits and evidence.in_common(tool, failed, wanted) and not evidence.tried(again):
            return again
    return None


def finders(evidence: Evidence, goal: Tool, options: list[Tool]) -> list[Tool]:
    """The untried reads that are named after what the goal takes: search_ticker, for get_quote(ticker)."""
    if evidence.found or not goal.required:
        return []
    needed = goal.required[0]
    noun = set(parts(needed)) - ID_WORDS - {"name", "title"} or set(parts(goal.name)[1:])
    tried = {call.name for call, _ in evidence.found + evidence.failed}
    searches = [t for t in options if t.read_only and t.name not in tried and parts(t.name)[0] in _SEARCHING]
    return [t for t in searches if t is not goal and noun & set(parts(t.name)) and needed not in t.required]


def next_of_kin(evidence: Evidence) -> Call | None:
    """Asked about E-1's manager, look up the `manager_id` of E-1's record in the same way."""
    call, result = evidence.found[-1]
    if len(call.arguments) != 1 or sum(done.name == call.name for done, _ in evidence.found) > 1:
        return None
    ((name, value),) = call.arguments.items()
    asked = stems(evidence.question) - stems(f"{name} {call.name} {' '.join(ID_WORDS)}")
    kin = [v for k, v in contents(result) if stems(k) & asked and v != value and same_form(v, value)]
    return Call(call.name, {name: kin[0]}) if len(kin) == 1 else None
