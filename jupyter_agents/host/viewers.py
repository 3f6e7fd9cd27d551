"""One viewer of the terminal. It gets live output while it keeps up, and snapshots when not."""

import asyncio
from collections.abc import Callable

from ..protocol import Stream
from ..terminal.journal import Journal
from ..terminal.screen import Screen

# A viewer that is this many bytes behind is skipped.
WINDOW_BYTES = 256 * 1024
# Output above this, in one pause, is a flood: history would be outdated before it was drawn.
FLOOD_BYTES = 32 * 1024
PAUSE_SECONDS = 0.1


class Viewer:
    def __init__(
        self, stream: Stream, screen: Screen, journal: Journal, flush: Callable[[], None]
    ) -> None:
        """`flush` hands out the output that the screen has taken but viewers have not."""
        self.stream = stream
        self.size: tuple[int, int] | None = None
        self.visible = True
        self._screen = screen
        self._journal = journal
        self._flush = flush
        self._live = False
        self._acks = False
        self._unacked = 0
        self._window = WINDOW_BYTES
        self._progress = asyncio.Event()

    def offer(self, output: bytes) -> None:
        if not self._live:
            return
        if self.visible and self._behind <= self._window:
            self._post(output)
        else:
            self.outdate()

    def outdate(self) -> None:
        """Skip output until this viewer can be given a snapshot."""
        self._live = False
        self._progress.set()

    def ack(self, count: int) -> None:
        self._acks = True
        self._unacked = max(0, self._unacked - count)
        if self._unacked < WINDOW_BYTES:
            self._window = WINDOW_BYTES
        self._progress.set()

    def set_visible(self, visible: bool) -> None:
        self.visible = visible
        self._progress.set()

    def catch_up(self) -> None:
        if not self._live:
            self._post_snapshot(history=True)
            self._live = True

    async def keep_up(self) -> None:
        while True:
            await self._progress.wait()
            self._progress.clear()
            while not self._live and self.visible:
                await self.stream.drain()
                if self._behind > WINDOW_BYTES // 2:
                    break
                offset = self._journal.offset
                await asyncio.sleep(PAUSE_SECONDS)
                if self._journal.offset - offset > FLOOD_BYTES:
                    self._post_snapshot(history=False)
                else:
                    self.catch_up()

    @property
    def _behind(self) -> int:
        return max(self.stream.backlog, self._unacked if self._acks else 0)

    def _post_snapshot(self, history: bool) -> None:
        self._flush()
        screen = self._screen
        ansi = screen.snapshot(history)
        size = {"cols": screen.cols, "rows": screen.rows}
        self.stream.post({"type": "snapshot", **size, "offset": self._journal.offset})
        self._post(ansi)
        # A large snapshot must not itself make the viewer look slow.
        self._window = WINDOW_BYTES + len(ansi)

    def _post(self, data: bytes) -> None:
        self._unacked += len(data)
        self.stream.post(data)
