"""`check("2.1", answer)`: try a learner's answer, and say what came back and what was expected."""

import importlib.util
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ..errors import CourseError
from ..paths import course_folder
from ..redact import redact


@dataclass
class Exercise:
    variable: str  # the name the learner's answer has in the notebook
    test: Callable[[Any], None]


@dataclass
class Verdict:
    status: Literal["passed", "not yet", "not attempted"]
    detail: str = ""


class Wrong(Exception):
    """The answer behaved differently from what the exercise asks."""


_EXERCISES: dict[str, Exercise] = {}


def exercise(number: str, variable: str) -> Callable[[Callable[[Any], None]], None]:
    """Register the decorated function as the check of an exercise."""
    return lambda test: _EXERCISES.update({number: Exercise(variable, test)})


def exercises_of(day: int) -> dict[str, Exercise]:
    module = f"{__package__}.checks.day{day:02}"
    if importlib.util.find_spec(module):
        importlib.import_module(module)
    return {number: found for number, found in _EXERCISES.items() if number.startswith(f"{day}.")}


def require(holds: object, *, given: object, got: object, expected: str, hint: str) -> None:
    """Fail unless `holds`. `expected` says in words what should have come back."""
    if not holds:
        shown = got if isinstance(got, Described) else repr(got)
        raise Wrong(
            f"  Input:     {_short(given)}\n  Came back: {_short(shown)}\n  Expected:  {_short(expected)}\n{hint}"
        )


def expect(got: object, expected: object, *, given: object, hint: str) -> None:
    require(got == expected, given=given, got=got, expected=repr(expected), hint=hint)


def attempt(work: Callable[[], Any], *, given: object, expected: str, hint: str = "") -> Any:
    """Run the learner's code. An exception becomes feedback that shows the input."""
    try:
        return work()
    except (NotImplementedError, Wrong):
        raise
    except Exception as error:
        require(
            False,
            given=given,
            got=Described(f"{type(error).__name__}: {error}"),
            expected=expected,
            hint=hint,
        )


class Described(str):
    """Words about what came back, shown without quotes."""


def _short(value: object) -> str:
    text = str(value).replace("\n", "\n" + " " * 13)
    return text if len(text) <= 600 else text[:600] + "..."


def judge(number: str, answer: Any) -> Verdict:
    day = str(number).partition(".")[0]
    found = exercises_of(int(day)).get(str(number)) if day.isdigit() else None
    if found is None:
        raise CourseError(f"There is no exercise {number}. Use the number in the exercise's heading.")
    try:
        if answer is ...:
            raise NotImplementedError
        found.test(answer)
    except NotImplementedError:
        return Verdict("not attempted")
    except Wrong as wrong:
        return Verdict("not yet", redact(str(wrong).rstrip()))
    except Exception as error:
        advice = "Compare what your answer takes and returns with what the exercise asks for."
        return Verdict("not yet", redact(f"  Trying it raised {type(error).__name__}: {error}\n{advice}"))
    return Verdict("passed")


def check(number: str, answer: Any) -> None:
    """Print the verdict. It never raises over an answer, so Run All goes on."""
    verdict = judge(number, answer)
    print(f"Exercise {number}: {verdict.status}.\n{verdict.detail}".rstrip())
    with suppress(Exception):  # a full disk or a damaged record must not spoil the check
        from .progress import store

        if Path.cwd().name != "solutions":  # running the solved notebook is not progress
            store(course_folder(), {str(number): verdict.status})
