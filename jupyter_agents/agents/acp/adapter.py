"""Any agent that speaks ACP, known by its profile alone."""

import asyncio
import base64
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from msgspec import Struct

from ...errors import AgentsError, InvalidError, UnavailableError
from ...model import Capability, Choices, Json, Mode, Profile, SlashCommand
from ...notebook.toolbox import SERVER
from .. import commands
from ..activity import OutputWatcher
from ..child import POLL_SECONDS, START_SECONDS, Child
from ..contract import Adapter, Command, Context, HeldError, RestartNeededError
from ..formats import image_type, naming_files
from ..instructions import site_text
from ..jobs import Jobs
from ..reporter import Reporter
from . import requests
from .connection import AcpConnection
from .offers import Offers, with_usage
from .updates import Updates, turns_of

# How long we wait for what an agent tells only a moment after it is needed.
LATE_SECONDS = 3
CANCEL_AGAIN_SECONDS = 1
_MOVING = "The agent restarts in its new folder first."
_EARLY_ENDS = {
    "max_tokens": "The reply reached the model's limit on length.",
    "max_turn_requests": "The turn reached the agent's limit on requests.",
    "refusal": "The model refused to go on.",
}


class AcpMemory(Struct):
    # How many of the conversation's turns the chat has. None if it was begun elsewhere.
    turns: int | None = None


class AcpAdapter(Adapter):
    """Its terminal interface, if the profile names one, runs as a plain program."""

    capabilities: ClassVar[tuple[Capability, ...]] = (
        *("terminal", "remote", "chat", "approvals", "interrupt", "attachments"),
        *("model", "permission_mode"),
    )
    provider_variables: ClassVar[tuple[str, ...]] = ("*_BASE_URL",)
    credential_variables: ClassVar[tuple[str, ...]] = ("*_API_KEY",)

    def __init__(self, host: Context) -> None:
        super().__init__(host)
        self.reporter = Reporter(host)
        self.jobs = Jobs()
        self.output = OutputWatcher(host)
        # The protocol has no other place for the site's instructions.
        self.prompts_carry_instructions = True
        self._turns = host.load_memory(AcpMemory).turns
        self._connection: AcpConnection | None = None
        self._can: Json = {}
        self._offers = Offers()
        self._replay: list[Json] | None = None
        self._turn: Updates | None = None
        # The conversation's cost so far. It is None for one that was begun elsewhere.
        self._cost = host.session.usage.cost_usd
        self._cancelled = False
        self._remarks: list[str] = []
        # The folder that the headless agent was started in, which the session's may no longer be.
        self._folder = host.session.cwd
        self._restarting = False

    @classmethod
    def capabilities_of(cls, profile: Profile) -> list[Capability]:
        return [can for can in cls.capabilities if can != "terminal" or profile.tui]

    def headless_argv(self) -> list[str]:
        return self.argv(*self.host.profile.args)

    def is_saved(self) -> bool:
        """Whether the agent should be able to load the session's conversation."""
        return self._turns != 0

    def show_replay(self, replay: list[Json]) -> None:
        """Put the turns that were taken elsewhere. A replay has no ids, so they are counted."""
        turns = turns_of(replay)
        for turn in turns[self._turns :]:
            updates = Updates(self.reporter)
            for update in turn:
                updates.take(update)
        self._count_turns(len(turns))

    async def complete_call(self, call: Json, turn: Updates) -> Json:
        """Return a request's call with the input that the request leaves out."""

        def has_input() -> bool:
            known = turn.call(call["toolCallId"])
            return known.get("rawInput") != {} or known.get("status") == "in_progress"

        await _soon(has_input)
        return {"toolCallId": call["toolCallId"]}

    async def choose_mode(self, wanted: str | None, has: str | None) -> str | None:
        """Give an agent that has just started the session's mode, and return the one it has."""
        await self.configure(None, wanted if wanted != has else None)
        return wanted or has

    def count_tokens(self, ending: Json) -> None:
        """Count those in a prompt's answer, if they are known to be that turn's and no more."""

    def retry_in(self, update: Json) -> str | None:
        """What went wrong, if the update says that the agent is trying its model again."""
        return None

    async def tui_command(self) -> Command:
        profile = self.host.profile
        if not self.host.session.conversation_id:
            await self.start_headless()  # Only so do we learn which conversation it is in.
            await self.leave("remote")
        conversation = str(self.host.session.conversation_id)
        return Command([*profile.wrap, *(arg.replace("{id}", conversation) for arg in profile.tui)])

    async def tui_started(self, pid: int) -> None:
        self.host.report(status="idle")

    def tui_drew(self, output: bytes) -> None:
        self.output.take(output)

    async def start_headless(self) -> int:
        self._folder = self.host.session.cwd
        child = await Child.start(self.host, self.headless_argv(), piped=True)
        self._connection = connection = AcpConnection(child, self.host.profile.title, self._hear)
        model, mode = self.host.session.model, self.host.session.permission_mode
        try:
            async with asyncio.timeout(START_SECONDS):
                self._can = await connection.greet()
                has = self._offers.read_settings(await self._open_conversation(connection))
                mode = await self.choose_mode(mode, has["mode"])
                await self.configure(model if model != has["model"] else None, None)
        except TimeoutError:
            raise UnavailableError(
                f"{self.host.profile.title} did not answer. Does its command start it in ACP mode?"
                f"\n{connection.child.last_words()}"
            ) from None
        self.host.report(model=model or has["model"], permission_mode=mode)
        self.reporter.end_turn()
        return connection.child.process.pid

    async def wait_headless(self) -> int:
        assert self._connection
        code = await self._connection.child.exited()
        self.jobs.cancel()
        if not (self.host.stopping or self._restarting):
            self.reporter.end_turn(
                f"{self._connection.farewell()}\n\nResume the session to carry on."
            )
        return code

    def exited_to_restart(self) -> bool:
        restarts, self._restarting = self._restarting, False
        return restarts

    def can_sleep(self) -> bool:
        """Of its terminal interface we know too little."""
        return bool(self._connection and self._can.get("loadSession"))

    def hold_reason(self) -> str | None:
        if self._restarting:
            return _MOVING
        # The protocol has no way to add to a turn.
        return self.reporter.hold_reason() or (
            commands.AFTER_THE_TURN if self.reporter.working else None
        )

    async def send(self, text: str, attachments: list[Path]) -> None:
        if self._connection and self._folder != self.host.session.cwd:
            self._restarting = True
            self.jobs.start(self._connection.child.end())
            raise HeldError(_MOVING)
        if typed := commands.command_in(text):
            await _soon(lambda: self._offers.commands is not None)
            commands.check_command(typed, self._commands, self.host.profile.title)
            if commands.asks_usage(typed, self._offers.commands or []):
                commands.check_bare(typed, bool(attachments))
                commands.tell_usage(self.host, text)
                return
        text = naming_files(text, attachments)
        images = []
        for path in attachments if self._can.get("promptCapabilities", {}).get("image") else []:
            if kind := image_type(path):
                data = base64.b64encode(await asyncio.to_thread(path.read_bytes)).decode()
                images.append({"type": "image", "mimeType": kind, "data": data})
        self._begin_turn(text, images)

    async def interrupt(self) -> None:
        if self._connection and self._turn:
            if not self._cancelled:
                self._cancelled = True
                self.jobs.start(self._keep_cancelling(self._turn))
            await self._cancel()

    async def configure(self, model: str | None, permission_mode: str | None) -> None:
        if self._connection is None:
            raise RestartNeededError
        for kind, value in ("mode", permission_mode), ("model", model):
            if value:
                method, params = self._offers.call_to_set(kind, value)
                await self._connection.call(
                    method, sessionId=self.host.session.conversation_id, **params
                )

    async def check_login(self) -> str | None:
        return "asks for no login"  # It has begun a conversation, which it would have refused.

    async def choices(self) -> Choices:
        return Choices(models=self._offers.models, commands=self._commands)

    @property
    def _commands(self) -> list[SlashCommand]:
        """An agent need not report its usage, and then we cannot tell it either."""
        own = self._offers.commands or []
        return commands.with_usage(own) if self.host.session.tokens else own

    async def leave(self, mode: Mode) -> None:
        self.output.stop()
        self.jobs.cancel()
        connection, self._connection, self._turn = self._connection, None, None
        if connection:
            await connection.close()
        self.reporter.clear_turn()

    async def _open_conversation(self, connection: AcpConnection) -> Json:
        session = self.host.session
        where: Json = {"cwd": session.cwd, "mcpServers": []}
        if tools := self.host.tools:
            where["mcpServers"] = [
                {"name": SERVER, "command": tools[0], "args": tools[1:], "env": []}
            ]
        if session.conversation_id and self._can.get("loadSession"):
            self._replay = []
            try:
                loaded = await connection.call(
                    "session/load", sessionId=session.conversation_id, **where
                )
            except InvalidError:
                if self.is_saved():
                    raise
            else:
                self.show_replay(self._replay)
                return loaded
            finally:
                self._replay = None
        elif session.conversation_id and self.is_saved():
            self.host.notice("This agent cannot load a conversation, so it begins a new one.")
        made = await connection.call("session/new", **where)
        self._count_turns(0)
        self._cost = 0
        self.host.report(conversation_id=made["sessionId"])
        return made

    def _count_turns(self, turns: int) -> None:
        self._turns = turns
        self.host.save_memory(AcpMemory(turns))

    def _begin_turn(self, text: str, images: list[Json]) -> None:
        self._turn, self._cancelled = Updates(self.reporter), False
        self._count_turns((self._turns or 0) + 1)
        self.reporter.put_message(text)
        self.reporter.begin_turn()
        prompt = [{"type": "text", "text": text}, *images]
        if self.prompts_carry_instructions and (site := site_text(self.host)) and text[:1] != "/":
            prompt.append({"type": "text", "text": f"<instructions>\n{site}\n</instructions>"})
        self.jobs.start(self._run_turn(prompt))

    async def _run_turn(self, prompt: list[Json]) -> None:
        assert self._connection
        conversation = self.host.session.conversation_id
        try:
            ending = await self._connection.call(
                "session/prompt", sessionId=conversation, prompt=prompt
            )
            self.count_tokens(ending)
            problem = _EARLY_ENDS.get(ending.get("stopReason", ""))
        except UnavailableError:
            return await self._connection.child.end()  # `wait_headless` tells of it.
        except AgentsError as error:
            problem = None if self._cancelled else str(error)
        self._turn = None
        remarks, self._remarks = self._remarks, []
        if remarks and not (self._cancelled or problem):
            self.reporter.clear_turn()
            self._begin_turn("\n\n".join(remarks), [])
        else:
            self.reporter.end_turn(problem)

    async def _cancel(self) -> None:
        assert self._connection
        about = {"sessionId": self.host.session.conversation_id}
        await self._connection.send(method="session/cancel", params=about)
        self.reporter.withdraw_all()

    async def _keep_cancelling(self, turn: Updates) -> None:
        """A cancel gets no answer, and may be lost.

        OpenCode passes it on to its own server, which ignores it if the turn has yet to begin, and
        never gets it if it is just closing that connection.
        """
        await asyncio.sleep(CANCEL_AGAIN_SECONDS)
        while turn is self._turn:
            await self._cancel()
            await asyncio.sleep(CANCEL_AGAIN_SECONDS)

    def _hear(self, message: Json) -> None:
        method, params = str(message["method"]), message.get("params") or {}
        if "id" in message:
            self.jobs.start(self._answer(message["id"], method, params))
            return
        if method == "session/update":
            with suppress(KeyError, TypeError, AttributeError, ValueError):
                return self._take(params["update"])
        self.reporter.skip(method)

    async def _answer(self, request_id: object, method: str, params: Json) -> None:
        assert self._connection
        connection = self._connection
        if method == "session/request_permission":
            with suppress(KeyError, TypeError, AttributeError):
                return await connection.send(id=request_id, result=await self._permit(params))
        self.host.notice(
            f"The agent made a request that the chat cannot show, so it was refused: {method}"
        )
        await connection.refuse(request_id)

    def _take(self, update: Json) -> None:
        kind = update["sessionUpdate"]
        if kind == "available_commands_update":
            self._offers.read_commands(update)
        elif self._replay is not None:
            self._replay.append(update)
        elif kind == "current_mode_update":
            self.host.report(permission_mode=update["currentModeId"])
        elif kind == "config_option_update":
            has, session = self._offers.read_settings(update), self.host.session
            mode = has["mode"] or session.permission_mode
            self.host.report(model=has["model"] or session.model, permission_mode=mode)
        elif kind == "session_info_update" and update.get("title"):
            self.reporter.name(update["title"])
        elif kind == "usage_update":
            usage = with_usage(self.host.session.usage, update)
            self.host.report(tokens=int(update["used"]), usage=usage)
            if usage.cost_usd and self._cost is not None:
                self.host.spend(cost_usd=usage.cost_usd - self._cost)
            self._cost = usage.cost_usd or 0
        elif self._turn and (trouble := self.retry_in(update)):
            self.reporter.retry(trouble)
        elif self._turn and kind != "user_message_chunk":
            self._turn.take(update)
        else:
            self.reporter.skip(kind)

    async def _permit(self, params: Json) -> Json:
        turn, call, options = self._turn, params["toolCall"], params["options"]
        if turn is None:
            return requests.CANCELLED
        turn.take_call(call)
        item = turn.take_call(await self.complete_call(call, turn))
        known, folder = turn.call(call["toolCallId"]), self.host.session.cwd
        card = requests.permission(known, item, options, folder)
        edited = [edit.path for edit in item.view.edits] if item.view else []
        answer = await self.reporter.objection_to(edited)
        if turn is not self._turn or self._cancelled:
            return requests.CANCELLED
        if not (answer := answer or await self.reporter.ask(uuid.uuid4(), *card)):
            return requests.CANCELLED
        if answer.message:
            self._remarks.append(answer.message)  # A reply has no room for words.
        return requests.outcome(options, allowed=answer.decision != "deny")


async def _soon(condition: Callable[[], bool]) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(LATE_SECONDS):
            while not condition():
                await asyncio.sleep(POLL_SECONDS)
