"""ANSI that rebuilds a terminal's state in a reset terminal of the same size."""

from .engine import Engine, paint_cells
from .sequences import Osc
from .settings import ALTERNATE, DEFAULT_MODES, KEYPAD, ORIGIN, Settings

DEFAULT_PEN = "\x1b[m\x1b(B\x1b)B\x0f"


def snapshot(engine: Engine, settings: Settings, history: bool, cells: bool = True) -> bytes:
    parts = [_tab_stops(engine).encode()]
    if settings.alternate:
        primary = engine.primary()
        if cells:
            parts.append(primary.paint(history))
        parts.append(f"{_saved_cursor(primary)}\x1b[?1049h{DEFAULT_PEN}\x1b[H".encode())
    if cells:
        parts.append(engine.paint(history and not settings.alternate))
    parts.append(f"{_saved_cursor(engine)}\x1b7{DEFAULT_PEN}".encode())
    parts.append((_cursor(engine, settings, cells) + _settings(settings)).encode())
    return b"".join(parts)


def move(x: int, y: int) -> str:
    return f"\x1b[{y + 1};{x + 1}H"


def _tab_stops(engine: Engine) -> str:
    probe = engine.copy()
    stops = [0]
    probe.write(b"\r\t")
    while (x := probe.cursor[0]) > stops[-1]:
        stops.append(x)
        probe.write(b"\t")
    # The last stop is the last column, which every terminal has.
    if stops[:-1] == list(range(0, stops[-1], 8)):
        return ""
    return "\x1b[3g" + "".join(f"\x1b[{x + 1}G\x1bH" for x in stops[1:-1]) + "\r"


def _saved_cursor(engine: Engine) -> str:
    probe = engine.copy()
    probe.write(b"\x1b8")
    return move(*probe.cursor) + probe.pen


def _cursor(engine: Engine, settings: Settings, cells: bool) -> str:
    """The cursor, after the settings that would move it."""
    x, y = engine.cursor
    ansi, top = "", 0
    if settings.region:
        ansi += "\x1b[{};{}r".format(*settings.region)
    if ORIGIN in settings.modes:
        ansi += "\x1b[?6h"
        top = settings.region[0] - 1 if settings.region else 0
    if cells and engine.wrap_pending:
        # Only writing in the last column leaves a wrap pending.
        row = engine.row(y)
        x -= x > 0 and not row[x].text
        return ansi + move(x, max(0, y - top)) + paint_cells(row[x : x + 1]) + engine.pen
    return ansi + move(x, max(0, y - top)) + engine.pen


def _settings(settings: Settings) -> str:
    parts = [f"\x1b[{settings.cursor_shape} q"] if settings.cursor_shape else []
    for mode in sorted((settings.modes ^ DEFAULT_MODES) - ALTERNATE - {ORIGIN, KEYPAD}):
        parts.append(f"\x1b[?{mode}{'h' if mode in settings.modes else 'l'}")
    if KEYPAD in settings.modes:
        parts.append("\x1b=")
    parts += [f"\x1b[{mode}h" for mode in sorted(settings.ansi_modes)]
    strings = {**settings.colours, "2": settings.title, "8": settings.link}
    parts += [str(Osc(code, text)) for code, text in strings.items() if text]
    return "".join(parts)
