"""Hands queued messages to the far host, which takes each id once however often it is offered."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from ...errors import AgentsError, ConflictError, NotFoundError, TooManyError, UnavailableError
from ...model import Message
from ...providers.far import Far, LinkDownError
from ...store import attachments
from ..outbox import Outbox
from ..state import State

RETRY_SECONDS = 1


class Forwarder:
    def __init__(self, outbox: Outbox, state: State) -> None:
        self._outbox = outbox
        self._state = state
        # Those that the far host may have. Of an earlier mirror's, it may have any.
        self._offered = set(outbox.queue)
        self._uploads: dict[str, str] = {}
        self._offering = asyncio.Lock()

    async def run(self, far: Far) -> None:
        # Each link offers them all again, and so learns what became of them meanwhile.
        taken: set[str] = set()
        while True:
            await self._state.until(lambda: self._outbox.queue.keys() - taken)
            message = next(m for m in self._outbox.queue.values() if m.id not in taken)
            try:
                await self._offer(far, message)
                taken.add(message.id)
            except LinkDownError:
                raise
            except (ConflictError, TooManyError, UnavailableError) as error:
                self._outbox.hold(str(error))
                await asyncio.sleep(RETRY_SECONDS)
            except AgentsError as error:
                await self.take(replace(message, state="failed", reason=str(error)))

    async def settle(self, far: Far) -> None:
        """Learn the last word on each message from a session that has ended."""
        for message in [m for m in self._outbox.queue.values() if m.id in self._offered]:
            with suppress(ConflictError):
                await self._offer(far, message)

    async def take(self, theirs: Message) -> None:
        if ours := self._outbox.queue.get(theirs.id):
            theirs = replace(theirs, attachments=ours.attachments)
            if theirs != ours:
                await self._outbox.settle(theirs)

    async def cancel(self, message_id: str, link: Callable[[], Awaitable[Far]]) -> None:
        async with self._offering:
            if message_id in self._offered and message_id in self._outbox.queue:
                far = await link()
                with suppress(NotFoundError):
                    await far.call("cancel", session_id=self._session_id, message_id=message_id)
            await self._outbox.cancel(message_id)

    async def cancel_unsent(self, why: str) -> None:
        await self._outbox.cancel_queued(why, only=self._outbox.queue.keys() - self._offered)

    @property
    def _session_id(self) -> str:
        return self._state.session.id

    async def _offer(self, far: Far, message: Message) -> None:
        files = [await self._upload(far, name) for name in message.attachments]
        async with self._offering:
            if message.id in self._outbox.queue:
                self._offered.add(message.id)
                reply = await far.call(
                    "send",
                    session_id=self._session_id,
                    text=message.text,
                    message_id=message.id,
                    attachment_ids=files,
                    resume=False,
                )
                await self.take(msgspec.convert(reply, Message))

    async def _upload(self, far: Far, attachment_id: str) -> str:
        if attachment_id not in self._uploads:
            path = attachments.find(self._outbox.folder, attachment_id)
            data = await asyncio.to_thread(path.read_bytes)
            self._uploads[attachment_id] = await far.call(
                "upload", data, session_id=self._session_id, name=path.name
            )
        return self._uploads[attachment_id]
