"""The calls that a host answers on its socket."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from ..errors import AgentsError, ConflictError, InvalidError
from ..model import Answer, Change, Json, Message, Mode, Page, Request, ScreenText, Session, parse
from ..protocol import VERSION, Stream, failure
from .driver import Driver, Parts

log = logging.getLogger(__name__)


class Calls:
    """`call_x` answers the call `x`; `stream_x` goes on after its answer."""

    def __init__(
        self, parts: Parts, driver: Driver, clear_history: Callable[[], Awaitable[None]]
    ) -> None:
        self._state, self._terminal, self._chat, self._outbox, _ = parts
        self._driver = driver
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
            *({"type": "message", "message": message} for message in self._outbox.undelivered),
        ]
        await self._chat.followers.serve(stream, opening)

    async def call_get(self) -> Session:
        return self._state.session

    async def call_change(self, change: Json) -> Session:
        await self._driver.change(parse(Change, change))
        return self._state.session

    async def call_stop(self) -> None:
        await self._driver.stop()

    async def call_interrupt(self) -> None:
        await self._driver.interrupt()

    async def call_switch(self, mode: Mode, force: bool) -> Session:
        await self._driver.switch(mode, force)
        return self._state.session

    async def call_input(self, keys: object) -> None:
        if not isinstance(keys, bytes):
            raise InvalidError("The keys are missing.")
        await self._driver.input(keys)

    async def call_screen(self, scrollback: bool) -> ScreenText:
        screen, offset = self._terminal.screen, self._terminal.journal.offset
        return ScreenText(screen.cols, screen.rows, offset, screen.text(scrollback))

    async def call_conversation(self, after: int | None, before: int | None, limit: int) -> Page:
        return await self._chat.conversation.page(after, before, limit)

    async def call_send(self, message: Json) -> Message:
        given = parse(Message, message)
        if self._driver.stopping and given.id not in self._outbox.messages:
            raise ConflictError("The session is ending.")
        return await self._outbox.accept(given)

    async def call_messages(self) -> list[Message]:
        return self._outbox.undelivered

    async def call_cancel(self, message_id: str) -> None:
        await self._driver.cancel(message_id)

    async def call_requests(self) -> list[Request]:
        return self._chat.requests

    async def call_answer(self, request_id: str, answer: Json) -> None:
        await self._driver.answer(request_id, parse(Answer, answer))
