"""Conversations as plain data, and on disk: redacted always, masked and encrypted on request."""

import base64
import hashlib
import json
import re
import secrets
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, JsonValue, ValidationError
from pydantic_core import to_jsonable_python

from .errors import CourseError, faults
from .files import damaged, load_json, save_json
from .protocols import escape, is_question
from .redact import redact, remember_variables
from .trace import Message

Revisions = dict[Path, str | None]  # a hash of each file, as a conversation last read or wrote it

KIND = "conversation"
INTERRUPTED = json.dumps(
    {"error": {"type": "interrupted", "message": "This call has no result. It may have run.", "retryable": False}}
)
_PERSONAL = re.compile(
    r"(?<![\w.+-])(?P<email>[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8})|(?<![\w-])(?<!\d\.)(?:"
    r"(?P<id>\d{6}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dXx]|\d{3}-\d\d-\d{4})"
    r"|(?P<card>[3-6]\d{14,18}|[3-6]\d{3}(?:[ -]\d{4}){3}|3\d{3}[ -]\d{6}[ -]\d{5})"
    r"|(?P<phone>\+\d(?:[ ()-]{0,2}\d){7,14}|1[3-9]\d[ -]?\d{4}[ -]?\d{4}"
    r"|(?:1-)?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}|0\d{2,4}[ -]\d{3,4}[ -]?\d{3,4}))(?!\w)",
    re.ASCII,
)


class Saved(BaseModel, strict=True):
    """What a conversation file holds. docs/memory.md describes it."""

    messages: list[Message]
    system: str = ""
    summary: str = ""
    notes: list[list[str]] = []
    preferences: dict[str, JsonValue] = {}
    window: int | None = Field(default=None, ge=1)
    compact_at: float | None = Field(default=0.7, gt=0, le=1)
    every: int | None = Field(default=None, ge=1)
    keep_recent: int = Field(default=2, ge=0)
    masked: bool = False


def plain(messages: Iterable[Any]) -> list[Message]:
    """A copy that any server accepts: dicts, not SDK objects, and exactly one result for each call."""
    history: list[Message] = []
    waiting: dict[str, Message] = {}
    for number, given in enumerate(messages, 1):
        try:
            message = _plain_message(given)
            if message["role"] != "tool":
                calls = message.get("tool_calls", [])
                waiting = {c["id"]: {"role": "tool", "tool_call_id": c["id"], "content": INTERRUPTED} for c in calls}
                history += [message, *waiting.values()]
            elif message["tool_call_id"] in waiting:  # a result whose call is gone would be refused
                waiting.pop(message["tool_call_id"]).update(message)
        except (AttributeError, KeyError, TypeError, ValueError):
            needs = "a role and text content, and each call needs an id, a name and arguments"
            raise CourseError(f"Message {number} is not a chat message: it needs {needs}.") from None
    return history


def _plain_message(given: Any) -> Message:
    message = {key: value for key, value in to_jsonable_python(given, exclude_none=True).items() if value is not None}
    if message["role"] not in ("system", "developer", "user", "assistant", "tool"):
        raise ValueError
    content = message.get("content", "")
    message["content"] = content if isinstance(content, str) else "".join(part["text"] for part in content)
    message["content"] = escape(message["content"], tags=message["role"] == "tool" or is_question(message))
    for call in message.get("tool_calls") or message.pop("tool_calls", []):
        name, arguments = call["function"]["name"], call["function"].get("arguments")
        written = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
        valid = isinstance(_parsed(written), dict)  # llama.cpp and Ollama refuse a history with broken arguments
        call.update(type="function", function={"name": escape(name), "arguments": escape(written) if valid else "{}"})
    return message


def _parsed(text: str) -> Any:
    try:
        return json.loads(text) if text.lstrip().startswith(("{", "[")) else None
    except (ValueError, RecursionError):
        return None


def scrub(text: str, clean: Callable[[Any], Any] = redact) -> str:
    """Clean text. JSON is cleaned value by value, so that a field called password is seen and the JSON stays valid."""
    if (data := _parsed(text)) is None:
        return clean(text)
    return text if (cleaned := clean(data)) == data else escape(json.dumps(cleaned, ensure_ascii=False))


def mask_personal(value: Any) -> Any:
    """A copy without email addresses or phone, card and identity numbers. It cannot find names or addresses."""
    if isinstance(value, dict):
        return {mask_personal(name): mask_personal(item) for name, item in value.items()}
    if isinstance(value, list):
        return [mask_personal(item) for item in value]
    if isinstance(value, str | int) and _PERSONAL.search(str(value)):
        return _PERSONAL.sub(lambda match: f"[{match.lastgroup}]", str(value))
    return value


def _cleaned(saved: Saved) -> dict[str, Any]:
    remember_variables()
    data, clean = saved.model_dump(), (lambda value: mask_personal(redact(value))) if saved.masked else redact
    for message in data["messages"]:  # ids and signatures must go back as they came, so only text is masked
        for holder in (message, *(call["function"] for call in message.get("tool_calls", []))):
            for key in holder.keys() & {"content", "arguments", "reasoning", "reasoning_content", "refusal"}:
                holder[key] = scrub(holder[key], clean) if isinstance(holder[key], str) else clean(holder[key])
    return redact(data | {key: clean(data[key]) for key in ("system", "summary", "notes", "preferences")})


def _cipher(passphrase: str, salt: str) -> Any:
    from cryptography.fernet import Fernet
    from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

    if not isinstance(passphrase, str) or not passphrase:
        raise CourseError("The passphrase must be text that is not empty.")
    key = Scrypt(salt.encode(), length=32, n=2**17, r=8, p=1).derive(passphrase.encode())  # slow, to slow guessing
    return Fernet(base64.urlsafe_b64encode(key))


def _checksum(salt: object, token: object) -> str:
    return hashlib.sha256(ascii([salt, token]).encode()).hexdigest()


def _revision(file: Path) -> str | None:
    return hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else None


def read(path: str | Path, passphrase: str | None) -> tuple[Saved, Revisions]:
    """The file's contents, and its revision for `write`."""
    from cryptography.fernet import InvalidToken

    file = Path(path).expanduser().resolve()
    try:
        revision = _revision(file)  # first: if a save slips in between, the next write is refused, not blind
    except OSError as error:
        raise CourseError(f"Cannot open the {KIND} file {path}: {error.strerror}.") from None
    data = load_json(path, KIND)
    if "encrypted" in data:
        if data.get("checksum") != _checksum(data.get("salt"), data["encrypted"]):
            raise damaged(path, KIND, "its checksum does not match")
        if passphrase is None:
            raise CourseError(f"{path} is encrypted. Give its passphrase: passphrase=getpass.getpass().")
        try:
            data = json.loads(_cipher(passphrase, data["salt"]).decrypt(data["encrypted"]))
        except InvalidToken:
            raise CourseError(f"That passphrase does not open {path}. The file was left as it is.") from None
    try:
        saved = Saved.model_validate(data)
        saved.messages = plain(saved.messages)
    except (ValidationError, CourseError) as error:
        raise damaged(path, KIND, faults(error) if isinstance(error, ValidationError) else str(error)) from None
    return saved, {file: revision}


def write(path: str | Path, saved: Saved, passphrase: str | None, known: Revisions, overwrite: bool) -> None:
    """Save, unless the file differs from the revision in `known`. Then note the new revision there."""
    from filelock import FileLock

    data, file = _cleaned(saved), Path(path).expanduser().resolve()
    if passphrase is not None:
        salt = secrets.token_hex(16)
        token = _cipher(passphrase, salt).encrypt(json.dumps(data).encode()).decode()
        data = {"salt": salt, "encrypted": token, "checksum": _checksum(salt, token)}
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(file.with_name(f".{file.name}.lock"), timeout=30):  # no other save between look and write
            if file.exists() and _revision(file) != known.get(file):
                read(path, passphrase)  # raises for a damaged file, or one of another kind
                if not overwrite:
                    raise CourseError(
                        f"{path} holds a conversation that this one has not seen, perhaps from another kernel. "
                        "Nothing was written. Save under another name, load that file, or pass overwrite=True."
                    )
            known[file] = _revision(save_json(file, KIND, data))
    except OSError as error:
        raise CourseError(f"Cannot save to {path}: {error.strerror or 'another save holds its lock'}.") from None
