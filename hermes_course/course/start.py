"""Give the learner a copy of the course and open JupyterLab on it."""

import hashlib
import os
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from ..errors import CourseError
from ..files import load_json, save_json, write_atomic
from ..paths import ROOT

FIRST_LESSON = "notebooks/day01_setup.ipynb"


def course_files(solutions: bool = True) -> Iterator[tuple[str, Path]]:
    """Each file a learner gets: its name in their folder, and where it comes from."""
    for pattern in ("notebooks/day*.ipynb", "solutions/day*.ipynb", "data/**/*"):
        for path in sorted(ROOT.glob(pattern)):
            name = path.relative_to(ROOT).as_posix()
            if not solutions and name.startswith(("solutions/", "data/capstone/worked/")):
                continue
            if name.startswith("data/starter/"):  # .gitignore, .env.example and the like
                name = path.name.replace("dot-", ".")
            if path.is_file() and not name.startswith("data/recordings/") and "__pycache__" not in name:
                yield name, path


def copy_course(folder: Path, solutions: bool | None = None) -> list[str]:
    """Add what is missing, and say what changed. A file that is already there is never replaced.

    The folder remembers whether it is to have `solutions`, so a hand-out stays without them.
    """
    if folder.resolve() == ROOT.resolve():
        raise CourseError(
            "That is the course's own folder, which a rebuild overwrites. Name another, such as my-course."
        )
    record = folder / ".hermes-course.json"
    before = load_json(record, "course copy") if record.exists() else {}
    given, news = dict(before.get("files", {})), []
    solutions = before.get("solutions", True) if solutions is None else solutions
    for name, source in course_files(solutions):
        content, target = source.read_bytes(), folder / name
        digest = hashlib.sha256(content).hexdigest()
        if not os.path.lexists(target):
            write_atomic(target, content)
            if before and name not in given and name.startswith("notebooks/"):
                news.append(f"{name} is new in this release.")
        elif given.get(name, digest) != digest:
            newer = target.with_name(f"{target.stem}.new-{digest[:6]}{target.suffix}")
            if not os.path.lexists(newer):
                write_atomic(newer, content)
            news.append(f"{name} changed in this release. Yours is untouched; the new one is {newer.name}.")
        given[name] = digest
    save_json(record, "course copy", {"files": given, "solutions": solutions})
    return news


def open_lab(folder: Path, options: list[str]) -> None:
    """Run JupyterLab in this process, so that stopping the command stops the course."""
    from jupyterlab.labapp import LabApp

    # Kernels and terminals get this Python, and with it the hermes-course command.
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    # Default settings, which turn off JupyterLab's question about fetching news.
    settings = [os.environ.get("JUPYTER_CONFIG_PATH"), str(Path(__file__).with_name("jupyter"))]
    os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(filter(None, settings))
    os.chdir(folder)
    defaults = {
        "ServerApp.root_dir": os.getcwd(),
        "LabApp.default_url": f"/lab/tree/{FIRST_LESSON}",
        "ServerApp.default_url": f"/lab/tree/{FIRST_LESSON}",  # the address that is printed and opened
        "LabApp.news_url": "None",  # nothing phones home
        "LabApp.check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        "LabApp.extension_manager": "readonly",
    }
    chosen = [f"--{name}={value}" for name, value in defaults.items() if not any(name in option for option in options)]
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0 and "--allow-root" not in options
    LabApp.launch_instance([*chosen, *options, *(["--allow-root"] if as_root else [])])
