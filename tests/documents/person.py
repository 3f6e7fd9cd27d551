"""A person at one tab of JupyterLab or Notebook 7."""

import asyncio
from contextlib import asynccontextmanager

from playwright.async_api import expect

from tests.support.lab import Lab
from tests.support.server import fetch
from tests.support.waiting import until

PANEL = "jupyterapp.shell.currentWidget"


class Person:
    def __init__(self, lab):
        self.lab, self.page, self.server = lab, lab.page, lab.server
        self.cells = self.page.locator(".jp-Notebook:visible .jp-Cell")
        self._others = []

    async def open(self, notebook, notebook_7=False, kernel=True):
        """A kernel takes a second to start, and changes the notebook's metadata when it has."""
        self.notebook, self._has_kernel = notebook, kernel
        if notebook_7:
            await self.page.goto(self.server.page(f"notebooks/{notebook.name}"))
        else:
            if not self.lab.is_loaded:
                await self.lab.load()
            wish = {} if kernel else {"kernelPreference": {"shouldStart": False}}
            await self.lab.run("docmanager:open", path=notebook.name, **wish)
        await self._settle()

    async def second_tab(self, notebook, **options):
        self._others.append(other := Person(Lab(self.server, await self.page.context.new_page())))
        await other.open(notebook, **options)
        return other

    async def reload(self):
        if self.lab.is_loaded:
            await self.lab.layout_is_saved(self.notebook.name)
        await self.page.reload()
        await self._settle()

    async def _settle(self):
        """Wait for the cells, the kernel, and the server's knowledge of the tab."""
        status = "'idle'" if self._has_kernel else "undefined"
        await self.page.wait_for_function(
            f"name => window.jupyterapp && {PANEL}?.context?.path === name"
            f" && {PANEL}.context.isReady && {PANEL}.sessionContext.isReady"
            f" && {PANEL}.sessionContext.session?.kernel?.status === {status}",
            arg=self.notebook.name,
            polling=50,
        )
        # Collaboration asks this if a load takes five seconds, and leaves the question open.
        if await (go_on := self.lab.dialog.get_by_role("button", name="Continue waiting")).count():
            await go_on.click()
            await expect(go_on).to_have_count(0)
        has_rooms = "collaboration" in self.server.sandbox.env.get("JUPYTER_PATH", "")
        assert await self.ask("panel.model.collaborative") == has_rooms
        await expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)
        await until(lambda: asyncio.to_thread(self.notebook.document.is_open))

    async def finish(self):
        """Close all with no question asked. No dialog may have come, and no error of ours."""
        for other in self._others:
            other.lab.check_errors()
            await other.page.close()
        self._others = []
        dialogs = await self.lab.dialog.all_inner_texts()
        await self.lab.close_all()
        url, headers = f"{self.server.url}api/sessions", self.server.headers
        for session in fetch("GET", url, headers=headers).json:
            await asyncio.to_thread(fetch, "DELETE", f"{url}/{session['id']}", None, headers)
        self.lab.check_errors()
        assert not dialogs, dialogs

    async def ask(self, expression):
        """Give the value of an expression about `panel`."""
        return await self.page.evaluate(f"(panel => {expression})({PANEL})")

    async def sources(self):
        return await self.ask("panel.model.sharedModel.cells.map(cell => cell.source)")

    async def sees(self, *sources):
        await until(self.sources, lambda shown: shown == [*sources])

    async def go_to(self, cell_id):
        """Put the cursor at the end of a cell, in one step: the agent may be moving cells."""
        await until(
            lambda: self.ask(
                f"""{{
                const notebook = panel.content;
                const place = notebook.widgets.findIndex(cell => cell.model.id === '{cell_id}');
                notebook.activeCellIndex = place;
                const {{ editor }} = notebook.activeCell;
                if (place < 0 || !editor) return false;
                notebook.mode = 'edit';
                editor.focus();
                const end = editor.model.sharedModel.getSource().length;
                editor.setCursorPosition(editor.getPositionAt(end));
                return editor.hasFocus();
            }}"""
            )
        )

    async def type(self, text, cell=None, **options):
        if cell:
            await self.go_to(cell)
        await self.page.keyboard.type(text, **options)

    async def run(self, cell, result):
        await self.go_to(cell)
        await self.page.keyboard.press("Control+Enter")
        model = f"[...panel.model.cells].find(cell => cell.id === '{cell}')"
        shown = f"{model}.executionState === 'idle' && {model}.outputs.toJSON()[0]?.data"
        await until(lambda: self.ask(shown), lambda data: data == {"text/plain": result})

    async def save(self):
        await self.ask("panel.context.save()")

    @asynccontextmanager
    async def asleep(self, then_type=""):
        """Stop the page's scripts, as a browser does in the background, and keep its sockets.

        `then_type` goes in at the cursor on waking, before the page has read any of its news.
        """
        debugger = await self.page.context.new_cdp_session(self.page)
        paused = asyncio.Event()
        debugger.on("Debugger.paused", lambda _: paused.set())
        await debugger.send("Debugger.enable")
        typing = f"{PANEL}.content.activeCell.editor.replaceSelection({then_type!r})"
        script = f"setTimeout(() => {{ debugger; {typing if then_type else ''} }})"
        await debugger.send("Runtime.evaluate", {"expression": script})
        await paused.wait()
        try:
            yield
        finally:
            await debugger.detach()
