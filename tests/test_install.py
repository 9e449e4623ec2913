"""The course as a stranger gets it: in a new environment, away from the clone. Run with `pytest -m install`."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time

import httpx2
import pytest

from hermes_course.course.kernel import clean_environment
from hermes_course.course.lessons import lessons
from hermes_course.course.start import FIRST_LESSON
from hermes_course.paths import ROOT

pytestmark = pytest.mark.install
SHIPPED = ("pyproject.toml", "README.md", "LICENSE", ".gitignore", "hermes_course", "notebooks", "solutions", "data")


class Stranger:
    """A repository of the working tree as it is now, and an empty environment."""

    def __init__(self, folder):
        self.home, self.repository = folder / "我的 课程", folder / "repository"
        self.course, self.bin = self.home / "my-course", self.home / "env" / ("Scripts" if os.name == "nt" else "bin")
        self.home.mkdir()
        self.repository.mkdir()
        for name in SHIPPED:
            (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, self.repository / name)
        private = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR", "HERMES_CACHE")
        self.environment = clean_environment() | {name: str(folder / name) for name in private}
        self.environment |= {"PYTHONPATH": "", "PYTHONUTF8": "1", "HERMES_REPLIES": "replay"}
        self.git("init")
        self.run("uv", "venv", "--python", sys.executable, "env")

    def run(self, *command):
        done = subprocess.run(
            command, cwd=self.home, env=self.environment, capture_output=True, encoding="utf-8", timeout=1800
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def git(self, *arguments):
        options = ("-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
        return self.run("git", "-C", self.repository, *options, *arguments)

    def install(self, origin):
        self.git("add", ".")
        self.git("commit", "-m", "Release")
        address = f"git+{self.repository.as_uri()}@{self.git('rev-parse', 'HEAD').strip()}"
        if origin == "wheel":
            self.run("uv", "build", "--wheel", "--out-dir", self.repository.parent / "dist", self.repository)
            address = next(self.repository.parent.glob("dist/*.whl")).as_uri()
        options = ("--python", "env", "--reinstall-package", "hermes-course", "-c", (ROOT / "constraints.txt").as_uri())
        self.run("uv", "pip", "install", *options, f"hermes-course[ecosystem] @ {address}")

    def start(self):
        """Run `hermes-course start`, look at what it serves, stop it, and return what it said."""
        with socket.create_server(("127.0.0.1", 0)) as free:
            port, token, log = free.getsockname()[1], secrets.token_hex(), self.home / "log"
        command = [self.bin / "hermes-course", "start", "--no-browser", "--ip=127.0.0.1", f"--port={port}"]
        command += ["--ServerApp.port_retries=0", f"--IdentityProvider.token={token}"]
        with log.open("wb") as output:
            server = subprocess.Popen(command, cwd=self.home, env=self.environment, stdout=output, stderr=output)
        try:
            address, deadline = f"http://127.0.0.1:{port}", time.monotonic() + 300
            while "Control-C" not in (said := log.read_text("utf-8")):
                assert server.poll() is None and time.monotonic() < deadline, said
                time.sleep(0.3)
            headers = {"Authorization": f"token {token}"}
            with httpx2.Client(base_url=address, headers=headers, trust_env=False, timeout=120) as lab:
                assert FIRST_LESSON in lab.get("/").headers["location"] and f"{address}/lab/tree/{FIRST_LESSON}" in said
                assert lab.get(f"/api/contents/{FIRST_LESSON}").json()["content"]["cells"]
                settings = lab.get("/lab/api/settings/@jupyterlab/apputils-extension:notification").json()
                assert settings["schema"]["properties"]["fetchNews"]["default"] == "false"
            return said
        finally:
            server.terminate()
            server.wait(60)


@pytest.fixture(params=["wheel", "git"])
def stranger(request, tmp_path):
    stranger = Stranger(tmp_path)
    stranger.install(request.param)
    return stranger, request.param


def test_start_and_an_upgrade_keep_the_learners_work(stranger):
    stranger, origin = stranger
    assert "this release" not in stranger.start()
    mine = stranger.course / FIRST_LESSON
    mine.write_bytes(work := mine.read_bytes().replace(b"# Day 1", b"# My Day 1"))
    released = stranger.repository / FIRST_LESSON
    released.write_bytes(better := released.read_bytes().replace(b"# Day 1", b"# A better Day 1"))
    stranger.install(origin)
    (news,) = [line for line in stranger.start().splitlines() if "this release" in line]
    (newer,) = mine.parent.glob("*.new-*")
    assert newer.name in news and (mine.read_bytes(), newer.read_bytes()) == (work, better)


def test_every_notebook_runs(stranger):
    stranger, _ = stranger
    shutil.rmtree(stranger.repository, ignore_errors=True)  # nothing may depend on where it was built
    stranger.run(stranger.bin / "hermes-course", "copy", stranger.course)
    blank = sorted(stranger.course.glob("notebooks/*.ipynb"))
    assert [path.name for path in blank] == [path.name for path in lessons().values()]
    stranger.run(stranger.bin / "jupyter-execute", "--inplace", "--timeout=600", *blank)
    verdicts = json.loads((stranger.course / ".progress.json").read_bytes())["exercises"]
    assert set(verdicts.values()) == {"not attempted"}
    assert stranger.run(stranger.bin / "hermes-course", "progress").startswith(f"0 of {len(verdicts)} exercises")
