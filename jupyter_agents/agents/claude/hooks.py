"""The plugin that makes Claude Code report to us, and the socket on which it does.

A plugin's hooks run beside the user's own, whereas `--settings` would replace theirs. The socket
takes events and nothing else, so whatever reaches it can report and ask, but never answer.
"""

import asyncio
import json
import logging
import shlex
import sys
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from pathlib import Path

from ...model import Json
from ..tail import parse_object

MAX_EVENT_BYTES = 64 * 1024 * 1024
# Read now: an upgrade may replace the package under a running host.
_SCRIPT = Path(__file__).with_name("hook_script.py").read_bytes()

log = logging.getLogger(__name__)


class Hooks:
    """`handle` gets each event, with `claude_pid` added, and is cancelled if the hook is killed."""

    def __init__(self, runtime_dir: Path, handle: Callable[[Json], Awaitable[Json | None]]) -> None:
        self.plugin = runtime_dir / "plugin"
        self._socket = runtime_dir / "hooks"
        self._handle = handle
        self._timeouts: Mapping[str, int] = {}
        self._server: asyncio.Server | None = None

    async def listen(self) -> None:
        self.close()
        self._server = await asyncio.start_unix_server(self._serve, self._socket)
        self._socket.chmod(0o600)
        self.write_plugin(self._timeouts)

    def close(self) -> None:
        if self._server:
            self._server.close()

    def write_plugin(self, timeouts: Mapping[str, int]) -> None:
        """Ask for these events. Claude Code waits for each for at most so many seconds."""
        self._timeouts = timeouts
        script = self.plugin / "hook.py"
        run = shlex.join([sys.executable, "-I", "-S", str(script), str(self._socket)])
        # Whatever goes wrong, it succeeds in silence: exit code 2 would block the user's prompt.
        hook = {"type": "command", "command": f'{run} "$PPID" 2>/dev/null || true'}
        events = {name: [{"hooks": [hook | {"timeout": s}]}] for name, s in timeouts.items()}
        files = {
            script: _SCRIPT,
            self.plugin / ".claude-plugin" / "plugin.json": b'{"name": "jupyter-agents"}',
            self.plugin / "hooks" / "hooks.json": json.dumps({"hooks": events}).encode(),
        }
        for path, content in files.items():
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(content)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            with suppress(ValueError, EOFError, ConnectionError):
                pid, size = map(int, (await reader.readline()).split())
                if size <= MAX_EVENT_BYTES and (
                    event := parse_object(await reader.readexactly(size))
                ):
                    reply = await self._reply(event | {"claude_pid": pid}, reader)
                    writer.write(json.dumps(reply).encode() if reply else b"")
        finally:
            writer.close()

    async def _reply(self, event: Json, reader: asyncio.StreamReader) -> Json | None:
        handling = asyncio.ensure_future(self._handle(event))
        killed = asyncio.ensure_future(reader.read(1))
        await asyncio.wait([handling, killed], return_when=asyncio.FIRST_COMPLETED)
        killed.cancel()
        if handling.cancel() or handling.cancelled():
            return None
        if error := handling.exception():
            log.error("The hook %s failed", event.get("hook_event_name"), exc_info=error)
            return None
        return handling.result()
