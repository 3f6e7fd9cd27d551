"""Histories across restarts and renames, at a contents manager with no server around it."""

import asyncio
import json
import os
import shutil
import threading
import time
from unittest.mock import AsyncMock, Mock

import pytest
from jupyter_server.services.contents.largefilemanager import AsyncLargeFileManager
from nbformat.sign import NotebookNotary
from tornado.web import HTTPError

from jupyter_agents.notebook import disk
from jupyter_agents.notebook.history_files import HistoryFile, subjects
from jupyter_agents.notebook.trust import HeldCells
from jupyter_agents.server.documents import lookout
from jupyter_agents.server.documents.attempts import Attempts
from jupyter_agents.server.documents.fences import Fences
from jupyter_agents.server.documents.overwrites import Overwrites
from jupyter_agents.server.documents.recovery import Recovery
from jupyter_agents.server.documents.renames import Rename
from jupyter_agents.server.documents.saving import Saves
from tests.documents.test_history import file_of, text_of
from tests.support.waiting import until

pytestmark = pytest.mark.fast
FIRST, MINE, THEIRS, BOTH = "a:x b:y", "a:x+1 b:y", "a:x b:z", "a:x+1 b:z"


class Served:
    def __init__(self, root, data):
        self.root, self.data = root, data
        notary = NotebookNotary(data_dir=str(data.parent), db_file=":memory:")
        self.contents = AsyncLargeFileManager(root_dir=str(root), notary=notary)
        attempts = Attempts(Fences(root, data))
        self.overwrites = Overwrites(self.contents, data, attempts.check_history, AsyncMock())
        self.saves = Saves(self.contents, root, attempts, self.overwrites)
        self.overwrites.lookout.start()

    async def save(self, path, *texts):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        for text in texts:
            model = {"type": "notebook", "content": json.loads(file_of(text))}
            await self.contents.save(model, path)

    def overwrite(self, path, text=THEIRS):
        (self.root / path).write_bytes(file_of(text))

    async def comes_to_hold(self, path, text=BOTH):
        def held():
            return text_of(disk.read_whole(self.root / path))

        await until(held, lambda found: found == text)

    async def kept(self, path):
        return await Recovery(self.contents, self.overwrites).saves(self.root / path)


@pytest.fixture
async def start(tmp_path, monkeypatch):
    """Each call stops the last server, and starts another on the same data folder."""
    monkeypatch.setattr(lookout, "LOOK_SECONDS", 0.01)
    monkeypatch.setattr(lookout, "SETTLE_SECONDS", 0)
    servers = []

    def start(root="root"):
        for served in servers:
            served.overwrites.lookout.stop()
        (tmp_path / root).mkdir(exist_ok=True)
        servers.append(Served(tmp_path / root, tmp_path / "data"))
        return servers[-1]

    yield start
    servers[-1].overwrites.lookout.stop()


async def test_a_new_server_reads_only_its_own_notebooks_that_have_changed(start, monkeypatch):
    monkeypatch.setattr(lookout, "LATEST", 1)
    await (other := start("other")).save("n.ipynb", FIRST, MINE)
    served = start()
    for name in "later", "same", "meanwhile":
        await served.save(f"{name}.ipynb", FIRST, MINE, MINE)
    served = start()
    served.contents.get = get = AsyncMock(wraps=served.contents.get)
    other.overwrite("n.ipynb")
    served.overwrite("meanwhile.ipynb")
    await served.comes_to_hold("meanwhile.ipynb")
    served.overwrite("later.ipynb")
    await served.comes_to_hold("later.ipynb")
    assert {call.args[0] for call in get.call_args_list} == {"meanwhile.ipynb", "later.ipynb"}


async def test_a_notebook_behind_a_link_is_watched(start, tmp_path):
    (tmp_path / "scratch").mkdir()
    ((served := start()).root / "link").symlink_to(tmp_path / "scratch")
    await served.save("link/n.ipynb", FIRST, MINE)
    (served := start()).overwrite("link/n.ipynb")
    await served.comes_to_hold("link/n.ipynb")


async def test_a_hung_mount_holds_up_no_other(start, monkeypatch):
    served, look, has_hung, is_back = start(), lookout._seen, threading.Event(), threading.Event()
    for name in "hung.ipynb", "n.ipynb":
        await served.save(name, FIRST, MINE)
    (hung := HistoryFile(served.data, served.root / "hung.ipynb")).load()
    hung.subject = hung.subject._replace(device=hung.subject.device + 1)
    hung.store()

    def hang(file):
        if file.name == "hung.ipynb":
            has_hung.set()
            is_back.wait()
        return look(file)

    served = start()
    monkeypatch.setattr(lookout, "_seen", hang)
    try:
        await until(has_hung.is_set)
        served.overwrite("n.ipynb")
        await served.comes_to_hold("n.ipynb")
    finally:
        is_back.set()


async def test_a_write_that_is_found_a_week_later_is_merged(start, monkeypatch):
    await (served := start()).save("n.ipynb", FIRST, MINE)
    (served := start()).overwrite("n.ipynb")
    os.utime(served.root / "n.ipynb", (0, (now := time.time()) + 2 * 86400))
    monkeypatch.setattr("jupyter_agents.notebook.origins.time", Mock(time=lambda: now + 9 * 86400))
    await served.comes_to_hold("n.ipynb")


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize(
    ("old", "new", "path"),
    [("a/b/n.ipynb", "m.ipynb", "m.ipynb"), ("a", "z", "z/b/n.ipynb")],
)
async def test_a_history_and_its_kept_saves_follow_a_rename(start, old, new, path, restarts):
    await (served := start()).save("a/b/n.ipynb", FIRST, "a:lost b:y")
    served.overwrite("a/b/n.ipynb", FIRST)
    await served.contents.get("a/b/n.ipynb")
    await served.save("a/b/n.ipynb", MINE)
    served = start() if restarts else served
    await served.contents.rename(old, new)
    served = start() if restarts else served
    served.overwrite(path)
    await served.comes_to_hold(path)
    assert any(save["is_news"] for save in await served.kept(path))
    assert not await served.kept("a/b/n.ipynb")
    assert [one.notebook for one, _ in subjects(served.data)] == [served.root / path]


def test_a_history_does_not_leave_a_file_that_is_still_there(tmp_path):
    """That is how it looks if a link has taken the folder's place since the rename."""
    (outside := tmp_path / "outside").mkdir()
    (outside / "a.ipynb").touch()
    (tmp_path / "inner").symlink_to(outside)
    assert not Rename(tmp_path / "inner/a.ipynb", tmp_path / "b.ipynb").moved_files(tmp_path, [])


async def test_a_save_that_is_begun_again_logs_no_error(start, monkeypatch):
    await (served := start()).save("n.ipynb", FIRST)
    monkeypatch.setattr(served.contents.log, "error", error := Mock())
    writes = [lambda: served.overwrite("n.ipynb")]
    served.contents.register_pre_save_hook(lambda **_: writes and writes.pop()())

    async def change():
        notebook = (await served.contents.get("n.ipynb"))["content"]
        notebook.cells[0].source = "x+1"
        await served.contents.save({"type": "notebook", "content": notebook}, "n.ipynb")

    await served.saves.in_turn("n.ipynb", change)
    await served.comes_to_hold("n.ipynb")
    assert not error.called


async def test_a_write_that_lands_on_our_save_is_merged(start):
    """The program had emptied the file just before we wrote, and fills it afterwards."""
    await (served := start()).save("n.ipynb", FIRST, MINE)
    with (served.root / "n.ipynb").open("r+b") as file:
        file.write(file_of(THEIRS))
    await served.contents.get("n.ipynb")
    await served.comes_to_hold("n.ipynb")


@pytest.mark.parametrize(
    ("leases", "seconds", "is_put_back"), [(False, 1, True), (False, 60, False), (True, 1, False)]
)
async def test_only_a_file_that_our_save_may_have_garbled_is_put_back(
    start, monkeypatch, leases, seconds, is_put_back
):
    monkeypatch.setattr(disk, "has_leases", lambda _: leases)
    await (served := start()).save("n.ipynb", FIRST, MINE)
    saved = (file := served.root / "n.ipynb").stat().st_mtime
    file.write_bytes(garbled := file.read_bytes() + b'"the end of theirs"]}')
    os.utime(file, (0, saved + seconds))
    for _ in range(2):
        [read] = await asyncio.gather(served.contents.get("n.ipynb"), return_exceptions=True)
        assert isinstance(read, dict if is_put_back else HTTPError)
    assert (served.root / f"n.ipynb{'.invalid' * is_put_back}").read_bytes() == garbled


@pytest.mark.parametrize(
    ("old", "new", "path"),
    [("a/b/n.ipynb", "m.ipynb", "m.ipynb"), ("a", "z", "z/b/n.ipynb"), ("ab", "z", "a/b/n.ipynb")],
)
async def test_a_rename_does_not_free_held_cells(start, old, new, path):
    await (served := start()).save("a/b/n.ipynb", FIRST)
    (served.root / "ab").mkdir()
    (held := HeldCells(served.contents.notary)).set(served.root / "a/b/n.ipynb", {"gone"})
    await served.contents.rename(old, new)
    assert held.of(served.root / path) == {"gone"}
    assert held.of(served.root / "a/b/n.ipynb") == ({"gone"} if path == "a/b/n.ipynb" else set())


@pytest.mark.parametrize("how", [shutil.copy, shutil.move])
async def test_another_notebook_that_was_saved_here_is_meant_as_it_is(start, how):
    await (served := start()).save("n.ipynb", FIRST, MINE)
    await served.save("copy.ipynb", FIRST, THEIRS)
    served.overwrites.lookout.stop()
    how(served.root / "copy.ipynb", served.root / "n.ipynb")
    await (served := start()).contents.get("n.ipynb")
    assert text_of((served.root / "n.ipynb").read_bytes()) == THEIRS
    assert [save["is_news"] for save in await served.kept("n.ipynb")] == [True]
