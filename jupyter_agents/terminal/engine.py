"""What a screen asks of the library that keeps its cells."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple, Self

HISTORY_LINES = 10_000


class Cell(NamedTuple):
    # Empty for the second half of a wide character.
    text: str
    # SGR parameters, each after a semicolon.
    style: str = ""
    link: str = ""
    dim: bool = False
    inverse: bool = False


BLANK = Cell(" ")


class Engine(ABC):
    """It is given whole sequences only, none of them a query."""

    @abstractmethod
    def __init__(self, cols: int, rows: int) -> None: ...

    @abstractmethod
    def write(self, output: bytes) -> None: ...

    @abstractmethod
    def resize(self, cols: int, rows: int) -> None: ...

    @abstractmethod
    def copy(self) -> Self:
        """One with the same state, to try things on. It need not have the history."""

    @abstractmethod
    def checkpoint(self) -> bytes | None: ...

    @property
    @abstractmethod
    def cursor(self) -> tuple[int, int]: ...

    @property
    @abstractmethod
    def wrap_pending(self) -> bool:
        """Whether the cursor is on a character in the last column, with the next due to wrap."""

    @property
    @abstractmethod
    def pen(self) -> str:
        """ANSI that sets the current style and character sets, starting from the defaults."""

    @abstractmethod
    def row(self, y: int) -> list[Cell]: ...

    @abstractmethod
    def text(self, history: bool) -> str:
        """The screen in use. With history, which is the primary screen's, wrapped rows are joined."""

    @abstractmethod
    def paint(self, history: bool) -> bytes:
        """ANSI that draws the screen in use on a blank one, from its top left corner."""

    @abstractmethod
    def primary(self) -> Self:
        """A copy, with the history, that has left the alternate screen."""


def paint_row(cells: list[Cell], wraps: bool, continues: bool) -> str:
    """ANSI for a row, from and to the default style. One that `wraps` is written to its end."""
    end = len(cells)
    while not wraps and end > continues and cells[end - 1] == BLANK:
        end -= 1
    # A row that scrolls into view is filled with the background in use, so wrap without one.
    return (" \r" if continues and cells[0].style else "") + paint_cells(cells[:end])


def paint_cells(cells: Iterable[Cell]) -> str:
    parts = []
    for link, linked in groupby(cells, lambda cell: cell.link):
        if link:
            parts.append(f"\x1b]8;;{link}\x1b\\")
        for style, run in groupby(linked, lambda cell: cell.style):
            text = "".join([cell.text for cell in run])
            parts.append(f"\x1b[{style[1:]}m{text}\x1b[m" if style else text)
        if link:
            parts.append("\x1b]8;;\x1b\\")
    return "".join(parts)
