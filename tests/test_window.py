import copy
import random
import re

import pytest

from hermes_course import Agent, Conversation, scripted, tool
from hermes_course.models.script import call
from hermes_course.window import clip, estimate_tokens, fit, pieces


def turn(number, *results):
    function = {"name": "look", "arguments": "{}"}
    calls = [{"id": f"c{number}_{i}", "type": "function", "function": function} for i in range(len(results))]
    return [
        {"role": "user", "content": f"question {number}"},
        *([{"role": "assistant", "content": "", "tool_calls": calls}] if calls else []),
        *({"role": "tool", "tool_call_id": c["id"], "content": text} for c, text in zip(calls, results, strict=True)),
        {"role": "assistant", "content": "answer"},
    ]


def test_digits_and_chinese_cost_more_than_letters():
    assert estimate_tokens("a" * 100) < estimate_tokens("1" * 100) < estimate_tokens("茶" * 100)


@pytest.mark.parametrize("tokens", range(1, 40))
def test_clip_never_leaves_part_of_a_number_and_counts_what_is_missing(tokens):
    text = "paid 12,500.75 " * 20
    kept, missing = re.fullmatch(r"(?s)(.*)\n\[(\d+) more characters left out\]", clip(text, tokens)).groups()
    assert len(kept) + int(missing) == len(text) and estimate_tokens(kept) <= tokens
    assert set(re.findall(r"\d[\d,.]*", kept)) <= {"12,500.75"}


def test_pieces_lose_nothing_and_split_no_value():
    chance, values = random.Random(7), ["AB-20931", "$1,299.50", "me@example.com", "三千五百元"]
    for _ in range(100):
        parts = chance.choices([*values, "word", "订单已经发货", "end.", "{},"], k=chance.randrange(150))
        text = "".join(part + chance.choice([" ", " ", " ", ", ", "\n", "。"]) for part in parts)
        found = pieces(text, 30)
        assert "".join(found) == text and max(map(estimate_tokens, found)) <= 30
        assert all(sum(piece.count(value) for piece in found) == text.count(value) for value in values)


def test_fit_keeps_whole_turns_and_the_question_and_changes_nothing():
    chance = random.Random(7)
    for _ in range(100):
        turns = [turn(n, *("row " * chance.choice([1, 50, 2000]) for _ in range(n % 3))) for n in range(8)]
        history, budget = sum(turns[: chance.randrange(1, 9)], []), chance.randrange(400, 3000)
        before = copy.deepcopy(history)
        fitted = fit(history, budget)
        assert history == before and estimate_tokens(fitted) <= budget * 1.05
        assert fitted[0]["role"] == "user"
        assert [m | {"content": ""} for m in fitted] == [m | {"content": ""} for m in history[-len(fitted) :]]


def test_a_parser_complaint_is_not_mistaken_for_the_question():
    history = [*turn(1), {"role": "user", "content": "<tool_response>\nbad call\n</tool_response>"}]
    assert fit(history, 1)[0]["content"] == "question 1"


@pytest.mark.parametrize("protocol", ["native", "tags"])
def test_5000_rows_are_clipped_without_pushing_out_the_turn_before(protocol):
    @tool(read_only=True)
    def rows() -> str:
        """List the rows."""
        return "\n".join(f"E-{number},shipped" for number in range(5000))

    requests, conversation = [], Conversation(turn(1))
    agent = Agent(*scripted(call("rows"), "Done.", requests=requests), [rows], window=1500, protocol=protocol)
    trace = agent.run("List them.", conversation=conversation)
    assert estimate_tokens(requests[-1]) < 1500
    assert all(text in str(requests[-1]) for text in ("question 1", "List them.", "E-0,", "characters left out"))
    assert [step.name for step in trace.steps if step.kind == "memory"] == ["trim"]
    assert "E-4999" in conversation.messages[-2]["content"]
