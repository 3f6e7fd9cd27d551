"""Reads a saved notebook again when another program has written it, even if no tab has it open.

A reading puts overwritten saves back. Left until someone opens the notebook, that would come after
other programs, or a commit, have used the file without them.
"""

import asyncio
import os
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from jupyter_core.utils import ensure_async

from ...notebook.history_files import MAX_FILES, FileState, HistoryFile, Subject, subjects
from ...offload import in_thread

LOOK_SECONDS = 5
# So many files, those that were used last, are looked at in each round, and all in every twelfth.
LATEST, FULL_ROUND = 50, 12
# If the write was another server's save, that has this long to put it in the history.
SETTLE_SECONDS = 1

_Watched = dict[Path, tuple[Subject, FileState]]


class Lookout:
    def __init__(self, contents: Any, data_dir: Path) -> None:
        self._contents, self._data_dir = contents, data_dir
        # Each device has a task of its own, so that a hung mount holds up no other.
        self._devices: dict[int, _Watched] = {}
        self._tasks: list[asyncio.Task[None]] = []

    def start(self) -> None:
        """Watch the notebooks that were saved before this server began."""
        self._tasks.append(asyncio.create_task(self._watch_stored()))

    def stop(self) -> None:
        for task in self._tasks:
            task.cancel()

    def watch(self, subject: Subject, seen: FileState) -> None:
        self.drop(subject.file)
        if (files := self._devices.get(subject.device)) is None:
            files = self._devices[subject.device] = {}
            self._tasks.append(asyncio.create_task(self._run(files)))
        files[subject.file] = subject, seen
        if len(files) > MAX_FILES:
            del files[next(iter(files))]

    def drop(self, file: Path) -> None:
        for files in self._devices.values():
            files.pop(file, None)

    async def _watch_stored(self) -> None:
        for subject, seen in await in_thread(subjects, self._data_dir):
            is_new = all(subject.file not in files for files in self._devices.values())
            if is_new and subject.notebook.is_relative_to(self._contents.root_dir):
                self.watch(subject, seen)

    async def _run(self, files: _Watched) -> None:
        for number in count():
            due = [*files.values()][-LATEST if number % FULL_ROUND else 0 :]
            if changed := await in_thread(_changed, due):
                await asyncio.sleep(SETTLE_SECONDS)
            for subject, before, now in changed:
                # While it still changes, it is left for the next round.
                is_steady = await in_thread(_seen, subject.file) == now
                stored = await in_thread(HistoryFile(self._data_dir, subject.file).stored_seen)
                if files.get(subject.file) == (subject, before):
                    self.watch(subject, now if is_steady else before)
                    if is_steady and stored != now:
                        await self._read(subject.notebook)
            await asyncio.sleep(LOOK_SECONDS)

    async def _read(self, notebook: Path) -> None:
        # Whoever opens the notebook is told what is wrong with it.
        with suppress(Exception):
            path = os.path.relpath(notebook, self._contents.root_dir)
            await ensure_async(self._contents.get(path, type="notebook"))


def _changed(
    watched: list[tuple[Subject, FileState]],
) -> list[tuple[Subject, FileState, FileState]]:
    found = ((subject, seen, _seen(subject.file)) for subject, seen in watched)
    return [(subject, seen, now) for subject, seen, now in found if now and now != seen]


def _seen(file: Path) -> FileState | None:
    with suppress(OSError):
        found = file.stat()
        return FileState(found.st_size, found.st_mtime_ns)
    return None
