"""Day 7: cutting between turns, safe compaction, finding a note, and moving a result to a file."""

import copy
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from ...trace import Message
from ..exercises import Described, attempt, exercise, expect, require


def _turn(number: int, calls: int) -> list[Message]:
    function = {"name": "refund", "arguments": f'{{"order_id": "K-{7100 + number}"}}'}
    made = [{"id": f"c{number}{i}", "type": "function", "function": function} for i in range(calls)]
    asked: list[Message] = [{"role": "assistant", "content": None, "tool_calls": made}] if calls else []
    return [
        {"role": "user", "content": f"Question {number}"},
        *asked,
        *({"role": "tool", "tool_call_id": call["id"], "content": "done"} for call in made),
        {"role": "assistant", "content": f"Answer {number}"},
    ]


@exercise("7.1", "split_turns")
def cuts_between_turns(split_turns: Any) -> None:
    hints = {
        0: "With keep=0 nothing is recent. Remember that items[-0:] is the whole list.",
        9: "There are fewer turns than that, so all of them are recent.",
    }
    for shape in ([1, 0, 3, 2], [0, 2, 0], []):
        turns = [_turn(number, calls) for number, calls in enumerate(shape)]
        messages = [message for turn in turns for message in turn]
        for keep in (1, 2, 0, 9):
            cut = sum(map(len, turns[: max(len(turns) - keep, 0)]))
            given = f"turns of {[len(turn) for turn in turns]} messages, keep={keep}"
            expected = f"(the first {cut} messages, the other {len(messages) - cut})"
            hint = hints.get(keep, "A turn starts at a user message, and turns differ in length.")
            got = attempt(
                partial(split_turns, copy.deepcopy(messages), keep), given=given, expected=expected, hint=hint
            )
            is_pair = isinstance(got, tuple | list) and len(got) == 2
            require(is_pair, given=given, got=got, expected=expected, hint="Return two lists: old, recent.")
            shown = Described(f"({len(got[0])} messages, {len(got[1])} messages)")
            require(list(got) == [messages[:cut], messages[cut:]], given=given, got=shown, expected=expected, hint=hint)


@exercise("7.2", "compact_once")
def compacts_safely(compact_once: Any) -> None:
    before = {"summary": "The customer lives in Wuhan.", "messages": _turn(1, 1) + _turn(2, 0)}
    sent: list[str] = []

    def run(cut: int, reply: object, given: str) -> Any:
        def summarise(text: str) -> object:
            sent.append(str(text))
            if isinstance(reply, Exception):
                raise reply
            return reply

        sent.clear()
        work = partial(compact_once, copy.deepcopy(before), cut, summarise)
        return attempt(work, given=given, expected="a memory", hint="A failed summary must not end the conversation.")

    given = "two turns, cut=4, and a summariser that returns 'One refund.'"
    got = run(4, "One refund.", given)
    right = isinstance(got, dict) and "One refund." in str(got.get("summary")) and got.get("messages") == _turn(2, 0)
    require(right, given=given, got=got, expected="the new summary and the second turn", hint="Leave out the old ones.")
    for needed, hint in (
        ("Wuhan", "Pass on the earlier summary, or each compaction forgets the one before."),
        ("Question 1", "The summariser needs the old messages."),
        ("K-7101", "That order number is only in a call's arguments. `transcript` spells calls out."),
    ):
        shown = Described(f"the summariser was sent {sent}")
        require(needed in "".join(sent), given=given, got=shown, expected=f"text that holds {needed}", hint=hint)
    for reply in (None, "", " \n", TimeoutError("no answer"), RuntimeError("status 500")):
        given = f"a summariser that {'raises' if isinstance(reply, Exception) else 'returns'} {reply!r}"
        got, hint = run(4, reply, given), "Drop nothing until you hold a summary with words in it."
        require(got == before, given=given, got=got, expected="the memory as it was", hint=hint)
    got, hint = run(0, "Nothing.", "cut=0"), "With nothing old, do not call the summariser."
    shown = Described(f"{len(sent)} requests and {got!r}")
    require(got == before and not sent, given="cut=0", got=shown, expected="no request, same memory", hint=hint)


@exercise("7.3", "find_notes")
def finds_the_note(find_notes: Any) -> None:
    notes = [f"user: what is the status of my order F-{5200 + number}" for number in range(60)]
    notes[7], notes[31] = 'call refund: {"item": "Toaster", "id": "G-8814"}', "user: umbrella, H-6093, $12.40"
    for question, limit, wanted, hint in (
        ("umbrella", 3, [31], "Put the best match first, and return at most `limit` notes."),
        ("TOASTER?", 1, [7], "Compare lower-case words, without their punctuation."),
        ("Has F-5203 shipped?", 2, [3], "An order number is a word too."),
        ("What is the status of my toaster?", 3, [7], "Common words outvoted the rare one. Weigh each by its rarity."),
        ("Is the umbrella in my toaster order?", 2, [7, 31], "Each rare word should bring its note."),
    ):
        given = f"60 notes, {question!r}, limit={limit}"
        expected = f"at most {limit} notes, with {[notes[i] for i in wanted]}"
        got = attempt(partial(find_notes, list(notes), question, limit), given=given, expected=expected)
        right = isinstance(got, list | tuple) and len(got) <= limit and all(notes[i] in got for i in wanted)
        require(right, given=given, got=got, expected=expected, hint=hint)


@exercise("7.4", "preview")
def moves_rows_to_a_file(preview: Any) -> None:
    for count in (3, 20, 21, 5000):
        rows, given = [f"J-{number},茶壶" for number in range(count)], f"{count} rows and a path that ends in rows.csv"
        wanted = {"rows": rows} if count <= 20 else {"rows": rows[:5], "total": count, "file": "rows.csv"}
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "rows.csv")
            got = attempt(partial(preview, list(rows), path), given=given, expected=repr(wanted))
            written = path.read_text(encoding="utf-8", errors="replace").splitlines() if path.exists() else None
        expect(got, wanted, given=given, hint="Up to 20 rows come back whole. For more: five, the total and path.name.")
        require(
            written == (rows if count > 20 else None),
            given=given,
            got=Described("no file" if written is None else f"a file of {len(written)} lines, from {written[:1]}"),
            expected=f"a file of {count} lines, from {rows[:1]}" if count > 20 else "no file",
            hint="Write every row, one to a line, in UTF-8, and only when there are more than 20.",
        )
