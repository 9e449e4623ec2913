"""Does each value of a call come from the question or a result? A call runs only if it does."""

import re
from decimal import Decimal
from functools import partial
from typing import Any

from ..figures import FIGURE
from ..tags import Call
from ..tools import Tool
from .evidence import Evidence, about, leaves
from .plan import spell
from .words import CURRENCIES, IDENTIFIER, amounts, counted, is_id, numbers_meant, parts, stems


def guessed(evidence: Evidence, call: Call, tool: Tool) -> list[str]:
    """The names of the arguments whose value is from nowhere, or belongs somewhere else."""
    text, spelled = " ".join(evidence.sources()).casefold(), spell(call).casefold()
    # A word may be a translation or common knowledge, unless the question names something that the call ignores.
    takes_the_ids = all(name.casefold() in spelled for name in IDENTIFIER.findall(evidence.question))
    has_grounds = partial(
        _has_grounds, text, numbers_meant(text), tool.read_only and not evidence.found and takes_the_ids
    )
    return [
        name
        for name, argument in call.arguments.items()
        if not (_is_given(tool, name, argument) or all(has_grounds(v) for _, v in leaves(argument)))
        or _is_misplaced(evidence, call, tool, name)
    ]


def without_guesses(evidence: Evidence, call: Call, tool: Tool) -> Call:
    """A search on the way to the goal does better with no filter than with one that the model made up."""
    text = " ".join(evidence.sources()).casefold()
    has_grounds = partial(_has_grounds, text, numbers_meant(text), False)

    def stays(name: str, value: Any) -> bool:
        listed = "enum" in str(tool.properties.get(name))
        return name in tool.required or listed or all(has_grounds(v) for _, v in leaves(value))

    return Call(call.name, {name: value for name, value in call.arguments.items() if stays(name, value)})


def _is_given(tool: Tool, name: str, value: Any) -> bool:
    schema = tool.properties.get(name, {})
    harmless = tool.read_only and "default" in schema and value in (0, 1)  # such as limit=1
    return "enum" in schema or value == schema.get("default") or harmless


def _has_grounds(text: str, known: set[Decimal], trusted: bool, value: Any) -> bool:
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
    could_be_known = trusted and len(written) > 1 and written not in CURRENCIES
    return bool(re.search(r"\w", written) and (quoted or in_own_words or could_be_known))


def _is_misplaced(evidence: Evidence, call: Call, tool: Tool, name: str) -> bool:
    """The model fills a gap with any figure in sight: an id for an amount, an amount for an id, servings for grams."""
    value = call.arguments[name]
    if is_id(name):
        return evidence.is_an_amount(value)
    if tool.properties.get(name, {}).get("type") != "number":
        return False
    times = [float(found.replace(",", "")) for found in FIGURE.findall(" ".join(evidence.sources()))].count(value)
    twice = evidence.found and list(call.arguments.values()).count(value) > 1 and value not in (0, 1)
    own = about(tool) | stems(" ".join(tool.properties))
    nouns = [noun for count, noun in counted(evidence.question) if count == value and not stems(noun) & own]
    for_another = not tool.read_only and any(parts(noun) in evidence.parameters for noun in nouns)
    no_amount = evidence.is_an_id(value) or (tool.read_only and name in tool.required and evidence.is_a_mere_one(value))
    return no_amount or bool((twice and times == 1) or (for_another and times <= 1))
