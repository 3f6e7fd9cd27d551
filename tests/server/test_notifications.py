"""When a person is notified: once, by each way, and not while they look."""

import os
import signal
from contextlib import closing

import pytest

from jupyter_agents.terminal.processes import start_time
from tests.support.waiting import until

pytestmark = pytest.mark.waits


class Phone:
    """Takes notifications in the order of their coming, so a surplus one fails the next `gets`."""

    def __init__(self, server, receiver):
        self._server = server
        self._receiver = receiver
        self._taken = 0
        server.api("POST", "_/push", receiver.subscription())

    async def gets(self, kind, session):
        self._taken += 1
        push, hook = [
            (await until(way, lambda all: len(all) >= self._taken))[self._taken - 1]
            for way in (self._receiver.pushes, self._receiver.hooks)
        ]
        assert (push["kind"], push["session"]) == (kind, session["id"]), push
        assert hook.items() <= push.items()
        return push

    async def gets_nothing(self):
        """Until a program has finished that takes longer than any notification waits."""
        await self.gets("finished", run(self._server, "sleep 2.5"))


def run(server, script, **fields):
    start = {"agent": "command", "args": ["sh", "-c", script], **fields}
    return server.api("POST", "sessions", start)


async def has(server, session, **fields):
    route = f"sessions/{session['id']}"
    return await until(lambda: server.api("GET", route), lambda now: fields.items() <= now.items())


async def confirm(events, session):
    await events.send({"type": "seen", "session": session["id"], "time": session["last_activity"]})


async def look_at(server, session):
    """Gives the socket of a page that has confirmed all that there is to see so far."""
    events = await server.socket("events")
    await events.send({"type": "looking", "session": session["id"]})
    await confirm(events, session)
    await events.send({"type": "ping"})
    await events.next("pong")
    return events


@pytest.fixture
def server(sandbox, claude, receiver, start_server):
    sandbox.configure(**receiver.settings)
    return start_server()


@pytest.fixture
def phone(server, receiver):
    return Phone(server, receiver)


@pytest.mark.parametrize("mode", ["local", "remote"])
async def test_a_turn_tells_of_its_request_and_its_end(server, phone, claude, mode):
    prompt = "run: echo one ;; then: run: echo two ;; then: run: touch made ;; then: All done."
    start = {"agent": "claude", "mode": mode, "title": "Plots", "prompt": prompt}
    session = server.api("POST", "sessions", start)
    route = f"sessions/{session['id']}"
    push = await phone.gets("needs_you", session)
    assert (push["title"], push["body"]) == ("Plots needs you", "Bash: touch made")
    [request] = server.api("GET", f"{route}/requests")
    server.api("POST", f"{route}/requests/{request['id']}", {"decision": "allow"})
    assert (await phone.gets("finished", session))["body"] == "All done."

    # Turns that follow one another are one piece of work.
    server.api("POST", f"{route}/messages", {"id": "1", "text": "hold: gate ;; say: First."})
    await until(lambda: claude.holding("gate"))
    server.api("POST", f"{route}/messages", {"id": "2", "text": "say: Second."})
    claude.release("gate")
    assert (await phone.gets("finished", session))["body"] == "Second."

    server.api("POST", f"{route}/messages", {"id": "3", "text": "fail: out of credit"})
    assert "out of credit" in (await phone.gets("failed", session))["body"]
    server.api("POST", f"{route}/stop")
    await phone.gets_nothing()


async def test_nothing_is_told_to_one_who_looks_until_they_leave_a_request_open(server, phone):
    session = server.api("POST", "sessions", {"agent": "claude"})
    route = f"sessions/{session['id']}"
    events = await server.socket("events")
    await events.send({"type": "looking", "session": session["id"]})
    await events.send({"type": "subscribe", "session": session["id"]})
    server.api("POST", f"{route}/messages", {"id": "1", "text": "say: Seen."})
    await confirm(events, await has(server, session, last_line="Seen.", status="idle"))
    await events.send({"type": "looking", "session": None})  # as soon as they have seen it end
    await phone.gets_nothing()

    await events.send({"type": "looking", "session": session["id"]})
    server.api("POST", f"{route}/messages", {"id": "2", "text": "ask:"})
    await events.next("request")
    await phone.gets_nothing()
    await events.send({"type": "looking", "session": None})
    assert (await phone.gets("needs_you", session))["body"] == "Which colour?"

    await events.send({"type": "looking", "session": session["id"]})
    events.close()
    await phone.gets_nothing()


async def test_a_turn_that_no_page_confirmed_is_told_when_the_looking_ends(server, phone):
    session = server.api("POST", "sessions", {"agent": "claude", "mode": "remote"})
    with closing(await look_at(server, await has(server, session, status="idle"))):
        server.api("POST", f"sessions/{session['id']}/messages", {"text": "say: Unseen."})
        await has(server, session, last_line="Unseen.", status="idle")
        await phone.gets_nothing()
    assert (await phone.gets("finished", session))["body"] == "Unseen."


async def test_of_two_dialogs_only_the_unconfirmed_one_is_told(server, phone):
    script = r"until [ -e ring ]; do sleep 0.1; done; printf '\a'; cat"
    seen, unseen = sessions = [run(server, script) for _ in range(2)]
    pages = [await look_at(server, session) for session in sessions]
    (server.sandbox.work / "ring").touch()
    await confirm(pages[0], await has(server, seen, status="waiting"))
    await has(server, unseen, status="waiting")
    await phone.gets_nothing()
    for page in pages:
        page.close()
    assert (await phone.gets("needs_you", unseen))["waiting"] == 2
    await phone.gets_nothing()


async def test_an_exit_that_a_page_confirms_is_not_told(server, phone):
    session = run(server, "until [ -e over ]; do sleep 0.1; done")
    with closing(await look_at(server, session)) as events:
        await phone.gets_nothing()
        (server.sandbox.work / "over").touch()
        await confirm(events, await has(server, session, state="exited"))
        await until(lambda: start_time(session["host_pid"]) is None)
    await phone.gets_nothing()


async def test_an_answer_takes_the_notification_back(server, phone, receiver):
    session = run(server, r"sleep 0.5; printf '\a'; cat")
    await phone.gets("needs_you", session)
    terminal = await server.socket(f"sessions/{session['id']}/terminal")
    await terminal.send(b"\n")
    _, push = await until(receiver.all_pushes, lambda pushes: len(pushes) == 2)
    assert (push["kind"], push["session"], push["waiting"]) == ("resolved", session["id"], 0)
    assert len(receiver.hooks()) == 1
    terminal.close()


async def test_a_push_in_flight_outlives_its_server(server, phone, receiver):
    receiver.statuses["/phone"] = [503, 503]
    session = run(server, "true")
    await until(lambda: not receiver.statuses["/phone"])
    server.kill()
    server.start()
    await phone.gets("finished", session)


async def test_presence_lapses_without_input(sandbox, client, receiver, monkeypatch):
    from jupyter_agents.client import presence
    from jupyter_agents.model import Start

    sandbox.configure(**receiver.settings)
    session = await client.start(Start(agent="command", args=["head", "-1"]))
    monkeypatch.setattr(presence, "LAPSE_SECONDS", 0.2)
    person = client.presence()
    person.at(session.id)
    await client.start(Start(agent="command", args=["sleep", "1"]))
    await until(receiver.hooks)
    await client.input(session.id, b"\n")
    await until(receiver.hooks, lambda hooks: len(hooks) == 2)


async def test_two_servers_tell_once_of_a_bell_an_error_and_a_crash(server, phone, start_server):
    start_server()
    working = run(server, "while :; do echo .; sleep 0.2; done")
    idle, crashing = run(server, "cat"), run(server, "cat")
    await phone.gets("needs_you", run(server, r"sleep 0.5; printf '\a'; cat"))
    assert "code 3" in (await phone.gets("failed", run(server, "exit 3")))["body"]

    os.kill(crashing["host_pid"], signal.SIGKILL)
    await phone.gets("failed", crashing)
    # As when a pod is stopped: only lost work is worth a notification.
    for session in idle, working:
        os.kill(session["host_pid"], signal.SIGTERM)
    await phone.gets("failed", working)
    await phone.gets_nothing()


async def test_with_the_server_down_and_content_kept_out(sandbox, server, phone, receiver):
    sandbox.configure(**receiver.settings, notification_content=False, public_url=server.url)
    start = {"agent": "claude", "title": "secret", "prompt": "run: touch secret"}
    session = server.api("POST", "sessions", start)
    server.kill()
    await until(receiver.hooks)
    assert receiver.posts["/hook"][0].headers["Click"] == f"{server.url}agents/{session['id']}"

    server.start()
    push = await phone.gets("needs_you", session)
    assert push["title"] == "An agent needs you"
    assert "secret" not in str(push)


async def test_a_failing_webhook_shows_on_the_session(sandbox, client, receiver):
    from jupyter_agents.model import Start

    sandbox.configure(webhook=f"{receiver.url}/hook")
    ringing = Start(agent="command", args=["sh", "-c", r"sleep 0.5; printf '\a'; cat"])
    session_id = (await client.start(ringing)).id
    session = await until(lambda: client.get(session_id), lambda session: session.warnings)
    assert "Agents.notification_hosts" in session.warnings[0]
    assert not receiver.posts
