"""Reading and restoring a notebook as the person sees it. Everything here blocks."""

from contextlib import suppress
from pathlib import Path

from ... import linkless
from ...errors import AgentsError, ConflictError, InvalidError
from ...model import Json
from ...notebook.cells import give_ids
from ...notebook.edits import changes_between
from ...notebook.files import is_paired, parse_notebook
from ...notebook.merge import identify
from ...notebook.opening import open_document, tell_undoing, tell_undone
from . import merging, writing

UNSAVED = "An open notebook stays unsaved, because it has other unsaved work and autosave is off."


def unsaved(path: Path, runtime: Path) -> bytes | None:
    """Give what a save would write, if the notebook is open with work that its file lacks."""
    with suppress(AgentsError, OSError):
        if (document := open_document(path, runtime, resolve=False)).is_open():
            shown, file = document.read(), linkless.read(path)
            data = merging.written(parse_notebook(file, path.name), shown.cells)
            return None if merging.has_same_work(data, file) else data
    return None


def read(path: Path, runtime: Path) -> bytes | None:
    with suppress(FileNotFoundError):
        return unsaved(path, runtime) or linkless.read(path)
    return None


def has_pair(path: Path, data: bytes) -> bool:
    """Only a save through Jupyter gives a jupytext script the notebook's merged cells."""
    with suppress(InvalidError):
        return is_paired(path, parse_notebook(data, path.name))
    return False


def restore(
    path: Path, present: bytes | None, wanted: bytes | None, runtime: Path, data_dir: Path
) -> str | None:
    """`present` is what `read` gave. It gives a sentence if the notebook stays unsaved."""
    file = linkless.read(path) if path.exists() else None
    if present and wanted and (file != present or has_pair(path, present)):
        old, new = (parse_notebook(data, path.name)["cells"] for data in (present, wanted))
        give_ids(old)
        changes = changes_between(old, identify(new, old))
        document = open_document(path, runtime, resolve=False)
        return UNSAVED if changes and document.apply(changes).unsaved else None
    if file != present and not (file and present and merging.has_same_work(file, present)):
        raise ConflictError("It has just changed again.")
    if wanted is None:
        linkless.unlink(path)
    else:
        write(path, wanted, path.stat().st_mode if file else 0o100644, runtime, data_dir)
    return None


def write(path: Path, data: bytes, mode: int, runtime: Path, data_dir: Path) -> None:
    """A server would put the later saves back into a notebook, unless it is told."""
    with suppress(AgentsError, OSError):
        tell_undoing(path, runtime, data_dir)
    writing.write(path, data, mode)


def show(path: Path, old: bytes | None, new: bytes | None, runtime: Path) -> None:
    """Have Jupyter show an undo at once. The person asked for it, so its cells are not marked."""
    with suppress(AgentsError, OSError):
        before: Json = parse_notebook(old, path.name) if old else {"cells": []}
        after: Json = parse_notebook(new, path.name) if new else {"cells": []}
        was = {cell.get("id"): (cell["source"], cell.get("outputs")) for cell in before["cells"]}
        cells = [
            cell.get("id", "")
            for cell in after["cells"]
            if was.get(cell.get("id")) != (cell["source"], cell.get("outputs"))
        ]
        tell_undone(path, cells if all(cells) else None, runtime)
