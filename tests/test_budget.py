"""One budget holds for every agent under it: on other threads, and after a pause."""

import pytest

from hermes_course import Agent, CourseError, scripted, tool
from hermes_course.budget import Budget, active
from hermes_course.models.script import call
from hermes_course.teams import Team, parallel

PAY = tool(lambda: "paid", name="pay", needs_approval=True)


def counted(prompt, completion):
    usage = {"prompt_tokens": prompt, "completion_tokens": completion}
    return {"choices": [{"message": {"content": "Hi."}, "finish_reason": "stop"}], "usage": usage}


def test_workers_on_many_threads_never_pass_the_step_limit():
    sent = []
    client = scripted("Hi.", repeat=True, requests=sent)
    with Budget(steps=5) as budget:
        trace = parallel(*(Agent(*client, name=f"w{n}") for n in range(12)), concurrency=12).run("Hi")
    assert len(sent) == budget.spent["steps"] == 5
    assert trace.stop_reason == "partial" and (trace.answer.count("Hi."), trace.answer.count("Missing")) == (5, 7)


def test_a_router_out_of_budget_passes_on_what_it_has():
    team = Team(*scripted(call("a", question="Well?"), "Unreached."), [Agent(*scripted("Shipped."), name="a")])
    with Budget(steps=2):
        trace = team.run("Well?")
    assert trace.stop_reason == "budget" and "steps (2)" in trace.answer and "a: Shipped." in trace.answer


@pytest.mark.parametrize("limit", [{"tokens": 2000}, {"cost": 0.003}])
def test_tokens_and_cost_stop_the_next_request(limit):
    agent = Agent(*scripted(counted(900, 100), repeat=True))
    with Budget(**limit, prices=(1, 10)) as budget:
        assert [agent.run("Hi").stop_reason for _ in range(3)] == ["answered", "answered", "budget"]
    assert budget.spent == pytest.approx({"steps": 2, "tokens": 2000, "cost": 0.0038})
    assert agent.run("Hi").stop_reason == "answered" and active.get() == ()


def test_tokens_that_the_server_does_not_count_are_estimated():
    with Budget() as budget:
        Agent(*scripted("Hi.")).run("word " * 400)
    assert budget.spent["tokens"] > 300


def test_nested_budgets_both_hold_and_none_counts_twice():
    agent = Agent(*scripted("Hi.", repeat=True))
    with Budget(steps=2) as outer, outer:
        with Budget(steps=1):
            assert [agent.run("Hi").stop_reason for _ in range(2)] == ["answered", "budget"]
        with Budget(steps=9):
            assert [agent.run("Hi").stop_reason for _ in range(2)] == ["answered", "budget"]
    assert outer.spent["steps"] == 2 and active.get() == ()


def test_a_paused_run_keeps_its_budget():
    team = Team(
        *scripted(call("a", question="Pay."), "Done."), [Agent(*scripted(call("pay"), "Paid."), [PAY], name="a")]
    )
    with Budget(steps=3) as budget:
        trace = team.run("Pay.")
    assert (team.resume(trace, True).stop_reason, budget.spent["steps"]) == ("budget", 3)


@pytest.mark.parametrize("bad", [{"cost": 1}, {"steps": -1}, {"tokens": float("nan")}, {"prices": (-1, 1)}])
def test_a_limit_that_cannot_work_is_refused(bad):
    with pytest.raises(CourseError):
        Budget(**bad)
