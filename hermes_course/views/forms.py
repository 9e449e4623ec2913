"""Two forms: one reads whatever you paste, the other runs a tool with no model."""

import json
from collections.abc import Callable
from typing import Any

import ipywidgets as widgets

from ..errors import CourseError
from ..redact import redact
from ..tools import tool as make_tool
from .detail import step_html
from .inspector import Inspector
from .markup import block, card, code, duration, plain, quiet
from .pasted import FORMS, to_trace
from .widgets import Panel, button, problem, text_area


class PasteBox(Panel):
    def __init__(self, pasted: Any = "") -> None:
        self.inspector, self.notice = Inspector(), widgets.HTML()
        self.text = text_area(5, placeholder=FORMS, value=plain(pasted, None) if isinstance(pasted, str) else "")
        super().__init__([self.text, self.notice, self.inspector], layout={"max_width": "1100px"})
        self.add_class("hermes-paste")
        self.text.observe(lambda change: self._read(change.new), "value")
        self._read(pasted)

    def _read(self, pasted: Any) -> None:
        self.inspector.layout.display, self.notice.value = "none", quiet(FORMS)
        if isinstance(pasted, str) and not pasted.strip():
            return
        try:
            self.inspector.watch(to_trace(pasted))
        except CourseError as error:
            self.notice.value = problem(error)
            return
        if len(self.inspector.places) == 1 and not self.inspector.trace.question:  # one reply: nothing to step through
            self.notice.value = step_html(self.inspector.places[0], self.inspector.findings)
        else:
            self.inspector.layout.display, self.notice.value = None, ""

    def static_html(self) -> str:
        return self.notice.value or self.inspector.static_html()


class Sandbox(Panel):
    def __init__(self, tool: Callable[..., Any], arguments: dict[str, Any] | None, context: Any) -> None:
        self.tool, self.context, self.output = make_tool(tool), context, widgets.HTML()
        schema, given = self.tool.parameters, arguments or {}
        self.properties: dict[str, Any] = schema.get("properties", {})
        if unknown := given.keys() - self.properties.keys():
            raise CourseError(f"{self.tool.name} has no argument {min(unknown)}. It takes: {list(self.properties)}.")
        self.inputs, self.labels, rows = {}, [], []
        for name, field in self.properties.items():
            forms = _forms(field, schema)
            kinds = " or ".join(str(form.get("format") or form.get("type", "any")) for form in forms)
            need = "required" if name in schema.get("required", ()) else "optional"
            about = field.get("description") and code(field["description"])
            self.labels.append(f"<b>{code(name)}</b> {quiet(code(kinds), need, about)}")
            self.inputs[name] = _input(field, forms, given.get(name))
            rows += [widgets.HTML(self.labels[-1]), self.inputs[name]]
        warning = quiet("reads only" if self.tool.read_only else "may write: running it here is for real")
        self.head = card("tool", f"{code(self.tool.name)} {warning}", block(self.tool.description, 600))
        self.button = button("Approve and run" if self.tool.needs_approval else "Run", self._run, self.output)
        super().__init__([widgets.HTML(self.head), *rows, widgets.HBox([self.button]), self.output])
        self.add_class("hermes-sandbox")

    def _run(self) -> str:
        arguments = {name: self._value(name) for name, box in self.inputs.items() if box.value not in ("", None)}
        result = self.tool.run(arguments, self.context)
        cards = [
            card(
                "retry" if attempt is not result else "error" if attempt.error else "result",
                f"{code(attempt.name)} {code(arguments)} {quiet(duration(attempt.seconds * 1000))}",
                block(attempt.text, 20_000),
            )
            for attempt in (*result.earlier, result)
        ]
        return "".join(cards)

    def _value(self, name: str) -> Any:
        """What a model would send. Text that is not JSON goes as it is, for the tool's validation to judge."""
        value, forms = self.inputs[name].value, _forms(self.properties[name], self.tool.parameters)
        if isinstance(self.inputs[name], widgets.Dropdown) or any(form.get("type") == "string" for form in forms):
            return value
        try:
            return json.loads(value)
        except ValueError:
            return value

    def static_html(self) -> str:
        fields = "".join(f"<li>{label}</li>" for label in self.labels)
        return f"{self.head}<ul>{fields}</ul>{quiet('In a running notebook this is a form with a Run button.')}"


def paste_box(text: Any = "") -> PasteBox:
    """A box that parses a raw reply, a chat completion or a `messages` list, as text or as objects."""
    return PasteBox(text)


def sandbox(tool: Callable[..., Any], arguments: dict[str, Any] | None = None, *, context: Any = None) -> Sandbox:
    """A form that runs one tool as an agent would, with validation and retries. `arguments` fills it in."""
    return Sandbox(tool, arguments, context)


def _forms(field: dict[str, Any], schema: dict[str, Any]) -> list[dict[str, Any]]:
    """The schemas that a value may match, null aside."""
    defined = {f"#/$defs/{name}": form for name, form in schema.get("$defs", {}).items()}
    return [defined.get(f.get("$ref", ""), f) for f in field.get("anyOf", [field]) if f.get("type") != "null"]


def _input(field: dict[str, Any], forms: list[dict[str, Any]], value: Any) -> widgets.Widget:
    choices = [form.get("enum") or ([True, False] if form.get("type") == "boolean" else []) for form in forms]
    if choices and all(choices):
        values = [choice for group in choices for choice in group]
        options = [("", None), *((plain(choice, 80), choice) for choice in values)]
        return widgets.Dropdown(options=options, value=value if value in values else None)
    text = "" if value is None else plain(value, None)
    if any(form.get("type") in ("object", "array") for form in forms):
        return text_area(3, value=text, placeholder=f"JSON that fits {plain(forms[0], 300)}")
    return widgets.Text(text, placeholder=str(redact(field.get("default", ""))))
