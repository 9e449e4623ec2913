"""What a failed request means: whether to try again, and what to tell the learner."""

import re
from typing import Any
from urllib.parse import urlsplit

from .errors import CourseError
from .redact import redact

_OVERFLOW = r"context_length_exceeded|available context size|context (window|length)|prompt is too long"
_QUOTA = r"insufficient_quota|credit_balance|insufficient.(balance|credits)|billing_hard_limit"
_TOOLS = r"enable-auto-tool-choice|--jinja|does not support tools|tool.call.parser"
_ADVICE = {
    r"reasoning_effort": 'Pass request_options={"reasoning_effort": "none"}.',
    r"enable_thinking": 'Pass request_options={"extra_body": {"enable_thinking": False}}.',
    r"unsupported.(parameter|value)|response_format": "Remove that option from request_options.",
}


class ModelError(CourseError):
    """A request to the model failed. `type` names how."""

    def __init__(self, type: str, message: str, retryable: bool = False, wait: float | None = None) -> None:
        super().__init__(redact(message))
        self.type, self.retryable, self.wait = type, retryable, wait
        self.reason = type if type in ("context_overflow", "budget") else "model_error"  # for a run that it ends


def from_exception(error: Exception, base_url: object) -> ModelError:
    """Explain an exception from the SDK."""
    import openai

    if isinstance(error, ModelError):
        return error
    where = urlsplit(str(base_url)).netloc.rpartition("@")[2]
    if isinstance(error, openai.APIStatusError):
        return from_status(error.status_code, error.body, where, error.response.headers.get("retry-after", ""))
    if isinstance(error, openai.APITimeoutError):
        return ModelError("timeout", f"{where} did not answer in time. Try again, or raise OPENAI_TIMEOUT.", True)
    if isinstance(error, openai.APIConnectionError):
        start = "Start Ollama" if where.endswith(":11434") else "Start the server or correct OPENAI_BASE_URL"
        advice = f"{start}, or unset OPENAI_MODEL to use the course model."
        return ModelError("connection", f"Nothing answers at {where}. {advice}", True)
    return ModelError("model_error", str(error))


def from_status(status: int, body: Any, where: str, retry_after: str = "") -> ModelError:
    """Explain an error reply. Servers disagree on codes, so the words count too."""
    everything = str(body)
    said = " ".join(str(body.get("message", body) if isinstance(body, dict) else body or "").split())
    said = (
        f'{where} said: "{redact(said)[:240]}"'
        if said and "<html" not in said.lower()
        else f"{where} sent status {status}."
    )
    if status == 402 or re.search(_QUOTA, everything, re.IGNORECASE):
        return ModelError("quota", f"The account has no credit. {said} Add credit, or unset OPENAI_MODEL.")
    if status in (401, 403):  # not quoted: servers repeat the key here
        return ModelError(
            "authentication",
            f"{where} refused the key ({status}). Check that OPENAI_API_KEY is a key for this service.",
        )
    if status != 429 and re.search(_OVERFLOW, everything, re.IGNORECASE):
        return ModelError("context_overflow", f"The request is too long for the model. {said} Shorten it.")
    if re.search(_TOOLS, everything):
        fix = "Start vLLM with --enable-auto-tool-choice --tool-call-parser hermes, or llama.cpp with --jinja"
        return ModelError("no_tool_support", f'{said} {fix}, or use protocol="tags".')
    if status == 404:
        return ModelError(
            "not_found", f"{said} Check OPENAI_MODEL, and that OPENAI_BASE_URL is whole (most end in /v1)."
        )
    if status in (408, 409, 429) or status >= 500:
        wait = float(retry_after) if re.fullmatch(r"\d+(\.\d+)?", retry_after) else None
        kind = "rate_limit" if status == 429 else "server_error"
        return ModelError(kind, f"{said} Try again {f'in {wait:g} s' if wait else 'later'}.", (wait or 0) <= 120, wait)
    advice = next(
        (fix for pattern, fix in _ADVICE.items() if re.search(pattern, everything, re.I)),
        "Check the request.",
    )
    return ModelError("bad_request", f"The request was refused. {said} {advice}")
