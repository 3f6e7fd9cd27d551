"""A real host, around an adapter that needs no agent."""

import os
import signal
from contextlib import closing
from pathlib import Path

import pytest

from jupyter_agents.client import hosts
from jupyter_agents.client.bindings import follow_kernels
from jupyter_agents.errors import ConflictError, InvalidError
from jupyter_agents.model import Answer, Change, Start
from jupyter_agents.protocol.frames import result_of
from jupyter_agents.store.folder import CHAT
from tests.durability.sessions import epoch_of, record_of, run
from tests.support.waiting import screen_shows, session_has, until

pytestmark = pytest.mark.fast


async def in_a_turn(client, session):
    await client.send(session.id, "ask")
    [request] = await until(lambda: client.requests(session.id))
    return request


async def kill(client, session):
    os.kill(session.host_pid, signal.SIGKILL)
    return await session_has(client, session.id, state="interrupted")


async def notices(client, session):
    return [i.text for i in (await client.conversation(session.id)).items if i.kind == "notice"]


async def raw_call(client, session, frame):
    owner = (await client.open(session.id)).stored.record.owner
    with closing(await hosts.connect(owner)) as stream:
        await stream.receive()
        await stream.send(frame)
        return result_of(await stream.receive())


async def test_a_narrowing_that_waits_for_the_turn_outlasts_a_crash(toy, client):
    session = await toy(permission_mode="edit")
    await in_a_turn(client, session)
    waiting = await client.change(session.id, Change(permission_mode="ask"))
    assert (waiting.permission_mode, waiting.pending_permission_mode) == ("edit", "ask")
    await kill(client, session)
    resumed = await client.resume(session.id)
    assert (resumed.permission_mode, resumed.pending_permission_mode) == ("ask", None)
    await screen_shows(client, session.id, "ready - ask")


async def test_a_change_that_waits_can_be_taken_back_or_forced(toy, client):
    session = await toy(permission_mode="edit")
    await in_a_turn(client, session)
    await client.change(session.id, Change(model="large", permission_mode="ask"))
    kept = await client.change(session.id, Change(model="default"))
    assert (kept.pid, kept.pending_model, kept.pending_permission_mode) == (
        session.pid,
        None,
        "ask",
    )
    forced = await client.switch(session.id, "local", force=True)
    assert (forced.model, forced.permission_mode) == (None, "ask") and forced.pid != session.pid
    assert await client.requests(session.id) == []
    assert "The turn was stopped, to restart the agent." in await notices(client, session)


async def test_a_change_is_made_when_the_turn_ends(toy, client):
    session = await toy()
    request = await in_a_turn(client, session)
    await client.change(session.id, Change(model="large"))
    await client.answer(session.id, request.id, Answer(decision="allow"))
    done = await session_has(client, session.id, model="large", status="idle", pending_model=None)
    assert done.last_line == "asked"


@pytest.mark.parametrize("ended", [False, True])
@pytest.mark.parametrize("change", [Change(model="bad"), Change(permission_mode="root")])
async def test_a_refused_setting_goes_back(toy, client, change, ended):
    session = await toy(model="small", permission_mode="edit")
    if ended:
        await client.stop(session.id)
    await client.change(session.id, change)
    await client.resume(session.id)
    await until(lambda: notices(client, session), lambda said: "has gone back" in "".join(said))
    await session_has(client, session.id, model="small", permission_mode="edit", status="idle")


async def test_a_moved_folder_is_found_out_before_the_agent_is_ended(toy, client, sandbox):
    (sandbox.work / "old").mkdir()
    session = await toy(cwd="old")
    with pytest.raises(ConflictError, match="Stop the session first"):
        await client.change(session.id, Change(cwd="."))
    (sandbox.work / "old").rename(sandbox.work / "new")
    with pytest.raises(ConflictError, match="no longer exists"):
        await client.change(session.id, Change(model="large"))
    await session_has(client, session.id, pid=session.pid, cause="folder_gone", pending_model=None)
    moved = await client.change(session.id, Change(cwd="new", model="large"))
    assert (moved.cause, moved.warnings) == (None, [])
    await screen_shows(client, session.id, f"ready large - in {sandbox.work}/new")


async def test_an_ended_session_asks_for_its_new_folder(toy, client, sandbox):
    (sandbox.work / "old").mkdir()
    session = await client.stop((await toy(cwd="old")).id)
    assert session.cause == "stopped"
    (sandbox.work / "old").rename(sandbox.work / "new")
    with pytest.raises(InvalidError, match="--cwd"):
        await client.resume(session.id)
    assert (await client.get(session.id)).cause == "folder_gone"
    await client.change(session.id, Change(cwd="new"))
    assert (await client.resume(session.id)).cause is None


async def test_stopping_an_interrupted_session_cancels_its_messages(toy, client):
    session = await toy()
    await in_a_turn(client, session)
    await client.send(session.id, "my long question", "queued")
    await kill(client, session)
    await client.stop(session.id)
    assert (await client.send(session.id, "again", "queued")).state == "cancelled"
    said = ["Not sent, because the session ended:\n\nmy long question"]
    assert await notices(client, session) == said
    await client.resume(session.id)
    assert await notices(client, session) == said


async def test_a_cancelled_text_outlasts_a_crash_before_its_notice_is_saved(toy, client, sandbox):
    session = await toy()
    await in_a_turn(client, session)
    await client.send(session.id, "my long question", "queued")
    chat = epoch_of(sandbox, session) / CHAT
    away = chat.rename(chat.with_name("away"))
    await client.interrupt(session.id)
    await kill(client, session)
    away.rename(chat)
    kept = await client.send(session.id, "again", "queued")
    assert (kept.state, kept.text) == ("failed", "my long question")
    assert kept.reason == "Not sent, because you interrupted."


@pytest.mark.parametrize("provider", ["local", "far"])
@pytest.mark.parametrize(
    ("frame", "lack"),
    [
        ({"call": "Teleport"}, "Teleport"),
        ({"call": "Switch", "mode": "local", "gently": True}, "gently"),
        ({"call": "ChangeSession", "change": {"colour": "red"}}, "colour"),
    ],
)
async def test_what_a_host_lacks_is_refused_with_409(toy, client, provider, frame, lack):
    session = await toy(provider=provider)
    with pytest.raises(ConflictError, match=f"too old for this .*{lack}"):
        await raw_call(client, session, frame)


async def test_a_cleaner_that_spares_sockets_is_noticed(toy, sandbox):
    def sockets():
        found = filter(Path.is_socket, sandbox.runtime.rglob("*"))
        return {path: path.stat().st_mtime_ns for path in found}

    await toy()
    before = sockets()
    for path in sandbox.runtime.glob("*/*"):
        if path.is_file():
            path.unlink()
    await until(lambda: list(sandbox.runtime.glob("*/agent/remade")))
    # Making one again would drop the calls that wait at it.
    assert before and sockets() == before


async def test_stop_says_what_it_would_cut_short(toy, client):
    session = await toy()
    assert (await client.losses(session.id)).stop == []
    await in_a_turn(client, session)
    assert (await client.losses(session.id)).stop == ["It waits for your answer to a request."]
    shell = await run(client, "read -r; sleep 1000; :")
    assert (await client.losses(shell.id)).stop == []
    await client.input(shell.id, b"\r")
    await until(lambda: client.losses(shell.id), lambda it: it.stop == ["It is running sleep."])


async def test_a_delete_removes_the_agents_transcripts_only_when_asked(toy, client, sandbox):
    session = await toy()
    await client.input(session.id, b"renew\r")
    await session_has(client, session.id, conversation_id="second")
    assert (await client.losses(session.id)).transcript == "removable"
    other = await toy(conversation_id="first")
    with pytest.raises(ConflictError, match=f"{other.id} needs that transcript"):
        await client.delete(session.id, transcript=True)
    await client.delete(other.id)
    assert not (sandbox.work / "deleted").exists()
    await client.delete(session.id, transcript=True)
    assert (sandbox.work / "deleted").read_text() == "first second"


async def test_a_binding_is_on_disk_and_follows_its_notebook(toy, client, sandbox):
    (notebook := sandbox.work / "a.ipynb").touch()
    with pytest.raises(InvalidError, match="no notebook"):
        await client.start(Start(agent="toy", notebook="b.ipynb"))
    first, second = await toy(notebook="a.ipynb"), await toy()
    await client.stop(first.id)
    await follow_kernels(client, earlier := {str(notebook): "kernel"}, {})
    # No look comes between this binding and the rename.
    await client.change(second.id, Change(notebook="a.ipynb"))
    assert record_of(sandbox, second)["session"]["notebook"] == first.notebook == str(notebook)
    renamed = str(notebook.rename(sandbox.work / "b.ipynb"))
    await follow_kernels(client, {renamed: "kernel"}, earlier)
    assert [s.id for s in await client.bound_to(renamed, None)] == [second.id, first.id]
    assert (await client.change(first.id, Change(notebook=""))).notebook is None


@pytest.mark.parametrize("ended", [False, True])
async def test_a_far_session_keeps_its_title_when_its_history_is_cleared(toy, client, ended):
    start = Start(agent="command", args=["cat"], provider="far")
    session = await client.start(start)
    await client.change(session.id, Change(title="Mine"))
    if ended:
        await client.stop(session.id)
    await client.clear_history(session.id)
    assert (await client.get(session.id)).title == "Mine"


async def test_far_changes_share_a_link(toy, client, sandbox):
    session, links = await toy(provider="far"), sandbox.root / "links"
    for count in 1, 2:
        for _ in range(2):
            assert "not in a git repository" in (await client.changes(session.id)).reason
        assert len(links.read_text().split()) == count
        await client.stop(session.id)
