"""Time each command, view and notebook as a user meets it, on usual and ten-times input."""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import nbformat

from hermes_course import Agent, Trace, scripted, tool, views
from hermes_course.course.kernel import execute
from hermes_course.course.start import copy_course
from hermes_course.models.script import call
from hermes_course.paths import ROOT


def timed(label, work):
    start = time.perf_counter()
    work()
    print(f"{time.perf_counter() - start:7.3f} s  {label}", flush=True)


def command(*arguments, cwd):
    subprocess.run(
        [Path(sys.executable).with_name("hermes-course"), *arguments], cwd=cwd, check=True, stdout=subprocess.PIPE
    )


def run_of(turns):
    echo = tool(lambda n: {"n": n, "text": "word " * 50}, name="echo", read_only=True)
    return Agent(*scripted(*(call("echo", n=n) for n in range(turns)), "Done."), [echo], max_steps=turns + 1).run("Go")


with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    timed("start: copying the course", partial(copy_course, folder))
    for arguments in (["--help"], ["progress"], ["tools", "list"]):
        timed(" ".join(arguments), partial(command, *arguments, cwd=folder))
    for count in (10, 100):
        source = "".join(f'def tool_{n}(city: str, days: int = 1):\n    "Weather."\n' for n in range(count))
        (folder / "mine.py").write_text(source, encoding="utf-8")
        timed(f"tools list, {count} tools", partial(command, "tools", "list", "mine.py", cwd=folder))

    views.waterfall(run_of(1)).canvas.draw()  # pays for the imports
    views.Inspector(run_of(1))
    for turns in (10, 100):
        trace = run_of(turns)
        timed(f"save and load, {turns} turns", lambda trace=trace: Trace.load(trace.save(folder / "run.json")))
        for name in ("trace_html", "sequence_diagram", "diagnose", "Inspector"):
            timed(f"{name}, {turns} turns", partial(getattr(views, name), trace))
        timed(f"export_html, {turns} turns", partial(views.export_html, trace, folder / f"run{turns}.html"))
        for name in ("waterfall", "token_chart", "latency_distribution"):
            timed(f"{name}, {turns} turns", lambda name=name, trace=trace: getattr(views, name)(trace).canvas.draw())

for path in sorted(ROOT.glob("solutions/day*.ipynb")):
    timed(f"{path.stem}, kernel start included", partial(execute, nbformat.read(path, 4)))
