"""Keeping a notebook's trust as it was before an agent changed it.

Jupyter's signature vouches for a notebook's rich outputs. Any change by another program voids it,
and any save in which no untrusted output is left grants it. So a change that brings no new rich
output gets the signature back. And a cell whose untrusted outputs an agent has removed is **held**:
it keeps the notebook unsigned until the person has run or trusted it, as those outputs would have.
"""

import hashlib
import json
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..model import Json
from ..paths import write_private

# Stands for a cell of a format that has no ids.
NAMELESS = ""


def exposed(cells: Iterable[Json]) -> set[str]:
    """Give the ids of the cells that have rich outputs and are not marked as trusted."""
    return {
        cell.get("id", NAMELESS)
        for cell in cells
        if not _is_marked(cell) and any("data" in out for out in cell.get("outputs", ()))
    }


def still_held(held: Collection[str], cells: Sequence[Json]) -> set[str]:
    """A cell that is gone stays held until all the others are trusted."""
    code = [cell for cell in cells if cell["cell_type"] == "code"]
    if code and all(map(_is_marked, code)):
        return set()
    return {*held} - {cell.get("id") for cell in code if _is_marked(cell)}


def is_trusted(cells: Sequence[Json], held: Collection[str] = ()) -> bool:
    """Say whether an open notebook is trusted, by the marks that Jupyter puts on code cells."""
    code = [cell for cell in cells if cell["cell_type"] == "code"]
    is_marked = not code or any(map(_is_marked, code))
    return is_marked and not exposed(code) and not still_held(held, code)


def with_trust(cells: Sequence[Json], trusted: bool, ran: Collection[str]) -> list[Json]:
    """Mark an agent's result. If it is not trusted, the cells that it `ran` lose their marks."""
    return [
        {**cell, "metadata": {**cell["metadata"], "trusted": trusted}}
        if cell["cell_type"] == "code" and (trusted or cell["id"] in ran)
        else cell
        for cell in cells
    ]


class HeldCells:
    """The held cells of each notebook. They are kept beside Jupyter's signatures."""

    def __init__(self, notary: Any) -> None:
        self._folder = Path(notary.data_dir, "jupyter_agents_untrusted")

    def of(self, file: Path) -> set[str]:
        return {*_read(self._place(file)).get("cells", ())}

    def set(self, file: Path, held: Collection[str]) -> None:
        """A full disk must not keep a notebook from being opened or saved."""
        with suppress(OSError):
            if held:
                self._folder.mkdir(0o700, parents=True, exist_ok=True)
                note = {"file": str(file.resolve()), "cells": sorted(held)}
                write_private(self._place(file), json.dumps(note).encode())
            else:
                self._place(file).unlink()

    def follow(self, old: Path, new: Path) -> None:
        """Follow the rename of a notebook, or of a folder."""
        old = old.parent.resolve() / old.name
        for place in [*self._folder.glob("[!.]*")]:
            if (note := _read(place)) and (file := Path(note["file"])).is_relative_to(old):
                self.set(file, ())
                self.set(new / file.relative_to(old), note["cells"])

    def _place(self, file: Path) -> Path:
        return self._folder / hashlib.sha256(bytes(file.resolve())).hexdigest()


def carry_over(notary: Any, file: Path, before: Json, after: Json, ran: bool = False) -> None:
    """Give `after` the trust of `before`. With `ran`, its new outputs are from an approved run."""
    if notary.check_signature(before):
        if ran or _rich_parts(after) <= _rich_parts(before):
            notary.sign(after)
    elif not notary.check_signature(after):
        held = HeldCells(notary)
        if cleared := exposed(before["cells"]) - exposed(after["cells"]):
            held.set(file, held.of(file) | cleared)


def _read(place: Path) -> Json:
    try:
        return dict(json.loads(place.read_bytes()))
    except (OSError, ValueError):
        return {}


def _is_marked(cell: Json) -> bool:
    return bool(cell.get("metadata", {}).get("trusted"))


def _rich_parts(notebook: Json) -> set[str]:
    """A widget's output only points into the notebook's metadata, so that counts too."""
    outputs = (output for cell in notebook["cells"] for output in cell.get("outputs", ()))
    parts = [[output["data"], output.get("metadata")] for output in outputs if "data" in output]
    widgets = notebook["metadata"].get("widgets")
    return {json.dumps(part, sort_keys=True) for part in [*parts, widgets] if part}
