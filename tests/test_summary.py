"""The summary by focus, and the pipeline that is built on it."""

import random

import pytest
from test_pdf import ANNUAL, CORPUS, MANIFEST, REPORTS

from hermes_course import ToolError, connect, scripted
from hermes_course.figures import unsupported
from hermes_course.toolbox import ocr
from hermes_course.toolbox.pdf import Page, read_pages
from hermes_course.toolbox.pipeline import PdfPipeline, split_pages, trace_figures
from hermes_course.toolbox.summary import summarize
from hermes_course.window import estimate_tokens

QUESTION = "Add the revenue figures on the first three pages."
RIGHT = "18,426.5 + 12,973.2 + 7,308.9"


def excerpts(text, focus):
    return summarize([Page(1, text)], focus).excerpts


def test_the_focus_decides_and_look_alike_rows_stay_out():
    pages = read_pages(ANNUAL)
    revenue, loans = summarize(pages, "revenue"), summarize(pages, "bank loans")
    assert (revenue.pages, loans.pages) == ([1, 2, 3], [5])
    assert not unsupported(RIGHT, [revenue.excerpts]) and "Deferred" not in revenue.excerpts
    assert "(in thousands of dollars)" in revenue.excerpts
    assert "Searched pages 1-5. Kept 3 of" in revenue.left_out


def test_a_row_on_the_last_of_many_pages_is_found():
    pages = [Page(n, "The company discussed its revenue at some length this year.\n" * 9) for n in range(1, 500)]
    summary = summarize([*pages, Page(500, "2031 2030\nTotal revenue 712 698")], "total revenue")
    assert summary.pages == [500] and "2031: 712 | 2030: 698" in summary.excerpts


def test_what_does_not_fit_is_declared():
    summary = summarize([Page(n, "Rent 500") for n in range(1, 101)], "rent", tokens=100)
    kept = len(summary.pages)
    assert kept > 1 and estimate_tokens(summary.excerpts) <= 100
    assert f"No room for {100 - kept} more that match, on pages {kept + 1}-100." in summary.left_out


def test_a_huge_line_is_not_copied_onto_every_row():
    assert excerpts("2020 " * 4000 + "\nFees 1 2", "fees") == "[page 1]\nFees 1 2"


def test_no_match_and_no_focus_say_so():
    summary = summarize(read_pages(ANNUAL), "dividends")
    assert not summary.excerpts and "none matches" in str(summary)
    for focus in ("", "the", "rent " * 1000):
        with pytest.raises(ToolError, match="focus"):
            summarize([], focus)


@pytest.mark.parametrize(
    ("table", "wanted"),
    [
        ("May 1,\n2031\nMay 2,\n2030\nFees $ 12 $ (34)", "Fees | May 1, 2031: $12 | May 2, 2030: -34"),
        ("Three Months Nine Months\n2031 2030 2031 2030\nFees 1 2 3 4", "Three Months 2030: 2 | Nine Months 2031: 3"),
        ("2031 2030\nFees 3 ........ 10 20", "Fees 3 | 2031: 10 | 2030: 20"),
        ("2031 2030\nIncome:\nRent 1 2\nOther income:\nFees 5 6", "Other income: Fees | 2031: 5 | 2030: 6"),
        ("2031 2030\nFees paid to the members of\nthe board\n10 20", "members of the board | 2031: 10"),
        ("North South West\nFees 1 2 3", "North South West\nFees 1 2 3"),
        ("2031 2030\nFees 7 10 20", "2031 2030\nFees 7 10 20"),  # three figures for two names: no guess
    ],
)
def test_rows_keep_their_header(table, wanted):
    assert wanted in excerpts(table, "fees")


def test_a_wide_table_keeps_the_years_asked_for():
    table = " ".join(map(str, range(2020, 2032))) + "\nFees " + " ".join(map(str, range(100, 112)))
    summary = summarize([Page(1, table)], "fees in 2027 and 2028")
    assert "2027: 107 | 2028: 108" in summary.excerpts and "2020" not in summary.excerpts
    assert "other years" in summary.left_out


def test_two_subjects_sentences_and_chinese():
    pages = read_pages(ANNUAL)
    assert not unsupported("5,214.7 402.7", [summarize(pages, "cash and research spending").excerpts])
    assert not unsupported("148 121 64", [summarize(pages, "people employed").excerpts])
    chinese = summarize(read_pages(REPORTS / "quarterly_zh.pdf"), "上年同期的营业收入是多少").excerpts
    assert "上年同期: 7,215,480.20" in chinese and "营业外" not in chinese


def test_any_text_fits_and_gains_no_figure():
    rng = random.Random(3)
    words = [
        "rent",
        "Total",
        "2031",
        "1,200.5",
        "(34)",
        "$",
        "%",
        "—",
        ".....",
        "\n",
        "\n",
        "收入",
        "Years",
        "[page 9]",
        ":",
    ]
    for _ in range(300):
        text = " ".join(rng.choices(words, k=rng.randrange(120)))
        summary = summarize([Page(1, text)], "rent 收入", tokens=1000)
        assert not unsupported(summary.excerpts, [text, "1"]) and "[page 9" not in summary.excerpts
        assert estimate_tokens(summary.excerpts) <= 1000


@pytest.mark.skipif(not CORPUS, reason="set HERMES_PDF_CORPUS")
@pytest.mark.parametrize("entry", [entry for entry in MANIFEST if "sum" in entry], ids=lambda entry: entry["file"])
def test_real_reports_keep_both_figures(entry):
    if "ocr_pages" in entry and not ocr.installed():
        pytest.skip("needs the ocr extra")
    task = entry["sum"]
    summary = summarize(read_pages(CORPUS / entry["file"], entry.get("ocr_pages")), task["question"])
    assert task["page"] in summary.pages and estimate_tokens(str(summary)) < 500
    assert len(trace_figures(" + ".join(task["operands"]), summary.excerpts, "")) == 2


def test_the_course_models_recorded_reply_gives_the_exact_sum(monkeypatch):
    monkeypatch.setenv("HERMES_REPLIES", "replay")
    trace = PdfPipeline(*connect(), ANNUAL).run(QUESTION)
    assert [call["name"] for call in trace.calls] == ["read_pdf", "summarize_text", "calculator"]
    assert "= 38708.6\n" in trace.answer and "7,308.9 (page 3). Units: in thousands of dollars" in trace.answer


def test_the_request_is_plain_and_the_models_own_result_is_dropped():
    requests = []
    trace = PdfPipeline(*scripted(f"{RIGHT} = 1", requests=requests), ANNUAL).run(QUESTION)
    assert set(requests[0]) == {"model", "messages"} and trace.answer.startswith(f"{RIGHT} = 38708.6")


@pytest.mark.parametrize("first", ["18,462.5 + 7,308.9", "18,426.5", "2025 + 2025", "18,426.5 +", "It is a lot", ""])
def test_a_bad_expression_is_sent_back(first):
    requests = []
    trace = PdfPipeline(*scripted(first, RIGHT, requests=requests), ANNUAL).run(QUESTION)
    fault = next(step.error for step in trace.steps if step.error)
    assert "= 38708.6" in trace.answer and fault["message"] in requests[1]["messages"][-1]["content"]


CUT = {"choices": [{"message": {"content": "18,426.5 + 12,973.2"}, "finish_reason": "length"}]}


@pytest.mark.parametrize(
    ("reply", "path", "question", "reason"),
    [("1 + 1", ANNUAL, QUESTION, "max_steps"), (CUT, ANNUAL, QUESTION, "cut_off"),
     (401, ANNUAL, QUESTION, "model_error"), ("NONE", ANNUAL, QUESTION, "not_found"),
     (RIGHT, ANNUAL, "Add the dividends.", "not_found"),
     (RIGHT, "gone.pdf", QUESTION, "tool_failed")],
)  # fmt: skip
def test_every_failure_has_a_named_stop_and_no_sum(reply, path, question, reason):
    trace = PdfPipeline(*scripted(reply, repeat=True), path).run(question)
    assert trace.stop_reason == reason and trace.answer.startswith("I could not finish.")
    assert "calculator" not in [call["name"] for call in trace.calls]


def test_signs_constants_and_figures_from_the_question():
    text = "[page 2] Costs\nInterest | 2031: -34 | 2030: 60\nTax (12) 7.5"
    assert trace_figures("(-34 + 60) / 2", text, "") == ["34 (page 2)", "60 (page 2)"]
    assert trace_figures("60 * 1.13", text, "times 1.13") == ["60 (page 2)", "1.13 (the question)"]
    for expression in ("34 + 60", "(12) + 7.5", "60 + 2", "60 * 1.13", "2031 + 2030"):
        with pytest.raises(ToolError):
            trace_figures(expression, text, "for 2031 and 2030")


@pytest.mark.parametrize(
    ("question", "pages"),
    [(QUESTION, "1-3"), ("the first 12 pages", "1-12"), ("on the first page", "1-1"), ("把前三页的收入相加", "1-3"),
     ("pages 2 to 4", "2-4"), ("pages 1, 3 and 5", "1,3,5"), ("page 2 and page 7", "2,7"), ("第2到4页", "2-4"),
     ("第2页到第4页", "2-4"), ("from page 2 to page 4", "2-4"), ("the first few pages", ""), ("in 2031", "")],
)  # fmt: skip
def test_pages_named_in_a_question(question, pages):
    assert split_pages(question)[0] == pages
