import hashlib
import json
import os
import random
import re
import shutil
import subprocess
import sys
import unicodedata
from pathlib import Path

import pypdf
import pytest
from reportlab.pdfgen.canvas import Canvas

from hermes_course import Agent, CourseError, ToolError, scripted, tool
from hermes_course.models.script import call
from hermes_course.paths import DATA
from hermes_course.toolbox import ocr
from hermes_course.toolbox.pdf import confine, page_numbers, read_pages, spell_pages
from hermes_course.toolbox.pipeline import PdfPipeline, pdf_tools, read_pdf, summarize_text

REPORTS = DATA / "reports"
ANNUAL = REPORTS / "annual_report.pdf"
CORPUS = Path(os.environ["HERMES_PDF_CORPUS"]) if os.environ.get("HERMES_PDF_CORPUS") else None
MANIFEST = json.loads((CORPUS / "manifest.json").read_bytes())["files"] if CORPUS else []
needs_ocr = pytest.mark.skipif(not ocr.installed(), reason="needs the ocr extra")


def make(path, *texts):
    canvas = Canvas(str(path))
    for text in texts:
        canvas.drawString(50, 700, text)
        canvas.showPage()
    canvas.save()
    return Path(path)


def join(path, *files):
    writer = pypdf.PdfWriter()
    for file in files:
        writer.append(file, pages=[0])
    writer.write(path)
    return path


def failure(*arguments, **options):
    with pytest.raises(ToolError) as caught:
        read_pages(*arguments, **options)
    assert isinstance(caught.value, CourseError)
    return caught.value


@pytest.fixture
def fake_ocr(monkeypatch):
    """The pages that were sent to OCR."""
    seen = []
    monkeypatch.setattr(ocr, "installed", lambda: True)
    monkeypatch.setattr(ocr, "read_picture", lambda path, number, password: seen.append(number) or "Words in a picture")
    return seen


def test_every_page_is_read_unless_some_are_named():
    assert [(page.number, page.ocr) for page in read_pages(ANNUAL)] == [(n, False) for n in range(1, 6)]
    for pages in ("2-3", [3, 2, 2], range(2, 4), " 2, 3"):
        assert [page.number for page in read_pages(str(ANNUAL), pages)] == [2, 3]
    assert "Bank loans" in read_pages(ANNUAL, 5)[0].text
    assert "8,642,310.55 7,215,480.20" in read_pages(REPORTS / "quarterly_zh.pdf")[0].text


@pytest.mark.parametrize("pages", [0, -1, 6, [], "", "3-1", "1-999999999", "all", [1.5], True, range(1, 10**12)])
def test_bad_pages_name_the_page_count(pages):
    error = failure(ANNUAL, pages)
    assert error.type == "bad_pages" and "5 pages" in error.message


def test_page_lists_survive_spelling():
    rng = random.Random(1)
    for _ in range(200):
        numbers = sorted(rng.sample(range(1, 21), rng.randint(1, 20)))
        assert page_numbers(spell_pages(numbers), 20) == numbers


def test_each_failure_has_its_own_type():
    Path("notes.pdf").write_text("hello", encoding="utf-8")
    Path("cut.pdf").write_bytes(ANNUAL.read_bytes()[:900])
    errors = [*map(failure, ["gone.pdf", "notes.pdf", "cut.pdf", REPORTS / "locked.pdf"])]
    errors.append(failure(REPORTS / "locked.pdf", password="guess"))
    assert [error.type for error in errors] == ["not_found", "not_pdf", "damaged", "locked", "wrong_password"]
    assert "1,850.0" in read_pages(REPORTS / "locked.pdf", password="hermes")[0].text


def test_corrupted_files_give_pages_or_a_named_error(fake_ocr):
    rng, kinds = random.Random(2), set()
    for number in range(40):
        data = bytearray(ANNUAL.read_bytes())
        start = rng.randrange(len(data))
        data[start : start + rng.choice([20, 3000])] = rng.randbytes(20)
        Path(f"{number}.pdf").write_bytes(data)
        kinds.add((pdf_tools(".")[0].run({"path": f"{number}.pdf"}).error or {}).get("type"))
    assert {None, "damaged"} <= kinds <= {None, "damaged", "not_pdf", "bad_pages"}


def test_aes_with_only_an_owner_password_just_opens():
    writer = pypdf.PdfWriter(clone_from=ANNUAL)
    writer.encrypt("", "owner", algorithm="AES-256")
    writer.write("aes.pdf")
    assert "18,426.5" in read_pages("aes.pdf", 1)[0].text
    assert "18,426.5" in read_pages("aes.pdf", 1, password="not needed")[0].text


def test_three_pages_of_two_thousand_extract_three(monkeypatch):
    make("long.pdf", *(f"Page {n}" for n in range(1, 2001)))
    extract, seen = pypdf.PageObject.extract_text, []
    monkeypatch.setattr(pypdf.PageObject, "extract_text", lambda *a, **k: seen.append(1) or extract(*a, **k))
    assert [page.text.strip() for page in read_pages("long.pdf", "1,1000,2000")] == ["Page 1", "Page 1000", "Page 2000"]
    assert len(seen) == 3


def test_only_scanned_and_garbled_pages_go_to_ocr_and_only_once(fake_ocr):
    join("mixed.pdf", ANNUAL, REPORTS / "scan.pdf", make("g.pdf", "/0 /1/2/3 /4/i255/5"), make("blank.pdf", ""))
    for _ in range(2):
        assert [page.ocr for page in read_pages("mixed.pdf")] == [False, True, True, False]
    assert fake_ocr == [2, 3]


def test_a_scan_with_a_stamped_header_goes_to_ocr(fake_ocr):
    writer = pypdf.PdfWriter(clone_from=make("stamp.pdf", "Page 1"))
    writer.pages[0].merge_page(pypdf.PdfReader(REPORTS / "scan.pdf").pages[0])
    writer.write("stamped.pdf")
    assert read_pages("stamped.pdf")[0].text == "Words in a picture"


def test_without_ocr_the_message_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(ocr, "installed", lambda: False)
    error = failure(REPORTS / "scan.pdf")
    assert error.type == "needs_ocr" and "[ocr]" in error.message
    with pytest.warns(UserWarning, match=r"Page 2: .*\[ocr\]"):
        first, second = read_pages(join("mixed.pdf", ANNUAL, REPORTS / "scan.pdf"))
    assert "18,426.5" in first.text and second.problem
    read, summarize = pdf_tools(".")
    assert read("mixed.pdf")["unread"].startswith("2: ")
    assert "Could not read pages 2" in summarize("mixed.pdf#1-2", "revenue")


def test_garbage_is_told_from_text():
    jumble = "".join(map(chr, range(0x300, 0x1300, 17)))
    bad = ["/0 /1/2/3/4", "(cid:3)(cid:9)", "7KH\x03\x14\x15\x03FRP", "\ufffd\ufffda", "!\"#$%&'()*+,!#;<=>?@", jumble]
    good = [
        "12/31/2022 12/31/2021 1/2/23",
        "营业收入 5",
        "売上はカードで Visa",
        "Выручка 5",
        "\uf0b7 A bullet point",
        "",
        "a" + "." * 90,
    ]
    assert [*map(ocr.is_garbled, bad + good)] == [True] * len(bad) + [False] * len(good)


@needs_ocr
def test_real_ocr_reads_an_upside_down_scan_without_the_network():
    writer = pypdf.PdfWriter(clone_from=REPORTS / "scan.pdf")
    writer.pages[0].rotate(180)
    writer.write("turned.pdf")
    code = (
        "import socket; socket.socket.connect = socket.getaddrinfo = None\n"
        "from hermes_course.toolbox.pdf import read_pages\n"
        "print(read_pages('turned.pdf'))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=600)
    assert "Revenue 1,264.8 1,107.3" in done.stdout and "ocr=True" in done.stdout, done.stderr


def test_tools_keep_to_their_folders(tmp_path):
    for name in ("docs", "docs-private"):
        (tmp_path / name).mkdir()
        make(tmp_path / name / "a.pdf", f"Rent 10 in {name}")
    read, summarize = pdf_tools(tmp_path / "docs")
    for path in ("a.pdf", "docs/a.pdf", str(tmp_path / "docs/a.pdf")):
        assert read(path)["pages"] == "1 of 1"
    for path in ("../docs-private/a.pdf", str(tmp_path / "docs-private/a.pdf"), "../gone.pdf", "a\0.pdf", str(ANNUAL)):
        assert read.run({"path": path}).error["type"] == "not_allowed"
        assert summarize.run({"handle": f"{path}#1", "focus": "rent"}).error["type"] == "not_allowed"
    assert read.run({"path": "x" * 300}).error["type"] == "not_found"


@pytest.mark.skipif(os.name == "nt", reason="making links needs a privilege")
def test_links_do_not_lead_out(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/link.pdf").symlink_to(make(tmp_path / "secret.pdf", "Secret"))
    (tmp_path / "docs/up").symlink_to(tmp_path)
    for path in ("link.pdf", "up/secret.pdf"):
        assert pdf_tools("docs")[0].run({"path": path}).error["type"] == "not_allowed"


@pytest.mark.parametrize("timeout", [None, 60])
def test_read_pages_is_confined_while_an_agent_runs(tmp_path, timeout):
    secret = str(make(tmp_path / "secret.pdf", "Secret"))
    reader = tool(lambda path: read_pages(path, 1)[0].text, name="read", timeout=timeout)
    replies = scripted(call("read", path=secret), call("read", path="annual_report.pdf"), "Done.")
    refused, allowed = (step for step in Agent(*replies, tools=[reader]).run("Read.").steps if step.kind == "tool")
    assert refused.error["type"] == "not_allowed" and "18,426.5" in allowed.tool_result
    assert "Secret" in read_pages(secret)[0].text


def test_the_learners_reports_come_before_the_bundled_ones(tmp_path):
    (tmp_path / "data/reports").mkdir(parents=True)
    assert confine("annual_report.pdf") == ANNUAL.resolve()
    assert confine(ANNUAL.name) != Path(shutil.copy(ANNUAL, "data/reports")).resolve() == confine(ANNUAL.name)


def test_the_tool_states_its_coverage_and_returns_no_text():
    assert read_pdf("annual_report.pdf", "1-3") == {"handle": "annual_report.pdf#1-3", "pages": "1-3 of 5"}
    assert summarize_text.run({"handle": "doc1", "focus": "revenue"}).error["type"] == "bad_handle"


def test_the_password_stays_out_of_the_trace():
    pipeline = PdfPipeline(*scripted("1,850.0 + 240.5"), REPORTS / "locked.pdf", password="hermes")
    trace = pipeline.run("Add the assembly line and training.")
    assert "= 2090.5" in trace.answer and "hermes" not in trace.model_dump_json()


def test_the_script_makes_the_bundled_reports(tmp_path):
    script, made = REPORTS / "make_reports.py", []
    for folder in (tmp_path / "a", tmp_path / "b"):
        folder.mkdir()
        subprocess.run([sys.executable, script, folder], check=True, timeout=300)
        made.append({file.name: hashlib.sha256(file.read_bytes()).digest() for file in folder.iterdir()})
    assert made[0] == made[1] and set(made[0]) == {file.name for file in REPORTS.glob("*.pdf")}
    for name in set(made[0]) - {"scan.pdf"}:  # another reportlab may give other bytes, but the same text
        assert read_pages(tmp_path / "a" / name, password="hermes") == read_pages(REPORTS / name, password="hermes")


def squash(text):
    return "".join(unicodedata.normalize("NFKC", text).split())


@pytest.mark.skipif(not CORPUS, reason="set HERMES_PDF_CORPUS")
@pytest.mark.parametrize("entry", MANIFEST, ids=lambda entry: entry["file"])
def test_other_peoples_files(entry):
    path, scanned = CORPUS / entry["file"], entry["expect"] == "needs OCR"
    if scanned and not ocr.installed():
        pytest.skip("needs the ocr extra")
    if entry["expect"] == "needs password":
        assert failure(path).type == "locked"
    for number, strings in entry["must_contain"].items():
        (page,) = read_pages(path, [int(number)], entry.get("password"))
        assert page.ocr == scanned
        assert [text for text in strings if squash(text) not in squash(page.text)] == []
        for row in entry.get("same_line", {}).get(number, []):
            pattern = ".*".join(re.escape(squash(text)) for text in row)
            assert any(len(line) <= 250 and re.search(pattern, line) for line in map(squash, page.text.splitlines()))
