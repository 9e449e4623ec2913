"""Measure an agent on a fixed set of tasks."""

from ..budget import Budget
from .runner import Outcome, Report, compare, evaluate, interval, version_of
from .scoring import Score, score
from .tasks import Task, load_tasks

__all__ = [
    "Budget", "Outcome", "Report", "Score", "Task", "compare", "evaluate", "interval", "load_tasks", "score",
    "version_of",
]  # fmt: skip
