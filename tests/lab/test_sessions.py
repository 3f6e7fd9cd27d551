"""Sessions from start to end: launcher, form, sidebar, layout and chat."""

import os
import signal

from playwright.async_api import expect

from tests.support.lab import MIME_TYPE, Pane, kernel_is_idle, write_notebook
from tests.support.waiting import until


async def only_session(lab, besides=()):
    def others():
        return [found for found in lab.server.api("GET", "sessions") if found["id"] not in besides]

    [session] = await until(others)
    return session


async def test_a_session_from_the_launcher_to_its_deletion(lab):
    server, page = lab.server, lab.page
    project = server.sandbox.work / "my project"
    project.mkdir()
    await lab.load()
    await lab.run("launcher:create", cwd="my project")
    card = page.locator('.jp-LauncherCard[data-category="Agents"]:visible', has_text="Shell")
    await expect(card).to_be_visible()
    await lab.photograph("launcher")
    await card.click()
    session = await only_session(lab)
    session_id = session["id"]
    assert session["cwd"] == str(project)
    panel = lab.panel(session_id)
    pane = Pane(panel)
    await pane.is_in("live")
    await page.keyboard.type("echo secret-$((6 * 7))\n")
    await pane.shows("secret-42")

    await lab.choose(session_id, "Rename")
    await lab.dialog.get_by_role("textbox").fill("<b>Mine</b>")
    await page.keyboard.press("Enter")
    await expect(lab.tab(session_id)).to_have_text("<b>Mine</b>")
    await expect(lab.row(session_id)).to_contain_text("<b>Mine</b>")

    await expect(lab.row(session_id)).to_have_attribute("data-tone", "idle")  # or it would ask
    await lab.choose(session_id, "Stop")
    await pane.is_in("ended")
    await pane.shows("secret-42")
    await panel.get_by_role("button", name="Resume").click()
    await pane.is_in("live")
    await pane.focus()
    await page.keyboard.type("echo again-$((7 * 7))\n")
    await pane.shows("again-49")
    await pane.shows("secret-42")

    os.kill(server.api("GET", f"sessions/{session_id}")["host_pid"], signal.SIGKILL)
    await expect(panel).to_contain_text("Interrupted.")
    await pane.is_in("ended")
    await pane.shows("secret-42")
    await lab.photograph("interrupted")
    await lab.choose(session_id, "Clear History")
    await lab.dialog.get_by_role("button", name="Clear History").click()
    await until(pane.lines, lambda lines: not any(lines))
    await lab.sidebar.get_by_role("button", name="Resume all").click()
    await pane.is_in("live")

    await lab.row(session_id).hover()
    await lab.row(session_id).get_by_role("button", name="Delete").click()
    await lab.dialog.get_by_role("button", name="Delete").click()
    await expect(panel).to_have_count(0)
    await expect(lab.sidebar).to_contain_text("No sessions yet")

    await lab.sidebar.get_by_role("button", name="Open on Phone").click()
    await expect(lab.dialog).to_contain_text("A phone cannot reach")
    await lab.photograph("phone-localhost")


async def test_the_form_keeps_bad_input_and_split_panes_come_back(lab):
    server, page = lab.server, lab.page
    (server.sandbox.work / "data" / "raw").mkdir(parents=True)
    first, gone = (server.api("POST", "sessions", {"agent": "shell"})["id"] for _ in range(2))
    await lab.load()
    await lab.open(gone)
    await lab.open(first)
    await lab.sidebar.get_by_role("button", name="New agent session").click()
    form = page.get_by_role("form", name="New session")
    start = form.get_by_role("button", name="Start")
    await form.get_by_label("Agent").select_option("command")
    await form.get_by_label("Command", exact=True).fill("sh -c 'unclosed")
    await start.click()
    await expect(form.get_by_role("alert")).to_contain_text("a ' that nothing closes")
    command = r"""sh -c 'printf "[%s]" "$@"; cat' - "a \"b\"" c\ d '' """
    await form.get_by_label("Command", exact=True).fill(command)
    await form.get_by_label("Folder", exact=True).fill("nowhere")
    await start.click()
    await expect(form.get_by_role("alert")).to_contain_text("nowhere")
    await form.get_by_label("Folder", exact=True).fill("data")
    await form.get_by_role("button", name="Browse").click()
    await form.get_by_role("button", name="raw").click()
    await start.click()
    second = await only_session(lab, besides=(first, gone))
    assert second["cwd"] == str(server.sandbox.work / "data" / "raw")
    pane = Pane(lab.panel(second["id"]))
    await pane.shows('[a "b"][c d][]')
    await expect(form).to_have_count(0)

    await lab.tab(second["id"]).hover()
    await page.mouse.down()
    await page.mouse.move(1200, 400, steps=5)
    await page.mouse.up()
    await lab.tab(first).click()
    await lab.layout_is_saved(
        "split-area", f'"current": "jupyter-agents:jupyter-agents-main-{first}'
    )
    await page.goto("about:blank")
    server.api("DELETE", f"sessions/{gone}")
    await page.go_back()
    await pane.shows('[a "b"][c d][]')
    await Pane(lab.panel(first)).is_in("live")
    left, right = [await lab.panel(name).bounding_box() for name in (first, second["id"])]
    assert left["x"] + left["width"] < right["x"]
    await expect(lab.tab(gone)).to_have_count(0)
    await lab.photograph("split")


async def test_an_agent_that_needs_you_says_so_and_is_answered_in_chat(lab):
    server, page = lab.server, lab.page
    await lab.load()
    await lab.run("jupyter-agents:new")
    form = page.get_by_role("form", name="New session")
    await form.get_by_label("Agent").select_option("claude")
    await form.get_by_label("Permission mode").select_option("manual")
    await form.get_by_label("Model").fill("sonnet")
    await form.get_by_label("First message").fill("hold: away ;; run: touch approved")
    await lab.photograph("form")
    await form.get_by_role("button", name="Start").click()
    session_id = (await only_session(lab))["id"]
    panel = lab.panel(session_id)
    await expect(panel).to_contain_text("Permissions: manual")
    await until(lambda: server.model.holding("away"))
    assert "sonnet" in server.api("GET", f"sessions/{session_id}")["model"]

    newer = server.api("POST", "sessions", {"agent": "shell"})["id"]
    await lab.open(newer)
    rows = lab.sidebar.locator(".ja-session")
    await expect(rows.first).to_have_attribute("data-session", newer)
    server.model.release("away")
    toast = page.locator(".Toastify__toast", has_text="needs you")
    badge = page.locator('[data-id="jupyter-agents-sessions"]')
    await expect(toast).to_be_visible()
    await expect(badge).to_have_attribute("data-badge", "1")
    await expect(rows.first).to_have_attribute("data-session", session_id)
    await until(lambda: server.api("GET", f"sessions/{session_id}/requests"))
    await lab.photograph("needs-you")
    await toast.get_by_role("button", name="Open").click()
    await expect(panel.locator(".ja-card")).to_contain_text("touch approved")
    await lab.photograph("chat")
    await panel.get_by_role("button", name="Allow", exact=True).click()
    await until((server.sandbox.work / "approved").exists)
    await expect(badge).to_have_attribute("data-badge", "")

    # A notification goes once its session is in view, by whatever way.
    await expect(toast).to_have_count(0)
    await lab.tab(newer).click()
    server.api("POST", f"sessions/{session_id}/messages", {"id": "1", "text": "run: touch more"})
    await expect(toast).to_be_visible()
    await lab.tab(session_id).click()
    await expect(toast).to_have_count(0)
    await panel.get_by_role("button", name="Allow", exact=True).click()
    await expect(lab.row(session_id)).to_contain_text("Idle")

    # The terminal in the tab and the chat in the sidebar are one conversation.
    await panel.get_by_role("button", name="Terminal", exact=True).click()
    await panel.get_by_role("button", name="Open Chat in Sidebar").click()
    side = lab.panel(session_id, "side")
    await expect(side.get_by_label("Message", exact=True)).to_be_focused()
    assert (await side.bounding_box())["width"] >= 320
    await expect(side.get_by_role("button", name="Close")).to_be_in_viewport(ratio=1)
    await page.keyboard.type("say: From the side\n")
    await Pane(panel).shows("● From the side")
    await lab.layout_is_saved(f"jupyter-agents-side-{session_id}", '"view": "terminal"')
    await lab.reload()
    await expect(side).to_contain_text("From the side")
    await Pane(panel).shows("● From the side")
    await lab.photograph("side")

    # Its conversation can be continued by a new session.
    server.api("DELETE", f"sessions/{session_id}")
    await lab.run("jupyter-agents:new", agent="claude")
    await form.get_by_label("Conversation").select_option(index=1)
    await form.get_by_text("More options").click()
    await form.get_by_label("Mode", exact=True).select_option("remote")
    await form.get_by_role("button", name="Start").click()
    continued = (await only_session(lab, besides=[newer]))["id"]
    await expect(lab.panel(continued).locator(".ja-chat")).to_contain_text("From the side")


async def test_a_notebook_starts_nothing_when_opened_and_draws_a_turn(lab):
    server, page = lab.server, lab.page
    ended = server.api("POST", "sessions", {"agent": "command", "args": ["echo", "last words"]})

    def showing(session_id):
        data = {MIME_TYPE: {"id": session_id}, "text/plain": "only text"}
        return {
            "source": "",
            "outputs": [{"output_type": "display_data", "data": data, "metadata": {}}],
        }

    write_notebook(
        server.sandbox.work / "saved.ipynb",
        {"source": "%load_ext jupyter_agents\n%agent run claude --mode remote"},
        {"source": "%%agent\nsay: **Bold** <i>text</i> ;; run: touch from-a-cell"},
        showing("../deleted"),
        showing(ended["id"]),
    )
    await lab.load("/tree/saved.ipynb")
    cells = page.locator(".jp-Cell")
    await expect(cells.nth(3)).to_contain_text("only text")
    await lab.run("notebook:trust")
    await lab.dialog.get_by_role("button", name="Confirm").click()
    await expect(cells.nth(2)).to_contain_text("no longer exists")
    await Pane(cells.nth(3)).shows("last words")
    assert [(found["id"], found["state"]) for found in server.api("GET", "sessions")] == [
        (ended["id"], "exited")
    ]

    await kernel_is_idle(page)
    await lab.run("notebook:run-cell-and-select-next")
    await lab.run("notebook:run-cell")
    turn = cells.nth(1).locator(".ja-lab-turn")
    await expect(turn.locator("strong").first).to_have_text("Bold")
    await expect(turn).to_contain_text("<i>text</i>")
    await expect(turn.locator(".ja-card")).to_be_visible()
    await lab.photograph("turn")
    await turn.get_by_role("button", name="Allow", exact=True).click()
    await until((server.sandbox.work / "from-a-cell").exists)
