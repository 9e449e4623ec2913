# %% 12.1 right: a loop
def to_schemas(listed, allowed):
    schemas = []
    for entry in listed:
        if entry["name"] in set(allowed):
            function = dict(name=entry["name"], parameters=entry["inputSchema"])
            schemas.append(dict(type="function", function=function | {"description": entry.get("description") or ""}))
    return schemas


# %% 12.1 wrong: an empty allow-list allows everything
def to_schemas(listed, allowed, solved=to_schemas):
    return solved(listed, allowed or [entry["name"] for entry in listed])


# %% 12.2 right: with get
def to_text(result):
    text = "\n".join(block.get("text", f"[{block['type']} left out]") for block in result["content"])
    return f"Error: {text}" if result.get("isError") else text


# %% 12.2 wrong: only the first block
def to_text(result, solved=to_text):
    return solved(result | {"content": result["content"][:1]})


# %% 12.2 wrong: ignores the flag
def to_text(result, solved=to_text):
    return solved({"content": result["content"]})


# %% 12.3 right: return_exceptions
async def fetch_all(fetch, cities, seconds):
    results = await asyncio.gather(*[asyncio.wait_for(fetch(c), seconds) for c in cities], return_exceptions=True)
    return [{"error": type(r).__name__} if isinstance(r, Exception) else r for r in results]


# %% 12.3 wrong: one after another
async def fetch_all(fetch, cities, seconds, solved=fetch_all):
    return [(await solved(fetch, [city], seconds))[0] for city in cities]


# %% 12.3 wrong: one failure spoils the rest
async def fetch_all(fetch, cities, seconds):
    return await asyncio.gather(*[asyncio.wait_for(fetch(city), seconds) for city in cities])


# %% 12.4 right: a dictionary of calls
def merge(pieces):
    calls, key = {}, None
    for piece in pieces:
        key = piece.pop("index") if "index" in piece else piece.get("id") or key
        target = calls.setdefault(key, {"type": "function", "function": {"name": "", "arguments": ""}})
        for name, text in piece.pop("function", {}).items():
            target["function"][name] += text
        target.update({name: value for name, value in piece.items() if value})
    return list(calls.values())


# %% 12.4 wrong: no index counts as 0
def merge(pieces, solved=merge):
    return solved([{"index": 0} | piece for piece in pieces])


# %% 12.4 wrong: drops the signature
def merge(pieces, solved=merge):
    return [{"id": each["id"], "function": each["function"]} for each in solved(pieces)]


# %% takeaway
import httpx2

shown = []


def streamed(*events, history=()):
    body = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
    response = httpx2.Response(200, text=body, headers={"content-type": "text/event-stream"})
    http = httpx2.Client(transport=httpx2.MockTransport(lambda request: response))
    client = openai.OpenAI(base_url="http://scripted/v1", api_key="none", http_client=http)
    try:
        return stream_reply(client, "m", [{"role": "user", "content": "Hi"}, *history], shown.append)
    except BrokenReply as error:
        return str(error)


def delta(finish=None, **fields):
    return {"choices": [{"delta": fields, "finish_reason": finish}]}


def piece(arguments, name=None, **fields):
    return delta(tool_calls=[fields | {"function": {"name": name, "arguments": arguments}}])


def calls_of(*events, **options):
    calls = streamed(*events, delta("stop"), **options)["tool_calls"]
    assert len({each["id"] for each in calls if each["id"] and "index" not in each}) == len(calls)
    return [(each["function"]["name"], json.loads(each["function"]["arguments"])) for each in calls]


text = [delta(role="assistant", content=part) for part in ("北", "京")]
assert streamed({"choices": []}, *text, {"choices": [{"finish_reason": "stop"}]}, {"usage": {}}) == {
    "role": "assistant",
    "content": "北京",
}
assert shown == ["北", "京"]
for name, part in [("reasoning_content", "a"), ("reasoning", "a"), ("reasoning_details", [{"text": "a"}])]:
    assert streamed(delta(**{name: part}), delta(**{name: part}), delta("stop", content="x"))[name] == part * 2

both = [("f", {"x": 1}), ("g", {})]
assert calls_of(piece('{"x"', "f", index=0), piece("", "g", index=1), piece(":1}", index=0)) == both
assert calls_of(piece('{"x"', "f", id="a"), piece("{", "g", id="b"), piece(":1}", id="a"), piece("}")) == both
for same in ({"id": ""}, {"id": "a"}, {"index": 0}):
    assert calls_of(piece({"x": 1}, "f", **same), piece("{}", "g", **same)) == both
signature = {"extra_content": {"google": {"thought_signature": "s"}}}
(signed,) = streamed(piece("{}", "f", id="a"), delta(tool_calls=[signature]), delta("stop"))["tool_calls"]
assert signed == {"id": "a", "type": "function", "function": {"name": "f", "arguments": "{}"}} | signature
earlier = [{"role": "tool", "tool_call_id": "a", "content": "1"}]
assert streamed(piece("{}", "f", id="a"), delta("stop"), history=earlier)["tool_calls"][0]["id"] != "a"

for label in ("stop", "tool_calls"):
    assert "incomplete" in streamed(piece('{"amount": 10', "pay", index=0), delta(label))
assert "cut off" in streamed(piece("", "pay", index=0), delta("length"))
assert "cut off" in streamed(piece("{}", "pay", index=0))
assert "empty" in streamed(delta("stop"))
failed = streamed(*text, {"error": {"message": "bad key my-secret"}})
assert "failed" in failed and "my-secret" not in failed
