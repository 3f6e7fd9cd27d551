"""Puts saved work back into a notebook that a slow program has overwritten with an older copy.

The file itself is mended as the server reads it, so this holds for tabs, rooms and closed notebooks
alike. A save that still loses text is kept for `recovery.py`. See `notebook/history.py`.
"""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, nullcontext
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from ...changes.git import Git, GitError, is_in_git
from ...errors import AgentsError
from ...model import Json
from ...notebook.history import History, StoredSave
from ...notebook.history_files import HistoryFile
from ...offload import in_thread
from ...paths import runtime_root
from . import scripts
from .lookout import Lookout

# These are in memory. The others are read again from their files.
MAX_NOTEBOOKS = 30
MAX_BYTES = 200 << 20

Write = Callable[[bytes], Awaitable[None]]


class Overwrites:
    def __init__(self, contents: Any, on_change: Callable[[Path, Json], Awaitable[None]]) -> None:
        """`on_change` gets a resolved notebook that was written over, and marks for its cells."""
        self._contents, self._on_change = contents, on_change
        self._lookout = Lookout(contents)
        self._histories: dict[Path, HistoryFile] = {}
        self._locks: WeakValueDictionary[Path, asyncio.Lock] = WeakValueDictionary()
        # The script of each jupytext pair that has been read.
        self._scripts: dict[Path, Path] = {}

    async def on_save(self, os_path: str, data: bytes) -> None:
        if not (notebook := scripts.notebook_of(self._contents, os_path)):
            return
        await self._lookout.watch(os_path, notebook)
        if notebook != os_path:
            data = await in_thread(scripts.as_notebook, data, Path(os_path).suffix)
        async with self.history_of(await in_thread(Path(os_path).resolve)) as kept:
            if await in_thread(kept.history.ends_with, data):
                return
            if saved := await in_thread(kept.history.saved, data):
                await self.store(kept, saved)

    async def on_read(self, os_path: str, data: bytes, write: Write) -> None:
        if not (name := scripts.notebook_of(self._contents, os_path)):
            return
        file, notebook = await in_thread(lambda: (Path(os_path).resolve(), Path(name).resolve()))
        content, put = data, write
        if name != os_path:
            ending = Path(os_path).suffix
            content = await in_thread(scripts.as_notebook, data, ending)

            async def put(mended: bytes) -> None:
                await write(await in_thread(scripts.as_script, mended, ending))

            if self._scripts.get(notebook) != file:
                self._scripts[notebook] = file
                await self._on_change(notebook, {})
        async with self.history_of(file) as kept:
            if kept.history.has_saves:
                await self._lookout.watch(os_path, name)
            if await in_thread(kept.history.ends_with, content):
                return
            # A script's cells have no ids, so those of its notebook are marked.
            async with (
                nullcontext(kept) if file == notebook else self.history_of(notebook) as shown
            ):
                marks = await self._take(kept, shown.history, content, put, file, data)
        await self._on_change(notebook, marks)

    async def _take(
        self, kept: HistoryFile, shown: History, content: bytes, put: Write, file: Path, data: bytes
    ) -> Json:
        """Take in a write of `data`, which is `content` as a notebook. Give the cells' marks."""
        history, marks = kept.history, {}
        mended, dropped = await in_thread(lambda: (history.mend(content), history.dropped(content)))
        if (mended or dropped) and await _git_has(file, data):
            mended = dropped = None
        if mended and not await in_thread(os.access, file, os.W_OK):
            mended = None
        if mended:
            await put(mended.data)
            self._contents.log.info("Put later saves back into %s, which was written over.", file)
            marks = dict.fromkeys(mended.clashes, "clash")
        elif dropped:
            marks = dict.fromkeys(await in_thread(shown.cells_with, dropped.lines), "replaced")
        is_loss = bool(not mended and dropped and dropped.is_loss)
        if await in_thread(history.found, content, mended, is_loss):
            await self.store(kept)
        return marks

    async def forget(self, file: Path) -> None:
        """The resolved file is about to be put back on purpose."""
        if file in self._histories or await in_thread(self._unloaded(file).exists):
            async with self.history_of(file) as kept:
                kept.history.forget()
                await self.store(kept)

    def files_of(self, notebook: Path) -> list[Path]:
        return [file for file in (notebook, self._scripts.get(notebook)) if file]

    @asynccontextmanager
    async def history_of(self, file: Path) -> AsyncIterator[HistoryFile]:
        async with self._locks.setdefault(file, asyncio.Lock()):
            known = self._histories
            kept = known.pop(file, None) or self._unloaded(file)
            while len(known) >= MAX_NOTEBOOKS or (
                sum(one.history.size for one in known.values()) > MAX_BYTES
            ):
                del known[next(iter(known))]
            known[file] = kept
            await in_thread(kept.load)
            yield kept

    async def store(self, kept: HistoryFile, saved: StoredSave | None = None) -> None:
        """A full disk must not keep a notebook from being opened or saved."""
        try:
            await in_thread(kept.store, saved)
        except (AgentsError, OSError) as error:
            self._contents.log.warning("A notebook's history will not outlast a restart: %s", error)

    def _unloaded(self, file: Path) -> HistoryFile:
        return HistoryFile(runtime_root(os.environ), file)


async def _git_has(file: Path, data: bytes) -> bool:
    """Say whether the repository has the content, as it does after a checkout or a stash."""
    if not await in_thread(is_in_git, file.parent):
        return False
    # An agent may have set the repository up, so git must run no filter and fetch nothing.
    git = Git.of(file.parent, os.environ | {"GIT_ALLOW_PROTOCOL": ""})
    git = Git(git.folder, git.env, options=("-c", "core.fsmonitor=false"))
    try:
        # A checkout may have changed the lines' ends.
        for text in {data, data.replace(b"\r\n", b"\n")}:
            name = await git.run("hash-object", "--no-filters", "--stdin", given=text)
            if b"missing" not in await git.run("cat-file", "--batch-check", given=name):
                return True
    except GitError:
        return False
    return False
