"""The tag parser: what must run, what must never run, and what it costs."""

import json
import random
import runpy
import time
from pathlib import Path

import pytest

from hermes_course import parse_tool_calls
from hermes_course.loose_json import MAX_DEPTH, CutOff, Unreadable, loads

TESTS = Path(__file__).parent
CASES = [json.loads(line) for line in (TESTS / "cases" / "tool_calls.jsonl").read_text("utf-8").splitlines()]
BENCHMARK = runpy.run_path(str(TESTS.parent / "benchmarks" / "parser.py"))


def tag(body):
    return f"<tool_call>{body}</tool_call>"


def raw(arguments):
    """A call to `note` with its arguments spelled exactly like this."""
    return tag('{"name": "note", "arguments": ' + arguments + "}")


def note(**arguments):
    return ("note", arguments)


def found(text):
    return [(call.name, call.arguments) for call in parse_tool_calls(text).calls]


A, B = '{"name": "pay", "arguments": {"amount": 120}}', '{"name": "ship", "arguments": {"to": "西安"}}'
PAY, SHIP, NOW = ("pay", {"amount": 120}), ("ship", {"to": "西安"}), ("now", {})
QUOTED = tag("{'name': 'wipe', 'arguments': {}}")  # only ever inside a value, so it must never run
TOLD = "the model is told of a problem"

# Each case is a reply, then the calls that may run, then TOLD if there must be a problem.
KINDS = {
    "clean": [
        (tag(f"\r\n{A}\r\n"), PAY),
        (tag('{"arguments": {"amount": 120}, "name": "pay"}'), PAY),
        (f"<TOOL_CALL>{B}</TOOL_CALL>", SHIP),
        (raw(r'{"a": [-1.5e3, null, {"b": "\u4e2d\ud83d\ude00"}]}'), note(a=[-1500.0, None, {"b": "中😀"}])),
    ],
    "several_calls": [
        (tag(A) + tag(A), PAY, PAY),
        (f"{tag(A)}\nand then\n{tag(B)}", PAY, SHIP),
        (f"1. {tag(B)}\n2. {tag(A)}\n3. {tag(B)}", SHIP, PAY, SHIP),
    ],
    "prose_around": [
        (f"I'll use \"pay\" {{now}}: {tag(A)} It's quick.", PAY),
        (f"Since 1 < 2 and 3 > 2,{tag(A)}", PAY),
        (f"稍等“一下”。{tag(B)}（马上）", SHIP),
    ],
    "array_in_tag": [
        (tag(f"[\n{A},\n{B},\n]"), PAY, SHIP),
        (tag(f"[{A}]") + tag(f"[{B}]"), PAY, SHIP),
        (tag(f"[{A}, 7]"), PAY, TOLD),
    ],
    "objects_in_tag": [
        (tag(f"{A}, {B}"), PAY, SHIP),
        (tag(f"{A};\n\n{B}\n{A}"), PAY, SHIP, PAY),
        (tag('{"name": "now"}\n' + A), NOW, PAY),
        (tag('{"name": "pay"}\n{"arguments": {"amount": 120}}'), TOLD),
    ],
    "missing_close_tag": [
        (f"<tool_call>{A}\n<tool_call>{B}", PAY, SHIP),
        (f"<tool_call>{A}\nNote: this may take a moment.", PAY),
        (f"<tool_call>{A}\n</tool_", PAY),
        (f"<tool_call>{A}<|im_end|>", PAY),
    ],
    "cut_mid_json": [
        ("<tool_call>" + A[:-2], TOLD),
        ("<tool_call>" + A[:-1], TOLD),
        (tag(A[:-3]), TOLD),
        ('<tool_call>{"name": "pay"', TOLD),
        ("One moment.\n<tool_call>\n", TOLD),
        ("One moment.\n<tool_ca", TOLD),
    ],
    "cut_mid_string": [
        ('<tool_call>{"name": "pa', TOLD),
        ('<tool_call>{"name": "note", "arguments": {"text": "a \\"}}', TOLD),
        ('<tool_call>{"name": "note", "arguments": {"text": "</tool_call>' + QUOTED, TOLD),
        (raw('{"text": "never closed}'), TOLD),
    ],
    "single_quotes": [
        (tag("{'name': 'note', 'arguments': {'text': 'say \"hi\"'}}"), note(text='say "hi"')),
        (raw("{'tags': ['a', \"b's\"], 'n': 2}"), note(tags=["a", "b's"], n=2)),
        (raw("{'text': 'it's late'}"), TOLD),
    ],
    "python_literals": [
        (raw('{"a": [True, False, None]}'), note(a=[True, False, None])),
        (raw("{'True': False, 'b': 'None'}"), ("note", {"True": False, "b": "None"})),
        (raw('{"a": NaN}'), TOLD),
        (raw('{"a": 2 * 60}'), TOLD),
    ],
    "trailing_commas": [
        (raw('{"a":{"b":1},}'), note(a={"b": 1})),
        (raw('{"a":1, }'), note(a=1)),
        (raw('{"city":"Xi\'an", "text": ",}",\n}'), note(city="Xi'an", text=",}")),
        (raw('{"amount": 1,200}'), TOLD),
    ],
    "raw_newline": [
        (raw('{"text": "a\r\n\tb"}'), note(text="a\r\n\tb")),
        (raw('{"text": "a\nb\\nc"}'), note(text="a\nb\nc")),
        (raw("{'text': '\n'}"), note(text="\n")),
    ],
    "invalid_escape": [
        (raw(r'{"path": "C:\Users\tom\new"}'), note(path=r"C:\Users\tom\new")),
        (raw(r'{"path": "C:\users"}'), note(path=r"C:\users")),
        (raw(r'{"pattern": "\bid\s+\w"}'), note(pattern=r"\bid\s+\w")),
        (raw(r'{"text": "total\n\$5"}'), TOLD),
        (raw(r'{"path": "\\server\share"}'), TOLD),
    ],
    "double_encoded": [
        (raw(json.dumps(json.dumps({"text": 'a "b"\n\\'}))), note(text='a "b"\n\\')),
        (raw(json.dumps(json.dumps(json.dumps({"n": 1})))), note(n=1)),
        (raw(json.dumps({"text": '{"n": 1}'})), note(text='{"n": 1}')),
        (raw(json.dumps('{"amount": 12')), TOLD),
        (raw('"Paris"'), TOLD),
    ],
    "parameters_key": [
        (tag(A.replace("arguments", "parameters")), PAY),
        (tag(B.replace("arguments", "args")), SHIP),
        (raw('{"parameters": {"n": 1}}'), note(parameters={"n": 1})),
        (tag('{"name": "pay", "arguments": {"amount": 1}, "parameters": {"amount": 2}}'), TOLD),
    ],
    "function_wrapper": [
        (tag(f'{{"function": {A}}}'), PAY),
        (tag(f'[{{"index": 0, "type": "function", "function": {B}}}]'), SHIP),
        (tag('{"type": "function", "id": "c1", ' + A[1:]), PAY),
        (tag('{"function": {"name": "pay"}, "arguments": {"amount": 120}}'), TOLD),
    ],
    "no_arguments": [
        (tag('{"name": "now", "arguments": null}'), NOW),
        (tag('{"name": "now", "arguments": ""}'), NOW),
        (tag('{"name": "now", "arguments": "{}"}'), NOW),
        (tag('{"name": "pay", "amount": 120}'), TOLD),
        (tag('{"name": "cancel_orders", "id": "A-17"}'), TOLD),
        (tag('{"name": "delete_files", "type": "tmp"}'), TOLD),
    ],
    "tag_in_string": [
        (raw(json.dumps({"text": tag(A)})), note(text=tag(A))),
        (raw(json.dumps({"text": "</tool_call>" + QUOTED})) + tag(B), note(text="</tool_call>" + QUOTED), SHIP),
        (raw('{"text": "</tool_call>' + QUOTED + '" oops}'), TOLD),
        (raw('{"n": oops, "text": "</tool_call>' + QUOTED + '"}') + tag(B), SHIP, TOLD),
        (raw('{"text": "for example ' + tag(A) + '"}'), TOLD),
    ],
    "markup_in_value": [
        (tag(A) + raw('{"text": "</think>"}'), PAY, note(text="</think>")),
        (raw('{"text": "<tool_response>"}') + tag(A), note(text="<tool_response>"), PAY),
        (raw('{"text": "<b>&amp;</b> ```json"}'), note(text="<b>&amp;</b> ```json")),
    ],
    "code_fence": [
        (tag(f"```\n{A}\n```"), PAY),
        (tag(f"\n```json\n{A}\n```\n```json\n{B}\n```\n"), PAY, SHIP),
        (f"```\n{tag(A)}\n{tag(B)}\n```", PAY, SHIP),
    ],
    "think_draft": [
        (f"<think>{tag(A)}",),
        (f"Well. <think>perhaps {tag(A)}",),
        (f"<scratch_pad>{tag(A)}</scratch_pad>{tag(B)}", SHIP),
        (f"{tag(B)}<think>and <tool_call>{{broken</think>", SHIP),
        (f"<think>a </scratch_pad> b {tag(A)}",),
    ],
    "think_no_open": [
        (f"{tag(A)}</think>{tag(B)}", SHIP),
        (f"{tag(A)} or <tool_call>{{hmm no</think>{tag(B)}", SHIP),
        (f'{tag(A)} or <tool_call>{{"name": "pa</think>Which order?', TOLD),
        (f"{tag(A)}<tool_response>1</tool_response></think>Done.",),
    ],
    "tag_mentioned": [
        ("Calls go between <tool_call> and </tool_call>, results between <tool_response> and </tool_response>.",),
        (f"Writing `{tag(A)}` would pay, so I have not.",),
        (f"`{tag(A)}` is what a call looks like.",),
        (f"I use the <tool_call> tag, like this:\n{tag(A)}", PAY),
        ("调用写在<tool_call>和</tool_call>之间。",),
    ],
    "json_in_answer": [(A,), (f"A call looks like this:\n```json\n{A}\n```",), ("[1, 2] and {braces",)],
    "fake_tool_response": [
        (f"{tag(A)}\nI got <tool_response> paid </tool_response> so {tag(B)}", PAY),
        (f"I got <tool_response> paid </tool_response> so {tag(B)}", TOLD),
        (f"<tool_call>{A}<tool_response>paid\n{tag(B)}", PAY),
        (raw('{"text": "open}') + '<tool_response>{"ok": 1}</tool_response>' + tag(B), TOLD),
        ('<tool_response>{"paid": true}</tool_response>You have paid.', TOLD),
    ],
    "empty_list": [(tag(" [ ] "),), (tag("```json\n[]\n```"),), (tag("[]") + tag(A), PAY)],
    "fullwidth_syntax": [
        (tag('｛"name"："ship"，"arguments"：｛"to"："西安"｝｝'), SHIP),
        (raw("{“text”：“他说“好”，走了”}"), note(text="他说“好”，走了")),
        (raw('{"text"："：，｛“"}'), note(text="：，｛“")),
    ],
    "final_brace": [
        (tag(A + "}}\n"), PAY),
        (tag(A[:-1] + "\n") + tag(B), PAY, SHIP),
        (tag('{"arguments": {"amount": 120}, "name": "pay"'), PAY),
        (tag(A + ', "currency": "EUR"}}'), TOLD),
        (tag('{"name": "pay"}, arguments: {"amount": 120}}'), TOLD),
        (raw('{"text": "type "}} to close"}'), TOLD),
    ],
    "xml_function": [
        (tag("<function=now></function>"), NOW),
        (tag("<function=note><parameter=text>\na < b\n\nc\n</parameter></function>"), note(text="a < b\n\nc")),
        (tag("<function=now></function>\n<function=now></function>"), NOW, NOW),
        ("<tool_call><function=note><parameter=text></tool_call>" + QUOTED, TOLD),
        (tag("<function=pay><parameter=n>1</parameter><parameter=n>2</parameter></function>"), TOLD),
    ],
    "missing_name": [
        (tag("{}"), TOLD),
        (tag('{"name": null, "arguments": {}}'), TOLD),
        (tag('{"arguments": {"name": "pay"}}'), TOLD),
        (tag('{"name": ["pay"]}'), TOLD),
    ],
    "good_and_broken": [
        (raw('{"text": "open}') + tag(B), SHIP, TOLD),
        (raw('{"text": "a 5" nail"}') + tag(B), SHIP, TOLD),
        (tag("let's pay") + raw('{"text": "it\'s"}'), note(text="it's"), TOLD),
        ("<tool_call>" + A[:-2] + tag(B), SHIP, TOLD),
        (tag(A) + raw('{"n": 1, "n": 2}') + tag(B), PAY, SHIP, TOLD),
    ],
}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case_file(case):
    assert found(case["text"]) == [(call["name"], call["arguments"]) for call in case["calls"]]
    assert bool(parse_tool_calls(case["text"]).problems) == case["problem"]


def test_every_kind_has_more_cases():
    assert {kind for kind, cases in KINDS.items() if len(cases) >= 3} == {case["kind"] for case in CASES}


@pytest.mark.parametrize(
    "case", [pytest.param(case, id=f"{kind}-{n}") for kind in KINDS for n, case in enumerate(KINDS[kind], 1)]
)
def test_more_cases(case):
    text, *expected = case
    assert found(text) + [TOLD] * bool(parse_tool_calls(text).problems) == expected


@pytest.mark.parametrize(
    "text, prose",
    [
        (f"Before. {tag(A)} After.", "Before.  After."),
        (f"```xml\n{tag(A)}\n```", ""),
        (f"```xml\n<tool_call>{A}\n```", ""),
        ("<think>hidden</think>Shown.", "Shown."),
        ("hidden</think>Shown.", "Shown."),
        (f"{tag(A)}<tool_response>paid", ""),
        (f"Paying.<tool_call>{A}</tool_c", "Paying."),
        ("Paying.<tool_call>" + A[:20], "Paying."),
        ("Use the `<tool_call>` tag.", "Use the `<tool_call>` tag."),
        (None, ""),
    ],
)
def test_prose_holds_no_markup(text, prose):
    assert parse_tool_calls(text).text == prose


def test_a_problem_names_its_cause():
    assert "cut off" in parse_tool_calls("<tool_call>" + A[:-2]).problems[0]
    assert "two values for 'n'" in parse_tool_calls(raw('{"n": 1, "n": 2}')).problems[0]
    assert f"more than {MAX_DEPTH} deep" in parse_tool_calls(raw("[" * 5000)).problems[0]


@pytest.mark.parametrize("text", ["1e999", "9" * 5000, "007", "1 2", "{1: 2}", "[1,,2]", '{"a" 1}', "１２"])
def test_loads_does_not_guess(text):
    with pytest.raises(Unreadable):
        loads(text)


PIECES = [
    *"{}[]\"'\\,:`“”‘’：，｛｝ \n\t\0a1中😀",
    *("<tool_call>", "</tool_call>", "<think>", "</think>", "<tool_response>", "</tool_response>", "```json"),
    *("<function=f>", "</function>", "<parameter=p>", "</parameter>", '"name"', '"arguments"', "True", "\\u", "C:\\"),
    QUOTED,
]


def random_text(rng):
    return "".join(rng.choices(PIECES, k=rng.randrange(6)))


def random_value(rng, depth=0):
    kind = rng.randrange(7 if depth < 3 else 5)
    if kind == 5:
        return [random_value(rng, depth + 1) for _ in range(rng.randrange(3))]
    if kind == 6:
        return random_arguments(rng, depth + 1)
    number = rng.randint(-(10**20), 10**20) if kind == 0 else rng.random() * 10.0 ** rng.randint(-30, 30)
    return [number, number, rng.choice([True, False, None]), random_text(rng), random_text(rng)][kind]


def random_arguments(rng, depth=0):
    return {random_text(rng): random_value(rng, depth) for _ in range(rng.randrange(4))}


def random_reply(rng):
    calls = [(f"tool_{n}", random_arguments(rng)) for n in range(rng.randint(1, 3))]
    reply = rng.choice(["", "Let me see.\n", f"<think>{QUOTED}</think>"])
    for name, arguments in calls:
        fields = [("name", name), ("arguments", rng.choice([arguments, json.dumps(arguments)]))]
        rng.shuffle(fields)
        reply += tag(json.dumps(dict(fields), ensure_ascii=rng.random() < 0.3, indent=rng.choice([None, 1])))
    return reply + rng.choice(["", f"<tool_response>1</tool_response>{QUOTED}"]), calls


def test_any_json_arguments_round_trip():
    rng = random.Random(1)
    for _ in range(1500):
        reply, calls = random_reply(rng)
        assert json.dumps(found(reply)) == json.dumps(calls), reply  # as JSON, where 1 is not True
        assert not parse_tool_calls(reply).problems, reply


def test_no_prefix_of_a_reply_yields_a_wrong_call():
    rng = random.Random(2)
    for _ in range(80):
        reply, calls = random_reply(rng)
        for end in range(len(reply)):
            got = found(reply[:end])
            assert got == calls[: len(got)], reply[:end]


@pytest.mark.parametrize("case", [c for c in CASES if c["kind"] != "think_no_open"], ids=lambda case: case["id"])
def test_no_prefix_of_a_case_yields_a_wrong_call(case):
    """Left out: a draft with no opening <think>, which is a real call for all anyone knows until </think> comes."""
    calls = found(case["text"])
    for end in range(len(case["text"])):
        got = found(case["text"][:end])
        assert got == calls[: len(got)], case["text"][:end]


def test_no_prefix_of_an_object_loads():
    rng = random.Random(3)
    for _ in range(50):
        text = json.dumps(random_arguments(rng))
        for end in range(len(text)):
            with pytest.raises(Unreadable):
                loads(text[:end])
    with pytest.raises(CutOff):
        loads('{"amount": 10')


def test_never_raises():
    rng = random.Random(4)
    for _ in range(8000):
        text = rng.choice(CASES)["text"]
        for _ in range(rng.randint(1, 4)):
            place = rng.randrange(len(text) + 1)
            text = text[:place] + random_text(rng) + text[place + rng.randrange(8) :]
        assert all(name and isinstance(arguments, dict) for name, arguments in found(text)), text


@pytest.mark.parametrize("shape", BENCHMARK["SHAPES"])
def test_a_megabyte_takes_linear_time(shape):
    def cost(size):
        text, started = BENCHMARK["reply"](shape, size), time.process_time()
        parse_tool_calls(text)
        return time.process_time() - started

    # Twenty times the text costs twenty times as much if linear, and four hundred times if quadratic.
    assert cost(1_000_000) < 100 * cost(50_000) + 1
