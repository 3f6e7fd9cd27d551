"""The chat is a true record: commands are carried out or refused, and trouble is told."""

import json

import pytest

from jupyter_agents.model import Change
from tests.conformance.person import CODEX, GEMINI, OPENCODE, each
from tests.support.agents import settings_of
from tests.support.scripted_anthropic import INPUT_TOKENS, OUTPUT_TOKENS
from tests.support.waiting import until


@pytest.mark.parametrize(
    "kind, mode",
    [(CODEX, "local"), (CODEX, "remote"), (OPENCODE, "local")],
    ids=lambda value: getattr(value, "name", value),
)
async def test_compact_and_new_are_carried_out(person, mode):
    await person.start(mode=mode, prompt="say: first")
    first = await person.turn_ends()
    await person.send("/compact")
    await person.reads("compacted", "notice")
    await person.turn_ends()
    await person.send("/new")
    await person.chats("afresh")
    assert (await person.sees(mode=mode)).conversation_id != first.conversation_id
    assert not person.model_heard("say: first")
    shown = [item for item in await person.items() if not item.text.startswith("Codex warns")]
    assert [(item.text, item.mark) for item in shown] == [
        ("say: first", None),
        ("first", None),
        ("/compact", None),
        ("The conversation was compacted.", None),
        ("/new", None),
        ("A new conversation begins here.", "divider"),
        ("say: afresh", None),
        ("afresh", None),
    ]
    if mode == "local":
        await person.on_screen("say: afresh")


@each([CODEX, OPENCODE, GEMINI])
async def test_trouble_is_told_and_a_transcript_follows_its_folder_and_can_be_deleted(person):
    await person.start(mode="remote")
    assert "has no command /teleport" in await person.is_refused("/teleport home")
    assert not person.model.requests
    offered = await person.client.choices(person.id)
    assert offered.commands and len(offered.models) > 1

    person.model.outages = 1 + 4 * (person.kind == CODEX)  # Codex is silent about its first tries.
    await person.chats("at last")
    assert any("trying again" in text for text in await person.texts("notice"))
    await person.sees(reason=None)

    # Codex lists a conversation where it began, so it is moved in a test of its own.
    folder = None if person.kind == CODEX else await follows_its_renamed_folder(person)
    await person.stops_cleanly()
    assert not any("unexpectedly" in text for text in await person.texts("notice"))

    name = person.kind.name
    assert await until(lambda: person.client.past_conversations(name, folder))
    await person.client.delete(person.id, transcript=True)
    person.id = None
    assert not await person.client.past_conversations(name, folder)


@each([CODEX, OPENCODE])
async def test_settings_change_between_turns_and_usage_and_a_lost_message_are_told(person):
    if person.kind == OPENCODE:
        with settings_of(person.sandbox, "opencode") as settings:
            model = settings["provider"]["scripted"]["models"]["big-pickle"]
            model["variants"] = {"high": {"reasoningEffort": "high"}}
            model["limit"] = {"context": 200_000, "output": 8000}
    wide, narrow = ("workspace-write", "read-only") if person.kind == CODEX else ("build", "plan")
    await person.start(mode="remote", permission_mode=wide, prompt="say: begun\\n ;; hold: gate")
    await until(lambda: person.model.holding("gate"))
    await person.client.change(person.id, Change(permission_mode=narrow, effort="high"))
    await person.sees(permission_mode=wide, pending_permission_mode=narrow, status="working")
    person.model.release("gate")
    await person.chats("narrowed")
    session = await person.sees(permission_mode=narrow, pending_permission_mode=None, effort="high")

    sent = person.model.requests[-1]["original"]
    if person.kind == CODEX:
        assert sent["reasoning"]["effort"] == "high"
        assert json.dumps(sent).rpartition("`sandbox_mode` is `")[2].startswith(narrow)
    else:
        assert sent["reasoning_effort"] == "high"
        assert "plan mode" in json.dumps(sent["messages"][-1]).lower()
    usage = session.usage
    assert (usage.input_tokens, usage.output_tokens) == (2 * INPUT_TOKENS, 2 * OUTPUT_TOKENS)
    assert usage.context_window > INPUT_TOKENS

    asked, offered = len(person.model.requests), await person.client.choices(person.id)
    assert {"cost", "context"} <= {command.name for command in offered.commands}
    await person.send("/cost")
    await person.reads(f"Tokens: {2 * INPUT_TOKENS:,} in, {2 * OUTPUT_TOKENS} out", "notice")
    await person.send("/context")
    await until(person.items, lambda items: items[-2].text == "/context")
    assert f"of {usage.context_window:,} tokens" in (await person.items())[-1].text
    assert len(person.model.requests) == asked
    await a_message_that_an_interrupt_overtakes_is_told_of(person)


async def a_message_that_an_interrupt_overtakes_is_told_of(person):
    await person.answer(await person.is_asked("run: touch begun; sleep 600"), "allow")
    await until(lambda: person.made("begun"))
    await person.send("say: overtaken")
    await person.is_heard()
    await person.client.interrupt(person.id)
    await person.sees(status="idle")
    await person.chats("next")
    [message] = [item for item in await person.items("user") if "overtaken" in item.text]
    if person.kind == CODEX:
        assert message.mark == "unread" and not person.model_heard("overtaken")
    else:
        await person.reads("It gets it with your next.", "notice")
        assert person.model_heard("overtaken")


@each([CODEX])
async def test_a_conversation_follows_its_renamed_folder(person):
    await person.start(mode="remote")
    await person.chats("at last")
    await follows_its_renamed_folder(person)


async def follows_its_renamed_folder(person):
    moved = person.sandbox.work.rename(person.sandbox.root / "moved")
    await person.client.change(person.id, Change(cwd=str(moved)))
    await person.decides(await person.is_asked("run: touch here"), "allow")
    assert (moved / "here").exists()
    assert person.model_heard("say: at last")
    assert await person.texts("user") == ["say: at last", "run: touch here"]
    return str(moved)
