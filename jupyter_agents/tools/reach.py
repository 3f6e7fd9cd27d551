"""Which notebooks a session's tools may work in. Reading needs no approval, so not in all."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from .. import linkless
from ..errors import InvalidError
from ..notebook.files import configured_formats, parse_notebook
from ..notebook.orders import Place


def folders_of(place: Place) -> list[Path]:
    """A sandboxed agent gets the bound notebook, but not that notebook's neighbours."""
    folders = [place.cwd, place.notebook and not place.sandbox and Path(place.notebook).parent]
    return [*dict.fromkeys(Path(folder).resolve() for folder in folders if folder)]


def is_within_reach(place: Place, path: Path) -> bool:
    """`path` is resolved."""
    if place.sandbox and str(path) == place.notebook:
        return True
    hidden = (Path(place.cwd or "/", name).resolve() for name in place.hidden)
    is_inside = any(map(path.is_relative_to, folders_of(place)))
    return is_inside and not any(map(path.is_relative_to, hidden))


def check_for_sandbox(place: Place, notebook: Path) -> None:
    """Refuse a notebook through which Jupyter would read or write outside the project. Blocks."""
    if not is_within_reach(place, notebook):
        raise InvalidError(f"The bound notebook now leads to {notebook}, outside the sandbox.")
    if place.cwd and not notebook.is_relative_to(place.cwd):
        return  # The agent cannot have put anything beside it.
    for companion in _companions(notebook):
        real = companion.resolve()
        if not (is_within_reach(place, real) if place.cwd else real == companion):
            raise InvalidError(
                f"{notebook} cannot be used from the sandbox: Jupyter would also use {real}."
            )


def _companions(notebook: Path) -> list[Path]:
    """List the files that Jupyter and jupytext touch as they open or save a notebook."""
    checkpoint = notebook.parent / ".ipynb_checkpoints" / f"{notebook.stem}-checkpoint.ipynb"
    files = [checkpoint, notebook.with_name(f".~{notebook.name}")]
    if not (find_spec("jupytext") and notebook.is_file()):
        return files
    metadata = parse_notebook(linkless.read(notebook), str(notebook)).get("metadata", {})
    own = metadata.get("jupytext", {}).get("formats")
    for formats in filter(None, [own, configured_formats(notebook)]):
        paired = import_module("jupytext.paired_paths").paired_paths(
            str(notebook), "ipynb", formats
        )
        files += [Path(path) for path, _ in paired]
    return files + [file.with_name(f".~{file.name}") for file in files[2:]]
