"""The capstone: start a project, mark it against the rubric, run its tasks, and export it."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any

from dotenv import dotenv_values

from ..errors import CourseError
from ..evals import Outcome, Report, load_tasks, score
from ..files import read_text
from ..paths import DATA, course_folder
from ..redact import redact, remember_variables

PACKAGE = Path(__file__).parents[1]
OWN_FILES = ("*.py", "*.md", "tasks.jsonl", "requirements.txt", "tests/**/*", "data/**/*")
MAX_BYTES = 200_000_000
NOTEBOOK_ONLY = ("ipywidgets", "jupyterlab", "matplotlib", "typer")


def new_project(folder: str | Path, *, worked: bool = False) -> Path:
    """The starter, or the worked solution, in `folder`. A file that is already there is never replaced."""
    source = DATA / "capstone" / ("worked" if worked else "starter")
    files = {name: source / name for name in ("agent.py", "tasks.jsonl")}
    _copy(files | {"data/report.pdf": DATA / "reports" / "annual_report.pdf"}, Path(folder))
    return Path(folder)


def load(folder: str | Path) -> Any:
    """The project's agent.py as a fresh module: it has your latest edit, and remembers nobody."""
    path = Path(folder, "agent.py").resolve()
    module = sys.modules["capstone_agent"] = ModuleType("capstone_agent")
    module.__file__ = str(path)
    sys.path.insert(0, str(path.parent))
    try:
        exec(compile(read_text(path), path, "exec", dont_inherit=True), vars(module))
    finally:
        sys.path.remove(str(path.parent))
    names = ("build_agent", "ask", "TRUSTED", "GUEST", "EXAMPLES")
    if missing := [name for name in names if not hasattr(module, name)]:
        raise CourseError(f"agent.py must define {', '.join(missing)}. The starter shows how.")
    return module


def run_tasks(folder: str | Path, client: Any, model: str) -> Report:
    """Score tasks.jsonl through the project's `ask`, as its trusted user. Each task starts afresh."""
    outcomes = []
    for task in load_tasks(Path(folder, "tasks.jsonl")):
        project = load(folder)
        agent = project.build_agent(client, model)
        trace = project.ask(agent, task.question, project.TRUSTED)
        writes = [tool.name for tool in agent.tools.values() if not tool.read_only]
        outcomes.append(Outcome(task, trace, score(task, trace, writes)))
    return Report(Path(folder).resolve().name, outcomes)


@dataclass
class Marks:
    rows: list[list[str]]  # area, criterion, and what is wrong ("" when it is met)

    @property
    def missed(self) -> dict[str, str]:
        return {criterion: fault for _, criterion, fault in self.rows if fault}

    def __repr__(self) -> str:
        lines = [f"{len(self.rows) - len(self.missed)} of {len(self.rows)} met"]
        for area, criterion, fault in self.rows:
            lines += [f"[{' ' if fault else 'x'}] {area}: {criterion}", *[f"      {fault}"] * bool(fault)]
        return "\n".join(lines)


def rubric(folder: str | Path, *, timeout: float = 120) -> Marks:
    """Mark a copy of the project, in another process, with scripted replies. Its tools really run."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("OPENAI_", "HERMES_"))}
    environment |= {"PYTHONPATH": str(PACKAGE.parent), "PYTHONUTF8": "1", "HERMES_REPLIES": "replay"}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        _copy(_own_files(folder), Path(scratch))
        command, marks = [sys.executable, "-m", f"{__package__}.capstone_rubric"], Path(scratch, ".marks.json")
        try:
            done = subprocess.run(
                command, cwd=scratch, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout
            )
        except subprocess.TimeoutExpired:
            raise CourseError(f"The project was still running after {timeout:g} s. Does a tool hang?") from None
        if not marks.exists():
            said = redact(done.stderr.decode("utf-8", "replace")).strip()[-600:]
            raise CourseError(f"agent.py could not be marked. It must define things, and run nothing.\n{said}")
        return Marks(redact(json.loads(marks.read_bytes())))


def export(folder: str | Path, target: str | Path) -> Path:
    """A project that stands alone. It carries a copy of the library, so it needs nothing else from the course."""
    own, target = _own_files(folder), Path(target)
    if os.path.lexists(target):
        raise CourseError(f"{target} already exists, and may hold your work. Name a new folder.")
    remember_variables()
    for place in (Path(folder), course_folder()):
        remember_variables(dotenv_values(place / ".env"))
    for name, path in own.items():
        if redact(text := path.read_bytes().decode("utf-8", "replace")) != text:
            raise CourseError(f"{name} seems to hold a key or password. Move it to .env, then export again.")

    files = {name: DATA / "capstone" / "export" / name for name in ("main.py", "README.md")}
    files["tests/test_rubric.py"] = DATA / "capstone" / "export" / "test_rubric.py"
    files[".gitignore"] = DATA / "capstone" / "export" / "dot-gitignore"
    files[".env.example"] = DATA / "capstone" / "export" / "dot-env.example"
    files["data/weather.json"] = DATA / "weather.json"
    for path in [*PACKAGE.rglob("*.py"), *PACKAGE.glob("models/*.jinja")]:
        name = path.relative_to(PACKAGE).as_posix()
        if not re.match(r"bundle/|views/|course/(?!__init__|exercises|capstone)", name):
            files[f"hermes_course/{name}"] = path
    installed = metadata.distribution("hermes-course")
    required = [line for line in installed.requires or [] if ";" not in line and not line.startswith(NOTEBOOK_ONLY)]
    required += ["pytest", *(read_text(own.pop("requirements.txt")).splitlines() if "requirements.txt" in own else [])]
    if any(re.match(r"(?i)\s*hermes[-_.]+course\b", line) for line in required):
        raise CourseError("Remove hermes-course from requirements.txt. It is not on PyPI; the export has a copy.")

    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:  # so that it appears whole or not at all
        draft = Path(scratch, "project")
        _copy(files | own, draft)
        (draft / "requirements.txt").write_text("\n".join(dict.fromkeys(required)) + "\n", encoding="utf-8")
        (draft / "hermes_course/LICENSE").write_text(installed.read_text("licenses/LICENSE") or "", encoding="utf-8")
        (draft / "pytest.ini").write_text("[pytest]\npythonpath = .\ntestpaths = tests\n", encoding="utf-8")
        draft.rename(target)
    return target


def _own_files(folder: str | Path) -> dict[str, Path]:
    """What belongs to a project. Settings, hidden files and output are not among it."""
    root = Path(folder).resolve()
    if not (root / "agent.py").is_file():
        raise CourseError(f"There is no agent.py in {folder}. Make a project with new_project(folder).")
    found = {path.relative_to(root).as_posix(): path for pattern in OWN_FILES for path in sorted(root.glob(pattern))}
    found = {name: path for name, path in found.items() if not re.search(r"(^|/)(\.|__pycache__)", name)}
    if linked := [name for name, path in found.items() if path.resolve() != path]:
        raise CourseError(f"{linked[0]} is a link to another place. Copy it into the project instead.")
    files = {name: path for name, path in found.items() if path.is_file()}
    if sum(path.stat().st_size for path in files.values()) > MAX_BYTES:
        raise CourseError(f"The project is larger than {MAX_BYTES // 10**6} MB. Keep only a sample in data/.")
    return files


def _copy(files: dict[str, Path], folder: Path) -> None:
    for name, source in files.items():
        if not os.path.lexists(folder / name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / name)
