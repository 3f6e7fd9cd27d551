import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from jupyter_agents.errors import ConflictError, InvalidError, UnavailableError
from jupyter_agents.model import Start
from jupyter_agents.protocol.events import SessionEvent
from tests.support.waiting import screen_shows, session_has, until

SHELL = Start(agent="shell", provider="far")


async def test_an_unknown_host_key_is_refused_without_a_prompt(ssh_end, sshd, client):
    sshd.known_hosts.write_text("")
    with pytest.raises(UnavailableError, match="Host key verification failed"):
        await client.start(SHELL)
    assert await client.sessions() == []


async def test_a_silent_link_is_found_out_and_made_again(ssh_end, client):
    session = await client.start(SHELL)
    await client.input(session.id, b"echo $((6 * 7))\r")
    await screen_shows(client, session.id, "42")
    (ssh,) = ssh_end.proxy(session).children()
    ssh.suspend()
    assert [found.id for found in await client.sessions()] == [session.id]

    async for event in client.watch():
        if isinstance(event, SessionEvent) and event.session.state == "unreachable":
            break
    await session_has(client, session.id, state="running", pid=session.pid)
    await client.input(session.id, b"echo $((7 * 8))\r")
    await screen_shows(client, session.id, "56")


async def test_a_session_whose_provider_is_gone_can_be_read_and_removed(ssh_end, client, sandbox):
    session = await client.start(SHELL)
    sandbox.configure(providers={})
    ssh_end.proxy(session).kill()
    lost = await until(lambda: client.get(session.id), lambda s: "no provider" in str(s.reason))
    assert lost.state == "unreachable"
    await client.delete(session.id)
    assert await client.sessions() == []


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"host": "a"}, "needs a `kind`, one of: ssh, slurm, command"),
        ({"kind": "ssh"}, "missing required field `host`"),
        ({"kind": "ssh", "host": "a", "options": "-p 22"}, "at `options`"),
    ],
)
async def test_a_wrong_provider_is_named(client, sandbox, settings, words):
    sandbox.configure(providers={"far": settings})
    assert words in client.providers()[0].reason
    with pytest.raises(InvalidError, match=words):
        await client.start(SHELL)


@pytest.mark.registry
@pytest.mark.timeout(1200)
async def test_setup_installs_a_wheel_where_the_package_is_missing(ssh_end, client, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    ssh_end.configure(python=str(tmp_path / "bare/bin/python"))
    with pytest.raises(ConflictError, match="jupyter agents setup far"):
        await client.start(SHELL)

    for_pip = {k: v for k, v in os.environ.items() if re.search("^PIP_|_PROXY$", k, re.I)}
    for_pip["PIP_COMPILE"] = "false"  # Few of the files that it installs are ever run.
    exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in for_pip.items())
    (ssh_end.box.home / ".bashrc").write_text(exports)
    build = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, "."]
    subprocess.run(
        ["env", "SKIP_JUPYTER_BUILDER=1", *build], cwd=Path(__file__).parents[2], check=True
    )
    (wheel,) = tmp_path.glob("*.whl")
    setup = [shutil.which("jupyter-agents", path=ssh_end.near.env["PATH"]), "setup", "far", wheel]
    done = subprocess.run(setup, env=ssh_end.near.env, capture_output=True, text=True)
    assert "Done. The agents there: claude" in done.stdout, done.stderr

    session = await client.start(SHELL)
    await client.input(session.id, b"tr '\\0' ' ' < /proc/$PPID/cmdline\r")
    await screen_shows(client, session.id, ".jupyter-agents/envs/far/bin/python")
