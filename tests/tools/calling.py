"""Calling the tools: through the `mcp` package's client, or by way of an agent."""

import json
import sys
from contextlib import asynccontextmanager

from mcp import Client, StdioServerParameters

from jupyter_agents.store import binding
from jupyter_agents.store.folder import SessionFolder

PLOT = "import matplotlib.pyplot as plt\nplt.plot([1, 3, 2]);"
SPIN = "open('spinning', 'w').close()\nwhile True: turns = object()"


def order(tool, **arguments):
    """For the scripted model."""
    return f"tool: {tool} {json.dumps(arguments)}"


class Tools:
    def __init__(self, client):
        self.client = client

    async def call(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        self.text, self.figures = result.content[0].text, result.content[1:]
        return result

    async def ask(self, tool, **arguments):
        assert not (await self.call(tool, **arguments)).is_error, self.text
        return self.text

    async def refusal(self, tool, **arguments):
        assert (await self.call(tool, **arguments)).is_error, self.text
        return self.text

    async def run(self, code):
        return await self.ask("run_code", code=code)


def bind(sandbox, session_id, notebook=None, kernel=None):
    """With no agent. `kernel` is the tests' Kernel."""
    folder = SessionFolder(sandbox.data, session_id)
    folder.path.mkdir(parents=True, exist_ok=True)
    file = kernel and kernel.manager.connection_file
    binding.write(folder, binding.Binding(notebook=notebook and str(notebook), kernel=file))


@asynccontextmanager
async def tools_of(sandbox, session_id):
    args = ["-m", "jupyter_agents.tools", str(sandbox.data), session_id, "no-host"]
    async with Client(
        StdioServerParameters(command=sys.executable, args=args, env=sandbox.env)
    ) as client:
        yield Tools(client)
