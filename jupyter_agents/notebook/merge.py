"""The three-way merge of an open notebook with its file, by cell id.

`base` is the file as it was last read or written, `mine` is the open notebook, and `theirs` is the
file now. Tabs do the same in `merge.ts`, and one table of cases tests both.
"""

import re
from collections.abc import Callable, Collection, Sequence
from secrets import token_hex

from ..model import Json

# Two sources are versions of one cell if they share this part of their words.
SIMILAR = 0.5


def identify(cells: Sequence[Json], known: Sequence[Json]) -> list[Json]:
    """Give a file's cells the ids of the known cells that they are versions of.

    Older formats have no ids, and a script that rebuilds a notebook makes up new ones.
    """
    ids = {cell.get("id") for cell in cells}
    free = [cell for cell in known if cell["id"] not in ids]
    known_ids = {cell["id"] for cell in known}
    rebuilt = 2 * len(free) > len(known)
    strangers = [
        place
        for place, cell in enumerate(cells)
        if "id" not in cell or (rebuilt and cell["id"] not in known_ids)
    ]
    matches: dict[int, str] = {}
    for enough in 2, SIMILAR:
        for place in strangers:
            if place in matches or not free:
                continue
            scores = [likeness(cells[place], other, enough) for other in free]
            if max(scores) >= enough:
                matches[place] = free.pop(scores.index(max(scores)))["id"]
    result: dict[str, Json] = {}
    for place, cell in enumerate(cells):
        name = matches.get(place) or cell.get("id")
        if not name or name in result:
            name = token_hex(4)
        result[name] = {**cell, "id": name}
    return [*result.values()]


def merge(
    base: Sequence[Json], mine: Sequence[Json], theirs: Sequence[Json]
) -> tuple[list[Json], list[str]]:
    """Give the merged cells, and the ids of those that hold the file's side of a clash."""
    was, here, there = ({cell["id"]: cell for cell in cells} for cells in (base, mine, theirs))
    merged: dict[str, Json] = {}
    copies: dict[str, Json] = {}
    for name in here | there:
        old, my, their = was.get(name), here.get(name), there.get(name)
        if my and their:
            if len({text_of(my), text_of(their), old and text_of(old)}) == 3:
                merged[name], copies[name] = my, _copy(their)
            else:
                merged[name] = _merge_cell(old or my, my, their)
        # A cell that one side deleted stays if the other has written in it.
        elif (only := my or their) and (not old or text_of(old) != text_of(only)):
            merged[name] = only

    unmoved = in_order([name for name in there if name in was], [*was])
    moved = {name for name in there if name in was and name not in unmoved}
    placed = {name for name in there if name in merged and (name not in here or name in moved)}
    order = [name for name in here if name in merged and name not in placed]
    previous = None
    for name in there:
        if name in placed:
            place = order.index(previous) + 1 if previous else 0
            while place < len(order) and order[place] not in there:
                place += 1
            order.insert(place, name)
        if name in merged:
            previous = name
    cells = [cell for name in order for cell in (merged[name], copies.get(name)) if cell]
    return cells, [copy["id"] for copy in copies.values()]


def merge_keys(base: Json, mine: Json, theirs: Json) -> Json:
    """Take their value of each key, unless mine has changed."""
    merged = {
        key: (theirs if mine.get(key) == base.get(key) else mine).get(key) for key in mine | theirs
    }
    return {key: value for key, value in merged.items() if value is not None}


def in_order(
    names: Sequence[str], wanted: Sequence[str], weight: Callable[[str], int] = lambda _: 1
) -> Collection[str]:
    """Give the heaviest choice of `names` that already stand in the wanted order."""
    rank = {name: place for place, name in enumerate(wanted)}
    if [*names] == sorted(names, key=rank.__getitem__):
        return {*names}
    best: list[tuple[int, list[str]]] = []
    for name in names:
        before = (run for run in best if rank[run[1][-1]] < rank[name])
        total, chosen = max(before, key=lambda run: run[0], default=(0, []))
        best.append((total + weight(name), [*chosen, name]))
    return {*max(best, key=lambda run: run[0])[1]}


def text_of(cell: Json) -> tuple[str, str]:
    return cell["cell_type"], cell["source"]


def _result(cell: Json) -> tuple[object, object]:
    return cell.get("outputs"), cell.get("execution_count")


def _copy(cell: Json) -> Json:
    """Leave out the outputs, which would cost the notebook its trust if the file is unsigned."""
    blank: Json = {"outputs": [], "execution_count": None} if cell["cell_type"] == "code" else {}
    return {**cell, **blank, "id": token_hex(4)}


def _merge_cell(base: Json, mine: Json, theirs: Json) -> Json:
    written = theirs if text_of(mine) == text_of(base) else mine
    if mine["cell_type"] != theirs["cell_type"]:
        return written
    cell = {**mine, "source": written["source"]}
    cell["metadata"] = merge_keys(*(side.get("metadata", {}) for side in (base, mine, theirs)))
    if mine["cell_type"] == "code":
        ran = theirs if _result(mine) == _result(base) != _result(theirs) else mine
        cell |= {"outputs": ran.get("outputs", []), "execution_count": ran.get("execution_count")}
        # Trust belongs to the outputs, so it comes from the side that they come from.
        trusting = ran if cell["outputs"] else mine
        cell["metadata"]["trusted"] = bool(trusting.get("metadata", {}).get("trusted"))
    elif files := merge_keys(*(side.get("attachments") or {} for side in (base, mine, theirs))):
        cell["attachments"] = files
    return cell


def likeness(one: Json, other: Json, enough: float) -> float:
    """Give 2 for the same source, or else the part of their words that they share."""
    if text_of(one) == text_of(other):
        return 2
    if enough > 1 or one["cell_type"] != other["cell_type"]:
        return 0
    words, others = ({*re.findall(r"\w+", cell["source"])} for cell in (one, other))
    return 2 * len(words & others) / (len(words) + len(others) or 1)
