"""Calling a session's host, and ending one that cannot be called."""

import asyncio
import shutil
from contextlib import closing
from pathlib import Path
from typing import Any

from ..errors import ConflictError, UnavailableError
from ..protocol import VERSION, Stream, result_of
from ..providers.local import connect
from ..store.record import Owner, Record
from ..terminal.processes import end_survivors

# Long enough for a host that is starting, or making its socket again, on a busy machine.
GREETING_SECONDS = 15
CALL_SECONDS = 90
POLL_SECONDS = 0.02


class HostGoneError(UnavailableError):
    """The host ended before it answered."""

    def __init__(self) -> None:
        super().__init__(
            "The session ended before it could answer. Look at its state, and try again."
        )


async def open_call(
    owner: Owner, name: str, data: bytes | None = None, **args: object
) -> tuple[Any, Stream]:
    """Make a call. Gives its result, and the stream on which it may go on."""
    stream = None
    try:
        async with asyncio.timeout(GREETING_SECONDS) as deadline:
            stream = await _connect(owner)
            # Nothing is asked before the greeting, so a frozen host cannot act on it later.
            if (greeting := await stream.receive()) is None:
                raise HostGoneError
            if not isinstance(greeting, dict) or greeting.get("protocol") != VERSION:
                raise ConflictError("The session's host is of another version. Stop and resume it.")
            deadline.reschedule(asyncio.get_running_loop().time() + CALL_SECONDS)
            stream.post({"call": name, "args": args})
            if data is not None:
                stream.post(data)
            if not isinstance(reply := await stream.receive(), dict):
                raise HostGoneError
            return result_of(reply), stream
    except BaseException as error:
        if stream:
            stream.abort()
        if isinstance(error, TimeoutError):
            raise UnavailableError("The session's host does not answer.") from None
        raise


async def call(owner: Owner, name: str, data: bytes | None = None, **args: object) -> Any:
    result, stream = await open_call(owner, name, data, **args)
    with closing(stream):
        return result


async def wait_until_gone(owner: Owner, seconds: float) -> None:
    """Returns after `seconds` at the latest."""
    deadline = asyncio.get_running_loop().time() + seconds
    while owner.alive and asyncio.get_running_loop().time() < deadline:
        await asyncio.sleep(POLL_SECONDS)


async def end_remains(record: Record) -> None:
    """End a session's host and whatever it started, as far as they are on this machine."""
    owner, pid = record.owner, record.session.pid
    if not owner.here:
        return
    known = {owner.pid: owner.started, pid: record.agent_started}
    await end_survivors(record.marker, {p: time for p, time in known.items() if p and time})
    shutil.rmtree(Path(owner.socket).parent, ignore_errors=True)


async def _connect(owner: Owner) -> Stream:
    while True:
        try:
            return await connect(owner.socket)
        except (FileNotFoundError, ConnectionError, BlockingIOError):
            if not owner.alive:
                raise HostGoneError from None
            await asyncio.sleep(POLL_SECONDS)
