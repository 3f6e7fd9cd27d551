"""Offers the person the saves that other programs have written over. See `overwrites.py`."""

import asyncio
from pathlib import Path, PurePosixPath
from typing import Any

from jupyter_core.utils import ensure_async

from ...errors import NotFoundError
from ...model import Json
from ...notebook.files import parse_notebook, write_notebook
from ...notebook.trust import HeldCells
from ...offload import in_thread
from .overwrites import Overwrites


class Recovery:
    """Its notebooks are resolved files."""

    def __init__(self, contents: Any, overwrites: Overwrites) -> None:
        self._contents, self._overwrites = contents, overwrites
        self._naming = asyncio.Lock()

    async def saves(self, notebook: Path) -> list[Json]:
        """The newest comes first."""
        found: list[Json] = []
        for file in self._overwrites.files_of(notebook):
            async with self._overwrites.history_of(file) as kept:
                found += (
                    {
                        "id": one.save.whole.hex(),
                        "time": one.save.ended,
                        "is_news": one.is_loss and not one.is_told,
                    }
                    for one in kept.history.overwritten
                )
        return sorted(found, key=lambda save: -save["time"])

    async def told(self, notebook: Path) -> None:
        for file in self._overwrites.files_of(notebook):
            async with self._overwrites.history_of(file) as kept:
                for one in kept.history.overwritten:
                    one.is_told = True
                await self._overwrites.store(kept.store)

    async def copy(self, notebook: Path, path: str, save: str) -> str:
        """Put a save beside the notebook at `path` under the server's root, and give its path."""
        text = await in_thread(_unpaired, await self._content(notebook, save))
        original = PurePosixPath(path.strip("/"))
        folder, wanted = "/".join(original.parts[:-1]), f"{original.stem}-recovered.ipynb"
        async with self._naming:
            name = await ensure_async(self._contents.increment_filename(wanted, folder))
            copy = str(original.with_name(name))
            # Jupyter may sign what is saved as a notebook, but never a file.
            model = {"type": "file", "format": "text", "content": text}
            await ensure_async(self._contents.save(model, copy))
        # Or the copy's first save would sign what the notebook's would not.
        held, file = HeldCells(self._contents.notary), Path(self._contents.root_dir, copy)
        await in_thread(lambda: held.set(file, held.of(notebook)))
        return copy

    async def _content(self, notebook: Path, save: str) -> bytes:
        for file in self._overwrites.files_of(notebook):
            async with self._overwrites.history_of(file) as kept:
                for one in kept.history.overwritten:
                    if one.save.whole.hex() == save:
                        return await in_thread(kept.history.content, one.save)
        raise NotFoundError("That save is no longer kept.")


def _unpaired(data: bytes) -> str:
    """Or jupytext would give the copy a script of its own."""
    notebook = parse_notebook(data, "")
    notebook["metadata"].pop("jupytext", None)
    return write_notebook(notebook).decode()
