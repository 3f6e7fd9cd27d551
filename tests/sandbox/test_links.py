"""A link that is swapped in after a path was checked is not followed."""

import pytest

from jupyter_agents import linkless
from jupyter_agents.changes.turns import live, writing
from jupyter_agents.changes.turns.scanning import contents_of
from jupyter_agents.errors import ConflictError
from jupyter_agents.notebook import disk
from jupyter_agents.notebook.files import FileDocument
from jupyter_agents.notebook.orders import Place
from jupyter_agents.sandbox.sweep import Sweep
from jupyter_agents.tools.target import Target
from tests.sandbox.attempts import put, swap

pytestmark = pytest.mark.fast

USES = {
    "read a notebook": lambda path: FileDocument(path).read(),
    "create a notebook": lambda path: FileDocument(path.with_name("new.ipynb")).create(),
    "copy for undo": contents_of,
    "read for a far undo": lambda path: live.read(path, path.parent),
    "write for undo": lambda path: writing.write(path, b"changed", 0o100644),
    "make a folder for undo": lambda path: writing.write(path.parent / "a/b", b"", 0o100644),
    "remove for undo": lambda path: writing.remove(path, path.parents[1]),
}


@pytest.mark.parametrize("use", USES)
def test_a_folder_that_has_become_a_link_leads_nowhere(use, tmp_path):
    outside = put(tmp_path / "outside/a.ipynb")
    (tmp_path / "inner").symlink_to(outside.parent)
    with pytest.raises(NotADirectoryError):
        USES[use](tmp_path / "inner/a.ipynb")
    assert [*outside.parent.iterdir()] == [outside] and outside.read_text() == "secret"


def test_no_backup_is_made_behind_a_folder_that_was_swapped_once_the_file_was_open(tmp_path):
    def opener(name, flags):
        descriptor = linkless.opener(name, flags)
        swap(path.parent, outside.parent)
        return descriptor

    outside, path = put(tmp_path / "outside/.~a.ipynb"), put(tmp_path / "inner/a.ipynb", "old")
    with pytest.raises(OSError):
        disk.replace(path, b"old", b"new", path.with_name(outside.name), opener)
    assert outside.read_text() == "secret"


def test_the_sweep_changes_nothing_behind_a_folder_that_was_swapped_as_it_looked(tmp_path):
    class Overtaken(Sweep):
        def _visit(self, folder, entries):
            if folder.name == "inner":
                folder.rename(folder.with_name("moved"))
                folder.symlink_to(outside.parent)
            super()._visit(folder, entries)

    outside = put(tmp_path / "outside/.mcp.json")
    put(tmp_path / "project/inner/.mcp.json")
    Overtaken(str(tmp_path / "project"), [".mcp.json"], [], {}).run()
    assert (tmp_path / "project/inner").is_symlink() and outside.exists()


def test_a_call_that_is_under_way_follows_no_new_link(tmp_path):
    path = tmp_path / "a.ipynb"
    folders = dict.fromkeys(["cwd", "runtime_root", "data_dir"], str(tmp_path))
    place = Place(session="mine", sandbox=True, **folders)
    target = Target(place, path.name, None)
    document = target.document
    path.symlink_to(put(tmp_path / "other.ipynb"))
    with pytest.raises(OSError, match="symbolic links"):
        document.read()
    with pytest.raises(ConflictError, match="through a link"):
        target.document.read()
