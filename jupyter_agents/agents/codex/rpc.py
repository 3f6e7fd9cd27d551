"""The app-server's protocol: JSON-RPC over a websocket on a unix socket."""

import asyncio
import itertools
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ...errors import UnavailableError
from ...model import Json
from ..served import RefusedError

if TYPE_CHECKING:
    import aiohttp

METHOD_NOT_FOUND = -32601


class Rpc:
    """`incoming` has the server's notifications and requests in order, and None at the end."""

    def __init__(
        self, session: "aiohttp.ClientSession", socket: "aiohttp.ClientWebSocketResponse"
    ) -> None:
        self.incoming: asyncio.Queue[Json | None] = asyncio.Queue()
        self._session = session
        self._socket = socket
        self._numbers = itertools.count()
        self._calls: dict[int, asyncio.Future[Json]] = {}
        self._reading = asyncio.create_task(self._read())

    @classmethod
    async def connect(cls, path: Path) -> "Rpc | None":
        """None if nothing listens there."""
        import aiohttp

        session = aiohttp.ClientSession(connector=aiohttp.UnixConnector(str(path)))
        try:
            return cls(session, await session.ws_connect("http://localhost/", max_msg_size=0))
        except aiohttp.ClientError:
            await session.close()
            return None

    async def call(self, method: str, **params: object) -> Json:
        """Parameters that are None are left out."""
        number = next(self._numbers)
        reply = self._calls[number] = asyncio.get_running_loop().create_future()
        try:
            given = {name: value for name, value in params.items() if value is not None}
            await self.send(id=number, method=method, params=given)
            await asyncio.wait([reply, self._reading], return_when=asyncio.FIRST_COMPLETED)
        finally:
            del self._calls[number]
        if not reply.done():
            raise UnavailableError("Codex's server has ended.")
        if error := reply.result().get("error"):
            raise RefusedError(f"Codex says: {error['message']}")
        result: Json = reply.result()["result"]
        return result

    async def send(self, **message: object) -> None:
        with suppress(ConnectionError):  # The reader tells of that.
            await self._socket.send_json(message)

    async def refuse(self, request_id: object) -> None:
        error = {"code": METHOD_NOT_FOUND, "message": "This client does not support the request."}
        await self.send(id=request_id, error=error)

    async def close(self) -> None:
        self._reading.cancel()
        await self._session.close()

    async def _read(self) -> None:
        try:
            async for frame in self._socket:
                message = frame.json() if isinstance(frame.data, str) else {}
                if "method" in message:
                    self.incoming.put_nowait(message)
                elif reply := self._calls.get(message.get("id", -1)):
                    reply.set_result(message)
        finally:
            self.incoming.put_nowait(None)
