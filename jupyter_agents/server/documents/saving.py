"""Makes the contents manager safe for a notebook that has several writers.

Jupyter writes a file in place. A read in the middle of that finds half a notebook, and either fails
or puts the old version back. So the reads and saves of one notebook take turns here. Other programs
take no turns, so within a turn each file must still hold what it was last seen or made to hold.

A save may also carry two fields of ours, which tabs send through Jupyter's own route:

- `base_hash`: the save fails with 409 unless the file still has this hash.
- `untrusted`: the notebook stays unsigned, even if no untrusted output is left in it.

A notebook that is read may likewise carry `saved_drafts`.

Jupyter's own steps follow links. Near a sandbox we stand in for them all, as `fences.py` explains.
"""

import asyncio
import inspect
import os
import time
from base64 import b64decode, encodebytes
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Required, TypedDict, TypeVar
from weakref import WeakValueDictionary

import msgspec
from jupyter_server.services.contents.filecheckpoints import AsyncFileCheckpoints
from jupyter_server.services.contents.fileio import AsyncFileManagerMixin, path_to_intermediate
from tornado.web import HTTPError

from ...model import Json
from ...notebook import disk
from ...notebook.files import import_nbformat, parse_notebook, write_notebook
from ...notebook.history_files import HistoryFile
from ...offload import in_thread
from .fences import Fence, Fences, plain_file
from .holding import Holder
from .overwrites import Overwrites

T = TypeVar("T")


class _Cell(TypedDict, total=False):
    id: str
    cell_type: Required[str]
    metadata: Json
    outputs: list[Json]


class _Notebook(msgspec.Struct):
    cells: list[_Cell]


class KeyedLocks:
    """A lock for each key."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def take(self, key: Hashable) -> AsyncIterator[None]:
        async with self._locks.setdefault(key, asyncio.Lock()):
            yield


@dataclass
class _Attempt:
    path: str
    # What each file holds, by its path on disk. A jupytext pair has two.
    files: dict[str, bytes] = field(default_factory=dict)
    # Jupyter and jupytext turn every error of a save into a 500, so the cause is noted here.
    overtaken: disk.OvertakenError | None = None
    may_sign: bool = True
    # It is looked for at the first file, since a folder's listing reads none.
    fence: Awaitable[Fence | None] | None = None


class Saves:
    def __init__(self, contents: Any, root: Path, overwrites: Overwrites, fences: Fences) -> None:
        self._fences, self._history_of = fences, overwrites.history_of
        overwrites.history_of = self._history_checked  # type: ignore[method-assign]
        self._contents, self._root, self._overwrites = contents, root, overwrites
        # By notebook, the ids of the sleeping tabs' drafts that an agent's change has saved.
        self.saved_drafts: dict[str, list[str]] = {}
        self._locks = KeyedLocks()
        self._attempts: dict[object, _Attempt] = {}
        self.holder = Holder(contents.notary, root)
        self._get, self._save, self._rename = contents.get, contents.save, contents.rename
        # Nothing of this server's can come between the steps of a manager that blocks.
        if inspect.iscoroutinefunction(contents.save):
            contents.get, contents.save = self._get_in_turn, self._save_in_turn
            contents.rename = self._rename_held
            self._delete, contents.delete = contents.delete, self._delete_on_purpose
            self._sign, contents.check_and_sign = contents.check_and_sign, self._sign_if_allowed
        if os.name == "posix" and _uses_plain_files(type(contents)):
            self._read_file, self._save_file = contents._read_file, contents._save_file
            self._save_notebook = contents._save_notebook
            self._restore_checkpoint = contents.restore_checkpoint
            contents.restore_checkpoint = self._restore_on_purpose
            contents._read_file = self._read_checked
            contents._save_file = self._save_file_checked
            contents._save_notebook = self._save_notebook_checked
            self._stand_in(contents, "_read_notebook", self._read_notebook_fenced)
            self._stand_in(contents, "_save_directory", _make_folder)
            if isinstance(contents.checkpoints, AsyncFileCheckpoints):
                self._stand_in(contents.checkpoints, "_copy", _copy)
                make = contents.create_checkpoint
                contents.create_checkpoint = lambda path: self.in_turn(path, partial(make, path))

    async def in_turn(self, path: str, job: Callable[[], Awaitable[T]]) -> T:
        """Do a job on a notebook, and begin it again if another program writes meanwhile."""
        if (task := asyncio.current_task()) in self._attempts:
            return await job()
        async with self._locks.take(path.strip("/")):
            deadline = time.monotonic() + disk.RETRY_SECONDS
            while True:
                self._attempts[task] = attempt = _Attempt(path)
                try:
                    return await job()
                except (HTTPError, disk.OvertakenError):
                    if not attempt.overtaken:
                        raise
                    if time.monotonic() > deadline:
                        raise HTTPError(409, "%s", attempt.overtaken) from None
                finally:
                    del self._attempts[task]

    async def _get_in_turn(self, path: str, *args: Any, **options: Any) -> Any:
        if not path.endswith(".ipynb"):
            return await self._get(path, *args, **options)

        async def get() -> Any:
            model = await self._get(path, *args, **options)
            if cells := _cells_of(model):
                await self.holder.on_read(path.strip("/"), cells)
                if drafts := self.saved_drafts.get(path.strip("/")):
                    model["saved_drafts"] = drafts
            return model

        return await self.in_turn(path, get)

    async def _save_in_turn(self, model: Json, path: str = "", *args: Any, **options: Any) -> Any:
        if model.get("type") != "notebook":
            await self._forget(path)
            return await self._save(model, path, *args, **options)
        base_hash, untrusted = model.pop("base_hash", None), model.pop("untrusted", False)

        async def save() -> Any:
            if base_hash and (await self._version(path))["hash"] != base_hash:
                raise HTTPError(409, "The notebook has changed since it was read.")
            is_held = await self.holder.on_save(path.strip("/"), _cells_of(model))
            self._attempts[asyncio.current_task()].may_sign = not (untrusted or is_held)
            saved = await self._save(model, path, *args, **options)
            return saved | await self._version(path) if base_hash else saved

        return await self.in_turn(path, save)

    def _sign_if_allowed(self, notebook: Json, *args: Any, **options: Any) -> None:
        if (attempt := self._attempt) and not attempt.may_sign:
            self._contents.notary.check_cells(notebook)  # This takes the marks off the cells.
        else:
            self._sign(notebook, *args, **options)

    async def _rename_held(self, old_path: str, new_path: str) -> None:
        await self._rename(old_path, new_path)
        if old_path != new_path:
            await self._forget(old_path)
            await self._forget(new_path)
        if old_path.endswith(".ipynb") and old_path != new_path:
            await self.holder.on_rename(old_path.strip("/"), new_path.strip("/"))

    async def _delete_on_purpose(self, path: str) -> None:
        await self._delete(path)
        await self._forget(path)

    async def _restore_on_purpose(self, checkpoint_id: str, path: str) -> None:
        async def restore() -> None:
            await self._forget(path)
            await self._restore_checkpoint(checkpoint_id, path)

        await self.in_turn(path, restore)

    async def _forget(self, path: str) -> None:
        """What the person puts in a notebook's place, as by an upload, is meant as it is."""
        with suppress(OSError, RuntimeError, ValueError):
            await self._overwrites.forget(await in_thread((self._root / path.strip("/")).resolve))

    async def _version(self, path: str) -> Json:
        model = await self._get(path, content=False, type="notebook", require_hash=True)
        return {key: model[key] for key in ("hash", "hash_algorithm", "last_modified")}

    @property
    def _attempt(self) -> _Attempt | None:
        return self._attempts.get(asyncio.current_task())

    async def _fence(self) -> Fence | None:
        if not (attempt := self._attempt):
            return None
        attempt.fence = attempt.fence or in_thread(self._fences.around, attempt.path)
        return await attempt.fence

    @asynccontextmanager
    async def _history_checked(self, file: Path) -> AsyncIterator[HistoryFile]:
        """A history is found by resolving a path again, and its cells are merged into the file."""
        if fence := await self._fence():
            fence.check_history(file)
        async with self._history_of(file) as history:
            yield history

    def _stand_in(self, owner: Any, step: str, fenced: Callable[..., Awaitable[Any]]) -> None:
        plain = getattr(owner, step)

        async def either(*args: Any, **options: Any) -> Any:
            if fence := await self._fence():
                return await fenced(fence, *args, **options)
            return await plain(*args, **options)

        setattr(owner, step, either)

    async def _place(self, os_path: str) -> tuple[Path, disk.Opener]:
        """Say where and how to open a file."""
        if fence := await self._fence():
            return await in_thread(fence.place_of, os_path), plain_file
        return Path(os_path), None

    async def _read_checked(self, os_path: str, format: str | None, raw: bool = False) -> Any:
        path, opener = await self._place(os_path)
        attempt = self._attempt
        if not attempt or (opener is None and not await in_thread(path.is_file)):
            return await self._read_file(os_path, format, raw)
        if os_path not in attempt.files:
            with self._contents.perm_to_403(os_path):
                attempt.files[os_path] = await in_thread(disk.read_whole, path, opener)
            write = partial(self._replace, attempt, os_path)
            await self._overwrites.on_read(os_path, attempt.files[os_path], write)
        if opener:
            content, found_format, data = await in_thread(_read_as, path, format)
        else:
            content, found_format, data = await self._read_file(os_path, format, True)
        if data != attempt.files[os_path]:
            attempt.overtaken = disk.OvertakenError(os_path)
            raise attempt.overtaken
        return (content, found_format, data) if raw else (content, found_format)

    async def _read_notebook_fenced(
        self, _: Fence, os_path: str, as_version: int = 4, raw: bool = False, **options: Any
    ) -> Any:
        """Jupyter would rename a backup over a broken notebook, through any link on the way."""
        text, _format, data = await self._read_checked(os_path, "text", raw=True)
        try:
            notebook = await in_thread(import_nbformat().reads, text, as_version, **options)
        except Exception as error:
            raise HTTPError(400, "%s", f"Unreadable Notebook: {os_path} {error!r}") from None
        return (notebook, data) if raw else notebook

    async def _save_file_checked(self, os_path: str, content: str, format: str) -> None:
        if (attempt := self._attempt) and os_path in attempt.files and format == "text":
            await self._replace(attempt, os_path, content.encode())
        elif fence := await self._fence():
            data = content.encode() if format == "text" else b64decode(content)
            await self._write_fenced(fence, os_path, data)
        else:
            await self._save_file(os_path, content, format)
        if attempt and format == "text":
            await self._overwrites.on_save(os_path, content.encode())

    async def _save_notebook_checked(self, os_path: str, notebook: Json, **options: Any) -> None:
        if (attempt := self._attempt) and os_path in attempt.files:
            data = await in_thread(write_notebook, notebook, **options)
            await self._replace(attempt, os_path, data)
        elif fence := await self._fence():
            data = await in_thread(write_notebook, notebook, **options)
            await self._write_fenced(fence, os_path, data)
        else:
            await self._save_notebook(os_path, notebook, **options)
            data = await in_thread(Path(os_path).read_bytes)
        await self._overwrites.on_save(os_path, data)

    async def _write_fenced(self, fence: Fence, os_path: str, data: bytes) -> None:
        """Write a file that this turn has not read."""
        attempt = self._attempts[asyncio.current_task()]
        with self._contents.perm_to_403(os_path):
            attempt.files[os_path] = await in_thread(fence.read_or_make, os_path)
        await self._replace(attempt, os_path, data)

    async def _replace(self, attempt: _Attempt, os_path: str, data: bytes) -> None:
        path, opener = await self._place(os_path)
        # Jupyter puts back a backup of this name, if it finds the file broken after a crash.
        backup = Path(path_to_intermediate(path))  # type: ignore[no-untyped-call]
        try:
            with self._contents.perm_to_403(os_path):
                await in_thread(disk.replace, path, attempt.files[os_path], data, backup, opener)
        except disk.OvertakenError as error:
            attempt.overtaken = error
            raise
        attempt.files[os_path] = data


async def _copy(fence: Fence, source: str, target: str) -> None:
    await in_thread(fence.copy, source, target)


async def _make_folder(fence: Fence, os_path: str, *_: object) -> None:
    await in_thread(fence.make_folder, os_path)


def _read_as(path: Path, format: str | None) -> tuple[str | bytes, str, bytes]:
    """Give what Jupyter's `_read_file` would."""
    with open(path, "rb", opener=plain_file) as file:
        data = file.read()
    if format == "byte":
        return data, format, data
    if format != "base64":
        with suppress(UnicodeError):
            return data.decode(), "text", data
    if format == "text":
        raise HTTPError(400, "%s", f"{path} is not UTF-8 encoded", reason="bad format")
    return encodebytes(data).decode(), "base64", data


def _cells_of(model: Json) -> list[Json]:
    """Give none for a model that is not a sound notebook, which is Jupyter's to deal with."""
    try:
        return [dict(cell) for cell in msgspec.convert(model["content"], _Notebook).cells]
    except (KeyError, msgspec.ValidationError):
        return []


def _uses_plain_files(manager: type) -> bool:
    """Say whether it reads and writes by Jupyter's own steps, so that we can stand in for them."""
    return all(
        getattr(manager, step, False) is getattr(AsyncFileManagerMixin, step, True)
        for step in ("_read_file", "_save_file", "_save_notebook")
    )


async def read_file(file: Path) -> Any:
    """Give the notebook just as the file has it, with no conversion and no ids made up.

    The path is resolved, and a link that has come there since is not followed.
    """
    return await in_thread(lambda: parse_notebook(disk.read_whole(file, plain_file), str(file)))
