"""Reading a collaboration room's shared model, and changing it by the smallest steps."""

from collections.abc import Collection, Iterator
from difflib import SequenceMatcher
from importlib import import_module
from itertools import accumulate
from typing import Any

from ...model import Json
from ...notebook.merge import in_order


def read_cells(document: Any) -> list[Json]:
    """Give the cells with their ids, which the model's own `get` drops from an older format."""
    cells = [_whole_numbers(shared.to_py()) for shared in document.ycells]
    for cell in cells:
        cell.pop("execution_state", None)
    return cells


def read_texts(document: Any) -> list[Json]:
    """Give the cells without their outputs, which can be large."""
    keys = "id", "cell_type", "source"
    return [{key: str(cell[key]) for key in keys} for cell in document.ycells]


def read_metadata(document: Any) -> Json:
    metadata: Json = _whole_numbers(meta_of(document)["metadata"].to_py())
    return metadata


def meta_of(document: Any) -> Any:
    return document.ydoc.get("meta", type=import_module("pycrdt").Map)


def write_cells(document: Any, old: list[Json], new: list[Json], busy: Collection[str]) -> None:
    """Turn the `old` cells into the `new`.

    A cell can be moved only by making it anew, which drops the keys on their way to it. So the
    others move around those that are `busy`.
    """
    was, wanted = ({cell["id"]: cell for cell in cells} for cells in (old, new))
    lasting = [name for name in was if name in wanted and _can_become(was[name], wanted[name])]
    staying = in_order(lasting, [*wanted], lambda name: len(old) if name in busy else 1)
    if old == new:
        return
    heard = _clocks(document.ydoc.get_state())
    with document.ydoc.transaction():
        # By this, tabs tell the room's own changes from other people's, and let undo take them.
        stamp = document.ydoc.get("jupyter_agents", type=import_module("pycrdt").Map)
        # A tab also sees whether the change was made without some of its typing.
        stamp["heard"] = heard
        for place in reversed(range(len(old))):
            name = old[place]["id"]
            if name not in staying or old[place] is not was[name]:
                del document.ycells[place]
        for place, (name, cell) in enumerate(wanted.items()):
            if name not in staying:
                document.ycells.insert(place, document.create_ycell(cell))
            elif cell != was[name]:
                _update(document.ycells[place], was[name], cell)


def write_keys(shared: Any, old: Json, new: Json) -> None:
    for key in old.keys() - new.keys():
        del shared[key]
    for key, value in new.items():
        if old.get(key) != value:
            shared[key] = value


def text_edits(old: str, new: str) -> Iterator[tuple[int, int, str]]:
    """Give each start, end and replacement, the last first. Places count bytes, as pycrdt does."""
    lines, others = old.splitlines(keepends=True), new.splitlines(keepends=True)
    starts = [0, *accumulate(len(line.encode()) for line in lines)]
    for kind, first, last, *theirs in reversed(SequenceMatcher(a=lines, b=others).get_opcodes()):
        if kind == "equal":
            continue
        gone, added = "".join(lines[first:last]), "".join(others[slice(*theirs)])
        head = _common_length(gone, added)
        tail = _common_length(gone[head:][::-1], added[head:][::-1])
        start = starts[first] + len(gone[:head].encode())
        end = starts[first] + len(gone[: len(gone) - tail].encode())
        yield start, end, added[head : len(added) - tail]


def _clocks(state: bytes) -> dict[str, int]:
    """Read a state vector: how far the room has each member's changes, by the member's number."""
    numbers = import_module("pycrdt").Decoder(state)
    count = numbers.read_var_uint()
    return {str(numbers.read_var_uint()): numbers.read_var_uint() for _ in range(count)}


def _common_length(one: str, other: str) -> int:
    differing = (place for place, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _can_become(old: Json, new: Json) -> bool:
    """Tabs read a cell's type and its trust only when it is made."""
    trust = [bool(cell["metadata"].get("trusted")) for cell in (old, new)]
    return old["cell_type"] == new["cell_type"] and trust != [True, False]


def _update(shared: Any, old: Json, new: Json) -> None:
    pycrdt = import_module("pycrdt")
    source = shared["source"]
    for start, end, text in text_edits(old["source"], new["source"]):
        if text:
            source.insert(end, text)
        if end > start:
            del source[start:end]
    write_keys(shared["metadata"], old["metadata"], new["metadata"])
    if old.get("outputs") != new.get("outputs"):
        shared["outputs"].clear()
        for output in new["outputs"]:
            text_field = {"text": pycrdt.Text(output["text"])} if "text" in output else {}
            shared["outputs"].append(pycrdt.Map({**output, **text_field}))
    for key in "execution_count", "attachments":
        if old.get(key) != new.get(key):
            shared[key] = new.get(key)


def _whole_numbers(value: Any) -> Any:
    """The shared model holds every number as a float."""
    match value:
        case float() if value.is_integer():
            return int(value)
        case list():
            return [_whole_numbers(item) for item in value]
        case dict():
            return {key: _whole_numbers(item) for key, item in value.items()}
    return value
