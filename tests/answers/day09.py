# %% 9.1 right: word lists instead of a pattern
def without_grounds(arguments, sources):
    def words(text):
        return " " + " ".join(re.findall(r"[\w+-]+", str(text).lower())) + " "

    return [k for k, v in arguments.items() if not words(v).strip() or words(v) not in words(" | ".join(sources))]


# %% 9.1 wrong: any substring counts
def without_grounds(arguments, sources):
    return [k for k, v in arguments.items() if v == "?" or str(v).lower() not in " ".join(sources).lower()]


# %% 9.2 right: a running count
def reflect(goal, attempts, patience):
    misses = 0
    for name, worked in attempts:
        if worked and name == goal:
            return "answer"
        misses = 0 if worked else misses + 1
    return "give up" if misses >= patience else "plan again"


# %% 9.2 wrong: counts every failure
def reflect(goal, attempts, patience):
    if (goal, True) in attempts:
        return "answer"
    return "give up" if sum(not worked for _, worked in attempts) >= patience else "plan again"


# %% 9.3 right: escapes by hand
def choice_grammar(choices):
    if len(choices) == 0:
        raise ValueError
    safe = [choice.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") for choice in choices]
    return 'root ::= ("' + '"|"'.join(safe) + '")\n'


# %% 9.3 wrong: no escaping
def choice_grammar(choices):
    if not choices:
        raise ValueError
    return "root ::= " + " | ".join(f'"{choice}"' for choice in choices)


# %% takeaway
asked = []


def find(title: str):
    return {"id": "BK-501"}


def locate(book_id: str):
    asked.append(book_id)
    if book_id != "BK-501":
        raise RuntimeError("refused sk-secret")
    return "F14"


def step(name, **arguments):
    return json.dumps({"goal": "locate", "name": name, "arguments": arguments})


def ask(*replies):
    client = fake_client(*replies)
    return solve(client, "m", "Where is Salt Roads?", [find, locate]), client.requests


chain = [step("find", title="Salt Roads"), step("locate", book_id="BK-501")]
result, requests = ask(step("locate", book_id="BK-123"), step("locate", book_id="Salt"), "[1", *chain, "On F14.")
assert result == ("answered", "On F14.") and asked == ["Salt", "BK-501"] and "sk-secret" not in str(requests)
assert ask(*chain, "On F15.")[0][0] == "gave_up"
assert ask('{"goal": null}', "Hello.")[0] == ("answered", "Hello.")
for reply in (step("locate", book_id="Salt"), step("nope"), step("find", colour="red"), "null", {}):
    result, requests = ask(reply)
    assert result[0] == "gave_up" and len(requests) == 6
