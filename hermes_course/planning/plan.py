"""A plan is a few lines of Python-like calls. It is parsed and never executed as code.

r1 = find_film(title="Red Dust")
r2 = get_person(person_id=r1.director)
"""

import ast
import json
import re
from dataclasses import dataclass
from typing import Any

from ..loose_json import Unreadable
from ..tags import Call
from ..tools import Tool

NO_TOOL = "No function is needed."
MAX_CALLS = 8


@dataclass
class Open:
    """An argument that an earlier result has to supply, as the planner wrote it."""

    source: str

    def __repr__(self) -> str:
        return self.source


def spell(call: Call) -> str:
    return f"{call.name}({', '.join(f'{name}={literal(value)}' for name, value in call.arguments.items())})"


def literal(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)


def signature(tool: Tool) -> str:
    """A tool in one line, which takes a third of the tokens of its JSON schema."""
    properties, required = tool.parameters.get("properties", {}), tool.parameters.get("required", [])
    listed = [f"{name}: {_type(schema)}{'' if name in required else ' = ...'}" for name, schema in properties.items()]
    notes = [f"{name}: {schema['description']}" for name, schema in properties.items() if schema.get("description")]
    return "\n    ".join([f"{tool.name}({', '.join(listed)})  # {tool.description}", *notes])


def _type(schema: dict[str, Any]) -> str:
    if choices := schema.get("enum") or schema.get("anyOf"):
        return " | ".join(map(literal if "enum" in schema else _type, choices))
    if fields := schema.get("properties"):
        return "{" + ", ".join(f'"{name}": {_type(field)}' for name, field in fields.items()) + "}"
    if isinstance(schema.get("items"), dict):
        return f"list[{_type(schema['items'])}]"
    names = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "array": "list", "object": "dict"}
    return schema.get("format") or (names | {"null": "None"}).get(str(schema.get("type")), "Any")


def read_plan(text: str, tools: dict[str, Tool]) -> dict[str, Call]:
    """The calls in a reply, by the name of their result. Raises `Unreadable` with words for the model."""
    plan: dict[str, Call] = {}
    for line in text.splitlines():
        found = re.fullmatch(r"\s*(?:(\w+)\s*=\s*)?([\w.-]+)(\(.*)", line)
        if not found:
            continue
        label, name, rest = found.groups()
        if name not in tools:
            if label:
                raise Unreadable(f"There is no function {name}.")
            continue
        try:
            node = ast.parse(f"f{rest}", mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            node = None
        names = list(tools[name].parameters.get("properties", {}))
        if not isinstance(node, ast.Call) or not isinstance(node.func, ast.Name) or len(node.args) > len(names):
            raise Unreadable(f"This is not one whole call: {line.strip()[:200]}")
        given = dict(zip(names, node.args, strict=False)) | {str(word.arg): word.value for word in node.keywords}
        label = label if label and label not in plan else f"step{len(plan)}"
        plan[label] = Call(name, {key: _value(value) for key, value in given.items() if ast.unparse(value) != "..."})
    if not plan and NO_TOOL.lower()[:11] not in text.lower():
        raise Unreadable(f'Write only the calls, one on each line, or "{NO_TOOL}"')
    return plan


def _value(node: ast.expr) -> Any:
    source = ast.unparse(node)
    try:
        value = json.loads(source) if source in ("true", "false", "null") else ast.literal_eval(node)
        value = json.loads(json.dumps(value, allow_nan=False))  # tuples become lists; sets and bytes are refused
    except (ValueError, TypeError):
        return Open(source)
    return Open(source) if re.search(r"\br[1-9]\b", source) else value
