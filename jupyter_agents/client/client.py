"""Every verb on sessions. A host answers for its own session; the store answers for the rest."""

import asyncio
import os
import uuid
from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace
from traitlets.config import Config

from .. import config, paths
from ..agents import adapter_for
from ..errors import (
    ConflictError,
    InvalidError,
    NotFoundError,
    TooLargeError,
    TooManyError,
    UnavailableError,
)
from ..model import (
    MAX_INPUT_BYTES,
    MAX_PAGE_ITEMS,
    PAGE_ITEMS,
    Answer,
    Change,
    Item,
    Json,
    Message,
    Mode,
    Page,
    PastConversation,
    Request,
    ScreenText,
    Session,
    Spec,
    Start,
)
from ..protocol import Launch, Stream
from ..providers.local import start_host
from ..store import attachments, outbox
from ..store.folder import SessionFolder, Stored, TakenError
from . import archive, environment, hosts, launching, watching
from .launching import Launcher, require
from .presence import Presence
from .terminal import Replay, TerminalLink

T = TypeVar("T")

GLANCE_SECONDS = 2
STOP_SECONDS = 10
MAX_MESSAGE_ID = 128


class Client:
    """Raises an AgentsError for whatever a person can mend."""

    def __init__(
        self,
        environ: Mapping[str, str] = os.environ,
        *,
        root: Path | None = None,
        login: bool = False,
        overrides: Config | None = None,
    ) -> None:
        """Agents get `environ`, or with `login` a login shell's. Folders are relative to `root`."""
        self.data_dir = config.data_dir(environ)
        self.runtime_root = paths.runtime_root(environ)
        self._environ = environ
        self._root = root
        self._login = login
        self._overrides = overrides
        self._starting = 0

    @property
    def settings(self) -> config.Agents:
        """Read afresh, so that a change needs no restart."""
        return config.load_settings(self._overrides)

    async def specs(self) -> list[Spec]:
        settings, (env, _) = self.settings, await self._caller()
        return [launching.describe(name, settings, env) for name in settings.agent_names]

    async def past_conversations(self, agent: str, cwd: str | None) -> list[PastConversation]:
        profile, (env, _) = self.settings.profile(agent), await self._caller()
        find = adapter_for(profile).past_conversations
        return await _on_disk(find, self.find_folder(cwd), {**env, **profile.env})

    def find_folder(self, path: str | None) -> Path:
        return launching.find_folder(path, self._root or Path())

    async def sessions(self) -> list[Session]:
        """Oldest first."""
        everything = await _on_disk(archive.scan, self.data_dir)
        sessions = [found for found in everything if isinstance(found, Session)]
        stored = [found for found in everything if isinstance(found, Stored)]
        sessions += [found.session for found in stored if not found.answers]
        sessions += await asyncio.gather(*(_glance(found) for found in stored if found.answers))
        return sorted(sessions, key=lambda session: (session.created, session.id))

    async def get(self, session_id: str) -> Session:
        try:
            stored = await self._read(session_id)
        except ConflictError as error:
            return await _on_disk(archive.unreadable, self._folder(session_id), error)
        return await _glance(stored) if stored.answers else stored.session

    async def start(self, start: Start) -> Session:
        if start.id:
            with suppress(NotFoundError):
                return await self.get(start.id)
        return await self._launch(lambda launcher: launcher.new(start, self._root or Path()))

    async def resume(self, session_id: str) -> Session:
        stored = await self._read(session_id)
        if stored.session.state == "unreachable":
            raise _cannot_call(stored)
        if not stored.ended:
            return await self.get(session_id)
        if stored.session.state == "interrupted":
            await hosts.end_remains(stored.record)
        return await self._launch(lambda launcher: launcher.resumed(stored))

    async def stop(self, session_id: str) -> Session:
        stored = await self._read(session_id)
        if stored.session.state == "unreachable":
            raise _cannot_call(stored)
        if stored.answers:
            with suppress(UnavailableError):
                await hosts.call(stored.record.owner, "stop")
                await hosts.wait_until_gone(stored.record.owner, STOP_SECONDS)
        await hosts.end_remains(stored.record)
        while (stored := await self._read(session_id)).session.state == "interrupted":
            with suppress(TakenError):
                return await _on_disk(archive.mark_stopped, stored)
        return stored.session

    async def delete(self, session_id: str) -> None:
        if (await self.get(session_id)).agent:  # An unreadable session has none.
            # A full disk cannot note the stop, and deleting is how room is made.
            with suppress(UnavailableError):
                await self.stop(session_id)
        await _on_disk(self._folder(session_id).remove)

    async def expired(self, days: float) -> list[Session]:
        """The readable sessions that ended, and were last used, more than `days` ago."""
        now = datetime.now(UTC)
        return [
            found.session
            for found in await _on_disk(archive.scan, self.data_dir)
            if isinstance(found, Stored)
            and found.ended
            and (now - datetime.fromisoformat(found.session.last_activity)) / timedelta(1) >= days
        ]

    async def change(self, session_id: str, change: Change) -> Session:
        stored = await self._read(session_id)
        launching.check_change(stored.session, change, self.settings)
        return await self._ask(
            stored, Session, "change", lambda found: archive.change(found, change), change=change
        )

    async def switch(self, session_id: str, mode: Mode, force: bool = False) -> Session:
        """If the switch has to wait for the turn, the session has `pending_mode` set."""
        stored = await self._read(session_id)
        require(stored.session, launching.MODE_NEEDS[mode])
        return await self._ask(stored, Session, "switch", mode=mode, force=force)

    async def interrupt(self, session_id: str) -> None:
        stored = await self._read(session_id)
        require(stored.session, "interrupt")
        await self._ask(stored, None, "interrupt")

    async def input(self, session_id: str, keys: bytes) -> None:
        if len(keys) > MAX_INPUT_BYTES:
            raise TooLargeError(f"Input may hold {MAX_INPUT_BYTES >> 20} MB at most.")
        await self._ask(await self._read(session_id), None, "input", data=keys)

    async def screen(self, session_id: str, scrollback: bool = False) -> ScreenText:
        def saved(found: Stored) -> ScreenText:
            return archive.screen_text(found, self.settings.screen_engine, scrollback)

        stored = await self._read(session_id)
        return await self._ask(stored, ScreenText, "screen", saved, scrollback=scrollback)

    async def terminal(self, session_id: str) -> TerminalLink:
        stored = await self._read(session_id)
        if stored.answers:
            with suppress(hosts.HostGoneError):
                return (await hosts.open_call(stored.record.owner, "attach"))[1]
            stored = await self._read(session_id)
        frames = await _on_disk(archive.terminal_frames, stored, self.settings.screen_engine)
        return Replay(frames if stored.ended else frames[:-1])

    async def clear_history(self, session_id: str) -> None:
        await self._ask(await self._read(session_id), None, "clear_history", archive.clear_history)

    async def conversation(
        self,
        session_id: str,
        after: int | None = None,
        before: int | None = None,
        limit: int = PAGE_ITEMS,
    ) -> Page:
        if limit < 1 or min(after or 0, before or 0) < 0:
            raise InvalidError("`limit` must be 1 or more; `after` and `before`, 0 or more.")
        span: Json = {"after": after, "before": before, "limit": min(limit, MAX_PAGE_ITEMS)}
        stored = await self._read(session_id)
        return await self._ask(
            stored, Page, "conversation", lambda found: archive.page(found, **span), **span
        )

    async def search(self, words: str) -> list[tuple[str, Item]]:
        return await _on_disk(archive.search, self.data_dir, words)

    async def upload(self, session_id: str, name: str, data: bytes) -> str:
        """Store an attachment, and give the id by which a message names it."""
        stored = await self._read(session_id)
        require(stored.session, "attachments")
        return await _on_disk(attachments.save, stored.folder, name, data)

    async def send(
        self,
        session_id: str,
        text: str,
        message_id: str | None = None,
        attachment_ids: Sequence[str] = (),
    ) -> Message:
        """Queue a message. An interrupted session is resumed for it."""
        launching.check_message_size(text)
        if not (text.strip() or attachment_ids):
            raise InvalidError("The message is empty.")
        if len(message_id or "") > MAX_MESSAGE_ID:
            raise InvalidError(f"A message's id may have {MAX_MESSAGE_ID} characters at most.")
        message = Message(
            id=message_id or uuid.uuid4().hex, text=text, attachments=[*attachment_ids]
        )
        stored = await self._read(session_id)
        require(stored.session, "chat")
        for attachment_id in attachment_ids:
            await _on_disk(attachments.find, stored.folder, attachment_id)
        if stored.ended:
            known = (await _on_disk(archive.messages, stored)).get(message.id)
            if known and known.state != "queued":
                return known
        if stored.session.state == "interrupted":
            await self.resume(session_id)
            stored = await self._read(session_id)
        return await self._ask(stored, Message, "send", message=message)

    async def messages(self, session_id: str) -> list[Message]:
        """Those that are queued, or have failed."""
        stored = await self._read(session_id)
        return await self._ask(
            stored,
            list[Message],
            "messages",
            lambda found: outbox.undelivered(archive.messages(found)),
        )

    async def cancel(self, session_id: str, message_id: str) -> None:
        stored = await self._read(session_id)
        await self._ask(
            stored,
            None,
            "cancel",
            lambda found: archive.cancel(found, message_id),
            message_id=message_id,
        )

    async def requests(self, session_id: str) -> list[Request]:
        return await self._ask(
            await self._read(session_id), list[Request], "requests", lambda _: []
        )

    async def answer(self, session_id: str, request_id: str, answer: Answer) -> None:
        launching.check_message_size(answer.message or "")
        stored = await self._read(session_id)
        await self._ask(stored, None, "answer", request_id=request_id, answer=answer)

    def watch(self) -> AsyncGenerator[Json, None]:
        """The events socket's `session`, `deleted`, `request`, `resolved` and `ready`."""
        return watching.Watch(self.data_dir).events()

    def follow(self, session_id: str, after: int = 0) -> AsyncGenerator[Json, None]:
        """The events socket's `item`, `delta` and `message`, until a `reset`."""
        return watching.follow(self._folder(session_id), after)

    def presence(self) -> Presence:
        """With which an interface says where its user is looking."""

        async def connect(session_id: str) -> Stream:
            stored = await self._read(session_id)
            if not stored.answers:
                raise _cannot_call(stored)
            return (await hosts.open_call(stored.record.owner, "look"))[1]

        return Presence(connect)

    def _folder(self, session_id: str) -> SessionFolder:
        return SessionFolder(self.data_dir, session_id)

    async def _read(self, session_id: str) -> Stored:
        return await _on_disk(self._folder(session_id).read)

    async def _caller(self) -> tuple[Mapping[str, str], str | None]:
        """The environment that agents start from, and a warning if it is not the one meant."""
        return (
            await environment.of_login_shell(self._environ)
            if self._login
            else (self._environ, None)
        )

    async def _launch(self, prepare: Callable[[Launcher], Launch]) -> Session:
        settings = self.settings
        self._starting += 1
        try:
            ahead = self._starting - 1
            everything = await _on_disk(archive.scan, self.data_dir)
            running = sum(isinstance(found, Stored) and not found.ended for found in everything)
            if running + ahead >= settings.max_sessions:
                raise TooManyError(
                    f"{settings.max_sessions} sessions are running, which is the limit."
                    " Stop one, or raise the setting Agents.max_sessions."
                )
            env, warning = await self._caller()
            launch = prepare(Launcher(settings, env, self.data_dir, self.runtime_root))
            launch.warnings += filter(None, [warning])
            await start_host(launch, self._environ)
        finally:
            self._starting -= 1
        return await self.get(launch.session.id)

    async def _ask(
        self,
        stored: Stored,
        kind: type[T] | None,
        name: str,
        without_host: Callable[[Stored], T] | None = None,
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
                stored = await _on_disk(stored.folder.read)
        if without_host is None:
            raise _cannot_call(stored)
        return await _on_disk(without_host, stored)


async def _glance(stored: Stored) -> Session:
    """The host's word on its session, which is newer than the record's, unless it is slow."""
    try:
        async with asyncio.timeout(GLANCE_SECONDS):
            return msgspec.convert(await hosts.call(stored.record.owner, "get"), Session)
    except (TimeoutError, UnavailableError, ConflictError):
        with suppress(NotFoundError, ConflictError):
            stored = await _on_disk(stored.folder.read)
        if not stored.answers:
            return stored.session
        return replace(stored.session, status="unknown", reason="Its host does not answer.")


async def _on_disk(job: Callable[..., T], *args: object) -> T:
    try:
        return await asyncio.to_thread(job, *args)
    except OSError as error:
        raise UnavailableError(f"The sessions' folder cannot be used: {error}") from None


def _cannot_call(stored: Stored) -> ConflictError:
    session = stored.session
    if stored.ended:
        return ConflictError(f"The session is not running: it is {session.state}. Resume it first.")
    return ConflictError(f"The session cannot be reached from here. {session.reason}")
