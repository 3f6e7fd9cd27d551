"""A far session's undo. Its checkpoints are at the far end, and the notebooks of its tools here."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ...errors import AgentsError
from ...offload import in_process, in_thread
from ...protocol.calls import Call
from . import live
from .report import ReadNearNotebooks, Undo, UndoTurn


async def undo(
    call: UndoTurn,
    ask: Callable[[Call[Any]], Awaitable[Any]],
    bound: str | None,
    runtime: Path,
    data_dir: Path,
) -> Undo:
    """`ask` makes a call at the far end, and `bound` is the session's notebook."""
    present: dict[str, bytes | None] = {}
    for notebook in await ask(ReadNearNotebooks(call.turn)) if bound else []:
        # The far end names the paths, and may reach no further than its tools do.
        path = await in_thread(Path(notebook.path).resolve)
        if path.suffix == ".ipynb" and path.is_relative_to(Path(str(bound)).parent):
            present[notebook.path] = await in_process(live.read, path, runtime)

    async def carry_out() -> Undo:
        result: Undo = await ask(replace(call, notebooks=present))
        files = {file.key: file for file in result.files}
        for new in await ask(ReadNearNotebooks(result.turn)) if result.turn and present else []:
            file, old = files[new.key], present[new.path]
            try:
                note = await in_process(
                    live.restore, Path(new.path), old, new.after, runtime, data_dir
                )
                result.notes += filter(None, [note])
                await in_process(live.show, Path(new.path), old, new.after, runtime)
            except AgentsError as error:
                file.action, file.reason = "lost", str(error)
        return result

    # A page that is closed must not stop it halfway.
    return await asyncio.shield(carry_out())
