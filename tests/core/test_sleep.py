"""Sleep, in a host around the toy agent."""

import psutil
import pytest

from jupyter_agents.errors import ConflictError
from jupyter_agents.model import Change, Start
from tests.support.waiting import screen_shows, session_has, until


@pytest.fixture
def sleeper(toy, client):
    """Gives a function that starts a session, and waits until it sleeps."""
    toy.configure(sleep_after_minutes=0.003)

    async def start(**fields):
        session = await client.start(Start(agent="toy", **fields))
        return await session_has(client, session.id, asleep=True)

    return start


async def replies(client, session):
    items = (await client.conversation(session.id)).items
    return [item.text for item in items if item.kind == "assistant"]


async def test_a_sleeping_session_has_only_its_host_and_says_so(sleeper, client, cli):
    session = await sleeper()
    assert (session.state, session.status, session.pid) == ("running", "idle", None)
    await until(psutil.Process(session.host_pid).children, lambda children: not children)
    assert "Asleep" in (await client.screen(session.id)).text
    assert " asleep " in cli("list").out


async def test_looking_at_it_does_not_wake_it_and_a_stop_ends_it(sleeper, client):
    session = await sleeper()
    await client.choices(session.id)
    await client.interrupt(session.id)
    await client.input(session.id, b"\x1b[I")  # The terminal has gained the focus.
    await client.change(session.id, Change(title="Dozing"))
    assert (await client.get(session.id)).asleep
    stopped = await client.stop(session.id)
    assert (stopped.state, stopped.asleep) == ("exited", False)
    assert (await client.screen(session.id, scrollback=True)).text.count("ready") == 1


async def test_keys_wake_a_far_session_and_all_arrive(toy, sleeper, client):
    toy.configure(sleep_after_minutes=0.05)  # It must not sleep again between two keys.
    session = await sleeper(provider="far")
    await screen_shows(client, session.id, "Asleep")
    for keys in b" ", b"two", b" ", b"words":
        await client.input(session.id, keys)
    await screen_shows(client, session.id, " two words")


async def test_a_scheduled_message_lets_it_sleep_and_then_wakes_it(sleeper, client, sandbox):
    session = await sleeper(mode="remote")
    job = psutil.Popen(["sleep", "600"], env=sandbox.env)
    await client.send(session.id, "later", after=f"pid:{job.pid}")
    assert (await client.get(session.id)).asleep
    job.kill()
    job.wait()
    await until(lambda: replies(client, session), lambda texts: "later" in "".join(texts))


async def test_a_new_setting_wakes_it(sleeper, client):
    session = await sleeper()
    await client.change(session.id, Change(model="large"))
    await screen_shows(client, session.id, "ready large")


async def test_a_message_waits_for_a_folder_that_moved_during_the_sleep(sleeper, client, sandbox):
    (folder := sandbox.work / "before").mkdir()
    session = await sleeper(cwd="before")
    folder.rename(sandbox.work / "after")
    await client.send(session.id, "hello")
    await until(lambda: client.messages(session.id), lambda m: "no longer" in (m[0].reason or ""))
    await client.change(session.id, Change(cwd="after"))
    await until(lambda: replies(client, session), lambda texts: texts == ["**hello**"])


async def test_a_sandboxed_neighbour_holds_up_a_wake_and_a_restart_but_ends_nothing(
    toy, sleeper, client, sandbox
):
    asleep = await sleeper()
    toy.configure()
    awake = await toy()
    neighbour = await client.start(Start(agent="command", args=["cat"], sandbox=True))
    with pytest.raises(ConflictError, match=f"{neighbour.id} can write"):
        await client.change(awake.id, Change(model="large"))
    await session_has(client, awake.id, pid=awake.pid, pending_model=None)
    await client.send(asleep.id, "hello")
    await until(lambda: client.messages(asleep.id), lambda m: neighbour.id in (m[0].reason or ""))
    await client.stop(neighbour.id)
    await until(lambda: replies(client, asleep), lambda texts: texts == ["**hello**"])
    assert not (await client.get(asleep.id)).warnings


@pytest.mark.parametrize(
    ("keys", "shown"),
    [(b"draft", "draft"), (b": draft; setsid -w sh -c 'echo is $((6*7)); sleep 600'\r", "is 42")],
    ids=["draft", "command"],
)
async def test_a_draft_or_an_unreported_command_keeps_it_awake(toy, sleeper, client, keys, shown):
    toy.configure(sleep_after_minutes=0.01)
    kept = await sleeper(model="shell")
    await client.input(kept.id, keys)
    await screen_shows(client, kept.id, shown)
    kept = await client.get(kept.id)
    # Sessions that began later have had more than its time to fall asleep.
    await sleeper()
    await sleeper()
    assert kept.pid and (await client.get(kept.id)).pid == kept.pid
