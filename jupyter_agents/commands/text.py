"""Sessions and items as plain text."""

import json
import re
import textwrap
import unicodedata
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from ..model import Item, Limit, Session
from ..notebook.tool_names import plain_name

# What a terminal would obey, what would turn the text around, and what cannot be encoded.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# What Python calls printable, though a font may draw it as nothing or as a blank.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\U000e0100-\U000e01ef]"
)
_UNUSUAL = re.compile("[^\t\n -~]")
_UNITS = (("d", 86400), ("h", 3600), ("min", 60))


def inert(text: str) -> str:
    """Text with its control characters spelled out."""
    return _ACTIVE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def revealed(text: str) -> str:
    """Text with every character spelled out that could hide or disguise a part of it."""

    def spell(found: re.Match[str]) -> str:
        seen = found[0].isprintable() and not _BLANK.match(found[0])
        return found[0] if seen else ascii(found[0])[1:-1]

    return _UNUSUAL.sub(spell, text)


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
    """A column that no session has a value for is left out."""
    columns: dict[str, Callable[[Session], str]] = {
        "ID": lambda session: session.id,
        "AGENT": lambda session: one_line(session.agent),
        "STATE": condition,
        "ACTIVE": lambda session: age(session.last_activity),
        "PINNED": lambda session: "yes" if session.pinned else "",
        "SANDBOX": lambda session: "yes" if session.sandbox else "",
        "CONTEXT": _context,
        "COST": _cost,
        "TITLE": lambda session: one_line(session.title, 40),
        "NOTEBOOK": lambda session: one_line(Path(session.notebook or "").name, 40),
        "FOLDER": lambda session: short_folder(session.cwd),
    }
    filled = ([name, *map(cell, sessions)] for name, cell in columns.items())
    return table([*zip(*(column for column in filled if any(column[1:])), strict=True)])


def usage_rows(session: Session) -> list[tuple[str, str]]:
    """Only the figures that the agent has reported."""
    usage = session.usage
    counts = {
        "context_window": usage.context_window,
        "input_tokens": usage.input_tokens,
        "output_tokens": usage.output_tokens,
    }
    rows = [("context", _context(session)), ("cost", _cost(session))]
    rows += [(name, f"{count:,}") for name, count in counts.items() if count is not None]
    rows += [("limit", _limit(limit)) for limit in usage.limits]
    return [row for row in rows if row[1]]


def _context(session: Session) -> str:
    window = session.usage.context_window
    if not (session.tokens and window):
        return ""
    percent = 100 * session.tokens // window
    return f"{percent}%" if percent else "<1%"


def _cost(session: Session) -> str:
    return dollars(session.usage.cost_usd)


def dollars(cost: float | None) -> str:
    return "" if cost is None else "<$0.01" if 0 < cost < 0.005 else f"${cost:,.2f}"


def _limit(limit: Limit) -> str:
    used = "" if limit.used_percent is None else f", {limit.used_percent:.0f}% used"
    return one_line(limit.name + used + (f", resets at {limit.resets}" if limit.resets else ""))


def out_of_reach(session: Session) -> str | None:
    """Say why a session that has not ended cannot be talked to."""
    is_cut_off = session.state == "unreachable" or session.cause == "host_silent"
    return session.reason if is_cut_off else None


def condition(session: Session) -> str:
    if session.state == "running" and session.cause == "host_silent":
        return "not answering"
    if session.state == "running" and session.status == "idle" and session.waiting_for:
        waits = f"waiting for {', '.join(session.waiting_for)}"
        return one_line("asleep, " * session.asleep + waits, 40)
    if session.status == "idle" and session.left_running and not session.reason:
        return "running code"
    if session.asleep and not session.reason:
        return "asleep"
    if session.state == "running":
        return "turn failed" if session.status == "idle" and session.reason else session.status
    return session.state if session.exit_code is None else f"{session.state} ({session.exit_code})"


def age(time: str) -> str:
    seconds = (datetime.now(UTC) - datetime.fromisoformat(time)).total_seconds()
    return next((f"{seconds // n:.0f} {unit} ago" for unit, n in _UNITS if seconds >= n), "now")


def short_folder(path: str) -> str:
    folder = Path(path)
    at_home = folder.is_relative_to(Path.home())
    return one_line(str("~" / folder.relative_to(Path.home())) if at_home else path, 200)


def indented(text: str) -> str:
    return textwrap.indent(text, "  ")


def tool_line(item: Item) -> str:
    detail = (item.view and item.view.command) or item.text
    name = plain_name(item.tool or "")
    return one_line(f"{name}: {detail}" if detail and detail != item.tool else name)


def describe_item(item: Item, full: bool = False) -> str:
    """The body is indented, so that no text can pass for another item's heading."""
    if item.kind != "tool":
        return f"{item.kind}:\n{indented(item.text.strip())}"
    heading = f"tool {tool_line(item)} ({item.state or 'done'})"
    if not full:
        return heading
    details = json.dumps(item.input, ensure_ascii=False), (item.output or "").rstrip()
    return "\n".join([heading, *map(indented, filter(None, details))])
