"""Start one day again."""

import itertools
from contextlib import suppress
from pathlib import Path

from ..errors import CourseError
from ..files import write_atomic
from .lessons import lesson, titles
from .progress import store


def reset(day: int, folder: Path) -> Path | None:
    """Put the blank notebook back. Returns the backup of the learner's, if there was anything to keep."""
    blank = lesson(day)
    target, backup = folder / "notebooks" / blank.name, None
    if not target.parent.is_dir() or target.resolve() == blank.resolve():
        raise CourseError(f"{folder} is not a copy made by `hermes-course start`. Name yours after the day.")
    if target.exists() and target.read_bytes() != blank.read_bytes():
        names = (folder / "backups" / f"{blank.stem}.{number}.ipynb" for number in itertools.count(1))
        backup = write_atomic(next(name for name in names if not name.exists()), target.read_bytes())
    write_atomic(target, blank.read_bytes())
    with suppress(CourseError):  # `progress` reports a damaged record
        store(folder, dict.fromkeys(titles(day), "not attempted"))
    return backup
