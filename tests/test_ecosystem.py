"""MCP in both directions over stdio, LangChain on our client, recorded streams, and Day 12 without the extra."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import nbformat
import psutil
import pytest

from hermes_course import Agent, CourseError, connect, ecosystem, scripted, tool
from hermes_course.course.build import generate, sources
from hermes_course.course.kernel import execute
from hermes_course.ecosystem import chat_model, mcp_tools
from hermes_course.models import catalog, recordings
from hermes_course.models.script import call
from hermes_course.toolbox.weather import get_weather

BEIJING = "What is the weather in Beijing?"
OURS = """
import os
from hermes_course import ToolError, tool
from hermes_course.ecosystem import serve
from hermes_course.toolbox.weather import get_weather

def busy():
    raise ToolError("Try later.", retryable=True, type="rate_limit")

def variables():
    print("stray output")
    return [os.environ.get("OPENAI_API_KEY"), os.environ["SHOP_TOKEN"]]

async def whoami(context):
    return context["user"]

refund = tool(lambda: "refunded", name="refund", permission="refunds")
serve([get_weather, busy, variables, whoami, refund], context={"user": "guest"})
"""
THEIRS = '''
import os, anyio
from mcp.server import MCPServer
from mcp.server.mcpserver import Image
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

server, charges = MCPServer("theirs"), []

@server.tool(name="text.repeat", annotations=ToolAnnotations(read_only_hint=True))
def repeat(context: str, times: int = 2) -> str:
    """Repeat
    a text."""
    return context * times

@server.tool()
def charge() -> str:
    charges.append(1)
    raise ToolError(f"No receipt for charge {len(charges)}.")

@server.tool(structured_output=False)
def chart():
    return ["Sales", Image(data=b"1234", format="png")]

@server.tool()
def pid() -> int:
    return os.getpid()

@server.tool()
def die():
    os._exit(1)

@server.tool()
async def hang():
    await anyio.sleep(600)

server.run()
'''
# A server from before the SDK's current protocol, which lists one tool to a page and never answers a call.
PAGED = """
import json, sys
for line in sys.stdin:
    message = json.loads(line)
    page = int((message.get("params") or {}).get("cursor") or 0)
    listed = {"tools": [{"name": f"t{page}", "inputSchema": {"type": "object"}}]}
    results = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                       "serverInfo": {"name": "paged", "version": "1"}},
        "tools/list": listed | ({"nextCursor": str(page + 1)} if page + 1 < int(sys.argv[1]) else {}),
    }
    if "id" in message and message["method"] != "tools/call":
        found = results.get(message["method"])
        body = {"result": found} if found else {"error": {"code": -32601, "message": "No such method"}}
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"]} | body), flush=True)
"""


@pytest.fixture(autouse=True)
def recordings_only(clean_settings, monkeypatch):
    monkeypatch.setenv("HERMES_REPLIES", "replay")


def server(source, *arguments, **options):
    Path("server.py").write_text(source, encoding="utf-8")
    return mcp_tools(sys.executable, Path("server.py"), *arguments, **options)


def test_our_tools_cross_mcp_unchanged_and_keep_their_rules(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "kept-from-the-server")
    with server(OURS, env={"SHOP_TOKEN": "given-to-the-server"}, trust_hints=True) as tools:
        weather, busy, variables, whoami, refund = tools
        assert weather.schema == get_weather.schema and weather.read_only and not busy.read_only
        agent = Agent(*connect(), tools=[weather])
        assert agent.run(BEIJING).source == asyncio.run(agent.arun(BEIJING)).source == "recorded"
        for city in ("帝都", "Atlantis"):
            assert weather.run({"city": city}).text == get_weather.run({"city": city}).text
        assert len(tool(busy, retries=2, backoff=0).run({}).earlier) == 2
        assert json.loads(variables.run({}).text) == [None, "[redacted]"]
        assert whoami.run({}).text == "guest"
        assert whoami.run({"context": {"user": "admin"}}).error["type"] == "bad_arguments"
        assert refund.run({}, {"permissions": ["refunds"]}).error["type"] == "permission_denied"
    assert "inside the `with` block" in weather.run({"city": "Oslo"}).text


def test_the_sdks_own_client_can_use_our_server():
    from mcp import Client, StdioServerParameters, stdio_client

    async def main(log):
        parameters = StdioServerParameters(command=sys.executable, args=["-c", OURS])
        async with Client(stdio_client(parameters, errlog=log)) as client:
            calls = [("get_weather", {"city": "Beijing"}), ("get_weather", {}), ("nothing", {})]
            return [await client.call_tool(*each) for each in calls]

    with open("log", "w", encoding="utf-8") as log:
        good, bad, unknown = asyncio.run(main(log))
    assert not good.is_error and json.loads(good.content[0].text)["temperature_c"] == 22
    assert bad.is_error and "bad_arguments" in bad.content[0].text
    assert unknown.is_error and "get_weather" in unknown.content[0].text


def test_a_server_made_with_the_sdk_works_in_our_agent():
    with server(THEIRS) as tools:
        repeat, charge, chart, pid, die, _ = tools
        assert (repeat.name, repeat.description, repeat.read_only) == ("text_repeat", "Repeat a text.", False)
        assert repeat.run({"context": "晴"}).text == "晴晴"
        assert repeat.run({"context": "a", "times": "many"}).error["type"] == "bad_arguments"
        assert chart.run({}).text == "Sales\n[image left out]"
        trace = Agent(*scripted(call("charge"), call("charge"), "Sorry."), [charge]).run("Charge me")
        assert ["charge 1." in step.tool_result for step in trace.steps if step.kind == "tool"] == [True, True]
        assert int(pid.run({}).text) != os.getpid()
        assert die.run({}).error["type"] == "outcome_unknown"
        assert repeat.run({"context": "a"}).error


def test_your_exception_passes_through_and_the_server_stops_with_a_call_under_way():
    with pytest.raises(ZeroDivisionError), server(THEIRS, only=["pid", "hang"]) as (pid, hang):
        process = psutil.Process(int(pid.run({}).text))
        assert tool(hang, timeout=0.1).run({}).error["type"] == "outcome_unknown"
        raise ZeroDivisionError
    assert not process.is_running()


def test_an_older_server_with_pages_and_no_answer():
    with server(PAGED, "3", timeout=3) as tools:
        assert [each.name for each in tools] == ["t0", "t1", "t2"]
        assert tool(tools[0], read_only=True).run({}).error["type"] == "timeout"


@pytest.mark.parametrize(
    ("source", "options", "words"),
    [
        ("import no_such_library", {}, "No module named 'no_such_library'"),
        ("import sys; sys.stdin.read()", {"timeout": 0.2}, "did not start"),
        (PAGED.replace("sys.argv[1]", "10**9"), {}, "more than 100 pages"),
        (PAGED.replace("sys.argv[1]", "2"), {"only": ["t7"]}, "no tool t7. It has: t0, t1"),
    ],
    ids=["crashes", "silent", "endless", "lacks the tool"],
)
def test_a_server_that_cannot_be_used_says_why_and_is_stopped(source, options, words):
    before = set(psutil.Process().children())
    with pytest.raises(CourseError, match=words), server(source, **options):
        pass
    assert set(psutil.Process().children()) <= before


def test_a_whole_command_line_is_not_a_program():
    with pytest.raises(CourseError, match="each argument separately"), mcp_tools("python server.py"):
        pass


def test_a_tool_that_needs_approval_is_not_served():
    with pytest.raises(CourseError, match="nobody to ask"):
        ecosystem.serve([tool(get_weather, needs_approval=True)])


def test_langchain_replays_the_same_recording_plainly_and_awaited():
    llm = chat_model(*connect()).bind_tools([get_weather.schema])
    for reply in (llm.invoke(BEIJING), asyncio.run(llm.ainvoke(BEIJING))):
        assert [(each["name"], each["args"]) for each in reply.tool_calls] == [("get_weather", {"city": "Beijing"})]


def test_langchain_uses_the_endpoint_and_leaves_tracing_off(serve):
    seen = []

    def respond(request):
        seen.append((request.path, request.headers["authorization"], request.json["temperature"]))
        return 200, {"choices": [{"index": 0, "message": {"role": "assistant", "content": "Hello"}}]}, {}

    url = serve(respond)
    settings = f"OPENAI_MODEL=m\nOPENAI_BASE_URL={url}/v1\nOPENAI_API_KEY=my-own-key\n"
    Path(".env").write_text(f"{settings}LANGSMITH_TRACING=true\nLANGSMITH_ENDPOINT={url}\n", encoding="utf-8")
    script = (
        "from hermes_course import connect; from hermes_course.ecosystem import chat_model\n"
        "from langsmith.utils import tracing_is_enabled\n"
        "print(chat_model(*connect(), temperature=0.5).invoke('Hi').content, tracing_is_enabled())"
    )
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("LANGS", "LANGC"))}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True, timeout=200)
    assert done.stdout.split() == ["Hello", "False"], done.stderr
    assert seen == [("/v1/chat/completions", "Bearer my-own-key", 0.5)]


def test_a_stream_is_recorded_once_and_replayed_as_it_came(serve, monkeypatch, tmp_path):
    pieces, asked = ["北京", " is", " sunny"], []
    events = [json.dumps({"choices": [{"index": 0, "delta": {"content": p}}]}, ensure_ascii=False) for p in pieces]

    def respond(request):
        asked.append(request.json)
        body = "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"])
        return 200, body.encode(), {"content-type": "text/event-stream"}

    monkeypatch.setattr(recordings, "FOLDER", tmp_path / "recordings")
    monkeypatch.setenv("HERMES_CLASS_URL", serve(respond))
    assert catalog.chosen_file() == catalog.course_file()
    client, model = connect()
    for mode, requests in [("", 1), ("record", 2), ("replay", 2)]:
        monkeypatch.setenv("HERMES_REPLIES", mode)
        stream = client.chat.completions.create(model=model, messages=[{"role": "user", "content": "Hi"}], stream=True)
        assert [chunk.choices[0].delta.content for chunk in stream] == pieces
        assert len(asked) == requests

    async def through_langchain():
        return "".join([chunk.content async for chunk in chat_model(client, model).astream("Hi")])

    assert asyncio.run(through_langchain()) == "".join(pieces)


def test_without_the_extra_each_helper_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    monkeypatch.setitem(sys.modules, "langchain_openai", None)
    for use in (lambda: chat_model(*scripted()), lambda: ecosystem.serve([]), mcp_tools("anything").__enter__):
        with pytest.raises(CourseError, match='pip install "(mcp|langchain-openai)>='):
            use()


def test_day_12_runs_to_the_end_without_the_extra():
    notebook = generate(*sources([12]))[1]
    hide = "import sys; sys.modules.update(dict.fromkeys(['mcp', 'langchain_openai', 'langchain_core']))"
    notebook.cells.insert(0, nbformat.v4.new_code_cell(hide))
    text = "".join(output.get("text", "") for cell in execute(notebook).cells for output in cell.get("outputs", []))
    assert 'pip install "mcp' in text and 'pip install "langchain-openai' in text
    assert text.count(": passed.") == 4
