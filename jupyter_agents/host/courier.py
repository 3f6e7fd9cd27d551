"""Takes messages into the outbox, and from there to the agent, each once at most."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from ..agents.contract import Adapter, HeldError, UndeliveredError
from ..errors import AgentsError, TooManyError, UnavailableError
from ..model import MAX_QUEUED_MESSAGES, Message, now
from ..store import attachments, outbox
from ..store.folder import OUTBOX, Epoch
from .chat import Chat
from .state import State

RETRY_SECONDS = 0.1
IN_DOUBT = "The agent was ended during delivery, and may not have got this."

log = logging.getLogger(__name__)


class Courier:
    def __init__(self, epoch: Epoch, adapter: Adapter, chat: Chat, state: State) -> None:
        """Copy what earlier epochs hold. Blocks."""
        self.sending = False
        self._epoch = epoch
        self._adapter = adapter
        self._chat = chat
        self._state = state
        self._messages = outbox.read(epoch.folder.newest(OUTBOX))
        self._queue = {m.id: m for m in self._messages.values() if m.state == "queued"}
        # Held from a look at a message until its change is on disk.
        self._lock = asyncio.Lock()
        draft = epoch.path / f".draft-{OUTBOX}"
        outbox.append(draft, self._messages.values())
        draft.rename(epoch.path / OUTBOX)

    @property
    def has_queued(self) -> bool:
        return bool(self._queue)

    @property
    def undelivered(self) -> list[Message]:
        return outbox.undelivered(self._messages)

    async def accept(self, message: Message) -> Message:
        async with self._lock:
            if message.id not in self._messages:
                if len(self._queue) >= MAX_QUEUED_MESSAGES:
                    raise TooManyError(
                        f"{MAX_QUEUED_MESSAGES} messages are queued already. Cancel some, or wait."
                    )
                await self._commit(message)
            return self._messages[message.id]

    async def cancel(self, message_id: str) -> None:
        async with self._lock:
            await self._commit(outbox.cancelled(self._messages, message_id))

    async def cancel_queued(self, why: str) -> None:
        async with self._lock:
            for message in [m for m in self._queue.values() if not m.sent]:
                self._chat.notice(f"Not sent, because {why}:\n\n{message.text}")
                await self._settle(replace(message, state="cancelled", text="", reason=None))

    async def settle_doubts(self) -> None:
        """Decide by the conversation whether a delivery that was cut short arrived."""
        for message in [m for m in self._queue.values() if m.sent]:
            words = " ".join(message.text.split())
            if any(
                item.kind == "user"
                and item.time >= (message.sent or "")
                and words in " ".join(item.text.split())
                for item in self._chat.conversation.latest()
            ):
                await self._settle(_delivered(message))
            else:
                await self._settle(replace(message, state="failed", reason=IN_DOUBT))

    async def run(self, hold_reason: Callable[[], str | None]) -> None:
        """Deliver until cancelled."""
        while True:
            await self._state.until(lambda: self._queue)
            reason = hold_reason() or self._adapter.hold_reason() or await self._deliver_first()
            if reason and (first := self._first) and first.reason != reason:
                self._apply(replace(first, reason=reason))
            if reason:
                await asyncio.sleep(RETRY_SECONDS)

    @property
    def _first(self) -> Message | None:
        return next(iter(self._queue.values()), None)

    async def _deliver_first(self) -> str | None:
        """Returns the reason if the message stays queued."""
        self.sending = True
        try:
            async with self._lock:
                if (message := self._first) is None:
                    return None
                # On disk first: after a crash, a message with no such mark was certainly not sent.
                await self._commit(replace(message, sent=now(), reason=None))
            return await self._send(message)
        except UnavailableError as error:
            return str(error)
        finally:
            self.sending = False
            self._state.wake()

    async def _send(self, message: Message) -> str | None:
        try:
            files = [attachments.find(self._epoch.folder, name) for name in message.attachments]
            await self._adapter.send(message.text, files)
        except HeldError as held:
            reason = str(held) or "The agent is not ready."
            await self._settle(replace(message, reason=reason))
            return reason
        except Exception as error:
            if not isinstance(error, UndeliveredError | AgentsError):
                log.exception("Sending failed")
            await self._settle(replace(message, state="failed", reason=str(error) or repr(error)))
        else:
            await self._settle(_delivered(message))
        return None

    async def _commit(self, message: Message) -> None:
        """A change that counts only once it is on disk."""
        await self._write(message)
        self._apply(message)

    async def _settle(self, message: Message) -> None:
        """A change that has happened, whether or not the disk takes it."""
        self._apply(message)
        with suppress(UnavailableError):
            await self._write(message)

    async def _write(self, message: Message) -> None:
        try:
            await asyncio.to_thread(outbox.append, self._epoch.path / OUTBOX, [message])
        except OSError as error:
            raise UnavailableError(f"The message cannot be saved: {error.strerror}.") from None

    def _apply(self, message: Message) -> None:
        self._messages[message.id] = message
        if message.state == "queued":
            self._queue[message.id] = message
        else:
            self._queue.pop(message.id, None)
        self._chat.followers.tell({"type": "message", "message": message})
        self._state.wake()


def _delivered(message: Message) -> Message:
    # The conversation has the text now.
    return replace(message, state="delivered", text="", reason=None)
