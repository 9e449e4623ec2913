# %% [markdown]
# # Day 4: See what the agent did
#
# An agent tells you that the humidity in Oslo is 50%. Did a tool say so? Nothing crashed, so there is no traceback to
# read. Today you record every step of a run, follow a wrong answer back to its cause, and keep it as a test. Then you
# find out where the time goes. Allow about 80 minutes.
#
# A turn can go wrong in four places, so you write down all four.
#
# ```mermaid
# flowchart LR
#     A["what the model saw"] -->|model| B["model_raw"]
#     B -->|parser| C["parsed_call"]
#     C -->|tool| D["tool_result"]
#     D -->|next turn| A
# ```

# %%
import json
import time

from hermes_course import Agent, Trace, connect, tool
from hermes_course.course import check
from hermes_course.toolbox.weather import get_weather

client, model = connect(source="course")  # today is about failures, and a stronger model would hide them
FIXED = {"temperature": 0, "seed": 1}  # so that the same request gets the same reply

# %% [markdown]
# ## A trace by hand
#
# A **trace** is the list of the steps in one run. Start with the model's step. `list(messages)` makes a copy: the loop
# goes on adding to that list, and without the copy every step would seem to have seen the whole run.


# %%
def ask(messages, turn, steps):
    started = time.perf_counter()
    response = client.chat.completions.create(model=model, messages=messages, tools=[get_weather.schema], **FIXED)
    raw = response.choices[0].message.model_dump(exclude_none=True)
    step = {"turn": turn, "kind": "model", "saw": list(messages), "model_raw": raw}
    step["tokens"] = response.usage.total_tokens
    steps.append(step | {"latency_ms": round((time.perf_counter() - started) * 1000)})
    return raw


# %% [markdown]
# A tool's step holds the call as you parsed it, and the result as the model will read it.


# %%
def run_call(call, turn, steps):
    started = time.perf_counter()
    parsed = {"name": call["function"]["name"], "arguments": json.loads(call["function"]["arguments"])}
    result = get_weather.run(parsed["arguments"]).text  # validates, and turns a failure into text
    step = {"turn": turn, "kind": "tool", "parsed_call": parsed, "tool_result": result}
    steps.append(step | {"latency_ms": round((time.perf_counter() - started) * 1000)})
    return {"role": "tool", "tool_call_id": call["id"], "content": result}


# %% [markdown]
# The loop is Day 2's, for one tool. Before you run it, predict: how many steps, and which uses the most tokens?

# %%
messages, steps = [{"role": "user", "content": "What is the weather in Oslo?"}], []
for turn in range(1, 4):
    raw = ask(messages, turn, steps)
    messages += [raw, *(run_call(call, turn, steps) for call in raw.get("tool_calls", []))]
    if not raw.get("tool_calls"):
        break

# %%
for step in steps:
    print(f"turn {step['turn']}, {step['kind']}")
    for name in ["model_raw", "parsed_call", "tool_result", "tokens", "latency_ms"]:
        if name in step:
            print(f"    {name:12} {step[name]}")

# %% [markdown]
# Three steps in two turns. The second turn uses more tokens, because the model reads everything again, now with the call
# and its result. The latencies are small here, since you timed a recording being read from disk.
#
# ### Exercise 4.1: What is new?
#
# *Easy, 5 minutes, about 5 lines.*
#
# Each step's `saw` repeats the one before, so a trace grows with the square of the run. Store only the difference.
# Write `whats_new(before, after)`, which returns the messages of `after` from the first place where the two lists
# differ. Usually that is where `before` ends, but code may also have changed or dropped an earlier message.
#
# <details><summary>Hint</summary>
#
# Count how many messages match from the start, and stop at the first that does not. Then slice `after`.
#
# </details>


# %% tags=["exercise"]
def whats_new(before, after):
    # solution
    kept = 0
    while kept < min(len(before), len(after)) and before[kept] == after[kept]:
        kept += 1
    return after[kept:]
    # end solution


# %%
check("4.1", whats_new)

# %% [markdown]
# ## The inspector
#
# `Agent` records the same fields and stores requests as you just did. It also records retries, masks keys, and gives a
# recorded reply the latency that was measured when it was recorded. Pass an inspector as `on_step`, and it fills in
# while the run goes on. With a live model you see each step arrive.

# %%
from IPython.display import display

from hermes_course.views import Inspector

agent = Agent(client, model, tools=[get_weather], request_options=FIXED)
inspector = Inspector(client=client, model=model)
display(inspector)
good = agent.run("What is the weather in Oslo?", on_step=inspector)

# %% [markdown]
# Drag the slider, or click a step in the list. (On GitHub you see a fixed summary instead.) Step 2 is `good.steps[2]`.
# Under *what the model saw* it has two messages marked **new**: the model's own call, and the result.
#
# The **Sequence** tab draws the same run. No arrow joins the model to the tool: everything passes through your code.

# %%
from hermes_course.views import sequence_diagram

sequence_diagram(good)

# %% [markdown]
# ## Raw before parsed
#
# When a call goes missing, read `model_raw` first. "No call" can mean that the model made none, or that your parser lost
# it, and the two need opposite fixes. The paste box parses whatever you put in it. This reply is written for the lesson.
# What is wrong with it? Mend it in the box and watch `parsed_call` change.

# %%
from hermes_course.views import paste_box

paste_box('Let me look.\n<tool_call>\n{"name": "get_weather", "arguments": {"city": "Os')

# %% [markdown]
# The box also takes a chat completion, or a whole `messages` list from code that has never heard of this course. Try
# `paste_box(messages)` on the list from your own loop above.
#
# ## Follow a wrong answer back
#
# `get_weather` returns a temperature and a condition. Predict what the agent does when you ask for something else.

# %%
bad = agent.run("What is the humidity in Oslo?")
Inspector(bad, client, model)

# %% [markdown]
# The run ended with `answered`, and no step failed. Click the red flag, then walk the four places in order:
#
# | Look at | Ask | In the course model's run |
# |---|---|---|
# | what the model saw | Are the question and the tools there? | Yes |
# | `model_raw` | Is the call sensible, and whole? | Yes |
# | `parsed_call` | Does it match the raw reply? | Yes |
# | `tool_result` | Does it hold what the answer says? | **No.** It has no humidity |
#
# The model filled the gap with a likely number. The flag comes from `diagnose`, which you can also call in code.

# %%
from hermes_course.views import diagnose

[(finding.step, finding.kind) for finding in diagnose(bad)]

# %% [markdown]
# ### Replay one turn
#
# Was that bad luck? You need not run the whole agent again to find out. `replay` sends the request of one step, exactly as
# it was apart from what you change, and runs no tool. Let the model sample, with three different seeds.

# %%
from hermes_course.views import replay

last = max(index for index, step in enumerate(bad.steps) if step.kind == "model")
for seed in [1, 2, 3]:
    print(seed, replay(bad, last, client, model, temperature=1, seed=seed).after.model_raw)

# %% [markdown]
# The course model gives three different replies, and two of them hold a new humidity. A figure that changes with the
# seed did not come from the result.
#
# So when you test a change, fix the seed and the temperature, and change one thing. Otherwise you cannot tell your change
# from chance. Try a stricter prompt. The inspector's **Replay this turn** tab does the same with no code.

# %%
strict = "Use only figures from the tool result. If it lacks what the user asked for, say you do not know."
replay(bad, last, client, model, system=strict)

# %% [markdown]
# Told not to guess, the course model guesses 40%. A stronger model may obey, but a prompt is only a request. The cause
# was a gap in the result, so close the gap.

# %%
from hermes_course.toolbox.weather import CITIES


@tool(read_only=True, name="get_weather", description=get_weather.description)
def with_humidity(city: str):
    reading = get_weather(city)
    return reading | {"humidity_percent": CITIES[reading["city"]]["humidity_percent"]}


# %%
mended = Agent(client, model, tools=[with_humidity], request_options=FIXED).run("What is the humidity in Oslo?")
mended

# %% [markdown]
# ### Keep it as a test
#
# A **regression test** stops a fault that you have fixed from coming back. `save_case` writes one turn as a pytest file:
# the request, and what the reply must hold. A test that you have never seen fail proves little, so save the turn from
# before the fix as well. This helper does what `pytest` would do with the file.

# %%
import runpy
import tempfile

from hermes_course.views import save_case


def try_case(trace):
    with tempfile.TemporaryDirectory() as folder:
        path = save_case(trace, -1, f"{folder}/test_humidity.py", calls=[], says="55")
        runpy.run_path(str(path))["test_turn"]()


# %%
for name, trace in [("before the fix", bad), ("after the fix", mended)]:
    try:
        try_case(trace)
        print(f"{name}: passed")
    except AssertionError as error:
        print(f"{name}: FAILED on {error}")

# %% [markdown]
# The file asks whichever model `connect()` finds, so it tells you when a new model breaks this turn. It holds a copy of
# the tool's result, so the tool needs a test of its own, and that one needs no model.

# %%
assert with_humidity("Oslo")["humidity_percent"] == 55

# %% [markdown]
# ## Three broken traces
#
# `trace.save(path)` and `Trace.load(path)` let you look at a run that happened somewhere else. These three are real runs
# of the course model, and each went wrong for another reason. A flag shows a symptom; finding the cause is your job.

# %%
broken = {name: Trace.load(f"../data/traces/broken_{name}.json") for name in "abc"}
Inspector(broken["a"])

# %%
Inspector(broken["b"])

# %%
Inspector(broken["c"])

# %% [markdown]
# When you doubt a result, take the model out of the picture. The sandbox makes a form from a tool's schema and runs the
# tool alone. This is the working `get_weather`, to compare with. Try `帝都` and `Atlantis` too.

# %%
from hermes_course.views import sandbox

sandbox(get_weather, {"city": "Oslo"})

# %% [markdown]
# ### Exercise 4.2: Name the cause
#
# *Medium, 15 minutes, 3 lines.*
#
# Who is to blame for what the user was told in each trace: the `"model"`, the `"tool"` or the `"settings"` of the
# request? Give the cause and the number of the first step that shows it, such as `("model", 4)`. A tool that honestly
# reports a failure has done its job.
#
# <details><summary>Hint for a</summary>
#
# Read `finish_reason` at the foot of the step, then open *options*.
#
# </details>
# <details><summary>Hint for b</summary>
#
# The question asks for today's weather in 帝都, a nickname for Beijing, and the answer says "warm and sunny". Two
# steps are wrong. Did the tool get a fair chance?
#
# </details>
# <details><summary>Hint for c</summary>
#
# There is no flag, and the answer agrees with the result. Does the result agree with the sandbox?
#
# </details>

# %% tags=["exercise"]
# solution: causes = ...  # {"a": (cause, step), "b": (cause, step), "c": (cause, step)}
causes = {"a": ("settings", 0), "b": ("model", 0), "c": ("tool", 1)}
# end solution

# %%
check("4.2", causes)

# %% [markdown]
# ## Logs that a program can read
#
# On a server nobody watches an inspector. Write each step as one line of JSON, with the id of its run, and you can
# filter and count a million of them later. `on_step` takes any function.

# %%
lines = []


def log(step):
    event = {"run": agent.trace.id, "turn": step.turn, "kind": step.label, "latency_ms": round(step.latency_ms)}
    lines.append(json.dumps(event))


for question in ["What is the weather in Oslo?", "What is the humidity in Oslo?"]:
    agent.run(question, on_step=log)
print(*lines, sep="\n")

# %% [markdown]
# ### Exercise 4.3: A line that is safe to log
#
# *Medium, 10 minutes, about 5 lines.*
#
# A useful log also holds results, and results can be huge or hold a key. Write `log_line(step, key)`. `step` is a flat
# dict of numbers and strings. Return one line of JSON with the same fields, where each string has `key` replaced by
# `[redacted]` and is at most 200 characters long. Keep Chinese readable, and leave `step` as it was.
#
# <details><summary>Hint</summary>
#
# The order matters: what is left of a key that you cut in half first? For Chinese, see `ensure_ascii`.
#
# </details>


# %% tags=["exercise"]
def log_line(step, key):
    # solution
    def safe(value):
        return value.replace(key, "[redacted]")[:200] if isinstance(value, str) else value

    return json.dumps({name: safe(value) for name, value in step.items()}, ensure_ascii=False)
    # end solution


# %%
check("4.3", log_line)

# %% [markdown]
# ## Where the time goes
#
# Real services are slower than a file of samples, so give the tool a delay of two seconds. Predict which bar is the
# longest. The model's times are those of the small computer that made the recordings.


# %%
def slow_service(city):
    time.sleep(2)
    return with_humidity(city)


def agent_on(service):
    @tool(read_only=True, description=get_weather.description, name="get_weather")
    def weather(city: str):
        return service(city)

    return Agent(client, model, tools=[weather], request_options=FIXED)


# %%
from hermes_course.views import waterfall

waterfall(agent_on(slow_service).run("What is the humidity in Oslo?"))

# %% [markdown]
# Look for the tool's two seconds between the model's two turns. The model's turns together usually outweigh one slow
# tool, and they vary with how busy the computer was.
#
# The tool's share is the part you can remove today. A cache keeps each result, so only the first run pays for it.

# %%
from functools import cache

cached_agent = agent_on(cache(slow_service))
first, second = (cached_agent.run("What is the humidity in Oslo?") for _ in range(2))
waterfall(second)

# %% [markdown]
# The tool's bar has shrunk to a line, and the model's bars have not moved. To shorten those you need fewer turns or
# fewer tokens. Cache only tools that read: a cached `send_email` would report success and send nothing.
#
# ### Exercise 4.4: A cache that forgets
#
# *Hard, 15 minutes, about 12 lines.*
#
# `functools.cache` would still report today's weather next week. Write `cached(function, seconds, clock)`. It returns a
# function that takes keyword arguments, as a tool does, and reuses a result until it is `seconds` old by `clock()`.
# Arguments may come in any order and may hold lists. Never keep a failure, whether it is an exception or a dict with an
# `"error"` key.
#
# <details><summary>Hint 1</summary>
#
# A list cannot be a dict's key, but `json.dumps(arguments, sort_keys=True)` can.
#
# </details>
# <details><summary>Hint 2</summary>
#
# Store the time beside the result. Set it when you call the function, and leave it alone when you reuse the result.
#
# </details>


# %% tags=["exercise"]
def cached(function, seconds, clock=time.monotonic):
    # solution
    kept = {}

    def wrapper(**arguments):
        key = json.dumps(arguments, sort_keys=True)
        if key in kept and clock() - kept[key][0] < seconds:
            return kept[key][1]
        result = function(**arguments)
        if not (isinstance(result, dict) and "error" in result):
            kept[key] = (clock(), result)
        return result

    return wrapper
    # end solution


# %%
check("4.4", cached)

# %% [markdown]
# ## Take it with you
#
# A loop that logs every step as a line of JSON, with the raw reply written down before anything parses it. It needs only
# `pip install openai`. The log holds what your users wrote, so guard the file as you would their messages.

# %% tags=["takeaway"]
import json
import re
import time
import uuid

import openai
from pydantic import BaseModel, ValidationError


class AddArguments(BaseModel, extra="forbid"):
    a: int
    b: int


TOOLS = {"add": ("Call this to add two whole numbers.", AddArguments, lambda a, b: a + b)}


def run_tool(function, tools):
    """The parsed call, or None, and its result. A failure is a result too."""
    sent, function["arguments"] = function.get("arguments") or "{}", "{}"  # servers refuse broken JSON in a history
    if function.get("name") not in tools:
        return None, {"error": f"There is no such tool. Tools: {', '.join(tools)}."}
    _, schema, work = tools[function["name"]]
    try:
        arguments = schema.model_validate_json(sent if isinstance(sent, str) else json.dumps(sent))
    except ValidationError as error:
        return None, {"error": "Bad arguments.", "details": [[e["loc"], e["msg"]] for e in error.errors()]}
    function["arguments"] = arguments.model_dump_json()
    try:
        return function, work(**dict(arguments))
    except Exception as error:  # its text is left out, because it may hold a key
        return function, {"error": f"The tool failed with {type(error).__name__}."}


def run_traced(client, model, question, write=print, tools=TOOLS, max_steps=5, secrets=()):
    """Return why the run stopped, and the answer or None. `write` gets each line; `secrets` are masked in it."""
    run, messages, logged = uuid.uuid4().hex[:12], [{"role": "user", "content": question}], 0
    known = [re.escape(secret) for secret in (client.api_key, *secrets) if secret and len(secret) >= 8]
    keys = re.compile("|".join([*known, r"\bsk-[\w-]{16,}"]))
    schemas = [
        {"type": "function", "function": {"name": name, "description": text, "parameters": schema.model_json_schema()}}
        for name, (text, schema, _) in tools.items()
    ]

    def log(kind, **fields):
        event = {"run": run, "turn": turn, "kind": kind, "latency_ms": round((time.perf_counter() - started) * 1000)}
        write(keys.sub("[redacted]", json.dumps(event | fields, ensure_ascii=False, default=str)))

    def stop(reason, answer=None):
        log("stop", reason=reason, latency_ms=0)
        return reason, answer

    for turn in range(1, max_steps + 1):
        started = time.perf_counter()
        try:
            response = client.chat.completions.create(model=model, messages=messages, tools=schemas)
        except openai.APIError as error:
            log("error", error=f"{type(error).__name__}: {error}")
            return stop("model_error")
        if not getattr(response, "choices", None):
            return stop("model_error")
        choice, tokens = response.choices[0], response.usage and response.usage.total_tokens
        raw = choice.message.model_dump(exclude_unset=True, warnings=False)
        log("model", new=messages[logged:], model_raw=raw, finish_reason=choice.finish_reason, tokens=tokens)
        logged = len(messages)
        if choice.finish_reason == "length":
            return stop("cut_off")
        if not raw.get("tool_calls"):
            text = raw.get("content")
            return stop("answered", text) if text and "<tool_" not in text else stop("no_answer")
        messages.append(raw)
        for number, call in enumerate(raw["tool_calls"]):
            started, call["id"] = time.perf_counter(), call.get("id") or f"call_{turn}_{number}"
            parsed, result = run_tool(call["function"], tools)
            text = keys.sub("[redacted]", json.dumps(result, ensure_ascii=False, default=str))
            log("tool", parsed_call=parsed, tool_result=text)
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": text})
    return stop("max_steps")


# import os
# client = openai.OpenAI(base_url=os.environ["OPENAI_BASE_URL"], api_key=os.environ["OPENAI_API_KEY"], timeout=120)
# with open("trace.jsonl", "a", encoding="utf-8") as file:
#     run_traced(client, os.environ["OPENAI_MODEL"], "What is 17 + 25?", lambda line: print(line, file=file, flush=True))

# %% [markdown]
# ## Pitfalls
#
# | Symptom | Cause | Fix |
# |---|---|---|
# | Every step seems to have seen the whole run | The trace holds the live `messages` list | Copy it, or store what is new |
# | The log says "no call", and you cannot tell why | Only the parsed reply was kept | Log the raw reply and `finish_reason` first |
# | No errors, and a wrong answer | The model filled a gap in a result | Compare the answer's figures with the results |
# | No flags, and a wrong answer | The tool was wrong | Run the tool alone |
# | A fix works once and then fails | You compared two random samples | Fix the seed, change one thing, then try several seeds |
# | A key turns up in a log | A result or an error repeated it | Mask where lines are written, before cutting them short |
# | Old weather, or an error that never clears | The cache keeps everything for ever | Let results expire, and keep no failures |
#
# ## Check yourself
#
# <details><summary>A turn has no <code>parsed_call</code>. What do you read first?</summary>
#
# `model_raw` and `finish_reason`. They tell you whether the model made no call, was cut off, or made one that the parser lost.
#
# </details>
# <details><summary><code>diagnose</code> finds nothing. Is the answer right?</summary>
#
# You do not know. It compares the parts of a trace with each other, and cannot tell whether a tool told the truth.
#
# </details>
# <details><summary>Why replay one turn, and not the whole run?</summary>
#
# Everything before that turn stays the same, it costs one request, and no tool runs a second time.
#
# </details>
# <details><summary>Does a fixed seed guarantee the same reply?</summary>
#
# No. Some servers ignore it, and other hardware or a new version of the model can change the reply. So a test should
# check calls and key facts, and leave the wording free.
#
# </details>
#
# ## Going further
#
# **Many runs.** One run says little about speed. Half of all runs finish within **p50**, and 95 in 100 within **p95**.
# With only the handful from today, p95 is simply the slowest. Day 11 measures it on a larger set.

# %%
from hermes_course.views import latency_distribution, token_chart

latency_distribution([good, bad, mended, first, second, *broken.values()])

# %% [markdown]
# **Tokens.** Each turn reads the whole history again. This run is far from the model's limit; on Day 7 you reach it.

# %%
token_chart(good)

# %% [markdown]
# **Share a run.** The inspector's **Export HTML** button, or `export_html(bad, "humidity.html")` from
# `hermes_course.views`, writes one file that opens in any browser. Keys are masked, but personal data is not.
#
# **Run a saved case.** In the **Replay this turn** tab, press **Save as test**. Then, in a terminal in this notebook's
# folder, run `pip install pytest` and the command that the tab shows.
#
# Next: [Day 5](day05_pdf_pipeline.ipynb), where the results come from real reports and every figure needs a source.
