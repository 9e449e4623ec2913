"""A tool is a function, a schema that tells the model about it, and rules for running it."""

import inspect
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, overload

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from .errors import CourseError, ToolError, faults
from .resilience import Ledger, Result, run_tool
from .schema import arguments_model, description_of, json_schema


@dataclass(frozen=True, eq=False, repr=False)
class Tool:
    function: Callable[..., Any]
    name: str
    description: str
    parameters: dict[str, Any]  # a JSON schema
    read_only: bool = False  # anything else counts as a write
    timeout: float | None = None  # seconds for each attempt, which then runs on its own thread
    retries: int = 0  # setting this declares that a repeat is safe
    backoff: float = 0.5  # seconds before the first retry; doubles each time, with jitter
    fallback: "Tool | None" = None  # gets the same arguments when this tool has failed
    idempotency_key: Callable[..., Any] | None = None  # names the action, from the arguments it asks for
    permission: str | None = None  # must be in context["permissions"]
    needs_approval: bool = False
    ledger: Ledger = field(default_factory=Ledger)

    @property
    def schema(self) -> dict[str, Any]:
        """This tool's entry in a request's `tools`."""
        function = {"name": self.name, "description": self.description, "parameters": self.parameters}
        return {"type": "function", "function": function}

    @property
    def properties(self) -> dict[str, Any]:
        """Each parameter's schema, by name."""
        return self.parameters.get("properties", {})

    @property
    def required(self) -> list[str]:
        return self.parameters.get("required", [])

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """The plain function, with none of the rules."""
        return self.function(*args, **kwargs)

    def run(self, arguments: dict[str, Any], context: Any = None) -> Result:
        """Run as an agent does, with validation and every rule. A failure is returned, not raised."""
        return run_tool(self, arguments, context)

    def admit(self, arguments: dict[str, Any], context: Any) -> dict[str, Any]:
        """The function's keyword arguments for this call, or a `ToolError` that says why it may not run."""
        granted = context.get("permissions", ()) if isinstance(context, dict) else getattr(context, "permissions", ())
        if self.permission and self.permission not in ([granted] if isinstance(granted, str) else granted or ()):
            raise ToolError(f"This user may not use {self.name}.", type="permission_denied")
        try:
            if "context" in arguments and "context" in self._signature:
                raise ValueError("context: only the caller sets this")
            checked = self._model.model_validate(arguments)
            if self._explicit and (found := next(self._explicit.iter_errors(arguments), None)):
                raise ValueError(f"{'.'.join(map(str, found.path)) or 'arguments'}: {found.message[:200]}")
        except (ValueError, TypeError) as error:
            reason = faults(error) if isinstance(error, ValidationError) else error
            raise ToolError(f"Bad arguments for {self.name}. {reason}", type="bad_arguments") from None
        values = {
            name: getattr(checked, f"field_{name}")
            for name, parameter in self._signature.items()
            if f"field_{name}" in checked.model_fields_set or isinstance(parameter.default, FieldInfo)
        }
        return values | (checked.model_extra or {}) | ({"context": context} if "context" in self._signature else {})

    @cached_property
    def _model(self) -> type[BaseModel]:
        return arguments_model(self.function)

    @cached_property
    def _signature(self) -> dict[str, inspect.Parameter]:
        return dict(inspect.signature(self.function).parameters)

    @cached_property
    def _explicit(self) -> Any:
        """A validator for a schema that says more than the type hints do."""
        if self.parameters == json_schema(self._model):
            return None
        from jsonschema import Draft202012Validator
        from referencing import Registry

        return Draft202012Validator(self.parameters, registry=Registry())  # an empty registry fetches nothing

    def __repr__(self) -> str:
        return f"<tool {self.name}({', '.join(self.properties)})>"


@overload
def tool(function: Callable[..., Any], /, **options: Any) -> Tool: ...
@overload
def tool(**options: Any) -> Callable[[Callable[..., Any]], Tool]: ...
def tool(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Make a tool of a function, or a copy of a tool with other options. The options are `Tool`'s fields."""
    if function is None:
        return lambda function: tool(function, **options)
    if not callable(function):
        raise CourseError(f"A tool must be a function, not {function!r}. Pass the function without calling it.")
    if unknown := options.keys() - Tool.__dataclass_fields__.keys():
        raise CourseError(f"@tool has no option {min(unknown)}. It takes: {', '.join(Tool.__dataclass_fields__)}.")
    if options.get("fallback"):
        options["fallback"] = tool(options["fallback"])
    if isinstance(function, Tool):
        made = replace(function, **options) if options else function
    else:
        name = getattr(getattr(function, "func", function), "__name__", "")
        found: dict[str, Any] = {"name": name, "description": description_of(function)}
        found["parameters"] = json_schema(arguments_model(function))
        made = Tool(function, **found | options)
    if not re.fullmatch(r"[\w.-]{1,64}", made.name):
        raise CourseError(f'{made.name!r} cannot be the name of a tool. Give one: tool(function, name="...").')
    if made.retries < 0 or (made.timeout is not None and made.timeout <= 0):
        raise CourseError(f"{made.name}: retries cannot be negative, and timeout must be above zero.")
    if made.fallback and made.fallback.needs_approval > made.needs_approval:
        raise CourseError(f"The fallback of {made.name} needs approval, so {made.name} must need it too.")
    return made


def by_name(functions: Iterable[Callable[..., Any]]) -> dict[str, Tool]:
    tools: dict[str, Tool] = {}
    for made in map(tool, functions):
        if tools.setdefault(made.name, made) is not made:
            raise CourseError(f'Two tools are called {made.name}. Rename one: tool(function, name="...").')
    return tools
