"""The record of a run: every request, reply, call and result, with its time."""

import json
import time
import uuid
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, PrivateAttr, ValidationError

from .errors import faults
from .files import damaged, load_json, save_json
from .redact import redact

Message = dict[str, Any]


class Step(BaseModel):
    """One thing that happened. A turn is a model step and the steps that follow from it."""

    kind: Literal["model", "tool", "error", "retry", "memory", "plan"]
    name: str = ""  # of the model, the tool or the event
    turn: int = 0
    started_ms: float = 0
    latency_ms: float = 0
    wait_ms: float = 0  # the pause before the next attempt
    note: str = ""
    error: dict[str, Any] | None = None  # type, message, retryable

    # A request is stored as its difference from the one before, so traces grow linearly.
    kept: int = 0  # how many leading messages it shares with that request
    new: list[Message] | None = None  # the messages after those
    options: dict[str, Any] | None = None  # model, tools, temperature...; None when unchanged
    reply: Message | None = None  # the assistant message as it arrived
    calls: list[dict[str, Any]] | None = None  # what was parsed from it
    finish_reason: str | None = None
    prompt_tokens: int | None = None  # None when the server did not say
    completion_tokens: int | None = None
    source: str | None = None  # recorded, local, endpoint or scripted

    parsed_call: dict[str, Any] | None = None  # name, arguments
    tool_result: str | None = None  # as the model reads it
    child: "Trace | None" = None  # the run of an agent used as this tool

    @property
    def label(self) -> str:
        """The kind, except that a tool that failed counts as an error."""
        return "error" if self.kind == "tool" and self.error else self.kind

    @property
    def model_raw(self) -> str:
        """The reply before parsing: its text, then any native calls as they were sent."""
        content, calls = (self.reply or {}).get("content"), (self.reply or {}).get("tool_calls")
        parts = [
            part if isinstance(part, str) else json.dumps(part, ensure_ascii=False) for part in (content, calls) if part
        ]
        return "\n".join(parts)

    def __str__(self) -> str:
        call = self.parsed_call
        detail = f"{call.get('arguments')} -> {self.tool_result}" if call else self.calls or self.model_raw or self.note
        return f"{self.label} {self.name}: {(self.error or {}).get('message') or detail}"[:300]

    __repr__ = __str__


class Trace(BaseModel):
    question: str = ""
    answer: str = ""  # for a run that failed, a sentence that says so
    stop_reason: str = "running"
    id: str = Field(default_factory=lambda: uuid.uuid4().hex[:12])  # shared with sub-agents
    agent: str = "agent"
    protocol: str = "native"
    window: int | None = None  # the model's context size in tokens, when known
    steps: list[Step] = []

    _origin: float = PrivateAttr(default_factory=time.perf_counter)
    _request: Message = PrivateAttr(default_factory=dict)
    _pausing: bool = False  # someone has asked the run to pause
    _paused: Any = None  # the run, while it waits to be resumed

    def clock(self) -> float:
        """Milliseconds into the run. A replayed reply counts for as long as it took when recorded."""
        return (time.perf_counter() - self._origin) * 1000

    def add(self, kind: str, *, request: Message | None = None, child: "Trace | None" = None, **fields: Any) -> Step:
        """Record a step. This is the one door into a trace, so keys are masked here."""
        if request is not None:
            fields |= self._difference(request)
        turn = (self.steps[-1].turn if self.steps else 0) + (kind == "model")
        defaults = {"kind": kind, "turn": turn, "started_ms": self.clock(), "child": child}
        step = Step(**defaults | redact(fields))
        self._origin -= max(0, step.started_ms + step.latency_ms - self.clock()) / 1000
        self.steps.append(step)
        return step

    def _difference(self, request: Message) -> dict[str, Any]:
        before, options = (
            self._request,
            {name: value for name, value in request.items() if name != "messages"},
        )
        messages, earlier = request["messages"], before.get("messages", [])
        shared = min(len(messages), len(earlier))
        kept = next((i for i in range(shared) if messages[i] != earlier[i]), shared)
        self._request = {"messages": list(messages), "options": options}
        return {
            "kept": kept,
            "new": messages[kept:],
            "options": None if options == before.get("options") else options,
        }

    def request(self, index: int) -> Message:
        """The whole request behind `steps[index]`: exactly what the model saw."""
        messages: list[Message] = []
        options: Message = {}
        for step in self.steps[: range(len(self.steps))[index] + 1]:
            if step.new is not None:
                messages[step.kept :] = step.new
                options = options if step.options is None else step.options
        return {**options, "messages": messages}

    def walk(self) -> list[Step]:
        """Every step, those of sub-agents included."""
        return [found for step in self.steps for found in (step, *(step.child.walk() if step.child else ()))]

    @property
    def calls(self) -> list[dict[str, Any]]:
        """The name and arguments of each call that got a result or an error, in order."""
        return [step.parsed_call for step in self.steps if step.kind == "tool" and step.parsed_call]

    @property
    def tokens(self) -> int:
        return sum((step.prompt_tokens or 0) + (step.completion_tokens or 0) for step in self.walk())

    @property
    def latency_ms(self) -> float:
        return max((step.started_ms + step.latency_ms for step in self.steps), default=0)

    @property
    def source(self) -> str:
        """Where the replies came from, such as "recorded" or "recorded + local"."""
        return " + ".join(dict.fromkeys(step.source for step in self.walk() if step.source))

    def save(self, path: str | Path) -> Path:
        return save_json(path, "trace", redact(self.model_dump(exclude_none=True)))

    @classmethod
    def load(cls, path: str | Path) -> Self:
        data = load_json(path, "trace")
        if missing := {"question", "stop_reason", "steps"} - set(data):
            raise damaged(path, "trace", f"it has no {min(missing)}")
        try:
            return cls.model_validate(redact(data))
        except ValidationError as error:
            raise damaged(path, "trace", faults(error)) from None

    def __str__(self) -> str:
        return "\n".join([f"question: {self.question}", *map(str, self.steps), f"{self.stop_reason}: {self.answer}"])

    def __repr__(self) -> str:
        return f"<Trace: {len(self.steps)} steps, {self.stop_reason}: {self.answer[:80]!r}>"

    def _repr_html_(self) -> str:
        from .views.html import trace_html

        return trace_html(self)
