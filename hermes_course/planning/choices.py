"""Which tools and values could the next call have? The grammar offers the model only these."""

from decimal import Decimal

from ..tags import Call
from ..tools import Tool
from .evidence import Evidence, contents
from .plan import literal, takes_formula
from .words import CURRENCIES, DATE, amounts, is_id, looks_like_id, numbers_meant, parts, phrases, proper_names, stems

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
        ids = [text for text in found + asked if looks_like_id(text) and not evidence.is_an_amount(text)]
        self.ids = list(dict.fromkeys(named + ids))
        undated = numbers_meant(DATE.sub(" ", said))
        self.quantities = [number for number in self.numbers if abs(Decimal(number)) in undated]

    def values(self, tool: Tool, name: str) -> list[str] | None:
        """As they are written in a call. None if any value of the right type will do."""
        evidence, schema = self.evidence, tool.properties.get(name, {})
        if self.too_many or schema.keys() & {"enum", "format", "pattern", "default"}:
            return None
        if schema.get("type") in ("integer", "number"):
            if schema["type"] == "integer":
                fitting = [n for n in self.numbers if "." not in n]
            else:
                fitting = [n for n in self.quantities if not (evidence.is_an_id(n) or evidence.is_a_mere_one(n))]
            fitting = [n for n in fitting if not is_id(name) or Decimal(n) in self.written]
            return [n for n in fitting if not evidence.tried(Call(tool.name, {name: float(n)}))]
        if schema.get("type") != "string":
            return None
        again = [call.arguments[name] for call, _ in evidence.found if isinstance(call.arguments.get(name), str)]
        texts = (self.ids if is_id(name) else self.texts) + again
        if "currency" in parts(name):
            texts += [code.upper() for code in sorted(CURRENCIES.keys() & stems(evidence.question))]
        return [literal(text) for text in texts if not evidence.tried(Call(tool.name, {name: text}))]

    def could_call(self, tool: Tool) -> bool:
        """A tool that needs an id is of no use until there is one, nor a calculator until there are two amounts."""
        if takes_formula(tool):
            return len(self.quantities) > 1
        evidence = self.evidence
        if not tool.properties and not evidence.found + evidence.failed and proper_names(evidence.question):
            return False  # begin with the name, and not with a list of everything
        schemas = {name: tool.properties.get(name, {}) for name in tool.required}
        if schemas and all("enum" in schema for schema in schemas.values()) and self.evidence.question.isascii():
            listed = stems(" ".join(str(schema["enum"]) for schema in schemas.values()))
            return not listed or bool(listed & stems(" ".join(self.evidence.sources())))
        return all(self.values(tool, name) != [] for name in schemas)
