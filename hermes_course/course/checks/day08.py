"""Day 8: a policy in code, an audited write, approval and hand-over."""

import sqlite3
from contextlib import closing, suppress
from functools import partial
from typing import Any

from ... import Agent, Trace, scripted, tool
from ...models.script import call
from ..exercises import attempt, exercise, expect, require


@exercise("8.1", "refusal")
def applies_the_policy(refusal: Any) -> None:
    order = {"id": "D4001", "user": "u7", "product": "rug", "total": 120, "status": "late"}
    cases: list[tuple[Any, Any, str | None, str]] = [
        *((order, amount, None, "From 1 to 20 includes both ends.") for amount in (10, 1, 20)),
        (None, 10, "not_found", "There may be no such order."),
        (order | {"user": "u8"}, 10, "not_found", "Someone else's order must look like no order at all."),
        (order | {"user": "u8", "status": "shipped"}, 99, "not_found", "Check the owner first: other errors leak."),
        *(
            (order | {"status": status}, amount, "not_eligible", "Only a late order qualifies, whatever the amount.")
            for status, amount in (("shipped", 10), ("cancelled", 99))
        ),
        *((order, amount, "bad_amount", "The amount has two limits.") for amount in (21, 99999, 0, -5)),
        *((order, amount, "bad_amount", "Test the type first.") for amount in ("一千元", None, 2.5, True)),
        (order | {"total": 9}, 10, "bad_amount", "The coupon must not be worth more than the order."),
        (order | {"total": 9}, 9, None, "A coupon may be for the whole total."),
    ]
    for row, amount, wanted, hint in cases:
        given = f"refusal({row}, {amount!r}, 'u7')"
        got = attempt(partial(refusal, row, amount, "u7"), given=given, expected=repr(wanted), hint=hint)
        expect(got, wanted, given=given, hint=hint)


@exercise("8.2", "grant")
def writes_both_or_neither(grant: Any) -> None:
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript("CREATE TABLE coupons (order_id UNIQUE, amount); CREATE TABLE audit (user, order_id, outcome)")
        coupons: list[tuple[str, int]] = []
        audit = []
        for user, order, amount, wanted in [
            ("u1", "A1", 10, "done"),
            ("u1", "A1", 15, "already_issued"),
            ("u2", "B'2", 5, "done"),
        ]:
            given = f"grant(db, {user!r}, {order!r}, {amount}), when the coupons are {coupons}"
            hint = "Pass values with ?, and catch the IntegrityError of a second coupon."
            got = attempt(partial(grant, db, user, order, amount), given=given, expected=repr(wanted), hint=hint)
            expect(got, wanted, given=given, hint=hint)
            coupons += [(order, amount)] * (wanted == "done")
            audit.append((user, order, wanted))
            db.rollback()  # what was not committed is lost, as when the connection closes
            hint = "These are the saved coupons. Commit with `with db:`, and never change the first coupon."
            expect(db.execute("SELECT * FROM coupons").fetchall(), coupons, given=given, hint=hint)
            hint = "These are the saved audit rows. Every attempt gets one, inside `with db:`."
            expect(db.execute("SELECT * FROM audit").fetchall(), audit, given=given, hint=hint)

        db.executescript("DROP TABLE audit")
        given, got = "a new order, when the audit row cannot be written", "an error"
        with suppress(sqlite3.Error):
            got = grant(db, "u1", "A3", 10)
        expect(got, "an error", given=given, hint="Catch only IntegrityError. The caller must hear of any other.")
        hint = "The coupon was left behind. Write both rows inside one `with db:`."
        expect(db.execute("SELECT * FROM coupons").fetchall(), coupons, given=given, hint=hint)


@exercise("8.3", "run_with_approval")
def asks_about_each_call(run_with_approval: Any) -> None:
    for replies, approved in [(["y"], [1]), (["no", " YES ", "", "yesterday?", "Y"], [2, 5]), ([], [])]:
        _try_approvals(run_with_approval, replies, approved)


def _try_approvals(run_with_approval: Any, replies: list[str], approved: list[int]) -> None:
    paid, asked = [], []

    @tool(needs_approval=True)
    def pay(amount: int, context: Any) -> None:
        paid.append((amount, context))

    def ask(sentence: str) -> str:
        asked.append(sentence)
        return replies[len(asked) - 1]

    amounts = range(1, len(replies) + 1)
    agent = Agent(*scripted(*(call("pay", amount=amount) for amount in amounts), "Done."), tools=[pay])
    given = f"a scripted model that pays {list(amounts)} in turn, and a person who replies {replies}"
    hint = "Ask once for each pause, and only then."
    trace = attempt(lambda: run_with_approval(agent, "Pay.", "u1", ask), given=given, expected="a trace", hint=hint)
    hint = "Resume for as long as the run needs approval, after a no too, and return the trace."
    expect(getattr(trace, "stop_reason", trace), "answered", given=given, hint=hint)
    shown = len(asked) == len(replies) and all(f'"amount": {n}' in str(s) for n, s in zip(amounts, asked, strict=True))
    require(shown, given=given, got=asked, expected="a question about each call", hint="Pass trace.answer to ask.")
    hint = "These were paid. Only y and yes approve, and approve must be True itself."
    expect([amount for amount, _ in paid], approved, given=given, hint=hint)
    expect([who for _, who in paid], ["u1"] * len(paid), given="the context 'u1'", hint="Pass it on to agent.run.")


@exercise("8.4", "final_words")
def hands_over(final_words: Any) -> None:
    sent: list[str] = []

    def transfer(reason: str) -> int:
        sent.append(reason)
        return 7310 + len(stop)

    def broken(reason: str) -> int:
        raise ConnectionError("tickets.internal refused the password")

    for stop in ("answered", "needs_approval", "max_steps", "repeated_call", "model_error", "cut_off"):
        sent.clear()
        trace = Trace(question="Where is my rug?", stop_reason=stop, answer="The trace's answer.")
        given = f"a run that stopped with {stop}"
        said = attempt(partial(final_words, trace, transfer), given=given, expected="text")
        if stop in ("answered", "needs_approval"):
            expect((said, sent), (trace.answer, []), given=given, hint="Return the answer, and open no ticket.")
            continue
        useful = len(sent) == 1 and stop in sent[0] and trace.question in sent[0]
        hint = "These went to transfer. Every failure needs a person, who needs to know what it is about."
        require(useful, given=given, got=sent, expected="one reason, with the question and the stop reason", hint=hint)
        ticket = str(7310 + len(stop))
        require(ticket in str(said), given=given, got=said, expected=f"text with {ticket}", hint="Quote the ticket.")
    given, expected = "a transfer that raises ConnectionError", "help@shop.example, without the error's text"
    said = str(attempt(partial(final_words, trace, broken), given=given, expected=expected, hint="Catch the error."))
    hint = "No ticket exists. Give the address, and nothing about your servers."
    require("help@shop.example" in said and "internal" not in said, given=given, got=said, expected=expected, hint=hint)
