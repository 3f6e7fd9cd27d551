"""Cells, and the ANSI that draws them."""

import re
from collections.abc import Iterable
from itertools import groupby, pairwise
from operator import attrgetter
from typing import NamedTuple
from unicodedata import east_asian_width

DEFAULT_PEN = "\x1b[m\x1b(B\x1b)B\x0f"
END_LINK = "\x1b]8;;\x1b\\"

_FIRST_CHARACTER = re.compile(r"(?:\x1b\[[0-9;:]*m|\x1b\][^\x1b]*\x1b\\)*+(.)", re.DOTALL)


class Cell(NamedTuple):
    # Empty for the second half of a wide character.
    text: str
    # SGR parameters, each after a semicolon.
    style: str = ""
    link: str = ""
    dim: bool = False
    inverse: bool = False


BLANK = Cell(" ")
# The last cell of a row, when a wide character did not fit in it and went to the next row.
SPACER = Cell("\0")


class PaintedRow(NamedTuple):
    # From and to the default style. If the row wraps, this writes up to its end.
    ansi: str
    wraps: bool


def move(x: int, y: int) -> str:
    return f"\x1b[{y + 1};{x + 1}H"


def paint_cells(cells: Iterable[Cell]) -> str:
    parts = []
    for link, linked in groupby(cells, attrgetter("link")):
        if link:
            parts.append(f"\x1b]8;;{link}\x1b\\")
        for style, run in groupby(linked, attrgetter("style")):
            text = "".join([cell.text for cell in run])
            parts.append(f"\x1b[{style[1:]}m{text}\x1b[m" if style else text)
        if link:
            parts.append(END_LINK)
    return "".join(parts)


def paint_row(cells: list[Cell], wraps: bool) -> PaintedRow:
    ansi = paint_cells(cells)
    return PaintedRow(ansi if wraps else ansi.rstrip(" "), wraps)


def paint_rows(rows: Iterable[PaintedRow]) -> str:
    """Rows that wrapped are made to wrap again, so that a viewer copies them as one line."""
    parts = []
    for above, row in pairwise([PaintedRow("", wraps=False), *rows]):
        parts += [_wrap(above.ansi, row.ansi) if above.wraps else "\r\n", row.ansi]
    return "".join(parts[1:]).replace(SPACER.text, "")


def _wrap(above: str, row: str) -> str:
    found = _FIRST_CHARACTER.match(row)
    first = found[1] if found else " "
    fill = " " if above.endswith(SPACER.text) and east_asian_width(first) not in "WF" else ""
    # A row that scrolls into view is filled with the background in use, so wrap without one.
    return fill if row.startswith(first) else f"{fill}{first}\r"
