"""A task set is a JSON Lines file: one question a line, with what a right run looks like."""

import json
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from ..errors import CourseError, faults
from ..files import read_text

Text = Annotated[str, Field(min_length=1)]
Listed = BeforeValidator(lambda value: value if isinstance(value, list) else [value])


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)


class ExpectedCall(Strict):
    name: Text
    arguments: dict[str, Any] = {}  # those that matter; a call may have more


class Task(Strict):
    id: Text
    question: Text
    kind: str = ""  # your own grouping, such as "chain"
    calls: list[ExpectedCall] | None = None  # must be made, in any order; [] means that no call may be made
    answer: Annotated[list[Annotated[list[Text], Listed]], Listed] = []  # must all appear; a list is "any of these"
    pairs: dict[Text, Text] = {}  # each value must appear, attached to its own name
    never: Annotated[list[Text], Listed] = []  # must not appear
    admit: bool = False  # the right answer is "I could not find out"

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if self.calls is None and not (self.answer or self.pairs or self.admit):
            raise ValueError("it needs calls, answer, pairs or admit, or any reply would pass")
        return self


def load_tasks(path: str | Path) -> list[Task]:
    tasks: dict[str, Task] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip() or line.lstrip().startswith(("#", "//")):
            continue
        if line.lstrip().startswith("["):
            raise CourseError(f"Line {number} of {path} starts a JSON list. Put one task on each line, with no [ ].")
        try:
            task = Task.model_validate(json.loads(line))
        except ValidationError as error:
            raise CourseError(f"Line {number} of {path} is not a task. {faults(error)}.") from None
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "it is nested too deeply")
            raise CourseError(
                f"Line {number} of {path} is not JSON ({cause}). Put one whole task on each line."
            ) from None
        if tasks.setdefault(task.id, task) is not task:
            raise CourseError(f"Line {number} of {path} uses the id {task.id!r} again. Give each task its own.")
    if not tasks:
        raise CourseError(f"{path} has no tasks. Add one a line.")
    return list(tasks.values())
