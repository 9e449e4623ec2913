"""Time `hermes-course grade` on a made-up class, and check every row. Usage: grading.py [DAY] [LEARNERS] [FOLDER]

Each learner has solved a random part of the day. One notebook hangs, one kills its kernel and one is damaged.
"""

import csv
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nbformat

from hermes_course.course.lessons import lesson, titles
from hermes_course.paths import ROOT

FAULTS = {0: ("import time; time.sleep(9999)", "timed out"), 1: ("import os; os._exit(1)", "kernel died")}


def hand_in(folder: Path, day: int, learner: int) -> list[str]:
    """Write one submission, and return the verdicts that it deserves."""
    work, solved = nbformat.read(lesson(day), 4), nbformat.read(ROOT / "solutions" / lesson(day).name, 4)
    dice, verdicts = random.Random(learner), []
    for cell, answer in zip(work.cells, solved.cells, strict=True):
        if "exercise" in cell.metadata.get("tags", []):
            verdicts.append("passed" if dice.random() < 0.7 else "not attempted")
            cell.source = answer.source if verdicts[-1] == "passed" else cell.source
    if learner in FAULTS:
        work.cells.insert(0, nbformat.v4.new_code_cell(FAULTS[learner][0]))
    path = folder / f"learner {learner:02}" / lesson(day).name
    path.parent.mkdir(parents=True)
    path.write_text(nbformat.writes(work)[: 500 if learner == 2 else None], encoding="utf-8")
    return verdicts if learner > 2 else ["not run"] * len(verdicts)


def main(day: int, learners: int, folder: Path) -> None:
    expected = [hand_in(folder / "class", day, learner) for learner in range(learners)]
    command = [sys.executable, "-c", "from hermes_course.course.cli import main; main()", "grade", "class"]
    started = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True)
    seconds = time.perf_counter() - started
    rows = list(csv.DictReader((folder / "grades.csv").read_text("utf-8-sig").splitlines()))
    assert [[row[f"Exercise {number}"] for number in titles(day)] for row in rows] == expected, rows
    assert all(reason in rows[learner]["Notes"] for learner, (_, reason) in FAULTS.items()), rows
    print(f"{learners} submissions of Day {day} in {seconds:.0f} s on {os.cpu_count()} cores; every row is right")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        given = dict(enumerate(sys.argv))
        main(int(given.get(1, 2)), int(given.get(2, 30)), Path(given.get(3, scratch)))
