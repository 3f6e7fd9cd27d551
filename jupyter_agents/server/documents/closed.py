"""A notebook with no room and no tab that is awake, so the contents manager holds it.

That way jupytext and save hooks apply.
"""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from jupyter_core.utils import ensure_async

from ...errors import ConflictError, NotFoundError
from ...model import Json
from ...notebook.cells import give_ids, only_progress, still_to_do
from ...notebook.document import Applied, Change, OutputsChange, Snapshot
from ...notebook.files import empty_notebook, with_changes
from ...notebook.trust import is_trusted, with_trust
from ...offload import in_thread
from .drafts import TabDraft
from .saving import Saves
from .steps import read_file

_ONLY_IN_THE_TAB = (
    "That cell has unsaved work in the user's tab, which is asleep, and autosave is off. It can be"
    " changed when the user is back."
)


class ClosedNotebook:
    def __init__(
        self, contents: Any, saves: Saves, path: str, file: Path, draft: TabDraft | None
    ) -> None:
        """`draft` is the unsaved work of a tab that is asleep."""
        self._contents = contents
        self._saves = saves
        self._path = path
        self._file = file
        self._draft = draft

    async def read(self) -> Snapshot:
        notebook = (await self._saves.in_turn(self._path, self._load))[0]["content"]
        return Snapshot(cells=await self._shown(notebook), metadata=notebook["metadata"])

    async def apply(self, changes: Sequence[Change], held: Collection[str]) -> Applied:
        if only_progress(changes):
            return Applied()
        has_tried = False

        async def change() -> None:
            nonlocal has_tried
            model, trusted = await self._load()
            if not model["writable"]:
                raise ConflictError(f"{self._file} is read-only.")
            saved, shown = model["content"], await self._shown(model["content"])
            trusted = trusted and is_trusted(shown, held)
            # The write that overtook our last try may have begun from it.
            to_do = still_to_do(shown, changes) if has_tried else changes
            after = await self._changed(saved | {"cells": shown}, to_do)
            if (draft := self._draft) and not draft.autosaves:
                try:
                    after = await self._changed(saved, to_do)
                except (ConflictError, NotFoundError):
                    raise ConflictError(_ONLY_IN_THE_TAB) from None
            ran = [change.cell for change in changes if isinstance(change, OutputsChange)]
            after["cells"] = with_trust(after["cells"], trusted, ran)
            has_tried = True
            await self._saves.holder.on_change(self._path, to_do)
            await self._save(after, untrusted=not trusted)
            if draft and draft.autosaves and not self._is_saved(draft):
                self._saves.saved_drafts.setdefault(self._path, []).append(draft.id)
            # A contents manager that blocks is not wrapped, and has signed it.
            if not trusted:
                self._contents.notary.unsign(await read_file(self._file))

        await self._saves.in_turn(self._path, change)
        return Applied()

    async def create(self, kernelspec: Json) -> None:
        async def make() -> None:
            if await in_thread(self._file.exists):
                raise ConflictError(f"{self._file} already exists.")
            if not await in_thread(self._file.parent.is_dir):
                raise NotFoundError(f"There is no folder {self._file.parent}.")
            await self._save(empty_notebook(kernelspec))

        await self._saves.in_turn(self._path, make)

    async def _shown(self, saved: Json) -> list[Json]:
        if not self._draft or self._is_saved(self._draft):
            return [*saved["cells"]]
        return await in_thread(self._draft.merged_with, saved["cells"])

    def _is_saved(self, draft: TabDraft) -> bool:
        return draft.id in self._saves.saved_drafts.get(self._path, ())

    async def _changed(self, notebook: Json, changes: Sequence[Change]) -> Any:
        return await in_thread(with_changes, notebook, changes, str(self._file))

    async def _load(self) -> tuple[Json, bool]:
        """Give the contents model, with ids that last, and whether the notebook is trusted."""
        try:
            written = await read_file(self._file)
        except FileNotFoundError:
            raise NotFoundError(f"The notebook {self._file} is gone.") from None
        model = await ensure_async(self._contents.get(self._path, content=True, type="notebook"))
        cells = model["content"]["cells"]
        # Both nbformat and jupytext make up ids, which differ at each reading.
        lasting = {cell.get("id") for cell in written["cells"]}
        for cell in cells:
            if cell.get("id") not in lasting:
                cell.pop("id", None)
        give_ids(cells)
        marks = [cell["metadata"].get("trusted") for cell in cells if cell["cell_type"] == "code"]
        return model, any(marks) if marks else self._contents.notary.check_signature(written)

    async def _save(self, notebook: Json, untrusted: bool = False) -> None:
        model = {"type": "notebook", "format": "json", "content": notebook, "untrusted": untrusted}
        await ensure_async(self._contents.save(model, self._path))
