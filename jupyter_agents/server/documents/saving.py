"""Makes the contents manager safe for a notebook that has several writers.

Its public methods are wrapped here, so that they take turns, and its private ones in `steps.py`.

A save may also carry two fields of ours, which tabs send through Jupyter's own route:

- `base_hash`: the save fails with 409 unless the file still has this hash.
- `untrusted`: the notebook stays unsigned, even if no untrusted output is left in it.

A notebook that is read may likewise carry `saved_drafts`.
"""

import inspect
from contextlib import suppress
from pathlib import Path
from typing import Any, Required, TypedDict

import msgspec
from tornado.web import HTTPError

from ...model import Json
from ...offload import in_thread
from .attempts import Attempts
from .authorship import with_pair
from .holding import Holder
from .overwrites import Overwrites
from .renames import Rename
from .steps import FileSteps, uses_plain_files


class _Cell(TypedDict, total=False):
    id: str
    cell_type: Required[str]
    metadata: Json
    outputs: list[Json]


class _Notebook(msgspec.Struct):
    cells: list[_Cell]


class Saves:
    def __init__(
        self, contents: Any, root: Path, attempts: Attempts, overwrites: Overwrites
    ) -> None:
        self._contents, self._root, self._overwrites = contents, root, overwrites
        self._attempts, self.in_turn = attempts, attempts.take
        # By notebook, the ids of the sleeping tabs' drafts that an agent's change has saved.
        self.saved_drafts: dict[str, list[str]] = {}
        self.holder = Holder(contents.notary, root)
        self._get, self._save, self._rename = contents.get, contents.save, contents.rename
        # Nothing of this server's can come between the steps of a manager that blocks.
        if inspect.iscoroutinefunction(contents.save):
            contents.get, contents.save = self._get_in_turn, self._save_in_turn
            contents.rename = self._rename_with_all
            self._delete, contents.delete = contents.delete, self._delete_on_purpose
            self._sign, contents.check_and_sign = contents.check_and_sign, self._sign_if_allowed
        if uses_plain_files(type(contents)):
            FileSteps(contents, attempts, overwrites)
            self._restore_checkpoint = contents.restore_checkpoint
            contents.restore_checkpoint = self._restore_on_purpose

    async def _get_in_turn(self, path: str, *args: Any, **options: Any) -> Any:
        if not path.endswith(".ipynb"):
            return await self._get(path, *args, **options)

        async def get() -> Any:
            model = await self._get(path, *args, **options)
            if cells := _cells_of(model):
                await self.holder.on_read(path.strip("/"), cells)
                if drafts := self.saved_drafts.get(path.strip("/")):
                    model["saved_drafts"] = drafts
            return model

        return await self.in_turn(path, get)

    async def _save_in_turn(self, model: Json, path: str = "", *args: Any, **options: Any) -> Any:
        if model.get("type") != "notebook":
            await self._forget(path)
            return await self._save(model, path, *args, **options)
        base_hash, untrusted = model.pop("base_hash", None), model.pop("untrusted", False)

        async def save() -> Any:
            if base_hash and (await self._version(path))["hash"] != base_hash:
                raise HTTPError(409, "The notebook has changed since it was read.")
            is_held = await self.holder.on_save(path.strip("/"), _cells_of(model))
            if attempt := self._attempts.attempt:
                attempt.may_sign = not (untrusted or is_held)
            saved = await self._save(model, path, *args, **options)
            return saved | await self._version(path) if base_hash else saved

        return await self.in_turn(path, save)

    def _sign_if_allowed(self, notebook: Json, *args: Any, **options: Any) -> None:
        if (attempt := self._attempts.attempt) and not attempt.may_sign:
            self._contents.notary.check_cells(notebook)  # This takes the marks off the cells.
        else:
            self._sign(notebook, *args, **options)

    async def _rename_with_all(self, old_path: str, new_path: str) -> None:
        await self._rename(old_path, new_path)
        if (old := old_path.strip("/")) == (new := new_path.strip("/")):
            return
        names = [(old, new)]
        # Jupytext may remember a pair of the new name that this file has nothing to do with.
        with suppress(ValueError):
            olds, news = (with_pair(self._contents, path, like=new) for path in (old, new))
            names = [*zip(olds, news, strict=True)]
        await self._overwrites.on_rename([Rename(self._root / a, self._root / b) for a, b in names])
        for before, after in names:
            await self.holder.on_rename(before, after)

    async def _delete_on_purpose(self, path: str) -> None:
        await self._delete(path)
        await self._forget(path)

    async def _restore_on_purpose(self, checkpoint_id: str, path: str) -> None:
        async def restore() -> None:
            await self._forget(path)
            await self._restore_checkpoint(checkpoint_id, path)

        await self.in_turn(path, restore)

    async def _forget(self, path: str) -> None:
        """What the person puts in a notebook's place, as by an upload, is meant as it is."""
        with suppress(OSError, RuntimeError, ValueError):
            await self._overwrites.forget(await in_thread((self._root / path.strip("/")).resolve))

    async def _version(self, path: str) -> Json:
        model = await self._get(path, content=False, type="notebook", require_hash=True)
        return {key: model[key] for key in ("hash", "hash_algorithm", "last_modified")}


def _cells_of(model: Json) -> list[Json]:
    """Give none for a model that is not a sound notebook, which is Jupyter's to deal with."""
    try:
        return [dict(cell) for cell in msgspec.convert(model["content"], _Notebook).cells]
    except (KeyError, msgspec.ValidationError):
        return []
