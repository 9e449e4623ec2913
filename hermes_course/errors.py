"""The two errors: one written for the learner to read, one for the model."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class CourseError(Exception):
    """A problem the learner can fix. The message names the cause and the next step."""

    def _render_traceback_(self) -> list[str]:
        """Jupyter shows these lines instead of a traceback."""
        return [f"{type(self).__name__}: {self}"]


class ToolError(Exception):
    """Raise this in a tool to tell the model what went wrong, and that nothing was changed.

    `retryable` says that the same call may work later. `type` is a short name for the failure.
    """

    def __init__(self, message: str, *, retryable: bool = False, type: str = "tool_error") -> None:
        super().__init__(message)
        self.message, self.retryable, self.type = message, retryable, type


def faults(error: "ValidationError") -> str:
    """Pydantic's complaints on one line, without the input, which may hold a key."""
    found = error.errors()[:5]
    return "; ".join(f"{'.'.join(map(str, e['loc'])) or 'top level'}: {e['msg']}" for e in found)
