import json
import subprocess
import sys
from pathlib import Path

import pytest

from hermes_course import CourseError
from hermes_course.course import start
from hermes_course.course.progress import store
from hermes_course.evals.tasks import load_tasks
from hermes_course.models.settings import load_settings


def command(*arguments):
    code = "from hermes_course.course.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True, timeout=120)
    assert "Traceback" not in done.stderr
    return done.returncode, done.stdout + done.stderr


def test_start_copies_once_and_never_overwrites(tmp_path, monkeypatch):
    folder = tmp_path / "我的 course"
    assert start.copy_course(folder) == []
    lesson = folder / start.FIRST_LESSON
    assert (folder / ".env.example").exists() and ".env" in (folder / ".gitignore").read_text("utf-8")
    lesson.write_bytes(b"my work")
    (folder / "data/weather.json").unlink()
    assert start.copy_course(folder) == [] and (folder / "data/weather.json").exists()

    (tmp_path / "upgraded").write_bytes(b"a better lesson")
    monkeypatch.setattr(start, "course_files", lambda *_: [(start.FIRST_LESSON, tmp_path / "upgraded")])
    (news,) = start.copy_course(folder)
    (newer,) = folder.glob("notebooks/day01_setup.new-*")
    assert newer.name in news and (lesson.read_bytes(), newer.read_bytes()) == (b"my work", b"a better lesson")


def test_doctor_passes_with_no_key_and_no_model():
    status, said = command("doctor")
    assert status == 0 and said.count("ok  ") == 6 and "hermes-course model" in said


@pytest.mark.parametrize(
    ("reply", "says"),
    [
        ((401, {}, {}), "FIX endpoint"),
        ((200, {"choices": [{"message": {"content": "No tools for me."}}]}, {}), "--tool-call-parser hermes"),
    ],
)
def test_doctor_says_how_to_fix_an_endpoint(serve, monkeypatch, reply, says):
    monkeypatch.setenv("OPENAI_MODEL", "mine")
    monkeypatch.setenv("OPENAI_BASE_URL", serve(lambda request: reply))
    status, said = command("doctor")
    assert status == 1 and says in said


def test_doctor_finds_bad_settings_and_a_foreign_kernel(tmp_path, monkeypatch):
    (tmp_path / "kernels/python3").mkdir(parents=True)
    spec = {"argv": ["/elsewhere/python"], "display_name": "Other", "language": "python"}
    (tmp_path / "kernels/python3/kernel.json").write_text(json.dumps(spec), encoding="utf-8")
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    monkeypatch.setenv("OPENAI_BASE_URL", "nowhere")
    status, said = command("doctor")
    assert status == 1 and "ipykernel install" in said and "FIX settings" in said


@pytest.mark.parametrize("name", ["mine", "mine.py"])
def test_tools_list_shows_a_learners_module(name):
    source = 'from hermes_course import tool\n@tool\ndef greet(who: str):\n    "问好"\n'
    Path("mine.py").write_text(source, encoding="utf-8")
    status, said = command("tools", "list", name)
    assert status == 0 and "greet (write)" in said and '"who"' in said


def test_tools_list_shows_the_toolbox_and_explains_failures():
    assert "get_weather (read-only)" in command("tools", "list")[1]
    assert command("tools", "list", "absent")[1].startswith("Cannot load absent")
    assert "hermes-course model" in command("serve")[1]


def test_a_hand_out_stays_without_solutions_until_asked():
    assert command("copy", "out", "--no-solutions")[0] == 0
    assert start.copy_course(Path("out")) == [] and Path("out", start.FIRST_LESSON).exists()
    assert not Path("out/solutions").exists() and not Path("out/data/capstone/worked").exists()
    assert command("copy", "out", "--solutions")[0] == 0 and Path("out/solutions/day01_setup.ipynb").exists()


def test_reset_keeps_every_backup_and_clears_that_day_only():
    start.copy_course(folder := Path("my-course"))
    lesson = folder / start.FIRST_LESSON
    blank = lesson.read_bytes()
    store(folder, {"1.1": "passed", "2.1": "passed"})
    for work in (b"first", b"second", blank):
        lesson.write_bytes(work)
        assert command("reset", "1")[0] == 0 and lesson.read_bytes() == blank
    assert [path.read_bytes() for path in sorted(folder.glob("backups/*"))] == [b"first", b"second"]
    said = command("progress")[1]
    assert "1.1 not attempted" in said and "2.1 passed" in said
    assert "no Day 99" in command("reset", "99")[1] and "no copy" in command("progress", "absent")[1]
    assert "not a copy" in command("reset", "1", str(start.ROOT))[1]


def test_slides_show_outputs_and_hide_answers():
    assert command("slides", "1")[0] == command("slides", "1", "--solutions")[0] == 0
    blank, solved = (Path(f"slides/day01{end}.html").read_text("utf-8") for end in ("", "-solved"))
    assert blank.count("<section") > 20 and "jp-OutputArea-output" in blank.partition("<body")[2]
    assert "NotImplementedError" in blank and "1.1: passed" not in blank and "1.1: passed" in solved


def test_grade_writes_a_table_and_a_chart_even_if_nothing_runs():
    Path("late.ipynb").write_bytes(b"")
    for _ in range(2):  # the second run does not take the first one's output for submissions
        status, said = command("grade", ".")
        assert status == 0 and "Learners: 1; with notes: 1" in said
    assert "damaged" in Path("grades.csv").read_text("utf-8") and Path("grades.png").exists()


def test_settings_and_tasks_as_people_type_them():
    text = '\ufeffagent:\r\n  protocol: Tags\r\n  request_options: {temperature: "0.5", seed: "${S:-7}", user: "12"}'
    Path("hermes.yaml").write_bytes(text.encode())
    agent = load_settings().agent
    assert (agent.protocol, agent.request_options) == ("tags", {"temperature": 0.5, "seed": 7, "user": "12"})
    task = '{"id": 1, "question": "Why?", "admit": true}'
    Path("tasks.jsonl").write_text(f"# dead ends\n{task}\n// {task}\n", encoding="utf-8")
    assert [found.id for found in load_tasks("tasks.jsonl")] == ["1"]
    Path("tasks.jsonl").write_text(f"[\n{task}\n]", encoding="utf-8")
    with pytest.raises(CourseError, match="JSON list"):
        load_tasks("tasks.jsonl")
