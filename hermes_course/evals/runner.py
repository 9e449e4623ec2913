"""Run a task set, keep each outcome as it arrives, and compare two versions."""

import hashlib
import json
import math
import threading
from collections import Counter
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..budget import Budget
from ..errors import CourseError
from ..resilience import in_background
from ..trace import Trace
from .scoring import Score, score
from .tasks import Task


@dataclass
class Outcome:
    task: Task
    trace: Trace
    score: Score

    def __repr__(self) -> str:
        return f"{self.task.id}: {self.score.call_fault or self.score.answer_fault or 'solved'}"


@dataclass
class Report:
    name: str
    outcomes: list[Outcome]
    not_run: int = 0  # tasks that the budget did not reach

    @property
    def solved(self) -> int:
        return sum(outcome.score.solved for outcome in self.outcomes)

    @property
    def interval(self) -> tuple[float, float]:
        return interval(self.solved, len(self.outcomes))

    @property
    def failures(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if not outcome.score.solved]

    @property
    def traces(self) -> list[Trace]:
        return [outcome.trace for outcome in self.outcomes]

    @property
    def causes(self) -> Counter[str]:
        return Counter((o.score.call_fault or o.score.answer_fault).partition(":")[0] for o in self.failures)

    @property
    def invented(self) -> int:
        """How many answers hold a figure from nowhere."""
        return sum(bool(outcome.score.invented) for outcome in self.outcomes)

    @property
    def tokens(self) -> int:
        return sum(trace.tokens for trace in self.traces)

    @property
    def seconds_per_solved(self) -> float:
        """All the time spent, that on failures included, over the tasks solved."""
        return sum(trace.latency_ms for trace in self.traces) / 1000 / self.solved if self.solved else math.inf

    def __repr__(self) -> str:
        low, high = self.interval
        parts = [f"{self.name}: {self.solved} of {len(self.outcomes)} solved ({low:.0%} to {high:.0%})"]
        parts += [f"{self.invented} with invented figures", f"{self.tokens:,} tokens"]
        parts += [f"{self.seconds_per_solved:.1f} s per solved task"] * bool(self.solved)
        return ", ".join(parts + [f"{self.not_run} not run (budget spent)"] * bool(self.not_run))


def interval(solved: int, total: int) -> tuple[float, float]:
    """Where the true rate probably lies: Wilson's 95% interval, which behaves on small samples."""
    if not total:
        return 0.0, 1.0
    z = 1.96
    middle, half = solved + z * z / 2, z * math.sqrt(solved * (total - solved) / total + z * z / 4)
    return max(0.0, (middle - half) / (total + z * z)), min(1.0, (middle + half) / (total + z * z))


def version_of(agent: Any) -> str:
    """A short name for what the agent sends. Change a prompt, a tool's description or the model, and it changes."""
    return _digest(agent.definition())


def evaluate(
    agent: Any,
    tasks: Iterable[Task],
    name: str = "agent",
    *,
    folder: str | Path | None = None,
    each: Budget | None = None,
    total: Budget | None = None,
    concurrency: int = 1,
    context: Any = None,
) -> Report:
    """Run and score every task. `each` limits one task, and `total` the whole evaluation.

    With a `folder`, each trace is saved as it finishes, and running again asks only what is missing.
    """
    if concurrency < 1:
        raise CourseError("concurrency must be at least 1.")
    tasks, done = list(tasks), dict[int, Outcome]()
    writes = [tool.name for tool in agent.tools.values() if not tool.read_only]
    setup = [version_of(agent), each and (each.steps, each.tokens, each.cost, each.prices), context]
    waiting, lock, stopping = iter(enumerate(tasks)), threading.Lock(), threading.Event()

    def work() -> None:
        while not stopping.is_set():
            with lock:
                number, task = next(waiting, (0, None))
            if task is None:
                return
            path = folder and Path(folder, f"{_digest([setup, task.id, task.question])}.json")
            if path and path.exists():
                trace = Trace.load(path)
            else:
                with total or nullcontext(), replace(each) if each else nullcontext():
                    trace = agent.run(task.question, context=context)
                if trace.stop_reason == "budget" and total and total.exhausted:
                    continue  # not this task's fault, so it is neither scored nor saved
                if path and trace.stop_reason != "model_error":  # an outage is tried again next time
                    trace.save(path)
            done[number] = Outcome(task, trace, score(task, trace, writes))

    try:
        helpers = [in_background(work) for _ in range(concurrency - 1)]
        work()
        for helper in helpers:
            helper.result()
    finally:
        stopping.set()
    return Report(name, [done[number] for number in sorted(done)], len(tasks) - len(done))


@dataclass
class Comparison:
    fixed: list[str]  # task ids
    broken: list[str]

    @property
    def p_value(self) -> float:
        """How often two equally good versions would differ this much (an exact two-sided sign test)."""
        changed, fewer = len(self.fixed) + len(self.broken), min(len(self.fixed), len(self.broken))
        return min(1.0, 2 * sum(math.comb(changed, k) for k in range(fewer + 1)) / 2**changed)

    def __repr__(self) -> str:
        fixed, broken = (", ".join(ids) or "none" for ids in (self.fixed, self.broken))
        return f"fixed: {fixed}\nbroken: {broken}\np = {self.p_value:.3f}"


def compare(before: Report, after: Report) -> Comparison:
    """Task by task, since two equal totals can hide a regression."""
    old, new = ({o.task.id: o.score.solved for o in report.outcomes} for report in (before, after))
    if old.keys() != new.keys():
        raise CourseError(f"Only one of the reports has the task {min(old.keys() ^ new.keys())}. Run both on one set.")
    return Comparison([id for id in old if new[id] > old[id]], [id for id in old if new[id] < old[id]])


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=repr).encode()).hexdigest()[:12]
