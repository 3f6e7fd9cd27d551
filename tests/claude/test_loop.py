"""One conversation through switches of mode, restarts and crashes."""

import json
import os
import re
import signal
import subprocess
import uuid

import psutil
import pytest

from jupyter_agents.errors import AgentsError, ConflictError, InvalidError
from jupyter_agents.model import Change
from jupyter_agents.terminal.processes import start_time
from tests.support.waiting import until


def exchange(*words):
    return [line for word in words for line in (f"user: say: {word}", f"assistant: {word}")]


def transcripts(sandbox):
    return list(sandbox.home.glob(".claude/projects/*/*.jsonl"))


async def test_context_and_settings_cross_both_ways(start, claude, client, sandbox):
    name = str(uuid.uuid4())
    args = ["--session-id", name, "--model", "haiku", "--permission-mode", "acceptEdits"]
    chat = await start(title="Mine", args=[*args, "--allowedTools=Bash", "say: one"])
    await chat.reads("assistant: one")
    local = await chat.has(status="idle", conversation_id=name, permission_mode="acceptEdits")

    # A live message keeps the process, and so its background work, which a switch would end.
    await chat.turn("background: until test -e go; do sleep 0.1; done")
    await chat.has(pid=local.pid, mode="local", background=1)
    with pytest.raises(ConflictError, match="background"):
        await client.switch(chat.id, "remote")
    (sandbox.work / "go").touch()
    await chat.reads("assistant: The background work has ended.")
    await chat.has(status="idle", background=0)

    # Shift+Tab fires no hook, and the launch's own flag must not widen the mode again.
    await chat.keys("\x1b[Z")
    await chat.has(permission_mode="plan")
    await chat.send(r"say: two\n ;; hold: g")
    assert (await client.switch(chat.id, "remote")).pending_mode == "remote"
    claude.release("g")
    remote = await chat.has(mode="remote", status="idle")
    assert start_time(local.pid) is None
    assert await chat.turn("say: three") == exchange("three")
    await chat.has(conversation_id=name, permission_mode="plan")
    assert claude.heard()[0] == "say: one"
    assert "Claude Code" in json.dumps(claude.requests[-1]["system"])

    # In plan mode it uses, and reports, another model than `haiku`. The choice outlasts that.
    await client.change(chat.id, Change(permission_mode="manual"))
    await chat.turn("say: planned")
    assert "haiku" in claude.requests[-1]["model"]
    await client.change(chat.id, Change(model="sonnet"))
    assert await chat.turn("say: changed") == exchange("changed")
    await chat.has(pid=remote.pid)
    await chat.shows("remote mode")
    await chat.keys("     ")
    await chat.has(mode="local", status="idle")
    assert start_time(remote.pid) is None
    assert (await chat.turn("say: four"))[-2:] == exchange("four")
    assert "sonnet" in claude.requests[-1]["model"] and "say: three" in claude.heard()
    await chat.shows("manual mode on")

    # In the terminal a setting takes a restart, since `/model` would edit the user's settings.
    await client.change(chat.id, Change(model="haiku"))
    assert await chat.turn("say: five") == exchange("five")
    assert "haiku" in claude.requests[-1]["model"]
    await chat.has(title="Mine", conversation_id=name, warnings=[])
    assert (await chat.lines()).count("user: say: one") == claude.heard().count("say: one") == 1


async def test_the_restart_handoff(start, claude, client, sandbox):
    sandbox.configure(profiles={"claude": {"handoff": "restart"}})
    # It is not idle before its first turn is over, though Claude Code says that it is.
    chat = await start(args=["!touch ran ;; say: one"])
    assert (await chat.lines())[-1] == "assistant: one"
    await chat.has(mode="local")
    assert not any("say: one" in " ".join(p.info["cmdline"] or []) for p in sandbox.processes())
    assert not (sandbox.work / "ran").exists()
    assert await chat.turn("say: two") == exchange("two")
    await chat.has(mode="remote")
    await chat.keys("\x14")
    await chat.has(mode="local", status="idle")

    await chat.keys("run: touch a")
    await chat.shows("run: touch a")
    await chat.keys("\r")
    await chat.request()
    await client.interrupt(chat.id)
    await chat.has(mode="remote", status="idle")
    assert await client.requests(chat.id) == []
    assert [item.state for item in await chat.items() if item.tool] == ["failed"]
    assert await chat.turn("say: three") == exchange("three")
    assert sum("say: one" in text for text in claude.heard()) == 1
    assert not (sandbox.work / "a").exists()

    # A message waits for the terminal's turn, and makes a switch of the terminal's exit.
    await client.switch(chat.id, "local")
    await chat.has(status="idle")
    await chat.keys("hold: never")
    await chat.shows("hold: never")
    await chat.keys("\r")
    local = await chat.has(status="working")
    await chat.queue("say: four")
    await chat.held("takes over")
    os.kill(local.pid, signal.SIGTERM)
    await chat.reads("assistant: four")

    # The status screen can end the session.
    await chat.shows("Ctrl-C twice")
    await chat.keys("\x03")
    await chat.shows("Ctrl-C again")
    await chat.keys("\x03")
    await chat.has(state="exited")


async def test_a_crash_keeps_the_context(start, claude, client, sandbox, mode):
    chat = await start(mode=mode, model="sonnet", permission_mode="acceptEdits")
    await chat.send("/model haiku")
    await until(chat.has, lambda session: "haiku" in session.model)
    await chat.turn("think: hm ;; say: one ;; run: echo a")
    await chat.send(r"say: cut\n ;; hold: never")
    await chat.reads("assistant: cut\n")
    await chat.send("say: unread")
    await chat.reads("user: say: unread")
    before, session = await chat.items(), await chat.has()

    def is_saved():
        saved = b"".join(path.read_bytes() for path in sandbox.data.glob("**/chat/*"))
        return b"say: unread" in saved

    await until(is_saved)
    os.kill(session.host_pid, signal.SIGKILL)
    await chat.has(state="interrupted")
    await chat.send("say: two")
    await chat.reads("assistant: two")
    await chat.has(mode=mode, permission_mode="acceptEdits", status="idle")
    assert (await chat.items())[: len(before)] == before
    assert (await chat.lines())[len(before) :] == [
        "notice: Claude Code ended before it read this message:\n\nsay: unread",
        *exchange("two"),
    ]
    assert "say: one" in str(claude.heard()) and "haiku" in claude.requests[-1]["model"]

    # Our copy outlives Claude Code's own, and the user is told what that means.
    await client.stop(chat.id)
    transcripts(sandbox)[0].unlink()
    await client.resume(chat.id)
    await chat.turn("say: three")
    *_, notice, _, reply = await chat.lines()
    assert "starts afresh" in notice and reply == "assistant: three"
    assert claude.heard() == ["say: three"]


async def test_a_conversation_begun_elsewhere(start, claude, client, sandbox):
    outside = [sandbox.bin / "claude", "--print", "say: outside"]
    subprocess.run(outside, env=sandbox.env, cwd=sandbox.work, input=b"", check=True)
    assert await client.past_conversations("claude", str(sandbox.home)) == []
    (past,) = await client.past_conversations("claude", None)
    assert past.title == "say: outside"
    with pytest.raises(InvalidError, match="no conversation"):
        await start(conversation_id=str(uuid.uuid4()))

    chat = await start(conversation_id=past.id)
    assert await chat.lines() == exchange("outside")
    with pytest.raises(ConflictError, match="has this conversation open"):
        await start(conversation_id=past.id, mode="remote")
    await chat.send("/branch")
    await until(chat.has, lambda session: session.conversation_id != past.id)
    await chat.turn("say: branched")
    await chat.send(f"/resume {past.id}")
    await chat.has(conversation_id=past.id)
    await chat.turn("say: back")
    assert "say: branched" not in claude.heard()
    said = [line for line in await chat.lines() if "say: " in line[:12] or "assistant" in line]
    assert said == exchange("outside", "branched", "back")
    await client.stop(chat.id)

    # A fork is made once, and not again at each launch.
    chat = await start(args=["--resume", past.id, "--fork-session"])
    await chat.turn("say: forked")
    fork, lines = (await chat.has()).conversation_id, await chat.lines()
    assert fork != past.id and "assistant: back" in lines
    await client.stop(chat.id)
    await client.resume(chat.id)
    await chat.has(status="idle", conversation_id=fork)
    assert await chat.lines() == lines


async def test_wrappers_and_failures_to_start(start, client, sandbox):
    wrapper = sandbox.bin / "wrapper"
    wrapper.write_text(
        "#!/bin/sh\necho Wrapped.\n"
        'test -e no-tui -a -t 0 -o -e closed && { echo "The sandbox is closed." >&2; exit 3; }\n'
        'WRAPPED=yes exec "$@"\n'
    )
    wrapper.chmod(0o755)
    sandbox.configure(profiles={"claude": {"wrap": [str(wrapper)]}})
    (sandbox.work / "closed").touch()
    with pytest.raises(AgentsError, match="The sandbox is closed"):
        await start(mode="remote")
    (sandbox.work / "closed").unlink()

    # It has had no prompt, so it has no transcript to resume.
    chat = await start(mode="remote")
    first = await chat.has()
    assert psutil.Process(first.pid).environ()["WRAPPED"] == "yes"
    await client.switch(chat.id, "local")
    local = await chat.has(status="idle", conversation_id=first.conversation_id)
    assert psutil.Process(local.pid).environ()["WRAPPED"] == "yes"
    assert await chat.lines() == []

    await client.switch(chat.id, "remote")
    (sandbox.work / "no-tui").touch()
    await client.switch(chat.id, "local")
    await until(chat.lines, lambda lines: "The sandbox is closed." in "".join(lines))
    assert await chat.turn("say: one") == exchange("one")
    await chat.has(mode="remote")


async def test_queued_messages_stay_single_however_they_are_taken(start, claude, client):
    chat = await start(mode="remote")

    async def queue_behind(gate, *texts):
        await chat.send(f"hold: {gate} ;; say: done")
        await until(lambda: claude.holding(gate))
        for text in texts:
            await chat.send(text)
        await chat.reads(f"user: {texts[-1]}")

    async def restart():
        await client.stop(chat.id)
        await client.resume(chat.id)
        await chat.has(status="idle")

    await queue_behind("never", "say: unread")
    await restart()
    # Taken as one, and then taken in another transcript.
    for first, gate in ("say: one \n", "g"), ("/clear", "h"):
        await queue_behind(gate, first, f"say: last of {gate}")
        claude.release(gate)
        await until(
            chat.lines, lambda lines, g=gate: re.fullmatch(f"assistant: .*of {g}", lines[-1])
        )
        await chat.has(status="idle")
        lines = await chat.lines()
        assert sum(f"say: last of {gate}" in line for line in lines) == 1
        # The transcript is read again, and does not show where a process ended.
        await restart()
        assert await chat.lines() == lines


async def test_a_headless_one_continues_and_its_transcript_can_be_deleted(start, client, sandbox):
    first = await start(mode="remote")
    await first.turn("say: one")
    name = (await client.stop(first.id)).conversation_id
    chat = await start(mode="remote", args=["--continue"])
    assert await chat.lines() == exchange("one")
    await chat.has(conversation_id=name)

    await client.delete(first.id)
    assert transcripts(sandbox)
    await client.delete(chat.id, transcript=True)
    assert list(sandbox.home.rglob(f"{name}*")) == []
