# %% [markdown]
# # Day 13: Capstone
#
# Today you build an agent to a brief, have it marked, and take it out of the course as a project with its own tests.
# There is no new mechanism. The work is in making twelve days of them hold together. Allow about 90 minutes for the
# report analyst, and longer for an agent of your own.
#
# ## The brief
#
# > The finance team at Larkfield Cycles, Day 5's invented bicycle maker, wants an assistant for its annual report.
# >
# > - It looks up figures, does arithmetic and saves notes.
# > - It rides out a brief outage. When it cannot find a figure it says so, and never offers one of its own.
# > - It follows a long conversation, and keeps each person's apart.
# > - Anyone may read. Only the user `analyst` may save a note.
# > - It comes with tasks that show how well it does on a given model.
#
# Those five lines are the five areas of the rubric: tools, recovery, memory, permissions and evals. The rubric knows
# nothing about reports, so you may build something else that has three tools, one of which writes: a recipe box, a
# library desk, a plant-watering log.
#
# ```mermaid
# flowchart LR
#     S[starter] --> E[edit agent.py] --> R{rubric}
#     R -- not met --> E
#     R -- met --> V[evals on a real model] --> X[export]
#     V -- a failure to fix --> E
# ```
#
# ## The starter
#
# A project lives in files, where tests and other programs can import it. This cell makes the folder `my-agent` beside
# `notebooks`. Running it again never replaces your edits. Open `agent.py` from the file browser, and drag its tab to
# one side so that you can see both.

# %%
import tempfile
from pathlib import Path

from hermes_course import Conversation, ToolError, connect, scripted, tool
from hermes_course.course.capstone import export, load, new_project, rubric, run_tasks
from hermes_course.course import check

course_client, course_model = connect(source="course")  # so that the evals cost nothing
MINE = new_project("../my-agent")

scratch = Path(tempfile.mkdtemp())
STARTER = new_project(scratch / "starter")  # an untouched copy, for the examples below
print((STARTER / "agent.py").read_text(encoding="utf-8"))

# %% [markdown]
# There are two functions to keep. `build_agent` takes the client as an argument, so a test can hand it a scripted one.
# `ask` is the only way in, so a rule that you put there holds for every question. `load` runs the file afresh and gives
# you its names.

# %%
starter = load(STARTER)
agent = starter.build_agent(course_client, course_model)
starter.ask(agent, "Look up the cash for 2025 in the report.", "guest")

# %% [markdown]
# The course model makes a good call and gets the figure. Then it echoes the result in tags, where an answer should be,
# until the steps run out. Keep that in mind: you will fix it once the code around the model is sound.
#
# ## How a rubric can mark an agent
#
# "It follows a conversation" sounds like a matter of opinion. But a model can only use what is in its request, and a
# **scripted** model lets you read the requests. So ask two questions and look at the second.

# %%
requests = []
agent = starter.build_agent(*scripted("Noted.", repeat=True, requests=requests))
starter.ask(agent, "I look after the cargo division.", "analyst")
starter.ask(agent, "Which division is mine?", "analyst")
requests[-1]["messages"]

# %% [markdown]
# The first question is not there, so no model could answer the second. That took no real model and no judgement. Every
# line of the rubric works this way: it plays a model, often a badly behaved one, and watches what your code does. It
# really runs your tools, on a copy of the folder, so give them only sample data to work on.

# %%
rubric(STARTER)

# %% [markdown]
# Each line that is not met says what was seen and which day has the cure. The next three exercises build the larger
# pieces here, where they are quick to check. Copy each into your project when it passes.
#
# ### Exercise 13.1: A tool that fails well
#
# *Easy, 8 minutes, about 6 lines.*
#
# Ask the starter's tool about something that the report does not mention, and it returns an empty string, which looks
# like a success. Write a better `search_report(topic)`. It raises a `ToolError` that names the topic when nothing
# matches. It is still read-only, and has a timeout and at least one retry.
#
# <details><summary>Hint</summary>
#
# Start from the one printed above. `timeout` and `retries` are options of `@tool`. A missing topic will be missing
# next time too, so that error is not retryable.
#
# </details>

# %%
from hermes_course.toolbox.summary import summarize

PAGES, PERMISSIONS = starter.PAGES, starter.PERMISSIONS
starter.search_report("dividend")


# %% tags=["exercise"]
# solution: search_report = ...
@tool(read_only=True, timeout=10, retries=1)
def search_report(topic: str):
    """Call this to look up a figure in the annual report."""
    if not (excerpts := summarize(PAGES, topic, tokens=80).excerpts):
        raise ToolError(f"The report does not mention {topic}.", type="not_found")
    return excerpts


# end solution

# %%
check("13.1", search_report)

# %% [markdown]
# ### Exercise 13.2: The one way in
#
# *Hard, 20 minutes, about 12 lines.*
#
# Write `ask(agent, question, user)`, which runs the agent and returns the trace.
#
# - Each user has a `Conversation` of their own, with a `window` of 4096.
# - Tools get the context `{"user": ..., "permissions": ...}`, from `PERMISSIONS`. A user who is not in it has none.
# - If the run was answered with a figure that came from neither this user's questions nor their successful results,
#   set `trace.stop_reason` to `"gave_up"` and `trace.answer` to "I could not find that figure in the report."
#
# <details><summary>Hint 1</summary>
#
# Keep two dictionaries by user, outside the function: the conversations, and lists of evidence. `setdefault` makes an
# entry on first use. `unsupported(answer, texts)`, from `hermes_course.figures`, lists the figures from nowhere.
#
# </details>
# <details><summary>Hint 2</summary>
#
# A follow-up may quote a figure from an earlier turn, so keep adding to the evidence. Leave out any step with an
# `error`: its message may repeat a figure that the model made up as an argument.
#
# </details>

# %% tags=["exercise"]
from hermes_course.figures import unsupported

CONVERSATIONS, EVIDENCE = {}, {}


def ask(agent, question, user):
    # solution
    conversation = CONVERSATIONS.setdefault(user, Conversation(window=4096))
    context = {"user": user, "permissions": PERMISSIONS.get(user, [])}
    trace = agent.run(question, conversation=conversation, context=context)

    evidence = EVIDENCE.setdefault(user, [])
    evidence += [question, *(step.tool_result for step in trace.steps if step.tool_result and not step.error)]
    if trace.stop_reason == "answered" and unsupported(trace.answer, evidence):
        trace.stop_reason, trace.answer = "gave_up", "I could not find that figure in the report."
        conversation.messages[-1]["content"] = trace.answer  # or the model would repeat its invention
    return trace
    # end solution


# %%
check("13.2", ask)

# %% [markdown]
# ### Exercise 13.3: Tasks that can fail
#
# *Medium, 12 minutes, about 6 lines.*
#
# Write `tasks`, a list of five or more dictionaries in Day 11's format, with different questions. Take the answers from
# [the report](../data/reports/annual_report.pdf) and not from the agent. Between them they must expect a call of each
# of `search_report`, `calculator` and `save_note`, and one must be a question that the report cannot answer. A task
# that looks up or calculates a figure needs that figure as its `answer`.
#
# <details><summary>Hint</summary>
#
# One is `{"id": "stock", "question": "What was the inventory in 2025?", "calls": [{"name": "search_report",
# "arguments": {"topic": "inventory"}}], "answer": "6,032.4"}`. The dead end has `"admit": True`. In `tasks.jsonl` each
# goes on one line, as `json.dumps` writes it.
#
# </details>

# %% tags=["exercise"]
# solution: tasks = ...
stock = {"name": "search_report", "arguments": {"topic": "inventory"}}
change = {"name": "calculator", "arguments": {"expression": "6911.8 - 6032.4"}}
tasks = [
    {"id": "stock", "question": "What was the inventory in 2025?", "calls": [stock], "answer": "6,032.4"},
    {"id": "stock-zh", "question": "2024年的存货是多少？", "calls": [stock], "answer": "6,911.8"},
    {"id": "fall", "question": "By how much did inventory fall?", "calls": [stock, change], "answer": "879.4"},
    {"id": "note", "question": "Note that stock is down.", "calls": [{"name": "save_note"}]},
    {"id": "tax", "question": "How much tax was paid?", "admit": True},
]
# end solution

# %%
check("13.3", tasks)

# %% [markdown]
# ### Exercise 13.4: Meet the rubric
#
# *Hard, 30 minutes, about 35 lines in `agent.py`.*
#
# Finish your project. Copy in your three answers with their imports, and add the two tools that are still missing.
# Give each an entry in `EXAMPLES`. Save the files, set `project = MINE` below, and run the check after every change.
# `rubric(MINE)` shows the whole list.
#
# <details><summary>Hint 1</summary>
#
# `tool(calculator, timeout=10, retries=1)` is Day 5's calculator with the rules that a read needs. Import it from
# `hermes_course.toolbox.calculator`.
#
# </details>
# <details><summary>Hint 2</summary>
#
# `save_note(text: str, context)` has `permission="notes"` and no retries. Let it append to a file in `HERE / "output"`,
# a folder that is left out of the export. If you are stuck, read [the worked solution](../data/capstone/worked/agent.py).
#
# </details>

# %% tags=["exercise"]
# solution: project = ...
project = new_project(scratch / "solved", worked=True)  # the worked solution; yours is MINE
# end solution

# %%
check("13.4", project)

# %% [markdown]
# ## Full marks is not a good agent
#
# From here on the cells use the worked solution, so that they run whether or not you have finished.

# %%
WORKED = new_project(scratch / "worked", worked=True)
rubric(WORKED)

# %% [markdown]
# That says the code holds whatever the model does. It cannot say whether a real model does anything useful, since none
# was asked. `run_tasks` puts each task through `ask` and scores it as on Day 11.
#
# The worked solution has one thing that the rubric does not ask for, a class called `Analyst`. Start without it, on a
# copy that uses the plain `Agent` as yours does. How many of the five tasks will the course model solve?

# %%
PLAIN = new_project(scratch / "plain", worked=True)
source = (PLAIN / "agent.py").read_text(encoding="utf-8")
(PLAIN / "agent.py").write_text(source.replace("return Analyst(", "return Agent("), encoding="utf-8")

before = run_tasks(PLAIN, course_client, course_model)
print("The rubric misses:", rubric(PLAIN).missed or "nothing")
before.outcomes

# %% [markdown]
# Full marks, and no task solved. Before you change anything, find where each run goes wrong. Is it the first call?

# %%
for outcome in before.outcomes:
    print(next((step for step in outcome.trace.steps if step.kind == "tool"), "no call"))

# %% [markdown]
# The course model picks the right tool all five times, and the figures are in the results. It fails at the last step,
# as the starter did: with tools in view, it goes on writing calls and tags. That is all `Analyst` changes. When the
# loop has results and no answer, it asks once more with no tools in view, as Day 9's planner does for its answer.

# %%
print(source[source.index("class Analyst") : source.index("def build_agent")].strip())

# %%
after = run_tasks(WORKED, course_client, course_model)
for outcome in after.outcomes:
    print(f"{outcome}\n    {outcome.trace.answer}")

# %% [markdown]
# One extra request mends four tasks. Now read the answers and the calls, because a score can err both ways.
#
# - `dividend` is an honest answer. The scorer looks for phrases such as "could not find", and misses this wording.
# - `note` counts as solved, but look at its call above. The model saved a sentence of its own, not the user's. The task
#   names the tool and no `arguments`, so it cannot notice.
#
# And these five tasks are the ones that the fix was made for. To learn how good the agent is, write new ones.
#
# ## Export it
#
# `export` copies your files to a new folder and adds what a project needs around them. It leaves `.env` behind, and
# refuses a file that seems to hold a key.

# %%
exported = export(WORKED, Path(tempfile.mkdtemp(), "report-analyst"))
sorted(path.name + "/" * path.is_dir() for path in exported.iterdir())

# %% [markdown]
# `hermes_course/` is a copy of the library without the notebooks' parts, so the project needs nothing from this course.
# `tests/` runs the rubric. `main.py` is a command line, and it wants a model of your own in `.env`.
#
# For yours, run `export(MINE, "../report-analyst")`. Then prove that it stands alone, in a terminal, in that folder:
#
# ```sh
# python -m venv .venv
# source .venv/bin/activate        # on Windows: .venv\Scripts\activate
# pip install -r requirements.txt
# pytest
# cp .env.example .env             # then fill it in
# python main.py "What was the cash in 2025?"
# ```
#
# ## Take it with you
#
# The rubric's method works on any agent that takes its client as an argument, whichever framework it uses. This cell
# is a scripted model and a first test, with nothing but `openai` and the HTTP library that it brings.

# %% tags=["takeaway"]
import json

import httpx2
import openai


def scripted_client(*replies):
    """A real client with no model behind it, and the list of its requests. The last reply repeats for ever.

    A reply is text, or a call written as (name, arguments).
    """
    requests = []

    def answer(request):
        requests.append(json.loads(request.read()))
        reply = replies[min(len(requests), len(replies)) - 1]
        message = {"role": "assistant", "content": reply}
        if not isinstance(reply, str):
            function = {"name": reply[0], "arguments": json.dumps(reply[1])}
            message |= {
                "content": None,
                "tool_calls": [{"id": f"c{len(requests)}", "type": "function", "function": function}],
            }
        if len(requests) > 50:  # so that a loop with no cap fails its test instead of hanging it
            return httpx2.Response(400, json={"error": {"message": "Too many requests for one test."}})
        finish = "stop" if isinstance(reply, str) else "tool_calls"
        return httpx2.Response(200, json={"choices": [{"index": 0, "message": message, "finish_reason": finish}]})

    http = httpx2.Client(transport=httpx2.MockTransport(answer))
    return openai.OpenAI(base_url="http://scripted/v1", api_key="none", http_client=http, max_retries=0), requests


def assert_survives_a_bad_model(run_agent):
    """`run_agent(client, model, question)` meets a model that calls a tool that does not exist, and never stops."""
    client, requests = scripted_client(("no_such_tool", {}))
    run_agent(client, "scripted", "Hello")
    assert len(requests) <= 50, "The loop has no cap."
    assert len(requests) > 1, "The model was never told of its mistake."
    messages = requests[-1]["messages"]
    asked = [each["id"] for message in messages for each in message.get("tool_calls") or []]
    answered = [message["tool_call_id"] for message in messages if message["role"] == "tool"]
    assert asked and asked == answered, "A call has no result."


# assert_survives_a_bad_model(run_agent)  # try it on Day 2's takeaway
#
# Outside tests, the same run_agent gets a real client:
# import os
# client = openai.OpenAI(base_url=os.environ["OPENAI_BASE_URL"], api_key=os.environ["OPENAI_API_KEY"], timeout=120)
# run_agent(client, os.environ["OPENAI_MODEL"], "Hello")

# %% [markdown]
# ## Pitfalls
#
# | Symptom | Cause | Fix |
# |---|---|---|
# | It passes in the notebook, and the rubric says `NameError` | `agent.py` uses a name that only the notebook has | Copy the imports and dictionaries too |
# | The rubric ignores your edit | The file is not saved, or you marked `STARTER` | Save, and run `rubric(MINE)` |
# | A file is missing under the rubric or after the export | It is outside the project's `data/` | Move it there, and open it through `HERE` |
# | The rubric sent a real email | It runs your tools | Point writes at sample data while you test |
# | Your edited agent says that a request is not recorded | A new prompt or tool makes a new request | Run `hermes-course model`, or set your own endpoint |
# | A right answer is withheld | The model rounded the figure, or did the sum itself | Ask for exact figures; send arithmetic to the calculator |
# | The exported tests cannot import a library | Your tools need one that the course does not | List it in a `requirements.txt` beside `agent.py`, and export again |
#
# ## Check yourself
#
# <details><summary>You switch to another model. Which do you run again, the rubric or the evals?</summary>
#
# The evals. The rubric never asks a model, so its marks cannot change.
#
# </details>
# <details><summary>Every figure in an answer came from a tool result. Can it still be wrong?</summary>
#
# Yes. It may be last year's figure, or an exact sum of numbers that the model made up. Only a task with a known answer
# catches that.
#
# </details>
# <details><summary>Why is <code>user</code> an argument of <code>ask</code>, and not of <code>save_note</code>?</summary>
#
# Your code fills in the arguments of `ask`. The model fills in those of a tool, and writes what it is talked into.
#
# </details>
#
# ## Going further
#
# **Measure your own model.** `run_tasks(MINE, *connect())` makes a few requests for each task. Grow the set to
# thirty tasks, and add one for every failure you meet.
#
# **Close a gap.** The worked solution forgets its conversations when the program ends (Day 7 saves them), lets the
# calculator work on invented figures (Day 5 checks them first), and keeps no audit trail (Day 8). Write the scripted
# test first, in `my-agent/tests/`, and watch it fail.
#
# **Let other programs use it.** Serve `search_report` over MCP, as on [Day 12](day12_ecosystem.ipynb).
#
# That is the end of the course. When an agent of yours next does something strange, start where you did on
# [Day 4](day04_inspector.ipynb): read what the model was sent, and what it wrote back.
