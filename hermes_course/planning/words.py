"""Crude readings of text, which are enough to check a plan against its question."""

import re
from decimal import Decimal

from ..figures import figures

IDENTIFIER = re.compile(r"[A-Za-z]+[-_]?[0-9][0-9A-Za-z_-]*")  # A-1042, LH438
ID_WORDS = {"id", "code", "number", "no", "ref", "reference", "sku", "isbn"}
COUNT_WORDS = {"count", "quantity", "qty", "amount", "num", "n"}
CURRENCIES = {
    "usd": r"dollars?|\$|美元",
    "eur": r"\beuros?\b|€|欧元",
    "gbp": r"sterling|british pounds?|£|英镑",
    "jpy": r"\byen\b|日元",
    "cny": r"\byuan\b|\brmb\b|人民币",
}
_UNITS = {"foot": "feet|ft|英尺", "mile": "mi|英里", "pound": "lbs?|磅", "fahrenheit": "华氏"}
_SPELLINGS = CURRENCIES | {unit: f"(?<![a-z])({names})(?![a-z])" for unit, names in _UNITS.items()}

_MONTHS = "january february march april may june july august september october november december"
_MONTH = _MONTHS.replace(" ", "|")
DATE = re.compile(
    rf"(?i)\b(?:([0-9]{{1,2}})(?:st|nd|rd|th)? )?({_MONTH})(?: ([0-9]{{1,2}})(?:st|nd|rd|th)?,?)? ([0-9]{{4}})\b"
    r"|(?<![0-9-])[0-9]{4}-[01][0-9](?:-[0-9]{2})?(?![0-9])"
)
NO_ID = re.compile(rf"{DATE.pattern}|[$£€¥] ?[0-9]+|\bin (?:19|20)[0-9]{{2}}\b|[0-9]+ ?[年元]")
_COMMON = re.compile(
    "a|an|the|and|or|of|in|on|at|to|by|for|from|with|is|are|was|it|its|i|me|my|we|you|that|this|what|which|when|where|"
    "who|how|many|much|do|does|did|has|have|get|find|look|use|call|user|asks|about|right|now|current|each|give|tell|"
    "please|can|not|out|s|return|returns"
)
_REFUSAL = re.compile(
    r"(?i)n['’]t\b|\b(no|not|non|never|nor|neither|cannot|dont|without|but|except|excluding|than|instead|avoid|skip|too)\b|[不别没]"
)
_I_DID = (
    r"\bI(['’]ve| have)? (?!check|look|search|calculat|comput|convert|need)(\w+ed|bought|sent|paid|put|set|made)\b|我已"
)
_SCALES = {"week": 7, "dozen": 12, "thousand": 10**3, "万": 10**4, "million": 10**6, "billion": 10**9}
_SCALED = re.compile(rf"(?<![0-9a-z.,])([0-9.,]{{1,12}}|[a-z]{{1,6}})[ -]?({'|'.join(_SCALES)})s?(?![a-z])")
_LABELLED = re.compile(
    rf"(?<![A-Za-z0-9_.,:$/-])(?:([A-Za-z]+) )?#?({IDENTIFIER.pattern}|[0-9]{{3,18}}(?![.,:-]?[0-9]))"
)
_COUNTING = [
    "zero one two three four five six seven eight nine ten eleven twelve",
    f"no {_MONTHS}",
    "零 一 二 三 四 五 六 七 八 九 十",
    "none single 两",
]


def stems(text: str) -> set[str]:
    """The words that carry meaning, cut short so that "supplies" meets "supplier"."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()
    for code, names in _SPELLINGS.items():
        text = re.sub(names, f" {code} ", text)
    words = re.findall(r"[a-z]{3,}", text)
    return {word.removesuffix("s")[:5] for word in words if not _COMMON.fullmatch(word)}


def parts(name: str) -> list[str]:
    """The words of a name in code: trackIds and track_id both give track and id."""
    return [word.lower().removesuffix("s") for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)] or [name]


def is_id(name: str) -> bool:
    return parts(name)[-1] in ID_WORDS


def looks_like_id(value: object) -> bool:
    text = str(value)
    return bool(re.fullmatch(r"[!-~]+", text) and re.search(r"^(?![0-9]+[.:][0-9]+$).*[0-9_]|^[A-Z/-]{2,}$", text))


def same_form(one: object, other: object) -> bool:
    """Are they ids of one kind, as E-17 and E-208 are?"""
    forms = {re.sub(r"^[A-Z]+$", "ABC", re.sub(r"[0-9]+", "0", str(value))) for value in (one, other)}
    return len(forms) == 1 and looks_like_id(one) and bool(re.search("[A-Za-z]", str(one)))


def labelled_ids(text: str) -> list[tuple[str, str]]:
    """Each id or long number with the word before it, if any: "Where is order A-17?" gives ("order", "A-17")."""
    return [(parts(noun)[-1], name) for noun, name in _LABELLED.findall(NO_ID.sub(" ", text))]


def proper_names(text: str) -> list[str]:
    """Runs of capitalised words that do not open a sentence, and ids."""
    return re.findall(r"(?<=[a-z,一-鿿] )[A-Z][\w-]+(?: [A-Z][\w-]+)*", text)


def affirmed(text: str) -> str:
    """`text` without the clauses that may turn something down: "Send it today, not by air" keeps "Send it today"."""
    return ", ".join(clause for clause in re.split(r"[,;.!?]\s|[，；。]", text) if not _REFUSAL.search(clause))


def claims_action(answer: str, question: str) -> bool:
    """Does `answer` say that something was done? After a question, "it has been booked" is only a fact."""
    is_order = not re.search(r"(?i)[?？]|\b(tell|show|check|find|look|list|give|what|when|where|status)\b", question)
    return bool(re.search(_I_DID, answer) or (is_order and re.search(r"(?i)\b(been|will be|is now)\b|已", answer)))


def asked_for(question: str) -> str:
    """The "shelf" of "Which shelf is it on?", or nothing."""
    found = re.search(r"(?i)\b(?:which|what)(?: is the)? ([a-z]+)", question)
    return found[1] if found else ""


def amounts(text: str) -> set[Decimal]:
    """The numbers that stand on their own: 86.5, but not the 1042 in A-1042."""
    return set(figures(IDENTIFIER.sub(" ", text)))


def counted(text: str) -> list[tuple[int, str]]:
    """Each count with the word after it: "3 tugs", "five servings"."""
    words = _COUNTING[0].split()
    found = re.findall(rf"(?i)(?<!\S)([0-9]{{1,9}}|{'|'.join(words)}) ([a-z]+)", text)
    return [(int(count) if count.isdigit() else words.index(count.lower()), noun) for count, noun in found]


def iso_dates(text: str) -> dict[str, str]:
    """{"3 May 2025": "2025-05-03", "May 2025": "2025-05"}, for the dates that `text` gives in words."""
    found = {}
    for date in DATE.finditer(text):
        if date[2]:
            day, month = date[1] or date[3], _MONTHS.split().index(date[2].lower()) + 1
            found[date[0]] = f"{date[4]}-{month:02}" + (f"-{int(day):02}" if day else "")
    return found


def shares(text: str) -> set[Decimal]:
    """0.15 for "15%"."""
    return {Decimal(n) / 100 for n in re.findall(r"(?<![0-9.])([0-9]{1,4}(?:\.[0-9]+)?) ?(?:%|％|percent)", text)}


def numbers_meant(text: str) -> set[Decimal]:
    """`amounts`, and what else they may stand for: "two weeks" is 2 or 14, 5 pm is 17, 15% is 0.15 or 1.15."""
    words = set(re.findall(r"[a-z]+|\S", text.lower()))
    found = amounts(text) | {Decimal(n) for row in _COUNTING for n, word in enumerate(row.split()) if word in words}
    found |= {Decimal(2)} if words & {"half", "twice", "double", "average"} else set()
    for count, scale in _SCALED.findall(text.lower()):
        found |= {(n * _SCALES[scale]).normalize() for n in numbers_meant(count) or {Decimal(1)}}
    for share in shares(text):
        found |= {share, 1 + share, abs(1 - share), Decimal(1), Decimal(100)}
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
