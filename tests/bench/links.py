"""The terminals that are compared. Each is opened on a shell, and then looks the same."""

import asyncio
import json
import os
import uuid
from contextlib import asynccontextmanager

from ptyprocess import PtyProcess

from tests.support.server import Socket, fetch

COLS, ROWS = 120, 40
SHELL = ["bash", "--norc", "--noprofile"]
# As often as the pane acks.
ACK_BYTES = 16 * 1024


class Link:
    async def read_until(self, marker):
        seen = b""
        while marker not in seen:
            seen = seen[-len(marker) :] + await self.read()

    async def run(self, command):
        """Return once the shell has run a command."""
        word = uuid.uuid4().hex[:8]
        await self.write(f"{command}; echo {word}''-done\r".encode())
        await self.read_until(f"{word}-done".encode())


class OurLink(Link):
    def __init__(self, socket, session):
        self.socket, self.session = socket, session
        self._unacked = 0

    async def write(self, keys):
        await self.socket.send(keys)

    async def read(self):
        while not isinstance(frame := await self.socket.connection.read_message(), bytes):
            assert frame is not None, "The socket closed."
        self._unacked += len(frame)
        if self._unacked > ACK_BYTES:
            await self.socket.send({"type": "ack", "bytes": self._unacked})
            self._unacked = 0
        return frame


class StockLink(Link):
    def __init__(self, socket):
        self.socket = socket

    async def write(self, keys):
        await self.socket.send(["stdin", keys.decode()])

    async def read(self):
        while (frame := json.loads(await self.socket.connection.read_message()))[0] != "stdout":
            pass
        return frame[1].encode()


class PtyLink(Link):
    def __init__(self, fd):
        self._fd = fd
        os.set_blocking(fd, False)

    async def write(self, keys):
        os.write(self._fd, keys)

    async def read(self):
        loop = asyncio.get_running_loop()
        while True:
            try:
                return os.read(self._fd, 1 << 16)
            except BlockingIOError:
                readable = asyncio.Event()
                loop.add_reader(self._fd, readable.set)
                try:
                    await readable.wait()
                finally:
                    loop.remove_reader(self._fd)


@asynccontextmanager
async def viewer(server, session):
    socket = await server.socket(f"sessions/{session['id']}/terminal")
    try:
        yield OurLink(socket, session)
    finally:
        socket.close()


@asynccontextmanager
async def ours(server, **start):
    start = {"cols": COLS, "rows": ROWS} | (start or {"agent": "command", "args": SHELL})
    session = server.api("POST", "sessions", start)
    try:
        async with viewer(server, session) as link:
            yield link
    finally:
        server.api("DELETE", f"sessions/{session['id']}")


@asynccontextmanager
async def stock(server):
    name = fetch("POST", f"{server.url}api/terminals", {}, server.headers).json["name"]
    socket = await Socket.open(f"{server.url}terminals/websocket/{name}", server.headers)
    try:
        await socket.send(["set_size", ROWS, COLS])
        yield StockLink(socket)
    finally:
        socket.close()
        fetch("DELETE", f"{server.url}api/terminals/{name}", headers=server.headers)


@asynccontextmanager
async def bare(server, argv=SHELL):
    sandbox = server.sandbox
    env = sandbox.env | {"TERM": "xterm-256color"}
    process = PtyProcess.spawn(argv, cwd=sandbox.work, env=env, dimensions=(ROWS, COLS))
    try:
        yield PtyLink(process.fd)
    finally:
        process.close(force=True)


def tmux(server):
    address = str(server.sandbox.root / f"tmux-{uuid.uuid4().hex[:8]}")
    end_with_client = [";", "set", "destroy-unattached", "on"]
    return bare(server, ["tmux", "-S", address, "-f", os.devnull, "new", *SHELL, *end_with_client])


TERMINALS = {"ours": ours, "stock": stock, "tmux": tmux, "bare": bare}
