"""A conversation: the messages an agent carries from one question to the next."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, field

from .chat import Chat
from .trace import Message, Step, Trace


@dataclass
class Conversation:
    messages: list[Message] = field(default_factory=list)  # plain data, in the native form, without the system prompt
    window: int | None = None  # tokens; the model's own when None
    lock: threading.RLock = field(default_factory=threading.RLock, repr=False, compare=False)

    def prepare(self, chat: Chat, trace: Trace, system: str) -> Iterator[Step]:
        """Called once the question is in `messages`, before the first request."""
        yield from ()

    def system_prompt(self, system: str) -> str:
        return system
