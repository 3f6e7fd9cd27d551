"""An MCP server with one tool."""

from mcp.server.mcpserver import MCPServer

server = MCPServer("office")


@server.tool()
def stamp(word: str) -> str:
    return f"stamped {word}"


server.run()
