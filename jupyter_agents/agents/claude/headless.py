"""Remote mode: Claude Code with no terminal, driven through the Agent SDK."""

import asyncio
import importlib
import sys
import uuid
from collections.abc import AsyncIterator, Awaitable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, cast

from ...errors import AgentsError, InvalidError
from ...model import Answer, Json, Status
from ..child import Child
from ..contract import Context, RestartNeededError, UndeliveredError
from .driver import QUIET_SECONDS, Driver
from .home import Home
from .mirror import Mirror
from .permissions import Prompt
from .settings import BYPASS, note_settings, their_mode

if TYPE_CHECKING:
    from claude_agent_sdk import ClaudeSDKClient

FLAGS = (
    *("--input-format=stream-json", "--output-format=stream-json", "--verbose"),
    *("--include-partial-messages", "--replay-user-messages", "--permission-prompt-tool=stdio"),
)
CONFIRM_SECONDS = 60
_TELL_STATUS = {"CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS": "1"}


class Headless(Driver):
    def __init__(self, host: Context, home: Home, mirror: Mirror) -> None:
        super().__init__(host, home, mirror)
        self._child: Child | None = None
        self._client: ClaudeSDKClient | None = None
        self._status: Status = "starting"
        self._conversation_id: object = None
        self._unconfirmed: set[str] = set()
        self._answers: set[asyncio.Future[Answer]] = set()
        self._messages = 0
        self._just_switched = False

    async def start(self, argv: list[str]) -> int:
        self._child = child = await Child.start(self._host, argv, _TELL_STATUS, piped=True)
        # Half of the SDK's import is jsonschema building this optional grammar, which nothing uses.
        sys.modules.setdefault("rfc3987_syntax", cast(Any, None))
        sdk = await asyncio.to_thread(importlib.import_module, ".sdk", __package__)
        self._client = client = sdk.new_client(child.process, self._on_event, self._decide)
        try:
            await client.connect()
        except Exception as error:  # The SDK raises plain ones.
            raise AgentsError(f"Claude Code did not start. {child.last_words() or error}") from None
        info = await client.get_server_info() or {}
        note_settings(self._host, permission_mode=info.get("current_permission_mode"))
        if self._status == "starting":
            self._status = "idle"
        self._host.report(status=self._status)
        return child.process.pid

    async def wait(self) -> int:
        assert self._child
        code = await self._child.process.wait()
        if code and (complaint := self._child.last_words()):
            self._host.notice(complaint)
        return code

    async def close(self) -> None:
        await super().close()
        if self._child:
            await self._child.end()
        if self._client:
            await self._client.disconnect()

    def hold_reason(self) -> str | None:
        return "Claude Code waits for the answer to its request." if self._answers else None

    async def _deliver(self, text: str) -> None:
        assert self._client
        name = str(uuid.uuid4())

        async def message() -> AsyncIterator[Json]:
            yield {"type": "user", "uuid": name, "message": {"role": "user", "content": text}}

        self._unconfirmed.add(name)
        # If it has died, the host ends this wait and looks for the message in the transcript.
        with suppress(ConnectionError):
            await self._client.query(message())
        if not await self._until(lambda: name not in self._unconfirmed, CONFIRM_SECONDS):
            raise UndeliveredError("Claude Code did not confirm it.")

    async def interrupt(self) -> None:
        assert self._client
        await _call(self._client.interrupt())
        await self._until(lambda: self._host.session.status == "idle", QUIET_SECONDS)

    async def configure(self, model: str | None, permission_mode: str | None) -> None:
        assert self._client
        if permission_mode == BYPASS:
            raise RestartNeededError
        if model:
            await _call(self._client.set_model(model))
        if permission_mode:
            await _call(self._client.set_permission_mode(cast(Any, their_mode(permission_mode))))

    async def on_hook(self, event: Json) -> Json | None:
        if event["hook_event_name"] in ("PostModelSwitch", "UserPromptSubmit"):
            self._just_switched = event["hook_event_name"] == "PostModelSwitch"
        return await super().on_hook(event)

    async def _look(self) -> tuple[Status, str | None]:
        await self._follow_unhooked(self._conversation_id)
        return "waiting" if self._answers else self._status, None

    async def _decide(self, prompt: Prompt) -> Json:
        answer = self._host.ask(prompt.request)
        self._answers.add(answer)
        self._host.report(status="waiting")
        try:
            return prompt.decision(await answer)
        finally:
            self._answers.discard(answer)
            self.stir()

    def _on_event(self, event: Json) -> None:
        self.stir()
        if event.get("parent_tool_use_id"):
            return
        match event:
            case {"command_uuid": str(name)} | {"isReplay": True, "uuid": str(name)}:
                self._unconfirmed.discard(name)
            case {"event": {"type": "message_start"}}:
                self._messages += 1
            case {"event": {"delta": {"type": "text_delta", "text": str(text)}}}:
                self._mirror.stream(str(self._messages), text)
            case {"event": {"delta": {"type": "thinking_delta", "thinking": str(text)}}}:
                self._mirror.stream_thought(str(self._messages), text)
            case {"event": {"type": "message_stop"}}:
                self._mirror.stream(str(self._messages), "", final=True)
            case {"subtype": "session_state_changed", "state": state}:
                self._status = "idle" if state == "idle" else "working"
            case {"subtype": "background_tasks_changed", "tasks": list(tasks)}:
                self._host.report(background=len(tasks))
            case {"type": "system", "subtype": "init" | "status"}:
                self._conversation_id = event.get("session_id")
                # The turn of a `/model` names the old model, and its hook can overtake this event.
                model = None if self._just_switched else event.get("model")
                note_settings(self._host, model, event.get("permissionMode"))


async def _call(call: Awaitable[object]) -> None:
    try:
        await call
    except Exception as error:  # The SDK raises plain ones.
        raise InvalidError(f"Claude Code refused: {error}") from None
