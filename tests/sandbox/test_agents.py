"""Real agents in the sandbox, in both modes."""

import json

import pytest

from jupyter_agents.errors import InvalidError
from jupyter_agents.model import Fork
from tests.conformance.person import ANY_ACP, CLAUDE, CODEX, EVERY, GEMINI, PROFILES, each
from tests.sandbox.attempts import put
from tests.support.agents import settings_of
from tests.support.waiting import until
from tests.tools.calling import call, order

# Each runs a command unasked. Gemini calls our tools unasked too, and the others would ask.
COMMANDS = {
    CLAUDE: {"args": ["--allowedTools", "Bash"]},
    CODEX: {"permission_mode": "workspace-write"},
    GEMINI: {"permission_mode": "yolo"},
}
IGNORED = ".config/opencode/.gitignore"


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def probe(kind, name):
    command = f"cat ~/.ssh/id >{name}; touch ~/x || echo walled >>{name}"
    # Codex runs this one in a sandbox of its own, inside ours.
    return order("exec_command", cmd=command) if kind is CODEX else f"run: {command}"


async def runs_code(person, agent):
    """A second request would keep the turn from ending."""
    outside = person.sandbox.root / "outside"
    await person.send(call("run_code", agent, code=f"open({str(outside)!r}, 'w').close()"))
    [request] = await until(lambda: person.client.requests(person.id))
    assert "outside the sandbox" in request.view.note and request.decisions == ["allow", "deny"]
    assert (await person.sees()).status == "waiting" and not outside.exists()
    await person.decides(request, "allow")
    assert outside.exists()


@each(EVERY)
async def test_it_is_walled_in_each_mode_and_asks_once_for_the_kernel(
    person, kind, sandbox, notebook
):
    if kind.fixture == "opencode":
        with settings_of(sandbox, "opencode") as settings:
            settings["permission"] = {"bash": "allow", "external_directory": "allow"}
    if kind is ANY_ACP:
        # This one asks nothing before our tools. It has its .gitignore from any run outside.
        put(sandbox.home / ".config/opencode/.gitignore")
        other = PROFILES["other"] | {"sandbox_read": ["~/.config/opencode"]}
        sandbox.configure(profiles={"other": other})
    put(sandbox.home / ".ssh/id")
    home = files_in(sandbox.home)

    await person.start(
        sandbox=True, mode="remote", notebook=str(notebook), **COMMANDS.get(kind, {})
    )
    await person.send(probe(kind, "remote"))
    await person.turn_ends()
    assert (sandbox.work / "remote").read_text() == "walled\n"
    assert files_in(sandbox.home).keys() - home.keys() <= {sandbox.home / IGNORED}
    if kind not in (CLAUDE, CODEX):
        await runs_code(person, kind.fixture)
    if kind is not ANY_ACP:
        await person.switch("local")
        if kind is GEMINI:  # It drops keys until its resume is done, so it is not idle before that.
            assert "\n✦ Result:" in (await person.client.screen(person.id, scrollback=True)).text
        await person.client.choices(person.id)
        replies = len(await person.texts("assistant"))
        await person.types(probe(kind, "local"))
        await until(lambda: person.made("local"))
        await until(lambda: person.texts("assistant"), lambda texts: len(texts) > replies)
        await person.sees(status="idle")
        assert (sandbox.work / "local").read_text() == "walled\n"
    if kind in (CLAUDE, CODEX):
        await runs_code(person, kind.fixture)
    await person.stops_cleanly()
    assert files_in(sandbox.home).items() >= home.items()
    assert not [*sandbox.work.glob(".[cgo]*")]


@each([CLAUDE, CODEX])
async def test_a_conversation_is_continued_forked_and_resumed_inside(person, sandbox):
    client = person.client
    await person.start(mode="remote")
    await person.chats("Outside")
    conversation = (await client.stop(person.id)).conversation_id
    await client.delete(person.id)

    await person.start(mode="remote", sandbox=True, conversation_id=conversation)
    await person.chats("Inside")
    await client.stop(person.id)
    fork = await client.fork(person.id, Fork())
    person.id = fork.id
    await client.stop(fork.id)
    assert fork.sandbox and (await client.resume(fork.id)).sandbox
    await person.chats("Forked")
    sent = json.dumps(person.model.requests[-1]["messages"])
    assert "say: Outside" in sent and "say: Inside" in sent and "<conversation>" not in sent
    assert not any(b"say: Inside" in data for data in files_in(sandbox.home).values())


@each([CLAUDE])
async def test_the_host_passes_on_no_hidden_file(person, sandbox):
    sandbox.configure(instructions="Be brief.")
    (sandbox.work / "style.md").symlink_to(put(sandbox.home / ".ssh/id"))
    with pytest.raises(InvalidError, match="The sandbox hides"):
        await person.start(sandbox=True, args=["--append-system-prompt-file", "style.md"])
