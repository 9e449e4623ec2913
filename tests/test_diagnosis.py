"""Each rule, on runs that have the fault and on runs that only resemble it."""

import pytest

from hermes_course import Agent, ToolError, scripted, tool
from hermes_course.models.script import call
from hermes_course.toolbox.weather import get_weather, get_weather_backup
from hermes_course.views import diagnose

OSLO, PARIS, MARS = (call("get_weather", city=city) for city in ("Oslo", "Paris", "Mars"))
OPEN = '<tool_call>\n{"name": "get_weather", "arguments": {"city": "Oslo"}}'
TAGGED = OPEN + "\n</tool_call>"


@tool(read_only=True, name="get_weather")
def down(city: str):
    raise ToolError("503")


def completion(text, finish="stop", tokens=10):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish}
    return {"choices": [choice], "usage": {"prompt_tokens": tokens, "completion_tokens": 5}}


def found(*replies, question="Weather?", tools=(get_weather,), **options):
    trace = Agent(*scripted(*replies), tools=tools, **options).run(question)
    return [(finding.kind, finding.step) for finding in diagnose(trace)]


@pytest.mark.parametrize(
    ("replies", "options", "expected"),
    [
        ([OSLO, OSLO, "Windy."], {}, ("repeated_call", 3)),
        ([[OSLO, PARIS, OSLO], "Windy."], {}, ("repeated_call", 3)),
        ([OPEN, "Windy."], {"protocol": "tags"}, ("unclosed_tag", 0)),
        (["<think>Let me see"], {}, ("unclosed_tag", 0)),
        ([OPEN[:-6], "Sorry."], {"protocol": "tags"}, ("cut_off", 0)),
        ([OSLO, completion("It is", "length")], {}, ("cut_off", 2)),
        ([TAGGED, "Windy."], {}, ("mixed_protocols", 0)),
        ([OSLO, "Windy."], {"protocol": "tags"}, ("mixed_protocols", 0)),
        (["Hello."], {"system": "Write calls in <tool_call> tags."}, ("mixed_protocols", 0)),
        ([TAGGED + '<tool_response>{"t": 9}</tool_response>', "Windy."], {"protocol": "tags"}, ("invented_result", 0)),
        ([MARS, "It is sunny on Mars."], {}, ("ignored_error", 1)),
        ([MARS, "火星今天晴。"], {}, ("ignored_error", 1)),
        ([[OSLO, MARS], "Both are windy."], {}, ("ignored_error", 2)),
        ([call("launch"), "Done."], {}, ("ignored_error", 1)),
        ([OSLO, "It is 14 degrees."], {}, ("unsupported_figure", 2)),
        ([OSLO, "气温４度，湿度５５%。"], {}, ("unsupported_figure", 2)),
        ([completion("Hello.", tokens=900)], {"window": 1000}, ("context_near_limit", 0)),
    ],
)
def test_a_fault_is_found_at_its_step(replies, options, expected):
    assert found(*replies, **options) == [expected]


@pytest.mark.parametrize(
    ("replies", "options"),
    [
        ([OSLO, PARIS, "Oslo is 4.0 degrees and Paris 17."], {}),
        ([[OSLO, PARIS], "1. Oslo: 4\n2. Paris: 17"], {}),
        ([TAGGED + TAGGED.replace("Oslo", "Paris"), "Windy."], {"protocol": "tags"}),
        (["<think>I could write <tool_call> here.</think>" + TAGGED, "Windy."], {"protocol": "tags"}),
        (["A call starts with `<tool_call>` and a result with `<tool_response>`."], {}),
        ([MARS, "Sorry, I have no data for Mars."], {}),
        ([MARS, "抱歉，查不到火星的天气。"], {}),
        ([call("get_weather", city="Olso"), OSLO, "Windy."], {}),
        ([call("weather", town="Oslo"), OSLO, "Windy."], {}),
        ([OSLO, call("get_weather_backup", city="Oslo"), "Windy."], {"tools": [down, get_weather_backup]}),
        ([OSLO, "Windy."], {"tools": [tool(down, retries=1, backoff=0.001, fallback=get_weather_backup)]}),
        (["Order 1,200 is on its way."], {"question": "Where is order 1200?"}),
        (["Returns take 30 days."], {"system": "Returns are accepted for 30 days."}),
        ([completion("Hello.", tokens=700)], {"window": 1000}),
    ],
)
def test_a_clean_run_has_no_findings(replies, options):
    assert found(*replies, **options) == []


def test_polling_is_not_repeating():
    states = iter(["queued", "running", "done"])
    poll = tool(lambda: next(states), name="poll", read_only=True)
    assert found(*[call("poll")] * 3, "It is done.", tools=[poll]) == []


def test_fetching_an_old_result_again_mends_no_error():
    assert found([OSLO, MARS], OSLO, "Both are windy.") == [("ignored_error", 2), ("repeated_call", 4)]


def test_a_trimmed_request_is_near_the_limit():
    dump = tool(lambda: "word " * 5000, name="dump", read_only=True)
    assert found(call("dump"), "Words.", tools=[dump], window=1000) == [("context_near_limit", 2)]


def test_a_finding_points_inside_a_sub_agent():
    worker = Agent(*scripted(OSLO, OSLO, "Windy."), tools=[get_weather])
    ask = tool(lambda: worker.run("Oslo?"), name="ask")
    (finding,) = diagnose(Agent(*scripted(call("ask"), "Windy."), tools=[ask]).run("Weather?"))
    assert (finding.kind, finding.path, finding.step) == ("repeated_call", (1, 3), 1)
