"""What the rest of the package may ask of a screen engine."""

from abc import ABC, abstractmethod
from typing import NamedTuple

HISTORY_LINES = 10_000


class Fed(NamedTuple):
    """What came of some output."""

    # For viewers: the output without its queries, so that no viewer answers one.
    shown: bytes
    # For the program: the answers to those queries.
    reply: bytes


class Cell(NamedTuple):
    text: str
    dim: bool
    inverse: bool


class Screen(ABC):
    """The authoritative state of one terminal."""

    cols: int
    rows: int

    @abstractmethod
    def feed(self, data: bytes) -> Fed:
        """Take a program's output, cut anywhere. Never raises, whatever the bytes."""

    @abstractmethod
    def resize(self, cols: int, rows: int) -> None: ...

    @abstractmethod
    def snapshot(self, history: bool = True) -> bytes:
        """ANSI that rebuilds this state in a reset terminal; later `shown` bytes continue it."""

    @abstractmethod
    def text(self, history: bool = False) -> str:
        """The screen as plain text, a line per row, after the history if that is asked for."""

    @abstractmethod
    def row(self, y: int) -> list[Cell]:
        """The cells of a row on the screen, one per column."""

    @property
    @abstractmethod
    def cursor(self) -> tuple[int, int]:
        """Column and row, from 0."""

    @property
    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def mode(self, number: int) -> bool:
        """Whether a DEC private mode is set."""

    @abstractmethod
    def set_theme(self, foreground: str, background: str) -> None:
        """The colours, as `#rrggbb`, with which colour queries are answered."""

    @abstractmethod
    def handover(self) -> bytes:
        """Output that readies this terminal for another program, to be fed like any other.

        It ends a half-received sequence, turns the last program's modes off, and leaves the cursor
        on a fresh line under what that program showed.
        """

    @abstractmethod
    def clear_history(self) -> None:
        """Erase the history, the title and all text on both screens. Modes stay."""

    @abstractmethod
    def checkpoint(self) -> bytes | None:
        """The exact state in the engine's own format, if it has one."""
