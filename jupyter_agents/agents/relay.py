"""Carries an agent's turns, items and requests to its host, and derives the status from them."""

import asyncio
from collections.abc import Hashable

from msgspec.structs import replace

from ..model import Answer, Item, Request
from .contract import Context

# Growing text is put this often. Putting every word would cost the square of its length.
GROWTH_SECONDS = 0.05
OUTPUT_LENGTH = 20_000
TITLE_LENGTH = 60


class Relay:
    def __init__(self, host: Context) -> None:
        self.working = False
        self._host = host
        self._reason: str | None = None
        self._blocked: str | None = None
        self._turn_items: dict[str, Item] = {}
        self._growth: dict[str, list[str]] = {}
        self._requests: dict[Hashable, asyncio.Future[Answer]] = {}

    def item(self, item_id: str) -> Item | None:
        """An item of this turn."""
        return self._turn_items.get(item_id)

    def put(self, item: Item) -> None:
        self._growth.pop(item.id, None)
        self._flush()
        self._put(item)

    def grow(self, item_id: str, text: str) -> None:
        """Add to the text of an item of this turn, or to its output if it is a tool's."""
        if item_id in self._turn_items:
            if not self._growth:
                asyncio.get_running_loop().call_later(GROWTH_SECONDS, self._flush)
            self._growth.setdefault(item_id, []).append(text)

    def name(self, title: str) -> None:
        self._host.remember(titled=True)
        self._host.report(title=title)

    def skip(self, kind: str) -> None:
        """Count an event that we have no use for. The counts are in the session's record."""
        counts = self._host.memory.setdefault("skipped", {})
        counts[kind] = counts.get(kind, 0) + 1

    def begin_turn(self, trouble: str | None = None) -> None:
        self.working, self._reason = True, trouble
        self.report()

    def end_turn(self, error: str | None = None) -> None:
        self.clear_turn()
        if error:
            self._host.notice(error)
        self._reason = error
        self.report()

    def clear_turn(self) -> None:
        """Close what the turn left open, and report nothing."""
        self._flush()
        for item in self._turn_items.values():
            if item.state == "running":
                self._put(replace(item, state="failed"))
        self._turn_items.clear()
        while self._requests:
            self._requests.popitem()[1].cancel()
        self.working, self._blocked = False, None

    def block(self, reason: str | None) -> None:
        """The agent waits for something that only its terminal can answer; None when it is over."""
        self._blocked = reason
        self.report()

    async def ask(self, key: Hashable, request: Request) -> Answer | None:
        """None if the request was withdrawn."""
        if key in self._requests:
            return None
        self._flush()
        answer = self._requests[key] = self._host.ask(request)
        self.report()
        try:
            await asyncio.wait([answer])
        finally:
            self.withdraw(key)
        return None if answer.cancelled() else answer.result()

    def withdraw(self, key: Hashable) -> None:
        if answer := self._requests.pop(key, None):
            answer.cancel()
            self.report()

    def withdraw_all(self) -> None:
        for key in list(self._requests):
            self.withdraw(key)

    def hold_reason(self) -> str | None:
        # Agents take messages in mid-turn too, but drop them if the turn is then interrupted.
        if self._requests:
            return "The agent waits for an answer first."
        return self._blocked or ("It is sent when the turn ends." if self.working else None)

    def report(self) -> None:
        if self._requests:
            self._host.report(status="waiting", reason=None)
        elif self._blocked:
            self._host.report(status="waiting", reason=self._blocked)
        else:
            self._host.report(status="working" if self.working else "idle", reason=self._reason)

    def _put(self, item: Item) -> None:
        if item.output and len(item.output) > OUTPUT_LENGTH:
            item = replace(item, output="…" + item.output[-OUTPUT_LENGTH:])
        self._turn_items[item.id] = item
        if item.text or item.kind == "tool":
            self._host.put(item)
        if item.kind == "user" and item.text.strip() and not self._host.memory.get("titled"):
            self.name(item.text.strip().partition("\n")[0][:TITLE_LENGTH])

    def _flush(self) -> None:
        growth, self._growth = self._growth, {}
        for item_id, pieces in growth.items():
            item, added = self._turn_items[item_id], "".join(pieces)
            if item.kind == "tool":
                self._put(replace(item, output=(item.output or "") + added))
            else:
                self._put(replace(item, text=item.text + added))
