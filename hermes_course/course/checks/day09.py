"""Day 9: grounds, the reflector's decision, and a grammar."""

import json
import re
from functools import partial
from typing import Any

from ..exercises import attempt, exercise, expect, require


@exercise("9.1", "without_grounds")
def finds_guesses(without_grounds: Any) -> None:
    sources = ["Reserve Salt Roads for member 4471, please ?", '{"book_id": "BK-501", "topic": "C++ (basics)"}']
    cases: list[tuple[dict[str, Any], list[str], str]] = [
        ({"title": "Salt Roads", "book_id": "BK-501"}, [], "A value needs to be in only one of the sources."),
        ({"book_id": "BK-123", "title": "Dune"}, ["book_id", "title"], "Return the names, and all of them."),
        ({"title": "salt roads"}, [], "Ignore case."),
        ({"member": 4471, "copies": 3}, ["copies"], "Values can be numbers."),
        ({"book_id": "BK-50", "member": 471}, ["book_id", "member"], "Part of a longer value does not count."),
        ({"book_id": "?"}, ["book_id"], '"?" means that the planner did not know.'),
        ({"topic": "C++"}, [], "Does your pattern treat the value as plain text? See re.escape."),
    ]
    for arguments, expected, hint in cases:
        given = f"{arguments} with the sources {sources}"
        got = attempt(partial(without_grounds, arguments, sources), given=given, expected=repr(expected), hint=hint)
        expect(sorted(got) if isinstance(got, list) else got, expected, given=given, hint=hint)


@exercise("9.2", "reflect")
def decides(reflect: Any) -> None:
    miss, progress, met = ("locate_copy", False), ("find_book", True), ("locate_copy", True)
    for attempts, patience, expected, hint in [
        ([miss, progress, met], 2, "answer", "The goal worked in the end."),
        ([progress], 2, "plan again", "A call worked, but was it the goal?"),
        ([miss], 2, "plan again", "That is one failure, and there is patience for two."),
        ([], 1, "plan again", "Nothing has been tried yet."),
        ([progress, miss, ("search_ebooks", False)], 2, "give up", "The last two attempts failed."),
        ([miss, miss, progress, miss], 3, "plan again", "Count failures in a row."),
        ([met, ("find_book", False)], 1, "answer", "A later failure does not undo the goal."),
    ]:
        given = f'reflect("locate_copy", {attempts}, patience={patience})'
        got = attempt(partial(reflect, "locate_copy", attempts, patience), given=given, expected=expected)
        expect(got, expected, given=given, hint=hint)


@exercise("9.3", "choice_grammar")
def constrains(choice_grammar: Any) -> None:
    quoted = r'"(?:[^"\\\n]|\\.)*"'
    for choices in (["yes", "no"], ["长河"], ['a" | "b', "C:\\books", "two\nlines"]):
        expected = f"a grammar that allows exactly {choices}"
        got = attempt(partial(choice_grammar, choices), given=choices, expected=expected)
        hint = "Write root ::= and then the choices, each quoted and escaped as in JSON, with | between them."
        whole = re.fullmatch(rf"\s*root *::= *\(? *{quoted}( *\| *{quoted})* *\)?\s*", str(got))
        require(whole, given=choices, got=got, expected=expected, hint=hint)
        allowed = {json.loads(text) for text in re.findall(quoted, got)}
        require(allowed == set(choices), given=choices, got=got, expected=expected, hint=hint)
    try:
        got = choice_grammar([])
    except ValueError:
        return
    hint = "An empty rule would force an empty reply."
    require(False, given=[], got=got, expected="ValueError", hint=hint)
