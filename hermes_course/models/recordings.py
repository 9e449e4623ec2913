"""The course model's real replies, one file each, found by an exact match on the request."""

import difflib
import hashlib
import json
from pathlib import Path
from typing import Any

from ..files import load_json, save_json
from ..paths import DATA
from ..redact import redact
from . import catalog

FOLDER = DATA / "recordings"
_IRRELEVANT = ("model", "user", "metadata", "store")


def canonical(request: dict[str, Any], indent: int | None = None) -> str:
    """The fields that decide the reply, spelled the same way on every machine."""
    deciding = {name: value for name, value in request.items() if name not in _IRRELEVANT and value is not None}
    deciding["messages"] = [{k: v for k, v in m.items() if v is not None} for m in request.get("messages", [])]
    if not deciding.get("stream"):
        deciding.pop("stream", None)
    plain = json.loads(json.dumps(deciding), parse_float=lambda x: int(n) if (n := float(x)).is_integer() else n)
    return json.dumps(plain, sort_keys=True, indent=indent)


def path_for(request: dict[str, Any]) -> Path:
    return FOLDER / f"{hashlib.sha256(canonical(request).encode()).hexdigest()[:24]}.json"


def find(request: dict[str, Any]) -> dict[str, Any] | None:
    path = path_for(request)
    return load_json(path, "recording") if path.exists() else None


def record(request: dict[str, Any], response: dict[str, Any] | str, latency_ms: float) -> None:
    """`response` is the server's JSON, or the text of its event stream."""
    model = {"model": catalog.REPOSITORY, "revision": catalog.REVISION, "quantization": "Q8_0"}
    entry = model | {"latency_ms": latency_ms, "request": redact(request), "response": response}
    save_json(path_for(request), "recording", entry)


def nearest_difference(request: dict[str, Any]) -> str:
    """How `request` differs from the recording most like it."""
    wanted = canonical(request, indent=1).splitlines()
    recorded = (canonical(load_json(path, "recording")["request"], 1).splitlines() for path in FOLDER.glob("*.json"))
    nearest: list[str] = min(recorded, key=lambda lines: len(set(lines) ^ set(wanted)), default=[])
    lines = difflib.unified_diff(nearest, wanted, "nearest recording", "this request", lineterm="", n=1)
    return redact("\n".join(line[:600] for line in list(lines)[:40]))
