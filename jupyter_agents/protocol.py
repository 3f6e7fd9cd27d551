"""What passes between a client and a host.

A frame is a kind (one byte), a length (four), and that many bytes of JSON or of terminal data.
The host speaks first, with `{"protocol": VERSION}`. The client then makes one call,
`{"call": NAME, "args": {...}}`, and gets `{"result": ...}` or `{"error": ..., "status": ...}`.
After the result, the calls `attach`, `watch` and `follow` go on as streams. Each call has a
connection of its own, so none waits behind another's bulk.
"""

import asyncio
import json
import struct
from contextlib import suppress

import msgspec
from msgspec import Struct

from .errors import AgentsError, from_status
from .model import Json, Profile, Session, Start
from .notifications import Delivery

# Hosts outlive upgrades. Raise this only for a change that an older host would misread.
VERSION = 1

Frame = bytes | Json

_HEADER = struct.Struct(">cI")
_JSON, _DATA = b"J", b"D"
_MAX_FRAME_BYTES = 256 * 1024 * 1024


class FarLaunch(Struct, kw_only=True):
    """What the mirror of a far session needs."""

    provider: Json
    profiles: Json
    # The request to store, which holds no secret.
    request: Start
    # The arguments of the bridge's `launch`. None if the session runs already.
    order: Json | None


class Launch(Struct, kw_only=True):
    """All that a new host is told. It holds secrets, so it travels on standard input."""

    session: Session
    resume: bool = False
    profile: Profile
    # The user's own arguments, to store. The profile's already end with them.
    args: list[str] = []
    prompt: str | None = None
    titled_by_user: bool = False
    env: dict[str, str]
    # The part of `env` that is safe to store, and the names of given variables that are not.
    kept_env: dict[str, str] = {}
    unkept_env: list[str] = []
    warnings: list[str] = []
    far: FarLaunch | None = None
    engine: str = "auto"
    delivery: Delivery = msgspec.field(default_factory=Delivery)
    data_dir: str
    runtime_root: str


def to_json(value: object) -> bytes:
    # Not msgspec's encoder, which refuses the lone surrogates of odd file names and cut emoji.
    return json.dumps(msgspec.to_builtins(value), separators=(",", ":")).encode()


def encode(frame: Frame) -> bytes:
    kind, body = (_DATA, frame) if isinstance(frame, bytes) else (_JSON, to_json(frame))
    return _HEADER.pack(kind, len(body)) + body


def failure(error: AgentsError) -> Json:
    return {"error": str(error), "status": error.status}


def result_of(reply: Json) -> object:
    if "error" in reply:
        raise from_status(reply["status"], reply["error"])
    return reply["result"]


async def read_frame(reader: asyncio.StreamReader) -> Frame | None:
    """The next frame, or None if the stream has ended or does not hold frames."""
    try:
        kind, length = _HEADER.unpack(await reader.readexactly(_HEADER.size))
        if kind not in (_JSON, _DATA) or length > _MAX_FRAME_BYTES:
            return None
        body = await reader.readexactly(length)
        frame = body if kind == _DATA else json.loads(body)
    except (asyncio.IncompleteReadError, ConnectionError, ValueError):
        return None
    return frame if isinstance(frame, bytes | dict) else None


class Stream:
    """Frames over a connection. Once the other end has gone, writes are dropped."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer

    @property
    def backlog(self) -> int:
        """Bytes that the other end has not taken yet."""
        return self._writer.transport.get_write_buffer_size()

    async def receive(self) -> Frame | None:
        return await read_frame(self._reader)

    def post(self, frame: Frame) -> None:
        if not self._writer.is_closing():
            self._writer.write(encode(frame))

    async def send(self, frame: Frame) -> None:
        """Post, and wait while the other end is behind."""
        self.post(frame)
        await self.drain()

    async def drain(self) -> None:
        try:
            await self._writer.drain()
        except ConnectionError:
            self.close()

    def close(self) -> None:
        self._writer.close()

    async def closed(self) -> None:
        """Wait until the backlog has gone out."""
        with suppress(ConnectionError):
            await self._writer.wait_closed()

    def abort(self) -> None:
        """Close, and drop the backlog."""
        self._writer.transport.abort()
