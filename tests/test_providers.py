"""What real OpenAI-compatible servers do, replayed at the HTTP level to a plain openai.OpenAI."""

import json

import httpx2
import openai
import pytest

from hermes_course import Agent, Conversation, CourseError, tool

KEY = "key-that-must-not-show"


@tool(read_only=True)
def echo(text: str = "default"):
    return text


def native(arguments, id="c1", **more):
    return {"id": id, "type": "function", "function": {"name": "echo", "arguments": arguments}} | more


def completion(content=None, finish="stop", **message):
    return {"choices": [{"message": {"role": "assistant", "content": content} | message, "finish_reason": finish}]}


def failing(status, message, headers=None, **more):
    return httpx2.Response(status, json={"error": {"message": message} | more}, headers=headers)


def run(*replies, url="http://provider/v1", conversation=None, tools=(echo,), **options):
    """The trace, and the requests. After `replies` the server says "Done."."""
    sent = []

    def answer(request):
        assert request.headers["authorization"] == f"Bearer {KEY}"
        sent.append(json.loads(request.content))
        reply = replies[len(sent) - 1] if len(sent) <= len(replies) else completion("Done.")
        if isinstance(reply, Exception):
            raise reply
        return reply if isinstance(reply, httpx2.Response) else httpx2.Response(200, json=reply)

    client = openai.OpenAI(base_url=url, api_key=KEY, http_client=httpx2.Client(transport=httpx2.MockTransport(answer)))
    return Agent(client, "m", tools, **options).run("Question", conversation=conversation), sent


def results(request):
    return [message["content"] for message in request["messages"] if message["role"] == "tool"]


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    slept = []
    monkeypatch.setattr("hermes_course.chat.time.sleep", slept.append)
    return slept


def test_only_empty_or_repeated_ids_are_replaced():
    calls = [native(json.dumps({"text": str(n)}), id) for n, id in enumerate(["", "a", "a", None])]
    _, sent = run(completion(tool_calls=calls), completion(tool_calls=[native("{}", "a")]))
    messages = sent[2]["messages"]
    ids = [call["id"] for message in messages for call in message.get("tool_calls", [])]
    assert ids[1] == "a" and len(set(ids)) == 5 and all(ids)
    assert ids == [message["tool_call_id"] for message in messages if message["role"] == "tool"]
    assert results(sent[2]) == ["0", "1", "2", "3", "default"]


@pytest.mark.parametrize(("arguments", "result"), [({"text": "x"}, "x"), ("", "default"), (None, "default")])
def test_arguments_as_an_object_or_nothing_go_back_as_a_string(arguments, result):
    _, sent = run(completion(tool_calls=[native(arguments)]))
    assert results(sent[1]) == [result]
    assert json.loads(sent[1]["messages"][1]["tool_calls"][0]["function"]["arguments"]) == (arguments or {})


@pytest.mark.parametrize(
    ("arguments", "finish"),
    [('{"text": "ab', "stop"), ('{"text": "ab"', "tool_calls"), ("{", "length"), ("", "length"), ("[1]", "stop")],
)
def test_a_broken_call_never_runs_and_the_history_stays_valid(arguments, finish):
    trace, sent = run(completion(finish=finish, tool_calls=[native(arguments)]))
    assert json.loads(results(sent[1])[0])["error"]["type"] == "bad_call"
    assert sent[1]["messages"][1]["tool_calls"][0]["function"]["arguments"] == "{}"
    assert trace.answer == "Done."


def test_a_custom_call_is_answered_with_an_error():
    _, sent = run(completion(tool_calls=[{"id": "c", "type": "custom", "custom": {"name": "echo", "input": "x"}}]))
    assert "bad_call" in results(sent[1])[0]


def test_tag_mode_reads_native_calls_and_answers_in_one_user_message():
    _, sent = run(completion(tool_calls=[native("{}"), native('{"text": "b"}', "c2")]), protocol="tags")
    assert [message["role"] for message in sent[1]["messages"]] == ["system", "user", "assistant", "user"]
    assert sent[1]["messages"][-1]["content"].count("<tool_response>") == 2
    assert "tool_calls" not in json.dumps(sent[1]) and "tools" not in sent[1]


def test_native_mode_recovers_a_tag_left_in_the_text():
    _, sent = run(completion('<tool_call>{"name": "echo", "arguments": {"text": "x"}}'))
    assert results(sent[1]) == ["x"] and "<tool_call>" not in json.dumps(sent[1])


def test_a_call_sent_both_ways_runs_once():
    trace, _ = run(completion('<tool_call>{"name": "echo"}</tool_call>', tool_calls=[native("{}")]))
    assert len(trace.calls) == 1


@pytest.mark.parametrize("protocol", ["native", "tags"])
@pytest.mark.parametrize("field", ["reasoning", "reasoning_content", "reasoning_details"])
def test_reasoning_is_kept_and_sent_back_on_every_assistant_turn(field, protocol):
    conversation, thought = Conversation(), {field: "thinking"}
    replies = completion(tool_calls=[native("{}")], refusal=None, **thought), completion("Done.", **thought)
    trace, _ = run(*replies, conversation=conversation, protocol=protocol)
    _, sent = run(conversation=conversation, protocol=protocol)
    assistant = [message for message in sent[0]["messages"] if message["role"] == "assistant"]
    assert [message[field] for message in assistant] == ["thinking"] * 2 and "refusal" not in assistant[0]
    assert trace.steps[0].reply[field] == "thinking" and trace.answer == "Done."


def test_a_thought_signature_goes_back_unchanged():
    signed = native("{}", extra_content={"google": {"thought_signature": "abc=="}})
    assert run(completion(tool_calls=[signed]))[1][1]["messages"][1]["tool_calls"] == [signed]


def test_roles_alternate_after_a_failed_run_with_one_system_message():
    conversation = Conversation()
    run(failing(400, "no"), conversation=conversation, system="Be brief.")
    _, sent = run(conversation=conversation, system="Be brief.")
    assert [message["role"] for message in sent[0]["messages"]] == ["system", "user", "assistant", "user"]


def test_optional_parameters_are_left_out():
    _, sent = run(tools=[], request_options={"temperature": None, "tool_choice": "auto"})
    assert sent[0].keys() == {"model", "messages"}


@pytest.mark.parametrize("given", ["max_tokens", "max_completion_tokens"])
@pytest.mark.parametrize(
    ("url", "name"),
    [("https://api.openai.com/v1", "max_completion_tokens"), ("http://localhost:11434/v1", "max_tokens")],
)
def test_the_token_limit_gets_the_name_the_server_knows(given, url, name):
    (request,) = run(url=url, tools=[], request_options={given: 9})[1]
    assert request.keys() == {"model", "messages", name}


def test_vendor_options_pass_through():
    extra = {"enable_thinking": False, "structured_outputs": {"grammar": "g"}}
    (request,) = run(request_options={"reasoning_effort": "none", "extra_body": extra})[1]
    assert (extra | {"reasoning_effort": "none"}).items() <= request.items()


def test_a_grammar_is_for_tag_mode_only():
    options = {"extra_body": {"grammar": "g"}}
    assert run(protocol="tags", request_options=options)[1][0]["grammar"] == "g"
    with pytest.raises(CourseError, match="tags"):
        run(request_options=options)


def test_tool_choice_forces_one_turn_and_holds_when_the_server_ignores_it():
    _, sent = run(completion(tool_calls=[native("{}")]), request_options={"tool_choice": "required"})
    assert [request.get("tool_choice") for request in sent] == ["required", None]
    _, sent = run(completion(tool_calls=[native("{}")]), request_options={"tool_choice": "none"})
    assert "error" in results(sent[1])[0]


@pytest.mark.parametrize(
    ("reply", "reason", "says"),
    [
        (failing(401, f"Incorrect API key: {KEY}"), "model_error", "OPENAI_API_KEY"),
        (failing(429, "Pay up", type="insufficient_quota"), "model_error", "no credit"),
        (failing(429, "Pay up", code="credit_balance_exhausted"), "model_error", "no credit"),
        (failing(402, "Pay up"), "model_error", "no credit"),
        (failing(200, "Pay up", code=402), "model_error", "no credit"),
        (failing(200, f"Upstream broke on {KEY}"), "model_error", "Upstream broke"),
        (failing(404, "no such model"), "model_error", "OPENAI_MODEL"),
        (failing(429, "Slow down", {"retry-after": "900"}), "model_error", "900 s"),
        (failing(400, '"auto" tool choice requires --enable-auto-tool-choice'), "model_error", "parser hermes"),
        (failing(500, "tools param requires --jinja flag"), "model_error", "--jinja"),
        (failing(400, "tools with reasoning_effort are not supported"), "model_error", '"none"'),
        (failing(400, "enable_thinking must be false"), "model_error", "extra_body"),
        (failing(400, "This model's maximum context length is 10"), "context_overflow", "too long"),
        (httpx2.Response(200, html="<html>Sign in</html>"), "model_error", "OPENAI_BASE_URL"),
        (httpx2.Response(200, text="{", headers={"content-type": "application/json"}), "model_error", "completion"),
        ({"choices": []}, "model_error", "no message"),
        ({}, "model_error", "no message"),
        (completion(""), "empty_reply", "swallowed"),
        (completion("<think>Let me"), "empty_reply", "no answer"),
        (completion("The total is 1", "length"), "cut_off", "max_tokens"),
    ],
)
def test_a_permanent_failure_is_explained_and_not_retried(reply, reason, says):
    trace, sent = run(reply)
    assert (trace.stop_reason, len(sent)) == (reason, 1)
    assert says in trace.answer and len(trace.answer) < 450 and KEY not in trace.model_dump_json()


def test_transient_failures_are_retried_in_the_open(waits):
    trace, _ = run(failing(429, "Slow down", {"retry-after": "7"}), httpx2.ReadTimeout("slow"))
    assert [step.kind for step in trace.steps] == ["retry", "retry", "model"] and waits[0] == 7
    trace, sent = run(*[failing(503, "Busy")] * 9)
    assert (trace.stop_reason, len(sent), len(waits)) == ("model_error", 3, 4)


def long_conversation():
    turn = [{"role": "user", "content": "word " * 300}, {"role": "assistant", "content": "Yes."}]
    return Conversation([dict(message) for message in turn * 6])


@pytest.mark.parametrize(
    "overflow",
    [
        failing(400, "Too long", code="context_length_exceeded"),
        failing(400, "This model's maximum context length is 900 tokens"),
        failing(400, "the request exceeds the available context size"),
        {},
        completion(""),
    ],
)
def test_an_overflow_is_shortened_before_it_is_sent_again(overflow):
    conversation = long_conversation()
    trace, sent = run(overflow, conversation=conversation, system="Be brief.")
    first, second = (request["messages"] for request in sent)
    assert len(second) < len(first) and (second[0], second[-1]) == (first[0], first[-1])
    assert trace.answer == "Done." and "memory" in [step.kind for step in trace.steps]
    assert len(conversation.messages) == 14


def test_a_known_window_is_kept_locally():
    _, sent = run(completion(tool_calls=[native("{}")]), tools=[tool(lambda: "row " * 9000, name="echo")], window=1000)
    assert len(json.dumps(sent[1])) < 3500 and "left out" in results(sent[1])[0]


@pytest.mark.parametrize("usage", [None, {}, "n/a", {"prompt_tokens": "many"}])
def test_absent_usage_is_unknown_not_zero(usage):
    assert run(completion("Hi") | {"usage": usage})[0].steps[0].prompt_tokens is None


def test_a_refusal_is_the_answer():
    assert run(completion(refusal="I will not."))[0].answer == "I will not."
