"""Keeping this host's session, chat and terminal like those at the far end."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import closing

import msgspec
from msgspec.structs import asdict, replace

from ...model import MAX_PAGE_ITEMS, PAGE_ITEMS, Answer, Item, Json, Message, Page, Request, Session
from ...protocol import Stream
from ...providers.far import Far, LinkDownError
from ...store.record import ENDED
from ..chat import Chat
from ..state import State
from ..terminal import Terminal

RETRY_SECONDS = 1
# The fields of a Session that this side knows best.
_OURS = ("provider", "cols", "rows", "created", "job", "job_ends", "warnings")


class SessionCopy:
    def __init__(self, state: State, chat: Chat) -> None:
        self._state = state
        self._chat = chat
        self._warnings: list[str] = []
        self._requests: dict[str, asyncio.Future[Answer]] = {}

    def merged(self, session: Json) -> Session:
        ours = {name: getattr(self._state.session, name) for name in _OURS}
        return replace(msgspec.convert(session, Session), **ours)

    def take(self, session: Json) -> None:
        for text in {*self._warnings, *session["warnings"]}:
            self._state.warn(text, text if text in session["warnings"] else None)
        self._warnings = session["warnings"]
        self._state.update(**asdict(self.merged(session)))
        self._state.wake()

    def resolve(self, request_id: str) -> None:
        if answer := self._requests.pop(request_id, None):
            answer.cancel()

    async def follow(self, far: Far) -> Json:
        """Returns the session once it has ended."""
        session_id = self._state.session.id
        _, stream = await far.open("watch_one", session_id=session_id)
        try:
            while isinstance(event := await stream.receive(), dict):
                match event["type"]:
                    case "session" if event["session"]["state"] in ENDED:
                        return dict(event["session"])
                    case "session":
                        self.take(event["session"])
                    case "request":
                        request = msgspec.convert(event["request"], Request)
                        self._requests[request.id] = self._chat.show(request)
                    case "resolved":
                        self.resolve(event["request"])
                    case "deleted":
                        await far.call("get", session_id=session_id)  # raises NotFoundError
            raise LinkDownError(far.provider)
        finally:
            stream.close()
            for request_id in list(self._requests):
                self.resolve(request_id)


class ChatCopy:
    def __init__(self, chat: Chat, session_id: str) -> None:
        self._chat = chat
        self._about = {"session_id": session_id}
        # The far end's seq that we have reached. Items get seqs of our own here.
        self._seq: int | None = None

    async def follow(self, far: Far, on_message: Callable[[Message], Awaitable[None]]) -> None:
        while True:
            await self.catch_up(far)
            _, stream = await far.open("follow", after=self._seq, **self._about)
            with closing(stream):
                while self._seq is not None:
                    if not isinstance(event := await stream.receive(), dict):
                        raise LinkDownError(far.provider)
                    if event["type"] == "message":
                        await on_message(msgspec.convert(event["message"], Message))
                    else:
                        self._take(event)

    async def catch_up(self, far: Far) -> None:
        async def page(**span: int) -> Page:
            return msgspec.convert(await far.call("conversation", **self._about, **span), Page)

        if self._seq is not None:
            changes = await page(after=self._seq, limit=MAX_PAGE_ITEMS)
            if len(changes.items) < MAX_PAGE_ITEMS and changes.seq >= self._seq:
                for item in changes.items:
                    self._chat.put(item)
                self._seq = changes.seq
                return
        last = await page(limit=1)
        for start in range(0, last.items[0].index + 1 if last.items else 0, PAGE_ITEMS):
            for item in (await page(before=start + PAGE_ITEMS, limit=PAGE_ITEMS)).items:
                self._chat.put(item)
        self._seq = last.seq

    def _take(self, event: Json) -> None:
        if event["type"] == "item":
            self._chat.put(item := msgspec.convert(event["item"], Item))
            self._seq = max(self._seq or 0, item.seq)
        elif event["type"] == "delta" and (earlier := self._chat.conversation.recent(event["id"])):
            self._chat.put(replace(earlier, text=earlier.text + event["text"]))
            self._seq = event["seq"]
        elif event["type"] in ("delta", "reset"):
            self._seq = None


class TerminalCopy:
    """To the far host, all of our viewers are one."""

    def __init__(self, terminal: Terminal, session_id: str) -> None:
        self._terminal = terminal
        self._about = {"session_id": session_id}
        self._theme: Json | None = None
        self._stream: Stream | None = None
        terminal.on_theme = self._set_theme

    @property
    def backlog(self) -> int:
        return self._stream.backlog if self._stream else 0

    def write(self, data: bytes) -> None:
        self._post(data)

    def resize(self, cols: int, rows: int) -> None:
        self._post({"type": "resize", "cols": cols, "rows": rows, "take": True})

    async def follow(self, far: Far) -> None:
        while True:
            _, self._stream = await far.open("terminal", **self._about)
            self._terminal.program = self
            try:
                self._set_theme(self._theme)
                while await self._copy_next(self._stream):
                    pass
            finally:
                self._stream.close()
                self._terminal.program = self._stream = None
            await asyncio.sleep(RETRY_SECONDS)

    async def take_last(self, far: Far) -> None:
        """Only the opening snapshot: a job may have resumed the session, and then more follows."""
        _, stream = await far.open("terminal", **self._about)
        with closing(stream):
            await self._copy_next(stream)

    async def _copy_next(self, stream: Stream) -> bool:
        """False at the stream's end."""
        if (frame := await stream.receive()) is None:
            return False
        if isinstance(frame, bytes):
            self._terminal.show(frame)
        elif frame["type"] == "snapshot" and isinstance(ansi := await stream.receive(), bytes):
            self._terminal.repaint(frame["cols"], frame["rows"], ansi)
        return True

    def _set_theme(self, theme: Json | None) -> None:
        self._theme = theme
        if theme:
            self._post(theme)

    def _post(self, frame: bytes | Json) -> None:
        if self._stream:
            self._stream.post(frame)
