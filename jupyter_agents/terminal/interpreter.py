"""Deciding what becomes of each sequence in a program's output.

The engine and the viewers are given the same bytes, and only those that the pane (xterm.js 6)
understands and that ask nothing. So they stay alike, and no viewer can answer a query, not even a
real terminal that knows more of them. Where terminals differ on a sequence, it is put in others
on which they agree.
"""

import re
from typing import NamedTuple

from .engine import MAX_LINK_BYTES, Engine
from .painting import DEFAULT_PEN, END_LINK, move
from .queries import Theme, answer, colour_report, parse_colour
from .sequences import Csi, Dcs, Escape, Osc, Splitter
from .settings import ALTERNATE, ANSI_MODES, KEYPAD, MODES, ORIGIN, SAVE_CURSOR, Settings

MAX_TITLE_CHARS = 1024
_SAVED_TITLES = 10
_CLIPBOARD_COPY = re.compile(r"[a-z0-9]*;[A-Za-z0-9+/=]*")
_PALETTE_INDEXES = frozenset(map(str, range(256)))
_ONE_NUMBER = frozenset("@ABCDEFGIJKLMPSTXZ`adeg")
_SOFT_RESET = f"\x1b[?1;6;45;66;1004;2004;2026l\x1b[?7;25h\x1b[4l\x1b[r\x1b[0 q{DEFAULT_PEN}\x1b7"


class Fed(NamedTuple):
    """What came of some output."""

    # For viewers: the output without its queries, so that no viewer answers one.
    shown: bytes
    # For the program: the answers to those queries.
    reply: bytes


class Interpreter:
    def __init__(self, engine: Engine, settings: Settings, splitter: Splitter) -> None:
        self.engine = engine
        self.settings = settings
        self.splitter = splitter
        self.theme = Theme()
        self._unwritten: list[str] = []
        self._shown: list[bytes] = []
        self._replies: list[str] = []

    def feed(self, data: bytes) -> Fed:
        self._run(self.splitter, data)
        self._write()
        fed = Fed(b"".join(self._shown), "".join(self._replies).encode())
        self._shown.clear()
        self._replies.clear()
        return fed

    def _run(self, splitter: Splitter, data: bytes) -> None:
        for piece in splitter.split(data):
            if passed := piece if isinstance(piece, str) else self._take(piece):
                self._unwritten.append(passed)

    def _write(self) -> None:
        if self._unwritten:
            self._shown.append("".join(self._unwritten).encode())
            self._unwritten.clear()
            self.engine.write(self._shown[-1])

    def _cursor(self) -> tuple[int, int]:
        self._write()
        return self.engine.cursor

    def _take(self, sequence: Csi | Osc | Dcs | Escape) -> str:
        """Note or answer a sequence, and give what the engine and the viewers get in its place."""
        settings = self.settings
        match sequence:
            case Csi(name, numbers):
                return self._take_control(name, numbers)
            case Osc():
                return self._take_string(sequence)
            case Dcs():
                self._answer(sequence)
            case Escape("=" | ">" as name):
                settings.set_mode(KEYPAD, name == "=")
                return f"\x1b{name}"
            case Escape("8"):
                self._restore_cursor("\x1b8")
            case Escape("c"):
                self.settings = Settings(title=settings.title, colours=settings.colours)
                # xterm.js keeps these modes through a reset.
                return "\x1bc\x1b[?25h\x1b[?12l\x1b[20l"
        return ""

    def _take_control(self, name: str, numbers: list[int]) -> str:
        settings, first = self.settings, numbers[0]
        match name:
            case "?h" | "?l":
                for mode in numbers:
                    if mode in MODES:
                        self._set_mode(mode, name == "?h")
            case "h" | "l":
                modes = ANSI_MODES.intersection(numbers)
                settings.ansi_modes -= modes
                settings.ansi_modes |= modes if name == "h" else set()
                return "".join(f"\x1b[{mode}{name}" for mode in sorted(modes))
            case "r":
                rows = self.engine.rows
                top, bottom = first or 1, min([*numbers, 0][1] or rows, rows)
                if top < bottom:
                    settings.region = None if (top, bottom) == (1, rows) else (top, bottom)
                    return settings.region_ansi
            case "S" if not settings.alternate and (settings.region or (1,))[0] == 1:
                # Rows that scroll off by this reach the history in most terminals, not in xterm.js.
                bottom = settings.region[1] if settings.region else self.engine.rows
                scroll = "\n" * min(first or 1, bottom)
                return move(0, bottom - 1) + scroll + move(*self._cursor())
            case "b":
                # At most a row, or a few bytes could keep the engine busy for long.
                count = min(first or 1, self.engine.cols)
                if self._unwritten or self._shown:
                    return f"\x1b[{count}b"
                # A viewer that has just had a snapshot does not know which character came last.
                x, y = self._cursor()
                before = self.engine.row(y)[: x + self.engine.wrap_pending]
                return "".join([cell.text[:1] for cell in before])[-1:] * count
            case "H" | "f":
                return str(Csi("H", numbers[:2]))
            case "s":
                return "\x1b7"
            case "u":
                self._restore_cursor("\x1b8")
            case "J" | "?J" if first == 1:
                # In the bottom right corner this makes xterm.js 6.0 throw, and draw no more.
                corner = self._cursor() == (self.engine.cols - 1, self.engine.rows - 1)
                return "\x1b[2J" if corner else "\x1b[1J"
            case "?J" | "?K":
                return f"\x1b[{first or ''}{name[1]}"
            case _ if name in _ONE_NUMBER:
                return f"\x1b[{first or ''}{name}"
            case " q" if first <= 6:
                settings.cursor_shape = first
                return f"\x1b[{first} q"
            case "t" if numbers[:2] in ([22], [22, 0], [22, 2]):
                settings.saved_titles = [*settings.saved_titles, settings.title][-_SAVED_TITLES:]
            case "t" if numbers[:2] in ([23], [23, 0], [23, 2]) and settings.saved_titles:
                return self._take_string(Osc("2", settings.saved_titles.pop()))
            case "!p":
                self._run(Splitter(), (_SOFT_RESET + END_LINK + move(*self._cursor())).encode())
            case "n" | "?n" if first == 6:
                x, y = settings.addressed(*self._cursor())
                self._replies.append(f"\x1b[{name[:-1]}{y + 1};{x + 1}R")
            case _:
                self._answer(Csi(name, numbers))
        return ""

    def _set_mode(self, mode: int, on: bool) -> None:
        settings = self.settings
        switches = mode in ALTERNATE and on != settings.alternate
        if mode in ALTERNATE and on and not switches:
            return
        # xterm.js has a region for each screen, and others have one for both.
        region = settings.region if switches else None
        if region:
            self._set_region(None)
        if switches and not on:
            # xterm.js forgets the alternate screen once it is left.
            self._unwritten.append("\x1b[2J")
        settings.set_mode(mode, on)
        if mode in (SAVE_CURSOR, 1049) and not on:
            self._restore_cursor(f"\x1b[?{mode}l")
        else:
            self._unwritten.append(f"\x1b[?{mode}{'h' if on else 'l'}")
        if switches and on:
            self._unwritten.append("\x1b[2J")
        if region:
            self._set_region(region)

    def _set_region(self, region: tuple[int, int] | None) -> None:
        """Without moving the cursor."""
        place = self._cursor()
        self.settings.region = region
        self._unwritten += [self.settings.region_ansi, move(*self.settings.addressed(*place))]

    def _restore_cursor(self, ansi: str) -> None:
        # xterm.js lets the saved place scroll with the text, and does not restore origin mode.
        self._unwritten.append(ansi)
        place = self.settings.addressed(*self._cursor())
        origin = "h" if ORIGIN in self.settings.modes else "l"
        self._unwritten.append(f"\x1b[?6{origin}{move(*place)}")

    def _answer(self, query: Csi | Dcs) -> None:
        self._replies.append(answer(query, self.settings, self.engine.cols, self.engine.rows))

    def _take_string(self, string: Osc) -> str:
        settings = self.settings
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
            report = colour_report(name, self.settings, self.theme)
            self._replies.append(str(Osc(name, report, end)))
        elif colour := parse_colour(value):
            self.settings.colours[name] = colour
            return str(Osc(name, colour))
        return ""
