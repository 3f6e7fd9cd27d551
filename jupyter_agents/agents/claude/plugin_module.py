"""The host's end of plugin_module.js, which runs inside Claude Code and asks us for orders.

An older Claude Code, or a policy, does not load the module. Every order then fails at once.
"""

import asyncio
import time
import uuid
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from ...errors import ConflictError, UnavailableError
from ...model import Json

# The module loads within this time of the first hook, if it does at all.
LOAD_SECONDS = 3
ORDER_SECONDS = 10


class BoxText(NamedTuple):
    text: str
    cursor: int


class PluginModule:
    def __init__(self) -> None:
        self._connected = asyncio.Event()
        self._due: float | None = None
        self._orders: asyncio.Queue[Json] = asyncio.Queue()
        self._untaken: set[str] = set()
        self._polls = 0
        self._results: dict[str, asyncio.Future[Json]] = {}

    @property
    def is_connected(self) -> bool:
        return self._connected.is_set()

    def expect(self) -> None:
        self._due = self._due or time.monotonic() + LOAD_SECONDS

    async def connected(self) -> None:
        await self._connected.wait()

    async def started(self) -> None:
        """Return once the module has connected, or has had the time to."""
        with suppress(TimeoutError):
            async with asyncio.timeout((self._due or 0) - time.monotonic()):
                await self.connected()

    async def next_order(self) -> Json:
        self._connected.set()
        self._polls += 1
        try:
            while (order := await self._orders.get())["id"] not in self._untaken:
                pass  # Whoever gave this order has stopped waiting for it.
        finally:
            self._polls -= 1
        self._untaken.remove(order["id"])
        return order

    def take_result(self, event: Json) -> None:
        if (result := self._results.get(event["id"])) and not result.done():
            result.set_result(event)

    async def ask(self, action: str, **args: object) -> Any:
        """A ConflictError means that the order has had no effect."""
        if not self.is_connected:
            raise UnavailableError("Claude Code has not loaded our plugin's module.")
        name = uuid.uuid4().hex
        self._results[name] = result = asyncio.get_running_loop().create_future()
        self._untaken.add(name)
        self._orders.put_nowait({"id": name, "action": action, "args": args})
        try:
            async with asyncio.timeout(ORDER_SECONDS):
                outcome = await result
        except TimeoutError:
            if not self._polls:
                self._connected.clear()
            kind = ConflictError if name in self._untaken else UnavailableError
            raise kind("Claude Code did not answer.") from None
        finally:
            self._untaken.discard(name)
            del self._results[name]
        if "error" in outcome:
            raise ConflictError(f"Claude Code refused: {outcome['error']}")
        return outcome.get("result")

    async def read(self) -> BoxText:
        box = await self.ask("read")
        return BoxText(box["text"], box["cursor"])

    async def fill(
        self, text: str, mode: Literal["replace", "append"] = "replace", cursor: int = 0
    ) -> str:
        """Put text in the input box, and return all that the box then holds."""
        box = await self.ask("fill", text=text, mode=mode, cursor=cursor)
        if not box["isFilled"]:
            raise ConflictError("Claude Code's input box did not take the text.")
        return str(box["text"])
