"""From a function's signature and docstring to a validator and a JSON schema."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import docstring_parser
from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, create_model

from .errors import CourseError


def description_of(function: Callable[..., Any]) -> str:
    """The docstring up to its parameter list, on one line, so that it is the same on every Python."""
    return " ".join((_docstring(function).description or "").split())


def arguments_model(function: Callable[..., Any]) -> type[BaseModel]:
    """A pydantic model of what the model may pass. `context` is left out: only the caller sets it."""
    notes = {note.arg_name: " ".join((note.description or "").split()) for note in _docstring(function).params}
    fields: dict[str, Any] = {}
    config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)
    try:
        for name, parameter in inspect.signature(function, eval_str=True).parameters.items():
            if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.VAR_POSITIONAL):
                raise TypeError(f"{name} cannot be passed by name")
            if parameter.kind is parameter.VAR_KEYWORD:
                config["extra"] = "allow"
            elif name != "context":
                hint = Any if parameter.annotation is parameter.empty else parameter.annotation
                described = Field(alias=name, description=notes[name]) if notes.get(name) else Field(alias=name)
                default = ... if parameter.default is parameter.empty else parameter.default
                # The alias lets a parameter be called "json" or "schema", which BaseModel keeps for itself.
                fields[f"field_{name}"] = (Annotated[hint, described], default)
        return create_model("Arguments", __config__=config, **fields)
    except (PydanticUserError, NameError, TypeError, ValueError) as error:
        raise CourseError(
            f"Cannot make a tool of {getattr(function, '__name__', function)}: {str(error).split('. ')[0]}. "
            "Give each parameter a name and a type that JSON can carry."
        ) from None


def json_schema(model: type[BaseModel]) -> dict[str, Any]:
    """The model's schema without titles and references, which cost tokens and confuse small models."""
    schema = model.model_json_schema()
    definitions, recursive = schema.pop("$defs", {}), set()

    def tidy(node: Any, inside: tuple[str, ...] = ()) -> Any:
        if isinstance(node, list):
            return [tidy(item, inside) for item in node]
        if not isinstance(node, dict):
            return node
        if name := node.get("$ref", "").rpartition("/")[2]:
            if name in inside:
                recursive.add(name)
                return node
            return tidy(definitions[name] | {k: v for k, v in node.items() if k != "$ref"}, (*inside, name))
        tidied = {}
        for key in sorted(node.keys() - {"title", "discriminator"}, key=lambda key: (key != "type", key)):
            if key == "properties":
                tidied[key] = {field: tidy(value, inside) for field, value in node[key].items()}
            else:
                tidied[key] = node[key] if key in ("default", "const", "enum", "examples") else tidy(node[key], inside)
        return tidied

    schema.pop("additionalProperties", None)  # enforced when the call arrives
    return tidy(schema) | ({"$defs": definitions} if recursive else {})


def _docstring(function: Callable[..., Any]) -> docstring_parser.Docstring:
    return docstring_parser.parse(inspect.getdoc(getattr(function, "func", function)) or "")
