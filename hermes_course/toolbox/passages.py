"""Cut a page into passages: sentences, and table rows that carry their table's header with them."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from ..window import estimate_tokens

_YEAR = r"(?:19|20)\d\d"
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.?"
_DATE = re.compile(rf"(?:{_MONTH} \d\d?, ?|\d\d? {_MONTH} |Q[1-4] |FY ?)?(?<![\d,.]){_YEAR}(?:[-–] ?{_YEAR})?(?!\d)")
_SPAN = re.compile(rf"(?i)\b(?:\w{{1,12}} (?:months|weeks)|quarters?|years?)\b(?: ended(?: {_MONTH} \d\d?\b,?)?)?")
_PERIOD = re.compile(rf"(?:FY)?{_YEAR}|[QH][1-4]|.{{0,8}}(?:期|年|季度)")
_VALUE = re.compile(r"[-–−(]?[$€£¥]?\(?\d[\d,]*(?:\.\d+)?%?\)?%?(?<!,)|[-–—*%]|n/?[am]", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[a-z0-9%)][.!?]) (?=[A-Z])|(?<=[。！？])")


@dataclass(frozen=True)
class Passage:
    text: str
    label: str  # what it is about: a row's name, or the whole sentence
    header: str = ""  # a row's table: its title, units and column names
    section: str = ""  # the subheading above a row
    values: tuple[str, ...] = ()  # a row's figures; a sentence has none
    columns: tuple[str, ...] = ()  # their names, when the header leaves no doubt


def passages(text: str) -> Iterator[Passage]:
    waiting: list[str] = []  # the lines since the last row
    header: list[str] = []
    section = ""
    for line in filter(None, map(_tidy, text.splitlines())):
        label, values = _split_row(line)
        if not values or not (label or waiting):
            waiting.append(line)
            continue
        if not label:  # a long name wraps, and leaves the figures on a line of their own
            label = waiting.pop()
            if waiting and len(waiting[-1]) > len(label) and not _is_prose(waiting[-1]) and not _dated(waiting[-1]):
                label = f"{waiting.pop()} {label}"
            line = f"{label} {line}"
        if waiting:
            last = waiting[-1]
            named = not _dated(last) and (last.endswith((":", "：")) or last.isupper())
            section = waiting.pop() if named else ""
            above: list[str] = []
            while waiting and not _is_prose(waiting[-1]) and len("".join(above)) < 250:
                above.insert(0, waiting.pop())
            if waiting or not header or len(above) > 2 or any(map(_dated, above)):
                header = above
            else:  # still the same table
                section = " ".join([*above, section]).strip()
            yield from _sentences(waiting)
            waiting = []
        names, caption = _columns(header, len(values))
        if names:
            values = [re.sub(r"^\$?\((.*)\)", r"-\1", value) for value in values]  # accountants write -34 as (34)
        closes = re.match(r"(?i)(?:sub)?total\b(.*)", label)  # "Total costs" may close more than the last subheading
        yield Passage(line, label, caption, "" if closes and closes[1] else section, tuple(values), tuple(names))
        section = "" if closes else section
    yield from _sentences(waiting)


def _tidy(line: str) -> str:
    # Full-width digits and ligatures become plain. A raised footnote mark must not join the figure before it.
    line = re.sub("[０-９％ﬀ-ﬆ]+", lambda match: unicodedata.normalize("NFKC", match[0]), line)
    line = re.sub(r"\.{4,}", " — ", re.sub(r"\.(?: ?\.){3,}", " … ", line, count=1))  # later dots are empty cells
    line = " ".join(line.split())
    line = re.sub(r"(?<![^ ])([-(]?\d{1,3}(?:\.\d+)?\)?) %", r"\1%", line).replace("[page", "(page")
    return re.sub(r"(?<=[$€£]) (?=[\d(—])|(?<=\d) (?=[年月日)])", "", line)


def _split_row(line: str) -> tuple[str, list[str]]:
    """A row is a name, then figures. A line of years is not one: it names the columns."""
    name, _, rest = line.rpartition("…")  # a row of dots ends the name, which may end in a footnote's number
    words = rest.split()
    start = len(words)
    while start and _VALUE.fullmatch(words[start - 1]):
        start -= 1
    label, values = " ".join([*name.split(), *words[:start]]), words[start:]
    amounts = [value for value in values if re.search(r"\d", value) and not re.fullmatch(_YEAR, value)]
    lone = len(values) == 1 and (not label or len(label) > 50)  # a page number, or a sentence that wraps
    return (label, values) if amounts and not lone else (line, [])


def _is_prose(line: str) -> bool:
    wide = sum(character > "\u2e80" for character in line)
    lower = len(re.findall(r"\b[a-z]{2,}\b", line))
    if len(line) > 300:
        return True
    return bool(re.search(r"[a-z]{2}\.$|\d\.$|。|^\d{1,3}$", line)) or lower > 9 or (wide > 30 and line.count(" ") < 2)


def _dated(line: str) -> bool:
    return bool(_DATE.search(line)) or sum(bool(_PERIOD.match(word)) for word in line.split()) > 1


def _columns(header: list[str], count: int) -> tuple[list[str], str]:
    """A name for each of `count` columns and the rest of the header, or no names when they are in doubt."""
    spanning = [line for line in header if len(_SPAN.findall(line)) > 1 and not _SPAN.sub("", line).strip()]
    rest = [line for line in header if line not in spanning]
    options = []
    for line in rest[:-3:-1]:  # one word to a column
        words = re.findall(r"(?:[%$] )?\S+", line)
        if len(words) - count in (0, 1) and _PERIOD.match(words[-count]):
            options.append((words[-count:], _caption([other for other in rest if other != line])))
    options.append((_DATE.findall(" ".join(rest)), " ".join(_DATE.sub("", " ".join(rest)).split())))
    for names, caption in options:
        if spanning:  # "Three Months Ended" and "Six Months Ended" each stand over their share of the columns
            spans = _SPAN.findall(spanning[-1])
            share = len(names) // len(spans)
            even = share and len(names) % len(spans) == 0
            names = [f"{spans[index // share]} {name}" for index, name in enumerate(names)] if even else []
        if len(names) == len(set(names)) == count > 1:
            return names, caption
    return [], " ".join(header)


def _caption(lines: list[str]) -> str:
    """The lines nearest the table, which give its title and units."""
    while lines[1:] and estimate_tokens(" ".join(lines)) > 45:
        lines = lines[1:]
    return " ".join(lines)


def _sentences(lines: list[str]) -> Iterator[Passage]:
    text = re.sub(r"(?<=[\u4e00-\u9fff]) (?=[\u4e00-\u9fff])", "", " ".join(lines))
    for sentence in _SENTENCE_END.split(text):
        for piece in re.findall(r"\S.{0,300}[!-~]{0,40}", sentence):  # a long one is cut between words
            yield Passage(piece, piece)
