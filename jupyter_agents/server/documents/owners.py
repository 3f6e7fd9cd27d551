"""Taking each call of the tools to the notebook's present owner, or to its kernel."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

import msgspec
from jupyter_core.utils import ensure_async
from jupyter_server.serverapp import ServerApp
from msgspec import Raw
from tornado.web import HTTPError

from ...errors import ConflictError, InvalidError, NotFoundError, UnavailableError
from ...model import Json
from ...notebook import servers
from ...notebook.cells import only_progress, still_to_do
from ...notebook.document import Applied, Change, DeleteChange, Listed, Snapshot
from ...offload import in_thread
from .attempts import Attempts, KeyedLocks
from .closed import ClosedNotebook
from .fences import Fences
from .overwrites import Overwrites
from .recovery import Recovery
from .rooms import Room, Rooms
from .saving import Saves
from .tabs import NoAnswerError, Tabs, TooLateError

TRIES = 4


class Owners:
    def __init__(self, server: ServerApp, tabs: Tabs, data_dir: Path) -> None:
        self._server: Any = server
        self._root = Path(server.root_dir)
        self._real_root = self._root.resolve()
        self._tabs = tabs
        self._calls, self._fences = KeyedLocks(), Fences(self._root, data_dir)
        contents, attempts = server.contents_manager, Attempts(self._fences)
        self.overwrites = Overwrites(contents, data_dir, attempts.check_history, tabs.overwritten)
        tabs.recovery = Recovery(contents, self.overwrites)
        self._saves = Saves(contents, self._root, attempts, self.overwrites)
        self._rooms = Rooms(server, self._saves, self._mark_merged)
        tabs.opened_or_closed = self._tell_rooms

    async def answer(self, call: servers.Call) -> object:
        sessions = await self._sessions()
        if isinstance(call, servers.ListActive):
            shown = self._tabs.paths()
            return [
                Listed(path=str(file), open=file in shown, has_kernel=file in sessions)
                for file in sorted({*shown, *sessions})
                if file.suffix == ".ipynb"
            ]
        file = Path(call.path)
        session = sessions.get(file)
        shown_as = self._tabs.paths().get(file)
        path = shown_as or (session and session["path"]) or await self._path_of(file)
        if isinstance(call, servers.Locate):
            kernel = session and self._connection_file(session)
            return servers.Location(served=bool(path), open=bool(shown_as), kernel=kernel or None)
        if isinstance(call, servers.Undoing):
            await self.overwrites.forget(file)
            return None
        if isinstance(call, servers.Undone):
            if shown_as:  # Reading makes its room or tab merge the file, and mark the cells.
                room = self._rooms.find(shown_as := shown_as.strip("/"))
                await (room.read() if room else self._read(file, shown_as))
            self._tabs.undone(file, call.cells)
            return None
        if not path:
            raise NotFoundError(f"This Jupyter server does not serve {file}.")
        path = path.strip("/")
        if isinstance(call, servers.Read | servers.Apply | servers.Create):
            await in_thread(self._fences.around, path, file)
        match call:
            case servers.Read():
                return await self._read(file, path)
            case servers.Apply():
                async with self._calls.take(file):
                    room = None if only_progress(call.changes) else self._rooms.find(path)
                    with room.agents_change() if room else nullcontext():
                        return await self._apply(file, path, call.changes)
            case servers.Create():
                await self._closed(file, path).create(await self._kernelspec(call.kernel_name))
            case servers.StartKernel():
                async with self._calls.take((file, "kernel")):
                    return await self._start_kernel(file, path)
            case _ if not session:
                raise ConflictError(f"{file} has no kernel.")
            case servers.InterruptServerKernel() if session:
                await ensure_async(self._kernels.interrupt_kernel(session["kernel"]["id"]))
            # A tab that restarts the kernel itself also ends the runs that it shows as busy.
            case servers.RestartServerKernel() if session and not await self._tab_does(
                file, "restart"
            ):
                await ensure_async(self._kernels.restart_kernel(session["kernel"]["id"]))
        return None

    async def _read(self, file: Path, path: str) -> Raw | Snapshot:
        for _ in range(TRIES):
            if not (chosen := await self._tabs.choose(file)):
                break
            with suppress(NoAnswerError, TooLateError):
                return await chosen[0].call(file, "read", chosen[1])
        return await self._in_server(file, path).read()

    async def _apply(self, file: Path, path: str, changes: Sequence[Change]) -> Raw | Applied:
        """A tab applies them even in a room, since its undo takes back only what it did itself."""
        touched = [change.cell for change in changes if not isinstance(change, DeleteChange)]
        if not self._saves.holder.knows(path) and file in self._tabs.paths():
            # The tab read it from an earlier run of this server.
            with suppress(HTTPError):
                await ensure_async(self._server.contents_manager.get(path, type="notebook"))
        held = sorted(await self._saves.holder.on_change(path, changes))
        applied: Raw | Applied | None = None
        for _ in range(TRIES):
            if applied is not None or not (chosen := await self._tabs.choose(file)):
                break
            tab, standing = chosen
            try:
                applied = await tab.call(file, "apply", standing, changes=changes, held=held)
            except TooLateError:
                continue
            except NoAnswerError:
                # A merge makes one of two equal changes, but a room would keep both.
                if standing.collaborative and not tab.closed:
                    raise UnavailableError(
                        "The user's tab stopped answering, and may have made the change before"
                        " that. Read the notebook to see how it stands."
                    ) from None
                now = msgspec.json.encode(await self._read(file, path))
                changes = still_to_do(msgspec.json.decode(now, type=Snapshot).cells, changes)
        if applied is None:
            applied = await self._in_server(file, path).apply(changes, held)
            if not only_progress(changes):
                self._tabs.tell(file, "saved")
        if not only_progress(changes):
            self._tabs.mark(file, dict.fromkeys(touched, "changed"))
        return applied

    def _in_server(self, file: Path, path: str) -> Room | ClosedNotebook:
        return self._rooms.find(path) or self._closed(file, path)

    def _closed(self, file: Path, path: str) -> ClosedNotebook:
        contents, draft = self._server.contents_manager, self._tabs.draft_of(file)
        return ClosedNotebook(contents, self._saves, path, file, draft)

    def _tell_rooms(self, paths: Iterable[str]) -> None:
        for path in paths:
            if room := self._rooms.find(path.strip("/")):
                room.note_saved(is_closed=path not in self._tabs.paths().values())

    def _mark_merged(self, path: str, marks: Json) -> None:
        shown = [file for file, shown_as in self._tabs.paths().items() if shown_as == path]
        for file in shown:
            self._tabs.mark(file, marks)
        # After a restart, a tab may be back in its room before it is back with us.
        if marks and not shown:
            self._tabs.mark(self._real_root / path, marks)

    async def _path_of(self, file: Path) -> str | None:
        if not file.is_relative_to(self._real_root):
            return None
        path = file.relative_to(self._real_root)
        hidden = any(part.startswith(".") for part in path.parts)
        return None if hidden and not self._server.contents_manager.allow_hidden else str(path)

    @property
    def _kernels(self) -> Any:
        return self._server.kernel_manager

    async def _sessions(self) -> dict[Path, Json]:
        """Give Jupyter's sessions that have a kernel, by their resolved files."""
        sessions = await self._server.session_manager.list_sessions()
        return await in_thread(
            lambda: {(self._root / one["path"].lstrip("/")).resolve(): one for one in sessions}
        )

    def _connection_file(self, session: Json) -> str:
        """Give it, or nothing for a gateway's kernel, which has none."""
        kernel_id = session["kernel"]["id"]
        if kernel_id not in self._kernels:
            return ""
        return str(self._kernels.get_kernel(kernel_id).connection_file)

    async def _kernelspec(self, name: str | None) -> Json:
        specs = await ensure_async(self._server.kernel_spec_manager.get_all_specs())
        name = name or self._kernels.default_kernel_name
        if name not in specs:
            raise InvalidError(f"There is no kernel {name!r}. There are: {', '.join(specs)}.")
        return {"name": name} | {
            key: specs[name]["spec"][key] for key in ("display_name", "language")
        }

    async def _start_kernel(self, file: Path, path: str) -> str:
        if file not in await self._sessions():
            notebook = msgspec.json.decode(msgspec.json.encode(await self._read(file, path)))
            wanted = notebook["metadata"].get("kernelspec", {}).get("name")
            name = (await self._kernelspec(wanted))["name"]
            # A tab would not notice a session that it has not started itself.
            await self._tab_does(file, "start", kernel=name)
            if file not in await self._sessions():
                await self._server.session_manager.create_session(
                    path=path, name=file.name, type="notebook", kernel_name=name
                )
        if not (connection_file := self._connection_file((await self._sessions())[file])):
            raise UnavailableError("The notebook's kernel runs behind a gateway, out of reach.")
        return connection_file

    async def _tab_does(self, file: Path, kind: str, **fields: object) -> bool:
        with suppress(NoAnswerError, TooLateError):
            if chosen := await self._tabs.choose(file):
                return bytes(await chosen[0].call(file, kind, chosen[1], **fields)) == b"true"
        return False
