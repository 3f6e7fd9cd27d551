"""Waiting for a condition, with a deadline that only turns a hang into a useful failure."""

import asyncio
import inspect
import time

PATIENCE = 90


async def until(probe, accept=bool):
    """The first value of `probe()`, awaited if need be, that `accept` likes."""
    began = time.monotonic()
    while True:
        value = probe()
        if inspect.isawaitable(value):
            value = await value
        if accept(value):
            return value
        waited = time.monotonic() - began
        assert waited < PATIENCE, f"Gave up waiting. The last value was:\n{value}"
        # Each look takes processor time from what is awaited, so a long wait looks less often.
        await asyncio.sleep(min(0.04 + waited / 10, 0.3))


async def screen_shows(client, session_id, text):
    """The screen's text with its history, once it holds `text`."""

    async def read():
        return (await client.screen(session_id, scrollback=True)).text

    return await until(read, lambda shown: text in shown)


async def session_has(client, session_id, **fields):
    """The session, once it has these values."""
    return await until(
        lambda: client.get(session_id),
        lambda session: all(getattr(session, name) == value for name, value in fields.items()),
    )
