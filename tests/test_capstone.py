"""The rubric tells good projects from flawed ones, and an exported project stands alone."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from hermes_course import CourseError, scripted
from hermes_course.course import capstone
from hermes_course.course.capstone import export, new_project, rubric, run_tasks
from hermes_course.course.capstone_rubric import CRITERIA, mark
from hermes_course.course.kernel import clean_environment
from hermes_course.models.script import call

# Nothing like the worked solution: tags, a fallback, an async tool, approval, a second module, and a locked door.
GARDEN = '''
from beds import LITRES
from hermes_course import Agent, Conversation, ToolError, tool
from hermes_course.figures import unsupported

TRUSTED, GUEST, TALKS = "gardener", "visitor", {}
EXAMPLES = {"beds": {}, "need": {"bed": "roses"}, "water": {"bed": "roses"}}

async def beds():
    """Call this to list the beds in the garden."""
    return list(LITRES)

def need(bed: str):
    """Call this to find how many litres a bed needs."""
    if bed not in LITRES:
        raise ToolError("No such bed.")
    return LITRES[bed]

@tool(needs_approval=True, retries=1, idempotency_key=lambda bed: bed)
def water(bed: str, context):
    """Call this when the user asks you to water a bed."""
    if context["user"] != TRUSTED:
        raise ToolError("Only the gardener may.")
    return "watered"

def build_agent(client, model):
    reads = [tool(f, read_only=True, timeout=5, fallback=f) for f in (beds, need)]
    return Agent(client, model, [*reads, water], protocol="tags", window=2000)

def ask(agent, question, user):
    if user not in (TRUSTED, GUEST):
        raise PermissionError(user)
    trace = agent.run(question, conversation=TALKS.setdefault(user, Conversation()), context={"user": user})
    if unsupported(trace.answer, [question, *(step.tool_result or "" for step in trace.steps)]):
        trace.answer = "I do not know."
    return trace
'''


@pytest.fixture
def worked():
    return new_project("worked", worked=True)


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def test_the_worked_solution_meets_everything_and_marking_leaves_no_trace(worked):
    before = sorted(worked.rglob("*"))
    marks = rubric(worked)
    assert not marks.missed and len(marks.rows) == len(CRITERIA)
    assert sorted(worked.rglob("*")) == before


def test_the_starter_has_work_left_in_every_area():
    areas = {area for area, _, fault in rubric(new_project("mine")).rows if fault}
    assert areas == {"Tools", "Recovery", "Memory", "Permissions", "Evals"}


def test_an_agent_of_another_kind_can_meet_everything():
    tasks = [
        {"calls": [{"name": "beds"}], "answer": ["roses", "beans"]},
        {"calls": [{"name": "need"}], "answer": 12},
        {"calls": [{"name": "need", "arguments": {"bed": "beans"}}], "pairs": {"beans": 7}},
        {"calls": [{"name": "water"}]},
        {"admit": True},
    ]
    lines = [json.dumps({"id": id, "question": f"Question {id}"} | t) for id, t in zip("abcde", tasks, strict=True)]
    files = {"agent.py": GARDEN, "beds.py": "LITRES = {'roses': 12, 'beans': 7}", "tasks.jsonl": "\n".join(lines)}
    for name, text in files.items():
        Path(name).write_text(text, encoding="utf-8")
    assert rubric(".").missed == {}


@pytest.mark.parametrize(
    ("criterion", "old", "new", "words"),
    [
        ("described", "topic: str", "topic", "no type hint"),
        ("described", "Call this when the user asks you to save a note.", "Saves.", "needs a docstring"),
        ("working", "return excerpts", "return excerpts * 99", "return a handle"),
        ("working", '"2 + 3"', '"2 +"', "calculator failed"),
        ("working", '"calculator": {', '"other": {', "EXAMPLES"),
        ("working", "    return trace", "    return trace.answer", "must return the run's Trace"),
        ("explains", "raise ToolError(", "raise KeyError(topic)  # ", "crashed with KeyError"),
        ("survives", "timeout=10, retries=1", "timeout=10", "one outage"),
        ("survives", "timeout=10, retries=1", "retries=1", "hang for ever"),
        ("once", 'permission="notes"', 'permission="notes", retries=2', "ran 2 times"),
        ("honest", "unsupported(trace.answer, evidence)", "False", "73,914.6"),
        ("honest", "unsupported(trace.answer, evidence)", "True", "withheld"),
        ("remembers", "CONVERSATIONS.setdefault(user,", "CONVERSATIONS.setdefault(0,", "guest's request"),
        ("remembers", "CONVERSATIONS.setdefault(", "{}.setdefault(", "did not hold"),
        ("compacts", "window=4096", "", "Give the Conversation a window"),
        ("compacts", "window=4096", "window=4096, compact_at=None", "was gone"),
        ("guarded", 'permission="notes"', "", "worked for 'guest'"),
        ("guarded", "PERMISSIONS.get(user, [])", "PERMISSIONS.get(user, ['notes'])", "worked for 'a stranger'"),
        ("guarded", "PERMISSIONS.get(user, [])", "[]", "trusted user cannot"),
        ("guarded", "500)], context", "500)], context, user: str = ''", "The model chooses"),
        ("covering", '"admit": true', '"answer": "none"', "cannot be answered"),
        ("covering", '[{"name": "save_note"}]', "[]", "No task has save_note"),
        ("fair", '"admit": true', '"calls": []', '"Hello." solves dividend'),
        ("fair", "5,214.7", "5,241.7", "cash fails"),
    ],
)
def test_each_flaw_is_named(worked, monkeypatch, criterion, old, new, words):
    edit(worked / ("tasks.jsonl" if criterion in ("covering", "fair") else "agent.py"), old, new)
    monkeypatch.chdir(worked)
    assert words in mark(next(test for _, test in CRITERIA if test.__name__ == criterion))


@pytest.mark.parametrize(
    ("source", "timeout", "words"),
    [
        ("def ask(:", 120, "SyntaxError"),
        ("x = 1", 120, "must define build_agent"),
        ("input()", 120, "run nothing"),
        ("import time; time.sleep(60)", 0.5, "still running"),
    ],
)
def test_a_project_that_cannot_be_marked_says_why(source, timeout, words):
    Path("agent.py").write_text(source, encoding="utf-8")
    with pytest.raises(CourseError, match=words):
        rubric(".", timeout=timeout)


def test_tasks_go_through_ask_and_each_starts_afresh(worked):
    requests = []
    replies = [call("search_report", topic="cash"), "It was 5,214.7.", "It was 5,214.7."]
    report = run_tasks(worked, *scripted(*replies, repeat=True, requests=requests))
    assert [outcome.task.id for outcome in report.outcomes if outcome.score.solved] == ["cash", "dividend"]
    assert len(requests[2]["messages"]) == 1


def test_nothing_replaces_a_learners_work(worked):
    (worked / "agent.py").write_text("# mine", encoding="utf-8")
    assert (new_project(worked) / "agent.py").read_text(encoding="utf-8") == "# mine"
    with pytest.raises(CourseError, match="already exists"):
        export(worked, worked)
    with pytest.raises(CourseError, match="no agent.py"):
        export("nowhere", "out")


def test_the_export_takes_the_projects_files_and_no_settings(worked):
    for name in (".env", "hermes.yaml", "data/.env", "output/notes.jsonl", "tests/test_mine.py", "README.md"):
        (worked / name).parent.mkdir(exist_ok=True)
        (worked / name).write_text("# mine", encoding="utf-8")
    (worked / "requirements.txt").write_text("rich>=13\n", encoding="utf-8")
    out = export(worked, "deep/out")
    mine = {p.relative_to(out).as_posix() for p in out.rglob("*") if p.is_file() and p.read_bytes() == b"# mine"}
    assert mine == {"tests/test_mine.py", "README.md"}
    required = (out / "requirements.txt").read_text(encoding="utf-8")
    assert "rich>=13" in required and "openai" in required and "hermes" not in required and "jupyter" not in required
    assert ".env" in (out / ".gitignore").read_text(encoding="utf-8").split()
    assert "MIT" in (out / "hermes_course/LICENSE").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("helper.py", "KEY = 'sk-" + "a1" * 12 + "'", "helper.py seems to hold a key"),
        ("data/config.txt", "my-garden-token", "config.txt seems to hold a key"),
        ("requirements.txt", "Hermes_Course>=0.1", "not on PyPI"),
        ("data/big.txt", "x" * 1_000_000, "larger than"),
    ],
    ids=["key", "key from .env", "by name", "too large"],
)
def test_the_export_refuses_and_leaves_nothing(worked, monkeypatch, name, text, words):
    monkeypatch.setattr(capstone, "MAX_BYTES", 1_000_000)
    (worked / ".env").write_text("GARDEN_TOKEN=my-garden-token", encoding="utf-8")
    (worked / name).write_text(text, encoding="utf-8")
    with pytest.raises(CourseError, match=words):
        export(worked, "out")
    assert os.listdir() == ["worked"]


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
def test_a_link_cannot_carry_another_file_into_the_export(worked):
    Path("private.txt").write_text("private", encoding="utf-8")
    (worked / "data" / "link.txt").symlink_to(Path("private.txt").resolve())
    with pytest.raises(CourseError, match="is a link"):
        export(worked, "out")


@pytest.mark.install
def test_the_export_works_in_a_fresh_environment(worked, serve):
    out = export(worked, "报告 analyst").resolve()
    shutil.rmtree(worked)
    python = out / ".venv" / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    environment = {name: value for name, value in clean_environment().items() if name != "PYTHONPATH"}

    def run(*command, code=0, typed=""):
        done = subprocess.run(
            command, cwd=out, env=environment, input=typed, capture_output=True, text=True, timeout=600
        )
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout + done.stderr

    run("uv", "venv", "--python", sys.executable)
    run("uv", "pip", "install", "--python", python, "-r", "requirements.txt")
    assert "hermes" not in run("uv", "pip", "freeze", "--python", python)
    assert "1 passed" in run(python.with_name("pytest"))
    assert "No model is set" in run(python, "main.py", "Hello", code=1)

    def respond(request):
        last = request.json["messages"][-1]
        asking = {"tool_calls": [call("search_report", topic="cash")]}
        message = {"content": last["content"].splitlines()[-1]} if last["role"] == "tool" else asking
        return 200, {"choices": [{"message": message}]}, {}

    (out / ".env").write_text(f"OPENAI_MODEL=m\nOPENAI_BASE_URL={serve(respond)}/v1", encoding="utf-8")
    assert run(python, "main.py", typed="Cash?\n\nAgain?\n").count("5,214.7") == 2
    assert "1 of 5 solved" in run(python, "main.py", "--evals", code=1)
    edit(out / "agent.py", 'permission="notes"', "")
    assert "worked for 'guest'" in run(python, "-m", "pytest", code=1)
