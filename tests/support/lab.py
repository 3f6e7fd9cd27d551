"""JupyterLab in a browser, driven as a person would."""

import json
import os
import re
import uuid
from contextlib import asynccontextmanager
from pathlib import Path

from playwright.async_api import expect

from tests.support.server import fetch
from tests.support.waiting import PATIENCE, until

MIME_TYPE = "application/vnd.jupyter-agents.session+json"
OPTIONS = [
    "--LabApp.expose_app_in_browser=True",
    "--JupyterNotebookApp.expose_app_in_browser=True",
    "--ServerApp.allow_remote_access=True",
    # The search for language servers starts R and npm.
    "--LanguageServerManager.autodetect=False",
]
# Lab draws a notebook's cells one by one, and runs none until it has the kernel.
_NOTEBOOK_IS_READY = """path => {
    const panel = window.jupyterapp?.shell.currentWidget;
    if (panel?.context?.path !== path || !panel.context.isReady) return false;
    const {isReady, session} = panel.sessionContext;
    return isReady && session?.kernel?.connectionStatus === 'connected'
        && session.kernel.status === 'idle'
        && panel.content.widgets.every(cell => cell.editor?.host.isConnected);
}"""

_CLOSE_ALL = """() => {
    const widgets = area => [...(window.jupyterapp?.shell.widgets(area) ?? [])];
    const sides = widgets('right').filter(widget => widget.hasClass('ja-lab-panel'));
    for (const widget of [...sides, ...widgets('main')]) widget.dispose();
}"""


def set_lab_settings(sandbox, plugin, **values):
    folder, name = plugin.split(":")
    path = sandbox.config / "lab" / "user-settings" / folder / f"{name}.jupyterlab-settings"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(values))
    return path


def quieten_lab(sandbox):
    set_lab_settings(sandbox, "@jupyterlab/apputils-extension:notification", fetchNews="false")
    # The check for a build runs Node at each load of the page.
    (sandbox.config / "labconfig").mkdir(exist_ok=True)
    (sandbox.config / "labconfig" / "page_config.json").write_text('{"buildCheck": false}')


def write_notebook(path, *cells):
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    blank = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    cells = [blank | {"id": uuid.uuid4().hex} | cell for cell in cells]
    notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": {"kernelspec": kernel}}
    path.write_text(json.dumps(notebook | {"cells": cells}))


async def kernel_is_idle(page):
    """Until Lab has the kernel, it runs no cell and says nothing."""
    await expect(page.get_by_text("Python 3 (ipykernel) | Idle")).to_be_visible()


class Pane:
    """A terminal on the page."""

    def __init__(self, parent):
        self.node = parent.locator(".ja-terminal")
        self.rows = self.node.locator(".xterm-rows > div")
        self._keys = self.node.locator(".xterm-helper-textarea")

    async def lines(self):
        return [row.replace("\xa0", " ").rstrip() for row in await self.rows.all_text_contents()]

    async def shows(self, text):
        await until(self.lines, lambda lines: text in "\n".join(lines))

    async def is_in(self, state):
        await expect(self.node).to_have_attribute("data-state", state)

    async def focus(self):
        await self._keys.focus()

    async def takes_keys(self):
        await self.is_in("live")
        await expect(self._keys).to_be_focused()

    async def type(self, text):
        await self.takes_keys()
        await self.node.page.keyboard.type(text)

    async def point_at(self, text):
        """The middle of the first cell of `text`, in the page's coordinates."""
        await self.shows(text)
        row = self.rows.filter(has_text=text).first
        return await row.evaluate(
            """(row, text) => {
                let at = row.textContent.indexOf(text);
                const walker = document.createTreeWalker(row, NodeFilter.SHOW_TEXT);
                while (at >= walker.nextNode().length) at -= walker.currentNode.length;
                const range = new Range();
                range.setStart(walker.currentNode, at);
                range.setEnd(walker.currentNode, at + 1);
                const {x, y, width, height} = range.getBoundingClientRect();
                return [x + width / 2, y + height / 2];
            }""",
            text,
        )


class Probe:
    """A session whose program records every byte that it is sent, and prints what we like."""

    def __init__(self, server):
        self._server = server
        self._keys = server.sandbox.work / f"keys-{uuid.uuid4().hex}"
        self._read = 0
        script = 'stty raw -echo; exec cat > "$0"'
        start = {"agent": "command", "args": ["sh", "-c", script, str(self._keys)]}
        self.id = server.api("POST", "sessions", start | {"title": "Probe"})["id"]

    @property
    def session(self):
        return self._server.api("GET", f"sessions/{self.id}")

    async def print(self, text):
        await until(self._keys.exists)
        tty = os.open(f"/proc/{self.session['pid']}/fd/0", os.O_WRONLY | os.O_NOCTTY)
        with os.fdopen(tty, "wb") as terminal:
            terminal.write(text.encode())

    async def received(self, end):
        """What has come since the last call, once that ends with `end`."""
        await until(self._keys.exists)
        keys = await until(
            lambda: self._keys.read_bytes()[self._read :], lambda keys: keys.endswith(end.encode())
        )
        self._read += len(keys)
        return keys.decode()


class Lab:
    def __init__(self, server, page):
        self.server = server
        self.page = page
        self.dialog = page.locator(".jp-Dialog")
        self.sidebar = page.locator(".ja-lab-sidebar")
        self.type_ahead = page.locator(".ja-lab-ahead")
        self._errors = []
        page.on("pageerror", lambda error: self._errors.append(error.stack or ""))

    def check_errors(self):
        """Fail if our code has thrown since the last call."""
        errors, self._errors = self._errors, []
        assert not [error for error in errors if "extensions/jupyter-agents/" in error]

    @property
    def is_loaded(self):
        return "/lab/" in self.page.url

    async def load(self, path="", origin=None):
        """Open a workspace of its own."""
        url = self.server.page(f"lab/workspaces/{uuid.uuid4().hex}{path}")
        await self.page.goto(url.replace(self.server.origin, origin or self.server.origin))
        await self._settle()

    async def reload(self):
        await self.page.reload()
        await self._settle()

    async def leave(self):
        """Go to an idle page of the same server, which keeps Lab's scripts compiled."""
        await self.page.goto(f"{self.server.url}api")
        await self.page.unroute_all(behavior="ignoreErrors")
        await self.page.evaluate("localStorage.clear(), sessionStorage.clear()")

    async def close_all(self):
        """Close every dialog, tab and side panel, with no question asked."""
        await self.dismiss_dialogs()
        await self.page.evaluate(_CLOSE_ALL)

    async def _settle(self):
        await self.page.wait_for_function("window.jupyterapp")
        await self.page.evaluate("jupyterapp.restored.then(() => null)")
        await expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)

    async def load_notebook(self, path):
        """Open a workspace of its own with a short notebook in front."""
        await self.load(f"/tree/{path}")
        await self.notebook_is_ready(path)

    async def open_notebook(self, path):
        await self.run("docmanager:open", path=path)
        await self.notebook_is_ready(path)

    async def notebook_is_ready(self, path):
        """Wait until a short notebook is in front, with all its cells drawn and its kernel idle."""
        await self.page.wait_for_function(_NOTEBOOK_IS_READY, arg=path, polling=50)

    async def layout_is_saved(self, *texts):
        """Lab saves its layout a while after each change."""
        name = self.page.url.split("/workspaces/")[1].split("/")[0].split("?")[0]
        url = f"{self.server.url}lab/api/workspaces/{name}"

        def layout():
            saved = fetch("GET", url, headers=self.server.headers).json["data"]
            return json.dumps(saved) if "layout-restorer:data" in saved else ""

        await until(layout, lambda saved: all(text in saved for text in texts))

    async def run(self, command, **args):
        """Start a command, without waiting for a dialog that it may open."""
        start = "([command, args]) => void jupyterapp.commands.execute(command, args)"
        await self.page.evaluate(start, [command, args])

    @asynccontextmanager
    async def holding(self, route):
        """Keep a POST waiting until the block ends. The block can await its arrival."""
        held = []

        async def hold(call):
            if call.request.method == "POST" and not held:
                held.append(call)
            else:
                await call.fallback()

        await self.page.route(pattern := re.compile(rf"/api/agents/{route}(\?|$)"), hold)
        yield until(lambda: held)
        await held[0].continue_()
        await self.page.unroute(pattern, hold)

    async def dismiss_dialogs(self):
        """Lab has its own things to say of a lost server and kernel."""
        while await self.dialog.or_(self.type_ahead).count():
            await self.page.keyboard.press("Escape")

    async def show_sessions(self):
        if not await self.sidebar.is_visible():
            await self.page.get_by_role("tab", name=re.compile("^Agents")).click()

    async def list_is_current(self):
        rows = self.sidebar.locator("[data-session]")
        shown = await rows.evaluate_all("rows => rows.map(row => row.dataset.session)")
        return {*shown} == {session["id"] for session in self.server.api("GET", "sessions")}

    def row(self, session_id):
        return self.sidebar.locator(f'[data-session="{session_id}"]')

    def panel(self, session_id, place="main"):
        return self.page.locator(f"#jupyter-agents-{place}-{session_id}")

    def tab(self, session_id):
        return self.page.locator(f'#jp-main-dock-panel [data-session="{session_id}"]')

    async def open(self, session_id):
        await self.show_sessions()
        await self.row(session_id).locator(".ja-session-title").click()
        return Pane(self.panel(session_id))

    async def open_chat(self, session_id, side=False):
        """The command ignores a session that the page has yet to hear of."""
        await self.show_sessions()
        await expect(self.row(session_id)).to_have_count(1)
        await self.run("jupyter-agents:open", id=session_id, view="chat", side=side)
        return self.panel(session_id, "side" if side else "main")

    async def open_probe(self):
        """A new probe and its pane, once that has set the size, which draws the screen afresh."""
        probe = Probe(self.server)
        pane = await self.open(probe.id)
        await pane.takes_keys()
        await until(lambda: probe.session["rows"] != 32)
        return probe, pane

    async def open_in_notebook_7(self, session_id):
        await self.page.goto(self.server.page("tree"))
        await self._settle()
        await self.page.get_by_role("menuitem", name="View").click()
        await self.page.get_by_role("menuitem", name="Agent Sessions").click()
        await self.row(session_id).locator(".ja-session-title").click()
        return Pane(self.panel(session_id, "side"))

    async def choose(self, session_id, label):
        """Pick from a session's context menu."""
        await self.show_sessions()
        await self.row(session_id).click(button="right")
        await self.page.get_by_role("menuitem", name=label).click()

    async def agrees_with_host(self, pane, session_id):
        """Wait until the pane shows just what the host's screen holds, and give that."""

        async def both():
            text = self.server.api("GET", f"sessions/{session_id}/screen")["text"]
            held = "\n".join(row.rstrip() for row in text.replace("\xa0", " ").split("\n"))
            return held.rstrip(), "\n".join(await pane.lines()).rstrip()

        return (await until(both, lambda texts: texts[0] == texts[1]))[0]

    async def turn_dark(self):
        await self.run("apputils:change-theme", theme="JupyterLab Dark")
        await expect(self.page.locator("body")).to_have_attribute("data-jp-theme-light", "false")
        await expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)

    async def photograph(self, name):
        """With SCREENSHOTS set to a folder, leave a picture there."""
        if folder := os.environ.get("SCREENSHOTS"):
            await self.page.screenshot(path=Path(folder) / f"{name}.png")


@asynccontextmanager
async def lab_page(browser, server, **options):
    """A Lab that is yet to be loaded. An error that our code throws in it fails the test."""
    context = await browser.new_context(viewport={"width": 1280, "height": 800}, **options)
    context.set_default_timeout(PATIENCE * 1000)
    lab = Lab(server, await context.new_page())
    try:
        yield lab
    finally:
        await context.close()
    lab.check_errors()
