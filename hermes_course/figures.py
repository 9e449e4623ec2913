"""Which figures in an answer came from nowhere?"""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal

FIGURE = re.compile(r"[0-9]{1,3}(?:,[0-9]{3})++(?![0-9])(?:\.[0-9]+)?|[0-9]+(?:\.[0-9]+)?")
_LIST_NUMBER = re.compile(r"^ *[0-9]{1,2}[.)] ", re.MULTILINE)


def figures(text: str) -> dict[Decimal, str]:
    """Each number in `text`, without its sign, and how it was written. 1,200.50 and 1200.5 are the same."""
    text = re.sub("[０-９．]+", lambda match: unicodedata.normalize("NFKC", match[0]), text)
    return {Decimal(found.replace(",", "")): found for found in FIGURE.findall(text)}


def unsupported(answer: str, sources: Iterable[str]) -> list[str]:
    """The figures in `answer` that none of `sources` holds. A rounded figure counts as another one."""
    known = {value for source in sources for value in figures(source)}
    return [written for value, written in figures(_LIST_NUMBER.sub("", answer)).items() if value not in known]


def unrounded(answer: str, sources: Iterable[str]) -> str:
    """`answer` with each figure that is plainly one known figure rounded put back as it was."""
    known = {value: written for source in sources for value, written in figures(source).items()}

    def exact(match: re.Match[str]) -> str:
        value = Decimal(match[0].replace(",", ""))
        half_unit = Decimal(5).scaleb(-len(match[0].partition(".")[2]) - 1)
        near = [written for other, written in known.items() if abs(other - value) <= min(half_unit, other / 100)]
        return near[0] if len(near) == 1 and value not in known else match[0]

    return FIGURE.sub(exact, answer)
