"""Programs with no adapter, and agents that are missing or too old."""

import pytest

from jupyter_agents.errors import InvalidError
from jupyter_agents.model import Start
from tests.support.waiting import screen_shows, session_has


async def test_the_status_comes_from_output_title_and_bell(client, sandbox):
    # The title comes in two pieces, and the BEL that ends it is no bell.
    script = r"""
        after() { until test -e "$1"; do sleep 0.05; done; }
        until test -e seen; do printf '.\r'; sleep 0.1; done
        printf 'begun\033]0;Fitt'; after title; printf 'ing\a'
        after bell; printf '\aGo on? '; read answer; echo "$answer it is"; read answer
    """
    session = await client.start(Start(agent="command", args=["sh", "-c", script]))
    assert session.capabilities == ["terminal"]
    await session_has(client, session.id, status="working")
    (sandbox.work / "seen").touch()
    await screen_shows(client, session.id, "begun")
    (sandbox.work / "title").touch()
    await session_has(client, session.id, title="Fitting", status="idle")
    (sandbox.work / "bell").touch()
    await session_has(client, session.id, status="waiting", reason="It rang the bell.")
    await client.input(session.id, b"yes\r")
    await screen_shows(client, session.id, "yes it is")
    await session_has(client, session.id, status="idle", reason=None)
    with pytest.raises(InvalidError, match="has no chat"):
        await client.send(session.id, "hello")


async def test_a_missing_agent_says_how_to_install_it(client, sandbox):
    packages = {"codex": "@openai/codex", "opencode": "opencode-ai", "gemini": "@google/gemini-cli"}
    sandbox.configure(profiles={name: {"env": {"PATH": str(sandbox.bin)}} for name in packages})
    specs = {spec.name: spec for spec in await client.specs()}
    for name, package in packages.items():
        assert not specs[name].available
        assert f"npm install -g {package}" in specs[name].reason
        with pytest.raises(InvalidError, match=f"npm install -g {package}"):
            await client.start(Start(agent=name))


async def test_an_old_version_gets_a_plain_terminal_and_a_notice(client, sandbox):
    (sandbox.bin / "package.json").write_text('{"name": "@google/gemini-cli", "version": "0.9.0"}')
    (sandbox.bin / "gemini").write_text('#!/bin/sh\necho "Given: $*."; read line\n')
    (sandbox.bin / "gemini").chmod(0o700)
    session = await client.start(Start(agent="gemini", args=["--yolo"]))
    await screen_shows(client, session.id, "Given: --yolo.")
    [warning] = (await session_has(client, session.id, capabilities=["terminal"])).warnings
    assert "this is Gemini CLI 0.9.0, and the chat needs 0.72" in warning
