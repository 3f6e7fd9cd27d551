"""The handle on a far session, and the Launch of its proxy."""

from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager, suppress

import msgspec
from msgspec.structs import replace

from ..changes.report import Changes, ReadChanges
from ..changes.turns import near
from ..changes.turns.report import Undo, UndoTurn
from ..config import Agents
from ..errors import AgentsError, InvalidError, NotFoundError, UnavailableError
from ..model import SETTINGS, Losses, Profile, Session, Start, parse
from ..offload import in_thread, on_disk
from ..protocol import calls
from ..protocol.calls import Call, R
from ..protocol.launch import FarLaunch, Launch
from ..providers.link import Link, connect
from ..store.folder import Stored
from . import archive, checks, hosts, usage
from .caller import Caller
from .handle import Handle
from .launching import new_session, starting_again
from .starting import launch


class FarSession(Handle):
    """While it runs, its proxy passes calls on. Once it has ended, we reach the far store."""

    handlers = calls.Handlers["FarSession"]()

    async def call(self, call: Call[R]) -> R:
        if type(call) in self.handlers:
            return await self.handlers.answer(self, call)
        return await self._route(call)

    async def _route(self, call: Call[R]) -> R:
        if self.stored.ended and issubclass(type(call), calls.FolderCall):
            provider = (await self.caller.read_settings()).provider(self.session.provider)
            link = await self.caller.links.get(provider, self.caller.provider_environ)
            return await link.call(self.session.id, call)
        if not (self.stored.ended and issubclass(type(call), calls.StoreCall)):
            return await super().call(call)
        theirs = None
        with suppress(NotFoundError):  # Its job never ran.
            async with await self._connect() as link:
                await link.call(self.session.id, call)
                theirs = await link.call(self.session.id, calls.Get())
        result = await super().call(call)
        # The far end knows who chose the title, and where a path leads.
        ours = (await self.read_again()).session
        if theirs and (ours.title, ours.cwd) != (theirs.title, theirs.cwd):
            known = replace(ours, title=theirs.title, cwd=theirs.cwd)
            await on_disk(archive.rewrite, self.stored, known)
        return result

    async def read_again(self) -> Stored:
        """A far session outlives this machine's processes. Whoever finds it gives it a proxy."""
        if (await super().read_again()).lacks_proxy:
            try:
                settings = await self.caller.read_settings()
                settings.provider(self.session.provider)
                environ, _ = await self.caller.agent_environ()
                plan = FarLauncher(self.caller, settings, environ).reconnected(self.stored)
                await hosts.kill_leftovers(self.stored.record)
                await hosts.start(plan, self.caller.environ)
                await super().read_again()
            except AgentsError as error:
                self.stored.session = replace(self.session, reason=str(error))
        return self.stored

    @handlers.on(ReadChanges)
    async def _read_changes(self, call: ReadChanges) -> Changes:
        if self.session.state == "pending":
            return Changes(reason="The session's job is still in the queue.")
        return await self._route(call)

    @handlers.on(UndoTurn)
    async def _undo(self, call: UndoTurn) -> Undo:
        bound = (await self.call(calls.Get())).notebook
        return await near.undo(
            call, self._route, bound, self.caller.runtime_root, self.caller.data_dir
        )

    @handlers.on(calls.ReadLosses)
    async def _read_losses(self, call: calls.ReadLosses) -> Losses:
        """A session must be easy to stop even when nothing can be learnt about it."""
        try:
            return await self._route(call)
        except AgentsError:
            if call.work and self.session.worktree:
                raise
            return Losses(transcript="stays" if self.session.conversation_id else "none")

    @handlers.on(calls.Stop)
    async def _stop(self, call: calls.Stop) -> None:
        self.require_here()
        if self.session.state == "interrupted":
            await self._route(call)
        elif not self.stored.ended:
            await self._replace_failing_proxy()
            owner = self.stored.record.owner
            await super().call(call)
            await hosts.wait_until_gone(owner, hosts.CALL_SECONDS)
            if not (await self.read_again()).ended:
                raise UnavailableError("The far end has not confirmed the stop yet. Try again.")

    @handlers.on(calls.Resume)
    async def _resume(self, call: calls.Resume) -> None:
        self.require_here()
        if not self.stored.ended:
            return await self._replace_failing_proxy()
        await hosts.kill_leftovers(self.stored.record)
        await launch(self.caller, lambda *known: FarLauncher(*known).resumed(self.stored, call.env))

    @handlers.on(calls.Delete)
    async def _delete(self, call: calls.Delete) -> str | None:
        settings, kept = await self.caller.read_settings(), None
        if self.session.provider in settings.providers:
            await self.call(calls.Stop())
            self.caller.links.close(settings.provider(self.session.provider))
            with suppress(NotFoundError):
                async with await self._connect() as link:
                    kept = await link.call(self.session.id, call)
        else:
            # With its provider taken out of the settings, only the copy can be removed.
            await self.caller.read_settings(strict=True)
            await hosts.kill_leftovers(self.stored.record)
        await on_disk(usage.keep, self.caller.data_dir, self.session)
        await on_disk(self.stored.folder.remove)
        return kept

    async def _replace_failing_proxy(self) -> None:
        """It may be frozen or of another version, or have outdated settings or variables."""
        if not self.stored.answers or (await self.call(calls.Get())).state == "unreachable":
            await hosts.kill_leftovers(self.stored.record)
            await self.read_again()

    async def _connect(self) -> AbstractAsyncContextManager[Link]:
        settings = await self.caller.read_settings()
        provider = settings.provider(self.session.provider)
        ours = await in_thread(settings.for_far_end, [self.session.agent])
        return connect(provider, await self.caller.provider_environ(), ours)


class FarLauncher:
    def __init__(self, caller: Caller, settings: Agents, environ: Mapping[str, str]) -> None:
        self._caller = caller
        self._settings = settings
        self._environ = environ

    def new(self, start: Start) -> Launch:
        """Blocks."""
        cwd = start.cwd
        if self._settings.provider(start.provider).shares_files:
            cwd = str(checks.find_folder(cwd, self._caller.root))
        elif start.worktree is not None and start.notebook:
            raise InvalidError(
                f"A worktree on {start.provider!r} has its copy of the notebook on that machine,"
                " where Jupyter cannot run it. The agent would change your own notebook instead."
                " Leave out the worktree, or the notebook (`--notebook ''`)."
            )
        self._settings.require_offered(start.agent)
        session = new_session(start, self._settings.profile(start.agent), cwd or "~")
        self._settings.rules(start.agent)  # A mistake in them must not lift them at the far end.
        request = replace(start, id=session.id, cwd=cwd, prompt=None)
        request.sandbox = session.sandbox or start.sandbox
        plan = self._launch(session, request, ordered=True)
        plan.prompt = start.prompt if (start.prompt or "").strip() else None
        return plan

    def resumed(self, stored: Stored, env: dict[str, str]) -> Launch:
        assert stored.record.request
        self._settings.rules(stored.session.agent)
        present = {name: getattr(stored.session, name) for name in (*SETTINGS, "notebook")}
        request = replace(stored.record.request, env=env, **present)
        return self._launch(starting_again(stored), request, ordered=True, resume=True)

    def reconnected(self, stored: Stored) -> Launch:
        """A proxy in place of one that died starts nothing, so its agent's profile may be gone."""
        assert stored.record.request
        return self._launch(stored.session, stored.record.request, ordered=False, resume=True)

    def _launch(
        self, session: Session, start: Start, ordered: bool, resume: bool = False
    ) -> Launch:
        provider = self._settings.provider(start.provider)
        if unknown := start.provider_options.keys() - provider.launch_options:
            raise InvalidError(
                f"The provider {provider.name!r} has no option {min(unknown)[:80]!r}."
                f" Its options are: {', '.join(provider.launch_options) or 'none'}."
            )
        fields = msgspec.to_builtins(provider) | start.provider_options
        parse(type(provider), fields, "provider option")
        order = calls.StartSession(replace(start, provider="local", provider_options={}), resume)
        return Launch(
            session=session,
            resume=resume,
            profile=Profile(title=session.agent),
            env=self._caller.for_provider(self._environ),
            far=FarLaunch(
                provider=fields,
                settings=self._settings.for_far_end([session.agent]),
                request=replace(start, env={}),
                order=order if ordered else None,
            ),
            engine=self._settings.screen_engine,
            delivery=self._settings.delivery,
            data_dir=str(self._caller.data_dir),
            runtime_root=str(self._caller.runtime_root),
        )
