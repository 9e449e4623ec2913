"""Checks for Day 4."""

import copy
import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from ..exercises import attempt, exercise, expect, require


@exercise("4.1", "whats_new")
def finds_what_is_new(whats_new: Any) -> None:
    def messages(words: str) -> list[dict[str, str]]:
        return [{"role": "user", "content": word} for word in words.split()]

    for before, after, new, hint in [
        ("hi", "hi call result", "call result", "Return the messages that follow the shared start."),
        ("", "hi", "hi", "On the first turn everything is new."),
        ("hi call", "hi call", "", "When nothing was added, nothing is new."),
        ("hi call result", "hi call result call result", "call result", "A message that repeats is still new."),
        ("hi call result", "hi edited result more", "edited result more", "Start at the first message that differs."),
        ("hi call result", "hi", "", "`after` can be the shorter list."),
    ]:
        given = f"messages with the contents before={before.split()}, after={after.split()}"
        got = attempt(partial(whats_new, messages(before), messages(after)), given=given, expected="a list", hint=hint)
        expect(got, messages(new), given=given, hint=hint)


@exercise("4.2", "causes")
def names_the_causes(causes: Any) -> None:
    for name, right, hint in [
        ("a", ("settings", 0), "Why does the reply stop where it does? Read finish_reason, then the options."),
        ("b", ("model", 0), "The tool honestly said that it had no data. Who chose the city it was asked about?"),
        ("c", ("tool", 1), "Run the sandbox for the same city. Which step first disagrees with it?"),
    ]:
        got = causes.get(name) if isinstance(causes, dict) else causes
        shaped = isinstance(causes, dict) and isinstance(got, tuple | list) and len(got) == 2
        check = partial(require, given=f"trace {name}", got=got)
        check(shaped, expected="a cause and a step", hint='Use the form {"a": ("model", 4), "b": ..., "c": ...}.')
        assert got
        check(str(got[0]).lower() == right[0], expected="another cause", hint=hint)
        check(got[1] == right[1], expected="this cause, at another step", hint="Give the earliest. Steps count from 0.")


@exercise("4.3", "log_line")
def logs_safely(log_line: Any) -> None:
    key = "QZ7-made-up-key-0123456789"
    for text, hint in [
        ('two\nlines, "quoted"', "Let json.dumps do the escaping, with no indent."),
        (f"401 for {key}, again {key}", "Replace the key wherever it occurs, in every string."),
        ("x" * 5000, "Cut each string to 200 characters. Cutting the finished line would break its JSON."),
        ("x" * 188 + key, "Mask the key before you cut, or half of it is left."),
        ("北京：晴", "Pass ensure_ascii=False."),
    ]:
        step = {"turn": 2, "latency_ms": 1.5, "note": text, "tool_result": text}
        given, passed = f"key={key!r}, and a step whose strings are {text[:220]!r}", copy.deepcopy(step)
        line = attempt(partial(log_line, passed, key), given=given, expected="a line of JSON")
        check = partial(require, given=given, got=line, hint=hint)
        check(
            isinstance(line, str) and "\n" not in line.strip() and "\\u5317" not in line, expected="one readable line"
        )
        read = attempt(partial(json.loads, line), given=given, expected="valid JSON", hint=hint)
        check(isinstance(read, dict) and read.keys() == step.keys(), expected="the same fields")
        check((read["turn"], read["latency_ms"]) == (2, 1.5), expected="the numbers", hint="Leave numbers as they are.")
        masked = text.replace(key, "[redacted]")
        for got in (str(read["note"]), str(read["tool_result"])):
            fits = got == masked if len(masked) <= 200 else len(got) <= 200 and got.startswith(masked[:150])
            check(fits, expected=f"each string as {masked[:200]!r}")
        expect(passed, step, given=given, hint="The step itself was changed. Build a new dict.")


@exercise("4.4", "cached")
def caches_for_a_while(cached: Any) -> None:
    def trial(
        calls: list[tuple[int, dict[str, Any]]], runs: int, hint: str, first: Callable[[], Any] | None = None
    ) -> None:
        now, results = [0], list[Any]()

        def service(**arguments: Any) -> Any:
            results.append({"asked": arguments, "run": len(results) + 1})
            return first() if first and len(results) == 1 else results[-1]

        def play() -> Any:
            wrapper, got = cached(service, 60, lambda: now[0]), None
            for now[0], arguments in calls:
                with suppress(ConnectionError):
                    got = wrapper(**arguments)
            return got

        given = "seconds=60, then " + "; ".join(f"at {when} s, {arguments}" for when, arguments in calls)
        got = attempt(play, given=given, expected="a result for each call", hint=hint)
        require(
            len(results) == runs, given=given, got=len(results), expected=f"{runs} run(s) of the function", hint=hint
        )
        wanted = first() if first and runs == 1 else next(r for r in results[::-1] if r["asked"] == calls[-1][1])
        expect(got, wanted, given=given, hint="The last call should return the newest result for its arguments.")

    def fail() -> None:
        raise ConnectionError("down")

    oslo, paris = {"city": "Oslo"}, {"city": "Paris"}
    twice = [(0, oslo), (1, oslo)]
    trial([(0, oslo), (59, oslo)], 1, "A fresh result should be reused, and each cached(...) needs its own store.")
    trial([(0, oslo), (1, paris), (2, oslo)], 2, "Keep one result for each set of arguments.")
    trial(
        [(0, oslo), (40, oslo), (70, oslo), (80, oslo)], 2, "Age counts from when the result was fetched, by clock()."
    )
    trial([(0, {"a": [1], "b": 2}), (1, {"b": 2, "a": [1]})], 1, "Arguments may hold lists and come in any order.")
    trial(twice, 2, 'The first run returned {"error": "503"}. Do not keep it.', lambda: {"error": "503"})
    trial(twice, 2, "The first run raised. Keep nothing, so that the next call tries again.", fail)
    trial(twice, 1, "The first run returned 0, which is a result like any other.", lambda: 0)
