"""Day 11: scoring answers, scoring calls, and a release gate."""

from functools import partial
from typing import Any

from ..exercises import attempt, exercise, expect, require


@exercise("11.1", "has_number")
def finds_numbers(has_number: Any) -> None:
    for answer, number, expected, hint in [
        ("It has 187 pages.", 187, True, "This is the plain case."),
        ("It has 1870 pages.", 187, False, "Compare whole numbers, not parts of the text."),
        ("It costs 187.5 euros.", 187, False, "The decimals belong to the number."),
        ("The total is $1,250.50.", 1250.5, True, "Drop the commas, and compare values."),
        ("From 2019, with 187.", 187, True, "Look at every number, not only the first."),
        ("一共187页", 187, True, "Chinese has no spaces round its numbers."),
        ("I do not know.", 0, False, "There is no number here."),
    ]:
        given = f"has_number({answer!r}, {number})"
        got = attempt(partial(has_number, answer, number), given=given, expected=str(expected))
        expect(bool(got), expected, given=given, hint=hint)


@exercise("11.2", "calls_are_right")
def judges_calls(calls_are_right: Any) -> None:
    find = {"name": "find_book", "arguments": {"title": "Salt Roads"}}
    reserve, other = ({"name": "reserve_book", "arguments": {"book_id": book}} for book in ("BK-501", "BK-744"))
    for made, wanted, expected, hint in [
        ([find, reserve], [reserve], True, "An extra read is allowed."),
        ([reserve, find], [find, reserve], True, "The order does not matter."),
        ([find], [reserve], False, "The expected call was never made."),
        ([other], [reserve], False, "Compare the arguments too."),
        ([find, other], [find], False, "Nobody expected that write."),
        ([reserve, reserve], [reserve], False, "The second one is an extra write."),
        ([], [], True, "Nothing was expected, and nothing happened."),
    ]:
        given = f"made {made}\nexpected {wanted}\nwrites {{'reserve_book'}}"
        got = attempt(partial(calls_are_right, made, wanted, {"reserve_book"}), given=given, expected=str(expected))
        expect(bool(got), expected, given=given, hint=hint)


@exercise("11.3", "reasons_not_to_ship")
def gates(reasons_not_to_ship: Any) -> None:
    def run(solved: bool = True, seconds: float = 4) -> dict[str, Any]:
        return {"solved": solved, "seconds": seconds}

    old = {"shelf": run(), "hours": run(), "e-book": run(False)}
    cases: list[tuple[dict[str, Any], list[str], str]] = [
        (old, [], "A task that already failed is no regression."),
        (old | {"shelf": run(False), "e-book": run()}, ["shelf"], "The totals are equal, and yet a task broke."),
        ({"shelf": run(False), "e-book": run()}, ["shelf", "hours"], "A task that was not run has not passed."),
        (old | {"hours": run(seconds=6)}, [], "Exactly 1.5 times is still allowed."),
        (old | {"hours": run(seconds=7)}, [""], "The average is fine. What about p95?"),
    ]
    for new, named, hint in cases:
        given, expected = f"old {old}\nnew {new}", f"a list of {len(named)} reasons {' '.join(named)}"
        got = attempt(partial(reasons_not_to_ship, old, new), given=given, expected=expected, hint=hint)
        right = isinstance(got, list) and len(got) == len(named) and all(name in str(got) for name in named)
        require(right, given=given, got=got, expected=expected, hint=hint)
