"""Follows the terminal interface: its turns by its window title, and their items by its log."""

import asyncio
import re
import time
from contextlib import suppress
from pathlib import Path

from msgspec import UNSET, Struct, UnsetType

from ...model import Json, now
from ..contract import Context
from ..reporter import Reporter
from ..tail import Tail
from . import logs

LOOK_SECONDS = 0.25
# It takes an Enter that closely follows a paste for a part of it.
PASTE_SECONDS = 0.6
# A resume that has drawn no history by now, such as one that failed, will not draw any.
RESUME_SECONDS = 20
_BRACKETED_PASTE = 2004
_IN_TERMINAL = "Gemini CLI asks something in its terminal."
_READY, _ASKING, _WORKING = "◇", "✋", ("✦", "⏲")
_REPLY = "✦"
_EMPTY_BOX = "Type your message"
# Earlier messages have this form too, but the input box comes last.
_BOX = re.compile(r"^ [>*!](?:( {3}(?:Type your|Press) )| |$)", re.MULTILINE)
# What it shows beside its spinner while it tries its model again.
_RETRYING = re.compile(
    r"^ [⠀-⣿] +(Rate limit reached\.|Trying to reach \S+|This is taking a bit longer)", re.MULTILINE
)
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# The row over the input box, which Shift+Tab and Ctrl+Y change.
_MODE_ROW = re.compile(
    r"^ (?:(?P<default>Shift\+Tab to accept)|(?P<autoEdit>auto-accept edits)|(?P<plan>plan Shift)"
    r"|(?P<yolo>YOLO Ctrl)).*\n.*\n [>*] +Type your message",
    re.MULTILINE,
)


class GeminiMemory(Struct):
    # The log's entries from this time on are the terminal's. It is None while the chat has control.
    mirror_from: str | UnsetType | None = UNSET
    # Whether the prompt in the arguments has been sent.
    prompted: bool = False


class TerminalFollower:
    def __init__(self, host: Context, reporter: Reporter, prompt: str | None) -> None:
        self.awaits_history = False
        self._host = host
        self._reporter = reporter
        self._memory = host.load_memory(GeminiMemory)
        # Whether this is the session's first host.
        self.is_new = self._memory.mirror_from is UNSET
        if self.is_new:
            self._read_from("")
        self._prompt = None if self._memory.prompted else prompt
        self._was_pasted = False
        # When the input box was last seen without the paste that is on its way.
        self._pasted_at: float | None = None
        self._tail: Tail | None = None
        self._own_since, self._counted = now(), set[str]()
        self._began = 0.0
        self._busy_at = 0.0
        self._drew = asyncio.Event()
        self._turn_is_logged = False
        self._error: str | None = None

    @property
    def has_log(self) -> bool:
        return self._tail is not None

    def take_prompt(self) -> str | None:
        """Return the prompt in the user's arguments, once only."""
        prompt, self._prompt, self._memory.prompted = self._prompt, None, True
        self._host.save_memory(self._memory)
        return prompt

    def set_control(self, in_terminal: bool) -> None:
        """The chat's own turns come through ACP, so their entries in the log are passed over."""
        self._own_since = now()
        if not in_terminal or self._memory.mirror_from is None:
            self._read_from(now() if in_terminal else None)

    def look(self) -> bool:
        """Take the title, and return whether it tells the status, which settings can turn off."""
        self._drew.set()
        sign = self._host.screen.title[:1]
        if sign in _WORKING and not self._reporter.working:
            self._began = time.time()
            self._reporter.begin_turn()
        if sign in (_ASKING, *_WORKING):
            self._busy_at = time.monotonic()
            self._reporter.block(_IN_TERMINAL if sign == _ASKING else None)
        is_up = self._host.screen.mode(_BRACKETED_PASTE)
        return not is_up or sign in (_READY, _ASKING, *_WORKING)

    async def watch(self) -> None:
        """Ready counts once it has lasted a while, for it shows between a turn's steps too."""
        was_ready, ready_since = False, time.monotonic()
        while True:
            looked = time.monotonic()
            if not was_ready or self._shows_dialog():
                ready_since = looked
            # It shows its box and says Ready before a resume, during which it drops every key.
            resumes = self.awaits_history and looked < ready_since + RESUME_SECONDS
            self._drew.clear()
            await asyncio.sleep(LOOK_SECONDS)
            await self.drain()
            shown = self._host.screen.text()
            if self._reporter.working and (retrying := _RETRYING.search(shown)):
                self._reporter.retry(retrying[1])
            is_starting = (resumes and not self._reporter.working) or self._type_prompt(shown)
            is_ready = self._host.screen.title.startswith(_READY) and self._busy_at < looked
            if is_ready and was_ready:
                self._read_mode()
                if self._shows_dialog() and not self._reporter.working:
                    self._reporter.block(_IN_TERMINAL)
                elif self._host.session.status != "idle" and not is_starting:
                    await self._end_turn()
                if self._host.session.status == "idle" and not (
                    is_starting or self._shows_dialog()
                ):
                    await self._drew.wait()
            was_ready = is_ready

    def _type_prompt(self, shown: str) -> bool:
        """Take the next step in typing the prompt of the arguments, and say if more are to come.

        On its command line, the machine's other users could read the prompt.
        """
        if self._prompt and self._was_pasted and self._reporter.working:
            self.take_prompt()  # It outlasted a dialog in the box, and the person has sent it.
        if not self._prompt or self._shows_dialog():
            self._pasted_at = None
        elif _EMPTY_BOX in shown:
            if self._pasted_at is None:
                self._host.type(f"\x1b[200~{_CONTROLS.sub('', self._prompt)}\x1b[201~".encode())
                self._was_pasted = True
            self._pasted_at = time.monotonic()
        elif self._pasted_at and time.monotonic() > self._pasted_at + PASTE_SECONDS:
            # Only now is it sure that no dialog is about to open, which Enter would answer.
            self.take_prompt()
            self._host.type(b"\r")
            self._began, self._busy_at = time.time(), time.monotonic()
            if self._host.screen.title.startswith(_READY):
                self._reporter.begin_turn()
        return self._pasted_at is not None

    def look_for_history(self, output: bytes) -> None:
        """A resume ends by drawing the earlier replies and messages."""
        if self.awaits_history:
            shown = self._host.screen.text()
            has_reply = _REPLY.encode() in output or _REPLY in shown
            self.awaits_history = not (has_reply or len(_BOX.findall(shown)) > 1)

    def shows_draft(self) -> bool | None:
        placeholders = _BOX.findall(self._host.screen.text())
        if not placeholders or self._shows_dialog() or self._host.screen.title[:1] == _ASKING:
            return None
        return not placeholders[-1]

    def _read_from(self, since: str | None) -> None:
        self._memory.mirror_from = since
        self._host.save_memory(self._memory)

    def _shows_dialog(self) -> bool:
        """Its title says Ready then too. A dialog's frame takes the place of the input box."""
        return self._host.screen.text().rstrip().endswith("╯")

    async def _end_turn(self) -> None:
        if self._reporter.working and not self._turn_is_logged:
            await self._follow_the_terminal(self._began - 1)
        error, self._error, self._turn_is_logged = self._error, None, False
        self._reporter.end_turn(error)

    async def _follow_the_terminal(self, began: float) -> None:
        """After /clear or /resume, a turn goes to another log: the one with what the screen has."""
        shown = "".join(self._host.screen.text(history=True).split())

        def search() -> str | None:
            for log in logs.logs_of(Path(self._host.session.cwd), self._host.env):
                said = [*logs.said_in(log)][-1:] if log.stat().st_mtime >= began else []
                if said and ">" + "".join(said[0].split()) in shown:
                    return logs.id_of(log)
            return None

        found = await asyncio.to_thread(search)
        if found and found != self._host.session.conversation_id:
            if self._tail:
                self._host.notice("The terminal moved to another conversation.", "divider")
            self._tail = None
            self._read_from("")
            self._host.report(conversation_id=found)
            await self.drain()

    def _read_mode(self) -> None:
        if rows := [*_MODE_ROW.finditer(self._host.screen.text())]:
            self._host.report(permission_mode=rows[-1].lastgroup)

    async def find_log_again(self) -> None:
        self._tail = None
        await self.drain()

    async def drain(self) -> None:
        if not self._tail and (name := self._host.session.conversation_id):
            log = await asyncio.to_thread(
                logs.find_log, name, Path(self._host.session.cwd), self._host.env
            )
            self._tail = Tail(log, self._take_entry, self._host.sandbox_dir) if log else None
        if self._tail:
            await self._tail.drain()

    def _count(self, name: str, when: str, tokens: Json) -> None:
        """A reply is logged again whenever one of its calls changes."""
        if when >= self._own_since and name not in self._counted:
            self._counted.add(name)
            written = tokens["output"] + tokens.get("thoughts", 0)
            self._host.spend(when, input_tokens=tokens["input"], output_tokens=written)

    def _take_entry(self, entry: Json | None) -> None:
        since = self._memory.mirror_from
        with suppress(KeyError, TypeError, AttributeError):
            if entry and (since is None or entry["timestamp"] < (since or "")):
                return
            if entry:
                for item in logs.translate(entry):
                    self._turn_is_logged |= self._reporter.working
                    if item.kind == "notice" and self._reporter.working:
                        self._error = item.text
                    elif item.kind != "notice":
                        self._reporter.put(item)
                if tokens := entry.get("tokens"):
                    self._host.report(tokens=tokens["total"])
                    self._count(entry["id"], entry["timestamp"], tokens)
                return
        self._reporter.skip("log entry")
