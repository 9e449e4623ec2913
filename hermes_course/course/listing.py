"""Find the tools in a module."""

import importlib
import inspect
import pkgutil
import runpy
import sys
from pathlib import Path

from .. import toolbox
from ..errors import CourseError
from ..redact import redact
from ..tools import Tool, tool


def find_tools(module: str | None) -> list[Tool]:
    """The tools in `module`, or its public functions when it has none. With no module, the course's own."""
    if module is None:
        modules = [
            importlib.import_module(f"{toolbox.__name__}.{m.name}") for m in pkgutil.iter_modules(toolbox.__path__)
        ]
        return list({t.name: t for m in modules for t in vars(m).values() if isinstance(t, Tool)}.values())
    path = Path(module)
    sys.path.insert(0, str(path.parent.resolve()))
    try:
        if path.suffix == ".py":
            names = runpy.run_path(module, run_name=path.stem)
        else:
            names = vars(importlib.import_module(module))
    except Exception as error:
        raise CourseError(
            redact(f"Cannot load {module}: {type(error).__name__}: {error}. Check the name and the file.")
        ) from None
    own = [v for k, v in names.items() if inspect.isfunction(v) and v.__module__ == names["__name__"] and k[0] != "_"]
    found = [value for value in names.values() if isinstance(value, Tool)] or [tool(function) for function in own]
    if not found:
        raise CourseError(f"{module} has no tools. Put @tool above a function in it.")
    return found
