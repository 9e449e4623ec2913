"""Read the almost-JSON that models write, without guessing.

Repair libraries close whatever is open, so `{"amount": 10` becomes a call for 10 when the model
was writing 1000. This reader forgives spelling (quotes, commas, Python's True) and nothing else.
"""

import json
import math
import re
from typing import Any

MAX_DEPTH = 100

STRING = r""""(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|“(?:[^“”]++|“[^“”]*+”)*+”|‘[^‘’]*+’"""

_TOKEN = re.compile(rf"\s*+({STRING}|[\w.+-]++|</tool_call>|.|\Z)", re.DOTALL)
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_ESCAPE = re.compile(r'\\(u[0-9a-fA-F]{4}|.)|"', re.DOTALL)
_WORDS = {"true": True, "false": False, "null": None, "True": True, "False": False, "None": None}
_FULL_WIDTH = dict(zip("：，｛｝［］", ":,{}[]", strict=True))
_QUOTES = ('"', "'", "“", "‘")


class Unreadable(ValueError):
    """The text is not one whole, unambiguous value."""


class CutOff(Unreadable):
    """The text ends before the value does."""


class Reader:
    """Reads values from `text`, starting at `position`, in one pass."""

    def __init__(self, text: str, position: int = 0) -> None:
        self.text, self.position = text, position
        self.token_start = self.previous_start = position

    def take(self) -> str:
        match = _TOKEN.match(self.text, self.position)
        assert match  # the pattern matches any character, and the end
        self.previous_start, self.token_start, self.position = self.token_start, match.start(1), match.end()
        if not match[1] or match[1] in _QUOTES:
            raise CutOff("it ends before the JSON is complete")
        return _FULL_WIDTH.get(match[1], match[1])

    def value(self, token: str = "", depth: int = 0) -> Any:
        token = token or self.take()
        if depth > MAX_DEPTH:
            raise Unreadable(f"it is nested more than {MAX_DEPTH} deep")
        if token == "{":
            return self._object(depth)
        if token == "[":
            return self._array(depth)
        if token.startswith(_QUOTES):
            return _string(token[1:-1])
        if token in _WORDS:
            return _WORDS[token]
        if _NUMBER.fullmatch(token) and math.isfinite(float(token)):
            return json.loads(token)
        raise self._unexpected(token)

    def _object(self, depth: int) -> dict[str, Any]:
        found: dict[str, Any] = {}
        while (token := self.take()) != "}":
            key = token if token.isidentifier() else self.value(token, depth + 1)
            if not isinstance(key, str) or self.take() != ":":
                raise Unreadable("each value needs a name and a colon before it")
            value = self.value(depth=depth + 1)
            if found.setdefault(key, value) != value:
                raise Unreadable(f"it gives two values for {key[:40]!r}")
            token = self.take()
            whole = isinstance(value, dict) or (isinstance(value, str) and len(found) > 1)
            if token == "</tool_call>" and depth == 0 and whole:
                self.position = self.token_start  # arguments and tag both closed: only the last brace is missing
                break
            if token == "}":
                break
            if token != ",":
                raise self._unexpected(token)
        return found

    def _array(self, depth: int) -> list[Any]:
        found = []
        while (token := self.take()) != "]":
            found.append(self.value(token, depth + 1))
            if (token := self.take()) == "]":
                break
            if token != ",":
                raise self._unexpected(token)
        return found

    def _unexpected(self, token: str) -> Unreadable:
        return Unreadable(f"the JSON breaks at {token[:20]!r}")


def loads(text: str) -> Any:
    """The one value in `text`, or `Unreadable`."""
    reader = Reader(text)
    value = reader.value()
    if text[reader.position :].strip():
        raise Unreadable("there is more text after the JSON")
    return value


def _string(body: str) -> str:
    """The text between a pair of quotes, with its escapes read."""
    if "\\" not in body:
        return body
    escapes = {escape for escape in _ESCAPE.findall(body) if len(escape) == 1}
    # One backslash that JSON does not know shows that the model did not escape: a path or a pattern.
    literal = bool(escapes - set("\"'\\/bfnrt"))
    maybe_a_line_break = escapes & set("nrt") and not re.search(r"\b[A-Za-z]:\\", body)
    maybe_a_network_path = re.match(r"\\\\[\w.-]{2,}+\\\w", body)
    if literal and (maybe_a_line_break or maybe_a_network_path):
        raise Unreadable("a backslash in it could be read in two ways; write each one as \\\\")

    def respell(match: re.Match[str]) -> str:
        if match[1] in (None, '"'):
            return '\\"'
        if match[1] == "'":
            return "'"
        return "\\" + match[0] if literal and match[1] != "\\" and len(match[1]) == 1 else match[0]

    return json.loads(f'"{_ESCAPE.sub(respell, body)}"', strict=False)
