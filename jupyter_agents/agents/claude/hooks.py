"""The plugin that makes Claude Code's terminal interface report to us, and its socket.

A plugin's hooks run beside the user's own, whereas `--settings` would replace theirs. The socket
takes events and nothing else, so whatever reaches it can report and ask, but never answer. It
speaks HTTP, which is all that a plugin's module can.

Claude Code reads the plugin's hooks once. After that a hook needs only the socket, the folder
that holds it, and some Python, so it outlasts a cleaner of temporary files and a moved environment.
The module is unloaded when its files go, and may not come back with them.
"""

import asyncio
import json
import logging
import re
import shlex
import sys
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from pathlib import Path

from ...model import Json
from ..formats import parse_object
from .process import MATCHERS

MAX_EVENT_BYTES = 64 * 1024 * 1024
# These are read now, since an upgrade may replace the package under a running host.
_SCRIPT = Path(__file__).with_name("hook_script.py").read_text()
_MODULE = Path(__file__).with_name("plugin_module.js").read_text()
_PYTHON = str(Path(sys.executable).resolve())
_SETTINGS = "hooks/settings.json"
_HEAD = re.compile(rb"POST /(\d+) .*\r\ncontent-length: *(\d+)\r\n", re.IGNORECASE | re.DOTALL)

log = logging.getLogger(__name__)


class HookServer:
    """`handle` gets each event, with `claude_pid` added, and is cancelled if the hook is killed.

    `timeouts` has the events to ask for, and the seconds that Claude Code is to wait for each.
    """

    def __init__(
        self,
        runtime_dir: Path,
        timeouts: Mapping[str, int],
        handle: Callable[[Json], Awaitable[Json | None]],
    ) -> None:
        self.plugin = runtime_dir / "plugin"
        # The same hooks for `--settings`, where a site allows no plugin.
        self.settings = self.plugin / _SETTINGS
        self._socket = self.plugin / "io"
        self._timeouts = timeouts
        self._handle = handle
        self._server: asyncio.Server | None = None

    async def listen(self) -> None:
        """Make whatever is missing of the plugin and its socket."""
        for name, content in self._files().items():
            if not (path := self.plugin / name).exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(content)
        if not (self._server and self._socket.exists()):
            self.close()
            self._server = await asyncio.start_unix_server(self._serve, self._socket)
            self._socket.chmod(0o600)

    def close(self) -> None:
        if self._server:
            self._server.close()

    def _files(self) -> dict[str, str]:
        python = f'"$(command -v {shlex.quote(_PYTHON)} || command -v python3)"'
        run = shlex.join(["-I", "-S", "-c", _SCRIPT, str(self._socket)])
        # Whatever goes wrong, it succeeds in silence: exit code 2 would block the user's prompt.
        hook = {"type": "command", "command": f'{python} {run} "$PPID" 2>/dev/null || true'}
        events = {
            name: [{"hooks": [hook | {"timeout": s}], **MATCHERS.get(name, {})}]
            for name, s in self._timeouts.items()
        }
        return {
            ".claude-plugin/plugin.json": '{"name": "jupyter-agents"}',
            "hooks/module.js": _MODULE.replace("__SOCKET__", json.dumps(str(self._socket))),
            "hooks/hooks.json": json.dumps({"hooks": events, "modules": ["./module.js"]}),
            _SETTINGS: json.dumps({"hooks": events}),
        }

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            with suppress(ValueError, EOFError, ConnectionError, asyncio.LimitOverrunError):
                head = _HEAD.match(await reader.readuntil(b"\r\n\r\n"))
                if not head or int(head[2]) > MAX_EVENT_BYTES:
                    return
                if event := parse_object(await reader.readexactly(int(head[2]))):
                    reply = await self._reply(event | {"claude_pid": int(head[1])}, reader)
                    body = json.dumps(reply).encode() if reply else b""
                    fields = f"Connection: close\r\nContent-Length: {len(body)}"
                    writer.write(f"HTTP/1.1 200 OK\r\n{fields}\r\n\r\n".encode() + body)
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
