"""A real server beside a sandbox, whose agent changes the project after the tools' own check."""

import asyncio
from contextlib import suppress

import pytest

from jupyter_agents.errors import AgentsError
from jupyter_agents.notebook.document import InsertChange
from tests.documents.notebooks import Notebook
from tests.sandbox.attempts import put, sandboxed, swap
from tests.support.lab import write_notebook
from tests.support.waiting import until


@pytest.mark.asyncio(loop_scope="session")
async def test_a_tab_and_a_room_follow_no_link_and_restart_no_planted_kernel(person):
    home = person.server.sandbox
    notebook, ran = Notebook(home, a="import beside; beside.answer"), home.root / "ran"
    write_notebook(outside := home.root / notebook.name, {"id": "s", "source": "secret"})
    before = outside.read_text()
    await person.open(notebook)
    with sandboxed(home.data, home.work):
        put(home.work / "beside.py", "answer = 42")
        planted = put(home.work / "ipykernel_launcher.py", f"open({str(ran)!r}, 'w')")
        try:
            await asyncio.to_thread(notebook.document.restart_kernel)
        finally:
            planted.unlink()
        await person.run("a", "42")
        assert not ran.exists()

        await notebook.apply(InsertChange(source="first"))
        swap(notebook.path, outside)
        with suppress(AgentsError):
            assert "secret" not in str(await notebook.read())
        with suppress(AgentsError):
            await notebook.apply(InsertChange(source="second"))
        # The room now takes the call, or else the contents manager.
        async with person.asleep():
            with pytest.raises(AgentsError, match=r"agent's reach|through a link"):
                await notebook.apply(InsertChange(source="asleep"))
        assert outside.read_text() == before and "secret" not in await person.sources()
        notebook.path.with_name(f"{notebook.name}.moved").replace(notebook.path)
        await notebook.apply(InsertChange(source="third"))
        await until(lambda: "third" in notebook.sources())
