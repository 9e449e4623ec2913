# %% [markdown]
# # Day 11: Evals, or how to know that it got better
#
# You change a tool's description, try one question, and the answer looks fine. What happened to the other questions?
# Today you build an **eval**: a fixed set of tasks, scored by code. You use it to catch a regression and roll it back,
# and to put limits on time and money. Allow about 75 minutes.
#
# ## A fixed task set
#
# A task is a question, and what a right run must contain. A set is a text file with one JSON object on each line, so
# that adding a task is adding a line. These eight use Day 9's library.

# %%
import json
from pathlib import Path

from hermes_course.course import check

path = Path("../data/evals/library.jsonl")
rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
for row in rows:
    print(f"{row['kind']:<9} {row['question']}")

# %% [markdown]
# Two of them have no answer to look up: one must be admitted as a failure, and one needs no tool. Leave those kinds out
# and your eval rewards an agent that always calls something and always claims success.
#
# ## Score by hand
#
# Run the first task, and see whether the expected value is in the answer.

# %%
from hermes_course import Agent, PlanningAgent, connect
from hermes_course.toolbox.library import TOOLS

client, model = connect(source="course")
options = {"max_tokens": 100}
planner = PlanningAgent(client, model, TOOLS, request_options=options)

trace = planner.run(rows[0]["question"])
trace.answer, rows[0]["answer"][0] in trace.answer

# %% [markdown]
# Before you trust a scorer, try to cheat it. These answers are written by hand for the purpose, and all are wrong.
# How many get through?

# %% tags=["unsafe"]
# Unsafe: a substring test accepts wrong answers.
cheats = [
    ("187", "It has 1870 pages."),
    ("187", '{"format": "epub", "year": 2019, "pages": 187}'),
    ("19:00", "Riverside closes at 17:00 and Hilltop at 19:00."),
    ("1998", "It is from 1998 and has sold 40,000 copies."),
]
[expected in answer for expected, answer in cheats]

# %% [markdown]
# All four: a different number, a dump of the tool's result, the right value on the wrong branch, and an invented figure
# beside a true one. A lenient scorer is worse than none, because you will tune your agent towards what it lets through.
#
# ### Exercise 11.1: A number, whole
#
# *Easy, 10 minutes, about 4 lines.*
#
# Write `has_number(answer, expected)`. `expected` is a number that is not negative. Return whether the answer holds
# that number, however it is written: `1,250.50` is 1250.5, and `1870` is not 187.
#
# <details><summary>Hint</summary>
#
# Find every number with `re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", answer)`, drop the commas, and compare as floats.
#
# </details>

# %% tags=["exercise"]
import re


def has_number(answer, expected):
    # solution
    found = re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", answer)
    return any(float(number.replace(",", "")) == expected for number in found)
    # end solution


# %%
check("11.1", has_number)

# %% [markdown]
# ## Score the calls too
#
# "I have reserved it for you" is a perfect answer whether or not anything was reserved. For a task that changes
# something, the truth is in the calls.

# %%
reserving = planner.run(rows[4]["question"])
print("expected:", rows[4]["calls"])
print("made:    ", reserving.calls)

# %% [markdown]
# The lists differ, and the run is right: it looked the book up first. Demand one exact route and you fail every agent that
# finds another. An extra *write* is different.
#
# ### Exercise 11.2: Judge the calls
#
# *Medium, 15 minutes, about 8 lines.*
#
# Write `calls_are_right(made, expected, writes)`. Calls are dictionaries with `name` and `arguments`, and `writes` is a set of
# tool names. Every expected call must have been made, in any order. Extra calls are fine unless they are writes, and the
# same write twice is an extra one.
#
# <details><summary>Hint</summary>
#
# Copy `made`. Remove each expected call from the copy, and then look at what is left.
#
# </details>


# %% tags=["exercise"]
def calls_are_right(made, expected, writes):
    # solution
    left = list(made)
    for call in expected:
        if call not in left:
            return False
        left.remove(call)
    return not any(call["name"] in writes for call in left)
    # end solution


# %%
check("11.2", calls_are_right)

# %% [markdown]
# ## The whole set, from the package
#
# `evaluate` applies both scorers, refuses all four cheats, and keeps each trace. Start with Day 3's loop: tools in
# the system prompt, calls in tags.

# %%
from hermes_course.evals import evaluate, load_tasks

tasks = load_tasks(path)
loop = Agent(client, model, TOOLS, protocol="tags", request_options=options)
before = evaluate(loop, tasks, "Day 3's loop")
before

# %% [markdown]
# The total says how much is wrong. To know what to fix, read the failures, sort them by cause and start with the largest.

# %%
for outcome in before.failures:
    print(outcome, "\n    ", outcome.trace.answer[:110].replace("\n", " "))

# %% [markdown]
# Day 9's planner was built in just that way. Here is the road so far, on one model.

# %%
from hermes_course.views import scoreboard

unconstrained = PlanningAgent(client, model, TOOLS, request_options=options, constrained=False)
middle = evaluate(unconstrained, tasks, "planner, no grammar")
after = evaluate(planner, tasks, "Day 9's planner")
scoreboard([before, middle, after])

# %% [markdown]
# ## How sure is that?
#
# The thin lines are **95% intervals**: the range of true success rates that could plausibly have given this score.
# Eight tasks are a small sample of everything users might ask. See what more tasks buy, at the same 75%:

# %%
from hermes_course.evals import interval

for total in [8, 24, 100, 400]:
    low, high = interval(total * 3 // 4, total)
    print(f"{total * 3 // 4:>3} of {total:<3}  {low:.0%} to {high:.0%}")

# %% [markdown]
# Halving the interval takes about four times the tasks. A small set can show a large difference, and cannot tell 75% from
# 85%. Since both agents did the *same* tasks, you learn more by comparing task by task. `p` is how often two equally good agents would differ
# this much by luck; below 0.05 is the usual mark for "probably real".

# %%
from hermes_course.evals import compare

compare(before, after)

# %% [markdown]
# ## Catch a regression
#
# Prompts and tool definitions are code: they change behaviour, so they need versions and tests. Suppose that you rewrite
# `find_book` to give it a description in Day 2's style. `version_of` is a fingerprint of an agent's model, prompts and tool
# definitions, so that a score can always be tied to exactly what earned it.

# %%
from hermes_course import tool
from hermes_course.evals import version_of
from hermes_course.toolbox import library


@tool
def find_book(title: str) -> dict:
    """Call this to get a book's id, year and number of pages from its title."""
    return library.find_book(title)


versions = {"v1": planner, "v2": PlanningAgent(client, model, [find_book, *TOOLS[1:]], request_options=options)}
{name: version_of(agent) for name, agent in versions.items()}

# %% [markdown]
# It looks harmless, and the function behind it is the same. Run both versions on the first three tasks.

# %%
results = {name: evaluate(agent, tasks[:3], name) for name, agent in versions.items()}
change = compare(results["v1"], results["v2"])
change

# %%
results["v2"].failures

# %% [markdown]
# The wording is innocent. The rewrite lost `read_only=True`, so the tool now counts as a write, and the planner never
# tries a write to see what it brings. Do not be soothed by `p`: it says that three tasks cannot prove one version better
# in general. A task that used to pass and now fails is a **regression**, and worth reading whatever `p` says.
#
# Rolling back is choosing the earlier version, which you can do only if you kept it. Keep versions side by side, or in git.

# %%
in_use = "v1" if change.broken else "v2"
in_use, version_of(versions[in_use])

# %% [markdown]
# ## Time: p50 and p95
#
# An average hides the slow runs, and those are the ones users remember. Half of all runs finish within **p50**, and 95% within
# **p95**, as on Day 4. With eight runs, p95 is just the slowest.

# %%
import matplotlib.pyplot as plt

from hermes_course.views import latency_distribution

figure, axes = plt.subplots(2, 1, figsize=(8, 5.5), layout="constrained")
for ax, report in zip(axes, [before, after], strict=True):
    latency_distribution(report.traces, ax=ax)
    ax.set_ylabel(f"runs of {report.name}")

# %% [markdown]
# Compare the two time axes before you compare the shapes. The fairest single figure is **seconds per solved task**, the
# one on the scoreboard: it charges an agent for the time it spent failing.
#
# ## Limits on steps, tokens, cost and concurrency
#
# An eval multiplies everything by the number of tasks, including a bug that loops. A `Budget` is checked before each request. `each`
# limits one task and `total` the whole evaluation. The prices here are made up, in dollars for a million tokens read and written.

# %%
from hermes_course.evals import Budget

purse = Budget(cost=0.02, prices=(2.0, 8.0))
limited = evaluate(planner, tasks, "on a budget", each=Budget(steps=8, tokens=20_000), total=purse)
print(limited)
print(f"spent: {purse.spent['steps']} requests, ${purse.spent['cost']:.4f}")

# %% [markdown]
# It overshot a little, because the price of a request is known only afterwards. The tasks it did not reach are "not run":
# counting them as failures would blame the agent for your purse.
#
# `concurrency` runs several tasks at once. That helps with a hosted service, up to its rate limit, and not with a local
# model that answers one request at a time. With a `folder`, each trace is saved as it finishes, and an interrupted eval goes
# on where it stopped. Here the second run is allowed no request at all:

# %%
import tempfile

with tempfile.TemporaryDirectory() as folder:
    evaluate(planner, tasks, folder=folder, concurrency=2)
    print(evaluate(planner, tasks, "resumed", folder=folder, total=Budget(steps=0)))

# %% [markdown]
# Saved traces are filed under the agent's version, so an edited prompt is never credited with an old result.
#
# ### Exercise 11.3: A release gate
#
# *Hard, 15 minutes, about 10 lines.*
#
# Write `reasons_not_to_ship(old, new)`. Each argument maps task ids to `{"solved": bool, "seconds": float}`. Return a list of
# reasons in your own words, empty if the new version may ship. There is a reason for each task that the old version solved and
# the new one fails or did not run, with the task's id in it, and one if the new p95 is more than 1.5 times the old.
#
# <details><summary>Hint</summary>
#
# p95 by nearest rank is `sorted(times)[math.ceil(0.95 * len(times)) - 1]`. Do not compare totals: a fix can hide a break.
#
# </details>

# %% tags=["exercise"]
import math


def reasons_not_to_ship(old, new):
    # solution
    def p95(results):
        times = sorted(result["seconds"] for result in results.values())
        return times[math.ceil(0.95 * len(times)) - 1] if times else 0

    broken = [name for name in old if old[name]["solved"] and not new.get(name, {}).get("solved")]
    reasons = [f"{name} used to pass" for name in broken]
    if p95(new) > 1.5 * p95(old):
        reasons.append(f"p95 went from {p95(old)} s to {p95(new)} s")
    return reasons
    # end solution


# %%
check("11.3", reasons_not_to_ship)

# %% [markdown]
# ## Take it with you
#
# An eval for any agent that you can call as `agent(client, model, question)` and that returns text. A crash fails one task and
# the rest go on. It scores answers only, so add your Exercise 11.2 when your agent writes.

# %% tags=["takeaway"]
import math
import re
import time


def contains(answer, value):
    """Whole values only: 187 is not in 1870, 187.5 or -187."""
    answer, value = (re.sub(r"(?<=\d),(?=\d{3})", "", str(text)) for text in (answer, value))
    pattern = rf"(?<![A-Za-z0-9.-]){re.escape(value)}(?![A-Za-z0-9]|\.\d)"
    return bool(re.search(pattern, answer, re.IGNORECASE))


def run_eval(client, model, agent, tasks):
    """Each task is {"id": ..., "question": ..., "answer": [values that must all appear]}."""
    if not tasks or not all(isinstance(task.get("answer"), list) and task["answer"] for task in tasks):
        raise ValueError("Every task needs a list of expected values, or any answer would pass.")
    failed, seconds = {}, []
    for task in tasks:
        started = time.perf_counter()
        try:
            answer = agent(client, model, task["question"])
            if re.search(r'</?tool_|\{\s*"', answer):
                failed[task["id"]] = "raw output instead of an answer"
            elif missing := [value for value in task["answer"] if not contains(answer, value)]:
                failed[task["id"]] = f"missing {missing}"
        except Exception as error:  # only its type: the text of an exception can hold a key
            failed[task["id"]] = type(error).__name__
        seconds.append(time.perf_counter() - started)

    total, solved, z = len(tasks), len(tasks) - len(failed), 1.96
    middle, half = solved + z * z / 2, z * math.sqrt(solved * (total - solved) / total + z * z / 4)  # Wilson's interval
    percentiles = {f"p{share}": sorted(seconds)[math.ceil(share * total / 100) - 1] for share in (50, 95)}
    bounds = ((middle - half) / (total + z * z), (middle + half) / (total + z * z))
    return {"solved": solved, "total": total, "interval": bounds, "failed": failed, **percentiles}


# client = openai.OpenAI(base_url=os.environ["OPENAI_BASE_URL"], api_key=os.environ["OPENAI_API_KEY"], timeout=120)
# tasks = [{"id": "year", "question": "What year is Salt Roads from?", "answer": [1998]}]
# print(run_eval(client, os.environ["OPENAI_MODEL"], my_agent, tasks))

# %% [markdown]
# ## Pitfalls
#
# | Symptom | Cause | Fix |
# |---|---|---|
# | The score is high and users complain | The scorer is lenient, or the tasks are easier than real questions | Try to cheat it; turn each complaint into a task |
# | The score rises with every edit, and nothing else does | You tuned to the tasks | Set some aside, and run them only at the end |
# | 7 of 8 became 6 of 8 | It may be luck | Look at the interval, and at which task broke |
# | The total is the same after a change | One fix hides one break | `compare` task by task |
# | Nobody knows which prompt earned last week's score | It was edited in place | Keep `version_of(agent)` with every result |
# | An eval cost far more than you expected | One task looped | `each=Budget(...)` and `total=Budget(...)` |
# | Failures appear only at high concurrency | Rate limits or timeouts | Lower it; look for `model_error` in the stop reasons |
#
# ## Check yourself
#
# <details><summary>An agent solves 8 of 8. What can you claim?</summary>
#
# That its true rate on such tasks is probably above 68%, and not even that if you tuned it on those eight.
#
# </details>
# <details><summary>Why score calls as well as answers?</summary>
#
# An answer can claim an action that never happened, or keep quiet about one that did.
#
# </details>
# <details><summary>One agent takes 5 s a task and solves a quarter. Another takes 10 s and solves all. Which is faster?</summary>
#
# The second: 10 seconds per solved task against 20.
#
# </details>
#
# ## Going further
#
# **Add a task.** Append a line to `data/evals/library.jsonl` and run today's cells again, or try one here first. Write the
# expected value before you look at the answer.

# %% tags=["live"]
from hermes_course import live
from hermes_course.evals import Task

if live(source="course"):
    mine = Task(id="sunday", question="When does Old Town close on Sunday?", answer=["16:00"])
    print(evaluate(planner, [mine]).outcomes)

# %% [markdown]
# **Compare with frameworks.** `benchmarks/agents` in the course's repository uses this scorer to compare the planner with
# pydantic-ai and LangChain on the same model.
#
# Next: [Day 12](day12_ecosystem.ipynb), where your tools meet other people's agents.
