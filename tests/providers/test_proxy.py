"""What a proxy does when its link or its settings fail it."""

import shutil
import sys

from jupyter_agents.client import Client
from jupyter_agents.model import Start
from tests.support.waiting import screen_shows, session_has, until

# The first time, the link drops in place of the first answer. The next waits until it is mended.
LOSSY = """
import os, subprocess, sys, time
if os.path.exists(sys.argv[1]):
    while not os.path.exists(sys.argv[1] + "/mended"):
        time.sleep(0.05)
    os.execvp(sys.argv[2], sys.argv[2:])
os.mkdir(sys.argv[1])
bridge = subprocess.Popen(sys.argv[2:], stdout=subprocess.PIPE)
while b'"result"' not in (data := bridge.stdout.read1()):
    os.write(1, data)
bridge.kill()
"""
# While a folder exists, the named call waits on its way, and leaves a file in there.
GATED = """
import os, subprocess, sys, time
bridge = subprocess.Popen(sys.argv[3:], stdin=subprocess.PIPE, bufsize=0)
while data := os.read(0, 65536):
    if sys.argv[2].encode() in data and os.path.exists(sys.argv[1]):
        os.mknod(sys.argv[1] + "/waiting")
        while os.path.exists(sys.argv[1]):
            time.sleep(0.05)
    bridge.stdin.write(data)
"""


def configure(sandbox, command, **settings):
    far = {"kind": "command", "command": command, "python": sys.executable}
    sandbox.configure(providers={"far": far}, **settings)


async def test_a_launch_whose_answer_is_lost_starts_one_agent(client, sandbox):
    configure(sandbox, [sys.executable, "-c", LOSSY, str(sandbox.root / "dropped")])
    script = "echo began >> ~/starts; echo ready; exec cat"
    session = await client.start(Start(agent="command", args=["sh", "-c", script], provider="far"))
    assert session.state == "unreachable"
    (sandbox.root / "dropped" / "mended").touch()
    await screen_shows(client, session.id, "ready")
    assert (await client.stop(session.id)).state == "exited"
    assert (sandbox.home / "starts").read_text() == "began\n"


async def test_a_far_end_that_resumes_while_its_last_screen_is_fetched(client, sandbox):
    """As a scheduler's job does, which starts when it likes."""
    gate = sandbox.root / "gate"
    configure(sandbox, [sys.executable, "-c", GATED, str(gate), '"Attach"'])
    start = Start(agent="command", args=["sh", "-c", "echo ready; exec cat"], provider="far")
    session = await client.start(start)
    await screen_shows(client, session.id, "ready")

    far_end = Client(sandbox.env, data_dir=client.data_dir / "far", far_end=True)
    gate.mkdir()
    await far_end.stop(session.id)
    await until((gate / "waiting").exists)
    resumed = await far_end.resume(session.id)
    shutil.rmtree(gate)
    await session_has(client, session.id, state="exited")
    await client.resume(session.id)
    await session_has(client, session.id, state="running", pid=resumed.pid)


async def test_a_message_is_not_delivered_before_the_proxy_listens(claude, client, sandbox):
    (gate := sandbox.root / "gate").mkdir()
    configure(sandbox, [sys.executable, "-c", GATED, str(gate), '"Follow"'])
    start = Start(agent="claude", mode="remote", provider="far", prompt="say: one")
    start.cwd = str(sandbox.work)
    session = await client.start(start)
    await until((gate / "waiting").exists)
    far_end = Client(sandbox.env, data_dir=client.data_dir / "far", far_end=True)
    await session_has(far_end, session.id, status="idle")
    await until(lambda: far_end.messages(session.id), lambda queued: not queued)
    shutil.rmtree(gate)
    await session_has(client, session.id, last_line="one")
    await until(lambda: client.messages(session.id), lambda queued: not queued)


async def test_resume_connects_with_the_present_settings(client, sandbox):
    carrier = sandbox.bin / "carrier"
    carrier.symlink_to("/usr/bin/env")
    configure(sandbox, [str(carrier)], profiles={"echo": {"command": ["cat"]}})
    session = await client.start(Start(agent="echo", provider="far"))
    carrier.unlink()
    for process in sandbox.running("jupyter_agents.bridge"):
        process.kill()
    await session_has(client, session.id, state="unreachable")

    configure(sandbox, ["env"])  # and its profile is gone
    await client.resume(session.id)
    await session_has(client, session.id, state="running", pid=session.pid)
    await client.delete(session.id)
    assert await client.sessions() == []
