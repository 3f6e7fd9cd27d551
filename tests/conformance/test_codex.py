import json
import tomllib

import psutil
import pytest

from jupyter_agents.errors import InvalidError
from tests.conformance.person import CODEX, each, kill_tree
from tests.support.waiting import until

pytestmark = each([CODEX])


def server_of(person):
    servers = person.sandbox.running("app-server")
    return min(servers, key=lambda process: process.create_time()).pid


async def test_one_live_thread_through_switches_and_changes_of_conversation(person):
    # Codex makes no title, and so no thread for one, while an MCP server is given by `-c`.
    person.sandbox.configure(profiles={"codex": {"tools": False}})
    await person.start(args=["--model", "second"], prompt="run: touch shared")
    request = await person.request()
    first, server = await person.sees(model="second"), server_of(person)
    await person.on_screen(CODEX.dialog)
    await person.sees(title="A scripted conversation")
    for mode in "remote", "local":
        await person.client.switch(person.id, mode)
        await person.sees(mode=mode, status="waiting")
        assert await person.client.requests(person.id) == [request]
    await person.answer(request, "allow")
    await person.turn_ends()
    assert person.made("shared")
    assert server_of(person) == server

    await person.types("/new")
    await until(person.sees, lambda session: session.conversation_id != first.conversation_id)
    await person.chats("afresh")
    assert not person.model_heard("touch shared")
    await person.types(f"/resume {first.conversation_id}")
    await person.sees(conversation_id=first.conversation_id)
    await person.chats("again")
    assert person.model_heard("touch shared")
    [interface, *_] = person.sandbox.running("--remote")
    assert interface.environ()["FORCE_COLOR"] == "1"
    assert "FORCE_COLOR" not in psutil.Process(server).environ()
    assert await person.texts("user") == ["run: touch shared", "say: afresh", "say: again"]
    assert [notice.mark for notice in await person.items("notice")].count("divider") == 2

    kill_tree(server)
    await person.sees(state="exited")
    await person.reads("server ended unexpectedly", "notice")
    await until(person.sandbox.processes, lambda left: not left)


async def test_no_launch_widens_the_sandbox(person):
    settings = person.sandbox.home / ".codex" / "config.toml"
    wide = settings.read_text().replace("read-only", "danger-full-access")
    settings.write_text(wide)

    def sandbox_told():
        told = json.dumps(person.model.requests[-1]["original"]["input"])
        return told.rpartition("`sandbox_mode` is `")[2].partition("`")[0]

    await person.start(args=["-s", "read-only"], mode="remote")
    await person.kill_host()  # while Codex has saved nothing of the thread
    await person.client.resume(person.id)
    await person.chats("remote")
    assert sandbox_told() == "read-only"
    await person.switch("local")
    await person.types("say: resumed")
    await person.reads("resumed")
    assert sandbox_told() == "read-only"
    first = await person.sees(permission_mode="read-only")
    await person.types("/new")
    await until(person.sees, lambda session: session.conversation_id != first.conversation_id)
    await person.types("say: anew")
    await person.reads("anew")
    assert sandbox_told() == "read-only"
    # Codex notes things of its own under `tui`.
    assert tomllib.loads(settings.read_text()) | {"tui": {}} == tomllib.loads(wide) | {"tui": {}}

    with pytest.raises(InvalidError, match=r"Only Codex's terminal takes.*--profile"):
        await person.start(args=["--profile", "careful"], mode="remote")
    with pytest.raises(InvalidError, match="cannot be continued"):
        await person.start(conversation_id="01a2ae89-7160-7552-9c9b-f2ac9d2fd58c")


async def test_tools_of_mcp_servers_and_questions(person):
    more = ["--enable", "default_mode_request_user_input", "-c", "tools.update_plan.enabled=true"]
    await person.start_with_office(args=more, mode="remote", model="gpt-5.5")
    for decision, state in ("deny", "failed"), ("allow_session", "done"), (None, "done"):
        await person.send('tool: mcp__office/stamp {"word": "paid"}')
        if decision:
            request = await person.request()
            assert request.input == {"word": "paid"}
            await person.answer(request, decision)
        await person.turn_ends()
        tool = (await person.items("tool"))[-1]
        assert (tool.tool, tool.state) == ("office.stamp", state)
    assert "stamped paid" in tool.output

    options = [{"label": name, "description": "A colour"} for name in ("Red", "Blue")]
    question = {"id": "q", "header": "Colour", "question": "Which?", "options": options}
    await person.send(f"tool: request_user_input {json.dumps({'questions': [question]})}")
    request = await person.request()
    assert [option.label for option in request.questions[0].options][:2] == ["Red", "Blue"]
    await person.answer(request, "allow", answers={"Which?": ["Blue"]})
    await person.reads("Blue")
    await person.turn_ends()

    await person.send('tool: update_plan {"plan": [{"step": "Plot", "status": "in_progress"}]}')
    await person.turn_ends()
    [todo] = (await person.items("tool"))[-1].view.todos
    assert (todo.text, todo.state) == ("Plot", "in_progress")


async def test_a_message_waits_while_codex_asks_for_a_sign_in(person):
    settings = person.sandbox.home / ".codex" / "config.toml"
    settings.write_text(settings.read_text().replace('model_provider = "scripted"', ""))
    await person.start(prompt="1")
    await person.sees(status="waiting", reason="Codex asks something in its terminal.")
    [held] = await until(
        lambda: person.client.messages(person.id), lambda queued: "asks" in str(queued[0].reason)
    )
    assert held.state == "queued"


async def test_a_version_with_no_server_gets_a_plain_terminal(person):
    program = person.sandbox.bin / "codex"
    real = program.resolve()
    program.unlink()
    program.write_text(
        f'#!/bin/sh\n[ "$1" = app-server ] && echo "no --listen here" && exit 2\nexec {real} "$@"\n'
    )
    program.chmod(0o700)
    await person.start()
    [warning] = (await person.sees(capabilities=["terminal"])).warnings
    assert "npm install -g @openai/codex" in warning
    assert "no --listen here" in warning
    await person.types("say: only-$here")
    await until(lambda: person.model.requests)
    assert not person.sandbox.running("daemon")
    await person.stops_cleanly()
    with pytest.raises(InvalidError, match="There is no chat"):
        await person.start(mode="remote")


async def test_a_question_that_the_model_sleeps_on_opens_a_request(person):
    await person.start(mode="remote")
    asked = json.dumps({"questions": [{"title": "Which?", "options": ["Red", "say: blue"]}]})
    sleep = 'tool: clock/sleep {"duration_ms": 600000}'
    request = await person.is_asked(f"tool: request_user_input_async {asked} ;; then: {sleep}")
    [question] = request.questions
    assert (question.text, question.options[0].label) == ("Which?", "Red")
    await until(lambda: len(person.model.requests) == 2)
    await person.answer(request, "allow", answers={"Which?": ["say: blue"]})
    await until(lambda: person.texts("assistant"), lambda texts: texts[-1] == "blue")
    await person.sees(status="idle")

    sent = len(person.model.requests)
    await person.is_asked(f"tool: request_user_input_async {asked} ;; then: {sleep}")
    await until(lambda: len(person.model.requests) == sent + 2)
    await person.chats("a message answers it too")

    await person.is_asked(f"tool: request_user_input_async {asked} ;; then: say: Meanwhile")
    await person.reads("Meanwhile")
    # With a question open, the status does not show the turn's end. Codex's own record does.
    [record] = person.sandbox.home.glob(".codex/sessions/**/*.jsonl")
    await until(record.read_text, lambda text: "task_complete" in text.split("say: Meanwhile")[-1])
    await person.chats("also after the turn")


async def test_a_call_from_javascript_has_its_card(person):
    await person.start(mode="remote")
    given = {"cmd": "touch made", "sandbox_permissions": "require_escalated", "justification": "?"}
    code = f"text(await tools.exec_command({json.dumps(given)}))"
    request = await person.is_asked(f"tool: exec {json.dumps({'code': code})}")
    assert request.view.command == "touch made"
    await person.decides(request, "allow")
    assert person.made("made")
    assert (await person.items("tool"))[-1].view.command == "touch made"


async def test_an_mcp_form_is_filled_in_from_the_chat(person):
    prefix = await person.start_with_office(mode="remote")
    await person.answer(await person.is_asked(f'tool: {prefix}order {{"word": "x"}}'), "allow")

    async def form(unlike=None):
        def is_form(open_now):
            return open_now and open_now[0].questions and open_now[0] != unlike

        return (await until(lambda: person.client.requests(person.id), is_form))[0]

    first = await form()
    assert first.view.note == "What shall I order?"
    answers = {"Copies": ["two"], "Ink": ["blue"], "Urgent": ["Leave it empty"]}
    await person.answer(first, "allow", answers=answers)
    await person.reads("Copies takes a whole number", "notice")
    await person.decides(await form(first), "allow", answers=answers | {"Copies": ["2"]})
    output = json.loads((await person.items("tool"))[-1].output)
    assert (output["action"], output["content"]) == ("accept", {"copies": 2, "ink": "blue"})


async def test_a_command_that_outlives_its_turn_is_a_task(person):
    await person.start(mode="remote")
    await person.send('tool: exec_command {"cmd": "sleep 600", "yield_time_ms": 250}')
    [task] = (await person.turn_ends()).tasks
    assert task.text == "sleep 600"
    assert [tool.state for tool in await person.items("tool")] == ["running"]
    await person.switch("local")
    await person.sees(tasks=[task])
    await person.client.stop_task(person.id, task.id)
    await person.sees(tasks=[], background=0)
    await until(lambda: person.sandbox.running("600"), lambda left: not left)
    assert [tool.state for tool in await person.items("tool")] == ["failed"]


async def test_a_stop_that_comes_as_a_turn_starts_is_not_lost(person):
    """Codex refuses it for a few milliseconds, which about one try in three falls within."""
    await person.start(mode="remote")
    await person.chats("first")
    for _ in range(10):
        await person.send("hold: never")
        while await person.client.messages(person.id):
            pass  # `is_heard` would look too seldom.
        await person.client.interrupt(person.id)
        await person.sees(status="idle")
