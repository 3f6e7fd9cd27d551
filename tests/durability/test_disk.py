"""Disks that fill up or stall, files that are damaged or too new, and history that must go."""

import json
import os
import shutil
import signal
import zlib
from contextlib import suppress

import psutil
import pytest

from jupyter_agents.client import Client
from jupyter_agents.errors import ConflictError, UnavailableError
from jupyter_agents.model import Change, Start
from jupyter_agents.terminal.saver import STALL_SECONDS
from tests.durability.sessions import (
    epoch_of,
    everything_stored,
    kill_host,
    on_disk,
    record_of,
    run,
)
from tests.support.waiting import PATIENCE, screen_shows, session_has, until

# Loaded by the host's Python: while a file exists, no write reaches the disk.
STALL = """
import os, time
fsync = os.fsync
def stalling_fsync(descriptor):
    while os.path.exists({flag!r}):
        time.sleep(0.02)
    fsync(descriptor)
os.fsync = stalling_fsync
"""
# Likewise: before the outbox writes certain messages, it makes a file, and waits until that is
# removed or the time is up.
LATE_OUTBOX = """
import os, time
from concurrent.futures import ThreadPoolExecutor
submit = ThreadPoolExecutor.submit
def wait():
    open({flag!r}, "w").close()
    end = time.monotonic() + {seconds}
    while os.path.exists({flag!r}) and time.monotonic() < end:
        time.sleep(0.02)
def submit_late(pool, job, *args):
    if getattr(job, "__module__", "") == "jupyter_agents.store.outbox":
        if any({which} for message in args[1]):
            submit(pool, wait)
    return submit(pool, job, *args)
ThreadPoolExecutor.submit = submit_late
"""


def fill(disk):
    with suppress(OSError), (disk / "filler").open("ab", buffering=0) as filler:
        while True:
            filler.write(bytes(4096))


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def client_whose_hosts_load(sandbox, code):
    (sandbox.root / "sitecustomize.py").write_text(code)
    return Client(sandbox.env | {"PYTHONPATH": str(sandbox.root)}, root=sandbox.work)


async def warned(client, session, text):
    await until(lambda: client.get(session.id), lambda found: text in " ".join(found.warnings))


async def ended(client, script):
    session = await run(client, script)
    return await session_has(client, session.id, state="exited")


async def test_a_full_disk_stops_nothing_and_the_session_catches_up(sandbox, new_machine):
    machine = await new_machine(disk_bytes=2_000_000)
    disk = machine.path(sandbox.data)
    session = await run(machine, "echo up; while read -r n; do seq $n; echo done $n; done", "up")
    fill(disk)
    await machine.input(session.id, b"50000\r")
    await screen_shows(machine, session.id, "done 50000")
    await warned(machine, session, "The screen is not being saved: No space left")
    with pytest.raises(UnavailableError, match="No space left"):
        await run(machine, "true")
    assert len(await machine.sessions()) == 1

    (disk / "filler").unlink()
    await session_has(machine, session.id, warnings=[])
    await machine.stop(session.id)
    text = (await machine.screen(session.id, scrollback=True)).text
    assert text.split()[-5002:] == [*map(str, range(45001, 50001)), "done", "50000"]

    # Sessions can still be read, stopped and deleted, which is how room is made.
    running = await run(machine, "echo up; exec cat", "up")
    fill(disk)
    with pytest.raises(UnavailableError, match="No space left"):
        await machine.resume(session.id)
    assert (await machine.screen(session.id, scrollback=True)).text == text
    await machine.delete(running.id)
    await machine.delete(session.id)
    assert list((disk / "sessions").iterdir()) == []


async def test_a_stalled_disk_holds_up_neither_the_agent_nor_a_stop(sandbox, client):
    stalled = sandbox.root / "stalled"
    starter = client_whose_hosts_load(sandbox, STALL.format(flag=str(stalled)))
    session = await run(starter, "echo up; read -r; seq 300000; echo done; exec cat", "up")
    stalled.touch()
    await client.input(session.id, b"\r")
    await screen_shows(client, session.id, "done")
    await warned(client, session, "the disk does not answer")
    stalled.unlink()
    await on_disk(sandbox, session, "300000\ndone")
    await session_has(client, session.id, warnings=[])

    stalled.touch()
    assert (await client.stop(session.id)).state == "exited"
    assert not sandbox.processes()


async def test_a_stop_right_after_a_delivery_does_not_lose_its_record(claude, sandbox, client):
    held = sandbox.root / "held"
    # Longer than a stop takes, and shorter than a host waits for its disk.
    seconds = STALL_SECONDS / 2
    late = LATE_OUTBOX.format(flag=str(held), which="message.state == 'delivered'", seconds=seconds)
    session = await client_whose_hosts_load(sandbox, late).start(Start(agent="claude"))
    await client.send(session.id, "say: one", "first")
    await until(held.exists)
    await client.stop(session.id)
    assert await client.messages(session.id) == []
    assert (await client.send(session.id, "say: one", "first")).state == "delivered"


async def test_a_shutdown_just_before_a_delivery_leaves_it_for_the_resume(claude, sandbox, client):
    held = sandbox.root / "held"
    late = LATE_OUTBOX.format(flag=str(held), which="message.sent", seconds=PATIENCE)
    session = await client_whose_hosts_load(sandbox, late).start(Start(agent="claude"))
    await client.send(session.id, "say: one", "first")
    await until(held.exists)
    os.kill(session.host_pid, signal.SIGTERM)
    await until(lambda: not psutil.pid_exists(session.pid))
    held.unlink()
    await session_has(client, session.id, state="interrupted")
    assert [(m.state, m.sent) for m in await client.messages(session.id)] == [("queued", None)]

    await client.resume(session.id)
    await until(lambda: client.messages(session.id), lambda undelivered: not undelivered)


async def test_unreadable_sessions_are_reported_and_the_rest_still_list(sandbox, client):
    good = await ended(client, "echo fine")
    record = record_of(sandbox, good)
    sessions = sandbox.data / "sessions"
    records = {
        "torn": (json.dumps(record)[:99], "cannot be read"),
        "empty": ("", "cannot be read"),
        "binary": ("\0\xff", "cannot be read"),
        "misshapen": ('{"format": 1, "session": []}', "cannot be read"),
        "copied": (json.dumps(record), f"is that of {good.id}"),
        "newer": ('{"format": 2}', "Upgrade"),
    }
    for name, (text, _) in records.items():
        shutil.copytree(sessions / good.id, sessions / name)
        (sessions / name / "1" / "session.json").write_text(text)
    (sessions / "stray-file").touch()
    (sessions / "hollow").mkdir()
    (sessions / "torn" / "1" / "chat" / "items.jsonl").unlink()
    before = files_in(sessions)

    listed = {session.id: session for session in await client.sessions()}
    assert listed.keys() == {good.id, "hollow", *records}
    assert listed[good.id] == good
    for name, (_, cause) in records.items():
        assert cause in listed[name].reason
        for verb in client.resume, client.screen, client.clear_history:
            with pytest.raises(ConflictError, match=cause):
                await verb(name)
    assert await client.expired(0) == [good]
    assert await client.search("anything") == []
    assert files_in(sessions) == before
    for name in "hollow", *records:
        await client.delete(name)
    assert await client.sessions() == [good]


async def test_a_screen_that_is_too_new_is_kept_and_a_damaged_one_is_reported(sandbox, client):
    session = await ended(client, "echo hello")
    journals = list(epoch_of(sandbox, session).glob("screen/*"))
    version = (2).to_bytes(4)
    newer = b"JASCREEN" + version + zlib.crc32(version).to_bytes(4)
    for path in journals:
        path.write_bytes(newer)
    for verb in client.screen, client.terminal, client.resume:
        with pytest.raises(ConflictError, match=r"format 2.*Upgrade"):
            await verb(session.id)
    assert {path.read_bytes() for path in journals} == {newer}

    for path in journals:
        path.write_bytes(b"rubbish")
    assert "The saved screen cannot be read." in (await client.screen(session.id)).text
    assert (await client.resume(session.id)).warnings == ["The saved screen cannot be read."]


async def test_clearing_the_history_erases_it_everywhere(sandbox, client):
    session = await run(client, r"while read -r line; do printf '\e]0;%s\a' $line; seq 50; done")

    async def paste_secret():
        await client.input(session.id, b"hunter2\r")
        await on_disk(sandbox, session, "hunter2")
        await until(lambda: record_of(sandbox, session)["session"]["title"] == "hunter2")

    async def assert_erased():
        assert "hunter2" not in (await client.screen(session.id, scrollback=True)).text
        assert "hunter2" not in (await client.get(session.id)).title
        assert b"hunter2" not in everything_stored(sandbox.data)

    await paste_secret()
    await kill_host(client, session)
    session = await client.resume(session.id)
    await client.clear_history(session.id)
    await assert_erased()

    await paste_secret()
    await kill_host(client, session)
    await client.stop(session.id)
    await client.clear_history(session.id)
    await assert_erased()
    await client.resume(session.id)
    await assert_erased()


async def test_changes_to_an_ended_session_are_listed_and_do_not_pile_up(sandbox, client):
    session = await ended(client, "echo hello")
    for title in "abcde":
        await client.change(session.id, Change(title=title))
        assert [found.title for found in await client.sessions()] == [title]
    assert len(list((sandbox.data / "sessions" / session.id).iterdir())) == 2
    assert "hello" in (await client.screen(session.id)).text
