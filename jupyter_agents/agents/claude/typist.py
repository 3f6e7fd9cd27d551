"""Typing a message into the live terminal interface, where a stray Enter could approve anything.

Two guards keep a message from answering a dialog. Enter goes only once the screen shows the
message in the input box. And the hook that comes before every tool's dialog is held until Claude
Code has confirmed the message.
"""

import asyncio
import time
from collections.abc import Callable

from ..contract import Context, HeldError, UndeliveredError
from .pasting import Paste, bracket
from .prompt_box import PromptBox, read_box

# For the whole of a delivery. It is well within the time that Claude Code waits for a held hook.
DELIVERY_SECONDS = 30
TYPING_SECONDS = 2
POLL_SECONDS = 0.01
STASH, BACKSPACE, ENTER = b"\x13", b"\x7f", b"\r"

NO_PROMPT = "The terminal does not show Claude Code's ordinary prompt."
TYPING = "Someone is typing in the terminal."


class Typist:
    def __init__(self, host: Context) -> None:
        self._host = host
        self._resting = asyncio.Event()
        self._resting.set()
        self._prompts: list[str] = []
        self._deadline = self._last_typed = 0.0

    def hold_reason(self) -> str | None:
        box = self._box
        if time.monotonic() - self._host.last_typed < TYPING_SECONDS:
            return TYPING
        if box is None:
            return NO_PROMPT
        if box.has_stash and not box.is_empty:
            return "The terminal has a draft and a stashed one. Send or clear one of them."
        return None

    async def rest(self) -> None:
        """Return when no delivery is under way."""
        await self._resting.wait()

    def note_prompt(self, prompt: str) -> None:
        if not self._resting.is_set():
            self._prompts.append(prompt)

    async def type(self, paste: Paste) -> None:
        self._resting.clear()
        self._prompts.clear()
        self._deadline = time.monotonic() + DELIVERY_SECONDS
        self._last_typed = self._host.last_typed
        try:
            if not await self._make_room():
                raise HeldError(TYPING if self._disturbed else NO_PROMPT)
            if not await self._press(paste.keys, paste.fills):
                raise UndeliveredError(
                    f"{TYPING if self._disturbed else NO_PROMPT} The message was not sent, but"
                    " may be in the input box there."
                )
            self._host.type(ENTER)
            await self._confirmation(paste)
        finally:
            self._resting.set()

    @property
    def _box(self) -> PromptBox | None:
        return read_box(self._host.screen)

    @property
    def _disturbed(self) -> bool:
        return self._host.last_typed != self._last_typed

    async def _make_room(self) -> bool:
        """Stash a draft, which Claude Code brings back after the next prompt."""
        box = self._box
        if box and box.cursor_at_start and box.after_cursor:
            # A draft, or under NO_COLOR a placeholder, which goes when anything is typed.
            if not await self._press(bracket(" "), lambda b: b and not b.cursor_at_start):
                return False
            is_draft = bool((box := self._box) and box.after_cursor)
            if not await self._press(BACKSPACE, lambda b: b and b.cursor_at_start):
                return False
            if not is_draft:
                return True
        if box is None or box.is_empty:
            return box is not None  # On an empty box, the key would bring back an old stash.
        box = self._box
        return await self._press(STASH, lambda b: b and b != box and b.cursor_at_start)

    async def _press(self, keys: bytes, done: Callable[[PromptBox | None], object]) -> bool:
        self._host.type(keys)
        while not self._disturbed and time.monotonic() < self._deadline:
            if done(self._box):
                return True
            await asyncio.sleep(POLL_SECONDS)
        return False

    async def _confirmation(self, paste: Paste) -> None:
        # No hook tells of a built-in command. It has been taken when it has left the box.
        while not any(map(paste.is_prompt, self._prompts)):
            if paste.is_command and not paste.fills(self._box):
                return
            if time.monotonic() > self._deadline:
                raise UndeliveredError("Claude Code did not confirm it. Look at the terminal.")
            await asyncio.sleep(POLL_SECONDS)
