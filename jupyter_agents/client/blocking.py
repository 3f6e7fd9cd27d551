"""Calling the client from plain code, even in a thread whose own event loop is running."""

import asyncio
import functools
import os
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")

TIDYING_SECONDS = 10


def block(call: Coroutine[Any, Any, T]) -> T:
    """Wait for a call. If the wait is interrupted, the call is cancelled, and may tidy up."""
    ended = threading.Event()

    async def noting_the_end() -> T:
        try:
            return await call
        finally:
            ended.set()

    future = asyncio.run_coroutine_threadsafe(noting_the_end(), _loop_of(os.getpid()))
    try:
        return future.result()
    finally:
        future.cancel()
        ended.wait(TIDYING_SECONDS)


@functools.cache
def _loop_of(pid: int) -> asyncio.AbstractEventLoop:
    """One per process, since a fork does not take the thread along."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="jupyter_agents", daemon=True).start()
    return loop
