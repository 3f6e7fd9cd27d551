"""The adapter's verbs, and the requests that OpenCode makes of its clients."""

import asyncio
import logging
import re
import secrets
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ...errors import AgentsError, ConflictError, InvalidError
from ...model import Json, PastConversation
from ..child import START_SECONDS, Child
from ..contract import Command, Context, RestartNeededError, UndeliveredError
from ..formats import image_type, naming_files, version_of
from ..served import RefusedError, ServedAdapter
from . import history, items
from .api import USER, Api
from .arguments import sort_arguments
from .mcp import mcp_env
from .mirror import Mirror

RECONNECT_SECONDS = 0.1
_ADDRESS = re.compile(r"listening on (http://127\.0\.0\.1:\d+)\s")
_REPLIES = {"allow": "once", "allow_session": "always", "deny": "reject"}

log = logging.getLogger(__name__)


class OpenCodeAdapter(ServedAdapter):
    """What OpenCode calls an agent, such as build or plan, is our permission mode."""

    name = "OpenCode"
    oldest_version = (1, 19)
    capabilities = (
        *("terminal", "remote", "chat", "live", "approvals", "interrupt", "attachments"),
        *("model", "permission_mode", "conversations"),
    )
    permission_modes = ("build", "plan")
    config_variables = ("OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR")
    nesting_markers = ("OPENCODE", "OPENCODE_PID", "OPENCODE_SERVER_PASSWORD")
    install_hint = "Install it with `npm install -g opencode-ai`."

    _api: Api
    _mirror: Mirror

    def __init__(self, host: Context) -> None:
        super().__init__(host)
        self._args, self._server_args, self._tui_args = sort_arguments(host.profile.args)
        self._password = secrets.token_urlsafe()
        self._login = {"OPENCODE_SERVER_USERNAME": USER, "OPENCODE_SERVER_PASSWORD": self._password}
        self._connected = False
        self._listening = asyncio.Event()
        self._aborting = False

    @classmethod
    def default_command(cls, env: Mapping[str, str]) -> list[str]:
        return ["opencode"]

    @classmethod
    def past_conversations(cls, cwd: Path, env: Mapping[str, str]) -> list[PastConversation]:
        return history.past_conversations(cwd, env)

    def server_command(self) -> Command:
        # It picks a port and tells us, so that the password never goes to someone else's.
        where = ["--hostname=127.0.0.1", "--port=0", "--mdns=false"]
        env = self._login | mcp_env(self.host.tools, self.host.env)
        return Command(self.argv("serve", *where, *self._server_args), env)

    async def connect(self, server: Child) -> tuple[int, ...] | None:
        if not (address := _ADDRESS.search(server.printed())):
            return None
        self._api, self._connected = Api(address[1], self._password), True
        self._mirror = Mirror(self.host, self.relay, self._api)
        if not (health := await self._api.get("/global/health")):
            raise RefusedError("It does not say which version it is.")
        return version_of(health["version"])

    async def disconnect(self) -> None:
        if self._connected:
            await self._api.close()

    async def prepare(self) -> None:
        session, args = self.host.session, self._args
        model, agent = session.model or args.model, session.permission_mode or args.agent
        _check_model(model)
        wanted = session.conversation_id or args.session
        if args.latest and not wanted:
            past = await asyncio.to_thread(
                self.past_conversations, Path(session.cwd), self.host.env
            )
            wanted = past[0].id if past else None
        try:
            await self._mirror.open(wanted or (await self._api.post("/session"))["id"])
        except RefusedError as error:
            raise InvalidError(f"The conversation cannot be opened. {error}") from None
        last_model, last_agent = self._mirror.last_used or (None, None)
        self.host.report(model=model or last_model, permission_mode=agent or last_agent)
        async with asyncio.timeout(START_SECONDS):
            await self._listening.wait()
        if args.prompt and not self.host.memory.get("prompted"):
            self.host.remember(prompted=True)
            await self.send(args.prompt, [])

    async def shared_tui(self, prompt: str | None) -> Command:
        session = self.host.session
        chosen = session.model, session.permission_mode
        if prompt:
            await self.send(prompt, [])
        elif any(chosen) and chosen != self._mirror.last_used and not self.relay.working:
            # `attach` has no flags for these. It takes them from the last message, however empty.
            await self._post_message("message", [], noReply=True)
        argv = self.argv("attach", self._api.url, "--session", self._mirror.id, *self._tui_args)
        return Command(argv, self._login)

    def hold_reason(self) -> str | None:
        return "The turn is being interrupted." if self._aborting else super().hold_reason()

    async def send(self, text: str, attachments: list[Path]) -> None:
        parts: list[Json] = [{"type": "text", "text": naming_files(text, attachments)}]
        parts += [
            {"type": "file", "mime": kind, "filename": path.name, "url": path.as_uri()}
            for path in attachments
            if (kind := image_type(path))
        ]
        arrival = self._mirror.arrival = asyncio.get_running_loop().create_future()
        try:
            await self._post_message("prompt_async", parts)
            async with asyncio.timeout(START_SECONDS):
                await arrival
        except TimeoutError:
            raise UndeliveredError("OpenCode did not confirm the message.") from None
        finally:
            self._mirror.arrival = None

    async def interrupt(self) -> None:
        self._aborting = True
        try:
            # One that comes between a message and the start of its turn does nothing.
            while self._mirror.is_starting_turn:
                await asyncio.sleep(RECONNECT_SECONDS)
            await self._api.post(f"{self._mirror.path}/abort")
        finally:
            self._aborting = False

    async def configure(self, model: str | None, permission_mode: str | None) -> None:
        """Each message carries the settings, and the terminal interface has its own."""
        _check_model(model)
        if self.host.session.mode == "local":
            if self.relay.working:
                raise ConflictError("OpenCode's terminal can take new settings when the turn ends.")
            raise RestartNeededError

    async def listen(self) -> None:
        while True:
            async for event in self._api.events():
                try:
                    await self._hear(event["type"], event["properties"])
                except Exception:
                    log.exception("OpenCode's %s could not be taken", event.get("type"))
                    self.relay.skip(str(event.get("type")))
            await asyncio.sleep(RECONNECT_SECONDS)
            try:
                await self._api.get("/global/health")
            except AgentsError:
                return

    async def _hear(self, kind: str, event: Json) -> None:
        match kind:
            case "server.connected":
                if self._listening.is_set():
                    await self._mirror.catch_up()
                self._listening.set()
            case "permission.asked" | "question.asked":
                ask = self._permit if kind == "permission.asked" else self._inquire
                self.spawn(ask(event))
                await asyncio.sleep(0)  # It opens before the next event, which may resolve it.
            case "permission.replied" | "question.replied" | "question.rejected":
                self.relay.withdraw(event["requestID"])
            case _ if kind.endswith(".asked"):
                self.relay.block(f"OpenCode asks what only its terminal can show ({kind}).")
            case _ if kind.endswith((".replied", ".rejected")):
                self.relay.block(None)
            case _:
                await self._mirror.hear(kind, event)

    async def _permit(self, asked: Json) -> None:
        answer = await self.relay.ask(asked["id"], items.permission(asked))
        # The request of an interrupted turn stays in its terminal until it is rejected.
        reply = _REPLIES[answer.decision if answer else "deny"]
        with suppress(AgentsError):  # The terminal was first.
            path = f"/permission/{asked['id']}/reply"
            await self._api.post(path, reply=reply, message=answer and answer.message)

    async def _inquire(self, asked: Json) -> None:
        request, path = items.question(asked), f"/question/{asked['id']}"
        answer = await self.relay.ask(asked["id"], request)
        with suppress(AgentsError):
            if answer and answer.decision != "deny":
                answers = [answer.answers[question.text] for question in request.questions]
                await self._api.post(f"{path}/reply", answers=answers)
            else:
                await self._api.post(f"{path}/reject")

    async def _post_message(self, route: str, parts: list[Json], **fields: object) -> None:
        session = self.host.session
        provider, _, model = (session.model or "").partition("/")
        await self._api.post(
            f"{self._mirror.path}/{route}",
            parts=parts,
            model={"providerID": provider, "modelID": model} if model else None,
            agent=session.permission_mode,
            **fields,
        )


def _check_model(model: str | None) -> None:
    if model and not model.partition("/")[2]:
        raise InvalidError(
            f"OpenCode names a model as PROVIDER/MODEL, not {model!r}."
            " `opencode models` lists them."
        )
