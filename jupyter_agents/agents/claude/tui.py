"""Local mode: Claude Code's own terminal interface, seen by its hooks, status file and screen."""

import asyncio
import time
from collections.abc import Mapping
from typing import ClassVar

from ...model import Json, Status
from ..contract import Context, HeldError
from .approvals import Approvals
from .driver import HOOK_SECONDS, Driver
from .home import Home
from .mirror import Mirror
from .pasting import Paste
from .prompt_box import read_box
from .settings import note_settings
from .typist import DELIVERY_SECONDS, Typist

REQUEST_SECONDS = 7 * 24 * 3600
# A screen that is not the prompt for this long, before any hook, is a dialog such as the login.
DIALOG_SECONDS = 1.5
# A prompt with no hook or no status file for this long will not get one.
SILENCE_SECONDS = 10
# The status file may still say `idle` for this long after a prompt.
LAG_SECONDS = 2
# Two escapes in quick succession open a dialog.
ESCAPE_SECONDS = 1.5

_STATUSES: dict[object, Status] = {
    "idle": "idle",
    "shell": "idle",  # only background commands run
    "busy": "working",
    "waiting": "waiting",
}
_DIALOG = "Claude Code shows a dialog in the terminal."
_HIDDEN = "A background agent needs approval. Answer in the chat, or press a key in the terminal."
_NOT_LIVE = (
    "This Claude Code {lack}, so messages cannot be typed into its terminal safely."
    " A message from the chat restarts it in remote mode."
)


class Tui(Driver):
    hooks: ClassVar[Mapping[str, int]] = {
        **Driver.hooks,
        **dict.fromkeys(
            ("MessageDisplay", "PostToolUse", "PostToolUseFailure", "SubagentStop"), HOOK_SECONDS
        ),
        "PreToolUse": 4 * DELIVERY_SECONDS,
        "PermissionRequest": REQUEST_SECONDS,
    }

    def __init__(self, host: Context, home: Home, mirror: Mirror) -> None:
        super().__init__(host, home, mirror)
        self.pid = 0
        self._approvals = Approvals(host)
        self._typist = Typist(host)
        self._launched = time.time()
        self._file: Json = {}
        self._outdated: tuple[object, float] = (None, 0)
        # What an earlier program left on the screen says nothing of this one.
        self._inherited_screen = host.screen.text()
        self._has_prompt: bool | None = None
        self._knows_prompt = False
        self._screen_since = self._idle_since = time.monotonic()
        self._shown_mode: str | None = None
        self._background: set[str] = set()
        self._in_turn = self._command_waits = False
        self._interrupting = asyncio.Lock()

    async def close(self) -> None:
        self._approvals.drop()
        await super().close()

    def hold_reason(self) -> str | None:
        status = _STATUSES.get(self._file.get("status"))
        self._command_waits &= status == "working"
        if self._approvals.are_open:
            return "Claude Code waits for the answer to its request."
        if "waiting" in (status, self._host.session.status):
            return _DIALOG
        if self._host.session.status == "starting":
            return "Claude Code is starting."
        if status is None or not self._hooked:
            return "Claude Code's status is unknown."
        if self._approvals.may_open:
            return "Claude Code is in a tool call, which may open a dialog."
        if self._command_waits:
            return "A command waits for the turn to end."
        return self._typist.hold_reason()

    async def _deliver(self, text: str) -> None:
        paste = Paste(text)
        await self._read_file()
        self._command_waits = paste.is_command
        if reason := self.hold_reason():
            raise HeldError(reason)
        await self._typist.type(paste)

    async def interrupt(self) -> None:
        async with self._interrupting:
            if self._approvals.are_open:
                self._approvals.interrupt()
                await self._until(lambda: self._host.session.status == "idle", ESCAPE_SECONDS)
            # The first escape may only close a list of completions, or leave vim's insert mode.
            for _ in range(2):
                await self._read_file()
                if self._file_status() not in ("working", "waiting"):
                    return
                if await self._escape():
                    return

    async def _escape(self) -> bool:
        """Whether it had an effect. A message that Claude Code had queued starts a turn at once."""

        def progress() -> object:
            return self._file.get("status") == "busy", self._mirror.entries.due_reply

        before = progress()
        self._host.type(b"\x1b")
        return await self._until(
            lambda: progress() != before or self._host.session.status == "idle", ESCAPE_SECONDS
        )

    async def on_hook(self, event: Json) -> Json | None:
        name, agent = event["hook_event_name"], event.get("agent_id")
        self.stir()
        match name:
            case "SessionStart":
                self.pid = event["claude_pid"]  # not the pid that we started, inside a wrapper
            case "UserPromptSubmit":
                self._begin_turn()
                self._typist.note_prompt(event["prompt"])
            case "MessageDisplay" if not agent:
                self._mirror.stream(
                    event["message_id"], event["delta"], event["index"], event["final"]
                )
            case "PreToolUse":
                self._approvals.begin_call(event)
                await self._typist.rest()
            case "PermissionRequest":
                reply = await self._approvals.ask(event)
                await self._typist.rest()
                self.stir()
                return reply
            case "PostToolUse" | "PostToolUseFailure":
                self._approvals.end_call(event["tool_use_id"])
                match event.get("tool_response"):
                    case {"backgroundTaskId": task} | {"isAsync": True, "agentId": task}:
                        self._background.add(task)
            case "Stop" | "StopFailure" | "SubagentStop":
                self._approvals.end_calls(agent)
                if name == "Stop":
                    self._background = {task["id"] for task in event.get("background_tasks", [])}
                self._in_turn &= bool(agent)
        return await super().on_hook(event)

    def _begin_turn(self) -> None:
        self._in_turn = True
        self._outdated = self._file.get("statusUpdatedAt"), time.monotonic() + LAG_SECONDS
        # A short turn could pass between two looks.
        if self._host.session.status != "waiting":
            self._host.report(status="working", reason=None)

    async def _read_file(self) -> None:
        file = await asyncio.to_thread(self._home.status, self.pid)
        # A process that was killed leaves its file, and pids come round again.
        if file.get("updatedAt", 0) >= self._launched * 1000:
            self._file = file

    async def _look(self) -> tuple[Status, str | None]:
        await self._follow_unhooked(self._file.get("sessionId"))
        await self._read_file()
        self._read_screen()
        status = self._file_status()
        changed = self._file.get("statusUpdatedAt", 0) / 1000
        self._approvals.note_transcript(self._mirror.entries.running)
        self._approvals.note_status(status == "waiting", changed)
        if status == "idle":
            self._in_turn = False
            self._approvals.end_calls(None)
            if self._file["status"] == "idle":
                self._background.clear()
        self._host.report(background=len(self._background))
        if self._approvals.are_open:
            return "waiting", _HIDDEN if self._approvals.are_hidden else None
        if status and self._hooked:
            self._check_prompt_is_known(status)
            return status, _DIALOG if status == "waiting" else None
        self._idle_since = time.monotonic()
        return self._status_by_screen(status)

    def _file_status(self) -> Status | None:
        status = _STATUSES.get(self._file.get("status"))
        stamp, until = self._outdated
        lags = self._file.get("statusUpdatedAt") == stamp and time.monotonic() < until
        return "working" if status == "idle" and self._in_turn and lags else status

    def _read_screen(self) -> None:
        if self._has_prompt is None and self._host.screen.text() == self._inherited_screen:
            return
        box = read_box(self._host.screen)
        self._knows_prompt |= bool(box)
        if self._has_prompt != bool(box):
            self._has_prompt, self._screen_since = bool(box), time.monotonic()
        # Shift+Tab fires no hook.
        if box and box.permission_mode != self._shown_mode:
            self._shown_mode = box.permission_mode
            note_settings(self._host, permission_mode=box.permission_mode)

    def _check_prompt_is_known(self, status: Status) -> None:
        """Its mode for screen readers draws no box, and a later version may draw another."""
        if self._knows_prompt:
            self._offer_live(None)
        elif status != "idle":
            self._idle_since = time.monotonic()
        elif time.monotonic() - self._idle_since > SILENCE_SECONDS:
            self._offer_live("shows no input box that we know")

    def _status_by_screen(self, status: Status | None) -> tuple[Status, str | None]:
        """Before the first hook, or with a Claude Code that tells us too little."""
        steady = time.monotonic() - self._screen_since
        if self._has_prompt is False and steady > DIALOG_SECONDS:
            return "waiting", _DIALOG
        if self._has_prompt and steady > SILENCE_SECONDS:
            self._offer_live("writes no status file" if self._hooked else "runs no hooks")
        if "live" in self._host.session.capabilities:
            return "working" if status == "working" else "starting", None
        spinning = self._host.screen.title[:1] not in "✳"
        return status or ("working" if spinning else "idle"), None

    def _offer_live(self, lack: str | None) -> None:
        can = self._host.session.capabilities
        if lack and "live" in can:
            self._host.report(capabilities=[name for name in can if name != "live"])
        elif not lack and "live" not in can:
            self._host.report(capabilities=[*can, "live"])
        self._host.warn("live", lack and _NOT_LIVE.format(lack=lack))
