"""`PlanningAgent`: the same runs, tools and traces as `Agent`, with another loop."""

from typing import Any

from ..agent import Agent
from ..failures import ModelError
from ..run import Run, Steps, Stop
from ..trace import Trace
from . import prompts
from .task import Task


class PlanningAgent(Agent):
    """Takes `Agent`'s options but `protocol`, and these:

    constrained: send a grammar with each request. It turns itself off if the server refuses one.
    patience: how many plans in a row may find nothing before the agent gives up. 1 never plans again.
    """

    def __init__(self, *args: Any, constrained: bool = True, patience: int = 5, **options: Any) -> None:
        super().__init__(*args, **options)
        self.constrained, self.patience, self.protocol = constrained, patience, "plan"
        self.grammar_refused = False

    def loop(self, run: Run) -> Steps:
        task = Task(self, run)
        try:
            answer = yield from task.solve()
        except (Stop, ModelError) as stop:
            yield run.trace.add("plan", name="error", note=str(stop))
            if writes := task.writes():  # a failure must not hide what was changed before it
                raise Stop(stop.reason, f"{stop} Already done: {', '.join(writes)}.") from None
            raise
        yield run.trace.add("plan", name="finished")
        return answer

    def pause(self, trace: Trace | None = None) -> None:
        """Stop a run (the latest, if none is named) at its next change of state. `resume(trace)` continues it."""
        if chosen := trace or self.trace:
            chosen._pausing = True

    def definition(self) -> dict[str, Any]:
        worded = {name: value for name, value in vars(prompts).items() if name.isupper()}
        return super().definition() | {"constrained": self.constrained, "patience": self.patience, "prompts": worded}
