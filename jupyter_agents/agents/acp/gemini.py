"""Gemini CLI: an ACP agent whose terminal interface we mirror, by its log and its title."""

import argparse
import asyncio
import re
import time
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ...errors import InvalidError
from ...model import Capability, Json, Mode, PastConversation, Profile, now
from ..contract import Command, Context
from ..formats import version_of
from ..relayed import UnfitError
from ..tail import Tail, parse_object
from . import gemini_log
from .adapter import AcpAdapter

LOOK_SECONDS = 0.25
# ACP's names for the modes, and the command line's.
_MODES = {"default": "default", "autoEdit": "auto_edit", "yolo": "yolo", "plan": "plan"}
_BRACKETED_PASTE = 2004
_IN_TERMINAL = "Gemini CLI asks something in its terminal."
_READY, _ASKING, _WORKING = "◇", "✋", ("✦", "⏲")
# The row over the input box, which Shift+Tab and Ctrl+Y change.
_MODE_ROW = re.compile(
    r"^ (?:(?P<default>Shift\+Tab to accept)|(?P<autoEdit>auto-accept edits)|(?P<plan>plan Shift)"
    r"|(?P<yolo>YOLO Ctrl)).*\n.*\n [>*] +Type your message",
    re.MULTILINE,
)


class GeminiAdapter(AcpAdapter):
    """The log tells of the terminal's turns, those after the remembered `mirror_from`."""

    name = "Gemini CLI"
    oldest_version = (0, 72)
    capabilities = (*AcpAdapter.capabilities, "conversations")
    permission_modes = tuple(_MODES)
    config_variables = ("GEMINI_CLI_HOME",)
    nesting_markers = ("GEMINI_CLI", "GEMINI_CLI_NO_RELAUNCH")
    install_hint = "Install it with `npm install -g @google/gemini-cli`."
    tui_takes_prompt = True

    def __init__(self, host: Context) -> None:
        super().__init__(host)
        self._args, self._others = _sort_arguments(host.profile.args)
        self._cwd = Path(host.session.cwd)
        self._tail: Tail | None = None
        self._began = 0.0
        self._busy_at = 0.0
        self._drew = asyncio.Event()
        self._turn_is_logged = False
        self._error: str | None = None
        self._first_prompt: str | None = None
        # The conversation that this launch was told to begin.
        self._new_id: str | None = None

    @classmethod
    def capabilities_of(cls, profile: Profile) -> list[Capability]:
        return list(cls.capabilities)

    @classmethod
    def default_command(cls, env: Mapping[str, str]) -> list[str]:
        return ["gemini"]

    @classmethod
    def past_conversations(cls, cwd: Path, env: Mapping[str, str]) -> list[PastConversation]:
        return gemini_log.past_conversations(cwd, env)

    async def open(self) -> None:
        try:
            self.check_version(await asyncio.to_thread(_version, self.host.profile.command[0]))
        except UnfitError as error:
            return self.become_plain(error)
        session, args = self.host.session, self._args
        chosen = next((ours for ours, its in _MODES.items() if its == args.approval_mode), None)
        wanted = session.conversation_id or args.resume
        if wanted == "latest":
            past = await asyncio.to_thread(self.past_conversations, self._cwd, self.host.env)
            wanted = past[0].id if past else None
        self.host.report(
            model=session.model or args.model,
            permission_mode=session.permission_mode or ("yolo" if args.yolo else chosen),
            conversation_id=wanted,
        )
        is_new = "mirror_from" not in self.host.memory
        self.host.memory.setdefault("mirror_from", "")
        await self._drain()
        if is_new and wanted and not self._tail:
            raise InvalidError(f"Gemini CLI has no conversation {wanted!r} in {self._cwd}.")
        self.relay.clear_turn()

    def headless_argv(self) -> list[str]:
        return self.argv(*self._others, *self._settings(), "--acp")

    def is_saved(self) -> bool:
        return self._tail is not None

    def show_replay(self, replay: list[Json]) -> None:
        """The log has told it better."""

    async def start_headless(self) -> int:
        if self.unfit:
            raise InvalidError(self.unfit)
        self.host.remember(mirror_from=None)
        self._new_id = self._first_prompt = None
        return await super().start_headless()

    async def tui_command(self, prompt: str | None) -> Command:
        if self.unfit:
            return Command(self.argv(*self.host.profile.args))
        if self.host.memory["mirror_from"] is None:
            self.host.remember(mirror_from=now())
        self._new_id = None if self.is_saved() else str(uuid.uuid4())
        if self._new_id:
            self.host.report(conversation_id=self._new_id)
        flag = "--session-id" if self._new_id else "--resume"
        argv = [*self._others, *self._settings(), f"{flag}={self.host.session.conversation_id}"]
        if not self.host.memory.get("prompted"):
            self._first_prompt = prompt or self._args.prompt
            self.host.remember(prompted=True)
        elif self.is_saved():  # Otherwise it restarted before it got to the prompt.
            self._first_prompt = None
        if self._first_prompt:
            argv.append(f"--prompt-interactive={self._first_prompt}")
            self.host.expect_turn()
        return Command(self.argv(*argv))

    async def tui_started(self, pid: int) -> None:
        if self.unfit:
            return await super().tui_started(pid)
        self.spawn(self._watch())

    def tui_drew(self, output: bytes) -> None:
        self._drew.set()
        sign = self.host.screen.title[:1]
        is_up = self.host.screen.mode(_BRACKETED_PASTE)
        if self.unfit or (is_up and sign not in (_READY, _ASKING, *_WORKING)):
            return super().tui_drew(output)  # Its settings can turn the signs off.
        if sign in _WORKING and not self.relay.working:
            self._began = time.time()
            self.relay.begin_turn()
        if sign in (_ASKING, *_WORKING):
            self._busy_at = time.monotonic()
            self.relay.block(_IN_TERMINAL if sign == _ASKING else None)

    async def leave(self, mode: Mode) -> None:
        await super().leave(mode)
        if not self.unfit:
            await self._drain()
            self.relay.clear_turn()

    def exited_to_restart(self) -> bool:
        """It restarts itself after a sign-in or a change of trust, and then refuses its own id."""
        shown = "".join(self.host.screen.text().split())
        return f'"{self._new_id}"alreadyexists' in shown

    def _settings(self) -> list[str]:
        session = self.host.session
        flags = {"model": session.model, "approval-mode": _MODES.get(session.permission_mode or "")}
        return [f"--{flag}={value}" for flag, value in flags.items() if value]

    async def _watch(self) -> None:
        """Ready counts once it has lasted a while, for it shows between a turn's steps too."""
        was_ready = False
        while True:
            looked = time.monotonic()
            self._drew.clear()
            await asyncio.sleep(LOOK_SECONDS)
            await self._drain()
            is_ready = self.host.screen.title.startswith(_READY) and self._busy_at < looked
            if is_ready and was_ready:
                self._read_mode()
                if self._shows_dialog() and not self.relay.working:
                    self.relay.block(_IN_TERMINAL)
                elif self.host.session.status != "idle":
                    await self._end_turn()
                if self.host.session.status == "idle" and not self._shows_dialog():
                    await self._drew.wait()
            was_ready = is_ready

    def _shows_dialog(self) -> bool:
        """Its title says Ready then too. A dialog's frame takes the place of the input box."""
        return self.host.screen.text().rstrip().endswith("╯")

    async def _end_turn(self) -> None:
        if self.relay.working and not self._turn_is_logged:
            await self._follow_the_terminal(self._began - 1)
        error, self._error, self._turn_is_logged = self._error, None, False
        self.relay.end_turn(error)

    async def _follow_the_terminal(self, began: float) -> None:
        """After /clear or /resume, a turn goes to another log: the one with what the screen has."""
        shown = "".join(self.host.screen.text(history=True).split())

        def search() -> str | None:
            for log in gemini_log.logs(self._cwd, self.host.env):
                said = [*gemini_log.said_in(log)][-1:] if log.stat().st_mtime >= began else []
                if said and ">" + "".join(said[0].split()) in shown:
                    return gemini_log.id_of(log)
            return None

        found = await asyncio.to_thread(search)
        if found and found != self.host.session.conversation_id:
            if self._tail:
                self.host.notice("The terminal moved to another conversation.")
            self._tail = None
            self.host.remember(mirror_from="")
            self.host.report(conversation_id=found)
            await self._drain()

    def _read_mode(self) -> None:
        if rows := [*_MODE_ROW.finditer(self.host.screen.text())]:
            self.host.report(permission_mode=rows[-1].lastgroup)

    async def _drain(self) -> None:
        if not self._tail and (name := self.host.session.conversation_id):
            log = await asyncio.to_thread(gemini_log.find_log, name, self._cwd, self.host.env)
            self._tail = Tail(log, self._take_entry) if log else None
        if self._tail:
            await self._tail.drain()

    def _take_entry(self, entry: Json | None) -> None:
        since = self.host.memory["mirror_from"]
        with suppress(KeyError, TypeError, AttributeError):
            if entry and (since is None or entry["timestamp"] < since):
                return
            if entry:
                for item in gemini_log.translate(entry):
                    self._turn_is_logged |= self.relay.working
                    if item.kind == "notice" and self.relay.working:
                        self._error = item.text
                    elif item.kind != "notice":
                        self.relay.put(item)
                if tokens := entry.get("tokens"):
                    self.host.report(tokens=tokens["total"])
                return
        self.relay.skip("log entry")


def _sort_arguments(args: list[str]) -> tuple[argparse.Namespace, list[str]]:
    """Those that a later launch must not repeat as they are, and the others."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("-m", "--model")
    parser.add_argument("--approval-mode", choices=[*_MODES.values()])
    parser.add_argument("-y", "--yolo", action="store_true")
    parser.add_argument("-r", "--resume", nargs="?", const="latest")
    parser.add_argument("-i", "--prompt-interactive", dest="prompt")
    begins_with_prompt = args and not args[0].startswith("-")
    try:
        return parser.parse_known_args(["-i", *args] if begins_with_prompt else args)
    except argparse.ArgumentError as error:
        raise InvalidError(f"Gemini CLI's arguments are wrong: {error}.") from None


def _version(program: str) -> tuple[int, ...]:
    """From its package, since `gemini --version` takes seconds."""
    for folder in Path(program).resolve().parents:
        with suppress(OSError):
            package = parse_object((folder / "package.json").read_bytes()) or {}
            if package.get("name") == "@google/gemini-cli":
                return version_of(package["version"])
    return ()
