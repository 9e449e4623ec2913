"""Crude readings of text, which are enough to check a plan against its question."""

import re
from decimal import Decimal

from ..figures import figures

IDENTIFIER = re.compile(r"[A-Za-z]+[-_]?[0-9][0-9A-Za-z_-]*")  # A-1042, LH438

_COMMON = re.compile(
    "a|an|the|and|or|of|in|on|at|to|by|for|from|with|is|are|was|it|its|i|me|my|we|you|that|this|what|which|when|where|"
    "who|how|many|much|do|does|did|has|have|get|find|look|use|call|user|asks|about|right|now|current|each|give|tell|"
    "please|can|not|out|s"
)
_COUNTING = [
    "zero one two three four five six seven eight nine ten eleven twelve",
    "no january february march april may june july august september october november december",
    "零 一 二 三 四 五 六 七 八 九 十",
    "none single 两",
]


def stems(text: str) -> set[str]:
    """The words that carry meaning, cut short so that "supplies" meets "supplier"."""
    words = re.findall(r"[a-z]{3,}", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())
    return {word.removesuffix("s")[:5] for word in words if not _COMMON.fullmatch(word)}


def amounts(text: str) -> set[Decimal]:
    """The numbers that stand on their own: 86.5, but not the 1042 in A-1042."""
    return set(figures(IDENTIFIER.sub(" ", text)))


def numbers_meant(text: str) -> set[Decimal]:
    """`amounts`, and what else they may stand for: "two" is 2, 5 pm is 17, and 15% is 0.15, 1.15 or 0.85."""
    words = set(re.findall(r"[a-z]+|\S", text.lower()))
    found = amounts(text) | {Decimal(n) for row in _COUNTING for n, word in enumerate(row.split()) if word in words}
    for share in (Decimal(n) / 100 for n in re.findall(r"(?<![0-9])([0-9]{1,4}(?:\.[0-9]+)?) ?(?:%|％|percent)", text)):
        found |= {share, 1 + share, abs(1 - share)}
    return found | {Decimal(hour) + 12 for hour in re.findall(r"(?i)\b([0-9]{1,2})(?::[0-9]{2})? ?pm", text)}


def phrases(text: str) -> list[str]:
    """Each run of up to five words (or Chinese characters) that could be the name of something."""
    found = []
    words = list(re.finditer(r"[一-鿿]|[^\W一-鿿]+(?:[-./@:][^\W一-鿿]+)*", text))
    for start, first in enumerate(words):
        for last in words[start : start + 5]:
            phrase = text[first.start() : last.end()]
            opens_well = not _COMMON.fullmatch(first[0].lower()) or (first[0] == "The" and start > 0)
            if opens_well and not _COMMON.fullmatch(last[0].lower()) and not re.search(r'[?!"？，。《》\n]', phrase):
                found += [phrase, phrase.removesuffix("s")]
    return found
