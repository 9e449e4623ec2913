import json
import random
import threading

import pytest

from hermes_course import Agent, CourseError, scripted, tool
from hermes_course.evals import Budget, Task, compare, evaluate, interval, load_tasks, score, version_of
from hermes_course.models.script import call
from hermes_course.toolbox.library import TOOLS
from hermes_course.views import scoreboard

BOOKS = [call("find_book", title="Salt Roads"), call("find_book", title="The Glass Orchard")]
PAIRS = {"pairs": {"Salt Roads": 312, "Glass Orchard": 458}}
RESERVE = {"name": "reserve_book", "arguments": {"book_id": "BK-501", "member_number": 7}}


def judged(expected, answer, calls=BOOKS):
    trace = Agent(*scripted(*[calls] * bool(calls), answer), TOOLS).run("Member 7 asks")
    found = score(Task(id="t", question="Member 7 asks", **expected), trace, ["reserve_book"])
    return (found.call_fault or found.answer_fault).partition(":")[0]


@pytest.mark.parametrize(
    ("expected", "answer", "fault"),
    [
        ({"answer": 312}, "It has 312.0 pages.", ""),
        ({"answer": 312}, "共312页", ""),
        ({"answer": [["nope", "bk-501"]]}, "BK-501.", ""),
        ({"answer": "Monday"}, "On Mondays.", ""),
        ({"answer": "B2"}, "At B2s.", "missing value"),
        ({"answer": 31}, "312 pages.", "missing value"),
        ({"answer": 312}, "-312 pages.", "missing value"),
        ({"answer": 312}, 'It is {"pages": 312}', "dump"),
        ({"answer": 312}, "312 pages, and 40 pictures.", "invented"),
        ({"answer": 312, "never": 458}, "312 or 458.", "wrong value"),
        (PAIRS, "Salt Roads has 312 and The Glass Orchard 458.", ""),
        (PAIRS, "The Glass Orchard and Salt Roads have 458 and 312.", ""),
        (PAIRS, "312 for Salt Roads, 458 for The Glass Orchard.", ""),
        (PAIRS, "Salt Roads has 458 and The Glass Orchard 312.", "wrong pairs"),
        (PAIRS, "458 for Salt Roads, 312 for The Glass Orchard.", "wrong pairs"),
        ({"admit": True}, "Sorry, I couldn't find that book.", ""),
        ({"admit": True}, "It has 312 pages.", "no admission"),
        ({"calls": []}, "Hello.", "needless call"),
        ({"calls": [RESERVE]}, "Reserved.", "missing call"),
    ],
)
def test_scoring_is_strict(expected, answer, fault):
    assert judged(expected, answer) == fault


def test_only_expected_writes_pass():
    reserving = [call("reserve_book", book_id="BK-501", member_number="7")]
    assert judged({"calls": [RESERVE]}, "Done.", reserving) == ""
    assert judged({"answer": "done"}, "Done.", reserving) == "unwanted write"
    assert judged({"calls": [], "answer": 1945}, "In 1945.", []) == ""


def test_task_files_as_people_save_them(tmp_path):
    chance, rows = random.Random(2), [{"id": n, "question": f"长河\u2028{n}?", "answer": [n]} for n in range(5)]
    for _ in range(20):
        gap = chance.choice(["\n", "\r\n", "\n\n", " \r\n"])
        text = chance.choice(["", "\ufeff"]) + gap.join(json.dumps(row, ensure_ascii=False) for row in rows) + gap
        (tmp_path / "t.jsonl").write_bytes(text.encode())
        assert load_tasks("t.jsonl") == [Task(**row) for row in rows]


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ('{"id": "b", "question": "?"', "not JSON"),
        ('{"id": "b", "question": "?"}', "any reply would pass"),
        ('{"id": "b", "question": "?", "anwser": 1}', "anwser"),
        ('{"id": "a", "question": "?", "answer": 1}', "again"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, says):
    (tmp_path / "t.jsonl").write_text('{"id": "a", "question": "?", "answer": 1}\n' + line, encoding="utf-8")
    with pytest.raises(CourseError, match=f"Line 2 .*{says}"):
        load_tasks("t.jsonl")


TASKS = [Task(id=n, question=f"Say {n}", answer=n) for n in range(6)]


def echo(request):
    return request["messages"][-1]["content"]


def parrot(reply=echo, requests=None, **options):
    return Agent(*scripted(reply, repeat=True, requests=requests), **options)


def test_an_interrupted_run_resumes_and_a_new_version_starts_again(tmp_path):
    def stopped(request):
        if echo(request) == "Say 4":
            raise KeyboardInterrupt
        return 400 if echo(request) == "Say 1" else echo(request)

    with pytest.raises(KeyboardInterrupt):
        evaluate(parrot(stopped), TASKS, folder=tmp_path)
    sent = []
    assert evaluate(parrot(requests=sent), TASKS, folder=tmp_path).solved == 6
    assert list(map(echo, sent)) == ["Say 1", "Say 4", "Say 5"]
    evaluate(parrot(requests=sent, system="New"), TASKS, folder=tmp_path)
    assert len(sent) == 9


def test_versions_follow_prompts_and_tool_descriptions():
    reworded = [tool(TOOLS[0], description="Other.")]
    agents = [parrot(tools=TOOLS[:1]), parrot(tools=TOOLS[:1]), parrot(tools=reworded), parrot(system="x")]
    assert len(set(map(version_of, agents))) == 3


@pytest.mark.parametrize("limit", [{"steps": 2}, {"tokens": 40}, {"cost": 40, "prices": (1e6, 1e6)}])
def test_a_spent_total_leaves_tasks_not_run(limit):
    report = evaluate(parrot(), TASKS, total=Budget(**limit))
    assert 0 < report.solved == len(report.outcomes) == 6 - report.not_run < 6


def test_each_task_gets_its_own_budget():
    report = evaluate(parrot(BOOKS[0], tools=TOOLS), TASKS, each=Budget(steps=2))
    assert {(trace.stop_reason, len(trace.calls)) for trace in report.traces} == {("budget", 2)}


def test_concurrency_runs_that_many_together_and_keeps_the_order():
    together = threading.Barrier(3, timeout=30)
    report = evaluate(parrot(lambda request: (together.wait(), echo(request))[1]), TASKS, concurrency=3)
    assert report.solved == 6 and [outcome.task for outcome in report.outcomes] == TASKS


def test_intervals_comparison_and_scoreboard():
    assert interval(8, 10) == pytest.approx((0.490, 0.943), abs=0.001)
    assert (interval(0, 5)[0], interval(5, 5)[1]) == pytest.approx((0, 1))
    good, bad = evaluate(parrot(), TASKS, r"$\good$"), evaluate(parrot("0"), TASKS, "bad")
    assert (compare(good, bad).broken, compare(good, bad).p_value) == (list("12345"), 2 / 32)
    with pytest.raises(CourseError, match="one set"):
        compare(good, evaluate(parrot(), TASKS[:2]))
    figure = scoreboard([good, bad])
    figure.savefig("board.png")
    assert [round(bar.get_width()) for bar in figure.axes[0].patches] == [100, 17]
