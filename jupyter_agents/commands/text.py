"""Sessions, items and requests as plain text."""

import json
import re
import textwrap
import unicodedata
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from ..model import Item, Request, Session

# Enough of a request's id to tell it from any other of its session, now or later.
REQUEST_ID_LENGTH = 8
# What a terminal would obey, what would turn the text around, and what cannot be encoded.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_UNITS = (("d", 86400), ("h", 3600), ("min", 60))


def inert(text: str) -> str:
    """Text with its control characters spelled out."""
    return _ACTIVE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str, limit: int = 100) -> str:
    line = inert(" ".join(text[: limit * 10].split()))
    return line if len(line) <= limit else line[: limit - 1] + "…"


def as_json(value: object) -> str:
    return json.dumps(msgspec.to_builtins(value), indent=2)


def table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    lines = (
        "  ".join(
            cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)
        )
        for row in rows
    )
    return "\n".join(line.rstrip() for line in lines)


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def session_table(sessions: Sequence[Session]) -> str:
    rows = [
        (s.id, one_line(s.agent), condition(s), _age(s), one_line(s.title, 40), _folder(s))
        for s in sessions
    ]
    return table([("ID", "AGENT", "STATE", "ACTIVE", "TITLE", "FOLDER"), *rows])


def condition(session: Session) -> str:
    if session.state == "running":
        return session.status
    return session.state if session.exit_code is None else f"{session.state} ({session.exit_code})"


def _age(session: Session) -> str:
    seconds = (datetime.now(UTC) - datetime.fromisoformat(session.last_activity)).total_seconds()
    return next((f"{seconds // n:.0f} {unit} ago" for unit, n in _UNITS if seconds >= n), "now")


def _folder(session: Session) -> str:
    folder = Path(session.cwd)
    at_home = folder.is_relative_to(Path.home())
    return one_line(str("~" / folder.relative_to(Path.home())) if at_home else session.cwd, 200)


def indented(text: str) -> str:
    return textwrap.indent(text, "  ")


def tool_line(item: Item) -> str:
    detail = (item.view and item.view.command) or item.text
    return one_line(f"{item.tool}: {detail}" if detail and detail != item.tool else item.tool or "")


def describe_item(item: Item, full: bool = False) -> str:
    """The body is indented, so that no text can pass for another item's heading."""
    if item.kind != "tool":
        return f"{item.kind}:\n{indented(item.text.strip())}"
    heading = f"tool {tool_line(item)} ({item.state or 'done'})"
    if not full:
        return heading
    details = json.dumps(item.input, ensure_ascii=False), (item.output or "").rstrip()
    return "\n".join([heading, *map(indented, filter(None, details))])


def describe_request(request: Request) -> str:
    """All that the agent asks for: a person decides by this, so nothing is cut."""
    heading = f"Request {request.id[:REQUEST_ID_LENGTH]} ({one_line(request.tool)}):"
    lines = []
    for question in request.questions:
        lines.append(question.text + (" (several may apply)" if question.multiple else ""))
        for number, option in enumerate(question.options, 1):
            lines.append(f"  {number}. {option.label}: {option.description}".rstrip(": "))
    if not request.questions:
        for name, value in request.input.items():
            shown = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            lines.append(f"{name}:\n{indented(shown)}" if "\n" in shown else f"{name}: {shown}")
    return "\n".join([heading, *map(indented, lines)])
