"""Our hooks run beside the user's, and Claude Code works on when they do not."""

import asyncio
import json
import re
import sys
from pathlib import Path

from tests.support.waiting import until


def plugin_of(sandbox):
    (plugin,) = sandbox.runtime.glob("*/agent/plugin")
    return plugin


def touching(path):
    hook = {"type": "command", "command": f"touch {path}"}
    return {"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}}


async def test_the_users_hooks_run_too_and_the_socket_takes_no_answer(start, client, sandbox):
    (sandbox.home / ".claude/settings.json").write_text(json.dumps(touching("by-file")))
    args = ["--settings", json.dumps(touching("by-flag"))]
    env = sandbox.env
    env |= {"CLAUDE_CODE_CHILD_SESSION": "1", "CLAUDECODE": "1"}  # as if started by another
    chat = await start(args=args, permission_mode="manual")
    await chat.send("run: touch a")
    request = await chat.request()
    await until(lambda: (sandbox.work / "by-file").exists() and (sandbox.work / "by-flag").exists())

    answer = {"call": "answer", "args": {"request_id": request.id, "answer": {"decision": "allow"}}}
    events = [json.dumps(answer), "[1]", '{"hook_event_name": "PreToolUse"}']
    head = "POST /1 HTTP/1.1\r\nContent-Length: {}\r\n\r\n"
    sent = [head.format(len(event)) + event for event in events]
    for data in ["nonsense\r\n\r\n", head.format(10**11), *sent]:
        reader, writer = await asyncio.open_unix_connection(plugin_of(sandbox) / "io")
        writer.write(data.encode())
        assert (await reader.read()).partition(b"\r\n\r\n")[2] == b""
        writer.close()
    assert await client.requests(chat.id) == [request]
    await chat.answer(request, "deny")
    await chat.has(status="idle")
    assert not (sandbox.work / "a").exists()


async def test_hooks_outlast_a_cleaner_of_temporary_files(start, claude, sandbox):
    chat = await start()
    plugin = plugin_of(sandbox)
    # One cleaner spares sockets and the folders that hold them. Another takes everything.
    for path in sorted(plugin.parents[1].rglob("*"), reverse=True):
        if path.is_file() or (path.is_dir() and not any(path.iterdir())):
            path.unlink() if path.is_file() else path.rmdir()
    await chat.decide("run: touch a", "allow")
    plugin.parents[1].rename(sandbox.root / "cleaned")
    await until((plugin / "io").exists)
    await chat.decide("run: touch b", "allow")
    assert sorted(path.name for path in sandbox.work.iterdir()) == ["a", "b"]
    await chat.has(mode="local", warnings=[])


async def test_hooks_outlast_their_python_or_say_so(start, sandbox):
    """The wrapper stands for an environment that has moved: the hooks' Python is not there."""
    python = str(Path(sys.executable).resolve())
    script = f'sed -i "s|{python}|/moved/python|g" "${{1#*=}}/hooks/hooks.json"; exec "$0" "$@"'
    sandbox.configure(profiles={"claude": {"wrap": ["sh", "-c", script]}})
    chat = await start()
    assert python not in (plugin_of(sandbox) / "hooks/hooks.json").read_text()
    await chat.decide("run: touch a", "allow")

    (sandbox.bin / "python3").symlink_to("/bin/false")
    assert await chat.turn("say: unhooked") == ["user: say: unhooked", "assistant: unhooked"]
    await until(chat.has, lambda session: "has lost its hooks" in "".join(session.warnings))
    await chat.decide("run: touch b", "allow")
    await chat.has(mode="remote")
    assert sorted(path.name for path in sandbox.work.iterdir()) == ["a", "b"]


async def test_without_live_delivery_messages_take_the_restart_handoff(start):
    async def check(args, lack):
        chat = await start(args=[*args, "say: one"])
        await chat.reads("assistant: one")
        session = await until(chat.has, lambda session: session.warnings)
        assert lack in session.warnings[0] and "live" not in session.capabilities
        assert await chat.turn("say: two") == ["user: say: two", "assistant: two"]
        await chat.has(mode="remote", conversation_id=session.conversation_id)

    await asyncio.gather(
        check(["--settings", '{"disableAllHooks": true}'], "runs no hooks"),
        check(["--ax-screen-reader"], "no input box"),
    )


async def test_a_transcript_that_cannot_be_read_does_not_blank_the_chat(start, sandbox):
    chat = await start(mode="remote", args=["--no-session-persistence"])
    assert await chat.turn("say: one") == ["user: say: one", "assistant: one"]
    session = await until(chat.has, lambda session: session.warnings)
    assert "missing from its transcript" in session.warnings[0]

    folder = sandbox.home / ".claude/projects" / re.sub(r"[\W_]", "-", str(sandbox.work))
    folder.mkdir(parents=True, exist_ok=True)
    entries = [
        {"type": "new-bookkeeping"},
        {"type": "utterance", "uuid": "1"},
        {"type": "assistant", "uuid": "2", "message": 3},
        {"type": "user", "uuid": "3", "message": {"content": "Cut \ud83d"}},
    ]
    lines = [*map(json.dumps, entries), "{torn", ""]
    (folder / f"{session.conversation_id}.jsonl").write_text("\n".join(lines))
    await chat.reads("user: Cut ?")
    warning = "could not be read: 3 (utterance, assistant, not JSON)"
    await until(chat.has, lambda session: warning in session.warnings[0])
