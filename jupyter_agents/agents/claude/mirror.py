"""Keeps our conversation in step with Claude Code's.

The transcript is the one source of items, in both modes. It is written about 0.1 s late and holds
only finished replies, so a reply that is still growing is shown from a draft.
"""

import asyncio
import time
import uuid
from dataclasses import dataclass, field
from pathlib import Path

from ...model import Item
from ..contract import Context
from ..tail import Tail
from .entries import Entries, thought_before

# By now Claude Code has written whatever came before.
WRITE_SECONDS = 0.2
# A reply that is not in the transcript by now is not coming.
OVERDUE_SECONDS = 5


@dataclass
class _Draft:
    key: str
    began: float = field(default_factory=time.monotonic)
    thought: str = ""
    text: str = ""
    # Hooks run side by side, so parts can overtake one another.
    early: dict[int, str] = field(default_factory=dict)
    parts: int = 0
    item_id: str | None = None
    finished: bool = False


class Mirror:
    def __init__(self, host: Context) -> None:
        self.entries = Entries(host)
        self._host = host
        self._tail: Tail | None = None
        self._following: asyncio.Task[None] | None = None
        self._switching = asyncio.Lock()
        self._draft = _Draft("")
        self._prompt = ""
        self._awaited: tuple[str, float] | None = None
        self._blind = False
        self._interruptions = self._earlier_replies = 0

    @property
    def path(self) -> Path | None:
        return self._tail.path if self._tail else None

    async def follow(self, conversation_id: str, path: Path) -> None:
        async with self._switching:
            if path == self.path:
                return
            await self.drain()
            await self.close()
            if self._tail:
                self._host.report(tokens=None)
            self.entries.begin_file()
            self._tail = Tail(path, self.entries.take)
            self._following = asyncio.create_task(self._tail.follow())
            self._host.report(conversation_id=conversation_id)
            self._host.remember(transcript=str(path))
            await self.drain()
            self._earlier_replies = self.entries.replies_read

    async def drain(self) -> None:
        if self._tail:
            await self._tail.drain()

    async def end_process(self) -> None:
        await self.drain()
        self.entries.end_process()
        self._draft, self._awaited = _Draft(""), None

    async def close(self) -> None:
        if self._following:
            self._following.cancel()
            await asyncio.wait([self._following])

    def prompted(self, prompt: str) -> None:
        self._prompt, self.entries.last_reply = prompt, ""

    def replied(self, text: str) -> None:
        """The turn has ended with this text."""
        self._draft.finished = True
        if text.strip():
            patience = WRITE_SECONDS if self._blind else OVERDUE_SECONDS
            self._awaited = text, time.monotonic() + patience

    @property
    def is_behind(self) -> bool:
        """Whether the end of the turn has yet to be read."""
        return self._awaited is not None

    def stream(self, key: str, text: str, place: int | None = None, final: bool = False) -> None:
        """More of the reply that `key` stands for; `place` counts its parts from 0."""
        draft = self._draft_of(key)
        draft.finished |= final
        draft.early[draft.parts if place is None else place] = text
        while draft.parts in draft.early:
            draft.text += draft.early.pop(draft.parts)
            draft.parts += 1

    def stream_thought(self, key: str, text: str) -> None:
        self._draft_of(key).thought += text

    def _draft_of(self, key: str) -> _Draft:
        if key != self._draft.key:
            self._draft = _Draft(key)
        return self._draft

    async def update(self) -> None:
        """Read what is new, and show the draft."""
        asked = time.monotonic()
        await self.drain()
        if self._interruptions != self.entries.interruptions:
            self._interruptions, self._draft.finished = self.entries.interruptions, True
        self._show_draft(asked)
        self._check_awaited(asked)
        self._host.warn("transcript", self._trouble())

    def _show_draft(self, read_at: float) -> None:
        draft, due = self._draft, self.entries.due_reply
        if due is None or not (draft.text or draft.thought):
            return
        if draft.item_id is None:
            # It must not get ahead of the prompt and the calls that led to it.
            in_turn = read_at - draft.began > WRITE_SECONDS and not self.entries.running
            if draft.finished or not in_turn or _same_start(draft.text, self.entries.last_reply):
                return
            draft.item_id = due
        if draft.item_id == due and draft.thought.strip():
            self._host.put(Item(id=thought_before(due), kind="thinking", text=draft.thought))
        if draft.item_id == due and draft.text.strip():
            self._host.put(Item(id=due, kind="assistant", text=draft.text))

    def _check_awaited(self, read_at: float) -> None:
        if self._awaited is None:
            return
        (text, deadline), last = self._awaited, self.entries.last_reply.strip()
        if (last and last in text) or read_at > deadline:
            # By count, as a message that is queued near the end of a turn empties `last_reply`.
            self._blind = not last and self.entries.replies_read == self._earlier_replies
            self._awaited, self._earlier_replies = None, self.entries.replies_read
            if self._blind:
                self._put_from_hooks(text)

    def _put_from_hooks(self, reply: str) -> None:
        due = self.entries.due_reply
        if self._prompt and not due:
            self._host.put(Item(id=uuid.uuid4().hex, kind="user", text=self._prompt))
        self._host.put(Item(id=due or uuid.uuid4().hex, kind="assistant", text=reply))

    def _trouble(self) -> str | None:
        if unknown := self.entries.unknown:
            kinds = ", ".join(kind[:40] for kind, _ in unknown.most_common(5))
            return (
                f"Entries of Claude Code's transcript that could not be read: {unknown.total()}"
                f" ({kinds}). Its format may have changed, and the chat may lack something."
            )
        if self._blind:
            return (
                "Claude Code's replies are missing from its transcript, so the chat shows only"
                " prompts and final replies."
            )
        return None


def _same_start(one: str, other: str) -> bool:
    return bool(one and other) and (one.startswith(other) or other.startswith(one))
