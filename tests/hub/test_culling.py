"""jupyterhub-idle-culler against agents that work, wait and rest."""

import asyncio

import pytest

from tests.support.claude import install_claude
from tests.support.waiting import until

pytestmark = pytest.mark.waits

CULL_SECONDS = 12


async def test_only_servers_whose_agents_rest_are_culled(hub, receiver):
    worker, model = hub.add_user("worker", install_claude)
    waiter, _ = hub.add_user("waiter", install_claude)
    idler, _ = hub.add_user("idler")
    sleeper, _ = hub.add_user("sleeper", install_claude)
    waiter.sandbox.configure(**receiver.settings)
    await asyncio.gather(worker.start(), waiter.start(), idler.start(), sleeper.start())
    sleeper.api("POST", "sessions", {"agent": "claude", "mode": "remote", "id": "sleeps"})
    sleeper.api("POST", "sessions/sleeps/messages", {"id": "m", "text": "hi", "after": "time:1h"})
    worker.api("POST", "sessions", {"agent": "claude", "prompt": "hold: gate ;; say: Done."})
    waiter.api("POST", "sessions", {"agent": "claude", "prompt": "run: touch a", "id": "asks"})
    await until(lambda: model.holding("gate") and receiver.hooks())
    assert receiver.posts["/hook"][0].headers["Click"] == f"{waiter.url}agents/asks"
    # Used last, so by its culling the others have been left alone for longer.
    idler.api("POST", "sessions", {"agent": "shell"})

    hub.start_culler(CULL_SECONDS)
    await idler.server_is("stopped")
    assert [user.server_state for user in (worker, waiter, sleeper)] == ["ready"] * 3

    sleeper.api("DELETE", "sessions/sleeps/messages/m")
    waiter.sandbox.configure(**receiver.settings, waiting_minutes=0.1)
    model.release("gate")
    await waiter.server_is("stopped")
    await worker.server_is("stopped")
    await sleeper.server_is("stopped")
    assert [hook["kind"] for hook in receiver.hooks()] == ["needs_you", "expiring"]
