"""What a Claude Code in a terminal and a headless one have in common. Each lasts one launch."""

import asyncio
import logging
import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ...model import Json, SlashCommand, Status
from ..contract import Context
from ..instructions import site_change, site_text
from .home import ClaudeHome
from .mcp import steer
from .memory import Memory, changing_memory
from .permissions import PermissionPrompt
from .settings import note_hook
from .transcript import WRITE_SECONDS, TranscriptReader

TICK_SECONDS = 0.05
# After this long with no sign of life, it is looked at only this often.
QUIET_SECONDS = 2
# And if it is idle, ever less often, down to this.
IDLE_SECONDS = 30
# The hooks that both kinds need.
HOOKS = (
    *("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "StopFailure"),
    *("SubagentStart", "SubagentStop", "PreCompact", "PostModelSwitch"),
)
# `/compact` would list our hook in its answer.
MATCHERS = {"PreCompact": {"matcher": "auto"}}
IN_REQUEST = "Claude Code waits for the answer to its request."

log = logging.getLogger(__name__)


class ClaudeProcess(ABC):
    def __init__(self, host: Context, home: ClaudeHome, transcript: TranscriptReader) -> None:
        self._host = host
        self._home = home
        self._transcript = transcript
        # Whether it has set itself timers, as with `/loop`. They end with the process.
        self.has_timers = False
        self._failure: str | None = None
        self._compacts_by_itself = False
        self._woken = asyncio.Event()
        self._woken_at = self._busy_until = time.monotonic()
        self._ticking = asyncio.create_task(self._tick())

    @abstractmethod
    def hold_reason(self) -> str | None: ...

    @abstractmethod
    async def _deliver(self, text: str, images: list[Path]) -> None:
        """Return once Claude Code has confirmed the message."""

    @abstractmethod
    async def interrupt(self) -> None: ...

    @abstractmethod
    async def configure(self, model: str | None, permission_mode: str | None) -> None: ...

    @abstractmethod
    async def set_effort(self, effort: str) -> None: ...

    @abstractmethod
    async def commands(self) -> list[SlashCommand]: ...

    @abstractmethod
    async def stop_task(self, task_id: str) -> None: ...

    @abstractmethod
    async def _look(self) -> tuple[Status, str | None]:
        """Take in what Claude Code shows of itself. Gives its status, and the reason for it."""

    async def send(self, text: str, images: list[Path]) -> None:
        entries = self._transcript.entries
        prompts = entries.prompts
        entries.queue.vouch_for(text)
        await self._deliver(text, images)
        self._busy_until = time.monotonic()
        if self._host.session.status == "idle":
            self._host.report(status="working", reason=None)
        # The message leaves the outbox when we return, and should be in the chat by then.
        patience = WRITE_SECONDS if text.startswith("/") else QUIET_SECONDS
        await self._until(lambda: entries.prompts > prompts, patience)

    async def close(self) -> None:
        self._ticking.cancel()
        await asyncio.wait([self._ticking])

    def wake(self) -> None:
        """Look closely for a while, since something is happening."""
        self._woken_at = time.monotonic()
        self._woken.set()

    async def on_hook(self, event: Json) -> Json | None:
        self.wake()
        if "agent_id" in event:
            self._on_subagents_hook(event)
        else:
            await self._on_own_hook(event)
        match name := event["hook_event_name"]:
            case "PreToolUse":
                await self._host.checkpointed()
                return await steer(self._host, event)
            case "SubagentStart" if site := site_text(self._host):  # It has a prompt of its own.
                return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": site}}
            case "UserPromptSubmit" if news := await self._take_news():
                return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": news}}
        return None

    async def _take_news(self) -> str:
        news = await self._host.take_news()
        if change := site_change(self._host, self._host.load_memory(Memory).instructions):
            with changing_memory(self._host) as memory:
                memory.instructions = self._host.rules.instructions or ""
        return "\n\n".join(filter(None, [change, news]))

    def _on_subagents_hook(self, event: Json) -> None:
        name, subagents = event["hook_event_name"], self._transcript.subagents
        if name == "PreToolUse":
            subagents.watch(event["agent_id"])
        elif name in ("SubagentStop", "StopFailure"):
            subagents.finish(event["agent_id"])
        # A subagent writes the summary. Its failure is in the transcript only after `/compact`.
        if name == "StopFailure" and self._compacts_by_itself:
            self._compacts_by_itself = False
            error = event.get("last_assistant_message", "")
            self._host.notice(f"The conversation could not be compacted. {error}", "error")

    async def _on_own_hook(self, event: Json) -> None:
        note_hook(self._host, event)
        name = event["hook_event_name"]
        # Claude Code does not wait for the hook of a failure, so its reply can overtake that.
        if name in ("SessionStart", "UserPromptSubmit"):
            self._compacts_by_itself = False
        match name:
            case "UserPromptSubmit":
                self._transcript.prompted(event["prompt"], event.get("prompt_id"))
                self._failure = None
            case "PreToolUse":
                self._transcript.called(event["tool_use_id"])
            case "PostToolUse" if event["tool_name"] in ("EnterWorktree", "ExitWorktree"):
                self._host.report(cwd=event["cwd"])
            case "PreCompact":
                self._compacts_by_itself = True
            case "Stop" | "StopFailure":
                self.has_timers = bool(event.get("session_crons", self.has_timers))
                self._transcript.replied(reply := event.get("last_assistant_message") or "")
                self._failure = None if name == "Stop" else (reply or "The turn failed.")[:200]
        # A move to a worktree takes the transcript along, in mid-turn.
        if name in ("SessionStart", "UserPromptSubmit", "PostToolUse", "Stop"):
            await self._follow(event["session_id"], Path(event["transcript_path"]))

    async def _permission_prompt(self, event: Json) -> PermissionPrompt:
        agent = event.get("agent_id")
        asker = await self._transcript.subagents.name(agent) if agent else None
        return PermissionPrompt(event, self._host.session.cwd, asker, self._host.rules)

    async def _follow(self, conversation_id: str, path: Path) -> None:
        if not self._host.load_memory(Memory).began:
            with changing_memory(self._host) as memory:
                memory.began = True
        await self._transcript.follow(conversation_id, path)

    async def _find_transcript(self, conversation_id: object) -> None:
        """Follow a conversation whose transcript no hook has named."""
        known = self._transcript.path and self._transcript.path.stem == conversation_id
        if known or not isinstance(conversation_id, str):
            return
        if path := await asyncio.to_thread(self._home.transcript, conversation_id):
            await self._follow(conversation_id, path)

    async def _until(self, condition: Callable[[], object], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not condition():
            if time.monotonic() > deadline:
                return False
            self.wake()
            await asyncio.sleep(TICK_SECONDS / 2)
        return True

    async def _tick(self) -> None:
        while True:
            self._woken.clear()
            try:
                await self._report_status()
            except Exception:
                log.exception("Claude Code's status could not be read")
                self._host.report(status="unknown")
                await asyncio.sleep(QUIET_SECONDS)
            await asyncio.sleep(TICK_SECONDS)
            if (quiet := time.monotonic() - self._woken_at) > QUIET_SECONDS:
                is_idle = self._host.session.status == "idle"
                pause = min(quiet / 2, IDLE_SECONDS) if is_idle else QUIET_SECONDS
                with suppress(TimeoutError):
                    async with asyncio.timeout(pause):
                        await self._woken.wait()

    async def _report_status(self) -> None:
        read_at = time.monotonic()
        await self._transcript.update()
        status, reason = await self._look()
        # It may have been busy until the first look that finds it idle.
        self._busy_until = min(self._busy_until, time.monotonic()) if status == "idle" else math.inf
        is_unread = self._transcript.is_behind or read_at - self._busy_until < WRITE_SECONDS
        if status == "idle" and is_unread:
            # Whoever waits for `idle` reads the conversation next, and must find it whole.
            self.wake()
            return
        self._host.report(status=status, reason=self._failure if status == "idle" else reason)
