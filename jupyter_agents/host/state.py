"""The session as its host knows it, and the telling of changes to whoever waits for them."""

import asyncio
import time
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any

from msgspec.structs import replace

from ..errors import UnavailableError
from ..model import MAX_TITLE_LENGTH, Session, Spending, Status, now
from ..offload import in_thread
from ..protocol import Stream, to_json
from ..protocol.events import Event, Ready, SessionEvent
from ..store.folder import Epoch
from ..store.record import Record
from ..terminal.saver import STALL_SECONDS, Saver

# A subscriber this far behind is dropped. It connects again, and starts from the present.
MAX_BACKLOG_BYTES = 16 * 1024 * 1024
ACTIVITY_SECONDS = 5


class Subscribers:
    """Streams that get the same events."""

    def __init__(self) -> None:
        self._streams: set[Stream] = set()

    def __len__(self) -> int:
        return len(self._streams)

    def tell(self, event: Event) -> None:
        for stream in self._streams:
            if stream.backlog > MAX_BACKLOG_BYTES:
                stream.abort()
            else:
                stream.post(event)

    def close(self) -> None:
        for stream in self._streams:
            stream.close()

    async def serve(self, stream: Stream, opening: list[Event]) -> None:
        for event in opening:
            stream.post(event)
        self._streams.add(stream)
        try:
            while await stream.receive() is not None:
                stream.post(Ready())
        finally:
            self._streams.discard(stream)


class State:
    def __init__(self, epoch: Epoch, record: Record, on_superseded: Callable[[], None]) -> None:
        self.epoch = epoch
        self.record = record
        self.stopping = False
        self.subscribers = Subscribers()
        # There is one for each person who is looking at the session now.
        self.people_present = Subscribers()
        self.saver = Saver("session's record", self._write_record, partial(self.warn, "record"))
        self._on_superseded = on_superseded
        self._warnings = {text: text for text in record.session.warnings}
        self._changed = asyncio.Event()
        self._writing = asyncio.Lock()
        self._ending: Session | None = None
        self._active = 0.0
        self._agent_status = record.session.status
        self._agent_background = record.session.background
        self._tools_status: Status = "idle"
        # The tools' calls that are in progress, and how many of them have outlasted their turn.
        self._calls = self._late_calls = 0

    @property
    def session(self) -> Session:
        return self.record.session

    def update(self, **fields: Any) -> None:
        self._agent_status = fields.get("status", self._agent_status)
        tools_decide = self._agent_status == "idle" or self._tools_status == "waiting"
        fields["status"] = self._tools_status if tools_decide else self._agent_status
        self._agent_background = fields.get("background", self._agent_background)
        is_idle = self._agent_status == "idle"
        self._late_calls = self._calls if is_idle else min(self._late_calls, self._calls)
        # An agent may count such a call too, but Claude Code does so only at times.
        fields["background"] = max(self._agent_background, self._late_calls)
        session = replace(self.session, **fields)
        if session == self.session:
            return
        if session.status != self.session.status:
            session.last_activity = now()
        if session.conversation_id and session.conversation_id not in self.record.conversations:
            self.record.conversations.append(session.conversation_id)
        self.record.session = session
        self.subscribers.tell(SessionEvent(session))
        self.saver.wake()
        self.wake()

    def take_agents_title(self, title: str) -> str:
        """A title that the agent sets on purpose beats those that its adapter reports."""
        if not self.record.titled_by_user:
            self.record.memory["chose_title"] = True
            self.update(title=title[:MAX_TITLE_LENGTH])
        return self.session.title

    def note_tools(self, status: Status, calls: int, left_running: int) -> None:
        """A run in the kernel is work, even when the agent has ended its turn."""
        self._tools_status, self._calls = status, calls
        self.update(left_running=left_running)

    def spend(self, when: str | None = None, **amounts: float | None) -> None:
        """Add to the figures of the day of `when`, or of today."""
        day = str(datetime.fromisoformat(when or now()).astimezone().date())
        days = {spent.day: spent for spent in self.session.spending}
        before = days.get(day, Spending(day=day))
        sums = {k: (getattr(before, k) or 0) + n for k, n in amounts.items() if n and n > 0}
        if sums:
            days[day] = replace(before, **sums)
            self.update(spending=[days[name] for name in sorted(days)])

    def note_activity(self) -> None:
        if "chat" in self.session.capabilities and self.session.status != "working":
            return  # An agent's interface blinks while it waits, which is no news.
        if time.monotonic() - self._active > ACTIVITY_SECONDS:
            self._active = time.monotonic()
            self.update(last_activity=now())

    def warn(self, topic: str, text: str | None) -> None:
        if text is None:
            self._warnings.pop(topic, None)
        else:
            self._warnings[topic] = text
        self.update(warnings=list(self._warnings.values()))

    def wake(self) -> None:
        """Have every `until` look again."""
        self._changed.set()
        self._changed = asyncio.Event()

    async def changed(self) -> None:
        await self._changed.wait()

    async def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            await self.changed()

    async def save(self) -> None:
        """Return once the record is on disk, so that a change can be acknowledged."""
        try:
            async with asyncio.timeout(STALL_SECONDS):
                await asyncio.shield(self._write_record())
        except OSError as error:
            self.saver.wake()
            cause = error.strerror or "the disk does not answer"
            raise UnavailableError(f"The change is made, but not saved yet: {cause}.") from None

    async def end(self, ending: Session) -> None:
        """The end is saved before it is told, so that whoever hears of it can resume at once."""
        self._ending = replace(ending, warnings=self.session.warnings)
        await self.saver.flush()
        self.record.session, self._agent_status = self._ending, ending.status
        self.subscribers.tell(SessionEvent(self._ending))

    async def write(self, job: Callable[[], None]) -> None:
        """Another machine may have taken our silence for death. Then the session is theirs."""
        if await in_thread(lambda: self.epoch.superseded):
            self._on_superseded()
        else:
            await in_thread(job)

    async def _write_record(self) -> bool:
        async with self._writing:
            data = to_json(replace(self.record, session=self._ending or self.session))
            await self.write(lambda: self.epoch.save(data))
        return True
