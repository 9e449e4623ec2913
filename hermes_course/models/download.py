"""Install a model: check the disk, download with resume, verify, and choose it."""

import hashlib
import shutil
from pathlib import Path

import httpx2
import huggingface_hub as hub
from filelock import FileLock
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils import build_hf_headers
from tqdm import tqdm

from ..errors import CourseError
from ..paths import cache_folder
from . import catalog
from .convert import convert

CONVERTED_BYTES = 1_830_000_000


class HubRefused(CourseError):
    """The hub answered, and the answer was no."""


def install(name: str | None = None) -> Path:
    """Install and choose the course model, a GGUF on disk, or `owner/repository/file.gguf`."""
    with FileLock(cache_folder() / "install.lock"):
        path = _named_model(name) if name else _course_model()
    catalog.choose(path)
    return path


def _course_model() -> Path:
    target, weights = catalog.course_file(), cache_folder() / "weights"
    if not target.exists():
        for file in ("model.safetensors", "config.json", "tokenizer.json"):
            url = hub.hf_hub_url(catalog.REPOSITORY, file, revision=catalog.REVISION)
            download(url, weights / file, spare_bytes=CONVERTED_BYTES)
        convert(weights, target)
        shutil.rmtree(weights)
    return target


def _named_model(name: str) -> Path:
    path, parts = Path(name).expanduser(), name.split("/")
    if not path.is_file():
        if len(parts) < 3 or {"", ".", "..", "~"} & set(parts) or not name.lower().endswith(".gguf"):
            raise CourseError(f"There is no file {name}. Give a GGUF's path, or owner/repository/file.gguf.")
        path = cache_folder().joinpath("hub", *parts)
        download(hub.hf_hub_url("/".join(parts[:2]), "/".join(parts[2:])), path)
    with path.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise CourseError(f"{path} is not a GGUF file. Choose a file in llama.cpp's format.")
    return path.resolve()


def download(url: str, target: Path, spare_bytes: int = 0) -> None:
    """Fetch `url` to `target`. The hub's own client discards a partial file; this one continues it."""
    if target.exists():
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        remote = hub.get_hf_file_metadata(url)
        size, digest = remote.size or 0, remote.etag or ""
        partial = target.with_name(f"{target.name}.{digest[:12]}.part")
        partial.touch()
        needed, free = size - partial.stat().st_size + spare_bytes, shutil.disk_usage(target.parent).free
        if needed > free:
            raise CourseError(
                f"The model needs {needed / 1e9:.1f} GB in {target.parent} and {free / 1e9:.1f} GB is free. "
                "Make room, or set HERMES_CACHE to a folder on another disk."
            )
        if not size or partial.stat().st_size < size:
            _append(url, partial, size, target.name)
    except (HfHubHTTPError, httpx2.HTTPStatusError) as error:
        status = error.response.status_code
        if status in (401, 403, 404):
            raise HubRefused(
                f"The hub refused {url} ({status}). Check the name; a gated model needs HF_TOKEN."
            ) from None
        raise CourseError(f"The hub failed with status {status}. Run the same command again later.") from None
    except httpx2.HTTPError as error:
        raise CourseError(f"The download stopped: {error}. Run the same command again to continue it.") from None
    with partial.open("rb") as file:  # the hub names each large file by its SHA-256
        intact = len(digest) != 64 or hashlib.file_digest(file, "sha256").hexdigest() == digest
    if not intact:
        partial.unlink()
        raise CourseError(f"{target.name} arrived damaged and was removed. Run the same command again.")
    partial.replace(target)


def _append(url: str, partial: Path, size: int, label: str) -> None:
    have = partial.stat().st_size
    headers = build_hf_headers() | ({"Range": f"bytes={have}-"} if have else {})
    timeout = max(60, hub.constants.HF_HUB_DOWNLOAD_TIMEOUT)
    with httpx2.stream("GET", url, headers=headers, follow_redirects=True, timeout=timeout) as response:
        response.raise_for_status()
        have = have if response.status_code == 206 else 0  # a server may ignore Range and start again
        bar = tqdm(desc=label, total=size, initial=have, unit="B", unit_scale=True)
        with partial.open("ab" if have else "wb") as file, bar:
            for chunk in response.iter_bytes():
                bar.update(file.write(chunk))
