"""The thread that the chat shows, kept the same as the one in the terminal interface."""

import asyncio
import uuid
from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from ...model import Item, Json
from ..commands import AFTER_THE_TURN
from ..contract import Context, HeldError, RefusedError
from ..jsonrpc import JsonRpc
from ..reporter import OPEN_QUESTION, Reporter
from . import items, usage
from .background import BackgroundWork
from .settings import CodexMemory, ThreadSettings

HISTORY_ITEMS = 1000
PAGE_ITEMS = 100
SAVE_SECONDS = 5
RETRY_SECONDS = 0.02
_GOALS = ("thread/goal/cleared", "thread/goal/updated")


class Thread:
    """Codex saves a thread with its first turn. Until then it cannot be resumed or listened to.

    `ask` is given each question that the model asks without waiting for the answer.
    """

    def __init__(
        self,
        host: Context,
        reporter: Reporter,
        rpc: JsonRpc,
        memory: CodexMemory,
        ask: Callable[[Json], None],
    ) -> None:
        self.id: str | None = None
        self.turn: str | None = None
        # Whether the next message cannot join this turn.
        self.is_closed = False
        self.settings = ThreadSettings(host, rpc, memory)
        self.background = BackgroundWork(host, reporter, rpc)
        self._host = host
        self._reporter = reporter
        self._rpc = rpc
        self._memory = memory
        self._ask = ask
        self._subscribed = False
        self._stop_is_due = False
        self._meter = usage.ThreadMeter(host)
        # Messages that have joined the turn, and that the model has not come to yet.
        self._unread: dict[str, Item] = {}
        # Whether each loaded thread of the user's is in a turn. Helpers' threads have None.
        self._active: dict[str, bool | None] = {}

    @property
    def saved(self) -> bool:
        return bool(self.id) and self._memory.unsaved != self.id

    async def start(self) -> None:
        await self.settings.read()
        started = await self._rpc.call(
            "thread/start", threadSource="user", **self.settings.for_start()
        )
        await self.settings.restore(started["thread"]["id"], True, started)
        self._take(started["thread"]["id"], saved=False)
        self._subscribed = True

    async def resume(self, thread_id: str) -> None:
        """Load a saved thread with the session's settings."""
        await self.settings.read()
        resumed = await self._rpc.call("thread/resume", threadId=thread_id, excludeTurns=True)
        await self.settings.restore(thread_id, True, resumed)
        self._take(thread_id, saved=True)
        await self._join(resumed)

    async def configure(self, mode: str | None = None, **others: str | None) -> None:
        if self.id:
            await self.settings.change(self.id, self._subscribed, mode, **others)

    async def send(self, text: str, images: list[str]) -> None:
        """Begin a turn, or join the one that is running."""
        content: list[Json] = [{"type": "text", "text": text}]
        content += [{"type": "localImage", "path": path} for path in images]
        if self._reporter.working:
            return await self._steer(text, content)
        # The folder changes if it is renamed.
        cwd = self._host.session.cwd
        started = await self._rpc.call("turn/start", threadId=self.id, input=content, cwd=cwd)
        self._reporter.clear(OPEN_QUESTION)
        self._begin(started["turn"]["id"])
        with suppress(RefusedError):  # The message has arrived, and we try again at the next event.
            await self._subscribe()

    async def compact(self) -> None:
        await self._rpc.call("thread/compact/start", threadId=self.id)
        self.is_closed = True
        self._reporter.begin_turn()

    async def interrupt(self) -> None:
        self._reporter.clear(OPEN_QUESTION)
        await self.background.stop_subagents()
        self._stop_is_due = self._reporter.working
        await self._stop_turn()
        self._reporter.report()

    async def _stop_turn(self) -> None:
        """Codex refuses if the turn has just ended, and also until it has told of its start."""
        if self.turn:
            with suppress(RefusedError):
                await self._rpc.call("turn/interrupt", threadId=self.id, turnId=self.turn)
                self._stop_is_due = False

    async def leave(self) -> None:
        """Stop listening to the thread, which the server then unloads."""
        if self._subscribed:
            await self._rpc.call("thread/unsubscribe", threadId=self.id)
        self.forget()

    def forget(self) -> None:
        self.id, self.turn, self.is_closed, self._subscribed = None, None, False, False
        self._stop_is_due = False

    async def hear(self, method: str, params: Json) -> None:
        await self._follow_the_terminal(method, params)
        if method == "thread/tokenUsage/updated":
            is_news = params["threadId"] != self.id or params["turnId"] == self.turn
            self._meter.take(params["threadId"], params["tokenUsage"], is_news)
        if self.id is None or params.get("threadId") != self.id:
            return self.background.hear(params.get("threadId", ""), method, params)
        match method:
            case "turn/started":
                self._begin(params["turn"]["id"])
                if self._stop_is_due:
                    await self._stop_turn()
            case "turn/completed":
                with suppress(RefusedError):
                    await self.background.adopt_commands(self.id)
                self._end(params["turn"])
            case "item/started":
                if not self._host.has_item(params["item"]["id"]):
                    self._put(params["item"])
            case "item/completed":
                self._put(params["item"])
            case "item/agentMessage/delta" | "item/plan/delta":
                if not (
                    self._reporter.item(params["itemId"]) or self._host.has_item(params["itemId"])
                ):
                    self._reporter.put(Item(id=params["itemId"], kind="assistant", text=""))
                self._reporter.grow(params["itemId"], params["delta"])
            case "item/reasoning/summaryTextDelta" | "item/commandExecution/outputDelta":
                self._reporter.grow(params["itemId"], params["delta"])
            case "turn/plan/updated":
                self._reporter.put(items.to_do_list(params))
            case "thread/name/updated" if params.get("threadName"):
                self._reporter.name(params["threadName"])
            case "thread/settings/updated":
                self.settings.hear(params["threadSettings"])
            case "thread/tokenUsage/updated":
                told = params["tokenUsage"]
                used = usage.with_tokens(self._host.session.usage, told)
                self._host.report(tokens=told["last"]["totalTokens"], usage=used)
            case "error" if params["willRetry"]:
                error = params["error"]
                details = filter(None, [error["message"], error.get("additionalDetails")])
                self._reporter.retry(" ".join(details))
            case "warning":
                self._warn(params["message"])
            case "mcpServer/startupStatus/updated" if params["status"] == "failed":
                self._warn(params["error"] or f"The MCP server {params['name']} did not start.")
            case "thread/closed":
                self.forget()
            case "thread/status/changed":
                if not self._subscribed and (self.saved or params["status"]["type"] == "active"):
                    await self._subscribe()
            case _:
                self._reporter.skip(method)

    async def _steer(self, text: str, content: list[Json]) -> None:
        item = Item(id=items.STEERED + uuid.uuid4().hex, kind="user", text=text)
        try:
            await self._rpc.call(
                "turn/steer",
                threadId=self.id,
                expectedTurnId=self.turn,
                clientUserMessageId=item.id,
                input=content,
            )
        except RefusedError:  # The turn has just ended, or is a review or a compaction.
            self.is_closed = True
            raise HeldError(AFTER_THE_TURN) from None
        self._unread[item.id] = item
        self._reporter.put(item)
        self._reporter.clear(OPEN_QUESTION)
        self._reporter.report()

    async def _follow_the_terminal(self, method: str, params: Json) -> None:
        """Codex does not say which thread its interface shows, but every change leaves a trace."""
        thread_id = params.get("threadId", "")
        if method == "thread/started":
            thread = params["thread"]
            self._meet(thread)
            if _is_the_users(thread) and thread["id"] != self.id:
                await self._move(thread["id"], saved=bool(thread.get("forkedFromId")))
        elif method == "thread/status/changed" and params["status"]["type"] in ("idle", "active"):
            active, loaded = params["status"]["type"] == "active", thread_id in self._active
            if not loaded:
                self._meet((await self._rpc.call("thread/read", threadId=thread_id))["thread"])
            if (was_active := self._active[thread_id]) is not None:
                self._active[thread_id] = active
                if thread_id != self.id and (not loaded or (active and not was_active)):
                    await self._move(thread_id, saved=True)
        # Whoever resumes a thread that is still loaded has its goal announced to all.
        elif method in _GOALS and thread_id != self.id and self._active.get(thread_id) is False:
            await self._move(thread_id, saved=True)

    def _meet(self, thread: Json) -> None:
        self._active[thread["id"]] = False if _is_the_users(thread) else None
        if thread.get("parentThreadId"):
            self.background.meet(thread)

    async def _move(self, thread_id: str, saved: bool) -> None:
        # This comes first, since the interface's defaults may allow more than the session does.
        await self.settings.read()
        await self.settings.restore(thread_id, listening=False)
        if self.saved:
            change = "moved to another" if saved else "began a new"
            self._host.notice(f"The terminal {change} conversation.", "divider")
        await self.leave()
        self._take(thread_id, saved)
        if saved:
            await self._subscribe()

    def _take(self, thread_id: str, saved: bool) -> None:
        self.forget()
        self.id = thread_id
        if not saved:
            self._meter.begin(thread_id)
        self._active.setdefault(thread_id, False)
        self._set_unsaved(None if saved else thread_id)
        self._host.report(conversation_id=thread_id)
        self._reporter.clear(OPEN_QUESTION)
        self._reporter.end_turn()

    def _set_unsaved(self, thread_id: str | None) -> None:
        self._memory.unsaved = thread_id
        self._host.save_memory(self._memory)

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
                self.settings.take(resumed, resumed["sandbox"])
                await self._join(resumed)

    async def _join(self, resumed: Json) -> None:
        """Catch up with a thread whose events now reach us."""
        self._subscribed = True
        self._set_unsaved(None)
        # Before the items, so that a turn which has ended has them all.
        turns = await self._rpc.call(
            "thread/turns/list", threadId=self.id, limit=1, itemsView="notLoaded"
        )
        if name := resumed["thread"].get("name"):
            self._reporter.name(name)
        for turn in turns["data"]:
            if turn["status"] == "inProgress":
                self._begin(turn["id"])
        for raw in await self._missed_items():
            self._put(raw)
        for turn in turns["data"]:
            if turn["status"] != "inProgress" and turn["id"] == self.turn:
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
        if not (item := items.translate(raw)):
            return self._reporter.skip(f"item {raw['type']}")
        is_new = not self._host.has_item(item.id)
        self._unread.pop(item.id, None)
        self._reporter.put(item)
        self.background.note(raw)
        if is_new and item.kind == "user":  # It answers a question, as in the terminal.
            self._reporter.clear(OPEN_QUESTION)
            self._reporter.report()
        elif is_new and raw.get("questions") and self._reporter.working:
            self._ask(raw)

    def _warn(self, text: str) -> None:
        """Codex repeats its warnings, and the chat shows each once."""
        name = f"warning-{uuid.uuid5(uuid.NAMESPACE_OID, text).hex}"
        self._host.put(Item(id=name, kind="notice", text=f"Codex warns: {text}"))

    def _begin(self, turn_id: str) -> None:
        self.turn = turn_id
        self._set_unsaved(None)
        self._reporter.begin_turn()

    def _end(self, turn: Json) -> None:
        if self.turn in (turn["id"], None):
            self.turn, self.is_closed, self._stop_is_due = None, False, False
            while self._unread:
                self._reporter.put(replace(self._unread.popitem()[1], mark="unread"))
            self._reporter.end_turn((turn.get("error") or {}).get("message"))


def _is_the_users(thread: Json) -> bool:
    """Titles and subagents have threads too."""
    helps = thread["ephemeral"] or thread.get("parentThreadId")
    return not helps and thread.get("threadSource") in ("user", None)
