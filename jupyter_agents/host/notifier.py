"""Decides when a person is notified. The host calls the webhook, and leaves the push to a server.

needs_you  once for requests that are open together, or for a wait that has no request
finished   when a turn ends with no message queued, or the program exits with 0
failed     when a turn or the program ends in an error, or work is cut short

Nothing is sent while someone looks at the session. A request that they leave open is sent then.
"""

import asyncio
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from ..errors import AgentsError
from ..model import Request, Session
from ..notifications import Delivery, Kind, Notification
from ..store.spool import Spool
from .chat import Chat
from .outbox import Outbox
from .state import State

# A status must last this long to be told. An agent reports one event in several steps.
SETTLE_SECONDS = 1
# A program with no chat is `working` whenever it prints. Less than this is no piece of work.
PLAIN_TURN_SECONDS = 30
FAREWELL_SECONDS = 15


class Notifier:
    def __init__(
        self, delivery: Delivery, spool: Spool, state: State, chat: Chat, outbox: Outbox
    ) -> None:
        self._delivery = delivery
        self._spool = spool
        self._state = state
        self._chat = chat
        self._outbox = outbox
        self._sending: set[asyncio.Task[None]] = set()
        self._spooling = asyncio.Lock()
        self._watching = asyncio.gather(self._tell_needs(), self._tell_turns())

    def tell_end(self, ending: Session, stopped: bool) -> None:
        self._watching.cancel()
        self._spawn(self._in_spool(lambda: self._spool.withdraw(ending.id)))
        if ending.state == "interrupted":
            self._spawn(self._tell_cut_short(self._state.session, ending.reason or ""))
        elif not stopped and not self._state.lookers:
            kind: Kind = "finished" if ending.exit_code == 0 else "failed"
            self.tell(kind, ending.reason or f"It exited with code {ending.exit_code}.")

    async def flush(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(FAREWELL_SECONDS):
                while self._sending:
                    await asyncio.wait(self._sending)

    @property
    def _status(self) -> str:
        return self._state.session.status

    async def _tell_needs(self) -> None:
        state, chat = self._state, self._chat
        while True:
            await state.until(lambda: chat.requests or self._status == "waiting")
            if await self._soon(lambda: not chat.requests and self._status != "waiting"):
                continue
            if chat.requests:
                await state.until(lambda: not (state.lookers and chat.requests))
                if chat.requests:
                    self.tell("needs_you", _summary(chat.requests[0]))
            elif state.lookers:
                await self._wait_is_over()
                continue
            else:
                self.tell("needs_you", state.session.reason or "It waits in its terminal.")
                await self._wait_is_over()
            await self._answered(chat.requests)
            self._spawn(self._in_spool(lambda: self._spool.withdraw(state.session.id)))
            # The status lags behind an answer.
            await self._wait_is_over()

    async def _wait_is_over(self) -> None:
        """Or has turned out to be for a request."""
        await self._state.until(lambda: self._chat.requests or self._status != "waiting")

    async def _answered(self, requests: list[Request]) -> None:
        ids = {request.id for request in requests}
        await self._state.until(lambda: ids.isdisjoint(r.id for r in self._chat.requests))

    async def _tell_turns(self) -> None:
        state = self._state
        while True:
            await state.until(lambda: self._status == "working")
            began = time.monotonic()
            await state.until(lambda: self._status in ("idle", "starting"))
            worked = time.monotonic() - began
            if state.lookers:
                continue  # They saw it end, however soon they leave.
            if "chat" not in state.session.capabilities and worked < PLAIN_TURN_SECONDS:
                continue
            # A restart ended the turn, or a message is about to begin the next.
            if self._status == "starting" or await self._soon(lambda: self._status == "working"):
                continue
            await state.until(lambda: not self._outbox.queue or self._status != "idle")
            if self._status in ("working", "waiting") or self._chat.requests or state.lookers:
                continue
            if self._status == "idle" and state.session.reason:
                self.tell("failed", state.session.reason)
            else:
                self.tell("finished", state.session.last_line or "It is idle now.")

    async def _soon(self, condition: Callable[[], object]) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(SETTLE_SECONDS):
                await self._state.until(condition)
            return True
        return False

    async def _tell_cut_short(self, session: Session, reason: str) -> None:
        # Claimed even if there is nothing to tell, or a server would take this for a crash.
        ours = await asyncio.to_thread(self._spool.claim_end, session.id, session.host_pid)
        if ours and session.status != "idle":
            self.tell("failed", reason)

    def tell(self, kind: Kind, body: str) -> None:
        notification = Notification.about(self._state.session, kind, body)
        self._spawn(self._in_spool(lambda: self._spool.put(notification)))
        if self._delivery.webhook:
            self._spawn(self._call_webhook(notification))

    async def _in_spool(self, change: Callable[[], None]) -> None:
        async with self._spooling:
            await asyncio.to_thread(change)

    async def _call_webhook(self, notification: Notification) -> None:
        try:
            await self._delivery.call_webhook(notification)
        except AgentsError as error:
            self._state.warn("webhook", f"The webhook failed: {error}")
        else:
            self._state.warn("webhook", None)

    def _spawn(self, job: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(job)
        self._sending.add(task)
        task.add_done_callback(self._sending.discard)


def _summary(request: Request) -> str:
    if request.questions:
        return request.questions[0].text
    if request.kind == "plan":
        return "It has a plan for you to approve."
    view = request.view
    subject = view and (view.command or ", ".join(dict.fromkeys(e.path for e in view.edits)))
    return f"{request.tool}: {subject}" if subject else f"It asks to use {request.tool}."
