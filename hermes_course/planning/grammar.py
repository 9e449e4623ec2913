"""Grammars (llama.cpp's GBNF) that leave the model no way to write an invalid reply."""

import json
from collections.abc import Iterable
from typing import Any

from ..tools import Tool
from .plan import MAX_CALLS, NO_TOOL, literal

_VALUES = r"""
string ::= "\"" ([^"\\\n] | "\\" ["\\n])* "\""
integer ::= "-"? ("0" | [1-9] [0-9]{0,18})
number ::= integer ("." [0-9]{1,18})? ("e" "-"? [0-9]{1,2})?
boolean ::= "True" | "False"
null ::= "None"
array ::= "[" (any (", " any)*)? "]"
object ::= "{" (string ": " any (", " string ": " any)*)? "}"
any ::= string | number | boolean | null | array | object
earlier ::= "r" [1-9] ("." [a-z_]{1,30})?
"""


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def one_of(texts: Iterable[str]) -> str:
    return "(" + " | ".join(map(quoted, texts)) + ")"


def for_plan(tools: Iterable[Tool], first: Iterable[Tool], done: int) -> str:
    """Up to MAX_CALLS lines, numbered on from the `done` results there are. The first calls one of `first`."""
    lines = ""
    for number in range(done + MAX_CALLS, done + 1, -1):
        lines = f'("\\nr{number} = " call {lines})?'
    opening = " | ".join(_call(tool, bool(done)) for tool in first)
    later = " | ".join(_call(tool, True) for tool in tools)
    return f'root ::= "r{done + 1} = " ({opening}) {lines} | {quoted(NO_TOOL)}\ncall ::= {later}{_VALUES}'


def for_call(tool: Tool, rules: dict[str, str]) -> str:
    """One call, with a rule for each of its arguments."""
    arguments = ' ", " '.join(f"{quoted(name + '=')} {rule}" for name, rule in rules.items())
    return f'root ::= {quoted(tool.name + "(")} {arguments} ")"{_VALUES}'


def text_with(figures: Iterable[str], never: str = "") -> str:
    """Any text whose numbers are all among `figures`."""
    known, other = sorted(set(figures)), f"[^0-9{never}]"
    if not known:
        return f"{other}*"
    # After a figure, a point or comma may not lead straight to another: 12 and 5 must not make 12.5.
    return f"{other}* ({one_of(known)} ([^0-9.,{never}] | [.,] {other}) {other}*)* ({one_of(known)} [.]?)?"


def _call(tool: Tool, earlier: bool) -> str:
    required, parts = tool.parameters.get("required", []), []
    for name, schema in sorted(tool.parameters.get("properties", {}).items(), key=lambda item: item[0] not in required):
        value = f"({value_of(schema)}{' | earlier' if earlier else ''})"
        comma = quoted(", ") if required else '", "?'
        part = f"{comma if parts else ''} {quoted(name + '=')} {value}"
        parts.append(part if name in required else f"({part})?")
    return f'{quoted(tool.name + "(")} {" ".join(parts)} ")"'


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
