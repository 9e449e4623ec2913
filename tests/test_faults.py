"""The fault injector, and a thousand runs under it."""

import json
import time
from collections import Counter

import openai
import pytest

from hermes_course import Agent, Conversation, CourseError, scripted, tool
from hermes_course.faults import MODEL_FAULTS, TOOL_FAULTS, Faults
from hermes_course.models.script import call
from hermes_course.toolbox.weather import get_weather, get_weather_backup

BEIJING = {"city": "Beijing"}
TAGGED = f"<tool_call>{json.dumps({'name': 'get_weather', 'arguments': BEIJING})}</tool_call>"


@pytest.fixture(autouse=True)
def sleeps(monkeypatch):
    asked = []
    monkeypatch.setattr(time, "sleep", asked.append)
    return asked


def faults_met(seed, cities):
    faults = Faults(seed=seed)
    flaky = faults.tool(get_weather)
    for city in cities:
        flaky.run({"city": city})
    return faults.log


def test_a_seed_fixes_the_faults_and_the_rate_is_kept():
    log = faults_met(1, ["Beijing"] * 1000)
    assert log == faults_met(1, ["Beijing"] * 1000) != faults_met(2, ["Beijing"] * 1000)
    assert 650 < log.count(None) < 750 and set(log) == {None, "timeout", "rate_limit", "outage"}


def test_the_order_of_different_calls_does_not_change_their_faults():
    cities = [f"city {n}" for n in range(50)]
    assert faults_met(1, cities) == faults_met(1, cities[::-1])[::-1]


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize(
    "fault, error, ran",
    [
        ("timeout", "outcome_unknown", False),
        ("rate_limit", "rate_limit", False),
        ("outage", "unavailable", False),
        ("crash", "exception", False),
        ("slow", None, True),
        ("lost_reply", "outcome_unknown", True),
        (None, None, True),
    ],
)
def test_each_tool_fault(fault, error, ran, is_async, sleeps):
    written = []

    def write(number: int, context=None):
        written.append((number, context))

    async def write_later(number: int, context=None):
        write(number, context)

    faulty = Faults.script(fault, delay=7).tool(write_later if is_async else write)
    result = faulty.run({"number": "1"}, "caller")
    assert (result.error and result.error["type"], written) == (error, [(1, "caller")] * ran)
    assert sleeps == [7] * (fault in ("timeout", "slow"))
    assert faulty.run({"number": 2}).error is None


def test_the_copy_keeps_schema_and_rules_and_the_original_still_works():
    broken = Faults(rate=1).tool(tool(get_weather, retries=1), timeout=60)
    assert (broken.schema, broken.read_only, broken.retries, broken.timeout) == (get_weather.schema, True, 1, 60)
    assert broken.run(BEIJING).error and not get_weather.run(BEIJING).error


def test_failed_requests_raise_the_sdks_errors_and_never_reach_the_model():
    requests = []
    client, model = scripted("Hello.", requests=requests)
    client = Faults.script("timeout", "rate_limit", "outage").client(client)
    for error in (openai.APITimeoutError, openai.RateLimitError, openai.InternalServerError):
        with pytest.raises(error):
            client.chat.completions.create(model=model, messages=[])
    assert requests == []
    assert client.chat.completions.create(model=model, messages=[]).choices[0].message.content == "Hello."


def test_a_plain_client_over_http_keeps_its_key_and_waits_as_told(serve, sleeps):
    def respond(request):
        return 200, {"choices": [{"message": {"content": request.headers["authorization"][-4:]}}]}, {}

    plain = openai.OpenAI(
        base_url=serve(respond), api_key="mine", http_client=openai.DefaultHttpx2Client(trust_env=False)
    )
    trace = Agent(Faults.script("rate_limit", delay=3).client(plain), "any").run("Hello?")
    assert ([step.kind for step in trace.steps], trace.answer, sleeps) == (["retry", "model"], "mine", [3])


@pytest.mark.parametrize("reply", [call("get_weather", **BEIJING), TAGGED], ids=["native", "tags"])
@pytest.mark.parametrize("fault, error", [("bad_arguments", "bad_arguments"), ("cut_off", "bad_call")])
def test_a_spoilt_call_is_labelled_and_does_not_run(fault, error, reply):
    client, model = scripted(reply, reply, "Sunny.")
    trace = Agent(Faults.script(fault).client(client), model, tools=[get_weather]).run("Weather?")
    assert [step.label for step in trace.steps] == ["model", "error", "model", "tool", "model"]
    assert (trace.steps[1].error["type"], trace.source) == (error, "injected fault + scripted")


def test_a_reply_with_no_arguments_to_spoil_is_left_alone():
    client, model = scripted("Hello.")
    trace = Agent(Faults.script("bad_arguments").client(client), model).run("Hello?")
    assert (trace.answer, trace.source) == ("Hello.", "scripted")


@pytest.mark.parametrize(
    "make, words",
    [
        (lambda: Faults(rate=30), "from 0 to 1"),
        (lambda: Faults(0.3).tool(get_weather), "0.3 is not a fault"),
        (lambda: Faults("cut_off").tool(get_weather), "not a fault of a tool"),
        (lambda: Faults.script("lost_reply").client(scripted()[0]), "not a fault of a model"),
    ],
)
def test_bad_settings_are_named(make, words):
    with pytest.raises(CourseError, match=words):
        make()


def stubborn(protocol):
    """A scripted model that looks up the weather, issues a coupon, and repeats whatever failed."""

    def reply(request):
        told = [m["content"] for m in request["messages"] if m["role"] in ("tool", "user")]
        if any("code" in text for text in told):
            return "Done."
        name, arguments = "get_weather", BEIJING
        if any("sunny" in text for text in told):  # a new amount each time, so only the key can stop a second coupon
            name, arguments = "issue_coupon", {"order_id": told[0], "amount": len(told)}
        if protocol == "native":
            return call(name, **arguments)
        return f"<tool_call>{json.dumps({'name': name, 'arguments': arguments})}</tool_call>"

    return reply


def many_runs(count, key):
    issued = Counter()

    def issue_coupon(order_id: str, amount: int):
        issued[order_id] += 1
        return {"code": order_id}

    tool_faults, model_faults = Faults(*TOOL_FAULTS, rate=0.3, seed=1), Faults(*MODEL_FAULTS, rate=0.1, seed=2)
    by_post = tool_faults.tool(issue_coupon, name="post_coupon")
    tools = [
        tool_faults.tool(get_weather, retries=1, fallback=tool_faults.tool(get_weather_backup)),
        tool_faults.tool(issue_coupon, timeout=60, retries=1, fallback=by_post, idempotency_key=key),
    ]
    agents = []
    for protocol in ("native", "tags"):
        client, model = scripted(stubborn(protocol), repeat=True)
        agents.append(
            Agent(model_faults.client(client, max_retries=1), model, tools=tools, protocol=protocol, max_steps=6)
        )
    traces = []
    for number in range(count):
        conversation = Conversation()
        traces.append(agents[number % 2].run(f"order-{number}", conversation=conversation))
        asked = [c["id"] for message in conversation.messages for c in message.get("tool_calls", [])]
        assert asked == [message["tool_call_id"] for message in conversation.messages if message["role"] == "tool"]
    return traces, issued, tool_faults.log, model_faults.log


def test_a_thousand_runs_under_faults():
    traces, issued, tool_log, model_log = many_runs(1000, key=lambda order_id: order_id)
    assert set(tool_log) == {None, *TOOL_FAULTS} and 0.27 < 1 - tool_log.count(None) / len(tool_log) < 0.33
    assert set(model_log) == {None, *MODEL_FAULTS} and 0.08 < 1 - model_log.count(None) / len(model_log) < 0.12

    assert set(issued.values()) == {1}
    reasons = Counter(trace.stop_reason for trace in traces)
    assert reasons.keys() <= {"answered", "max_steps", "repeated_call", "model_error", "cut_off"}
    assert reasons["answered"] > 700
    for trace in traces:
        assert issued[trace.question] if trace.stop_reason == "answered" else "could not finish" in trace.answer


def test_the_same_runs_without_a_key_do_write_twice():
    """So the test above can fail."""
    assert max(many_runs(100, key=None)[1].values()) > 1
