"""Keeping this host's session, chat and terminal like those at the far end."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import closing

from msgspec.structs import asdict, replace

from ...model import MAX_PAGE_ITEMS, PAGE_ITEMS, Answer, Json, Message, Page, Session
from ...protocol import Stream, calls, events
from ...providers.link import Link
from ...store.record import has_ended
from ..chat import Chat
from ..state import State
from ..terminal import Terminal

RETRY_SECONDS = 1
# The fields of a Session that this side knows best.
_OURS = (
    *("provider", "notebook", "bound", "cols", "rows", "created"),
    *("job", "job_ends", "warnings", "waiting_for", "left_running"),
)


class SessionCopy:
    def __init__(self, state: State, chat: Chat, shares_files: bool) -> None:
        self._state, self._shares_files = state, shares_files
        self._chat = chat
        self._warnings: list[str] = []
        self._requests: dict[str, asyncio.Future[Answer]] = {}
        self._stream: Stream | None = None
        # How often the far host was asked to say Ready, and how often it has.
        self._asked = self._answered = 0

    def merged(self, session: Session) -> Session:
        return replace(session, **{name: getattr(self._state.session, name) for name in _OURS})

    def take(self, session: Session) -> None:
        for text in {*self._warnings, *session.warnings}:
            self._state.warn(text, text if text in session.warnings else None)
        self._warnings, ours = session.warnings, self._state.session
        is_new = self._shares_files and session.worktree and not ours.worktree
        if is_new and ours.notebook and session.notebook not in (None, ours.notebook):
            # The far end has copied the notebook into the worktree, where it gets its own kernel.
            self._state.record.kernel = None
            self._state.update(notebook=session.notebook)
        self._state.update(**asdict(self.merged(session)))

    async def catch_up(self) -> None:
        """Return once all that the far host has told so far is here."""
        if stream := self._stream:
            stream.post({})
            self._asked = asked = self._asked + 1
            await self._state.until(lambda: self._stream is not stream or self._answered >= asked)

    async def follow(self, link: Link) -> None:
        stream = await link.stream(self._state.session.id, calls.Watch())
        self._stream, self._asked, self._answered = stream, 1, 0
        try:
            async for event in events.read_events(stream):
                match event:
                    case events.SessionEvent(session) if not has_ended(session):
                        self.take(session)
                    case events.RequestEvent(request=request):
                        self._requests[request.id] = self._chat.show(request)
                    case events.Resolved(request=name) if name in self._requests:
                        self._requests.pop(name).cancel()
                    case events.Ready():
                        self._answered += 1
                        self._state.wake()
        finally:
            stream.close()
            self._stream = None
            self._chat.drop_requests()
            self._requests.clear()
            self._state.wake()


class ChatCopy:
    def __init__(self, chat: Chat, session_id: str) -> None:
        self._chat = chat
        self._id = session_id
        # The far end's seq that we have reached. Items get seqs of our own here.
        self._seq: int | None = None

    async def listen(self, link: Link) -> Stream:
        await self.catch_up(link)
        return await link.stream(self._id, calls.Follow(self._seq or 0))

    async def follow(
        self, stream: Stream, on_message: Callable[[Message], Awaitable[None]]
    ) -> None:
        async for event in events.read_events(stream):
            match event:
                case events.MessageEvent(message=message):
                    await on_message(message)
                case events.ItemEvent(item=item):
                    self._chat.put(item)
                    self._seq = max(self._seq or 0, item.seq)
                case events.Delta() if earlier := self._chat.conversation.recent(event.id):
                    self._chat.put(replace(earlier, text=earlier.text + event.text))
                    self._seq = event.seq
                case _:
                    self._seq = None
                    return

    async def catch_up(self, link: Link) -> None:
        async def page(limit: int, **span: int) -> Page:
            return await link.call(self._id, calls.ReadConversation(limit, **span))

        if self._seq is not None:
            changes = await page(MAX_PAGE_ITEMS, after=self._seq)
            if len(changes.items) < MAX_PAGE_ITEMS and changes.seq >= self._seq:
                for item in changes.items:
                    self._chat.put(item)
                self._seq = changes.seq
                return
        last = await page(1)
        for start in range(0, last.items[0].index + 1 if last.items else 0, PAGE_ITEMS):
            for item in (await page(PAGE_ITEMS, before=start + PAGE_ITEMS)).items:
                self._chat.put(item)
        self._seq = last.seq


class TerminalCopy:
    """To the far host, all of our viewers are one."""

    def __init__(self, terminal: Terminal, session_id: str) -> None:
        self._terminal = terminal
        self._id = session_id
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

    async def follow(self, link: Link) -> None:
        self._stream = await link.stream(self._id, calls.Attach())
        self._terminal.program = self
        try:
            self._set_theme(self._theme)
            while await self._copy_next(self._stream):
                pass
        finally:
            self._stream.close()
            self._terminal.program = self._stream = None

    async def take_last(self, link: Link) -> None:
        """Take only the snapshot. A job may have resumed the session, and then more follows."""
        with closing(await link.stream(self._id, calls.Attach())) as stream:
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
