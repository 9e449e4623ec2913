"""The latest verdict on each exercise, kept in the learner's folder."""

from pathlib import Path

from filelock import FileLock

from ..files import damaged, load_json, save_json
from ..paths import course_folder
from .lessons import lessons, titles

FILE = ".progress.json"
STATUSES = ("passed", "not yet", "not attempted")


def _load(folder: Path) -> dict[str, str]:
    found = load_json(folder / FILE, "progress").get("exercises") if (folder / FILE).exists() else {}
    if not isinstance(found, dict) or not all(status in STATUSES for status in found.values()):
        raise damaged(folder / FILE, "progress", "it does not list verdicts")
    return found


def store(folder: Path, verdicts: dict[str, str]) -> None:
    with FileLock(folder / f"{FILE}.lock", timeout=5):  # another kernel may be between its read and its write
        save_json(folder / FILE, "progress", {"exercises": _load(folder) | verdicts})


def by_day(folder: Path | None = None) -> dict[int, dict[str, str]]:
    """The status of every exercise in the course."""
    stored = _load(folder or course_folder())
    return {day: {number: stored.get(number, "not attempted") for number in titles(day)} for day in lessons()}
