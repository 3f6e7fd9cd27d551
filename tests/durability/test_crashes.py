"""Hosts are killed, and their sessions come back."""

import asyncio
import os
import random
import re
import signal
import stat
from contextlib import suppress

import pytest

from jupyter_agents.client import Client
from jupyter_agents.errors import AgentsError, ConflictError
from jupyter_agents.model import Change, Start
from jupyter_agents.terminal.engines import new_screen
from tests.durability.sessions import everything_stored, hosts, kill_host, on_disk, run
from tests.support.waiting import screen_shows, session_has, until

# Numbered lines in bursts of `$1`, under a name that differs from run to run.
COUNT = """
for ((n = 1; ; n += $1)); do seq -f "<$$:%.0f>" $n $((n + $1 - 1)); sleep 0.01; done
"""


def runs_in(text):
    runs = {}
    for name, number in re.findall(r"<(\d+):(\d+)>", text):
        runs.setdefault(int(name), []).append(int(number))
    return runs


@pytest.mark.parametrize(
    ("engine", "burst"), [("ghostty", 3), ("ghostty", 50_000), ("pyte", 3)], ids=str
)
async def test_a_kill_at_any_moment_leaves_no_hole_and_no_repeat(client, sandbox, engine, burst):
    sandbox.configure(screen_engine=engine)
    rng = random.Random(f"{engine} {burst}")
    session = await client.start(Start(agent="command", args=["bash", "-c", COUNT, "", str(burst)]))
    await on_disk(sandbox, session, f"<{session.pid}:")
    kept, kept_offset = {}, 0
    for _ in range(4):
        await asyncio.sleep(rng.choice([0, rng.uniform(0, 1)]))
        await kill_host(client, session)
        screen = await client.screen(session.id, scrollback=True)
        runs = runs_in(screen.text)
        assert runs
        for numbers in runs.values():
            assert numbers == list(range(numbers[0], numbers[-1] + 1))
        assert screen.offset >= kept_offset
        if burst < 100:  # A flood pushes older runs out of the history.
            assert kept.items() <= runs.items()
        kept, kept_offset = runs, screen.offset
        session = await client.resume(session.id)
        assert (session.state, session.warnings) == ("running", [])


async def test_a_dead_session_shows_its_screen_and_resumes_with_its_modes_off(client, sandbox):
    script = r"""
        if [ -e ran ]; then echo second life; exec cat; fi
        touch ran; seq -f 'line %g' 100
        printf '\e[?1049h\e[?1002h\e[?1006h\e[?2004h\e[?25l\e[7mfull screen\e]0;never ended'
        exec cat
    """
    session = await run(client, script, cols=70, rows=20, title="Mine")
    await on_disk(sandbox, session, "full screen")
    dead = await kill_host(client, session)
    assert (dead.pid, dead.host_pid, dead.title) == (None, None, "Mine")
    assert "full screen" in (await client.screen(session.id)).text
    replay = await client.terminal(session.id)
    header, ansi, end = [await replay.receive() for _ in range(3)]
    assert (header["cols"], header["rows"], end["type"]) == (70, 20, "exit")
    assert b"full screen" in ansi
    with pytest.raises(ConflictError, match="Resume"):
        await client.input(session.id, b"x")
    assert [s.state for s in await client.sessions()] == ["interrupted"]
    assert not hosts(sandbox)

    resumed = await client.resume(session.id)
    assert (resumed.id, resumed.created, resumed.title) == (session.id, session.created, "Mine")
    text = await screen_shows(client, session.id, "second life")
    assert text.index("line 1\n") < text.index("line 100") < text.index("second life")
    link = await client.terminal(session.id)
    header, ansi = await link.receive(), await link.receive()
    link.close()
    pane = new_screen(header["cols"], header["rows"], "auto")
    pane.feed(ansi)
    assert [mode for mode in (1049, 1002, 1006, 2004, 25) if pane.mode(mode)] == [25]
    assert not pane.row(pane.cursor[1] - 1)[0].inverse


async def test_resumes_at_once_make_one_host(client, sandbox):
    session = await run(client, "echo $$ >> starts; echo up; exec cat", "up")
    await kill_host(client, session)
    resumed = await asyncio.gather(*(Client(sandbox.env).resume(session.id) for _ in range(4)))
    [host] = await until(lambda: hosts(sandbox), lambda found: len(found) == 1)
    assert {(s.state, s.host_pid) for s in resumed} == {("running", host.pid)}
    await until(lambda: len((sandbox.work / "starts").read_text().split()) > 1)
    await client.stop(session.id)
    assert len((sandbox.work / "starts").read_text().split()) == 2


async def test_resume_keeps_the_environment_and_takes_secrets_from_the_resumer(client, sandbox):
    first = {"VIRTUAL_ENV": "/first/venv", "PATH": "/first/bin:/usr/bin:/bin", "KEY": "secret-1"}
    later = {"CONDA_PREFIX": "/later/conda", "KEY": "secret-2"}
    starter = Client(sandbox.env | first, root=sandbox.work)
    session = await run(starter, "env > env; echo up $$; exec cat", "up", env={"GIVEN": "secret-3"})
    await kill_host(client, session)
    resumed = await Client(sandbox.env | later).resume(session.id)
    await screen_shows(client, session.id, f"up {resumed.pid}")
    env = dict(line.split("=", 1) for line in (sandbox.work / "env").read_text().splitlines())
    assert env.items() >= (first | {"KEY": "secret-2"}).items()
    assert not env.keys() & {"CONDA_PREFIX", "GIVEN"}
    assert "GIVEN" in resumed.warnings[0]
    await client.stop(session.id)
    assert b"secret-" not in everything_stored(sandbox.data)
    for path in sandbox.data, *sandbox.data.rglob("*"):
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600), path


async def test_a_resume_that_fails_loses_nothing(client, sandbox):
    program = sandbox.bin / "tool"
    program.write_text("#!/bin/sh\necho old work\n")
    program.chmod(0o700)
    session = await client.start(Start(agent="command", args=["tool"]))
    await session_has(client, session.id, state="exited")
    program.write_text("#!/no/such/interpreter\n")
    with pytest.raises(AgentsError, match="tool"):
        await client.resume(session.id)
    assert (await client.get(session.id)).state != "running"
    assert "old work" in (await client.screen(session.id, scrollback=True)).text


async def test_a_host_that_dies_mid_call_gives_its_state_or_a_clear_error(client, sandbox):
    rng = random.Random(3)
    session = await run(client, "echo up; exec cat", "up")

    async def call_until_dead(verb, *args):
        while (await client.get(session.id)).state == "running":
            try:
                await verb(session.id, *args)
            except AgentsError as error:
                assert error.status in (409, 503), error

    for _ in range(3):
        calls = asyncio.gather(
            call_until_dead(client.screen),
            call_until_dead(client.input, b"x"),
            call_until_dead(client.change, Change(title="New")),
            call_until_dead(client.conversation),
            call_until_dead(client.clear_history),
        )
        await asyncio.sleep(rng.uniform(0, 0.2))
        await kill_host(client, session)
        await calls
        session = await client.resume(session.id)


async def test_a_shutdown_that_signals_everything_leaves_the_session_interrupted(client, sandbox):
    session = await run(client, "echo last words; exec cat", "last words")
    for pid in session.host_pid, session.pid:
        with suppress(ProcessLookupError):  # The host may be quick to end its agent.
            os.kill(pid, signal.SIGTERM)
    await until(lambda: not sandbox.processes())
    assert (await client.get(session.id)).state == "interrupted"
    assert "last words" in (await client.screen(session.id)).text


async def test_a_shell_finds_the_history_of_its_folder(client, sandbox):
    async def history_in(cwd):
        session = await client.start(Start(agent="shell", cwd=cwd))
        await client.input(session.id, b"history; echo $((6 * 7))-listed\r")
        return await screen_shows(client, session.id, "42-listed")

    session = await client.start(Start(agent="shell"))
    await client.input(session.id, b"echo remember\recho next-$((1 + 1))\r")
    await screen_shows(client, session.id, "next-2")
    os.kill(session.pid, signal.SIGKILL)
    assert "echo remember" in await history_in(None)
    assert "echo remember" not in await history_in(str(sandbox.home))
