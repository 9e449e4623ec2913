# %% 4.1 right: a search for the first difference
def whats_new(before, after):
    for index, message in enumerate(after):
        if before[index : index + 1] != [message]:
            return after[index:]
    return []


# %% 4.1 wrong: assumes that messages are only added
def whats_new(before, after):
    return after[len(before) :]


# %% 4.1 wrong: loses a repeated message
def whats_new(before, after):
    return [message for message in after if message not in before]


# %% 4.2 right: lists
causes = {"c": ["tool", 1], "b": ["Model", 0], "a": ["settings", 0]}

# %% 4.2 wrong: blames the tool that reported its failure
causes = {"a": ("settings", 0), "b": ("tool", 1), "c": ("tool", 1)}

# %% 4.2 wrong: points at the answer, which is only the last symptom
causes = {"a": ("settings", 0), "b": ("model", 2), "c": ("tool", 1)}


# %% 4.3 right: marks the cut and ends the line
def log_line(step, key):
    safe = dict(step)
    for name, value in step.items():
        if isinstance(value, str):
            value = value.replace(key, "[redacted]")
            safe[name] = value if len(value) <= 200 else value[:197] + "..."
    return json.dumps(safe, ensure_ascii=False, sort_keys=True) + "\n"


# %% 4.3 wrong: cuts before masking
def log_line(step, key):
    cut = {name: value[:200] if isinstance(value, str) else value for name, value in step.items()}
    return json.dumps(cut, ensure_ascii=False).replace(key, "[redacted]")


# %% 4.3 wrong: cuts the whole line
def log_line(step, key):
    return json.dumps(step, ensure_ascii=False).replace(key, "[redacted]")[:200]


# %% 4.4 right: a list of entries with deadlines
def cached(function, seconds, clock):
    entries = []

    def wrapper(**arguments):
        for asked, deadline, result in entries:
            if asked == arguments and clock() <= deadline:
                return result
        result = function(**arguments)
        if not isinstance(result, dict) or "error" not in result:
            entries.append((arguments, clock() + seconds, result))
        return result

    return wrapper


# %% 4.4 wrong: keeps errors
def cached(function, seconds, clock):
    kept = {}

    def wrapper(**arguments):
        key = json.dumps(arguments, sort_keys=True)
        if key not in kept or clock() - kept[key][0] >= seconds:
            kept[key] = (clock(), function(**arguments))
        return kept[key][1]

    return wrapper


# %% 4.4 wrong: never caches
def cached(function, seconds, clock):
    return function


# %% takeaway
def traced(*replies, **options):
    client, lines = fake_client(*replies), []
    client.api_key = "my-own-key-12345"
    return run_traced(client, "m", "Add.", lines.append, **options), [json.loads(line) for line in lines], client


ADD = ("add", '{"a": 17, "b": 25}')
outcome, events, client = traced([ADD, ("add", '{"a": 1'), ("nope", "{}"), ("add", '{"a": "x", "b": 1}')], "42")
assert outcome == ("answered", "42")
assert [event["kind"] for event in events] == ["model", *["tool"] * 4, "model", "stop"]
assert events[0]["model_raw"]["tool_calls"][1]["function"]["arguments"] == '{"a": 1'
assert events[1]["tool_result"] == "42" and all("error" in event["tool_result"] for event in events[2:5])
assert events[0]["new"] + events[5]["new"] == client.requests[1]["messages"]
assert len({event["run"] for event in events}) == 1

outcome, events, client = traced([ADD])
assert outcome == ("max_steps", None) and len(client.requests) == 5
assert traced(401)[0] == traced({"error": "busy"})[0] == ("model_error", None)
assert traced("<tool_call>{")[0] == ("no_answer", None)

cut = {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "add", "arguments": ADD[1]}}]}
outcome, events, client = traced({"choices": [{"message": cut, "finish_reason": "length"}]})
assert outcome == ("cut_off", None) and [event["kind"] for event in events] == ["model", "stop"]

leaky = {"add": ("Add.", AddArguments, lambda a, b: "my-own-key-12345 and other-secret")}
outcome, events, client = traced([ADD], "Done.", tools=leaky, secrets=["other-secret"])
assert events[1]["tool_result"] == '"[redacted] and [redacted]"'
assert "my-own-key" not in json.dumps([events, client.requests])
