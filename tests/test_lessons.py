"""Every lesson is up to date, runs offline, checks its exercises fairly and ends with a cell that stands alone.

tests/answers/dayNN.py holds cells headed `# %% 2.1 right: why`, `# %% 2.1 wrong: why` and `# %% takeaway`.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from hermes_course.course.build import generate, sources
from hermes_course.course.exercises import exercises_of
from hermes_course.course.kernel import clean_environment, execute
from hermes_course.paths import ROOT

pytestmark = pytest.mark.parametrize("source", sources(), ids=lambda path: path.name[:5])
TESTS = Path(__file__).parent


def saved(folder, source):
    return nbformat.read(ROOT / folder / f"{source.stem}.ipynb", 4)


def tagged(notebook, tag):
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", [])]


def printed(notebook):
    return "".join(output.get("text", "") for cell in notebook.cells for output in cell.get("outputs", []))


def verdicts(notebook):
    return dict(re.findall(r"^Exercise (\d+\.\d+): ([a-z ]+)\.", printed(notebook), re.MULTILINE))


def exercises(source):
    return exercises_of(int(source.name[3:5]))


def answers(source):
    parts = re.split(r"^# %% (.*)\n", (TESTS / "answers" / f"{source.name[:5]}.py").read_text("utf-8"), flags=re.M)
    return list(zip(parts[1::2], parts[2::2], strict=True))


def test_generated_notebooks_are_not_stale(source):
    blank, solved = generate(source)
    assert saved("notebooks", source) == blank, "run hermes-course build"
    on_disk = saved("solutions", source)
    assert [(c.source, c.metadata) for c in on_disk.cells] == [(c.source, c.metadata) for c in solved.cells]
    assert verdicts(on_disk) == dict.fromkeys(exercises(source), "passed")
    text = json.dumps(on_disk)
    assert "vnd.jupyter.widget" not in text
    assert not re.search(r"/(tmp|home|root|opt|work|Users)/\w", re.sub(r'"image/png": "[^"]*"', "", text))


def test_lesson_has_its_parts(source):
    blank, solved = generate(source)
    assert len(exercises(source)) >= 3
    assert len(tagged(blank, "exercise")) == len(exercises(source))
    for empty, full in zip(tagged(blank, "exercise"), tagged(solved, "exercise"), strict=True):
        assert empty.source != full.source
    assert not any("# end solution" in cell.source for cell in blank.cells)
    assert tagged(blank, "unsafe") == [cell for cell in blank.cells if cell.source.startswith("# Unsafe:")]
    assert tagged(blank, "live") == [
        c for c in blank.cells if c.cell_type == "code" and re.search(r"\bif live\(", c.source)
    ]
    prose = "\n".join(cell.source for cell in blank.cells if cell.cell_type == "markdown")
    assert prose.count("<details>") >= len(exercises(source))
    assert re.search(r"\| *Symptom *\| *Cause *\| *Fix *\|", prose)


def test_blank_notebook_runs_offline_and_nothing_passes(source):
    notebook = execute(saved("notebooks", source))
    assert verdicts(notebook) == dict.fromkeys(exercises(source), "not attempted")


def test_solution_runs_offline_and_checks_tell_right_from_wrong(source):
    notebook, expected = generate(source)[1], {}
    for heading, code in answers(source):
        if heading == "takeaway":
            continue
        number, kind = heading.split(":")[0].split()
        assert heading not in expected
        expected[heading] = {"right": "passed", "wrong": "not yet"}[kind]
        trial = (
            f"_names = dict(globals()); exec({code!r}, _names)\n"
            "from hermes_course.course.exercises import judge as _judge\n"
            f"_verdict = _judge({number!r}, _names[{exercises(source)[number].variable!r}])\n"
            f"print('TRIAL', {heading!r}, '=>', _verdict.status); print(_verdict.detail)"
        )
        place = next(
            i for i, c in enumerate(notebook.cells) if c.cell_type == "code" and f'check("{number}"' in c.source
        )
        notebook.cells.insert(place + 1, nbformat.v4.new_code_cell(trial))
    assert {h.split(":")[0] for h in expected} == {
        f"{n} {kind}" for n in exercises(source) for kind in ("right", "wrong")
    }
    execute(notebook)
    assert verdicts(notebook) == dict.fromkeys(exercises(source), "passed")
    assert dict(re.findall(r"^TRIAL (.*) => (.*)$", printed(notebook), re.MULTILINE)) == expected


def test_takeaway_works_without_the_package(source, tmp_path):
    (cell,) = tagged(generate(source)[1], "takeaway")
    driver = dict(answers(source))["takeaway"]
    assert "assert" in driver
    parts = [
        "import sys; sys.modules['hermes_course'] = None",
        cell.source,
        (TESTS / "fake_client.py").read_text("utf-8"),
        driver,
    ]
    (tmp_path / "takeaway.py").write_text("\n".join(parts), encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "takeaway.py"], capture_output=True, text=True, env=clean_environment(), timeout=300
    )
    assert done.returncode == 0, done.stderr
