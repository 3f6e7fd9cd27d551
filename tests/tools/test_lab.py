"""Claude Code and a person in one notebook, in JupyterLab."""

import asyncio
import re

import pytest_asyncio
from playwright.async_api import expect

from tests.changes.repository import Repository
from tests.documents.notebooks import Notebook
from tests.documents.person import Person
from tests.support.lab import write_notebook
from tests.support.server import fetch
from tests.support.waiting import until
from tests.tools.calling import PLOT, order

# The next keys come as soon as the chat's field has the focus.
TYPE_AT_HANDOVER = """text => {
    const once = new AbortController();
    addEventListener('focusin', ({ target }) => {
        if (target.ariaLabel !== 'Message') return;
        once.abort();
        document.execCommand('insertText', false, text);
    }, once);
}"""


@pytest_asyncio.fixture(scope="module", loop_scope="session")
async def shared_person(lasting_lab):
    yield Person(lasting_lab)
    await lasting_lab.leave()


@pytest_asyncio.fixture(loop_scope="session")
async def person(browser, lab_server, shared_person):
    yield shared_person
    for session in shared_person.server.api("GET", "sessions"):
        shared_person.server.api("DELETE", f"sessions/{session['id']}")
    await shared_person.finish()


async def with_agent(person, **cells):
    """Open a new notebook, and give it with the session that is bound to it."""
    notebook = Notebook(person.server.sandbox, **cells)
    await person.open(notebook)
    start = {"agent": "claude", "mode": "remote", "notebook": notebook.name}
    return notebook, person.server.api("POST", "sessions", start)["id"]


async def send_to_agent(person, place, label):
    editor = person.cells.nth(place).locator(".cm-content")
    await editor.click(button="right", position={"x": 9, "y": 9})
    await person.page.get_by_role("menuitem", name=label).click()


def jupyter(server, route, method="GET", body=None):
    return fetch(method, f"{server.url}api/{route}", body, server.headers).json


async def use(server, session, tool, prefix="mcp__jupyter__", **arguments):
    """The output of a tool that the agent calls, and that we allow if it asks."""
    at = f"sessions/{session}"

    def items():
        return server.api("GET", f"{at}/conversation")["items"]

    def is_over(item):
        return item["kind"] == "tool" and item.get("state") != "running" and "output" in item

    def finished():
        for request in server.api("GET", f"{at}/requests"):
            server.request("POST", f"{at}/requests/{request['id']}", {"decision": "allow"})
        return [item.get("output", "") for item in items()[before:] if is_over(item)]

    before = len(items())
    server.api("POST", f"{at}/messages", {"text": order(prefix + tool, **arguments)})
    return (await until(finished))[0]


async def shows_a_figure(parent):
    await expect(parent.locator(".ja-figure")).to_be_in_viewport()
    await until(lambda: parent.locator(".ja-figure").evaluate("image => image.naturalWidth"))


async def test_the_error_of_a_new_cell_goes_to_a_new_agent_that_mends_it(person):
    lab, server = person.lab, person.server
    await person.open(Notebook(server.sandbox, a="rows = [4, 5]"))
    await person.go_to("a")
    await person.page.keyboard.press("Alt+Enter")
    await expect(person.cells.nth(1).locator(".cm-content")).to_be_focused()
    await person.type("rows.pop(2)")
    await person.page.keyboard.press("Control+Enter")
    await expect(person.cells.nth(1)).to_contain_text("IndexError")
    await send_to_agent(person, 1, "Send Error to Agent")
    await expect(lab.dialog.get_by_label("New Claude Code session")).to_be_checked()
    async with lab.holding("sessions") as asked:
        await lab.dialog.get_by_role("button", name="Select").dblclick()
        await asked
        # In the notebook, these keys would cut a cell and add others.
        await person.page.keyboard.type("explain th")
        await expect(lab.type_ahead).to_have_css("opacity", "1")
        await lab.photograph("type-ahead")
        await person.page.evaluate(TYPE_AT_HANDOVER, "is cell")
    [session] = [found["id"] for found in await until(lambda: server.api("GET", "sessions"))]
    field = lab.panel(session, "side").get_by_label("Message", exact=True)
    await expect(field).to_have_value(re.compile(r"```\nrows.pop\(2\).*IndexError: pop", re.S))
    await expect(field).to_have_value(re.compile(r"```\n\nexplain this cell$"))
    await expect(field).to_be_focused()
    await person.sees("rows = [4, 5]", "rows.pop(2)")

    cell = re.search(r"with the id (\S+):", await field.input_value())[1]
    assert "IndexError" in await use(server, session, "read_notebook", cell=cell)
    await use(server, session, "edit_cell", cell=cell, source="rows.pop(1)")
    await person.sees("rows = [4, 5]", "rows.pop(1)")


async def test_a_selection_and_a_cell_go_to_the_agent_and_a_figure_comes_back(person):
    _, session = await with_agent(person, a="rows = [4, 5]")
    chat = person.lab.panel(session, "side")
    field = chat.get_by_label("Message", exact=True)
    await until(lambda: person.server.api("GET", f"sessions/{session}")["status"] == "idle")
    await person.cells.first.locator(".cm-content").dblclick(position={"x": 15, "y": 12})
    await send_to_agent(person, 0, "Send Selection to Agent")
    await expect(field).to_have_value(re.compile(r"id a:\n```\nrows\n```\n\n$"))
    await send_to_agent(person, 0, "Send Cell to Agent")
    await expect(field).to_be_focused()
    await person.type(order("mcp__jupyter__run_code", code=PLOT))
    await expect(field).to_have_value(re.compile(r"\nrows\n.*\[4, 5\]\n```\n\ntool: ", re.S))
    await field.press("Enter")
    await chat.get_by_role("button", name="Allow", exact=True).click()
    await shows_a_figure(chat)


async def test_a_change_is_allowed_or_denied_at_its_cell(person):
    old, new = (
        "rate = 0.1\nsteps = 100\nfit(rate, steps)",
        "rate = 0.01\nsteps = 100\nfit(rate, steps)",
    )
    _, session = await with_agent(person, a="from model import fit", b=old, c="report()")
    lab, server = person.lab, person.server
    await use(server, session, "read_notebook")

    def ask(tool, **arguments):
        text = order(f"mcp__jupyter__{tool}", **arguments)
        server.api("POST", f"sessions/{session}/messages", {"text": text})

    await person.go_to("c")
    ask("edit_cell", cell="b", source=new)
    card = person.cells.nth(1).locator(".ja-card")
    await expect(card).to_contain_text("rate = 0.01")
    await person.type("  # typed on")
    await expect(card.get_by_role("button", name="Allow", exact=True)).to_be_enabled()
    await lab.photograph("card-at-cell")
    # The second press finds the button disabled or gone, and must leave the cursor alone too.
    await card.get_by_role("button", name="Allow", exact=True).dblclick()
    await person.type("!")
    await person.sees("from model import fit", new, "report()  # typed on!")
    await expect(person.cells.nth(1)).to_have_attribute("data-agent-mark", "changed")

    ask("insert_cell", source="import os", before="b")
    card = person.cells.first.locator(".ja-card")
    await expect(card).to_contain_text("import os")
    await lab.turn_dark()
    await card.get_by_role("button", name="Deny").click()
    await expect(card.get_by_label("Reason")).to_be_focused()
    await person.type("not needed")
    await expect(card.get_by_label("Reason")).to_have_value("not needed")
    await lab.photograph("card-at-cell-dark")
    await person.page.keyboard.press("Enter")
    await person.type(" and")
    await expect(card).to_have_count(0)
    # A choice of agent that is cancelled gives the cursor back too, even in a page that stalls.
    await lab.run("jupyter-agents:choose-agent")
    await expect(cancel := lab.dialog.get_by_role("button", name="Cancel")).to_be_visible()
    await person.cells.last.evaluate(
        "cell => cell.addEventListener('focusin', () => {"
        " for (const end = Date.now() + 300; Date.now() < end; ); })"
    )
    await cancel.click()
    await person.type(" on")
    await person.sees("from model import fit", new, "report()  # typed on! and on")


async def test_what_the_agents_shell_writes_shows_beside_unsaved_work(person):
    notebook, session = await with_agent(person, a="a", b="rate = 1")
    await person.type(" mine", "a")
    command = f"sed -i 's/rate = 1/rate = 2/' {notebook.name}"
    await use(person.server, session, "Bash", prefix="", command=command)
    await person.sees("a mine", "rate = 2")


async def test_a_text_editor_follows_its_file_through_a_turn_and_its_undo(person):
    server = person.server
    repo = Repository(server.sandbox, files={"model.py": "ALPHA = 1"})
    start = {"agent": "claude", "mode": "remote", "cwd": "project"}
    session = server.api("POST", "sessions", start)["id"]
    if not person.lab.is_loaded:
        await person.lab.load()
    await person.lab.run("docmanager:open", path="project/model.py")
    editor = person.page.locator(".jp-FileEditor .cm-content")
    await expect(editor).to_have_text("ALPHA = 1")
    await use(server, session, "Bash", prefix="", command="printf 'ALPHA = 2' > model.py")
    await expect(editor).to_have_text("ALPHA = 2")
    await person.lab.run("jupyter-agents:open-in-sidebar", id=session)
    await person.page.get_by_label("Files of turn 1").get_by_role("button", name="Undo").click()
    await person.page.get_by_role("button", name="Undo 1 file").click()
    await expect(person.page.locator(".ja-turn-dialog")).to_have_count(0)
    await expect(editor).to_have_text("ALPHA = 1")
    # The page is not asked for these two, as with an undo from the command line.
    await asyncio.to_thread(server.api, "POST", f"sessions/{session}/turns/2/undo", {})
    await expect(editor).to_have_text("ALPHA = 2")
    await asyncio.to_thread(server.api, "POST", f"sessions/{session}/stop")
    await expect(person.page.get_by_role("button", name="Resume")).to_be_visible()
    await asyncio.to_thread(server.api, "POST", f"sessions/{session}/turns/3/undo", {})
    await expect(person.page.get_by_label("Files of turn 4")).to_be_visible()
    await expect(editor).to_have_text("ALPHA = 1")
    await editor.press("End")
    await person.type("0")
    await expect(editor).to_have_text("ALPHA = 10")
    await person.save()
    assert (repo.path / "model.py").read_text() == "ALPHA = 10"


async def test_paths_open_their_files(person):
    lab, page, sandbox = person.lab, person.page, person.server.sandbox
    _, session = await with_agent(person, a="a")
    await until(lambda: person.server.api("GET", f"sessions/{session}")["status"] == "idle")
    await send_to_agent(person, 0, "Send Cell to Agent")
    chat = lab.panel(session, "side")
    field = chat.get_by_label("Message", exact=True)
    await expect(field).to_be_focused()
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
        label = sandbox.home / f".local/share/jupyter/runtime/kernel-{kernel}.notebook"
        await until(lambda: label.exists() and label.read_text().endswith(name))
        await until(lambda: server.api("GET", "sessions/mine")["notebook"].endswith(name))
        code = "get_ipython().kernel.parent.connection_file"
        assert kernel in await use(server, "mine", "run_code", code=code)

    server = start_server()
    write_notebook(sandbox.work / "Untitled.ipynb", {"source": "the first"})
    first = open_notebook("Untitled.ipynb")
    server.api("POST", "sessions", {"agent": "claude", "id": "mine", "mode": "remote"})
    refusal = server.request("PATCH", "sessions/mine", {"notebook": "absent.ipynb"})
    assert "absent.ipynb" in refusal.json["message"]
    server.api("PATCH", "sessions/mine", {"notebook": "Untitled.ipynb"})
    await is_bound_to(first["kernel"]["id"], "Untitled.ipynb")

    # As Lab renames a notebook. Another then takes its name.
    jupyter(server, "contents/Untitled.ipynb", "PATCH", {"path": "study.ipynb"})
    jupyter(server, f"sessions/{first['id']}", "PATCH", {"path": "study.ipynb"})
    await is_bound_to(first["kernel"]["id"], "study.ipynb")
    write_notebook(sandbox.work / "Untitled.ipynb", {"source": "the second"})
    magic = "%load_ext jupyter_agents\n%agent attach mine"
    assert "mine" in await use(server, "mine", "run_code", code=magic)
    assert server.api("GET", "sessions/mine")["notebook"].endswith("study.ipynb")

    server.process.terminate()
    server.process.wait()
    server.start()
    open_notebook("Untitled.ipynb")
    assert "the first" in await use(server, "mine", "read_notebook")
    await is_bound_to(open_notebook("study.ipynb")["kernel"]["id"], "study.ipynb")
