"""How long eight 200 ms calls take, as reads, writes and workers. Run: python benchmarks/parallel.py

Replies are scripted, so the times are those of a whole run with a model that takes no time.
"""

import statistics
import time

from hermes_course import Agent, scripted, tool
from hermes_course.models.script import call
from hermes_course.teams import Chain, parallel

CALLS, SECONDS, RUNS = 8, 0.2, 7


def slow(item: int) -> int:
    time.sleep(SECONDS)
    return item


def agent(read_only: bool, concurrency: int, calls: int = CALLS, name: str = "agent") -> Agent:
    replies = scripted([call("slow", item=item) for item in range(calls)], "Done.")
    return Agent(*replies, [tool(slow, read_only=read_only)], concurrency=concurrency, name=name)


def milliseconds(runner: Agent | Chain) -> float:
    started = time.perf_counter()
    trace = runner.run("Go.")
    elapsed = time.perf_counter() - started
    assert trace.stop_reason == "answered"
    assert sum(step.name == "slow" and not step.error for step in trace.walk()) == CALLS
    return elapsed * 1000


CASES = {
    "reads, concurrency 8": lambda: agent(True, 8),
    "reads, concurrency 4": lambda: agent(True, 4),
    "reads, concurrency 1": lambda: agent(True, 1),
    "writes, concurrency 8": lambda: agent(False, 8),
    "8 workers with one read each": lambda: parallel(*(agent(True, 8, 1, f"worker{n}") for n in range(CALLS))),
}

if __name__ == "__main__":
    for label, make in CASES.items():
        times = [milliseconds(make()) for _ in range(RUNS)]
        print(f"{label}: median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms")
