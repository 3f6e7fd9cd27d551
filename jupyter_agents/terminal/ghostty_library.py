"""The C library in pyghostty's wheel, by way of the declarations that hatch_build.py compiled."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

_package = find_spec("pyghostty")
if not (_package and _package.origin):
    raise ImportError("pyghostty is not installed.")

ffi = import_module(".ghostty_declarations", __package__).ffi
lib = ffi.dlopen(str(next(Path(_package.origin).parent.glob("_lib/libghostty-vt.*"))))

# cffi cannot pass a union by value, so pyghostty declares a struct of the same layout.
grid_ref = ffi.cast(
    "GhosttyResult(*)(GhosttyTerminal, GhosttyPointS, GhosttyGridRef*)",
    ffi.addressof(lib, "ghostty_terminal_grid_ref"),
)


def new_sized(kind: str) -> Any:
    """A struct that starts with its own size, as ghostty's do."""
    return ffi.new(f"{kind}*", [ffi.sizeof(kind)])
