# %% [markdown]
# # Day 9: Planner, executor, reflector
#
# So far the model has made every decision in the loop: which tool, which arguments, whether to try again, when to
# stop. Today you leave it the decisions it is good at and give the rest to code. The model stays the same, and at the
# end you measure what each change did to its score. Allow about 85 minutes.
#
# ## Where the free loop breaks
#
# The tools belong to a lending library. Read them, and work out the calls you would make to answer
# "Which shelf is Salt Roads on?"

# %%
from hermes_course import Agent, connect
from hermes_course.course import check
from hermes_course.planning.plan import signature
from hermes_course.toolbox.library import TOOLS

print(*map(signature, TOOLS), sep="\n")

# %% [markdown]
# You need two: `locate_copy` knows the shelf, but it takes an id that only `find_book` can give you. That is a
# **chain**. Here is the loop you have used since Day 2. All of today runs on the course model, because a strong model
# would hide the problem.

# %%
client, model = connect(source="course")
options = {"max_tokens": 100}
question = "Which shelf is Salt Roads on?"

free = Agent(client, model, TOOLS, protocol="tags", request_options=options)
free.run(question)

# %% [markdown]
# The course model goes straight to the tool that knows about shelves, makes up an id, and answers the error by sending the
# same call again. It picked the right tool. What it cannot do is manage the job: notice what is missing, change course, and
# know when it is done.
#
# A longer system prompt rarely cures this. Split the job instead:
#
# ```mermaid
# flowchart LR
#     P["Planner (model)<br>Which call gives<br>what is wanted?"] --> E["Executor (code)<br>Run it, if its values<br>have grounds"]
#     E --> R{{"Reflector (code)<br>Is the goal met?"}}
#     R -- "no, and there is<br>something left to try" --> P
#     R -- yes --> A["Answer (model)<br>No tools in view"]
#     R -- "nothing left" --> G["Say so"]
# ```
#
# ## The planner
#
# A small model is poor at listing steps in order, and good at matching a question to a description. So ask only for
# the *last* call, the **goal**, and let it write `"?"` for a value it does not have.
#
# It learns the form from **worked examples**, given as earlier turns of the chat. They are about films and plants,
# so that there is nothing in them to copy by mistake.

# %%
from hermes_course.planning.prompts import PLAN

for asked, planned in PLAN.examples[:4]:
    print(asked.split("\n\n")[-1], "\n   ->", planned)

# %% [markdown]
# Every request is built afresh from the examples, the tools, the question and a few lines of facts. There is no growing
# chat with the model's earlier mistakes in it for it to repeat. Which tool will it name first?


# %%
def plan(question, tools=TOOLS, lines=(), **extra):
    request = "\n".join(["Functions:", *map(signature, tools), "", f"Question: {question}", *lines])
    reply = client.chat.completions.create(model=model, messages=PLAN.messages(request), extra_body=extra, **options)
    return reply.choices[0].message.content


goal = plan(question)
goal

# %% [markdown]
# The course model names what is wanted and the tool that has it, and leaves the id open instead of making one up.
#
# ## The executor
#
# The plan looks like Python, and you must never pass it to `eval`. `read_plan` parses it with `ast`, as Day 5's
# calculator does, and accepts only the listed tools with plain values.

# %%
from hermes_course.planning.plan import read_plan

(goal_call,) = read_plan(goal, TOOLS).calls
goal_call

# %% [markdown]
# A value has **grounds** if it comes from the question or from an earlier result. `"?"` has none, and neither has a
# likely-looking `BK-123`, which is the dangerous one: it might be somebody else's book.
#
# ### Exercise 9.1: Values without grounds
#
# *Easy, 10 minutes, about 6 lines.*
#
# Write `without_grounds(arguments, sources)`. It returns the names of the arguments whose value is in none of the
# `sources`, a list of strings. Ignore case. A value must stand whole: `BK-50` is not in `BK-501`, and `"?"` never counts.
#
# <details><summary>Hint 1</summary>
#
# Values may be numbers, so start with `str(value)`.
#
# </details>
# <details><summary>Hint 2</summary>
#
# The pattern `rf"(?<!\w){re.escape(text)}(?!\w)"` matches `text` when no letter or digit touches it.
#
# </details>

# %% tags=["exercise"]
import re


def without_grounds(arguments, sources):
    # solution
    def found(text):
        pattern = rf"(?<!\w){re.escape(text)}(?!\w)"
        return text != "?" and any(re.search(pattern, source, re.IGNORECASE) for source in sources)

    return [name for name, value in arguments.items() if not found(str(value))]
    # end solution


# %%
check("9.1", without_grounds)

# %% [markdown]
# ## The reflector
#
# The goal cannot run, so plan again, with one line that says what is in the way.

# %%
setback = f"{goal_call.name} needs a book_id."
plan(question, lines=[setback])

# %% [markdown]
# The course model sends the same plan again, just as it did in the free loop. Telling it is not enough, so take the choice
# away: list only the tools that are worth a try. That leaves out the goal, and anything that changes something.

# %%
others = [tool for tool in TOOLS if tool.read_only and tool.name != goal_call.name]
plan(question, others, [setback])

# %% [markdown]
# That one can run. Its result has a key with the same name as the goal's parameter, so code can fill in the goal
# without asking the model: no wait, and no chance of a miscopied id.

# %%
from hermes_course.toolbox.library import find_book, locate_copy

book = find_book(title="Salt Roads")
place = locate_copy(book_id=book["book_id"])
book, place

# %% [markdown]
# The goal has a result, so the reflector **stops early**: it does not ask the model whether it would like another call.
# Asked that, a small model nearly always says yes. The answer is a request of its own, with no tool in view, so
# there is nothing to call by mistake.

# %%
import json

from hermes_course.planning.prompts import ANSWER

facts = [
    f'find_book(title="Salt Roads") gave {json.dumps(book)}',
    f'locate_copy(book_id="BK-501") gave {json.dumps(place)}',
]
messages = ANSWER.messages("\n".join(["Facts:", *facts, f"Question: {question}"]))
client.chat.completions.create(model=model, messages=messages, **options).choices[0].message.content

# %% [markdown]
# ### Exercise 9.2: Decide what comes next
#
# *Medium, 10 minutes, about 10 lines.*
#
# Write `reflect(goal, attempts, patience)`. `goal` is a tool's name. `attempts` lists what was tried, oldest first, as
# pairs like `("find_book", True)`, where `True` means that it worked. Return
#
# - `"answer"` if the goal has worked,
# - `"give up"` if the last `patience` attempts all failed,
# - `"plan again"` otherwise.
#
# <details><summary>Hint</summary>
#
# Count failures in a row, not failures in all. A chain of three can fail twice and still be making progress.
#
# </details>


# %% tags=["exercise"]
def reflect(goal, attempts, patience):
    # solution
    if (goal, True) in attempts:
        return "answer"
    latest = attempts[-patience:]
    if len(latest) == patience and not any(worked for _, worked in latest):
        return "give up"
    return "plan again"
    # end solution


# %%
check("9.2", reflect)

# %% [markdown]
# ## Break it: the planner will not commit
#
# The same chain, in Chinese: "Which shelf is 长河 on?" The title is right there in the question.

# %%
chinese = "《长河》在哪个书架上？"
plan(chinese, others, [setback])

# %% [markdown]
# The course model picks the right tool and then writes `"?"` again. That plan cannot run, and asking once more would bring
# the same one.
#
# You could add examples and hope. With a local server you can do better. On Day 1 you saw that the server picks each
# token from a list of scores. A **grammar** strikes out every token that would break a set of rules before the pick is
# made. This is **constrained decoding**. In llama.cpp's notation, `|` means "or" and quoted text must appear as it is:

# %%
grammar = r"""
root ::= "The book_id comes from " tool "(title=\"" phrase "\")"
tool ::= "find_book" | "search_ebooks"
phrase ::= "长河" | "书架" | "哪个"
"""
plan(chinese, others, [setback], grammar=grammar)

# %% [markdown]
# The model still chooses, but only among calls that could work. The package builds such a grammar for every plan: the
# tools that have not just failed, and as values, the phrases of the question and the contents of the results.
#
# A grammar guarantees the form and never the sense. Offer only wrong choices and you get a wrong one, with no sign of doubt:

# %%
messages = [{"role": "user", "content": "What is 20 plus 22? Reply with the number."}]
forced = client.chat.completions.create(model=model, messages=messages, extra_body={"grammar": 'root ::= "20" | "22"'})
forced.choices[0].message.content

# %% [markdown]
# That is why the *answer* gets no grammar. Held to the figures in the facts, a model that wanted to do a sum would write
# a wrong figure that passes every check. It is better to let it write freely and look for figures from nowhere, as on
# Day 5. Finding one tells the reflector that a step is missing.
#
# ### Exercise 9.3: Write a grammar
#
# *Hard, 15 minutes, about 5 lines.*
#
# Write `choice_grammar(choices)`, which returns a grammar that allows exactly the given strings, in the form
# `root ::= "yes" | "no"`. The choices come from users and tools, so they may hold quotes, backslashes, line breaks
# or Chinese, and none of that may change the rules. With no choices, raise `ValueError`.
#
# <details><summary>Hint</summary>
#
# Quoted text in a grammar is escaped as in JSON, so `json.dumps(choice, ensure_ascii=False)` writes one choice.
#
# </details>


# %% tags=["exercise"]
def choice_grammar(choices):
    # solution
    if not choices:
        raise ValueError("A grammar needs at least one choice.")
    return "root ::= " + " | ".join(json.dumps(choice, ensure_ascii=False) for choice in choices)
    # end solution


# %%
check("9.3", choice_grammar)

# %% [markdown]
# ## The same thing from the package
#
# `PlanningAgent` takes the same tools and returns the same trace as `Agent`. It also records each change of **state**:
#
# ```mermaid
# stateDiagram-v2
#     direction LR
#     init --> planning
#     planning --> executing
#     executing --> observing
#     observing --> reflecting: goal not met
#     planning --> reflecting: no grounds
#     reflecting --> planning
#     observing --> finished: goal met
#     planning --> finished: no tool needed
#     observing --> error: nothing left to try
# ```

# %%
from hermes_course import PlanningAgent
from hermes_course.views import Inspector

planner = PlanningAgent(client, model, TOOLS, request_options=options)
Inspector(planner.run(question))

# %% [markdown]
# Open the first model step to see the whole prompt. Most of it is the examples. They come first and never change, so the
# server reads them once and keeps them in its cache.
#
# Now three other kinds of question. Night Ferry exists only as an e-book, The Tin Garden does not exist, and the last
# needs no tool. Predict the calls for each.

# %%
for asked in [
    "How many pages does Night Ferry have?",
    "What year is The Tin Garden from?",
    "What is the capital of Peru?",
]:
    trace = planner.run(asked)
    print(asked, [call["name"] for call in trace.calls], f"{trace.stop_reason}: {trace.answer}", sep="\n  ")

# %% [markdown]
# The admission is written by code. A model that is asked to explain a failure often invents a success (Day 6).
#
# Trying a read to see what happens is cheap. Trying a **write** is not, so a write runs only if its values have grounds
# and the model, asked that one thing alone, says that the user wants it. This run also **pauses**: `pause` stops a run
# at its next change of state, and `resume` goes on from there without repeating anything.


# %%
def pause_after_lookup(step):
    if step.kind == "tool":
        planner.pause()


paused = planner.run("Reserve The Glass Orchard for member 2208.", on_step=pause_after_lookup)
paused.stop_reason, paused.calls

# %%
resumed = planner.resume(paused)
print(*resumed.calls, resumed.answer, sep="\n")

# %% [markdown]
# The reflector is plain code, and each of its rules answers a failure that the model really makes. You need not learn
# them. Notice that they do only three jobs.
#
# **Take a step that needs no model.**
#
# | It sees | It does |
# |---|---|
# | Nothing is found yet, and the question says "order 1042" | Begins with the read that is named after orders. If none is, tries the id on each read that takes one |
# | A result has a key named like a parameter of the goal or of one other read, or like the tool itself | Fills it in |
# | A call failed, and another read is described as a second source, or speaks of the same thing | Gives it the same value. If that works, the goal is met |
# | The question says "E-1's manager", and E-1's record has a `manager_id` | Looks that id up in the same way, and answers from that record |
#
# **Mend or narrow what the model chooses.**
#
# | It sees | It does |
# |---|---|
# | A goal failed, or has a value without grounds | Plans again, without the tools that have just failed or that cannot run yet. A search named after the missing value comes first, and so does a name in the question that was passed over |
# | A figure is in the wrong place: an order's id as a price, £250 as an id, five servings as grams | Counts it as having no grounds |
# | A call leaves out an option that the question gives ("on Sunday"), or has a percentage or date in the wrong form | Mends it, unless the option stands with a word like "not" |
# | A search has a filter, or a write has a flag, that the question never gave | Drops it |
#
# **Decide when to stop.**
#
# | It sees | It does |
# |---|---|
# | The goal failed, but a tool that lists everything has what was wanted | Answers from the list |
# | The goal worked, but only with something other than what the user named | Gives up |
# | The goal is met, but a word or figure of the question is unused and a tool fits it | Plans one more step, and has two tries at it |
# | The question wants a "dividend", and no result speaks of one | Asks the model which field holds it, and gives up if none does |
# | The draft answer has a figure from nowhere, or claims a write that was not made | Plans one more step, or else reports only what it found |
# | The model has said no to a write | Does not ask again until something new is found |
# | `patience` plans in a row found nothing, or only an empty list | Gives up and says why, unless the question is "Which shelf ...?" and a result has a `shelf` |
#
# ## What each part adds
#
# Switch one mechanism off at a time and run the same eight questions. That is an **ablation**. `evaluate` runs and
# scores them; Day 11 opens it up. Which do you expect to matter more, the grammar or planning again?

# %%
from hermes_course.evals import evaluate, load_tasks
from hermes_course.views import scoreboard

tasks = load_tasks("../data/evals/library.jsonl")
agents = {
    "free loop": free,
    "one plan only": PlanningAgent(client, model, TOOLS, request_options=options, patience=1),
    "no grammar": PlanningAgent(client, model, TOOLS, request_options=options, constrained=False),
    "whole planner": planner,
}
reports = [evaluate(agent, tasks, name) for name, agent in agents.items()]
scoreboard(reports)

# %%
for report in reports:
    requests = sum(step.kind == "model" for trace in report.traces for step in trace.steps)
    print(f"{report.name:<14} {requests:>2} requests, failed:", [outcome.task.id for outcome in report.failures])

# %% [markdown]
# With the course model, planning again matters most: with one plan only, no chain can be finished. The grammar adds the
# Chinese question, on which the model would not commit to a value, and saves a few requests. The whole planner
# makes fewer requests than the free loop, which spends most of its own on repeats.
#
# Do not believe eight out of eight. Eight questions make wide error bars, and the planner was developed on these very tools.
# `docs/benchmarks.md` in the course's repository has the lower figures for tools that it had never met.
#
# ## Take it with you
#
# A planner for read-only tools on any endpoint. It uses JSON and no grammar, so everything is checked in code: the
# tool, its arguments, their grounds, and the figures in the answer.

# %% tags=["takeaway"]
import inspect
import json
import re

from pydantic import validate_call

INSTRUCTION = """Reply with one JSON object and nothing else:
{"goal": "<the function whose result answers the question>", "name": "<the function to call now>", "arguments": {}}
Copy values from the question or the facts. If no function is needed, reply {"goal": null}."""


def figures(text):
    return {float(found.replace(",", "")) for found in re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", text)}


def solve(client, model, question, functions, max_plans=6):
    """Returns (stop_reason, answer). Pass only functions that change nothing: the planner tries them freely."""

    def ask(system, *lines):
        messages = [{"role": "system", "content": system}, {"role": "user", "content": "\n".join(lines)}]
        choices = client.chat.completions.create(model=model, messages=messages).choices
        return (choices[0].message.content or "") if choices and choices[0].finish_reason != "length" else ""

    tools = {function.__name__: validate_call(function) for function in functions}
    listing = [f"{f.__name__}{inspect.signature(f)}: {inspect.getdoc(f)}" for f in functions]
    facts, setbacks, tried = [], [], set()
    for _ in range(max_plans):
        reply = ask("\n".join([*listing, INSTRUCTION]), f"Question: {question}", *facts, *setbacks)
        try:
            step = json.loads(reply.strip().strip("`").removeprefix("json"))
            if step["goal"] is None and not tried:
                answer = ask("Answer briefly.", question)
                return ("answered", answer) if answer else ("gave_up", "The model sent no answer.")
            call = f"{step['name']}({json.dumps(step['arguments'], ensure_ascii=False, sort_keys=True)})"
            function, arguments = tools[step["name"]], dict(step["arguments"])
        except (ValueError, KeyError, TypeError):
            setbacks.append(f"That was not the JSON object. Name one of: {', '.join(tools)}.")
            continue
        known = figures(" ".join([question, *facts]))
        if call in tried or not figures(json.dumps(list(arguments.values()), ensure_ascii=False)) <= known:
            setbacks.append(f"{call} was not run: it is a repeat, or has a value from nowhere.")
            continue
        tried.add(call)
        try:
            facts.append(f"{call} gave {json.dumps(function(**arguments), ensure_ascii=False, default=str)}")
        except Exception as error:  # only its type: the text of an exception can hold a key
            setbacks.append(f"{call} failed with {type(error).__name__}.")
            continue
        if step["name"] == step["goal"]:
            answer = ask("Answer in one sentence, using only the facts.", *facts, f"Question: {question}")
            if answer and figures(answer) <= figures(" ".join([question, *facts])):
                return "answered", answer
            setbacks.append("The facts are not enough for an answer yet.")
    return "gave_up", "I could not find out."


# client = openai.OpenAI(base_url=os.environ["OPENAI_BASE_URL"], api_key=os.environ["OPENAI_API_KEY"], timeout=120)
# print(solve(client, os.environ["OPENAI_MODEL"], "Which shelf is Salt Roads on?", [find_book, locate_copy]))

# %% [markdown]
# ## Pitfalls
#
# | Symptom | Cause | Fix |
# |---|---|---|
# | The plan lists every tool there is | A small model continues a list once it has begun one | Ask for the goal only, and work backwards |
# | It stops after the first step of a chain | The model decides when it is done | Let code compare the results with the goal |
# | The same failed call, again and again | The failure is only a line in the prompt | Take that tool out of the choices |
# | A valid call with a made-up id | The grammar checked the form only | Require grounds for every value |
# | The answer's figure is in the facts, and wrong | A grammar forced it, or the model read the wrong field | Leave the answer free; keep results small |
# | The server answers 400 to `grammar` | It is llama.cpp's option | `PlanningAgent` then stops sending it, and asks again when a plan is invalid |
# | Every request is slow to start | Something near the top of the prompt changes each time | Put the examples first and the question last |
# | The planner runs a write to see what happens | The tool is marked `read_only` | Mark only tools that change nothing |
#
# ## Check yourself
#
# <details><summary>Which decisions does the model still make?</summary>
#
# What is wanted, which call to make next, whether the user asked for a write, whether a result holds what is wanted, and the wording of the answer.
#
# </details>
# <details><summary>Why check a plan in code when a grammar has already shaped it?</summary>
#
# A grammar fixes the form, not the truth, and many servers ignore or refuse it.
#
# </details>
# <details><summary>A read and a write have each just failed. Which may the planner try with other values?</summary>
#
# The read. A write whose outcome is unknown ends the run, since another try could do it twice.
#
# </details>
# <details><summary>When is the free loop the better choice?</summary>
#
# With a strong model and open-ended work that has no single goal call, such as research or editing code.
#
# </details>
#
# ## Going further
#
# **Ask for a chain of three**, and follow the states. The order in which the planner tries things is rarely the one
# you would choose.

# %% tags=["live"]
from hermes_course import live

if live(source="course"):
    print(planner.run("When does the branch that holds The Glass Orchard close on Sunday?"))

# %% [markdown]
# **Read the reflector.** Start at `task.py` in `hermes_course/planning`, which leads to every rule in the tables above. Its reading of words is
# crude: apart from a few currencies and units, it knows no synonyms and next to no Chinese. Find a question that fools it.
#
# Next: [Day 10](day10_teams.ipynb), where agents become each other's tools.
