"""Runs an agent on this machine: tells the loop what happens, and does what the loop decides."""

import asyncio
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, nullcontext
from pathlib import Path

from ..agents import open_adapter
from ..agents.contract import Adapter
from ..errors import AgentsError, ConflictError
from ..model import SETTINGS, Message, Mode, Session
from ..offload import first_of, in_thread
from ..protocol import Launch
from ..store.record import exited, interrupted, stopped, with_pending_applied
from ..terminal.processes import end_descendants, end_tree, start_time
from ..terminal.pty import Pty
from .backend import Parts
from .context import HostContext
from .courier import Courier
from .endings import screen_lines, tell_cut_short, tell_exit, tell_refused
from .loop import (
    AWAITS_DRAFT,
    ApplySettings,
    Asked,
    Event,
    FolderChecked,
    Left,
    Loop,
    Observed,
    TellRefused,
    step,
)
from .restarts import DraftGuard, apply_pending
from .sandboxing import Sandboxing, in_the_way, sweep_for_others
from .sleep import Sleeper
from .status_screen import StatusScreen, SurplusKeys
from .turns import Turns

ALTERNATE_SCREEN = 1049
RECHECK_SECONDS = 5
_GONE = (
    "The folder {} no longer exists, so the agent cannot restart. Give the session its new folder."
)
_Process = tuple[int, Callable[[], Awaitable[int]]]


class Runner:
    adapter: Adapter

    def __init__(self, launch: Launch, parts: Parts) -> None:
        self.parts = parts
        record = parts.state.record
        self.loop = Loop(
            launch.session.mode, began_remote=record.began_remote, accepted=record.accepted
        )
        self.turns = Turns(launch, parts)
        self.courier = Courier(parts, self.turns)
        self._state, self._terminal, self._chat = parts.state, parts.terminal, parts.chat
        self._sandboxing = Sandboxing(launch, parts) if launch.session.sandbox else None
        sandbox = self._sandboxing.enclosure if self._sandboxing else None
        self.context = HostContext(
            launch, parts.state, parts.terminal, parts.chat, parts.tools, self.turns, sandbox
        )
        self.sleeper = Sleeper(parts, launch.rules.sleep_after_minutes, lambda: self.take("wake"))
        self.drafts = DraftGuard(parts)
        self._adapter_is_open = False
        self._prompt = launch.prompt
        self._exit_code: int | None = None
        self._has_run = self._shutting_down = False
        # Why the folder was last found unfit for a launch.
        self._obstacle = ""
        self._checking: asyncio.Task[object] | None = None
        self._rechecking: asyncio.Task[None] | None = None

    async def run(self, started: Callable[[], None]) -> Session:
        await self.parts.tools.listen()
        async with self._sandboxing or nullcontext():
            return await self._run(started)

    async def _run(self, started: Callable[[], None]) -> Session:
        outbox = self.parts.outbox
        await self._open_adapter()
        if self.context.fork:
            self._chat.notice(self.context.fork.notice, "divider")
        self.turns.start(self.adapter.awaits_checkpoints)
        try:
            self.loop = self.loop._replace(
                restart_loses_work=self.adapter.switch_restarts,
                unasked_modes=self.adapter.unasked_modes,
            )
            await self.courier.check_unconfirmed()
            if self._prompt:
                await outbox.accept(Message(id=uuid.uuid4().hex, text=self._prompt))
            self.take("begin")
            while self.loop.phase == "starting":
                await self._launch(self.loop.mode, started)
                if self.loop.sleeps:
                    await self._sleep()
        finally:
            self._state.stopping = True
            self._state.wake()
            await self._close_adapter()
            await self.parts.tools.close()
            await self.turns.close()
        # A program that exits by itself may leave work behind on purpose, as in any terminal.
        if self.loop.stopping:
            await end_descendants()
        if self._shutting_down:
            return interrupted(self._state.session)
        await outbox.cancel_all("the session ended")
        return (stopped if self.loop.stopping else exited)(self._state.session, self._exit_code)

    def stop(self) -> None:
        self._state.stopping = True
        self.take("stop")

    def shut_down(self) -> None:
        self._shutting_down = self._shutting_down or not self._state.stopping
        self.stop()

    def take(self, *events: Event) -> None:
        """Step the loop, which first learns how things are now."""
        before = self.loop
        for event in self._observe(), *events:
            self.loop, effects = step(self.loop, event)
            for effect in effects:
                match effect:
                    case ApplySettings(settings):
                        self._state.update(**settings)
                    case TellRefused(settings):
                        tell_refused(self._chat, self._state.session, settings)
                    case "check_folder":
                        self._checking = asyncio.create_task(self.check_folder())
        if self.loop != before:
            self._state.record.accepted = self.loop.accepted
            self._state.update(pending_mode=self.loop.wanted_mode)
            self._state.wake()

    async def between_launches(self, wake: bool = False) -> None:
        """Wait out a restart that is under way. Unless told to `wake`, the agent may sleep."""
        if wake:
            self.take("wake")
        await self._state.until(
            lambda: self.loop.phase in ("running", "asleep") or self._state.stopping
        )
        if self._state.stopping:
            raise ConflictError("The session is ending.")
        if wake and self.loop.sleeps:
            raise ConflictError(self._obstacle)

    async def check_folder(self) -> str | None:
        """Say why no agent could start in the folder now. The one that runs there goes on."""
        folder = Path(self._state.session.cwd)
        exists = await in_thread(folder.is_dir)
        self._state.update(cause=None if exists else "folder_gone")
        obstacle = None if exists else _GONE.format(folder)
        if exists and not self._sandboxing:
            obstacle = await in_the_way(folder, self.context.data_dir, self.context.profile)
        self._obstacle = obstacle or self._obstacle
        if checking := self.loop.phase == "checking":
            if not self.loop.in_turn:
                await apply_pending(self.adapter, self._state)
            await self.drafts.check(self.adapter)
        self.take(FolderChecked(usable=not obstacle))
        if checking and self.loop.phase == "ending" and self.loop.restart_loses_work:
            tell_cut_short(self._chat, self.loop)
        self.context.warn("neighbour", obstacle if exists and self.loop.wants_launch else None)
        if obstacle and not self._rechecking:
            self._rechecking = asyncio.create_task(self._check_again())
        return obstacle

    async def _check_again(self) -> None:
        """Nothing tells us that a sandboxed session has stopped, or that a folder is back."""
        while self.loop.cannot_launch and not self._state.stopping:
            await asyncio.sleep(RECHECK_SECONDS)
            await self.check_folder()
        self._rechecking = None

    def _observe(self) -> Observed:
        session = self._state.session
        live = "live" in session.capabilities and self.context.profile.handoff == "live"
        return Observed(
            status=session.status,
            asking=self._chat.is_asking,
            background=bool(session.background),
            in_kernel=bool(session.left_running),
            queued=bool(self.parts.outbox.queue),
            sending=self.courier.sending,
            takes_over="remote" in session.capabilities and not live,
            pending=any(getattr(session, f"pending_{name}") for name in SETTINGS),
            draft=self.drafts.found,
            settings={name: getattr(session, name) for name in SETTINGS},
        )

    async def _open_adapter(self) -> None:
        if not self._sandboxing:
            await sweep_for_others(self.parts, self.context.data_dir, self.context.profile)
        if not self._adapter_is_open:
            self.adapter = await open_adapter(self.context)
            self._adapter_is_open = True

    async def _close_adapter(self) -> None:
        if self._adapter_is_open:
            self._adapter_is_open, self.context.fork = False, None
            await self.adapter.close()

    def _fall_asleep(self) -> None:
        self.take("idle_long")
        if self.loop.sleeps:
            self.sleeper.hold_keys()

    async def _sleep(self) -> None:
        """Some agents have a server too, so a sleep ends the adapter, as a host's end would."""
        await self._close_adapter()
        self._exit_code = None
        while self.loop.phase in ("asleep", "waking"):
            if self.loop.phase == "asleep" and not self._state.session.asleep:
                self.sleeper.show()
                self._state.update(asleep=True)
            if self.loop.cannot_launch and self.parts.outbox.queue:
                self.parts.outbox.hold(self._obstacle)
            await self._state.changed()
            self.take()
        if self.loop.phase == "starting":
            self.sleeper.scroll_away()

    async def _launch(self, mode: Mode, started: Callable[[], None]) -> None:
        self._state.update(mode=mode, status="starting", reason=None, asleep=False)
        self._terminal.hand_over()
        earlier = screen_lines(self.parts)
        self._exit_code = code = failure = None
        try:
            if self._sandboxing:
                await self._sandboxing.before_launch()
            await self._open_adapter()
            async with self._local() if mode == "local" else self._remote() as (pid, wait):
                self._state.record.agent_started = start_time(pid)
                self._state.update(pid=pid)
                self._has_run = True
                started()
                self.take("started")
                delivering = self.courier.run(self.adapter, self._hold_reason)
                tiring = self.sleeper.watch(
                    self.adapter, lambda: self.loop.may_sleep, self._fall_asleep
                )
                guarding = self.drafts.watch(
                    self.adapter,
                    lambda: self.loop.wants_restart,
                    lambda waits: self.context.warn("draft", AWAITS_DRAFT if waits else None),
                )
                await first_of(
                    self._await_exit(wait), self._follow_the_loop(), delivering, tiring, guarding
                )
                code = self._exit_code
                if self.loop.stopping:
                    await self.parts.tools.close()  # Its worker must first end its runs.
        except AgentsError as error:
            self._exit_code = code = 1
            failure = error
        if not failure and code is not None and self.adapter.exited_to_restart():
            code = None
        if self.adapter.is_spent:
            await self._close_adapter()
        if self.adapter.switch_restarts:
            self._chat.drop_requests()
            self.parts.tools.interrupt()
        await self.courier.check_unconfirmed()
        applied = with_pending_applied(self._state.session)
        names = [prefix + name for name in SETTINGS for prefix in ("", "pending_")]
        self._state.update(
            pid=None, background=0, tasks=[], **{name: getattr(applied, name) for name in names}
        )
        was_ready = self.loop.ready
        self.take(Left(code))
        if failure and self.loop.phase == "over" and not self._has_run:
            raise failure
        if failure:
            self._chat.notice(f"The agent could not start: {failure}", "error")
        elif code and "chat" in self._state.session.capabilities:
            shown = screen_lines(self.parts) if mode == "local" and not was_ready else []
            tell_exit(self._chat, self._exit_code, earlier, shown)

    def _hold_reason(self) -> str | None:
        self.take()
        return self.loop.hold_reason

    async def _await_exit(self, wait: Callable[[], Awaitable[int]]) -> None:
        self._exit_code = await wait()
        self.take("exited")

    async def _follow_the_loop(self) -> None:
        self.take()
        while self.loop.phase != "ending":
            await self._state.changed()
            self.take()

    @asynccontextmanager
    async def _local(self) -> AsyncIterator[_Process]:
        def draw(output: bytes) -> None:
            # A program that is told to end leaves the alternate screen, and that was its last one.
            is_ending = self._state.stopping or self.loop.sleeps
            if is_ending and self._terminal.screen.mode(ALTERNATE_SCREEN):
                return
            self._terminal.show(output)
            self.adapter.tui_drew(output)

        pty = None
        try:
            command = await self.adapter.tui_command()
            session, env = self._state.session, self.context.env | dict(command.env)
            pty = Pty(command.argv, session.cwd, env, session.cols, session.rows, draw)
            self._terminal.program = pty
            if self._has_run and not self._terminal.divert:
                self._terminal.is_surplus = SurplusKeys()
            await self.adapter.tui_started(pty.pid)
            yield pty.pid, pty.wait
        finally:
            self._terminal.program = None
            if pty and self._exit_code is None:
                await (end_descendants() if self.loop.stopping else end_tree(pty.pid))
                self._exit_code = await pty.wait()
            await self.adapter.leave("local")

    @asynccontextmanager
    async def _remote(self) -> AsyncIterator[_Process]:
        def hand_back(force: bool) -> None:
            if "terminal" in self._state.session.capabilities:
                self.take(Asked("local", force))

        status = StatusScreen(self._terminal, self._state, self._chat, hand_back, self.stop)
        self._terminal.is_surplus = lambda keys: False
        self._terminal.program, drawing = status, asyncio.create_task(status.run())
        try:
            yield await self.adapter.start_headless(), self.adapter.wait_headless
        finally:
            drawing.cancel()
            await asyncio.wait([drawing])
            self._terminal.program = None
            if self.loop.stopping:
                await end_descendants()
            await self.adapter.leave("remote")
