"""Keeps the trust of a closed notebook that the agent is about to change with its own file tool."""

import asyncio
import time
from contextlib import suppress
from pathlib import Path

from .. import linkless
from ..notebook import disk
from ..notebook.files import keep_trust

LOOK_SECONDS = 0.25
# The tool may wait for approval. In a git repository, the turn's end covers a longer wait.
WATCH_SECONDS = 600


class FileWatch:
    def __init__(self) -> None:
        self._earlier: dict[Path, tuple[int, bytes]] = {}
        self._tasks: dict[Path, asyncio.Task[None]] = {}

    async def expect_write(self, path: Path) -> None:
        await self.settle(path)
        with suppress(OSError):
            self._earlier[path] = await asyncio.to_thread(_look, path)
            if earlier := self._tasks.get(path):
                earlier.cancel()
            self._tasks[path] = asyncio.create_task(self._watch(path))

    async def settle(self, path: Path | None) -> None:
        """Deal with the write now, if it has come."""
        if not path or not (earlier := self._earlier.get(path)):
            return
        with suppress(OSError):
            if (await asyncio.to_thread(path.stat)).st_mtime_ns != earlier[0]:
                await asyncio.to_thread(keep_trust, {path: earlier[1]})
                if self._earlier.get(path) is earlier:
                    del self._earlier[path]

    async def _watch(self, path: Path) -> None:
        deadline = time.monotonic() + WATCH_SECONDS
        while path in self._earlier and time.monotonic() < deadline:
            await asyncio.sleep(LOOK_SECONDS)
            await self.settle(path)
        self._earlier.pop(path, None)


def _look(path: Path) -> tuple[int, bytes]:
    return path.stat().st_mtime_ns, disk.read_whole(path, linkless.opener)
