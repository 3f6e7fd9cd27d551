"""A notebook that is open in JupyterLab, without collaboration and with it."""

import asyncio
import json

import nbformat
import pytest
from playwright.async_api import expect

from jupyter_agents.errors import ConflictError, NotFoundError
from jupyter_agents.notebook.document import (
    DeleteChange,
    EditChange,
    InsertChange,
    MoveChange,
    OutputsChange,
)
from tests.documents.notebooks import HTML, Notebook, printed
from tests.support.lab import MIME_TYPE
from tests.support.waiting import until

only_rooms = pytest.mark.parametrize("served", ["collaboration"], indirect=True)
only_plain = pytest.mark.parametrize("served", ["plain"], indirect=True)


async def opened(person, signed=False, kernel=False, **cells):
    notebook = Notebook(person.server.sandbox, **cells)
    if signed:
        notebook.sign()
    await person.open(notebook, kernel=kernel)
    return notebook


async def is_saved(notebook, *sources):
    await until(notebook.sources, lambda saved: saved == [*sources])


def set_source(place, source):
    return lambda content: content.cells[place].update(source=source)


async def test_the_agent_reads_what_is_on_screen(person):
    notebook = await opened(person, kernel=True, a="rows = [4, 5]")
    await person.go_to("a")
    await person.page.keyboard.press("Alt+Enter")
    await expect(person.cells.nth(1).locator(".cm-content")).to_be_focused()
    await person.type("rows; 1 / 0")
    await person.page.keyboard.press("Control+Enter")
    await expect(person.cells.nth(1)).to_contain_text("ZeroDivisionError")
    await person.cells.nth(1).locator(".cm-content").dblclick(position={"x": 15, "y": 12})

    read = await notebook.read()
    new = read.cells[1]
    assert (new["source"], new["outputs"][0]["ename"]) == ("rows; 1 / 0", "ZeroDivisionError")
    assert (read.open, read.active, read.selection) == (True, new["id"], "rows")
    await notebook.edit(new["id"], "rows; 1 / 0", "rows")
    await is_saved(notebook, "rows = [4, 5]", "rows")


async def test_the_cursor_stays_through_an_edit_and_a_move_of_its_cell(person):
    notebook = await opened(person, a="one = 1\ntwo = 2", b="b", c="c")
    await person.go_to("a")
    await person.page.keyboard.press("ArrowUp")
    await notebook.edit("a", "one = 1\ntwo = 2", "# 😀\nuno = 1\ntwo = 22")
    await person.type("0")
    await notebook.apply(
        MoveChange(cell="a"),
        InsertChange(source="new", before="b"),
        DeleteChange(cell="c", expected="c"),
    )
    await person.type("9")
    await person.sees("new", "b", "# 😀\nuno = 109\ntwo = 22")


async def test_undo_takes_back_the_agents_edit_alone(person):
    notebook = await opened(person, a={"source": "x", "outputs": [printed("hours of work")]})
    await person.type(" = 1", "a")
    await notebook.edit("a", "x = 1", "y = 1")
    await expect(person.cells.first).not_to_contain_text("hours of work")
    await person.page.keyboard.press("Control+z")
    await person.sees("x = 1")
    await expect(person.cells.first).to_contain_text("hours of work")

    await notebook.apply(InsertChange(source="b"))
    await notebook.apply(DeleteChange(cell="a", expected="x = 1"))
    await person.lab.run("notebook:undo-cell-action")
    await person.sees("x = 1", "b")


@only_plain
async def test_the_view_stays_while_cells_above_it_change(person):
    notebook = await opened(person, **{f"c{n}": f"cell_{n}\n\n" for n in range(40)})
    await person.ask("panel.content.scrollToItem(30, 'center')")
    cell = person.cells.filter(has_text="cell_30")
    await cell.locator(".cm-content").click()

    async def top():
        """Give it once it has stopped moving."""
        frames = "new Promise(r => { let n = 20; const f = () => n-- ? requestAnimationFrame(f) : r(); f(); })"  # noqa: E501
        await person.page.evaluate(frames)
        return (await cell.bounding_box())["y"]

    before = await top()
    await notebook.apply(
        InsertChange(source="new\n" * 12, before="c29"),
        InsertChange(source="far\n" * 30, before="c1"),
        EditChange(cell="c28", expected="cell_28\n\n", source="short"),
    )
    assert await top() == pytest.approx(before, abs=2)


@only_plain
async def test_a_stale_change_is_refused_whole(person):
    notebook = await opened(person, a="x")
    await person.type(" = 1", "a")
    with pytest.raises(ConflictError, match=r"It now holds:\nx = 1$"):
        await notebook.apply(
            InsertChange(source="new"), EditChange(cell="a", expected="x", source="y")
        )
    with pytest.raises(NotFoundError, match="no cell with the id 'b'"):
        await notebook.apply(MoveChange(cell="a", before="b"))
    assert await person.sources() == ["x = 1"]


async def test_outputs_stream_into_the_cell(person):
    notebook = await opened(person, kernel=True, a="train()")
    prompt = person.cells.first.locator(".jp-InputPrompt")
    for text in "1\n", "1\n2\n":
        await notebook.apply(
            OutputsChange(cell="a", expected="train()", outputs=[printed(text)], running=True)
        )
        await expect(person.cells.first.locator(".jp-OutputArea-output")).to_have_text([text])
    await expect(prompt).to_have_text("[*]:")
    await notebook.apply(
        OutputsChange(cell="a", expected="train()", outputs=[printed("3"), HTML], count=7)
    )
    await expect(prompt).to_have_text("[7]:")
    await expect(person.cells.first.locator(".jp-OutputArea-output")).to_have_text(["3", "rich"])
    await until(notebook.path.read_text, lambda saved: "rich" in saved)


@only_plain
async def test_the_persons_run_goes_on_through_moves(person):
    hold = "import os, time\nwhile not os.path.exists('go'): time.sleep(0.05)\nprint('released')"
    notebook = await opened(person, kernel=True, a=hold, b="b", c="c")
    await person.go_to("a")
    await person.page.keyboard.press("Control+Enter")
    await until(notebook.read, lambda read: read.running == ["a"])
    await notebook.apply(MoveChange(cell="a"))
    with pytest.raises(ConflictError, match="user is running"):
        await notebook.apply(DeleteChange(cell="a", expected=hold))
    (notebook.sandbox.work / "go").touch()
    await expect(person.cells.last.locator(".jp-OutputArea-output")).to_have_text("released")


async def test_a_change_in_the_file_is_merged_before_a_save(person):
    notebook = await opened(person, kernel=True, a="a", b="é😀 b", c="c")
    await person.type(" mine", "a")

    def change(content):
        content.cells[1].source = "é😀 theirs b"
        content.cells.append(nbformat.v4.new_markdown_cell("# New"))
        del content.cells[2]
        content.metadata["theirs"] = 1

    notebook.rewrite(change)
    await person.type(" more")
    await person.save()
    await person.sees("a mine more", "é😀 theirs b", "# New")
    await is_saved(notebook, "a mine more", "é😀 theirs b", "# New")
    assert notebook.saved().metadata["theirs"] == 1


async def test_a_clash_keeps_both_versions(person):
    notebook = await opened(person, a="rate = 1", b="print(rate)", c="done")
    await person.lab.run("docmanager:toggle-autosave")
    try:
        await until(
            lambda: person.ask("!jupyterapp.commands.isToggled('docmanager:toggle-autosave')")
        )
        await person.save()
        await notebook.read()  # A room answers before it tells its tabs that all is saved.
        await person.type("0  # mine", "a")
        applied = await notebook.edit("c", "done", "finished")
        assert "autosave off" in applied.unsaved and notebook.sources()[2] == "done"
        notebook.rewrite(set_source(0, "rate = 2"))
        await notebook.read()
        await person.sees("rate = 10  # mine", "rate = 2", "print(rate)", "finished")
        await expect(person.cells.nth(1)).to_have_attribute("data-agent-mark", "clash")
        await person.lab.photograph("clash")
    finally:
        await person.lab.run("docmanager:toggle-autosave")
        await until(
            lambda: person.ask("jupyterapp.commands.isToggled('docmanager:toggle-autosave')")
        )


@only_plain
async def test_a_changed_cell_is_marked_until_it_is_looked_at(person):
    notebook = Notebook(person.server.sandbox, a="a", b="b", c="c")
    await notebook.edit("b", "b", "while it was closed")
    await person.open(notebook, kernel=False)
    await notebook.edit("c", "c", "while it is open")
    marked = person.page.locator("[data-agent-mark] .cm-content")
    await expect(marked).to_have_text(["while it was closed", "while it is open"])
    await marked.first.click()
    await expect(marked).to_have_text(["while it is open"])


async def test_a_trusted_notebook_stays_trusted(person):
    notebook = await opened(
        person, kernel=True, signed=True, a={"source": "a", "outputs": [HTML]}, b="b"
    )
    await notebook.apply(
        InsertChange(cell="n", source="n"), OutputsChange(cell="n", expected="n", outputs=[HTML])
    )
    await is_saved(notebook, "a", "b", "n")
    await until(notebook.is_signed)

    notebook.rewrite(set_source(1, "by another tool"))
    await notebook.read()
    await until(notebook.is_signed)
    assert notebook.sources() == ["a", "by another tool", "n"]


async def test_outputs_that_come_by_the_file_are_not_trusted(person):
    notebook = await opened(person, kernel=True, signed=True, a="a", b="b")
    await person.save()
    output = HTML | {"data": {"text/html": "<b>rich</b><script>window.ran = true</script>"}}
    notebook.rewrite(lambda content: content.cells[1].outputs.append(nbformat.from_dict(output)))
    await notebook.edit("a", "a", "edited")
    await expect(person.cells.nth(1)).to_contain_text("rich")
    await is_saved(notebook, "edited", "b")
    assert not await person.ask("window.ran") and not notebook.is_signed()


@pytest.mark.parametrize("tool", ["ours", "its own"])
async def test_an_untrusted_notebook_stays_so_until_the_person_runs_the_cell(person, tool):
    notebook = await opened(person, kernel=True, a={"source": "1", "outputs": [HTML]}, b="2", c="3")
    if tool == "ours":
        await notebook.edit("a", "1", "11")
    else:
        notebook.rewrite(lambda content: content.cells[0].update(source="11", outputs=[]))
        await notebook.read()
    await person.sees("11", "2", "3")
    await person.type("2", "b")
    await person.run("b", "22")
    await notebook.apply(OutputsChange(cell="b", expected="22", outputs=[HTML]))
    await until(notebook.read, lambda read: read.cells[1]["outputs"] == [HTML])
    assert not (await notebook.read()).cells[1]["metadata"].get("trusted")

    await person.run("b", "22")
    await person.type("3", "c")
    await person.save()
    await is_saved(notebook, "11", "22", "33")
    assert not notebook.is_signed()
    await person.run("a", "11")
    await person.save()
    await until(notebook.is_signed)


@only_rooms
async def test_a_reply_that_no_page_hears_does_not_run_for_ever(person):
    bookmark = {"created": "", "message": "m", "first": 0, "prompt": ""}
    view = {"id": "deleted", "view": "turn", "text": "Half", "live": True, "bookmark": bookmark}
    reply = HTML | {"data": {MIME_TYPE: view}}
    await opened(person, kernel=True, signed=True, a="%%agent")
    # This is what a room keeps of a page that was reloaded in the middle of the reply.
    await person.ask(
        f"""{{
        const [cell] = panel.model.cells;
        cell.executionState = 'running';
        cell.outputs.add({json.dumps(reply)});
    }}"""
    )
    await until(lambda: person.ask("panel.model.cells.get(0).executionState === 'idle'"))


async def test_a_notebook_whose_cells_have_no_ids(person):
    def make_old(content, last="x = y + 1"):
        content.nbformat_minor = 4
        content.cells[1].source = last
        for cell in content.cells:
            cell.pop("id", None)

    notebook = Notebook(person.server.sandbox, a="a", b="b")
    notebook.rewrite(make_old)
    # A kernel's metadata would start an autosave, which could catch the word half typed.
    await person.open(notebook, kernel=False)
    first, _ = [cell["id"] for cell in (await notebook.read()).cells]
    await person.type(" mine", first)
    notebook.rewrite(lambda content: make_old(content, "x = y + 2"))
    await notebook.read()
    await person.sees("a mine", "x = y + 2")
    await notebook.edit(first, "a mine", "edited")
    await is_saved(notebook, "edited", "x = y + 2")
    assert notebook.saved().cells[0].id == first


async def test_a_tab_that_slept_takes_each_change_once(person):
    notebook = await opened(person, kernel=True, a="a", b="é😀 b", c="c")
    await person.type(" mine", "a")
    async with person.asleep():
        await notebook.apply(InsertChange(cell="n", source="new"), MoveChange(cell="c", before="b"))
        await notebook.edit("b", "é😀 b", "é😀 theirs b")
        await notebook.apply(
            OutputsChange(cell="n", expected="new", outputs=[printed("out")], count=1)
        )
        assert notebook.sources()[1:] == ["c", "é😀 theirs b", "new"]
    await person.sees("a mine", "c", "é😀 theirs b", "new")
    await expect(person.cells.last.locator(".jp-OutputArea-output")).to_have_text("out")
    await person.type(" more")
    await person.save()
    await is_saved(notebook, "a mine more", "c", "é😀 theirs b", "new")


async def test_undo_takes_back_a_change_that_was_made_while_the_tab_slept(person):
    notebook = await opened(person, a={"source": "x = 1", "outputs": [printed("hours of work")]})
    await person.go_to("a")
    async with person.asleep():
        await notebook.edit("a", "x = 1", "y = 1")
        await notebook.apply(InsertChange(source="new"))
    await person.sees("y = 1", "new")
    await person.lab.run("notebook:undo-cell-action")
    await person.sees("y = 1")
    await person.go_to("a")
    await person.page.keyboard.press("Control+z")
    await person.sees("x = 1")
    await expect(person.cells.first).to_contain_text("hours of work")


@only_plain
async def test_the_agent_works_on_the_unsaved_cells_of_a_tab_that_sleeps(person):
    notebook = await opened(person, a="x", b={"source": "b", "outputs": [printed("saved")]})
    await person.type(" = 1", "a")
    await person.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    await notebook.read()  # The tab's answer follows its draft.
    async with person.asleep():
        first, second = (await notebook.read()).cells
        assert (first["source"], second["outputs"]) == ("x = 1", [printed("saved")])
        assert notebook.sources() == ["x", "b"]
        await notebook.edit("a", "x = 1", "x = 2")
        await notebook.edit("a", "x = 2", "x = 3")
    await person.sees("x = 3", "b")
    await expect(person.cells.last).to_contain_text("saved")


@only_rooms
async def test_typing_is_saved_while_a_cell_prints_without_a_pause(person):
    notebook = await opened(person, a="train()", b="b")
    await person.ask(
        "setInterval(() => panel.isDisposed || panel.model.sharedModel.cells[0].setOutputs("
        "[{ output_type: 'stream', name: 'stdout', text: `${Date.now()}` }]), 100)"
    )
    await person.type(" mine", "b")
    await is_saved(notebook, "train()", "b mine")


@only_rooms
async def test_a_broken_file_does_not_keep_a_room_from_saving(person):
    notebook = await opened(person, a="a")
    await person.save()
    notebook.path.write_text("{")
    await person.type(" mine", "a")

    async def save():
        await person.save()
        return notebook.path.read_text()

    await until(save, lambda saved: "a mine" in saved)
    assert notebook.path.with_suffix(".ipynb.invalid").read_text() == "{"


@only_rooms
async def test_typing_outlasts_a_move_that_the_room_makes(person):
    notebook = await opened(person, a="a", b="b", c="c")
    await person.type(" before", "c")
    await is_saved(notebook, "a", "b", "c before")
    async with person.asleep(then_type=" waking"):
        await notebook.apply(MoveChange(cell="c", before="a"))
    await person.sees("c before waking", "a", "b")
    await person.type(" after")
    await is_saved(notebook, "c before waking after", "a", "b")


@only_rooms
async def test_a_cell_that_the_room_deletes_stays_only_for_typing_that_it_lacked(person):
    notebook = await opened(person, a="a", b="b", c="c")
    await person.type(" saved", "a")
    await person.go_to("b")
    await is_saved(notebook, "a saved", "b", "c")
    async with person.asleep(then_type=" waking"):
        await notebook.apply(
            DeleteChange(cell="a", expected="a saved"), DeleteChange(cell="b", expected="b")
        )
    await person.sees("b waking", "c")
    await is_saved(notebook, "b waking", "c")


@only_plain
async def test_the_tab_with_unsaved_work_is_the_one_that_counts(person):
    notebook = await opened(person, kernel=True, a="a", b="b")
    await person.type(" first", "a")
    other = await person.second_tab(notebook, notebook_7=True)
    await other.go_to("b")
    assert (await notebook.read()).active == "a"
    await notebook.apply(InsertChange(source="new"))
    await other.sees("a first", "b", "new")
    await other.page.keyboard.press("End")
    assert (await notebook.read()).active == "b"


@only_plain
async def test_unsaved_work_outlasts_a_rename_and_a_reload_from_disk_drops_it(person):
    notebook = await opened(person, kernel=True, a="a", b="b")
    await person.type(" mine", "a")
    await person.ask(f"panel.context.rename('new-{notebook.name}')")
    notebook.follow_rename(f"new-{notebook.name}")
    notebook.rewrite(set_source(1, "theirs"))
    await until(notebook.read, lambda read: read.open)
    await person.sees("a mine", "theirs")
    await person.ask("panel.context.revert()")
    await notebook.edit("a", "a", "edited")
    assert notebook.sources() == await person.sources() == ["edited", "theirs"]


@only_plain
async def test_a_tab_joins_the_kernel_that_the_agent_starts(person):
    notebook = await opened(person, kernel=True, a="a")
    await person.ask("panel.sessionContext.shutdown()")
    started = await asyncio.to_thread(notebook.document.start_kernel)
    assert await person.ask("panel.sessionContext.session.kernel.id") in started


async def test_a_write_in_the_instant_before_a_save_is_merged(person):
    notebook = await opened(person, a="a", b="b")
    await person.save()
    notebook.at_next_save("b", "theirs")
    await person.type("!", "a")
    await person.save()
    await person.sees("a!", "theirs")
    await is_saved(notebook, "a!", "theirs")
