"""The one way from an agent's tools to its host. It takes a title, and nothing else."""

import asyncio
import sys
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path


class ToolSocket:
    """`entitle` gets the wanted title, and gives the one that the session then has."""

    def __init__(self, runtime_dir: Path, entitle: Callable[[str], str]) -> None:
        self._path = runtime_dir / "tools"
        self._entitle = entitle
        self._server: asyncio.Server | None = None

    def command(self, data_dir: Path, session_id: str) -> list[str]:
        """The MCP server that talks to this socket."""
        where = [str(data_dir), session_id, str(self._path)]
        return [sys.executable, "-P", "-m", "jupyter_agents.tools", *where]

    async def listen(self) -> None:
        if self._server:
            self._server.close()
        self._server = await asyncio.start_unix_server(self._serve, self._path)
        self._path.chmod(0o600)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(ValueError, ConnectionError):
            if title := " ".join((await reader.readline()).decode().split()):
                writer.write(self._entitle(title).encode(errors="replace"))
