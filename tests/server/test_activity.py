"""What keeps a server running, and what it clears away by itself."""

import os
import signal

import pytest

from jupyter_agents.client import Client
from jupyter_agents.model import Start
from jupyter_agents.server.activity import Waits
from tests.support.lab import write_notebook
from tests.support.server import fetch
from tests.support.waiting import session_has, until
from tests.tools.calling import ALLOWED, call

pytestmark = pytest.mark.waits

# Jupyter asks itself only once a minute whether to stop. This has it ask often, once told to.
CONFIG = """
import os
from jupyter_server.serverapp import ServerApp
from tornado.ioloop import PeriodicCallback

def ask_often(app):
    def ask():
        if os.path.exists("begin"):
            app.shutdown_no_activity()
    PeriodicCallback(ask, 100).start()

ServerApp.init_shutdown_no_activity = ask_often
c.ServerApp.shutdown_no_activity_timeout = 1
"""
# Loaded by the host's Python. SIGSTOP would not do, as that shows without asking the host.
HANG = "import signal, time; signal.signal(signal.SIGUSR1, lambda *_: time.sleep(3600))"


async def is_active(server):
    def last_activity():
        return fetch("GET", f"{server.url}api/status", headers=server.headers).json["last_activity"]

    before = last_activity()
    await until(last_activity, lambda time: time > before)


async def stops_though_polled(server):
    def poll():
        try:
            server.api("GET", "sessions")
        except OSError:
            return "stopped"

    await until(poll)
    assert server.process.wait() == 0


async def test_work_and_a_limited_wait_keep_the_server_running(sandbox, start_server, receiver):
    (sandbox.config / "jupyter_server_config.py").write_text(CONFIG)
    sandbox.configure(**receiver.settings, waiting_minutes=0.1)
    server = start_server()
    script = r"until [ -e done ]; do echo .; sleep 0.2; done; printf '\a'; cat"
    server.api("POST", "sessions", {"agent": "command", "args": ["sh", "-c", script]})
    server.api("POST", "sessions", {"agent": "command", "args": ["cat"]})

    await is_active(server)
    (sandbox.home / "begin").touch()
    await is_active(server)
    await is_active(server)
    (sandbox.work / "done").touch()
    await stops_though_polled(server)
    assert [hook["kind"] for hook in receiver.hooks()] == ["needs_you", "expiring"]


async def test_a_scheduled_message_keeps_the_server_running_for_a_time(
    sandbox, claude, start_server, receiver
):
    (sandbox.config / "jupyter_server_config.py").write_text(CONFIG)
    sandbox.configure(**receiver.settings)
    server = start_server()
    server.api("POST", "sessions", {"agent": "claude", "id": "a", "mode": "remote"})
    server.api("POST", "sessions/a/messages", {"text": "say: later", "after": "time:1h"})
    await is_active(server)
    (sandbox.home / "begin").touch()
    await is_active(server)
    await is_active(server)
    sandbox.configure(**receiver.settings, background_hours=0.004)
    await stops_though_polled(server)
    assert [hook["kind"] for hook in receiver.hooks()] == ["expiring"]


async def test_a_run_that_is_left_running_is_background_work(sandbox, claude, start_server, client):
    server = start_server()
    write_notebook(notebook := sandbox.work / "train.ipynb")
    start = Start(agent="claude", id="a", mode="remote", notebook=str(notebook), args=ALLOWED)
    await client.start(start)
    code = "import os, time\nwhile not os.path.exists('done'): time.sleep(0.05)"
    await client.send("a", call("run_code", code=code, background=True) + " ;; then: say: Left")
    await session_has(client, "a", status="idle", last_line="Left", left_running=1)
    # One round may have begun during the turn, and a busy kernel is no activity of the server's.
    for _ in range(3):
        await is_active(server)
    (sandbox.work / "done").touch()
    await session_has(client, "a", left_running=0)


async def test_a_host_that_hangs_at_work_lets_the_server_stop(sandbox, start_server):
    (sandbox.config / "jupyter_server_config.py").write_text(CONFIG)
    (sandbox.root / "sitecustomize.py").write_text(HANG)
    server = start_server()
    starter = Client(sandbox.env | {"PYTHONPATH": str(sandbox.root)}, root=sandbox.work)
    script = "while echo .; do sleep 0.2; done"
    session = await starter.start(Start(agent="command", args=["sh", "-c", script]))
    await is_active(server)
    await is_active(server)
    os.kill(session.host_pid, signal.SIGUSR1)
    (sandbox.home / "begin").touch()
    await stops_though_polled(server)


def test_each_wait_has_its_own_time_and_one_notice():
    waits, hour = Waits(), 3600
    first, second = frozenset(["first"]), frozenset(["second"])
    waits.update({"a": first, "b": first}, 0)
    waits.update({"a": first, "b": second}, 1000)
    assert waits.take_notices(hour, 2999) == {}
    assert waits.take_notices(hour, 3000) == {"a": 600}
    assert waits.take_notices(hour, 3001) == {}
    assert waits.counting(hour, 3599) == ["a", "b"]
    assert waits.counting(hour, 3600) == ["b"]
    assert (waits.counting(0, 3600), waits.take_notices(0, 3600)) == ([], {})
    waits.update({}, 5000)
    waits.update({"a": first}, 5001)
    assert waits.counting(hour, 5001) == ["a"]


async def test_a_server_removes_expired_sessions_by_its_own_setting(client, start_server):
    await client.start(Start(agent="command", args=["true"], id="ended"))
    await client.start(Start(agent="command", args=["cat"], id="running"))
    await session_has(client, "ended", state="exited")
    server = start_server(options=["--Agents.expire_after_days=0", "--Agents.offered=shell"])
    await until(client.sessions, lambda sessions: [s.id for s in sessions] == ["running"])
    assert [spec["name"] for spec in server.api("GET", "specs")] == ["shell"]
