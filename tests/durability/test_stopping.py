"""Stopping ends all of a session's processes, and no others."""

import json
import os
import subprocess

import psutil
import pytest

from tests.durability.sessions import epoch_of, kill_host, record_of, run
from tests.support.waiting import screen_shows, until

# Each of these sleepers gets away from a plain kill in a way of its own.
TREE = """
    trap '' TERM HUP
    sleep 1001 &
    setsid sleep 1002 &
    (setsid sleep 1003 &)
    env -i HOME="$HOME" setsid sleep 1004 &
    sleep 1005 &
    wait
"""


async def sleepers(sandbox, count):
    def find():
        return {p for p in sandbox.processes() if (p.info["cmdline"] or [""])[0] == "sleep"}

    return await until(find, lambda found: len(found) == count)


async def test_stop_ends_the_whole_tree_and_spares_other_sessions(client, sandbox):
    other = await run(client, "echo up; exec cat", "up")
    spared = set(sandbox.processes())
    session = await run(client, '(env -i HOME="$HOME" setsid sleep 1000 &)' + TREE)
    min(await sleepers(sandbox, 6), key=lambda process: process.pid).suspend()
    assert (await client.stop(session.id)).state == "exited"
    assert set(sandbox.processes()) == spared
    assert (await client.get(other.id)).state == "running"


async def test_a_program_gets_time_to_clean_up(client, sandbox):
    script = "trap 'sleep 0.2; echo tidied; exit' TERM; trap '' HUP; echo up; read -r"
    session = await run(client, script, "up")
    await client.stop(session.id)
    assert "tidied" in (await client.screen(session.id)).text


@pytest.mark.parametrize("verb", ["stop", "resume", "delete"])
async def test_the_survivors_of_a_killed_host_are_cleared(client, sandbox, verb):
    session = await run(client, "[ -e ran ] && exec cat; touch ran" + TREE)
    survivors = await sleepers(sandbox, 5)
    await kill_host(client, session)
    assert survivors <= set(sandbox.processes())
    await getattr(client, verb)(session.id)
    assert not survivors & set(sandbox.processes())
    assert len(list(sandbox.runtime.iterdir())) == (verb == "resume")


async def test_a_pid_that_has_passed_to_another_process_is_not_signalled(client, sandbox):
    session = await run(client, "exec cat")
    await until(lambda: record_of(sandbox, session)["agent_started"])
    await kill_host(client, session)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, env=sandbox.env) as stranger:
        record = record_of(sandbox, session)
        record["owner"]["pid"] = record["session"]["pid"] = stranger.pid
        (epoch_of(sandbox, session) / "session.json").write_text(json.dumps(record))
        assert (await client.get(session.id)).state == "interrupted"
        await client.stop(session.id)
    assert stranger.returncode == 0


async def test_twenty_stops_and_resumes_leave_nothing_behind(client, sandbox):
    session = await run(client, "setsid sleep 1000 & echo life $$.; wait", "life")
    descriptors = psutil.Process(os.getpid()).num_fds()
    for _ in range(20):
        await client.stop(session.id)
        assert not sandbox.processes()
        session = await client.resume(session.id)
        text = await screen_shows(client, session.id, f"life {session.pid}.")
    await client.stop(session.id)
    assert text.count("life") == 21
    assert not sandbox.processes()
    assert list(sandbox.runtime.iterdir()) == []
    assert len(list((sandbox.data / "sessions" / session.id).iterdir())) == 1
    await until(lambda: psutil.Process(os.getpid()).num_fds() <= descriptors)
