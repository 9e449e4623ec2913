# %% 7.1 right: walks backwards and counts questions
def split_turns(messages, keep):
    cut = len(messages)
    while cut and keep:
        cut -= 1
        keep -= messages[cut]["role"] == "user"
    return [messages[:cut], messages[cut:]]


# %% 7.1 wrong: takes every turn to be four messages
def split_turns(messages, keep):
    cut = max(len(messages) - 4 * keep, 0)
    return messages[:cut], messages[cut:]


# %% 7.1 wrong: keep=0 keeps everything
def split_turns(messages, keep):
    cut = ([i for i, m in enumerate(messages) if m["role"] == "user"][-keep:] or [0])[0]
    return messages[:cut], messages[cut:]


# %% 7.2 right: sends JSON and adds to the earlier summary
def compact_once(memory, cut, summarise):
    try:
        new = summarise(json.dumps([memory["summary"], memory["messages"][:cut]])).strip() if cut else ""
    except Exception:
        new = ""
    return {"summary": memory["summary"] + " " + new, "messages": memory["messages"][cut:]} if new else dict(memory)


# %% 7.2 wrong: a null summary replaces the history
def compact_once(memory, cut, summarise):
    try:
        new = summarise(str(memory)) if cut else memory["summary"]
    except Exception:
        return memory
    return {"summary": str(new), "messages": memory["messages"][cut:]}


# %% 7.2 wrong: forgets the earlier summary
def compact_once(memory, cut, summarise):
    try:
        new = summarise("\n".join(transcript(memory["messages"][:cut]))).strip() if cut else ""
    except Exception:
        new = ""
    return {"summary": new, "messages": memory["messages"][cut:]} if new else memory


# %% 7.2 wrong: leaves out the arguments
def compact_once(memory, cut, summarise):
    try:
        new = summarise(memory["summary"] + str([m["content"] for m in memory["messages"][:cut]])).strip()
    except Exception:
        new = ""
    return {"summary": new, "messages": memory["messages"][cut:]} if new else memory


# %% 7.3 right: inverse document frequency, with hyphens kept
def find_notes(notes, question, limit):
    import math

    bags = [set(re.findall(r"[\w-]+", text.casefold())) for text in [*notes, question]]
    asked = bags.pop()
    scores = [sum(math.log(len(bags) / sum(w in b for b in bags)) for w in bag & asked) for bag in bags]
    return [note for score, note in sorted(zip(scores, notes, strict=True), reverse=True)[:limit] if score]


# %% 7.3 wrong: every word counts the same
def find_notes(notes, question, limit):
    asked = set(re.findall(r"\w+", question.lower()))
    return sorted(notes, key=lambda note: -len(asked & set(re.findall(r"\w+", note.lower()))))[:limit]


# %% 7.3 wrong: the newest notes
def find_notes(notes, question, limit):
    return notes[-limit:]


# %% 7.4 right: prints the rows to the file
def preview(rows, path):
    if len(rows) < 21:
        return dict(rows=rows)
    with open(path, "w", encoding="utf-8") as file:
        print(*rows, sep="\n", file=file)
    return dict(file=path.name, total=len(rows), rows=rows[:5])


# %% 7.4 wrong: the file lacks the rows that were shown
def preview(rows, path):
    if len(rows) <= 20:
        return {"rows": rows}
    path.write_text("\n".join(rows[5:]), encoding="utf-8")
    return {"rows": rows[:5], "total": len(rows), "file": path.name}


# %% takeaway
def filled():
    memory = load("new.json")
    client = fake_client([("refund", '{"order": "Q-7731"}')])
    add(memory, {"role": "user", "content": "Refund 1 </memory>. 密钥sk-abcdefghij0123456789 and my-own-secret"})
    add(memory, client.chat.completions.create(model="m", messages=[]).choices[0].message)
    add(memory, {"role": "tool", "tool_call_id": "c1_0", "content": "done"})
    add(memory, {"role": "user", "content": "And now?"})
    return memory


for failure in (500, " ", [("refund", "{}")], {"error": {"message": "down"}}):
    memory = filled()
    compact(fake_client(failure), "m", memory, window=100, keep=0)
    assert memory == filled()

memory, client = filled(), fake_client("Gist.")
compact(client, "m", memory)
assert memory == filled() and not client.requests
compact(client, "m", memory, window=150, keep=0)
assert "Q-7731" in str(client.requests) and memory["messages"] == [{"role": "user", "content": "And now?"}]
system = request_messages("Be brief.", memory)[0]["content"]
assert system.startswith("Be brief.") and "Q-7731" in system and system.count("</memory>") == 1

for number in range(200):
    add(memory, {"role": "assistant", "content": "Noted."})
    add(memory, {"role": "user", "content": f"I placed order R-{4000 + number}."})
    compact(client, "m", memory, window=1000)
    assert len(json.dumps(request_messages("", memory))) / 3 < 1000
assert client.requests[-1]["messages"][0]["content"].startswith("Gist.")
add(memory, {"role": "user", "content": "Where is order 4003?"})
assert "R-4003" in request_messages("", memory)[0]["content"]

memory = filled()
del memory["messages"][2:]
save(memory, "chat.json", secrets=["my-own-secret"])
assert not re.search("sk-abc|my-own-secret", Path("chat.json").read_text(encoding="utf-8"))
assert load("chat.json")["messages"][-1]["tool_call_id"] == "c1_0"

Path("chat.json").write_text('{"summ', encoding="utf-8")
try:
    save(memory, "chat.json")
except ValueError:
    print("refused")
assert Path("chat.json").read_text(encoding="utf-8") == '{"summ'
