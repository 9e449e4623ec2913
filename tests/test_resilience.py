"""Timeouts, retries, fallbacks, idempotency keys and loops, alone and together."""

import json
import subprocess
import sys
import threading
import time
import urllib.error
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from jupyter_client.manager import start_new_kernel

from hermes_course import Agent, Conversation, ToolError, scripted, tool
from hermes_course.course.kernel import clean_environment
from hermes_course.faults import Faults
from hermes_course.models.script import call
from hermes_course.resilience import MAX_WAIT, UNKNOWN
from hermes_course.toolbox.calculator import calculate
from hermes_course.toolbox.weather import get_weather, get_weather_backup

pytestmark = pytest.mark.filterwarnings("error::DeprecationWarning:hermes_course")
BEIJING, ORDER = {"city": "Beijing"}, {"order_id": "A17"}
DOWN = ToolError("down", retryable=True)


@pytest.fixture
def sleeps(monkeypatch):
    """The waits that were asked for. None of them happens."""
    asked = []
    monkeypatch.setattr(time, "sleep", asked.append)
    return asked


@pytest.fixture
def release():
    """What a hung tool waits for."""
    event = threading.Event()
    yield event
    event.set()


@pytest.fixture
def coupon():
    def issue_coupon(order_id: str, amount: int = 5):
        issue_coupon.issued.append(order_id)
        return f"C{len(issue_coupon.issued)}"

    issue_coupon.issued = []
    return issue_coupon


def by_order(order_id):
    return order_id


def acts(*outcomes, **options):
    """A tool that raises or returns each outcome in turn, and the last for ever."""
    left = list(outcomes)

    def service(order_id: str = ""):
        outcome = left.pop(0) if left[1:] else left[0]
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome

    return tool(service, backoff=0, **options)


def http_error(status):
    return httpx2.HTTPStatusError("failed", request=None, response=httpx2.Response(status))


def run(tools, *replies, repeat=False, **options):
    return Agent(*scripted(*replies, repeat=repeat), tools=tools, **options).run("Go.")


def results(trace):
    return [step.tool_result for step in trace.steps if step.kind == "tool"]


# Retries


@pytest.mark.parametrize(
    "function, arguments",
    [(get_weather, {"city": "Atlantis"}), (calculate, {"expression": "1/0"}), (get_weather, {"town": "Beijing"})],
)
def test_a_permanent_failure_is_tried_once(function, arguments, sleeps):
    result = tool(function, retries=2).run(arguments)
    assert result.error["retryable"] is False and result.earlier == [] and sleeps == []


@pytest.mark.parametrize(
    "outcome, transient",
    [
        *((error, True) for error in (DOWN, TimeoutError(), ConnectionResetError(), httpx2.ReadTimeout(""))),
        *((error, True) for error in (httpx2.ConnectError(""), httpx2.RemoteProtocolError(""))),
        *((http_error(status), status in (429, 503)) for status in (400, 401, 404, 429, 503)),
        (urllib.error.URLError(TimeoutError()), True),
        (urllib.error.HTTPError("", 503, "busy", None, None), True),
        (urllib.error.HTTPError("", 404, "gone", None, None), False),
        ({"error": "503"}, True),
        ({"error": "timed out"}, True),
        ({"error": "no order 503"}, False),
        *((error, False) for error in (KeyError("x"), ZeroDivisionError(), FileNotFoundError(), SystemExit(1))),
    ],
    ids=repr,
)
def test_only_transient_failures_are_retried(outcome, transient):
    result = acts(outcome, "fine", read_only=True, retries=1).run({})
    assert (result.value, len(result.earlier)) == (("fine", 1) if transient else (None, 0))


def test_nothing_is_retried_unless_the_tool_says_so():
    assert acts(DOWN, "fine", read_only=True).run({}).error["message"] == "down"


def test_waits_double_with_jitter_up_to_a_cap_and_none_follows_the_last_attempt(sleeps):
    result = tool(acts(DOWN), retries=8, backoff=1).run({})
    assert len(result.earlier) + 1 == 9 and len(sleeps) == 8
    jitter = [wait - min(2**n, MAX_WAIT) for n, wait in enumerate(sleeps)]
    assert all(0 <= extra <= 1 for extra in jitter) and len(set(jitter)) > 1


@pytest.mark.parametrize("value", ["ERROR RATE fell", {"error": None, "rows": 1}, {"error": 0.02}, [], None])
def test_data_that_mentions_an_error_is_a_success(value):
    result = acts(value, retries=2, fallback=acts("backup")).run({})
    assert (result.value, result.error, result.earlier) == (value, None, [])


def test_a_key_in_an_exception_reaches_neither_model_nor_trace():
    key, requests = "sk-" + "a1" * 12, []
    leaky = acts(ConnectionError(f"GET /v1?key={key}"), read_only=True, retries=1)
    trace = Agent(*scripted(call("service"), "Sorry.", requests=requests), tools=[leaky]).run("Go.")
    assert "[redacted]" in results(trace)[0] and key not in trace.model_dump_json() + json.dumps(requests)


def test_a_result_that_is_not_json_does_not_crash_the_run():
    circle = []
    circle.append(circle)
    assert run([acts(circle)], call("service"), "Done.").stop_reason == "answered"


def test_a_permanent_model_error_is_sent_once(sleeps):
    overflow = httpx2.Response(400, json={"error": {"message": "context_length_exceeded"}})
    for reply, reason in ((overflow, "context_overflow"), (401, "model_error")):
        requests = []
        client, model = scripted(reply, repeat=True, requests=requests)
        assert Agent(client.with_options(max_retries=9), model).run("Go.").stop_reason == reason
        assert len(requests) == 1 and sleeps == []


# Writes


def test_a_write_that_times_out_is_unknown_and_the_model_cannot_repeat_it(coupon):
    lossy = Faults.script("lost_reply").tool(coupon)
    trace = run([lossy], call("issue_coupon", **ORDER), call("issue_coupon", amount="5", **ORDER), "Unsure.")
    assert coupon.issued == ["A17"]
    assert all(UNKNOWN in result and "TimeoutError" in result for result in results(trace))


def test_a_key_holds_across_retries_runs_and_other_arguments(coupon):
    lossy = Faults.script("lost_reply").tool(coupon, retries=2, backoff=0, idempotency_key=by_order)
    for amount in (5, 10):
        trace = run([lossy], call("issue_coupon", amount=amount, **ORDER), "Unsure.")
        assert [step.kind for step in trace.steps] == ["model", "tool", "model"]  # a retry could learn nothing
        assert trace.steps[1].error["type"] == UNKNOWN
    assert coupon.issued == ["A17"]
    assert lossy.run({"order_id": "B2"}).value == "C2"


def test_a_keyed_retry_collects_the_result_of_the_slow_attempt(coupon, release, monkeypatch):
    def slow(order_id: str):
        release.wait()
        return coupon(order_id)

    monkeypatch.setattr(time, "sleep", lambda seconds: release.set())
    result = tool(slow, timeout=0.05, retries=200, idempotency_key=by_order).run(ORDER)
    assert result.value == "C1" and result.earlier[0].error["type"] == UNKNOWN and coupon.issued == ["A17"]


@pytest.mark.parametrize("error", [DOWN, ConnectionRefusedError(), http_error(429), {"error": "429"}], ids=repr)
def test_a_write_that_was_turned_away_may_be_tried_again(error):
    assert acts(error, "made", retries=1, idempotency_key=by_order).run(ORDER).value == "made"
    assert acts(error, fallback=acts("backup")).run(ORDER).value == "backup"
    assert results(run([acts(error, "made")], call("service"), call("service"), "Done."))[1] == "made"


@pytest.mark.parametrize("error", [TimeoutError(), http_error(504), {"error": "504"}, KeyError("after")], ids=repr)
def test_a_write_that_may_have_happened_has_no_fallback_and_no_repeat(error):
    keyed = acts(error, "again", fallback=acts("backup"), retries=1, idempotency_key=by_order)
    assert [keyed.run(ORDER).value for _ in range(2)] == [None, None]


def test_an_unknown_outcome_stays_unknown_after_a_refused_retry():
    assert acts(TimeoutError(), DOWN, retries=1).run({}).error["type"] == UNKNOWN


def test_the_key_covers_the_fallback(coupon):
    both = Faults.script("outage").tool(coupon, idempotency_key=by_order, fallback=tool(coupon, name="by_post"))
    assert [both.run(ORDER).value for _ in range(2)] == ["C1", "C1"] and coupon.issued == ["A17"]


def test_a_key_holds_across_threads_and_is_kept_apart_by_user(coupon):
    keyed = Faults("slow", rate=1, delay=0.02).tool(coupon, idempotency_key=by_order)
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: keyed.run(ORDER, {"user": "u1"}).value, range(16))) == {"C1"}
    assert keyed.run(ORDER, {"user": "u2"}).value == "C2"


# Fallbacks


def test_every_rule_composes_and_each_attempt_is_in_the_trace(release):
    backup = Faults.script("rate_limit").tool(get_weather_backup, retries=1, backoff=0)

    def hung(city: str):
        release.wait()

    primary = tool(hung, name="get_weather", read_only=True, timeout=0.02, retries=1, backoff=0.01, fallback=backup)
    trace = run([primary], call("get_weather", **BEIJING), "Sunny.")
    steps = trace.steps[1:-1]
    assert [(step.kind, step.name, step.error and step.error["type"], step.note) for step in steps] == [
        ("retry", "get_weather", "timeout", "Trying again."),
        ("retry", "get_weather", "timeout", "Falling back to get_weather_backup."),
        ("retry", "get_weather_backup", "rate_limit", "Trying again."),
        ("tool", "get_weather_backup", None, ""),
    ]
    assert steps[0].wait_ms > 0 and steps == sorted(steps, key=lambda step: step.started_ms)
    assert json.loads(results(trace)[0])["source"] == "backup" and len(trace.calls) == 1


@pytest.mark.parametrize("city, found", [("火星", None), ("", None), ("Beijing", "Beijing"), ("帝都", "Beijing")])
def test_the_backup_invents_nothing(city, found):
    result = Faults.script("timeout").tool(get_weather, fallback=get_weather_backup).run({"city": city})
    assert result.name == "get_weather_backup"
    assert result.value["city"] == found if found else result.error["type"] == "unknown_city"


def test_fallbacks_chain_and_async_tools_take_the_same_rules():
    async def last(order_id: str):
        return order_id

    result = acts(DOWN, fallback=acts(DOWN, fallback=tool(last, timeout=60))).run(ORDER)
    assert result.value == "A17" and len(result.earlier) == 2


def test_a_fallback_is_no_way_round_a_permission():
    assert acts("x", permission="admin", fallback=acts("backup")).run({}).error["type"] == "permission_denied"
    assert acts(DOWN, fallback=acts("backup", permission="admin")).run({}).error["type"] == "permission_denied"


# Loops


@pytest.mark.parametrize(
    "reply, told",
    [
        ({"type": "function", "function": {"name": "get_weather", "arguments": '{"city": '}}, "bad_call"),
        (call("get_weather", city="Beijing", day=1), "bad_arguments"),
        (call("get_weather"), "bad_arguments"),
        (call("service"), "ValueError: no"),
        (call("forecast"), "Tools: get_weather, service"),
    ],
)
def test_a_bad_call_goes_back_to_the_model(reply, told):
    trace = run([get_weather, acts(ValueError("no"))], reply, "Sorry.")
    assert trace.stop_reason == "answered" and told in trace.request(-1)["messages"][-1]["content"]


@pytest.mark.parametrize("protocol", ["native", "tags"])
def test_a_repeated_write_runs_once_and_stops_the_run(coupon, protocol):
    tagged = f"<tool_call>{json.dumps({'name': 'issue_coupon', 'arguments': ORDER})}</tool_call>"
    reply = tagged if protocol == "tags" else call("issue_coupon", **ORDER)
    trace = run([coupon], reply, repeat=True, protocol=protocol, max_steps=1000)
    assert (trace.stop_reason, len(trace.calls), coupon.issued) == ("repeated_call", 3, ["A17"])


def test_a_repeated_404_is_an_error_and_stops_the_run():
    trace = run([acts(http_error(404), read_only=True)], call("service"), repeat=True)
    assert trace.stop_reason == "repeated_call" and all("error" in result for result in results(trace))


def test_polling_that_makes_progress_goes_on_until_the_cap():
    trace = run([acts(*range(9), read_only=True)], call("service"), repeat=True, max_steps=5)
    assert (trace.stop_reason, results(trace)) == ("max_steps", list("01234")) and "max_steps=5" in trace.answer


def test_each_call_is_dispatched_by_name():
    trace = run([get_weather, acts("other")], [call("service"), call("get_weather", **BEIJING)], "Done.")
    assert results(trace)[0] == "other" and "sunny" in results(trace)[1]


@pytest.mark.parametrize(
    "reply, reason",
    [({"content": None}, "empty_reply"), (httpx2.Response(200, json={"error": {"message": "no"}}), "model_error")],
)
def test_an_empty_or_error_reply_ends_with_a_reason(reply, reason):
    trace = run([], reply)
    assert trace.stop_reason == reason and trace.answer.startswith("I could not finish.")


# Hangs and interrupts


def test_hung_tools_block_neither_the_run_nor_exit():
    program = """
import asyncio, threading
from hermes_course import Agent, scripted, tool
from hermes_course.models.script import call

def hang(): threading.Event().wait()
async def doze(): await asyncio.sleep(10_000)

tools = [tool(hang, timeout=0.05, read_only=True), tool(doze, timeout=0.05, read_only=True)]
trace = Agent(*scripted([call("hang"), call("doze")], "Sorry."), tools=tools).run("Go.")
print(trace.stop_reason, *(step.error["type"] for step in trace.steps if step.error))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout.split()) == (0, ["answered", "timeout", "timeout"]), done.stderr


def test_an_interrupted_write_is_not_made_again():
    keyed, conversation = acts(KeyboardInterrupt(), "again", idempotency_key=by_order), Conversation()
    agent = Agent(*scripted(call("service", **ORDER), call("service", **ORDER), "Unsure."), tools=[keyed])
    with pytest.raises(KeyboardInterrupt):
        agent.run("Go.", conversation=conversation)
    assert UNKNOWN in results(agent.run("Try again.", conversation=conversation))[0]


IN_THE_KERNEL = """
import json, pathlib, time
from hermes_course import Agent, Conversation, scripted, tool
from hermes_course.models.script import call

def slow(number: int):
    pathlib.Path("started").touch()
    for _ in range(6000):
        time.sleep(0.1)

requests, conversation = [], Conversation()
replies = [call("slow", number=1), call("slow", number=2)], "Still here."
agent = Agent(*scripted(*replies, requests=requests), tools=[tool(slow, **{options})])
agent.run("Go.", conversation=conversation)
"""
AFTERWARDS = """
stopped = agent.trace.stop_reason
answer = agent.run("Are you there?", conversation=conversation).answer
pathlib.Path("after.json").write_text(json.dumps([stopped, answer, requests[-1]["messages"]]), encoding="utf-8")
"""


def test_a_conversation_goes_on_after_a_real_kernel_is_interrupted_in_a_tool(tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_PREFER_ENV_PATH", "1")
    manager, kernel = start_new_kernel(startup_timeout=180, cwd=str(tmp_path), env=clean_environment())
    try:
        # On the kernel's own thread, on a timeout thread, and side by side.
        for options in ({}, {"timeout": 600}, {"read_only": True}):
            sent = kernel.execute(IN_THE_KERNEL.format(options=options), stop_on_error=False)
            deadline = time.monotonic() + 120
            while not (tmp_path / "started").exists():
                assert time.monotonic() < deadline
                time.sleep(0.05)
            manager.interrupt_kernel()
            while (reply := kernel.get_shell_msg(timeout=120))["parent_header"]["msg_id"] != sent:
                pass
            assert reply["content"]["ename"] == "KeyboardInterrupt"
            assert kernel.execute(AFTERWARDS, reply=True, timeout=120)["content"]["status"] == "ok"
            (tmp_path / "started").unlink()

            stopped, answer, messages = json.loads((tmp_path / "after.json").read_text("utf-8"))
            assert (stopped, answer) == ("interrupted", "Still here.")
            assert [m["role"] for m in messages] == ["user", "assistant", "tool", "tool", "assistant", "user"]
            assert [m["tool_call_id"] for m in messages[2:4]] == [c["id"] for c in messages[1]["tool_calls"]]
            errors = [json.loads(m["content"])["error"]["type"] for m in messages[2:4]]
            assert errors == ["interrupted" if options.get("read_only") else UNKNOWN, "interrupted"]
    finally:
        kernel.stop_channels()
        manager.shutdown_kernel(now=True)
