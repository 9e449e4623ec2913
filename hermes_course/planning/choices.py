"""Which calls could come next? Code narrows them down, and the model is asked only when several are left."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from ..tags import Call
from ..tools import Tool
from .evidence import Evidence, contents, is_second_source, leaves
from .plan import literal, takes_formula
from .words import (
    COUNT_WORDS,
    ID_WORDS,
    affirmed,
    amounts,
    is_id,
    labelled_ids,
    looks_like_id,
    parts,
    phrases,
    proper_names,
    stems,
)

MAX_VALUES = 600  # that a grammar lists


class Choices:
    """The values that a call could be given, from what is known at this moment."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.numbers = evidence, sorted(evidence.numbers())
        said = " ".join(evidence.sources())
        self.numbers += [f"-{number}" for number in self.numbers if f" -{number}" in said]
        held = [(key, str(value)) for _, result in evidence.found for key, value in contents(result)]
        asked = phrases(f"{evidence.question}\n{evidence.earlier}")
        found = [part for _, text in held if len(text) < 200 for part in (text, *phrases(text))]
        self.too_many = len(asked + found) > MAX_VALUES or any(len(text) >= 200 for _, text in held)
        self.texts = list(dict.fromkeys(found + [phrase for phrase in asked if not evidence.accepted(phrase)]))
        if any(evidence.misses_the_name(call) for call, _ in evidence.failed) and not found:
            self.texts = proper_names(evidence.question)
        named = [text for key, text in held if is_id(key)]
        self.ids = list(dict.fromkeys(named + [text for text in found + asked if looks_like_id(text)]))

    def values(self, tool: Tool, name: str) -> list[str] | None:
        """As they are written in a call. None if any value of the right type will do."""
        schema = tool.properties.get(name, {})
        if self.too_many or schema.keys() & {"enum", "format", "pattern", "default"}:
            return None
        if schema.get("type") in ("integer", "number"):
            written = amounts(" ".join(self.evidence.sources()))  # "two" is no id
            numbers = [n for n in self.numbers if not is_id(name) or Decimal(n) in written]
            fitting = [
                n for n in numbers if (not self.evidence.is_an_id(n) if schema["type"] == "number" else "." not in n)
            ]
            return [n for n in fitting if not self.evidence.tried(Call(tool.name, {name: float(n)}))]
        if schema.get("type") != "string":
            return None
        again = [call.arguments[name] for call, _ in self.evidence.found if isinstance(call.arguments.get(name), str)]
        texts = (self.ids if is_id(name) else self.texts) + again
        return [literal(text) for text in texts if not self.evidence.tried(Call(tool.name, {name: text}))]

    def could_call(self, tool: Tool) -> bool:
        """A tool that needs an id is of no use until there is one, nor a calculator until there are two amounts."""
        if takes_formula(tool):
            return len(self.numbers) > 1
        schemas = {name: tool.properties.get(name, {}) for name in tool.required}
        if schemas and all("enum" in schema for schema in schemas.values()) and self.evidence.question.isascii():
            listed = stems(" ".join(str(schema["enum"]) for schema in schemas.values()))
            return not listed or bool(listed & stems(" ".join(self.evidence.sources())))
        return all(self.values(tool, name) != [] for name in schemas)


def with_options(question: str, call: Call, tool: Tool, beside: Iterable[Call] = ()) -> Call:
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
    given = [value for _, value in leaves([each.arguments for each in (call, *beside)])]
    named = [(name, value) for name, value in named if value not in given]  # the rest have found their place
    names, values = [name for name, _ in named], [value for _, value in named]
    plain = {name: value for name, value in named if names.count(name) == values.count(value) == 1}
    left_out = {name: value for name, value in plain.items() if name not in call.arguments}
    return Call(call.name, call.arguments | left_out)


def filled(evidence: Evidence, call: Call, tool: Tool) -> Call | None:
    """`call`, with values from the latest result wherever one key plainly means that parameter."""
    source, result = evidence.found[-1]
    given = [str(value).casefold() for _, value in leaves(source.arguments)]
    # A bare result is named by its tool: member_number gives a number.
    offered = [(key or parts(source.name)[-1], value) for key, value in contents(result)]
    offered = [(key, value) for key, value in offered if str(value).casefold() not in given]
    arguments, guessed = dict(call.arguments), evidence.guessed(call, tool)
    for name, schema in tool.properties.items():
        is_open = name in guessed or (name not in arguments and name in tool.required)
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
    return better if whole and not evidence.tried(better) and not evidence.guessed(better, tool) else None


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
