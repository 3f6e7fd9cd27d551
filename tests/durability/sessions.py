"""Starting sessions, killing their hosts, and looking at what they stored."""

import json
import os
import signal

from jupyter_agents.model import Start
from jupyter_agents.terminal.journal import recover
from jupyter_agents.terminal.journal_format import decode
from tests.support.waiting import screen_shows, session_has, until


async def run(client, script, ready=None, **options):
    """A session of a bash script, once its screen shows `ready`."""
    session = await client.start(Start(agent="command", args=["bash", "-c", script], **options))
    if ready:
        await screen_shows(client, session.id, ready)
    return session


async def kill_host(client, session):
    os.kill(session.host_pid, signal.SIGKILL)
    return await session_has(client, session.id, state="interrupted")


def epoch_of(sandbox, session):
    """The folder of the session's latest writer."""
    epochs = (sandbox.data / "sessions" / session.id).glob("[0-9]*")
    return max(epochs, key=lambda path: int(path.name))


def record_of(sandbox, session):
    return json.loads((epoch_of(sandbox, session) / "session.json").read_text())


async def on_disk(sandbox, session, text):
    """Wait until a crash would keep this text."""

    def saved():
        recovered = recover([epoch_of(sandbox, session) / "screen"], "auto")
        return recovered.screen.text(history=True) if recovered else ""

    await until(saved, lambda shown: text in shown)


def everything_stored(folder):
    """The bytes of every file, with the journals' compressed parts unpacked."""
    stored = b""
    try:
        for path in filter(os.path.isfile, folder.rglob("*")):
            stored += (data := path.read_bytes())
            if path.suffix == ".journal":
                checkpoint = decode(data).checkpoint
                stored += checkpoint.ansi + (checkpoint.exact or b"")
    except FileNotFoundError:  # A live host has moved it.
        return everything_stored(folder)
    return stored


def hosts(sandbox):
    return sandbox.running("jupyter_agents.host")
