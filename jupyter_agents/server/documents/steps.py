"""Stands in for the private steps by which the contents manager reads and writes a file.

Ours notice another program's write within a turn, and show `overwrites.py` what the file holds.
Jupyter's own steps follow links. Near a sandbox we stand in for them all, as `fences.py` explains.
"""

import os
from base64 import b64decode, encodebytes
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from jupyter_server.services.contents.filecheckpoints import AsyncFileCheckpoints
from jupyter_server.services.contents.fileio import AsyncFileManagerMixin, path_to_intermediate
from tornado.web import HTTPError

from ...model import Json
from ...notebook import disk
from ...notebook.files import import_nbformat, parse_notebook, write_notebook
from ...offload import in_thread
from .attempts import Attempt, Attempts, BeginAgain
from .fences import Fence, plain_file
from .overwrites import Overwrites


class FileSteps:
    def __init__(self, contents: Any, attempts: Attempts, overwrites: Overwrites) -> None:
        self._contents, self._attempts, self._overwrites = contents, attempts, overwrites
        self._read_file, contents._read_file = contents._read_file, self._read_checked
        self._save_file, contents._save_file = contents._save_file, self._save_file_checked
        self._save_notebook = contents._save_notebook
        contents._save_notebook = self._save_notebook_checked
        self._stand_in(contents, "_read_notebook", self._read_notebook_fenced)
        self._stand_in(contents, "_save_directory", _make_folder)
        if isinstance(contents.checkpoints, AsyncFileCheckpoints):
            self._stand_in(contents.checkpoints, "_copy", _copy)
            make = contents.create_checkpoint
            contents.create_checkpoint = lambda path: attempts.take(path, partial(make, path))

    def _stand_in(self, owner: Any, step: str, fenced: Callable[..., Awaitable[Any]]) -> None:
        plain = getattr(owner, step)

        async def either(*args: Any, **options: Any) -> Any:
            if fence := await self._attempts.fence():
                return await fenced(fence, *args, **options)
            return await plain(*args, **options)

        setattr(owner, step, either)

    async def _place(self, os_path: str) -> tuple[Path, disk.Opener]:
        """Say where and how to open a file."""
        if fence := await self._attempts.fence():
            return await in_thread(fence.place_of, os_path), plain_file
        return Path(os_path), None

    async def _read_checked(self, os_path: str, format: str | None, raw: bool = False) -> Any:
        path, opener = await self._place(os_path)
        attempt = self._attempts.attempt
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
            raise BeginAgain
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
        if (attempt := self._attempts.attempt) and os_path in attempt.files and format == "text":
            await self._replace(attempt, os_path, content.encode())
        elif fence := await self._attempts.fence():
            data = content.encode() if format == "text" else b64decode(content)
            await self._write_fenced(fence, os_path, data)
        else:
            await self._save_file(os_path, content, format)
        if attempt and format == "text":
            await self._overwrites.on_save(os_path, content.encode())

    async def _save_notebook_checked(self, os_path: str, notebook: Json, **options: Any) -> None:
        if (attempt := self._attempts.attempt) and os_path in attempt.files:
            data = await in_thread(write_notebook, notebook, **options)
            await self._replace(attempt, os_path, data)
        elif fence := await self._attempts.fence():
            data = await in_thread(write_notebook, notebook, **options)
            await self._write_fenced(fence, os_path, data)
        else:
            await self._save_notebook(os_path, notebook, **options)
            data = await in_thread(Path(os_path).read_bytes)
        await self._overwrites.on_save(os_path, data)

    async def _write_fenced(self, fence: Fence, os_path: str, data: bytes) -> None:
        """Write a file that this turn has not read."""
        attempt = self._attempts.attempt
        assert attempt, "Only a turn has a fence."
        with self._contents.perm_to_403(os_path):
            attempt.files[os_path] = await in_thread(fence.read_or_make, os_path)
        await self._replace(attempt, os_path, data)

    async def _replace(self, attempt: Attempt, os_path: str, data: bytes) -> None:
        path, opener = await self._place(os_path)
        # Jupyter puts back a backup of this name, if it finds the file broken after a crash.
        backup = Path(path_to_intermediate(path))  # type: ignore[no-untyped-call]
        try:
            with self._contents.perm_to_403(os_path):
                await in_thread(disk.replace, path, attempt.files[os_path], data, backup, opener)
        except disk.OvertakenError:
            raise BeginAgain from None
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


def uses_plain_files(manager: type) -> bool:
    """Say whether it reads and writes by Jupyter's own steps, so that we can stand in for them."""
    return os.name == "posix" and all(
        getattr(manager, step, False) is getattr(AsyncFileManagerMixin, step, True)
        for step in ("_read_file", "_save_file", "_save_notebook")
    )


async def read_file(file: Path) -> Any:
    """Give the notebook just as the file has it, with no conversion and no ids made up.

    The path is resolved, and a link that has come there since is not followed.
    """
    return await in_thread(lambda: parse_notebook(disk.read_whole(file, plain_file), str(file)))
