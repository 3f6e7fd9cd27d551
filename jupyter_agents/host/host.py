"""A host's life: claim the session, put the parts together, run its backend, leave it in order."""

import asyncio
import logging
import os
import secrets
import shutil
import signal
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from ..conditions import Surroundings
from ..errors import AgentsError
from ..model import Session, now
from ..notifications.spool import Spool
from ..offload import in_thread
from ..paths import make_private, make_runtime_root
from ..protocol import Launch, to_json
from ..store.conversation import Conversation
from ..store.folder import SCREEN, Epoch, SessionFolder, TakenError
from ..store.record import HEARTBEAT_SECONDS, Owner, Record, has_ended, interrupted
from ..terminal.engines import new_screen
from ..terminal.journal import Journal, recover
from ..terminal.processes import adopt_orphans, end_descendants, reap_orphans
from .backend import Backend, Parts
from .chat import Chat
from .controls import LocalBackend
from .far import Proxy
from .handlers import Connections
from .notifier import Notifier
from .outbox import Outbox
from .pictures import keep_pictures
from .schedule import Schedule
from .state import State
from .terminal import Terminal
from .tools import Tools

TICK_SECONDS = 2
FAREWELL_SECONDS = 2

log = logging.getLogger(__name__)


async def run(launch: Launch, started: Callable[[], None]) -> None:
    """Host a session to its end. Raises if it cannot start, and then leaves no new session."""
    runtime_root = Path(launch.runtime_root)
    make_runtime_root(runtime_root)
    runtime_dir = runtime_root / secrets.token_hex(4)
    try:
        epoch, record = _claim(launch, Owner.this_process(str(runtime_dir / "host")))
    except TakenError:
        return started()  # Someone else was quicker, and the session is what was asked for.
    try:
        await Host(launch, epoch, record).run(started)
    except Exception as error:
        log.exception("The host failed")
        await end_descendants()
        if launch.resume or record.agent_started or record.session.pid or record.session.job:
            record.session = interrupted(record.session, str(error) or repr(error))
            with suppress(OSError):
                epoch.save(to_json(record))
        else:
            epoch.folder.remove()
        raise
    finally:
        shutil.rmtree(runtime_dir, ignore_errors=True)


def _claim(launch: Launch, owner: Owner) -> tuple[Epoch, Record]:
    folder = SessionFolder(Path(launch.data_dir), launch.session.id)
    record = Record(
        session=replace(launch.session, host_pid=os.getpid(), warnings=launch.warnings),
        owner=owner,
        marker=uuid.uuid4().hex,
        args=launch.args,
        wrap=launch.profile.wrap,
        sandbox_hide=launch.profile.sandbox_hide if launch.sandbox else [],
        adapter=launch.profile.adapter,
        rules=launch.rules,
        kept_env=launch.kept_env,
        unkept_env=launch.unkept_env,
        titled_by_user=launch.titled_by_user,
        agent_title=launch.profile.title,
        began_remote=launch.session.mode == "remote",
        request=launch.far.request if launch.far else None,
    )
    if not launch.resume:
        return folder.create(record), record
    stored = folder.read()
    reconnects = launch.far and not launch.far.order
    if not (stored.lacks_proxy if reconnects else stored.ended):
        raise TakenError
    lasting = "memory", "began_remote", "kernel", "accepted", "conversations", "wakeups"
    record = replace(record, **{name: getattr(stored.record, name) for name in lasting})
    return folder.claim(stored.epoch, record), record


class Host:
    def __init__(self, launch: Launch, epoch: Epoch, record: Record) -> None:
        _log_to(epoch.path / "host.log")
        self._epoch = epoch
        self._socket = Path(record.owner.socket)
        self._sentinel = self._socket.with_name("sentinel")
        self._state = state = State(epoch, record, lambda: self._backend.shut_down())
        terminal = self._restore_terminal(launch.engine)
        chat = Chat(Conversation(epoch), state)
        outbox = Outbox(epoch, chat, state)
        notifier = Notifier(launch.delivery, Spool(Path(launch.data_dir)), state, chat, outbox)
        places = Path(launch.data_dir), Path(launch.runtime_root)
        schedule = Schedule(
            state,
            outbox,
            notifier,
            lambda: Surroundings(state.session, launch.env, *places, tools.kernel_finished),
        )
        tools: Tools = Tools(
            self._socket.parent,
            Path(launch.data_dir),
            session=lambda: state.session,
            binding=lambda: (state.session.notebook, record.kernel),
            set_title=state.take_agents_title,
            wake=schedule.wake_agent,
            put=chat.put,
            on_change=lambda: state.note_tools(tools.status, tools.running, tools.left_running),
            ask=chat.ask if launch.sandbox or launch.profile.wrap else None,
            hidden=launch.profile.sandbox_hide,
            far_end=launch.far_end,
            env=launch.env,
        )
        self._parts = parts = Parts(state, terminal, chat, outbox, notifier, tools, schedule)
        self._backend: Backend = (
            Proxy(launch, launch.far, parts) if launch.far else LocalBackend(launch, parts)
        )
        self._connections = Connections(parts, self._backend)

    async def run(self, started: Callable[[], None]) -> None:
        adopt_orphans()
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, self._backend.shut_down)
        await self._listen()
        chores = asyncio.gather(
            self._keep_runtime(),
            self._beat(),
            self._remove_older_epochs(),
            self._parts.schedule.run(),
            self._keep_pictures(),
        )
        try:
            left = await self._backend.run(started)
            if has_ended(left):
                self._parts.notifier.tell_end(left, stopped=left.cause == "stopped")
        finally:
            parts = self._parts
            await asyncio.gather(
                parts.terminal.journal.close(), parts.chat.saver.flush(), parts.outbox.flush()
            )
        if has_ended(left):
            await self._end(replace(left, last_activity=now()))
        else:
            await self._state.saver.flush()
        chores.cancel()

    async def _keep_pictures(self) -> None:
        """A far session's files are on the other machine, whose host keeps them."""
        if not isinstance(self._backend, Proxy):
            await keep_pictures(self._epoch.folder, self._parts.chat.conversation, self._state)

    def _restore_terminal(self, engine: str) -> Terminal:
        session = self._state.session
        screen, offset = new_screen(session.cols, session.rows, engine), 0
        if recovered := recover(self._epoch.folder.copies(SCREEN), engine):
            screen, offset = recovered.screen, recovered.offset
            screen.resize(session.cols, session.rows)
            self._state.warn("recovery", recovered.warning)
        journal = Journal(
            self._epoch.path / SCREEN, screen, offset, lambda text: self._state.warn(SCREEN, text)
        )
        journal.start()
        return Terminal(screen, journal, self._state)

    async def _listen(self) -> None:
        make_runtime_root(self._socket.parent.parent)
        make_private(self._socket.parent)
        # A cleaner of temporary files spares sockets. It takes this, the oldest plain file, first.
        self._sentinel.touch(0o600)
        self._server = await asyncio.start_unix_server(self._connections.serve, self._socket)
        self._socket.chmod(0o600)

    async def _keep_runtime(self) -> None:
        while True:
            await asyncio.sleep(TICK_SECONDS)
            reap_orphans()
            if not (self._socket.exists() and self._sentinel.exists()):
                try:
                    # Closing a socket that still works would drop the calls that wait at it.
                    if not self._socket.exists():
                        self._server.close()
                        await self._listen()
                    self._sentinel.touch(0o600)
                    await self._backend.remake_runtime_files()
                except (OSError, AgentsError):
                    log.exception("The socket could not be made again")

    async def _remove_older_epochs(self) -> None:
        await self._parts.terminal.journal.saved()
        await in_thread(self._epoch.remove_older)

    async def _beat(self) -> None:
        while True:
            await asyncio.sleep(HEARTBEAT_SECONDS)
            with suppress(OSError):
                await self._state.write(self._epoch.beat)

    async def _end(self, ending: Session) -> None:
        await self._state.end(ending)
        self._parts.terminal.close(ending.exit_code)
        self._server.close()
        with suppress(TimeoutError):
            async with asyncio.timeout(FAREWELL_SECONDS):
                await self._connections.finish()
        await self._parts.notifier.flush()


def _log_to(path: Path) -> None:
    path.touch(0o600)
    logging.basicConfig(
        handlers=[logging.FileHandler(path, delay=True)], format="%(asctime)s %(name)s %(message)s"
    )
