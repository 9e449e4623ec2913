"""The lessons of this installation, as a learner first gets them."""

import json
import re
from pathlib import Path

from ..errors import CourseError
from ..paths import ROOT


def lessons() -> dict[int, Path]:
    return {int(path.name[3:5]): path for path in sorted(ROOT.glob("notebooks/day??_*.ipynb")) if "." not in path.stem}


def lesson(day: int) -> Path:
    if day not in (found := lessons()):
        raise CourseError(f"There is no Day {day}. The days are {', '.join(map(str, found))}.")
    return found[day]


def titles(day: int) -> dict[str, str]:
    """Each exercise's number and title. Reading the headings is much quicker than importing the checks."""
    text = "\n".join("".join(cell["source"]) for cell in json.loads(lesson(day).read_bytes())["cells"])
    return dict(re.findall(r"^#+ Exercise (\d+\.\d+): (.*)", text, re.MULTILINE))
