"""What a host does to keep its agent in the built-in sandbox."""

import asyncio
from itertools import count
from pathlib import Path

from ..agents import adapter_for
from ..agents.contract import fill_wrap
from ..errors import AgentsError, ConflictError
from ..model import Profile
from ..offload import in_thread
from ..paths import AGENTS
from ..protocol import Launch
from ..sandbox import NOT_IN_HOME, Enclosure, listed, reach_over, sweep_around, tell_of
from .backend import Parts


class Sandboxing:
    def __init__(self, launch: Launch, parts: Parts) -> None:
        self._parts, self._state = parts, parts.state
        own = adapter_for(launch.profile).own_files(launch.env, Path(launch.session.cwd))
        shared = Path(parts.state.record.owner.socket).parent / AGENTS
        self.enclosure = Enclosure(launch, own, parts.state.epoch.folder.path, shared)
        self._wrap = fill_wrap(launch.profile.wrap, self._project, shared)
        self._watching: list[asyncio.Task[None]] = []
        self._lock = asyncio.Lock()
        self._is_fresh = False

    async def __aenter__(self) -> None:
        """Raise, with the cause, if the sandbox cannot be made."""
        try:
            self._tell(await in_thread(self.enclosure.open, self._project))
            await in_thread(self.enclosure.check_wrap, self._wrap)
        except BaseException:
            await self.__aexit__()
            raise
        self._is_fresh = True
        self._watching = [*map(asyncio.create_task, (self._watch(), self._keep_first_answers()))]

    async def before_launch(self) -> None:
        if not self._is_fresh:
            async with self._lock:
                self._tell(await in_thread(self.enclosure.prepare, self._project))
        self._is_fresh = False

    async def __aexit__(self, *error: object) -> None:
        async with self._lock:
            for task in self._watching:
                task.cancel()
            try:
                self._tell(await in_thread(self.enclosure.close))
                self._state.warn("sweep", None)  # A stop may have ended an earlier one.
            except (AgentsError, OSError) as error:
                self._state.warn("sweep", str(error))

    @property
    def _project(self) -> Path:
        return Path(self._state.session.cwd)

    async def _watch(self) -> None:
        """Sweep whenever the agent pauses."""
        state = self._state
        for turn in count():
            await state.until(lambda: state.session.status == "working")
            if turn:
                state.warn(NOT_IN_HOME, None)  # The person has read it by now.
            await self._share()
            await state.until(lambda: state.session.status != "working")
            # Another turn may come and go during the sweep.
            swept = None
            while swept != (swept := state.session.last_activity):
                await self._sweep()
                if state.session.status == "working":
                    break

    async def _keep_first_answers(self) -> None:
        await self._state.until(lambda: self._state.session.status == "idle")
        await self._share()

    async def _share(self) -> None:
        async with self._lock:
            await in_thread(self.enclosure.share)

    async def _sweep(self) -> None:
        async with self._lock:
            try:
                self._tell(await in_thread(self.enclosure.sweep))
                self._state.warn("sweep", None)
            except (AgentsError, OSError) as error:
                self._state.warn("sweep", str(error))
            if fallen := await in_thread(self.enclosure.fallen_guards):
                self._state.warn(
                    "guards",
                    f"The sandbox no longer guards {listed([path.name for path in fallen])},"
                    " because it was replaced from outside. Check that the agent has not changed"
                    " it, then stop the session and resume it.",
                )

    def _tell(self, set_aside: list[str]) -> None:
        _tell(self._parts, set_aside)


async def sweep_for_others(parts: Parts, data_dir: Path, profile: Profile) -> None:
    """An agent that is not sandboxed would run what a sandboxed one has left in its folder."""
    folder = Path(parts.state.session.cwd)
    _tell(parts, await in_thread(sweep_around, data_dir, folder))
    if obstacle := await in_the_way(folder, data_dir, profile):
        raise ConflictError(obstacle)


async def in_the_way(folder: Path, data_dir: Path, profile: Profile) -> str | None:
    """Say why an agent that is not sandboxed may not start there now."""
    return await in_thread(reach_over, data_dir, folder, adapter_for(profile).project_settings)


def _tell(parts: Parts, set_aside: list[str]) -> None:
    if set_aside and "chat" in parts.state.session.capabilities:
        parts.chat.notice(tell_of(set_aside))
    elif set_aside:
        # A later sweep must not take back what an earlier one has told.
        parts.state.warn(f"set aside {min(set_aside)}", tell_of(set_aside))
