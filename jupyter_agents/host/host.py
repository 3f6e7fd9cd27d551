"""A host's life: claim the session, put the parts together, run its driver, leave it in order."""

import asyncio
import logging
import os
import secrets
import shutil
import signal
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from ..errors import AgentsError
from ..model import Session, now
from ..paths import make_private, make_runtime_root
from ..protocol import Launch, to_json
from ..store.conversation import Conversation
from ..store.folder import SCREEN, Epoch, SessionFolder, TakenError
from ..store.record import HEARTBEAT_SECONDS, STOPPED, Owner, Record, has_ended, interrupted
from ..store.spool import Spool
from ..terminal.engines import new_screen
from ..terminal.journal import Journal, recover
from ..terminal.processes import adopt_orphans, end_descendants, reap_orphans
from ..terminal.saver import Saver
from .agent import Agent
from .calls import Calls
from .chat import Chat
from .driver import Driver, Parts
from .mirror import Mirror
from .notifier import Notifier
from .outbox import Outbox
from .state import State
from .terminal import Terminal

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
            record.session = replace(interrupted(record.session), reason=str(error) or repr(error))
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
    if not (stored.lacks_mirror if reconnects else stored.ended):
        raise TakenError
    record.memory = stored.record.memory
    record.began_remote = stored.record.began_remote
    return folder.claim(stored.epoch, record), record


class Host:
    def __init__(self, launch: Launch, epoch: Epoch, record: Record) -> None:
        _log_to(epoch.path / "host.log")
        self._epoch = epoch
        self._socket = Path(record.owner.socket)
        self._ending: Session | None = None
        self._state = state = State(record)
        self._saver = Saver("session's record", self._save_record, partial(state.warn, "record"))
        state.on_change = self._saver.wake
        self._terminal = self._restore_terminal(launch.engine)
        self._chat = Chat(Conversation(epoch), state)
        self._outbox = outbox = Outbox(epoch, self._chat, state)
        spool = Spool(Path(launch.data_dir))
        self._notifier = Notifier(launch.delivery, spool, state, self._chat, outbox)
        parts = Parts(state, self._terminal, self._chat, outbox, self._notifier)
        self._driver: Driver = (
            Mirror(launch, launch.far, parts) if launch.far else Agent(launch, parts)
        )
        self._calls = Calls(parts, self._driver, self._clear_history)

    async def run(self, started: Callable[[], None]) -> None:
        adopt_orphans()
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, self._driver.cut_short)
        await self._listen()
        chores = asyncio.gather(self._keep_runtime(), self._beat(), self._remove_older_epochs())
        left = await self._driver.run(started)
        if has_ended(left):
            await self._end(replace(left, last_activity=now()))
        else:
            await asyncio.gather(self._save_the_rest(), self._saver.flush())
        chores.cancel()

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

    async def _clear_history(self) -> None:
        await self._driver.clear_history()
        self._state.update(title=self._state.record.cleared_title)
        await self._terminal.clear_history()
        await asyncio.gather(self._saver.flush(), asyncio.to_thread(self._epoch.remove_older))

    async def _listen(self) -> None:
        make_runtime_root(self._socket.parent.parent)
        make_private(self._socket.parent)
        self._server = await asyncio.start_unix_server(self._calls.serve, self._socket)
        self._socket.chmod(0o600)

    async def _keep_runtime(self) -> None:
        while True:
            await asyncio.sleep(TICK_SECONDS)
            reap_orphans()
            if not self._socket.exists():
                self._server.close()
                try:
                    await self._listen()
                    await self._driver.remake_runtime_files()
                except (OSError, AgentsError):
                    log.exception("The socket could not be made again")

    async def _remove_older_epochs(self) -> None:
        await self._terminal.journal.saved()
        await asyncio.to_thread(self._epoch.remove_older)

    async def _beat(self) -> None:
        while True:
            await asyncio.sleep(HEARTBEAT_SECONDS)
            with suppress(OSError):
                await self._as_writer(self._epoch.beat)

    async def _save_record(self) -> bool:
        record = self._state.record
        data = to_json(replace(record, session=self._ending or record.session))
        await self._as_writer(lambda: self._epoch.save(data))
        return True

    async def _as_writer(self, write: Callable[[], None]) -> None:
        """Another machine may have taken our silence for death. Then the session is theirs."""
        if await asyncio.to_thread(lambda: self._epoch.superseded):
            self._driver.cut_short()
        else:
            await asyncio.to_thread(write)

    async def _save_the_rest(self) -> None:
        await asyncio.gather(
            self._terminal.journal.close(), self._chat.saver.flush(), self._outbox.flush()
        )

    async def _end(self, ending: Session) -> None:
        self._notifier.tell_end(ending, stopped=ending.reason == STOPPED)
        await self._save_the_rest()
        # On disk before it is told, so that whoever hears of the end can resume at once.
        self._ending = replace(ending, warnings=self._state.session.warnings)
        await self._saver.flush()
        self._state.record.session = self._ending
        self._state.watchers.tell({"type": "session", "session": self._ending})
        self._terminal.close(ending.exit_code)
        self._server.close()
        with suppress(TimeoutError):
            async with asyncio.timeout(FAREWELL_SECONDS):
                await self._calls.finish()
        await self._notifier.flush()


def _log_to(path: Path) -> None:
    path.touch(0o600)
    logging.basicConfig(
        handlers=[logging.FileHandler(path, delay=True)], format="%(asctime)s %(name)s %(message)s"
    )
