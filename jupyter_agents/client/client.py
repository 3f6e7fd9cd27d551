"""Every verb on sessions. A host answers for its own session; the store answers for the rest."""

import asyncio
import uuid
from collections.abc import AsyncGenerator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import msgspec

from ..agents import adapter_for
from ..errors import ConflictError, InvalidError, NotFoundError, TooLargeError, UnavailableError
from ..model import (
    MAX_INPUT_BYTES,
    MAX_PAGE_ITEMS,
    PAGE_ITEMS,
    Answer,
    Change,
    Folder,
    Item,
    Json,
    Message,
    Mode,
    Page,
    PastConversation,
    ProviderSpec,
    Request,
    ScreenText,
    Session,
    Spec,
    Start,
)
from ..protocol import Stream
from ..providers.install import install
from ..store import attachments, outbox
from ..store.folder import Stored, TakenError
from . import archive, far, hosts, launching, watching
from .base import cannot_call, glance, on_disk
from .far import FarLauncher
from .launching import Launcher, require
from .presence import Presence
from .terminal import Replay, TerminalLink
from .workplaces import Workplaces

STOP_SECONDS = 10
MAX_MESSAGE_ID = 128
# A replay takes megabytes, and glibc keeps them for each thread that has made one.
_replayer = ThreadPoolExecutor(max_workers=1)


class Client(Workplaces):
    """Raises an AgentsError for whatever a person can mend."""

    def providers(self) -> list[ProviderSpec]:
        """The places other than this machine."""
        settings = self.settings
        return [far.describe(name, settings) for name in settings.providers]

    async def setup(self, provider: str, source: str) -> None:
        await install(self.settings.provider(provider), source, (await self._caller())[0])

    async def specs(self, provider: str = "local") -> list[Spec]:
        settings = self.settings
        if provider != "local":
            names = settings.agent_names
            # Their variables may be secret, and only a launch needs them.
            profiles = {
                n: {**p, "env": {}} for n, p in settings.profiles.items() if type(p) is dict
            }
            specs = msgspec.convert(await self._ask_far(provider, profiles, "specs"), list[Spec])
            return [spec for spec in specs if spec.name in names]
        env, _ = await self._caller()
        return [launching.describe(name, settings, env) for name in settings.agent_names]

    async def folders(self, path: str | None, provider: str = "local") -> Folder:
        if provider == "local" or self.settings.provider(provider).shares_files:
            return await asyncio.to_thread(launching.list_folder, path, self._root)
        return msgspec.convert(await self._ask_far(provider, {}, "folders", path=path), Folder)

    async def past_conversations(
        self, agent: str, cwd: str | None, provider: str = "local"
    ) -> list[PastConversation]:
        profile = self.settings.profile(agent)
        if provider != "local" and not self.settings.provider(provider).shares_files:
            profiles = far.profiles_for(agent, self.settings)
            past = await self._ask_far(
                provider, profiles, "past_conversations", agent=agent, cwd=cwd
            )
            return msgspec.convert(past, list[PastConversation])
        folder, (env, _) = launching.find_folder(cwd, self._root), await self._caller()
        find = adapter_for(profile).past_conversations
        return await on_disk(find, folder, {**env, **profile.env})

    async def sessions(self) -> list[Session]:
        """Oldest first."""
        sessions, unheard = [], []
        for found in await self._scan():
            if isinstance(found, Session):
                sessions.append(found)
            elif not found.answers:
                sessions.append(found.session)
            # Not stale: a host tells its watchers of a change before it answers whoever made it.
            elif found.beating and (word := self._heard.get(found.record.owner.socket)):
                sessions.append(msgspec.convert(word, Session))
            else:
                unheard.append(found)
        sessions += await asyncio.gather(*map(glance, unheard))
        return sorted(sessions, key=lambda session: (session.created, session.id))

    async def get(self, session_id: str) -> Session:
        try:
            return await glance(await self._read(session_id))
        except ConflictError as error:
            return await on_disk(archive.unreadable, self._folder(session_id), error)

    async def start(self, start: Start) -> Session:
        if start.id:
            with suppress(NotFoundError):
                return await self.get(start.id)
        if start.provider == "local":
            return await self.get(await self._start_here(start))
        return await self.get(await self._launch(FarLauncher, lambda to: to.new(start, self._root)))

    async def resume(self, session_id: str) -> Session:
        stored = await self._read(session_id)
        if stored.elsewhere:
            raise cannot_call(stored)
        if stored.far and not stored.ended:
            return await glance(await self._replace_failing_mirror(stored))
        if stored.session.state == "interrupted":
            await hosts.end_remains(stored.record)
        if stored.ended and stored.far:
            await self._launch(FarLauncher, lambda to: to.resumed(stored))
        elif stored.ended:
            await self._launch(Launcher, lambda to: to.resumed(stored))
        return await self.get(session_id)

    async def stop(self, session_id: str) -> Session:
        stored = await self._read(session_id)
        if stored.elsewhere:
            raise cannot_call(stored)
        if stored.far and not stored.ended:
            return await self._stop_far(stored)
        if stored.session.state == "interrupted":
            await self._tell_far_store(stored, "stop")
        if stored.answers:
            with suppress(UnavailableError):
                await hosts.call(stored.record.owner, "stop")
                await hosts.wait_until_gone(stored.record.owner, STOP_SECONDS)
        await hosts.end_remains(stored.record)
        while (stored := await self._read(session_id)).session.state == "interrupted":
            with suppress(TakenError):
                return await on_disk(archive.mark_stopped, stored)
        return stored.session

    async def _stop_far(self, stored: Stored) -> Session:
        stored = await self._replace_failing_mirror(stored)
        with suppress(hosts.HostGoneError):
            await self._ask(stored, None, "stop")
        await hosts.wait_until_gone(stored.record.owner, hosts.CALL_SECONDS)
        if not (stored := await self._read(stored.session.id)).ended:
            raise UnavailableError("The far end has not confirmed the stop yet. Try again.")
        return stored.session

    async def _replace_failing_mirror(self, stored: Stored) -> Stored:
        """It may be frozen or of another version, or have outdated settings or variables."""
        if stored.answers and (await glance(stored)).state != "unreachable":
            return stored
        await hosts.end_remains(stored.record)
        return await self._read(stored.session.id)

    async def delete(self, session_id: str, discard: bool = False) -> str | None:
        """Its worktree stays if it holds work, unless `discard`. The result then tells of that."""
        session, kept = await self.get(session_id), None
        if session.provider != "local" and session.provider in self.settings.providers:
            await self.stop(session_id)
            stored = await self._read(session_id)
            kept = await self._tell_far_store(stored, "delete", discard=discard)
        elif session.provider != "local":
            # With its provider gone from the settings, only the mirror can be removed.
            await hosts.end_remains((await self._read(session_id)).record)
        elif session.agent:  # An unreadable session has none.
            # A full disk cannot note the stop, and deleting is how room is made.
            with suppress(UnavailableError):
                await self.stop(session_id)
            kept = await self._leave_worktree(session, discard)
        await on_disk(self._folder(session_id).remove)
        return kept

    async def expired(self, days: float) -> list[Session]:
        """The readable sessions that ended, and were last used, more than `days` ago."""
        now = datetime.now(UTC)
        return [
            found.session
            for found in await on_disk(archive.scan, self.data_dir)
            if isinstance(found, Stored)
            and found.ended
            and (now - datetime.fromisoformat(found.session.last_activity)) / timedelta(1) >= days
        ]

    async def change(self, session_id: str, change: Change) -> Session:
        stored = await self._read(session_id)
        launching.check_change(stored.session, change, self.settings)
        await self._tell_far_store(stored, "change", change=change)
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
        def replay(found: Stored) -> ScreenText:
            return archive.screen_text(found, self.settings.screen_engine, scrollback)

        stored = await self._read(session_id)
        return await self._ask(
            stored, ScreenText, "screen", replay, _replayer, scrollback=scrollback
        )

    async def terminal(self, session_id: str) -> TerminalLink:
        stored = await self._read(session_id)
        if stored.answers:
            with suppress(hosts.HostGoneError):
                return (await hosts.open_call(stored.record.owner, "attach"))[1]
            stored = await self._read(session_id)
        engine = self.settings.screen_engine
        frames = await on_disk(archive.terminal_frames, stored, engine, threads=_replayer)
        return Replay(frames if stored.ended else frames[:-1])

    async def clear_history(self, session_id: str) -> None:
        stored = await self._read(session_id)
        await self._tell_far_store(stored, "clear_history")
        await self._ask(stored, None, "clear_history", archive.clear_history)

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
        return await on_disk(archive.search, self.data_dir, words)

    async def upload(self, session_id: str, name: str, data: bytes) -> str:
        """Store an attachment, and give the id by which a message names it."""
        stored = await self._read(session_id)
        require(stored.session, "attachments")
        return await on_disk(attachments.save, stored.folder, name, data)

    async def send(
        self,
        session_id: str,
        text: str,
        message_id: str | None = None,
        attachment_ids: Sequence[str] = (),
        resume: bool = True,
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
            await on_disk(attachments.find, stored.folder, attachment_id)
        if stored.ended:
            known = (await on_disk(archive.messages, stored)).get(message.id)
            if known and known.state != "queued":
                return known
        if stored.session.state == "interrupted" and resume:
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
        await self._tell_far_store(stored, "cancel", message_id=message_id)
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
        return watching.Watch(self._scan).events()

    def keep_watch(self, scan_seconds: float) -> AsyncGenerator[Json, None]:
        """A `watch` for the client's whole life. `sessions` need not call the hosts it hears."""
        watch = watching.Watch(self._scan, scan_seconds)
        self._heard = watch.heard
        return watch.events()

    def follow(self, session_id: str, after: int = 0) -> AsyncGenerator[Json, None]:
        """The events socket's `item`, `delta` and `message`, until a `reset`."""
        return watching.follow(self._folder(session_id), after)

    def presence(self) -> Presence:
        """With which an interface says where its user is looking."""

        async def connect(session_id: str) -> Stream:
            stored = await self._read(session_id)
            if not stored.answers:
                raise cannot_call(stored)
            return (await hosts.open_call(stored.record.owner, "look"))[1]

        return Presence(connect)
