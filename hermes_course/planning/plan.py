"""A plan is one sentence: what is wanted, and the calls that give it. It is parsed, and never run as code.

The year comes from find_film(title="Low Tide") and find_film(title="Paper Sky")
"""

import ast
import json
import keyword
import re
from dataclasses import dataclass
from typing import Any

from ..loose_json import Unreadable
from ..tags import Call
from ..tools import Tool

NO_TOOL = "general knowledge"
_KEYWORD = re.compile(rf"""["](?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|\b({"|".join(keyword.kwlist)})=""")


@dataclass
class Plan:
    wanted: str
    calls: list[Call]  # none when no tool is needed


def name_of(tool: Tool | Call) -> str:
    """The name as Python could read it."""
    return tool.name.replace("-", "_")


def takes_formula(tool: Tool) -> bool:
    return bool({"expression", "expr", "formula"} & set(tool.properties)) and bool(
        re.search("(?i)calc|comput|arithm|math", f"{tool.name} {tool.description}")
    )


def takes_numbers(tool: Tool) -> bool:
    kinds = [schema.get("type") for schema in tool.properties.values()]
    return takes_formula(tool) or "number" in kinds or "integer" in kinds


def spell(call: Call) -> str:
    return f"{name_of(call)}({', '.join(f'{name}={literal(value)}' for name, value in call.arguments.items())})"


def literal(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)


def signature(tool: Tool) -> str:
    """A tool in one line, which takes a third of the tokens of its JSON schema."""
    properties, required = tool.properties, tool.required
    listed = [f"{name}: {_type(schema)}{'' if name in required else ' = ...'}" for name, schema in properties.items()]
    notes = [f"{name}: {schema['description']}" for name, schema in properties.items() if schema.get("description")]
    return "\n    ".join([f"{name_of(tool)}({', '.join(listed)})  # {tool.description}", *notes])


def _type(schema: dict[str, Any]) -> str:
    if choices := schema.get("enum") or schema.get("anyOf"):
        return " | ".join(map(literal if "enum" in schema else _type, choices))
    if fields := schema.get("properties"):
        return "{" + ", ".join(f'"{name}": {_type(field)}' for name, field in fields.items()) + "}"
    if isinstance(schema.get("items"), dict):
        return f"list[{_type(schema['items'])}]"
    names = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "array": "list", "object": "dict"}
    return schema.get("format") or (names | {"null": "None"}).get(str(schema.get("type")), "Any")


def read_plan(text: str, tools: list[Tool]) -> Plan:
    """Raises `Unreadable`, in words for the model, unless the plan is whole and calls only `tools`."""
    form = 'Reply in the form: The thing comes from function(parameter="value")'
    found = re.search(r"(?:The )?([^\n]{0,80}?)(?: comes? from)+ `?([^\n]*)", text[:20_000])
    # With no grammar, a model that was corrected drops the sentence: "The call is: find_film(...)"
    found = found or re.match(r"()(?:[^\n(:]{0,80}:\s+)?`?([\w.]+\([^\n]*)", text[:20_000])
    if not found:
        raise Unreadable(form)
    if found[2].lower().startswith(NO_TOOL):
        return Plan(found[1], [])
    try:
        # A parameter may be called "from" or "class", which Python would not read.
        tree = ast.parse(
            _KEYWORD.sub(lambda m: f"{m[1]}__=" if m[1] else m[0], found[2].strip().rstrip(".`")), mode="eval"
        ).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise Unreadable(f"That is not a whole call. {form}") from None
    both = isinstance(tree, ast.BoolOp) and isinstance(tree.op, ast.And)
    calls = [_call(node, tools) for node in (getattr(tree, "values", []) if both else getattr(tree, "elts", [tree]))]
    if not calls:
        raise Unreadable(form)
    return Plan(found[1], [call for index, call in enumerate(calls) if call not in calls[:index]])


def _call(node: ast.expr, tools: list[Tool]) -> Call:
    named = {name_of(tool): tool for tool in tools}
    if not isinstance(node, ast.Call) or not (tool := named.get(ast.unparse(node.func))):
        raise Unreadable(f"Call one of these, with its arguments in brackets: {', '.join(named)}.")
    names = list(tool.properties)
    given = dict(zip(names, node.args, strict=False)) | {str(k.arg).removesuffix("__"): k.value for k in node.keywords}
    if len(given) != len(node.args) + len(node.keywords):
        raise Unreadable(f"{tool.name} takes each of these once: {', '.join(names)}.")
    return Call(tool.name, {name: _value(value) for name, value in given.items()})


def _value(node: ast.expr) -> Any:
    source = ast.unparse(node)
    try:
        value = json.loads(source) if source in ("true", "false", "null") else ast.literal_eval(node)
        return json.loads(json.dumps(value, allow_nan=False))  # tuples become lists; sets and bytes are refused
    except (ValueError, TypeError):
        raise Unreadable(f"Write a plain value instead of {source[:80]}.") from None
