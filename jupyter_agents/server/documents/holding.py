"""Decides which cells are held, from the notebooks that pass through the server.

See `notebook/trust.py`.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...model import Json
from ...notebook.document import Change, MoveChange
from ...notebook.trust import NAMELESS, HeldCells, exposed, still_held
from ...offload import in_thread


class Holder:
    def __init__(self, notary: Any, root: Path) -> None:
        self._store = HeldCells(notary)
        self._root = root
        # The cells with untrusted outputs, as each notebook was last read or saved.
        self._exposed: dict[str, set[str]] = {}

    async def on_read(self, path: str, cells: Sequence[Json]) -> None:
        """Outputs that are gone since we last saw the file were removed by another program."""
        now, before = exposed(cells), self._exposed.get(path, set())
        self._exposed[path] = now
        await in_thread(self._update, path, before - now, cells)

    def knows(self, path: str) -> bool:
        return path in self._exposed

    async def on_change(self, path: str, changes: Sequence[Change]) -> set[str]:
        """An agent is about to make these changes. Give all the cells that are held."""
        touched = {change.cell for change in changes if not isinstance(change, MoveChange)}
        cleared = self._exposed.get(path, set()) & {*touched, NAMELESS}
        return await in_thread(self._update, path, cleared, [])

    async def on_save(self, path: str, cells: Sequence[Json]) -> bool:
        """Say whether the notebook must stay unsigned."""
        self._exposed[path] = exposed(cells)
        return bool(await in_thread(self._update, path, set(), cells))

    async def on_rename(self, old: str, new: str) -> None:
        for path in [path for path in self._exposed if f"{path}/".startswith(f"{old}/")]:
            self._exposed[new + path.removeprefix(old)] = self._exposed.pop(path)
        await in_thread(self._store.follow, self._root / old, self._root / new)

    def _update(self, path: str, more: set[str], cells: Sequence[Json]) -> set[str]:
        before = self._store.of(self._root / path)
        if (held := still_held(before | more, cells)) != before:
            self._store.set(self._root / path, held)
        return held
