"""Floods, pastes, and viewers that are slow, hidden or of different sizes."""

import asyncio
import random

import psutil
import pytest

from jupyter_agents.host.viewers import WINDOW_BYTES
from jupyter_agents.terminal.engines import new_screen
from tests.durability.sessions import run
from tests.support.waiting import screen_shows, session_has, until

MB = 1024 * 1024


class Pane:
    """A viewer that draws what it is sent."""

    def __init__(self, link):
        self.link = link
        self.screen = None
        self.snapshots = 0
        self.received = 0
        self.errors = 0

    async def draw_until(self, condition):
        while not condition():
            match frame := await self.link.receive():
                case bytes():
                    self.screen.feed(frame)
                    self.received += len(frame)
                case {"type": "snapshot", "cols": cols, "rows": rows}:
                    self.screen = new_screen(cols, rows, "auto")
                    self.snapshots += 1
                case {"type": "error"}:
                    self.errors += 1
                case _:
                    assert frame is not None

    async def shows(self, text):
        await self.draw_until(lambda: self.screen and text in self.screen.text())

    async def say(self, *frames):
        """Return once the host has taken the frames: it answers a nameless one with an error."""
        errors = self.errors
        for frame in *frames, {}:
            await self.link.send(frame)
        await self.draw_until(lambda: self.errors > errors)


@pytest.fixture
async def open_pane(client):
    panes = []

    async def open_pane(session):
        panes.append(Pane(await client.terminal(session.id)))
        return panes[-1]

    yield open_pane
    for pane in panes:
        pane.link.close()


async def flood_reaches(client, session, size):
    await until(lambda: client.screen(session.id), lambda screen: screen.offset > size)


async def test_a_flood_with_a_viewer_that_never_reads(client, sandbox, open_pane):
    flood = "trap 'echo; echo calm again' INT; yes $(seq -s - 35); exec cat"
    other = await run(client, "exec cat")
    session = await run(client, flood)
    stuck, typist = await open_pane(session), await open_pane(session)
    host = psutil.Process(session.host_pid)
    await flood_reaches(client, session, 20 * MB)
    memory = host.memory_info().rss
    await flood_reaches(client, session, (await client.screen(session.id)).offset + 100 * MB)
    assert host.memory_info().rss - memory < 40 * MB
    await client.input(other.id, b"undisturbed")
    await screen_shows(client, other.id, "undisturbed")

    await typist.link.send(b"\x03")
    await screen_shows(client, session.id, "calm again")
    truth = (await client.screen(session.id, scrollback=True)).text
    await stuck.draw_until(lambda: stuck.screen and stuck.screen.text(history=True) == truth)
    assert stuck.snapshots > 1
    assert stuck.received < 10 * MB
    await client.stop(session.id)
    assert sum(path.stat().st_size for path in sandbox.data.rglob("*")) < 20 * MB


async def test_a_viewer_is_paced_by_its_acks(client, open_pane):
    session = await run(client, "read -r; seq 500000; echo finished; exec cat")
    pane = await open_pane(session)
    await pane.say({"type": "ack", "bytes": 0}, b"\r")
    reading = asyncio.create_task(pane.shows("finished"))
    await screen_shows(client, session.id, "finished")
    assert not reading.done()
    assert pane.received < 3 * WINDOW_BYTES
    await pane.link.send({"type": "ack", "bytes": pane.received})
    await reading


async def test_a_hidden_viewer_gets_nothing_until_it_looks(client, open_pane):
    session = await run(client, "echo up; exec cat", "up")
    hidden, looking = await open_pane(session), await open_pane(session)
    await hidden.say({"type": "visible", "value": False})
    await looking.say(b"meanwhile")
    await looking.shows("meanwhile")
    await hidden.say()
    assert "meanwhile" not in hidden.screen.text()
    await hidden.say({"type": "visible", "value": True})
    await hidden.shows("meanwhile")
    await looking.say(b", and then")
    await hidden.shows("meanwhile, and then")
    assert (hidden.snapshots, looking.snapshots) == (2, 1)


async def test_viewers_that_join_midway_miss_nothing_and_see_nothing_twice(client, open_pane):
    script = r"for n in {1..300}; do printf '\e[3%dm%d é\e[m\n' $((n % 8)) $n; sleep 0.002; done"
    session = await run(client, f"read -r; {script}; echo finished; exec cat")
    rng, panes = random.Random(5), []
    await client.input(session.id, b"\r")
    for _ in range(8):
        panes.append(await open_pane(session))
        await asyncio.sleep(rng.uniform(0, 0.1))
    truth = await screen_shows(client, session.id, "finished")
    for pane in panes:
        await pane.shows("finished")
        assert pane.screen.text(history=True) == truth


@pytest.mark.parametrize("settings", ["raw -echo", "-echo"])
async def test_a_paste_waits_for_a_program_that_is_not_reading(
    client, sandbox, open_pane, settings
):
    paste = b"".join(b"%07d\n" % number for number in range(MB // 8))
    script = f"""
        stty {settings}; echo busy
        until [ -e go ]; do sleep 0.05; done
        head -c {MB} > pasted; echo taken; exec cat
    """
    session = await run(client, script, "busy")
    pane = await open_pane(session)
    await client.input(session.id, paste[: MB // 2])
    await pane.say(paste[MB // 2 :])
    assert (await client.get(session.id)).status != "unknown"
    (sandbox.work / "go").touch()
    await pane.shows("taken")
    assert (sandbox.work / "pasted").read_bytes() == paste


async def test_the_size_follows_whoever_typed_last(client, open_pane):
    session = await run(client, "while read -r; do echo size $(stty size); done")

    def wish(cols, **more):
        return {"type": "resize", "cols": cols, "rows": 30, **more}

    async def width():
        return (await client.get(session.id)).cols

    desktop = await open_pane(session)
    await desktop.say(wish(150))
    assert await width() == 150

    phone = await open_pane(session)
    focus_and_scroll = b"\x1b[I\x1b[<64;1;1M"
    await phone.say(wish(40), focus_and_scroll)
    await desktop.say({"type": "visible", "value": False})
    assert await width() == 150
    await desktop.say({"type": "visible", "value": True})

    await phone.say(b"\r")
    await desktop.shows("size 30 40")
    await desktop.say(wish(160))
    assert await width() == 40
    await desktop.say(b"\r")
    await phone.shows("size 30 160")
    await phone.draw_until(lambda: phone.screen.cols == 160)

    await phone.say(wish(45, take=True))
    assert await width() == 45
    phone.link.close()
    await session_has(client, session.id, cols=160)
