"""Orders for the plugin's module that get no answer."""

import asyncio

import pytest

from jupyter_agents.agents.claude import plugin_module
from jupyter_agents.errors import ConflictError, UnavailableError

pytestmark = pytest.mark.fast


@pytest.fixture
async def module(monkeypatch):
    """One that has connected, and then been unloaded."""
    monkeypatch.setattr(plugin_module, "ORDER_SECONDS", 0.01)
    module = plugin_module.PluginModule()
    poll = asyncio.create_task(module.next_order())
    await module.connected()
    poll.cancel()
    return module


async def test_an_order_that_nobody_took_has_had_no_effect(module):
    with pytest.raises(ConflictError, match="did not answer"):
        await module.fill("text")
    assert not module.is_connected


async def test_a_module_that_still_asks_for_orders_outlasts_a_lost_answer(module):
    async def take_orders():
        while True:
            await module.next_order()

    taking = asyncio.create_task(take_orders())
    with pytest.raises(UnavailableError, match="did not answer"):
        await module.fill("text")
    assert module.is_connected
    taking.cancel()
