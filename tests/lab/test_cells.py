"""The magics' outputs in a notebook, and the sessions that are started beside one."""

from base64 import b64decode

import pytest
from playwright.async_api import expect

from tests.commands.pictures import bars
from tests.documents.notebooks import read_saved
from tests.support.lab import MIME_TYPE, Pane, set_lab_settings, write_notebook
from tests.support.waiting import until
from tests.tools.calling import order

# Unlike `fill`, this needs no focus.
ENTER = """(input, value) => {
    input.value = value;
    input.dispatchEvent(new Event('input', {bubbles: true}));
}"""


@pytest.fixture
def lab(open_lab):
    return open_lab


@pytest.fixture
def notebook(lab, request):
    return lab.server.sandbox.work / f"{request.node.name[5:25]}.ipynb"


async def ask(lab, notebook, orders):
    """Run `%%agent` with these orders for the session `mine`, and give the cell."""
    lab.server.api("POST", "sessions", {"agent": "claude", "id": "mine", "mode": "remote"})
    sources = "%load_ext jupyter_agents", f"%%agent mine\n{orders}"
    write_notebook(notebook, *({"source": source} for source in sources))
    await lab.open_notebook(notebook.name)
    await lab.run("notebook:run-all-cells")
    return lab.page.locator(".jp-Cell").nth(1).locator(".jp-OutputArea")


async def test_opening_a_notebook_starts_nothing(lab, notebook):
    server = lab.server
    ended = server.api("POST", "sessions", {"agent": "command", "args": ["echo", "last words"]})

    def showing(session_id):
        data = {MIME_TYPE: {"id": session_id}, "text/plain": "only text"}
        output = {"output_type": "display_data", "data": data, "metadata": {}}
        return {"source": "%agent run shell", "outputs": [output]}

    write_notebook(notebook, showing("../deleted"), showing(ended["id"]))
    await lab.open_notebook(notebook.name)
    cells = lab.page.locator(".jp-Cell")
    await expect(cells.nth(1)).to_contain_text("only text")
    await lab.run("notebook:trust")
    await lab.dialog.get_by_role("button", name="Confirm").click()
    await expect(cells.nth(0)).to_contain_text("no longer exists")
    await Pane(cells.nth(1)).shows("last words")
    assert [(found["id"], found["state"]) for found in server.api("GET", "sessions")] == [
        (ended["id"], "exited")
    ]


async def test_enter_in_a_cards_reason_denies(lab, notebook):
    output = await ask(lab, notebook, "say: **Bold** <i>text</i> ;; run: touch from-a-cell")
    await expect(output.locator("strong").first).to_have_text("Bold")
    await expect(output).to_contain_text("<i>text</i>")
    await output.get_by_role("button", name="Deny", exact=True).click()
    await expect(output.get_by_label("Reason")).to_be_focused()
    await lab.page.keyboard.type("not today, dd")
    await lab.photograph("turn")
    await lab.page.keyboard.press("Enter")
    await expect(output.locator(".ja-card")).to_have_count(0)
    await until(lambda: "not today, dd" in str(lab.server.model.requests))
    assert not (lab.server.sandbox.work / "from-a-cell").exists()


async def test_a_reload_loses_nothing_and_shows_no_later_turn(lab, notebook):
    server, page = lab.server, lab.page
    (server.sandbox.work / "fit.png").write_bytes(b64decode(bars(20, 50, 30)))
    orders = "say: Begun.\\n ;; run: touch first ;; then: ;; hold: reload ;; say: Done ![](fit.png)"
    output = await ask(lab, notebook, orders)
    await expect(output.locator(".ja-card")).to_be_visible()
    await until(notebook.read_text, lambda saved: '"live": true' in saved)
    await lab.layout_is_saved(notebook.name)
    await lab.reload()
    await output.get_by_role("button", name="Allow", exact=True).click()

    # The turn ends, and another begins, while no page is open.
    await until(lambda: server.model.holding("reload"))
    await page.goto("about:blank")
    server.model.release("reload")
    server.api("POST", "sessions/mine/messages", {"id": "later", "text": "run: touch later"})
    await until(lambda: "touch later" in str(server.api("GET", "sessions/mine/requests")))
    await page.go_back()
    await expect(output.locator("img")).to_be_visible()
    await expect(output).to_contain_text("Begun.")
    await expect(output).to_contain_text("Done")
    await expect(output).not_to_contain_text("later")
    await lab.photograph("reloaded")
    await lab.run("docmanager:save")
    saved = await until(notebook.read_text, lambda saved: bars(20, 50, 30) in saved)
    assert '"live": true' not in saved


async def test_a_reload_brings_back_an_unsaved_cell_in_an_untrusted_notebook(lab, notebook):
    server, page = lab.server, lab.page
    server.api("POST", "sessions", {"agent": "claude", "id": "mine", "mode": "remote"})
    stranger = {"output_type": "display_data", "metadata": {}, "data": {"text/html": "<b>x</b>"}}
    write_notebook(notebook, {"source": "1", "outputs": [stranger]})
    await lab.open_notebook(notebook.name)
    await lab.layout_is_saved(notebook.name)
    dropped, is_reloading = [], False

    async def drop_saves(route):
        """They are never answered, as if the reload had come before them."""
        if route.request.method == "PUT" and not is_reloading:
            dropped.append(route)
        else:
            await route.continue_()

    await page.route("**/api/contents/**", drop_saves)
    asked = "%%agent mine\nsay: Begun.\\n ;; run: touch first ;; then: ;; say: Done"
    await page.evaluate(
        """sources => void jupyterapp.shell.currentWidget.model.sharedModel.insertCells(
            1, sources.map(source => ({ cell_type: 'code', source })))""",
        ["%load_ext jupyter_agents", asked],
    )
    await page.evaluate("jupyterapp.shell.currentWidget.content.activeCellIndex = 1")
    await lab.run("notebook:run-all-below")
    await expect(page.locator(".jp-Cell .ja-card")).to_be_visible()
    await until(lambda: dropped)
    assert "%%agent" not in notebook.read_text()
    page.once("dialog", lambda dialog: dialog.accept())
    is_reloading = True
    await lab.reload()

    await page.locator(".jp-Cell").get_by_role("button", name="Allow", exact=True).click()
    await expect(page.locator(".jp-OutputArea").last).to_contain_text("Done")
    await until(notebook.read_text, lambda saved: '"live": false' in saved and "Begun." in saved)
    assert read_saved(notebook).cells[-1].source == asked
    await until(lambda: not server.api("GET", f"_/replies?notebook={notebook.name}"))


async def test_the_form_binds_the_notebook_in_front_and_takes_its_folder(lab):
    notebook = lab.server.sandbox.work / "study" / "fit.ipynb"
    notebook.parent.mkdir()
    write_notebook(notebook, {"source": "1"})
    await lab.open_notebook("study/fit.ipynb")
    await lab.sidebar.get_by_role("button", name="New agent session").dblclick(delay=50)
    form = lab.page.get_by_role("form", name="New session")
    await expect(lab.page.locator(".ja-lab-form")).to_have_count(1)
    await form.get_by_label("Agent").select_option("claude")
    await expect(bound := form.get_by_label("Work in the notebook fit.ipynb")).to_be_checked()
    await expect(form.get_by_label("Folder", exact=True)).to_have_value("study")
    await lab.page.get_by_title("Close New agent session").click()
    await expect(form).to_have_count(0)

    await lab.open_notebook("study/fit.ipynb")
    await lab.page.locator(".jp-NotebookPanel-toolbar").get_by_text("Agent").click()
    await lab.dialog.get_by_label("New session with options").check()
    await lab.photograph("choice")
    await lab.dialog.get_by_role("button", name="Select").click()
    await expect(bound).to_be_checked()
    await lab.photograph("form-of-a-notebook")
    await form.get_by_role("button", name="Start").click()
    [session] = await until(lambda: lab.server.api("GET", "sessions"))
    assert session["cwd"] == str(notebook.parent)
    await expect(lab.row(session["id"])).to_contain_text(notebook.name)
    side = lab.panel(session["id"], "side")
    await expect(side.locator(".ja-lab-bound")).to_have_text(f"Notebook: {notebook.name}")
    await expect(side.locator(".ja-lab-bound")).to_be_in_viewport()
    await expect(lab.page.locator(".jp-NotebookPanel")).to_be_visible()
    await lab.photograph("beside-its-notebook")


async def test_a_sandbox_leads_to_its_question_and_the_next_agent_gets_one_too(lab, notebook):
    server = lab.server
    write_notebook(notebook, {"source": "1"})
    await lab.open_notebook(notebook.name)
    start = {"agent": "claude", "id": "boxed", "sandbox": True, "notebook": notebook.name}
    server.api(
        "POST", "sessions", start | {"prompt": order("mcp__jupyter__run_code", code="6 * 7")}
    )
    await lab.open("boxed")
    panel = lab.panel("boxed")
    await expect(button := panel.get_by_role("button", name="Show the request")).to_be_visible()
    await lab.photograph("request-over-the-terminal")
    await button.click()
    await expect(panel.locator(".ja-card")).to_contain_text("6 * 7")

    write_notebook(other := notebook.with_name("other.ipynb"), {"source": "2"})
    await lab.open_notebook(other.name)
    await lab.run("jupyter-agents:choose-agent")
    await expect(lab.dialog.get_by_label("New Claude Code session, in a sandbox")).to_be_checked()
    await lab.photograph("choice-beside-a-sandbox")
    await lab.dialog.get_by_role("button", name="Select").click()
    await expect(lab.page.locator(".ja-lab-bound")).to_have_text("Notebook: other.ipynb")
    assert [found["sandbox"] for found in server.api("GET", "sessions")] == [True, True]


async def test_the_palette_starts_an_agent_in_the_notebook_or_without_it(lab, notebook):
    write_notebook(notebook, {"source": "1"})
    # A notebook takes the focus several times over, which would close the usual palette.
    set_lab_settings(lab.server.sandbox, "@jupyterlab/apputils-extension:palette", modal=False)
    await lab.load()
    for label, bound in ("Without a Notebook", None), (f"in {notebook.name}", str(notebook)):
        await lab.open_notebook(notebook.name)
        await lab.run("apputils:activate-command-palette")
        await lab.page.locator(".lm-CommandPalette-input:visible").evaluate(ENTER, "Start Claude")
        entries = lab.page.locator(".lm-CommandPalette-item:visible", has_text="Start Claude Code")
        await expect(entries).to_have_count(2)
        await lab.photograph("palette")
        await entries.filter(has_text=label).click()
        [session] = await until(
            lambda bound=bound: [
                one for one in lab.server.api("GET", "sessions") if one["notebook"] == bound
            ]
        )
        await Pane(lab.panel(session["id"])).takes_keys()


async def test_a_notification_leaves_the_side_chats_message_field_free(lab):
    server = lab.server
    for name in "mine", "other":
        server.api("POST", "sessions", {"agent": "claude", "id": name, "mode": "remote"})
    composer = (await lab.open_chat("mine", side=True)).locator(".ja-composer")
    await expect(composer).to_be_visible()
    server.api("POST", "sessions/other/messages", {"id": "asks", "text": "run: touch asked"})
    toast = lab.page.locator(".Toastify__toast", has_text="needs you")
    await expect(toast).to_be_in_viewport(ratio=1)
    await lab.photograph("toast-beside-the-chat")
    above, below = await toast.bounding_box(), await composer.bounding_box()
    assert above["y"] + above["height"] < below["y"]
