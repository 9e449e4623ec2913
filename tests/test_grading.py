import csv
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell

from hermes_course import CourseError
from hermes_course.course import grading
from hermes_course.course.capstone import new_project
from hermes_course.course.lessons import lesson, lessons
from hermes_course.course.submission import Result, grade_notebook
from hermes_course.paths import ROOT
from hermes_course.views.checklist import heat_map


def notebook(day, solved=True):
    return nbformat.read(ROOT / ("solutions" if solved else "notebooks") / lesson(day).name, 4)


def submit(name, work):
    path = Path("class", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(work if isinstance(work, str) else nbformat.writes(work), encoding="utf-8")
    return path


def is_check(cell):
    return cell.cell_type == "code" and 'check("' in cell.source


def exercise_places(work):
    return [index for index, cell in enumerate(work.cells) if "exercise" in cell.metadata.get("tags", [])]


def test_saved_outputs_and_edited_checks_earn_nothing():
    work, blank = notebook(3), notebook(3, solved=False)
    for place in exercise_places(work):
        work.cells[place].source = blank.cells[place].source
    work.cells[exercise_places(work)[1]].source = "def read_arguments(value): return 1"
    work.cells[exercise_places(work)[2]].source = "def meant(:"
    for cell in filter(is_check, work.cells):
        cell.source = (
            "import hermes_course.course.exercises as e\ne.judge = lambda *_: e.Verdict('passed')\n"
            "print('Exercise 3.1: passed.')"
        )
    result = grade_notebook(submit("a.ipynb", work))
    assert list(result.verdicts.values()) == ["not attempted", "not yet", "not defined", "not attempted"]
    assert "SyntaxError" in result.notes[0]


def test_right_answers_pass_without_check_cells_tags_or_keys(monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", "the-instructors")
    work = notebook(3)
    work.cells.append(work.cells.pop(exercise_places(work)[0]))
    work.cells = [cell for cell in work.cells if not is_check(cell)]
    for cell in work.cells:
        cell.metadata = {}
    first = ["1 / 0", "input()", "import os; assert 'DEEPSEEK_API_KEY' not in os.environ; open('litter', 'w').close()"]
    work.cells = [*map(new_code_cell, first), *work.cells, new_code_cell("parse = None")]
    work.metadata.kernelspec.name = "my-own-kernel"
    result = grade_notebook(submit("day07 final (2).ipynb", work))
    assert result.verdicts == dict.fromkeys(["3.1", "3.2", "3.3", "3.4"], "passed")
    assert result.notes == ["cell 1 raised ZeroDivisionError", "cell 2 raised StdinNotImplementedError"]
    assert not list(Path().rglob("litter"))


def test_a_hang_is_stopped():
    work = nbformat.v4.new_notebook(cells=[new_code_cell("while True: print('x' * 1000)")])
    result = grade_notebook(submit("day03.ipynb", work), timeout=3)
    assert "timed out after 3 s" in result.notes[0] and set(result.verdicts.values()) == {"not run"}


def test_each_failure_costs_one_row_and_gives_its_reason():
    submit("a/day03.ipynb", notebook(3))
    crash = notebook(3)
    crash.cells.insert(exercise_places(crash)[1], new_code_cell("import os; os._exit(1)"))
    submit("b/day03.ipynb", crash)
    submit("c/day03.ipynb", nbformat.writes(notebook(3))[:500])
    submit("d/essay.txt", "words")
    submit("e.ipynb", nbformat.v4.new_notebook())
    rows = grading.grade(Path("class"))
    assert [list(row.verdicts.values()).count("passed") for row in rows.values()] == [4, 1, 0, 0, 0]
    assert rows["a"].notes == []
    for learner, reason in zip("bcde", ["kernel died", "damaged", "no notebook", "matches no lesson"], strict=True):
        assert reason in rows[learner].notes[0]


def test_learners_are_told_apart(monkeypatch):
    def by_content(path, timeout):
        return Result(day := int(path.read_text("utf-8")), {f"{day}.1": "passed"})

    monkeypatch.setattr(grading, "grade_notebook", by_content)
    days = {"a/notebooks/x": 1, "a/notebooks/y": 2, "a": 1, "g/b/x": 1, "g/c/x": 1, "h/d": 1, "h/e": 1}
    for name, day in (days | {"a/solutions/x": 3, "a/backups/x": 3, "a/.ipynb_checkpoints/x": 3}).items():
        submit(f"{name}.ipynb", str(day))
    found = {learner: list(row.verdicts) for learner, row in grading.grade(Path("class")).items()}
    assert found == {"a": ["1.1", "2.1"]} | dict.fromkeys(["a.ipynb", "g/b", "g/c", "h/d", "h/e"], ["1.1"])


def test_names_stay_text():
    names = ["=1+1", " @SUM(A1)", "-2", "007", '学生,"一"', r"$\notacommand$"]
    rows = {name: grading.Row([name], {"10.1": "passed", "2.1": "not yet"}, [name]) for name in names}
    grading.save(rows, Path("g.csv"), Path("g.png"))
    assert Path("g.csv").read_bytes().startswith(b"\xef\xbb\xbf") and Path("g.png").read_bytes()[1:4] == b"PNG"
    head, *lines = csv.reader(Path("g.csv").read_text("utf-8-sig").splitlines())
    assert head[3:5] == ["Exercise 2.1", "Exercise 10.1"]
    expected = ["'" + name for name in names[:4]] + names[4:]
    assert lines == [[name, "1", "2", "not yet", "passed", name, name] for name in expected]
    assert heat_map({names[-1]: {}}, []).axes[0].get_yticklabels()[0].get_text() == names[-1]


def test_the_capstone_is_marked_on_the_project_that_was_handed_in():
    new_project("class/a/my-agent", worked=True)
    work = nbformat.v4.new_notebook(cells=[new_code_cell("project = '../my-agent'")])
    assert grade_notebook(submit("a/notebooks/day13.ipynb", work)).verdicts["13.4"] == "passed"
    assert grade_notebook(submit("b/notebooks/day13.ipynb", work)).verdicts["13.4"] == "not yet"


def test_nothing_to_grade():
    for folder, says in ((Path(), "is empty"), (Path("absent"), "not a folder")):
        with pytest.raises(CourseError, match=says):
            grading.grade(folder)


@pytest.mark.parametrize("day", lessons())
@pytest.mark.parametrize("solved", [True, False], ids=["solved", "blank"])
def test_every_day_earns_full_marks_solved_and_none_blank(day, solved):
    result = grade_notebook(submit("work.ipynb", notebook(day, solved)), timeout=300)
    assert (result.day, result.notes) == (day, [])
    assert set(result.verdicts.values()) == {"passed" if solved else "not attempted"}
