"""What a collaboration room had not saved, when it is opened again."""

import asyncio
import sqlite3
from contextlib import closing

import pytest
from playwright.async_api import expect

from jupyter_agents.notebook.document import OutputsChange
from jupyter_agents.server.documents import unsaved
from tests.documents.conftest import lab_server
from tests.documents.notebooks import HTML, Notebook
from tests.documents.person import Person
from tests.support.lab import lab_page
from tests.support.waiting import until

# It needs no focus, which Lab's dialog about the lost server may have taken.
SOURCES_OF = """async path => {
    const kernelPreference = { shouldStart: false };
    const panel = await jupyterapp.commands.execute('docmanager:open', { path, kernelPreference });
    await panel.context.ready;
    return panel.model.sharedModel.cells.map(cell => cell.source);
}"""


def cells(text):
    """`a=1 b=2` gives two cells by their ids and sources."""
    pairs = (word.split("=") for word in text.split())
    return [
        {"id": name, "cell_type": "code", "source": source, "metadata": {}, "outputs": []}
        for name, source in pairs
    ]


@pytest.fixture
def reopen(monkeypatch):
    class Note(dict):
        def to_py(self):
            return self

    def reopen(saved, stored, file):
        note = Note(unsaved._note_of(saved) if saved else {})
        monkeypatch.setattr(unsaved, "_note_in", lambda _: note)
        return unsaved.merged(None, stored, file)

    return reopen


@pytest.mark.fast
@pytest.mark.parametrize(
    ("saved", "stored", "file", "expected"),
    [
        ("a=1", "a=1", "a=2", "2"),
        ("a=1", "a=12", "a=1", "12"),
        ("a=1 b=2", "a=12 b=2", "a=1 b=3 c=4", "12 3 4"),
        ("a=1", "a=12", "a=13", "12 13"),
        ("a=1", "a=12", "a=12", "12"),
        ("a=1 b=2", "b=2 n=new", "a=1 b=2", "2 new"),
        ("a=1 b=2", "b=2 a=1", "a=1 b=2", "2 1"),
        ("a=1 b=2 c=3", "a=12 b=2 c=3", "c=3", "12 3"),
        # A store that we have never noted in gives no base.
        ("", "a=12", "a=1", "1"),
    ],
)
def test_the_stored_text_is_merged_with_the_file(reopen, saved, stored, file, expected):
    merged, _ = reopen(cells(saved), cells(stored), cells(file))
    assert [cell["source"] for cell in merged] == expected.split()


@pytest.mark.fast
def test_no_output_comes_from_the_store(reopen):
    planted = {"outputs": [HTML], "metadata": {"trusted": True}}
    merged, _ = reopen(cells("a=1"), [cell | planted for cell in cells("a=12 n=new")], cells("a=1"))
    assert [(cell["source"], cell["outputs"]) for cell in merged] == [("12", []), ("new", [])]


def stored_updates(server):
    with closing(sqlite3.connect(server.sandbox.home / ".jupyter_ystore.db")) as store:
        return b"".join(update for (update,) in store.execute("SELECT yupdate FROM yupdates"))


async def add_unsaved(person, text):
    autosave = "panel.model.sharedModel.awareness.getLocalState().autosave"
    await until(lambda: person.ask(autosave), lambda is_on: is_on is False)
    await person.save()  # This takes the place of any autosave that is still due.
    await person.go_to("a")
    await person.page.keyboard.insert_text(text)
    await until(lambda: text.encode() in stored_updates(person.server))


async def test_it_outlasts_the_server_unless_its_notebook_was_closed(browser):
    with lab_server("collaboration") as server:
        async with lab_page(browser, server) as lab:
            person = Person(lab)
            closed, shown = (Notebook(server.sandbox, a="a", b="b", c="c") for _ in range(2))
            await person.open(closed, kernel=False)
            await lab.run("docmanager:toggle-autosave")
            await add_unsaved(person, " given up")
            await person.ask("panel.dispose()")

            await person.open(shown, kernel=False)
            await shown.apply(OutputsChange(cell="c", expected="c", outputs=[], running=True))
            prompt = person.cells.last.locator(".jp-InputPrompt")
            await expect(prompt).to_have_text("[*]:")
            await add_unsaved(person, " mine")
            # A save that ends as someone types can do this.
            await person.ask("panel.model.sharedModel.setState('dirty', false)")
            await until(lambda: person.ask("panel.model.dirty"))
            server.kill()
            assert shown.sources() == closed.sources() == ["a", "b", "c"]
            shown.rewrite(lambda content: content.cells[1].update(source="theirs"))
            shown.rewrite(lambda content: content.cells[0].update(source="a too"))
            await asyncio.to_thread(server.start)

            await person.sees("a mine", "a too", "theirs", "c")
            await expect(person.cells.nth(1)).to_have_attribute("data-agent-mark", "clash")
            await expect(prompt).to_have_text("[ ]:")
            assert await lab.page.evaluate(SOURCES_OF, closed.name) == ["a", "b", "c"]
            lab.check_errors()
