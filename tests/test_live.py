"""The real local model. Run with `pytest -m live` after `hermes-course model`."""

import json
import subprocess
import sys
import time

import httpx2
import pytest
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from hermes_course import Agent, connect
from hermes_course.models import catalog, local
from hermes_course.toolbox.weather import get_weather

pytestmark = pytest.mark.live

KERNEL = """
import sys
from hermes_course.models.local import ensure_server
print(ensure_server()[0], flush=True)
sys.stdin.read()
"""


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    """Switches to an empty cache, and returns a function that installs the model there."""
    installed = catalog.course_file()
    monkeypatch.setenv("HERMES_CACHE", str(tmp_path / "cache"))
    yield lambda: catalog.course_file().symlink_to(installed)
    for user in (tmp_path / "cache").glob("users/*"):
        user.unlink()


def test_kernels_share_one_server_that_does_not_outlive_them(empty_cache):
    empty_cache()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    kernels = [subprocess.Popen([sys.executable, "-c", KERNEL], **pipes) for _ in range(2)]
    (url,) = {kernel.stdout.readline().strip() for kernel in kernels}
    assert url.startswith("http://127.0.0.1:")
    assert httpx2.post(f"{url}/chat/completions", json={}, trust_env=False).status_code == 401
    server = local.running_server()["process"]
    kernels[0].kill()
    time.sleep(5)
    assert local.is_alive(server)
    kernels[1].kill()
    deadline = time.monotonic() + 30
    while local.is_alive(server) and time.monotonic() < deadline:
        time.sleep(0.2)
    assert not local.is_alive(server)


def test_installing_needs_no_restart_and_both_protocols_work(empty_cache):
    client, question = connect(), "Tell me the weather in Oslo, please."
    assert "hermes-course model" in Agent(*client, tools=[get_weather]).run(question).answer
    empty_cache()
    for protocol in ("native", "tags"):
        trace = Agent(*client, tools=[get_weather], protocol=protocol).run(question)
        assert (trace.source, trace.calls[0]) == ("local", {"name": "get_weather", "arguments": {"city": "Oslo"}})
        assert trace.stop_reason == "answered" and "4" in trace.answer


def test_token_ids_match_the_publishers_tokenizer():
    url, token = local.ensure_server()
    theirs = Tokenizer.from_file(hf_hub_download(catalog.REPOSITORY, "tokenizer.json", revision=catalog.REVISION))
    for text in [json.dumps(get_weather.schema), "北京今天天气怎么样？ 54,437.10", "<|im_start|>user\n  it's\n\n"]:
        options = {"json": {"content": text}, "headers": {"Authorization": f"Bearer {token}"}, "trust_env": False}
        ours = httpx2.post(url.removesuffix("/v1") + "/tokenize", **options).json()["tokens"]
        assert ours == list(theirs.compile().encode(text).ids)
