"""The authoritative state of one terminal.

The engine and the viewers are given the same output, and only the part of it that the pane
understands. So they stay alike, and no viewer is ever asked a question.
"""

import re
from typing import NamedTuple

from msgspec import Struct, msgpack

from .engine import HISTORY_LINES, Cell, Engine, paint_row
from .queries import Theme, answer, colour_report, parse_colour
from .sequences import Csi, Dcs, Escape, Osc, Piece, Splitter
from .settings import ANSI_MODES, KEYPAD, MODES, ORIGIN, Settings
from .snapshot import DEFAULT_PEN, move, snapshot

__all__ = ["HISTORY_LINES", "RESET_MODES", "Cell", "Checkpoint", "Fed", "Screen"]

MAX_TITLE_CHARS = 1024
MAX_LINK_BYTES = 2000
_SAVED_TITLES = 10
_CLIPBOARD_COPY = re.compile(r"[a-z0-9]*;[A-Za-z0-9+/=]*")
_PALETTE_INDEXES = frozenset(map(str, range(256)))
_PLAIN_CSI = frozenset([*"@ABCDEFGHIJKLMPSTXZ`abdefgsu", "?J", "?K"])

_MODES_OFF = (
    "\x1b[?1;9;12;45;66;1000;1002;1003;1004;1006;1016;2004;2026l\x1b[?7;25h\x1b[4;20l\x1b>"
    f"\x1b[0 q\x1b]8;;\x1b\\{DEFAULT_PEN}"
)
# Gives a real terminal back, whatever state it was left in. The cursor stays where it is on the
# primary screen: it is saved first because leaving the alternate screen restores it, even in a
# terminal that was not on that screen.
RESET_MODES = f"\x18\x1b7\x1b[?1049l\x1b7\x1b[?6l\x1b[r\x1b8{_MODES_OFF}".encode()


class Fed(NamedTuple):
    """What came of some output."""

    # For viewers: the output without its queries, so that no viewer answers one.
    shown: bytes
    # For the program: the answers to those queries.
    reply: bytes


class Checkpoint(Struct):
    cols: int
    rows: int
    settings: Settings
    unfinished: bytes
    engine: bytes


class Screen:
    def __init__(
        self,
        engine: Engine,
        cols: int,
        rows: int,
        settings: Settings | None = None,
        unfinished: bytes = b"",
    ) -> None:
        self.cols = cols
        self.rows = rows
        self._engine = engine
        self._settings = settings or Settings()
        self._splitter = Splitter(unfinished)
        self._theme = Theme()
        self._unwritten: list[str] = []
        self._shown: list[bytes] = []
        self._replies: list[str] = []

    def feed(self, data: bytes) -> Fed:
        """Take a program's output, cut anywhere. Never raises, whatever the bytes."""
        for piece in self._splitter.split(data):
            passed = piece if isinstance(piece, str) else self._take(piece)
            self._unwritten.append(passed)
        self._write()
        fed = Fed(b"".join(self._shown), "".join(self._replies).encode())
        self._shown.clear()
        self._replies.clear()
        return fed

    def resize(self, cols: int, rows: int) -> None:
        if (cols, rows) != (self.cols, self.rows):
            self._engine.resize(cols, rows)
            self.cols, self.rows = cols, rows
            self._settings.region = None

    def snapshot(self, history: bool = True) -> bytes:
        """ANSI that rebuilds this state in a reset terminal; later `shown` bytes continue it."""
        return snapshot(self._engine, self._settings, history)

    @property
    def unfinished(self) -> bytes:
        """A half-received sequence or character, which is shown only once it is whole.

        To continue a snapshot with the program's raw output, put this between the two.
        """
        return bytes(self._splitter.unfinished)

    def text(self, history: bool = False) -> str:
        """The screen as plain text, a line per row. With history, wrapped rows are joined."""
        if history and self._settings.alternate:
            beneath = self._engine.primary().text(True).rstrip("\n")
            return (f"{beneath}\n" if beneath else "") + self._engine.text(False)
        return self._engine.text(history)

    def row(self, y: int) -> list[Cell]:
        """The cells of a row on the screen, one per column."""
        return self._engine.row(y)

    @property
    def cursor(self) -> tuple[int, int]:
        """Column and row, from 0."""
        return self._engine.cursor

    @property
    def title(self) -> str:
        return self._settings.title

    def mode(self, number: int) -> bool:
        """Whether a DEC private mode is set."""
        return number in self._settings.modes

    def set_theme(self, foreground: str, background: str) -> None:
        """The colours, as `#rrggbb`, with which colour queries are answered."""
        self._theme = Theme(foreground, background)

    def handover(self) -> bytes:
        """Output that readies this terminal for another program, to be fed like any other.

        It ends a half-received sequence, turns the last program's modes off, and leaves the cursor
        on a fresh line under what that program showed.
        """
        settings = self._settings
        primary = self._engine.primary() if settings.alternate else self._engine
        ansi = "\x18\x1b[?1049l" if settings.alternate else "\x18"
        ansi += f"\x1b[?6l\x1b[r{_MODES_OFF}\x1b]2;\x07"
        if settings.colours:
            ansi += "".join(str(Osc(code, "")) for code in ("104", "110", "111", "112"))
        used = _rows_used(primary)
        ansi += move(0, used - 1) + "\r\n" if used else move(0, 0)
        if settings.alternate:
            for y in range(_rows_used(self._engine)):
                ansi += paint_row(self.row(y), wraps=False, continues=False) + "\r\n"
        return ansi.encode()

    def clear_history(self) -> None:
        """Erase the history, the title and all text on both screens. Modes stay."""
        self._splitter.discard_string()
        self._settings.title = self._settings.link = ""
        self._settings.saved_titles.clear()
        state = snapshot(self._engine, self._settings, history=False, cells=False)
        self._engine = type(self._engine)(self.cols, self.rows)
        self._engine.write(state)

    def checkpoint(self) -> bytes | None:
        """The exact state, if the engine has a format for its part."""
        if (cells := self._engine.checkpoint()) is None:
            return None
        state = Checkpoint(self.cols, self.rows, self._settings, self.unfinished, cells)
        return msgpack.encode(state)

    def _write(self) -> None:
        if output := "".join(self._unwritten).encode():
            self._engine.write(output)
            self._shown.append(output)
        self._unwritten.clear()

    def _take(self, sequence: Piece) -> str:
        """Note or answer a sequence, and give what the engine and the viewers get in its place."""
        settings = self._settings
        match sequence:
            case Osc():
                return self._take_string(sequence)
            case Csi("?h" | "?l" as name, numbers):
                known = [mode for mode in numbers if mode in MODES]
                for mode in known:
                    settings.set_mode(mode, name == "?h")
                return "".join(f"\x1b[?{mode}{name[1]}" for mode in known)
            case Csi("h" | "l" as name, numbers):
                modes = ANSI_MODES.intersection(numbers)
                settings.ansi_modes = settings.ansi_modes - modes | (
                    modes if name == "h" else set()
                )
                return "".join(f"\x1b[{mode}{name}" for mode in sorted(modes))
            case Csi(name, numbers) if name in _PLAIN_CSI:
                return (
                    f"\x1b[{name}"
                    if name in "su"
                    else str(Csi(name, numbers[: 1 + (name in "Hf")]))
                )
            case Csi("r", numbers):
                top, bottom = [*numbers, 0][:2]
                top, bottom = top or 1, min(bottom or self.rows, self.rows)
                if top < bottom:
                    settings.region = None if (top, bottom) == (1, self.rows) else (top, bottom)
                    return f"\x1b[{top};{bottom}r"
            case Csi(" q", [shape]) if shape <= 6:
                settings.cursor_shape = shape
                return str(sequence)
            case Csi("t", [22] | [22, 0 | 2, *_]):
                settings.saved_titles = [*settings.saved_titles, settings.title][-_SAVED_TITLES:]
            case Csi("t", [23] | [23, 0 | 2, *_]) if settings.saved_titles:
                return self._take_string(Osc("2", settings.saved_titles.pop()))
            case Csi("!p", _):
                settings.soft_reset()
                return "\x1b[!p"
            case Csi("n" | "?n" as name, [6]):
                self._write()
                x, y = self.cursor
                if settings.region and ORIGIN in settings.modes:
                    y = max(0, y - settings.region[0] + 1)
                self._replies.append(f"\x1b[{name[:-1]}{y + 1};{x + 1}R")
            case Csi() | Dcs():
                self._replies.append(answer(sequence, settings, self.cols, self.rows))
            case Escape("=" | ">" as name):
                settings.set_mode(KEYPAD, name == "=")
                return f"\x1b{name}"
            case Escape("c"):
                self._settings = Settings(title=settings.title, colours=settings.colours)
                return "\x1bc"
        return ""

    def _take_string(self, string: Osc) -> str:
        settings = self._settings
        code, text, _ = string
        match code:
            case "0" | "2":
                settings.title = text[:MAX_TITLE_CHARS]
                return f"\x1b]{code};{settings.title}\x07"
            case "8":
                usable = text.partition(";")[2] and len(text.encode()) <= MAX_LINK_BYTES
                settings.link = text if usable else ""
                return f"\x1b]8;{settings.link or ';'}{string.end}"
            case "4":
                parts = text.split(";")
                pairs = zip(parts[::2], parts[1::2], strict=False)
                wanted = [(f"4;{at}", value) for at, value in pairs if at in _PALETTE_INDEXES]
                return "".join(self._take_colour(*pair, string.end) for pair in wanted)
            case "10" | "11" | "12":
                pairs = zip(map(str, range(int(code), 13)), text.split(";"), strict=False)
                return "".join(self._take_colour(*pair, string.end) for pair in pairs)
            case "104":
                for index in text.split(";") if text else _PALETTE_INDEXES:
                    settings.colours.pop(f"4;{index}", None)
                return str(string)
            case "110" | "111" | "112":
                settings.colours.pop(str(int(code) - 100), None)
                return str(string)
            case "52" if _CLIPBOARD_COPY.fullmatch(text):
                return str(string)
            case "9" | "777":  # notifications, which a real terminal may show
                return str(string)
        return ""

    def _take_colour(self, name: str, value: str, end: str) -> str:
        if value == "?":
            report = colour_report(name, self._settings, self._theme)
            self._replies.append(str(Osc(name, report, end)))
        elif colour := parse_colour(value):
            self._settings.colours[name] = colour
            return str(Osc(name, colour))
        return ""


def _rows_used(engine: Engine) -> int:
    text = engine.text(False).rstrip("\n")
    return text.count("\n") + 1 if text else 0
