# %% 13.1 right: other limits and words
@tool(read_only=True, timeout=3, retries=2)
def search_report(topic: str):
    found = summarize(PAGES, topic)
    if found.pages:
        return {"lines": found.excerpts}
    raise ToolError(f"Nothing about {topic!r}.")


# %% 13.1 wrong: still returns an empty string
search_report = tool(starter.search_report, timeout=10, retries=1)

# %% 13.1 wrong: no timeout
search_report = tool(search_report, timeout=None)

# %% 13.2 right: one record for each user
people = {}


def ask(agent, question, user):
    if user not in people:
        people[user] = Conversation(window=4096), []
    conversation, seen = people[user]
    trace = agent.run(
        question, conversation=conversation, context=dict(user=user, permissions=PERMISSIONS.get(user, []))
    )
    seen.append(question)
    seen.extend(step.tool_result for step in trace.steps if step.kind == "tool" and step.error is None)
    if unsupported(trace.answer, seen):
        trace.answer, trace.stop_reason = "I could not find that figure in the report.", "gave_up"
    return trace


# %% 13.2 wrong: forgets earlier evidence
def ask(agent, question, user, solved=ask):
    EVIDENCE.pop(user, None)
    return solved(agent, question, user)


# %% 13.2 wrong: one conversation for everybody
shared = Conversation(window=4096)


def ask(agent, question, user, solved=ask):
    return CONVERSATIONS.setdefault(user, shared) and solved(agent, question, user)


# %% 13.3 right: the worked solution's
import json

tasks = [json.loads(line) for line in Path("../data/capstone/worked/tasks.jsonl").read_text("utf-8").splitlines()]

# %% 13.3 wrong: a miscopied figure
tasks = [tasks[0] | {"answer": "6,023.4"}, *tasks[1:]]

# %% 13.3 wrong: no answers
tasks = [{name: value for name, value in task.items() if name != "answer"} for task in tasks]

# %% 13.4 right: a path as text
project = str(project)

# %% 13.4 wrong: the starter
project = MINE


# %% takeaway
def loop(steps, answers=True):
    def run_agent(client, model, question):
        messages = [{"role": "user", "content": question}]
        for _ in range(steps):
            try:
                message = client.chat.completions.create(model=model, messages=messages).choices[0].message
            except openai.APIError:
                return
            messages.append(message.model_dump(exclude_unset=True))
            messages += [
                {"role": "tool", "tool_call_id": c.id, "content": "error"} for c in message.tool_calls if answers
            ]

    return run_agent


def verdict(run_agent):
    try:
        assert_survives_a_bad_model(run_agent)
    except AssertionError as error:
        return str(error)


assert verdict(loop(5)) is None
assert "no cap" in verdict(loop(10**9))
assert "never told" in verdict(loop(1))
assert "no result" in verdict(loop(5, answers=False))
client, requests = scripted_client("Hi")
assert client.chat.completions.create(model="m", messages=[]).choices[0].message.content == "Hi"
