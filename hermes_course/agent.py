"""The agent: ask the model, run its calls, give it the results, and go round again."""

from collections import Counter
from collections.abc import Callable, Generator, Iterable
from typing import TYPE_CHECKING, Any

from .chat import Chat
from .errors import CourseError
from .failures import ModelError
from .loose_json import Unreadable, loads
from .memory import Conversation
from .protocols import PROTOCOLS, Reply, escape, response_tag
from .redact import redact
from .resilience import failure
from .run import Run, Steps, Stop, resume, spell
from .tags import read_call
from .tools import by_name
from .trace import Message, Step, Trace
from .window import estimate_tokens, fit

if TYPE_CHECKING:
    from openai import OpenAI

MAX_REPEATS = 3  # turns that bring the same call with the same result
NOT_RUN = failure("", "interrupted", "The run stopped before this call had a result.").text


class Agent:
    """A model with tools. An option left as None comes from hermes.yaml, or else has its default.

    protocol: "native" (the default) sends `tools`; "tags" puts them in the system prompt.
    max_steps: how many times one run may ask the model (8).
    window: the model's context size in tokens, when `connect()` does not know it.
    concurrency: how many read-only calls may run side by side.
    """

    def __init__(
        self,
        client: "OpenAI",
        model: str,
        tools: Iterable[Callable[..., Any]] = (),
        *,
        protocol: str | None = None,
        max_steps: int | None = None,
        system: str | None = None,
        request_options: dict[str, Any] | None = None,
        window: int | None = None,
        concurrency: int = 8,
        name: str = "agent",
    ) -> None:
        settings = getattr(client, "agent_settings", {})
        self.chat = Chat(client, model, settings.get("request_options", {}) | (request_options or {}))
        self.tools = by_name([tools] if callable(tools) else tools)
        self.protocol = protocol or settings.get("protocol", "native")
        self.max_steps = settings.get("max_steps", 8) if max_steps is None else max_steps
        self.system = settings.get("system", "") if system is None else system
        self.window = window or settings.get("window")
        self.concurrency, self.name = concurrency, name
        self.trace: Trace | None = None  # of the latest run; still here after the stop button
        if self.protocol not in PROTOCOLS or self.max_steps < 1 or concurrency < 1:
            raise CourseError('protocol must be "native" or "tags", and max_steps and concurrency at least 1.')
        if self.protocol == "native" and self.tools and "grammar" in self.chat.options:
            raise CourseError('llama.cpp takes a grammar or tools, not both. Use protocol="tags".')

    def loop(self, run: Run) -> Steps:
        history, seen = run.conversation.messages, Counter[tuple[str, str]]()
        for turn in range(self.max_steps):
            reply = yield from self._ask(run, first=turn == 0)
            history.append(reply.message)
            # Each call has a result from the start, so the history is valid wherever the run stops.
            history += [{"role": "tool", "tool_call_id": call.id, "content": NOT_RUN} for call in reply.calls]
            if not reply.calls and not reply.problems:
                return self._answer(run, reply)

            calls = [call for call in reply.calls if call.id not in reply.unreadable]
            results = yield from run.call_all(calls)
            yield from self._report_faults(run, reply)

            seen.update({(spell(call), result.text) for call, result in zip(calls, results, strict=True)})
            if repeated := next((call for (call, _), times in seen.items() if times >= MAX_REPEATS), None):
                raise Stop("repeated_call", f"The model kept calling {repeated} and getting the same result.")
        raise Stop("max_steps", f"There was no answer within max_steps={self.max_steps}.")

    def run(
        self,
        question: str,
        *,
        conversation: Conversation | None = None,
        context: Any = None,
        on_step: Callable[[Step], object] | None = None,
    ) -> Trace:
        """Answer one question. `context` says who is calling: tools can read it, the model cannot set it."""
        return self.start(question, conversation=conversation, context=context).finish(on_step)

    async def arun(self, question: str, *, on_step: Callable[[Step], object] | None = None, **options: Any) -> Trace:
        """`run` for async code, with the same options. Async tools share your event loop. Cancelling stops the run."""
        from .awaiting import finish

        return await finish(self.start(question, **options), on_step)

    def start(self, question: str, *, conversation: Conversation | None = None, context: Any = None) -> Run:
        """A run that has not moved yet. Each `next(run)` takes one step."""
        if not isinstance(question, str) or not question.strip():
            raise CourseError("The question must be text that is not empty.")
        conversation = Conversation() if conversation is None else conversation
        if not isinstance(conversation, Conversation):
            raise CourseError("conversation must be a Conversation. For a list, use Conversation(messages).")
        window = conversation.window or self.window
        trace = self.trace = Trace(question=redact(question), agent=self.name, protocol=self.protocol, window=window)
        run = Run(trace, self.tools, conversation, context, self.concurrency)
        run.loop = self._begin(run, question)
        return run

    def resume(self, trace: Trace, approve: bool = False, *, on_step: Callable[[Step], object] | None = None) -> Trace:
        """Continue a paused run. The call that is waiting runs only if `approve` is True."""
        return resume(trace, approve, on_step=on_step)

    def definition(self) -> dict[str, Any]:
        """Everything that shapes this agent's requests, as plain data."""
        names = ("protocol", "system", "max_steps", "window")
        tools = [[tool.schema, tool.read_only, tool.permission, tool.needs_approval] for tool in self.tools.values()]
        request = {"model": self.chat.model, "options": self.chat.options, "tools": tools}
        return {"class": type(self).__name__} | {name: getattr(self, name) for name in names} | request

    def _begin(self, run: Run, question: str) -> Steps:
        run.conversation.messages.append({"role": "user", "content": escape(question)})
        yield from run.conversation.prepare(self.chat, run.trace, self.system, [t.schema for t in self.tools.values()])
        return (yield from self.loop(run))

    def _ask(self, run: Run, first: bool) -> Generator[Step, None, Reply]:
        history, system = run.conversation.messages, run.conversation.system_prompt(self.system)
        schemas = [tool.schema for tool in self.tools.values()]
        options = self._apply_tool_choice(run, first)
        used_ids = [message["tool_call_id"] for message in history if message["role"] == "tool"]
        window, sent = run.trace.window, history
        if window:
            sent = fit(history, window - min(window // 5, 1024) - estimate_tokens([system, schemas]))
        for last_try in (False, True):
            if sent != history:
                note = f"Shortened the request from about {estimate_tokens(history)} to {estimate_tokens(sent)} tokens."
                yield run.trace.add("memory", name="trim", note=note)
            try:
                request = PROTOCOLS[self.protocol](system, sent, schemas) | options
                reply = yield from self.chat.ask(run.trace, request, used_ids)
            except ModelError as error:
                if last_try or error.type not in ("context_overflow", "empty_reply") or _halved(sent) == sent:
                    raise
            else:  # LM Studio reports an overflow by saying nothing
                if reply.calls or run.trace.steps[-1].model_raw or last_try or _halved(sent) == sent:
                    break
            sent = _halved(sent)
        if not reply.calls and self._is_bare_call(reply.text):
            reply.problems.append("A call was not run: it must be inside <tool_call> tags.")
        return reply

    def _apply_tool_choice(self, run: Run, first: bool) -> dict[str, Any]:
        """Force a call on the first turn only, or no answer could come. Ollama ignores the option, so enforce it."""
        choice = self.chat.options.get("tool_choice")
        forced = choice.get("function", {}).get("name") if first and isinstance(choice, dict) else None
        run.tools = {name: tool for name, tool in self.tools.items() if choice != "none" and forced in (None, name)}
        return {} if first or choice == "none" else {"tool_choice": None}

    def _is_bare_call(self, text: str) -> bool:
        try:
            data = loads(text.strip("`").removeprefix("json"))
            return read_call(data[0] if isinstance(data, list) and data else data).name in self.tools
        except Unreadable:
            return False

    def _report_faults(self, run: Run, reply: Reply) -> Steps:
        """Tell the model about the calls that could not be read."""
        for call in reply.calls:
            if call.id in reply.unreadable:
                yield from run.record(call, failure(call.name, "bad_call", reply.unreadable[call.id], True))
        if reply.problems:
            fault = failure("", "bad_call", " ".join(reply.problems[:3]), True)
            run.conversation.messages.append({"role": "user", "content": response_tag(escape(fault.text))})
            yield run.trace.add("error", name="parser", error=fault.error)

    def _answer(self, run: Run, reply: Reply) -> str:
        if run.trace.steps[-1].finish_reason == "length":
            raise Stop("cut_off", "The reply reached its token limit. Raise max_tokens, or ask for less.")
        if not reply.text:
            causes = "The server may have swallowed a tagged call (try the other protocol), or the context may be full."
            raise Stop("empty_reply", f"The model sent no answer. {causes}")
        return reply.text


def _halved(history: list[Message]) -> list[Message]:
    return fit(history, max(estimate_tokens(history) // 2, 500))
