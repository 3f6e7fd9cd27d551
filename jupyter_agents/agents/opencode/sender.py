"""Gives OpenCode a message, or has it carry out a command."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...errors import AgentsError
from ...model import Json, SlashCommand
from .. import commands
from ..child import START_SECONDS
from ..commands import Typed
from ..contract import Context, HeldError, UndeliveredError
from ..formats import image_type, naming_files
from ..jobs import Jobs
from ..reporter import Reporter
from .api import OpenCodeApi
from .reader import ConversationReader
from .screen import shows_draft

NAME = "OpenCode"
REPEAT_SECONDS = 0.5
_BUILT_IN = [commands.COMPACT, commands.NEW, commands.CLEAR]


class MessageSender:
    def __init__(
        self,
        host: Context,
        reporter: Reporter,
        api: OpenCodeApi,
        reader: ConversationReader,
        jobs: Jobs,
    ) -> None:
        self._host = host
        self._reporter = reporter
        self._api = api
        self._reader = reader
        self._jobs = jobs
        self._command_waits = False

    def command_waits(self) -> bool:
        """Whether a command was turned away until the end of this turn."""
        self._command_waits &= self._reporter.working
        return self._command_waits

    async def send(self, text: str, attachments: list[Path]) -> None:
        images: list[Json] = [
            {"type": "file", "mime": kind, "filename": path.name, "url": path.as_uri()}
            for path in attachments
            if (kind := image_type(path))
        ]
        if typed := commands.command_in(text):
            return await self._carry_out(typed, attachments, images)
        parts = [{"type": "text", "text": naming_files(text, attachments)}, *images]
        await self._deliver(self.post_message("prompt_async", parts))

    async def commands(self) -> list[SlashCommand]:
        return commands.with_usage(await self._own_commands())

    async def _own_commands(self) -> list[SlashCommand]:
        own = await self._api.get("/command")
        listed = (SlashCommand(name=c["name"], description=c.get("description") or "") for c in own)
        return [*_BUILT_IN, *listed]

    async def _carry_out(self, typed: Typed, attachments: list[Path], images: list[Json]) -> None:
        own = await self._own_commands()
        commands.check_command(typed, commands.with_usage(own), NAME)
        if commands.asks_usage(typed, own):
            commands.check_bare(typed, bool(attachments))
            return commands.tell_usage(self._host, f"/{typed.name}")
        if self._reporter.working:
            self._command_waits = True
            raise HeldError(commands.AFTER_THE_TURN)
        session, path = self._host.session, self._reader.path
        if typed.name not in (command.name for command in _BUILT_IN):
            call = self._api.post(
                f"{path}/command",
                command=typed.name,
                arguments=naming_files(typed.arguments, attachments),
                parts=images,
                model=session.model,
                agent=session.permission_mode,
                variant=session.effort,
            )
            self._reader.typed = f"/{typed.name} {typed.arguments}".strip()
            return await self._deliver(call)
        commands.check_bare(typed, bool(attachments))
        if typed.name == "compact" and not (session.model and self._reader.last_used):
            raise UndeliveredError("There is nothing to compact yet.")
        self._reporter.put_message(f"/{typed.name}")
        if typed.name == "compact":
            await self._deliver(self._api.post(f"{path}/summarize", **_model_ids(session.model)))
        else:
            await self._begin_anew()

    async def _begin_anew(self) -> None:
        await self._reader.open((await self._api.post("/session"))["id"])
        self._reader.last_used = None
        self._host.notice(commands.NEW_CONVERSATION, "divider")
        self._host.report(tokens=None)
        self._jobs.start(self._lead_terminal())

    async def _lead_terminal(self) -> None:
        """A terminal that is still starting hears nothing, so it is told until it has its box."""
        is_drawn = False
        with suppress(AgentsError):
            while self._host.session.mode == "local" and not is_drawn:
                is_drawn = shows_draft(self._host.screen.text()) is not None
                await self._api.post("/tui/select-session", sessionID=self._reader.id)
                await asyncio.sleep(REPEAT_SECONDS)

    async def _deliver(self, call: Coroutine[Any, Any, object]) -> None:
        """Return once the call's message is stored. The call may last as long as the turn."""

        async def make_call() -> None:
            try:
                await call
            except AgentsError as error:
                if not arrival.done():
                    self._reader.settle(error)

        arrival = self._reader.arrival = asyncio.get_running_loop().create_future()
        self._jobs.start(make_call())
        try:
            async with asyncio.timeout(START_SECONDS):
                await arrival
        except TimeoutError:
            raise UndeliveredError("OpenCode did not confirm the message.") from None
        finally:
            self._reader.arrival = self._reader.typed = None

    async def post_message(self, route: str, parts: list[Json], **fields: object) -> None:
        session = self._host.session
        await self._api.post(
            f"{self._reader.path}/{route}",
            parts=parts,
            model=_model_ids(session.model) or None,
            agent=session.permission_mode,
            variant=session.effort,
            **fields,
        )


def _model_ids(name: str | None) -> Json:
    provider, _, model = (name or "").partition("/")
    return {"providerID": provider, "modelID": model} if model else {}
