"""Grammars (llama.cpp's GBNF) that leave the model no way to write an invalid reply."""

import json
from collections.abc import Iterable
from typing import Any

from ..tools import Tool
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


def for_plan(tools: Iterable[Tool], first: bool, values: list[str], numbers: Iterable[str]) -> str:
    """A plan that calls only `tools`, with arguments of the right names and types.

    After the first plan, a formula holds only `numbers`, and a look-up takes one of `values`, if there are any.
    """

    def text(tool: Tool) -> str:
        return "string" if first or not tool.read_only else "formula" if takes_formula(tool) else "known"

    plan = 'call (" and " call){0,7}' + (f" | {quoted(NO_TOOL)}" if first else "")
    rules = {
        "root": f'"The " word (" " word){{0,2}} " come" "s"? " from " ({plan})',
        "word": "[a-z_]{1,16}",
        "call": " | ".join(_call(tool, text(tool)) for tool in tools),
    }
    if not first:
        rules["known"] = one_of(map(literal, values)) if values else "string"
        rules["formula"] = '["] term (" "? [-+*/] " "? term){1,8} ["]'
        rules["term"] = f'"("? {one_of(sorted({*numbers, "1", "100"}))} ")"?'
    return "\n".join(f"{name} ::= {rule}" for name, rule in rules.items()) + _VALUES


def _call(tool: Tool, text: str) -> str:
    required, parts = tool.parameters.get("required", []), list[str]()
    for name, schema in sorted(tool.parameters.get("properties", {}).items(), key=lambda item: item[0] not in required):
        comma = "" if not parts else '", "' if required else '", "?'
        part = f"{comma} {quoted(name + '=')} {text if is_plain_text(schema) else value_of(schema)}"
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


def is_plain_text(schema: dict[str, Any]) -> bool:
    return schema.get("type") == "string" and not schema.keys() & {"enum", "format", "pattern", "default"}
