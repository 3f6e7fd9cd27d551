"""One headless run of an agent, and the calls that we make of it."""

import asyncio
import importlib
from collections.abc import Awaitable, Callable
from typing import Any

from ...errors import InvalidError, UnavailableError
from ...model import Json
from ..child import Child
from ..contract import Context

VERSION = 1
AUTH_REQUIRED = -32000

# Takes a method and its parameters, and whether no reply is wanted. Raises NotImplementedError for
# a request that it does not know.
Handler = Callable[[str, Json, bool], Awaitable[Json | None]]


class Link:
    """Plain JSON both ways, so that an agent ahead of the library's schema still works."""

    def __init__(self, child: Child, title: str, handler: Handler) -> None:
        from acp import RequestError
        from acp.connection import Connection

        async def handle(method: str, params: Any, is_notification: bool) -> Json | None:
            try:
                return await handler(method, params or {}, is_notification)
            except NotImplementedError:
                raise RequestError.method_not_found(method) from None

        self.child = child
        self._title = title
        assert child.process.stdin
        self._connection = Connection(handle, child.process.stdin, child.process.stdout)

    @classmethod
    async def start(cls, host: Context, argv: list[str], handler: Handler) -> "Link":
        child = await Child.start(host, argv, piped=True)
        await asyncio.to_thread(importlib.import_module, "acp")  # It takes a second.
        return cls(child, host.profile.title, handler)

    async def greet(self) -> Json:
        """What the agent can do."""
        greeting = await self.call(
            "initialize",
            protocolVersion=VERSION,
            clientCapabilities={},
            clientInfo={"name": "jupyter_agents", "version": "1"},
        )
        if (theirs := greeting.get("protocolVersion")) != VERSION:
            raise InvalidError(f"{self._title} speaks version {theirs} of ACP, not {VERSION}.")
        return greeting.get("agentCapabilities") or {}

    async def call(self, method: str, **params: object) -> Json:
        from acp import RequestError

        try:
            return await self._connection.send_request(method, params) or {}
        except RequestError as error:
            details = error.data.get("details") if isinstance(error.data, dict) else None
            hint = " Sign in with its own command first." * (error.code == AUTH_REQUIRED)
            raise InvalidError(f"{self._title} says: {details or error}{hint}") from None
        except ConnectionError:
            raise UnavailableError(self.farewell()) from None

    async def notify(self, method: str, **params: object) -> None:
        await self._connection.send_notification(method, params)

    def farewell(self) -> str:
        return f"{self._title} ended unexpectedly.\n\n{self.child.last_words()}".strip()

    async def close(self) -> None:
        await self.child.end()
        await self._connection.close()
