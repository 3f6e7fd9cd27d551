"""WebKit and Firefox, each through its own protocol. Playwright drives only its own builds."""

import asyncio
import base64
import json
import socket
import subprocess
from contextlib import suppress

from playwright.async_api import Error

from tests.support.server import fetch, free_port
from tests.support.waiting import PATIENCE, until

# Without these, WebKit often hangs while it looks for a desktop.
HEADLESS_GTK = {
    "NO_AT_BRIDGE": "1",
    "GTK_USE_PORTAL": "0",
    "LIBGL_ALWAYS_SOFTWARE": "1",
    "WEBKIT_DISABLE_COMPOSITING_MODE": "1",
}
WINDOW = {"width": 500, "height": 860}


class Browser:
    """It runs in the sandbox's home, so closing the sandbox ends it."""

    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.port = free_port()

    async def _launch(self, *command, **env):
        """Gives a connection to `port`, once the program listens there."""
        with (self.sandbox.root / "browser.log").open("ab") as log:
            subprocess.Popen(
                command,
                env=self.sandbox.env | env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

        def connect():
            with suppress(OSError):
                return socket.create_connection(("127.0.0.1", self.port), PATIENCE)

        return await until(connect)

    async def screenshot(self):
        return base64.b64decode(await self._screenshot())

    async def _call(self, *args, **parameters):
        # The browser may be waiting for a relay on this loop.
        return await asyncio.to_thread(self._ask, *args, **parameters)


class DriverError(Exception):
    """A command failed, as a script does when its page gives way to the next."""


class WebKit(Browser):
    async def start(self):
        command = "dbus-run-session", "xvfb-run", "-a", "WebKitWebDriver", f"--port={self.port}"
        (await self._launch(*command, **HEADLESS_GTK)).close()
        self._url = f"http://127.0.0.1:{self.port}/session"
        self._url += "/" + (await self._call("POST", "", {"capabilities": {}}))["sessionId"]

    async def open(self, url):
        await self._call("POST", "/url", {"url": url})

    async def run(self, script, *args):
        return await self._call("POST", "/execute/sync", {"script": script, "args": args})

    async def _screenshot(self):
        return await self._call("GET", "/screenshot")

    def _ask(self, method, route, body=None):
        reply = fetch(method, self._url + route, body)
        if reply.status != 200:
            raise DriverError(reply.body)
        return reply.json["value"]


class Firefox(Browser):
    """Spoken to in Marionette, the protocol behind geckodriver, which Debian does not package."""

    async def start(self):
        profile = self.sandbox.home / "firefox"
        profile.mkdir()
        (profile / "user.js").write_text(f'user_pref("marionette.port", {self.port});\n')
        command = "firefox-esr", "--headless", "--marionette", "--profile", profile
        self._stream = (await self._launch(*command)).makefile("rwb")
        self._read()
        await self._call("NewSession")
        await self._call("SetWindowRect", **WINDOW)

    async def open(self, url):
        await self._call("Navigate", url=url)

    async def run(self, script, *args):
        return (await self._call("ExecuteScript", script=script, args=args))["value"]

    async def _screenshot(self):
        return (await self._call("TakeScreenshot", full=False))["value"]

    def _ask(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%b" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._read()
        if error:
            raise DriverError(error)
        return result

    def _read(self):
        length = b""
        while (digit := self._stream.read(1)).isdigit():
            length += digit
        return json.loads(self._stream.read(int(length)))


class Chromium:
    """Playwright's page, behind the same methods."""

    def __init__(self, page):
        self._page = page

    async def open(self, url):
        await self._page.goto(url)

    async def run(self, script, *args):
        try:
            return await self._page.evaluate(
                f"args => (function () {{{script}}})(...args)", [*args]
            )
        except Error as error:
            raise DriverError(error) from error

    async def screenshot(self):
        return await self._page.screenshot()
