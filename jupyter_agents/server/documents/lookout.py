"""Reads a saved notebook again when another program has written it, even if no tab has it open.

A reading puts overwritten saves back. Left until someone opens the notebook, that could come after
the pod has gone, and the history with it.
"""

import asyncio
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from jupyter_core.utils import ensure_async

from ...notebook.history_files import stamp_of
from ...notebook.origins import MAX_SECONDS
from ...offload import in_thread

LOOK_SECONDS = 5

_Stamp = tuple[int, int, int] | None


class _Watched(NamedTuple):
    notebook: str
    stamp: _Stamp
    until: float


class Lookout:
    def __init__(self, contents: Any) -> None:
        self._contents = contents
        self._files: dict[str, _Watched] = {}
        self._task: asyncio.Task[None] | None = None

    async def watch(self, file: str, notebook: str) -> None:
        """`file` has just been read or saved. It is `notebook`, or its jupytext script."""
        stamp = await in_thread(_stamp, file)
        self._files[file] = _Watched(notebook, stamp, time.time() + MAX_SECONDS)
        if not self._task or self._task.done():
            self._task = asyncio.create_task(self._run())

    async def _run(self) -> None:
        while self._files:
            await asyncio.sleep(LOOK_SECONDS)
            watched = dict(self._files)
            for file, stamp in (await in_thread(_stamps, [*watched])).items():
                before = watched[file]
                if self._files[file] is not before:
                    continue
                if not stamp or time.time() > before.until:
                    del self._files[file]
                elif stamp != before.stamp:
                    self._files[file] = before._replace(stamp=stamp)
                    await self._read(before.notebook)

    async def _read(self, notebook: str) -> None:
        # Whoever opens the notebook is told what is wrong with it.
        with suppress(Exception):
            path = os.path.relpath(notebook, self._contents.root_dir)
            await ensure_async(self._contents.get(path, type="notebook"))


def _stamps(files: list[str]) -> dict[str, _Stamp]:
    return {file: _stamp(file) for file in files}


def _stamp(file: str) -> _Stamp:
    with suppress(OSError):
        return stamp_of(Path(file))
    return None
