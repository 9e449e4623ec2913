import hashlib
import random
import shutil
from types import SimpleNamespace

import pytest

from hermes_course import CourseError
from hermes_course.models import catalog
from hermes_course.models.download import HubRefused, download, install

CONTENT = b"GGUF" + random.Random(0).randbytes(300_000)


@pytest.fixture
def hub(serve):
    """A loopback stand-in for the hub. Set its attributes to make it misbehave."""
    state = SimpleNamespace(cut_at=None, content=CONTENT, status=200, honours_range=True, ranges=[])

    def respond(request):
        headers = {"etag": hashlib.sha256(CONTENT).hexdigest(), "x-repo-commit": "0" * 40}
        start = int(request.headers.get("range", "bytes=0-")[6:-1]) * state.honours_range
        if request.command == "GET":
            state.ranges.append(start)
        headers["content-length"] = len(CONTENT) - start
        return 206 if start else state.status, state.content[start : state.cut_at], headers

    state.url = serve(respond) + "/owner/name/resolve/main/m.gguf"
    return state


@pytest.mark.parametrize("honours_range", [True, False])
def test_an_interrupted_download_continues(hub, tmp_path, honours_range):
    hub.cut_at, hub.honours_range, target = 100_000, honours_range, tmp_path / "m.gguf"
    with pytest.raises(CourseError, match="again to continue"):
        download(hub.url, target)
    assert not target.exists()
    hub.cut_at = None
    download(hub.url, target)
    assert target.read_bytes() == CONTENT and hub.ranges == [0, 100_000 * honours_range]


def test_a_damaged_download_is_not_kept(hub, tmp_path):
    hub.content = CONTENT[::-1]
    with pytest.raises(CourseError, match="damaged"):
        download(hub.url, tmp_path / "m.gguf")
    assert not list(tmp_path.glob("m.gguf*"))


def test_disk_space_is_checked_first(hub, tmp_path):
    with pytest.raises(CourseError, match="GB is free"):
        download(hub.url, tmp_path / "m.gguf", spare_bytes=shutil.disk_usage(tmp_path).total)
    assert hub.ranges == []


def test_a_refusal_differs_from_an_outage(hub, tmp_path):
    hub.status = 403
    with pytest.raises(HubRefused):
        download(hub.url, tmp_path / "m.gguf")
    hub.status = 500
    with pytest.raises(CourseError, match="later") as caught:
        download(hub.url, tmp_path / "m.gguf")
    assert not isinstance(caught.value, HubRefused)


def test_a_named_gguf_from_the_hub_or_the_disk(hub, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.hf_hub_url", lambda repository, file: hub.url)
    assert install("owner/name/m.gguf") == catalog.chosen_file() and catalog.chosen_file().read_bytes() == CONTENT
    (tmp_path / "mine.gguf").write_bytes(CONTENT)
    (tmp_path / "page.gguf").write_bytes(b"<html>")
    assert install("mine.gguf") == tmp_path / "mine.gguf"
    for name, says in [("page.gguf", "not a GGUF"), ("missing.gguf", "no file"), ("../a/b/c.gguf", "no file")]:
        with pytest.raises(CourseError, match=says):
            install(name)
    assert catalog.chosen_file() == tmp_path / "mine.gguf"
