"""Grammars (llama.cpp's GBNF) that leave the model no way to write an invalid reply."""

import json
from collections.abc import Callable, Iterable
from typing import Any

from ..tools import Tool
from .choices import Choices
from .plan import NO_TOOL, literal, name_of, takes_formula

_VALUES = r"""
string ::= "\"" ([^"\\\n] | "\\" ["\\n])* "\""
integer ::= "-"? ("0" | [1-9] [0-9]{0,18})
number ::= integer ("." [0-9]{1,18})? ("e" "-"? [0-9]{1,2})?
boolean ::= "True" | "False"
null ::= "None"
array ::= "[" (any (", " any)*)? "]"
object ::= "{" (string ": " any (", " string ": " any)*)? "}"
any ::= string | number | boolean | null | array | object
"""


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def one_of(texts: Iterable[str]) -> str:
    return "(" + " | ".join(map(quoted, texts)) + ")"


def for_plan(tools: Iterable[Tool], choices: Choices | None = None) -> str:
    """A plan that calls only `tools`, with arguments of the right names and types.

    The first plan has no `choices`, and may use no tool. In a later one, a look-up or formula takes known values.
    """
    plan = 'call (" and " call){0,7}' + ("" if choices else f" | {quoted(NO_TOOL)}")
    rules = {"root": f'"The " word (" " word){{0,2}} " come" "s"? " from " ({plan})', "word": "[a-z_]{1,16}"}
    lists: dict[str, str] = {}  # each list of values is written once, however many parameters take it

    def value(tool: Tool, name: str, schema: dict[str, Any]) -> str:
        if not choices or not tool.read_only:  # forced to choose, the model would write with the wrong value
            return value_of(schema)
        if takes_formula(tool) and schema.get("type") == "string" and choices.quantities:
            rules["term"] = f'"("? {one_of(choices.quantities)} ")"?'
            return '(["] term (" "? [-+*/] " "? term){1,8} ["])'
        known = choices.values(tool, name)
        return lists.setdefault(one_of(known), f"known{len(lists)}") if known else value_of(schema)

    rules["call"] = " | ".join(_call(tool, value) for tool in tools)
    rules |= {name: rule for rule, name in lists.items()}
    return "\n".join(f"{name} ::= {rule}" for name, rule in rules.items()) + _VALUES


def _call(tool: Tool, value: Callable[[Tool, str, dict[str, Any]], str]) -> str:
    required, parts = tool.required, list[str]()
    for name, schema in sorted(tool.properties.items(), key=lambda item: item[0] not in required):
        comma = "" if not parts else '", "' if required else '", "?'
        part = f"{comma} {quoted(name + '=')} {value(tool, name, schema)}"
        parts.append(part if name in required else f"({part})?")
    return f'{quoted(name_of(tool) + "(")} {" ".join(parts)} ")"'


def value_of(schema: dict[str, Any]) -> str:
    if "enum" in schema:
        return one_of(map(literal, schema["enum"]))
    if "anyOf" in schema:
        return "(" + " | ".join(map(value_of, schema["anyOf"])) + ")"
    if isinstance(schema.get("items"), dict):
        item = value_of(schema["items"])
        return f'("[" ({item} (", " {item})*)? "]")'
    kind = schema.get("type")
    return kind if kind in ("string", "integer", "number", "boolean", "null", "array", "object") else "any"
