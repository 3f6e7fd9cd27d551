"""The calls that a host answers on its socket."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from ..errors import AgentsError, ConflictError, InvalidError
from ..model import Answer, Change, Json, Message, Mode, Page, Request, ScreenText, Session, parse
from ..protocol import VERSION, Stream, failure
from .chat import Chat
from .courier import Courier
from .loop import Loop
from .state import State
from .terminal import Terminal

log = logging.getLogger(__name__)


class Calls:
    """`call_x` answers the call `x`; `stream_x` goes on after its answer."""

    def __init__(
        self,
        state: State,
        terminal: Terminal,
        chat: Chat,
        courier: Courier,
        loop: Loop,
        clear_history: Callable[[], Awaitable[None]],
    ) -> None:
        self._state = state
        self._terminal = terminal
        self._chat = chat
        self._courier = courier
        self._loop = loop
        self.call_clear_history = clear_history
        self._streams: set[Stream] = set()

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        stream = Stream(reader, writer)
        self._streams.add(stream)
        try:
            stream.post({"protocol": VERSION})
            if isinstance(frame := await stream.receive(), dict):
                await self._answer(stream, frame["call"], frame["args"])
        except AgentsError as error:
            stream.post(failure(error))
        except Exception as error:
            log.exception("A call failed")
            stream.post(failure(AgentsError(f"The session's host failed: {error!r}")))
        finally:
            stream.close()
            await stream.closed()
            self._streams.discard(stream)
            self._state.wake()

    async def finish(self) -> None:
        """Return when every caller has taken what it was sent."""
        self._state.watchers.close()
        self._state.lookers.close()
        self._chat.followers.close()
        await self._state.until(lambda: not self._streams)

    async def _answer(self, stream: Stream, name: str, args: Json) -> None:
        if go_on := getattr(self, f"stream_{name}", None):
            stream.post({"result": None})
            await go_on(stream, **args)
            return
        call: Callable[..., Awaitable[object]] | None = getattr(self, f"call_{name}", None)
        if call is None:
            raise ConflictError(f"This session's host is too old for {name!r}. Stop and resume it.")
        if name == "input":
            args = {"keys": await stream.receive()}
        stream.post({"result": await call(**args)})

    async def stream_attach(self, stream: Stream) -> None:
        await self._terminal.serve(stream)

    async def stream_watch(self, stream: Stream) -> None:
        requests = [{"type": "request", "request": request} for request in self._chat.requests]
        opening: list[Json] = [
            {"type": "session", "session": self._state.session},
            *requests,
            {"type": "ready"},
        ]
        await self._state.watchers.serve(stream, opening)

    async def stream_look(self, stream: Stream) -> None:
        await self._state.lookers.serve(stream, [])

    async def stream_follow(self, stream: Stream, after: int) -> None:
        items = self._chat.conversation.since(after)
        if items is None:
            stream.post({"type": "reset"})
            return
        opening = [
            *({"type": "item", "item": item} for item in items),
            *({"type": "message", "message": message} for message in self._courier.undelivered),
        ]
        await self._chat.followers.serve(stream, opening)

    async def call_get(self) -> Session:
        return self._state.session

    async def call_change(self, change: Json) -> Session:
        wish = parse(Change, change)
        if wish.title is not None:
            self._state.record.titled_by_user = True
            self._state.update(title=wish.title)
        if wish.settings:
            await self._loop.configure(**wish.settings)
        return self._state.session

    async def call_stop(self) -> None:
        self._loop.stop()

    async def call_interrupt(self) -> None:
        await self._loop.interrupt()

    async def call_switch(self, mode: Mode, force: bool) -> Session:
        await self._loop.switch(mode, force)
        return self._state.session

    async def call_input(self, keys: object) -> None:
        if not isinstance(keys, bytes):
            raise InvalidError("The keys are missing.")
        self._terminal.type(keys)

    async def call_screen(self, scrollback: bool) -> ScreenText:
        screen, offset = self._terminal.screen, self._terminal.journal.offset
        return ScreenText(screen.cols, screen.rows, offset, screen.text(scrollback))

    async def call_conversation(self, after: int | None, before: int | None, limit: int) -> Page:
        return await self._chat.conversation.page(after, before, limit)

    async def call_send(self, message: Json) -> Message:
        if self._loop.stopping:
            raise ConflictError("The session is ending.")
        return await self._courier.accept(parse(Message, message))

    async def call_messages(self) -> list[Message]:
        return self._courier.undelivered

    async def call_cancel(self, message_id: str) -> None:
        await self._courier.cancel(message_id)

    async def call_requests(self) -> list[Request]:
        return self._chat.requests

    async def call_answer(self, request_id: str, answer: Json) -> None:
        self._chat.answer(request_id, parse(Answer, answer))
