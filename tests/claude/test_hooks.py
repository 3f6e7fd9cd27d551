"""Our hooks run beside the user's, and Claude Code works on when they do not."""

import asyncio
import json
import re
import shutil

from tests.support.waiting import until


def touching(path):
    hook = {"type": "command", "command": f"touch {path}"}
    return {"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}}


async def test_hooks(start, claude, client, sandbox):
    (sandbox.home / ".claude/settings.json").write_text(json.dumps(touching("by-file")))
    args = ["--settings", json.dumps(touching("by-flag"))]
    env = sandbox.env
    env |= {"CLAUDE_CODE_CHILD_SESSION": "1", "CLAUDECODE": "1"}  # as if started by another
    chat = await start(args=args, permission_mode="manual")
    await chat.send("run: touch a")
    request = await chat.request()
    await until(lambda: (sandbox.work / "by-file").exists() and (sandbox.work / "by-flag").exists())

    # The socket takes no answer, and no nonsense upsets it.
    (socket,) = sandbox.runtime.glob("**/hooks/../../hooks")
    answer = {"call": "answer", "args": {"request_id": request.id, "answer": {"decision": "allow"}}}
    events = [json.dumps(answer), "[1]", '{"hook_event_name": "PreToolUse"}']
    for data in ["nonsense\n", "1 99999999999\n", *(f"1 {len(e)}\n{e}" for e in events)]:
        reader, writer = await asyncio.open_unix_connection(socket.resolve())
        writer.write(data.encode())
        assert await reader.read() == b""
        writer.close()
    assert await client.requests(chat.id) == [request]
    await chat.answer(request, "deny")
    await chat.has(status="idle")
    assert not (sandbox.work / "a").exists()

    # The system sweeps its temporary folders.
    runtime = socket.resolve().parent
    shutil.rmtree(runtime)
    await until((runtime / "plugin/hooks/hooks.json").exists)
    assert (await chat.turn("say: swept"))[-1] == "assistant: swept"

    # Python exits with 2 for a missing script, which would block the prompt.
    (runtime / "plugin/hook.py").unlink()
    await chat.keys("say: unhooked")
    await chat.shows("say: unhooked")
    await chat.keys("\r")
    await chat.reads("assistant: unhooked")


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
