"""Day 5: a folder allow-list, a summary that fits, tracing figures, and a checked pipeline."""

import contextlib
import os
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from ...errors import ToolError
from ...toolbox.calculator import calculate
from ..exercises import Described, attempt, exercise, expect, require


@exercise("5.1", "inside")
def stays_inside(inside: Any) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve()
        folder, secret = root / "reports", root / "secret.pdf"
        for path in (folder / "a.pdf", folder / "2025" / "v1..2.pdf", root / "reports-private" / "pay.pdf", secret):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()

        def outcome(base: Path, name: str) -> Any:
            try:
                found = inside(base, name)
            except PermissionError:
                return Described("PermissionError")
            return Path(found).resolve() if isinstance(found, str | os.PathLike) else found

        allowed = [
            (folder, "a.pdf", "Return the path when it is inside the folder."),
            (folder, "2025/v1..2.pdf", "This file is in a subfolder. Judge where a name leads, not how it looks."),
            (folder / "2025" / "..", "a.pdf", "The folder's own path may have .. in it, as REPORTS does. Resolve it."),
        ]
        for base, name, hint in allowed:
            given = f"inside({base.relative_to(root).as_posix()}, {name!r})"
            got = attempt(partial(outcome, base, name), given=given, expected="the file's path")
            require(got == folder / name, given=given, got=got, expected="the file's path", hint=hint)
        refused = {
            "../secret.pdf": "Resolve the path before you compare it.",
            str(secret): "Joining a folder and an absolute path gives the absolute path.",
            "../reports-private/pay.pdf": "As text, reports-private starts with reports. Compare paths instead.",
        }
        with contextlib.suppress(OSError):  # Windows may not let this user make links
            (folder / "link.pdf").symlink_to(secret)
            refused["link.pdf"] = "This is a symbolic link to a file outside. resolve() follows links."
        for name, hint in refused.items():
            given = f"inside(reports, {name!r})"
            got = attempt(partial(outcome, folder, name), given=given, expected="PermissionError")
            require(isinstance(got, Described), given=given, got=got, expected="PermissionError", hint=hint)


@exercise("5.2", "best_lines")
def keeps_the_best(best_lines: Any) -> None:
    pages = {2: "Tea\nCost of sales 40\nSales 90", 3: "No figures here", 7: "Deferred sales 5\nSALES 70\nRent 8"}
    best, others = [(2, "Sales 90"), (7, "SALES 70")], [(2, "Cost of sales 40"), (7, "Deferred sales 5")]
    cases = [
        ("sales", 9, best + others, 0, "Keep every match, in any case, with its page number. Count only matches."),
        ("Sales", 2, best, 2, "Rank the matches of all pages before you cut: lines that start with the focus first."),
        ("wages", 2, [], 0, "With no match, nothing is kept and nothing lacked room."),
    ]
    for focus, limit, lines, count, hint in cases:
        given, wanted = f"best_lines({pages}, {focus!r}, {limit})", repr((lines, count))
        got = attempt(partial(best_lines, dict(pages), focus, limit), given=given, expected=wanted)
        paired = isinstance(got, tuple | list) and len(got) == 2 and isinstance(got[0], tuple | list)
        require(paired, given=given, got=got, expected=wanted, hint="Return two things: the list and the count.")
        right = sorted(map(tuple, got[0])) == sorted(lines) and got[1] == count
        require(right, given=given, got=got, expected=wanted, hint=hint)
    given, wanted = f"best_lines({pages}, 'sales', 3)", "both Sales lines, one other match, and the count 1"
    got = attempt(partial(best_lines, dict(pages), "sales", 3), given=given, expected=wanted)
    right = sorted(map(tuple, got[0])) in [sorted([*best, other]) for other in others] and got[1] == 1
    require(right, given=given, got=got, expected=wanted, hint="Fill the places that are left with other matches.")


@exercise("5.3", "untraced")
def traces_figures(untraced: Any) -> None:
    cases = [
        ("12 and 30 make 43", ["Tea 12", "Coffee 30"], ["43"], "Look in every source, and return what is in none."),
        ("It is 1,200.50", ["1200.5"], [], "Compare values: commas and a final zero change nothing."),
        ("It is 426.5", ["Revenue 18,426.5"], ["426.5"], "Part of a longer number is not that number."),
        ("We sold 75, then 80.", ["75 and 80"], [], "A comma or full stop after a number is not part of it."),
        ("It is 9,310.25", ["9 310 25"], ["9,310.25"], "Return the whole number, as the answer writes it."),
        ("It is 7", [], ["7"], "With no sources, nothing is traced."),
    ]
    for answer, sources, wanted, hint in cases:
        given = f"untraced({answer!r}, {sources})"
        got = attempt(partial(untraced, answer, sources), given=given, expected=repr(wanted), hint=hint)
        expect(got, wanted, given=given, hint=hint)


@exercise("5.4", "solve")
def checks_then_calculates(solve: Any) -> None:
    _try(solve, ["410.5 + 96"], "506.5", "Return what calculate returns, and stop asking.")
    _try(solve, ["401.5 + 96", "410.5 + 96"], "506.5", "401.5 is not in the excerpts, so ask again.", told="401.5")
    _try(solve, ["(410.5 + 96", "410.5 + 96"], "506.5", "Catch the ValueError and ask again.", told="do not match")
    _try(solve, ["401.5 + 96", "410.5 + 69", "96 + 410.5"], "506.5", "The third request counts too.", told="401.5")
    _try(solve, ["401.5 + 96"] * 3, None, "Check against the excerpts, not your prompt. Stop after three requests.")


def _try(solve: Any, replies: list[str], wanted: str | None, hint: str, told: str = "") -> None:
    excerpts, prompts = "Rent 410.5\nPower 96", list[str]()
    given, expected = f"excerpts {excerpts!r}, scripted replies {replies}", f"{wanted!r} after {len(replies)} requests"

    def ask(prompt: str) -> str:
        prompts.append(str(prompt))
        require(
            len(prompts) <= len(replies), given=given, got=Described("another request"), expected=expected, hint=hint
        )
        return replies[len(prompts) - 1]

    def calculator(expression: str) -> str:
        try:
            return calculate(expression)
        except ToolError as error:
            raise ValueError(error.message) from None

    got = attempt(lambda: solve(excerpts, ask, calculator), given=given, expected=expected, hint=hint)
    outcome = Described(f"{got!r} after {len(prompts)} requests")
    require(got == wanted and len(prompts) == len(replies), given=given, got=outcome, expected=expected, hint=hint)
    for prompt in prompts:
        advice = "Each request stands alone: the model sees only this prompt."
        require(excerpts in prompt, given=given, got=prompt, expected="a prompt with the excerpts", hint=advice)
    if told:
        advice = "Tell the model what was wrong. The same prompt gets the same reply."
        require(told in prompts[1], given=given, got=prompts[1], expected=f"a second prompt with {told!r}", hint=advice)
