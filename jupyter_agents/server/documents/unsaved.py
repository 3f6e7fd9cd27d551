"""The text that a collaboration room had not saved when it was closed.

A room that is opened again gets its last state from its store, and would then take the file's text
over that. So it notes in that state what the file held, which is the base for a merge.
"""

from importlib import import_module
from typing import Any

from ...model import Json
from ...notebook.merge import identify, merge, text_of
from ...notebook.versions import digest
from .shared import write_keys

# No cell has this id.
_ORDER = " "


def note_saved(document: Any, cells: list[Json]) -> None:
    """Only what differs is written, since the store keeps every change."""
    note = _note_in(document)
    with document.ydoc.transaction():
        write_keys(note, note.to_py(), _note_of(cells))


def merged(document: Any, stored: list[Json], file: list[Json]) -> tuple[list[Json], list[str]]:
    """Give the file's cells with the unsaved text, and the ids of the clashes."""
    note = _note_in(document).to_py()
    if _ORDER not in note or note == _note_of(stored):
        return file, []
    theirs = identify(file, stored)
    there = {cell["id"]: cell for cell in theirs}
    here = {cell["id"]: _text_only(cell, there.get(cell["id"])) for cell in stored}
    base = []
    for name in note[_ORDER]:
        if sides := [side[name] for side in (here, there) if name in side]:
            unchanged = (cell for cell in sides if _digest(cell) == note.get(name))
            base.append(next(unchanged, sides[0] | {"source": None}))
    return merge(base, [*here.values()], theirs)


def _text_only(stored: Json, saved: Json | None) -> Json:
    """The store is not signed, so no output may come from it."""
    if saved and saved["cell_type"] == stored["cell_type"]:
        return saved | {"source": stored["source"]}
    return stored | ({"outputs": [], "execution_count": None} if "outputs" in stored else {})


def _note_in(document: Any) -> Any:
    return document.ydoc.get("jupyter_agents_saved", type=import_module("pycrdt").Map)


def _note_of(cells: list[Json]) -> Json:
    return {cell["id"]: _digest(cell) for cell in cells} | {_ORDER: [cell["id"] for cell in cells]}


def _digest(cell: Json) -> str:
    return digest(ascii(text_of(cell)).encode()).hex()[:16]
