"""Tells a write that was made from an older copy of a notebook, and merges the later saves into it.

A slow program reads the file, the person saves, and the program writes its copy back. A file does
not say what it was made from, so the version that is nearest to it is taken for that.
"""

import re
import time
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from ..model import Json
from . import versions
from .merge import SIMILAR, likeness, merge, merge_keys
from .versions import CellVersion, NotebookVersion

# No program is taken to run for longer than this.
MAX_SECONDS = 3 * 24 * 3600
_UNLIKE, _ABSENT = 10**6, 10**7


class Mended(NamedTuple):
    data: bytes
    # The ids of the cells that hold the program's side of a clash.
    clashes: list[str]


def origin_of(
    written: NotebookVersion, past: Sequence[NotebookVersion], mtime: float
) -> NotebookVersion | None:
    """Give the older version that the program read, unless it has put that back on purpose."""
    if not past or any(old.whole == written.whole for old in past):
        return None
    last = past[-1]
    if written.texts == last.texts and not any(c.has_outputs for c in written.cells.values()):
        return None  # The outputs were cleared.
    # The write may be found days later. A file from before the last version was moved here since.
    when = mtime if mtime >= last.ended else time.time()
    recent = [old for old in past if old.ended >= when - MAX_SECONDS]
    origin = _nearer(written, recent, last)
    return None if not origin or _only_goes_back(written, origin, last) else origin


def is_behind(written: NotebookVersion, past: Sequence[NotebookVersion]) -> bool:
    """Say whether the write is no edit of the last version, but an older one or a new notebook."""
    return (
        any(old.whole == written.whole for old in past)
        or not _is_related(written, past[-1])
        or bool(_nearer(written, past, past[-1]))
    )


def merged(
    origin: NotebookVersion,
    last: NotebookVersion,
    mine: Json,
    written: NotebookVersion,
    theirs: Json,
) -> Mended:
    """`mine` and `theirs` are the notebooks of the last version and of the written one."""
    base = _whole_cells(origin, [(last, mine), (written, theirs)])
    cells, clashes = merge(base, mine["cells"], theirs["cells"])
    minor = max(mine["nbformat_minor"], theirs.get("nbformat_minor", 0))
    old = (theirs if origin.metadata == written.metadata else mine)["metadata"]
    metadata = merge_keys(old, mine["metadata"], theirs["metadata"])
    content = {**theirs, "cells": cells, "metadata": metadata, "nbformat_minor": minor}
    return Mended(versions.written(content), clashes)


def _nearer(
    written: NotebookVersion, past: Sequence[NotebookVersion], last: NotebookVersion
) -> NotebookVersion | None:
    """Give the version that is nearest to the write, if that is not the last."""
    distance, best, origin, cells = cache(_distance), 0, None, written.cells
    for old in reversed(past):
        gains = [
            distance(cells.get(name), last.cells.get(name))
            - distance(cells.get(name), old.cells.get(name))
            for name in old.cells | last.cells
            if old.cells.get(name) != last.cells.get(name)
        ]
        # Any trace of a later save shows that the program has seen it.
        if _is_related(written, old) and sum(gains) > best and min(gains) >= 0:
            best, origin = sum(gains), old
    return origin


def _is_related(written: NotebookVersion, old: NotebookVersion) -> bool:
    return 2 * len(old.cells.keys() & written.cells.keys()) >= max(len(old.cells), 1)


def _only_goes_back(written: NotebookVersion, old: NotebookVersion, last: NotebookVersion) -> bool:
    """Say whether the write has no change of its own, so that going back is all it is for."""

    def is_known(name: str, cell: CellVersion) -> bool:
        now = last.cells.get(name)
        # Tools clear the outputs of a cell that they edit.
        is_cleared = not cell.has_outputs and (not now or now.text != cell.text)
        return is_cleared or cell.rest in (old.cells[name].rest, now and now.rest)

    return (
        written.texts == old.texts
        and [*written.cells] in ([*old.cells], [*last.cells])
        and written.metadata in (old.metadata, last.metadata)
        and all(is_known(*item) for item in written.cells.items())
    )


def _distance(one: CellVersion | None, other: CellVersion | None) -> int:
    """Count the lines that differ by more than a formatter would change."""
    if not one or not other:
        return 0 if one == other else _ABSENT
    if one.text == other.text:
        return int(one.rest != other.rest)
    if likeness(one.plain(""), other.plain(""), SIMILAR) < SIMILAR:
        return _UNLIKE
    lines, others = (re.sub(r"[ \t'\",()]", "", c.text[1]).split("\n") for c in (one, other))
    text, other_text = "".join(lines), "".join(others)
    return 2 + max(sum(x not in other_text for x in lines), sum(x not in text for x in others))


def _whole_cells(version: NotebookVersion, sides: list[tuple[NotebookVersion, Json]]) -> list[Json]:
    """Only a digest of a cell's outputs is kept, so they come from the side that still has them."""
    rests = {
        (cell["id"], side.cells[cell["id"]].rest): cell
        for side, notebook in sides
        for cell in notebook["cells"]
    }
    return [
        {**rests.get((name, cell.rest), cell.plain(name)), "source": cell.text[1]}
        for name, cell in version.cells.items()
    ]
