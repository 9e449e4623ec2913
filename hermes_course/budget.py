"""A limit on what the model may be asked, shared by every agent that runs inside `with budget:`."""

import threading
from contextvars import ContextVar, Token
from dataclasses import dataclass, field
from typing import Self

from .errors import CourseError
from .failures import ModelError

active: ContextVar[tuple["Budget", ...]] = ContextVar("budgets", default=())


def join(*budgets: "Budget") -> Token[tuple["Budget", ...]]:
    """Put these in force, around those that already are. One that is there already must not count twice."""
    return active.set(tuple(dict.fromkeys((*budgets, *active.get()))))


@dataclass(eq=False)
class Budget:
    """Limits are checked before each request, so tokens and cost can overshoot by the requests under way."""

    steps: int | None = None  # requests to the model
    tokens: int | None = None
    cost: float | None = None  # in the currency of `prices`
    prices: tuple[float, float] = (0, 0)  # of a million prompt tokens, and of a million completion tokens
    spent: dict[str, float] = field(default_factory=lambda: {"steps": 0, "tokens": 0, "cost": 0}, init=False)
    _lock: threading.Lock = field(default_factory=threading.Lock, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if any(not limit >= 0 for limit in (self.steps, self.tokens, self.cost, *self.prices) if limit is not None):
            raise CourseError("A budget's limits and prices must be numbers from zero up. None means no limit.")
        if self.cost is not None and not any(self.prices):
            raise CourseError("A cost limit needs prices: Budget(cost=1, prices=(prompt, completion)), per million.")

    @property
    def exhausted(self) -> str | None:
        """The name of a limit that has been reached."""
        limits = {"steps": self.steps, "tokens": self.tokens, "cost": self.cost}
        return next((name for name, limit in limits.items() if limit is not None and self.spent[name] >= limit), None)

    def reserve(self) -> None:
        """Count one request, or refuse it."""
        with self._lock:
            if name := self.exhausted:
                raise ModelError("budget", f"The budget for {name} ({getattr(self, name):g}) is spent.")
            self.spent["steps"] += 1

    def charge(self, prompt_tokens: int, completion_tokens: int) -> None:
        with self._lock:
            self.spent["tokens"] += prompt_tokens + completion_tokens
            self.spent["cost"] += (prompt_tokens * self.prices[0] + completion_tokens * self.prices[1]) / 1e6

    def __enter__(self) -> Self:
        active.set((*active.get(), self))
        return self

    def __exit__(self, *error: object) -> None:
        active.set(active.get()[:-1])
