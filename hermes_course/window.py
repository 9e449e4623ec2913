"""Fit a request into the model's context. Some servers drop messages silently, so we do it in the open."""

import json
import re
from typing import Any

from .protocols import is_question
from .trace import Message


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
    return text if keep == len(text) else f"{text[:keep]}\n[{len(text) - keep} more characters left out]"


def fit(history: list[Message], tokens: int) -> list[Message]:
    """Leave out the oldest whole turns, then clip results. The current question always stays."""
    if estimate_tokens(history) <= tokens:
        return history
    sizes = [estimate_tokens(message) for message in history]
    start, total = 0, sum(sizes)
    for index, message in enumerate(history):
        if total > tokens and is_question(message):
            start, total = index, total - sum(sizes[start:index])
    results = sorted((i for i in range(start, len(history)) if history[i]["role"] == "tool"), key=sizes.__getitem__)
    room, fitted = tokens - total + sum(sizes[i] for i in results), list(history)
    for done, index in enumerate(results):  # smallest first, so short results stay whole
        share = room // (len(results) - done)
        if sizes[index] > max(share, 100):
            fitted[index] = history[index] | {"content": clip(history[index]["content"], max(share * 4 // 5 - 40, 40))}
        room -= estimate_tokens(fitted[index])
    return fitted[start:]
