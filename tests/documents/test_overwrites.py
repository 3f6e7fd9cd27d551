"""A slow program writes its older copy over the person's saves. `test_history` has the cases."""

import shutil
from contextlib import closing

import pytest
from playwright.async_api import expect

from jupyter_agents.changes.turns import live
from jupyter_agents.notebook.history_files import HistoryFile
from tests.documents.notebooks import HTML, Notebook
from tests.documents.test_closed import contents
from tests.documents.test_undo import Study
from tests.support.lab import kernel_is_idle
from tests.support.waiting import until

COMMAND = "jupyter-agents:open-overwritten"


async def test_typing_outlasts_a_slow_program(person):
    notebook = Notebook(person.server.sandbox, a="a", b={"source": "b", "outputs": [HTML]}, c="c=1")
    notebook.sign()
    await person.open(notebook)
    copy = notebook.saved()
    await person.type(" mine", "a")
    await person.type("+2", "c")
    await person.save()
    await until(notebook.sources, lambda saved: saved == ["a mine", "b", "c=1+2"])
    await person.type(" more", "a")

    copy.cells[1].source, copy.cells[2].source = "theirs", "c = 1"
    notebook.rewrite(lambda content: content.update(copy))
    await notebook.read()
    merged = ["a mine more", "theirs", "c=1+2", "c = 1"]
    await person.sees(*merged)
    await expect(person.cells.nth(3)).to_have_attribute("data-agent-mark", "clash")
    await expect(person.cells.nth(2)).to_have_attribute("data-agent-mark", "restored")
    await person.save()
    await until(notebook.sources, lambda saved: saved == merged)
    await until(notebook.is_signed)


def save(server, notebook, cell, source):
    content = contents(server, "GET", notebook.name).json["content"]
    content["cells"][cell]["source"] = source
    contents(server, "PUT", notebook.name, {"type": "notebook", "content": content})


@pytest.mark.parametrize("way", ["a program", "git", "a checkpoint", "an upload", "an undo"])
async def test_only_a_version_that_is_put_back_on_purpose_drops_saves(plain, tmp_path, way):
    """The server has never seen that version, so it looks like a program's copy."""
    study = Study(plain, tmp_path)
    notebook, old = study.notebook, study.notebook.path.read_bytes()
    if way == "git":
        study.project.commit({"n.ipynb": old.decode()})
    elif way == "a checkpoint":
        (folder := notebook.path.with_name(".ipynb_checkpoints")).mkdir()
        (folder / "n-checkpoint.ipynb").write_bytes(old)
    notebook.rewrite(lambda content: content.cells[2].update(source="show()"))
    save(plain, notebook, 0, "load(mine)")

    if way == "git":
        study.project.git("checkout", "n.ipynb")
    elif way == "a checkpoint":
        contents(plain, "POST", f"{notebook.name}/checkpoints/checkpoint", {})
    elif way == "an upload":
        upload = {"type": "file", "format": "text", "content": old.decode()}
        contents(plain, "PUT", notebook.name, upload)
    elif way == "an undo":
        live.restore(
            notebook.path,
            notebook.path.read_bytes(),
            old,
            plain.sandbox.runtime,
            plain.sandbox.data,
        )
    else:
        notebook.path.write_bytes(old)
    wanted = ["load(mine)" if way == "a program" else "load()", "fit()", "plot()"]
    assert [cell["source"] for cell in (await notebook.read()).cells] == wanted
    assert notebook.sources() == wanted
    # Only git drops a save without the server's knowledge. It is kept, but is no news.
    kept = HistoryFile(plain.sandbox.data, notebook.path.resolve()).load().overwritten
    assert [one.is_loss for one in kept] == [False] * (way == "git")


@pytest.mark.parametrize("method", ["PATCH", "DELETE"])
def test_a_new_notebook_under_a_name_that_was_given_up_overwrites_nothing(plain, method):
    notebook = Notebook(plain.sandbox, a="a")
    save(plain, notebook, 0, "mine")
    assert contents(plain, method, notebook.name, {"path": f"old-{notebook.name}"}).status < 300
    Notebook(plain.sandbox, z="new").path.rename(notebook.path)
    assert contents(plain, "GET", notebook.name).status == 200
    assert not HistoryFile(plain.sandbox.data, notebook.path.resolve()).load().overwritten


async def recover(server, notebook):
    """Ask for the one save that is news, as a tab does, and give the copy."""
    with closing(await server.socket("_/documents")) as tab:
        await tab.send({"type": "opened", "paths": [notebook.name]})
        assert (await tab.next("opened"))["marks"]["a"] == "replaced"
        [lost] = (await tab.next("overwritten"))["saves"]
        assert lost["is_news"]
        await tab.send({"type": "recover", "path": notebook.name, "save": lost["id"]})
        (copy := Notebook(server.sandbox, a="")).follow_rename(
            (await tab.next("recovered"))["copy"]
        )
    return copy


async def test_a_copy_is_as_untrusted_as_its_notebook(plain):
    notebook = Notebook(plain.sandbox, a="a", b={"source": "b", "outputs": [HTML]})
    await notebook.edit("b", "b", "its outputs are gone")
    old = notebook.path.read_bytes()
    save(plain, notebook, 0, "mine")
    notebook.path.write_bytes(old)
    await notebook.read()
    copy = await recover(plain, notebook)
    save(plain, copy, 0, "mine too")
    assert copy.sources()[0] == "mine too" and not copy.is_signed()


async def test_a_save_outlasts_a_slow_program_and_its_pod(server):
    notebook = Notebook(server.sandbox, a="a", b="b")
    copy = notebook.saved()
    save(server, notebook, 0, "a mine")
    server.kill()
    shutil.rmtree(server.sandbox.runtime)
    copy.cells[1].source = "theirs"
    notebook.rewrite(lambda content: content.update(copy))
    server.start()
    await until(notebook.sources, lambda saved: saved == ["a mine", "theirs"])


async def test_an_older_copy_of_a_pairs_script_loses_no_save(jupytext):
    notebook = Notebook(jupytext.sandbox, a="rate = 1", b="total = 1", c="last = 1")
    notebook.rewrite(lambda n: n.metadata.update(jupytext={"formats": "ipynb,py:percent"}))
    save(jupytext, notebook, 2, "last = 2")
    copy = (script := notebook.path.with_suffix(".py")).read_text()
    save(jupytext, notebook, 0, "rate = 2")
    saved = script.read_text()
    contents(jupytext, "PATCH", notebook.name, {"path": (name := f"new-{notebook.name}")})
    notebook.follow_rename(name)
    script = notebook.path.with_suffix(".py")

    async def after(text):
        script.write_text(text)
        return [cell["source"] for cell in (await notebook.read()).cells]

    slow = "total = 1", "total = 5"
    assert await after(copy.replace(*slow)) == ["rate = 2", "total = 5", "last = 2"]
    assert script.read_text() == saved.replace(*slow)

    assert await after(copy) == ["rate = 1", "total = 1", "last = 2"]
    recovered = (await recover(jupytext, notebook)).saved()
    assert recovered.cells[0].source == "rate = 2" and "jupytext" not in recovered.metadata


async def test_a_save_that_a_closed_notebook_has_lost_is_offered_once(person):
    server, page = person.server, person.page
    notebook = Notebook(server.sandbox, a="rate = 1", b={"source": "b", "outputs": [HTML]})
    old = notebook.path.read_bytes()
    save(server, notebook, 0, "rate = 1\nmine = 2")
    notebook.path.write_bytes(old)
    files = {*server.sandbox.work.glob("*.ipynb")}

    await person.open(notebook)
    notice = page.locator(".Toastify__toast", has_text=notebook.name)
    await expect(notice).to_contain_text("Another program removed text that you saved")
    await expect(person.cells.first).to_have_attribute("data-agent-mark", "replaced")
    assert {*server.sandbox.work.glob("*.ipynb")} == files
    await person.lab.photograph("overwritten-notice")
    # Each of the two servers tries one of the two ways.
    if await person.ask("panel.model.collaborative"):
        await person.lab.run(COMMAND)
    else:
        await notice.get_by_role("button", name="Open That Save").click()
    await person.sees("rate = 1\nmine = 2", "b")
    await expect(notice).to_have_count(0)
    await kernel_is_idle(page)
    assert notebook.sources() == ["rate = 1", "b"]
    copy = Notebook(server.sandbox, a="")
    copy.follow_rename(notebook.name.replace(".ipynb", "-recovered.ipynb"))
    assert copy.saved().cells[1].outputs == [HTML] and not copy.is_signed()

    await person.finish()
    await person.open(notebook)
    await until(lambda: person.ask(f"jupyterapp.commands.isEnabled('{COMMAND}')"))
    await expect(notice).to_have_count(0)
