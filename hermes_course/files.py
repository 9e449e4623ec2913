"""Saved files: UTF-8 JSON with a format version, written whole or not at all."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

from .errors import CourseError

VERSION = 1


def write_atomic(path: str | Path, content: str | bytes) -> Path:
    """Write beside the target, then rename, so a crash leaves the old file as it was."""
    path = Path(path).expanduser()
    path.parent.mkdir(parents=True, exist_ok=True)
    # Half an emoji cannot be UTF-8; its backslash form is the JSON escape that reads back the same.
    data = content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content
    handle, temporary = tempfile.mkstemp(dir=path.parent, prefix=".", suffix=".tmp")
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, path)
    finally:
        Path(temporary).unlink(missing_ok=True)
    return path


def read_text(path: str | Path) -> str:
    """A file that a person wrote."""
    try:
        return Path(path).expanduser().read_text(encoding="utf-8-sig")
    except OSError as error:
        raise CourseError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise CourseError(f"{path} is not UTF-8 text. Save it again with the encoding UTF-8.") from None


def save_json(path: str | Path, kind: str, data: dict[str, Any]) -> Path:
    document = {"format": f"hermes-course/{kind}", "version": VERSION, **data}
    return write_atomic(path, json.dumps(document, ensure_ascii=False, indent=1) + "\n")


def load_json(path: str | Path, kind: str) -> dict[str, Any]:
    """What `save_json` wrote. A file that cannot be read is reported and left alone."""
    try:
        data = json.loads(Path(path).expanduser().read_bytes())
    except OSError as error:
        raise CourseError(f"Cannot open the {kind} file {path}: {error.strerror}. Check the path.") from None
    except (ValueError, RecursionError) as error:
        raise damaged(path, kind, f"not valid JSON: {error}") from None
    if not isinstance(data, dict) or data.pop("format", None) != f"hermes-course/{kind}":
        raise CourseError(f"{path} is not a {kind} file. Choose a file that was saved as a {kind}.")
    version = data.pop("version", None)
    if not isinstance(version, int):
        raise damaged(path, kind, "it has no format version")
    if version > VERSION:
        raise CourseError(f"{path} has format version {version}, from a newer hermes-course. Upgrade to open it.")
    return data


def damaged(path: str | Path, kind: str, cause: str) -> CourseError:
    return CourseError(
        f"The {kind} file {path} is damaged ({cause}). It was left as it is: "
        "restore a copy, or move it away and start again."
    )
