"""What a task has found out so far, and the judgements that code can make from it without asking the model."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from ..figures import figures
from ..protocols import escape
from ..resilience import Result
from ..tags import Call
from ..tools import Tool
from ..window import clip
from .plan import spell, takes_numbers
from .words import IDENTIFIER, amounts, numbers_meant, phrases, stems

MAX_VALUES = 600  # that a grammar lists
_SECOND_SOURCE = re.compile(
    "(?i)backup|fallback|cache|archiv|mirror|alternat|second|legacy|last.known|fail|unavail|offline"
)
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
    choices = [schema.get("enum", "") for schema in tool.parameters.get("properties", {}).values()]
    return stems(f"{tool.name} {tool.description} {choices}")


def stands_in_for(other: Tool, failed: Tool) -> bool:
    """Is `other` a second source of the same thing, rather than a step towards it or something else altogether?"""
    inputs, words = failed.parameters.get("required"), f"{other.name} {other.description}"
    same_input, shared = other.parameters.get("required") == inputs, about(other) & about(failed) - stems(str(inputs))
    if failed.name in other.description or _SECOND_SOURCE.search(words):
        return failed.read_only and bool(same_input or shared)
    return failed.read_only and same_input and len(shared) > 1


@dataclass
class Evidence:
    question: str
    earlier: str = ""  # the system prompt and the conversation so far
    room: int = 1000  # tokens for one result
    found: list[tuple[Call, Result]] = field(default_factory=list)
    failed: list[tuple[Call, Result]] = field(default_factory=list)

    def facts(self) -> list[str]:
        return [escape(f"{spell(call)} gave {clip(result.text, self.room)}") for call, result in self.found]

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

    def values(self) -> list[str]:
        """What a look-up could sensibly be given next: a value from a result, or a phrase of the question."""
        texts = [str(value) for _, result in self.found for _, value in contents(result)]
        listed = [part for text in texts if len(text) < 200 for part in (text, *phrases(text))]
        listed += [phrase for phrase in phrases(f"{self.question}\n{self.earlier}") if not self.accepted(phrase)]
        too_many = len(listed) > MAX_VALUES or any(len(text) >= 200 for text in texts)
        return [] if too_many else list(dict.fromkeys(listed))

    def guessed(self, call: Call, tool: Tool) -> str | None:
        """The name of an argument whose value is neither in the question nor in a result."""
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
            return bool(re.search(r"\w", written)) and (written in text or in_own_words or (trusted and tool.read_only))

        for name, argument in call.arguments.items():
            schema = tool.parameters.get("properties", {}).get(name, {})
            given = "enum" in schema or argument == schema.get("default")
            if not given and not all(has_grounds(value) for _, value in leaves(argument)):
                return name
        return None

    def filled(self, call: Call, tool: Tool) -> Call | None:
        """`call` with the values that the latest result holds under the names of its parameters."""
        offered = contents(self.found[-1][1])
        keys = [key for key, _ in offered]
        # What the user gave for a write is never replaced.
        open_names = [
            n for n in tool.parameters.get("properties", {}) if tool.read_only or n == self.guessed(call, tool)
        ]
        values = {name: dict(offered)[name] for name in open_names if keys.count(name) == 1}
        better = Call(call.name, call.arguments | values)
        whole = better.arguments.keys() >= set(tool.parameters.get("required", []))
        return better if values and whole and not self.tried(better) and not self.guessed(better, tool) else None

    def loose_ends(self, wanted: str, tools: list[Tool]) -> list[Tool]:
        """The unused tools that speak of something in the question which no call has touched."""
        used, said = {call.name for call, _ in self.found + self.failed}, " ".join(self.facts())
        covered = stems(said).union(*(about(tool) for tool in tools if tool.name in used))
        untouched = stems(f"{self.question} {wanted}") - covered
        unused = [tool for tool in tools if tool.name not in used]
        spoken_of = [t for t in unused if untouched & (about(t) if t.read_only else stems(t.name.split("_")[0]))]
        spare_figure = any(
            not numbers_meant(n) & set(figures(said))
            for n in re.findall(r"[0-9][0-9.,]*%?", IDENTIFIER.sub(" ", self.question))
        )
        # A figure that no call has used is probably meant for a calculation.
        return spoken_of + [
            t for t in tools if spare_figure and t.read_only and takes_numbers(t) and t not in spoken_of
        ]
