"""Make notebooks/ and solutions/ from the one source in solutions/src/."""

import copy
import re
from pathlib import Path

import nbformat
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode

from ..errors import CourseError
from ..files import write_atomic
from ..models import catalog
from ..paths import ROOT
from .kernel import execute

SOURCES = ROOT / "solutions" / "src"
_SOLUTION = re.compile(r"^( *)# solution(?:: (.*))?\n((?:.*\n)*?) *# end solution$", re.MULTILINE)
_BLANK = "raise NotImplementedError  # replace this line with your code"
_WIDGET = "application/vnd.jupyter.widget-view+json"


def sources(days: list[int] | None = None) -> list[Path]:
    found = [path for path in sorted(SOURCES.glob("day*.py")) if not days or int(path.name[3:5]) in days]
    if not found:
        raise CourseError(
            f"There is no such lesson source in {SOURCES}. Run this from a clone, with a day that exists."
        )
    return found


def generate(source: Path) -> tuple[NotebookNode, NotebookNode]:
    """The learner's notebook and the solved one, neither of them run."""
    try:
        import jupytext
    except ImportError:
        raise CourseError('Building needs jupytext. In the clone, run: pip install -e ".[dev]"') from None
    solved = jupytext.reads(source.read_text(encoding="utf-8"), fmt="py:percent")
    solved.metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    for number, cell in enumerate(solved.cells):
        cell.id, cell.metadata = (
            f"cell-{number}",
            {"tags": cell.metadata["tags"]} if "tags" in cell.metadata else {},
        )
    blank = copy.deepcopy(solved)
    for empty, full in zip(blank.cells, solved.cells, strict=True):
        if "exercise" in full.metadata.get("tags", []):
            empty.source = _SOLUTION.sub(lambda match: match[1] + (match[2] or _BLANK), empty.source)
            full.source = _SOLUTION.sub(lambda match: match[3].rstrip("\n"), full.source)
    return blank, solved


def build(source: Path, *, record: bool = False) -> None:
    if record and not (catalog.course_file().exists() and catalog.chosen_file() == catalog.course_file()):
        raise CourseError("Recordings come from the course model. Run `hermes-course model` first.")
    blank, solved = generate(source)
    try:
        execute(solved, record=record)
    except CellExecutionError as error:
        cell = next(c for c in solved.cells if any(o.output_type == "error" for o in c.get("outputs", [])))
        raise CourseError(
            f"{source.name} failed in this cell:\n\n{cell.source}\n\n{error.ename}: {error.evalue}"
        ) from None
    solved.metadata = blank.metadata
    for cell in solved.cells:
        for output in cell.get("outputs", []):
            output.get("data", {}).pop(_WIDGET, None)  # it needs a kernel; each view also has a static form
    for folder, notebook in (("notebooks", blank), ("solutions", solved)):
        write_atomic(ROOT / folder / f"{source.stem}.ipynb", nbformat.writes(notebook) + "\n").chmod(0o644)
