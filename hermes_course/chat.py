"""One request to the model, with its retries, recorded in a trace."""

import random
import time
from collections.abc import Collection, Generator
from typing import TYPE_CHECKING, Any

from . import budget
from .errors import CourseError
from .failures import ModelError, from_exception, from_status
from .protocols import Reply, read_reply
from .redact import remember, remember_variables
from .trace import Message, Step, Trace
from .window import estimate_tokens

if TYPE_CHECKING:
    from openai import OpenAI

_HTTP_OPTIONS = {"extra_headers": "headers", "extra_query": "params", "timeout": "timeout"}


class Chat:
    """A client, a model and the options that go with every request."""

    def __init__(self, client: "OpenAI", model: str, options: dict[str, Any] | None = None) -> None:
        import openai

        if not isinstance(client, openai.OpenAI):
            raise CourseError("The first argument must be an openai.OpenAI client. Try Agent(*connect(), ...).")
        self.client, self.model = client, model
        given = {
            name: value for name, value in (options or {}).items() if value is not None and value is not openai.omit
        }
        self.http: Any = {key: given.pop(name) for name, key in _HTTP_OPTIONS.items() if name in given}
        self.http["max_retries"] = 0  # we retry here instead, where the trace shows it and quota errors stop
        self.options = given.pop("extra_body", {}) | given
        if taken := self.options.keys() & {"messages", "tools", "stream"}:
            raise CourseError(f"The agent sets {min(taken)} itself. Remove it from request_options.")
        remember(client.api_key)
        remember_variables()

    def ask(self, trace: Trace, request: Message, used_ids: Collection[str] = ()) -> Generator[Step, None, Reply]:
        """Yield a step for each attempt and return the reply, or raise `ModelError`."""
        body, attempt, budgets = self._body(request), 0, budget.active.get()
        for limit in reversed(budgets):
            limit.reserve()
        while True:
            started = trace.clock()
            try:
                data = self._post(body)
                break
            except ModelError as error:
                attempt += 1
                again = error.retryable and attempt <= self.client.max_retries
                wait = error.wait if error.wait is not None else random.uniform(0.25, 0.5) * 2 ** (attempt - 1)
                yield trace.add(
                    "retry" if again else "error", name=self.model, request=body, started_ms=started,
                    latency_ms=trace.clock() - started, wait_ms=wait * 1000 * again,
                    error={"type": error.type, "message": str(error), "retryable": error.retryable},
                )  # fmt: skip
                if not again:
                    raise
                time.sleep(wait)
        choice, origin = data["choices"][0], data.get("hermes_course") or {}
        counts = data["usage"] if isinstance(data.get("usage"), dict) else {}
        usage = {name: count for name, count in counts.items() if isinstance(count, int)}
        for limit in budgets:  # a server that does not count tokens must not make them free
            prompt = usage.get("prompt_tokens") or estimate_tokens(body)
            limit.charge(prompt, usage.get("completion_tokens") or estimate_tokens(choice["message"]))
        reply = read_reply(choice["message"], used_ids, choice.get("finish_reason") == "length")
        yield trace.add(
            "model", name=origin.get("model", self.model), request=body, reply=choice["message"],
            calls=[{"name": c.name, "arguments": c.arguments} for c in reply.calls if c.id not in reply.unreadable],
            finish_reason=choice.get("finish_reason"), source=origin.get("source", "endpoint"),
            prompt_tokens=usage.get("prompt_tokens"), completion_tokens=usage.get("completion_tokens"),
            started_ms=started, latency_ms=origin.get("latency_ms", trace.clock() - started),
        )  # fmt: skip
        return reply

    def _body(self, request: Message) -> Message:
        body = {
            name: value for name, value in ({"model": self.model} | self.options | request).items() if value is not None
        }
        if "tools" not in body:
            body = {name: value for name, value in body.items() if name not in ("tool_choice", "parallel_tool_calls")}
        # OpenAI's reasoning models refuse the old name; Ollama ignores the new one.
        names = ["max_tokens", "max_completion_tokens"]
        wanted = names.pop(self.client.base_url.host.endswith((".openai.com", ".openai.azure.com")))
        if names[0] in body:
            body[wanted] = body.pop(names[0])
        return body

    def _post(self, body: Message) -> Message:
        """What `client.chat.completions.create` sends, without its walk over every message of the history."""
        import openai

        where = self.client.base_url.netloc.decode()
        try:
            data: Any = self.client.post("/chat/completions", body=body, cast_to=object, options=self.http)
        except (openai.OpenAIError, CourseError) as error:
            raise from_exception(error, self.client.base_url) from None
        except UnicodeEncodeError:
            raise ModelError("bad_request", "The request holds half of a character. Check the text you gave.") from None
        except ValueError:  # called JSON, and is not
            data = None
        if not isinstance(data, dict):
            raise ModelError(
                "bad_reply",
                f"{where} did not send a chat completion. Check OPENAI_BASE_URL (most end in /v1).",
            )
        choices = data.get("choices")
        choice = choices[0] if isinstance(choices, list) and choices and isinstance(choices[0], dict) else {}
        if reported := data.get("error") or choice.get("error"):  # OpenRouter sends errors with status 200
            code = str(reported.get("code")) if isinstance(reported, dict) else ""
            raise from_status(int(code) if code.isdigit() else 400, reported, where)
        if not isinstance(choice.get("message"), dict):
            advice = "The request may be too long for the model's context; see the server's log."
            raise ModelError("empty_reply", f"{where} sent a reply with no message. {advice}")
        return data
