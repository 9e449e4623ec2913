"""Keep keys out of everything that is shown or saved."""

import os
import re
from collections.abc import Mapping
from typing import Any

MASK = "[redacted]"

_SECRET_NAME = re.compile(r"(?:^|[_-])(?:api_?key|key|token|secret|password|passphrase)$", re.IGNORECASE)
_SECRET_FIELD = re.compile(r"(?:x-)?api[_-]?key|authorization|password|passphrase|(?:access|auth)_token|secret", re.I)
_SHAPES = re.compile(
    r"(?<![A-Za-z0-9])(?:sk-[\w*-]{16,}|hf_[A-Za-z0-9]{20,}|gh[pousr]_\w{20,}|github_pat_\w{20,}|[sr]k_(?:live|test)_\w{16,}"
    r"|AIza[\w-]{30,}|AKIA[A-Z0-9]{16}|xox[abp]-[\w-]{10,})"
    r"|((?i:bearer |(?:api[_-]?key|access_token|secret|password)\\?[\"']?\s?[=:]\s?\\?[\"']?|[?&](?:key|token)=))"
    r"(?=[\w.~+/-]{0,64}\d)[\w.~+/-]{8,}",
    re.ASCII,
)
_known: tuple[str, ...] = ()


def remember(secret: object) -> None:
    """Mask this value from now on. Placeholders such as "ollama" or "not-needed" are left alone."""
    global _known
    if not isinstance(secret, str) or len(secret) < 8 or secret in _known:
        return
    if secret.lower() not in ("not-needed", "placeholder", "lm-studio", "anything", "password"):
        _known = tuple(sorted({*_known, secret}, key=len, reverse=True))


def remember_variables(variables: Mapping[str, str | None] = os.environ) -> None:
    """Mask the value of every variable with a name like OPENAI_API_KEY."""
    for name in variables:
        if _SECRET_NAME.search(name):
            remember(variables[name])


def redact(value: Any) -> Any:
    """A copy of a string, list or dict with every key masked."""
    if isinstance(value, str):
        for secret in _known:
            value = value.replace(secret, MASK)
        return _SHAPES.sub(lambda match: (match[1] or "") + MASK, value)
    if isinstance(value, dict):
        return {
            redact(name): MASK if isinstance(item, str) and _SECRET_FIELD.fullmatch(str(name)) else redact(item)
            for name, item in value.items()
        }
    return [redact(item) for item in value] if isinstance(value, list | tuple) else value
