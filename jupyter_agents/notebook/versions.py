"""A notebook at one moment, in a form that is cheap to keep thousands of.

A version holds its cells' text. All else is in **parts**, which are pieces of JSON that it names by
their digests. So versions share what they have in common, and an old one can do without its parts.
"""

import hashlib
import json
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from ..errors import InvalidError
from ..model import Json
from .cells import MINOR_WITH_IDS, new_cell
from .files import import_nbformat, parse_notebook, write_notebook
from .merge import identify

Parts = dict[bytes, bytes]


class CellVersion(NamedTuple):
    text: tuple[str, str]
    # The part with its outputs, its metadata and all else.
    rest: bytes
    has_outputs: bool

    def plain(self, name: str) -> Json:
        return new_cell(name, "code", self.text[1]) | {"cell_type": self.text[0]}


class NotebookVersion(Struct, array_like=True):
    cells: dict[str, CellVersion]
    # The parts with the notebook's metadata, and with its format's minor number.
    metadata: bytes
    minor: bytes
    # A digest of the whole file.
    whole: bytes
    # When the next version came, or until then when this one did.
    ended: float = field(default_factory=time.time)

    @property
    def needs(self) -> set[bytes]:
        return {self.metadata, self.minor, *(cell.rest for cell in self.cells.values())}

    @property
    def texts(self) -> dict[str, tuple[str, str]]:
        return {name: cell.text for name, cell in self.cells.items()}

    def copy(self) -> "NotebookVersion":
        return replace(self, cells=dict(self.cells))

    def notebook(self, parts: Parts) -> Json:
        """Its cells have ids, even if its format has none."""
        cells = [
            json.loads(parts[cell.rest]) | {"id": name, "source": cell.text[1]}
            for name, cell in self.cells.items()
        ]
        metadata, minor = json.loads(parts[self.metadata]), json.loads(parts[self.minor])
        return {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": minor}


class VersionChange(Struct, array_like=True):
    """A version with only the cells that differ from the one before."""

    version: NotebookVersion
    # The ids of all its cells, unless they are as before.
    names: list[str] | None

    @classmethod
    def between(cls, before: dict[str, CellVersion], version: NotebookVersion) -> "VersionChange":
        cells = {name: cell for name, cell in version.cells.items() if before.get(name) != cell}
        names = [*version.cells]
        return cls(replace(version, cells=cells), None if names == [*before] else names)

    def after(self, before: dict[str, CellVersion]) -> NotebookVersion:
        known, names = before | self.version.cells, before if self.names is None else self.names
        return replace(self.version, cells={name: known[name] for name in names})


def steps_of(versions: Iterable[NotebookVersion]) -> Iterator[VersionChange]:
    before: dict[str, CellVersion] = {}
    for version in versions:
        yield VersionChange.between(before, version)
        before = version.cells


def read(data: bytes, last: dict[str, CellVersion]) -> tuple[Any, NotebookVersion, Parts]:
    """In a format without ids, cells get those of the `last` ones that they are versions of."""
    notebook = parse_notebook(data, "")
    cells: dict[str, CellVersion] = {}
    parts: Parts = {}

    def part(value: object) -> bytes:
        encoded = msgspec.json.encode(value, order="sorted")
        parts[name := digest(encoded)] = encoded
        return name

    try:
        # A file with new ids was made afresh, and is no copy.
        has_ids = all("id" in cell for cell in notebook.cells)
        known = [] if has_ids else [cell.plain(name) for name, cell in last.items()]
        notebook["cells"] = identify(notebook.cells, known)
        for cell in notebook.cells:
            name, text = cell["id"], (cell["cell_type"], cell["source"])
            "".join([name, *text]).encode()  # It could not be stored, unless it is all text.
            rest = part({key: cell[key] for key in cell.keys() - {"id", "source"}})
            new = CellVersion(text, rest, bool(cell.get("outputs")))
            cells[name] = last[name] if last.get(name) == new else new
        metadata, minor = part(notebook.metadata), part(notebook.get("nbformat_minor") or 0)
    except (KeyError, TypeError, ValueError) as error:
        raise InvalidError(repr(error)) from None
    return notebook, NotebookVersion(cells, metadata, minor, digest(data)), parts


def written(notebook: Json) -> bytes:
    """Give the file, without ids if its format has none."""
    cells = notebook["cells"]
    if notebook["nbformat_minor"] < MINOR_WITH_IDS:
        cells = [{key: cell[key] for key in cell.keys() - {"id"}} for cell in cells]
    return write_notebook(import_nbformat().from_dict({**notebook, "cells": cells}))


def within(parts: Parts, max_bytes: int) -> Parts:
    """Take the outputs out of the largest parts, until all fit. They keep their names."""
    parts, excess = dict(parts), sum(map(len, parts.values())) - max_bytes
    for name, part in sorted(parts.items(), key=lambda item: -len(item[1])):
        if excess > 0 and isinstance(cell := json.loads(part), dict) and cell.get("outputs"):
            parts[name] = msgspec.json.encode(cell | {"outputs": []})
            excess -= len(part) - len(parts[name])
    return parts


def lines_only_in(cells: dict[str, CellVersion], others: dict[str, CellVersion]) -> Counter[str]:
    """A line that has only moved, or been indented, is in both."""

    def lines(side: dict[str, CellVersion], other: dict[str, CellVersion]) -> Counter[str]:
        changed = (cell for name, cell in side.items() if other.get(name) != cell)
        return Counter(line for cell in changed for line in lines_of(cell))

    return lines(cells, others) - lines(others, cells)


def lines_of(cell: CellVersion) -> list[str]:
    return [line for line in map(str.strip, cell.text[1].splitlines()) if line]


def digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()
