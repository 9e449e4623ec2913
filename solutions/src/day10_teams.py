# %% [markdown]
# # Day 10: Teams of agents
#
# Your weather agent has one tool and your support agent has four. Why not make one agent with every tool you own? Today
# you measure what that costs. Then you split the work between small agents, run them side by side, and keep the answer
# honest when one of them fails. Allow 90 minutes.
#
# It takes only one new idea: **an agent can be a tool of another agent.**
#
# ```mermaid
# flowchart LR
#     U([Question]) --> R[Router]
#     R --> W[Weather worker] --> T1[(weather tools)]
#     R --> O[Orders worker] --> T2[(order tools)]
#     R --> S[Products worker] --> T3[(product tools)]
# ```

# %%
import re
import time
from concurrent.futures import ThreadPoolExecutor

import matplotlib.pyplot as plt

from hermes_course import Agent, connect, scripted, tool
from hermes_course.course import check
from hermes_course.models.script import call

client, model = connect(source="course")  # today's experiments are free on the course model

# %% [markdown]
# ## How many tools is too many?
#
# Here are eighteen tools from three desks of a shop. Only the choice between them matters for now, so each is just a
# name and a description.

# %%
DESKS = {
    "weather": {
        "get_weather": "Current weather in a city.",
        "get_forecast": "Weather on a future day.",
        "get_climate": "Usual weather for a month.",
        "get_air_quality": "Air pollution in a city.",
        "get_storm_alerts": "Official storm warnings.",
        "get_past_weather": "Weather on a past day.",
    },
    "orders": {
        "query_order": "Status of an order.",
        "cancel_order": "Cancel an order.",
        "return_order": "Send an order back.",
        "get_invoice": "Invoice for an order.",
        "change_address": "Change where an order goes.",
        "get_delivery_options": "Ways to ship a new order.",
    },
    "products": {
        "check_inventory": "How many of a product are in stock.",
        "get_price": "Price of a product.",
        "get_reviews": "Reviews of a product.",
        "get_product_details": "Size and material of a product.",
        "reserve_product": "Hold a product for a customer.",
        "buy_product": "Buy a product.",
    },
}

# %% [markdown]
# Six questions, with the right tool for each. It is always the first tool of a desk, so the same questions can be asked
# with one, three or all six tools from each desk in view.

# %%
QUESTIONS = {
    "Is it raining in London?": ("weather", "get_weather"),
    "Is there a lot of wind in Oslo now?": ("weather", "get_weather"),
    "Has order A1002 shipped?": ("orders", "query_order"),
    "When will my delivery A1001 arrive?": ("orders", "query_order"),
    "How many mugs are left?": ("products", "check_inventory"),
    "Is the lamp available to buy?": ("products", "check_inventory"),
}


# %%
def schema(name, description):
    parameters = {"type": "object", "properties": {"query": {"type": "string"}}}
    return {"type": "function", "function": {"name": name, "description": description, "parameters": parameters}}


def choose(question, offered):
    """The name of the first tool that the model calls, and how many tokens it had to read."""
    messages, tools = [{"role": "user", "content": question}], [schema(*entry) for entry in offered]
    reply = client.chat.completions.create(model=model, messages=messages, tools=tools, max_tokens=45)
    calls = reply.choices[0].message.tool_calls
    return calls[0].function.name if calls else "no call", reply.usage.prompt_tokens


# %% [markdown]
# The right tool is on offer every time. Write down three scores out of six before you run this.

# %%
results = {}
for each in (1, 3, 6):
    offered = [entry for desk in DESKS.values() for entry in list(desk.items())[:each]]
    results[len(offered)] = [choose(question, offered) for question in QUESTIONS]

# %%
figure, ax = plt.subplots(figsize=(9, 3.4), layout="constrained")
for x, chosen in enumerate(results.values()):
    right = [name == wanted for (name, _), (_, wanted) in zip(chosen, QUESTIONS.values(), strict=True)]
    for y, (name, _) in enumerate(chosen):
        ax.barh(y, 0.96, 0.9, left=x - 0.48, color="#cfe5f5" if right[y] else "#f9cfa6")
        ax.text(x, y, name if right[y] else f"{name} ✗", ha="center", va="center")
    ax.text(x, len(right), f"{sum(right)} of {len(right)}", ha="center", va="center", weight="bold")
ax.set_xticks(range(3), [f"{count} tools\n{chosen[0][1]} tokens to read" for count, chosen in results.items()])
ax.set_yticks(range(len(QUESTIONS)), QUESTIONS)
ax.set(xlim=(-0.5, 2.5), ylim=(len(QUESTIONS) + 0.6, -0.6), title=f"First call made by {model}")
ax.tick_params(length=0, labeltop=True, labelbottom=False)

# %% [markdown]
# The course model went from six right, to five, to four. Look at how it went wrong with eighteen: "delivery" drew it to
# `get_delivery_options`, and a customer who only asked about a lamp got a call to `buy_product`. Each new tool is one
# more name that can resemble the question. It is also more to read, in every request, whether it is used or not.
#
# Six questions show a direction and not a rate, and a stronger model holds out for longer. Tomorrow you find out how
# many questions a score needs.
#
# ## A router by hand
#
# Split the choice in two. A **router** picks a desk, and sees three entries. That desk's **worker** picks a tool, and
# sees six. The same `choose` does both jobs.

# %%
ROUTES = [
    ("weather", "Answers questions about the weather."),
    ("orders", "Answers questions about an order or its delivery."),
    ("products", "Answers questions about products and stock."),
]
desks = [choose(question, ROUTES)[0] for question in QUESTIONS]

# %%
for (question, (_, wanted)), desk in zip(QUESTIONS.items(), desks, strict=True):
    name = choose(question, DESKS[desk].items())[0] if desk in DESKS else "nothing"
    print(f"{question:<38}{desk:<10}{name:<22}{'' if name == wanted else '✗'}")

# %% [markdown]
# Five of six for the course model, up from four. It sent every question to the right desk, and the lamp is no longer
# bought. But the delivery question still goes wrong, because the two tools that it confuses sit at the same desk. That
# one needs a better name, and not more agents.
#
# The router also costs a request, and is one more choice that can go wrong. Start with one agent, and split it when a
# measurement tells you to.
#
# ### Exercise 10.1: A router with no model
#
# *Easy, 5 minutes, about 5 lines.*
#
# Sometimes a rule can pick the desk, at no cost. Write `pick_desk(question)`. Return `"orders"` if the question holds an
# order number, which is one letter and exactly four digits. Otherwise return `"weather"` if it holds `weather` or `天气`.
# Otherwise return `None`: a router must be able to say "none of these". Ignore case.
#
# <details><summary>Hint</summary>
#
# `re.search(r"\b[a-z]\d{4}\b", question, re.IGNORECASE | re.ASCII)`. Without `re.ASCII`, Chinese characters count as
# letters, and `\b` finds no edge in 订单A1001到了吗.
#
# </details>


# %% tags=["exercise"]
def pick_desk(question):
    # solution
    if re.search(r"\b[a-z]\d{4}\b", question, re.IGNORECASE | re.ASCII):
        return "orders"
    if "weather" in question.lower() or "天气" in question:
        return "weather"
    return None
    # end solution


# %%
check("10.1", pick_desk)

# %% [markdown]
# ## An agent as a tool
#
# Now for workers that do real work. Each is an ordinary agent with a name and its own tools.

# %%
from hermes_course.toolbox.shop import Shop, issue_coupon, query_order
from hermes_course.toolbox.weather import get_weather

SHORT = {"request_options": {"max_tokens": 70}, "max_steps": 2}
weather = Agent(client, model, [get_weather], name="weather")
orders = Agent(client, model, [query_order], name="orders", **SHORT)

shop = Shop()
u1 = shop.sign_in("u1")

# %% [markdown]
# A tool is a function, and a function can run an agent. Here is the obvious way to write it. The router is **scripted**,
# and so is a worker whose model cannot be reached. Predict what the router is told.


# %% tags=["unsafe"]
# Unsafe: it keeps the worker's words, and drops its trace, its stop reason and the caller's context.
@tool
def ask_orders(question: str):
    """Answers questions about an order."""
    return Agent(*scripted(503), [query_order]).run(question).answer


router = Agent(*scripted(call("ask_orders", question="Where is A1001?"), "Done."), [ask_orders])
step = router.run("Where is A1001?", context=u1).steps[1]
step.error, step.child, step.tool_result

# %% [markdown]
# The worker failed, and the step shows no error: Day 6's invented success, one level up. Its steps are gone, so there is
# nothing to inspect. And had it run, it would not have known who was signed in.
#
# Return the worker's whole trace instead. When a tool returns a `Trace`, the agent gives its model the answer, keeps the
# trace as that step's `child`, and treats any stop but `answered` as an error.
#
# ### Exercise 10.2: Delegate
#
# *Medium, 10 minutes, about 6 lines.*
#
# Write `delegate(agent, description)`. It returns a tool with the agent's name and one argument, `question`. The worker
# runs with the caller's context, and its trace is kept. The tool is `read_only` only if every one of the agent's tools
# is: asking a question is not harmless if the one you ask can issue a coupon.
#
# <details><summary>Hint</summary>
#
# Define `ask(question: str, context)` inside, and return `tool(ask, name=..., description=..., read_only=...)`. The
# agent's tools are `agent.tools.values()`.
#
# </details>


# %% tags=["exercise"]
def delegate(agent, description):
    # solution
    def ask(question: str, context):
        return agent.run(question, context=context)

    read_only = all(each.read_only for each in agent.tools.values())
    return tool(ask, name=agent.name, description=description, read_only=read_only)
    # end solution


# %%
check("10.2", delegate)

# %% [markdown]
# The package calls that `as_tool`, and a `Team` is an agent whose tools are workers. To see the shape of a run first,
# give it a **scripted** router. The worker is the course model. Predict how many requests this question takes.

# %%
from hermes_course.teams import Team, as_tool
from hermes_course.views import Inspector, sequence_diagram, waterfall

BEIJING = "What is the weather in Beijing?"
workers = [as_tool(weather, ROUTES[0][1]), as_tool(orders, ROUTES[1][1])]
to_weather = [call("weather", question=BEIJING), "It is 22°C and sunny in Beijing."]
routed = Team(*scripted(*to_weather), workers).run(BEIJING, context=u1)
sequence_diagram(routed)

# %% [markdown]
# Four, where the worker alone needs two. The router never sees `get_weather` or its result, only the worker's sentence.
# That keeps its prompt small, and it means that the user gets a retelling of a retelling.
#
# The worker's steps are numbered inside the call that started them, so 1.0 is the first step of step 1.

# %%
Inspector(routed)

# %% [markdown]
# Every agent in a run shares one **trace id**. Put it in each log line, as the shop does in its audit trail, and one
# search finds everything that a question caused.

# %%
[(step.child.agent, step.child.id == routed.id) for step in routed.walk() if step.child]

# %% [markdown]
# ## Chains: let code do the routing
#
# When you know who should be asked, you need no model to decide it. A **chain** calls workers from code, and comes in
# three shapes. Each has `run`, returns a trace, and can itself be a worker.
#
# ```mermaid
# flowchart TB
#     subgraph sequence
#         direction TB
#         a1[A] --> b1[B] --> c1[C]
#     end
#     subgraph parallel
#         direction TB
#         q2([question]) --> a2[A] & b2[B] --> j2([both answers])
#     end
#     subgraph branch
#         direction TB
#         q3{rule} -.-> a3[A] & b3[B]
#     end
# ```
#
# `branch` is the conditional chain. It takes a rule like your `pick_desk`, and passes on the user's own words.

# %%
from hermes_course.teams import branch, parallel, sequence

by_rule = branch(lambda question: "weather" if "weather" in question else None, weather, orders)
for question in [BEIJING, "Who wrote Hamlet?"]:
    trace = by_rule.run(question, context=u1)
    print(f"{sum(step.kind == 'model' for step in trace.walk())} requests, {trace.stop_reason}: {trace.answer}")

# %% [markdown]
# `parallel` asks every worker and lists what each said. A worker can also be a plain tool that takes a `question`, which
# is how you give each agent its own part of the job. This chain asks about each city where the shop has a depot.


# %%
def depot(city, agent=weather):
    def ask(question: str, context):
        return agent.run(f"{question} in {city}?", context=context)

    return tool(ask, name=city, read_only=as_tool(agent).read_only)


briefing = parallel(depot("Beijing"), depot("London"), depot("Oslo")).run("What is the weather")
print(briefing.answer)

# %%
waterfall(briefing)

# %% [markdown]
# Each hollow bar is a worker, with its own steps below it. They overlap, so the chain takes as long as its slowest
# worker and not as long as all three. That needs a server that takes several requests at once, as hosted ones do. These
# replies were timed one by one, and the course model on your machine would take them in turn.
#
# `sequence` is for a worker that needs another's answer. Each gets the question and the answers so far. Here the second
# is a plain function, which shows what it was given.


# %%
def echo(question: str):
    return question


print(sequence(weather, echo).run(BEIJING).answer)

# %% [markdown]
# ## What may run side by side
#
# `parallel` has no threads of its own. Any agent overlaps the calls of one reply, as long as they only read. This
# **scripted** reply has three reads, a write and two more reads, each taking 0.2 seconds. Sketch the waterfall first.


# %%
def slow(item: int):
    time.sleep(0.2)


tools = [tool(slow, name="read", read_only=True), tool(slow, name="write")]
calls = [call(name, item=n) for n, name in enumerate(["read", "read", "read", "write", "read", "read"])]
waterfall(Agent(*scripted(calls, "Done."), tools, concurrency=8).run("Go."))

# %% [markdown]
# The write waits for the reads before it, and the reads after it wait for the write. So every call sees what it would
# have seen had they run one by one. `concurrency` is the most that run at once. Set it to 2 and look again: without a
# limit, a model that asks for a hundred cities sends a hundred requests to someone's server.
#
# ### Exercise 10.3: Reads together, writes in order
#
# *Hard, 15 minutes, about 8 lines.*
#
# Write `run_calls(calls, limit)`. Each call is a pair `(read_only, work)`, and `work()` gives its result. Return the
# results in the calls' order. Neighbouring reads run side by side, at most `limit` at a time. A write runs alone, after
# everything before it has finished.
#
# <details><summary>Hint 1</summary>
#
# `itertools.groupby(calls, key=lambda call: call[0])` gives each stretch of reads, and each stretch of writes.
#
# </details>
# <details><summary>Hint 2</summary>
#
# Inside `with ThreadPoolExecutor(n) as pool:`, `pool.map(function, items)` runs `n` at a time and gives the results in
# order. What should `n` be for writes?
#
# </details>


# %% tags=["exercise"]
def run_calls(calls, limit):
    # solution
    from itertools import groupby

    results = []
    for read_only, stretch in groupby(calls, key=lambda call: call[0]):
        with ThreadPoolExecutor(limit if read_only else 1) as pool:
            results += pool.map(lambda call: call[1](), stretch)
    return results
    # end solution


# %%
check("10.3", run_calls)

# %% [markdown]
# ## Break it: a worker fails
#
# Now let the course model play every part, on an easy question. Open the sub-agent in the trace.

# %%
real = Team(client, model, workers, **SHORT).run("Has order A1002 shipped?", context=u1)
real

# %% [markdown]
# The router chose well. The course model's worker found the order, but then repeated its call until it ran out of steps.
# All the router could say was sorry.
#
# Yet the team's answer has the order's status in it. When a worker fails, a `Team` sets the router's words aside, and
# code lists what was found and what is missing. The stop reason is `partial`. This is **graceful degradation**: one
# part's failure costs you that part and no more.
#
# That failure had a name. Here is a quieter one: take the weather service down, and predict its worker's stop reason.

# %%
from hermes_course.faults import Faults

down = Agent(client, model, [Faults("outage", rate=1).tool(get_weather)], name="weather", **SHORT)
print(down.run(BEIJING))

# %% [markdown]
# `answered`. The course model apologised, and to the loop an apology is an answer like any other. On Day 6 you also saw
# it invent a report. Either way, whoever reads only the stop reason thinks that all went well.
#
# So a team or a chain looks at its workers' steps, and not at their words.

# %%
degraded = parallel(depot("Beijing", down), depot("Oslo")).run("What is the weather")
print(degraded.stop_reason)
print(degraded.answer)

# %% [markdown]
# Why not just show the router the failure and let it explain? Because it may not. The router scripted earlier says that
# it is sunny whatever it hears. Here it is over the broken worker, as a plain `Agent` and as a `Team`.

# %%
for kind in (Agent, Team):
    trace = kind(*scripted(*to_weather), [as_tool(down)]).run(BEIJING)
    print(f"{kind.__name__}, {trace.stop_reason}: {trace.answer}\n")

# %% [markdown]
# ### Exercise 10.4: Say what is missing
#
# *Medium, 10 minutes, about 9 lines.*
#
# Write `combine(traces)`, which takes the traces of several workers. Return `{"answers": ..., "missing": ...}`. `answers`
# maps each good worker's name (`trace.agent`) to its answer, and `missing` lists the names of the others, in order. A
# worker is good if it stopped with `answered` and none of its steps of the kind `"tool"` has an error.
#
# <details><summary>Hint</summary>
#
# Look at `step.kind` as well as `step.error`. A `"retry"` step has an error too, and the next attempt may have worked.
#
# </details>


# %% tags=["exercise"]
def combine(traces):
    # solution
    answers, missing = {}, []
    for trace in traces:
        failed = any(step.kind == "tool" and step.error for step in trace.steps)
        if trace.stop_reason == "answered" and not failed:
            answers[trace.agent] = trace.answer
        else:
            missing.append(trace.agent)
    return {"answers": answers, "missing": missing}
    # end solution


# %%
check("10.4", combine)

# %% [markdown]
# ## One budget for the whole team
#
# `max_steps` limits one agent, and limits multiply. A router with 8 steps, each calling a worker with 8, may make 72
# requests. A `Budget` counts the requests of every agent that runs inside its `with`. The scripted router and its worker needed four.
# Give them three.

# %%
from hermes_course.budget import Budget

with Budget(steps=3) as budget:
    trace = Team(*scripted(*to_weather), workers).run(BEIJING)
print(trace.stop_reason, budget.spent)
print(trace.answer)

# %% [markdown]
# The router had no request left in which to write its answer, so code passed on what the worker had found. Tomorrow the
# same object limits tokens and cost.
#
# ## Take it with you
#
# A router and its workers on `openai` and `pydantic`. They are the same class, and share a context, a trace id, a budget
# and a list of what went missing. Calls run side by side only when every call in the reply is a read.

# %% tags=["takeaway"]
import json
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import openai
from pydantic import BaseModel, ValidationError


class Failure(Exception):
    """Raise it with a message that is safe to show."""


@dataclass
class Job:
    """What every agent that works on one question shares."""

    user: str
    budget: threading.Semaphore  # requests left
    trace_id: str = field(default_factory=lambda: uuid.uuid4().hex[:12])
    found: list = field(default_factory=list)
    missing: list = field(default_factory=list)


@dataclass
class Tool:
    name: str
    description: str
    arguments: type[BaseModel]
    run: object  # run(job, **arguments). A write must enforce once-only itself, as on Day 8.
    read_only: bool = False


class Question(BaseModel, extra="forbid"):
    question: str


class Member:
    """An agent with the same five attributes as a Tool, so that it can be one."""

    def __init__(self, client, model, name, description, tools, max_steps=5):
        self.client, self.model, self.max_steps = client, model, max_steps
        self.name, self.description, self.arguments = name, description, Question
        self.tools, self.read_only = {t.name: t for t in tools}, all(t.read_only for t in tools)

    def run(self, job, question):
        described = [
            {"name": t.name, "description": t.description, "parameters": t.arguments.model_json_schema()}
            for t in self.tools.values()
        ]
        schemas = [{"type": "function", "function": function} for function in described] or openai.omit
        messages = [{"role": "user", "content": question}]
        for _ in range(self.max_steps):
            if not job.budget.acquire(blocking=False):
                raise Failure("The budget is spent.")
            choice = self.client.chat.completions.create(model=self.model, messages=messages, tools=schemas).choices[0]
            calls, text = choice.message.tool_calls, choice.message.content
            if choice.finish_reason == "length" or (not calls and (not text or "<tool_" in text)):
                raise Failure("The reply was cut off or unreadable.")
            if not calls:
                return text
            messages.append(choice.message.model_dump(exclude_unset=True))
            reads = all(getattr(self.tools.get(call.function.name), "read_only", False) for call in calls)
            with ThreadPoolExecutor(4 if reads else 1) as pool:
                messages += pool.map(lambda call: self.answer_call(job, call), calls)
        raise Failure("The step limit was reached.")

    def answer_call(self, job, call):
        name = call.function.name
        try:
            if name not in self.tools:
                raise Failure(f"There is no such tool. Tools: {', '.join(self.tools)}.")
            chosen = self.tools[name]
            result = chosen.run(job, **dict(chosen.arguments.model_validate_json(call.function.arguments or "{}")))
            if isinstance(chosen, Tool):  # a worker's words may be invented, and a tool's result is not
                job.found.append(f"{name}: {result}")
        except Exception as error:
            result = {"error": explain(error)}
            job.missing.append(f"{name} ({result['error']})")
        return {"role": "tool", "tool_call_id": call.id, "content": json.dumps(result, ensure_ascii=False, default=str)}


def explain(error):
    if isinstance(error, ValidationError):
        return "; ".join(f"{fault['loc']}: {fault['msg']}" for fault in error.errors())
    return str(error) if isinstance(error, Failure) else type(error).__name__  # other errors' text may hold a key


def ask_team(router, question, user, requests=12):
    """Return "answered" or "partial", the answer, and the trace id."""
    job = Job(user, threading.Semaphore(requests))
    try:
        answer = router.run(job, question)
    except Exception as error:
        job.missing.append(f"{router.name} ({explain(error)})")
    if job.missing:
        return "partial", "\n".join([*job.found, *(f"Missing: {gap}" for gap in job.missing)]), job.trace_id
    return "answered", answer, job.trace_id


# import os
# client, model = openai.OpenAI(timeout=120), os.environ["OPENAI_MODEL"]  # reads OPENAI_API_KEY and OPENAI_BASE_URL
# class City(BaseModel):
#     city: str
# lookup = Tool("get_weather", "Current weather in a city.", City, lambda job, city: "sample: 22°C", read_only=True)
# weather = Member(client, model, "weather", "Answers questions about the weather.", [lookup])
# print(ask_team(Member(client, model, "router", "", [weather]), "How warm is Beijing?", user="u1"))

# %% [markdown]
# ## Pitfalls
#
# | Symptom | Cause | Fix |
# |---|---|---|
# | Questions that used to work go to a new tool | More tools, and more that look alike | Offer fewer; measure after each addition |
# | The team is slower than one agent, and no better | Routing adds requests and retellings | Route with a rule, or keep one agent |
# | The worker is asked something else | The router rewrote the question | Read the call's arguments; pass the user's words with `branch` |
# | Every worker says "permission denied" | The context stopped at the router | Pass it to each `run` |
# | A worker's steps are not in the trace | Its tool returned only the answer | Return the trace |
# | Two writes land in the wrong order | A worker that can write was marked read-only | Work that out from its tools |
# | A complete answer while a service was down | A model filled the gap | Find failures in the steps, and let code say what is missing |
# | One question makes dozens of requests | Step limits multiply | Share one budget |
#
# ## Check yourself
#
# <details><summary>A worker's run ended as <code>answered</code>. Did it get what it was asked for?</summary>
#
# Not necessarily. Its tool may have failed, and the answer be an apology or an invention. Look at its steps.
#
# </details>
# <details><summary>A reply holds a read, a write and a read. Which of them may overlap?</summary>
#
# None. The first read must not see the write, and the second must.
#
# </details>
# <details><summary>The router is right 9 times in 10, and so is each worker. How often is the team right?</summary>
#
# About 8 times in 10, because both must be. A team has to win back more than its router loses.
#
# </details>
#
# ## Going further
#
# **A worker that needs approval.** The pause travels up to whoever called the team, and the decision travels back down.
# Both models here are **scripted**.

# %%
from hermes_course.views import approval_box

replies = scripted(call("issue_coupon", order_id="A1001", amount=10), "I have dealt with your request.")
coupons = Agent(*replies, [tool(issue_coupon, needs_approval=True)], name="coupons")
replies = scripted(call("coupons", question="A coupon for A1001, please."), "Your request has been dealt with.")
approval_box(Team(*replies, [coupons]).run("My kettle is late.", context=u1))

# %% [markdown]
# **Measure your own model.** Change the first cell to `connect()` and repeat the experiment. A stronger model may need a
# hundred tools before it slips, and a reasoning model needs a far larger `max_tokens`.
#
# **Nest them.** Make a `branch` whose rule sends order numbers to `orders` and everything else to a `Team`. How many
# requests does each kind of question take now?
#
# Next: [Day 11](day11_evals.ipynb), where six questions become a test set, and you find out how far to trust a score.
