"""The script of a jupytext pair, as a notebook without outputs or ids.

Jupytext takes a pair's text from the script, so that needs a history of its own.
"""

import os
from contextlib import suppress
from functools import lru_cache
from importlib import import_module
from typing import Any

from ...notebook import versions
from ...notebook.cells import MINOR_WITH_IDS
from ...notebook.files import parse_notebook
from .authorship import with_pair


def notebook_of(contents: Any, os_path: str) -> str | None:
    """Give the `.ipynb` file that this is, or that it is paired with."""
    if os_path.endswith(".ipynb"):
        return os_path
    pair = with_pair(contents, os.path.relpath(os_path, contents.root_dir))
    return next((f"{contents.root_dir}/{name}" for name in pair if name.endswith(".ipynb")), None)


# A save reads the script several times.
@lru_cache(8)
def as_notebook(script: bytes, ending: str) -> bytes:
    """Give nothing if jupytext cannot read it, which it may say by any error."""
    with suppress(Exception):
        notebook = import_module("jupytext").reads(script.decode(), ending)
        return versions.written(notebook | {"nbformat_minor": MINOR_WITH_IDS - 1})
    return b""


def as_script(notebook: bytes, ending: str) -> bytes:
    text: str = import_module("jupytext").writes(parse_notebook(notebook, ""), ending)
    return text.removesuffix("\n").encode() + b"\n"
