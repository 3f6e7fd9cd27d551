"""The chat has all that the terminal tells, and only the person's words stand as theirs."""

import io
import json
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from jupyter_agents.model import Change, now
from tests.support.scripted_anthropic import INPUT_TOKENS, OUTPUT_TOKENS
from tests.support.waiting import until


async def marks(chat):
    return [(item.mark, item.text) for item in await chat.items() if item.mark]


async def test_a_photo_arrives_as_an_image(start, claude, client, mode):
    photo = io.BytesIO()
    noise = random.Random(1).randbytes(2400 * 1200 * 3)
    Image.frombytes("RGB", (2400, 1200), noise).save(photo, "JPEG", quality=90)
    assert photo.tell() > 2_000_000
    chat = await start(mode=mode)
    files = {"my photo.jpg": photo.getvalue(), "notes.txt": b"The notes."}
    ids = [await client.upload(chat.id, name, data) for name, data in files.items()]
    prompt, reply = await chat.turn("say: seen\n", attachment_ids=ids)
    assert prompt.startswith("user: say: seen\n") and prompt.endswith("/my_photo.jpg")
    assert reply == "assistant: seen"
    assert "attachments/" not in (await chat.has()).title
    sent = json.dumps(claude.requests[-1]["messages"])
    assert sent.count('"type": "image"') == 1 and "The notes." in sent


async def test_the_chat_follows_into_a_worktree_and_back(start, client, sandbox, mode):
    script = "git init -q; git -c user.name=a -c user.email=a@b commit -q --allow-empty -m first"
    subprocess.run(["sh", "-ec", script], cwd=sandbox.work, env=sandbox.env, check=True)
    chat = await start(mode=mode, args=["--allowedTools=EnterWorktree,ExitWorktree"])
    lines = await chat.turn('tool: EnterWorktree {"name": "w"} ;; then: there')
    assert lines[-1] == "assistant: there"
    await chat.has(cwd=str(sandbox.work / ".claude/worktrees/w"))
    before = await chat.items()
    await client.stop(chat.id)
    await client.resume(chat.id)
    await chat.has(status="idle")
    assert await chat.items() == before
    lines = await chat.turn('tool: ExitWorktree {"action": "keep"} ;; then: back')
    assert lines[-1] == "assistant: back"
    await chat.has(cwd=str(sandbox.work), warnings=[])
    assert [item.state for item in await chat.items() if item.tool] == ["done", "done"]


async def test_retries_and_a_failed_turn_are_told(start, mode):
    chat = await start(mode=mode)
    await chat.send("busy: 3 ;; say: at last")
    await until(chat.has, lambda session: "Trying again" in (session.reason or ""))
    await chat.has(status="idle", reason=None)
    assert (await chat.lines())[1:] == [
        "notice: The model's service failed. Claude Code is trying again.",
        "assistant: at last",
    ]
    await chat.turn("fail: boom")
    [(mark, text)] = await marks(chat)
    assert mark == "error" and text.startswith("API Error: 400 boom")
    assert (await chat.has()).reason == text
    await chat.turn("say: well again")
    await chat.has(reason=None, warnings=[])


async def test_a_usage_limit_is_told_with_its_reset(start, client, sandbox, mode):
    key = sandbox.env["ANTHROPIC_API_KEY"]
    plan = {"CLAUDE_CODE_OAUTH_TOKEN": key, "CLAUDE_CODE_SUBSCRIPTION_TYPE": "max"}
    chat = await start(mode=mode, env=plan | {"ANTHROPIC_API_KEY": ""})
    await chat.send("limit: 3600")
    [(mark, text)] = await until(lambda: marks(chat))
    assert mark == "limit" and "5-hour limit" in text
    [limit] = (await chat.has(status="idle", reason=text)).usage.limits
    assert (limit.name, limit.used_percent) == ("5 hours", 100) and limit.resets > now()
    if mode == "local":
        await until(chat.lines, lambda lines: "set to continue automatically" in lines[-1])
        await chat.shows("to cancel")
        await client.interrupt(chat.id)
        await until(chat.screen, lambda screen: "to cancel" not in screen)
        await until(chat.lines, lambda lines: "cancel" in lines[-1])


async def test_a_failed_compaction_is_told(start, claude, mode):
    chat = await start(mode=mode, args=["--autocompact=100k"])
    await chat.turn("say: one")
    await chat.send("/compact fail: asked for")
    await until(lambda: marks(chat), lambda found: found and "asked for" in found[-1][1])
    await chat.has(status="idle")
    claude.input_tokens, claude.compaction_error = 99_000, "by itself"
    await chat.turn("say: two")
    await chat.turn("say: three")
    found = await until(lambda: marks(chat), lambda found: len(found) > 1)
    assert [mark for mark, _ in found] == ["error", "error"] and "by itself" in found[-1][1]


async def test_a_message_stopped_before_any_output_is_marked(start, claude, client):
    chat = await start()
    await chat.turn("say: one")
    await chat.send("hold: silent")
    await until(lambda: claude.holding("silent"))
    await client.interrupt(chat.id)
    await chat.has(status="idle")
    assert await marks(chat) == [("unread", "hold: silent")]
    await until(chat.screen, lambda screen: "hold: silent" not in screen)
    assert await chat.turn("say: two") == ["user: say: two", "assistant: two"]
    assert claude.heard() == ["say: one", "say: two"]

    # The last screen outlasts a stop, and the mark a second reading.
    before = await chat.items()
    await client.stop(chat.id)
    last_screen = await chat.screen()
    await client.resume(chat.id)
    await chat.has(status="idle")
    assert await chat.items() == before
    assert "● two" in last_screen


async def test_cost_and_context_are_answered_in_the_chat(start, mode):
    chat = await start(mode=mode)
    await chat.turn("say: one")
    usage = (await until(chat.has, lambda it: it.usage.context_window and it.usage.cost_usd)).usage
    for command, sign in ("/cost", f"${usage.cost_usd:.4f}"), ("/context", "Free space: "):
        await chat.send(command)
        items = await until(chat.items, lambda items, sign=sign: sign in items[-1].text)
        assert [item.kind for item in items[-2:]] == ["user", "notice"]
        assert not set("|#⛁⛶") & set(items[-1].text)
        await chat.has(status="idle")
    window, buffer = re.search(r"(?s)/ (\d+)k.*buffer: (\d+)k", items[-1].text).groups()
    assert usage.context_window == 1000 * (int(window) - int(buffer))


async def test_cost_and_tokens_grow_through_a_clear_and_a_resume(start, client, mode):
    chat = await start(mode=mode)
    await chat.turn("say: one")
    each = (await until(chat.has, lambda session: session.usage.cost_usd)).usage.cost_usd

    async def has_paid_for(turns):
        due = (turns * INPUT_TOKENS, turns * OUTPUT_TOKENS, pytest.approx(turns * each))
        await until(
            chat.has,
            lambda s: (s.usage.input_tokens, s.usage.output_tokens, s.usage.cost_usd) == due,
        )

    await chat.turn("/new")  # Another name of /clear, which the terminal does not list.
    await chat.turn("say: two")
    await has_paid_for(2)
    await client.stop(chat.id)
    await client.resume(chat.id)
    await chat.has(status="idle")
    await chat.turn("say: three")
    await has_paid_for(3)
    in_use, offered = (await chat.has()).model, await client.choices(chat.id)
    assert "opus" in [model.name for model in offered.models if model.stands_for == in_use]


async def test_a_command_that_it_lacks_does_not_reach_the_model(start, claude, client, mode):
    chat = await start(mode=mode)
    await chat.queue("/nosuch thing")
    [message] = await until(
        lambda: client.messages(chat.id), lambda left: all(m.state != "queued" for m in left)
    )
    assert (message.state, message.text) == ("failed", "/nosuch thing")
    assert "has no command /nosuch" in message.reason
    assert claude.requests == []


async def test_a_form_that_is_declined_is_told(start):
    script = str(Path(__file__).with_name("asking_server.py"))
    server = {"command": sys.executable, "args": [script], "alwaysLoad": True}
    config = json.dumps({"mcpServers": {"forms": server}})
    chat = await start(mode="remote", args=[f"--mcp-config={config}", "--allowedTools=mcp__forms"])
    *_, reply = lines = await chat.turn("tool: mcp__forms__ask")
    assert any("forms asked" in line and "What is your name?" in line for line in lines), lines
    assert "decline" in reply


async def test_choices_effort_and_tasks(start, claude, client, mode):
    chat = await start(mode=mode, effort="low", args=["--allowedTools=Bash"])
    await chat.turn("say: one")
    assert claude.requests[-1]["output_config"]["effort"] == "low"
    choices = await client.choices(chat.id)
    assert "compact" in [command.name for command in choices.commands]
    assert [model.name for model in choices.models if model.default] == ["default"]
    assert "high" in choices.models[0].efforts

    await client.change(chat.id, Change(effort="high"))
    await chat.turn("background: sleep 600")
    assert claude.requests[-1]["output_config"]["effort"] == "high"
    [task] = (await chat.has(effort="high", background=1)).tasks
    assert task.text == "sleep 600"
    await client.stop_task(chat.id, task.id)
    await chat.has(background=0, tasks=[])
    await chat.reads("notice: A background task was stopped: sleep 600")
