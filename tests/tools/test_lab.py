"""An agent and a person in one notebook, in JupyterLab."""

import json
import re

import nbformat
import pytest
from playwright.async_api import expect

from tests.phone.phone import PROFILE
from tests.support.lab import OPTIONS, kernel_is_idle, lab_page, quieten_lab, write_notebook
from tests.support.server import fetch
from tests.support.waiting import until
from tests.tools.calling import PLOT, order

NOTEBOOK = "jupyterapp.shell.currentWidget.model.sharedModel"
SOURCES = f"{NOTEBOOK}.cells.map(cell => cell.source)"
SAVE = "jupyterapp.shell.currentWidget.context.save()"
HOLD = "import threading; go = threading.Event(); go.wait(); print('released')"


@pytest.fixture
async def lab(claude, sandbox, start_server, browser):
    quieten_lab(sandbox)
    async with lab_page(browser, start_server("lab", OPTIONS)) as lab:
        yield lab


def jupyter(server, route, method="GET", body=None):
    return fetch(method, f"{server.url}api/{route}", body, server.headers).json


async def use(server, session, tool, **arguments):
    """The output of a tool that the agent calls, and that we allow if it asks."""
    at = f"sessions/{session}"

    def items():
        return server.api("GET", f"{at}/conversation")["items"]

    def finished():
        for request in server.api("GET", f"{at}/requests"):
            server.request("POST", f"{at}/requests/{request['id']}", {"decision": "allow"})
        return [item["output"] for item in items()[before:] if "output" in item]

    before = len(items())
    server.api("POST", f"{at}/messages", {"text": order(f"mcp__jupyter__{tool}", **arguments)})
    return (await until(finished))[0]


async def shows_a_figure(parent):
    await expect(parent.locator(".ja-figure")).to_be_in_viewport()
    await until(lambda: parent.locator(".ja-figure").evaluate("image => image.naturalWidth"))


async def test_working_together(lab, sandbox, browser):
    page, server, path = lab.page, lab.server, sandbox.work / "study.ipynb"
    cells = {"a": "rows = [4, 5]", "b": "rows[2]", "c": HOLD}
    write_notebook(path, *({"id": name, "source": source} for name, source in cells.items()))
    await lab.load("/tree/study.ipynb")
    cell = page.locator(".jp-Notebook .jp-Cell")
    await kernel_is_idle(page)

    async def run(place):
        await cell.nth(place).locator(".cm-content").click()
        await page.keyboard.press("Control+Enter")

    async def send(place, label):
        await (
            cell.nth(place).locator(".cm-content").click(button="right", position={"x": 9, "y": 9})
        )
        await page.get_by_role("menuitem", name=label).click()

    async def has_cells(*sources):
        await until(lambda: page.evaluate(SOURCES), lambda shown: shown == [*sources])

    await expect(page.get_by_role("tab", name=re.compile("^Agents"))).to_be_visible()
    await run(0)
    await run(1)
    await expect(cell.nth(1)).to_contain_text("IndexError")
    await send(1, "Send Error to Agent")
    await expect(lab.dialog.get_by_label("New Claude Code session")).to_be_checked()
    await lab.photograph("choice")
    await lab.dialog.get_by_role("button", name="Select").click()
    [session] = [found["id"] for found in await until(lambda: server.api("GET", "sessions"))]
    chat = lab.panel(session, "side")
    field = chat.get_by_label("Message", exact=True)
    await expect(field).to_have_value(re.compile(r"id b:\n```\nrows\[2\].*IndexError: list", re.S))
    await expect(field).to_be_focused()
    await field.fill("")
    await cell.nth(0).locator(".cm-content").dblclick(position={"x": 15, "y": 12})
    await send(0, "Send Selection to Agent")
    await expect(field).to_have_value(re.compile(r"id a:\n```\nrows\n```\n\n$"))
    await send(0, "Send Cell to Agent")
    await expect(field).to_be_focused()
    await page.keyboard.type(order("mcp__jupyter__run_code", code=PLOT))
    await expect(field).to_have_value(re.compile(r"\nrows\n.*\[4, 5\]\n```\n\ntool: ", re.S))
    await field.press("Enter")
    await expect(chat.get_by_role("button", name="Allow", exact=True)).to_be_enabled()
    await lab.photograph("asking")
    await chat.get_by_role("button", name="Allow", exact=True).click()
    await shows_a_figure(chat)
    phone = await browser.new_page(**PROFILE)
    await phone.goto(server.page(f"agents/{session}"))
    await shows_a_figure(phone)
    await phone.close()

    # With nothing unsaved, an edit shows at once.
    await lab.run("docmanager:save")
    await until(path.read_text, lambda saved: "IndexError" in saved)
    await use(server, session, "edit_cell", cell="b", source="rows[1]")
    await has_cells("rows = [4, 5]", "rows[1]", HOLD)
    await expect(page.locator(".jp-mod-dirty")).to_have_count(0)

    # Beside a running cell, the kernel stays busy to the server and to Lab.
    await run(2)
    await until(lambda: jupyter(server, "kernels")[0]["execution_state"] == "busy")
    await cell.nth(0).locator(".cm-content").fill("rows = 'mine'")
    await lab.run("notebook:insert-cell-below")
    assert await use(server, session, "run_cell", cell="b", source="rows[1]") == "5"
    await use(server, session, "insert_cell", source="new", before="c")
    offer = page.locator(".ja-lab-offer")
    await expect(offer).to_contain_text(
        "2 cells, and you have unsaved work. Your edits would stay."
    )
    assert jupyter(server, "kernels")[0]["execution_state"] == "busy"
    await expect(page.get_by_text("Python 3 (ipykernel) | Busy")).to_be_visible()
    await lab.photograph("offer")
    await offer.get_by_role("button", name="Apply").click()
    await has_cells("rows = 'mine'", "", "rows[1]", "new", HOLD)
    await expect(cell.nth(2).locator(".jp-OutputArea-output")).to_have_text("5")

    await use(server, session, "edit_cell", cell="a", source="rows = 'theirs'")
    await expect(offer).to_contain_text("replace your edits in 1 cell")
    await offer.get_by_role("button", name="Keep my version").click()
    await use(server, session, "run_code", code="go.set()")
    await expect(cell.last.locator(".jp-OutputArea-output")).to_have_text("released")
    await until(lambda: jupyter(server, "kernels")[0]["execution_state"] == "idle")
    await lab.run("docmanager:save")
    await until(path.read_text, lambda saved: "'mine'" in saved)
    assert [found.id for found in nbformat.read(path, 4).cells][::2] == [*cells]

    # A save that is cancelled, or that ends in a reload, leaves the file followed.
    async def save_and(choice):
        await page.evaluate(f"void {SAVE}.catch(() => {{}})")
        await lab.dialog.get_by_role("button", name=choice).click()

    await cell.first.locator(".cm-content").fill("rows = 'discarded'")
    await use(server, session, "edit_cell", cell="b", source="rows[0]")
    await expect(offer).to_contain_text("changes in 1 cell,")
    await save_and("Cancel")
    await use(server, session, "edit_cell", cell="c", source="pass")
    await expect(offer).to_contain_text("changes in 2 cells,")
    await save_and("Reload from Disk")
    await has_cells("rows = 'mine'", "", "rows[0]", "new", "pass")
    await use(server, session, "edit_cell", cell="c", source="...")
    await has_cells("rows = 'mine'", "", "rows[0]", "new", "...")

    # Only the metadata that changed in the file is taken.
    def rewrite(change):
        content = json.loads(path.read_text())
        change(content)
        (draft := path.with_suffix(".new")).write_text(json.dumps(content))
        draft.replace(path)
        server.api("PATCH", f"sessions/{session}", {"title": str(path.stat().st_mtime_ns)})

    await page.evaluate(f"{NOTEBOOK}.setMetadata('mine', 1)")
    rewrite(lambda content: content["metadata"].update(theirs=2))
    metadata = await until(lambda: page.evaluate(f"{NOTEBOOK}.metadata"), lambda m: "theirs" in m)
    assert metadata["mine"] == 1
    await page.evaluate(SAVE)

    # The cells of an older notebook have no ids, until a tool gives them some.
    def make_old(*sources):
        old = [{"cell_type": "raw", "metadata": {}, "source": source} for source in sources]
        rewrite(lambda content: content.update(nbformat_minor=4, cells=old))

    make_old("A", "B")
    await has_cells("A", "B")
    await use(server, session, "read_notebook")
    await use(server, session, "edit_cell", cell="cell-1", source="A2")
    await has_cells("A2", "B")
    make_old("A3", "B")
    # On the page, which draws the cells one by one after the model has them.
    await expect(cell.locator(".cm-content")).to_have_text(["A3", "B"])
    await expect(page.locator(".jp-mod-dirty")).to_have_count(0)
    await cell.last.locator(".cm-content").fill("unsaved")
    async with page.expect_response(re.compile(r"study\.ipynb\?.*content=1")):
        make_old("A4", "B")
    await save_and("Cancel")
    await has_cells("A3", "unsaved")

    await page.get_by_title("Choose the agent that works in this notebook").first.click()
    await expect(lab.dialog.get_by_label("in this notebook")).to_be_checked()
    await lab.dialog.get_by_label("No agent").check()
    await lab.dialog.get_by_role("button", name="Select").click()
    await until(lambda: server.api("GET", "_/bindings?notebook=study.ipynb") == [])

    # Paths open their files.
    (sandbox.work / "src").mkdir()
    (sandbox.work / "src" / "fit.py").write_text("one\ntwo\nthree\n")
    (sandbox.work / "notes.md").write_text("Some notes")
    await field.fill("say: See `src/fit.py:2`, absent.py, `rows.pop` and notes.md.")
    await field.press("Enter")
    links = chat.locator(".ja-markdown").last.get_by_role("link")
    await expect(links).to_have_text(["src/fit.py:2", "absent.py", "notes.md"])
    await links.nth(1).click()
    await expect(page.locator(".jp-toast-message", has_text="no file 'absent.py'")).to_be_visible()
    await links.first.click()
    await expect(page.get_by_text("Ln 2, Col 1")).to_be_visible()
    await lab.photograph("paths")
    probe, pane = await lab.open_probe()
    await probe.print("Wrote (notes.md).")
    x, y = await pane.point_at("notes.md")
    await page.mouse.move(x, y)
    await expect(page.locator(".xterm-cursor-pointer")).to_have_count(1)
    await page.mouse.click(x, y)
    await expect(page.get_by_text("Some notes")).to_be_visible()


async def test_a_binding_follows_its_notebook(claude, sandbox, start_server):
    def open_notebook(name):
        body = {"path": name, "type": "notebook", "kernel": {"name": "python3"}}
        return jupyter(server, "sessions", "POST", body)

    async def is_bound_to(kernel, name):
        file = sandbox.data / "sessions" / "mine" / "binding.json"
        await until(file.read_text, lambda bound: kernel in bound and name in bound)
        code = "get_ipython().kernel.parent.connection_file"
        assert kernel in await use(server, "mine", "run_code", code=code)

    server = start_server()
    write_notebook(sandbox.work / "Untitled.ipynb", {"source": "the first"})
    first = open_notebook("Untitled.ipynb")
    server.api("POST", "sessions", {"agent": "claude", "id": "mine", "mode": "remote"})
    for wrong in "absent.ipynb", "../home/.profile":
        assert (
            wrong
            in server.request("PUT", "_/sessions/mine/binding", {"notebook": wrong}).json["message"]
        )
    server.api("PUT", "_/sessions/mine/binding", {"notebook": "Untitled.ipynb"})
    await is_bound_to(first["kernel"]["id"], "Untitled.ipynb")

    # As Lab renames a notebook. Another then takes its name.
    jupyter(server, "contents/Untitled.ipynb", "PATCH", {"path": "study.ipynb"})
    jupyter(server, f"sessions/{first['id']}", "PATCH", {"path": "study.ipynb"})
    await is_bound_to(first["kernel"]["id"], "study.ipynb")
    write_notebook(sandbox.work / "Untitled.ipynb", {"source": "the second"})
    magic = "%load_ext jupyter_agents\n%agent attach mine"
    assert (await use(server, "mine", "run_code", code=magic)).startswith("Agent session mine")

    server.process.terminate()
    server.process.wait()
    server.start()
    open_notebook("Untitled.ipynb")
    assert "kernel is gone" in await use(server, "mine", "list_variables")
    assert "the first" in await use(server, "mine", "read_notebook")
    await is_bound_to(open_notebook("study.ipynb")["kernel"]["id"], "study.ipynb")
