import json
import subprocess
import sys
from pathlib import Path

import pytest

from hermes_course import CourseError
from hermes_course.course import check
from hermes_course.course.exercises import exercises_of
from hermes_course.course.lessons import lessons, titles
from hermes_course.course.progress import FILE, by_day
from hermes_course.views import progress


@pytest.fixture
def passing(monkeypatch):
    """Exercise 1.1 accepts any answer but None."""
    monkeypatch.setattr(exercises_of(1)["1.1"], "test", lambda answer: answer.real)


def test_the_latest_verdict_is_kept_beside_the_notebooks(tmp_path, monkeypatch, passing):
    (tmp_path / "notebooks").mkdir()
    monkeypatch.chdir("notebooks")
    check("1.1", 1)
    assert json.loads((tmp_path / FILE).read_bytes())["version"] == 1
    assert "1.1 passed" in repr(progress()) and "✓ 1.1" in progress().html and repr(progress()).startswith("1 of ")
    check("1.1", None)
    assert (by_day()[1]["1.1"], by_day()[1]["1.2"]) == ("not yet", "not attempted")


def test_running_a_solution_is_not_progress(tmp_path, monkeypatch, passing):
    (tmp_path / "solutions").mkdir()
    monkeypatch.chdir("solutions")
    check("1.1", 1)
    assert by_day()[1]["1.1"] == "not attempted"


@pytest.mark.parametrize(
    "rest", ['"vers', '"version": 1, "exercises": [1]}', '"version": 1, "exercises": {"1.1": []}}', '"version": 99}']
)
def test_a_bad_record_is_left_alone_and_never_breaks_a_check(rest, capsys, passing):
    Path(FILE).write_text(text := '{"format": "hermes-course/progress", ' + rest, encoding="utf-8")
    check("1.1", 1)
    assert capsys.readouterr() == ("Exercise 1.1: passed.\n", "") and Path(FILE).read_text("utf-8") == text
    with pytest.raises(CourseError, match="damaged|newer"):
        progress()


def test_two_kernels_lose_nothing():
    code = (
        "import sys, pathlib; from hermes_course.course.progress import store\n"
        "for n in range(40): store(pathlib.Path(), {f'{sys.argv[1]}.{n}': 'passed'})"
    )
    kernels = [subprocess.Popen([sys.executable, "-c", code, day]) for day in "12"]
    assert [kernel.wait(120) for kernel in kernels] == [0, 0]
    assert len(json.loads(Path(FILE).read_bytes())["exercises"]) == 80


@pytest.mark.parametrize("day", lessons())
def test_headings_and_checks_name_the_same_exercises(day):
    assert set(titles(day)) == set(exercises_of(day))
