"""The notebooks in binder/, and the launcher that Binder and `make demo` share."""

import asyncio
import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import nbformat
import psutil
import pytest
from nbclient import NotebookClient

from binder.demo import demo_user
from jupyter_agents.client import Client
from jupyter_agents.model import Answer
from tests.support.server import Server, fetch
from tests.support.waiting import PATIENCE, until

ROOT = Path(__file__).parents[2]


@pytest.fixture
def demo(sandbox):
    with demo_user(sandbox.env) as (env, work):
        yield env, work


async def run_notebook(name, env, work):
    """The text of each code cell's outputs."""
    notebook = nbformat.read(work / name, as_version=4)
    assert "scripted" in notebook.cells[0].source
    await NotebookClient(notebook, timeout=PATIENCE).async_execute(env=env, cwd=work)
    return [
        "".join(output.get("text") or output.data["text/plain"] for output in cell.outputs)
        for cell in notebook.cells
        if cell.cell_type == "code"
    ]


async def agree_to_everything(client):
    async for event in client.watch():
        if event["type"] == "request":
            request = event["request"]
            answers = {q["text"]: [q["options"][0]["label"]] for q in request["questions"]}
            answer = Answer(decision="allow", answers=answers)
            await client.answer(event["session"], request["id"], answer)


async def test_the_tour(demo):
    env, work = demo
    reader = asyncio.create_task(agree_to_everything(Client(env)))
    pane, markdown, _, answers, _, _, log, listing = await run_notebook("tour.ipynb", env, work)
    reader.cancel()
    assert "session tour" in pane and "## Findings" in markdown and "Red" in answers
    assert "'Lima': 19.0" in log and "Tour" in listing
    assert (work / "hello.txt").exists()


async def test_the_fan_out(demo):
    env, work = demo
    replies, team, answer, done, _ = await run_notebook("fan-out.ipynb", env, work)
    assert replies.count("I checked") == team.count(": idle>") == 5
    assert "I checked naming." in replies and "inner loop" in answer and done == "'Done.'"
    assert (work / "tested.txt").exists()
    assert await Client(env).sessions() == []


@pytest.mark.parametrize("on_binder", [False, True])
async def test_the_launcher_keeps_to_its_own_home_and_leaves_nothing(sandbox, on_binder):
    lab = Server(sandbox)
    options = [f"--port={lab.port}", f"--ServerApp.base_url={lab.base_url}", "--ip=127.0.0.1"]
    options += ["--no-browser", f"--IdentityProvider.token={lab.token}"]
    command = [sys.executable, "-m", "binder.demo"]
    if on_binder:
        command = ["binder/start", "jupyter-lab", "--allow-root"]
    users_own = {} if on_binder else {"ANTHROPIC_AUTH_TOKEN": "the user's"}
    before = set(sandbox.root.rglob("*"))
    with ExitStack() as stack:
        launcher = stack.enter_context(
            subprocess.Popen(
                [*command, *options], cwd=ROOT, env=sandbox.env | users_own, start_new_session=True
            )
        )
        stack.callback(launcher.terminate)
        reply = await until(lambda: front_page(lab))
        assert "/lab/tree/tour.ipynb" in reply.headers["Location"]
        assert fetch("GET", f"{lab.url}api/contents/tour.ipynb", None, lab.headers).status == 200
        session = lab.api("POST", "sessions", {"agent": "claude"})
        assert "scripted model" in session["title"]
        agent = psutil.Process(session["pid"])
        env = agent.environ()
        assert env["ANTHROPIC_BASE_URL"].startswith("http://127.0.0.1:")
        assert "ANTHROPIC_AUTH_TOKEN" not in env
        os.killpg(launcher.pid, signal.SIGINT)
        assert launcher.wait(PATIENCE) == 0
    assert not agent.is_running() and not Path(env["HOME"]).exists()
    assert set(sandbox.root.rglob("*")) == before


def front_page(lab):
    try:
        return fetch("GET", lab.url, None, lab.headers)
    except OSError:
        return None
