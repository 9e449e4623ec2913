"""How fast the inspector opens and steps on a long run, and how files grow. Run: python benchmarks/views.py

The times are the kernel's share. tests/test_browser.py prints those of the page.
"""

import statistics
import tempfile
import time
from pathlib import Path

from hermes_course import Agent, Trace, scripted, tool
from hermes_course.models.script import call
from hermes_course.views import Inspector, export_html


def long_run(steps: int, big: int = 0) -> Trace:
    """A scripted run of just over `steps` steps, whose third result has `big` characters."""

    @tool(read_only=True)
    def read(page: int) -> str:
        return "".join(f"row {n:07} ok, 12.50\n" for n in range(big // 22 + 1 if page == 2 and big else 10))

    replies = [call("read", page=page) for page in range(steps // 2)]
    return Agent(*scripted(*replies, "Each row is 12.50."), tools=[read], max_steps=steps).run("Read every page.")


def milliseconds(work, *arguments) -> float:
    started = time.perf_counter()
    work(*arguments)
    return (time.perf_counter() - started) * 1000


def main(folder: Path) -> None:
    path = long_run(200, big=1_000_000).save(folder / "long.json")
    opens = [milliseconds(lambda: Inspector(Trace.load(path))._repr_mimebundle_()) for _ in range(5)]
    print(f"load and open, 201 steps, 1 MB result: median {statistics.median(opens):.0f} ms, worst {max(opens):.0f} ms")
    slider = Inspector(Trace.load(path)).slider
    moves = [milliseconds(setattr, slider, "value", position) for position in range(slider.max, -1, -1)]
    print(f"step change: median {statistics.median(moves):.1f} ms, worst {max(moves):.1f} ms")
    for steps in (50, 100, 200, 400):
        trace = long_run(steps)
        saved, exported = trace.save(folder / "run.json"), export_html(trace, folder / "run.html")
        print(
            f"{steps + 1} steps: trace {saved.stat().st_size // 1000} kB, export {exported.stat().st_size // 1000} kB"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
