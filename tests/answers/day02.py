# %% 2.1 right: made by pydantic
from typing import Literal

from pydantic import create_model

fields = create_model("Conversion", degrees=float, to=Literal["fahrenheit", "celsius"], decimals=(int, 1))
described = {"name": "convert_temperature", "description": "Converts.", "parameters": fields.model_json_schema()}
convert_schema = {"type": "function", "function": described}

# %% 2.1 wrong: uses Python's name for a type
convert_schema = json.loads(json.dumps(convert_schema).replace('"number"', '"float"'))

# %% 2.1 wrong: allows only whole degrees
convert_schema = json.loads(json.dumps(convert_schema).replace('"number"', '"integer"'))

# %% 2.1 wrong: has no enum
convert_schema = json.loads(json.dumps(convert_schema).replace('"enum"', '"examples"'))

# %% 2.1 wrong: leaves out the outer level
convert_schema = convert_schema["function"]


# %% 2.2 right: looks ahead from each message
def unanswered(messages):
    from itertools import takewhile

    return [
        call["id"]
        for place, message in enumerate(messages)
        for call in message.get("tool_calls") or ()
        if call["id"]
        not in [m["tool_call_id"] for m in takewhile(lambda m: m["role"] == "tool", messages[place + 1 :])]
    ]


# %% 2.2 wrong: accepts a result anywhere
def unanswered(messages):
    answered = {message.get("tool_call_id") for message in messages}
    return [call["id"] for m in messages for call in m.get("tool_calls") or [] if call["id"] not in answered]


# %% 2.3 right: uses an Enum and Annotated
from enum import StrEnum
from typing import Annotated

Transport = StrEnum("Transport", ["train", "plane"])


class Leg(BaseModel):
    city: str
    arrive: date
    nights: Annotated[int, Field(gt=0, lt=31)]


@tool(read_only=True)
def plan_trip(stops: list[Leg], transport: Transport = Transport.train):
    """Plan a trip."""
    return dict(transport=transport.value, nights=sum(leg.nights for leg in stops))


# %% 2.3 wrong: takes any text as a date
class Leg(BaseModel):
    city: str
    arrive: str
    nights: int = Field(ge=1, le=30)


@tool
def plan_trip(stops: list[Leg], transport: Literal["train", "plane"] = "train"):
    """Plan a trip."""
    return {"nights": sum(leg.nights for leg in stops), "transport": transport}


# %% 2.3 wrong: takes plain dictionaries
@tool
def plan_trip(stops: list[dict], transport: Literal["train", "plane"] = "train"):
    """Plan a trip."""
    return {"nights": sum(stop["nights"] for stop in stops), "transport": transport}


# %% 2.4 right: builds a table
def find_city(name, cities):
    table = {known.lower(): entry["city"] for entry in cities for known in entry["aliases"] + [entry["city"]]}
    return table.get(name.lower().strip())


# %% 2.4 wrong: matches part of a name
def find_city(name, cities):
    for entry in cities:
        if any(name.strip().lower() in known.lower() for known in [entry["city"], *entry["aliases"]]):
            return entry["city"]


# %% 2.4 wrong: keeps the case of aliases
def find_city(name, cities):
    for entry in cities:
        if name.strip().title() == entry["city"] or name.strip() in entry["aliases"]:
            return entry["city"]


# %% 2.5 right: caches a helper
def answer_calls(calls, functions):
    from functools import cache

    @cache
    def once(name, text):
        try:
            return functions[name](**json.loads(text))
        except Exception as error:
            return {"error": f"{error!r}; the tools are {list(functions)}"}

    def result(function):
        try:
            return once(function.name, json.dumps(json.loads(function.arguments), sort_keys=True))
        except ValueError:
            return {"error": "not JSON"}

    return [dict(role="tool", tool_call_id=call.id, content=json.dumps(result(call.function))) for call in calls]


# %% 2.5 wrong: drops a repeated call
def answer_calls(calls, functions, solved=answer_calls):
    return list({message["content"]: message for message in solved(calls, functions)}.values())


# %% 2.5 wrong: runs a repeated call again
def answer_calls(calls, functions, solved=answer_calls):
    return [solved([call], functions)[0] for call in calls]


# %% 2.5 wrong: does not name the tools
def answer_calls(calls, functions, solved=answer_calls):
    messages = solved(calls, functions)
    return [m | {"content": '{"error": "failed"}'} if "error" in m["content"] else m for m in messages]


# %% takeaway
def results(client):
    return [json.loads(m["content"]) for m in client.requests[-1]["messages"] if m["role"] == "tool"]


def completion(finish_reason="stop", **message):
    return {"choices": [{"message": {"role": "assistant", **message}, "finish_reason": finish_reason}]}


client = fake_client([("get_weather", '{"city": "帝都"}'), ("get_weather", '{"city": "火星"}')], "Sunny.")
assert run_agent(client, "m", "Weather?") == ("answered", "Sunny.")
assert results(client)[0]["city"] == "Beijing" and "error" in results(client)[1]
assert "火星" in client.requests[-1]["messages"][-1]["content"]

ran = []


def spy(city):
    """A tool that notes each run."""
    ran.append(city)
    if city == "boom":
        raise RuntimeError("made-up-secret")
    return {"city": city}


spied = {"spy": (spy, WeatherArguments)}
bad = ['{"city": "Os', "{}", "", "[]", '{"city": 5}', '{"city": "Oslo", "x": 1}', '{"city": "boom"}']
client = fake_client([("other", '{"ci'), *(("spy", arguments) for arguments in bad)], "Sorry.")
assert run_agent(client, "m", "Weather?", spied) == ("answered", "Sorry.")
assert ran == ["boom"] and ["error" in result for result in results(client)] == [True] * 8
assert "spy" in results(client)[0]["error"] and "made-up-secret" not in json.dumps(client.requests)
assert all(json.loads(c["function"]["arguments"]) is not None for c in client.requests[-1]["messages"][1]["tool_calls"])

ran.clear()
client = fake_client([("spy", '{"city": "Oslo"}')])
assert run_agent(client, "m", "Weather?", spied, max_steps=3) == ("max_steps", None)
assert ran == ["Oslo"] and len(client.requests) == 3

odd = {"id": "", "type": "function", "function": {"name": "spy", "arguments": {"city": "Lima"}}}
client = fake_client(completion(tool_calls=[odd, odd], reasoning_content="Hm."), "Mild.")
assert run_agent(client, "m", "Weather?", spied) == ("answered", "Mild.")
_, asked, *answered = client.requests[-1]["messages"]
assert [c["id"] for c in asked["tool_calls"]] == [m["tool_call_id"] for m in answered] == ["call_0_0", "call_0_1"]
assert asked["reasoning_content"] == "Hm." and results(client) == [{"city": "Lima"}] * 2

ran.clear()
for reply, reason in [
    (completion("length", tool_calls=[odd]), "cut_off"),
    (completion(content=None), "no_answer"),
    ('<tool_call>{"name": "spy"', "no_answer"),
    ({"error": {"message": "overloaded"}}, "model_error: the server sent no reply"),
    (401, "model_error: AuthenticationError"),
]:
    assert run_agent(fake_client(reply), "m", "Weather?", spied) == (reason, None)
assert ran == []
