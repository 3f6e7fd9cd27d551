"""All that a host does for the notebook's tools.

agent ─stdio─► relay ─socket─► host ─(a far session: its link, and the near host)─► worker
"""

import asyncio
import sys
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from ...errors import AgentsError, UnavailableError
from ...model import Item, Request, Session, Status, ToolView
from ...notebook import orders
from ...notebook.orders import (
    AwaitKernel,
    Order,
    Outcome,
    Place,
    Preview,
    Progress,
    RunTool,
    Steer,
    Wake,
)
from ...notebook.toolbox import KERNEL_TOOLS, TOOLS, SetTitle, WakeMe, is_left_running, parse_call
from ...paths import AGENTS, make_agents_folder
from ...protocol import Stream
from . import consent, mcp
from .mentions import ToolMention, mention_in
from .rows import KEPT, Rows
from .workers import LocalWorker, NearWorker

PREVIEW_SECONDS = 45
# Under the time for which agents wait for a hook.
STEER_SECONDS = 15
# A run that is to be left running still tells of a quick end, such as a mistake in its code.
QUICK_SECONDS = 3
_LEFT_RUNNING = (
    'It is left running. Call wake_me with after="kernel" and end your turn: you will get its'
    " outcome. Meanwhile read_notebook shows its output, and interrupt_kernel ends it."
)
_GOES_ON = (
    "The run goes on, for longer than you can wait. Do not run it again. End your turn: you will"
    " get its outcome in a message."
)
_RELAY = Path(__file__).with_name("relay.py")


class Tools:
    def __init__(
        self,
        runtime_dir: Path,
        data_dir: Path,
        *,
        session: Callable[[], Session],
        binding: Callable[[], tuple[str | None, str | None]],
        set_title: Callable[[str], str],
        wake: Callable[[str, str], Awaitable[str]],
        put: Callable[[Item], None],
        on_change: Callable[[], None],
        ask: consent.Ask | None = None,
        hidden: Sequence[str] = (),
        far_end: bool = False,
        env: dict[str, str] | None = None,
    ) -> None:
        """
        `binding` gives the bound notebook, and its kernel's connection file. `set_title` gives the
        title that the session then has. `wake` schedules a wake-up, and gives the words for the
        agent. `put` takes a row that is described already. `on_change` is called when `status` or
        `left_running` may have changed. With `ask`, the agent is in a sandbox, and a person must
        allow each call that acts on a kernel. `hidden` is what the settings hide there. `far_end`
        is for the host at a provider's far end.
        """
        self._runtime_dir = runtime_dir
        self._socket = runtime_dir / AGENTS / "tools"
        self._ask_person = ask
        self._hidden = [*hidden]
        self._asking = 0
        self._data_dir = data_dir
        self._env = env or {}
        self._session = session
        self._binding = binding
        self._set_title = set_title
        self._wake = wake
        self._on_change = on_change
        self._rows = Rows(put)
        self._worker = NearWorker() if far_end else LocalWorker()
        self._server: asyncio.Server | None = None
        self._stops: set[asyncio.Event] = set()
        # How many runs the agent has left running. Only the session's end stops those.
        self.left_running = 0
        self.on_edits: Callable[[str], object] = lambda edits: None
        self._closed = False
        self._cards: deque[tuple[ToolMention, ToolView]] = deque(maxlen=KEPT)
        self._tasks: set[asyncio.Task[Any]] = set()
        self._serves_far_end = False

    @property
    def command(self) -> list[str]:
        """The MCP server, as an agent is to start it."""
        return [sys.executable, "-I", "-S", str(_RELAY), str(self._socket)]

    @property
    def running(self) -> int:
        """How many calls are in progress. They are work, whatever the agent says of itself."""
        return len(self._stops)

    @property
    def status(self) -> Status:
        return "waiting" if self._asking else "working" if self.running else "idle"

    async def listen(self) -> None:
        """Make the socket, if it is missing."""
        make_agents_folder(self._runtime_dir)
        if self._server:
            if self._socket.exists():
                return
            self._server.close()
        self._server = await asyncio.start_unix_server(
            self._serve_relay, self._socket, limit=mcp.MAX_LINE_BYTES
        )
        self._socket.chmod(0o600)

    def interrupt(self) -> None:
        """End every call, and its run in the kernel."""
        for stop in self._stops:
            stop.set()

    async def kernel_finished(self) -> str:
        """Wait until the bound kernel has done all that it was given, and say how that ended."""
        outcome = await self._run(AwaitKernel(), asyncio.Event(), lambda _: None)
        if self._closed:
            raise UnavailableError("The session is ending.")
        if outcome.failed:
            raise AgentsError(outcome.text)
        return outcome.text

    async def close(self) -> None:
        self._closed = True
        if self._server:
            self._server.close()
        await self._worker.close()

    def concerns(self, request: Request) -> bool:
        """Whether it is about one of our tools, so that `describe_request` has more to show."""
        return mention_in(request) is not None

    def asks_itself(self, request: Request) -> bool:
        """Whether the call will get our own card, so that the agent's would be a second one."""
        mention = mention_in(request)
        is_ours = self._ask_person and mention and mention.tool in KERNEL_TOOLS
        return bool(is_ours) and "allow" in request.decisions

    async def describe_request(self, request: Request) -> Request:
        """Show what the call would do. The call then does just that, or is refused."""
        if not (mention := mention_in(request)) or not TOOLS[mention.tool].acts:
            return request
        order = Preview(tool=mention.tool, arguments=mention.arguments)
        outcome = await self._ask(order, PREVIEW_SECONDS)
        view = outcome.view or ToolView(note=f"This call would fail. {outcome.text}")
        # Only the last card counts: an earlier one for the same call was denied.
        self._cards = deque((card for card in self._cards if card[0] != mention), KEPT)
        self._cards.append((mention, view))
        return replace(request, view=view)

    def forget(self, request: Request) -> None:
        """A request was denied, so its card says nothing about a later call."""
        self._cards = deque((card for card in self._cards if card[1] is not request.view), KEPT)

    def describe_item(self, item: Item, earlier: Item | None) -> Item:
        """Add a call's cells, and its output so far. `earlier` is the item that this replaces."""
        return self._rows.describe(item, earlier)

    async def steer(self, path: str) -> str | None:
        """Why the agent's own file tools should leave this file to ours, if they should."""
        if not path.endswith(".ipynb"):
            return None
        outcome = await self._ask(Steer(path=str(Path(self._session().cwd, path))), STEER_SECONDS)
        return None if outcome.failed else outcome.text or None

    async def use_near_host(self, stream: Stream) -> None:
        """At the far end: send the calls down this stream, for as long as it lasts."""
        assert isinstance(self._worker, NearWorker)
        await self._worker.use(stream)

    async def serve_far_host(self, stream: Stream) -> None:
        """At the near end: run the calls that come up this stream. A run outlasts the stream."""
        self._serves_far_end = True
        stops: dict[int, asyncio.Event] = {}

        async def forward(order: Order) -> None:
            def reply(message: Progress | Outcome) -> None:
                # Each report holds all the output so far, so a slow link may skip some.
                if isinstance(message, Outcome) or message.view or not stream.backlog:
                    stream.post(msgspec.to_builtins(replace(message, id=order.id)))

            reply(await self._run(order, stops[order.id], reply))
            del stops[order.id]

        while (frame := await stream.receive()) is not None:
            order = msgspec.convert(frame, orders.ToWorker)
            if isinstance(order, Order):
                stops[order.id] = asyncio.Event()
                self._tasks.add(task := asyncio.create_task(forward(order)))
                task.add_done_callback(self._tasks.discard)
            elif order.id in stops:
                stops[order.id].set()

    async def _serve_relay(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        await mcp.McpConnection(writer, lambda: self._binding()[0], self._call).serve(reader)

    async def _call(
        self, name: str, arguments: Any, stop: asyncio.Event, patience: float | None
    ) -> Outcome:
        began = time.monotonic()
        try:
            tool = parse_call(name, arguments)
        except AgentsError as error:
            return Outcome(text=str(error), failed=True)
        if isinstance(tool, SetTitle):
            title = self._set_title(wanted := " ".join(tool.title.split()))
            return Outcome(
                text="Done." if title == wanted else f"The user's own title stays: {title}"
            )
        if isinstance(tool, WakeMe):
            return await self._run(Wake(after=tool.after, note=tool.note), stop, lambda _: None)
        order = RunTool(tool=name, arguments=arguments, background=is_left_running(tool))
        if card := next((card for card in self._cards if card[0].is_of(name, arguments)), None):
            self._cards.remove(card)
            order.shown = card[1]
        if name in KERNEL_TOOLS and (refusal := await self._refusal_of(order, stop)):
            return Outcome(text=refusal, failed=True)
        self._tasks.add(running := asyncio.create_task(self._run_in_row(order, stop)))
        running.add_done_callback(self._tasks.discard)
        left = patience and began + patience - time.monotonic()
        await asyncio.wait([running], timeout=QUICK_SECONDS if order.background else left)
        if running.done():
            return running.result()
        if order.background:
            return Outcome(text=_LEFT_RUNNING)
        self._tasks.add(telling := asyncio.create_task(self._tell_later(running, stop)))
        telling.add_done_callback(self._tasks.discard)
        return Outcome(text=_GOES_ON)

    async def _tell_later(self, running: Awaitable[Outcome], stop: asyncio.Event) -> None:
        outcome = await running
        if not stop.is_set():
            note = f"Your run {'failed' if outcome.failed else 'has ended'}:\n{outcome.text}"
            await self._run(Wake(after="time:0s", note=note), asyncio.Event(), lambda _: None)

    async def _refusal_of(self, order: RunTool, stop: asyncio.Event) -> str | None:
        """Ask a person, if the agent is in a sandbox. The call then does just what they saw."""
        if not self._ask_person:
            return None
        self._stops.add(stop)
        try:
            preview = Preview(tool=order.tool, arguments=order.arguments)
            outcome = await self._ask(preview, PREVIEW_SECONDS)
            if not outcome.view:
                return outcome.text
            order.shown = outcome.view
            self._asking += 1
            self._on_change()
            try:
                return await consent.refusal_of(self._ask_person, order, outcome.view, stop)
            finally:
                self._asking -= 1
        finally:
            self._stops.remove(stop)
            self._on_change()

    async def _run_in_row(self, order: RunTool, stop: asyncio.Event) -> Outcome:
        row = self._rows.begin(order.tool, order.arguments)
        outcome = await self._run(order, stop, lambda progress: self._rows.advance(row, progress))
        self._rows.end(row, outcome.text, outcome.failed)
        if outcome.edits:
            self.on_edits(outcome.edits)
        return outcome

    async def _ask(self, order: Order, seconds: float) -> Outcome:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                return await self._run(order, asyncio.Event(), lambda _: None)
        return Outcome(text="The notebook did not answer in time.", failed=True)

    async def _run(
        self, order: Order, stop: asyncio.Event, on_progress: Callable[[Progress], None]
    ) -> Outcome:
        is_left = isinstance(order, RunTool) and order.background
        self.left_running += is_left
        if is_work := isinstance(order, RunTool) and not is_left:
            self._stops.add(stop)
        self._on_change()
        try:
            if self._closed:
                raise UnavailableError("The session is ending.")
            if isinstance(order, Wake) and isinstance(self._worker, LocalWorker):
                return Outcome(text=await self._wake(order.after, order.note))
            channel = await self._worker.channel()
            return await channel.run(replace(order, place=self._place()), stop, on_progress)
        except (AgentsError, OSError) as error:
            return Outcome(text=str(error), failed=True)
        finally:
            self.left_running -= is_left
            if is_work:
                self._stops.remove(stop)
            self._on_change()

    def _place(self) -> Place:
        session, (notebook, kernel) = self._session(), self._binding()
        return Place(
            session=session.id,
            conversation=session.conversation_id,
            notebook=notebook,
            kernel=kernel,
            cwd=None if self._serves_far_end else session.cwd,
            sandbox=session.sandbox,
            hidden=self._hidden if session.sandbox else [],
            env=self._env if isinstance(self._worker, LocalWorker) else {},
            data_dir=str(self._data_dir),
            runtime_root=str(self._runtime_dir.parent),
        )
