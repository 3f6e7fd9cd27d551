"""The watch that the server keeps for its whole life."""

from contextlib import aclosing

import pytest

from jupyter_agents.client import archive, hosts
from jupyter_agents.model import Change
from jupyter_agents.store import folder
from tests.durability.sessions import kill_host, run


async def test_a_list_calls_no_host_that_is_heard_and_is_never_stale(client, monkeypatch):
    session, calls, call = await run(client, "exec cat"), [], hosts.call

    def noting(owner, name, *data, **args):
        calls.append(name)
        return call(owner, name, *data, **args)

    async with aclosing(client.keep_watch(3600)) as events:
        while (await anext(events))["type"] != "ready":
            pass
        monkeypatch.setattr(hosts, "call", noting)
        for title in map(str, range(50)):
            await client.change(session.id, Change(title=title))
            assert [listed.title for listed in await client.sessions()] == [title]
        assert set(calls) == {"change"}

        # A host that has missed its heartbeats may hang, so its last word no longer counts.
        monkeypatch.setattr(folder, "HEARTBEAT_SECONDS", -1)
        await client.sessions()
        assert calls[-1] == "get"
        monkeypatch.undo()

        await kill_host(client, session)
        assert [listed.state for listed in await client.sessions()] == ["interrupted"]
        resumed = await client.resume(session.id)
        assert [listed.host_pid for listed in await client.sessions()] == [resumed.host_pid]


async def test_a_watch_that_fails_says_so(client, monkeypatch):
    monkeypatch.setattr(archive, "scan", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        await anext(client.watch())
