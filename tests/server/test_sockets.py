"""The two sockets, and what outlasts the server."""

import asyncio
import re
import shlex
import socket
import sys
from pathlib import Path

import psutil
import pytest
from tornado.httpclient import HTTPClientError

from tests.support.routes import HANDSHAKE
from tests.support.waiting import until

MB = 1024 * 1024
# Slow enough for the server to keep up, so that only the viewer is behind.
# One process, as a shell's loop can miss a Ctrl-C that comes between two of its commands.
FLOOD = """
import time
while True:
    print(*["x" * 79] * 1250, sep="\\n")
    time.sleep(0.005)
"""


@pytest.fixture
def server(shared_server):
    yield shared_server
    for session in shared_server.api("GET", "sessions"):
        shared_server.api("DELETE", f"sessions/{session['id']}")
    assert not shared_server.tracebacks, shared_server.tracebacks[-1]


async def test_a_terminal_outlives_the_server(server):
    session = server.api("POST", "sessions", {"agent": "shell", "cols": 90, "rows": 20})
    route = f"sessions/{session['id']}"
    link = await server.socket(f"{route}/terminal")
    first = await link.receive()
    assert (first["type"], first["cols"], first["rows"]) == ("snapshot", 90, 20)
    await link.send(b"kept=$((6 * 7)); echo before$kept\n")
    await link.output(b"before42")

    server.kill()
    server.start()
    assert server.api("GET", route)["pid"] == session["pid"]
    link = await server.socket(f"{route}/terminal")
    assert (await link.receive())["type"] == "snapshot"
    assert b"before42" in await link.receive()
    await link.send({"type": "resize", "cols": 70, "rows": 10})
    assert await link.next("resize") == {"type": "resize", "cols": 70, "rows": 10}
    await link.send(b"echo after$kept $(stty size); exit 3\n")
    await link.output(b"after42 10 70")
    assert await link.next("exit") == {"type": "exit", "code": 3}
    assert await link.receive() is None

    link = await server.socket(f"{route}/terminal")
    snapshot, drawing, end, closed = [await link.receive() for _ in range(4)]
    assert (snapshot["type"], end["code"], closed) == ("snapshot", 3, None)
    assert b"after42" in drawing


async def test_the_terminal_of_no_session_is_not_found(server):
    with pytest.raises(HTTPClientError, match="404"):
        await server.socket("sessions/absent/terminal")


async def test_events_begin_with_every_session_and_go_on_with_changes(server):
    old = server.api("POST", "sessions", {"agent": "command", "args": ["cat"]})["id"]
    events = await server.socket("events")
    assert (await events.receive())["session"]["id"] == old
    await events.next("ready")
    new = server.api("POST", "sessions", {"agent": "command", "args": ["cat"]})["id"]
    await events.next("session", lambda event: event["session"]["id"] == new)
    server.api("PATCH", f"sessions/{new}", {"title": "<b>é</b>"})
    await events.next("session", lambda event: event["session"]["title"] == "<b>é</b>")
    server.api("DELETE", f"sessions/{old}")
    assert old in (await events.next("deleted")).values()
    events.close()


async def test_closed_sockets_leave_no_descriptor(server):
    session = server.api("POST", "sessions", {"agent": "command", "args": ["cat"]})
    processes = [psutil.Process(server.process.pid), psutil.Process(session["host_pid"])]
    # And the two ends of the server's own socket to the host, which may not be open yet.
    before = sum(process.num_fds() for process in processes) + 2
    for _ in range(15):
        terminal = await server.socket(f"sessions/{session['id']}/terminal")
        events = await server.socket("events")
        await events.send({"type": "subscribe", "session": session["id"]})
        await events.send({"type": "looking", "session": session["id"]})
        await events.next("ready")
        terminal.close()
        events.close()
    await until(lambda: sum(process.num_fds() for process in processes), lambda n: n <= before)


async def test_a_viewer_that_never_reads_costs_nothing_in_a_flood(server):
    session = server.api("POST", "sessions", {"agent": "shell"})
    route = f"sessions/{session['id']}"
    headers = HANDSHAKE | server.headers | {"Host": f"127.0.0.1:{server.port}"}
    lines = [f"GET {server.base_url}api/agents/{route}/terminal HTTP/1.1"]
    lines += [f"{name}: {value}" for name, value in headers.items()]

    async def flood_past(offset):
        await until(lambda: server.api("GET", f"{route}/screen")["offset"], lambda n: n > offset)
        return psutil.Process(server.process.pid).memory_info().rss

    with socket.create_connection(("127.0.0.1", server.port)) as deaf:
        deaf.sendall("\r\n".join([*lines, "", ""]).encode())
        assert b" 101 " in deaf.recv(20)
        flood = shlex.join([sys.executable, "-c", FLOOD])
        server.api("POST", f"{route}/input", {"data": f"{flood}\n"})
        before = await flood_past(5 * MB)
        assert await flood_past(45 * MB) - before < 10 * MB

        other = await server.socket(f"{route}/terminal")
        await other.send(b"\x03")
        await until(lambda: server.api("GET", route)["status"] == "idle")
        await other.send(b"echo calm$((1 + 1))\n")
        await other.output(b"calm2")
        other.close()


async def test_viewers_that_come_at_once_do_not_each_cost_a_copy_of_the_history(server):
    script = "yes $(seq -s, 30) | head -n 10000; echo written; cat"
    session = server.api("POST", "sessions", {"agent": "command", "args": ["sh", "-c", script]})

    async def peak_after_viewers(count):
        route = f"sessions/{session['id']}/terminal"
        viewers = await asyncio.gather(*(server.socket(route) for _ in range(count)))
        for viewer in viewers:
            await viewer.output(b"written")
            viewer.close()
        status = Path(f"/proc/{session['host_pid']}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) * 1024

    before = await peak_after_viewers(2)
    # The history's cells take 10 MB.
    assert await peak_after_viewers(16) - before < 16 * 4 * MB


async def test_a_large_paste_arrives_whole(server, tmp_path):
    paste = b"0123456789" * 100_000
    script = "stty raw -echo; echo ready; until [ -e go ]; do sleep 0.05; done"
    script += f"; head -c {len(paste)} >got"
    start = {"agent": "command", "args": ["sh", "-c", script], "cwd": str(tmp_path)}
    link = await server.socket(f"sessions/{server.api('POST', 'sessions', start)['id']}/terminal")
    await link.output(b"ready")
    await link.send(paste)
    await link.send({"type": "ping"})
    await link.next("pong")
    (tmp_path / "go").touch()
    await link.next("exit")
    assert (tmp_path / "got").read_bytes() == paste
