"""A summary by focus: the rows and sentences that bear on a question, each under its page number.

It selects and never rewrites, so it cannot invent a figure and needs no model.
"""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from ..errors import ToolError
from ..figures import figures
from ..window import clip, estimate_tokens
from .passages import Passage, passages
from .pdf import Page, spell_pages

MAX_FOCUS = 2_000  # characters
NEAR = 0.7  # a passage is relevant when it scores at least this share of the best score

_FILLER = re.compile(
    r"\b(?:a|an|the|of|on|in|at|to|for|from|by|and|or|is|are|was|were|what|how|much|many|did|do|does|its?|this|that"
    r"|with|as|be|me|please|add|up|sum|plus|minus|subtract|together|combined|figures?|pages?|s)\b"
    r"|相加|加起来|是多少|多少|[把和与的请]"
)
# These say which column is wanted, not which row. Every other sentence in a report has them.
_WHEN = re.compile(
    r"\b(?:\d+|q[1-4]|three|six|nine|twelve|first|second|third|fourth|fiscal|ended|(?:week|month|quarter|year)s?|january"
    r"|february|march|april|may|june|july|august|september|october|november|december)\b"
    r"|[本上](?:报告期|年同期|年度|期|年)末?"
)


@dataclass(frozen=True)
class Summary:
    excerpts: str  # empty when nothing matches the focus
    pages: list[int]  # those that are cited
    left_out: str

    def __str__(self) -> str:
        return f"{self.excerpts}\n\n{self.left_out}".strip()


def summarize(pages: Iterable[Page], focus: str, tokens: int = 350) -> Summary:
    """Search every page for `focus`, and keep the best passages within about `tokens`."""
    pages = list(pages)
    if not _terms(focus[:MAX_FOCUS]) or len(focus) > MAX_FOCUS or tokens < 50:
        raise ToolError('Give a focus of a few words, such as "revenue", and 50 tokens or more.', type="bad_arguments")
    titles = _titles(pages)
    found = [(page.number, passage) for page in pages for passage in passages(page.text)]
    relevant = _rank(found, titles, focus)

    narrowed = set()
    for index in relevant[:tokens]:
        number, passage = found[index]
        if passage.columns:  # a small model cannot count along a row, so each figure gets its column's name
            cells = _cells(passage, focus)
            found[index] = number, replace(passage, text=" | ".join([passage.label, *cells]))
            narrowed |= {index} if len(cells) < len(passage.columns) else set()

    kept: list[int] = []
    for index in relevant[:tokens]:  # no more could fit
        if not kept or estimate_tokens(_cite([found[i] for i in sorted([*kept, index])], titles)) <= tokens:
            kept.append(index)
    cited = sorted({found[index][0] for index in kept})

    notes = [f"Searched pages {spell_pages(p.number for p in pages)}. Kept {len(kept)} of {len(found)} passages"]
    notes[0] += "; the rest are left out." if kept else ": none matches the focus. Try the document's own words."
    if cut := [found[index][0] for index in set(relevant) - set(kept)]:
        notes.append(f"No room for {len(cut)} more that match, on pages {clip(spell_pages(cut), 60)}.")
    if narrowed & set(kept):
        notes.append("Columns for other years are left out.")
    if unread := [page for page in pages if page.problem]:
        notes.append(f"Could not read pages {spell_pages(p.number for p in unread)}: {unread[0].problem}")
    if scanned := [page.number for page in pages if page.ocr and page.number in cited]:
        notes.append(f"Check the digits from pages {spell_pages(scanned)}: OCR read them.")
    return Summary(clip(_cite([found[index] for index in sorted(kept)], titles), tokens), cited, " ".join(notes))


def _terms(text: str, *, when: bool = True) -> set[str]:
    """Words without a plural s. Chinese has no spaces, so each pair of characters counts as a word."""
    text = unicodedata.normalize("NFKC", text).casefold()
    text = _FILLER.sub(" ", text if when else _WHEN.sub(" ", text))
    words = {re.sub("ies$", "y", word).removesuffix("s") for word in re.findall(r"[^\W\u4e00-\u9fff]+", text)}
    return words | set(re.findall(r"(?=([\u4e00-\u9fff]{2}))", text))


def _rank(found: list[tuple[int, Passage]], titles: dict[int, str], focus: str) -> list[int]:
    """The places in `found` of the relevant passages, best first."""
    asked, subject = _terms(focus), _terms(focus, when=False)
    labels = [_terms(passage.label, when=not subject) for _, passage in found]
    subject = subject or asked
    counts = Counter(term for label in labels for term in label & subject)
    weight = {term: math.log(2 + len(found) / (1 + counts[term])) for term in subject}  # rare words say more

    scores, hits = {}, {}
    for index, ((number, passage), label) in enumerate(zip(found, labels, strict=True)):
        if not (hit := label & subject) and not (passage.values and _terms(passage.section) & subject):
            continue
        above = _terms(passage.section) & subject - hit
        # For "revenue", the rows "Revenue" and "Total revenue" fit better than "Cost of revenue".
        fit = 1 - len(label - subject - {"total"}) / max(len(label), 1)
        around = _terms(" ".join([titles[number], passage.header, passage.section, passage.text, *passage.columns]))
        score = math.fsum([*(weight[term] for term in hit), *(weight[term] / 2 for term in above)])
        score *= (0.25 + fit**2 * bool(passage.values)) * (0.5 + len(around & asked) / len(asked))
        scores[index] = score * (1 if re.search(r"\d", passage.text) else 0.6)
        hits[index] = hit if (passage.values and fit >= 0.5) or len(hit) > 1 else set()

    first, rest, covered, seen = list[int](), [], set[str](), set()
    best = max(scores.values(), default=0)
    for index in sorted(scores, key=lambda index: -round(scores[index], 6)):
        passage = found[index][1]
        amounts = frozenset(figures(" ".join(value for value in passage.values if "%" not in value)))
        if len(amounts) > 2 and (amounts, frozenset(labels[index])) in seen:  # reports print their main rows again
            continue
        seen.add((amounts, frozenset(labels[index])))
        named = passage.values and labels[index] - {"total"} and labels[index] <= subject
        # A question may name two things. Each gets its best passage before either gets a second.
        if not first or len(hits[index] - covered) >= (1 if passage.values else 2):
            first.append(index)
            covered |= labels[index] & subject
        elif scores[index] >= best * NEAR or named:
            rest.append(index)
    return first + rest


def _cells(row: Passage, focus: str) -> list[str]:
    """Each figure after its column's name. A wide table keeps the years asked for and their neighbours."""
    cells = list(zip(row.columns, row.values, strict=True))
    if len(cells) > 6 and (asked := _years(focus)):
        near = [cell for cell in cells if all(min(asked) - 1 <= year <= max(asked) + 1 for year in _years(cell[0]))]
        cells = near or cells
    return [f"{name}: {value}" for name, value in cells]


def _years(text: str) -> list[int]:
    return [int(year) for year in re.findall(r"(?<!\d)(?:19|20)\d\d(?!\d)", text)]


def _titles(pages: list[Page]) -> dict[int, str]:
    """Each page's heading: its first short line, other than one that tops most pages."""
    tops = {page.number: [line.strip() for line in page.text.splitlines() if line.strip()][:2] for page in pages}
    counts = Counter(line for lines in tops.values() for line in lines)
    usable = {line for line, n in counts.items() if n <= max(1, len(pages) / 2) and re.fullmatch(r"\D{3,60}", line)}
    return {number: next((line for line in lines if line in usable), "") for number, lines in tops.items()}


def _cite(chosen: list[tuple[int, Passage]], titles: dict[int, str]) -> str:
    lines, previous = [], ""
    for number, passage in chosen:
        title = "" if titles[number] in passage.header + passage.text else titles[number]
        heading = " ".join(f"[page {number}] {title} {passage.header}".split())
        if heading != previous:
            lines.append(previous := heading)
        lines.append(f"{passage.section} {passage.text}".strip())
    return "\n".join(lines)
