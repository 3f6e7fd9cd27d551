"""A person at one session, in its chat and at its terminal."""

import asyncio
import json
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
import pytest

from jupyter_agents.model import Answer, Start
from tests.support.agents import settings_of
from tests.support.waiting import PATIENCE, screen_shows, session_has, until

PASTE_SECONDS = 0.6
ENTER_AGAIN_SECONDS = 10
OFFICE = [sys.executable, str(Path(__file__).with_name("mcp_stamp.py"))]


class Kind(NamedTuple):
    """What a test must know of an agent."""

    name: str
    fixture: str
    # On its screen when it is ready for keys, and while it asks to run a command.
    prompt: str = ""
    dialog: str = ""
    # A model to change to, and a permission mode in which it still asks to run a command.
    model: str = "second"
    permission_mode: str | None = None


CLAUDE = Kind("claude", "claude", "❯", "Do you want to proceed?", "claude-haiku-4-5", "plan")
CODEX = Kind("codex", "codex", "default ·", "Yes, proceed", permission_mode="read-only")
OPENCODE = Kind("opencode", "opencode", "ctrl+p", "Allow once", "scripted/second", "plan")
GEMINI = Kind("gemini", "gemini", "Type your message", "Allow once", permission_mode="autoEdit")
# Known to us by its settings alone.
ANY_ACP = Kind("other", "opencode", model="scripted/second", permission_mode="plan")
EVERY = [CLAUDE, CODEX, OPENCODE, GEMINI, ANY_ACP]
PROFILES = {"other": {"adapter": "acp", "command": ["opencode", "acp"]}}
PROFILES["other-with-tui"] = PROFILES["other"] | {"tui": ["opencode", "--session", "{id}"]}


def each(kinds):
    return pytest.mark.parametrize("kind", kinds, ids=lambda kind: kind.name)


def kill_tree(pid):
    root = psutil.Process(pid)
    for process in [*root.children(recursive=True), root]:
        with suppress(psutil.NoSuchProcess):
            process.kill()


class Person:
    def __init__(self, kind, client, model, sandbox):
        self.kind, self.client, self.model, self.sandbox = kind, client, model, sandbox
        self.id = None

    async def start(self, **options):
        self.id = (await self.client.start(Start(agent=self.kind.name, **options))).id

    async def start_with_office(self, **options):
        """Start with the MCP server `office`, and return what the model puts before its tools."""
        server, args = {"command": OFFICE[0], "args": OFFICE[1:]}, options.pop("args", [])
        match self.kind.fixture:
            case "claude":
                args += ["--mcp-config", json.dumps({"mcpServers": {"office": server}})]
                prefix = "mcp__office__"
            case "codex":
                fields = f'command="{OFFICE[0]}",args=["{OFFICE[1]}"],required=true'
                args += ["-c", f"mcp_servers.office={{{fields}}}"]
                prefix = "mcp__office/"
            case "opencode":
                with settings_of(self.sandbox, "opencode") as settings:
                    settings["mcp"] = {"office": {"type": "local", "command": OFFICE}}
                    settings["permission"]["office_*"] = "ask"
                prefix = "office_"
            case "gemini":
                with settings_of(self.sandbox, "gemini") as settings:
                    settings["mcpServers"] = {"office": server}
                prefix = "mcp_office_"
        await self.start(args=args, **options)
        return prefix

    async def sees(self, **fields):
        return await session_has(self.client, self.id, **fields)

    async def screen_shows(self, text):
        return await screen_shows(self.client, self.id, text)

    async def items(self, kind=None):
        page = await self.client.conversation(self.id)
        return [item for item in page.items if kind in (None, item.kind)]

    async def texts(self, kind):
        return [item.text.strip() for item in await self.items(kind)]

    async def reads(self, text, kind="assistant"):
        await until(lambda: self.texts(kind), lambda texts: any(text in t for t in texts))

    async def send(self, text, *attachments):
        await self.client.send(self.id, text, attachment_ids=attachments)

    async def is_heard(self):
        await until(lambda: self.client.messages(self.id), lambda queued: not queued)

    async def turn_ends(self):
        await self.is_heard()
        return await self.sees(status="idle")

    async def chats(self, word):
        """One whole turn. The reply is there as soon as the agent is idle."""
        await self.send(f"say: {word}")
        await self.turn_ends()
        assert (await self.texts("assistant"))[-1:] == [word]

    async def press(self, keys):
        await self.client.input(self.id, keys)

    async def types(self, text):
        await self.sees(status="idle", mode="local")
        await self.on_screen(self.kind.prompt)
        await self.press(b"\x1b[200~%s\x1b[201~" % text.encode())
        await self.on_screen(text)
        asked = len(self.model.requests)
        await self.submits()
        # On a busy machine the Enter may join the paste. No dialog opens before the model is asked.
        async with asyncio.timeout(PATIENCE):
            while not text.startswith("/") and not await self._asks_the_model(asked):
                await self.submits()

    async def _asks_the_model(self, asked):
        with suppress(TimeoutError):
            async with asyncio.timeout(ENTER_AGAIN_SECONDS):
                return await until(lambda: len(self.model.requests) > asked)

    async def submits(self):
        """Agents take an Enter that closely follows a paste for part of it."""
        await asyncio.sleep(PASTE_SECONDS)
        if self.kind.name == "opencode":
            await self.idle_connections_close()
        await self.press(b"\r")

    async def idle_connections_close(self):
        """OpenCode's terminal loses what it sends on a connection that its server is just closing.

        Two streams of events stay open, and so does the request of a turn that waits.
        """
        servers = self.sandbox.running("serve")  # With the wrappers around it.
        lasting = 2 + ((await self.sees()).status == "waiting")

        def accepted():
            links = [link for server in servers for link in server.net_connections()]
            ports = {link.laddr.port for link in links if link.status == "LISTEN"}
            return [link for link in links if link.raddr and link.laddr.port in ports]

        await until(accepted, lambda links: len(links) <= lasting)

    async def on_screen(self, text):
        async def read():
            return (await self.client.screen(self.id)).text

        return await until(read, lambda shown: text in shown)

    async def request(self):
        await self.sees(status="waiting")
        [request] = await until(lambda: self.client.requests(self.id))
        return request

    async def is_asked(self, orders):
        await self.send(orders)
        await self.is_heard()
        return await self.request()

    async def decides(self, request, decision, **fields):
        await self.answer(request, decision, **fields)
        await self.turn_ends()

    async def is_not_asked(self, orders):
        await self.send(orders)
        await self.is_heard()
        await until(self.sees, lambda session: session.status != "working")
        assert not await self.client.requests(self.id)

    async def is_refused(self, text):
        """Why a message was not delivered."""
        await self.send(text)
        [message] = await until(
            lambda: self.client.messages(self.id), lambda left: left and left[0].state == "failed"
        )
        await self.client.cancel(self.id, message.id)
        return message.reason

    async def answer(self, request, decision, **fields):
        await self.client.answer(self.id, request.id, Answer(decision=decision, **fields))

    async def switch(self, mode):
        await self.client.switch(self.id, mode)
        await self.sees(mode=mode, status="idle")

    async def kill_host(self):
        os.kill((await self.sees()).host_pid, signal.SIGKILL)
        await self.sees(state="interrupted")

    async def stops_cleanly(self):
        assert self.sandbox.processes()
        assert (await self.client.stop(self.id)).state == "exited"
        await until(self.sandbox.processes, lambda left: not left)

    def model_heard(self, *words):
        heard = "\n".join(self.model.heard())
        return all(word in heard for word in words)

    def made(self, name):
        return (self.sandbox.work / name).exists()
