"""What the client's verbs stand on: the store, the hosts, and the providers' far ends."""

import asyncio
import os
import sys
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace
from traitlets.config import Config

from .. import config, paths
from ..errors import (
    AgentsError,
    ConflictError,
    InvalidError,
    NotFoundError,
    TooManyError,
    UnavailableError,
)
from ..model import Json, Session
from ..protocol import Launch
from ..providers.far import connect
from ..providers.local import start_host
from ..store.folder import SessionFolder, Stored
from . import archive, environment, far, hosts
from .far import FarLauncher
from .launching import Launcher

T = TypeVar("T")
L = TypeVar("L", Launcher, FarLauncher)

GLANCE_SECONDS = 2


class ClientBase:
    def __init__(
        self,
        environ: Mapping[str, str] = os.environ,
        *,
        root: Path | None = None,
        login: bool = False,
        overrides: Config | None = None,
        data_dir: Path | None = None,
    ) -> None:
        """Agents get `environ`, or with `login` a login shell's. Folders are relative to `root`."""
        self.data_dir = data_dir or config.data_dir(environ)
        self._environ = environ
        self._root = root or Path()
        self._login = login
        self._overrides = overrides
        self._starting = 0
        self._heard: Mapping[str, Json] = {}
        self._reconnecting: dict[str, asyncio.Task[Stored]] = {}

    @property
    def settings(self) -> config.Agents:
        """Read afresh, so that a change needs no restart."""
        return config.load_settings(self._overrides)

    @property
    def runtime_root(self) -> Path:
        return paths.runtime_root(self._environ)

    def _folder(self, session_id: str) -> SessionFolder:
        return SessionFolder(self.data_dir, session_id)

    async def _read(self, session_id: str) -> Stored:
        return await self._attended(await on_disk(self._folder(session_id).read))

    async def _scan(self) -> list[Stored | Session]:
        everything = await on_disk(archive.scan, self.data_dir)
        lost = {
            place: self._attended(found)
            for place, found in enumerate(everything)
            if isinstance(found, Stored) and found.lacks_mirror
        }
        for place, stored in zip(lost, await asyncio.gather(*lost.values()), strict=True):
            everything[place] = stored
        return everything

    async def _attended(self, stored: Stored) -> Stored:
        """A far session outlives this machine's processes. Whoever finds it gives it a mirror."""
        if not stored.lacks_mirror:
            return stored
        name = stored.session.id
        if name not in self._reconnecting:
            task = self._reconnecting[name] = asyncio.create_task(self._reconnect(stored))
            task.add_done_callback(lambda _: self._reconnecting.pop(name))
        return await asyncio.shield(self._reconnecting[name])

    async def _reconnect(self, stored: Stored) -> Stored:
        try:
            self.settings.provider(stored.session.provider)
            await hosts.end_remains(stored.record)
            await start_host((await self._launcher(FarLauncher)).reconnected(stored), self._environ)
            return await on_disk(stored.folder.read)
        except AgentsError as error:
            stored.session = replace(stored.session, reason=str(error))
            return stored

    async def _caller(self) -> tuple[Mapping[str, str], str | None]:
        """The environment that agents start from, and a warning if it is not the one meant."""
        if sys.platform == "win32":
            raise InvalidError(
                "Agents need a Unix terminal, which Windows lacks. Run Jupyter inside WSL."
            )
        if self._login:
            return await environment.of_login_shell(self._environ)
        return self._environ, None

    async def _launcher(self, kind: type[L]) -> L:
        return kind(self.settings, (await self._caller())[0], self.data_dir, self.runtime_root)

    async def _launch(self, kind: type[L], prepare: Callable[[L], Launch]) -> str:
        """Start a host, and give its session's id."""
        settings = self.settings
        self._starting += 1
        try:
            ahead = self._starting - 1
            everything = await on_disk(archive.scan, self.data_dir)
            running = sum(isinstance(found, Stored) and not found.ended for found in everything)
            if running + ahead >= settings.max_sessions:
                raise TooManyError(
                    f"{settings.max_sessions} sessions are running, which is the limit."
                    " Stop one, or raise the setting Agents.max_sessions."
                )
            env, warning = await self._caller()
            launch = prepare(kind(settings, env, self.data_dir, self.runtime_root))
            launch.warnings += filter(None, [warning])
            await start_host(launch, self._environ)
        finally:
            self._starting -= 1
        return launch.session.id

    async def _ask(
        self,
        stored: Stored,
        kind: type[T] | None,
        name: str,
        without_host: Callable[[Stored], T] | None = None,
        threads: Executor | None = None,
        **args: Any,
    ) -> T:
        """Call the host, or do without it where that is possible."""
        if stored.answers:
            try:
                result: T = msgspec.convert(
                    await hosts.call(stored.record.owner, name, **args), kind
                )
                return result
            except hosts.HostGoneError:
                if without_host is None:
                    raise
                stored = await on_disk(stored.folder.read)
        if without_host is None:
            raise cannot_call(stored)
        return await on_disk(without_host, stored, threads=threads)

    async def _ask_far(self, provider: str, profiles: Json, name: str, /, **args: object) -> Any:
        """Make one call over a link of its own."""
        chosen = self.settings.provider(provider)
        env = far.environment_for((await self._caller())[0], self.data_dir)
        async with connect(chosen, env, profiles) as far_end:
            return await far_end.call(name, **args)

    async def _tell_far_store(self, stored: Stored, name: str, **args: object) -> Any:
        """A change to a far session that has ended counts only once the far end has it."""
        session = stored.session
        if stored.far and stored.ended:
            profiles = far.profiles_for(session.agent, self.settings)
            with suppress(NotFoundError):
                about = {"session_id": session.id, **args}
                return await self._ask_far(session.provider, profiles, name, **about)
        return None


async def glance(stored: Stored) -> Session:
    """The host's word on its session, which is newer than the record's, unless it is slow."""
    if not stored.answers:
        return stored.session
    try:
        async with asyncio.timeout(GLANCE_SECONDS):
            return msgspec.convert(await hosts.call(stored.record.owner, "get"), Session)
    except (TimeoutError, UnavailableError, ConflictError):
        with suppress(NotFoundError, ConflictError):
            stored = await on_disk(stored.folder.read)
        if not stored.answers:
            return stored.session
        return replace(stored.session, status="unknown", reason="Its host does not answer.")


async def on_disk(job: Callable[..., T], *args: object, threads: Executor | None = None) -> T:
    try:
        return await asyncio.get_running_loop().run_in_executor(threads, job, *args)
    except OSError as error:
        raise UnavailableError(f"The sessions' folder cannot be used: {error}") from None


def cannot_call(stored: Stored) -> ConflictError:
    session = stored.session
    if stored.ended:
        return ConflictError(f"The session is not running: it is {session.state}. Resume it first.")
    return ConflictError(f"The session cannot be reached from here. {session.reason}")
