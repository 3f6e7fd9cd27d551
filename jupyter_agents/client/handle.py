"""A handle on one session, as it was found in the store."""

import asyncio
from contextlib import suppress
from typing import cast

from ..conditions import Surroundings
from ..errors import ConflictError, NotFoundError, UnavailableError
from ..model import Session
from ..offload import in_process, on_disk
from ..protocol import Frame, Frames, calls
from ..protocol.calls import Call, R
from ..store import attachments, screens
from ..store.folder import Stored, TakenError
from ..store.record import silent
from . import archive, hosts
from .caller import Caller

PROMPT_SECONDS = 2


class Handle:
    """The host answers for its own session, and the store answers when there is no host."""

    def __init__(self, caller: Caller, stored: Stored) -> None:
        self.caller = caller
        self.stored = stored

    @property
    def session(self) -> Session:
        """The session as it was last saved. A Get may give a newer one."""
        return self.stored.session

    async def call(self, call: Call[R]) -> R:
        """Answer a call, or raise an AgentsError that says why it cannot be answered."""
        if isinstance(call, calls.Get):
            return cast(R, await self._get())
        if isinstance(call, calls.Upload):
            folder = self.stored.folder
            return cast(R, await on_disk(attachments.save, folder, call.name, call.data))
        if self.stored.answers:
            try:
                return await hosts.call(self.stored.record.owner, call)
            except hosts.HostGoneError:
                if not (await self.read_again()).ended:
                    raise
        if isinstance(call, calls.ReadScreen):
            where = self.stored.folder, self.session, await self._engine()
            return cast(R, await in_process(screens.read_text, *where, call.scrollback))
        return cast(R, await on_disk(archive.answer, call, self.stored))

    async def stream(self, call: calls.StreamCall) -> Frames:
        """Open a stream to the host. A terminal that has no host gives its last screen."""
        if self.stored.answers:
            with suppress(hosts.HostGoneError):
                return (await hosts.open_call(self.stored.record.owner, call))[1]
            await self.read_again()
        if not isinstance(call, calls.Attach):
            raise archive.cannot_call(self.stored)
        folder, engine = self.stored.folder, await self._engine()
        frames: list[Frame] = await in_process(screens.read_frames, folder, self.session, engine)
        if self.stored.ended:
            frames.append({"type": "exit", "code": self.session.exit_code})
        return _Recording(frames)

    async def read_again(self) -> Stored:
        self.stored = await on_disk(self.stored.folder.read)
        return self.stored

    async def surroundings(self) -> Surroundings:
        caller, (environ, _) = self.caller, await self.caller.agent_environ()
        return Surroundings(self.session, environ, caller.data_dir, caller.runtime_root)

    def require_here(self) -> None:
        if self.stored.elsewhere:
            raise archive.cannot_call(self.stored)

    async def mark_stopped(self) -> None:
        while (await self.read_again()).session.state == "interrupted":
            with suppress(TakenError):
                await on_disk(archive.answer, calls.Stop(), self.stored)

    async def _get(self) -> Session:
        """The host's word is newer than the record's, but a list cannot wait long for it."""
        if self.stored.answers:
            with suppress(TimeoutError, UnavailableError):
                async with asyncio.timeout(PROMPT_SECONDS):
                    return await hosts.call(self.stored.record.owner, calls.Get())
            with suppress(NotFoundError, ConflictError):
                await self.read_again()
        if not self.stored.answers:
            return self.session
        return silent(self.session, "Its host does not answer.")

    async def _engine(self) -> str:
        return str((await self.caller.read_settings()).screen_engine)


class _Recording:
    def __init__(self, frames: list[Frame]) -> None:
        self._frames = iter(frames)

    async def receive(self) -> Frame | None:
        return next(self._frames, None)

    async def send(self, frame: Frame) -> None:
        pass

    def close(self) -> None:
        pass
