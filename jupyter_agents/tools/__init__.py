"""The MCP server `jupyter`: an agent's tools for the notebook and kernel that it is bound to."""
