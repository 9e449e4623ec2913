"""Find the tool calls in a reply written with Hermes tags."""

import re
from dataclasses import dataclass, field
from typing import Any

from .loose_json import CutOff, Reader, Unreadable, loads

_THINK = "think|thinking|scratch_pad"
_TAG = re.compile(rf"<(/?)(tool_call|tool_response|{_THINK})>", re.IGNORECASE)
_THINK_END = re.compile(rf"</(?:{_THINK})>", re.IGNORECASE)
_CALL_END = re.compile(r"</tool_call>|\Z", re.IGNORECASE)
_OPENING = re.compile(r"\s*+(?:```\w*+\s*+)?(?=[{\[｛［]|<function=)")
_BETWEEN = re.compile(r"(?:[\s,，;}\]]|```(?:json)?)*?(?=[{｛\"'“<]|\[\s*+\{)|(?:[\s,，;}\]]|```)*+")
_FUNCTION = re.compile(r"<function=([^<>\s]++)>")
_PARAMETER = re.compile(r"\s*+<parameter=([^<>\s]++)>((?:(?!</?parameter[=>]).)*+)</parameter>", re.DOTALL)
_FUNCTION_END = re.compile(r"\s*+</function>")
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "input")


@dataclass
class Call:
    name: str
    arguments: dict[str, Any]
    id: str = field(default="", compare=False, repr=False)


@dataclass
class Parsed:
    calls: list[Call] = field(default_factory=list)  # exactly what may run
    problems: list[str] = field(default_factory=list)  # what the model must be told
    text: str = ""  # the prose, without calls, reasoning or invented results


def parse_tool_calls(text: str | None) -> Parsed:
    """Split a reply into calls, problems and prose. Never raises, and never completes a cut-off call."""
    text = text if isinstance(text, str) else ""
    parsed, prose, position = Parsed(), [], 0
    invented: Parsed | None = None  # collects whatever follows a <tool_response> the model made up
    last = {match[0].lower(): match.start() for match in _TAG.finditer(text)}
    while tag := _TAG.search(text, position):
        name, mentioned = tag[2].lower(), _is_mentioned(text, tag, last)
        if invented is None:
            prose.append(text[position : tag.end() if mentioned else tag.start()])
        position = tag.end()
        if mentioned:
            continue
        if tag[1] and name not in ("tool_call", "tool_response"):  # the template opened <think> for the model
            parsed, prose, invented = Parsed(), [], None
        elif tag[1]:
            if name == "tool_call" and not (parsed.calls or parsed.problems or invented):
                parsed.problems.append("A call was not run: it has no opening <tool_call> tag.")
        elif name == "tool_call":
            position = _read_tag(text, position, invented or parsed)
        elif name == "tool_response":
            if not (parsed.calls or parsed.problems):
                parsed.problems.append("Only a tool can give a result. Call one, or answer in plain text.")
            invented = invented or Parsed()
        else:
            end = _THINK_END.search(text, position)
            position = end.end() if end else len(text)
    parsed.text = "".join(prose if invented else [*prose, text[position:]]).strip()
    if parsed.calls:
        parsed.text = re.sub(r"```\w*+\s*+```|^``$", "", parsed.text).strip()  # the fence around a call
    parsed.problems = list(dict.fromkeys(parsed.problems))
    return parsed


def read_call(data: Any) -> Call:
    """One call from its JSON object, in any of the shapes models use."""
    if isinstance(data, dict) and isinstance(data.get("function"), dict):
        data = data["function"]
    if not isinstance(data, dict) or not isinstance(data.get("name"), str) or not data["name"].strip():
        raise Unreadable('it needs the form {"name": ..., "arguments": {...}}')
    keys = set(data) - {"name", "id", "type", "index"}
    if len(keys) > 1 or not keys <= set(_ARGUMENT_KEYS):
        raise Unreadable('every argument belongs inside "arguments"')
    arguments = data[keys.pop()] if keys else None
    for _ in range(2):  # arguments may be JSON inside a string, and that inside a string again
        if isinstance(arguments, str):
            arguments = loads(arguments) if arguments.strip() else None
    if arguments not in (None, []) and not isinstance(arguments, dict):
        raise Unreadable('"arguments" must be an object')
    return Call(data["name"].strip(), arguments or {})


def describe(fault: Unreadable) -> str:
    what = "was cut off" if isinstance(fault, CutOff) else "could not be read"
    return f"A call {what} and was not run: {fault}. Send the whole call again."


def _is_mentioned(text: str, tag: re.Match[str], last: dict[str, int]) -> bool:
    """Is the reply talking about this tag rather than using it?"""
    before, after = text[max(0, tag.start() - 40) : tag.start()], text[tag.end() : tag.end() + 400]
    name, in_sentence = tag[2].lower(), bool(before.rpartition("\n")[2].strip())
    if before[-1:] + after[:1] in ("``", '""', "''", "“”", "「」"):
        return True
    if name not in ("tool_call", "tool_response"):
        if tag[1]:
            return False
        return in_sentence and max(last.get(f"</{name}>", 0), last.get("<tool_call>", 0)) < tag.end()
    if tag[1]:
        return in_sentence and not before.rstrip().endswith(("}", "]", ">"))
    if in_sentence and before.endswith("`") and re.match(rf"[^\n`]*</{name}>`[^\n]*\w", after):
        return True  # an example in the middle of a sentence
    if _OPENING.match(text, tag.end()) or re.match(r"\s*(\Z|\n|[\w.]+[({]|\w+\s*\{|[\"'“]\w)", after, re.ASCII):
        return False
    following = _TAG.search(text, tag.end())
    if not following or following[0].lower() != f"</{name}>":
        return name == "tool_call" or following is None
    body = text[tag.end() : following.start()]
    as_a_word = in_sentence and before.endswith(" ") and body.startswith((" ", ","))
    return in_sentence and (as_a_word or body.strip(" `.…") in ("", "和", "与", "/"))


def _read_tag(text: str, position: int, parsed: Parsed) -> int:
    """Add what one <tool_call> holds to `parsed`, and return where the tag ends."""
    opening = _OPENING.match(text, position)
    reader = Reader(text, opening.end() if opening else position)
    try:
        if not opening:
            raise (
                Unreadable("the tag must hold a JSON object") if _TAG.search(text, position) else CutOff("it is empty")
            )
        while text.startswith(("{", "[", "｛", "［", "<function="), reader.position):
            value = _read_xml(reader) if text[reader.position] == "<" else reader.value()
            reader.position = _end(_BETWEEN.match(text, reader.position))
            if re.match(r"[\"'“]\w+[\"'”]\s*[:：]", text[reader.position : reader.position + 80]):
                raise Unreadable("a brace closes before the arguments end")
            for item in value if isinstance(value, list) else [value]:
                try:
                    parsed.calls.append(read_call(item))
                except Unreadable as fault:
                    parsed.problems.append(describe(fault))
    except Unreadable as fault:
        parsed.problems.append(describe(fault))
        if isinstance(fault, CutOff):
            return len(text)
        if text.startswith("<tool_call>", reader.token_start):  # abandoned for a new call
            return reader.token_start
        return _end(_CALL_END.search(text, reader.previous_start))
    closing = _CALL_END.match(text, reader.position)
    return closing.end() if closing else reader.position


def _read_xml(reader: Reader) -> dict[str, Any]:
    """Qwen's form: <function=name><parameter=key>value</parameter></function>."""
    function, arguments = _FUNCTION.match(reader.text, reader.position), {}
    position = function.end() if function else reader.position
    while parameter := _PARAMETER.match(reader.text, position):
        arguments[parameter[1]] = re.sub(r"\A\r?\n|\r?\n\Z", "", parameter[2])
        position = parameter.end()
    reader.token_start = reader.previous_start = position
    if not function or not (end := _FUNCTION_END.match(reader.text, position)):
        raise Unreadable("its <function> is not complete")
    reader.position = end.end()
    return {"name": function[1], "arguments": arguments}


def _end(match: re.Match[str] | None) -> int:
    assert match  # only used with patterns that always match
    return match.end()
