"""The style in which text is written. pyte's own has no dim, and forgets colours' numbers."""

from functools import lru_cache
from typing import NamedTuple, Self

from .painting import Cell

_FLAGS = {1: 1, 2: 2, 3: 3, 5: 5, 6: 5, 7: 7, 8: 8, 9: 9, 53: 53}
_FLAGS_OFF = {22: {1, 2}, 23: {3}, 25: {5}, 27: {7}, 28: {8}, 29: {9}, 55: {53}}
_COLOURS = {3: "foreground", 9: "foreground", 4: "background", 10: "background", 5: "line_colour"}


class Pen(NamedTuple):
    flags: frozenset[int] = frozenset()
    # These four are SGR parameters, each after a semicolon.
    underline: str = ""
    foreground: str = ""
    background: str = ""
    line_colour: str = ""
    # The codes of the character sets G0 and G1, and whether G1 is in use.
    g0: str = "B"
    g1: str = "B"
    shifted: bool = False

    def styled(self, parameters: str) -> "Pen":
        return _styled(self, parameters)

    @property
    def style(self) -> str:
        flags = "".join(f";{flag}" for flag in sorted(self.flags))
        return flags + self.underline + self.foreground + self.background + self.line_colour

    @property
    def ansi(self) -> str:
        return f"\x1b[0{self.style}m\x1b({self.g0}\x1b){self.g1}" + "\x0e" * self.shifted

    def cell(self, text: str, link: str) -> Cell:
        return Cell(text, self.style, link, 2 in self.flags, 7 in self.flags)

    def coloured(self, code: int, value: str) -> Self:
        return self._replace(**{_COLOURS[code // 10]: value})  # type: ignore[arg-type]


@lru_cache(maxsize=1024)
def _styled(pen: Pen, parameters: str) -> Pen:
    groups = iter([int(part or 0) for part in group.split(":")] for group in parameters.split(";"))
    for code, *details in groups:
        if code == 0:
            pen = Pen(g0=pen.g0, g1=pen.g1, shifted=pen.shifted)
        elif code in _FLAGS:
            pen = pen._replace(flags=pen.flags | {_FLAGS[code]})
        elif code in _FLAGS_OFF:
            pen = pen._replace(flags=pen.flags - _FLAGS_OFF[code])
        elif code in (4, 21, 24):
            kind = {21: 2, 24: 0}.get(code, details[0] if details else 1)
            pen = pen._replace(underline=f";4:{kind}" if 1 < kind < 6 else ";4" * bool(kind))
        elif code in (38, 48, 58):
            if not details:
                kind = next(groups, [0])[0]
                details = [kind, *(next(groups, [0])[0] for _ in range({5: 1, 2: 3}.get(kind, 0)))]
            match details:
                case [5, index, *_]:
                    pen = pen.coloured(code, f";{code};5;{index % 256}")
                case [2, *_, red, green, blue]:
                    pen = pen.coloured(code, f";{code};2;{red % 256};{green % 256};{blue % 256}")
        elif code in (39, 49, 59):
            pen = pen.coloured(code, "")
        elif code // 10 in (3, 4, 9, 10) and code % 10 < 8:
            pen = pen.coloured(code, f";{code}")
    return pen
