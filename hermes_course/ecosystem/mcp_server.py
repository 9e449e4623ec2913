"""Your tools as an MCP server. Each call goes through `Tool.run`, so every rule still holds."""

from collections.abc import Callable, Iterable
from typing import Any

from ..errors import CourseError
from ..redact import remember_variables
from ..resilience import failure
from ..tools import by_name
from .extra import need


def serve(functions: Iterable[Callable[..., Any]], *, name: str = "tools", context: Any = None) -> None:
    """Answer on standard input and output until the client closes them. `context` says who that client is."""
    need("mcp")
    import anyio
    from mcp import types
    from mcp.server import Server
    from mcp.server.stdio import stdio_server

    remember_variables()  # so that no result carries one of this process's keys
    tools = by_name([functions] if callable(functions) else functions)
    if waiting := [tool.name for tool in tools.values() if tool.needs_approval]:
        raise CourseError(f"{waiting[0]} needs approval, and a server has nobody to ask. Leave it out.")

    async def list_tools(request: Any, params: Any) -> types.ListToolsResult:
        listed = [
            types.Tool(
                name=tool.name,
                description=tool.description,
                input_schema=tool.parameters,
                annotations=types.ToolAnnotations(read_only_hint=tool.read_only),
            )
            for tool in tools.values()
        ]
        return types.ListToolsResult(tools=listed)

    async def call_tool(request: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name in tools:
            result = await anyio.to_thread.run_sync(tools[params.name].run, params.arguments or {}, context)
        else:
            result = failure(params.name, "unknown_tool", f"There is no tool {params.name}. Tools: {', '.join(tools)}.")
        return types.CallToolResult(content=[types.TextContent(text=result.text)], is_error=bool(result.error))

    async def listen() -> None:
        server: Server[Any] = Server(name, on_list_tools=list_tools, on_call_tool=call_tool)
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(listen)
