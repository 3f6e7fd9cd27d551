"""The verbs on the folder in which a session works: its worktree, and its changes."""

import asyncio
import secrets
import shutil
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from ..changes import review, worktrees
from ..changes.git import Git, is_in_git
from ..changes.report import Changes
from ..errors import ConflictError, NotFoundError
from ..model import Session, Start, Worktree
from ..paths import make_private
from ..store.folder import Stored
from . import archive
from .base import ClientBase, on_disk
from .launching import Launcher, find_folder

BASELINE = "baseline"


class _OvertakenError(Exception):
    """Someone else has started a session with this id meanwhile."""


class Workplaces(ClientBase):
    _git_environ: Mapping[str, str] | None = None

    async def changes(self, session_id: str, key: str | None = None) -> Changes:
        """What has changed in its folder since it began. With `key`, in that one file."""
        stored = await self._read(session_id)
        if stored.session.state == "pending":
            return Changes(reason="The session's job is still in the queue.")
        if stored.far:
            return msgspec.convert(await self._ask_there(stored, "changes", key=key), Changes)
        git = await self._git(Path(stored.session.cwd))
        return await review.changes_since(git, stored.folder.path / BASELINE, self.data_dir, key)

    async def unsaved_work(self, session_id: str) -> str | None:
        """What discarding its worktree would lose, in words."""
        stored = await self._read(session_id)
        if not (worktree := stored.session.worktree):
            return None
        if stored.far:
            work: str | None = await self._ask_there(stored, "unsaved_work")
            return work
        return await worktrees.unsaved_work(await self._git(Path(worktree.path)), worktree)

    async def _start_here(self, start: Start) -> str:
        session_id = start.id or secrets.token_hex(4)
        folder, worktree, failure = find_folder(start.cwd, self._root), None, None
        with suppress(_OvertakenError):
            async with AsyncExitStack() as stack:
                if start.worktree:
                    git, spare = await self._git(folder), self.data_dir / "worktrees"
                    making = worktrees.making(git, start.worktree, session_id, spare)
                    worktree, folder = await stack.enter_async_context(making)
                if is_in_git(folder):
                    await stack.enter_async_context(self._baseline(folder, session_id))
                placed = replace(start, id=session_id, cwd=str(folder))
                launching = asyncio.create_task(
                    self._launch(Launcher, lambda to: to.new(placed, self._root, worktree))
                )
                try:
                    await asyncio.shield(launching)
                except BaseException as error:
                    # A host cannot be called back. If its agent began, the session needs its files.
                    await asyncio.wait([launching])
                    if not self._has(session_id, worktree):
                        raise
                    failure = error
                if worktree and not self._has(session_id, worktree):
                    raise _OvertakenError
        if failure:
            raise failure
        return session_id

    def _has(self, session_id: str, worktree: Worktree | None) -> bool:
        try:
            return self._folder(session_id).read().session.worktree == worktree
        except (NotFoundError, ConflictError):
            return False

    @asynccontextmanager
    async def _baseline(self, folder: Path, session_id: str) -> AsyncIterator[None]:
        """Taken before the agent starts, and moved in once its host has made the session."""
        target = self._folder(session_id).path / BASELINE

        def make_draft() -> Path:
            self.data_dir.mkdir(0o700, parents=True, exist_ok=True)
            return Path(tempfile.mkdtemp(dir=make_private(target.parents[1]), prefix=".draft-"))

        draft = await on_disk(make_draft)
        try:
            with suppress(OSError):  # The host tells of a full disk.
                await review.note_baseline(await self._git(folder), draft, self.data_dir)
            yield
            with suppress(OSError):
                draft.rename(target)
        finally:
            await on_disk(shutil.rmtree, draft, True)

    @property
    def _stores(self) -> list[Path]:
        """Those whose sessions work among this machine's files."""
        return [self.data_dir]

    async def _leave_worktree(self, session: Session, discard: bool) -> str | None:
        """Remove a stopped session's worktree, or say that it is kept and why."""
        if not (worktree := session.worktree):
            return None
        users = [
            found.session.id
            for store in self._stores
            for found in await on_disk(archive.scan, store)
            if isinstance(found, Stored)
            and found.session.id != session.id
            and Path(found.session.cwd).is_relative_to(worktree.path)
        ]
        if users:
            reason: str | None = f"the session {users[0]} uses it too"
        else:
            reason = await worktrees.remove(await self._git(Path(worktree.path)), worktree, discard)
        return reason and f"Kept the worktree {worktree.path} ({worktree.branch}): {reason}."

    async def _git(self, folder: Path) -> Git:
        # Kept, since a login shell may take seconds.
        self._git_environ = self._git_environ or (await self._caller())[0]
        return Git.of(folder, self._git_environ)

    async def _ask_there(self, stored: Stored, name: str, **args: object) -> Any:
        session = stored.session
        return await self._ask_far(session.provider, {}, name, session_id=session.id, **args)
