"""A real agent's tools in a notebook that is open in JupyterLab."""

import re

import pytest
from playwright.async_api import expect

from jupyter_agents.model import Start
from tests.support.lab import write_notebook
from tests.support.waiting import until
from tests.tools.calling import ALLOWED, call, decide, last_row, order, rows, says

HOLD = """import os, time
print('epoch', 1, flush=True)
while not os.path.exists('go'): time.sleep(0.02)
print('epoch', 2)"""


@pytest.fixture
def sandbox(lab_server):
    return lab_server.sandbox


async def open_notebook(lab, path, *sources):
    write_notebook(path, *({"source": source} for source in sources))
    await lab.load_notebook(path.name)
    return lab.page.locator(".jp-Notebook .jp-Cell")


async def test_file_tools_are_steered_and_a_run_streams(lab, sandbox, client, notebook):
    cells = await open_notebook(lab, notebook, "rows = [4, 5]", HOLD)
    write_notebook(closed := sandbox.work / "closed.ipynb", {"source": "on_disk = 1"})
    await client.start(Start(agent="claude", id="mine", mode="remote", notebook=str(notebook)))
    reads = [order("Read", file_path=str(path)) for path in (notebook, closed)]
    await client.send("mine", "\nthen:\n".join([*reads, call("run_cells"), "say: Trained"]))

    await until(lambda: client.requests("mine"))
    await lab.photograph("asking")
    await decide(client, "allow")
    steered, read, _ = await until(lambda: rows(client), lambda found: len(found) == 3)
    assert "is open in Jupyter" in steered.output and "on_disk" in read.output
    await expect(cells.nth(1).locator(".jp-OutputArea-output")).to_have_text("epoch 1")
    await expect(cells.nth(1).locator(".jp-InputPrompt")).to_have_text("[*]:")
    await last_row(client, lambda row: row.state == "running" and "epoch 1" in (row.output or ""))
    (sandbox.work / "go").touch()
    await says(client, "Trained")
    await expect(cells.nth(1).locator(".jp-OutputArea-output")).to_have_text("epoch 1\nepoch 2")
    await expect(cells.nth(1).locator(".jp-InputPrompt")).to_have_text("[2]:")


async def test_restart_and_run_all_from_an_agent_cell(lab, client, notebook):
    await client.start(Start(agent="claude", id="mine", mode="remote", args=ALLOWED))
    work = f"{call('restart_kernel')}\nthen:\n{call('run_cells')}\nthen:\nsay: It reproduces"
    cells = await open_notebook(
        lab, notebook, "%load_ext jupyter_agents", f"%%agent mine\n{work}", "6 * 7"
    )
    for place in 0, 1:
        await cells.nth(place).locator(".cm-content").click()
        await lab.page.keyboard.press("Control+Enter")
    await says(client, "It reproduces")
    assert [row.state for row in await rows(client)] == ["done", "done"]
    await expect(cells.nth(2).locator(".jp-OutputArea-output")).to_have_text("42")
    assert "The cell that waited for you has ended" in str(await rows(client))
    # The restart can overtake the cell's last words. The page then asks the server for the reply.
    reply = cells.nth(1).locator(".jp-OutputArea")
    await expect(reply).to_contain_text(re.compile("goes on in the chat|It reproduces"))
    await expect(reply).not_to_contain_text("Working")
    await lab.notebook_is_ready(notebook.name)
    await expect(lab.page.get_by_text("[*]:")).to_have_count(0)
    await lab.photograph("restarted")


async def test_gemini_is_steered_from_writing_the_file(lab, gemini, client, notebook):
    await open_notebook(lab, notebook, "rows = [4, 5]")
    await client.start(Start(agent="gemini", id="mine", mode="remote", notebook=str(notebook)))
    await client.send("mine", f"write: {notebook} overwritten")
    await until(lambda: "is open in Jupyter" in str(gemini.requests))
    assert "rows = [4, 5]" in notebook.read_text()
