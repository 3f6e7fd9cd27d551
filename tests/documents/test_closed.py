"""A notebook that no tab shows: in a server's contents manager, or with no server at all."""

import asyncio
import json
import os
import resource
import stat

import pytest

from jupyter_agents.errors import AgentsError, ConflictError, InvalidError, NotFoundError
from jupyter_agents.notebook.document import (
    DeleteChange,
    EditChange,
    InsertChange,
    MoveChange,
    NoServerError,
    OutputsChange,
)
from jupyter_agents.notebook.opening import list_notebooks, open_document
from tests.documents.notebooks import HTML, Notebook, printed
from tests.sandbox.attempts import put, sandboxed, swap
from tests.support.server import fetch
from tests.support.waiting import until


@pytest.fixture(params=["a server", "no server"])
def home(request, monkeypatch):
    """The sandbox of a user who has a server running, and then of one who has none."""
    if request.param == "a server":
        return request.getfixturevalue("plain").sandbox
    sandbox = request.getfixturevalue("sandbox")
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(sandbox.home / ".local/share/jupyter"))
    return sandbox


def contents(server, method, name, body=None):
    return fetch(method, f"{server.url}api/contents/{name}", body, server.headers)


async def test_changes_are_made_in_order_or_not_at_all(home):
    notebook = Notebook(home, a={"source": "a", "outputs": [printed("old")]}, b="b", c="c")
    await notebook.apply(
        EditChange(cell="a", expected="a", source="# A", cell_type="markdown"),
        InsertChange(cell="n", source="n", before="b"),
        OutputsChange(cell="n", expected="n", outputs=[printed("out")], count=3),
        MoveChange(cell="b"),
        DeleteChange(cell="c", expected="c"),
    )
    first, new, _ = notebook.saved().cells
    assert notebook.sources() == ["# A", "n", "b"] and first.cell_type == "markdown"
    assert (new.outputs[0].text, new.execution_count) == ("out", 3)
    with pytest.raises(ConflictError, match=r"It now holds:\nb$"):
        await notebook.apply(MoveChange(cell="a"), DeleteChange(cell="b", expected="stale"))
    assert notebook.sources() == ["# A", "n", "b"]


@pytest.mark.parametrize("signed", [True, False])
async def test_trust_is_kept_and_never_granted(home, signed):
    notebook = Notebook(home, a={"source": "a", "outputs": [HTML]}, b="b")
    if signed:
        notebook.sign()
    await notebook.apply(
        InsertChange(cell="n", source="n"), OutputsChange(cell="n", expected="n", outputs=[HTML])
    )
    assert notebook.is_signed() == signed
    await notebook.apply(
        DeleteChange(cell="a", expected="a"), EditChange(cell="n", expected="n", source="m")
    )
    assert notebook.is_signed() == signed


async def test_cells_with_no_ids_get_lasting_ones(home):
    notebook = Notebook(home, a="a", b="b")
    content = json.loads(notebook.path.read_text()) | {"nbformat_minor": 2}
    content["cells"] = [{k: v for k, v in cell.items() if k != "id"} for cell in content["cells"]]
    notebook.path.write_text(json.dumps(content))
    await notebook.apply(
        InsertChange(cell="n", source="n", before=(await notebook.read()).cells[0]["id"])
    )
    assert [cell.id for cell in notebook.saved().cells] == ["n", "cell-1", "cell-2"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"nbformat": 3, "worksheets": []}, "old notebook format 3"),
        ({"nbformat": 5}, "format 5"),
        ({"nbformat_minor": 99}, "format 4.99"),
        ({"surplus": 1}, "would not be a valid notebook"),
        ({"cells": 7}, "is not a notebook"),
    ],
)
async def test_what_we_cannot_write_is_left_alone(home, change, message):
    notebook = Notebook(home, a="a")
    notebook.path.write_text(text := json.dumps(json.loads(notebook.path.read_text()) | change))
    with pytest.raises(InvalidError, match=message):
        await notebook.apply(InsertChange(source="new"))
    assert notebook.path.read_text() == text


async def test_making_and_listing_notebooks(home):
    (folder := home.work / "made").mkdir()
    document = open_document(folder / "new.ipynb", home.runtime)
    with pytest.raises(NotFoundError, match="is gone"):
        document.read()
    document.create("python3")
    assert document.read().metadata["kernelspec"]["name"] == "python3"
    with pytest.raises(ConflictError, match="already exists"):
        document.create()
    assert str(folder / "new.ipynb") in [one.path for one in list_notebooks(folder, home.runtime)]


async def test_edits_at_once_all_last(home):
    notebook = Notebook(home, a="a")
    await asyncio.gather(*(notebook.apply(InsertChange(source=str(n))) for n in range(8)))
    assert sorted(notebook.sources()) == [*"01234567a"]


async def test_a_page_that_loads_never_meets_half_a_notebook(plain):
    notebook = Notebook(plain.sandbox, **{f"c{n}": "x" * 2000 for n in range(200)})

    async def insert():
        for number in range(5):
            await notebook.apply(InsertChange(source=str(number)))

    inserting = asyncio.create_task(insert())
    while not inserting.done():
        assert (await asyncio.to_thread(contents, plain, "GET", notebook.name)).status == 200
    await inserting
    assert notebook.sources()[200:] == [*"01234"]


async def test_a_tabs_save_fails_if_the_file_has_changed(plain):
    notebook = Notebook(plain.sandbox, a="a")
    read = contents(plain, "GET", f"{notebook.name}?hash=1").json
    save = {"type": "notebook", "content": read["content"], "base_hash": read["hash"]}
    await notebook.edit("a", "a", "edited")
    assert contents(plain, "PUT", notebook.name, save).status == 409
    assert notebook.sources() == ["edited"]


async def test_a_server_starts_and_restarts_the_kernel(plain):
    notebook = Notebook(plain.sandbox, a="a")
    document = notebook.document
    assert document.kernel() is None
    with pytest.raises(ConflictError, match="has no kernel"):
        document.restart_kernel()
    first, second = await asyncio.gather(*(asyncio.to_thread(document.start_kernel) for _ in "12"))
    assert first == second == document.kernel()
    [before] = plain.sandbox.running(first)
    document.restart_kernel()
    await until(lambda: {*plain.sandbox.running(first)} - {before})
    [session] = fetch("GET", f"{plain.url}api/sessions", headers=plain.headers).json
    fetch("DELETE", f"{plain.url}api/sessions/{session['id']}", headers=plain.headers)
    assert session["path"] == notebook.name


async def test_the_servers_socket_is_private(plain):
    [socket] = await until(lambda: [*plain.sandbox.runtime.glob(".servers/[!.]*")])
    for path in socket, socket.parent, plain.sandbox.runtime:
        assert not stat.S_IMODE(path.stat().st_mode) & 0o077


async def test_a_jupytext_pair_stays_in_step(jupytext):
    notebook = Notebook(jupytext.sandbox, a="rate = 1", b="print(rate)")
    notebook.rewrite(
        lambda content: content.metadata.update(jupytext={"formats": "ipynb,py:percent"})
    )
    await notebook.edit("a", "rate = 1", "rate = 2")
    script = notebook.path.with_suffix(".py")
    assert "rate = 2" in script.read_text()

    script.write_text(f"{script.read_text()}\n# %%\nadded = 1\n")
    added = (await notebook.read()).cells[-1]
    await notebook.edit(added["id"], "added = 1", "added = 2")
    assert "added = 2" in script.read_text() and notebook.sources()[-1] == "added = 2"
    assert contents(jupytext, "GET", notebook.name).status == 200


async def test_with_no_server_a_pair_is_refused_and_no_kernel_starts(sandbox):
    notebook = Notebook(sandbox, a="a")
    notebook.rewrite(lambda content: content.metadata.update(jupytext={"formats": "ipynb,py"}))
    with pytest.raises(AgentsError, match="jupytext pairs it"):
        await notebook.edit("a", "a", "b")
    with pytest.raises(NoServerError):
        notebook.document.start_kernel()


@pytest.mark.parametrize("home", ["no server"], indirect=True)
def test_the_file_is_written_in_place_or_left_as_it_was(home):
    notebook = Notebook(home, a="a")
    os.link(notebook.path, link := home.root / "link")
    notebook.document.apply([InsertChange(source="b")])
    assert link.samefile(notebook.path)

    before, limits = notebook.path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            notebook.document.apply([InsertChange(source="x" * 200_000)])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert notebook.path.read_bytes() == before and [*home.work.iterdir()] == [notebook.path]


async def test_a_write_in_the_instant_before_our_save_is_kept(plain):
    notebook = Notebook(plain.sandbox, a="a", b="b")
    notebook.at_next_save("b", "theirs")
    await notebook.apply(InsertChange(source="ours"))
    assert notebook.sources() == ["a", "theirs", "ours"]


async def test_a_write_to_a_pairs_script_in_that_instant_is_kept(jupytext):
    notebook = Notebook(jupytext.sandbox, a="rate = 1", b="total = 1")
    notebook.rewrite(
        lambda content: content.metadata.update(jupytext={"formats": "ipynb,py:percent"})
    )
    await notebook.edit("a", "rate = 1", "rate = 2")
    notebook.at_next_save("total = 1", "total = 5", script := notebook.path.with_suffix(".py"))
    await notebook.edit("a", "rate = 2", "rate = 3")
    assert "rate = 3" in script.read_text() and "total = 5" in script.read_text()


async def test_a_save_does_not_sign_what_an_agent_has_cleared(plain):
    notebook = Notebook(plain.sandbox, a={"source": "a", "outputs": [HTML]}, b="b")
    await notebook.apply(DeleteChange(cell="a", expected="a"))
    assert contents(plain, "PATCH", notebook.name, {"path": f"new-{notebook.name}"}).status == 200
    notebook.follow_rename(f"new-{notebook.name}")
    model = contents(plain, "GET", notebook.name).json
    assert contents(plain, "PUT", notebook.name, model).status == 200
    assert not notebook.is_signed()

    model["content"]["cells"][0]["metadata"]["trusted"] = True  # As Trust Notebook does.
    contents(plain, "PUT", notebook.name, model)
    assert notebook.is_signed()


async def test_beside_a_sandbox_a_pair_stays_in_the_project(jupytext):
    def pair(formats):
        notebook.rewrite(lambda content: content.metadata.update(jupytext={"formats": formats}))

    home = jupytext.sandbox
    notebook = Notebook(home, a="rate = 1")
    (project := home.work / "project").mkdir()
    notebook.path.rename(project / notebook.name)
    notebook.path = project / notebook.name
    notebook.follow_rename(notebook.name)
    outside = put(home.work / "other" / notebook.path.with_suffix(".py").name)
    with sandboxed(home.data, project):
        pair("ipynb,scripts//py:percent")
        await notebook.edit("a", "rate = 1", "rate = 2")
        script = project / "scripts" / outside.name
        assert "rate = 2" in script.read_text()

        swap(script, outside)
        for formats in "ipynb,scripts//py:percent", "project///ipynb,other///py:percent":
            pair(formats)
            with pytest.raises(ConflictError, match="sandboxed agent's reach"):
                await notebook.read()
    assert outside.read_text() == "secret"
