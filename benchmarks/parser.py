"""How many of the test replies the tag parser reads right, and how its time grows. Run: python benchmarks/parser.py"""

import json
import re
import time
from dataclasses import asdict
from pathlib import Path

from hermes_course import parse_tool_calls

CASES = Path(__file__).parent.parent / "tests" / "cases" / "tool_calls.jsonl"
CALL = '{"name": "note", "arguments": {"text": "hello"}}'
OPEN = '<tool_call>{"name": "note", "arguments": {"text": '

# A shape is how the reply starts, what is repeated to fill it, and how it ends.
SHAPES = {
    "prose": ("", "Plain words. ", ""),
    "whole calls": ("", f"<tool_call>{CALL}</tool_call>\n", ""),
    "one long value": (OPEN + '"', "word\\n", '"}}</tool_call>'),
    "one long array": (OPEN + "[", "12345, ", "]}}</tool_call>"),
    "objects in one tag": ("<tool_call>", '{"name": "now"} ', "</tool_call>"),
    "unclosed calls": ("", f"<tool_call>{CALL} and ", ""),
    "unclosed <tool_call>": ("", "<tool_call>", ""),
    "unclosed <tool_call>{": ("", "<tool_call>{", ""),
    "unclosed <tool_call> in prose": ("", "a <tool_call> tag ", ""),
    "unclosed <tool_response>": ("", "<tool_response>", ""),
    "unclosed <think>": ("", "<think>", ""),
    "unclosed <think> in prose": ("", "a <think> tag ", ""),
    "unclosed <function>": ("", "<tool_call><function=f></tool_call>", ""),
    "unclosed <parameter>": ("<tool_call><function=f>", "<parameter=p>", ""),
    "closing tags": ("", "</think></tool_call></tool_response>", ""),
    "half tags": ("", "<tool_", ""),
    "double quotes": ("", '<tool_call>{"a": "', ""),
    "single quotes": ("", "<tool_call>{'a': '</tool_call>", ""),
    "curly quotes": ("", "<tool_call>{oops “a</tool_call>", ""),
    "escaped quotes": (OPEN + '"', '</tool_call><tool_call>{\\"', '{"name'),
    "only quotes": ("<tool_call>{", '"', ""),
    "backslashes": (OPEN + '"', "\\d\\\\", '"}}'),
    "spaces after the tag": ("<tool_call>", " ", "x"),
    "spaces in a call": (OPEN, " \n", ""),
    "spaces after a call": (f"<tool_call>{CALL}", " ", "x"),
    "fences in a tag": (f"<tool_call>{CALL}", "```\n", "x"),
    "fences in prose": (f"<tool_call>{CALL}</tool_call>", "```a ", ""),
    "backticks": (f"<tool_call>{CALL}</tool_call>", "`", "!"),
    "examples in backticks": ("", "`<tool_call>a</tool_call>` ", ""),
    "opening braces": ("<tool_call>", '{"a":', ""),
    "opening brackets": ("<tool_call>", "[", ""),
    "closing braces": (f"<tool_call>{CALL}", "}", "x"),
    "digits": (OPEN, "9", "}}"),
}


def reply(shape: str, size: int) -> str:
    start, middle, end = SHAPES[shape]
    return start + middle * (size // len(middle)) + end


def by_regex(text: str) -> tuple[list, bool]:
    """The usual first parser. An exception counts as reporting a problem."""
    try:
        return [json.loads(body) for body in re.findall(r"<tool_call>(.*?)</tool_call>", text, re.DOTALL)], False
    except ValueError:
        return [], True


def by_package(text: str) -> tuple[list, bool]:
    parsed = parse_tool_calls(text)
    return [{key: asdict(call)[key] for key in ("name", "arguments")} for call in parsed.calls], bool(parsed.problems)


def milliseconds(text: str) -> float:
    started = time.process_time()
    parse_tool_calls(text)
    return (time.process_time() - started) * 1000


def main() -> None:
    cases = [json.loads(line) for line in CASES.read_text(encoding="utf-8").splitlines()]
    for name, parse in {"regex and json.loads": by_regex, "parse_tool_calls": by_package}.items():
        right = sum(parse(case["text"]) == (case["calls"], case["problem"]) for case in cases)
        print(f"{name}: {right} of {len(cases)} replies right")
    print(f"\n{'CPU milliseconds':32}{'100 kB':>8}{'1 MB':>8}")
    for shape in SHAPES:
        print(f"{shape:32}{milliseconds(reply(shape, 100_000)):8.0f}{milliseconds(reply(shape, 1_000_000)):8.0f}")


if __name__ == "__main__":
    main()
