"""Answers to a program's questions: those that xterm.js 6 gives, since the pane is what it gets."""

import re
from typing import NamedTuple

from .sequences import Csi, Dcs
from .settings import ALTERNATE, ANSI_MODES, MODES, Settings

# The default palette of xterm.js.
_BASIC_COLOURS = (
    *("#2e3436", "#cc0000", "#4e9a06", "#c4a000", "#3465a4", "#75507b", "#06989a", "#d3d7cf"),
    *("#555753", "#ef2929", "#8ae234", "#fce94f", "#729fcf", "#ad7fa8", "#34e2e2", "#eeeeec"),
)
_CUBE = (0, 95, 135, 175, 215, 255)
_RGB = re.compile(r"rgb:([0-9a-f]{1,4})/([0-9a-f]{1,4})/([0-9a-f]{1,4})")
_HASH = re.compile(r"#((?:[0-9a-f]{3}){1,4})")


class Theme(NamedTuple):
    foreground: str = "#ffffff"
    background: str = "#000000"


def answer(query: Csi | Dcs, settings: Settings, cols: int, rows: int) -> str:
    """Empty for what is no query, or one that the pane would not answer."""
    match query:
        case Csi("c", [0]):
            return "\x1b[?1;2c"
        case Csi(">c", [0]):
            return "\x1b[>0;276;0c"
        case Csi("n", [5]):
            return "\x1b[0n"
        case Csi("t", [18]):
            return f"\x1b[8;{rows};{cols}t"
        case Csi("$p", [mode]):
            return f"\x1b[{mode};{_report(mode in ANSI_MODES, mode in settings.ansi_modes)}$y"
        case Csi("?$p", [mode]):
            on = settings.alternate if mode in ALTERNATE else mode in settings.modes
            return f"\x1b[?{mode};{_report(mode in MODES, on)}$y"
        case Dcs(text) if text.startswith("$q"):
            top, bottom = settings.region or (1, rows)
            values = {
                "m": "0",
                "r": f"{top};{bottom}",
                " q": str(settings.cursor_shape or 2),
                '"p': "61;1",
                '"q': "0",
            }
            name = text[2:]
            return f"\x1bP1$r{values[name]}{name}\x1b\\" if name in values else "\x1bP0$r\x1b\\"
    return ""


def colour_report(name: str, settings: Settings, theme: Theme) -> str:
    colour = settings.colours.get(name) or _default_colour(name, theme)
    return "rgb:" + "/".join(colour[at : at + 2].lower() * 2 for at in (1, 3, 5))


def parse_colour(text: str) -> str | None:
    """An X colour specification, as `#rrggbb`."""
    if found := _RGB.fullmatch(text.lower()):
        levels = [round(int(part, 16) * 255 / (16 ** len(part) - 1)) for part in found.groups()]
        return "#" + bytes(levels).hex()
    if found := _HASH.fullmatch(text.lower()):
        digits, size = found[1], len(found[1]) // 3
        return "#" + "".join((digits[at : at + size] + "0")[:2] for at in (0, size, 2 * size))
    return None


def _report(known: bool, on: bool) -> int:
    return 0 if not known else 1 if on else 2


def _default_colour(name: str, theme: Theme) -> str:
    if not name.startswith("4;"):
        return theme.background if name == "11" else theme.foreground
    index = int(name[2:])
    if index < 16:
        return _BASIC_COLOURS[index]
    if index < 232:
        return "#" + bytes(_CUBE[(index - 16) // step % 6] for step in (36, 6, 1)).hex()
    return "#" + bytes([8 + 10 * (index - 232)] * 3).hex()
