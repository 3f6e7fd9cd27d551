"""The adapter's verbs, and the requests that Codex makes of its clients."""

import asyncio
import logging
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ...errors import InvalidError
from ...model import Json, PastConversation
from ..child import Child
from ..contract import Command, Context, HeldError
from ..formats import image_type, naming_files, version_of
from ..served import RefusedError, ServedAdapter
from . import history, requests
from .arguments import sort_arguments
from .mcp import mcp_args
from .rpc import Rpc
from .thread import SANDBOXES, Thread

# The chosen row of a dialog, such as those for signing in and for trusting a folder.
_DIALOG = re.compile(r"^\s*[›>] \d\. ", re.MULTILINE)
_HELP_BYTES = 65536

log = logging.getLogger(__name__)


class CodexAdapter(ServedAdapter):
    name = "Codex"
    oldest_version = (0, 177)
    capabilities = (
        *("terminal", "remote", "chat", "live", "approvals", "interrupt", "attachments"),
        *("model", "permission_mode", "conversations"),
    )
    permission_modes = tuple(SANDBOXES)
    config_variables = ("CODEX_HOME",)
    nesting_markers = ("CODEX_THREAD_ID", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED")
    install_hint = "Install it with `npm install -g @openai/codex`."

    _rpc: Rpc
    _thread: Thread

    def __init__(self, host: Context) -> None:
        super().__init__(host)
        self._args = sort_arguments(host.profile.args)
        self._socket = host.runtime_dir / "codex"
        self._address = f"unix://{self._socket}"
        self._target: Path | None = None
        # Events wait while a verb changes the thread, so that they never overtake its result.
        self._lock = asyncio.Lock()
        self._left_to_terminal: dict[object, str] = {}

    @classmethod
    def default_command(cls, env: Mapping[str, str]) -> list[str]:
        return ["codex"]

    @classmethod
    def past_conversations(cls, cwd: Path, env: Mapping[str, str]) -> list[PastConversation]:
        return history.past_conversations(cwd, env)

    def server_command(self) -> Command:
        settings = mcp_args(self.host.tools) + self._args.settings
        return Command(self.argv("app-server", "--listen", self._address, *settings))

    async def connect(self, server: Child) -> tuple[int, ...] | None:
        if not self._socket.exists() or not (rpc := await Rpc.connect(self._socket)):
            return None
        self._rpc, self._thread = rpc, Thread(self.host, self.relay, rpc)
        self._target = self._socket.resolve()  # Codex makes its address a link.
        greeting = await rpc.call(
            "initialize",
            clientInfo={"name": "jupyter_agents", "version": "1"},
            capabilities={"experimentalApi": True},
        )
        await rpc.send(method="initialized")
        return version_of(greeting["userAgent"])

    async def disconnect(self) -> None:
        if self._target:
            await self._rpc.close()

    async def remake_runtime_files(self) -> None:
        if self._target and not self._socket.is_symlink():
            self._socket.symlink_to(self._target)

    async def prepare(self) -> None:
        session = self.host.session
        mode = session.permission_mode or self._args.sandbox
        if mode and mode not in SANDBOXES:
            raise InvalidError(f"There is no sandbox {mode!r}. They are: {', '.join(SANDBOXES)}.")
        self.host.report(model=session.model or self._args.model, permission_mode=mode)
        self.host.remember(approval=self.host.memory.get("approval") or self._args.approval)
        if wanted := session.conversation_id:
            try:
                async with self._lock:
                    await self._thread.resume(wanted)
            except RefusedError as error:
                if self.host.memory.get("unsaved") != wanted:
                    raise InvalidError(f"The conversation cannot be continued. {error}") from None

    async def shared_tui(self, prompt: str | None) -> Command:
        session = self.host.session
        argv = ["--remote", self._address, "-C", session.cwd, *self._args.looks]
        if self._thread.saved:
            argv = ["resume", str(self._thread.id), *argv]
        else:
            self._thread.forget()
            argv += self._new_tui_arguments()
        if prompt:
            argv += ["--", prompt]
            self.host.expect_turn()
        return Command(self.argv(*argv))

    async def lone_tui(self) -> Command:
        # Left to itself, a newer Codex starts a daemon and an updater that outlive it.
        probe = await Child.start(self.host, self.argv("--help"))
        await probe.process.wait()
        flags = ["--no-daemon"] * ("--no-daemon" in probe.printed(_HELP_BYTES))
        return Command(self.argv(*flags, *self._args.looks, *self._new_tui_arguments()))

    def report_status(self) -> None:
        if self._thread.id:
            self.relay.report()

    def tui_drew(self, output: bytes) -> None:
        super().tui_drew(output)
        if self._lacks_thread and _DIALOG.search(self.host.screen.text()):
            self.relay.block("Codex asks something in its terminal.")

    async def start_headless(self) -> int:
        pid = await super().start_headless()
        await self._ensure_thread()
        while self._left_to_terminal:
            await self._refuse(*self._left_to_terminal.popitem())
        return pid

    def hold_reason(self) -> str | None:
        starting = self._lacks_thread and self.host.session.mode == "local"
        return super().hold_reason() or ("Codex is starting." if starting else None)

    async def send(self, text: str, attachments: list[Path]) -> None:
        await self._ensure_thread()
        content: list[Json] = [{"type": "text", "text": naming_files(text, attachments)}]
        content += [{"type": "localImage", "path": str(p)} for p in attachments if image_type(p)]
        async with self._lock:
            if reason := self.hold_reason():
                raise HeldError(reason)
            await self._thread.send(content)

    async def interrupt(self) -> None:
        async with self._lock:
            if turn := self._thread.turn:
                with suppress(RefusedError):  # It has just ended.
                    await self._rpc.call("turn/interrupt", threadId=self._thread.id, turnId=turn)

    async def configure(self, model: str | None, permission_mode: str | None) -> None:
        if self._lacks_thread and self.host.session.mode == "local":
            return await super().configure(model, permission_mode)
        async with self._lock:
            await self._thread.configure(model, permission_mode)

    async def listen(self) -> None:
        while message := await self._rpc.incoming.get():
            method, params = message["method"], message.get("params") or {}
            try:
                async with self._lock:
                    await self._hear(method, params, message.get("id"))
            except Exception:
                log.exception("Codex's %s could not be taken", method)
                self.relay.skip(method)

    @property
    def _lacks_thread(self) -> bool:
        return not self.unfit and self._thread.id is None

    def _new_tui_arguments(self) -> list[str]:
        session, approval = self.host.session, self.host.memory.get("approval")
        flags = {
            "--model": session.model or self._args.model,
            "--sandbox": session.permission_mode or self._args.sandbox,
            # Its other policies can only come from its settings, where it finds them again.
            "--ask-for-approval": approval if approval == "on-request" else self._args.approval,
        }
        chosen = [f"{flag}={value}" for flag, value in flags.items() if value]
        return [*chosen, *self._args.settings, *self._args.others]

    async def _ensure_thread(self) -> None:
        async with self._lock:
            if self._thread.id:
                return
            # They might narrow what the agent may do, so going on without them is not safe.
            if others := self._args.others:
                raise InvalidError(
                    f"Only Codex's terminal takes these arguments: {' '.join(others)}."
                    " Send the first message in local mode, or give settings with -c."
                )
            await self._thread.start()

    async def _hear(self, method: str, params: Json, request_id: object) -> None:
        if request_id is not None:
            self.spawn(self._answer(request_id, method, params))
            await asyncio.sleep(0)  # It opens before the next event, which may resolve it.
        elif method == "serverRequest/resolved":
            self.relay.withdraw(params["requestId"])
            self._left_to_terminal.pop(params["requestId"], None)
        else:
            await self._thread.hear(method, params)

    async def _answer(self, request_id: object, method: str, params: Json) -> None:
        try:
            asking = requests.translate(method, params, self.relay.item(params.get("itemId", "")))
        except (KeyError, TypeError):
            asking = None
        if asking is None and self.host.session.mode == "local":
            self._left_to_terminal[request_id] = method  # A refusal of ours would win over it.
        elif asking is None:
            await self._refuse(request_id, method)
        elif answer := await self.relay.ask(request_id, asking.request):
            if answer.message:
                # A reply has no room for words, so they join the turn as a message.
                with suppress(RefusedError):
                    await self._rpc.call(
                        "turn/steer",
                        threadId=params["threadId"],
                        expectedTurnId=params["turnId"],
                        input=[{"type": "text", "text": answer.message}],
                    )
            await self._rpc.send(id=request_id, result=asking.reply(answer))

    async def _refuse(self, request_id: object, method: str) -> None:
        self.host.notice(f"Codex made a request that the chat cannot show ({method}): refused.")
        await self._rpc.refuse(request_id)
