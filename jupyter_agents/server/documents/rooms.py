"""Notebooks in jupyter-collaboration's rooms.

A room answers a change in its file by overwriting all that was typed since its last save. It has no
hook for that, so each notebook's room gets three of its methods wrapped here, and merges instead.
"""

import asyncio
import json
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from logging import Logger
from typing import Any

from jupyter_core.utils import ensure_async
from jupyter_server.serverapp import ServerApp
from tornado.web import HTTPError

from ...errors import ConflictError
from ...model import Json
from ...notebook.cells import MINOR_WITH_IDS, changed, only_progress
from ...notebook.document import Applied, Change, OutputsChange, Snapshot
from ...notebook.merge import identify, merge, merge_keys, text_of
from ...notebook.trust import is_trusted, with_trust
from ...offload import in_thread
from . import shared, unsaved
from .saving import Saves

AUTOSAVE_IS_OFF = "It is not saved, because the user has unsaved work and has turned autosave off."
# A room saves only after a pause in its changes, and a cell that prints leaves it none.
SAVE_SECONDS = 3


class Rooms:
    def __init__(self, server: ServerApp, saves: Saves, mark: Callable[[str, Json], None]) -> None:
        """`mark` gets a notebook's path, and the marks for the cells that a merge has changed."""
        self._rooms: dict[str, Any] = {}
        for app in server.extension_manager.extension_apps.get("jupyter_server_ydoc", ()):
            self._rooms = app.ywebsocket_server.rooms
            make = partial(Room, contents=server.contents_manager, saves=saves, mark=mark)
            _on_new_room(app.ywebsocket_server, make, server.log)

    def find(self, path: str) -> "Room | None":
        for room in self._rooms.values():
            ours: Room | None = getattr(room, "agents_room", None)
            # A change from before this would never reach the room's store.
            if ours and room.ydoc_observed.is_set() and ours.path == path:
                return ours
        return None


def _on_new_room(websocket_server: Any, make: Callable[[Any], "Room"], log: Logger) -> None:
    add_room, known = websocket_server.add_room, set[str]()

    def add(name: str, room: Any) -> None:
        if name.startswith("json:notebook:") and not hasattr(room, "agents_room"):
            try:
                room.agents_room = make(room)
                room.create_task(room.agents_room.start(is_first=name not in known))
                known.add(name)
            except AttributeError as error:
                log.warning("This jupyter-collaboration cannot merge changes in files: %s", error)
        add_room(name, room)

    websocket_server.add_room = add


class Room:
    def __init__(
        self, room: Any, contents: Any, saves: Saves, mark: Callable[[str, Json], None]
    ) -> None:
        self._room, self._contents, self._saves, self._mark = room, contents, saves, mark
        self._document, self._file = document, file = room._document, room._file
        # The class's own, since a file's loader can outlast a room and still have its wrappers.
        self._load = partial(type(file).load_content, file)
        self._write = partial(type(file)._save_content_at_path, file)
        self._set = document.aset
        self._locks = file._lock, room._update_lock
        # The file as the room last read or wrote it, and its hash.
        self._base: Json = {}
        self._version: object = None
        self._saving: asyncio.Task[None] | None = None
        self._is_save_due = False
        self._had_autosave = True
        # Whether an agent is changing an untrusted notebook, and how the last such change left it.
        self._stays_unsigned = False
        self._left_unsigned: list[object] | None = None
        file.load_content, file._save_content_at_path = self._on_load, self._on_save
        document.aset = self._on_set

    @property
    def path(self) -> str:
        return str(self._document.path)

    async def start(self, is_first: bool) -> None:
        """The first room of a notebook in this server may hold runs that ended with the last."""
        await self._room.ydoc_observed.wait()
        async with self._locks[1]:
            for cell in self._document.ycells if is_first else ():
                if cell.get("execution_state") == "running":
                    cell["execution_state"] = "idle"
        self.note_saved()
        self._document.ydoc.observe(lambda _: self._save_soon())
        self._save_soon()

    def note_saved(self, is_closed: bool = False) -> None:
        """Whoever closes a notebook with autosave off has given up its unsaved text."""
        mine = shared.read_texts(self._document)
        saved = mine if is_closed and not self._autosaves() else self._base_for(mine)
        unsaved.note_saved(self._document, saved)

    async def read(self) -> Snapshot:
        await self._catch_up()
        return Snapshot(
            cells=shared.read_cells(self._document), metadata=shared.read_metadata(self._document)
        )

    @contextmanager
    def agents_change(self) -> Iterator[None]:
        """Keep an untrusted notebook unsigned, until a person has changed it after the agent.

        Jupyter signs a notebook that has no untrusted output left, and a room saves by itself.
        """
        before = shared.read_cells(self._document)
        self._stays_unsigned = not is_trusted(before) or _work(before) == self._left_unsigned
        try:
            yield
        finally:
            if self._stays_unsigned:
                self._left_unsigned = _work(shared.read_cells(self._document))
            self._stays_unsigned = False

    async def apply(self, changes: Sequence[Change], held: Collection[str]) -> Applied:
        if not only_progress(changes) and not (await self._catch_up())["writable"]:
            raise ConflictError(f"{self.path} is read-only.")
        document = self._document
        before = shared.read_cells(document)
        running = {
            change.cell: change.running for change in changes if isinstance(change, OutputsChange)
        }
        try:
            after = with_trust(changed(before, changes), is_trusted(before, held), running)
            shared.write_cells(document, before, after, ())
        finally:
            for cell in document.ycells:
                if cell["id"] in running:
                    cell["execution_state"] = "running" if running[cell["id"]] else "idle"
        if (meta := shared.meta_of(document))["nbformat_minor"] < MINOR_WITH_IDS:
            meta["nbformat_minor"] = MINOR_WITH_IDS
        if only_progress(changes):
            return Applied()
        if document.dirty and self._people() and not self._autosaves():
            return Applied(unsaved=AUTOSAVE_IS_OFF)
        try:
            await self._save()
        except HTTPError as error:
            return Applied(unsaved=f"It could not be saved: {error}")
        return Applied()

    def _people(self) -> list[Json]:
        return [state for state in self._room.awareness.states.values() if state]

    def _autosaves(self) -> bool:
        """An empty room goes by those who were last in it."""
        if people := self._people():
            self._had_autosave = any(one.get("autosave", True) for one in people)
        return self._had_autosave

    def _save_soon(self) -> None:
        self._autosaves()
        if self._room._save_delay is not None and not self._is_save_due:
            self._is_save_due = True
            self._room.create_task(self._save_typing())

    async def _save_typing(self) -> None:
        await asyncio.sleep(SAVE_SECONDS + self._room._save_delay)
        self._is_save_due = False
        if not _differ(shared.read_texts(self._document), self._base["cells"]):
            return
        if self._autosaves():
            # The room's own save tells of a file that is gone, or cannot be written.
            with suppress(HTTPError, RuntimeError):
                if self._file.path == self.path and (await self._catch_up())["writable"]:
                    await self._save()
                    await self._stay_dirty()
        elif self._people() and not self._document.dirty:
            # A save that ends as someone types can leave the notebook marked as saved.
            self._document.dirty = True

    async def _save(self) -> None:
        async with self._locks[0]:
            await self._on_save({"type": "notebook", "format": "json"}, self.path)

    async def _on_load(self, file_format: str, file_type: str) -> Json:
        model: Json = await self._load(file_format, file_type)
        if not self._base and file_type == "notebook":
            self._base = await _plain(model["content"])
        return model

    async def _on_set(self, content: Json) -> None:
        """Merge, where the room would overwrite itself."""
        if not self._room.ready:
            return await self._reopen(await _plain(content))
        await self._catch_up()
        if self._has_more_than_the_file():
            self._saving = asyncio.create_task(self._stay_dirty())

    async def _reopen(self, file: Json) -> None:
        """The room has its state from its store, and that differs from the file."""
        stored = shared.read_cells(self._document)
        cells, clashes = unsaved.merged(self._document, stored, file["cells"])
        # The room would replace whole texts, and so garble what a cut-off tab has typed in them.
        if stored and all("id" in cell for cell in (*stored, *cells)):
            shared.write_cells(self._document, stored, cells, ())
        await self._set(file | {"cells": cells})
        self._document.dirty = _differ(cells, file["cells"])
        self._mark(self.path, dict.fromkeys(clashes, "clash"))

    async def _on_save(self, model: Json, path: str) -> Json:
        """Merge first: the room can lose the word of a change, if a save overtakes it."""
        if model["type"] != "notebook":
            return dict(await self._write(model, path))

        async def save() -> Json:
            if (await self._merge_file(path)).get("broken"):
                await self._keep_broken(path)
            content = await self._document.aget()
            untrusted = self._stays_unsigned or _work(content["cells"]) == self._left_unsigned
            saved = await self._write(model | {"content": content, "untrusted": untrusted}, path)
            self._base, self._version = content, _version_of(saved)
            self.note_saved()
            return dict(saved)

        return await self._saves.in_turn(path, save)

    async def _catch_up(self) -> Json:
        return await self._saves.in_turn(self.path, partial(self._merge_file, self.path))

    async def _merge_file(self, path: str) -> Json:
        """Merge what has changed in the file, and give the file's model."""
        get = partial(self._contents.get, path, require_hash=True)
        model: Json = await ensure_async(get(content=False))
        if _version_of(model) == self._version:
            return model
        try:
            file = await ensure_async(get(type="notebook", content=True))
        except HTTPError as error:
            # A broken file has nothing to merge, and must not keep the room from saving.
            if error.status_code == 400:
                return model | {"broken": True}
            raise
        self._merge(await _plain(file["content"]))
        self._version = _version_of(file)
        return model

    async def _keep_broken(self, path: str) -> None:
        """It may hold work, as a merge with conflict markers does. The ending is Jupyter's own."""
        broken = await ensure_async(self._contents.get(path, type="file", format="base64"))
        await ensure_async(self._contents.save(broken, f"{path}.invalid"))

    def _merge(self, file: Json) -> None:
        document = self._document
        base = self._base_for(mine := shared.read_cells(document))
        theirs = identify(file["cells"], base)
        cells, clashes = merge(base, mine, theirs)
        was, sources = ({cell["id"]: cell["source"] for cell in side} for side in (base, mine))
        typed_in = {name for name, source in sources.items() if was.get(name) != source}
        shared.write_cells(document, mine, cells, typed_in)
        if not is_trusted(mine) and _work(cells) != _work(mine):
            self._left_unsigned = _work(cells)
        metadata = shared.read_metadata(document)
        incoming = file["metadata"]
        # Trusted widgets would show the state that another program has put in the file.
        if is_trusted(cells) and not is_trusted(theirs):
            incoming = incoming | {"widgets": self._base["metadata"].get("widgets")}
        merged = merge_keys(self._base["metadata"], metadata, incoming)
        shared.write_keys(shared.meta_of(document)["metadata"], metadata, merged)
        self._base = file | {"cells": theirs}
        unsaved.note_saved(document, theirs)
        news = [cell["id"] for cell in cells if sources.get(cell["id"]) != cell["source"]]
        self._mark(self.path, {name: "clash" if name in clashes else "changed" for name in news})

    def _base_for(self, mine: list[Json]) -> list[Json]:
        base: list[Json] = self._base["cells"]
        return base if all("id" in cell for cell in base) else identify(base, mine)

    def _has_more_than_the_file(self) -> bool:
        """Say whether a save would keep something: text, outputs, or the notebook's trust."""
        mine, theirs = shared.read_cells(self._document), self._base["cells"]
        return _work(mine) != _work(theirs) or is_trusted(mine) > is_trusted(theirs)

    async def _stay_dirty(self) -> None:
        """The room is about to call itself saved. Saying otherwise starts its autosave."""
        async with self._locks[1]:
            pass
        self._document.dirty = True


def _version_of(file: Json) -> object:
    """Two writes can have one time, so that serves only where a contents manager gives no hash."""
    return file.get("hash") or file["last_modified"]


def _differ(cells: list[Json], others: list[Json]) -> bool:
    return [*map(text_of, cells)] != [*map(text_of, others)]


def _work(cells: Sequence[Json]) -> list[object]:
    return [(cell["source"], cell.get("outputs")) for cell in cells]


async def _plain(notebook: Json) -> Json:
    """Copy nbformat's nodes as plain dicts."""
    return dict(await in_thread(lambda: json.loads(json.dumps(notebook))))
