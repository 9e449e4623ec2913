"""Which tools and values could the next call have? The grammar offers the model only these."""

from decimal import Decimal

from ..tags import Call
from ..tools import Tool
from .evidence import Evidence, contents
from .plan import literal, takes_formula
from .words import amounts, is_id, looks_like_id, phrases, proper_names, stems

MAX_VALUES = 600  # that a grammar lists


class Choices:
    """The values that a call could be given, from what is known at this moment."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.numbers = evidence, sorted(evidence.numbers())
        said = " ".join(evidence.sources())
        self.written = amounts(said)  # in digits: "two" is no id
        self.numbers += [f"-{number}" for number in self.numbers if f" -{number}" in said]
        held = [(key, str(value)) for _, result in evidence.found for key, value in contents(result)]
        asked = phrases(f"{evidence.question}\n{evidence.earlier}")
        found = [part for _, text in held if len(text) < 200 for part in (text, *phrases(text))]
        self.too_many = len(asked + found) > MAX_VALUES or any(len(text) >= 200 for _, text in held)
        self.texts = list(dict.fromkeys(found + [phrase for phrase in asked if not evidence.accepted(phrase)]))
        if any(evidence.misses_the_name(call) for call, _ in evidence.failed) and not found:
            self.texts = proper_names(evidence.question)
        named = [text for key, text in held if is_id(key)]
        self.ids = list(dict.fromkeys(named + [text for text in found + asked if looks_like_id(text)]))

    def values(self, tool: Tool, name: str) -> list[str] | None:
        """As they are written in a call. None if any value of the right type will do."""
        schema = tool.properties.get(name, {})
        if self.too_many or schema.keys() & {"enum", "format", "pattern", "default"}:
            return None
        if schema.get("type") in ("integer", "number"):
            numbers = [n for n in self.numbers if not is_id(name) or Decimal(n) in self.written]
            fitting = [
                n for n in numbers if (not self.evidence.is_an_id(n) if schema["type"] == "number" else "." not in n)
            ]
            return [n for n in fitting if not self.evidence.tried(Call(tool.name, {name: float(n)}))]
        if schema.get("type") != "string":
            return None
        again = [call.arguments[name] for call, _ in self.evidence.found if isinstance(call.arguments.get(name), str)]
        texts = (self.ids if is_id(name) else self.texts) + again
        return [literal(text) for text in texts if not self.evidence.tried(Call(tool.name, {name: text}))]

    def could_call(self, tool: Tool) -> bool:
        """A tool that needs an id is of no use until there is one, nor a calculator until there are two amounts."""
        if takes_formula(tool):
            return len(self.numbers) > 1
        evidence = self.evidence
        if not tool.properties and not evidence.found + evidence.failed and proper_names(evidence.question):
            return False  # begin with the name, and not with a list of everything
        schemas = {name: tool.properties.get(name, {}) for name in tool.required}
        if schemas and all("enum" in schema for schema in schemas.values()) and self.evidence.question.isascii():
            listed = stems(" ".join(str(schema["enum"]) for schema in schemas.values()))
            return not listed or bool(listed & stems(" ".join(self.evidence.sources())))
        return all(self.values(tool, name) != [] for name in schemas)
