"""Tells the turns that are open what the person does to files, so that an undo spares it."""

import inspect
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from pathlib import Path
from typing import Any

from ...changes.turns.notes import Save
from ...offload import in_thread

# The contents manager's methods that change files, and their arguments that name those.
_METHODS = {"save": ["path"], "rename_file": ["old_path", "new_path"], "delete_file": ["path"]}


def note_saves(contents: Any, root: Path, data_dir: Path) -> None:
    # A far end that has our home keeps its sessions in `far`.
    stores = [data_dir, data_dir / "far"]

    def noting(method: Callable[..., Any], names: list[str]) -> Callable[..., Any]:
        def begin(*args: Any, **options: Any) -> Save:
            given = inspect.signature(method).bind(*args, **options).arguments
            paths = [given.get(name, "").strip("/") for name in names]
            return Save(stores, [root / one for path in paths for one in with_pair(contents, path)])

        async def awaiting(*args: Any, **options: Any) -> Any:
            save, is_done = await in_thread(begin, *args, **options), False
            try:
                result, is_done = await method(*args, **options), True
                return result
            finally:
                await in_thread(save.end, is_done)

        def blocking(*args: Any, **options: Any) -> Any:
            save, is_done = begin(*args, **options), False
            try:
                result, is_done = method(*args, **options), True
                return result
            finally:
                save.end(is_done)

        return wraps(method)(awaiting if inspect.iscoroutinefunction(method) else blocking)

    for name, arguments in _METHODS.items():
        setattr(contents, name, noting(getattr(contents, name), arguments))


def with_pair(contents: Any, path: str, like: str = "") -> list[str]:
    """Jupytext writes all the files of a pair at once. `like` is the name after a rename."""
    if formats := getattr(contents, "paired_notebooks", {}).get(like or path):
        pair = import_module("jupytext.paired_paths").paired_paths(path, *formats)
        return [name.strip("/") for name, _ in pair]
    return [path]
