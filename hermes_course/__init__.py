"""Hermes-style tool-calling agents, small enough to read. Start with agent.py."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .agent import Agent as Agent
    from .errors import CourseError as CourseError
    from .errors import ToolError as ToolError
    from .memory import Conversation as Conversation
    from .models.connection import connect as connect
    from .models.connection import live as live
    from .models.script import scripted as scripted
    from .planning import PlanningAgent as PlanningAgent
    from .tags import parse_tool_calls as parse_tool_calls
    from .tools import tool as tool
    from .trace import Trace as Trace

# Each name loads on first use, so the command line does not wait for pydantic or openai.
_HOMES = {
    "Agent": "agent",
    "Conversation": "memory",
    "CourseError": "errors",
    "PlanningAgent": "planning",
    "ToolError": "errors",
    "Trace": "trace",
    "connect": "models.connection",
    "live": "models.connection",
    "parse_tool_calls": "tags",
    "scripted": "models.script",
    "tool": "tools",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
