"""Jupyter's contents manager uses no file outside, at whichever of its steps a link comes in."""

import json
from contextlib import suppress
from itertools import count
from unittest.mock import AsyncMock

import pytest
from jupyter_server.services.contents.largefilemanager import AsyncLargeFileManager
from nbformat.sign import NotebookNotary
from nbformat.v4 import new_code_cell, new_notebook
from tornado.web import HTTPError

from jupyter_agents.errors import AgentsError
from jupyter_agents.notebook import disk
from jupyter_agents.notebook.document import InsertChange
from jupyter_agents.server.documents.attempts import Attempts
from jupyter_agents.server.documents.closed import ClosedNotebook
from jupyter_agents.server.documents.fences import Fence, Fences
from jupyter_agents.server.documents.overwrites import Overwrites
from jupyter_agents.server.documents.saving import Saves
from tests.sandbox.attempts import put, sandboxed, swap

pytestmark = pytest.mark.fast

PATH = "project/inner/a.ipynb"
CHECKPOINT = ".ipynb_checkpoints/a-checkpoint.ipynb"


@pytest.fixture(autouse=True)
def no_flushing(monkeypatch):
    # Hundreds of saves need not wait for the disk.
    monkeypatch.setattr("os.fsync", lambda _: None)


def holding(source):
    return json.dumps(new_notebook(cells=[new_code_cell(source)]))


def files_in(folder):
    return {path: path.read_text() for path in folder.rglob("*") if path.is_file()}


class Served:
    def __init__(self, root):
        self.file, self.outside = put(root / PATH, holding("mine")), root / "outside"
        for name in "a.ipynb", ".~a.ipynb":
            put(self.outside / name, holding("secret"))
        notary = NotebookNotary(data_dir=str(root), db_file=":memory:")
        self.contents = AsyncLargeFileManager(root_dir=str(root), notary=notary)
        self.fences = Fences(root, root)
        attempts = Attempts(self.fences)
        overwrites = Overwrites(self.contents, root, attempts.check_history, AsyncMock())
        saves = Saves(self.contents, root, attempts, overwrites)
        self.closed = ClosedNotebook(self.contents, saves, PATH, self.file, None)

    def save(self, path=PATH):
        return self.contents.save({"type": "notebook", "content": json.loads(holding("new"))}, path)

    async def create(self):
        self.file.unlink()
        await self.closed.create({"name": "python3", "display_name": "Python"})

    async def open_broken(self):
        self.file.write_text("[]")
        return await self.contents.get(PATH)


USES = {
    "read": lambda served: served.closed.read(),
    "change": lambda served: served.closed.apply([InsertChange(source="new")], []),
    "create": Served.create,
    "load in a tab": lambda served: served.contents.get(PATH, require_hash=True),
    "load a broken one": Served.open_broken,
    "save from a tab": Served.save,
    "checkpoint": lambda served: served.contents.create_checkpoint(PATH),
}
SWAPS = {
    "a.ipynb": "a.ipynb",
    "": "",
    ".~a.ipynb": "a.ipynb",
    CHECKPOINT: "new.ipynb",
}


async def swapping_at(step, use, name, root, patch):
    """Swap just after Jupyter has named a file, or we have checked one. Say if that step came."""
    served, steps = Served(root), count()
    before = files_in(served.outside)

    def then_swap(call):
        def swapping(*args, **options):
            result = call(*args, **options)
            if next(steps) == step:
                swap(served.file.parent / name, served.outside / SWAPS[name])
            return result

        return swapping

    for owner in served.contents, served.contents.checkpoints:
        patch.setattr(owner, "_get_os_path", then_swap(owner._get_os_path))
    patch.setattr(Fence, "place_of", then_swap(Fence.place_of))
    with sandboxed(root, root / "project"):
        served.fences.around(PATH, served.file)
        with suppress(HTTPError, AgentsError, OSError):
            assert "secret" not in str(await USES[use](served))
    assert files_in(served.outside) == before
    kept = [path for path in root.glob("project/**/*") if path.resolve() == path and path.is_file()]
    assert not any("secret" in path.read_text() for path in kept)
    return next(steps) > step


@pytest.mark.parametrize("use", USES)
async def test_a_link_leads_nowhere_at_any_step(use, tmp_path, monkeypatch):
    for number, name in enumerate(SWAPS):
        for step in count():
            with monkeypatch.context() as patch:
                if not await swapping_at(step, use, name, tmp_path / f"{number}-{step}", patch):
                    break
        assert step > 1


async def test_another_notebooks_history_is_not_merged_in(tmp_path, monkeypatch):
    def read_then_swap(*args):
        data = read(*args)
        swap(served.file, other)
        return data

    served, read = Served(tmp_path), disk.read_whole
    other = served.outside / "a.ipynb"
    monkeypatch.setattr(disk, "read_whole", read_then_swap)
    monkeypatch.setattr(Overwrites, "_take", merging := AsyncMock())
    with sandboxed(tmp_path, tmp_path / "project"), pytest.raises(HTTPError):
        await served.contents.get(PATH)
    assert not merging.called


async def test_the_persons_own_notebooks_are_saved_as_ever(tmp_path):
    served, project = Served(tmp_path), tmp_path / "project"
    (project / "shared").symlink_to(served.outside)
    (project / "private").mkdir()
    with sandboxed(tmp_path, project, "private"):
        for folder in "inner", "shared", "private":
            await served.save(path := f"project/{folder}/a.ipynb")
            assert (await served.contents.get(path))["content"].cells[0].source == "new"
            assert '"new"' in (project / folder / CHECKPOINT).read_text()

        # The tools do not get what a tab has read through the link.
        (project / "shared").unlink()
        with pytest.raises(HTTPError, match="opened as another file"):
            served.fences.around(path := "project/shared/a.ipynb", tmp_path / path)

        swap(served.file, served.outside / "a.ipynb")
        with pytest.raises(HTTPError, match="until the agent's session has stopped"):
            await served.save()
    await served.save()


@pytest.mark.parametrize(
    ("other", "before_a_call", "after_one"),
    [
        ("project/scripts/a.py", True, True),
        ("pyproject.toml", True, True),
        ("scripts/a.py", True, False),
        ("project/../scripts/a.py", False, False),
        ("project/private/a.py", False, False),
        ("project/inner/linked.py", False, False),
    ],
)
def test_which_files_jupytext_may_use(tmp_path, other, before_a_call, after_one):
    served = Served(tmp_path)
    swap(served.file.with_name("linked.py"), put(tmp_path / "project/private/key"))
    with sandboxed(tmp_path, tmp_path / "project", "private"):
        for checked, is_allowed in (None, before_a_call), (served.file, after_one):
            place = None
            with suppress(HTTPError):
                place = served.fences.around(PATH, checked).place_of(tmp_path / other)
            assert bool(place) == is_allowed
