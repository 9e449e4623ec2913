"""Find the tool calls in a reply written with Hermes tags.

When a reply can be read in two ways, nothing runs: asking again costs a turn, and a wrong call cannot be undone.
"""

import re
from dataclasses import dataclass, field
from typing import Any

from .loose_json import STRING, CutOff, Reader, Unreadable, loads

_THINK = ("think", "thinking", "scratch_pad")
_TAG = re.compile(rf"<(/?)(tool_call|tool_response|{'|'.join(_THINK)})>", re.IGNORECASE)
_HALF_TAG = re.compile(r"<(/?)tool_\w*+\Z")
_CALL_END = re.compile(r"</tool_call>", re.IGNORECASE)
_OPENING = re.compile(r"\s*+(?:```\w*+\s*+)?(?=[{\[｛［]|<function=)")
_FILLER = re.compile(r"(?:[\s,，;}\]｝］]|```(?:json)?)*+")  # between and after the values in a tag
_NEXT_VALUE = re.compile(r"[{｛]|[\[［]\s*+[{｛]|<function=")
_MORE_ARGUMENTS = re.compile(r"[\s}\]]*+(?:[,，]?\s*+[\"'“]|[,，]\s*+\w++\s*+[:：])")
# An escaped quote or an apostrophe opens no string. A string that never closes takes the rest of the reply.
_STRING_OR_TAG = re.compile(rf"""{_TAG.pattern}|(?<!\\)(?<!\w(?='))(?:{STRING}|["'“‘].*)""", re.IGNORECASE | re.DOTALL)
_FUNCTION = re.compile(r"<function=([^<>\s]++)>")
_PARAMETER = re.compile(r"\s*+<parameter=([^<>\s]++)>((?:(?!</?parameter[=>]).)*+)</parameter>", re.DOTALL)
_FUNCTION_END = re.compile(r"\s*+</function>")
_ARGUMENT_KEYS = {"arguments", "parameters", "args", "input"}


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
    last = _last_places(text)
    while tag := _TAG.search(text, position):
        closes, name, called = tag[1], tag[2].lower(), bool(parsed.calls or parsed.problems)
        mentioned = _is_mentioned(text, tag, last, called)
        if not invented:
            prose.append(text[position : tag.end() if mentioned else tag.start()])
        position = tag.end()
        if mentioned:
            continue
        if name in _THINK and closes:  # the template opened <think> for the model, so all of that was a draft
            parsed, prose, invented = Parsed(), [], None
        elif name in _THINK:
            end = re.compile(f"</{name}>", re.IGNORECASE).search(text, position)
            position = end.end() if end else len(text)
        elif name == "tool_call" and not closes:
            position = _read_tag(text, position, invented or parsed)
        elif name == "tool_call" and not called:
            parsed.problems.append("A call was not run: it has no opening <tool_call> tag.")
        elif name == "tool_response" and not closes:
            if not called:
                parsed.problems.append("Only a tool can give a result. Call one, or answer in plain text.")
            invented = invented or Parsed()
    if not invented:
        half = _HALF_TAG.search(text, position)
        prose.append(text[position : half.start() if half else None])
        if half and not half[1] and "<tool_call".startswith(half[0]):
            parsed.problems.append(describe(CutOff("it ends inside the opening tag")))
    parsed.text = "".join(prose).strip()
    if parsed.calls:
        parsed.text = re.sub(r"```\w*+\s*+```|\A`++\w*+\Z", "", parsed.text).strip()  # the fence around a call
    parsed.problems = list(dict.fromkeys(parsed.problems))
    return parsed


def read_call(data: Any) -> Call:
    """One call from its JSON object, in any of the shapes models use."""
    if isinstance(data, dict) and isinstance(data.get("function"), dict):
        if data.keys() - {"function", "id", "type", "index"}:
            raise Unreadable('the name and arguments belong inside "function"')
        data = data["function"]
    if not isinstance(data, dict) or not isinstance(data.get("name"), str) or not data["name"].strip():
        raise Unreadable('it needs the form {"name": ..., "arguments": {...}}')
    keys = data.keys() - {"name"}
    if data.get("type") in ("function", "function_call", "tool_call", "tool_use"):
        keys -= {"type"}
    if keys & _ARGUMENT_KEYS:  # with no arguments beside it, "id" may be a misplaced argument
        keys -= {"id", "index"}
    if len(keys) > 1 or not keys <= _ARGUMENT_KEYS:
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


def _read_tag(text: str, start: int, parsed: Parsed) -> int:
    """Add what one <tool_call> holds to `parsed`, and return where the tag ends."""
    reader = Reader(text, start)
    try:
        if not (opening := _OPENING.match(text, start)):
            raise Unreadable("the tag must hold a JSON object") if _TAG.search(text, start) else CutOff("it is empty")
        reader.position = opening.end()
        _add(_read_value(reader), parsed)
        while _NEXT_VALUE.match(text, reader.position):
            _add(_read_value(reader), parsed)
    except Unreadable as fault:
        parsed.problems.append(describe(fault))
        end = len(text) if isinstance(fault, CutOff) else _skip_broken(reader)
        if _ends_reasoning(text[start:end]):
            parsed.calls.clear()
        return end
    closing = _CALL_END.match(text, reader.position)
    return closing.end() if closing else reader.position


def _read_value(reader: Reader) -> Any:
    """The next value in a tag, if what follows shows that it really ended there."""
    text = reader.text
    value = _read_xml(reader) if text[reader.position] == "<" else reader.value()
    end, filler = reader.position, _FILLER.match(text, reader.position)
    reader.position = filler.end() if filler else end
    if _NEXT_VALUE.match(text, reader.position):
        # {"name": "refund"} {"amount": 5} is one call written in two pieces, not a call without arguments.
        only_a_name = isinstance(value, dict) and value.keys() == {"name"}
        stray = only_a_name and not re.match(r"\W+name\b", text[reader.position : reader.position + 80])
    else:
        tag = _TAG.search(text, reader.position)
        inside = text[reader.position : tag.start()] if tag and tag[1] else ""
        stray = bool(_MORE_ARGUMENTS.match(text, end)) or "}" in inside
    if stray:
        raise Unreadable("a brace closes before the arguments end")
    return value


def _add(value: Any, parsed: Parsed) -> None:
    for item in value if isinstance(value, list) else [value]:
        try:
            parsed.calls.append(read_call(item))
        except Unreadable as fault:
            parsed.problems.append(describe(fault))


def _read_xml(reader: Reader) -> dict[str, Any]:
    """Qwen's form: <function=name><parameter=key>value</parameter></function>."""
    text, function = reader.text, _FUNCTION.match(reader.text, reader.position)
    position, pairs = function.end() if function else reader.position, []
    while parameter := _PARAMETER.match(text, position):
        pairs.append((parameter[1], re.sub(r"\A\r?\n|\r?\n\Z", "", parameter[2])))
        position = parameter.end()
    reader.token_start = reader.previous_start = position
    if not function or not (end := _FUNCTION_END.match(text, position)):
        # Values have no quotes here, so nothing shows where an unclosed one ends.
        fault = Unreadable if _CALL_END.match(text[position : position + 80].lstrip()) else CutOff
        raise fault("its <function> is not complete")
    if len(dict(pairs)) < len(set(pairs)):
        raise Unreadable("it gives two values for one parameter")
    reader.position = end.end()
    return {"name": function[1], "arguments": dict(pairs)}


def _skip_broken(reader: Reader) -> int:
    """Where a call that could not be read ends. A tag inside one of its strings is still only text."""
    text = reader.text
    for piece in _STRING_OR_TAG.finditer(text, reader.previous_start):
        if _CALL_END.fullmatch(piece[0]):
            return piece.end()
        if piece[2]:
            abandoned = piece.start() == reader.token_start or text[piece.start() - 1] == "\n"
            if abandoned or piece[2].lower() != "tool_call":
                return piece.start()
        elif piece[0][:-1].rstrip().endswith("{") and (end := _CALL_END.search(piece[0])):
            return piece.start() + end.end()  # a quote is missing, so this string ran on into the next tag
    return len(text)


def _ends_reasoning(broken: str) -> bool:
    """Does a broken call hide a lone </think>? Then the calls before it may be drafts."""
    tags = [tag for tag in _TAG.finditer(broken) if tag[2].lower() in _THINK]
    return bool(tags and tags[0][1])


def _last_places(text: str) -> dict[str, int]:
    """Where each closing tag occurs for the last time, and under "call", where the last call starts."""
    last = {}
    for tag in _TAG.finditer(text):
        is_call = tag[0].lower() == "<tool_call>" and _OPENING.match(text, tag.end())
        last["call" if is_call else tag[0].lower()] = tag.start()
    return last


def _is_mentioned(text: str, tag: re.Match[str], last: dict[str, int], called: bool) -> bool:
    """Is the reply talking about this tag rather than using it?"""
    before, after = text[max(0, tag.start() - 40) : tag.start()], text[tag.end() : tag.end() + 400]
    closes, name = tag[1], tag[2].lower()
    in_sentence = bool(before.rpartition("\n")[2].strip())
    call_follows = last.get("call", -1) >= tag.end()
    if before[-1:] + after[:1] in ("``", '""', "''", "“”", "「」"):
        return True
    if name in _THINK:
        return in_sentence and not closes and not call_follows and last.get(f"</{name}>", -1) < tag.end()
    if closes:
        return (after[:1] == "`" and not called) or (in_sentence and not before.rstrip().endswith(("}", "]", ">")))
    if before.endswith("`") and re.match(rf"[^\n`]*</{name}>`[^\n]*\w", after):
        return True  # a whole example in backticks, and the sentence goes on
    if _OPENING.match(text, tag.end()) or re.match(r"\s*(\Z|\n|[\w.]+[({]|\w+\s*\{|[\"'“]\w)", after, re.ASCII):
        return False  # JSON follows, or an attempt at it
    if name == "tool_response" and called:
        return False
    following = _TAG.search(text, tag.end())
    if not following or following[0].lower() != f"</{name}>":
        return name == "tool_call" or not call_follows
    body = text[tag.end() : following.start()]
    if body.strip(" `.…") in ("", "and", "和", "与", "/"):  # "between <tool_call> and </tool_call>"
        return in_sentence
    as_a_word = in_sentence and before.endswith(" ") and body.startswith((" ", ","))
    return as_a_word and not (name == "tool_response" and call_follows)
