"""The base of the adapters that hear from their agents through a protocol."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any, ClassVar

from .contract import Context
from .plain import PlainAdapter
from .relay import Relay

log = logging.getLogger(__name__)


class UnfitError(Exception):
    """The installed version cannot be driven. The message follows "There is no chat, because"."""


class RelayedAdapter(PlainAdapter):
    """A version that we cannot drive runs as a plain program, and `unfit` says why."""

    name: ClassVar[str]
    oldest_version: ClassVar[tuple[int, ...]]

    def __init__(self, host: Context) -> None:
        super().__init__(host)
        self.relay = Relay(host)
        self.unfit: str | None = None
        self._tasks: set[asyncio.Task[None]] = set()

    def check_version(self, version: tuple[int, ...]) -> None:
        # Builds from source have version 0.0.0.
        if any(version) and version < self.oldest_version:
            has, needs = (".".join(map(str, v)) for v in (version, self.oldest_version))
            raise UnfitError(
                f"this is {self.name} {has}, and the chat needs {needs}. {self.install_hint}"
            )

    def become_plain(self, cause: UnfitError) -> None:
        self.unfit = f"There is no chat, because {cause}"
        self.host.report(capabilities=["terminal"])
        self.host.notice(self.unfit)
        self.host.warn("version", self.unfit)

    def spawn(self, job: Coroutine[Any, Any, None]) -> None:
        """Run a job until it is done, or until `end_jobs`."""

        def finish(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            if not task.cancelled() and (error := task.exception()):
                log.error("A job of the adapter failed", exc_info=error)

        task = asyncio.create_task(job)
        task.add_done_callback(finish)
        self._tasks.add(task)

    def end_jobs(self) -> None:
        for task in self._tasks:
            task.cancel()

    def hold_reason(self) -> str | None:
        return self.unfit or self.relay.hold_reason()

    async def close(self) -> None:
        self.end_jobs()
        self.relay.clear_turn()
