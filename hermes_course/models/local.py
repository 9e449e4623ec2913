"""Find or start the one local server. It lives as long as some kernel that used it does."""

import contextlib
import importlib.util
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import psutil
from filelock import FileLock

from ..errors import CourseError
from ..files import load_json
from ..paths import cache_folder
from ..redact import remember
from . import catalog


def require_extra() -> None:
    if not all(map(importlib.util.find_spec, ("xllamacpp", "huggingface_hub", "gguf"))):
        raise CourseError('The local model needs more packages. In the course\'s clone, run: pip install ".[local]"')


def identity(pid: int | None = None) -> str:
    """Names one process for good: a process id alone is used again."""
    process = psutil.Process(pid)
    since = psutil.boot_time() if psutil.LINUX else 0  # there, start times move when the clock is set
    return f"{process.pid}-{process.create_time() - since:.2f}"


def is_alive(who: str) -> bool:
    try:
        pid = int(who.partition("-")[0])
        return identity(pid) == who and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except (psutil.Error, ValueError):
        return False


def running_server() -> dict[str, Any] | None:
    """The running server's url, token and model."""
    with contextlib.suppress(CourseError):
        state = load_json(cache_folder() / "server.json", "server")
        return state if is_alive(state["process"]) else None
    return None


def start_lock() -> FileLock:
    return FileLock(cache_folder() / "server.lock")


def ensure_server() -> tuple[str, str]:
    """The address and token of the server, started if need be."""
    model = catalog.chosen_file()
    with start_lock():
        _users_folder().joinpath(identity()).touch()
        state = running_server()
        if state and state["model"] != str(model):
            with contextlib.suppress(psutil.NoSuchProcess):
                psutil.Process(int(state["process"].partition("-")[0])).kill()
            state = None
        state = state or _start(model)
    remember(state["token"])
    return state["url"], state["token"]


def has_users() -> bool:
    for user in _users_folder().iterdir():
        if is_alive(user.name):
            return True
        user.unlink(missing_ok=True)
    return False


def _users_folder() -> Path:
    folder = cache_folder() / "users"
    folder.mkdir(exist_ok=True)
    return folder


def _start(model: Path) -> dict[str, Any]:
    require_extra()
    log = cache_folder() / "server.log"
    (cache_folder() / "server.json").unlink(missing_ok=True)
    # Jupyter kills a kernel's children on restart. A go-between that exits at once makes the server nobody's child.
    detach = "import subprocess as s, sys; print(s.Popen(sys.argv[1:], stdout=sys.stderr, start_new_session=True).pid)"
    command = [sys.executable, "-P", "-c", detach, sys.executable, "-P", "-m", "hermes_course.models.server"]
    with log.open("wb") as output:
        pid = int(subprocess.check_output(command, stdin=subprocess.DEVNULL, stderr=output))
    with contextlib.suppress(psutil.NoSuchProcess):
        server, deadline = identity(pid), time.monotonic() + 600
        while is_alive(server) and time.monotonic() < deadline:
            if state := running_server():
                return state
            time.sleep(0.1)
    raise CourseError(
        f"The local server could not load {model.name}. See {log}, or install a model again with `hermes-course model`."
    )
