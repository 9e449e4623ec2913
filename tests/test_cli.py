import json
import subprocess
import sys
from pathlib import Path

import pytest

from hermes_course.course import start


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
