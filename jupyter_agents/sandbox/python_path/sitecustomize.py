"""Keep a kernel from importing what a sandboxed agent can write, until its first cell runs.

This runs at the start of the user's own Python, which may be old and may lack jupyter_agents.
PYTHONSAFEPATH would not do: it spares `sitecustomize`, and cells could then import no neighbour.
"""

# ruff: noqa: PTH100, PTH118, PTH119, PTH120, PTH123
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder

# `typing` itself would be imported before the project is shut out.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _is_ipykernel() -> bool:
    with open("/proc/self/cmdline", "rb") as words:
        return b"\0-m\0ipykernel" in words.read()


def _shut_out(folders: "list[str]") -> None:
    plain, find = vars(PathFinder)["find_spec"], PathFinder.find_spec
    events: Any = None
    # The kernel cannot start without its own environment, wherever that lies.
    needed = [
        entry
        for entry in sys.path
        if entry.startswith(os.path.join(sys.base_prefix, "lib"))
        or os.path.basename(entry) in ("site-packages", "dist-packages")
    ]

    def is_safe(entry: str) -> bool:
        names = os.path.abspath(entry), os.path.realpath(entry)
        is_writable = any((name + os.sep).startswith(top) for name in names for top in folders)
        return entry in needed or not is_writable

    def let_in() -> None:
        PathFinder.find_spec = plain  # type: ignore[method-assign]
        events.unregister("pre_execute", let_in)

    def find_spec(
        name: str, path: "list[str] | None" = None, target: None = None
    ) -> "ModuleSpec | None":
        nonlocal events
        # Nothing tells us when the shell is made, but more imports follow that.
        shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
        if not events and (events := getattr(shell, "events", None)):
            events.register("pre_execute", let_in)
        return find(name, [*filter(is_safe, sys.path)] if path is None else path, target)

    PathFinder.find_spec = find_spec  # type: ignore[method-assign,assignment]


def _start() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [path for path in sys.path if os.path.abspath(path) != here]
    if (folders := os.environ.get("JUPYTER_AGENTS_SANDBOXED")) and _is_ipykernel():
        _shut_out([os.path.join(os.fsdecode(bytes.fromhex(one)), "") for one in folders.split()])
    # This file hides any other of its name, which must still run.
    if (hidden := PathFinder.find_spec("sitecustomize")) and hidden.loader:
        from importlib.util import module_from_spec

        sys.modules["sitecustomize"] = module = module_from_spec(hidden)
        hidden.loader.exec_module(module)


if __name__ == "sitecustomize":
    _start()
