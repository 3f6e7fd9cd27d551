"""A terminal's state apart from its cells and cursor, kept by the rules of xterm.js."""

from msgspec import Struct, field

ORIGIN = 6
AUTOWRAP = 7
BLINK = 12
KEYPAD = 66
SAVE_CURSOR = 1048
ALTERNATE = frozenset({47, 1047, 1049})
MOUSE_EVENTS = frozenset({9, 1000, 1002, 1003})
MOUSE_ENCODINGS = frozenset({1006, 1016})
DEFAULT_MODES = frozenset({AUTOWRAP, 25})
_SOFT_MODES = frozenset({1, ORIGIN, AUTOWRAP, 25, 45, KEYPAD, 1004, 2004, 2026})
# The private modes that the pane has. No other reaches an engine or a viewer.
MODES = _SOFT_MODES | ALTERNATE | MOUSE_EVENTS | MOUSE_ENCODINGS | {BLINK, SAVE_CURSOR}
INSERT = 4
ANSI_MODES = frozenset({INSERT, 20})


class Settings(Struct):
    modes: set[int] = field(default_factory=lambda: set(DEFAULT_MODES))
    ansi_modes: set[int] = set()
    # The first and last row that scroll, from 1, unless all do.
    region: tuple[int, int] | None = None
    cursor_shape: int = 0
    title: str = ""
    saved_titles: list[str] = []
    # The parameters and address of the link that is being written.
    link: str = ""
    # Those that the program chose, by what names them in an OSC: `11`, `4;208`.
    colours: dict[str, str] = {}

    @property
    def alternate(self) -> bool:
        return not ALTERNATE.isdisjoint(self.modes)

    def set_mode(self, number: int, on: bool) -> None:
        for rivals in (ALTERNATE, MOUSE_EVENTS, MOUSE_ENCODINGS):
            if number in rivals:
                self.modes -= rivals
        if not on:
            self.modes.discard(number)
        elif number != SAVE_CURSOR:
            self.modes.add(number)

    def soft_reset(self) -> None:
        self.modes = self.modes - _SOFT_MODES | DEFAULT_MODES
        self.ansi_modes.discard(INSERT)
        self.region = None
        self.cursor_shape = 0
        self.link = ""
