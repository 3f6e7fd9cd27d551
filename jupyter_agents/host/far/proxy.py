"""Starts the far session, keeps a link to it for as long as it runs, and passes calls on."""

import asyncio
import os
import uuid
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, closing, suppress
from pathlib import Path
from signal import SIGTERM
from typing import Any, Literal

from msgspec.structs import replace

from ...conditions.report import compose
from ...errors import AgentsError, ConflictError, NotFoundError, UnavailableError
from ...model import Json, Message, Session
from ...offload import first_of
from ...protocol import calls
from ...protocol.launch import FarLaunch, Launch
from ...providers import make_provider
from ...providers.contract import Job
from ...providers.link import Link, connect
from ...store.record import has_ended, interrupted, stopped
from ..backend import Parts
from .contact import Contact, Event, Failed, Hold, step
from .copies import RETRY_SECONDS, ChatCopy, SessionCopy, TerminalCopy
from .forwarder import Forwarder
from .job import SessionJob


class Proxy:
    def __init__(self, launch: Launch, plan: FarLaunch, parts: Parts) -> None:
        # ssh and Slurm need the caller's variables. Only those in the order cross over.
        os.environ.update(launch.env)
        self._parts, self._state, self._id = parts, parts.state, launch.session.id
        self._prompt, self._plan = launch.prompt, plan
        self._provider = make_provider(plan.provider)
        self._job = SessionJob(self._provider, Path(launch.runtime_root), parts)
        memory = self._state.record.memory
        if plan.order:
            memory["renewals"] = self._provider.allowed_renewals
        order: Literal["due", "done"] = "due" if plan.order else "done"
        self._contact = Contact(order, self._job.may_exist, renewals=memory.get("renewals", 0))
        self._renewed: Job | None = None
        parts.schedule.ask_far = self._ask
        self._session = SessionCopy(parts.state, parts.chat, self._provider.shares_files)
        self._chat = ChatCopy(parts.chat, self._id)
        self._terminal = TerminalCopy(parts.terminal, self._id)
        self._forwarder = Forwarder(parts.outbox, self._state)
        self._started: Callable[[], None] = lambda: None
        self._ending = launch.session
        self._opened: Link | None = None
        self._closing = AsyncExitStack()
        # The link while the session is being followed, or else why it is not.
        self._link: Link | None = None
        self._trouble: str | None = None
        self._calls = 0
        self._submitting = asyncio.Lock()
        self._wanted, self._must_go = asyncio.Event(), asyncio.Event()

    async def run(self, started: Callable[[], None]) -> Session:
        self._started = started
        if self._prompt:
            await self._parts.outbox.accept(Message(id=uuid.uuid4().hex, text=self._prompt))
        async with self._closing:
            await first_of(self._keep_contact(), self._time_to_leave())
        await self._parts.tools.close()
        if self._contact.action != "finish":
            return self._state.session  # It goes on at the far end.
        self._state.stopping = True
        self._state.wake()
        ending, job = self._ending, self._contact.job
        if self._contact.stopping:
            ending = stopped(ending, ending.exit_code)
        elif job:
            ending = self._job.explain(ending, job)
        self._job.remove_order()
        if ending.state == "exited":
            await self._parts.outbox.cancel_all("the session ended")
        return ending

    def shut_down(self) -> None:
        self._must_go.set()

    async def remake_runtime_files(self) -> None:
        pass

    async def answer(self, call: Json) -> object:
        """Only the calls that also concern this side are known here. The rest go on whole."""
        match calls.kind_of(call):
            case calls.Stop if self._provider.schedules:
                await self._stop_job(call)
            case calls.Cancel:
                await self._forwarder.cancel(call["message"], lambda: self._forward(call))
            case calls.Interrupt:
                await self._forwarder.cancel_unsent("you interrupted")
                try:
                    await self._forward(call)
                finally:
                    self._parts.tools.interrupt()
            case calls.ClearHistory:
                await self._forward(call)
                await self._parts.clear_history()
            case _:
                return await self._forward(call)
        return None

    async def _forward(self, call: Json) -> object:
        if not self._link and self._state.session.state != "pending":
            self._trouble = None
            self._wanted.set()
            await self._state.until(lambda: self._link or self._trouble or self._state.stopping)
        if not (link := self._link):
            raise UnavailableError(self._trouble or "The session is not running now.")
        self._calls += 1
        try:
            result = await link.forward(self._id, call)
        finally:
            self._calls -= 1
            self._state.wake()
        await self._session.catch_up()
        return result

    async def _ask(self, call: calls.Call[Any]) -> Any:
        """Make a call that may take long, and that need not hold up the session's end."""
        if not self._link:
            raise UnavailableError(self._trouble or "The session is not running now.")
        return await self._link.call(self._id, call)

    async def _stop_job(self, call: Json) -> None:
        # Until then, the job on record is an earlier one.
        await self._state.until(lambda: self._contact.order == "done")
        if self._link:
            with suppress(AgentsError):
                await self._forward(call)
        await self._job.cancel()
        self._state.stopping = True
        self._take("stop")
        self._wanted.set()

    async def _time_to_leave(self) -> None:
        await self._must_go.wait()
        # Nobody could stop a job whose id is not on record.
        await self._submitting.acquire()

    def _take(self, event: Event) -> None:
        self._contact, effects = step(self._contact, event)
        for effect in effects:
            if isinstance(effect, Hold):
                self._trouble = effect.reason
                self._parts.outbox.hold(effect.reason)
                status = "starting" if effect.state == "pending" else "unknown"
                self._state.update(state=effect.state, status=status, reason=effect.reason)
            elif effect == "renew":
                self._state.record.memory["renewals"] = self._contact.renewals
                self._renewed = self._contact.job
            else:
                self._started()
        self._state.wake()

    async def _keep_contact(self) -> None:
        self._take("due")
        actions: dict[str, Callable[[], Awaitable[Event]]] = {
            "order": self._order,
            "look": self._job.look,
            "follow": self._follow,
            "wait": self._wait,
        }
        while self._contact.action != "finish":
            try:
                self._take(await actions[self._contact.action]())
            except AgentsError as error:
                self._take(Failed(error))
                if self._contact.action == "fail":
                    raise

    async def _connect(self) -> Link:
        job = self._job.id if self._contact.in_job else None
        linking = connect(self._provider, os.environ, self._plan.settings, job)
        self._opened = self._opened or await self._closing.enter_async_context(linking)
        return self._opened

    async def _wait(self) -> Event:
        self._opened = None
        await self._closing.aclose()
        with suppress(TimeoutError):
            async with asyncio.timeout(self._contact.pause):
                await self._wanted.wait()
        self._wanted.clear()
        return "due"

    async def _order(self) -> Event:
        link, order = await self._connect(), self._plan.order
        if self._renewed:
            order = await self._renewal(self._renewed)
        assert order
        if self._provider.schedules:
            await link.call(None, calls.CheckStart(order))
            async with self._submitting:
                await self._job.submit(order, self._plan.settings)
            return "submitted"
        self._take("sent")
        self._session.take(await link.call(None, order))
        return "ordered"

    async def _renewal(self, ended: Job) -> calls.StartSession:
        """Queue a message that tells the agent why it has restarted, and give the new order."""
        why = f"Slurm job {self._job.id}, in which the agent ran, has ended: {ended.reason}."
        if "chat" in self._state.session.capabilities:
            left = f"Renewals left: {self._contact.renewals}."
            text = compose(
                "",
                "The session goes on in a new job.",
                f"{why} All that ran in it was ended. {left}",
            )
            await self._parts.outbox.accept(Message(id=f"renewal-{self._job.id}", text=text))
        start = self._plan.order.start if self._plan.order else self._plan.request
        local = replace(start, provider="local", provider_options={})
        return calls.StartSession(
            replace(local, notebook=self._state.session.notebook), resume=True
        )

    async def _follow(self) -> Event:
        link = await self._connect()
        try:
            if self._contact.stopping and not self._contact.in_job:
                # A job that was cancelled has left its queue of messages, for a resume to send.
                with suppress(AgentsError):
                    await link.call(self._id, calls.Stop())
            ending = await self._copy_while_it_runs(link)
            await self._terminal.take_last(link)
            await self._chat.catch_up(link)
            await self._forwarder.settle(link)
            self._ending = self._session.merged(ending)
        except NotFoundError:
            self._ending = interrupted(self._state.session, "The far end does not have it.")
        # A scheduler's signal may end the agent before it reaches the host.
        signalled = self._ending.exit_code in (-SIGTERM, 128 + SIGTERM)
        return "cut" if signalled or self._ending.state == "interrupted" else "ended"

    async def _copy_while_it_runs(self, link: Link) -> Session:
        """The link stays up for a host that is frozen or too old, so that it can be stopped."""
        try:
            while not has_ended(session := await link.call(self._id, calls.Get())):
                self._session.take(session)
                await asyncio.sleep(RETRY_SECONDS if self._link else 0)
                self._link = link
                self._take("connected")
                with suppress(ConflictError, UnavailableError):
                    await first_of(
                        self._session.follow(link),
                        self._terminal.follow(link),
                        self._follow_chat(link),
                        self._lend_tools(link),
                        self._job.watch_time(),
                    )
        finally:
            self._link = None
        # The answer to a stop comes after the session's end, and needs the link.
        await self._state.until(lambda: not self._calls)
        return session

    async def _follow_chat(self, link: Link) -> None:
        """Messages go only once we listen, since the far host tells of a delivery only once."""
        with closing(await self._chat.listen(link)) as stream:
            await first_of(
                self._chat.follow(stream, self._forwarder.take), self._forwarder.run(link)
            )

    async def _lend_tools(self, link: Link) -> None:
        with closing(await link.stream(self._id, calls.LendTools())) as stream:
            await self._parts.tools.serve_far_host(stream)
        await asyncio.Future()  # A host that is ending closes this first, and has more to tell.
