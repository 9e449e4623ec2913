"""MCP and LangChain. Both libraries come with the `ecosystem` extra, and load on first use."""

from .extra import installed
from .langchain import chat_model
from .mcp_client import mcp_tools
from .mcp_server import serve

__all__ = ["chat_model", "installed", "mcp_tools", "serve"]
