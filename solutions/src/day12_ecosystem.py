# ---
# jupyter:
#   jupytext: {}  # ruff: noqa: F704 (a notebook may use await outside a function)
# ---

# %% [markdown]
# # Day 12: MCP, LangChain, async and streaming
#
# So far your tools, your loop and your user have all lived in one notebook. Today each meets somebody else's code. You
# move the weather tool into a server that other programs can use, rebuild the agent in LangChain, run it inside an
# async program, and show a reply while it is being written. Allow about 90 minutes.
#
# ```mermaid
# flowchart LR
#     U[your application] -- "3. async" --> L["the loop<br>2. LangChain's parts, or yours"]
#     L -- "1. MCP" --> T[tools in another process]
#     M([model]) -- "4. streaming" --> L
# ```
#
# The first two parts need the `ecosystem` extra. Without it their cells say what to install, and everything else,
# including every exercise, still runs.

# %%
import json
import sys
import tempfile
from pathlib import Path

from hermes_course import Agent, connect, scripted, tool
from hermes_course.course import check
from hermes_course.ecosystem import installed
from hermes_course.models.script import call
from hermes_course.toolbox.weather import get_weather

client, model = connect()
course_client, course_model = connect(source="course")  # for the failures, which a stronger model would hide
BEIJING = "What is the weather in Beijing?"

# %% [markdown]
# ## A tool in another process
#
# Your `get_weather` is of use only to Python code that imports it. The **Model Context Protocol** (MCP) is an agreed
# way for one program, the **server**, to offer tools to another, the **client**: an editor, a chat application or
# your agent. Here is a whole server on the official `mcp` package. It is a program of its own, so it goes in a file.

# %%
SOURCE = '''
import json
from mcp.server import MCPServer

server = MCPServer("weather")
READINGS = {"Beijing": {"temperature_c": 22, "condition": "sunny"}}

@server.tool()
def get_weather(city: str):
    """Call this when the user asks about the current weather in a city."""
    if city not in READINGS:
        raise ValueError(f"There is no weather data for {city}.")
    return json.dumps({"city": city, **READINGS[city]})

server.run()
'''
server_file = Path(tempfile.mkdtemp(), "weather_server.py")
server_file.write_text(SOURCE, encoding="utf-8")
server_file.name

# %% [markdown]
# It opens no port. The client starts it, writes requests to its standard input and reads replies from its standard
# output, one line of JSON each. That arrangement is called **stdio**, and you can be the client yourself.

# %%
import itertools
import subprocess

ids = itertools.count(1)


def send(process, method, params):
    asks = not method.startswith("notifications/")  # a notification has no id, and gets no reply
    message = {"jsonrpc": "2.0", "method": method, "params": params} | ({"id": next(ids)} if asks else {})
    print(json.dumps(message), file=process.stdin, flush=True)
    return json.loads(process.stdout.readline())["result"] if asks else None


# %% [markdown]
# Two messages say hello. After that a client needs only two kinds of request: `tools/list` and `tools/call`.


# %%
def start_server(file):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([sys.executable, file], encoding="utf-8", **pipes)
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "me", "version": "1"}}
    send(process, "initialize", hello)
    send(process, "notifications/initialized", {})
    return process


# %%
if installed("mcp"):
    server = start_server(server_file)  # it stops when its input closes, at the latest with this kernel
    print(json.dumps(send(server, "tools/list", {}), indent=1))

# %% [markdown]
# A name, a description and a JSON schema: it is Day 2's schema with `parameters` spelled `inputSchema`. The model never
# speaks MCP. Your code translates in both directions.
#
# ```mermaid
# sequenceDiagram
#     participant M as Model
#     participant Y as Your code (MCP client)
#     participant S as MCP server
#     Y->>S: tools/list
#     S-->>Y: names, descriptions, schemas
#     Y->>M: question + schemas
#     M-->>Y: call
#     Y->>S: tools/call
#     S-->>Y: content, isError
#     Y->>M: result
# ```
#
# ### Exercise 12.1: From a listing to schemas
#
# *Easy, 8 minutes, about 8 lines.*
#
# A server decides what it lists, and its next version may add `delete_everything`. Write `to_schemas(listed, allowed)`.
# `listed` is a list like the one under `"tools"` above: each entry has a `"name"`, an `"inputSchema"` and perhaps a
# `"description"`. Return Day 2's schema for each tool whose name is in `allowed`. Use `""` for a missing description.
#
# <details><summary>Hint</summary>
#
# The shape is `{"type": "function", "function": {"name": ..., "description": ..., "parameters": ...}}`. Copy those three
# fields and no others.
#
# </details>


# %% tags=["exercise"]
def to_schemas(listed, allowed):
    # solution
    functions = [
        {"name": entry["name"], "description": entry.get("description", ""), "parameters": entry["inputSchema"]}
        for entry in listed
        if entry["name"] in allowed
    ]
    return [{"type": "function", "function": function} for function in functions]
    # end solution


# %%
check("12.1", to_schemas)

# %% [markdown]
# ### Break it: an error that loses its words
#
# Call the tool for a city it has, and for one it has not. The server's code raises an error with a clear message. What
# do you expect the client to get?

# %%
if installed("mcp"):
    for city in ["Beijing", "Atlantis"]:
        print(send(server, "tools/call", {"name": "get_weather", "arguments": {"city": city}}))

# %% [markdown]
# A result is a list of **content blocks** and a flag, `isError`. The second has the flag, but your message is gone. An
# unexpected exception might hold a password, so the SDK keeps its text on the server. The model could not tell a wrong
# name from a crash. Raise the SDK's own `ToolError` for words that are meant to be read:

# %%
mended = "from mcp.server.mcpserver.exceptions import ToolError" + SOURCE.replace("ValueError", "ToolError")
mended_file = server_file.with_name("mended_server.py")
mended_file.write_text(mended, encoding="utf-8")

if installed("mcp"):
    with start_server(mended_file) as fixed:
        print(send(fixed, "tools/call", {"name": "get_weather", "arguments": {"city": "Atlantis"}}))

# %% [markdown]
# ### Exercise 12.2: From content blocks to a result
#
# *Easy, 8 minutes, about 4 lines.*
#
# A `tool` message holds one string. Write `to_text(result)`, which makes it from a dictionary like those above. Put the
# text of each block on its own line. For a block of any other type, such as `"image"`, write `[image left out]`, since
# its data is thousands of tokens of base64. If `"isError"` is there and true, start with `Error: `.
#
# <details><summary>Hint</summary>
#
# Go by `block["type"]`. Only a block of the type `"text"` has a `"text"`, and the list may be empty.
#
# </details>


# %% tags=["exercise"]
def to_text(result):
    # solution
    lines = [block["text"] if block["type"] == "text" else f"[{block['type']} left out]" for block in result["content"]]
    return ("Error: " if result.get("isError") else "") + "\n".join(lines)
    # end solution


# %%
check("12.2", to_text)

# %% [markdown]
# ### A server's tools in your agent
#
# `mcp_tools` is those two translations on top of the SDK's client. It starts the server once, gives you ordinary tools,
# and stops the server when the block ends.

# %%
from IPython.display import display

from hermes_course.ecosystem import mcp_tools

if installed("mcp"):
    with mcp_tools(sys.executable, mended_file, only=["get_weather"]) as tools:
        display(Agent(client, model, tools, max_steps=3).run(BEIJING))

# %% [markdown]
# Nothing in the trace shows that the tool ran in another process. Validation, retries and permissions apply as they
# did before: `tool(tools[0], needs_approval=True)` works on anybody's tool.
#
# That convenience hides two risks. A stdio server is **a program that runs as you**, with your files. And its
# descriptions go **into your prompt**, where they can carry instructions, as Day 8's tool result did. So start only
# servers that you would install, and name the tools you want in `only`. `mcp_tools` passes the server none of your
# environment's keys, and counts each tool as a write, whatever the server says, until you set `trust_hints=True`.
#
# ### Your tools as a server
#
# The other direction takes one call. `serve` runs each call through the tool's own rules, and sends its errors whole.

# %%
OURS = """
from hermes_course.ecosystem import serve
from hermes_course.toolbox.weather import get_weather, get_weather_backup

serve([get_weather, get_weather_backup], name="weather")
"""
our_file = server_file.with_name("our_server.py")
our_file.write_text(OURS, encoding="utf-8")

if installed("mcp"):
    with mcp_tools(sys.executable, our_file) as tools:
        print(tools)
        for arguments in [{"city": "帝都"}, {"city": "Atlantis"}]:
            print(tools[0].run(arguments).text)

# %% [markdown]
# ## The same agent in LangChain
#
# LangChain is a widely used framework with its own names for the things you have built. `chat_model` gives you its
# `ChatOpenAI` on the client from `connect()`. In a project of your own you would write
# `ChatOpenAI(model=..., base_url=..., api_key=...)`.

# %%
from hermes_course.ecosystem import chat_model

if installed("langchain_openai"):
    from langchain_core.tools import tool as langchain_tool

    @langchain_tool("get_weather")
    def weather(city: str) -> dict:
        """Call this when the user asks about the current weather in a city."""
        return get_weather(city)

    print(chat_model(client, model).bind_tools([weather]).invoke(BEIJING).tool_calls)

# %% [markdown]
# The arguments come already parsed. But nothing ran: `bind_tools` only attaches schemas to each request. You still
# need a loop, and you have seen this one before.


# %%
def langchain_agent(client, model, question, max_steps=3):
    llm = chat_model(client, model).bind_tools([weather])
    tools, messages = {weather.name: weather}, [("user", question)]
    for _ in range(max_steps):
        reply = llm.invoke(messages)
        messages.append(reply)
        if not reply.tool_calls:
            return reply.content
        messages += [tools[each["name"]].invoke(each) for each in reply.tool_calls]  # each becomes a ToolMessage
    return "I could not finish."


# %% [markdown]
# Run it beside `Agent`. By how much do you expect the answers to differ?

# %%
if installed("langchain_openai"):
    print("LangChain:", langchain_agent(course_client, course_model, BEIJING))
    print("Agent:    ", Agent(course_client, course_model, [get_weather]).run(BEIJING).answer)

# %% [markdown]
# With the course model, by one word. A framework does not change the model. It sends the same schema, call and result.
#
# | | By hand (Day 2) | `hermes_course` | LangChain |
# |---|---|---|---|
# | Describe a tool | a schema | `@tool` | `@tool` |
# | Offer it | `tools=[...]` | `Agent(..., tools)` | `bind_tools([...])` |
# | Read a call | `json.loads(call.function.arguments)` | `trace.calls` | `reply.tool_calls` |
# | Give the result | `{"role": "tool", ...}` | done for you | `ToolMessage` |
# | The loop | yours | `agent.run` | yours, or `create_agent` from the `langchain` package |
#
# The differences show when something goes wrong. This **scripted** model cuts its call short in the middle of "Paris,
# Texas". Predict what each agent does.

# %%
cut_short = {"type": "function", "function": {"name": "get_weather", "arguments": '{"city": "Paris'}}
print(Agent(*scripted(cut_short, "Sorry."), [get_weather]).run("Weather in Paris, Texas?").steps[1])

if installed("langchain_openai"):
    print("LangChain's answer:", repr(langchain_agent(*scripted(cut_short, "Sorry."), "Weather in Paris, Texas?")))

# %% [markdown]
# `Agent` tells the model what was wrong. LangChain puts the call in `reply.invalid_tool_calls`, a list that the loop above
# never reads, so it saw no calls and returned an empty answer. A tool that raises would end that loop too.
#
# A framework is worth it when you need what it already has: adapters for many providers and data stores, runs that
# survive a restart, or a team that knows it. It costs you dependencies, and a layer between you and the request. With
# one provider and a few tools, your own loop is less to learn. Either way, try it on your scripted failures and on Day
# 11's tasks before you trust it.
#
# ## Async
#
# An agent spends nearly all its time waiting. A web server cannot let one user's wait hold up the others, so it uses
# **async** functions. Each `await` says "I am waiting; run something else", and an **event loop** does the switching,
# all on one thread. A notebook already has a loop running, so you can `await` in a cell.

# %%
import asyncio


async def slow_weather(city: str):
    """Call this when the user asks about the current weather in a city."""
    print("start", city)
    await asyncio.sleep(0.1)  # stands in for a request over the network
    print("end  ", city)
    return get_weather(city)


await slow_weather("Oslo")

# %% [markdown]
# `asyncio.gather` waits for several at once. In what order will the four lines appear? And if the function used
# `time.sleep(0.1)` instead? Try both.

# %%
await asyncio.gather(slow_weather("Oslo"), slow_weather("Paris"))

# %% [markdown]
# Both start before either ends. With `time.sleep` they take turns, because a plain call never hands the loop back.
#
# ### Exercise 12.3: Wait for all, but not for ever
#
# *Medium, 12 minutes, about 8 lines.*
#
# Write the async function `fetch_all(fetch, cities, seconds)`. Run `await fetch(city)` for all the cities at once, and
# return their results in the order of `cities`. One that raises, or takes longer than `seconds`, gives
# `{"error": ...}` with the name of the exception's class, and does not spoil the others.
#
# <details><summary>Hint</summary>
#
# Write an inner `async def one(city)` with the `try` in it, and gather those. `asyncio.wait_for(fetch(city), seconds)`
# cancels a slow call and raises `TimeoutError`.
#
# </details>


# %% tags=["exercise"]
async def fetch_all(fetch, cities, seconds):
    # solution
    async def one(city):
        try:
            return await asyncio.wait_for(fetch(city), seconds)
        except Exception as error:
            return {"error": type(error).__name__}

    return await asyncio.gather(*map(one, cities))
    # end solution


# %%
check("12.3", fetch_all)

# %% [markdown]
# `agent.run` accepts async tools, but it is a plain call: like `time.sleep`, it would hold up a whole server. `arun` is
# the same loop, moved to a thread so that you can await it. Here one agent serves two users at once.

# %%
agent = Agent(course_client, course_model, [tool(slow_weather, name="get_weather", read_only=True)])
traces = await asyncio.gather(agent.arun("What is the weather in Oslo?"), agent.arun("What is the weather in Paris?"))
[trace.answer for trace in traces]

# %% [markdown]
# When a user closes the page, the server **cancels** the wait, and the run must not go on spending. Here the model is
# scripted, the tool would take a minute, and you give up after a second.


# %%
async def slow_report():
    await asyncio.sleep(60)


agent = Agent(*scripted(call("slow_report"), "Here it is."), [slow_report])
try:
    await asyncio.wait_for(agent.arun("Make the report."), 0.5)
except TimeoutError:
    print(agent.trace.stop_reason, "|", agent.trace.answer)

# %% [markdown]
# The tool was cancelled, and the model is not asked again. A plain function cannot be stopped halfway, so one that is
# under way finishes first. In a script there is no loop yet: write `asyncio.run(agent.arun(...))`.
#
# ## Streaming
#
# With `stream=True` the server sends a reply in **chunks** as the model writes it. It ends no sooner, but the user can
# start reading. Each chunk has a **delta**, the part that is new. A recording replays all its chunks at once, so the
# bars mark where each one ends.


# %%
def stream(question, **options):
    messages = [{"role": "user", "content": question}]
    chunks = course_client.chat.completions.create(model=course_model, messages=messages, stream=True, **options)
    return (chunk.choices[0] for chunk in chunks if chunk.choices)  # some chunks hold only a token count


for choice in stream("What is fog? Answer in one sentence.", max_tokens=60):
    print(choice.delta.content or "", end="|", flush=True)

# %% [markdown]
# Text is easy: join the pieces. Calls arrive in pieces too.

# %%
for choice in stream(BEIJING, tools=[get_weather.schema], max_tokens=60):
    for piece in choice.delta.tool_calls or []:
        print(piece.model_dump(exclude_unset=True))
    if choice.finish_reason:
        print("finish_reason:", choice.finish_reason)

# %% [markdown]
# Only the first piece has the id and the name. The others have an `index`, which says which call they belong to, and a
# few more characters of the arguments. So you can show text at once, but **you cannot run a call until the stream has
# ended**. Here is why. The same request, with too few tokens:

# %%
choices = list(stream(BEIJING, tools=[get_weather.schema], max_tokens=22))
pieces = [piece for choice in choices for piece in choice.delta.tool_calls or []]
print("arguments:    ", "".join(piece.function.arguments or "" for piece in pieces))
print("finish_reason:", choices[-1].finish_reason)

# %% [markdown]
# It began just like the good one, and nothing raised. As on Day 3, never mend such a call. Do not rely on the label
# either: some servers call a cut-off reply `stop` or `tool_calls`, and a stream that ends early may have no
# `finish_reason` at all. Demand both a finish and JSON that parses.
#
# ### Exercise 12.4: Put the calls together
#
# *Hard, 15 minutes, about 15 lines.*
#
# Write `merge(pieces)`. `pieces` is a list of dictionaries like those printed above. Return the calls in order of
# appearance, each as `{"id": ..., "function": {"name": ..., "arguments": ...}}`. Not every server is so tidy:
#
# - Pieces of two calls may alternate. Match a piece by its `index` if it has one.
# - Gemini leaves `index` out. Match by `id` then, and give a piece with neither to the latest call.
# - A piece may have no `function`, only a field such as `extra_content`, a signature that the server wants back. Keep
#   every field but `index` on its call.
#
# <details><summary>Hint 1</summary>
#
# Keep the calls in a list, and look for one with the same `index` or `id`. If there is none, start a new one. Beware
# that `if piece.get("index")` is false for 0.
#
# </details>
# <details><summary>Hint 2</summary>
#
# Add to `arguments`, but only set the other fields, and only from a value that is not empty. Remove `index` at the end.
#
# </details>


# %% tags=["exercise"]
def merge(pieces):
    # solution
    calls = []
    for piece in pieces:
        key = "index" if piece.get("index") is not None else "id" if piece.get("id") else None
        same = [each for each in calls if key is None or each.get(key) == piece[key]]
        if not same:
            calls.append({"function": {"name": "", "arguments": ""}})
        target, function = (same or calls)[-1], piece.get("function") or {}
        target["function"]["name"] = function.get("name") or target["function"]["name"]
        target["function"]["arguments"] += function.get("arguments") or ""
        target.update({name: value for name, value in piece.items() if name != "function" and value not in (None, "")})
    return [{name: value for name, value in each.items() if name != "index"} for each in calls]
    # end solution


# %%
check("12.4", merge)

# %% [markdown]
# ## Take it with you
#
# One streamed request, for any of the services on Day 1. It shows text as it arrives and returns a whole assistant
# message, or raises, so a cut-off call never reaches you. Use it in place of the request in Day 2's loop, which
# validates the calls and answers them. It also keeps a model's reasoning, which some services insist on getting back.

# %% tags=["takeaway"]
import json
import uuid

import openai


class BrokenReply(Exception):
    """The reply did not arrive whole. Run none of it, and keep it out of the history."""


def add_piece(calls, piece):
    """Find the piece's call by index, then by id, and otherwise take the latest."""
    function = piece.pop("function", None) or {}
    key = "index" if piece.get("index") is not None else "id" if piece.get("id") else None
    found = next((each for each in reversed(calls) if key is None or each.get(key) == piece[key]), None)
    # Some servers give two calls the same index, the same id or none. A name after whole arguments starts a new one.
    if found is None or (function.get("name") and is_whole(found["function"]["arguments"])):
        calls.append(found := {"type": "function", "function": {"name": "", "arguments": ""}})
    more = function.get("arguments") or ""
    found["function"]["arguments"] += more if isinstance(more, str) else json.dumps(more)
    found["function"]["name"] = function.get("name") or found["function"]["name"]
    found.update({name: value for name, value in piece.items() if value not in (None, "")})


def is_whole(arguments):
    try:
        return isinstance(json.loads(arguments), dict)
    except ValueError:
        return False


def stream_reply(client, model, messages, show=lambda text: print(text, end="", flush=True), **options):
    message, calls, finish = {"role": "assistant", "content": ""}, [], None
    try:
        with client.chat.completions.create(model=model, messages=messages, stream=True, **options) as chunks:
            for choice in (chunk.choices[0] for chunk in chunks if chunk.choices):
                finish = choice.finish_reason or finish
                delta = choice.delta.model_dump(exclude_none=True, warnings=False) if choice.delta else {}
                for piece in delta.pop("tool_calls", []):
                    add_piece(calls, piece)
                for name, value in delta.items():  # content, and reasoning under any of its names
                    grows = name != "role" and name in message and isinstance(value, str | list)
                    message[name] = message[name] + value if grows else value
                if delta.get("content"):
                    show(delta["content"])
    except openai.APIError as error:  # it can come in mid-stream too. Its text may repeat your key.
        raise BrokenReply(f"The request failed with {type(error).__name__}.") from None
    if finish not in ("stop", "tool_calls") or not (calls or message["content"]):
        raise BrokenReply(f"The reply is cut off or empty (finish_reason: {finish}).")
    taken = {each.get("tool_call_id") for each in messages} | {None}
    for each in calls:
        each.pop("index", None)
        each["function"]["arguments"] = each["function"]["arguments"] or "{}"
        if not each["function"]["name"] or not is_whole(each["function"]["arguments"]):
            raise BrokenReply("A call is incomplete.")
        if each.get("id") in taken:
            each["id"] = f"call_{uuid.uuid4().hex[:12]}"
        taken.add(each["id"])
    return message | ({"tool_calls": calls} if calls else {})


# import os
# client = openai.OpenAI(base_url=os.environ["OPENAI_BASE_URL"], api_key=os.environ["OPENAI_API_KEY"], timeout=120)
# message = stream_reply(client, os.environ["OPENAI_MODEL"], [{"role": "user", "content": "What is fog?"}])

# %% [markdown]
# ## Pitfalls
#
# | Symptom | Cause | Fix |
# |---|---|---|
# | Importing `mcp.server.fastmcp` fails | The example was written for version 1 of the SDK | `from mcp.server import MCPServer` |
# | The model reads only "Error executing tool" | The SDK hides an ordinary exception's text | Raise its `ToolError` |
# | The client reports a line that is not JSON | The server printed to standard output | Log to standard error |
# | The server works in a terminal, and not from a client | Another Python, or a variable that it did not inherit | Use `sys.executable`, and pass `env=` |
# | A LangChain loop returns an empty answer | The call is in `invalid_tool_calls` | Answer those with an error too |
# | Your prompts appear on LangSmith, LangChain's hosted tracing | `LANGSMITH_TRACING=true` is in your environment | Unset it. The course never sets it |
# | "asyncio.run() cannot be called from a running event loop" | A notebook has a loop already | Use `await` |
# | Async calls run one after another | A plain call such as `time.sleep` or `agent.run` blocks the loop | Await the async form |
# | `IndexError` on `chunk.choices[0]` | That chunk has no choices | Skip it |
# | `JSONDecodeError` on streamed arguments | You parsed one piece, or the stream was cut off | Join them all, then parse; never mend |
#
# ## Check yourself
#
# <details><summary>Does a model have to be trained on MCP to use an MCP server's tools?</summary>
#
# No. It sees schemas and results, as on Day 2. MCP runs between your code and the server.
#
# </details>
# <details><summary>A server marks its tool as read-only. Is it safe to retry?</summary>
#
# Only if you trust the server. The mark is its own claim, and nothing enforces it.
#
# </details>
# <details><summary>You cancel a run while its tool is issuing a coupon. Was the coupon issued?</summary>
#
# You cannot tell. It is Day 6's unknown outcome, and needs the same idempotency key.
#
# </details>
# <details><summary>A streamed call has a name and half its arguments. What can you do with it?</summary>
#
# Tell the user which tool is coming. Run nothing until the reply has finished and the arguments parse.
#
# </details>
#
# ## Going further
#
# **Use your server from another application.** Save `OURS` somewhere permanent. An application that supports MCP asks
# for a command and its arguments: give it the path in `sys.executable` and the path of that file.
#
# **Use the SDK's client directly.** MCP also has resources, prompts and servers reached over HTTP, which `mcp_tools`
# leaves out. `async with mcp.Client(...)` has them all; see [the SDK's documentation](https://py.sdk.modelcontextprotocol.io).
#
# **Harden the LangChain loop.** Give it an unknown tool, a city that raises and the cut-short call, with scripted replies,
# and make it answer each with an error. Count the lines you added.
#
# Next: [Day 13](day13_capstone.ipynb), where you build an agent of your own and take it out of the notebook.
