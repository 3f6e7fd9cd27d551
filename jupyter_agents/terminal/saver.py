"""Saving behind the agent's back, so that a full or stalled disk never holds it up."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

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

    async def flush(self) -> None:
        """Save now, if the disk lets us."""

        async def save_all() -> None:
            with suppress(OSError):
                while not await self._save_once():
                    pass

        await asyncio.wait([asyncio.create_task(save_all())], timeout=STALL_SECONDS)

    def stop(self) -> None:
        self._task.cancel()

    async def _run(self) -> None:
        while True:
            await self._due.wait()
            self._due.clear()
            try:
                if not await self._save_once():
                    self.wake()
            except OSError:
                await asyncio.sleep(RETRY_SECONDS)
            else:
                await asyncio.sleep(PAUSE_SECONDS)

    async def _save_once(self) -> bool:
        async with self._lock:
            loop = asyncio.get_running_loop()
            stall = loop.call_later(STALL_SECONDS, self._warn, "the disk does not answer")
            try:
                done = await self._save()
            except OSError as error:
                self._warn(error.strerror or str(error))
                self.wake()
                raise
            finally:
                stall.cancel()
            self._tell(None)
            return done

    def _warn(self, cause: str) -> None:
        self._tell(f"The {self._what} is not being saved: {cause}. It will catch up when it can.")

    def _tell(self, trouble: str | None) -> None:
        if trouble != self._trouble:
            self._trouble = trouble
            self._on_trouble(trouble)
