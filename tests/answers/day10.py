# %% 10.1 right: splits into words
def pick_desk(question):
    words = re.findall("[a-z0-9]+", question.lower())
    if any(len(word) == 5 and word[0].isalpha() and word[1:].isdigit() for word in words):
        return "orders"
    return "weather" if re.search("(?i)weather|天气", question) else None


# %% 10.1 wrong: part of a longer code
def pick_desk(question):
    if re.search(r"(?i)[a-z]\d{4}", question):
        return "orders"
    return "weather" if re.search("(?i)weather|天气", question) else None


# %% 10.2 right: a decorator
def delegate(agent, description):
    writes = [each for each in agent.tools.values() if not each.read_only]

    @tool(name=agent.name, description=description, read_only=not writes)
    def worker(question, context=None):
        return agent.run(question, context=context)

    return worker


# %% 10.2 wrong: always read-only
def delegate(agent, description):
    def ask(question: str, context):
        return agent.run(question, context=context)

    return tool(ask, name=agent.name, description=description, read_only=True)


# %% 10.2 wrong: drops the context
def delegate(agent, description):
    read_only = all(each.read_only for each in agent.tools.values())
    return tool(lambda question: agent.run(question), name=agent.name, description=description, read_only=read_only)


# %% 10.3 right: one pool
def run_calls(calls, limit):
    results, reads = [], []
    with ThreadPoolExecutor(limit) as pool:
        for read_only, work in calls:
            if read_only:
                reads.append(pool.submit(work))
            else:
                results += [read.result() for read in reads] + [work()]
                reads = []
        return results + [read.result() for read in reads]


# %% 10.3 wrong: everything at once
def run_calls(calls, limit):
    with ThreadPoolExecutor(limit) as pool:
        return list(pool.map(lambda call: call[1](), calls))


# %% 10.3 wrong: one by one
def run_calls(calls, limit):
    return [work() for _, work in calls]


# %% 10.3 wrong: no limit
def run_calls(calls, limit):
    from itertools import groupby

    results = []
    for read_only, stretch in groupby(calls, key=lambda call: call[0]):
        with ThreadPoolExecutor(50 if read_only else 1) as pool:
            results += pool.map(lambda call: call[1](), stretch)
    return results


# %% 10.4 right: comprehensions
def combine(traces):
    bad = [t.agent for t in traces if t.stop_reason != "answered" or "error" in [s.label for s in t.steps]]
    return {"missing": bad, "answers": {t.agent: t.answer for t in traces if t.agent not in bad}}


# %% 10.4 wrong: trusts the stop reason
def combine(traces):
    bad = [t.agent for t in traces if t.stop_reason != "answered"]
    return {"missing": bad, "answers": {t.agent: t.answer for t in traces if t.agent not in bad}}


# %% takeaway
class City(BaseModel):
    city: str


seen, meeting = [], threading.Barrier(2, timeout=30)


def look_up(job, city):
    seen.append((job.user, job.trace_id, city))
    if city == "Atlantis":
        raise RuntimeError("sk-secret")
    if city == "together":
        meeting.wait()
    return f"{city} is mild"


def worker(name, *replies, read_only=True):
    return Member(fake_client(*replies), "any", name, "", [Tool("look_up", "", City, look_up, read_only)])


def about(city):
    return [("look_up", json.dumps({"city": city}))]


def team(*workers, **options):
    seen.clear()
    client = fake_client([(each.name, '{"question": "Well?"}') for each in workers], "All is well.")
    return ask_team(Member(client, "any", "router", "", workers), "Well?", "u1", **options)


reason, answer, trace_id = team(worker("a", about("together"), "Mild."), worker("b", about("together"), "Mild."))
assert (reason, answer, seen) == ("answered", "All is well.", [("u1", trace_id, "together")] * 2)

first, second = worker("a", about("1"), about("2"), "Done.", read_only=False), worker("b", about("3"), "Done.")
assert team(first, second)[0] == "answered" and [city for *_, city in seen] == ["1", "2", "3"] and not first.read_only

cut = {"tool_calls": [{"id": "1", "function": {"name": "look_up", "arguments": '{"city": "cut"}'}}]}
for replies in [
    (about("Atlantis"), "It is sunny."),
    (503,),
    ({"choices": [{"message": cut, "finish_reason": "length"}]},),
    ([("look_up", '{"town": 1}'), ("nothing", "{}"), ("look_up", '{"ci')], "It is sunny."),
]:
    reason, answer, _ = team(worker("a", about("Oslo"), "Mild."), worker("b", *replies))
    assert reason == "partial" and "Oslo is mild" in answer and "Missing: " in answer
    assert not any(word in answer for word in ("sunny", "All is well", "sk-secret", "cut is mild"))

assert "step limit" in team(worker("a", about("Oslo")))[1] and len(seen) == 5
assert "budget" in team(worker("a", about("Oslo")), requests=3)[1] and len(seen) == 2
