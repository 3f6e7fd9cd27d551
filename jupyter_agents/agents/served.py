"""Agents whose server outlives their terminal interface. We are its second client."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any, ClassVar

from ..errors import AgentsError, InvalidError
from ..model import Mode
from ..terminal.processes import end_tree
from .child import POLL_SECONDS, START_SECONDS, Child
from .contract import Command, Context
from .plain import PlainAdapter
from .relay import Relay

log = logging.getLogger(__name__)


class UnfitError(Exception):
    """The installed version cannot be driven. The message completes "There is no chat: "."""


class RefusedError(AgentsError):
    """The agent's server answered a call with an error."""


class ServedAdapter(PlainAdapter):
    """With a server that we cannot drive, the agent runs as a plain program."""

    switch_restarts = False
    name: ClassVar[str]
    oldest_version: ClassVar[tuple[int, ...]]

    def __init__(self, host: Context) -> None:
        super().__init__(host)
        self.relay = Relay(host)
        self._server: Child | None = None
        self._unfit: str | None = None
        self._tui: int | None = None
        self._lost: asyncio.Future[int] = asyncio.get_running_loop().create_future()
        self._tasks: set[asyncio.Task[None]] = set()

    def server_command(self) -> Command:
        raise NotImplementedError

    async def connect(self, server: Child) -> tuple[int, ...] | None:
        """Connect, and return the server's version. None if it does not listen yet."""
        raise NotImplementedError

    async def listen(self) -> None:
        """Take the server's events until it hangs up."""
        raise NotImplementedError

    async def prepare(self) -> None:
        """Open the session's conversation."""

    async def disconnect(self) -> None:
        raise NotImplementedError

    async def shared_tui(self, prompt: str | None) -> Command:
        """The terminal interface as a client of the server."""
        raise NotImplementedError

    async def lone_tui(self) -> Command:
        """The terminal interface without a server."""
        return await super().tui_command(None)

    def report_status(self) -> None:
        self.relay.report()

    def spawn(self, job: Coroutine[Any, Any, None]) -> None:
        """Run a job until it is done or the adapter closes."""

        def finish(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            if not task.cancelled() and (error := task.exception()):
                log.error("A job of the adapter failed", exc_info=error)

        task = asyncio.create_task(job)
        task.add_done_callback(finish)
        self._tasks.add(task)

    async def open(self) -> None:
        self._server = server = await Child.start(self.host, *self.server_command())
        try:
            await self._await_server(server)
        except UnfitError as error:
            await self.close()
            self._unfit = f"There is no chat, because {error}"
            self.host.report(capabilities=["terminal"])
            self.host.notice(self._unfit)
            self.host.warn("version", self._unfit)
        else:
            self.spawn(self._attend(server))
            await self.prepare()

    async def tui_command(self, prompt: str | None) -> Command:
        return await (self.lone_tui() if self._unfit else self.shared_tui(prompt))

    async def tui_started(self, pid: int) -> None:
        self._tui = pid
        if self._unfit:
            await super().tui_started(pid)
        else:
            self.report_status()

    def tui_drew(self, output: bytes) -> None:
        if self._unfit:
            super().tui_drew(output)

    async def start_headless(self) -> int:
        if self._unfit or not self._server:
            raise InvalidError(self._unfit)
        self.relay.block(None)
        return self._server.process.pid

    async def wait_headless(self) -> int:
        return await asyncio.shield(self._lost)

    def hold_reason(self) -> str | None:
        return self._unfit or self.relay.hold_reason()

    async def leave(self, mode: Mode) -> None:
        self._tui = None
        await super().leave(mode)

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        self.relay.end_turn()
        await self.disconnect()
        if self._server:
            await self._server.end()

    async def _await_server(self, server: Child) -> None:
        try:
            async with asyncio.timeout(START_SECONDS):
                while (version := await self.connect(server)) is None:
                    if server.process.returncode is not None:
                        raise RefusedError(server.last_words())
                    await asyncio.sleep(POLL_SECONDS)
        except (TimeoutError, RefusedError) as error:
            raise UnfitError(
                f"{self.name}'s server did not start. If {self.name} is old, update it."
                f" {self.install_hint}\n{str(error) or server.last_words()}"
            ) from None
        # Builds from source have version 0.0.0.
        if any(version) and version < self.oldest_version:
            has, needs = (".".join(map(str, v)) for v in (version, self.oldest_version))
            raise UnfitError(
                f"this is {self.name} {has}, and the chat needs {needs}. {self.install_hint}"
            )

    async def _attend(self, server: Child) -> None:
        await self.listen()
        self.relay.end_turn(
            f"{self.name}'s server ended unexpectedly. Resume the session to carry on."
            f"\n\n{server.last_words()}".strip()
        )
        await server.end()
        self._lost.set_result(await server.exited() or 1)
        if self._tui:
            await end_tree(self._tui)
