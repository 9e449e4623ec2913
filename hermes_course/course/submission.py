"""Run one submitted notebook in a fresh kernel, and judge its answers with the course's own checks."""

import ast
import json
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path
from queue import Empty
from subprocess import DEVNULL
from typing import Any

from jupyter_client.manager import start_new_kernel

from ..errors import CourseError
from ..redact import redact
from .exercises import exercises_of
from .kernel import ARGUMENTS, scratch_course
from .lessons import lesson, lessons

MAX_BYTES, MAX_CELLS = 50_000_000, 2000
Cell = tuple[str, str]  # its type and its source
# Runs first. The notebook's own `check` calls then do nothing, and the judge is kept out of its namespace.
PRELUDE = """
import sys, types, hermes_course.course as course
from hermes_course.course.exercises import judge
course.check = course.exercises.check = lambda *args, **kwargs: None
sys.modules["_grader"] = types.SimpleNamespace(
    status=lambda number, name, names: judge(number, names[name]).status if name in names else "not defined"
)
"""


@dataclass
class Result:
    day: int | None = None
    verdicts: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def grade_notebook(path: Path, timeout: float = 60) -> Result:
    """Whatever goes wrong becomes a note, and the verdicts reached until then stand."""
    result = Result()
    try:
        cells = read_cells(path)
        result.day = day = which_day(cells, path.name)
        result.verdicts = dict.fromkeys(exercises_of(day), "not run")
        with _kernel(path, timeout) as run:
            for where, code, number in _steps(cells, day):
                if number and result.verdicts[number] not in ("not run", "not attempted", "not defined"):
                    continue
                reply = run(code, where, expression=bool(number))
                if reply["status"] != "ok":
                    result.notes.append(f"{where} raised {reply.get('ename')}")
                elif number:
                    result.verdicts[number] = ast.literal_eval(reply["data"]["text/plain"])
    except Exception as error:
        result.notes.insert(0, redact(str(error) if isinstance(error, CourseError) else f"could not run: {error!r}"))
    return result


def read_cells(path: Path) -> list[Cell]:
    """Only the sources. Saved outputs, tags and the choice of kernel are the learner's to change."""
    if not path.is_file():
        raise CourseError("no notebook was found")
    if path.stat().st_size > MAX_BYTES:
        raise CourseError(f"it is larger than {MAX_BYTES // 10**6} MB; clear its outputs")
    try:
        cells = [(str(c["cell_type"]), "".join(c["source"]).strip()) for c in json.loads(path.read_bytes())["cells"]]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise CourseError("it is damaged, or is not a notebook") from None
    if len(cells) > MAX_CELLS:
        raise CourseError(f"it has more than {MAX_CELLS} cells")
    return cells


@cache
def _lesson_cells(day: int) -> list[Cell]:
    return read_cells(lesson(day))


def which_day(cells: list[Cell], name: str) -> int:
    """The lesson it shares most cells with, so the file's name matters only when there is none."""
    shared, day = max((len(set(cells) & set(_lesson_cells(day))), day) for day in lessons())
    if shared >= 3:
        return day
    if named := re.search(r"day[ _-]?(\d\d?)", name, re.IGNORECASE):
        return int(lesson(int(named[1])).name[3:5])
    raise CourseError("it matches no lesson; if it holds only answers, put the day in its name, such as day02")


def _steps(cells: list[Cell], day: int) -> Iterator[tuple[str, str, str | None]]:
    """The code cells, and each exercise's check at the place where the lesson goes on after it.

    Checking only at the end would be wrong: a later cell may use the same name, even for a right answer.
    """
    original = _lesson_cells(day)
    blocks = SequenceMatcher(None, cells, original, autojunk=False).get_matching_blocks()
    kept = [(block.a + step, block.b + step) for block in blocks for step in range(block.size)]
    steps: list[tuple[float, str, str, str | None]] = [
        (index, f"cell {index + 1}", source, None) for index, (kind, source) in enumerate(cells) if kind == "code"
    ]
    for number, exercise in exercises_of(day).items():
        check = next(i for i, (kind, text) in enumerate(original) if kind == "code" and f'check("{number}"' in text)
        places = {next((theirs for theirs, ours in kept if ours > check), len(cells))}
        if not any(kind == "code" and re.search(rf"\b{exercise.variable}\b", t) for kind, t in original[check + 1 :]):
            places.add(len(cells))  # a second look, for an answer that was written at the bottom
        code = f"__import__('_grader').status({number!r}, {exercise.variable!r}, __import__('builtins').globals())"
        steps += [(place - 0.5, f"the check of {number}", code, number) for place in places]
    return (step[1:] for step in sorted(steps, key=lambda step: step[0]))


@contextmanager
def _kernel(path: Path, timeout: float) -> Iterator[Any]:
    """Yields a function that runs code, until the submission's time is up or its kernel dies."""
    with scratch_course() as (folder, environment):
        project = (path.parent.parent if path.parent.name == "notebooks" else path.parent) / "my-agent"  # Day 13's
        if project.is_dir():
            shutil.copytree(project, folder.parent / "my-agent", symlinks=True, ignore=shutil.ignore_patterns(".*"))
        manager, client = start_new_kernel(
            180, "python3", cwd=folder, env=environment, extra_arguments=ARGUMENTS, stdout=DEVNULL, stderr=DEVNULL
        )
        client.iopub_channel.stop()  # nobody reads the outputs, so a loop that prints for ever costs no memory
        deadline = time.monotonic() + timeout

        def run(code: str, where: str, expression: bool = False) -> Any:
            asked = {"value": code} if expression else {}
            client.execute("" if expression else code, user_expressions=asked, allow_stdin=False, stop_on_error=False)
            while time.monotonic() < deadline:
                with suppress(Empty):
                    reply = client.get_shell_msg(timeout=0.2)
                    if reply["msg_type"] == "execute_reply":
                        return reply["content"].get("user_expressions", {}).get("value", reply["content"])
                if not manager.is_alive():
                    raise CourseError(f"the kernel died in {where}")
            raise CourseError(f"timed out after {timeout:g} s, in {where}")

        try:
            if (reply := run(f"exec({PRELUDE!r}, {{}})", "the set-up"))["status"] != "ok":
                raise CourseError(f"the grader's kernel raised {reply.get('ename')}; run `hermes-course doctor`")
            yield run
        finally:
            client.stop_channels()
            manager.shutdown_kernel(now=True)
