"""The engine on libghostty-vt. pyghostty wraps little of it, so this uses the C interface."""

from collections.abc import Callable
from typing import Any, Self

from pyghostty import ffi, lib
from pyghostty._ffi import union_fn
from pyghostty.core import init_sized

from .engine import BLANK, HISTORY_LINES, Cell, Engine, paint_row

_grid_ref = union_fn(
    "ghostty_terminal_grid_ref", "GhosttyResult(*)(GhosttyTerminal, GhosttyPointS, GhosttyGridRef*)"
)
_FLAGS = {
    "bold": 1,
    "faint": 2,
    "italic": 3,
    "blink": 5,
    "inverse": 7,
    "invisible": 8,
    "strikethrough": 9,
    "overline": 53,
}


class GhosttyEngine(Engine):
    def __init__(self, cols: int, rows: int) -> None:
        handle = ffi.new("GhosttyTerminal*")
        _check(lib.ghostty_terminal_new(ffi.NULL, handle, cols, rows))
        self._adopt(handle[0])

    @classmethod
    def load(cls, checkpoint: bytes, history: bool = True) -> Self:
        decoder, handle = ffi.new("GhosttySnapshotDecoder*"), ffi.new("GhosttyTerminal*")
        _check(lib.ghostty_snapshot_decoder_new_buf(ffi.NULL, decoder, checkpoint, len(checkpoint)))
        try:
            if history:
                _check(lib.ghostty_snapshot_decoder_decode(decoder[0], handle))
            else:
                _check(lib.ghostty_snapshot_decoder_ready(decoder[0], handle))
        finally:
            lib.ghostty_snapshot_decoder_free(decoder[0])
        engine = cls.__new__(cls)
        engine._adopt(handle[0])
        return engine

    def write(self, output: bytes) -> None:
        lib.ghostty_terminal_vt_write(self._terminal, output, len(output))

    def resize(self, cols: int, rows: int) -> None:
        self._limit_history(max(cols, self._cols), rows)
        _check(lib.ghostty_terminal_resize(self._terminal, cols, rows, 8, 16))
        self._cols, self._rows = cols, rows

    def copy(self) -> Self:
        return self.load(self.checkpoint(), history=False)

    def primary(self) -> Self:
        engine = self.load(self.checkpoint())
        engine.write(b"\x1b[?47l")
        return engine

    def checkpoint(self) -> bytes:
        return _allocated(lib.ghostty_snapshot_encode_alloc, self._terminal)

    @property
    def cursor(self) -> tuple[int, int]:
        return self._get("CURSOR_X", "uint16_t"), self._get("CURSOR_Y", "uint16_t")

    @property
    def wrap_pending(self) -> bool:
        return bool(self._get("CURSOR_PENDING_WRAP", "bool"))

    @property
    def pen(self) -> str:
        cell = self._format(0, 0, ansi=True)
        return self._format(0, 0, ansi=True, pen=True)[len(cell) :].decode()

    def row(self, y: int) -> list[Cell]:
        return self._cells(self._ref(0, self._top + y))

    def text(self, history: bool) -> str:
        first = max(0, self._top - HISTORY_LINES) if history else self._top
        text = self._format(first, self._top + self._rows - 1, join=history).decode()
        return text if history else text + "\n" * (self._rows - 1 - text.count("\n"))

    def paint(self, history: bool) -> bytes:
        top, end = self._top, self._top + self._rows
        parts = []
        continues = False
        for y in range(max(0, top - HISTORY_LINES) if history else top, end):
            ref = self._ref(0, y)
            wraps = y < end - 1 and _row_flag(ref, lib.GHOSTTY_ROW_DATA_WRAP)
            parts.append(paint_row(self._cells(ref), wraps, continues))
            if not wraps and y < end - 1:
                parts.append("\r\n")
            continues = wraps
        return "".join(parts).encode()

    def _adopt(self, terminal: Any) -> None:
        self._terminal = ffi.gc(terminal, lib.ghostty_terminal_free)
        self._cols, self._rows = self._get("COLS", "uint16_t"), self._get("ROWS", "uint16_t")
        self._limit_history(self._cols, self._rows)

    def _limit_history(self, cols: int, rows: int) -> None:
        # By bytes, since a limit on lines makes a flood several times slower.
        size = (HISTORY_LINES + rows) * (cols + 1) * 10 + 1_000_000
        self._set("SCROLLBACK_MAX_LINES", ffi.NULL)
        self._set("SCROLLBACK_MAX_BYTES", ffi.new("size_t*", size))

    def _set(self, name: str, value: Any) -> None:
        option = getattr(lib, f"GHOSTTY_TERMINAL_OPT_{name}")
        _check(lib.ghostty_terminal_set(self._terminal, option, value))

    def _get(self, name: str, kind: str) -> int:
        value = ffi.new(f"{kind}*")
        key = getattr(lib, f"GHOSTTY_TERMINAL_DATA_{name}")
        _check(lib.ghostty_terminal_get(self._terminal, key, value))
        return int(value[0])

    @property
    def _top(self) -> int:
        """Where the screen starts, in rows from the start of the history."""
        return self._get("TOTAL_ROWS", "size_t") - self._rows

    def _ref(self, x: int, y: int) -> Any:
        point = ffi.new("GhosttyPointS*", [lib.GHOSTTY_POINT_TAG_SCREEN, [x, y]])
        ref = ffi.new("GhosttyGridRef*", [ffi.sizeof("GhosttyGridRef")])
        _check(_grid_ref(self._terminal, point[0], ref))
        return ref

    def _format(
        self, first: int, last: int, *, ansi: bool = False, join: bool = True, pen: bool = False
    ) -> bytes:
        selection = init_sized("GhosttySelection")
        start, end = self._ref(0, first), self._ref(self._cols - 1, last)
        selection.start, selection.end = start[0], end[0]
        options = init_sized("GhosttyFormatterTerminalOptions")
        options.emit = (
            lib.GHOSTTY_FORMATTER_FORMAT_VT if ansi else lib.GHOSTTY_FORMATTER_FORMAT_PLAIN
        )
        options.unwrap, options.trim, options.selection = join, not ansi, selection
        options.extra.screen.style = options.extra.screen.charsets = pen
        formatter = ffi.new("GhosttyFormatter*")
        _check(lib.ghostty_formatter_terminal_new(ffi.NULL, formatter, self._terminal, options[0]))
        try:
            return _allocated(lib.ghostty_formatter_format_alloc, formatter[0])
        finally:
            lib.ghostty_formatter_free(formatter[0])

    def _cells(self, ref: Any) -> list[Cell]:
        raw = ffi.new("GhosttyCell*")
        known = {0: BLANK}
        cells = []
        for x in range(self._cols):
            ref.x = x
            lib.ghostty_grid_ref_cell(ref, raw)
            if (cell := known.get(raw[0])) is None:
                cell = _read_cell(ref, raw[0])
                if len(cell.text) < 2 and not cell.link:
                    known[raw[0]] = cell
            cells.append(cell)
        return cells


def _read_cell(ref: Any, raw: int) -> Cell:
    def get(name: str, kind: str) -> Any:
        value = ffi.new(f"{kind}*")
        lib.ghostty_cell_get(raw, getattr(lib, f"GHOSTTY_CELL_DATA_{name}"), value)
        return value[0]

    content = get("CONTENT_TAG", "int")
    if content == lib.GHOSTTY_CELL_CONTENT_BG_COLOR_PALETTE:
        return Cell(" ", _palette(40, get("COLOR_PALETTE", "uint8_t")))
    if content == lib.GHOSTTY_CELL_CONTENT_BG_COLOR_RGB:
        rgb = get("COLOR_RGB", "GhosttyColorRgb")
        return Cell(" ", f";48;2;{rgb.r};{rgb.g};{rgb.b}")
    text = chr(get("CODEPOINT", "uint32_t") or 32)
    if get("WIDE", "int") >= lib.GHOSTTY_CELL_WIDE_SPACER_TAIL:
        text = ""
    elif content == lib.GHOSTTY_CELL_CONTENT_CODEPOINT_GRAPHEME:
        text = "".join(map(chr, _filled(lib.ghostty_grid_ref_graphemes, ref, "uint32_t[]")))
    link = ""
    if get("HAS_HYPERLINK", "bool"):
        link = bytes(_filled(lib.ghostty_grid_ref_hyperlink_uri, ref, "uint8_t[]")).decode()
    style = ffi.new("GhosttyStyle*", [ffi.sizeof("GhosttyStyle")])
    lib.ghostty_grid_ref_style(ref, style)
    return Cell(text, _parameters(style), link, style.faint, style.inverse)


def _parameters(style: Any) -> str:
    parts = [f";{number}" for name, number in _FLAGS.items() if getattr(style, name)]
    if style.underline:
        parts.append(";4" if style.underline == 1 else f";4:{style.underline}")
    for base, colour in (30, style.fg_color), (40, style.bg_color), (50, style.underline_color):
        if colour.tag == lib.GHOSTTY_STYLE_COLOR_PALETTE:
            parts.append(_palette(base, colour.value.palette))
        elif colour.tag == lib.GHOSTTY_STYLE_COLOR_RGB:
            rgb = colour.value.rgb
            parts.append(f";{base + 8};2;{rgb.r};{rgb.g};{rgb.b}")
    return "".join(parts)


def _palette(base: int, index: int) -> str:
    if index > 15 or base == 50:
        return f";{base + 8};5;{index}"
    return f";{base + index if index < 8 else base + 52 + index}"


def _row_flag(ref: Any, key: int) -> bool:
    row, flag = ffi.new("GhosttyRow*"), ffi.new("bool*")
    lib.ghostty_grid_ref_row(ref, row)
    lib.ghostty_row_get(row[0], key, flag)
    return bool(flag[0])


def _filled(read: Callable[..., int], ref: Any, kind: str) -> Any:
    size = ffi.new("size_t*")
    read(ref, ffi.NULL, 0, size)
    array = ffi.new(kind, size[0])
    read(ref, array, size[0], size)
    return array


def _allocated(make: Callable[..., int], handle: Any) -> bytes:
    start, size = ffi.new("uint8_t**"), ffi.new("size_t*")
    _check(make(handle, ffi.NULL, start, size))
    if not size[0]:
        return b""
    try:
        return bytes(ffi.buffer(start[0], size[0]))
    finally:
        lib.ghostty_free(ffi.NULL, start[0], size[0])


def _check(result: int) -> None:
    if result:
        raise ValueError(f"libghostty-vt gave error {result}.")
