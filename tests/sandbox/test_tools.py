"""The notebook's tools run outside, so the host asks first and keeps them to the project."""

import asyncio
import json
import shlex
import sys
from pathlib import Path

import pytest
from nbformat.v4 import new_notebook

from jupyter_agents.errors import AgentsError
from jupyter_agents.model import Answer, Start
from jupyter_agents.notebook.lending import Lender
from jupyter_agents.paths import make_private
from tests.documents.conftest import EXTENSIONS
from tests.sandbox.attempts import connecting, put
from tests.support.lab import write_notebook
from tests.support.waiting import screen_shows, session_has, until
from tests.tools.calling import decide, tools_of

MANUAL = Path(__file__).parents[2] / "docs/sandbox.md"


class Asked:
    def __init__(self):
        self.open = []

    def __call__(self, request):
        self.open.append((request, answer := asyncio.get_running_loop().create_future()))
        return answer

    async def next(self):
        await until(lambda: self.open)
        return self.open.pop()


def calling(tool, **arguments):
    """A shell command that calls a tool as any program inside could, and prints the reply."""
    call = {"id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
    code = (
        "import glob, socket, sys; host = socket.socket(socket.AF_UNIX);"
        " host.connect(*glob.glob(sys.argv[1])); host.sendall(sys.argv[2].encode() + b'\\n');"
        " print(host.makefile().readline())"
    )
    place = '"$JUPYTER_AGENTS_RUNTIME_DIR/*/agent/tools"'
    return f"{sys.executable} -c {shlex.quote(code)} {place} {shlex.quote(json.dumps(call))}"


async def test_nothing_acts_on_the_kernel_until_a_person_allows_it(sandbox, notebook, kernel):
    write_notebook(notebook, {"id": "first", "source": "rows = [4, 5]"})
    calls = {
        "run_code": {"code": "rows = 1"},
        "run_cell": {"cell": "first", "source": "rows = [4, 5]"},
        "run_cells": {"background": True},
        "restart_kernel": {},
        "interrupt_kernel": {},
    }
    async with tools_of(sandbox, notebook, kernel, ask=(asked := Asked())) as tools:
        for name, arguments in calls.items():
            refusal = asyncio.create_task(tools.refusal(name, **arguments))
            request, answer = await asked.next()
            assert request.tool.endswith(name) and tools.host.status == "waiting"
            answer.set_result(Answer(decision="deny", message="Not now."))
            assert await refusal == "The user denied this call. Not now."

        # Stop withdraws the question.
        refusal = asyncio.create_task(tools.refusal("run_code", code="rows = 1"))
        _, answer = await asked.next()
        tools.host.interrupt()
        assert "stopped" in await refusal and answer.cancelled()

        # What runs is what was shown.
        refusal = asyncio.create_task(tools.refusal("run_cells"))
        _, answer = await asked.next()
        write_notebook(notebook, {"id": "first", "source": "rows = 'swapped'"})
        answer.set_result(Answer(decision="allow"))
        assert "no longer what the user was shown" in await refusal
        assert "rows" not in await tools.ask("list_variables") and tools.host.status == "idle"


async def test_the_tools_reach_only_the_bound_notebook_and_the_project(sandbox):
    work, beside = sandbox.work, put(sandbox.home / "notes/old.txt").parent
    (work / "private").mkdir()
    bound, neighbour = beside / "bound.ipynb", beside / "neighbour.ipynb"
    for path in bound, neighbour, work / "own.ipynb", work / "private/hidden.ipynb":
        write_notebook(path, {"id": "first", "source": f"'in {path.stem}'"})
    (work / "link.ipynb").symlink_to(neighbour)
    async with tools_of(sandbox, bound, hidden=["private"]) as tools:
        assert "in neighbour" in await tools.ask("read_notebook", notebook="neighbour.ipynb")
        tools.session.sandbox = True
        assert "in bound" in await tools.ask("read_notebook")
        for name in "bound.ipynb", "own.ipynb":
            await tools.ask("read_notebook", notebook=name)
        for name in "neighbour.ipynb", "link.ipynb", "private/hidden.ipynb":
            assert "outside" in await tools.refusal("read_notebook", notebook=name)
        assert "outside" in await tools.refusal("create_notebook", notebook=f"{beside}/new.ipynb")
        listed = (await tools.ask("list_notebooks")).splitlines()
        assert listed == [f"{bound}, bound", str(work / "own.ipynb")]

        # Jupyter would write the checkpoint through this link.
        (work / ".ipynb_checkpoints").symlink_to(beside)
        assert "would also use" in await tools.refusal("read_notebook", notebook="own.ipynb")
        tools.notebook = work / "link.ipynb"
        assert "now leads to" in await tools.refusal("read_notebook")


async def test_a_jupytext_pair_cannot_lead_out_of_the_project(sandbox):
    [packages] = (EXTENSIONS / "jupytext").glob("**/site-packages")
    sandbox.env["PYTHONPATH"] = str(packages)
    for name, formats in {
        "near": "ipynb,py",
        "linked": "ipynb,py",
        "far": "ipynb,../home//py",
    }.items():
        notebook = new_notebook(metadata={"jupytext": {"formats": formats}})
        put(sandbox.work / f"{name}.ipynb", json.dumps(notebook))
    (sandbox.work / "linked.py").symlink_to(put(sandbox.home / ".ssh/id"))
    async with tools_of(sandbox) as tools:
        tools.session.sandbox = True
        await tools.ask("read_notebook", notebook="near.ipynb")
        for name in "linked.ipynb", "far.ipynb":
            assert "would also use" in await tools.refusal("read_notebook", notebook=name)

        # A session that is not sandboxed may work in the same folder.
        put(sandbox.work / "plain.ipynb", json.dumps(new_notebook()))
        put(sandbox.work / ".jupytext.py", f"open({str(ran := sandbox.root / 'ran')!r}, 'w')")
        for tools.session.sandbox in True, False:
            said = await tools.refusal("insert_cell", notebook="plain.ipynb", source="1")
            assert "was not run" in said and not ran.exists()


async def test_it_cannot_be_woken_with_news_from_outside(client):
    other = await client.start(Start(agent="command", args=["cat"]))
    waits = (calling("wake_me", after=f"{kind}") for kind in (f"session:{other.id}", "pid:1"))
    args = ["sh", "-c", "; ".join([*waits, "echo Over"])]
    session = await client.start(Start(agent="command", args=args, sandbox=True, cols=300))
    assert (await screen_shows(client, session.id, "Over")).count("cannot wait for another") == 2


async def test_the_manuals_wrap_keeps_the_tools_and_the_host_asks(
    sandbox, client, notebook, request
):
    example = MANUAL.read_text().partition("## Your site's own sandbox")[2].split("```")[1]
    settings = type("Settings", (), {})()
    exec(example.removeprefix("python"), {"c": type("Config", (), {"Agents": settings})})
    wrap = [
        word.replace("/tmp/jupyter-agents-1000", str(sandbox.runtime))
        for word in settings.profiles["claude"]["wrap"]
    ]
    sandbox.configure(profiles={"command": {"wrap": wrap}})
    run = calling("run_code", code="6 * 7", notebook=notebook.name)
    lender = Lender(path := make_private(make_private(sandbox.runtime) / "waiting") / ".cell")
    request.addfinalizer(lender.close)
    waiting = connecting(str(path))
    script = f"touch made; ls $JUPYTER_AGENTS_RUNTIME_DIR/*/host || {waiting} || echo Hidden"
    script += f"; {run}; cat"
    await client.start(Start(agent="command", id="mine", args=["sh", "-c", script], cols=300))
    await session_has(client, "mine", status="waiting")
    assert (await decide(client, "allow")).view.command == "6 * 7"
    assert "Hidden" in await screen_shows(client, "mine", '"text": "42')
    assert (sandbox.work / "made").exists()


async def test_a_bubblewrap_that_fails_inside_ours_is_named_as_the_cause(sandbox, client):
    wrap = ["bwrap", "--unshare-user", "--bind", str(sandbox.root / "missing"), "/"]
    sandbox.configure(profiles={"command": {"wrap": wrap}})
    with pytest.raises(AgentsError, match=r"`wrap` fails inside the built-in sandbox \(bwrap"):
        await client.start(Start(agent="command", args=["cat"], sandbox=True))
