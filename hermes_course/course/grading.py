"""Grade a folder of submissions: a row for each learner, in a CSV and a heat map."""

import csv
import io
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from pathlib import Path

from tqdm import tqdm

from ..errors import CourseError
from ..files import write_atomic
from ..views.checklist import heat_map
from .submission import grade_notebook

NOT_WORK = re.compile(r"(^|/)(\.|(solutions|backups|__MACOSX|Thumbs\.db|desktop\.ini)(/|$))")


@dataclass
class Row:
    files: list[str] = field(default_factory=list)
    verdicts: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def submissions(folder: Path) -> list[Path]:
    """Everything at the top of the folder is somebody's, so it gets a row even when it holds no notebook."""
    if not folder.is_dir():
        raise CourseError(f"{folder} is not a folder. Name the folder that holds the submitted notebooks.")

    def is_work(path: Path) -> bool:
        return not NOT_WORK.search(path.relative_to(folder).as_posix())

    found = []
    for entry in filter(is_work, sorted(folder.iterdir())):
        found += sorted(filter(is_work, entry.rglob("*.ipynb*"))) or [entry]
    return found


def grade(folder: Path, *, jobs: int = 2, timeout: float = 60, skip: tuple[Path, ...] = ()) -> dict[str, Row]:
    """Each learner's row. A learner is a folder, or a file when it has no folder to itself."""
    paths = [path for path in submissions(folder) if path.resolve() not in map(Path.resolve, skip)]
    if not paths:
        raise CourseError(f"{folder} is empty. Put a notebook or a folder in it for each learner.")
    with ThreadPoolExecutor(jobs) as pool:
        running = [pool.submit(grade_notebook, path, timeout=timeout) for path in paths]
        try:
            for _ in tqdm(as_completed(running), "Grading", len(paths), unit="notebook"):
                pass
        finally:  # after Ctrl+C, start no more
            pool.shutdown(cancel_futures=True)
    results = [each.result() for each in running]

    names = [path.relative_to(folder) for path in paths]
    homes = [name.parent.parent if name.parent.name == "notebooks" else name.parent for name in names]
    copies = Counter((home, result.day) for home, result in zip(homes, results, strict=True))
    shared = {Path(), *(home for (home, day), count in copies.items() if day and count > 1)}
    rows: dict[str, Row] = {}
    for name, home, result in zip(names, homes, results, strict=True):
        learner = name.as_posix().removesuffix(".ipynb") if home in shared else home.as_posix()
        if (folder / learner).exists() and home in shared:  # ann.ipynb beside a folder called ann
            learner = name.as_posix()
        row = rows.setdefault(learner, Row())
        row.files.append(name.as_posix())
        row.verdicts |= result.verdicts
        row.notes += [f"{name.name}: {', '.join(result.notes[:5])}"] * bool(result.notes)
    return rows


def save(rows: dict[str, Row], table: Path, chart: Path) -> None:
    numbers = sorted({n for row in rows.values() for n in row.verdicts}, key=lambda n: [*map(int, n.split("."))])
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    # Not "3/4" or a bare "3.1", which Excel would read as dates.
    writer.writerow(["Learner", "Passed", "Out of", *(f"Exercise {n}" for n in numbers), "Notes", "Files"])
    for learner, row in rows.items():
        statuses = [row.verdicts.get(number, "not run") for number in numbers]
        words = map(_as_text, [*statuses, "; ".join(row.notes), "; ".join(row.files)])
        writer.writerow([_as_text(learner), statuses.count("passed"), len(numbers), *words])
    write_atomic(table, "\ufeff" + text.getvalue())  # the mark tells Excel that this is UTF-8
    heat_map({learner: row.verdicts for learner, row in rows.items()}, numbers).savefig(chart, dpi=120)


def _as_text(cell: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, and drops a student number's zeros and last digits."""
    return "'" + cell if re.match(r"\s*[=+\-@＝＋－＠]|[\t\r\n]|(0\d+|\d{12,})$", cell) else cell
