"""What a task has found out so far, and the judgements that code can make from it without asking the model."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from ..figures import FIGURE, figures
from ..protocols import escape
from ..resilience import Result
from ..tags import Call
from ..tools import Tool
from ..window import clip
from .plan import spell, takes_numbers
from .words import CURRENCIES, IDENTIFIER, amounts, asked_for, is_id, numbers_meant, parts, proper_names, stems

_SECOND_SOURCE = re.compile(
    "(?i)backup|fallback|cache|archiv|mirror|alternat|second|legacy|last.known|fail|unavail|offline"
)
_CONDITION = re.compile(r"(?i)\b(if|when|instead|cannot|not)\b")
_NOTHING = re.compile(
    r"(?i)(error:|unknown\b|no \w+( \S+){0,4} (found|available)\b|.{0,60}\b(not found|unavailable)\W*$)"
)


def leaves(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Every plain value inside `value`, with the key it stands under."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from leaves(item, str(name))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from leaves(item, key)
    else:
        yield key, value


def contents(result: Result) -> list[tuple[str, Any]]:
    """The leaves of a result, as the model was shown it."""
    try:
        return list(leaves(json.loads(result.text)))
    except (ValueError, RecursionError):
        return [("", result.text)]


def came_up_empty(result: Result) -> bool:
    """Many tools report "not found" as an ordinary result."""
    return result.text in ("null", "") or bool(_NOTHING.match(result.text[:200]) and isinstance(result.value, str))


def complaint(result: Result) -> str:
    return re.sub(r"\s+", " ", (result.error or {}).get("message") or result.text or "nothing")[:300]


def in_words(call: Call, result: Result) -> str:
    """What code says about a call when the model's own words cannot be used."""
    given, got = (
        ", ".join(f"{key} {value}".strip() for key, value in pairs)
        for pairs in (leaves(call.arguments), contents(result)[:8])
    )
    return f"{call.name} ({given})".replace(" ()", "") + (
        "" if result.value is None else f" gave {clip(got, 100).splitlines()[0].rstrip('.') if got else 'nothing'}"
    )


def about(tool: Tool) -> set[str]:
    choices = [schema.get("enum", "") for schema in tool.properties.values()]
    return stems(f"{tool.name} {tool.description} {choices}")


def is_second_source(tool: Tool) -> bool:
    said = [word for word in tool.description.split() if word not in tool.properties]  # `archived` may be an option
    return bool(_SECOND_SOURCE.search(" ".join([tool.name, *said])))


@dataclass
class Evidence:
    question: str
    earlier: str = ""  # the system prompt and the conversation so far
    room: int = 1000  # tokens for one result
    look_ups: list[Call] = field(default_factory=list)  # for the ids that the question names, such as "order 1042"
    found: list[tuple[Call, Result]] = field(default_factory=list)
    failed: list[tuple[Call, Result]] = field(default_factory=list)

    def facts(self) -> list[str]:
        return [escape(f"{spell(call)} gave {clip(result.text, self.room)}") for call, result in self.found]

    def report(self) -> str:
        return f"What I found: {'; '.join(in_words(call, result) for call, result in self.found)}."

    def sources(self) -> list[str]:
        return [self.question, self.earlier, *(clip(result.text, self.room) for _, result in self.found)]

    def numbers(self) -> set[str]:
        return {f"{number:f}" for number in numbers_meant(" ".join(self.sources()))}

    def tried(self, call: Call) -> bool:
        return any(call == done for done, _ in self.found + self.failed)

    def accepted(self, value: Any) -> bool:
        """Has some call worked with this value?"""
        text = str(value).casefold()
        used = [str(item).casefold() for call, _ in self.found for _, item in leaves(call.arguments)]
        return any(item and (item in text or text in item) for item in used)

    def is_an_id(self, value: Any) -> bool:
        """The 3108 of "session 3108" is no number of hours, unless there turns out to be no such session."""
        standing = [call for call in self.look_ups if all(call != failed for failed, _ in self.failed)]
        return any(str(item) == str(value).removesuffix(".0") for call in standing for item in call.arguments.values())

    def misses_the_name(self, call: Call) -> bool:
        """Did the call take some other words of a question that names something? Then its tool may still be right."""
        names = proper_names(self.question)
        return bool(names) and not self.found and not any(name.casefold() in spell(call).casefold() for name in names)

    def stands_in_for(self, other: Tool, failed: Tool) -> bool:
        """Is `other` a second source of the same thing, rather than a step towards it or something else altogether?"""
        errors = [complaint(result) for call, result in self.failed if call.name == failed.name]
        if not errors or not failed.read_only:
            return False
        same_input = set(other.required) <= set(failed.required) <= other.properties.keys()
        shared = about(other) & about(failed) - stems(str(failed.required))
        # "If get_rate finds nothing" names a second source. "The code that get_rate needs" does not.
        says_so = failed.name in other.description and (same_input or _CONDITION.search(other.description))
        if says_so or is_second_source(other):
            return bool(same_input or shared)
        hinted = stems(errors[-1]) & stems(other.name) - about(failed) - stems(self.question + str(failed.required))
        return same_input and bool(hinted or len(shared) > 1)

    def guessed(self, call: Call, tool: Tool) -> list[str]:
        """The names of the arguments whose value is neither in the question nor in a result."""
        text = " ".join(self.sources()).casefold()
        known, spelled = numbers_meant(text), spell(call).casefold()
        # A word may be a translation or common knowledge, unless the question names something that the call ignores.
        trusted = not self.found and all(name.casefold() in spelled for name in IDENTIFIER.findall(self.question))

        def has_grounds(value: Any) -> bool:
            written = str(value).casefold()
            if isinstance(value, bool) or value is None:
                return True
            if not isinstance(value, str):
                return abs(Decimal(written)) in known
            if re.search(r"\d", written):  # an identifier, a date or a sum
                numbers, names = amounts(written), IDENTIFIER.findall(written)
                return (
                    set(names) <= set(IDENTIFIER.findall(text))
                    and numbers <= known | {0, 1, 100}
                    and bool(names or numbers & known)
                )
            in_own_words = len(stems(written) & stems(text)) * 2 >= len(stems(written)) > 0
            quoted = re.search(rf"(?<![a-z]){re.escape(written)}(?![a-z])", text)
            could_be_known = trusted and tool.read_only and len(written) > 1
            return bool(re.search(r"\w", written) and (quoted or in_own_words or could_be_known))

        def is_given(name: str, value: Any) -> bool:
            schema = tool.properties.get(name, {})
            harmless = tool.read_only and "default" in schema and value in (0, 1)  # such as limit=1
            return "enum" in schema or value == schema.get("default") or harmless

        def is_misplaced(name: str, value: Any) -> bool:
            """Part way along a chain, the model fills a gap with an id, or with the amount of another argument."""
            if tool.properties.get(name, {}).get("type") != "number" or is_id(name):
                return False
            written = [float(found.replace(",", "")) for found in FIGURE.findall(text)]
            twice = self.found and list(call.arguments.values()).count(value) > 1 and value not in (0, 1)
            return self.is_an_id(value) or bool(twice and written.count(value) == 1)

        return [
            name
            for name, argument in call.arguments.items()
            if (not is_given(name, argument) and not all(has_grounds(value) for _, value in leaves(argument)))
            or is_misplaced(name, argument)
        ]

    def used(self, tools: list[Tool]) -> set[str]:
        """The tools that have done their part. A read that failed may only have been tried too early."""
        worked = [tool for tool in tools if any(call.name == tool.name for call, _ in self.found)]
        failed = [tool for tool in tools if any(call.name == tool.name for call, _ in self.failed)]
        over = [t for t in failed if not t.read_only or any(self.stands_in_for(other, t) for other in worked)]
        return {tool.name for tool in worked + over}

    def holds_the_answer(self) -> bool:
        """Is the question "Which room ...?", and does a result have a room?"""
        return parts(asked_for(self.question) or "?") in self.keys()

    def lists(self, goal: Call, wanted: str) -> bool:
        """Has a tool with no arguments listed the thing that `goal` could not find, and what is wanted of it?"""
        held = [pair for call, result in self.found if not call.arguments for pair in contents(result)]
        keys, values = " ".join(key for key, _ in held), [value for _, value in held]
        sought = all(value in values and str(value) in self.question for value in goal.arguments.values())
        return bool(goal.arguments and sought and stems(keys) & stems(wanted) - stems(" ".join(goal.arguments)))

    def keys(self) -> list[list[str]]:
        return [parts(key) for _, result in self.found for key, _ in contents(result) if key]

    def loose_ends(self, wanted: str, tools: list[Tool]) -> list[Tool]:
        """The unused tools that speak of something in the question which no call has touched."""
        used, said = self.used(tools), " ".join(self.facts())
        covered = stems(said).union(*(about(tool) for tool in tools if tool.name in used))
        untouched = stems(f"{self.question} {wanted}") - covered
        if not covered & CURRENCIES.keys():  # there is nothing to convert from
            untouched -= CURRENCIES.keys()
        elif untouched & CURRENCIES.keys():
            untouched |= stems("currency exchange")
        unused = [tool for tool in tools if tool.name not in used]
        # One word is enough for a read. A write needs its verb, or two words.
        spoken_of = [
            t
            for t in unused
            if len(untouched & about(t)) >= (1 if t.read_only else 2) or untouched & stems(parts(t.name)[0])
        ]
        if not spoken_of and untouched & stems(asked_for(self.question)):
            # No tool speaks of a street, but the question and a result have a depot, and there is a get_depot.
            leads = [key for key in self.keys() if stems(" ".join(key)) & stems(self.question)]
            spoken_of = [t for t in unused if t.read_only and parts(t.name)[1:] in leads]
        spare_figure = any(
            not numbers_meant(n) & set(figures(said))
            for n in re.findall(r"[0-9][0-9.,]*%?", IDENTIFIER.sub(" ", self.question))
        )
        # A figure that no call has used is probably meant for a calculation.
        return spoken_of + [
            t for t in tools if spare_figure and t.read_only and takes_numbers(t) and t not in spoken_of
        ]
