"""Where the course's files are."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).parent

# A wheel carries the course inside the package; in a clone it lies beside the package.
ROOT = _PACKAGE / "bundle" if (_PACKAGE / "bundle").is_dir() else _PACKAGE.parent
DATA = ROOT / "data"


def course_folder() -> Path:
    """The learner's folder: the current one, or its parent when a lesson is running."""
    here = Path.cwd()
    return here.parent if here.name in ("notebooks", "solutions") else here


def cache_folder() -> Path:
    """Where downloaded models and the local server's address are kept."""
    from platformdirs import user_cache_path

    folder = Path(os.environ.get("HERMES_CACHE") or user_cache_path("hermes-course")).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    return folder.resolve()
