"""Real agents use the tools, bound by the magic."""

import json
import socket

import pytest

from jupyter_agents.model import Answer, Change, Start
from jupyter_agents.protocol import encode
from jupyter_agents.store.folder import SessionFolder
from tests.support.kernel import Kernel
from tests.support.waiting import session_has, until
from tests.tools.calling import PLOT, SPIN, order

PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJ"
    "AAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
# How each agent's model names our tools.
PREFIXES = {
    "claude": "mcp__jupyter__",
    "codex": "mcp__jupyter/",
    "opencode": "jupyter_",
    "gemini": "mcp_jupyter_",
}


@pytest.fixture
def model(request, agent):
    return request.getfixturevalue(agent)


async def last_tool(client, session_id="mine"):
    page = await client.conversation(session_id)
    return [item for item in page.items if item.kind == "tool"][-1]


async def decide(client, decision):
    [request] = await until(lambda: client.requests("mine"))
    await client.answer("mine", request.id, Answer(decision=decision))


@pytest.mark.parametrize(
    "agent, mode",
    [("claude", "local"), ("codex", "local"), ("opencode", "remote"), ("gemini", "remote")],
)
async def test_the_magics_agent_works_in_its_kernel(agent, mode, model, client, kernel):
    prefix = PREFIXES[agent]
    await kernel.run(f"rows = [4, 5]\n%agent run {agent} --id mine --mode {mode}")

    cell = kernel.begin(f"%%agent\n{order(prefix + 'run_code', code='rows.clear()')}")
    await decide(client, "deny")
    await cell.finish()

    picture = f"display({{'image/png': {PIXEL!r}}}, raw=True)"
    cell = kernel.begin(
        f"%%agent\n{order(prefix + 'run_code', code=picture + '; sum(rows) * 111')}"
    )
    await decide(client, "allow")
    assert not (await cell.finish()).failed and len(cell.outputs) == 1
    output = (await last_tool(client)).output
    assert "999" in output and "[figure " in output
    assert "999" in json.dumps(model.requests[-1]["messages"][-2:])

    if agent != "gemini":  # which asks before every tool of an MCP server
        await kernel.run(f"%%agent\n{order(prefix + 'describe_variable', variable='rows')}")
        assert "[4, 5]" in (await last_tool(client)).output


async def test_headless_claude_titles_rebinding_and_the_tools_socket(
    claude, sandbox, client, kernel, notebook
):
    async def turn(tool, **arguments):
        await kernel.run(f"%%agent\n{order(PREFIXES['claude'] + tool, **arguments)}")
        return (await last_tool(client)).output

    # The user's own servers and rules stay beside ours.
    mine = json.dumps({"mcpServers": {"own": {"command": "false"}}})
    args = ["--mcp-config", mine, "--allowedTools", "mcp__jupyter__run_code"]
    await client.start(Start(agent="claude", id="mine", mode="remote", args=args))
    await kernel.run("%agent attach mine")
    assert "rows = [4, 5]" in await turn("read_notebook")
    assert "[figure " in await turn("run_code", code=PLOT)
    assert '"media_type": "image/png"' in json.dumps(claude.requests[-1]["messages"])

    await turn("set_title", title="Plot the\nrows")
    await session_has(client, "mine", title="Plot the rows")
    await client.change("mine", Change(title="Mine"))
    assert "stays: Mine" in await turn("set_title", title="Another")

    await client.send("mine", "run: touch made")
    [request] = await until(lambda: client.requests("mine"))
    host = SessionFolder(sandbox.data, "mine").read().record.owner.socket
    with socket.socket(socket.AF_UNIX) as channel:
        channel.connect(host.removesuffix("host") + "tools")
        allow = {"request_id": request.id, "answer": {"decision": "allow"}}
        channel.sendall(encode({"call": "answer", "args": allow}) + b"\n")
        channel.recv(1000)
    assert await client.requests("mine") == [request]
    await client.interrupt("mine")

    other = await Kernel(sandbox, "other.ipynb").start()
    assert "no longer in" in (await other.run("only_here = 1\n%agent attach mine")).stream("stderr")
    assert "has no agent" in await kernel.refusal("%%agent\nsay: no")
    await other.run(f"%%agent\n{order('mcp__jupyter__list_variables')}")
    assert (await last_tool(client)).output == "only_here: type: int"

    # The end of the turn, and of the agent, frees the kernel.
    for end in client.interrupt, client.stop:
        await client.send("mine", order("mcp__jupyter__run_code", code=SPIN))
        await until((sandbox.work / "spinning").exists)
        await end("mine")
        await other.run("!rm spinning")
    await other.close()


async def test_a_far_session_is_told_that_the_kernel_is_out_of_reach(command_end, client, kernel):
    await kernel.run("%agent run claude --id mine --provider far --mode remote")
    await kernel.run(f"%%agent\n{order('mcp__jupyter__list_variables')}")
    assert "out of reach" in (await last_tool(client)).output
