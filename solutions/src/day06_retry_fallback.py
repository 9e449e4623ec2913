# %% [markdown]
# # Day 6: Retries and fallbacks
#
# The coupon service timed out after it had issued the coupon. What does a retry do?
#
# Until now your tools have mostly worked. Today you make them fail on purpose, and build an agent that retries what is
# worth retrying, switches to a backup, never writes twice, and says so when it cannot help. Allow 90 minutes.
#
# Every failure goes through the same few questions:
#
# ```mermaid
# flowchart LR
#     F([A call failed]) --> W{Might it have<br>changed something?}
#     W -- yes --> U[Do not repeat it:<br>outcome unknown]
#     W -- no --> T{Transient, with<br>attempts left?}
#     T -- yes --> R[Wait, then retry]
#     T -- no --> B{Is there<br>a backup?}
#     B -- yes --> K[Run the backup]
#     B -- no --> M[Tell the model]
#     U --> M
# ```

# %%
import random
import time

from hermes_course import Agent, ToolError, connect, scripted, tool
from hermes_course.course import check
from hermes_course.toolbox.weather import get_weather, get_weather_backup

# %% [markdown]
# Today is about failures, so it uses the course model whatever your settings say.

# %%
client, model = connect(source="course")


def ask_weather(*tools, client=client):
    agent = Agent(client, model, tools=tools, request_options={"temperature": 0, "max_tokens": 100})
    return agent.run("What is the weather in Beijing?")


# %% [markdown]
# ## The invented success
#
# Here is the most common error handling there is: catch everything and return nothing. Predict what the model tells
# the user.


# %% tags=["unsafe"]
# Unsafe: it hides the failure, so an outage looks like a success with no data.
@tool(name="get_weather", description=get_weather.description, read_only=True)
def quiet_weather(city: str):
    try:
        raise ConnectionError("the weather service is down")
    except Exception:
        return {}


trace = ask_weather(quiet_weather)
trace

# %% [markdown]
# The tool returned `{}`, and the course model reported sunshine and a high of 25°C. The run ended as `answered`, and
# nothing in it is marked as an error. `diagnose` from Day 4 notices, because no result holds those figures:

# %%
from hermes_course.views import diagnose

diagnose(trace)

# %% [markdown]
# The model was never told that anything went wrong. Tell it, in a form that cannot be mistaken for data.


# %%
@tool(name="get_weather", description=get_weather.description, read_only=True)
def broken_weather(city: str):
    raise ToolError("The weather service is down.", type="unavailable", retryable=True)


print("The model reads:", broken_weather.run({"city": "Beijing"}).text)
print("It answers:     ", ask_weather(broken_weather).answer)

# %% [markdown]
# The same model now admits the failure. That is a **structured error**: a `type` for your code, a `message` for the
# model, and `retryable`. A string that starts with "ERROR" is no substitute, since "ERROR RATE fell to 2%" is a
# perfectly good result. A model can still ignore an error, so when it matters, believe the trace and not the answer.
#
# ## Transient or permanent
#
# `retryable` answers one question: could the very same call work a moment later?
#
# | Failure | Again? | Why |
# |---|---|---|
# | Timeout, dropped connection | Yes | The network recovers |
# | HTTP 429 (rate limit), 500, 502, 503, 504 | Yes | The service is busy or restarting |
# | HTTP 400, 401, 403, 404 | No | The request, key or address stays wrong |
# | Unknown city, division by zero, a bug | No | The same input gives the same failure |
#
# ### Exercise 6.1: Worth another try?
#
# *Easy, 5 minutes, about 3 lines.*
#
# Write `is_transient(error)` from the table. A timeout is a `TimeoutError` and a dropped connection a
# `ConnectionError`, subclasses included. An HTTP error has a `status_code` attribute, and other errors do not.
#
# <details><summary>Hint</summary>
#
# `isinstance` takes a tuple of classes, and `getattr(error, "status_code", None)` works on any error. Do not search the
# message: "no order 503" is permanent.
# </details>


# %% tags=["exercise"]
def is_transient(error):
    # solution
    if isinstance(error, (TimeoutError, ConnectionError)):
        return True
    return getattr(error, "status_code", None) in (429, 500, 502, 503, 504)
    # end solution


# %%
check("6.1", is_transient)

# %% [markdown]
# ## Retry, but not at once
#
# You cannot wait for a real outage to test your code. `Faults` makes a copy of a tool that fails when you say: this
# one times out twice, then works. Here is the simplest retry on it.

# %%
from hermes_course.faults import Faults

flaky = Faults.script("timeout", "timeout").tool(get_weather)
for attempt in range(3):
    try:
        print(flaky("Beijing"))
        break
    except TimeoutError as error:
        print(f"attempt {attempt + 1}: {error}")

# %% [markdown]
# All three attempts came within a millisecond, and a real service has not recovered by then. So you **back off**: wait
# 1 second, then 2, then 4.
#
# Now picture 200 agents that all lost the service at the same moment, and all back off like that. Predict what the
# service sees. Then add **jitter**, a random extra wait.

# %%
from itertools import accumulate

chance = random.Random(6)


def retry_times(jitter):
    return accumulate(2**attempt + chance.uniform(0, jitter) for attempt in range(3))


# %%
import matplotlib.pyplot as plt

figure, axes = plt.subplots(1, 2, figsize=(9, 2.6), sharey=True, layout="constrained")
for ax, jitter, title in zip(axes, (0, 1), ("Back-off alone", "Back-off with jitter"), strict=True):
    ax.hist([moment for agent in range(200) for moment in retry_times(jitter)], bins=100, range=(0, 10))
    ax.set(title=f"{title} (simulated)", xlabel="seconds after the outage")
axes[0].set_ylabel("retries in 0.1 s")
plt.show()

# %% [markdown]
# Both sides show 600 retries. Without jitter they land in three spikes, and each can knock the service over again.
#
# ### Exercise 6.2: Retry with back-off
#
# *Medium, 15 minutes, about 7 lines.*
#
# Write `retry(work, attempts, sleep)`. It calls `work()` at most `attempts` times and returns the first result. After a
# transient error it waits by calling `sleep`: 1 second, then 2, then 4 and so on, each plus up to 1 second of jitter.
# It raises a permanent error at once, and the last transient one too, without a wait that nothing follows.
#
# <details><summary>Hint 1</summary>
#
# Put `return work()` in a `try` inside `for attempt in range(attempts)`. A bare `raise` in the `except` raises the same
# error again. Use your `is_transient`.
# </details>
# <details><summary>Hint 2</summary>
#
# The wait is `2**attempt + random.random()`. The check passes its own `sleep`, so it need not really wait.
# </details>


# %% tags=["exercise"]
def retry(work, attempts=3, sleep=time.sleep):
    # solution
    for attempt in range(attempts):
        try:
            return work()
        except Exception as error:
            if not is_transient(error) or attempt == attempts - 1:
                raise
            sleep(2**attempt + random.random())
    # end solution


# %%
check("6.2", retry)

# %% [markdown]
# In the package these are options of a tool, as in `@tool(timeout=1, retries=2)`, and `Faults` passes them on. The
# `timeout` covers the failure that raises nothing: a tool that hangs. This one hangs for a minute, then is rate-limited,
# then works. Predict how many requests go to the model.

# %%
faults = Faults.script("slow", "rate_limit", delay=60)
trace = ask_weather(faults.tool(get_weather, timeout=1, retries=2))
trace

# %%
from hermes_course.views import waterfall

waterfall(trace)

# %% [markdown]
# Each attempt is a step, and the hatched bars are the back-off. The model saw only the final result, so the retries
# cost no tokens.
#
# The hung attempt was abandoned, not stopped: Python cannot kill a thread, so it is still running. For a look-up that
# does no harm. For a write it does.
#
# ## Never retry a write blindly

# %%
coupons = []


def issue_coupon(order_id: str):
    """Call this when the user asks for a coupon for an order."""
    coupons.append(order_id)
    return {"code": f"SORRY-{len(coupons)}"}


# %% [markdown]
# The fault `lost_reply` lets the function run, and then times out, as when the answer is lost on its way back. Predict
# how many coupons this customer gets.

# %% tags=["unsafe"]
# Unsafe: retries declares that a repeat is safe, and for this tool it is not.
blind = Faults.script("lost_reply", "lost_reply").tool(issue_coupon, retries=2, backoff=0.01)
print("result: ", blind.run({"order_id": "A17"}).text)
print("coupons:", coupons)

# %% [markdown]
# Three, and the result shows one. From where you stand, "the request never arrived" and "the reply never came back" are
# the same timeout. A write that timed out has not failed. Its outcome is **unknown**.
#
# Turning retries off is not enough, because the model, or the user, may ask again. You need a name for the action, an
# **idempotency key**, and a ledger of the actions you have started. Name the business action ("the coupon for order
# A17"), not the call: a model that tries again gets a new call id.
#
# ### Exercise 6.3: Once only
#
# *Hard, 15 minutes, about 10 lines.*
#
# Write `once(key, write, ledger)`. `ledger` is a dict that the caller keeps. For a new key, return `write()`. For a key
# you have seen, return the same thing again without writing. If `write` raises:
#
# - `ConnectionRefusedError`: the request never arrived. Let the error out, and allow a later attempt.
# - Anything else: it may have happened. Return `"unknown"`, now and whenever that key comes again.
#
# A second call can arrive while the first is still writing. It gets `"unknown"` too.
#
# <details><summary>Hint</summary>
#
# Put `"unknown"` in the ledger *before* you write. Replace it when the write returns, and delete it only when you are
# sure that nothing happened.
# </details>


# %% tags=["exercise"]
def once(key, write, ledger):
    # solution
    if key not in ledger:
        ledger[key] = "unknown"
        try:
            ledger[key] = write()
        except ConnectionRefusedError:
            del ledger[key]
            raise
        except Exception:
            return "unknown"
    return ledger[key]
    # end solution


# %%
check("6.3", once)

# %% [markdown]
# The package keeps that ledger when you give it `idempotency_key`, a function of the arguments that name the action.

# %%
coupons.clear()
faults = Faults.script("lost_reply")
keyed = faults.tool(issue_coupon, retries=2, idempotency_key=lambda order_id: order_id)
for order_id in ["A17", "A17", "B20", "B20"]:
    result = keyed.run({"order_id": order_id})
    print(order_id, result.error["type"] if result.error else result.value)
print("coupons:", coupons)

# %% [markdown]
# One coupon for each order. A17 stays unknown until somebody looks it up, which is the honest answer. This ledger is in
# memory and ends with the kernel. On Day 8 the rule moves into a database.
#
# ## Fallback: the model's job or yours?
#
# The weather service is still down, and there is a backup. You could give the model both tools. The backup's
# description already says when to use it. Predict whether the model does.

# %%
print(get_weather_backup.description, end="\n\n")
print(ask_weather(broken_weather, get_weather_backup))

# %% [markdown]
# The course model gave up with a working tool in view. A stronger model usually switches, at the price of one more
# request. But there is nothing here to decide: when this fails, run that. Write it in code.

# %%
ask_weather(tool(broken_weather, fallback=get_weather_backup))

# %% [markdown]
# The backup got the same arguments, and its result names its source. A backup may know less than the main tool, but it
# must not make things up. One that returns a default of 24°C is the invented success again, this time in your own code.
# Ask this one about Mars:

# %%
print(tool(broken_weather, fallback=get_weather_backup).run({"city": "火星"}).text)

# %% [markdown]
# Some failures only the model can mend. If the arguments are wrong, a retry or a backup would get the same wrong
# arguments. `Faults` can also spoil a model's reply: here it renames the argument in the first call.

# %%
careless = Faults.script("bad_arguments").client(client)
ask_weather(get_weather, client=careless)

# %% [markdown]
# The error names the missing argument and the stray one, so it holds all that a model needs. The course model still
# only apologises. These scripted replies show **self-correction** as a stronger model does it:

# %%
from hermes_course.models import script

wrong, right = script.call("get_weather", the_city="Beijing"), script.call("get_weather", city="Beijing")
print(Agent(*scripted(wrong, right, "It is 22°C and sunny."), tools=[get_weather]).run("Weather in Beijing?"))

# %% [markdown]
# Self-correction costs a turn and depends on the model. Code costs almost nothing and does the same every time. So
# leave to the model only what needs a new decision.
#
# ### A fallback for scanned pages
#
# A fallback is not only for outages. It also lets you try the cheap way first. Most PDFs hold their text, which takes
# an instant to read. A scan holds only a picture, and needs OCR (optical character recognition), which is slow.

# %%
from pypdf import PdfReader

from hermes_course.toolbox.pdf import confine, read_pages


def read_text(name: str):
    text = PdfReader(confine(name)).pages[0].extract_text()  # confine keeps the name inside data/reports
    if not text.strip():
        raise ToolError("Page 1 has no text. It may be a scan.", type="no_text")
    return {"first_lines": text.splitlines()[:4], "ocr": False}


# %%
def read_with_ocr(name: str):
    page = read_pages(confine(name), pages=1)[0]
    return {"first_lines": page.text.splitlines()[:4], "ocr": page.ocr}


reader = tool(read_text, read_only=True, fallback=tool(read_with_ocr, read_only=True))

# %%
for name in ["annual_report.pdf", "scan.pdf"]:
    result = reader.run({"name": name})
    print(name, "tried:", [attempt.name for attempt in [*result.earlier, result]])
    print(result.text, end="\n\n")

# %% [markdown]
# With the `ocr` extra installed you see the scan's text, marked `"ocr": true` because a digit may have been misread.
# Without it you see an error that says how to install it. Either way, an empty page is never passed off as a success.
# `read_pages` makes this same choice by itself, page by page.
#
# ## Which errors end the run
#
# Requests to the model fail too, and the model cannot be told about those. The agent retries the transient ones, up to
# the client's `max_retries`. First an injected rate limit, then a scripted 401, the status for a wrong key:

# %%
busy = Faults.script("rate_limit", delay=0.2).client(client, max_retries=2)
locked, _ = scripted(401)
for trace in ask_weather(get_weather, client=busy), ask_weather(get_weather, client=locked.with_options(max_retries=2)):
    print([step.label for step in trace.steps], trace.stop_reason)
    print(trace.answer, end="\n\n")

# %% [markdown]
# | Failure | Who deals with it | The run |
# |---|---|---|
# | A tool fails for a moment | Your code: retry, then fallback | Goes on |
# | A tool fails for good; bad arguments; unknown tool | The model, from a structured error | Goes on |
# | The model's server is busy | Your code: retry | Goes on, until the retries run out |
# | Wrong key, no credit, unknown model | You | Ends as `model_error` |
# | The model goes round in circles | The loop | Ends as `repeated_call` or `max_steps` |
#
# ## Going round in circles
#
# An export is stuck, and this scripted model checks on it for ever. `max_steps` is 50. Predict when the run stops.


# %%
@tool(read_only=True)
def check_export():
    return {"status": "pending"}


stuck = scripted(script.call("check_export"), repeat=True)
trace = Agent(*stuck, tools=[check_export], max_steps=50).run("Is it ready?")
print(len(trace.calls), "calls,", trace.stop_reason)

# %% [markdown]
# The same call with the same result, three times, is a loop. Polling is sometimes right, though, and "pending" gives
# the model no reason ever to stop. A polling tool should count, and say when its checks are used up.
#
# ### Exercise 6.4: The exhausted signal
#
# *Medium, 10 minutes, about 10 lines.*
#
# Write `limited(poll, checks)`. It returns a function with no arguments that calls `poll()`, which gives a dict with a
# `"status"`. Return any status but `"pending"` as it is. To a pending one add `"checks_left"`, so that no two look
# alike. When the last allowed check is pending too, return a dict with the status `"exhausted"`, and go on returning
# that without calling `poll` again.
#
# <details><summary>Hint</summary>
#
# Define a function inside `limited`, and let it count down with `nonlocal checks`. With `checks=3` and a job that never
# ends, the results are pending with 2 left, pending with 1 left, then exhausted. Add a message that tells the model
# what to do next.
# </details>


# %% tags=["exercise"]
def limited(poll, checks):
    # solution
    def check_status():
        nonlocal checks
        if checks > 0:
            result = poll()
            if result["status"] != "pending":
                return result
            checks -= 1
        if checks > 0:
            return result | {"checks_left": checks}
        return {"status": "exhausted", "message": "Stop checking. Tell the user that it is not ready yet."}

    return check_status
    # end solution


# %%
check("6.4", limited)

# %% [markdown]
# ## What reliability costs
#
# Now let chance pick the faults. Each attempt at the weather service takes 10 ms and fails 30% of the time, and so does
# the backup. The seed makes the faults the same on every run. Predict the success rate with two retries.


# %%
def service(city: str):
    time.sleep(0.01)
    return get_weather(city)


def unreliable(seed, **options):
    return Faults("timeout", rate=0.3, seed=seed, delay=0.01).tool(service, read_only=True, backoff=0.01, **options)


# %%
policies = {
    "one attempt": unreliable(1),
    "1 retry": unreliable(1, retries=1),
    "2 retries": unreliable(1, retries=2),
    "4 retries": unreliable(1, retries=4),
    "fallback": unreliable(1, fallback=unreliable(2)),
    "1 retry, then fallback": unreliable(1, retries=1, fallback=unreliable(2)),
}


# %%
def measure(policy, calls=100):
    successes, times = 0, []
    for _ in range(calls):
        started = time.perf_counter()
        successes += policy.run({"city": "Beijing"}).error is None
        times.append((time.perf_counter() - started) * 1000)
    return sorted(times)[int(calls * 0.95)], 100 * successes / calls


# %%
from concurrent.futures import ThreadPoolExecutor

with ThreadPoolExecutor(len(policies)) as pool:  # they mostly wait, so measure them side by side
    measured = list(pool.map(measure, policies.values()))

figure, ax = plt.subplots(figsize=(8, 3.8), layout="constrained")
for name, (slow, success), marker in zip(policies, measured, "o^^^sD", strict=True):
    ax.scatter(slow, success, s=70, marker=marker, label=f"{name}: {success:.0f}%")
ax.set(xlabel="milliseconds within which 95% of calls finish", ylabel="calls that succeed (%)", xlim=0)
ax.set_title("Success against latency: 100 calls each, injected faults")
ax.legend(loc="lower right")
plt.show()

# %% [markdown]
# Three attempts all fail 0.3 × 0.3 × 0.3 of the time, so two retries should succeed about 97 times in 100. Each further
# retry buys less and makes the slow calls slower. A fallback buys about as much as one retry, without the wait.
# (With only 100 calls, expect each rate to be a few points off.)
#
# These faults are independent, which flatters retries. In a real outage every attempt fails together, and only a backup
# that runs somewhere else helps.
#
# ## Take it with you
#
# This cell needs only `openai` and `pydantic`. `reading` and `writing` wrap your functions, and `run_agent` is Day 2's
# loop with structured errors and loop detection. The SDK retries requests to the model by itself.

# %% tags=["takeaway"]
import inspect
import json
import random
import threading
import time
from collections import Counter
from concurrent.futures import Future
from functools import wraps

from pydantic import TypeAdapter, ValidationError, validate_call


class Failure(Exception):
    """Failure(type, message). Raise it in a tool when nothing was changed. The model reads the message."""


def start(function, arguments):
    """Run on a daemon thread, so that a hung tool holds up neither the run nor Python's exit."""
    outcome = Future()

    def work():
        try:
            outcome.set_result(function(**arguments))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return outcome


def reading(function, backup=None, attempts=3, timeout=10, backoff=0.5):
    @wraps(function)
    def read(**arguments):
        for attempt in range(attempts):
            try:
                return start(function, arguments).result(timeout)
            except Exception as error:
                status = getattr(getattr(error, "response", error), "status_code", None)
                # Add your HTTP library's own classes for timeouts and lost connections here.
                if not isinstance(error, (TimeoutError, ConnectionError)) and status not in (429, 500, 502, 503, 504):
                    raise
                if attempt < attempts - 1:
                    time.sleep(backoff * (2**attempt + random.random()))
        if backup:
            return start(backup, arguments).result(timeout)
        raise Failure("unavailable", f"{function.__name__} is not answering. Tell the user.")

    return read


def writing(function, key, timeout=10):
    """`key` is the argument that names the action. The ledger is in memory: keep a real one in your database."""
    ledger, lock = {}, threading.Lock()

    @wraps(function)
    def write(**arguments):
        with lock:
            earlier = ledger.get(arguments[key])
            if not earlier or (earlier.done() and isinstance(earlier.exception(), Failure)):
                ledger[arguments[key]] = start(function, arguments)
            outcome = ledger[arguments[key]]
        try:
            return outcome.result(timeout)
        except Failure:
            raise
        except Exception as error:
            raise Failure(
                "outcome_unknown", f"{type(error).__name__}. It may have happened. Do not repeat it."
            ) from error

    return write


def run_call(tools, name, arguments):
    try:
        if name not in tools:
            raise Failure("unknown_tool", f"Tools: {', '.join(tools)}.")
        return {"result": validate_call(tools[name])(**json.loads(arguments or "{}"))}
    except Failure as error:
        kind, message = error.args
    except ValidationError as error:
        kind, message = "bad_arguments", "; ".join(f"{fault['loc']}: {fault['msg']}" for fault in error.errors())
    except Exception as error:
        kind, message = "exception", type(error).__name__  # the exception's own text may hold a key
    return {"error": {"type": kind, "message": message}}


def run_agent(client, model, question, functions, max_steps=8):
    """Returns (stop_reason, answer)."""
    tools = {function.__name__: function for function in functions}
    schemas = [
        {"name": name, "description": inspect.getdoc(f) or "", "parameters": TypeAdapter(f).json_schema()}
        for name, f in tools.items()
    ]
    offered = [{"type": "function", "function": schema} for schema in schemas]
    messages, seen = [{"role": "user", "content": question}], Counter()
    for _ in range(max_steps):
        choice = client.chat.completions.create(model=model, messages=messages, tools=offered).choices[0]
        if choice.finish_reason == "length":
            return "cut_off", None
        if not choice.message.tool_calls:
            return "answered" if choice.message.content else "empty_reply", choice.message.content
        messages.append(choice.message.model_dump(exclude_none=True))
        for call in choice.message.tool_calls:
            name, arguments = call.function.name, call.function.arguments
            result = json.dumps(run_call(tools, name, arguments), ensure_ascii=False, default=str)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
            seen[name, arguments, result] += 1
        if max(seen.values()) >= 3:
            return "repeated_call", None
    return "max_steps", None


# import os, openai
# client = openai.OpenAI(max_retries=2, timeout=60)  # reads OPENAI_API_KEY and OPENAI_BASE_URL
# tools = [reading(get_weather, backup=get_weather_backup), writing(issue_coupon, key="order_id")]
# print(run_agent(client, os.environ["OPENAI_MODEL"], "Is it raining in Oslo?", tools))

# %% [markdown]
# ## Pitfalls
#
# | Symptom | Cause | Fix |
# |---|---|---|
# | A confident answer while the service was down | The tool swallowed its error | Return a structured error, and check figures against the trace |
# | An unknown city takes seconds to fail | Every error is retried | Retry transient errors only |
# | The service falls over again as it recovers | Every client retries at the same moment | Back off, with jitter |
# | Three coupons for one order | A write that timed out was retried | Treat the outcome as unknown; key the action |
# | A ten-second timeout returns after a minute | `with ThreadPoolExecutor()` waits for its threads | Use a daemon thread, and stop waiting at the deadline |
# | The backup never runs | The fallback looks for an error string, but the tool raised | Give every failure one form |
# | It is 24°C on Mars | The backup returns a default | Unknown stays unknown |
# | The model polls until the step limit | "Pending" never changes | Count the checks, then say "exhausted" |
# | An API key in the conversation | An exception's text went to the model as it was | Send its type only, or mask keys as the package does |
#
# ## Check yourself
#
# <details><summary>Why is <code>{}</code> a worse result than an error?</summary>
#
# It looks like a success, so nothing retries or falls back, and the model fills the gap itself.
#
# </details>
# <details><summary>A read and a write both time out. Why may you repeat only one of them?</summary>
#
# Either may have run. A second read changes nothing, and a second write does it twice.
#
# </details>
# <details><summary>Why is <code>tool_call_id</code> a bad idempotency key?</summary>
#
# It names the call and not the action. A model that asks for the same coupon again gets a new id.
#
# </details>
# <details><summary>Name one failure that only your code should handle, and one that only the model can.</summary>
#
# A rate limit needs no decision, so code waits and retries. Wrong arguments need new ones, which only the model can
# write.
#
# </details>
#
# ## Going further
#
# - Set the main service's `rate` to 1 in the chart, for a full outage. Which policies are left?
# - In that outage every call still waits through its retries. Write a circuit breaker: after three failures in a row,
#   go straight to the backup for 30 seconds.
# - Many payment services accept an idempotency key and keep the ledger on their side. A retry is then safe, and turns
#   "unknown" into an answer. Change `issue_coupon` to work that way, and run it with `retries=2` under `lost_reply`.
# - Run an agent with a tool that sleeps, press Jupyter's stop button, and look at `agent.trace`.
#   What result did the interrupted call get?
#
# Next: [Day 7: memory](day07_memory.ipynb), where a conversation outgrows the model's window.
