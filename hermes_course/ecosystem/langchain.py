"""LangChain's chat model on a client you already have, so that it gets the same endpoint or recordings."""

from typing import TYPE_CHECKING, Any

from .extra import need

if TYPE_CHECKING:
    from langchain_openai import ChatOpenAI
    from openai import OpenAI


def chat_model(client: "OpenAI", model: str, **options: Any) -> "ChatOpenAI":
    """`chat_model(*connect())`. The options are `ChatOpenAI`'s, such as `temperature`."""
    need("langchain_openai")
    from langchain_core.language_models import BaseChatModel
    from langchain_openai import ChatOpenAI

    class CourseChat(ChatOpenAI):
        # ChatOpenAI's async methods use a second client of their own. The base class's use ours, on a thread.
        _agenerate = BaseChatModel._agenerate
        _astream = BaseChatModel._astream

    given: dict[str, Any] = {
        "root_client": client,
        "client": client.chat.completions,
        "base_url": str(client.base_url),
        "api_key": "unused",  # the client has the real one
        "use_responses_api": False,  # LangChain would choose by the model's name, and few servers have that API
    }
    return CourseChat(model=model, **given | options)
