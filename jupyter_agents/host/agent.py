"""The driver of an agent on this machine."""

import uuid
from collections.abc import Callable

from ..agents import adapter_for
from ..model import Answer, Change, Message, Mode, Session
from ..protocol import Launch
from ..store.record import STOPPED, exited, interrupted
from ..terminal.processes import end_descendants
from .context import HostContext
from .courier import Courier
from .driver import Parts
from .loop import Loop

# Linux takes 128 kB in one argument.
MAX_ARGUMENT_BYTES = 100_000


class Agent:
    def __init__(self, launch: Launch, parts: Parts) -> None:
        self._state, self._terminal, self._chat, self._outbox, _ = parts
        self._prompt = launch.prompt
        self._cut_short = False
        context = HostContext(launch, parts.state, parts.terminal, parts.chat)
        self._tool_socket = context.tool_socket
        self._adapter = adapter_for(launch.profile)(context)
        self._courier = Courier(parts.outbox, self._adapter, parts.chat, parts.state)
        self._loop = Loop(self._adapter, parts, self._courier, context.first_turn)

    @property
    def stopping(self) -> bool:
        return self._loop.stopping

    async def run(self, started: Callable[[], None]) -> Session:
        try:
            await self._tool_socket.listen()
            await self._adapter.open()
            await self._courier.settle_doubts()
            await self._loop.run(await self._queue_prompt(), started)
        finally:
            stopped, self._loop.stopping = self._loop.stopping, True
            await self._adapter.close()
        # A program that exits by itself may leave work behind on purpose, as in any terminal.
        if stopped:
            await end_descendants()
        if self._cut_short:
            return interrupted(self._state.session)
        await self._outbox.cancel_queued("the session ended")
        return exited(self._state.session, self._loop.exit_code, STOPPED if stopped else None)

    def cut_short(self) -> None:
        self._cut_short = self._cut_short or not self._loop.stopping
        self._loop.stop()

    async def remake_runtime_files(self) -> None:
        await self._tool_socket.listen()
        await self._adapter.remake_runtime_files()

    async def stop(self) -> None:
        self._loop.stop()

    async def change(self, wish: Change) -> None:
        if wish.title is not None:
            self._state.record.titled_by_user = True
            self._state.update(title=wish.title)
        if wish.settings:
            await self._loop.configure(**wish.settings)

    async def switch(self, mode: Mode, force: bool) -> None:
        await self._loop.switch(mode, force)

    async def interrupt(self) -> None:
        await self._outbox.cancel_queued("you interrupted")
        await self._loop.interrupt()

    async def input(self, keys: bytes) -> None:
        self._terminal.type(keys)

    async def cancel(self, message_id: str) -> None:
        await self._outbox.cancel(message_id)

    async def answer(self, request_id: str, answer: Answer) -> None:
        self._chat.answer(request_id, answer)

    async def clear_history(self) -> None:
        pass

    async def _queue_prompt(self) -> str | None:
        """Queue the first prompt like any message, or return it for the command line."""
        unreachable = self._state.session.mode == "local" and self._loop.takes_over
        fits = len((self._prompt or "").encode(errors="replace")) <= MAX_ARGUMENT_BYTES
        if not self._prompt or (unreachable and self._adapter.tui_takes_prompt and fits):
            return self._prompt
        await self._outbox.accept(Message(id=uuid.uuid4().hex, text=self._prompt))
        return None
