"""Saving behind the agent's back, so that a full or stalled disk never holds it up."""

import asyncio
from collections.abc import Awaitable, Callable

PAUSE_SECONDS = 0.25
RETRY_SECONDS = 1
STALL_SECONDS = 5


class Saver:
    """Calls `save` after each `wake`, and again until it returns True."""

    def __init__(
        self,
        what: str,
        save: Callable[[], Awaitable[bool]],
        on_trouble: Callable[[str | None], None],
    ) -> None:
        """`on_trouble` gets a warning for a person, and None when it no longer holds."""
        self._what = what
        self._save = save
        self._on_trouble = on_trouble
        self._trouble: str | None = None
        self._due = asyncio.Event()
        self._lock = asyncio.Lock()
        self._task = asyncio.create_task(self._run())

    def wake(self) -> None:
        self._due.set()

    async def flush(self) -> bool:
        """Save now, and tell whether the disk let us."""
        saving = asyncio.create_task(self._save_all())
        await asyncio.wait([saving], timeout=STALL_SECONDS)
        return saving.done() and saving.result()

    def stop(self) -> None:
        self._task.cancel()

    async def _run(self) -> None:
        while True:
            await self._due.wait()
            self._due.clear()
            await asyncio.sleep(PAUSE_SECONDS if await self._save_all() else RETRY_SECONDS)

    async def _save_all(self) -> bool:
        try:
            while not await self._save_once():
                pass
        except OSError as error:
            self._warn(error.strerror or str(error))
            self.wake()
            return False
        self._tell(None)
        return True

    async def _save_once(self) -> bool:
        async with self._lock:
            loop = asyncio.get_running_loop()
            stall = loop.call_later(STALL_SECONDS, self._warn, "the disk does not answer")
            try:
                return await self._save()
            finally:
                stall.cancel()

    def _warn(self, cause: str) -> None:
        self._tell(f"The {self._what} is not being saved: {cause}. It will catch up when it can.")

    def _tell(self, trouble: str | None) -> None:
        if trouble != self._trouble:
            self._trouble = trouble
            self._on_trouble(trouble)
