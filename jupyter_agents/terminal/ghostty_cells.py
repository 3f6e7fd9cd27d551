"""Reading libghostty-vt's cells. A `ref` is its GhosttyGridRef: a place in the grid."""

import re
from functools import lru_cache
from typing import Any

from .engine import MAX_LINK_BYTES
from .ghostty_library import ffi, lib, new_sized
from .painting import BLANK, SPACER, Cell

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
# Ghostty gives each of a flag's two letters two columns, where programs count one. So it is given
# narrow stand-ins, from the far end of the private use area.
_FLAG_LETTER, _STAND_IN = b"\xf0\x9f\x87", b"\xf4\x8f\xbe"
_FLAG_LETTERS = re.compile(_FLAG_LETTER + rb"(?=[\xa6-\xbf])")
_STAND_INS = re.compile(_STAND_IN + rb"(?=[\xa6-\xbf])")


def with_stand_ins(output: bytes) -> bytes:
    return _FLAG_LETTERS.sub(_STAND_IN, output) if b"\xf0" in output else output


def without_stand_ins(text: bytes) -> str:
    return _STAND_INS.sub(_FLAG_LETTER, text).decode(errors="replace")


def read_row(ref: Any, cols: int) -> list[Cell]:
    packed = ffi.new("GhosttyCell*")
    read = lib.ghostty_grid_ref_cell
    address, size = ffi.new("char[]", MAX_LINK_BYTES), ffi.new("size_t*")
    # Equal bits in one row are an equal cell, but for combining characters and a link's address.
    known: dict[int, tuple[Cell, bool]] = {0: (BLANK, False)}
    pens: dict[int, Cell] = {0: BLANK}
    cells = []
    for x in range(cols):
        ref.x = x
        read(ref, packed)
        bits = packed[0]
        if bits not in known or len(known[bits][0].text) > 1:
            linked = cell_value(bits, lib.GHOSTTY_CELL_DATA_HAS_HYPERLINK, "bool*")
            known[bits] = _read_cell(ref, bits, pens), linked
        cell, linked = known[bits]
        if linked and cell is not SPACER:
            lib.ghostty_grid_ref_hyperlink_uri(ref, address, MAX_LINK_BYTES, size)
            cell = _linked(cell, ffi.unpack(address, size[0]))
        cells.append(cell)
    return cells


@lru_cache(maxsize=4096)
def cell_value(bits: int, key: int, kind: str) -> Any:
    value = ffi.new(kind)
    lib.ghostty_cell_get(bits, key, value)
    return value[0]


def style_parameters(style: Any) -> str:
    parts = [f";{number}" for name, number in _FLAGS.items() if getattr(style, name)]
    if style.underline:
        parts.append(";4" if style.underline == 1 else f";4:{style.underline}")
    for base, colour in (30, style.fg_color), (40, style.bg_color), (50, style.underline_color):
        if colour.tag == lib.GHOSTTY_STYLE_COLOR_PALETTE:
            parts.append(_indexed(base, colour.value.palette))
        elif colour.tag == lib.GHOSTTY_STYLE_COLOR_RGB:
            parts.append(_direct(base, colour.value.rgb))
    return "".join(parts)


def _read_cell(ref: Any, bits: int, pens: dict[int, Cell]) -> Cell:
    """`pens` has a cell in each style that the row has shown so far, by ghostty's number for it."""
    content = cell_value(bits, lib.GHOSTTY_CELL_DATA_CONTENT_TAG, "int*")
    if content == lib.GHOSTTY_CELL_CONTENT_BG_COLOR_PALETTE:
        index = cell_value(bits, lib.GHOSTTY_CELL_DATA_COLOR_PALETTE, "uint8_t*")
        return Cell(" ", _indexed(40, index))
    if content == lib.GHOSTTY_CELL_CONTENT_BG_COLOR_RGB:
        rgb = cell_value(bits, lib.GHOSTTY_CELL_DATA_COLOR_RGB, "GhosttyColorRgb*")
        return Cell(" ", _direct(40, rgb))
    width = cell_value(bits, lib.GHOSTTY_CELL_DATA_WIDE, "int*")
    if width == lib.GHOSTTY_CELL_WIDE_SPACER_HEAD:
        return SPACER
    if width == lib.GHOSTTY_CELL_WIDE_SPACER_TAIL:
        text = ""
    elif content == lib.GHOSTTY_CELL_CONTENT_CODEPOINT_GRAPHEME:
        text = _read_cluster(ref)
    else:
        text = chr(cell_value(bits, lib.GHOSTTY_CELL_DATA_CODEPOINT, "uint32_t*") or 32)
    if not text.isascii():
        text = without_stand_ins(text.encode())
    number = cell_value(bits, lib.GHOSTTY_CELL_DATA_STYLE_ID, "uint16_t*")
    if number not in pens:
        style = new_sized("GhosttyStyle")
        lib.ghostty_grid_ref_style(ref, style)
        pens[number] = Cell("", style_parameters(style), "", style.faint, style.inverse)
    return Cell(text, *pens[number][1:])


@lru_cache(maxsize=1024)
def _linked(cell: Cell, address: bytes) -> Cell:
    return cell._replace(link=without_stand_ins(address))


def _indexed(base: int, index: int) -> str:
    if index > 15 or base == 50:
        return f";{base + 8};5;{index}"
    return f";{base + index if index < 8 else base + 52 + index}"


def _direct(base: int, rgb: Any) -> str:
    return f";{base + 8};2;{rgb.r};{rgb.g};{rgb.b}"


def _read_cluster(ref: Any) -> str:
    size = ffi.new("size_t*")
    lib.ghostty_grid_ref_graphemes(ref, ffi.NULL, 0, size)
    codes = ffi.new("uint32_t[]", size[0])
    lib.ghostty_grid_ref_graphemes(ref, codes, size[0], size)
    return "".join(map(chr, codes))
