"""The browser tabs that have notebooks open, and the socket by which each takes calls."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, Literal, cast

import msgspec
from jupyter_server.auth.decorator import ws_authenticated
from msgspec import Raw, Struct
from tornado.web import HTTPError

from ...errors import AgentsError, from_status
from ...model import Json
from ...offload import in_thread
from ..base import needs
from ..sockets import Socket
from .drafts import TabDraft
from .recovery import Recovery

# A tab that takes longer than this to say how it stands counts as asleep, until it speaks again.
ANSWER_SECONDS = 3
# A tab refuses a change that reaches it later than this after it said how it stands.
LEASE_SECONDS = 5
TOO_LATE = 408
CLOSED_ON_PURPOSE = 1000, 1001
MAX_FRAME_BYTES = 512 << 20
MAX_MARKED_NOTEBOOKS = 100

Mark = Literal["changed", "replaced", "restored", "clash"]


class Opened(Struct, tag="opened"):
    """All the notebooks that the tab has open, by their paths under the server's root."""

    paths: list[str]


class Saved(Struct, tag="saved"):
    path: str


class Drafted(Struct, tag="draft"):
    path: str
    draft: TabDraft | None


class CellsSeen(Struct, tag="seen"):
    path: str
    cell: str


class Told(Struct, tag="told"):
    """The person has been told of the notebook's overwritten saves."""

    path: str


class Recover(Struct, tag="recover"):
    path: str
    save: str


class TabAnswer(Struct, tag="answer"):
    id: int
    result: Raw = Raw(b"null")
    status: int = 200
    message: str = ""


class Standing(Struct):
    """How a notebook stands in one tab. The times are milliseconds by that tab's clock."""

    unsaved: bool
    collaborative: bool
    focused: float
    now: float


_FRAMES = msgspec.json.Decoder(Opened | Saved | Drafted | CellsSeen | Told | Recover | TabAnswer)


class NoAnswerError(Exception):
    """The tab was closed or fell asleep. It may have done what it was asked before that."""


class TooLateError(Exception):
    """The tab did nothing, because the call's lease had run out."""


class TabSocket(Socket):
    max_message_size = MAX_FRAME_BYTES

    def initialize(self) -> None:
        super().initialize()
        self._tabs = Tabs.of(self.settings)
        self._numbers = count()
        self._waiting: dict[int, asyncio.Future[TabAnswer | None]] = {}
        # The tab's path of each notebook that it has open, by the resolved file.
        self.paths: dict[Path, str] = {}
        self.awake = True
        self.closed = False

    @needs("execute", ws_authenticated)
    async def get(self) -> None:
        self._tabs.sockets.add(self)
        try:
            await super().get()  # until the socket closes
        finally:
            self._leave()

    def on_close(self) -> None:
        """This also comes at the end of the login, after which the tab must get nothing more."""
        super().on_close()
        # A connection that only broke may be that of a sleeping laptop.
        if self.close_code in CLOSED_ON_PURPOSE:
            self._tabs.drop_drafts(lambda _, tab: tab is self)
        self._leave()
        if self.close_code in CLOSED_ON_PURPOSE:
            self._tabs.opened_or_closed(self.paths.values())

    def _leave(self) -> None:
        self.closed = True
        self._tabs.sockets.discard(self)
        for waiting in self._waiting.values():
            if not waiting.done():
                waiting.set_result(None)

    async def relay(self) -> None:
        await asyncio.Event().wait()

    async def on_message(self, message: str | bytes) -> None:
        """Take a frame. A notebook in an answer is passed on without being parsed."""
        if self.refused:
            return
        try:
            frame = await in_thread(_FRAMES.decode, message)
        except msgspec.DecodeError as error:
            await self.send({"type": "error", "message": f"Invalid frame: {error}"})
            return
        self.awake = True
        match frame:
            case Opened():
                known, self.paths = self.paths, await in_thread(self._resolve, frame.paths)
                self._tabs.drop_drafts(
                    lambda file, tab: tab.closed if file in self.paths else tab is self
                )
                self._tabs.opened_or_closed({*known.values()} ^ {*self.paths.values()})
                for file in self.paths:
                    self.tell(file, "opened", marks=self._tabs.marks.get(file, {}))
                for file in self.paths.keys() - known.keys():
                    await self._tabs.overwritten(file, {})
            case Told() | Recover() if recovery := self._tabs.recovery:
                for file in [file for file, path in self.paths.items() if path == frame.path]:
                    if isinstance(frame, Told):
                        await recovery.told(file)
                        continue
                    try:
                        copy = await recovery.copy(file, frame.path, frame.save)
                        self.tell(file, "recovered", copy=copy)
                    except (AgentsError, HTTPError) as error:
                        self.tell(file, "recovered", message=str(error))
            case TabAnswer() if (waiting := self._waiting.get(frame.id)) and not waiting.done():
                waiting.set_result(frame)
            case Saved() | CellsSeen() | Drafted():
                for file in [file for file, path in self.paths.items() if path == frame.path]:
                    if isinstance(frame, CellsSeen):
                        self._tabs.unmark(file, frame.cell)
                    elif isinstance(frame, Drafted):
                        self._tabs.keep_draft(file, self, frame.draft)
                    else:
                        self._tabs.tell(file, "saved")

    def tell(self, file: Path, kind: str, **fields: object) -> None:
        """Send without waiting, since a tab that is asleep may not read."""
        frame = {"type": kind, "path": self.paths.get(file), "file": str(file), **fields}
        if not self.closed:
            self.run(f"send {next(self._numbers)}", self.send(frame))
            self.tasks = {name: task for name, task in self.tasks.items() if not task.done()}

    async def standing(self, file: Path) -> Standing | None:
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                answer = await self._ask(file, "standing")
        except TimeoutError:
            self.awake = False
            return None
        if not answer or answer.status != 200:
            return None
        return msgspec.json.decode(answer.result, type=Standing)

    async def call(self, file: Path, kind: str, standing: Standing, **fields: object) -> Raw:
        """Wait for as long as the tab stays awake. If it does not, the lease is over by then."""
        until = standing.now + LEASE_SECONDS * 1000
        asking = asyncio.create_task(self._ask(file, kind, until=until, **fields))
        try:
            while not (await asyncio.wait([asking], timeout=LEASE_SECONDS))[0]:
                if not await self.standing(file) and not asking.done():
                    raise NoAnswerError
        finally:
            asking.cancel()
        if not (answer := asking.result()):
            raise NoAnswerError
        if answer.status == TOO_LATE:
            raise TooLateError
        if answer.status != 200:
            raise from_status(answer.status, answer.message)
        return answer.result

    async def _ask(self, file: Path, kind: str, **fields: object) -> TabAnswer | None:
        if self.closed:
            return None
        number = next(self._numbers)
        self._waiting[number] = asyncio.get_running_loop().create_future()
        self.tell(file, kind, id=number, **fields)
        try:
            return await self._waiting[number]
        finally:
            del self._waiting[number]

    def _resolve(self, paths: list[str]) -> dict[Path, str]:
        root, found = Path(self.settings["serverapp"].root_dir), {}
        for path in paths:
            with suppress(OSError, RuntimeError, ValueError):
                found[(root / path.lstrip("/")).resolve()] = path
        return found


class Tabs:
    def __init__(self) -> None:
        self.sockets: set[TabSocket] = set()
        # The cells that were changed for the person and that they have not looked at.
        self.marks: dict[Path, dict[str, Mark]] = {}
        self._drafts: dict[Path, tuple[TabSocket, TabDraft]] = {}
        # These come once all extensions are loaded.
        self.recovery: Recovery | None = None
        self.opened_or_closed: Callable[[Iterable[str]], None] = lambda paths: None

    @classmethod
    def of(cls, settings: dict[str, Any]) -> "Tabs":
        return cast(Tabs, settings.setdefault("agents_tabs", cls()))

    def paths(self) -> dict[Path, str]:
        return {file: path for tab in self.sockets for file, path in tab.paths.items()}

    def draft_of(self, file: Path) -> TabDraft | None:
        return self._drafts[file][1] if file in self._drafts else None

    def keep_draft(self, file: Path, tab: TabSocket, draft: TabDraft | None) -> None:
        if draft:
            self._drafts[file] = tab, draft
        else:
            self.drop_drafts(lambda other, owner: other == file and owner is tab)

    def drop_drafts(self, is_stale: Callable[[Path, TabSocket], bool]) -> None:
        self._drafts = {f: kept for f, kept in self._drafts.items() if not is_stale(f, kept[0])}

    async def choose(self, file: Path) -> tuple[TabSocket, Standing] | None:
        """Give the tab that is awake and has unsaved work, or else the one focused last."""
        awake = [tab for tab in self.sockets if file in tab.paths and tab.awake]
        standings = await asyncio.gather(*(tab.standing(file) for tab in awake))
        return max(
            ((tab, standing) for tab, standing in zip(awake, standings, strict=True) if standing),
            key=lambda pair: (pair[1].unsaved, pair[1].focused - pair[1].now),
            default=None,
        )

    def tell(self, file: Path, kind: str, **fields: object) -> None:
        """Tell the tabs that show the notebook."""
        for tab in self.sockets:
            if file in tab.paths:
                tab.tell(file, kind, **fields)

    def mark(self, file: Path, marks: Json) -> None:
        self.marks[file] = known = self.marks.pop(file, {})
        for cell, mark in marks.items():
            # A clash still needs a decision, and any other mark says more than "changed".
            if cell not in known or (mark != "changed" and known[cell] != "clash"):
                known[cell] = mark
        if len(self.marks) > MAX_MARKED_NOTEBOOKS:
            del self.marks[next(iter(self.marks))]
        self.tell(file, "marks", marks=self.marks[file])

    async def overwritten(self, file: Path, marks: Json) -> None:
        """Another program has written the notebook, or a tab has opened it."""
        if marks:
            self.mark(file, marks)
        if self.recovery and file in self.paths():
            self.tell(file, "overwritten", saves=await self.recovery.saves(file))

    def undone(self, file: Path, cells: list[str] | None) -> None:
        marks = self.marks.get(file, {})
        for cell in [*marks] if cells is None else cells:
            if marks.get(cell, "clash") != "clash":
                del marks[cell]
        self.tell(file, "undone", cells=cells)

    def unmark(self, file: Path, cell: str) -> None:
        if self.marks.get(file, {}).pop(cell, None):
            self.tell(file, "marks", marks=self.marks[file])
