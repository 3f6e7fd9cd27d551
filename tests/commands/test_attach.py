"""`attach` on a real PTY, whose output we draw with a screen of our own."""

import asyncio
import fcntl
import os
import signal
import struct
import subprocess
import sys
import termios

import pytest

from jupyter_agents.commands.tty import DetachKey
from jupyter_agents.model import Start
from jupyter_agents.terminal.engines import new_screen
from tests.support.waiting import screen_shows, session_has, until

DETACH = b"\x1d"
MODES = (1000, 1006, 1049, 2004)
# Takes over the terminal as agents do, asks it a question, and keeps all that it is sent.
PROGRAM = r"""
import os, signal, tty
tty.setraw(0)
def tell_size(*_):
    os.write(1, b"size %dx%d\r\n" % tuple(os.get_terminal_size()))
signal.signal(signal.SIGWINCH, tell_size)
os.write(1, b"\x1b[?1049h\x1b[?1000;1006;2004h\x1b[?25lready\r\n")
with open("typed", "ab", buffering=0) as typed:
    while (keys := os.read(0, 1)) != b"q":
        typed.write(keys)
        os.write(1, b"\x1b[5nasked\r\n" if keys == b"?" else b"")
raise SystemExit(7)
"""


class UsersTerminal:
    """It answers every query that reaches it, as a real one would."""

    def __init__(self, sandbox, *words, ahead=b""):
        self.screen = new_screen(90, 20)
        self.screen.feed(b"$ the user's earlier work\r\n")
        self._master, self._slave = os.openpty()
        self.resize(90, 20)
        self._settings = termios.tcgetattr(self._slave)
        self.type(ahead)
        self.process = subprocess.Popen(
            ["jupyter", "agents", *words],
            **dict.fromkeys(["stdin", "stdout", "stderr"], self._slave),
            cwd=sandbox.work,
            env=sandbox.env,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY),
        )
        os.set_blocking(self._master, False)
        asyncio.get_running_loop().add_reader(self._master, self._draw)

    def _draw(self):
        try:
            while True:
                self.type(self.screen.feed(os.read(self._master, 65536)).reply)
        except BlockingIOError:
            pass

    def type(self, keys):
        os.write(self._master, keys)

    def resize(self, cols, rows):
        self.screen.resize(cols, rows)
        fcntl.ioctl(self._master, termios.TIOCSWINSZ, struct.pack("4H", rows, cols, 0, 0))

    async def shows(self, text):
        return await until(lambda: self.screen.text(history=True), lambda shown: text in shown)

    def hang_up(self):
        asyncio.get_running_loop().remove_reader(self._master)
        os.close(self._master)
        os.close(self._slave)

    async def exit_code(self, kept_history=True):
        """Once the command has ended, and has given the terminal back as it was."""
        code = await until(self.process.poll, lambda code: code is not None)
        self._draw()
        assert termios.tcgetattr(self._slave) == self._settings
        assert self.screen.mode(25) and not any(map(self.screen.mode, MODES))
        assert not kept_history or "the user's earlier work" in self.screen.text(history=True)
        self.hang_up()
        return code


@pytest.fixture
async def program(client):
    session = await client.start(Start(agent="command", args=[sys.executable, "-c", PROGRAM]))
    await screen_shows(client, session.id, "ready")
    return session


async def test_a_whole_visit(sandbox, client, program):
    typed = sandbox.work / "typed"
    terminal = UsersTerminal(sandbox, "attach", program.id[:4], ahead=b"typed ahead\n")
    await terminal.shows("size 90x20")
    assert all(map(terminal.screen.mode, MODES))
    terminal.resize(70, 15)
    await terminal.shows("size 70x15")

    terminal.type(b"?")
    await terminal.shows("asked")
    keys = b"\x03\x1a\x1c\x13\r\xc3\xa9\x1b[200~a" + DETACH + b"\x1b[201~"
    terminal.type(keys + DETACH + b"after")
    assert await terminal.exit_code() == 0
    assert f"attach {program.id}" in terminal.screen.text()
    await until(typed.read_bytes, lambda got: got.endswith(keys))
    assert typed.read_bytes() == b"?\x1b[0n" + keys

    again = UsersTerminal(sandbox, "attach", program.id, "--detach-key", "Ctrl+Q")
    await again.shows("asked")
    again.type(DETACH + b"q")
    assert await again.exit_code() == 7


async def test_the_terminal_is_given_back_however_it_ends(sandbox, client, program):
    for number in signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT:
        terminal = UsersTerminal(sandbox, "attach", program.id)
        await terminal.shows("ready")
        terminal.process.send_signal(number)
        assert await terminal.exit_code() == 128 + number

    closed = UsersTerminal(sandbox, "attach", program.id)
    await closed.shows("ready")
    closed.hang_up()
    await until(closed.process.poll, lambda code: code is not None)
    assert (await client.get(program.id)).pid == program.pid

    terminal = UsersTerminal(sandbox, "attach", program.id)
    await terminal.shows("ready")
    os.kill(program.host_pid, signal.SIGKILL)
    assert await terminal.exit_code() == 1
    assert "interrupted" in terminal.screen.text()
    assert (sandbox.work / "typed").read_bytes() == b""


async def test_run_attaches_and_a_resize_does_not_repeat_the_history(sandbox, client):
    script = "stty size; seq 1000 1100; read line; stty size; read line; kill -TERM $$"
    terminal = UsersTerminal(sandbox, "run", "command", "--id", "a", "--", "sh", "-c", script)
    assert "20 90" in await terminal.shows("1100")
    terminal.resize(80, 20)
    await session_has(client, "a", cols=80)
    terminal.type(b"\r")
    assert (await terminal.shows("20 80")).count("1010") == 1
    terminal.type(b"\r")
    assert await terminal.exit_code() == 128 + signal.SIGTERM

    late = UsersTerminal(sandbox, "attach", "a")
    assert await late.exit_code() == 128 + signal.SIGTERM
    assert "1010" in late.screen.text(history=True)


async def test_a_flood_holds_up_neither_the_detach_key_nor_a_signal(sandbox):
    terminal = UsersTerminal(sandbox, "run", "command", "--id", "a", "--", "yes", "flood")
    await terminal.shows("flood")
    terminal.type(DETACH)
    assert await terminal.exit_code(kept_history=False) == 0
    terminal = UsersTerminal(sandbox, "attach", "a")
    await terminal.shows("flood")
    terminal.process.terminate()
    assert await terminal.exit_code(kept_history=False) == 128 + signal.SIGTERM
    assert "Traceback" not in terminal.screen.text(history=True)


async def test_a_session_cannot_be_attached_to_itself(client):
    await client.start(Start(agent="shell", id="a"))
    await client.input("a", b"jupyter agents attach a\r")
    await screen_shows(client, "a", "would show itself")


async def test_prune_asks_and_spares_what_was_resumed_meanwhile(sandbox, client):
    for name in "kept", "removed":
        await client.start(Start(agent="command", id=name, args=["cat"]))
        await client.stop(name)
    terminal = UsersTerminal(sandbox, "prune")
    assert "kept" in await terminal.shows("Remove them?")
    await client.resume("kept")
    terminal.type(b"Y\r")
    assert await terminal.exit_code() == 0
    assert [session.id for session in await client.sessions()] == ["kept"]


async def test_claude_code_through_attach(claude, sandbox, client):
    terminal = UsersTerminal(sandbox, "run", "claude", "--id", "a")
    await terminal.shows("❯")
    terminal.type(b"say: one\\ntwo")
    await terminal.shows("one\\ntwo")
    terminal.type(b"\r")
    await terminal.shows("  two")
    terminal.type(DETACH)
    assert await terminal.exit_code() == 0
    assert claude.heard()[-1] == "say: one\\ntwo"
    assert (await client.get("a")).state == "running"


def test_the_detach_key_is_found_wherever_the_keys_are_cut():
    keys = b"\x1b[200~" + DETACH + b"\x1b[201~x" + DETACH
    for cut in range(1, len(keys)):
        key = DetachKey(DETACH)
        assert key.find(keys[:cut]) is None
        assert cut + key.find(keys[cut:]) == len(keys) - 1
