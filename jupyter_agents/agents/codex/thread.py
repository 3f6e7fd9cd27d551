"""The thread that the chat shows, kept the same as the one in the terminal interface."""

import asyncio
from contextlib import suppress

from ...model import Item, Json
from ..contract import Context
from ..relay import Relay
from ..served import RefusedError
from . import items
from .arguments import FULL_ACCESS
from .rpc import Rpc

SANDBOXES = {
    "read-only": "readOnly",
    "workspace-write": "workspaceWrite",
    FULL_ACCESS: "dangerFullAccess",
}
HISTORY_ITEMS = 1000
PAGE_ITEMS = 100
SAVE_SECONDS = 5
RETRY_SECONDS = 0.02
_GOALS = ("thread/goal/cleared", "thread/goal/updated")


class Thread:
    """Codex saves a thread with its first turn. Until then it cannot be resumed or listened to."""

    def __init__(self, host: Context, relay: Relay, rpc: Rpc) -> None:
        self.id: str | None = None
        self.turn: str | None = None
        self._host = host
        self._relay = relay
        self._rpc = rpc
        self._subscribed = False
        # Whether each loaded thread of the user's is in a turn. Helpers' threads have None.
        self._active: dict[str, bool | None] = {}

    @property
    def saved(self) -> bool:
        return bool(self.id) and self._host.memory.get("unsaved") != self.id

    async def start(self) -> None:
        session = self._host.session
        started = await self._rpc.call(
            "thread/start",
            model=session.model,
            sandbox=session.permission_mode,
            approvalPolicy=self._host.memory.get("approval"),
            threadSource="user",
        )
        self._take(started["thread"]["id"], saved=False)
        self._subscribed = True
        self._report_settings(started, started["sandbox"])

    async def resume(self, thread_id: str) -> None:
        """Load a saved thread with the session's settings."""
        session, approval = self._host.session, self._host.memory.get("approval")
        model, mode = session.model, session.permission_mode
        resumed = await self._rpc.call("thread/resume", threadId=thread_id, excludeTurns=True)
        self._take(thread_id, saved=True)
        await self._join(resumed)
        # Only if it differs, since a mode says less than the policy that it would replace.
        other_mode = mode if mode != self._host.session.permission_mode else None
        await self.configure(model, other_mode, approval)
        self._host.report(
            model=model or self._host.session.model,
            permission_mode=mode or self._host.session.permission_mode,
        )

    async def configure(self, model: str | None, mode: str | None, approval: object = None) -> None:
        if self.id and (model or mode or approval):
            await self._rpc.call(
                "thread/settings/update",
                threadId=self.id,
                model=model,
                sandboxPolicy=mode and {"type": SANDBOXES[mode]},
                approvalPolicy=approval,
            )

    async def send(self, content: list[Json]) -> None:
        started = await self._rpc.call("turn/start", threadId=self.id, input=content)
        self._begin(started["turn"]["id"])
        with suppress(RefusedError):  # The message has arrived, and we try again at the next event.
            await self._subscribe()

    def forget(self) -> None:
        self.id, self.turn, self._subscribed = None, None, False

    async def hear(self, method: str, params: Json) -> None:
        await self._follow_the_terminal(method, params)
        if self.id is None or params.get("threadId") != self.id:
            return
        match method:
            case "turn/started":
                self._begin(params["turn"]["id"])
            case "turn/completed":
                self._end(params["turn"])
            case "item/started":
                if not self._host.has_item(params["item"]["id"]):
                    self._put(params["item"])
            case "item/completed":
                self._put(params["item"])
            case "item/agentMessage/delta" | "item/plan/delta":
                if not (
                    self._relay.item(params["itemId"]) or self._host.has_item(params["itemId"])
                ):
                    self._relay.put(Item(id=params["itemId"], kind="assistant", text=""))
                self._relay.grow(params["itemId"], params["delta"])
            case "item/reasoning/summaryTextDelta" | "item/commandExecution/outputDelta":
                self._relay.grow(params["itemId"], params["delta"])
            case "turn/plan/updated":
                self._relay.put(items.to_do_list(params))
            case "thread/name/updated" if params.get("threadName"):
                self._relay.name(params["threadName"])
            case "thread/settings/updated":
                settings = params["threadSettings"]
                self._report_settings(settings, settings["sandboxPolicy"])
            case "thread/tokenUsage/updated":
                self._host.report(tokens=params["tokenUsage"]["last"]["totalTokens"])
            case "error" if params["willRetry"]:
                self._relay.begin_turn(params["error"]["message"])
            case "thread/closed":
                self.forget()
            case "thread/status/changed":
                if not self._subscribed and (self.saved or params["status"]["type"] == "active"):
                    await self._subscribe()
            case _:
                self._relay.skip(method)

    async def _follow_the_terminal(self, method: str, params: Json) -> None:
        """Codex does not say which thread its interface shows, but every change leaves a trace."""
        thread_id = params.get("threadId", "")
        if method == "thread/started":
            thread = params["thread"]
            self._active[thread["id"]] = False if _is_the_users(thread) else None
            if _is_the_users(thread) and thread["id"] != self.id:
                await self._move(thread["id"], saved=bool(thread.get("forkedFromId")))
        elif method == "thread/status/changed" and params["status"]["type"] in ("idle", "active"):
            active, loaded = params["status"]["type"] == "active", thread_id in self._active
            if not loaded:
                thread = (await self._rpc.call("thread/read", threadId=thread_id))["thread"]
                self._active[thread_id] = False if _is_the_users(thread) else None
            if (was_active := self._active[thread_id]) is not None:
                self._active[thread_id] = active
                if thread_id != self.id and (not loaded or (active and not was_active)):
                    await self._move(thread_id, saved=True)
        # Whoever resumes a thread that is still loaded has its goal announced to all.
        elif method in _GOALS and thread_id != self.id and self._active.get(thread_id) is False:
            await self._move(thread_id, saved=True)

    async def _move(self, thread_id: str, saved: bool) -> None:
        if self.saved:
            change = "moved to another" if saved else "began a new"
            self._host.notice(f"The terminal {change} conversation.")
        if self._subscribed:
            await self._rpc.call("thread/unsubscribe", threadId=self.id)
        session, is_first = self._host.session, self.id is None
        self._take(thread_id, saved)
        if saved:
            await self._subscribe()
        elif not is_first:
            # It would have the defaults, which may allow more than the session does.
            approval = self._host.memory.get("approval")
            await self.configure(session.model, session.permission_mode, approval)

    def _take(self, thread_id: str, saved: bool) -> None:
        self.forget()
        self.id = thread_id
        self._active.setdefault(thread_id, False)
        self._host.remember(unsaved=None if saved else thread_id)
        self._host.report(conversation_id=thread_id)
        self._relay.end_turn()

    async def _subscribe(self) -> None:
        deadline = asyncio.get_running_loop().time() + SAVE_SECONDS
        while not self._subscribed:
            try:
                resumed = await self._rpc.call("thread/resume", threadId=self.id, excludeTurns=True)
            except RefusedError:
                if asyncio.get_running_loop().time() > deadline:
                    raise
                await asyncio.sleep(RETRY_SECONDS)
            else:
                await self._join(resumed)

    async def _join(self, resumed: Json) -> None:
        """Catch up with a thread whose events now reach us."""
        self._subscribed = True
        self._host.remember(unsaved=None)
        self._report_settings(resumed, resumed["sandbox"])
        # Before the items, so that a turn which has ended has them all.
        turns = await self._rpc.call(
            "thread/turns/list", threadId=self.id, limit=1, itemsView="notLoaded"
        )
        if name := resumed["thread"].get("name"):
            self._relay.name(name)
        for raw in await self._missed_items():
            self._put(raw)
        for turn in turns["data"]:
            if turn["status"] == "inProgress":
                self._begin(turn["id"])
            elif turn["id"] == self.turn:
                self._end(turn)

    async def _missed_items(self) -> list[Json]:
        missed: list[Json] = []
        cursor = None
        while len(missed) < HISTORY_ITEMS:
            page = await self._rpc.call(
                "thread/items/list",
                threadId=self.id,
                cursor=cursor,
                limit=PAGE_ITEMS,
                sortDirection="desc",
            )
            missed += [entry["item"] for entry in page["data"]]
            if not (cursor := page["nextCursor"]) or self._host.has_item(missed[-1]["id"]):
                break
        return missed[::-1]

    def _put(self, raw: Json) -> None:
        if item := items.translate(raw):
            self._relay.put(item)
        else:
            self._relay.skip(f"item {raw['type']}")

    def _begin(self, turn_id: str) -> None:
        self.turn = turn_id
        self._host.remember(unsaved=None)
        self._relay.begin_turn()

    def _end(self, turn: Json) -> None:
        if self.turn in (turn["id"], None):
            self.turn = None
            self._relay.end_turn((turn.get("error") or {}).get("message"))

    def _report_settings(self, settings: Json, sandbox: Json) -> None:
        mode = next((name for name, kind in SANDBOXES.items() if kind == sandbox["type"]), None)
        self._host.remember(approval=settings["approvalPolicy"])
        self._host.report(model=settings["model"], permission_mode=mode)


def _is_the_users(thread: Json) -> bool:
    """Titles and subagents have threads too."""
    helps = thread["ephemeral"] or thread.get("parentThreadId")
    return not helps and thread.get("threadSource") in ("user", None)
