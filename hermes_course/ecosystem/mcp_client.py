"""An MCP server's tools as ordinary tools. The SDK is async, so it gets a thread and an event loop of its own."""

import json
import re
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from threading import Thread
from typing import Any

from ..errors import CourseError, ToolError
from ..redact import redact, remember_variables
from ..tools import Tool, tool
from .extra import need

MAX_PAGES = 100  # of the server's list of tools


class ServerError(Exception):
    """Unlike a `ToolError`, this does not promise that nothing was changed."""


@contextmanager
def mcp_tools(
    command: str | Path,
    *arguments: str | Path,
    only: Collection[str] | None = None,
    trust_hints: bool = False,
    env: dict[str, str] | None = None,
    timeout: float = 60,
) -> Iterator[list[Tool]]:
    """Start a server, give its tools to the `with` block, and stop it afterwards.

    only: the names of the tools you want. Left out, it means whatever the server offers today.
    trust_hints: believe the server when it calls a tool read-only. Otherwise each counts as a write.
    env: variables for the server. It inherits a few, such as PATH, and none of your keys.
    timeout: seconds to wait for each of the server's replies.
    """
    need("mcp")
    from anyio.from_thread import start_blocking_portal
    from mcp import Client, StdioServerParameters, stdio_client

    remember_variables(env or {})
    # The first call is validated with jsonschema, which takes a second to load. Spend it while the server starts.
    Thread(target=import_module, args=["jsonschema"]).start()
    with ExitStack() as stack:
        # The server's errors go to a file, because Jupyter's sys.stderr is not one that a process can inherit.
        log: Any = stack.enter_context(tempfile.TemporaryFile())
        portal = stack.enter_context(start_blocking_portal())
        try:
            server = StdioServerParameters(command=str(command), args=list(map(str, arguments)), env=env)
            client = Client(stdio_client(server, errlog=log), read_timeout_seconds=timeout)
            session = portal.wrap_async_context_manager(client)
            session.__enter__()
            stack.callback(session.__exit__, None, None, None)  # told of your exception, the SDK would wrap it
            offered = portal.call(_list_tools, client)
        except Exception as error:
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            log.seek(max(0, log.seek(0, 2) - 20_000))
            said = redact(log.read().decode("utf-8", "replace")).strip()[-600:]
            advice = f"It wrote:\n{said}" if said else "Give the program and each argument separately."
            raise CourseError(redact(f"The MCP server {command} did not start ({error}). {advice}")) from None
        wanted = list(offered) if only is None else [only] if isinstance(only, str) else only
        if missing := [name for name in wanted if name not in offered]:
            raise CourseError(f"The server has no tool {missing[0]}. It has: {', '.join(offered)}.")
        send = partial(portal.call, client.call_tool)
        yield [_as_tool(offered[name], send, trust_hints) for name in wanted]


async def _list_tools(client: Any) -> dict[str, Any]:
    offered: dict[str, Any] = {}
    cursor = None
    for _ in range(MAX_PAGES):
        page = await client.list_tools(cursor=cursor)
        offered |= {listed.name: listed for listed in page.tools}
        if not (cursor := page.next_cursor):
            return offered
    raise ServerError(f"its list of tools has more than {MAX_PAGES} pages")


def _as_tool(listed: Any, send: Callable[..., Any], trust_hints: bool) -> Tool:
    from mcp import MCPError, types

    def call(**arguments: Any) -> str:
        try:
            return _read(send(listed.name, arguments))
        except MCPError as error:  # as Python's own errors, these two make a write's outcome "unknown"
            kinds = {types.REQUEST_TIMEOUT: TimeoutError, types.CONNECTION_CLOSED: ConnectionError}
            raise kinds.get(error.code, ServerError)(error.message) from None
        except RuntimeError as error:
            if "portal" not in str(error):
                raise
            raise ToolError("The MCP server has stopped. Run the agent inside the `with` block.") from None

    return tool(
        call,
        name=re.sub(r"[^A-Za-z0-9_-]", "_", listed.name)[:64],  # MCP allows names that model servers refuse
        description=" ".join((listed.description or "").split()),
        parameters=listed.input_schema | {"properties": listed.input_schema.get("properties", {})},
        read_only=bool(trust_hints and listed.annotations and listed.annotations.read_only_hint),
    )


def _read(result: Any) -> str:
    """The result as text for the model, or its error raised."""
    blocks = [(block.type, getattr(block, "resource", block)) for block in result.content]
    text = "\n".join(getattr(block, "text", f"[{kind} left out]") for kind, block in blocks)
    if not text and result.structured_content is not None:
        text = json.dumps(result.structured_content, ensure_ascii=False)
    if not result.is_error:
        return text
    try:  # a server made with `serve` sends the error whole
        error = json.loads(text)["error"]
        told = ToolError(str(error["message"]), retryable=error["retryable"] is True, type=str(error["type"]))
    except (ValueError, LookupError, TypeError):
        raise ServerError(text) from None
    raise told
