"""The local/remote loop under seeded random orders of events, with the real Claude Code."""

import contextlib
import random

import psutil
import pytest

from jupyter_agents.errors import ConflictError, TooManyError, UnavailableError
from jupyter_agents.model import MAX_QUEUED_MESSAGES, Answer, Start
from tests.support.waiting import session_has, until

STEPS = 14


class Walk:
    def __init__(self, client, model, session_id, dice):
        self.client, self.model, self.id, self.dice = client, model, session_id, dice
        self.sent = {}
        # The messages whose turn may have been ended before the agent called its model.
        self.cut = set()

    async def message(self, order="say:"):
        word = f"w{len(self.sent)}x{self.dice.randrange(10**6)}"
        await self.client.send(self.id, f"{order} {word}", word)
        self.sent[word] = f"{order} {word}"

    async def risky_message(self):
        await self.message("run: touch")

    async def repeat(self):
        if self.sent:
            word = self.dice.choice(list(self.sent))
            await self.client.send(self.id, self.sent[word], word)

    def note_cut(self):
        self.cut |= {word for word in self.sent if word not in str(self.model.requests)}

    async def switch(self):
        mode = self.dice.choice(["local", "remote"])
        if force := self.dice.random() < 0.5:
            self.note_cut()
        await self.client.switch(self.id, mode, force)

    async def interrupt(self):
        self.note_cut()
        await self.client.interrupt(self.id)

    async def catch_up(self):
        async def at_rest():
            queued = [m for m in await self.client.messages(self.id) if m.state == "queued"]
            session = await self.client.get(self.id)
            busy = queued or session.status in ("starting", "working", "waiting")
            return session.state != "running" or await self.client.requests(self.id) or not busy

        await until(at_rest)
        return await self.client.requests(self.id)

    async def exit(self):
        await self._kill("pid")

    async def crash(self):
        await self._kill("host_pid")

    async def _kill(self, field):
        pid = getattr(await self.client.get(self.id), field)
        if pid:
            self.note_cut()
            with contextlib.suppress(psutil.NoSuchProcess):
                psutil.Process(pid).kill()
            await until(lambda: self.client.get(self.id), lambda s: getattr(s, field) != pid)


@pytest.mark.parametrize(("seed", "handoff"), [(1, "live"), (2, "restart"), (3, "live")])
async def test_no_message_is_lost_or_doubled_and_nothing_is_approved(
    claude, client, sandbox, seed, handoff
):
    sandbox.configure(profiles={"claude": {"handoff": handoff}})
    dice = random.Random(seed)
    session = await client.start(Start(agent="claude", mode=dice.choice(["local", "remote"])))
    walk = Walk(client, claude, session.id, dice)
    events = {
        walk.message: 6,
        walk.catch_up: 4,
        walk.switch: 3,
        walk.risky_message: 2,
        walk.interrupt: 2,
        walk.repeat: 1,
        walk.exit: 1,
        walk.crash: 1,
    }
    for event in dice.choices(list(events), list(events.values()), k=STEPS):
        if (await client.get(session.id)).state == "exited":
            await client.resume(session.id)
        print(event.__name__)
        # A refusal is an answer too: the session may be ending, or have just crashed.
        with contextlib.suppress(ConflictError, UnavailableError):
            await event()

    await client.resume(session.id)
    await walk.message()
    # A request holds up the messages behind it.
    while requests := await walk.catch_up():
        await client.answer(session.id, requests[0].id, Answer(decision="deny"))
    await client.stop(session.id)
    items = (await client.conversation(session.id)).items
    said = " ".join(item.text for item in items if item.kind == "user")
    heard = str(claude.requests)
    for word, text in walk.sent.items():
        message = await client.send(session.id, text, word)
        assert said.count(word) <= 1
        if message.state == "delivered":
            assert word in heard or word in walk.cut
            assert word in said
        elif message.state == "cancelled":
            assert any(word in item.text for item in items if item.kind == "notice")
            assert word not in heard
        else:
            assert message.state == "failed"
            assert message.reason
    assert list(walk.sent)[-1] in heard
    assert not list(sandbox.work.iterdir())
    await until(sandbox.processes, lambda left: not left)


async def test_the_queue_is_limited_and_outlives_a_crash(claude, client):
    session = await client.start(Start(agent="claude", prompt="run: touch a"))
    await until(lambda: client.requests(session.id))
    for number in range(MAX_QUEUED_MESSAGES):
        await client.send(session.id, f"say: {number}", str(number))
    with pytest.raises(TooManyError, match="100 messages are queued"):
        await client.send(session.id, "one more")
    await client.cancel(session.id, "0")

    psutil.Process(session.host_pid).kill()
    await session_has(client, session.id, state="interrupted")
    await client.cancel(session.id, "1")
    queued = await client.messages(session.id)
    assert [message.id for message in queued] == [str(n) for n in range(2, MAX_QUEUED_MESSAGES)]
    assert (await client.send(session.id, "say: 0", "0")).state == "cancelled"
