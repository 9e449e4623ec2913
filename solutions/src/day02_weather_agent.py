# %% [markdown]
# # Day 2: A weather agent, by hand
#
# Yesterday `Agent` ran the loop for you. Today you write it, in a dozen lines on the plain `openai` package. Then you
# measure how a model chooses between tools, and catch it inventing a weather report. Allow about 90 minutes.
#
# You use **native function calling**: tools go in their own field of the request, and calls come back in their own
# field of the reply. One round looks like this.
#
# ```mermaid
# sequenceDiagram
#     participant M as Model
#     participant Y as Your code
#     participant T as get_weather
#     Y->>M: request 1: question + schema
#     M-->>Y: call, with an id
#     Y->>T: city="Beijing"
#     T-->>Y: result
#     Y->>M: request 2: question + schema + call + result, with the same id
#     M-->>Y: answer
# ```

# %%
import json
from pathlib import Path

import openai

from hermes_course import connect
from hermes_course.course import check

client, model = connect()
course_client, course_model = connect(source="course")  # for experiments, which then cost nothing

# %% [markdown]
# ## A function and its schema
#
# The tool comes first, and it knows nothing about models. It looks a city up in a file of sample readings.

# %%
cities = json.loads(Path("../data/weather.json").read_text(encoding="utf-8"))["cities"]
READINGS = {entry["city"]: entry for entry in cities}


def get_weather(city):
    if city not in READINGS:
        return {"error": f"There is no weather data for {city}."}
    return {key: READINGS[city][key] for key in ["city", "temperature_c", "condition"]}


get_weather("Beijing")

# %% [markdown]
# The model cannot see that code. All it gets is a **schema**: a name to call the tool by, a description of when to
# call it, and the parameters, written in JSON Schema.

# %%
weather_schema = {
    "type": "function",
    "function": {
        "name": "get_weather",
        "description": "Call this when the user asks about the current weather in a city.",
        "parameters": {
            "type": "object",
            "properties": {"city": {"type": "string"}},
            "required": ["city"],
        },
    },
}

# %% [markdown]
# `parameters` is always an `object`, with one entry in `properties` for each argument. An entry's `type` is `string`,
# `number`, `integer`, `boolean`, `array` or `object`. It may also have a `description`, and an `enum` that lists the
# only values allowed.
#
# ### Exercise 2.1: Write a schema
#
# *Easy, 5 minutes, about 14 lines.*
#
# Write the schema of `convert_temperature(degrees, to, decimals=1)`. `degrees` is any number, `to` is `"celsius"` or
# `"fahrenheit"`, and `decimals` is a whole number that may be left out.
#
# <details><summary>Hint</summary>
#
# Copy `weather_schema`. A choice looks like `{"type": "string", "enum": ["left", "right"]}`. An argument is optional
# when it is not in `required`.
#
# </details>

# %% tags=["exercise"]
# solution: convert_schema = ...
convert_schema = {
    "type": "function",
    "function": {
        "name": "convert_temperature",
        "description": "Call this to convert a temperature between Celsius and Fahrenheit.",
        "parameters": {
            "type": "object",
            "properties": {
                "degrees": {"type": "number"},
                "to": {"type": "string", "enum": ["celsius", "fahrenheit"]},
                "decimals": {"type": "integer"},
            },
            "required": ["degrees", "to"],
        },
    },
}
# end solution

# %%
check("2.1", convert_schema)

# %% [markdown]
# ## One round
#
# This is yesterday's request with one more argument, `tools`. What do you expect in the reply's `content`?

# %%
messages = [{"role": "user", "content": "What is the weather in Beijing?"}]
message = client.chat.completions.create(model=model, messages=messages, tools=[weather_schema]).choices[0].message
message.model_dump(exclude_unset=True)

# %% [markdown]
# With the course model, nothing: the reply is all in `tool_calls`. Notice three things.
#
# - `tool_calls` is a list. One reply can hold several calls.
# - `arguments` is in quotes. It is JSON text that the model wrote, so you must parse it, and it may be wrong.
# - Each call has an `id`. You will need it in a moment.
#
# Now your code takes over. Find the function by its name, and pass the arguments by theirs. If anything goes wrong,
# the error becomes the result, so that the model can read it and try again.

# %%
FUNCTIONS = {"get_weather": get_weather}


def run_call(call):
    try:
        result = FUNCTIONS[call.function.name](**json.loads(call.function.arguments))
    except Exception as error:
        result = {"error": f"{type(error).__name__}: {error}"}
    return {"role": "tool", "tool_call_id": call.id, "content": json.dumps(result, ensure_ascii=False)}


results = [run_call(call) for call in message.tool_calls or []]
results

# %% [markdown]
# The model remembers nothing, not even that it made a call. So the second request carries the question, the model's
# own message, and then the result.

# %%
if results:
    followed_up = [*messages, message.model_dump(exclude_unset=True), *results]
    message = (
        client.chat.completions.create(model=model, messages=followed_up, tools=[weather_schema]).choices[0].message
    )
message.content

# %% [markdown]
# `model_dump(exclude_unset=True)` turns the message into a plain dictionary with exactly the fields the server sent.
# Prefer it to building your own, because some services add fields that they insist on getting back.
#
# ## The loop
#
# A model may need several rounds, or none. So repeat until a reply has no calls, and not for ever.


# %%
def run_agent(client, model, messages, max_steps=5):
    for _ in range(max_steps):
        choice = client.chat.completions.create(model=model, messages=messages, tools=[weather_schema]).choices[0]
        if choice.finish_reason == "length":
            return "I could not finish: the reply was cut off."
        messages.append(choice.message.model_dump(exclude_unset=True))
        if not choice.message.tool_calls:
            return choice.message.content
        for call in choice.message.tool_calls:
            messages.append(run_call(call))
    return f"I could not finish in {max_steps} steps."


# %% [markdown]
# That is a whole agent. Try it on every city in the file, with the reading beside each answer so that you can check it.

# %%
for city, reading in READINGS.items():
    question = [{"role": "user", "content": f"What is the weather in {city}?"}]
    answer = run_agent(course_client, course_model, question)
    print(f"{reading['temperature_c']:>2} {reading['condition']:<14}| {answer}")

# %% [markdown]
# The course model gets every temperature right. But look at Shenzhen, where "showers" came out as "rainy". An answer is
# the model's retelling of a result, and never the result itself.
#
# ### Why calls have ids
#
# Here is a scripted model that asks for three cities in one reply, one of them not in the file.

# %%
from hermes_course import scripted
from hermes_course.models.script import call as scripted_call

three = [scripted_call("get_weather", city=city) for city in ["Oslo", "Atlantis", "Paris"]]
history = [{"role": "user", "content": "Where is it warmest: Oslo, Atlantis or Paris?"}]
run_agent(*scripted(three, "Paris, of the two I have data for."), history)

for entry in history:
    calls = [call["id"] for call in entry.get("tool_calls", [])]
    print(f"{entry['role']:<10}{entry.get('tool_call_id', ''):<10}{calls or entry['content']}")

# %% [markdown]
# All three calls go to the same tool, so only the id says which result belongs to which. The rule is strict:
# **every call gets one result with its id, straight after the message that made the call**, even a call that failed.
# Break it, say by running only `tool_calls[0]`, and many services refuse your next request with status 400.
#
# ### Exercise 2.2: Find the call that got no result
#
# *Medium, 10 minutes, about 8 lines.*
#
# Write `unanswered(messages)`, which finds the cause of that 400. Given a list like `history`, it returns the ids of
# the calls that have no result, in order. A result counts only if it is among the `tool` messages that directly follow
# its call's message.
#
# <details><summary>Hint 1</summary>
#
# Most messages have no calls, and some say `"tool_calls": None`. `message.get("tool_calls") or []` handles both.
#
# </details>
# <details><summary>Hint 2</summary>
#
# Keep a list of the ids that are waiting. A `tool` message takes one off. Any other message means that those still
# waiting were missed, and so does the end of the list.
#
# </details>


# %% tags=["exercise"]
def unanswered(messages):
    # solution
    missed, waiting = [], []
    for message in messages:
        if message["role"] == "tool":
            waiting = [call_id for call_id in waiting if call_id != message["tool_call_id"]]
        else:
            missed += waiting
            waiting = [call["id"] for call in message.get("tool_calls") or []]
    return missed + waiting
    # end solution


# %%
check("2.2", unanswered)

# %% [markdown]
# ## Let the function write its schema
#
# You now describe each tool twice, and one day you will rename a parameter in only one place. `@tool` builds the
# schema from the function's name, docstring and type hints. Here is the `get_weather` you imported yesterday:
#
# ```python
# @tool(read_only=True)  # it changes nothing, so several calls may run side by side
# def get_weather(city: str) -> dict[str, Any]:
#     """Call this when the user asks about the current weather in a city."""
#     return _reading(city)
# ```

# %%
from hermes_course import Agent, tool
from hermes_course.toolbox.weather import get_weather as weather_tool

print("The same as your schema:", weather_tool.schema == weather_schema)

# %% [markdown]
# `Agent` is your loop too. With the course model it sends the very requests that you sent by hand, which is why one
# recording serves both.

# %%
Agent(client, model, tools=[weather_tool]).run("What is the weather in Beijing?")

# %% [markdown]
# What it adds is a trace, a named reason for every stop, a stop when the model keeps repeating a call, and a check of
# the arguments before your function sees them. That check is done by pydantic, a library that validates data against
# type hints. So the more your hints say, the more the model is told and the more is enforced.

# %%
from datetime import date
from typing import Literal


@tool
def get_forecast(city: str, day: date, unit: Literal["celsius", "fahrenheit"] = "celsius"):
    """Call this when the user asks about the weather on a future day."""
    return {"city": city, "weekday": day.strftime("%A"), "unit": unit}  # shows what arrived; no forecast yet


get_forecast.parameters

# %% [markdown]
# `Literal` became an `enum`, `date` a string with a format, and the default made `unit` optional. Does the model take
# any notice? To see only what it calls, use a helper that stops at the first reply and runs nothing.


# %%
def first_calls(question, tools, max_tokens=40, **options):
    """The calls in the course model's first reply, or its text if it made none."""
    reply = course_client.chat.completions.create(
        model=course_model,
        messages=[{"role": "user", "content": question}],
        tools=[each.schema for each in tools] or openai.omit,  # some servers refuse an empty list
        max_tokens=max_tokens,
        **options,
    )
    message = reply.choices[0].message
    return [(call.function.name, call.function.arguments) for call in message.tool_calls or []] or message.content or ""


first_calls("Forecast for Paris on 3 May 2031, in Fahrenheit?", [get_forecast], max_tokens=80)

# %% [markdown]
# The course model rewrote the date in the format asked for. It will not always. A tool's `run` treats arguments as an agent
# does, so you can play the model yourself: one good call, then one with two mistakes.

# %%
print(get_forecast.run({"city": "Paris", "day": "2031-05-03"}).text)
print(get_forecast.run({"city": "Paris", "day": "tomorrow", "unit": "kelvin"}).text)

# %% [markdown]
# In the first, the function got a real `date`, not text. In the second it was never entered, and the result tells the
# model what to correct. A schema is a request; validation is what makes it a rule.
#
# For arguments that belong together, use a pydantic model. `Field` adds limits and descriptions.

# %%
from pydantic import BaseModel, Field


class Position(BaseModel):
    latitude: float = Field(ge=-90, le=90, description="Degrees north")
    longitude: float = Field(ge=-180, le=180, description="Degrees east")


@tool
def hemisphere(position: Position):
    """Call this to find out whether a position is north or south of the equator."""
    return "north" if position.latitude >= 0 else "south"


hemisphere.parameters

# %% [markdown]
# ### Exercise 2.3: A tool that refuses nonsense
#
# *Medium, 10 minutes, about 9 lines.*
#
# Write the tool `plan_trip(stops, transport)`. `stops` is a list, and each stop has a `city`, a date `arrive`, and
# `nights`, a whole number from 1 to 30. `transport` is `"train"` or `"plane"`, and `"train"` if left out. Return
# `{"nights": ..., "transport": ...}` with the total of the nights. Write no `if`: let the types do the refusing.
#
# <details><summary>Hint</summary>
#
# Write a `class Stop(BaseModel)` like `Position`, and give `stops` the hint `list[Stop]`. Remember `@tool` and the
# docstring.
#
# </details>


# %% tags=["exercise"]
# solution: plan_trip = ...
class Stop(BaseModel):
    city: str
    arrive: date
    nights: int = Field(ge=1, le=30)


@tool
def plan_trip(stops: list[Stop], transport: Literal["train", "plane"] = "train"):
    """Call this when the user wants to plan a trip with one or more stops."""
    return {"nights": sum(stop.nights for stop in stops), "transport": transport}


# end solution

# %%
check("2.3", plan_trip)

# %% [markdown]
# ## How the model chooses a tool
#
# Give it two tools that do the same job. No code of yours chooses between them: the model reads the names and
# descriptions, and writes whichever call seems the likeliest thing to come next.

# %%
from hermes_course.toolbox.weather import get_weather_backup as backup_tool

for each in [weather_tool, backup_tool]:
    print(f"{each.name:<20}{each.description}")

BEIJING = "What is the weather in Beijing?"
first_calls(BEIJING, [weather_tool, backup_tool])

# %% [markdown]
# The right choice, but why? It could be the description, the place in the list or the name. Change one at a time.
# `tool(existing, description=...)` makes an altered copy. Predict both lines.

# %%
swapped = [
    tool(weather_tool, description=backup_tool.description),
    tool(backup_tool, description=weather_tool.description),
]
print("backup listed first: ", first_calls(BEIJING, [backup_tool, weather_tool]))
print("descriptions swapped:", first_calls(BEIJING, swapped))

# %% [markdown]
# The course model calls `get_weather` even when its description says "Not for a first try". Neither the order nor
# the descriptions moved it, which leaves the name. To be sure, give both tools names that say nothing.

# %%
for first, second in [(weather_tool, backup_tool), (backup_tool, weather_tool)]:
    nameless = [tool(first, name="tool_a"), tool(second, name="tool_b")]
    print(f"tool_a is {first.name:<20}", first_calls(BEIJING, nameless))

# %% [markdown]
# Now it follows the description, in either position. So it reads both, and when they disagreed the name won.
# **A tool's name and its description are both part of the prompt.** Make them say the same thing.
#
# ### Ten questions
#
# One question proves little. The usual advice is to replace a passive description with one that says "call this
# when..., not for...". Test that advice on five questions that need the weather and five that do not.

# %%
NEED_WEATHER = [
    "What is the weather in Beijing?",
    "Do I need an umbrella in London?",
    "Is it cold in Oslo right now?",
    "上海现在多少度？",
    "What should I wear in Tokyo today?",
]
DO_NOT = [
    "Who wrote Hamlet?",
    "What is the population of Paris?",
    "Why is the sky blue?",
    "Thanks, that is all for today.",
    "Translate 'sunny' into French.",
]

# %% [markdown]
# Try each description alone, and again beside a distraction: a search tool that claims to be good for anything.

# %%
passive = tool(weather_tool, description="Weather information.")
directive = tool(
    weather_tool,
    description="Call this when the user asks about the current weather, temperature, rain or what to wear in a city. "
    "Not for general knowledge, translation or small talk.",
)


@tool
def search_web(query: str):
    """Search the web for up-to-date information on anything."""
    return {"error": "No search service is connected."}  # only its schema matters here


SETUPS = {
    "passive": [passive],
    "directive": [directive],
    "passive\n+ search_web": [passive, search_web],
    "directive\n+ search_web": [directive, search_web],
}

# %% [markdown]
# A choice is right if the first call is to `get_weather` exactly when the question needs it. Write down four scores
# out of ten before you run this.


# %%
def choice_for(question, tools):
    calls = first_calls(question, tools)
    return calls[0][0] if isinstance(calls, list) else "no call"


QUESTIONS = NEED_WEATHER + DO_NOT
choices = {name: [choice_for(question, tools) for question in QUESTIONS] for name, tools in SETUPS.items()}

# %%
import matplotlib.pyplot as plt

figure, ax = plt.subplots(figsize=(9, 4.2), layout="constrained")
for x, chosen in enumerate(choices.values()):
    right = [(name == "get_weather") == (q in NEED_WEATHER) for name, q in zip(chosen, QUESTIONS, strict=True)]
    for y, name in enumerate(chosen):
        ax.barh(y, 0.96, 0.9, left=x - 0.48, color="#cfe5f5" if right[y] else "#f9cfa6")
        ax.text(x, y, name if right[y] else f"{name} ✗", ha="center", va="center")
    ax.text(x, len(right), f"{sum(right)} of {len(right)}", ha="center", va="center", weight="bold")
ax.axhline(len(NEED_WEATHER) - 0.5, color="black")
ax.set_xticks(range(len(choices)), choices)
labels = [q if q.isascii() else "(in Chinese)" for q in QUESTIONS]  # the default font has no Chinese
ax.set_yticks(range(len(labels)), labels)
ax.set(xlim=(-0.5, len(choices) - 0.5), ylim=(len(labels) + 0.6, -0.6), title=f"First call made by {course_model}")
ax.tick_params(length=0, labeltop=True, labelbottom=False)

# %% [markdown]
# In the course model's recorded replies, the advice made no difference: five out of ten, four times. It called `get_weather` for all
# ten questions, even to find out who wrote Hamlet. `search_web` did not distract it, and was not used where it would
# have helped, either.
#
# That is worth more than a tidy result. Had you tested only the five questions above the line, every set-up would have
# scored full marks. **Always include questions that should not use the tool.** And a description can steer this model
# between two tools, as you saw, but "not for" did not stop it calling one. Another model may do better, or fall for
# `search_web`. Write clear descriptions, then measure on the model you will use; "Going further" says how.
#
# ### Take the choice away
#
# When your code already knows what should happen, say so with `tool_choice`:
#
# | `tool_choice` | The model |
# |---|---|
# | `"auto"` (the default) | Decides for itself |
# | `"none"` | Must not call |
# | `"required"` | Must call some tool |
# | `{"type": "function", "function": {"name": ...}}` | Must call that tool |

# %%
forced = {"type": "function", "function": {"name": "get_weather_backup"}}
print("none:  ", repr(first_calls("Who wrote Hamlet?", [weather_tool], tool_choice="none")))
print("forced:", first_calls(BEIJING, [weather_tool, backup_tool], tool_choice=forced))

# %% [markdown]
# On the course model's server, neither did what the table says. With `"none"` the model still wrote a call, and the
# server handed it over as text, in the Hermes tags you take apart tomorrow. The named choice was ignored. Servers
# differ here (Ollama ignores the option altogether), so `Agent` enforces it as well, and refuses any other call:

# %%
options = {"tool_choice": forced, "max_tokens": 40}
Agent(course_client, course_model, [weather_tool, backup_tool], request_options=options, max_steps=1).run(BEIJING)

# %% [markdown]
# Given more steps, the model would read that error and could try again. But one method needs no second try, and
# works on every server: do not send the tool.

# %%
first_calls("Who wrote Hamlet?", [])

# %% [markdown]
# So when two tools overlap, offer one and let your code fall back to the other (Day 6). When there are many, offer
# only those that fit the question (Day 10).
#
# ## Break it: a city with a nickname
#
# People do not use your table's spelling. 帝都, "the imperial capital", is a common nickname for Beijing, so this asks
# for today's weather there. The course model's answer means "It is warm and sunny in 帝都". Is that right?

# %%
NICKNAME = "帝都今天天气怎么样？"
broken = Agent(course_client, course_model, tools=[weather_tool], max_steps=2).run(NICKNAME)
broken.stop_reason, broken.answer

# %% [markdown]
# Beijing's reading is 22°C and sunny, so you might well accept it. Go through the steps before you do.

# %%
from hermes_course.views import Inspector

Inspector(broken, course_client, course_model)

# %% [markdown]
# The course model made two mistakes. It did not know the nickname and guessed Dalian, another city. Then, told that
# there was no data, it **made up a report**, which happened to fit. The answer shows neither mistake; the trace shows both.
# `answered` means that the model stopped calling tools, not that it was right. Day 6 deals with the invention. Today,
# fix the name.
#
# A name can go wrong in two places. The tool may not know what the model passes, and the cure is a table of aliases in
# code. The package's tool has one, and your `get_weather` does not:

# %%
print("yours:        ", get_weather("帝都"))
print("the package's:", weather_tool("帝都"))

# %% [markdown]
# That did not help here, because 帝都 never reached the tool. The model replaced it first. So tell the model too, in a system message:

# %%
from hermes_course.views import sequence_diagram

glossary = "帝都 is Beijing. 魔都 is Shanghai."
mended = Agent(course_client, course_model, tools=[weather_tool], system=glossary, max_steps=2).run(NICKNAME)
sequence_diagram(mended)

# %% [markdown]
# Now the course model passes 帝都 as it is, the tool's table turns it into Beijing, and the 22°C in the answer comes
# from a result. It took both fixes. A prompt makes the right call likelier; the table makes the lookup certain.
#
# ### Exercise 2.4: Aliases, without guessing
#
# *Medium, 10 minutes, about 5 lines.*
#
# Write `find_city(name, cities)`. `cities` is a list like the one you loaded, where each entry has a `"city"` and a
# list of `"aliases"`. Return the `"city"` that `name` means, ignoring case and spaces at either end. For any other name
# return `None`: the weather of a similar-sounding city is worse than no weather.
#
# <details><summary>Hint</summary>
#
# `text.strip().casefold()` gives a form that you can compare with `==`. Do it to both sides. Look at `cities[0]` to
# see an entry.
#
# </details>


# %% tags=["exercise"]
def find_city(name, cities):
    # solution
    for entry in cities:
        if name.strip().casefold() in [known.casefold() for known in [entry["city"], *entry["aliases"]]]:
            return entry["city"]
    return None
    # end solution


# %%
check("2.4", find_city)

# %% [markdown]
# ## Return data, not prose
#
# It is tempting to have a tool return "It's a lovely 22 degrees in Beijing!". But 22 of what? In which language should
# the user hear it? And how would your code tell that from "Sorry, no luck with Beijing"? Return facts, with the unit
# in the field's name, and leave the wording to the model. Yesterday the same result served an English answer and a
# Chinese one. Data also lets your code check an answer. Even this crude test catches the invented report:


# %%
def quotes_a_reading(trace):
    results = [json.loads(step.tool_result) for step in trace.steps if step.kind == "tool" and not step.error]
    return any(str(result["temperature_c"]) in trace.answer for result in results)


print("mended:", quotes_a_reading(mended))
print("broken:", quotes_a_reading(broken))

# %% [markdown]
# Keep results small, too: each is sent again with every later request. And write them with `ensure_ascii=False`, as
# `run_call` does. Otherwise the model reads 北京 as this:

# %%
print(json.dumps({"city": "北京"}))

# %% [markdown]
# ## When the model will not stop
#
# One of the ten questions scored as right on its first call. Here is what happens after that call.

# %%
runaway = Agent(course_client, course_model, tools=[weather_tool], max_steps=2).run("上海现在多少度？")
for step in runaway.steps:
    if step.kind == "model":
        print(f"request {step.turn}: {len(step.calls)} call(s), finish_reason {step.finish_reason}")
print(runaway.answer)

# %% [markdown]
# The course model has its result, and then writes the same call over and over until the server cuts it off. A right
# first call is not a right run, and this is why the loop has a limit. It would also be good not to run one call twelve
# times.
#
# ### Exercise 2.5: Answer every call, run each once
#
# *Hard, 15 minutes, about 15 lines.*
#
# Write `answer_calls(calls, functions)`. `calls` is a reply's `tool_calls`, and `functions` is a dictionary like
# `FUNCTIONS`. Return one `tool` message for each call, in order, with its result as JSON.
#
# - Calls with the same name and the same arguments, however they are spaced or ordered, run once and share the result.
# - A call that fails in any way gets `{"error": "..."}`, and the others still run.
# - The error for an unknown tool lists the tools there are, so that the model can correct itself.
#
# <details><summary>Hint 1</summary>
#
# Start from `run_call`, and keep a dictionary of the results you already have.
#
# </details>
# <details><summary>Hint 2</summary>
#
# `(name, json.dumps(arguments, sort_keys=True))` is the same for equal calls, and can be a dictionary's key. A call
# that raised has run too, so remember its error.
#
# </details>


# %% tags=["exercise"]
def answer_calls(calls, functions):
    # solution
    done, messages = {}, []
    for call in calls:
        name, key = call.function.name, None
        try:
            arguments = json.loads(call.function.arguments)
            key = (name, json.dumps(arguments, sort_keys=True))
            if name not in functions:
                raise LookupError(f"There is no tool {name}. Tools: {', '.join(functions)}.")
            if key not in done:
                done[key] = functions[name](**arguments)
        except Exception as error:
            done[key] = {"error": f"{type(error).__name__}: {error}"}
        content = json.dumps(done[key], ensure_ascii=False, default=str)
        messages.append({"role": "tool", "tool_call_id": call.id, "content": content})
    return messages
    # end solution


# %%
check("2.5", answer_calls)

# %% [markdown]
# ## Take it with you
#
# Today's loop, made safe to copy. It needs only `pip install openai`, which brings pydantic. To add a tool, write a
# function and a model of its arguments, and put them in `TOOLS`.

# %% tags=["takeaway"]
import json

import openai
from pydantic import BaseModel, ValidationError


class WeatherArguments(BaseModel, extra="forbid"):
    city: str


def get_weather(city):
    """Call this when the user asks about the current weather in a city."""
    readings = {"Beijing": {"temperature_c": 22, "condition": "sunny"}}  # sample data: put your service here
    name = {"beijing": "Beijing", "北京": "Beijing", "帝都": "Beijing"}.get(city.strip().casefold())
    return {"city": name, **readings[name]} if name else {"error": f"There is no weather data for {city}."}


TOOLS = {"get_weather": (get_weather, WeatherArguments)}


def result_of(function, tools, done):
    """Validate a call and run it, unless this run has already done so. A failure is a result too."""
    sent = function.get("arguments") or "{}"
    text = sent if isinstance(sent, str) else json.dumps(sent)  # a few servers send them already parsed
    function["arguments"] = "{}"  # until they prove valid: some servers refuse a history that holds broken JSON
    if function["name"] not in tools:
        return {"error": f"There is no such tool. Tools: {', '.join(tools)}."}
    run, arguments_model = tools[function["name"]]
    try:
        arguments = arguments_model.model_validate_json(text)
    except ValidationError as error:
        return {"error": "Bad arguments.", "details": [[e["loc"], e["msg"]] for e in error.errors()]}
    function["arguments"] = text
    key = (function["name"], arguments.model_dump_json())
    if key not in done:
        try:
            done[key] = run(**dict(arguments))
        except Exception as error:  # its text is left out, because it may hold a key
            done[key] = {"error": f"The tool failed with {type(error).__name__}."}
    return done[key]


def run_agent(client, model, question, tools=TOOLS, max_steps=5):
    """Return why the run stopped, and the answer, which is None unless the reason is "answered"."""
    described = [
        {"name": name, "description": run.__doc__, "parameters": arguments.model_json_schema()}
        for name, (run, arguments) in tools.items()
    ]
    schemas = [{"type": "function", "function": function} for function in described]
    messages, done = [{"role": "user", "content": question}], {}
    for step in range(max_steps):
        try:
            reply = client.chat.completions.create(model=model, messages=messages, tools=schemas)
        except openai.APIError as error:  # servers repeat the key in their error text
            return f"model_error: {type(error).__name__}", None
        if not getattr(reply, "choices", None):
            return "model_error: the server sent no reply", None
        if reply.choices[0].finish_reason == "length":
            return "cut_off", None
        message = reply.choices[0].message.model_dump(exclude_unset=True, warnings=False)
        messages.append(message)
        if not message.get("tool_calls"):
            text = message.get("content")
            return ("answered", text) if text and "<tool_" not in text else ("no_answer", None)
        for number, call in enumerate(message["tool_calls"]):
            if not call.get("id") or any(call["id"] == m.get("tool_call_id") for m in messages):
                call["id"] = f"call_{step}_{number}"  # some servers leave ids out, or reuse them
            content = json.dumps(result_of(call["function"], tools, done), ensure_ascii=False, default=str)
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": content})
    return "max_steps", None


# import os
# client = openai.OpenAI(base_url=os.environ["OPENAI_BASE_URL"], api_key=os.environ["OPENAI_API_KEY"], timeout=120)
# print(run_agent(client, os.environ["OPENAI_MODEL"], "What is the weather in Beijing?"))

# %% [markdown]
# ## Pitfalls
#
# | Symptom | Cause | Fix |
# |---|---|---|
# | Status 400 that mentions `tool_call_id` | A call has no result, or the model's own message is missing | Append that message, then one result for each call |
# | Only the first of two cities is looked up | You ran `tool_calls[0]` | Loop over the list |
# | `TypeError` on `**arguments` | They are still JSON text, or the model made up a parameter | Parse, validate, and return the error as the result |
# | The answer is `None` or empty | That reply was a call | Look at `tool_calls` before `content` |
# | A tool is called for everything | A small model may ignore "not for" | Send the tool only when it may be needed; measure |
# | `tool_choice` changes nothing | The server does not enforce it | Send only the tools you allow |
# | The wrong one of two similar tools is called | Their names and descriptions overlap | Offer one, and choose in code |
# | The model never answers | `tool_choice` forces a call on every request | Force the first request only |
# | "No data" for a city you have | An alias, or another spelling | Resolve names in the tool |
# | A fluent answer after a failed call | The model invented it | Check the answer against the results |
#
# ## Check yourself
#
# <details><summary>Which parts of a tool does the model see?</summary>
#
# Its name, description and parameters, and later its results. Never its code.
#
# </details>
# <details><summary>A reply holds two calls and the first one raises. How many messages do you append?</summary>
#
# Three: the model's message, an error as the first call's result, and the second call's result.
#
# </details>
# <details><summary>The schema says that <code>unit</code> is one of two values. Why validate it?</summary>
#
# The schema is only text in a prompt. Unless the server enforces it, the model can write anything.
#
# </details>
# <details><summary>You rewrote a description, and your test question now works. Is the description better?</summary>
#
# You cannot tell yet. Run a fixed set of questions before and after, with some that should not use the tool.
#
# </details>
#
# ## Going further
#
# **Real weather.** `get_real_weather` asks [Open-Meteo](https://open-meteo.com), which needs no key for
# non-commercial use. It makes two requests, one to turn the name into coordinates and one for the reading. Nothing
# is sent until you change `False` to `True`. Today's reading is in no recording, so the agent also needs a live model.

# %%
from hermes_course.toolbox.weather import get_real_weather

USE_THE_INTERNET = False

if USE_THE_INTERNET:
    print(get_real_weather.run({"city": "Lisbon"}).text)

# %% tags=["live"]
from hermes_course import live

if live() and USE_THE_INTERNET:
    print(Agent(client, model, tools=[get_real_weather]).run("What is the weather in Lisbon?"))

# %% [markdown]
# **Repeat the experiment on your own model.** Put `client` and `model` in `first_calls` and run the ten questions
# again. That is 40 short requests. A reasoning model needs a far larger `max_tokens`, or none. Then rename
# `get_weather` to `tool_a` in each set-up, which leaves the description to do all the work.
#
# **Try a tool with no model.** This form is built from the schema. Type an alias, or a city that does not exist.

# %%
from hermes_course.views import sandbox

sandbox(weather_tool)

# %% [markdown]
# Next: [Day 3](day03_tag_parser.ipynb), where the server stops reading the calls for you.
