"""The conversation that the chat shows: the one in which the user spoke last."""

import asyncio
from urllib.parse import quote

from ...model import Json
from ..contract import Context, UndeliveredError
from ..relay import Relay
from . import items
from .api import Api, error_text

HISTORY_MESSAGES = 500
_UNTITLED = "New session - "


class Mirror:
    def __init__(self, host: Context, relay: Relay, api: Api) -> None:
        self.id = ""
        # The model and agent of the last message, with which a terminal interface starts.
        self.last_used: tuple[str, str] | None = None
        # Set while a message of ours is on its way.
        self.arrival: asyncio.Future[None] | None = None
        self._host = host
        self._relay = relay
        self._api = api
        self._users_messages: set[str] = set()
        self._busy = False
        self._error: str | None = None

    @property
    def path(self) -> str:
        return f"/session/{quote(self.id, safe='')}"

    @property
    def is_starting_turn(self) -> bool:
        return self._relay.working and not self._busy

    async def open(self, conversation_id: str) -> None:
        self.id = conversation_id
        self._name(await self._api.get(self.path))
        self._host.report(conversation_id=conversation_id)
        await self.catch_up()

    async def catch_up(self) -> None:
        self._busy = self.id in await self._api.get("/session/status")
        known = len(self._users_messages)
        messages = await self._api.get(f"{self.path}/message?limit={HISTORY_MESSAGES}")
        for message in messages:
            self._note(message["info"])
            for part in message["parts"]:
                # A crash leaves a part as it was when it began; we may have seen more of it.
                if _is_whole(part) or not self._host.has_item(part["id"]):
                    self._put(part)
        # Ours may have arrived while no events reached us, and its turn may be about to start.
        arrived = self.arrival is not None and len(self._users_messages) > known
        if self._busy or (arrived and "completed" not in messages[-1]["info"]["time"]):
            self._relay.begin_turn()
        else:
            self._relay.end_turn()
        if arrived:
            self._settle(None)

    async def hear(self, kind: str, event: Json) -> None:
        about = event.get("sessionID")
        if kind == "message.updated" and about != self.id:
            await self._follow_the_terminal(event["info"])
        if about != self.id:
            return
        match kind:
            case "message.updated":
                is_new = event["info"]["id"] not in self._users_messages
                self._note(event["info"])
                if is_new and event["info"]["role"] == "user":
                    self._report_settings()
            case "message.part.updated":
                self._put(event["part"])
                if self.arrival and event["part"]["messageID"] in self._users_messages:
                    self._relay.begin_turn()
                    self._settle(None)
            case "message.part.delta" if event["field"] == "text":
                self._relay.grow(event["partID"], event["delta"])
            case "session.status":
                self._take_status(event["status"])
            case "session.error" if event["error"]["name"] != "MessageAbortedError":
                self._fail(error_text(event["error"]))
            case "session.updated":
                self._name(event["info"])
            case _:
                self._relay.skip(kind)

    async def _follow_the_terminal(self, message: Json) -> None:
        """Its /new and /sessions tell the server nothing, until a message is sent."""
        if message["role"] != "user" or message["id"] in self._users_messages:
            return
        self._users_messages.add(message["id"])
        if not (await self._api.get(f"/session/{message['sessionID']}")).get("parentID"):
            if self._host.session.last_line:
                self._host.notice("The terminal moved to another conversation.")
            self._relay.end_turn()
            await self.open(message["sessionID"])
            self._report_settings()

    def _note(self, message: Json) -> None:
        if message["role"] == "assistant":
            if tokens := message["tokens"].get("total"):
                self._host.report(tokens=tokens)
        else:
            self._users_messages.add(message["id"])
            self.last_used = "{providerID}/{modelID}".format(**message["model"]), message["agent"]

    def _report_settings(self) -> None:
        if self.last_used:
            self._host.report(model=self.last_used[0], permission_mode=self.last_used[1])

    def _put(self, part: Json) -> None:
        if item := items.translate(part, part["messageID"] in self._users_messages):
            self._relay.put(item)
        else:
            self._relay.skip(f"part {part['type']}")

    def _name(self, conversation: Json) -> None:
        if not conversation["title"].startswith(_UNTITLED):
            self._relay.name(conversation["title"])

    def _take_status(self, status: Json) -> None:
        if status["type"] != "idle":
            self._busy, self._error = True, None
            self._relay.begin_turn(status.get("message"))
        elif self._busy:  # It says so twice, and the next turn may have begun in between.
            self._busy = False
            self._relay.end_turn(self._error)

    def _fail(self, error: str) -> None:
        if self._busy:
            self._error = error
        elif self.arrival:
            self._settle(UndeliveredError(f"OpenCode says: {error}"))
        elif self._relay.working:
            self._relay.end_turn(error)

    def _settle(self, error: Exception | None) -> None:
        arrival, self.arrival = self.arrival, None
        if arrival and not arrival.done():
            arrival.set_exception(error) if error else arrival.set_result(None)


def _is_whole(part: Json) -> bool:
    times = part.get("state", part).get("time")
    return "end" in times if times else part["type"] != "tool"
