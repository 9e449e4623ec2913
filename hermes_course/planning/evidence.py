"""What a task has found out so far, and the judgements that code can make from it without asking the model."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from ..figures import figures
from ..protocols import escape
from ..resilience import Result
from ..tags import Call
from ..tools import Tool
from ..window import clip
from .plan import spell, takes_numbers
from .words import CURRENCIES, DATE, IDENTIFIER, NO_ID, amounts, asked_for, numbers_meant, parts, proper_names, stems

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


def is_dead_end(call: Call, result: Result, goals: list[Call]) -> bool:
    """An empty list can be an answer, but it is no step towards one."""
    return result.text == "[]" and bool(goals) and all(goal.name != call.name for goal in goals)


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
    parameters: list[list[str]] = field(default_factory=list)  # of every tool, each as its words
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

    def keep_only_the_link(self) -> None:
        """Shown E-1's record and the manager's, the model reads from E-1's. So cut that one down to `manager_id`."""
        (call, result), (followed, _) = self.found[-2:]
        if not re.search(r"(?i)\b(and|or|than|both|same|as|from|between)\b", self.question):  # which may need both
            link = {key: value for key, value in contents(result) if value in followed.arguments.values()}
            self.found[-2] = call, replace(result, value=link)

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

    def is_a_mere_one(self, value: Any) -> bool:
        """Once a result has a price, the "one" of "one share in euros" is not the amount to convert."""
        if str(value) not in ("1", "1.0"):
            return False
        written = amounts(DATE.sub(" ", " ".join(self.sources())))
        return 1 not in written and bool(written - amounts(self.question))

    def is_an_amount(self, value: Any) -> bool:
        """The 250 of "£250" and the 2025 of "March 2025" are no ids, unless they stand somewhere else as well."""
        text = str(value)
        return text.isdigit() and text in self.question and text not in NO_ID.sub(" ", " ".join(self.sources()))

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

    def in_common(self, other: Tool, failed: Tool, wanted: str) -> int:
        """Nothing calls `other` a second source. How many words of what is asked for do both tools speak of?"""
        inputs = stems(" ".join([*failed.properties, *other.properties]))
        asked = stems(f"{self.question} {wanted} {failed.name}")
        both_read = other.read_only and failed.read_only and other is not failed
        return len(about(other) & about(failed) & asked - inputs) if both_read else 0

    def lacks(self, wanted: str, tools: list[Tool]) -> list[str]:
        """The keys of the results, if neither they nor their tools speak of what the question wants."""
        keys = [key for _, result in self.found for key, _ in contents(result)]
        worked = self.worked(tools)
        asked = stems(wanted) & stems(self.question) - stems("details information info record number amount people")
        covered = stems(" ".join(self.facts())).union(*map(about, worked))
        in_doubt = asked and not asked & covered and all(keys) and all(tool.read_only for tool in worked)
        return list(dict.fromkeys(keys)) if in_doubt and len(set(keys)) <= 40 else []

    def worked(self, tools: list[Tool]) -> list[Tool]:
        return [tool for tool in tools if any(call.name == tool.name for call, _ in self.found)]

    def used(self, tools: list[Tool]) -> set[str]:
        """The tools that have done their part. A read that failed may only have been tried too early."""
        worked = self.worked(tools)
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
            for n in re.findall(r"[0-9][0-9.,]*%?", IDENTIFIER.sub(" ", DATE.sub(" ", self.question)))
        )
        # A figure that no call has used is probably meant for a calculation.
        return spoken_of + [
            t for t in tools if spare_figure and t.read_only and takes_numbers(t) and t not in spoken_of
        ]
