"""Print a session's conversation, or its terminal's history if it has none."""

import json
import math
from argparse import ArgumentParser, Namespace

import msgspec

from ...client.blocking import block
from ...client.turn import LiveTurn
from ...errors import ConflictError, InvalidError
from ...model import MAX_PAGE_ITEMS, Item, Request, Session
from .. import options
from ..face import Face
from ..requests import offer
from ..text import as_json, describe_item


def configure(parser: ArgumentParser) -> None:
    options.add_session(parser)
    add = parser.add_argument
    add("-n", "--last", type=options.count, metavar="N", help="only the last N items or lines")
    add("-f", "--follow", action="store_true", help="go on printing until the session ends")
    add("--full", action="store_true", help="with thinking, and tools' input and output")
    add("--json", action="store_true", help="print each item as a line of JSON")


def execute(args: Namespace, face: Face) -> None:
    session = face.find(args.session)
    if "chat" not in session.capabilities:
        _print_terminal(session, args, face)
        return
    # Begun first, so that nothing falls between the past and what follows.
    turn = LiveTurn(face.client, session.id) if args.follow else None
    printer = _Printer(args, face)
    printer.add(_past(face, session, args.last or math.inf))
    for events in turn.changes(forever=True) if turn else []:
        printer.add([event for event in events if isinstance(event, Item)])
        printer.print(all_of_it=turn is None or _rests(turn, face))
        for request in (event for event in events if isinstance(event, Request)):
            face.note(offer(face.program, session, request))
    printer.print(all_of_it=True)
    if turn and turn.session.state == "interrupted":
        raise ConflictError(f"The session is interrupted. {turn.session.reason or ''}".rstrip())


def _rests(turn: LiveTurn, face: Face) -> bool:
    """A look reads the status before the items, so a turn may have begun in between."""
    if turn.session.status == "working":
        return False
    return turn.ended or block(face.client.get(turn.session.id)).status != "working"


def _past(face: Face, session: Session, count: float) -> list[Item]:
    pages: list[list[Item]] = []
    before = None
    while count and before != 0:
        limit = int(min(count, MAX_PAGE_ITEMS))
        items = block(face.client.conversation(session.id, before=before, limit=limit)).items
        pages.append(items)
        count, before = count - len(items), items[0].index if items else 0
    return [item for items in reversed(pages) for item in items]


class _Printer:
    """A terminal cannot take text back, so the newest item is held while it may grow."""

    def __init__(self, args: Namespace, face: Face) -> None:
        self._args = args
        self._face = face
        self._held: dict[int, Item] = {}
        self._printed: dict[int, int] = {}

    def add(self, items: list[Item]) -> None:
        self._held |= {item.index: item for item in items}

    def print(self, all_of_it: bool) -> None:
        indexes = sorted(self._held)
        if indexes and not all_of_it and self._held[indexes[-1]].kind in ("assistant", "thinking"):
            indexes.pop()
        for index in indexes:
            text = self._format(self._held.pop(index))
            if text and self._printed.get(index) != hash(text):
                self._printed[index] = hash(text)
                self._face.say(text)

    def _format(self, item: Item) -> str:
        if self._args.json:
            return json.dumps(msgspec.to_builtins(item))
        hidden = item.kind == "thinking" and not self._args.full
        return "" if hidden else describe_item(item, self._args.full)


def _print_terminal(session: Session, args: Namespace, face: Face) -> None:
    if args.follow:
        raise InvalidError(
            f"The session has no conversation to follow. Use `{face.program} attach {session.id}`."
        )
    screen = block(face.client.screen(session.id, scrollback=True))
    screen.text = "\n".join(screen.text.rstrip().split("\n")[-(args.last or 0) :])
    face.say(as_json(screen) if args.json else screen.text)
