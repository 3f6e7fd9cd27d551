import base64
import json
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest

from jupyter_agents.errors import InvalidError
from jupyter_agents.model import Change
from tests.conformance.person import OPENCODE, each, kill_tree
from tests.durability.sessions import everything_stored
from tests.support.agents import settings_of
from tests.support.waiting import until

pytestmark = each([OPENCODE])


async def test_its_server_from_start_to_death(person):
    await person.start(args=["--agent", "plan", "-m", "scripted/second"])
    await person.on_screen("Plan · second")
    [server] = person.sandbox.running("serve")
    url = is_private(person, server)

    await person.types("say: planned")
    await person.reads("planned")
    first = await person.sees(status="idle", permission_mode="plan", model="scripted/second")
    await person.sees(title="A scripted conversation")
    with pytest.raises(InvalidError, match="PROVIDER/MODEL"):
        await person.client.change(person.id, Change(model="first"))

    # Signing in to a provider does this, which ends every stream of events.
    login = base64.b64encode(f"opencode:{server.environ()['OPENCODE_SERVER_PASSWORD']}".encode())
    headers = {"Authorization": b"Basic " + login}
    urlopen(Request(f"{url}/instance/dispose", method="POST", headers=headers)).close()
    await person.chats("reloaded")
    await asks_a_question(person)

    await person.types("/new")
    await until(lambda: person.client.screen(person.id), lambda s: "say: planned" not in s.text)
    await person.types("say: afresh")
    await person.reads("afresh")
    assert (await person.turn_ends()).conversation_id != first.conversation_id
    await person.chats("followed")
    assert person.model_heard("say: afresh")
    assert not person.model_heard("say: planned")

    kill_tree(server.pid)
    await person.sees(state="exited")
    await person.reads("server ended unexpectedly", "notice")
    await until(person.sandbox.processes, lambda left: not left)


async def test_arguments_that_cannot_be_honoured_are_refused(person):
    with pytest.raises(InvalidError, match="cannot take '--auto'"):
        await person.start(args=["--auto"])


async def test_its_own_commands_denials_and_patches(person):
    with settings_of(person.sandbox, "opencode") as settings:
        settings["command"] = {"greet": {"template": "say: hello $ARGUMENTS"}}
        settings["permission"]["bash"] = {"*": "ask", "touch secret*": "deny"}
    # Only a model of this name is given `apply_patch`.
    await person.start(mode="remote", model="scripted/gpt-5.5", prompt="/greet Ada")
    await person.turn_ends()
    assert await person.texts("assistant") == ["hello Ada"]
    assert await person.texts("user") == ["/greet Ada"]
    assert (await person.sees()).usage.output_tokens
    await a_grant_does_not_override_the_users_denial(person)
    await a_patch_shows_each_file_and_where_it_moves(person)


async def a_grant_does_not_override_the_users_denial(person):
    await person.decides(await person.is_asked("run: touch plain"), "allow_session")
    await person.is_not_asked("run: touch secret")
    assert person.made("plain") and not person.made("secret")


async def a_patch_shows_each_file_and_where_it_moves(person):
    work = person.sandbox.work
    (work / "old.txt").write_text("one\n")
    patch = "*** Begin Patch\n*** Update File: old.txt\n*** Move to: new.txt\n@@\n-one\n+two\n"
    given = json.dumps({"patchText": patch + "*** End Patch"})
    request = await person.is_asked(f"tool: apply_patch {given}")
    [edit] = request.view.edits
    assert (edit.path, edit.old, edit.new) == (f"{work}/old.txt → {work}/new.txt", "one\n", "two\n")
    assert request.grant == "changes to `new.txt`, `old.txt`"


def is_private(person, server):
    [address] = [link.laddr for link in server.net_connections() if link.status == "LISTEN"]
    assert address.ip == "127.0.0.1"
    url = f"http://127.0.0.1:{address.port}"
    with pytest.raises(HTTPError, match="401"):
        urlopen(f"{url}/session")
    password = server.environ()["OPENCODE_SERVER_PASSWORD"]
    assert not any(password in str(p.info["cmdline"]) for p in person.sandbox.processes())
    assert password.encode() not in everything_stored(person.sandbox.data)
    return url


async def asks_a_question(person):
    options = [{"label": name, "description": "A format"} for name in ("PNG", "SVG", "PDF")]
    question = {"header": "Formats", "question": "Which?", "options": options, "multiple": True}
    await person.send(f"tool: question {json.dumps({'questions': [question]})}")
    request = await person.request()
    assert request.questions[0].multiple
    await person.answer(request, "allow", answers={"Which?": ["PNG", "PDF"]})
    await person.reads("PNG, PDF")
