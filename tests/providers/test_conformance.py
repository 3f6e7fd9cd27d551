"""What every kind of provider must do, against its real far end."""

import psutil
import pytest

from jupyter_agents.errors import ConflictError, InvalidError, UnavailableError
from jupyter_agents.model import Answer, Change, Start
from jupyter_agents.terminal.processes import start_time
from tests.support.waiting import screen_shows, session_has, until


@pytest.fixture(params=["ssh", "command", "slurm"])
def end(request):
    return request.getfixturevalue(f"{request.param}_end")


async def texts(client, session, kind):
    return [i.text for i in (await client.conversation(session.id)).items if i.kind == kind]


async def said(client, session, words):
    await until(lambda: texts(client, session, "assistant"), lambda all: words in "".join(all))


async def test_a_terminal_at_the_far_end(end, client):
    folder = end.box.work / "it's a $HOME; `x`"
    folder.mkdir()
    end.near.env["NEAR_SECRET"] = "stays here"
    assert folder.name in (await client.folders(str(end.box.work), "far")).folders
    assert "claude" in [spec.name for spec in await client.specs("far") if spec.available]
    with pytest.raises(InvalidError, match="'no-such-thing' was not found"):
        await client.start(Start(agent="command", args=["no-such-thing"], provider="far"))
    assert await client.sessions() == []

    script = 'echo "[$0] [$GIVEN] [$NEAR_SECRET] [${PWD##*/}]"; exec sh'
    start = Start(agent="command", args=["sh", "-c", script, "a 'b' $c"], provider="far")
    start.cwd, start.env = str(folder), {"GIVEN": '"$(d)"'}
    session = await client.start(start)
    await screen_shows(client, session.id, f"[a 'b' $c] [\"$(d)\"] [] [{folder.name}]")
    session = await session_has(client, session.id, state="running", status="idle", provider="far")

    viewer = await client.terminal(session.id)
    await viewer.send({"type": "resize", "cols": 77, "rows": 21})
    await viewer.send(b"seq 3000; stty size\r")
    await screen_shows(client, session.id, "3000\n21 77")
    viewer.close()

    # All that runs on the near side dies, as when its pod is replaced.
    proxy = end.proxy(session)
    proxy.kill()
    await until(lambda: start_time(proxy.pid) is None)
    await session_has(client, session.id, state="running", pid=session.pid)
    await client.input(session.id, b"echo $((6 * 7))-after; exit 3\r")
    await session_has(client, session.id, state="exited", exit_code=3)
    history = (await client.screen(session.id, scrollback=True)).text
    assert history.count("\n2999\n") == 1
    assert "42-after" in history

    await client.clear_history(session.id)
    await client.change(session.id, Change(title="Renamed"))
    await client.resume(session.id)
    assert "2999" not in await screen_shows(client, session.id, "[a 'b' $c] [] []")
    session = await session_has(client, session.id, state="running", title="Renamed")
    assert (await client.stop(session.id)).state == "exited"
    assert not psutil.pid_exists(session.pid)

    await client.delete(session.id)
    assert not [*end.box.root.glob(f"**/sessions/{session.id}")]
    await until(lambda: not end.near.processes() + end.box.processes())


async def test_a_conversation_loses_nothing_when_the_link_is_cut(end, client):
    end.near.configure(providers={"far": end.settings}, instructions="Use the short queue.")
    first = r"say: one\n ;; hold: gate ;; say: two"
    start = Start(agent="claude", provider="far", cwd=str(end.box.work), prompt=first)
    session = await client.start(start)
    await said(client, session, "one")
    session = await client.get(session.id)

    end.cut(session)
    cut = await session_has(client, session.id, state="unreachable")
    assert "far" in cut.reason
    assert "one" in "".join(await texts(client, session, "assistant"))
    assert "say: one" in (await client.screen(session.id)).text
    note = await client.upload(session.id, "note.txt", b"attached words")
    for _ in range(2):
        assert (await client.send(session.id, "run: touch made", "m1")).state == "queued"
    await client.send(session.id, "say: never", "m2")
    await client.cancel(session.id, "m2")
    with pytest.raises(UnavailableError, match="No route"):
        await client.change(session.id, Change(title="Not now"))
    end.model.release("gate")

    end.mend()
    (request,) = await until(lambda: client.requests(session.id))
    await client.answer(session.id, request.id, Answer(decision="allow"))
    with pytest.raises(ConflictError):
        await client.answer(session.id, request.id, Answer(decision="allow"))
    await until((end.box.work / "made").exists)
    await said(client, session, "Result")
    await client.send(session.id, "say: read", "m3", [note])
    await said(client, session, "read")
    assert "attached words" in str(end.model.requests[-3:])
    assert "Use the short queue." in str(end.model.requests[-3:])
    assert (await client.get(session.id)).pid == session.pid

    psutil.Process(session.host_pid).kill()
    await session_has(client, session.id, state="interrupted")
    await client.send(session.id, "say: back", "m4")
    await said(client, session, "back")
    await until(lambda: client.messages(session.id), lambda left: not left)
    heard = " ".join(await texts(client, session, "user"))
    assert [heard.count(w) for w in ("one", "touch", "never", "read", "back")] == [1, 1, 0, 1, 1]
    assert "two" in "".join(await texts(client, session, "assistant"))
    assert (await client.stop(session.id)).state == "exited"
