"""Agents as tools, chains, partial answers, and calls that run side by side."""

import random
import threading
import time

import pytest

from hermes_course import Agent, Conversation, CourseError, ToolError, Trace, scripted, tool
from hermes_course.models.script import call
from hermes_course.teams import Team, as_tool, branch, missing, parallel, sequence
from hermes_course.toolbox.weather import get_weather
from hermes_course.views import approval_box
from hermes_course.views.outline import outline


def worker(name, *replies, tools=(get_weather,), **options):
    return Agent(*scripted(*replies), tools, name=name, **options)


def asks(*names):
    return [call(name, question="Well?") for name in names]


def city(name):
    return call("get_weather", city=name)


def payer(paid, *replies, **options):
    def pay(amount: int, context):
        paid.append((amount, context))

    return worker("payer", *replies, tools=[tool(pay, **options)])


def test_context_and_trace_id_reach_every_level_and_survive_saving():
    who = tool(lambda context: context["user"], name="who", read_only=True)
    inner = parallel(*(worker(name, call("who"), "Done.", tools=[who]) for name in "ab"), name="both")
    team = Team(*scripted(asks("both"), "Done."), [as_tool(inner, timeout=60)])
    trace = Trace.load(team.run("Who?", context={"user": "u7"}).save("run.json"))
    assert trace.stop_reason == "answered"
    assert [step.tool_result for step in trace.walk() if step.name == "who"] == ["u7", "u7"]
    assert [(s.child.agent, s.child.id) for s in trace.walk() if s.child] == [(n, trace.id) for n in ("both", "a", "b")]
    assert "1.1.2" in [place.number for place in outline(trace)]
    assert worker("later", "Hi.").run("Hi").id != trace.id


def test_the_router_cannot_set_a_workers_context():
    result = as_tool(worker("a", "Hi.")).run({"question": "Hi", "context": {"user": "u2"}}, {"user": "u1"})
    assert result.error["type"] == "bad_arguments"


WRITE = tool(lambda: None, name="write")


@pytest.mark.parametrize("risky", [WRITE, tool(get_weather, needs_approval=True), tool(get_weather, fallback=WRITE)])
def test_a_worker_that_can_write_or_pause_is_never_read_only(risky):
    writer, reader = worker("writer", tools=[risky]), worker("reader")
    assert as_tool(parallel(reader)).read_only
    for agent in (writer, parallel(reader, writer), Team(*scripted(), [reader, sequence(writer)])):
        assert not as_tool(agent).read_only
    for option in ({"read_only": True}, {"retries": 1}, {"fallback": as_tool(reader)}):
        with pytest.raises(CourseError, match="can write"):
            as_tool(writer, **option)


def test_a_worker_that_wrote_and_then_failed_is_not_run_again():
    paid = []
    failing = payer(paid, call("pay", amount=5), 500, call("pay", amount=5), "Paid.")
    trace = Team(*scripted(asks("payer"), asks("payer"), "Nothing was paid."), [failing]).run("Pay.")
    assert len(paid) == 1 and trace.stop_reason == "partial" and "payer: pay" in trace.answer


@pytest.mark.parametrize("wrap", [lambda w: w, parallel, lambda w: sequence(branch(lambda q: "payer", w))])
def test_approval_travels_up_and_each_decision_down(wrap):
    paid = []
    member = wrap(payer(paid, call("pay", amount=5), call("pay", amount=7), "Paid.", needs_approval=True))
    team = Team(*scripted(asks(member.name), "Both paid."), [member])
    trace = team.run("Pay.", context="u1")
    assert trace.stop_reason == "needs_approval" and '"amount": 5' in trace.answer and paid == []
    assert '"amount": 7' in team.resume(trace, True).answer and paid == [(5, "u1")]
    assert team.resume(trace, False).stop_reason == "partial" and paid == [(5, "u1")]
    assert "declined" in trace.answer and "Both paid" not in trace.answer


def test_an_approved_worker_answers_its_router():
    paid, sent = [], []
    member = payer(paid, call("pay", amount=5), "Paid 5.", needs_approval=True)
    trace = Team(*scripted(asks("payer"), "Done.", requests=sent), [member]).run("Pay.")
    approval_box(trace).buttons.children[0].click()
    assert (trace.answer, len(paid), sent[-1]["messages"][-1]["content"]) == ("Done.", 1, "Paid 5.")


def test_a_workers_approval_expires_with_the_routers_conversation():
    paid, conversation = [], Conversation()
    team = Team(*scripted(asks("payer"), "Cancelled."), [payer(paid, call("pay", amount=5), needs_approval=True)])
    trace = team.run("Pay.", conversation=conversation)
    team.run("Never mind.", conversation=conversation)
    assert (team.resume(trace, True).stop_reason, paid) == ("expired", [])


def crashes(question: str):
    raise RuntimeError("a bug")


@pytest.mark.parametrize("kind", ["team", "parallel", "nested"])
@pytest.mark.parametrize(
    ("make", "why"),
    [
        (lambda: worker("bad", 401), "bad ("),
        (lambda: worker("bad", city("Oslo"), max_steps=1), "max_steps"),
        (lambda: worker("bad", city("Atlantis"), "INVENTED"), "Atlantis"),
        (lambda: worker("bad", city("Atlantis"), city("Oslo"), "INVENTED"), "Atlantis"),
        (lambda: tool(crashes, name="bad"), "a bug"),
        (lambda: as_tool(worker("bad", lambda request: time.sleep(2) or "INVENTED"), timeout=0.02), "Timeout"),
    ],
)
def test_a_failing_worker_gives_a_partial_answer(kind, make, why):
    workers = [make(), worker("good", "It has shipped.")]
    team = Team(*scripted(asks("bad", "good"), "INVENTED"), workers) if kind == "team" else parallel(*workers)
    trace = (sequence(team) if kind == "nested" else team).run("Well?")
    found, _, gaps = trace.answer.partition("Missing: ")
    assert trace.stop_reason == "partial" and "INVENTED" not in trace.answer
    assert "good: It has shipped." in found and why in gaps and "good" not in gaps


def test_a_mistake_that_was_put_right_is_not_missing():
    slips = worker("a", call("weather"), call("get_weather", town="Oslo"), city("Oslo"), "Cold.")
    flaky = worker("b", 500, "Fine.")
    trace = Team(*scripted(asks("a", "b"), asks("b"), "Cold and fine."), [slips, flaky]).run("Well?")
    assert (trace.answer, missing(trace)) == ("Cold and fine.", [])


def test_repeating_a_write_does_not_hide_what_went_wrong_in_it():
    def pay():
        raise ToolError("No funds.")

    member = worker("payer", call("pay"), "Paid.", tools=[pay])
    assert "No funds." in Team(*scripted(asks("payer"), asks("payer"), "Paid."), [member]).run("Pay.").answer


@pytest.mark.parametrize(("steps", "reason"), [(1, "max_steps"), (2, "model_error")])
def test_a_router_that_stops_keeps_what_its_workers_found(steps, reason):
    trace = Team(*scripted(asks("a"), 401), [worker("a", "It has shipped.")], max_steps=steps).run("Well?")
    assert trace.stop_reason == reason and "a: It has shipped." in trace.answer


def test_a_sequence_passes_answers_on_and_ends_at_a_failure():
    echo = tool(lambda question: question, name="echo")
    assert sequence(worker("a", "One."), worker("b", "Two."), echo).run("Go.").answer == "Go.\n\na: One.\nb: Two."
    trace = sequence(worker("a", "One."), worker("b", 500), echo).run("Go.")
    assert [c["name"] for c in trace.calls] == ["a", "b"] and "Missing: echo (not asked)" in trace.answer


def test_a_branch_asks_one_worker_or_none():
    chain = branch({"1": "a", "2": "b", "3": "c"}.get, worker("a", "From a."), worker("b", "From b."))
    assert [chain.run(question).answer for question in "21"] == ["From b.", "From a."]
    assert chain.run("4").stop_reason == "no_route"
    with pytest.raises(CourseError, match="one of: a, b"):
        chain.run("3")


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (parallel, "at least one worker"),
        (lambda: parallel(worker("a"), worker("a")), "Two tools are called a"),
        (lambda: parallel(get_weather), "argument called question"),
        (lambda: parallel(worker("a")).run(" "), "not empty"),
        (lambda: as_tool(get_weather), "agent or a chain"),
        (lambda: worker("a", concurrency=0), "concurrency"),
    ],
)
def test_mistakes_are_explained(make, words):
    with pytest.raises(CourseError, match=words):
        make()


def test_one_worker_can_take_several_questions_at_once_and_they_overlap_in_the_trace():
    meeting = threading.Barrier(3, timeout=60)

    def reply(request):
        meeting.wait()
        return request["messages"][-1]["content"].upper()

    shared = Agent(*scripted(reply, repeat=True), name="shout")
    trace = Team(*scripted([call("shout", question=word) for word in "abc"], "Done."), [shared]).run("Go.")
    steps = [step for step in trace.steps if step.child]
    assert [step.tool_result for step in steps] == ["A", "B", "C"]
    assert max(step.started_ms for step in steps) < min(step.started_ms + step.latency_ms for step in steps)


@pytest.mark.parametrize("limit", [1, 2, 8])
def test_reads_fill_the_limit_and_never_pass_it(limit):
    meeting, running, peaks = threading.Barrier(limit, timeout=60), set(), []

    @tool(read_only=True)
    def read(n: int):
        running.add(n)
        meeting.wait()
        time.sleep(0.005)
        peaks.append(len(running))
        running.remove(n)
        return n

    trace = Agent(*scripted([call("read", n=n) for n in range(16)], "Done."), [read], concurrency=limit).run("Go.")
    assert max(peaks) == limit and [step.tool_result for step in trace.steps[1:-1]] == list(map(str, range(16)))


@pytest.mark.parametrize("seed", range(5))
def test_every_read_sees_exactly_the_writes_before_it(seed):
    chance, written, sent = random.Random(seed), [], []
    kinds = chance.choices(["read", "read", "write"], k=20)
    pauses = [chance.random() / 200 for _ in kinds]
    read = tool(lambda n: time.sleep(pauses[n]) or len(written), name="read", read_only=True)
    write = tool(lambda n: time.sleep(pauses[n]) or written.append(n) or len(written), name="write")
    calls = [call(kind, n=n) for n, kind in enumerate(kinds)]
    Agent(*scripted(calls, "Done.", requests=sent), [read, write]).run("Go.")
    results = [int(message["content"]) for message in sent[1]["messages"] if message["role"] == "tool"]
    assert results == [kinds[: n + 1].count("write") for n in range(20)] and written == sorted(written)
