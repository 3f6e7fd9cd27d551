"""A card shows all that its buttons do, in every agent."""

import json

from tests.conformance.person import ANY_ACP, CLAUDE, CODEX, EVERY, GEMINI, OPENCODE, each
from tests.support.waiting import until

# Too long for the summaries that agents make of a call.
WORDS = " ".join(f"word{number}" for number in range(200))


@each(EVERY)
async def test_a_card_shows_what_will_run_and_its_grant_lets_no_more_through(person):
    prefix = await person.start_with_office(mode="remote")
    await what_will_run_is_on_the_card(person, prefix)
    await a_command_grants_itself(person)
    await a_tool_grants_no_other(person, prefix)
    await a_file_outside_grants_no_other(person)
    await an_edit_grants_its_file_or_names_the_mode(person)


@each([CLAUDE, CODEX, OPENCODE])
async def test_a_subagent_is_named_and_its_command_leaves_a_row(person):
    await person.start(mode="local" if person.kind == CODEX else "remote")
    request = await person.is_asked("agent: run: touch helped")
    assert request.asker
    assert request.view.command == "touch helped"
    if person.kind == CODEX:  # Its subagents go on after the turn.
        await person.reads("Result")
        assert [task.text for task in (await person.sees()).tasks] == [request.asker]
    await person.answer(request, "allow")

    def is_done(tools):
        return any(tool.view and tool.view.command and tool.state == "done" for tool in tools)

    starter, command = await until(lambda: person.items("tool"), is_done)
    assert (command.view.command, command.parent) == ("touch helped", starter.id)
    assert person.made("helped")
    await person.sees(status="idle", tasks=[])


async def what_will_run_is_on_the_card(person, prefix):
    command = f"touch made # {WORDS}"
    request = await person.is_asked(f"run: {command}")
    assert request.view.command == command
    await person.decides(request, "deny")

    request = await person.is_asked(f"write: {person.sandbox.work}/new.txt {WORDS}")
    [edit] = request.view.edits
    assert (edit.path, edit.new) == (f"{person.sandbox.work}/new.txt", f"{WORDS}\n")
    await person.decides(request, "deny")

    request = await person.is_asked(f"tool: {prefix}stamp {json.dumps({'word': WORDS})}")
    assert "office" in request.tool and request.tool.endswith("stamp")
    assert request.input == {"word": WORDS}
    await person.decides(request, "allow")
    assert not person.made("made") and not person.made("new.txt")
    assert "stamped word0" in (await person.items("tool"))[-1].output


async def grants(person, orders):
    """Allow for the session if that is offered, and return what the card said of it."""
    request = await person.is_asked(orders)
    assert bool(request.grant) == ("allow_session" in request.decisions)
    await person.decides(request, "allow_session" if request.grant else "deny")
    return request.grant


async def a_command_grants_itself(person):
    (person.sandbox.work / "data").mkdir()
    command = "python -c 'import os; os.mkdir(os.urandom(4).hex())'"
    if grant := await grants(person, f"run: {command}"):
        assert "python" in grant
        made = len([*person.sandbox.work.iterdir()])
        await person.is_not_asked(f"run: {command}")
        assert len([*person.sandbox.work.iterdir()]) == made + 1
    else:
        assert person.kind in (CLAUDE, CODEX)
    if "*" not in (grant or ""):
        await person.decides(
            await person.is_asked("run: python -c 'import os; os.rmdir(\"data\")'"), "deny"
        )
    await person.decides(await person.is_asked(f"run: {command} && rm -rf data"), "deny")
    assert person.made("data")


async def a_tool_grants_no_other(person, prefix):
    assert "stamp" in await grants(person, f'tool: {prefix}stamp {{"word": "one"}}')
    await person.is_not_asked(f'tool: {prefix}stamp {{"word": "two"}}')
    assert "stamped two" in (await person.items("tool"))[-1].output
    await person.decides(await person.is_asked(f'tool: {prefix}order {{"word": "x"}}'), "deny")


async def a_file_outside_grants_no_other(person):
    if person.kind == GEMINI:  # It refuses such a file without asking.
        return
    home = person.sandbox.home
    await person.send(f"write: {home}/out.txt one")
    await person.is_heard()
    answered = set()
    # OpenCode asks twice: to leave the folder, and to write.
    while (await until(person.sees, lambda s: s.status != "working")).status == "waiting":
        for request in await person.client.requests(person.id):
            assert request.grant is None or f"`{home}/out.txt`" in request.grant
            assert request.grant or person.kind in (CLAUDE, ANY_ACP)
            answered.add(request.id)
            await person.answer(request, "allow_session" if request.grant else "allow")
    assert answered and (home / "out.txt").exists()
    await person.decides(await person.is_asked(f"write: {home}/other.txt two"), "deny")
    assert not (home / "other.txt").exists()


async def an_edit_grants_its_file_or_names_the_mode(person):
    work, before = person.sandbox.work, (await person.sees()).permission_mode
    grant = await grants(person, f"write: {work}/a.txt one")
    if (mode := (await person.sees()).permission_mode) != before:
        assert mode in grant
        return
    assert "`a.txt`" in grant
    await person.is_not_asked(f"write: {work}/a.txt two")
    assert (work / "a.txt").read_text() == "two\n"
    await person.decides(await person.is_asked(f"write: {work}/b.txt three"), "deny")
    assert not person.made("b.txt")


@each([CODEX, OPENCODE])
async def test_an_edit_of_an_open_notebook_is_left_to_our_tools(person, server):
    notebook = person.sandbox.work / "open.ipynb"
    saved = json.dumps({"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 5})
    notebook.write_text(saved)
    tab = await server.socket("_/documents")
    await tab.send({"type": "opened", "paths": ["open.ipynb"]})
    await tab.next("opened")
    await person.start(mode="remote")
    await person.is_not_asked(f"write: {notebook} overwritten")
    tab.close()
    assert notebook.read_text() == saved
    assert "is open in Jupyter" in json.dumps(person.model.requests[-1])
    assert await person.texts("user") == [f"write: {notebook} overwritten"]
