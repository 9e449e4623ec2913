"""`Agent.arun`: the one loop, awaited."""

import asyncio
import threading

import pytest

from hermes_course import Agent, Conversation, CourseError, connect, scripted, tool
from hermes_course.budget import Budget
from hermes_course.models.script import call
from hermes_course.toolbox.weather import get_weather


def run(coroutine):
    return asyncio.run(asyncio.wait_for(coroutine, 60))


async def cancel_when(event, coroutine):
    task = asyncio.ensure_future(coroutine)
    assert await asyncio.to_thread(event.wait, 30)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task


def settled(conversation):
    """The history, once the cancelled run's thread has let go of it."""
    with conversation.lock:
        return conversation.messages


def held(reply):
    """A scripted reply that says when it was asked for, and waits to be released."""
    asked, release = threading.Event(), threading.Event()

    def answer(request):
        asked.set()
        release.wait(30)
        return reply

    return answer, asked, release


def test_it_sends_the_recorded_requests_and_reports_each_step(monkeypatch):
    monkeypatch.setenv("HERMES_REPLIES", "replay")
    agent, seen = Agent(*connect(), tools=[get_weather]), []
    trace = run(agent.arun("What is the weather in Beijing?", on_step=seen.append))
    assert (trace.stop_reason, trace.source, seen) == ("answered", "recorded", trace.steps)
    assert trace.answer == agent.run("What is the weather in Beijing?").answer


@pytest.mark.parametrize("timeout", [None, 30])
def test_async_tools_overlap_on_the_callers_loop(timeout):
    async def main():
        loop, both = asyncio.get_running_loop(), asyncio.Barrier(2)

        @tool(read_only=True, timeout=timeout)
        async def meet(name: str, context):
            await both.wait()
            return [name, context, asyncio.get_running_loop() is loop]

        return await Agent(*scripted([call("meet", name=n) for n in "ab"], "Done."), [meet]).arun("Go", context="me")

    results = [step.tool_result for step in run(main()).steps if step.kind == "tool"]
    assert results == ['["a", "me", true]', '["b", "me", true]']


def test_many_runs_wait_for_the_model_together():
    together = threading.Barrier(40, timeout=30)

    def answer(request):
        together.wait()
        return request["messages"][-1]["content"]

    async def main():
        agent = Agent(*scripted(answer, repeat=True))
        return await asyncio.gather(*(agent.arun(f"q{n}") for n in range(40)))

    assert [trace.answer for trace in run(main())] == [f"q{n}" for n in range(40)]


@pytest.mark.parametrize("nested", [False, True])
def test_a_reply_that_arrives_after_cancelling_runs_nothing(nested):
    answer, asked, release = held(call("pay"))
    paid, requests, conversation = [], [], Conversation()
    agent = payer = Agent(*scripted(answer, "Paid.", requests=requests), [tool(lambda: paid.append(1), name="pay")])
    if nested:
        agent = Agent(*scripted(call("delegate"), "Done."), [tool(lambda: payer.run("Pay"), name="delegate")])
    run(cancel_when(asked, agent.arun("Pay", conversation=conversation)))
    assert agent.trace.stop_reason == "interrupted"  # at once, with the request still under way
    release.set()
    assert settled(conversation)[-1] == {"role": "assistant", "content": "I could not finish."}
    assert (paid, len(requests), agent.trace.stop_reason) == ([], 1, "interrupted")


def test_cancelling_reaches_an_async_tool_and_nothing_is_retried():
    started, events, conversation = threading.Event(), [], Conversation()

    @tool(retries=2, backoff=0, fallback=tool(lambda: events.append("fallback"), name="backup"))
    async def pay():
        started.set()
        try:
            await asyncio.sleep(60)
        finally:
            events.append("cancelled")

    async def main():
        await cancel_when(started, Agent(*scripted(call("pay"), "Paid."), [pay]).arun("Pay", conversation=conversation))
        return await asyncio.to_thread(settled, conversation)

    assert "outcome_unknown" in run(main())[-2]["content"]
    assert events == ["cancelled"]


def test_a_plain_write_under_way_keeps_its_result_and_the_next_does_not_start():
    work, started, release = held("paid")
    conversation = Conversation()
    agent = Agent(*scripted([call("pay", request=1), call("pay", request=2)]), [tool(work, name="pay")])
    run(cancel_when(started, agent.arun("Pay twice", conversation=conversation)))
    release.set()
    first, second = [message["content"] for message in settled(conversation) if message["role"] == "tool"]
    assert first == "paid" and "interrupted" in second


def test_cancelling_a_run_that_waits_its_turn_leaves_the_history_alone():
    conversation = Conversation([{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}])
    before, threads = list(conversation.messages), set(threading.enumerate())
    with conversation.lock, pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(Agent(*scripted("Late")).arun("Again", conversation=conversation), 0.05))
    for thread in set(threading.enumerate()) - threads:
        thread.join(30)
    assert conversation.messages == before


def test_a_plain_run_inside_an_async_tool_does_not_deadlock():
    async def inner():
        return "deep"

    async def outer():
        return Agent(*scripted(call("inner"), "Found."), [inner]).run("Look")

    trace = run(Agent(*scripted(call("outer"), "Done."), [outer]).arun("Go"))
    assert [step.tool_result for step in trace.walk() if step.kind == "tool"] == ["Found.", "deep"]


def test_budgets_approval_and_errors_work_as_in_run():
    async def pay():
        return "paid"

    agent = Agent(*scripted(call("pay"), "Paid."), [tool(pay, needs_approval=True)])
    with Budget(steps=0):
        assert run(agent.arun("Pay")).stop_reason == "budget"
    paused = run(agent.arun("Pay"))
    assert paused.stop_reason == "needs_approval"
    assert agent.resume(paused, approve=True).steps[-2].tool_result == "paid"
    with pytest.raises(CourseError, match="not empty"):
        run(agent.arun(" "))
