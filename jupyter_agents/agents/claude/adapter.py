"""Claude Code, as the host sees it: one conversation through any number of launches."""

import asyncio
import shutil
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

from ...errors import ConflictError, InvalidError
from ...model import Json, Mode, PastConversation
from ..contract import Adapter, Command, Context, RestartNeededError
from .arguments import sort_arguments
from .driver import Driver
from .headless import FLAGS, Headless
from .home import Home, is_resumable
from .hooks import Hooks
from .mcp import mcp_args
from .mirror import Mirror
from .settings import BYPASS, settings_args
from .tui import Tui

# There, one press of the left arrow moves the conversation to a daemon, out of the session's reach,
# and leaves an input box in which a message would start another.
_NO_AGENT_VIEW = {"CLAUDE_CODE_DISABLE_AGENT_VIEW": "1"}


class ClaudeAdapter(Adapter):
    capabilities = (
        *("terminal", "remote", "chat", "live", "approvals", "interrupt", "attachments"),
        *("model", "permission_mode", "conversations"),
    )
    permission_modes = ("manual", "acceptEdits", "plan", "auto", "dontAsk", BYPASS)
    models = ("opus", "sonnet", "haiku")
    config_variables = ("CLAUDE_CONFIG_DIR",)
    nesting_markers = (
        *("CLAUDECODE", "CLAUDE_PID", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_ENTRYPOINT"),
        *("CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN"),
    )
    install_hint = "Install Claude Code: https://code.claude.com/docs/en/setup"

    def __init__(self, host: Context) -> None:
        super().__init__(host)
        self._arguments = sort_arguments(host.profile.args)
        self._home = Home(host.env, Path(host.session.cwd))
        self._mirror = Mirror(host)
        self._hooks = Hooks(host.runtime_dir, self._on_hook)
        self._driver: Driver | None = None

    @classmethod
    def default_command(cls, env: Mapping[str, str]) -> list[str]:
        sdk = find_spec("claude_agent_sdk")
        assert sdk and sdk.origin
        bundled = Path(sdk.origin).with_name("_bundled") / "claude"
        on_path = shutil.which("claude", path=env.get("PATH"))
        return [str(bundled) if bundled.exists() and not on_path else "claude"]

    @classmethod
    def past_conversations(cls, cwd: Path, env: Mapping[str, str]) -> list[PastConversation]:
        return Home(env, cwd).past_conversations()

    async def open(self) -> None:
        session, memory = self.host.session, self.host.memory
        self.host.report(
            model=session.model or self._arguments.model,
            permission_mode=session.permission_mode or self._arguments.permission_mode,
        )
        await self._hooks.listen()
        if session.conversation_id and "transcript" in memory:
            await self._mirror.follow(session.conversation_id, Path(memory["transcript"]))
            await self._mirror.end_process()

    async def remake_runtime_files(self) -> None:
        await self._hooks.listen()

    async def close(self) -> None:
        self._hooks.close()
        await self._mirror.close()

    async def tui_command(self, prompt: str | None) -> Command:
        words = self._first_words + ([prompt] if prompt else [])
        args = await self._launch_args()
        self._hooks.write_plugin(Tui.hooks)
        self._driver = Tui(self.host, self._home, self._mirror)
        if words:
            self.host.expect_turn()
        return Command(self.argv(*args, *(["--", *words] if words else [])), _NO_AGENT_VIEW)

    async def tui_started(self, pid: int) -> None:
        assert isinstance(self._driver, Tui)
        self._driver.pid = pid

    def tui_drew(self, output: bytes) -> None:
        if self._driver:
            self._driver.stir()

    async def start_headless(self) -> int:
        words = self._first_words
        args = await self._launch_args()
        self._hooks.write_plugin(Headless.hooks)
        self._driver = driver = Headless(self.host, self._home, self._mirror)
        pid = await driver.start(self.argv(*FLAGS, *args))
        self.host.remember(began=True)
        if words:
            await driver.send(" ".join(words))
        return pid

    async def wait_headless(self) -> int:
        assert isinstance(self._driver, Headless)
        return await self._driver.wait()

    async def leave(self, mode: Mode) -> None:
        driver, self._driver = self._driver, None
        if driver:
            await driver.close()
        await self._mirror.end_process()

    def hold_reason(self) -> str | None:
        assert self._driver
        return self._driver.hold_reason()

    async def send(self, text: str, attachments: list[Path]) -> None:
        assert self._driver
        mentions = [f'@"{path}"' if " " in str(path) else f"@{path}" for path in attachments]
        await self._driver.send(" ".join(filter(None, [text, *mentions])))

    async def interrupt(self) -> None:
        assert self._driver
        await self._driver.interrupt()

    async def configure(self, model: str | None, permission_mode: str | None) -> None:
        if not isinstance(self._driver, Headless):
            # Typing `/model` would also change the user's default for every later session.
            raise RestartNeededError
        await self._driver.configure(model, permission_mode)

    async def _on_hook(self, event: Json) -> Json | None:
        return await self._driver.on_hook(event) if self._driver else None

    @property
    def _first_words(self) -> list[str]:
        return [] if self.host.memory.get("began") else self._arguments.words

    async def _launch_args(self) -> list[str]:
        session = self.host.session
        args = [f"--plugin-dir={self._hooks.plugin}", *self._arguments.lasting]
        args += mcp_args(self.host.tools) + settings_args(self.host)
        if not self.host.memory.get("began"):
            args += self._arguments.one_time
        if session.conversation_id:
            args += await self._resume_args(session.conversation_id)
        return args

    async def _resume_args(self, conversation_id: str) -> list[str]:
        forks = "--fork-session" in self._arguments.one_time and not self.host.memory.get("began")
        if not forks and (pid := await asyncio.to_thread(self._home.holder, conversation_id)):
            raise ConflictError(
                f"Another Claude Code (process {pid}) has this conversation open. End it first."
            )
        path = await asyncio.to_thread(self._home.transcript, conversation_id)
        resumable = await asyncio.to_thread(is_resumable, path) if path else False
        if resumable:
            return [f"--resume={conversation_id}"]
        if not self.host.memory.get("began"):
            raise InvalidError(f"Claude Code has no conversation {conversation_id!r} to continue.")
        if self.host.session.tokens:
            self.host.report(tokens=None)
            self.host.notice(
                "Claude Code's transcript of this conversation is gone, so it starts afresh and"
                " does not know what was said above."
            )
        return [] if path else [f"--session-id={conversation_id}"]
