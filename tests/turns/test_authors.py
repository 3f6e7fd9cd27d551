"""An undo takes back the agent's part of a turn, and spares the person's."""

import json
from contextlib import contextmanager

import msgspec
import pytest

from jupyter_agents.changes.turns import listing, near, past
from jupyter_agents.changes.turns.notes import Notes, Save
from jupyter_agents.changes.turns.report import UndoRequest, UndoTurn
from jupyter_agents.changes.turns.undo import undo
from jupyter_agents.notebook.cells import changed
from jupyter_agents.notebook.document import (
    DeleteChange,
    EditChange,
    InsertChange,
    MoveChange,
    OutputsChange,
)
from jupyter_agents.notebook.edits import CellEdit, changes_between, edit_of
from jupyter_agents.notebook.files import FileDocument
from tests.turns.project import Project, actions, notebook, sources

pytestmark = pytest.mark.fast

NAME = "n.ipynb"


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path.resolve())


@contextmanager
def in_jupyter(project, *names):
    save = Save([project.place.data_dir], [project.path / name for name in names])
    yield
    save.end(True)


def change_for(order, cells):
    """`a=2` edits or adds a cell, `a=` deletes it, and `a<b` moves it before another."""
    if "<" in order:
        return MoveChange(cell=order[0], before=order[2:] or None)
    name, source = order.split("=")
    if (old := next((cell["source"] for cell in cells if cell["id"] == name), None)) is None:
        return InsertChange(cell=name, source=source)
    if not source:
        return DeleteChange(cell=name, expected=old)
    return EditChange(cell=name, expected=old, source=source)


def play(project, script, path=None, inode=None):
    """Each word is an author and an order: the `person`, our `tool`, or the agent's `shell`."""
    document = FileDocument(path := path or project.path / NAME)
    for author, order in (word.split(":") for word in script.split()):
        change = change_for(order, cells := document.read().cells)
        with in_jupyter(project, *[path] * (author != "shell")):
            document.apply([change])
        if author == "tool":
            note(project, edit_of(str(path), inode or path.stat().st_ino, cells, change))


def note(project, edit):
    Notes(project.place.ledger).add_edits(msgspec.json.encode([edit]))


def cells_in(path):
    return " ".join(f"{name}={source}" for name, source in sources(path.read_text()).items())


CASES = [
    ("tool:a=2 person:b=mine", "a=1 b=mine c=1", None),
    ("person:b=mine tool:a=2 person:d=mine tool:e=2 tool:c=", "a=1 b=mine d=mine c=1", None),
    ("person:a=mine tool:a=2", "a=mine b=1 c=1", None),
    ("tool:a=2 person:a=mine tool:b=2", "a=mine b=1 c=1", "left alone: cell 1"),
    ("tool:a=2 person:a=mine tool:a=3", "a=mine b=1 c=1", None),
    ("tool:c<a tool:d=2 tool:d=3 person:b=mine", "a=1 b=mine c=1", None),
    ("shell:a=2 person:b=mine", "a=1 b=mine c=1", None),
    ("shell:a=2 person:b=mine shell:c=2", "a=1 b=mine c=1", None),
    ("shell:a=2 tool:a=3 shell:a=4 tool:b=2", "a=1 b=1 c=1", None),
    ("tool:a=2 person:c=mine shell:a=3", "a=1 b=1 c=mine", None),
    ("shell:a=2 person:a=mine shell:b=2", "a=mine b=1 c=1", "You wrote in the same place"),
]


@pytest.mark.parametrize(("script", "left", "reason"), CASES, ids=[case[0] for case in CASES])
async def test_typing_during_a_turn_outlasts_its_undo(project, script, left, reason):
    project.commit({NAME: notebook(a="1", b="1", c="1")})
    await project.begin()
    play(project, script)
    turn, after = await project.end(), project.text(NAME)
    result = await project.undo(turn.id)
    assert cells_in(project.path / NAME) == left
    assert reason in result.files[0].reason if reason else not result.files[0].reason
    await project.undo(result.turn)
    assert project.text(NAME) == after


async def test_outputs_that_were_not_saved_before_the_turn_come_back(project):
    project.commit({NAME: notebook(a="1")})
    await project.begin()
    outputs = [{"output_type": "stream", "name": "stdout", "text": "hours"}]
    with in_jupyter(project, NAME):
        document = FileDocument(project.path / NAME)
        document.apply([OutputsChange(cell="a", expected="1", outputs=outputs)])
    play(project, "tool:a=2")
    await project.undo((await project.end()).id)
    assert [(cell["source"], cell["outputs"]) for cell in document.read().cells] == [("1", outputs)]


async def test_a_notebook_without_ids_gets_its_bytes_back(project):
    content = json.loads(notebook(a="one", b="two")) | {"nbformat_minor": 4}
    for cell in content["cells"]:
        del cell["id"]
    project.commit({NAME: (before := json.dumps(content))})
    await project.begin()
    play(project, "tool:cell-2=three tool:new=four")
    await project.undo((await project.end()).id)
    assert project.text(NAME) == before


async def test_files_that_the_person_saves_are_not_the_turns(project):
    lines = "".join(f"line {n}\n" for n in range(20))
    project.commit({"mine": "1", "both": lines, "renamed": "1"})
    first = await project.turn({})
    await project.begin()
    project.write({"both": (lines := lines.replace("line 1\n", "agent\n"))})
    with in_jupyter(project, "mine", "both", "renamed", "new"):
        project.write({"mine": "2", "both": f"{lines}mine\n", "renamed": None, "new": "1"})
    turn = await project.end()
    assert actions(await project.undo(turn.id)) == {"both": "merge"}
    assert "agent" not in project.text("both") and project.text("both").endswith("mine\n")

    project.git("worktree", "add", "../fork")
    await past.lay_out(project.place, int(first.id), fork := project.root / "fork")
    assert (fork / "mine").read_text() == "1" and not (fork / "new").exists()


@pytest.mark.parametrize("typed", [False, True])
async def test_a_notebook_that_the_tools_made_goes_unless_it_was_typed_in(project, typed):
    path = project.path / NAME
    await project.begin()
    with in_jupyter(project, NAME):
        FileDocument(path).create("python3")
    note(project, CellEdit(path=str(path), inode=path.stat().st_ino))
    play(project, "tool:a=1" + " person:b=mine" * typed)
    result = await project.undo((await project.end()).id)
    assert (actions(result), path.exists()) == ({NAME: "clash" if typed else "delete"}, typed)


async def test_a_notebook_on_another_machine_is_undone_by_its_edits(project):
    project.commit({"a": "1"})
    project.place = project.place._replace(is_far=True)
    (path := project.root / NAME).write_text(notebook(a="1", b="1", c="1"))
    await project.begin()
    play(project, "tool:a=2 tool:b= person:c=mine tool:d=2", path, inode=-1)
    turn = await project.end()
    (file,) = (await listing.changes_in(project.place, turn.id, None)).files
    assert (file.added, file.removed) == (2, 2)

    async def ask(call):
        if isinstance(call, UndoTurn):
            return await undo(project.place, call, 0, project.runtime)
        return await listing.near_notebooks(project.place, call.turn)

    call, elsewhere = UndoTurn(turn.id, UndoRequest()), str(project.path / NAME)
    assert not (await near.undo(call, ask, elsewhere, project.runtime, project.place.data_dir)).turn
    await near.undo(call, ask, str(path), project.runtime, project.place.data_dir)
    assert cells_in(path) == "a=1 b=1 c=mine"


def test_the_changes_between_two_lists_of_cells():
    present = json.loads(notebook(a="1", b="1", c="1", d="1"))["cells"]
    wanted = json.loads(notebook(d="1", e="2", a="2", c="1"))["cells"]
    wanted[1] |= {"metadata": {"tags": ["kept"]}, "execution_count": 3}
    assert changed(present, changes_between(present, wanted)) == wanted
