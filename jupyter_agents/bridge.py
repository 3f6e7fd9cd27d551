"""The far end of a provider: the client's verbs, answered on standard input and output.

With the argument `job`, it is a scheduler's job instead. It then reads one order, starts that
session, and lasts as long as the session does.
"""

import asyncio
import json
import os
import sys
import typing
from collections.abc import AsyncGenerator, Awaitable
from contextlib import aclosing, closing, suppress
from pathlib import Path

import msgspec
from traitlets.config import Config

from . import config
from .changes import worktrees
from .client import Client
from .client.base import on_disk
from .client.launching import Launcher
from .client.watching import Watch
from .errors import AgentsError, ConflictError, NotFoundError
from .model import Json, Session, Start
from .protocol import VERSION, Frame, Stream, failure
from .providers.far import GREETING
from .providers.link import Link
from .store import binding
from .store.folder import Stored
from .terminal.processes import adopt_orphans, start_time

POLL_SECONDS = 0.5
_VERBS = (
    *("specs", "folders", "past_conversations", "launch", "check", "get", "stop", "delete"),
    *("change", "switch", "interrupt", "input", "clear_history"),
    *("conversation", "upload", "send", "cancel", "answer", "changes", "unsaved_work"),
)


class FarClient(Client):
    def __init__(self, profiles: Json) -> None:
        # The near side notifies.
        settings: Json = {"webhook": ""}
        if profiles:
            settings["profiles"] = config.load_settings().profiles | profiles
        super().__init__(
            root=Path.home(),
            login=True,
            overrides=Config(Agents=Config(settings)),
            # Apart from the mirrors, since both sides may have one home.
            data_dir=config.data_dir(os.environ) / "far",
        )

    @property
    def _stores(self) -> list[Path]:
        return [self.data_dir, self.data_dir.parent]

    async def launch(self, start: Start, resume: bool) -> Session:
        """A session whose job never ran is not here to be resumed."""
        if resume and start.id:
            with suppress(NotFoundError):
                return await self.resume(start.id)
        session = await self.start(start)
        await on_disk(binding.write, self._folder(session.id), binding.Binding(far=True))
        return session

    async def check(self, start: Start, resume: bool) -> None:
        """Refuse now what would fail only after a wait in the queue."""
        session = (await self._launcher(Launcher)).new(start, self._root).session
        if start.worktree and not resume:
            await worktrees.resolve(await self._git(Path(session.cwd)), start.worktree, session.id)

    def watch_one(self, session_id: str) -> AsyncGenerator[Json, None]:
        async def find() -> list[Stored | Session]:
            with suppress(NotFoundError):
                return [await on_disk(self._folder(session_id).read)]
            return []

        return Watch(find).events()


async def _serve(stream: Stream) -> None:
    with closing(stream):
        try:
            if isinstance(frame := await stream.receive(), dict):
                await _answer(FarClient(frame["profiles"]), stream, frame["call"], frame["args"])
        except AgentsError as error:
            stream.post(failure(error))
        except Exception as error:
            stream.post(failure(AgentsError(f"The far end failed: {error!r}")))


async def _answer(client: FarClient, stream: Stream, name: str, args: Json) -> None:
    if name == "terminal":
        with closing(await client.terminal(**args)) as terminal:
            stream.post({"result": None})
            await _first_of(_pass_on(terminal, stream), _pass_on(stream, terminal))
    elif name in ("watch_one", "follow"):
        stream.post({"result": None})
        await _first_of(_tell(getattr(client, name)(**args), stream), stream.receive())
    elif name in _VERBS:
        verb = getattr(client, name)
        kinds = typing.get_type_hints(verb)
        given = {key: msgspec.convert(value, kinds[key]) for key, value in args.items()}
        # Bytes follow in a frame of their own.
        given |= {key: await stream.receive() for key, kind in kinds.items() if kind is bytes}
        stream.post({"result": await verb(**given)})
    else:
        raise ConflictError(
            f"jupyter_agents is too old at the far end for {name!r}. Set it up again."
        )


class _Frames(typing.Protocol):
    async def receive(self) -> Frame | None: ...

    async def send(self, frame: Frame) -> None: ...


async def _pass_on(source: _Frames, sink: _Frames) -> None:
    while (frame := await source.receive()) is not None:
        await sink.send(frame)


async def _tell(events: AsyncGenerator[Json, None], stream: Stream) -> None:
    async with aclosing(events):
        async for event in events:
            await stream.send(event)


async def _first_of(*jobs: Awaitable[object]) -> None:
    tasks = [asyncio.ensure_future(job) for job in jobs]
    await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


async def _bridge() -> None:
    loop, reader = asyncio.get_running_loop(), asyncio.StreamReader()
    # Whatever else prints must not get into the link.
    output = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), sys.stdin)
    writer, _ = await loop.connect_write_pipe(asyncio.Protocol, output)
    writer.write(GREETING % VERSION)
    await Link(reader, writer.write).run(_serve)


async def _job() -> None:
    # So that the scheduler finds the detached host in the job's tree, and ends it with the job.
    adopt_orphans()
    order = json.load(sys.stdin)
    start = msgspec.convert(order["args"]["start"], Start)
    session = await FarClient(order["profiles"]).launch(start, order["args"]["resume"])
    if session.state != "running" or not session.host_pid:
        return
    started = start_time(session.host_pid)
    while started and start_time(session.host_pid) == started:
        await asyncio.sleep(POLL_SECONDS)


if __name__ == "__main__":
    try:
        asyncio.run(_job() if sys.argv[1:] == ["job"] else _bridge())
    except AgentsError as error:
        sys.exit(str(error))
