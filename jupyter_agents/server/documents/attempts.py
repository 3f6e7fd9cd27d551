"""Makes the reads and saves of one notebook take turns.

Jupyter writes a file in place. A read in the middle of that finds half a notebook, and either fails
or puts the old version back. Other programs take no turns, so within a turn each file must still
hold what it was last seen or made to hold. If it does not, the turn's job begins again.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar
from weakref import WeakValueDictionary

from tornado.web import HTTPError

from ...notebook import disk
from ...offload import in_thread
from .fences import Fence, Fences

T = TypeVar("T")


class KeyedLocks:
    """A lock for each key."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def take(self, key: Hashable) -> AsyncIterator[None]:
        async with self._locks.setdefault(key, asyncio.Lock()):
            yield


class BeginAgain(BaseException):
    """Jupyter and jupytext would log an `Exception` with its traceback, and make a 500 of it."""


@dataclass
class Attempt:
    path: str
    # What each file holds, by its path on disk. A jupytext pair has two.
    files: dict[str, bytes] = field(default_factory=dict)
    may_sign: bool = True
    # It is looked for at the first file, since a folder's listing reads none.
    fence: Awaitable[Fence | None] | None = None


class Attempts:
    def __init__(self, fences: Fences) -> None:
        self._fences = fences
        self._locks = KeyedLocks()
        self._attempts: dict[object, Attempt] = {}

    async def take(self, path: str, job: Callable[[], Awaitable[T]]) -> T:
        """Do a job on a notebook, and begin it again if another program writes meanwhile."""
        if (task := asyncio.current_task()) in self._attempts:
            return await job()
        async with self._locks.take(path.strip("/")):
            deadline = time.monotonic() + disk.RETRY_SECONDS
            while True:
                self._attempts[task] = Attempt(path)
                try:
                    return await job()
                except BeginAgain:
                    if time.monotonic() > deadline:
                        raise HTTPError(409, "%s", disk.OvertakenError(path)) from None
                finally:
                    del self._attempts[task]

    @property
    def attempt(self) -> Attempt | None:
        """That of the task which asks."""
        return self._attempts.get(asyncio.current_task())

    async def fence(self) -> Fence | None:
        if not (attempt := self.attempt):
            return None
        attempt.fence = attempt.fence or in_thread(self._fences.around, attempt.path)
        return await attempt.fence

    async def check_history(self, file: Path) -> None:
        """A history is found by resolving a path again, and its cells are merged into the file."""
        if fence := await self.fence():
            fence.check_history(file)
