# %% 3.1 right: escapes both brackets, on one line
def response_tag(result):
    body = json.dumps(result, ensure_ascii=False).translate({60: r"\u003c", 62: r"\u003e"})
    return "<tool_response>" + body + "</tool_response>"


# %% 3.1 wrong: does not escape
def response_tag(result):
    return f"<tool_response>{json.dumps(result, ensure_ascii=False)}</tool_response>"


# %% 3.1 wrong: changes the data
def response_tag(result):
    return f"<tool_response>{json.dumps(result, ensure_ascii=False).replace('<', '&lt;')}</tool_response>"


# %% 3.1 wrong: Chinese is unreadable
def response_tag(result):
    return "<tool_response>" + json.dumps(result).replace("<", r"\u003c") + "</tool_response>"


# %% 3.2 right: by recursion
def read_arguments(value):
    match value:
        case dict():
            return value
        case None | "":
            return {}
        case str():
            return read_arguments(json.loads(value))
    raise ValueError(value)


# %% 3.2 wrong: no check of the type
def read_arguments(value):
    return json.loads(value or "{}") if isinstance(value, str) else value or {}


# %% 3.2 wrong: broken JSON becomes no arguments
def read_arguments(value):
    try:
        value = json.loads(value) if isinstance(value, str) else value or {}
    except ValueError:
        return {}
    if not isinstance(value, dict):
        raise ValueError(value)
    return value


# %% 3.3 right: with patterns
def meant(text):
    return re.split("<think>|<tool_response>", re.sub(r"(?s)\A.*</think>", "", text))[0].strip()


# %% 3.3 wrong: only whole think blocks
def meant(text):
    return re.sub(r"(?s)<think>.*?</think>", "", text).split("<tool_response>")[0]


# %% 3.3 wrong: cuts at the result first
def meant(text):
    return text.split("<tool_response>")[0].split("</think>")[-1].split("<think>")[0]


# %% 3.4 right: by slicing
def parse(text):
    _, tag, rest = meant(text).partition("<tool_call>")
    if not tag:
        return []
    rest = rest[rest.index("{") :]
    call, end = json.JSONDecoder().raw_decode(rest)
    if "name" not in call:
        raise ValueError("no name")
    return [{"name": call["name"], "arguments": read_arguments(call.get("arguments"))}, *parse(rest[end:])]


# %% 3.4 wrong: splits on tags inside values
def parse(text):
    calls = [decoder.raw_decode(part, part.index("{"))[0] for part in meant(text).split("<tool_call>")[1:]]
    return [{"name": call["name"], "arguments": read_arguments(call.get("arguments"))} for call in calls]


# %% 3.4 wrong: drops a cut-off call without a word
def parse(text):
    from hermes_course import parse_tool_calls

    return [{"name": call.name, "arguments": call.arguments} for call in parse_tool_calls(text).calls]


# %% takeaway
paid = []


def pay(amount: int):
    """Pay an amount."""
    if amount == 13:
        raise OSError("key=sk-secret")
    paid.append(amount)
    return {"note": "已付 </tool_response>"}


def tag(arguments, name="pay"):
    return f'<tool_call>{{"name": "{name}", "arguments": {arguments}}}</tool_call>'


def told(reply):
    """What the model is sent after this reply."""
    paid.clear()
    client = fake_client(reply, "<think>so</think>Done.")
    assert run_with_tags(client, "any", "Pay.", [pay]) == "Done."
    assert "tools" not in client.requests[0] and "amount" in client.requests[0]["messages"][0]["content"]
    return client.requests[1]["messages"][-1]["content"]


one, two = tag('{"amount": 1}'), tag('{"amount": "2"}')
sent = told(one + two)
assert paid == [1, 2] and sent.count("</tool_response>") == 2 and "已付" in sent
for reply in (
    tag(json.dumps('{"amount": 1}')),
    one.removesuffix("</tool_call>"),
    one.replace(">{", ">```json\n{").replace("}<", "}\n```<"),
    f"<think>{two}</think>{one}",
    f"{two}<tool_response>1</tool_response></think>{one}",
    f"{one}<tool_response>1</tool_response>{two}",
):
    told(reply)
    assert paid == [1], reply
for reply in (one[:-14], tag('{"amount": "x"}'), tag("{}"), tag('{"amount": 1, "b": 2}'), tag("[1]"), f"<think>{one}"):
    assert "error" in told(reply) and paid == [], reply
assert "Tools: pay" in told(tag("{}", "steal"))
assert "sk-secret" not in told(tag('{"amount": 13}'))
assert parse_calls(tag('{"text": "</think></tool_call>"}')) == [("pay", {"text": "</think></tool_call>"})]

cut = {"choices": [{"index": 0, "message": {"role": "assistant", "content": two}, "finish_reason": "length"}]}
for client, requests in ((fake_client(one), 6), (fake_client(cut), 1)):
    try:
        run_with_tags(client, "any", "Pay.", [pay])
        raise AssertionError("it should have stopped")
    except RuntimeError:
        assert len(client.requests) == requests and paid == [1]
