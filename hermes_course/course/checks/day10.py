"""Day 10: routing, delegation, concurrency and partial answers."""

import threading
import time
from functools import partial
from typing import Any

from ... import Agent, Trace, scripted, tool
from ...models.script import call
from ...tools import Tool
from ..exercises import attempt, exercise, expect, require


@exercise("10.1", "pick_desk")
def routes_by_rule(pick_desk: Any) -> None:
    for question, wanted, hint in [
        ("Where is B2002?", "orders", "A letter and four digits make an order number."),
        ("has c3001 shipped", "orders", "Ignore case."),
        ("订单A1001到了吗", "orders", "Chinese has no spaces round the number. See the hint about re.ASCII."),
        ("Will the weather delay A1001?", "orders", "Look for an order number first."),
        ("Weather in Oslo in 2031?", "weather", "Ignore case. A year has no letter in front."),
        ("北京天气怎么样？", "weather", "天气 means weather."),
        ("Is the A12345 in stock?", None, "An order number has exactly four digits."),
        ("Do you sell the RTX4090?", None, "An order number has only one letter."),
        ("Who wrote Hamlet?", None, "When no desk fits, return None."),
    ]:
        got = attempt(partial(pick_desk, question), given=question, expected=repr(wanted))
        expect(got, wanted, given=question, hint=hint)


@exercise("10.2", "delegate")
def wraps_an_agent(delegate: Any) -> None:
    read, write = tool(lambda context: context, name="who", read_only=True), tool(lambda: None, name="pay")
    for tools, read_only in [([read], True), ([read, write], False)]:
        worker = Agent(*scripted(call("who"), "Found it."), tools, name="billing")
        given = f"an agent called billing, with the tools {[each.name for each in tools]}, of which only pay writes"
        made = attempt(partial(delegate, worker, "About bills."), given=given, expected="a tool")
        require(isinstance(made, Tool), given=given, got=made, expected="a tool", hint="Return tool(ask, ...).")
        seen = made.name, made.description, list(made.properties)
        expect(seen, ("billing", "About bills.", ["question"]), given=given, hint="This is what the router sees.")
        expect(made.read_only, read_only, given=given, hint="This is read_only. One write is enough to lose it.")
        result = made.run({"question": "Who am I?"}, "u7")
        hint = "Return the worker's whole trace, and not only its answer."
        require(result.child, given=given, got=result.text, expected="a result with a child trace", hint=hint)
        expect(result.child.question, "Who am I?", given="the question 'Who am I?'", hint="Pass the question on.")
        hint = "This is the context that the worker's tool got. Take a context parameter, and pass it to run."
        expect(result.child.steps[1].tool_result, "u7", given="the context 'u7'", hint=hint)


@exercise("10.3", "run_calls")
def overlaps_only_reads(run_calls: Any) -> None:
    for pattern, limit in [("RRR", 3), ("RRWWRR", 4), ("RRRRRR", 2), ("", 2)]:
        _try_calls(run_calls, pattern, limit)


def _try_calls(run_calls: Any, pattern: str, limit: int) -> None:
    together = min(limit, len(pattern.partition("W")[0])) or 1
    company, lock = threading.Barrier(together, timeout=3), threading.Lock()
    running, finished, starts = set[int](), set[int](), {}

    def work(number: int) -> int:
        with lock:
            running.add(number)
            starts[number] = len(running), set(finished)
        if pattern[number] == "R":
            company.wait()  # passes only if the reads really overlap, however slow the machine
        time.sleep(0.03 if number % 2 == 0 else 0.01)  # so that they finish out of order
        with lock:
            running.remove(number)
            finished.add(number)
        return number

    given = f"reads (R) and writes (W) in the order {pattern or '(none)'}, each returning its place; limit={limit}"
    calls = [(kind == "R", partial(work, number)) for number, kind in enumerate(pattern)]
    hint = "BrokenBarrierError means that a read waited in vain for its neighbours. Start them all before you wait."
    got = attempt(partial(run_calls, calls, limit), given=given, expected="a list of results", hint=hint)
    expect(got, list(range(len(pattern))), given=given, hint="Return a list, in the calls' order.")
    for number, (count, done) in starts.items():
        require(count <= limit, given=given, got=count, expected=f"at most {limit} at once", hint="Use the limit.")
        before = {n for n in range(number) if "W" in pattern[n : number + 1]}
        expected = f"calls {sorted(before)} to have finished when call {number} starts"
        hint = "A write waits for everything before it, and everything after it waits for the write."
        require(before <= done, given=given, got=sorted(done), expected=expected, hint=hint)


@exercise("10.4", "combine")
def says_what_is_missing(combine: Any) -> None:
    def worker(name: str, stop: str, *steps: tuple[str, bool]) -> Trace:
        trace = Trace(agent=name, stop_reason=stop, answer=f"Words from {name}.")
        for kind, failed in steps:
            trace.add(kind, name="look_up", error={"type": "unavailable", "message": "Down."} if failed else None)
        return trace

    good = worker("orders", "answered", ("tool", False))
    for other, fine, story, hint in [
        (worker("stock", "answered"), True, "answered without a tool", "Nothing failed here."),
        (worker("stock", "max_steps", ("tool", False)), False, "ran out of steps", "Look at the stop reason."),
        (worker("stock", "model_error"), False, "lost its model", "Any stop but answered is a failure."),
        (
            worker("stock", "answered", ("tool", True), ("tool", False)),
            False,
            "answered, though one of its two calls failed",
            "Its answer may be invented. Look at every step.",
        ),
        (
            worker("stock", "answered", ("retry", True), ("tool", False)),
            True,
            "answered after a retry that worked",
            'Count only errors in steps of the kind "tool".',
        ),
    ]:
        answers = {trace.agent: trace.answer for trace in ([other, good] if fine else [good])}
        wanted = {"answers": answers, "missing": [] if fine else ["stock"]}
        given = f"stock, which {story}; and orders, which went well"
        expect(
            attempt(partial(combine, [other, good]), given=given, expected=repr(wanted)), wanted, given=given, hint=hint
        )
