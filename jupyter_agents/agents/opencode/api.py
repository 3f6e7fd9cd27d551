"""The server's HTTP interface."""

import base64
import json
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from ...errors import UnavailableError
from ...model import Json
from ..served import RefusedError
from ..tail import parse_object

USER = "opencode"


class Api:
    def __init__(self, url: str, password: str) -> None:
        import aiohttp

        self.url = url
        self._failure = aiohttp.ClientError
        login = base64.b64encode(f"{USER}:{password}".encode()).decode()
        self._session = aiohttp.ClientSession(
            url,
            headers={"Authorization": f"Basic {login}"},
            # A kept connection may be closed by the server just as a message goes out on it.
            connector=aiohttp.TCPConnector(force_close=True),
            timeout=aiohttp.ClientTimeout(total=None),
        )

    async def get(self, path: str) -> Any:
        return await self._call("GET", path, None)

    async def post(self, path: str, **body: object) -> Any:
        """Fields that are None are left out."""
        return await self._call("POST", path, {k: v for k, v in body.items() if v is not None})

    async def events(self) -> AsyncIterator[Json]:
        """Until the server hangs up, which it also does when it reloads its settings."""
        line = bytearray()
        with suppress(self._failure):
            async with self._session.get("/event") as response:
                async for chunk in response.content.iter_any():
                    *ends, rest = chunk.split(b"\n")
                    for end in ends:
                        if event := parse_object(bytes(line + end).removeprefix(b"data:")):
                            yield event
                        line.clear()
                    line += rest

    async def close(self) -> None:
        await self._session.close()

    async def _call(self, method: str, path: str, body: Json | None) -> Any:
        try:
            async with self._session.request(method, path, json=body) as response:
                data = await response.read()
        except self._failure as error:
            raise UnavailableError(f"OpenCode's server does not answer: {error}") from None
        if not response.ok:
            cause = error_text(parse_object(data) or {"name": response.reason})
            raise RefusedError(f"OpenCode says: {cause}")
        if response.content_type != "application/json":
            return None
        return json.loads(data or "null")


def error_text(error: Json) -> str:
    text = error.get("data", error).get("message") or error.get("name") or "An unknown error."
    return str(text).partition("\n    at ")[0]
