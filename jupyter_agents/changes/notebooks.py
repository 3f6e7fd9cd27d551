"""Comparing notebooks cell by cell. nbdime says which old cell became which new one."""

import json
import re
import time
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from ..model import Json
from .report import Figure, Part

MAX_CELLS = 1000
MAX_FIGURE_CHARACTERS = 4 * 1024 * 1024
# Finding similar cells takes time by the square of their number, and of their length.
SIMILARITY_SECONDS = 3
SIMILARITY_CHARACTERS = 600

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_PICTURES = ("image/png", "image/jpeg", "image/gif")


class _Output(Struct):
    text: str | list[str] = ""
    traceback: list[str] = []
    data: Json = {}


class _Cell(Struct):
    cell_type: str = ""
    source: str | list[str] = ""
    id: str | None = None
    metadata: Json = {}
    outputs: list[_Output] = []


class _Notebook(Struct):
    cells: list[_Cell]
    metadata: Json = {}


class Pair(NamedTuple):
    """A part, and the texts from which its lines are to come."""

    part: Part
    old: str
    new: str


def pair_up(old: str | None, new: str | None) -> list[Pair]:
    """The parts that differ. Raises ValueError, with the reason, if they cannot be found."""
    before, after = _read(old), _read(new)
    pairs: list[Pair] = []
    for i, j in _align(before.cells, after.cells):
        was = _Cell() if i is None else before.cells[i]
        now = _Cell() if j is None else after.cells[j]
        title = f"Cell {j + 1}" if j is not None else f"Former cell {(i or 0) + 1}"
        kind = now.cell_type or was.cell_type
        if i is None or j is None:
            kind += ", added" if i is None else ", deleted"
        elif was.cell_type != kind:
            kind += f", was {was.cell_type}"
        if was.cell_type != now.cell_type or _source(was) != _source(now):
            pairs.append(Pair(Part(f"{title} ({kind})"), _source(was), _source(now)))
        texts, figures = (_outputs(was), _outputs(now)), _changed_figures(was, now)
        if texts[0] != texts[1] or figures:
            pairs.append(Pair(Part(f"{title} output", figures=figures, is_output=True), *texts))
        if i is not None and j is not None:
            pairs += _metadata(f"{title} metadata", was.metadata, now.metadata)
    if old is not None and new is not None:
        pairs += _metadata("Notebook metadata", before.metadata, after.metadata)
    _drop_excess_figures([pair.part for pair in pairs])
    return pairs


def _read(text: str | None) -> _Notebook:
    try:
        notebook = _Notebook([]) if text is None else msgspec.convert(json.loads(text), _Notebook)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"It is not a valid notebook ({error})") from None
    if len(notebook.cells) > MAX_CELLS:
        raise ValueError(f"It has over {MAX_CELLS:,} cells")
    return notebook


def _align(old: list[_Cell], new: list[_Cell]) -> Iterator[tuple[int | None, int | None]]:
    """Each cell's place before and after."""
    # Here, since importing it takes over a second.
    from nbdime.diffing.notebooks import compare_text_approximate
    from nbdime.diffing.snakes import compute_snakes_multilevel

    deadline = time.monotonic() + SIMILARITY_SECONDS

    @cache  # nbdime asks twice, and must get the same answer.
    def alike(x: str, y: str) -> bool:
        return time.monotonic() < deadline and compare_text_approximate(x, y)

    def outline(cells: list[_Cell]) -> list[tuple[str | None, str, str]]:
        return [(c.id, _source(c), _source(c)[:SIMILARITY_CHARACTERS]) for c in cells]

    # The last is tried first, and each earlier one on the cells that are left between.
    tests = [
        lambda x, y: alike(x[2], y[2]),
        lambda x, y: x[1] == y[1],
        lambda x, y: x[0] is not None and x[0] == y[0],
    ]
    i = j = 0
    runs = compute_snakes_multilevel(outline(old), outline(new), tests)
    for next_i, next_j, length in [*runs, (len(old), len(new), 0)]:
        yield from ((gone, None) for gone in range(i, next_i))
        yield from ((None, added) for added in range(j, next_j))
        yield from ((next_i + step, next_j + step) for step in range(length))
        i, j = next_i + length, next_j + length


def _joined(value: Any) -> str:
    return "".join(map(str, value)) if isinstance(value, list) else str(value)


def _ended(text: str) -> str:
    return text.removesuffix("\n") + "\n" if text else ""


def _source(cell: _Cell) -> str:
    return _ended(_joined(cell.source))


def _outputs(cell: _Cell) -> str:
    texts = []
    for output in cell.outputs:
        texts += [_joined(output.text), *output.traceback]
        if output.data and output.data.keys().isdisjoint(_PICTURES):
            texts.append(_joined(output.data.get("text/plain", f"[{', '.join(output.data)}]")))
    return _COLOUR.sub("", "".join(map(_ended, texts)))


def _changed_figures(was: _Cell, now: _Cell) -> list[Figure]:
    def urls(cell: _Cell) -> dict[str, None]:
        return {
            f"data:{kind};base64,{''.join(_joined(output.data[kind]).split())}": None
            for output in cell.outputs
            for kind in _PICTURES
            if kind in output.data
        }

    old, new = urls(was), urls(now)
    return [
        *(Figure("removed", url) for url in old if url not in new),
        *(Figure("added", url) for url in new if url not in old),
    ]


def _drop_excess_figures(parts: list[Part]) -> None:
    room = MAX_FIGURE_CHARACTERS
    for part in parts:
        room -= sum(len(figure.url) for figure in part.figures)
        if room < 0 and part.figures:
            part.title, part.figures = f"{part.title} (its changed figures are left out)", []


def _metadata(title: str, old: Json, new: Json) -> list[Pair]:
    if old == new:
        return []
    was, now = (json.dumps(each, indent=1, sort_keys=True) + "\n" for each in (old, new))
    return [Pair(Part(title, is_output=True), was, now)]
