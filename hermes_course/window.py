"""Fit a request into the model's context. Some servers drop messages silently, so we do it in the open."""

import json
import re
from typing import Any

from .protocols import is_question
from .trace import Message

# Where text may be split, best first: lines and records, sentences, clauses, words, Chinese characters.
_BREAKS = (
    r"(?<=\n)|(?<=\},)",
    r"(?<=[.!?] )|(?<=[。！？])",
    r"(?<=[,;] )|(?<=[，；])|(?<=,)(?![0-9]{3}\b)",
    r"(?<=[^0-9)$€£¥] )",
    r"(?<= )|(?<=[一-鿿])(?![零一二两三四五六七八九十百千万亿元块])",
)


def estimate_tokens(value: Any) -> int:
    """A guess that errs high: small models spend a token on each digit and two on a Chinese character."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    wide = (len(text.encode("utf-8", "replace")) - len(text)) // 2
    digits = len(text) - len(re.sub(r"[0-9]+", "", text))
    return (len(text) - wide - digits) * 2 // 7 + digits + 2 * wide + 1


def clip(text: str, tokens: int) -> str:
    """The start of `text`, within about `tokens`, saying how much is missing."""
    keep = len(text)
    while keep and (size := estimate_tokens(text[:keep])) > tokens:
        keep = min(keep - 1, keep * max(tokens, 0) // size)
    if keep == len(text):
        return text
    if re.match(r"[.,]?[0-9]", text[keep : keep + 2]):  # the start of 12,500 would read as another number
        keep = len(text[:keep].rstrip("0123456789.,"))
    return f"{text[:keep]}\n[{len(text) - keep} more characters left out]"


def pieces(text: str, tokens: int, breaks: tuple[str, ...] = _BREAKS) -> list[str]:
    """All of `text`, in parts of at most `tokens`. A word or a number is never split, however long."""
    if not breaks or estimate_tokens(text) <= tokens:
        return [text]
    found: list[str] = []
    for part in re.split(breaks[0], text):
        for piece in pieces(part, tokens, breaks[1:]):
            if found and estimate_tokens(found[-1] + piece) <= tokens:
                found[-1] += piece
            elif piece:
                found.append(piece)
    return found


def fit(history: list[Message], tokens: int) -> list[Message]:
    """Leave out the oldest whole turns, then clip results. The current question always stays."""
    if estimate_tokens(history) <= tokens:
        return history
    sizes = [estimate_tokens(message) for message in history]
    # A huge result will be clipped anyway, so it must not push out every turn before it.
    counted = [min(size, tokens // 2) if m["role"] == "tool" else size for m, size in zip(history, sizes, strict=True)]
    start, total = 0, sum(counted)
    for index, message in enumerate(history):
        if total > tokens and is_question(message):
            start, total = index, total - sum(counted[start:index])
    results = sorted((i for i in range(start, len(history)) if history[i]["role"] == "tool"), key=sizes.__getitem__)
    room, fitted = tokens - total + sum(counted[i] for i in results), list(history)
    for done, index in enumerate(results):  # smallest first, so short results stay whole
        share = room // (len(results) - done)
        if sizes[index] > max(share, 100):
            fitted[index] = history[index] | {"content": clip(history[index]["content"], max(share * 4 // 5 - 40, 40))}
        room -= estimate_tokens(fitted[index])
    return fitted[start:]
