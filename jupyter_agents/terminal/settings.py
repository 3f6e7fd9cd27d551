"""A terminal's state apart from its cells and cursor, kept by the rules of xterm.js."""

from msgspec import Struct, field

ORIGIN = 6
AUTOWRAP = 7
KEYPAD = 66
SAVE_CURSOR = 1048
ALTERNATE = frozenset({47, 1047, 1049})
MOUSE_EVENTS = frozenset({9, 1000, 1002, 1003})
MOUSE_ENCODINGS = frozenset({1006, 1016})
DEFAULT_MODES = frozenset({AUTOWRAP, 25})
# The modes that the pane has. No other reaches an engine or a viewer.
MODES = frozenset({1, ORIGIN, 12, 45, KEYPAD, 1004, SAVE_CURSOR, 2004, 2026}).union(
    DEFAULT_MODES, ALTERNATE, MOUSE_EVENTS, MOUSE_ENCODINGS
)
ANSI_MODES = frozenset({4, 20})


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

    @property
    def region_ansi(self) -> str:
        return "\x1b[{};{}r".format(*self.region) if self.region else "\x1b[r"

    def set_mode(self, number: int, on: bool) -> None:
        for rivals in (ALTERNATE, MOUSE_EVENTS, MOUSE_ENCODINGS):
            if number in rivals:
                self.modes -= rivals
        if not on:
            self.modes.discard(number)
        elif number != SAVE_CURSOR:
            self.modes.add(number)

    def addressed(self, x: int, y: int) -> tuple[int, int]:
        """A place on the screen as the program counts it: in origin mode, from the region's top."""
        if self.region and ORIGIN in self.modes:
            return x, max(0, y - self.region[0] + 1)
        return x, y
