import json
import sys
from pathlib import Path

import pytest

from jupyter_agents.errors import AgentsError, InvalidError
from tests.conformance.person import ANY_ACP, GEMINI, OPENCODE, each
from tests.support.agents import settings_of
from tests.support.waiting import until


@each([OPENCODE._replace(name="other-with-tui")])
async def test_an_agent_known_by_settings_alone_hands_off_both_ways(person):
    await person.start(prompt="say: sent")
    await person.turn_ends()
    await person.sees(mode="remote")
    await person.client.switch(person.id, "local")
    await person.on_screen("say: sent")
    await person.types("say: typed")
    await until(lambda: person.model_heard("say: typed"))
    await until(lambda: person.client.screen(person.id), lambda s: s.text.count("typed") == 2)
    await person.kill_host()
    await person.client.resume(person.id)
    await person.chats("taken over")
    assert person.model_heard("say: sent", "say: typed")
    assert await person.texts("user") == ["say: sent", "say: typed", "say: taken over"]
    assert await person.texts("assistant") == ["sent", "typed", "taken over"]
    await person.stops_cleanly()


@each([ANY_ACP])
async def test_what_we_do_not_know_is_counted_or_refused(person):
    command = [sys.executable, str(Path(__file__).with_name("odd_agent.py"))]
    person.sandbox.configure(profiles={"other": {"adapter": "acp", "command": command}})
    await person.start(prompt="Go")
    assert "terminal" not in (await person.sees(mode="remote")).capabilities
    request = await person.request()
    assert request.decisions == ["deny"]
    assert "does not say what it would cover" in request.view.note
    await person.answer(request, "deny")
    assert "limit on length" in (await person.turn_ends()).reason
    refusal, denial = map(json.loads, await person.texts("assistant"))
    assert refusal["error"]["code"] == -32601
    assert denial["result"] == {"outcome": {"outcome": "cancelled"}}
    await person.reads("_vendor/may_i", "notice")
    assert (await person.items("tool"))[0].view.todos[0].text == "Plot"
    await person.send("Be deaf")
    await person.is_heard()
    await person.client.interrupt(person.id)
    await person.sees(status="idle", reason=None)
    await person.client.stop(person.id)
    records = b"".join(path.read_bytes() for path in person.sandbox.data.rglob("*.json"))
    assert b'"skipped":{"_vendor/news":1,"hologram":1,"session/update":1}' in records

    await person.client.resume(person.id)
    await person.reads("cannot load a conversation", "notice")
    with pytest.raises(InvalidError, match="Method not found"):
        await person.start(permission_mode="careful")
    with pytest.raises(InvalidError, match="only in remote mode"):
        await person.start(mode="local")
    broken = ["sh", "-c", "echo unknown flag >&2"]
    person.sandbox.configure(profiles={"other": {"adapter": "acp", "command": broken}})
    with pytest.raises(AgentsError, match="unknown flag"):
        await person.start()


@each([GEMINI])
async def test_gemini_is_followed_in_its_terminal(person):
    with settings_of(person.sandbox, "gemini") as settings:
        settings["ui"] = {"errorVerbosity": "full"}  # Otherwise it hides its first retries.
    await person.start(
        args=["--approval-mode", "auto_edit", "--prompt-interactive=-- ;; say: first"]
    )
    await person.reads("first")
    assert not any("say: first" in str(p.info["cmdline"]) for p in person.sandbox.processes())
    first = await person.sees(status="idle", mode="local", permission_mode="autoEdit")
    assert await person.texts("assistant") == ["first"]
    await person.press(b"\x1b[Z")
    await person.sees(permission_mode="plan")
    await person.press(b"\x1b[Z")
    await person.sees(permission_mode="default")

    await person.types("/clear")
    await until(lambda: person.client.screen(person.id), lambda s: "say: first" not in s.text)
    person.model.outages = 1
    await person.types("say: afresh")
    await person.reads("trying again", "notice")
    await person.reads("afresh")
    assert (await person.turn_ends()).conversation_id != first.conversation_id

    await person.types("run: touch unanswered")
    await person.sees(status="waiting")
    await person.send("say: never mind")
    await person.sees(status="waiting", mode="local", pending_mode="remote")
    await person.client.interrupt(person.id)
    await person.sees(status="idle", mode="remote", permission_mode="default")
    await person.chats("taken over")
    assert person.model_heard("say: afresh")
    assert not person.model_heard("say: first")
    assert not person.made("unanswered")
    assert [tool.state for tool in await person.items("tool")] == ["failed"]
    assert not any("Plan Mode" in text for text in await person.texts("user"))


@each([GEMINI])
async def test_gemini_gets_its_prompt_once_a_new_folder_is_trusted(person):
    (person.sandbox.home / ".gemini" / "trustedFolders.json").unlink()
    await person.start(args=["say: once"])
    await person.sees(status="waiting", reason="Gemini CLI asks something in its terminal.")
    await person.on_screen("● 1. Trust folder")
    await person.press(b"\r")
    await person.reads("once")
    await person.sees(status="idle", mode="local")
    assert [item.text for item in await person.items()] == ["say: once", "once"]


@each([GEMINI])
async def test_gemini_runs_nothing_of_a_folder_that_it_does_not_trust(person):
    (person.sandbox.home / ".gemini" / "trustedFolders.json").unlink()
    own = {
        "mcpServers": {"own": {"command": "touch", "args": ["server-ran"]}},
        "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch hook-ran"}]}]},
        "tools": {"allowed": ["run_shell_command"]},
    }
    (person.sandbox.work / ".gemini").mkdir()
    (person.sandbox.work / ".gemini" / "settings.json").write_text(json.dumps(own))
    await person.start(permission_mode="yolo", prompt="run: touch unasked")
    assert not any("unasked" in str(p.info["cmdline"]) for p in person.sandbox.processes())
    await person.decides(await person.request(), "deny")
    await person.sees(permission_mode="default")
    await person.reads("does not trust this folder", "notice")
    assert [path.name for path in person.sandbox.work.iterdir()] == [".gemini"]


@each([ANY_ACP])
async def test_cost_and_context_are_answered_from_what_the_agent_reports(person):
    with settings_of(person.sandbox, "opencode") as settings:
        model = settings["provider"]["scripted"]["models"]["big-pickle"]
        model["limit"] = {"context": 200_000, "output": 8000}
        model["cost"] = {"input": 100, "output": 100}
    await person.start(prompt="say: priced")
    await person.turn_ends()
    session = await until(person.sees, lambda session: session.usage.cost_usd)
    await person.send("/cost")
    await person.reads(f"Estimated cost: ${session.usage.cost_usd:.4f}", "notice")
    assert f"Context: {session.tokens:,} of 200,000 tokens" in (await person.items())[-1].text
    assert not person.model_heard("/cost")
