"""The views, without a browser. test_browser.py looks at the page."""

import json
import random
import runpy
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path
from typing import Literal

import matplotlib.pyplot as plt
import nbformat
import pytest
from pydantic import BaseModel

import hermes_course
from hermes_course import Agent, CourseError, ToolError, Trace, scripted, tool, views
from hermes_course.course.kernel import execute
from hermes_course.models.script import call
from hermes_course.toolbox.weather import get_weather
from hermes_course.views import charts

KEY = "sk-" + "a1B2" * 8
NASTY = f"<script>alert(1)</script> $x^2$ **bold** </code></pre><img src=x> {KEY}"
OSLO = call("get_weather", city="Oslo")
plt.switch_backend("agg")


class Page(HTMLParser):
    """The tags and the text of some HTML. `typeset` is the text that MathJax would look at."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.typeset, self.depth = set(), "", "", 0
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.depth += tag in ("pre", "code")

    def handle_endtag(self, tag):
        self.depth -= tag in ("pre", "code")

    def handle_data(self, data):
        self.text += data
        self.typeset += "" if self.depth else data


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def weather(**options):
    return Agent(*scripted(OSLO, "It is 4 degrees."), tools=[get_weather], **options).run("Weather in Oslo?")


def timed(ms, source="recorded"):
    trace = Trace(window=1000)
    trace.add("model", started_ms=0, latency_ms=ms, source=source, prompt_tokens=600, completion_tokens=50)
    return trace


def team():
    trace = timed(1000)
    trace.add("retry", name="查天气", started_ms=1000, latency_ms=100, wait_ms=400, error={"message": "503"})
    trace.add("tool", name="$worker_$", started_ms=1500, latency_ms=700, child=timed(700), parsed_call={"name": "w"})
    trace.add("memory", name="summary", note="Kept the order number.")
    trace.add("plan", name="reflecting", note="The plan holds.")
    return trace


def every_view(trace):
    inspector = views.Inspector(trace)
    yield inspector.static_html() + inspector.head.value + views.sequence_diagram(trace).html
    yield views.export_html(trace, "run.html").read_text("utf-8")
    for position in range(len(inspector.places)):
        inspector.slider.value = position
        yield inspector.detail.value


def test_outside_text_stays_text_and_keys_are_masked():
    trace = team()
    trace.question = trace.answer = trace.stop_reason = trace.agent = NASTY
    for step in trace.walk():  # past Trace.add, which would have masked the key itself
        step.name = step.note = step.tool_result = step.source = step.finish_reason = NASTY
        step.reply, step.new = {"content": NASTY}, [{"role": NASTY, "content": NASTY}]
        step.error, step.options = {"type": NASTY, "message": NASTY}, {"tools": [NASTY], NASTY: NASTY}
        step.parsed_call = {"name": NASTY, "arguments": {NASTY: NASTY}}
    box = views.sandbox(tool(lambda text=NASTY: NASTY, name="echo", description=NASTY))
    box.button.click()
    compared = views.replay(weather(), 0, *scripted(NASTY))._repr_html_()
    others = [box.static_html(), box.output.value, views.paste_box(NASTY).static_html(), compared]
    for html in [*every_view(trace), *others]:
        page = Page(html)
        assert "<script>alert(1)</script> $x^2$ **bold**" in page.text
        assert not page.tags & {"script", "img", "link"}
        assert "$" not in page.typeset
        assert KEY[:8] not in html


def test_a_cut_never_leaves_part_of_a_key():
    for padding in range(560, 620):
        assert "sk-a" not in views.trace_html(Trace(question="x" * padding + f" {KEY} " + "y" * 900))


def test_each_kind_of_step_is_labelled_and_sub_agents_nest():
    inspector = views.Inspector(team())
    assert [entry.partition(" ·")[0] for entry in inspector.steps.options] == [
        "0  model", "1  retry", "2  tool", "↳ 2.0  model", "3  memory", "4  plan",
    ]  # fmt: skip
    assert "step 2.0" in Page(inspector.static_html()).text


def test_a_turn_shows_what_the_model_saw_and_marks_what_is_new():
    inspector = views.Inspector(weather(system="Be brief."))
    inspector.steps.index = 2
    text = Page(inspector.detail.value).text
    assert inspector.slider.value == 2
    assert "2 messages it had seen beforesystemBe brief.userWeather in Oslo?assistant new" in text
    assert 'tool new{"city": "Oslo"' in text


def test_long_text_is_cut_until_asked_for():
    dump = tool(lambda: "x" * 50_000 + "END", name="dump")
    inspector = views.Inspector(Agent(*scripted(call("dump"), "Done."), tools=[dump]).run("Go."))
    inspector.slider.value = 1
    assert "30,003 more characters" in inspector.detail.value
    assert len(inspector.static_html()) < 5000
    inspector.whole.value = True
    assert "END" in inspector.detail.value


def test_it_fills_in_while_the_agent_runs_and_a_finding_leads_to_its_step():
    inspector, seen = views.Inspector(), []

    def reply(request):
        seen.append((len(inspector.steps.options), inspector.slider.value))
        return OSLO if len(seen) < 3 else "Windy."

    Agent(*scripted(reply, repeat=True), tools=[get_weather]).run("Oslo?", on_step=inspector)
    assert seen == [(0, 0), (2, 1), (4, 3)]
    assert "Windy." in inspector.head.value
    inspector.flags.children[0].click()
    assert inspector.slider.value == 3
    assert "repeated_call" in inspector.detail.value


def test_in_a_notebook_a_live_inspector_is_saved_full_and_a_chart_shows_once():
    cells = [
        "from hermes_course import Agent, scripted; from hermes_course.views import Inspector, waterfall\n"
        "display(inspector := Inspector()); trace = Agent(*scripted('All done.')).run('Go.', on_step=inspector)",
        "waterfall(trace)",
        "figure = waterfall(trace)",
        "import matplotlib.pyplot as plt; a, b = plt.subplots(2)[1]; waterfall(trace, a); waterfall(trace, b)",
    ]
    live, *drawn = execute(nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))).cells
    assert ["All done." in output.data["text/html"] for output in live.outputs] == [True]
    assert [["image/png" in output.get("data", {}) for output in cell.outputs] for cell in drawn] == [[True]] * 3


def test_the_sequence_diagram_follows_the_run():
    arrows = [line.partition(":")[0] for line in repr(views.sequence_diagram(weather())).splitlines()]
    there_and_back = ["agent -> model", "model -> agent"]
    tool_call = ["agent -> get_weather", "get_weather -> agent"]
    assert arrows == ["user -> agent", *there_and_back, *tool_call, *there_and_back, "agent -> user"]


def test_trace_files_and_exports_grow_linearly():
    def sizes(turns):
        echo = tool(lambda n: f"{n} " + "x" * 500, name="echo")
        replies = [call("echo", n=n) for n in range(turns)]
        trace = Agent(*scripted(*replies, "Done."), tools=[echo], max_steps=99).run("Go.")
        return trace.save("run.json").stat().st_size, views.export_html(trace, "run.html").stat().st_size

    assert all(long < 4.4 * short for short, long in zip(sizes(10), sizes(40), strict=True))


@pytest.mark.parametrize("view", ["Inspector", "diagnose", "sequence_diagram", "waterfall", "token_chart"])
def test_a_view_takes_an_empty_trace_and_names_a_wrong_argument(view):
    getattr(views, view)(Trace())
    with pytest.raises(CourseError, match="needs a Trace, not str"):
        getattr(views, view)("run.json")


def test_the_waterfall_puts_waits_and_sub_agents_on_one_clock():
    figure, ax = plt.subplots()
    assert views.waterfall(team(), ax) is figure
    bars = [(round(bar.get_x(), 2), round(bar.get_width(), 2)) for bar in ax.patches[:5]]
    assert bars == [(0, 1), (1, 0.1), (1.1, 0.4), (1.5, 0.7), (1.5, 0.7)]
    assert "timed when recorded" in ax.get_title("left")


@pytest.mark.filterwarnings("error")  # matplotlib warns when it draws a box
@pytest.mark.parametrize("fonts", [charts._fonts(), ["DejaVu Sans"]])
def test_labels_are_legible_with_or_without_a_chinese_font(monkeypatch, fonts):
    monkeypatch.setattr(charts, "_fonts", lambda: fonts)
    figure = views.waterfall(team())
    figure.savefig("chart.png")
    assert figure.axes[0].get_yticklabels()[1].get_text() == ("1 retry 查天气" if fonts[1:] else "1 retry (turn 1)")


def test_percentiles_and_tokens():
    legend = views.latency_distribution(timed(n * 1000) for n in range(20, 0, -1)).axes[0].get_legend()
    assert [text.get_text() for text in legend.get_texts()] == ["p50: 10.0 s", "p95: 19.0 s"]
    ax = views.token_chart([timed(1), timed(1)]).axes[0]
    assert [bar.get_height() for bar in ax.patches] == [600, 600, 50, 50]
    assert "65% of the 1,000-token window" in ax.get_title("left")
    assert "tokens estimated" in views.token_chart(weather()).axes[0].get_title("left")


@pytest.mark.parametrize("protocol", ["native", "tags"])
@pytest.mark.parametrize("spell", [json.dumps, repr, list])
def test_pasted_messages_become_the_run_they_came_from(protocol, spell):
    run = weather(protocol=protocol)
    trace = views.to_trace(spell([*run.request(2)["messages"], run.steps[2].reply]))
    assert (trace.question, trace.calls, trace.answer) == (run.question, run.calls, run.answer)
    assert trace.steps[1].tool_result == run.steps[1].tool_result
    assert views.diagnose(trace) == []


def test_a_pasted_completion_or_raw_reply_is_parsed():
    client, model = scripted(OSLO)
    response = client.chat.completions.create(model=model, messages=[])
    raw = '<tool_call>{"name": "get_weather", "arguments": {"city": "Oslo"}}</tool_call>'
    for pasted in (response, response.model_dump_json(), response.choices[0].message, raw):
        assert views.to_trace(pasted).steps[0].calls == weather().calls


def test_a_broken_history_is_pointed_out():
    messages = [
        {"role": "assistant", "tool_calls": [OSLO | {"id": "a"}]},
        {"role": "tool", "tool_call_id": "b", "content": "4"},
        {"role": "assistant", "content": "Cold."},
    ]
    errors = [step.error["type"] for step in views.to_trace(messages).steps if step.error]
    assert errors == ["orphan_result", "unanswered_call"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"role": "user", "content": "cut', "cannot be read"),
        ('{"choices": []}', "no messages"),
        ('{"error": {"message": "quota"}}', "server's error"),
        (json.dumps([{"role": "user"}] * 2001), "limit is 2,000"),
        ("x" * 5_000_001, "limit is 5,000,000"),
    ],
    ids=range(5),
)
def test_the_paste_box_says_what_it_cannot_read(text, cause):
    box = views.paste_box([{"role": "user", "content": "Hi."}, {"role": "assistant", "content": "Hello."}])
    assert box.inspector.layout.display is None
    box.text.value = text
    assert cause in Page(box.static_html()).text
    assert box.inspector.layout.display == "none"


def test_any_pasted_json_gives_a_view_or_a_clear_error():
    chance, box, read = random.Random(4), views.paste_box(), 0
    names = ["role", "content", "tool_calls", "tool_call_id", "function", "name", "arguments", "text", "id"]

    def value(depth):
        if depth == 0 or chance.random() < 0.4:
            return chance.choice([None, 7, True, "", "a", "{", "<tool_call>", "<tool_response>1", "\ud83d"])
        return chance.choice([[value(depth - 1)], {name: value(depth - 1) for name in chance.sample(names, 3)}])

    for _ in range(400):
        roles = chance.choices(["system", "user", "assistant", "assistant", "tool", None], k=3)
        messages = [{name: value(3) for name in chance.sample(names[1:4], 2)} | {"role": role} for role in roles]
        completion = {"choices": [{"message": messages[0], "finish_reason": value(1)}], "usage": value(1)}
        box._read(json.dumps(chance.choice([messages, completion, {"messages": messages, "tools": value(1)}])))
        assert box.static_html().encode("utf-8")
        read += "parsed_call" in box.notice.value or not box.notice.value
    assert read > 40


def test_the_sandbox_sends_typed_arguments_and_shows_each_attempt():
    class Guest(BaseModel):
        name: str

    got = []

    @tool(retries=1, backoff=0.001)
    def book(room: str, nights: int, guest: Guest, bed: Literal["one", "two"] = "one", pets: bool = True):
        got.append((room, nights, guest.name, bed, pets))
        if len(got) == 1:
            raise ToolError("busy", retryable=True)
        return "booked"

    box = views.sandbox(book, {"room": "101", "nights": "many", "guest": {"name": "A"}, "pets": False})
    box.button.click()
    assert not got
    assert "bad_arguments" in box.output.value
    box.inputs["nights"].value = "2"
    box.button.click()
    assert got == [("101", 2, "A", "one", False)] * 2
    assert all(word in box.output.value for word in ("retry", "busy", "booked"))


def test_replay_changes_only_what_was_edited():
    trace, sent = weather(system="Be brief.", request_options={"temperature": 1}), []
    before = trace.model_dump()
    client, model = scripted(call("get_weather", city="Paris"), repeat=True, requests=sent)
    views.replay(trace, 2, client, model)
    compared = views.replay(trace, 0, client, model, system="", question="Paris?", temperature=None, seed=3)
    assert sent[0] == trace.request(2)
    asked = [{"role": "user", "content": "Paris?"}]
    assert sent[1] == {"model": model, "tools": [get_weather.schema], "seed": 3, "messages": asked}
    assert compared.verdict == "different calls"
    assert trace.model_dump() == before
    with pytest.raises(CourseError, match=r"model steps are \[0, 2\]"):
        views.replay(trace, 1, client, model)


def test_the_replay_tab_asks_saves_and_reports_errors():
    sent = []
    inspector = views.Inspector(weather(), *scripted("Which Oslo?", requests=sent))
    inspector.tabs.selected_index, tab = 2, inspector.replayer
    tab.system.value, tab.options.value = "Ask first.", "{oops"
    tab.ask.click()
    assert "must be a JSON object" in tab.output.value
    tab.options.value = '{"seed": 1}'
    tab.ask.click()
    assert "Which Oslo?" in tab.output.value
    assert "tools" not in sent[0]
    tab.save.click()
    tab.save.click()
    assert runpy.run_path("test_turn_2.py")["REQUEST"]["messages"][0]["content"] == "Ask first."


def test_pytest_runs_a_saved_case(serve, monkeypatch):
    def answer(request):
        city = "Oslo" if "good" in request.path else "Paris"
        return 200, {"choices": [{"message": {"tool_calls": [call("get_weather", city=city)]}}]}, {}

    address, path = serve(answer), views.save_case(weather(system='"""{x}\\'), 0, "test_oslo.py")
    monkeypatch.setenv("OPENAI_MODEL", "any")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{address}/good")
    assert subprocess.run([sys.executable, "-m", "pytest", "-q", path], capture_output=True).returncode == 0
    monkeypatch.setenv("OPENAI_BASE_URL", f"{address}/bad")
    with pytest.raises(AssertionError, match="Paris"):
        runpy.run_path(path)["test_turn"]()


def test_a_case_checks_the_text_and_overwrites_nothing(monkeypatch):
    path = views.save_case(weather(), 2, "test_answer.py", says="4 degrees")
    monkeypatch.setattr(hermes_course, "connect", lambda: scripted("It is 5 degrees."), raising=False)
    with pytest.raises(AssertionError, match="5 degrees"):
        runpy.run_path(path)["test_turn"]()
    with pytest.raises(CourseError, match="already there"):
        views.save_case(weather(), 0, path)
    assert "4 degrees" in Path(path).read_text("utf-8")
