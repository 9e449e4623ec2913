"""Make a trace of what someone's own code has: a raw reply, a chat completion or a list of messages."""

import ast
import json
import re
from typing import Any

from pydantic import ValidationError
from pydantic_core import PydanticSerializationError, to_jsonable_python

from ..errors import CourseError, faults
from ..protocols import is_question, read_reply
from ..redact import redact, remember_variables
from ..tags import Call
from ..trace import Message, Trace

MAX_CHARACTERS, MAX_MESSAGES = 5_000_000, 2_000
FORMS = "Give a model's raw text, a chat completion, a list of messages, or a request with `messages`."


def to_trace(pasted: Any) -> Trace:
    """`pasted` is text (raw, JSON or a printed Python list), or the objects themselves, the SDK's included."""
    remember_variables()
    try:
        data = _read(pasted) if isinstance(pasted, str) else to_jsonable_python(pasted, exclude_none=True)
        return _trace(*_unpack(data))
    except ValidationError as error:
        raise CourseError(f"That is not a chat completion ({faults(error)}). {FORMS}") from None
    except (PydanticSerializationError, RecursionError):
        raise CourseError(f"That cannot be read as plain data. {FORMS}") from None


def _read(text: str) -> Any:
    if len(text) > MAX_CHARACTERS:
        raise CourseError(f"That is {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}.")
    if not re.match(r"\s*[\[{]", text) or not re.search(r"""["'](?:role|choices|error)["']\s*:""", text):
        return {"role": "assistant", "content": text}
    try:
        return json.loads(text)
    except ValueError as error:
        try:
            return to_jsonable_python(ast.literal_eval(text.strip()))
        except (ValueError, SyntaxError, TypeError, MemoryError):
            advice = "Copy all of it, or pass the object itself: paste_box(messages)."
            raise CourseError(f"That looks like JSON but cannot be read: {error}. {advice}") from None


def _unpack(data: Any) -> tuple[list[Message], Message, Message]:
    """The messages, the request's options, and what is known about the last reply."""
    options: Message = {}
    facts: Message = {}
    match data:
        case {"choices": [{"message": dict(message)} as choice, *_]}:
            usage = data["usage"] if isinstance(data.get("usage"), dict) else {}
            facts = {name: usage.get(name) for name in ("prompt_tokens", "completion_tokens")}
            facts |= {"finish_reason": choice.get("finish_reason"), "name": data.get("model") or ""}
            data = [message | {"role": "assistant"}]
        case {"messages": messages, **rest}:
            data, options = messages, {str(name): value for name, value in rest.items()}
        case {"role": _}:
            data = [data]
        case {"error": error}:
            raise CourseError(f"That is a server's error, not a reply: {redact(str(error))[:300]}")
    if not isinstance(data, list) or not data or not all(isinstance(m, dict) and "role" in m for m in data):
        raise CourseError(f"That holds no messages, or one with no role. {FORMS}")
    if len(data) > MAX_MESSAGES:
        raise CourseError(f"That is {len(data):,} messages, and the limit is {MAX_MESSAGES:,}.")
    for content in (message.get("content") or "" for message in data):
        parts = content if isinstance(content, list) else [{"text": content}]
        if not all(isinstance(part, dict) and isinstance(part.get("text", ""), str) for part in parts):
            raise CourseError("A message's content must be text, null or a list of parts.")
    if not isinstance(options.get("tools") or [], list):
        raise CourseError("The request's `tools` must be a list.")
    return [{"content": None} | message for message in data], options, facts


def _trace(messages: list[Message], options: Message, facts: Message) -> Trace:
    trace, waiting, answer = Trace(), list[Call](), ""

    def add(kind: str, **fields: Any) -> None:
        trace.add(kind, started_ms=0, **fields)

    def fault(name: str, message: str) -> None:
        add("error", name="history", error={"type": name, "message": message})

    def result(call: Call | None, text: str) -> None:
        if call is None:
            return fault("orphan_result", f"No call before this result asks for it: {text}")
        waiting[:] = [other for other in waiting if other is not call]
        spelled = {"name": call.name, "arguments": call.arguments}
        failed = re.match(r"""\s*(\{\s*["']error["']\s*:\s*["'{][^"'}]|\w*Error:|error:)""", text)
        error = {"type": "tool_error", "message": text} if failed else None
        add("tool", name=call.name, parsed_call=spelled, tool_result=text, error=error)

    for index, message in enumerate(messages):
        content, answer = message["content"], ""
        text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
        tagged = re.findall(r"(?s)<tool_response>(.*?)(?:</tool_response>|\Z)", text)
        if message["role"] == "assistant":
            for call in waiting:
                fault("unanswered_call", f"The call to {call.name} got no result. Most servers refuse such a history.")
            reply = read_reply(message, cut_off=facts.get("finish_reason") == "length")
            waiting = reply.calls
            calls = [{"name": c.name, "arguments": c.arguments} for c in waiting if c.id not in reply.unreadable]
            request = options | {"messages": messages[:index]}
            add("model", request=request, reply=message, calls=calls, source="pasted", **facts)
            answer = "" if waiting or reply.problems or facts.get("finish_reason") == "length" else reply.text
        elif message["role"] == "tool" and "tool_call_id" in message:
            result(next((call for call in waiting if call.id == message["tool_call_id"]), None), text)
        elif message["role"] == "tool" or (message["role"] == "user" and tagged):
            for found in tagged or [text]:
                result(waiting[0] if waiting else None, found.strip())
        elif is_question(message):
            trace.question = redact(text)
    trace.stop_reason = "answered" if answer else "no_answer"
    trace.answer = redact(answer) or "What was pasted ends before an answer."
    return trace
