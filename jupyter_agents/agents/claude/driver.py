"""What the two ways of running Claude Code have in common. A driver lasts one launch."""

import asyncio
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from ...model import Json, Status
from ..contract import Context
from .home import Home
from .mirror import WRITE_SECONDS, Mirror
from .settings import note_choice, note_settings

TICK_SECONDS = 0.05
# After this long with no sign of life, it is looked at only this often.
QUIET_SECONDS = 2
# And if it is idle, ever less often, down to this.
IDLE_SECONDS = 30
HOOK_SECONDS = 30

log = logging.getLogger(__name__)


class Driver(ABC):
    # The hooks that it needs, and how long Claude Code is to wait for each.
    hooks: ClassVar[Mapping[str, int]] = dict.fromkeys(
        ("SessionStart", "UserPromptSubmit", "Stop", "StopFailure", "PostModelSwitch"), HOOK_SECONDS
    )

    def __init__(self, host: Context, home: Home, mirror: Mirror) -> None:
        self._host = host
        self._home = home
        self._mirror = mirror
        self._hooked = False
        self._failure: str | None = None
        self._stirred = asyncio.Event()
        self._stirred_at = self._busy_at = time.monotonic()
        self._ticking = asyncio.create_task(self._tick())

    @abstractmethod
    def hold_reason(self) -> str | None: ...

    @abstractmethod
    async def _deliver(self, text: str) -> None:
        """Return once Claude Code has confirmed the message."""

    @abstractmethod
    async def interrupt(self) -> None: ...

    @abstractmethod
    async def _look(self) -> tuple[Status, str | None]:
        """Take in what Claude Code shows of itself. Gives its status, and the reason for it."""

    async def send(self, text: str) -> None:
        prompts = self._mirror.entries.prompts
        await self._deliver(text)
        self._busy_at = time.monotonic()
        if self._host.session.status == "idle":
            self._host.report(status="working", reason=None)
        # The message leaves the outbox when we return, and should be in the chat by then.
        patience = WRITE_SECONDS if text.startswith("/") else QUIET_SECONDS
        await self._until(lambda: self._mirror.entries.prompts > prompts, patience)

    async def close(self) -> None:
        self._ticking.cancel()
        await asyncio.wait([self._ticking])

    def stir(self) -> None:
        """Something is happening, so look closely for a while."""
        self._stirred_at = time.monotonic()
        self._stirred.set()

    async def on_hook(self, event: Json) -> Json | None:
        self._hooked = True
        self.stir()
        if "agent_id" in event:
            return None
        note_settings(self._host, event.get("model"), event.get("permission_mode"))
        name = event["hook_event_name"]
        if name == "UserPromptSubmit":
            self._mirror.prompted(event["prompt"])
            self._failure = None
        elif name in ("Stop", "StopFailure"):
            self._mirror.replied(reply := event.get("last_assistant_message") or "")
            self._failure = (reply or "The turn failed.")[:200] if name == "StopFailure" else None
        elif name == "PostModelSwitch" and event.get("source") in ("command", "picker", "sdk"):
            note_choice(self._host, event.get("requested_model"), event["to_model"])
        if name in ("SessionStart", "UserPromptSubmit"):
            await self._follow(event["session_id"], Path(event["transcript_path"]))
        return None

    async def _follow(self, conversation_id: str, path: Path) -> None:
        self._host.remember(began=True)
        await self._mirror.follow(conversation_id, path)

    async def _follow_unhooked(self, conversation_id: object) -> None:
        """With hooks turned off, find the transcript of the conversation that it says it is in."""
        known = self._mirror.path and self._mirror.path.stem == conversation_id
        if self._hooked or known or not isinstance(conversation_id, str):
            return
        if path := await asyncio.to_thread(self._home.transcript, conversation_id):
            await self._follow(conversation_id, path)

    async def _until(self, condition: Callable[[], object], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not condition():
            if time.monotonic() > deadline:
                return False
            self.stir()
            await asyncio.sleep(TICK_SECONDS / 2)
        return True

    async def _tick(self) -> None:
        while True:
            self._stirred.clear()
            try:
                await self._report_status()
            except Exception:
                log.exception("Claude Code's status could not be read")
                self._host.report(status="unknown")
                await asyncio.sleep(QUIET_SECONDS)
            await asyncio.sleep(TICK_SECONDS)
            if (quiet := time.monotonic() - self._stirred_at) > QUIET_SECONDS:
                is_idle = self._host.session.status == "idle"
                pause = min(quiet / 2, IDLE_SECONDS) if is_idle else QUIET_SECONDS
                with suppress(TimeoutError):
                    async with asyncio.timeout(pause):
                        await self._stirred.wait()

    async def _report_status(self) -> None:
        read_at = time.monotonic()
        await self._mirror.update()
        status, reason = await self._look()
        if status != "idle":
            self._busy_at = time.monotonic()
        elif self._mirror.is_behind or read_at - self._busy_at < WRITE_SECONDS:
            # Whoever waits for `idle` reads the conversation next, and must find it whole.
            self.stir()
            return
        self._host.report(status=status, reason=self._failure if status == "idle" else reason)
