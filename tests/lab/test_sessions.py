"""Sessions from start to end: launcher, form, sidebar, layout and chat."""

import os
import signal
from pathlib import Path

import pytest
from playwright.async_api import expect

from tests.changes.repository import Repository
from tests.support.lab import Pane
from tests.support.waiting import until


@pytest.fixture
def lab(open_lab):
    return open_lab


async def only_session(lab, besides=()):
    def others():
        return [found for found in lab.server.api("GET", "sessions") if found["id"] not in besides]

    [session] = await until(others)
    return session


async def open_shell(lab, **fields):
    """A shell in a tab, which has printed `secret-42`."""
    session_id = lab.server.api("POST", "sessions", {"agent": "shell", **fields})["id"]
    pane = await lab.open(session_id)
    await pane.type("echo secret-$((6 * 7))\n")
    await pane.shows("secret-42")
    return session_id, pane


def start_claude(lab, **fields):
    return lab.server.api("POST", "sessions", {"agent": "claude", **fields})["id"]


@pytest.fixture
def form(lab):
    return lab.page.get_by_role("form", name="New session")


async def test_a_launcher_card_starts_its_agent_in_the_launchers_folder(lab):
    server, page = lab.server, lab.page
    project = server.sandbox.work / "my project"
    project.mkdir()
    await lab.run("launcher:create", cwd="my project")
    card = page.locator('.jp-LauncherCard[data-category="Agents"]:visible', has_text="Shell")
    await expect(card).to_be_visible()
    await lab.photograph("launcher")
    async with lab.holding("sessions") as asked:
        await card.dblclick()
        await asked
        await page.keyboard.type("touch early\n")
    session = await only_session(lab)
    assert session["cwd"] == str(project)
    await expect(lab.type_ahead).to_contain_text("The terminal was not ready")
    await expect(lab.type_ahead.get_by_role("textbox")).to_have_value("touch early\n")
    await page.keyboard.press("Escape")
    pane = Pane(lab.panel(session["id"]))
    await pane.type("echo secret-$((6 * 7))\n")
    await pane.shows("secret-42")
    assert not (project / "early").exists()


async def test_what_is_typed_during_a_start_outlasts_its_failure_and_follows_a_fork(lab, form):
    keyboard = lab.page.keyboard
    async with lab.holding("sessions") as asked:
        await lab.run("jupyter-agents:start", agent="claude", cwd="nowhere")
        await asked
        await keyboard.type("say:")
    await expect(error := lab.type_ahead.get_by_role("alert")).to_contain_text("nowhere")
    await keyboard.type(" One\n")
    await expect(error).to_be_visible()
    await lab.photograph("type-ahead-failed")
    await lab.type_ahead.get_by_role("button", name="Close").click()

    await lab.run("jupyter-agents:new", agent="claude")
    async with lab.holding("sessions") as asked:
        await form.get_by_role("button", name="Start").click()
        await asked
        await keyboard.type("whole sen")
    await keyboard.type("tence")
    first = (await only_session(lab))["id"]
    field = lab.panel(first).get_by_label("Message", exact=True)
    await expect(field).to_be_focused()
    await expect(field).to_have_value("say: One\nwhole sentence")

    await field.fill("say: Begun")
    await keyboard.press("Enter")
    await until(lambda: only_session(lab), lambda found: found["last_line"] == "Begun")
    await until(lambda: only_session(lab), lambda found: found["status"] == "idle")
    await lab.panel(first).locator("[data-kind=assistant] .ja-message", has_text="Begun").hover()
    await lab.panel(first).get_by_role("button", name="Fork from here").click()
    async with lab.holding(f"sessions/{first}/fork") as asked:
        await lab.page.get_by_role("button", name="Fork", exact=True).click()
        await asked
        await keyboard.type("another w")
    await keyboard.type("ay")
    fork = (await only_session(lab, besides=[first]))["id"]
    field = lab.panel(fork).get_by_label("Message", exact=True)
    await expect(field).to_be_focused()
    await expect(field).to_have_value("another way")

    # Whoever closes the box works on, and keeps the focus.
    async with lab.holding("sessions") as asked:
        await lab.run("jupyter-agents:start", agent="shell")
        await asked
        await keyboard.press("Escape")
    await expect(lab.tab((await only_session(lab, besides=[first, fork]))["id"])).to_be_visible()
    await keyboard.type(" on")
    await expect(field).to_have_value("another way on")


async def test_a_new_title_stays_text(lab):
    session_id, _ = await open_shell(lab)
    await lab.choose(session_id, "Rename")
    await lab.dialog.get_by_role("textbox").fill("<b>Mine</b>")
    await lab.page.keyboard.press("Enter")
    await expect(lab.tab(session_id)).to_have_text("<b>Mine</b>")
    await expect(lab.row(session_id)).to_contain_text("<b>Mine</b>")


async def test_stop_asks_about_a_running_child_and_resume_keeps_the_screen(lab):
    session_id, pane = await open_shell(lab)
    page, panel = lab.page, lab.panel(session_id)
    await page.keyboard.type("sleep 1000\n")
    await until(lambda: "sleep" in str(lab.server.api("GET", f"_/sessions/{session_id}/losses")))
    await lab.choose(session_id, "Stop")
    await expect(lab.dialog).to_contain_text("sleep")
    await lab.dialog.get_by_role("button", name="Stop").click()
    await pane.is_in("ended")
    await pane.shows("secret-42")
    await (resume := panel.get_by_role("button", name="Resume")).click()
    await expect(resume).to_have_count(0)
    await pane.is_in("live")
    await pane.focus()
    await page.keyboard.type("echo again-$((7 * 7))\n")
    await pane.shows("again-49")
    await pane.shows("secret-42")


async def test_an_interrupted_session_can_be_cleared_and_resumed(lab):
    session_id, pane = await open_shell(lab)
    panel = lab.panel(session_id)
    # A stop saves the screen, which is otherwise written a moment after the output.
    for verb, state in ("stop", "ended"), ("resume", "live"):
        lab.server.api("POST", f"sessions/{session_id}/{verb}")
        await pane.is_in(state)
    os.kill(lab.server.api("GET", f"sessions/{session_id}")["host_pid"], signal.SIGKILL)
    await expect(panel).to_contain_text("Interrupted.")
    await pane.is_in("ended")
    await pane.shows("secret-42")
    await lab.photograph("interrupted")
    await lab.choose(session_id, "Clear History")
    await lab.dialog.get_by_role("button", name="Clear History").click()
    await until(pane.lines, lambda lines: not any(lines))
    await lab.sidebar.get_by_role("button", name="Resume all").click()
    await pane.is_in("live")


async def test_a_host_that_cannot_be_talked_to_says_so_and_is_replaced(lab):
    session_id, pane = await open_shell(lab)
    panel = lab.panel(session_id)
    for verb, state in ("stop", "ended"), ("resume", "live"):
        lab.server.api("POST", f"sessions/{session_id}/{verb}")
        await pane.is_in(state)
    frozen = lab.server.api("GET", f"sessions/{session_id}")["host_pid"]
    os.kill(frozen, signal.SIGSTOP)
    await expect(panel).to_contain_text("Not answering. Its host is frozen.")
    await pane.is_in("ended")
    await pane.shows("secret-42")
    await expect(panel).not_to_contain_text("Offline")
    await lab.photograph("not-answering")
    await panel.get_by_role("button", name="Stop and resume").click()
    await pane.is_in("live")
    assert lab.server.api("GET", f"sessions/{session_id}")["host_pid"] != frozen


async def test_delete_closes_the_tab(lab):
    session_id, _ = await open_shell(lab)
    await lab.row(session_id).hover()
    await lab.row(session_id).get_by_role("button", name="Delete").click()
    await lab.dialog.get_by_role("button", name="Delete").click()
    await expect(lab.panel(session_id)).to_have_count(0)
    await expect(lab.sidebar).to_contain_text("No sessions yet")


async def test_a_discard_names_the_work_and_is_refused_if_more_appears(lab):
    server = lab.server
    repo = Repository(server.sandbox, files={".gitignore": "runs/\n"})
    start = {"agent": "command", "args": ["cat"], "cwd": "project", "worktree": {}}
    session = server.api("POST", "sessions", start)
    runs = Path(session["cwd"]) / "runs"
    runs.mkdir()
    for number in range(301):
        (runs / f"{number}.pt").write_bytes(bytes(1024))
    await lab.choose(session["id"], "Delete Session")
    await expect(lab.dialog.get_by_role("listitem")).to_contain_text("301 files, 301.0 kB")
    await lab.dialog.get_by_label("Discard that work too").check()
    await lab.photograph("discard")
    (runs / "best.pt").touch()
    await lab.dialog.get_by_role("button", name="Delete").click()
    await expect(lab.dialog).to_contain_text("Delete Session Failed")
    assert (runs / "best.pt").exists()
    await lab.dismiss_dialogs()

    await lab.choose(session["id"], "Delete Session")
    await expect(lab.dialog).to_contain_text("302 files")
    await lab.dialog.get_by_label("Discard that work too").check()
    await lab.dialog.get_by_role("button", name="Delete").click()
    await until(lambda: repo.is_alone)


async def test_a_long_list_of_work_leaves_the_transcripts_box_in_view(lab):
    Repository(lab.server.sandbox, "logs", files={".gitignore": "*.log\n"})
    session_id = start_claude(lab, mode="remote", cwd="logs", worktree={}, prompt="say: Begun")
    session = await until(lambda: only_session(lab), lambda found: found["last_line"] == "Begun")
    for number in range(40):
        Path(session["cwd"], f"{number}.log").write_text("x")
    await lab.choose(session_id, "Delete Session")
    await expect(lab.dialog.get_by_label("transcript too")).to_be_in_viewport(ratio=1)
    await lab.dismiss_dialogs()


async def test_a_session_whose_folder_moved_is_given_the_new_one(lab):
    work = lab.server.sandbox.work
    (work / "before").mkdir()
    session_id, pane = await open_shell(lab, cwd="before")
    lab.server.api("POST", f"sessions/{session_id}/stop")
    (work / "before").rename(work / "after")
    panel = lab.panel(session_id)
    await panel.get_by_role("button", name="Resume", exact=True).click()
    await panel.get_by_label("New folder").fill(str(work / "after"))
    await lab.photograph("folder-gone")
    await panel.get_by_role("button", name="Resume there").click()
    await pane.is_in("live")
    assert (await only_session(lab))["cwd"] == str(work / "after")


async def test_a_mistake_in_the_settings_is_shown_until_it_is_fixed(lab):
    await expect(lab.sidebar).to_contain_text("No sessions yet.")
    lab.server.sandbox.configure(expire_after_day=3)
    try:
        await expect(lab.sidebar).to_contain_text("expire_after_day")
        await lab.photograph("settings-mistake")
    finally:
        lab.server.sandbox.configure()
    await expect(lab.sidebar).not_to_contain_text("expire_after_day")


async def test_the_list_is_pinned_grouped_filtered_and_deleted_from(lab):
    server, sidebar = lab.server, lab.sidebar
    for title, folder in ("Fit A", "fits"), ("Plot", "plots"), ("Fit B", "fits"):
        (server.sandbox.work / folder).mkdir(exist_ok=True)
        start = {"agent": "command", "args": ["cat"], "title": title, "cwd": folder}
        server.api("POST", "sessions", start | {"id": title.replace(" ", "")})
    titles = sidebar.locator(".ja-session-title")
    await lab.choose("FitA", "Pin Session")
    await expect(titles).to_have_text(["Fit A", "Fit B", "Plot"])
    grouping = sidebar.get_by_role("button", name="Group by folder")
    await grouping.click()
    await expect(sidebar.locator(".ja-sessions-heading")).to_contain_text(["fits", "plots"])
    await sidebar.get_by_role("button", name="Select several").click()
    await sidebar.get_by_role("button", name="All", exact=True).click()
    await lab.photograph("list")
    await grouping.click()
    # What the filter hides is spared, though it was selected.
    await sidebar.get_by_label("Filter the sessions").fill("fits")
    await sidebar.get_by_role("button", name="Delete…").click()
    await expect(sidebar).to_contain_text("these 2 sessions")
    await lab.photograph("delete-several")
    await sidebar.get_by_role("button", name="Delete", exact=True).click()
    await until(lambda: [found["id"] for found in server.api("GET", "sessions")] == ["Plot"])


async def test_a_hit_of_the_sidebars_search_opens_its_chat(lab):
    session_id = start_claude(lab, mode="remote", title="Animals", prompt="say: A striped zebra")
    await expect(lab.row(session_id).locator(".ja-session-line")).to_have_text("A striped zebra")
    await lab.sidebar.get_by_label("Filter the sessions").fill("Zebra")
    await lab.sidebar.locator("mark", has_text="zebra").first.click()
    await expect(lab.panel(session_id).locator(".ja-chat")).to_contain_text("A striped zebra")
    await lab.photograph("search")


async def test_another_extension_can_track_the_open_sessions(lab):
    session_id, _ = await open_shell(lab)
    tracked = """async () => {
        const { IAgentTracker } = (await _JUPYTERLAB['jupyter-agents'].get('./index'))();
        const { currentWidget } = await jupyterapp.resolveRequiredService(IAgentTracker);
        return [currentWidget.sessionId, currentWidget.session.agent];
    }"""
    assert await lab.page.evaluate(tracked) == [session_id, "shell"]


async def test_open_on_phone_says_that_a_phone_cannot_reach_localhost(lab):
    await lab.sidebar.get_by_role("button", name="Open on Phone").click()
    await expect(lab.dialog).to_contain_text("A phone cannot reach")
    await lab.photograph("phone-localhost")


async def test_the_form_keeps_bad_input(lab, form):
    server = lab.server
    (server.sandbox.work / "data" / "raw").mkdir(parents=True)
    await lab.sidebar.get_by_role("button", name="New agent session").click()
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
    session = await only_session(lab)
    assert session["cwd"] == str(server.sandbox.work / "data" / "raw")
    await Pane(lab.panel(session["id"])).shows('[a "b"][c d][]')
    await expect(form).to_have_count(0)


async def test_the_form_asks_before_approvals_are_turned_off(lab, form):
    await lab.run("jupyter-agents:new", agent="claude")
    start = form.get_by_role("button", name="Start")
    await expect(start).to_be_enabled()
    await form.get_by_label("Permission mode").select_option("bypassPermissions")
    await expect(start).to_be_disabled()
    await lab.photograph("form-unasked")
    await form.get_by_label("Turn approvals off").check()
    await expect(start).to_be_enabled()


async def test_the_form_sets_the_model_and_the_permission_mode(lab, form):
    await lab.run("jupyter-agents:new")
    await form.get_by_label("Agent").select_option("claude")
    await form.get_by_label("Permission mode").select_option("manual")
    await form.get_by_label("Model").select_option("sonnet")
    await form.get_by_label("First message").fill("hold: begun")
    await lab.photograph("form")
    await form.get_by_role("button", name="Start").click()
    await expect(lab.panel((await only_session(lab))["id"])).to_contain_text("Permissions: manual")
    await until(lambda: lab.server.model.holding("begun"))
    assert "sonnet" in (await only_session(lab))["model"]


async def test_a_narrowing_that_waits_is_shown_over_the_terminal(lab):
    session_id = start_claude(lab, permission_mode="acceptEdits", prompt="hold: narrowing")
    await lab.open(session_id)
    await until(lambda: lab.server.model.holding("narrowing"))
    lab.server.api("PATCH", f"sessions/{session_id}", {"permission_mode": "manual"})
    panel = lab.panel(session_id)
    await expect(panel).to_contain_text("still acceptEdits")
    await lab.photograph("pending")
    await panel.get_by_role("button", name="Stop the turn").click()
    await expect(panel).to_contain_text("Permissions: manual")


async def test_split_panes_come_back(lab):
    server, page = lab.server, lab.page
    first, second, gone = (server.api("POST", "sessions", {"agent": "shell"})["id"] for _ in "123")
    for session_id in gone, first, second:
        await lab.open(session_id)
    await lab.tab(second).hover()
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
    await Pane(lab.panel(second)).is_in("live")
    await Pane(lab.panel(first)).is_in("live")
    left, right = [await lab.panel(name).bounding_box() for name in (first, second)]
    assert left["x"] + left["width"] < right["x"]
    await expect(lab.tab(gone)).to_have_count(0)
    await lab.photograph("split")


async def test_an_agent_that_needs_you_says_so_and_is_answered_in_chat(lab):
    server, page = lab.server, lab.page
    session_id = start_claude(lab, prompt="hold: away ;; run: touch approved")
    await lab.open(session_id)
    panel = lab.panel(session_id)
    await until(lambda: server.model.holding("away"))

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


async def test_the_terminal_in_a_tab_and_the_chat_in_the_sidebar_are_one_conversation(lab):
    session_id = start_claude(lab)
    page, panel = lab.page, lab.panel(session_id)
    await lab.open(session_id)
    await panel.get_by_role("button", name="Open Chat in Sidebar").click()
    side = lab.panel(session_id, "side")
    await expect(side.get_by_label("Message", exact=True)).to_be_focused()
    await until(side.bounding_box, lambda box: box["width"] >= 320)
    await expect(side.get_by_role("button", name="Close")).to_be_in_viewport(ratio=1)
    await page.keyboard.type("say: From the side\n")
    await Pane(panel).shows("● From the side")
    await lab.layout_is_saved(f"jupyter-agents-side-{session_id}", '"view": "terminal"')
    await lab.reload()
    await expect(side).to_contain_text("From the side")
    await Pane(panel).shows("● From the side")
    await lab.photograph("side")


async def test_the_form_continues_an_earlier_conversation(lab, form):
    earlier = start_claude(lab, mode="remote", prompt="say: From before")
    await until(lambda: lab.server.api("GET", f"sessions/{earlier}")["last_line"] == "From before")
    lab.server.api("DELETE", f"sessions/{earlier}")
    await lab.run("jupyter-agents:new", agent="claude")
    await form.get_by_label("Conversation").select_option(index=1)
    await form.get_by_text("More options").click()
    await form.get_by_label("Mode", exact=True).select_option("remote")
    await form.get_by_role("button", name="Start").click()
    continued = (await only_session(lab))["id"]
    await expect(lab.panel(continued).locator(".ja-chat")).to_contain_text("From before")
