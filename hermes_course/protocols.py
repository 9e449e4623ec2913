"""The two ways to put tools in a request, and the one way to read a reply.

History is always kept in the native form. With tags, it is rewritten on the way out.
"""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from .loose_json import Unreadable
from .tags import Call, describe, parse_tool_calls, read_call
from .trace import Message

INSTRUCTIONS = """You may call these functions:
<tools>
{schemas}
</tools>

To call a function, reply with:
<tool_call>
{{"name": <function-name>, "arguments": <args-json-object>}}
</tool_call>
After you get the result, do not call the function again: answer the user in plain text."""

_CONTROL = r"[|｜]|/?s>|(?:start|end)_of_turn>"
_TAGS = r"/?(?:tool_call|tool_response|tools|think)>"


def escape(text: str, *, tags: bool = True) -> str:
    """Stop text from acting as a tag or a chat-template token. Inside JSON it still means the same."""
    return re.sub(f"(?i)<(?={_CONTROL}|{_TAGS})" if tags else f"<(?={_CONTROL})", r"\\u003c", text)


def native_request(system: str, history: list[Message], schemas: list[Message]) -> Message:
    messages = [{"role": "system", "content": system}, *history] if system else list(history)
    return {"messages": messages, "tools": schemas} if schemas else {"messages": messages}


def tags_request(system: str, history: list[Message], schemas: list[Message]) -> Message:
    if schemas:
        listed = "\n".join(escape(json.dumps(schema["function"], ensure_ascii=False)) for schema in schemas)
        system = f"{system or 'You are a helpful assistant.'}\n\n{INSTRUCTIONS.format(schemas=listed)}"
    messages: list[Message] = []
    for message in history:
        if message["role"] == "tool":
            message = {"role": "user", "content": response_tag(message["content"])}
        elif calls := message.get("tool_calls"):
            parts = [message.get("content"), *(_call_tag(**call["function"]) for call in calls)]
            message = {key: value for key, value in message.items() if key != "tool_calls"}
            message["content"] = "\n".join(filter(None, parts))
        if messages and message["role"] == messages[-1]["role"] == "user":  # some templates insist on turns
            message = {"role": "user", "content": f"{messages.pop()['content']}\n{message['content']}"}
        messages.append(message)
    return native_request(system, messages, [])


PROTOCOLS = {"native": native_request, "tags": tags_request}


def response_tag(content: str) -> str:
    return f"<tool_response>\n{content}\n</tool_response>"


def _call_tag(name: str, arguments: str) -> str:
    return f'<tool_call>\n{{"name": {json.dumps(name, ensure_ascii=False)}, "arguments": {arguments}}}\n</tool_call>'


def is_question(message: Message) -> bool:
    """Did the user write this? Their text is escaped, so it never starts with a real tag."""
    return message["role"] == "user" and not str(message["content"]).startswith("<tool_response>")


@dataclass
class Reply:
    text: str
    calls: list[Call]  # each with an id, the unreadable native ones included
    unreadable: dict[str, str]  # call id -> why it must not run
    problems: list[str]  # faults in the text, which belong to no call id
    message: Message  # for the history: plain data that every server accepts back


def read_reply(raw: Message, used_ids: Collection[str] = (), cut_off: bool = False) -> Reply:
    """Read both protocols, whichever was asked for: servers leave tags in text, and parse them unasked."""
    content = raw.get("content") or raw.get("refusal") or ""
    if isinstance(content, list):
        content = "".join(part.get("text") or "" for part in content if isinstance(part, dict))
    content = str(content)
    parsed = parse_tool_calls(content)
    sent: list[Any] = raw["tool_calls"] if isinstance(raw.get("tool_calls"), list) else []
    if sent and re.search(r"<tool_response>\s*[{\[]", content) and not parsed.calls:
        sent = []  # the server found these calls after a result that the model made up
    entries = [entry if isinstance(entry, dict) else {} for entry in sent]
    entries = entries or [{"function": {"name": c.name, "arguments": c.arguments}} for c in parsed.calls]

    reply = Reply(parsed.text, [], {}, [] if sent else parsed.problems, {})
    taken, stored = set(used_ids), []
    for entry in entries:
        function = entry["function"] if isinstance(entry.get("function"), dict) else {}
        call_id, number = entry.get("id"), len(taken)
        while not call_id or not isinstance(call_id, str) or call_id in taken:
            call_id, number = f"call{number:05}", number + 1
        taken.add(call_id)
        try:
            if cut_off and entry is entries[-1] and not function.get("arguments") and sent:
                raise Unreadable("the reply ended before its arguments")
            call = read_call({"name": function.get("name"), "arguments": function.get("arguments")})
        except Unreadable as fault:
            call, reply.unreadable[call_id] = (
                Call(str(function.get("name") or "unknown"), {}),
                describe(fault),
            )
        call.id = call_id
        reply.calls.append(call)
        written = {
            "name": escape(call.name),
            "arguments": escape(json.dumps(call.arguments, ensure_ascii=False)),
        }
        # Other fields, such as Gemini's thought signature, go back as they came.
        stored.append(
            {k: v for k, v in entry.items() if k != "custom"} | {"id": call_id, "type": "function", "function": written}
        )

    kept = {key: value for key, value in raw.items() if value is not None and key != "tool_calls"}
    shown = content if reply.problems and not stored else parsed.text  # let the model see its own slip
    reply.message = kept | {"role": "assistant", "content": escape(shown, tags=False)}
    if stored:
        reply.message["tool_calls"] = stored
    return reply
