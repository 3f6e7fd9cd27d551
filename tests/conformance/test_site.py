"""A site's instructions, sleep and the count of what is spent, with each real agent."""

import json

import psutil
import pytest

from jupyter_agents.agents.opencode.screen import shows_mode
from jupyter_agents.model import Fork
from tests.conformance.person import (
    ANY_ACP,
    CLAUDE,
    CODEX,
    GEMINI,
    OPENCODE,
    PROFILES,
    Person,
    each,
)
from tests.support.agents import SETTINGS, settings_of
from tests.support.scripted_anthropic import INPUT_TOKENS, OUTPUT_TOKENS
from tests.support.waiting import until

pytestmark = pytest.mark.waits

SITE, OWN = "Do not train on the login node.", "Spell colour with a u."


def give_own_instructions(person):
    """Use the very means that the site's text takes. Gives the agent's arguments."""
    sandbox = person.sandbox
    (file := sandbox.work / "GEMINI.md").write_text(OWN)
    match person.kind.fixture:
        case "claude":
            return ["--append-system-prompt", OWN]
        case "codex":
            path = sandbox.home / SETTINGS["codex"]
            path.write_text(f'developer_instructions = "{OWN}"\n{path.read_text()}')
        case "opencode":
            with settings_of(sandbox, "opencode") as settings:
                settings["instructions"] = [str(file)]
        case "gemini":
            # As if the person had answered the terminal's question about our folder.
            trusted = {str(sandbox.work): "TRUST_FOLDER", str(sandbox.home): "TRUST_FOLDER"}
            (sandbox.home / ".gemini" / "trustedFolders.json").write_text(json.dumps(trusted))
    return []


def was_told(person, *texts):
    request = person.model.requests[-1]
    return [text in json.dumps(request.get("original", request)) for text in texts]


# OpenCode has one server for both modes, so the next test covers it.
@each([CLAUDE, CODEX, GEMINI, ANY_ACP])
async def test_a_headless_agent_gets_the_sites_instructions_beside_the_users(person):
    person.sandbox.configure(profiles=PROFILES, instructions=SITE)
    await person.start(mode="remote", args=give_own_instructions(person))
    await person.chats("one")
    assert was_told(person, SITE, OWN) == [True, True]
    assert await person.texts("user") == ["say: one"]


@each([CLAUDE, CODEX, OPENCODE, GEMINI])
async def test_so_does_its_terminal_which_sleeps_and_is_woken_by_typing(person):
    # On a busy machine, an agent looks idle for seconds between an Enter and its turn.
    person.sandbox.configure(instructions=SITE, sleep_after_minutes=0.3)
    # OpenCode's box is first drawn in a wider mode than this.
    mode = "plan" if person.kind is OPENCODE else None
    await person.start(args=give_own_instructions(person), permission_mode=mode)
    await person.types("say: one ;; hold: joined")
    # We can listen to a new thread of Codex only once its turn has begun.
    await person.reads("say: one", "user")
    person.model.release("joined")
    await person.reads("one")
    assert was_told(person, SITE, OWN) == [True, True]
    before = await until(person.sees, lambda session: session.asleep and session.spending)
    await until(psutil.Process(before.host_pid).children, lambda children: not children)
    assert "say: one" in (await person.client.screen(person.id, scrollback=True)).text
    for keys in b"s", b"ay: two", b"\r":
        await person.press(keys)
    await person.reads("two")
    assert person.model_heard("say: one", "say: two")
    assert was_told(person, SITE, OWN) == [True, True]
    after = await until(person.sees, lambda session: spent(session)[1] >= 2 * INPUT_TOKENS)
    assert (after.conversation_id, after.mode) == (before.conversation_id, "local")
    assert after.permission_mode == (mode or before.permission_mode)
    assert spent(after) == (2, 2 * INPUT_TOKENS, 2 * OUTPUT_TOKENS)
    assert await person.texts("user") == ["say: one ;; hold: joined", "say: two"]


@each([CLAUDE, CODEX])
async def test_a_resumed_conversation_gets_a_changed_text_once_also_in_a_sandbox(person):
    person.sandbox.configure(instructions=SITE)
    await person.start(mode="remote", sandbox=True)
    await person.chats("one")
    assert was_told(person, SITE, "no longer hold") == [True, False]
    await person.client.stop(person.id)
    person.sandbox.configure(instructions=(new := "Use the short queue."), sleep_after_minutes=0.01)
    await person.client.resume(person.id)
    await person.chats("two")
    assert was_told(person, new) == [True]
    await person.sees(asleep=True)
    await person.chats("three")
    request = person.model.requests[-1]
    assert json.dumps(request.get("original", request)).count("no longer hold") == 1
    assert await person.texts("user") == ["say: one", "say: two", "say: three"]


@pytest.mark.parametrize(
    ("footer", "is_plan"),
    [("Plan · model", True), ("Plan", True), ("Build · GLM Coding Plan", False), ("", False)],
)
def test_opencodes_mode_is_the_first_word_of_its_footer(footer, is_plan):
    assert shows_mode(f" ┃ plan\n ┃  {footer}\n ╹{'▀' * 40}\n", "plan") == is_plan


@each([CLAUDE])
async def test_a_subagent_gets_them_too(person):
    person.sandbox.configure(instructions=SITE)
    await person.start(mode="remote")
    await person.send("agent: say: inner")

    def subagents():
        asked = person.model.requests
        return [r for n, r in enumerate([*asked]) if "agent: " not in str(person.model.heard(n))]

    assert SITE in json.dumps((await until(subagents))[0])


def spent(session):
    names = "turns", "input_tokens", "output_tokens"
    return tuple(sum(getattr(day, name) or 0 for day in session.spending) for name in names)


@each([CLAUDE, CODEX])
async def test_a_fork_spends_only_what_it_uses_itself(person):
    await person.start(mode="remote")
    await person.chats("one")
    fork = Person(person.kind, person.client, person.model, person.sandbox)
    fork.id = (await person.client.fork(person.id, Fork())).id
    await fork.chats("two")
    for each_one in person, fork:
        session = await until(each_one.sees, lambda session: spent(session)[1])
        assert spent(session) == (1, INPUT_TOKENS, OUTPUT_TOKENS)
    if person.kind is CLAUDE:
        assert await cost(fork) == await cost(person)


async def cost(person):
    session = await until(person.sees, lambda s: any(day.cost_usd for day in s.spending))
    return round(sum(day.cost_usd or 0 for day in session.spending), 9)
