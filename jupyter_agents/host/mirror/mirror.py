"""Starts the far session, keeps a link to it for as long as it runs, and passes calls on."""

import asyncio
import os
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ...errors import AgentsError, NotFoundError, UnavailableError
from ...model import Answer, Change, Message, Mode, Session
from ...protocol import FarLaunch, Launch
from ...providers import make_provider
from ...providers.far import Far, LinkDownError, connect
from ...store.record import ENDED, STOPPED, exited, interrupted
from ..driver import Parts
from .copies import ChatCopy, SessionCopy, TerminalCopy
from .forwarder import Forwarder
from .job import SessionJob

FIRST_RETRY_SECONDS = 0.5
LAST_RETRY_SECONDS = 30
JOB_END_SECONDS = 2


class Mirror:
    def __init__(self, launch: Launch, plan: FarLaunch, parts: Parts) -> None:
        # ssh and Slurm need the caller's variables. Only those in the order cross over.
        os.environ.update(launch.env)
        self.stopping = False
        self._state, self._terminal, self._chat, self._outbox, _ = parts
        self._prompt = launch.prompt
        self._order = plan.order
        self._order_in_doubt = False
        self._profiles = plan.profiles
        self._provider = make_provider(plan.provider)
        self._job = SessionJob(self._provider, Path(launch.runtime_root), parts)
        self._session_copy = SessionCopy(parts.state, parts.chat)
        self._chat_copy = ChatCopy(parts.chat, launch.session.id)
        self._terminal_copy = TerminalCopy(parts.terminal, launch.session.id)
        self._forwarder = Forwarder(parts.outbox, parts.state)
        self._far: Far | None = None
        self._trouble: str | None = None
        self._pause = FIRST_RETRY_SECONDS
        self._stop_call = asyncio.Lock()
        self._submission = asyncio.Lock()
        self._wanted = asyncio.Event()
        self._must_go = asyncio.Event()

    async def run(self, started: Callable[[], None]) -> Session:
        work = asyncio.create_task(self._follow_to_the_end(started))
        leaving = asyncio.create_task(self._time_to_leave())
        await asyncio.wait([work, leaving], return_when=asyncio.FIRST_COMPLETED)
        leaving.cancel()
        if work.cancel():
            await asyncio.wait([work])
            return self._state.session  # It goes on at the far end.
        ending, self.stopping = work.result(), True
        self._state.wake()
        if ending.state == "exited":
            await self._outbox.cancel_queued("the session ended")
        return ending

    def cut_short(self) -> None:
        self._must_go.set()

    async def remake_runtime_files(self) -> None:
        pass

    async def stop(self) -> None:
        # Until then, the job on record is an earlier one.
        await self._state.until(lambda: not self._order or self._order_in_doubt)
        async with self._stop_call:
            if not self._job.id:
                await self._call("stop")
                return
            if self._far:
                with suppress(AgentsError):
                    await self._call("stop")
        await self._job.cancel()
        self.stopping = True
        self._wanted.set()

    async def change(self, wish: Change) -> None:
        self._session_copy.take(await self._call("change", change=wish))

    async def switch(self, mode: Mode, force: bool) -> None:
        self._session_copy.take(await self._call("switch", mode=mode, force=force))

    async def interrupt(self) -> None:
        await self._forwarder.cancel_unsent("you interrupted")
        await self._call("interrupt")

    async def input(self, keys: bytes) -> None:
        await self._call("input", keys)

    async def cancel(self, message_id: str) -> None:
        await self._forwarder.cancel(message_id, self._link)

    async def answer(self, request_id: str, answer: Answer) -> None:
        await self._call("answer", request_id=request_id, answer=answer)
        self._session_copy.resolve(request_id)

    async def clear_history(self) -> None:
        await self._call("clear_history")

    async def _call(self, name: str, data: bytes | None = None, **args: object) -> Any:
        return await (await self._link()).call(name, data, session_id=self._id, **args)

    async def _link(self) -> Far:
        """The link, after one more try if it is down."""
        if not self._far and self._state.session.state != "pending":
            self._trouble = None
            self._wanted.set()
            await self._state.until(lambda: self._far or self._trouble or self.stopping)
        if not self._far:
            raise UnavailableError(self._trouble or "The session is not running now.")
        return self._far

    @property
    def _id(self) -> str:
        return self._state.session.id

    async def _time_to_leave(self) -> None:
        await self._must_go.wait()
        # Nobody could stop a job whose id is not on record.
        await self._submission.acquire()

    async def _follow_to_the_end(self, started: Callable[[], None]) -> Session:
        if self._prompt:
            await self._outbox.accept(Message(id=uuid.uuid4().hex, text=self._prompt))
        if not self._order:
            started()
        while True:
            try:
                if ending := await self._visit(started):
                    return ending
            except AgentsError as error:
                if self._order and not (self._order_in_doubt and isinstance(error, LinkDownError)):
                    raise
                started()
                # A link goes with its job, and the scheduler tells of the end a little later.
                if not self._job.id or self._pause > JOB_END_SECONDS:
                    self._hold(str(error), state="unreachable")
            with suppress(TimeoutError):
                async with asyncio.timeout(self._pause):
                    await self._wanted.wait()
            self._wanted.clear()
            self._pause = min(2 * self._pause, LAST_RETRY_SECONDS)

    async def _visit(self, started: Callable[[], None]) -> Session | None:
        """Follow the session over one link. Returns its end, once that is certain."""
        job = None if self._order else await self._job.look()
        if job and job.state == "pending":
            self._hold(f"The job is in the queue: {job.reason}.", state="pending")
            return None
        in_job = self._job.id if job and job.state == "running" else None
        async with connect(self._provider, os.environ, self._profiles, in_job) as far:
            if self._order:
                await self._start(far)
                started()
                if self._job.id:
                    return None
            if self.stopping and not in_job:
                # A job that was cancelled has left its queue of messages, for a resume to send.
                with suppress(AgentsError):
                    await far.call("stop", session_id=self._id)
            try:
                ending = await self._follow(far)
            except NotFoundError:
                ending = replace(
                    interrupted(self._state.session), reason="The far end does not have it."
                )
        if in_job:
            # Either the job is about to start the session, or it is about to end.
            self._pause = min(self._pause, JOB_END_SECONDS)
            return None
        if self.stopping:
            return exited(ending, ending.exit_code, STOPPED)
        return self._job.explain(ending, job) if job else ending

    async def _start(self, far: Far) -> None:
        assert self._order
        if self._provider.schedules:
            await far.call("check", **self._order)
            async with self._submission:
                await self._job.submit({"args": self._order, "profiles": self._profiles})
        else:
            # If the link drops now, the agent may be running. The order is safe to repeat.
            self._order_in_doubt = True
            self._session_copy.take(await far.call("launch", **self._order))
        self._order = None
        self._state.wake()

    async def _follow(self, far: Far) -> Session:
        session = await far.call("get", session_id=self._id)
        if session["state"] not in ENDED:
            self._pause = FIRST_RETRY_SECONDS
            watching = asyncio.create_task(self._session_copy.follow(far))
            tasks = [
                watching,
                asyncio.create_task(self._terminal_copy.follow(far)),
                asyncio.create_task(self._chat_copy.follow(far, self._forwarder.take)),
                asyncio.create_task(self._forwarder.run(far)),
                asyncio.create_task(self._job.watch_time()),
            ]
            self._far = far
            self._session_copy.take(session)
            try:
                done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                # The others end only by failing.
                session = (watching if watching in done else done.pop()).result()
            finally:
                self._far = None
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)
            async with self._stop_call:
                pass  # Its answer comes after the session's end, and needs the link.
        await self._terminal_copy.take_last(far)
        await self._chat_copy.catch_up(far)
        await self._forwarder.settle(far)
        return self._session_copy.merged(session)

    def _hold(self, reason: str, state: str) -> None:
        self._trouble = reason
        self._outbox.hold(reason)
        status = "starting" if state == "pending" else "unknown"
        self._state.update(state=state, status=status, reason=reason)
        self._state.wake()
