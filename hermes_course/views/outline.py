"""A trace as one flat list, with the steps of each sub-agent after the call that started it."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..errors import CourseError
from ..trace import Step, Trace


@dataclass
class Place:
    trace: Trace  # the run, or the sub-agent's run, that the step belongs to
    path: tuple[int, ...]  # (1, 0) is steps[1].child.steps[0]
    started_ms: float  # on the clock of the outermost run

    @property
    def step(self) -> Step:
        return self.trace.steps[self.path[-1]]

    @property
    def number(self) -> str:
        return ".".join(map(str, self.path))


def outline(trace: Trace, path: tuple[int, ...] = (), offset_ms: float = 0) -> list[Place]:
    places = []
    for index, step in enumerate(checked(trace).steps):
        places.append(place := Place(trace, (*path, index), offset_ms + step.started_ms))
        if step.child:
            places += outline(step.child, place.path, place.started_ms)
    return places


def checked(trace: Trace) -> Trace:
    if not isinstance(trace, Trace):
        advice = "Pass what agent.run(...) returned, Trace.load(path) or to_trace(messages)."
        raise CourseError(f"This view needs a Trace, not {type(trace).__name__}. {advice}")
    return trace


def several(traces: Trace | Iterable[Trace]) -> list[Trace]:
    if isinstance(traces, Trace | str) or not isinstance(traces, Iterable):
        return [checked(traces)]
    if not (found := [checked(trace) for trace in traces]):
        raise CourseError("There is nothing to draw: the list of traces is empty.")
    return found


def origin(*traces: Trace) -> str:
    """Where the replies came from, and so what the times mean."""
    sources = list(dict.fromkeys(step.source for trace in traces for step in trace.walk() if step.source))
    when = ", timed when recorded" if "recorded" in sources else ""
    return f"{' + '.join(sources)} replies{when}" if sources else "no replies"
