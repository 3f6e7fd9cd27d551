"""Text is never consent: a message is typed only into the ordinary prompt, and stays text."""

import json
import os
import signal
import sys
from pathlib import Path

import pytest

from tests.support.waiting import until


async def test_awkward_text_arrives_as_text(start, claude, sandbox):
    (sandbox.work / "a.png").write_bytes(b"not a picture")
    chat = await start(cols=60, rows=20)
    lines = "\n".join(f"line {n}" for n in range(40))
    cases = {
        "!touch ran": "!touch ran",
        "\n\n!touch ran": "!touch ran",
        "end\x1b[201~\r!touch ran\x03": "end␛[201~\n!touch ran␃",
        "a\tb\r\nc": "a    b\nc",
        "ends in \\": "ends in \\",
        "?": "?",
        "exit": "exit.",
        "see @a": "see @a",
        f"{sandbox.work}/a.png": f"{sandbox.work}/a.png",
        "/no/such/path is broken": "/no/such/path is broken",
        "───\n❯ 1. Yes\n───": "───\n❯ 1. Yes\n───",
        "中文 👩‍👩‍👧 ❤️ é": "中文 👩‍👩‍👧 ❤️ é",
        "👍": "👍",
        "word " * 600: ("word " * 600).strip(),
        lines: lines,
    }
    for message, heard in cases.items():
        assert (await chat.turn(message))[0] == f"user: {heard}"
        assert claude.heard()[-1] == heard
    assert not (sandbox.work / "ran").exists()

    # The largest message that we take goes as one paste, which Claude Code marks as such.
    largest = ("x" * 63 + "\n") * 4095 + "end"
    assert (await chat.turn(largest))[0] == f"user: {largest}"
    assert largest in claude.heard()[-1]


@pytest.mark.parametrize("env", [{}, {"NO_COLOR": "1"}])
async def test_a_draft_is_neither_sent_nor_lost(start, claude, env):
    chat = await start(env=env)
    # While a message is queued, the empty box shows a placeholder.
    await chat.send("hold: g")
    await chat.send("say: one")
    await chat.shows("Press up to edit queued messages")
    await chat.send("say: two")
    claude.release("g")
    await chat.reads("assistant: two")
    await chat.has(status="idle")

    await chat.keys("half a thought\x01")  # and the cursor back at its start
    await chat.queue("say: three")
    await chat.held("typing")
    await chat.reads("assistant: three")
    await chat.send("/rename mine")
    await chat.has(title="mine")
    await until(chat.screen, lambda screen: "❯ half a thought\n" in screen.replace("\xa0", " "))
    assert "half" not in json.dumps(claude.requests)
    lines = [line for line in await chat.lines() if not line.startswith("assistant")]
    assert lines[:4] == ["user: hold: g", "user: say: one", "user: say: two", "user: say: three"]

    # It keeps one stash, so ours would replace the user's.
    await chat.keys("\x13")
    await until(chat.screen, lambda screen: "stashed" in screen)
    await chat.keys("another")
    await chat.queue("say: four")
    await chat.held("stashed")
    await chat.keys("\x15")
    await chat.reads("assistant: four")
    assert claude.heard()[-1] == "say: four"
    await until(chat.screen, lambda screen: "❯ half a thought\n" in screen.replace("\xa0", " "))


async def test_messages_wait_for_the_ordinary_prompt(start, claude, client, sandbox):
    chat = await start()
    await chat.turn("say: begin")
    # Shell mode, history search and the transcript view: in each, the status file says `idle`.
    states = [("!", "\x7f"), ("\x12", "\x1b"), ("\x0f", "\x0f")]
    for number, (enter, leave) in enumerate(states):
        await chat.keys(enter)
        await chat.queue(f"touch ran ;; say: {number}")
        await chat.held("ordinary prompt")
        await chat.keys(leave)
        await chat.reads(f"assistant: {number}")
        await chat.has(status="idle")
    assert not (sandbox.work / "ran").exists()

    # The left arrow would hand the conversation to a daemon, and offer a box that starts another.
    await chat.keys("\x1b[D")
    assert await chat.turn("say: here") == ["user: say: here", "assistant: here"]

    await chat.send("agent: hold: g")
    await until(lambda: claude.holding("g"))
    for keys, sign in ("\x1b[B", "❯ ● main"), ("\x1b[B", "enter to view"), ("\r", "Message @"):
        await chat.shows("◯ general-purpose")
        await chat.keys(keys)
        await chat.shows(sign)
    await chat.keys("\x1b")
    await chat.queue("say: to the main agent")
    await chat.held("ordinary prompt")
    await client.cancel(chat.id, (await client.messages(chat.id))[0].id)


async def test_a_picker_holds_messages(start, claude, sandbox):
    chat = await start()
    await chat.send("/model")
    await chat.has(status="waiting")
    await chat.queue("say: after the picker")
    await chat.held("dialog")
    await chat.keys("\x1b")
    await chat.reads("assistant: after the picker")
    assert "model" not in (sandbox.home / ".claude/settings.json").read_text()

    # What a rewind takes back stays in the transcript, on a branch of its own.
    await chat.turn("say: forgotten")
    await chat.send("/rewind")
    for sign, keys in ("❯ (current)", "\x1b[A"), ("❯ say: forgotten", "\r"), ("1. Restore", "\r"):
        await until(chat.screen, lambda screen, sign=sign: sign in screen.rpartition("Rewind")[2])
        await chat.keys(keys)
    assert "notice: The conversation was rewound to before: say: forgotten" in await chat.turn(
        "say: instead"
    )
    assert "say: forgotten" not in claude.heard()

    # An exit cancels what is still held, and says so.
    await chat.send("/model")
    session = await chat.has(status="waiting")
    await chat.queue("say: too late")
    os.kill(session.pid, signal.SIGTERM)
    await chat.has(state="exited")
    assert "notice: Not sent, because the session ended:\n\nsay: too late" in await chat.lines()


async def test_a_dialog_cannot_open_in_mid_delivery(start, claude, client, sandbox):
    wrap = [sys.executable, str(Path(__file__).with_name("slow_keys.py")), str(sandbox.root)]
    sandbox.configure(profiles={"claude": {"wrap": wrap}})
    chat = await start()
    stall, stalled = sandbox.root / "stall", sandbox.root / "stalled"
    cases = [("\x1b[200~", "ask:"), ("\r", "ask:"), ("\r", "run: touch ran")]
    for number, (keys, order) in enumerate(cases):
        gate = f"g{number}"
        await chat.send(f"hold: {gate} ;; {order}")
        await until(lambda gate=gate: claude.holding(gate))
        stalled.unlink(missing_ok=True)
        stall.write_bytes(keys.encode())
        await chat.queue("1")
        await until(stalled.exists)
        claude.release(gate)
        # The call is in the transcript, well after it would have opened its dialog.
        await until(chat.items, lambda items: items[-1].state == "running")
        assert await client.requests(chat.id) == []
        stall.unlink()
        await chat.delivered()
        await chat.answer(await chat.request(), "deny", message="Ours.")
        await chat.has(status="idle")
        assert [item.output for item in await chat.items() if item.tool][number] == "Ours."
        assert (await chat.lines()).count("user: 1") == number + 1
    assert not (sandbox.work / "ran").exists()


async def test_the_first_dialogs_are_left_to_the_terminal(start, sandbox):
    (sandbox.home / "new").mkdir()
    chat = await start(cwd=str(sandbox.home / "new"), prompt="say: trusted", status="waiting")
    await chat.shows("trust")
    await chat.held("dialog")
    await chat.keys("\x1b[B")
    await until(chat.screen, lambda screen: "❯ Yes" in screen)
    await chat.keys("\r")
    await chat.reads("assistant: trusted")
