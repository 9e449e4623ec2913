"""Run a notebook in a fresh kernel, in a scratch copy of the course, without anyone's settings or keys."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nbclient import NotebookClient
from nbformat import NotebookNode

from ..paths import DATA

ARGUMENTS = ["--HistoryManager.hist_file=:memory:", "--IPKernelApp.log_level=ERROR"]


def clean_environment() -> dict[str, str]:
    private = re.compile(r"^(OPENAI|HERMES)_|(KEY|TOKEN|SECRET|PASSWORD|PASSPHRASE)$", re.IGNORECASE)
    return {name: value for name, value in os.environ.items() if not private.search(name)}


@contextmanager
def scratch_course(*, record: bool = False) -> Iterator[tuple[Path, dict[str, str]]]:
    """The folder and the environment for a kernel."""
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"  # this Python's kernel, not one the user installed elsewhere
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch, "notebooks")
        folder.mkdir()
        shutil.copytree(DATA, Path(scratch, "data"), ignore=shutil.ignore_patterns("recordings"))
        environment = clean_environment() | {"HERMES_REPLIES": "record" if record else "replay"}
        if cache := (os.environ.get("HERMES_CACHE") if record else str(Path(scratch, "cache"))):
            environment["HERMES_CACHE"] = cache
        yield folder, environment


def execute(notebook: NotebookNode, *, record: bool = False) -> NotebookNode:
    """Fill in the notebook's outputs. A request that is not recorded is an error, unless `record` is set."""
    with scratch_course(record=record) as (folder, environment):
        client = NotebookClient(
            notebook,
            kernel_name="python3",
            timeout=None if record else 300,
            startup_timeout=180,
            record_timing=False,
            store_widget_state=False,
            coalesce_streams=True,
            extra_arguments=ARGUMENTS,
        )
        return client.execute(cwd=folder, env=environment)
