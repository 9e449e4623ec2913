# %% 11.1 right: commas go first
def has_number(answer, expected):
    return expected in [float(found) for found in re.findall(r"[0-9]+\.?[0-9]*", answer.replace(",", ""))]


# %% 11.1 wrong: word boundaries only
def has_number(answer, expected):
    return bool(re.search(rf"\b{expected}\b", answer))


# %% 11.2 right: counts
def calls_are_right(made, expected, writes):
    enough = all(made.count(call) >= expected.count(call) for call in expected)
    return enough and all(made.count(call) == expected.count(call) for call in made if call["name"] in writes)


# %% 11.2 wrong: a repeated write passes
def calls_are_right(made, expected, writes):
    return all(call in made for call in expected) and all(c in expected for c in made if c["name"] in writes)


# %% 11.3 right: sets
def reasons_not_to_ship(old, new):
    solved = [{name for name, result in results.items() if result["solved"]} for results in (old, new)]
    times = [sorted(result["seconds"] for result in results.values()) for results in (old, new)]
    was, now = (each[-(-95 * len(each) // 100) - 1] for each in times)
    return ["too slow"] * (now / was > 1.5) + [f"lost {name}" for name in solved[0] - solved[1]]


# %% 11.3 wrong: compares totals
def reasons_not_to_ship(old, new):
    was, now = (sum(result["solved"] for result in results.values()) for results in (old, new))
    return ["fewer solved"] if now < was else []


# %% takeaway
def agent(client, model, question):
    return client.chat.completions.create(model=model, messages=[]).choices[0].message.content


client = fake_client("It has 1,187 pages.", "11870", '{"pages": 1187}', 500, "共1187页", "1187.5")
report = run_eval(client, "m", agent, [{"id": n, "question": "?", "answer": [1187]} for n in range(6)])
assert report["solved"] == 2 and list(report["failed"]) == [1, 2, 3, 5]
assert [round(bound, 2) for bound in report["interval"]] == [0.1, 0.7] and report["p50"] <= report["p95"]
