"""Check each thing the course needs, and say how to fix what is missing."""

import importlib.metadata
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from ..errors import CourseError
from ..redact import redact


def python() -> str:
    version = sys.version.split()[0]
    if sys.version_info[:2] > (3, 14):
        return f"{version} (newer than the tested 3.11 to 3.14)"
    return version


def kernel() -> str:
    from jupyter_client.kernelspec import KernelSpecManager, NoSuchKernel

    fix = f'Run: "{sys.executable}" -m ipykernel install --sys-prefix'
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"  # as `hermes-course start` does
    try:
        command = KernelSpecManager().get_kernel_spec("python3").argv[0]
    except NoSuchKernel:
        raise CourseError(f"Jupyter has no Python kernel. {fix}") from None
    own = re.fullmatch(r"python[\d.]*", command)  # Jupyter reads this as "the Python I run on"
    if not own and Path(shutil.which(command) or command).parent != Path(sys.executable).parent:
        raise CourseError(f"The python3 kernel runs {command}, not this Python. {fix}, and check JUPYTER_PATH.")
    return "python3 runs this Python"


def packages() -> str:
    from packaging.requirements import Requirement

    def is_met(requirement: Requirement) -> bool:
        try:
            return requirement.specifier.contains(importlib.metadata.version(requirement.name), prereleases=True)
        except importlib.metadata.PackageNotFoundError:
            return False

    unmet = [r for r in map(Requirement, importlib.metadata.requires("hermes-course") or []) if not is_met(r)]
    if needed := [f'"{r}"' for r in unmet if not r.marker]:
        raise CourseError(f"Some are missing or the wrong version. Run: pip install {' '.join(needed)}")
    absent = [
        x for x in ("local", "ecosystem", "ocr") if any(r.marker and r.marker.evaluate({"extra": x}) for r in unmet)
    ]
    return "all there" + (
        f'; for the optional rest, in the clone: pip install ".[{",".join(absent)}]"' if absent else ""
    )


def settings() -> str:
    from ..models.connection import connect
    from ..models.settings import load_settings

    _, name = connect()
    found = load_settings().model
    return f"{name} at {found.base_url}" if found.name else f"OPENAI_MODEL is not set, so you are on {name}"


def endpoint() -> str:
    from ..agent import Agent
    from ..models import catalog
    from ..models.connection import connect, has_live_model

    if not has_live_model():
        if catalog.chosen_file() != catalog.course_file():
            raise CourseError(f"The chosen model {catalog.chosen_file()} is gone. Run `hermes-course model`.")
        return "recordings only; `hermes-course model` installs a live model for your own questions"
    client, model = connect()
    # No lesson asks this, so the live model has to answer.
    trace = Agent(client.with_options(max_retries=0), model, max_steps=1).run("Reply with the one word: ready")
    if trace.stop_reason == "model_error":
        raise CourseError(trace.answer.removeprefix("I could not finish. "))
    return f"answered in {trace.latency_ms / 1000:.1f} s ({trace.source})"


def tool_calls() -> str:
    from ..agent import Agent
    from ..models.connection import connect, has_live_model
    from ..toolbox.weather import get_weather

    question = "Look up the weather in Oslo." if has_live_model() else "What is the weather in Beijing?"
    agent = Agent(*connect(), tools=[get_weather], max_steps=1)
    trace = agent.run(question)
    if trace.stop_reason == "model_error":
        raise CourseError(trace.answer.removeprefix("I could not finish. "))
    if not any(call["name"] == "get_weather" and call["arguments"] for call in trace.calls):
        raise CourseError(
            "The model did not call the tool. Choose a model trained for tools, start vLLM with "
            "--enable-auto-tool-choice --tool-call-parser hermes or llama.cpp with --jinja, "
            "or set protocol: tags under agent: in hermes.yaml."
        )
    return f"the model called get_weather ({agent.protocol}, {trace.source})"


def examine() -> Iterator[tuple[bool, str]]:
    """Whether each check passed, and its line. The last three each need the one before."""
    checks: list[Callable[[], str]] = [python, kernel, packages, settings, endpoint, tool_calls]
    blocked = False
    for check in checks:
        name = check.__name__.replace("_", " ")
        try:
            mark, text = ("--", "not tried") if blocked else ("ok", check())
        except (CourseError, ImportError) as error:
            mark, text, blocked = "FIX", str(error), check not in (python, kernel, packages)
        yield mark == "ok", f"{mark:<4}{name:<12}{redact(text)}"
