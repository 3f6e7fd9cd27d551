"""Puts saved work back into a notebook that a slow program has overwritten with an older copy.

The file itself is mended as the server reads it, so this holds for tabs, rooms and closed notebooks
alike. A save that still loses text is kept for `recovery.py`. See `notebook/history.py`.
"""

import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from ...changes.git import Git, GitError, is_in_git
from ...model import Json
from ...notebook import disk, tangles
from ...notebook.history import History
from ...notebook.history_files import FileState, HistoryFile, Subject, subjects
from ...offload import in_thread
from . import scripts
from .attempts import KeyedLocks
from .lookout import Lookout
from .renames import Rename

# These are in memory. The others are read again from their files.
MAX_NOTEBOOKS = 30
MAX_BYTES = 200 << 20

Write = Callable[[bytes], Awaitable[None]]


class Overwrites:
    def __init__(
        self,
        contents: Any,
        data_dir: Path,
        check: Callable[[Path], Awaitable[None]],
        on_change: Callable[[Path, Json], Awaitable[None]],
    ) -> None:
        """`check` may refuse the use of a resolved file's history. `on_change` gets a resolved
        notebook that was written over, and marks for its cells."""
        self._contents, self._data_dir = contents, data_dir
        self._check, self._on_change = check, on_change
        self.lookout = Lookout(contents, data_dir)
        self._histories: dict[Path, HistoryFile] = {}
        self._locks = KeyedLocks()
        # The script of each jupytext pair that has been read.
        self._scripts: dict[Path, Path] = {}

    async def on_save(self, os_path: str, data: bytes) -> None:
        if not (notebook := scripts.notebook_of(self._contents, os_path)):
            return
        subject, seen = await in_thread(_look_at, os_path, notebook, data)
        self.lookout.watch(subject, seen)
        if notebook != os_path:
            data = await in_thread(scripts.as_notebook, data, Path(os_path).suffix)
        async with self.history_of(subject.file) as kept:
            kept.subject, kept.seen = subject, seen
            is_known = await in_thread(kept.history.ends_with, data)
            saved = None if is_known else await in_thread(kept.history.saved, data)
            await self.store(kept.append, saved)

    async def on_read(self, os_path: str, data: bytes, write: Write) -> None:
        if not (name := scripts.notebook_of(self._contents, os_path)):
            return
        subject, seen = await in_thread(_look_at, os_path, name, data)
        file, notebook = subject.file, await in_thread(Path(name).resolve)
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
            kept.subject = subject
            if kept.history.has_saves:
                self.lookout.watch(subject, seen)
            if await in_thread(kept.history.ends_with, content):
                if seen != kept.seen:
                    kept.seen = seen
                    await self.store(kept.append)
                return
            if name == os_path and (whole := await in_thread(_untangled, kept, file, data, seen)):
                await write(whole)
                data = content = whole
            # A script's cells have no ids, so those of its notebook are marked.
            async with (
                nullcontext(kept) if file == notebook else self.history_of(notebook) as shown
            ):
                marks = await self._take(kept, shown.history, content, put, file, data, seen)
        await self._on_change(notebook, marks)

    async def _take(
        self,
        kept: HistoryFile,
        shown: History,
        content: bytes,
        put: Write,
        file: Path,
        data: bytes,
        seen: FileState,
    ) -> Json:
        """Take in a write of `data`, which is `content` as a notebook. Give the cells' marks."""
        history, marks = kept.history, {}
        mended = await in_thread(history.mend, content, seen.mtime_ns / 1e9)
        dropped = await in_thread(history.dropped, content)
        if (mended or dropped) and await _git_has(file, data):
            mended = dropped = None
        if mended and not await in_thread(os.access, file, os.W_OK):
            mended = None
        if mended:
            is_copy = await in_thread(_is_a_copy, self._data_dir, file, content, len(data))
            mended = None if is_copy else mended
        if dropped:
            cells = await in_thread(shown.cells_with, dropped.lines)
            marks = dict.fromkeys(cells, "restored" if mended else "replaced")
        if mended:
            await put(mended.data)
            self._contents.log.info("Put later saves back into %s, which was written over.", file)
            marks |= dict.fromkeys(mended.clashes, "clash")
        is_loss = bool(not mended and dropped and dropped.is_loss)
        if await in_thread(history.found, content, mended, is_loss):
            kept.seen = seen
            await self.store(kept.store)
        return marks

    async def forget(self, file: Path) -> None:
        """The resolved file is about to be put back on purpose."""
        if await self._has_history(file):
            async with self.history_of(file) as kept:
                kept.history.forget()
                await self.store(kept.store)

    async def on_rename(self, renames: list[Rename]) -> None:
        """There is one for a file or a folder, or one for each file of a jupytext pair."""
        for rename in renames:
            for old, new in await in_thread(rename.moved_files, self._data_dir, [*self._histories]):
                await self._move(old, new, renames)

    async def _move(self, old: Path, new: Path, renames: list[Rename]) -> None:
        if not await self._has_history(old):
            await self.forget(new)
            return
        async with self.history_of(old) as kept:
            history, subject, seen = kept.history, kept.subject, kept.seen
        if subject and history.has_saves:
            moved = (one.of(subject.notebook) for one in renames)
            name = next((path for path in moved if path != subject.notebook), subject.notebook)
            self.lookout.watch(subject := Subject(new, name, subject.device), seen)
        self.lookout.drop(old)
        # The old one is cleared last, so that a crash loses nothing.
        for file, state in (new, (history, subject, seen)), (old, (History(), None, FileState())):
            async with self.history_of(file) as kept:
                kept.history, kept.subject, kept.seen = state
                await self.store(kept.store)
        self._scripts = {
            new if notebook == old else notebook: new if script == old else script
            for notebook, script in self._scripts.items()
        }

    def files_of(self, notebook: Path) -> list[Path]:
        return [file for file in (notebook, self._scripts.get(notebook)) if file]

    @asynccontextmanager
    async def history_of(self, file: Path) -> AsyncIterator[HistoryFile]:
        await self._check(file)
        async with self._locks.take(file):
            known = self._histories
            kept = known.pop(file, None) or HistoryFile(self._data_dir, file)
            while len(known) >= MAX_NOTEBOOKS or (
                sum(one.history.size for one in known.values()) > MAX_BYTES
            ):
                del known[next(iter(known))]
            known[file] = kept
            await in_thread(kept.load)
            yield kept

    async def store(self, how: Callable[..., None], *args: object) -> None:
        """Call a method of a history's file. A full disk must not stop a read or a save."""
        try:
            await in_thread(how, *args)
        except OSError as error:
            self._contents.log.warning("A notebook's history will not outlast a restart: %s", error)

    async def _has_history(self, file: Path) -> bool:
        return file in self._histories or await in_thread(HistoryFile(self._data_dir, file).exists)


def _look_at(os_path: str, notebook: str, data: bytes) -> tuple[Subject, FileState]:
    """The file has just held `data`. If it has changed since, the lookout is to read it again."""
    file = Path(os_path).resolve()
    with suppress(OSError):
        found = file.stat()
        return Subject(file, Path(notebook), found.st_dev), FileState(len(data), found.st_mtime_ns)
    return Subject(file, Path(notebook), 0), FileState()


def _is_a_copy(data_dir: Path, file: Path, content: bytes, size: int) -> bool:
    """Say whether the write is the last save of another notebook, such as a duplicate."""
    return any(
        HistoryFile(data_dir, other.file).load().has_saved(content)
        for other, state in subjects(data_dir)
        if state.size == size and other.file != file
    )


def _untangled(kept: HistoryFile, file: Path, data: bytes, seen: FileState) -> bytes | None:
    """Sort out a write that met our last save, and ended only after that had checked the file."""
    if not (tangles.is_garbled(data) and (ours := kept.history.last_save())):
        return None
    if theirs := tangles.theirs_in(data, ours):
        return theirs
    gap = abs(seen.mtime_ns - kept.seen.mtime_ns) / 1e9
    if gap < disk.FILL_SECONDS and tangles.may_be_mixed(data, ours) and not disk.has_leases(file):
        disk.keep_remains(file, data)
        return ours
    return None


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
