"""Day 6: transient errors, back-off, once-only writes and polling."""

from functools import partial
from typing import Any

from ..exercises import attempt, exercise, expect, require


class HTTPError(Exception):
    def __init__(self, status_code: int) -> None:
        self.status_code = status_code


class _Service:
    """Raises or returns each outcome in turn, and the last for ever."""

    def __init__(self, *outcomes: Any) -> None:
        self.outcomes, self.calls = outcomes, 0

    def __call__(self) -> Any:
        self.calls += 1
        if self.calls > 100:
            raise AssertionError("called more than 100 times")
        outcome = self.outcomes[min(self.calls, len(self.outcomes)) - 1]
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def __repr__(self) -> str:
        return "a function that gives " + ", then ".join(map(repr, self.outcomes))


def _outcome(function: Any, *arguments: Any) -> Any:
    """What the learner's function returns, or the exception it raises."""
    try:
        return function(*arguments)
    except NotImplementedError:
        raise
    except Exception as error:
        return error


@exercise("6.1", "is_transient")
def sorts_errors(is_transient: Any) -> None:
    cases: list[tuple[Exception, bool, str]] = [
        (TimeoutError(), True, "A timeout may not happen again."),
        (ConnectionResetError(), True, "This is a subclass of ConnectionError. Use isinstance."),
        *((HTTPError(status), True, "The service is busy or restarting.") for status in (429, 500, 502, 503, 504)),
        *((HTTPError(status), False, "The same request would fail again.") for status in (400, 401, 403, 404)),
        (ValueError("no order 503: timeout"), False, "Go by the class and status_code, which this error lacks."),
        (FileNotFoundError(), False, "Not every OSError comes from the network."),
    ]
    for error, wanted, hint in cases:
        got = attempt(partial(is_transient, error), given=repr(error), expected=str(wanted), hint=hint)
        expect(bool(got), wanted, given=repr(error), hint=hint)


@exercise("6.2", "retry")
def backs_off(retry: Any) -> None:
    timeout, permanent = TimeoutError(), ValueError("unknown city")
    cases = [
        (_Service(None), 3, None, 1, "Return the first result, whatever it is."),
        (_Service(timeout, HTTPError(429), "sunny"), 3, "sunny", 3, "Both errors are transient. Try again."),
        (_Service(timeout, permanent, "sunny"), 3, permanent, 2, "Raise a permanent error at once."),
        (_Service(timeout), 1, timeout, 1, "When the attempts run out, raise the last error."),
        (_Service(timeout), 5, timeout, 5, "When the attempts run out, raise the last error."),
    ]
    for work, attempts, wanted, calls, hint in cases:
        waits: list[float] = []
        given = f"{work}; attempts={attempts}"
        expect(_outcome(retry, work, attempts, waits.append), wanted, given=given, hint=hint)
        expect(f"{work.calls} calls", f"{calls} calls", given=given, hint=hint)
        holds = partial(require, given=given, got=waits)
        hint = "Call the sleep you were given, between attempts only: a wait after the last one helps nobody."
        holds(len(waits) == calls - 1, expected=f"{calls - 1} waits", hint=hint)
        doubling = all(2**n <= wait <= 2**n + 1 for n, wait in enumerate(waits))
        holds(doubling, expected="waits of 1 to 2, 2 to 3, 4 to 5, 8 to 9", hint="Double the wait each time.")
    again: list[float] = []
    _outcome(retry, _Service(timeout), 5, again.append)
    holds(again != waits, expected="other waits on a second run", hint="Add jitter, or every client retries together.")


@exercise("6.3", "once")
def writes_once(once: Any) -> None:
    refused = ConnectionRefusedError()
    cases: list[tuple[_Service, str, list[Any], str]] = [
        (
            _Service("C1", "C2", "C3"),
            "AABA",
            ["C1", "C1", "C2", "C1"],
            "Keep each key's result, and write once for it.",
        ),
        (_Service(None, "C2"), "AA", [None, None], "A write may return None. Ask whether the key is in the ledger."),
        (_Service(TimeoutError(), "C2"), "AA", ["unknown"] * 2, "It may have happened, so the ledger must remember."),
        (_Service(ConnectionResetError(), "C2"), "AA", ["unknown"] * 2, "Only a refusal shows that nothing happened."),
        (_Service(refused, "C1", "C2"), "AAA", [refused, "C1", "C1"], "After a refusal, raise and free the key."),
    ]
    for write, keys, wanted, hint in cases:
        ledger: dict[str, Any] = {}
        given = f"the keys {', '.join(keys)} in turn, with {write}"
        expect([_outcome(once, key, write, ledger) for key in keys], wanted, given=given, hint=hint)
        expect(f"{write.calls} writes", f"{len(set(wanted))} writes", given=given, hint=hint)
    ledger, during = {}, []
    _outcome(once, "A", lambda: during.append(_outcome(once, "A", _Service("a second coupon"), ledger)), ledger)
    hint = "Mark the key in the ledger before you write."
    expect(during, ["unknown"], given="the same key again, while the first write is still running", hint=hint)


@exercise("6.4", "limited")
def says_when_to_stop(limited: Any) -> None:
    pending, done = {"status": "pending"}, {"status": "done", "file": "orders.csv"}
    for checks in (3, 1, 4):
        poll, given = _Service(dict(pending)), f"a job that stays pending; checks={checks}"
        polling = limited(poll, checks)
        got = [dict(attempt(polling, given=given, expected="a dict")) for _ in range(checks + 2)]
        counted = [pending | {"checks_left": left} for left in range(checks - 1, 0, -1)]
        seen = [{key: result.get(key) for key in ("status", "checks_left")} for result in got[: checks - 1]]
        expect(seen, counted, given=given, hint="Count down after each pending check. Each job has its own count.")
        statuses = [result.get("status") for result in got[checks - 1 :]]
        expect(statuses, ["exhausted"] * 3, given=given, hint="From the last allowed check on, say exhausted.")
        expect(f"{poll.calls} polls", f"{checks} polls", given=given, hint="Use every check, and then stop polling.")
    for final in (done, {"status": "failed"}):
        poll = _Service(dict(pending), dict(final))
        polling = limited(poll, 2)
        hint = "The job ended on the last allowed check. Return that result as it is."
        expect([polling(), polling()][1], final, given=f"{poll}; checks=2", hint=hint)
