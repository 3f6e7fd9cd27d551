"""Real agents use the tools, in sessions with real hosts."""

import asyncio
import json
import subprocess
import sys

import nbformat
import pytest

from jupyter_agents.client import Client
from jupyter_agents.errors import ConflictError
from jupyter_agents.model import Change, Start
from tests.documents.notebooks import HTML, Notebook
from tests.support.kernel import Kernel
from tests.support.lab import write_notebook
from tests.support.server import fetch
from tests.support.waiting import session_has, until
from tests.tools.calling import ALLOWED, PLOT, SPIN, call, decide, last_row, order, rows, says

PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJ"
    "AAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


@pytest.fixture
def model(request, agent):
    return request.getfixturevalue(agent)


@pytest.mark.parametrize(
    "agent, mode",
    [("claude", "local"), ("codex", "local"), ("opencode", "remote"), ("gemini", "remote")],
)
async def test_an_agent_runs_cells_for_the_cell_that_waits_for_it(
    agent, mode, model, sandbox, client, kernel, notebook
):
    code = f"display({{'image/png': {PIXEL!r}}}, raw=True)\nsum(rows) * 111"
    write_notebook(notebook, {"id": "sum", "source": code})
    await kernel.run(f"rows = [4, 5]\n%agent run {agent} --id mine --mode {mode}")

    cell = kernel.begin(f"%%agent\n{call('run_code', agent, code='rows.clear()')}")
    assert (await decide(client, "deny")).view.command == "rows.clear()"
    await cell.finish()

    cell = kernel.begin(f"%%agent\n{call('run_cells', agent)}")
    [shown] = (await decide(client, "allow")).view.cells
    assert (shown.notebook, shown.number, shown.new) == (str(notebook), 1, code)
    assert not (await cell.finish()).failed
    row = await last_row(client)
    assert "999" in row.output and "[figure " in row.output and row.view.cells == [shown]
    assert "999" in json.dumps(model.requests[-1]["messages"][-2:])
    assert f"bound to the notebook {notebook}" in json.dumps(model.requests[-1])

    # Its output streams into its row, and Stop ends it.
    spin = f"print('spins', flush=True)\n{SPIN}"
    await client.send("mine", call("run_code", agent, code=spin, timeout=3600))
    await decide(client, "allow")
    await last_row(client, lambda row: (row.state, row.output) == ("running", "spins"))
    await client.interrupt("mine")
    await kernel.run("'It is free again.'")
    await session_has(client, "mine", status="idle")


async def test_a_run_that_claude_moves_to_the_background_is_still_work(
    claude, sandbox, client, kernel, notebook
):
    # It is two minutes by default.
    env = {"CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS": "1000"}
    await client.start(Start(agent="claude", id="mine", mode="local", args=ALLOWED, env=env))
    await kernel.run("%agent attach mine")
    await client.send("mine", f"{call('run_code', code=SPIN, timeout=3600)}\nthen:\nsay: Went on")
    await says(client, "Went on")
    assert "background" in json.dumps(claude.requests[-1]["messages"][-1])
    # Claude Code lists it as a task for a moment, and then calls itself idle.
    before = await session_has(client, "mine", status="working", background=1, tasks=[])

    with pytest.raises(ConflictError, match="background work"):
        await client.switch("mine", "remote")
    await client.change("mine", Change(model="haiku"))
    held = await session_has(client, "mine", pending_model="haiku")
    assert (held.status, held.pid) == ("working", before.pid)
    assert (await rows(client))[-1].state == "running"

    await client.interrupt("mine")
    await kernel.run("'It is free again.'")
    await session_has(client, "mine", pending_model=None, background=0, status="idle")


async def test_titles_and_the_users_own_servers(claude, client, notebook):
    own = ["--mcp-config", json.dumps({"mcpServers": {"own": {"command": "false"}}})]
    await client.start(Start(agent="claude", id="mine", mode="remote", args=own))
    await client.send("mine", call("set_title", title="Plot the\nrows"))
    await session_has(client, "mine", title="Plot the rows", status="idle")
    await client.change("mine", Change(title="Mine"))
    await client.send("mine", call("set_title", title="Another"))
    await says(client, "stays: Mine")


async def test_the_tools_follow_the_binding_and_end_with_the_session(
    claude, sandbox, client, kernel, notebook
):
    await client.start(Start(agent="claude", id="mine", mode="remote", args=ALLOWED))
    await kernel.run("%agent attach mine")
    await kernel.run(f"%%agent\n{call('run_code', code=PLOT)}")
    assert '"media_type": "image/png"' in json.dumps(claude.requests[-1]["messages"])

    write_notebook(sandbox.work / "other.ipynb")
    other = await Kernel(sandbox, "other.ipynb").start()
    await other.run("only_here = 1\n%agent attach mine")
    await other.run(f"%%agent\n{call('list_variables')}")
    assert (await last_row(client)).output == "only_here: type: int"

    await client.send("mine", call("run_code", code=SPIN, timeout=3600))
    await until((sandbox.work / "spinning").exists)
    assert sandbox.running("jupyter_agents.tools")
    await client.stop("mine")
    await other.run("'It is free again.'")
    await other.close()
    await until(lambda: not sandbox.running("jupyter_agents.tools"))


async def test_an_agent_tidies_an_analysis_and_shows_that_it_reproduces(
    claude, sandbox, client, notebook, start_server
):
    steps = [{"id": f"step{n}", "source": f"total += {n} * scale"} for n in range(1, 20)]
    write_notebook(
        notebook,
        {"id": "title", "source": "# Totals"},
        {"id": "start", "source": "total = 0"},
        *steps,
        {"id": "scratch", "source": "total = undefined"},
        {"id": "scale", "source": "scale = 2"},
        {"id": "save", "source": "open('total', 'w').write(total)"},
        {"id": "plot", "source": PLOT},
    )
    assert len(nbformat.read(notebook, 4).cells) == 25
    start_server()
    save = "print(total, file=open('total', 'w'), flush=True)\ntotal"
    second = {"notebook": "summary.ipynb"}
    work = [
        call("read_notebook"),
        call("run_code", code="stale = True"),
        call("edit_cell", cell="title", cell_type="markdown"),
        call("move_cell", cell="scale", before="start"),
        call("delete_cell", cell="scratch"),
        call("edit_cell", cell="save", source=save),
        call("insert_cell", source="assert 'stale' not in dir()", before="plot"),
        call("restart_kernel"),
        call("run_cells"),
        call("create_notebook", **second),
        call("insert_cell", source="int(open('total').read()) // 2", **second),
        call("run_cells", **second),
        "say: Tidied",
    ]
    start = Start(agent="claude", id="mine", mode="remote", notebook=str(notebook))
    await client.start(start)
    await client.send("mine", "\nthen:\n".join(work))
    cards = [await decide(client, "allow") for _ in work[1:-1]]
    await says(client, "Tidied")

    assert [row.output for row in await rows(client) if row.state != "done"] == []
    title, *code = nbformat.read(notebook, 4).cells
    assert title.cell_type == "markdown" and code[0].id == "scale"
    assert [cell.execution_count for cell in code] == [*range(1, 25)]
    assert (
        code[-3].outputs[0].data["text/plain"] == "380" and "image/png" in code[-1].outputs[0].data
    )
    [half] = nbformat.read(sandbox.work / "summary.ipynb", 4).cells
    assert half.outputs[0].data["text/plain"] == "190"
    restart, run_all = cards[6:8]
    assert "variables are lost" in restart.view.note
    assert [change.new for change in run_all.view.cells] == [cell.source for cell in code]


async def test_an_agent_restarts_the_kernel_whose_cell_waits_for_it(
    claude, sandbox, client, notebook, start_server
):
    server = start_server()
    opened = {"path": notebook.name, "type": "notebook", "kernel": {"name": "python3"}}
    made = await asyncio.to_thread(
        fetch, "POST", f"{server.url}api/sessions", opened, server.headers
    )
    [file] = sandbox.home.rglob(f"kernel-{made.json['kernel']['id']}.json")
    kernel = await Kernel(sandbox).join(file)
    await client.start(Start(agent="claude", id="mine", mode="remote", args=ALLOWED))
    await kernel.run("%agent attach mine")

    kernel.begin(f"%%agent\n{call('restart_kernel')}\nthen:\n{call('run_cells')}\nthen:\nsay: Ran")
    await says(client, "Ran")
    kernel.client.stop_channels()
    assert [row.state for row in await rows(client)] == ["done", "done"]
    assert nbformat.read(notebook, 4).cells[0].execution_count == 1


@pytest.fixture(params=["ssh_end", "slurm_end"])
def far_end(request):
    return request.getfixturevalue(request.param)


async def test_a_far_session_uses_its_notebook(far_end, client, kernel, notebook):
    await kernel.run("near = 'here'\n%agent run claude --id mine --provider far --mode remote")
    edit = call("edit_cell", cell="first", source=f"print(near)\n{PLOT}")
    cell = kernel.begin(
        f"%%agent\n{call('read_notebook')}\nthen:\n{edit}\nthen:\n{call('run_cells')}"
    )
    assert (await decide(client, "allow")).view.cells[0].old == "rows = [4, 5]"
    await until(lambda: client.requests("mine"), lambda open: open and "run_cells" in open[0].tool)
    await decide(client, "allow")
    assert not (await cell.finish()).failed
    assert nbformat.read(notebook, 4).cells[0].outputs[0].text == "here\n"
    assert f"bound to the notebook {notebook}" in json.dumps(far_end.model.requests[-1])
    assert any("image/png" in bundle for bundle in cell.bundles)


async def test_opencodes_own_denials_hold(opencode, sandbox, client, notebook):
    file = sandbox.home / ".config/opencode/opencode.json"
    rules = {"jupyter_run_*": "deny", "jupyter_delete_cell": "deny"}
    file.write_text(json.dumps(json.loads(file.read_text()) | {"permission": rules}))
    await client.start(Start(agent="opencode", id="mine", mode="remote", notebook=str(notebook)))
    calls = [
        call("run_cells", "opencode"),
        call("delete_cell", "opencode", cell="first"),
        call("insert_cell", "opencode", source="1"),
    ]
    await client.send("mine", "\nthen:\n".join([*calls, "say: Tried"]))
    assert (await decide(client, "allow")).tool == "jupyter_insert_cell"
    await says(client, "Tried")
    assert [row.state for row in await rows(client)] == ["failed", "failed", "done"]


async def test_with_no_server_a_kernel_has_the_sessions_environment(
    claude, sandbox, client, notebook
):
    spec = sandbox.root / "share/kernels/elsewhere/kernel.json"
    spec.parent.mkdir(parents=True)
    argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    spec.write_text(json.dumps({"argv": argv, "display_name": "Elsewhere", "language": "python"}))
    write_notebook(notebook, {"source": "import os; print('On', os.environ['GPU'])"})
    notebook.write_text(notebook.read_text().replace("python3", "elsewhere"))
    caller = Client(sandbox.env | {"JUPYTER_PATH": str(sandbox.root / "share"), "GPU": "three"})
    await caller.start(
        Start(
            agent="claude", id="mine", mode="remote", notebook=str(notebook), cwd=str(sandbox.work)
        )
    )
    await client.send("mine", call("run_cells"))
    assert "notebook tool “Run cells”" in (await decide(client, "allow")).grant
    assert "On three" in (await last_row(client)).output


@pytest.mark.parametrize("tool", ["Write", "Bash"])
async def test_a_closed_notebook_keeps_its_trust_through_the_agents_own_tools(
    tool, claude, sandbox, client
):
    notebook = Notebook(sandbox, a={"source": "rate = 1", "outputs": [HTML]})
    notebook.sign()
    if tool == "Bash":
        subprocess.run(["git", "init", "-q"], cwd=sandbox.work, env=sandbox.env, check=True)
        orders = f"run: sed -i 's/rate = 1/rate = 2/' {notebook.name}"
    else:
        path, text = str(notebook.path), notebook.path.read_text().replace("= 1", "= 2")
        steps = order("Read", file_path=path), order("Write", file_path=path, content=text)
        orders = "\nthen:\n".join(steps)
    await client.start(Start(agent="claude", id="mine", mode="remote"))
    await client.send("mine", orders)
    await decide(client, "allow")
    await until(notebook.sources, lambda sources: sources == ["rate = 2"])
    await until(notebook.is_signed)
