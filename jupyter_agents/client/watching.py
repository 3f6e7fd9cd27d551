"""Changes as they happen: to all sessions, and to one session's conversation."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing, closing, suppress

import msgspec

from ..errors import AgentsError, UnavailableError
from ..model import MAX_PAGE_ITEMS, Json, Session
from ..store import outbox
from ..store.folder import SessionFolder, Stored
from . import archive, hosts

# Sessions come from other processes and machines, and NFS sends no events.
SCAN_SECONDS = 0.5
OPENING_SECONDS = 2


class Watch:
    """Hosts tell of their own sessions. The store tells of the rest."""

    def __init__(
        self, scan: Callable[[], Awaitable[list[Stored | Session]]], pause: float = SCAN_SECONDS
    ) -> None:
        self._find_all = scan
        self._pause = pause
        # The latest word of each host that is being heard, by its socket.
        self.heard: dict[str, Json] = {}
        self._events: asyncio.Queue[Json] = asyncio.Queue()
        self._told: dict[str, Json] = {}
        self._relays: dict[str, asyncio.Task[None]] = {}

    async def events(self) -> AsyncGenerator[Json, None]:
        scanning = asyncio.create_task(self._scan_forever())
        scanning.add_done_callback(lambda _: self._events.put_nowait({}))
        try:
            while event := await self._events.get():
                yield event
            scanning.result()  # It ends only by failing.
        finally:
            for task in scanning, *self._relays.values():
                task.cancel()

    async def _scan_forever(self) -> None:
        await self._scan()
        self._events.put_nowait({"type": "ready"})
        while True:
            await asyncio.sleep(self._pause)
            await self._scan()

    async def _scan(self) -> None:
        # What a host says during the scan may be newer than what the scan finds.
        relayed = {name for name, relay in self._relays.items() if not relay.done()}
        try:
            everything = await self._find_all()
        except AgentsError:
            return
        openings = []
        gone = set(self._told)
        for found in everything:
            session = found if isinstance(found, Session) else found.session
            gone.discard(session.id)
            if isinstance(found, Session) or not found.answers:
                self._drop_relay(session.id)
                self._tell(msgspec.to_builtins(session))
            elif session.id not in relayed:
                openings.append(self._start_relay(found))
        for session_id in gone:
            self._drop_relay(session_id)
            del self._told[session_id]
            self._events.put_nowait({"type": "deleted", "session": session_id})
        await asyncio.gather(*openings)

    async def _start_relay(self, stored: Stored) -> None:
        opened = asyncio.Event()
        self._relays[stored.session.id] = asyncio.create_task(self._relay(stored, opened))
        with suppress(TimeoutError):
            async with asyncio.timeout(OPENING_SECONDS):
                await opened.wait()
        if stored.session.id not in self._told:
            self._tell(msgspec.to_builtins(stored.session) | {"status": "unknown"})

    def _drop_relay(self, session_id: str) -> None:
        if relay := self._relays.pop(session_id, None):
            relay.cancel()

    async def _relay(self, stored: Stored, opened: asyncio.Event) -> None:
        about = {"session": stored.session.id}
        owner, requests = stored.record.owner, set()
        try:
            _, stream = await hosts.open_call(owner, "watch")
            with closing(stream):
                while isinstance(event := await stream.receive(), dict):
                    match event["type"]:
                        case "session":
                            self.heard[owner.socket] = event["session"]
                            self._tell(event["session"])
                            continue
                        case "ready":
                            opened.set()
                            continue
                        case "request":
                            requests.add(event["request"]["id"])
                        case "resolved":
                            requests.discard(event["request"])
                    self._events.put_nowait(event | about)
        except AgentsError:
            pass  # The next scan finds out what became of it.
        finally:
            opened.set()
            self.heard.pop(owner.socket, None)
            for request_id in requests:
                self._events.put_nowait({"type": "resolved", "request": request_id} | about)

    def _tell(self, session: Json) -> None:
        if self._told.get(session["id"]) != session:
            self._told[session["id"]] = session
            self._events.put_nowait({"type": "session", "session": session})


async def follow(folder: SessionFolder, after: int) -> AsyncGenerator[Json, None]:
    """Items and messages, through stops and resumes. Ends after a `reset`."""
    read_epoch = None
    while True:
        stored = await asyncio.to_thread(folder.read)
        if stored.answers:
            events = _follow_host(stored, after)
        else:
            unchanged = stored.ended and stored.epoch.number == read_epoch
            read_epoch = stored.epoch.number if stored.ended else None
            events = _follow_store(stored, after, skip=unchanged)
        async with aclosing(events):
            async for event in events:
                after = max(after, event.get("item", event).get("seq", 0))
                yield event | {"session": folder.id}
                if event["type"] == "reset":
                    return
        await asyncio.sleep(SCAN_SECONDS)


async def _follow_host(stored: Stored, after: int) -> AsyncGenerator[Json, None]:
    with suppress(UnavailableError):
        _, stream = await hosts.open_call(stored.record.owner, "follow", after=after)
        with closing(stream):
            while isinstance(event := await stream.receive(), dict):
                yield event


async def _follow_store(stored: Stored, after: int, skip: bool) -> AsyncGenerator[Json, None]:
    if skip:
        return
    page = await asyncio.to_thread(archive.page, stored, after, None, MAX_PAGE_ITEMS)
    if page.seq < after or len(page.items) == MAX_PAGE_ITEMS:
        yield {"type": "reset"}
        return
    for item in page.items:
        yield {"type": "item", "item": msgspec.to_builtins(item)}
    for message in outbox.undelivered(await asyncio.to_thread(archive.messages, stored)):
        yield {"type": "message", "message": msgspec.to_builtins(message)}
