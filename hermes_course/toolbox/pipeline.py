"""The PDF tools, and a pipeline that runs them in a fixed order: read, summarise, calculate."""

import re
import unicodedata
from collections.abc import Generator
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..agent import Agent
from ..errors import CourseError, ToolError
from ..figures import figures
from ..protocols import escape, native_request
from ..run import Run, Steps, Stop
from ..tags import Call
from ..tools import Tool, tool
from ..trace import Step
from .calculator import calculator
from .pdf import Page, Pages, confine, locate, read_file, spell_pages
from .summary import summarize

if TYPE_CHECKING:
    from openai import OpenAI

INSTRUCTIONS = (
    "Write one arithmetic expression that answers the question. Copy the figures from the excerpts exactly. "
    "Do not work it out. If the figures are not there, write NONE."
)
EXAMPLES = [  # excerpts, question, reply
    ("[page 7] Fleet\nFuel | May: 1,310.5 | June: 1,422.0 | July: 987.4",
     "Add fuel for May and July.", "1,310.5 + 987.4"),
    ("[page 1] North\nRent 640 3%\n[page 2] South\nRent -75 1%\n[page 4] West\nRent 215 9%",
     "Add the rents.", "640 + -75 + 215"),
]  # fmt: skip

_COUNTS = "one two three four five six seven eight nine ten".split() + list("一二三四五六七八九十")  # noqa: SIM905
_FIRST_PAGES = re.compile(r"(?i)(?: (?:on|in|from) the |\b)first (?:(\w{1,9}) )?pages?\b|前 ?(\d{1,9}|\w) ?页")
_NAMED_PAGES = re.compile(
    r"(?i)\bpages? (\d{1,9}(?: ?(?:-|–|to|through|, and|,|and) ?\d{1,9})*)|第([\d 、到至和-]{1,40})页"
)
_REPEATED_WORD = re.compile(r"(?i)(?:(?<=\d to )|(?<=\d through ))page |页(?=[到至])|(?<=[到至])第(?=\d)")
_UNITS = re.compile(r"in (?:thousands|millions|billions)(?: of \w+)?|单位[:：] ?\w{0,4}元")


def pdf_tools(*folders: str | Path, password: str | None = None, tokens: int = 350, ocr: bool = True) -> list[Tool]:
    """`read_pdf` and `summarize_text`, confined to `folders` (data/reports when none is given).

    The password stays in here: the model never sees it. `tokens` is the size of a summary.
    """

    def load(path: str, pages: str) -> tuple[list[Page], int]:
        return read_file(confine(path, folders), pages.strip() or None, password, use_ocr=ocr)

    def read_pdf(path: str, pages: str = "") -> dict[str, Any]:
        """Call this first, to open a PDF. It returns a handle for summarize_text.

        Args:
            pages: such as "1-3"; leave out for all
        """
        found, total = load(path, pages)
        read = spell_pages(page.number for page in found)
        result = {"handle": f"{path}#{read}", "pages": f"{read} of {total}"}
        if scanned := [page.number for page in found if page.ocr]:
            result["ocr"] = spell_pages(scanned)
        if unread := [page for page in found if page.problem]:
            result["unread"] = f"{spell_pages(page.number for page in unread)}: {unread[0].problem}"
        return result

    def summarize_text(handle: str, focus: str) -> str:
        """Call this after read_pdf, to get the lines about one subject with their page numbers."""
        # A handle only names a file and pages. Nothing is stored, so no conversation can reach another's text.
        path, mark, pages = handle.rpartition("#")
        if not mark:
            raise ToolError("That is not a handle. Call read_pdf and copy the handle it returns.", type="bad_handle")
        return str(summarize(load(path, pages)[0], focus, tokens))

    return [tool(read_pdf, read_only=True), tool(summarize_text, read_only=True)]


read_pdf, summarize_text = pdf_tools()


class PdfPipeline(Agent):
    """Answers a question of arithmetic about one PDF. The model only picks the figures; code does the rest.

    pages: which to read. Left out, it means those that the question names, or else all of them.
    max_steps: how many expressions the model may try. Other options are `Agent`'s.
    """

    def __init__(
        self,
        client: "OpenAI",
        model: str,
        path: str | Path,
        *,
        pages: Pages = None,
        password: str | None = None,
        tokens: int = 350,
        max_steps: int = 3,
        name: str = "pdf_pipeline",
        **options: Any,
    ) -> None:
        file = locate(path).resolve()
        tools = [*pdf_tools(file.parent, password=password, tokens=tokens), calculator]
        super().__init__(client, model, tools, max_steps=max_steps, name=name, **options)
        self.file = file.name  # without its folder, so that the trace is the same on every machine
        self.pages = str(pages) if isinstance(pages, str | int) else "" if pages is None else spell_pages(pages)
        if pages is not None and not self.pages:
            raise CourseError('pages is empty. Name some, such as "1-3", or leave it out.')

    def loop(self, run: Run) -> Steps:
        named, focus = split_pages(run.trace.question)
        opened = yield from self._must(run, "read_pdf", path=self.file, pages=self.pages or named)
        summary = yield from self._must(run, "summarize_text", handle=opened["handle"], focus=focus)
        excerpts, _, left_out = summary.rpartition("\n\n")
        if not excerpts:
            raise Stop("not_found", left_out)

        messages = []
        for text, question, expression in [*EXAMPLES, (excerpts, run.trace.question, None)]:
            messages.append({"role": "user", "content": escape(f"{text}\n\nQuestion: {question}")})
            messages += [{"role": "assistant", "content": expression}] if expression else []
        for _ in range(self.max_steps):
            request = native_request(f"{self.system}\n{INSTRUCTIONS}".strip(), messages, [])
            reply = yield from self.chat.ask(run.trace, request)
            if run.trace.steps[-1].finish_reason == "length":  # 12 + 34 may be the start of 12 + 345
                raise Stop("cut_off", "The reply reached its token limit. Raise max_tokens, or ask for less.")
            expression = reply.text.partition("=")[0].strip("`. \n")  # the model's own result is never used
            if expression.upper() == "NONE":
                raise Stop("not_found", f"The model did not find the figures in the summary. {left_out}")
            try:
                sources = trace_figures(expression, excerpts, focus)
            except ToolError as error:
                fault = {"type": error.type, "message": error.message, "retryable": True}
                yield run.trace.add("error", name="figures", error=fault)
            else:
                result = yield from run.call(Call("calculator", {"expression": expression}))
                if not result.error:  # code writes the answer, because the model miscopies results
                    units = "; ".join(dict.fromkeys(_UNITS.findall(excerpts.lower()))) or "see the page"
                    return f"{expression} = {result.value}\nFigures: {', '.join(sources)}. Units: {units}.\n{left_out}"
                fault = result.error
            messages.append({"role": "assistant", "content": escape(reply.text) or "?"})
            messages.append({"role": "user", "content": escape(f"{fault['message']} Write only the expression.")})
        raise Stop("max_steps", f"The model wrote no usable expression. {fault['message']}")

    def _must(self, run: Run, name: str, **arguments: str) -> Generator[Step | None, None, Any]:
        result = yield from run.call(Call(name, arguments))
        if result.error:
            raise Stop("tool_failed", result.error["message"])
        return result.value


def split_pages(question: str) -> tuple[str, str]:
    """The pages that a question names, such as "1-3" for "the first three pages", and the rest of it."""
    if match := _FIRST_PAGES.search(question):
        count = (match[1] or match[2] or "1").lower().replace("两", "二")
        if count.isdecimal() or count in _COUNTS:
            last = count if count.isdecimal() else _COUNTS.index(count) % 10 + 1
            return f"1-{last}", question.replace(match[0], "")
    question = _REPEATED_WORD.sub("", question)  # "page 2 to page 4" is "page 2 to 4"
    spans = [re.sub("to|through|[到至]", "-", (en or zh).lower()) for en, zh in _NAMED_PAGES.findall(question)]
    return re.sub(",? ?and|[、和]", ",", ",".join(spans)).replace(" ", ""), _NAMED_PAGES.sub("", question)


def trace_figures(expression: str, excerpts: str, question: str) -> list[str]:
    """Each figure of `expression` with its page, or a `ToolError` for one that the excerpts do not hold."""
    pages: dict[Decimal, list[int]] = {}
    positive: set[Decimal] = set()
    for page, body in re.findall(r"(?m)^\[page (\d+)\].*((?:\n(?!\[page).*)*)", excerpts):
        body = re.sub(r"\| [^|:\n]*:", "|", body)  # a year that names a column is not an amount
        positive.update(figures(re.sub(r"(?<!\S)(?:[-–−]\$?[\d,.]+|\$?\([\d,.]+\))", "", body)))
        for value in figures(body):
            pages.setdefault(value, []).append(int(page))
    text = unicodedata.normalize("NFKC", expression)
    # An average divides by a count, and a percentage needs 1 and 100.
    text = re.sub(r"[*/×÷] *(?:100|1[0-2]|[1-9])(?![\d,.])|\(1 *(?=[-+])|- *1 *(?=\)|$)", " ", text)
    used, given = figures(text), figures(question)
    if unknown := [written for value, written in used.items() if value not in pages and value not in given]:
        raise ToolError(f"The excerpts do not hold {', '.join(unknown[:5])}.", type="unsupported_figure")
    signed = figures(" ".join(re.findall(r"[-–−][ $(]*[\d,.]+", text)))
    if lost := [used[value] for value in used if value in pages and value not in positive and value not in signed]:
        raise ToolError(f"{lost[0]} is negative in the excerpts.", type="unsupported_figure")
    cited = [f"{written} (page {spell_pages(pages[value])})" for value, written in used.items() if value in pages]
    if not cited:
        raise ToolError("The expression uses no figure from the excerpts.", type="unsupported_figure")
    if re.search(r"(?i)^\s*(?:add|sum)\b|相加", question) and "+" not in text and len(used) < 2:
        raise ToolError("The question asks for a sum, and that is one figure.", type="incomplete")
    return cited + [f"{written} (the question)" for value, written in used.items() if value not in pages]
