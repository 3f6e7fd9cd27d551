"""Agents whose server outlives their terminal interface. We are its second client."""

import asyncio

from ..errors import AgentsError, InvalidError
from ..model import Mode
from ..terminal.processes import end_tree
from .child import POLL_SECONDS, START_SECONDS, Child
from .contract import Command, Context
from .relayed import RelayedAdapter, UnfitError


class RefusedError(AgentsError):
    """The agent's server answered a call with an error."""


class ServedAdapter(RelayedAdapter):
    switch_restarts = False

    def __init__(self, host: Context) -> None:
        super().__init__(host)
        self._server: Child | None = None
        self._tui: int | None = None
        self._lost: asyncio.Future[int] = asyncio.get_running_loop().create_future()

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

    async def open(self) -> None:
        self._server = server = await Child.start(self.host, *self.server_command())
        try:
            await self._await_server(server)
        except UnfitError as error:
            await self.close()
            self.become_plain(error)
        else:
            self.spawn(self._attend(server))
            await self.prepare()

    async def tui_command(self, prompt: str | None) -> Command:
        return await (self.lone_tui() if self.unfit else self.shared_tui(prompt))

    async def tui_started(self, pid: int) -> None:
        self._tui = pid
        if self.unfit:
            await super().tui_started(pid)
        else:
            self.report_status()

    def tui_drew(self, output: bytes) -> None:
        if self.unfit:
            super().tui_drew(output)

    async def start_headless(self) -> int:
        if self.unfit or not self._server:
            raise InvalidError(self.unfit)
        self.relay.block(None)
        return self._server.process.pid

    async def wait_headless(self) -> int:
        return await asyncio.shield(self._lost)

    async def leave(self, mode: Mode) -> None:
        self._tui = None
        await super().leave(mode)

    async def close(self) -> None:
        await super().close()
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
        self.check_version(version)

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
