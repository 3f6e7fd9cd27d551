"""One home, and hosts that are elsewhere, frozen, or of another version."""

import os
import shutil
import signal
import time
from pathlib import Path

import psutil
import pytest

import jupyter_agents
from jupyter_agents.client import Client
from jupyter_agents.commands.doctor.machine import sessions as doctor_sessions
from jupyter_agents.errors import ConflictError
from jupyter_agents.model import Change
from jupyter_agents.store.record import HEARTBEAT_LAPSE_SECONDS
from tests.durability.sessions import epoch_of, hosts, on_disk, run
from tests.support.waiting import screen_shows, session_has, until

ECHO = "echo up $$; exec cat"


def let_heartbeat_lapse(sandbox, session):
    long_ago = time.time() - HEARTBEAT_LAPSE_SECONDS - 1
    os.utime(epoch_of(sandbox, session), (long_ago, long_ago))


def install_copy(sandbox):
    """A client whose hosts run a copy of the package, and that copy."""
    copy = sandbox.root / "site" / "jupyter_agents"
    skipped = shutil.ignore_patterns("static", "labextension", "__pycache__")
    shutil.copytree(Path(jupyter_agents.__file__).parent, copy, ignore=skipped)
    return Client(sandbox.env | {"PYTHONPATH": str(copy.parent)}, root=sandbox.work), copy


async def test_machines_leave_each_others_sessions_alone(client, sandbox, new_machine):
    pod, other_pod = await new_machine(), await new_machine()
    session = await run(pod, ECHO, "up")
    # The same pids mean other processes there.
    bystander = await run(other_pod, ECHO, "up")
    await on_disk(sandbox, session, "up")
    for outsider in client, other_pod:
        seen = await outsider.get(session.id)
        assert (seen.state, seen.status) == ("unreachable", "unknown")
        assert "up" in (await outsider.screen(session.id)).text
        for verb, *args in (
            ["resume"],
            ["stop"],
            ["delete"],
            ["clear_history"],
            ["input", b"x"],
            ["change", Change(title="Mine")],
        ):
            with pytest.raises(ConflictError, match="another machine"):
                await getattr(outsider, verb)(session.id, *args)
        assert await outsider.expired(0) == []
    await pod.input(session.id, b"still here\r")
    await on_disk(sandbox, session, "still here")

    await pod.cut_power()
    assert (await other_pod.get(session.id)).state == "unreachable"
    let_heartbeat_lapse(sandbox, session)
    assert (await other_pod.get(session.id)).state == "interrupted"
    resumed = await other_pod.resume(session.id)
    assert "still here" in await screen_shows(other_pod, session.id, f"up {resumed.pid}")
    unharmed = await other_pod.get(bystander.id)
    assert (unharmed.state, unharmed.pid) == ("running", bystander.pid)


async def test_a_host_that_was_taken_for_dead_stops_its_agent(client, sandbox, new_machine):
    session = await run(client, ECHO, "up")
    await on_disk(sandbox, session, "up")
    old = [psutil.Process(pid) for pid in (session.host_pid, session.pid)]
    pod = await new_machine()
    os.kill(session.host_pid, signal.SIGSTOP)
    let_heartbeat_lapse(sandbox, session)
    resumed = await pod.resume(session.id)
    os.kill(session.host_pid, signal.SIGCONT)
    await until(lambda: not set(old) & set(sandbox.processes()))
    now = await pod.get(session.id)
    assert (now.state, now.pid) == ("running", resumed.pid)
    assert (await client.get(session.id)).state == "unreachable"
    await until(lambda: not (sandbox.data / "sessions" / session.id / "1").exists())


async def test_a_frozen_host_is_not_dead_and_can_be_stopped(client, sandbox):
    session = await run(client, ECHO, "up")
    await on_disk(sandbox, session, "up")
    os.kill(session.host_pid, signal.SIGSTOP)
    let_heartbeat_lapse(sandbox, session)
    # Not "does not answer", which the list would have had to wait for.
    await session_has(client, session.id, reason="Its host is frozen.")
    [listed] = await client.sessions()
    assert (listed.state, listed.status) == ("running", "unknown")
    assert (await client.resume(session.id)).host_pid == session.host_pid
    assert "up" in (await client.screen(session.id)).text
    with pytest.raises(ConflictError, match="frozen"):
        await client.input(session.id, b"lost\r")

    os.kill(session.host_pid, signal.SIGCONT)
    await session_has(client, session.id, reason=None)
    await client.input(session.id, b"thawed\r")
    assert "lost" not in await screen_shows(client, session.id, "thawed")
    os.kill(session.host_pid, signal.SIGSTOP)
    await session_has(client, session.id, reason="Its host is frozen.")
    assert (await client.stop(session.id)).state == "exited"
    assert not sandbox.processes()


async def test_a_swept_socket_is_made_again(client, sandbox):
    session = await run(client, ECHO, "up")
    shutil.rmtree(sandbox.runtime)
    await client.input(session.id, b"found you\r")
    await screen_shows(client, session.id, "found you")
    assert (await client.get(session.id)).host_pid == session.host_pid
    assert sandbox.runtime.stat().st_mode & 0o777 == 0o700


async def test_a_host_outlives_the_package_that_it_came_from(client, sandbox):
    before_upgrade, copy = install_copy(sandbox)
    session = await run(before_upgrade, ECHO, "up")
    assert list(copy.glob("host/__pycache__/*")), "The host did not run the copy."
    for path in copy.rglob("*.py"):
        path.write_text("raise SystemExit('This is not the version that you started with.')")

    link = await client.terminal(session.id)
    await link.send({"type": "resize", "cols": 50, "rows": 10})
    await session_has(client, session.id, cols=50)
    link.close()
    await client.clear_history(session.id)
    await client.change(session.id, Change(title="Upgraded"))
    await client.input(session.id, b"after the upgrade\r")
    await screen_shows(client, session.id, "after the upgrade")
    await client.input(session.id, b"\x04")
    await session_has(client, session.id, state="exited", exit_code=0, title="Upgraded")
    assert "after the upgrade" in (await client.screen(session.id)).text
    assert (epoch_of(sandbox, session) / "host.log").read_text() == ""


async def test_a_host_too_old_to_talk_to_can_be_stopped_and_resumed(client, sandbox, cli):
    old_client, copy = install_copy(sandbox)
    with (copy / "protocol/__init__.py").open("a") as protocol:
        protocol.write("VERSION = 1\n")
    session = await run(old_client, ECHO)
    await on_disk(sandbox, session, "up")
    [listed] = await client.sessions()
    assert (listed.state, listed.status) == ("running", "unknown")
    assert "too old" in listed.reason
    with pytest.raises(ConflictError, match="too old"):
        await client.input(session.id, b"x")
    assert "not answering" in cli("list").out
    assert "too old" in cli("approve", session.id, fails=True).err
    assert "too old" in cli("resume", session.id, "--detach").err
    [_, note] = doctor_sessions(client)
    assert "too old" in note.text
    assert (await client.stop(session.id)).state == "exited"
    assert not sandbox.processes()
    resumed = await client.resume(session.id)
    assert (await screen_shows(client, session.id, f"up {resumed.pid}")).count("up") == 2
    assert len(hosts(sandbox)) == 1
