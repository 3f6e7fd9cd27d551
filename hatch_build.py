"""Compiles pyghostty's C declarations. Parsing them at each start would double a host's time."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

TARGET = "jupyter_agents/terminal/ghostty_declarations.py"


class GhosttyDeclarations(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if find_spec("pyghostty"):
            from pyghostty import ffi

            ffi.set_source(Path(TARGET).stem, None)
            ffi.emit_python_code(str(Path(self.root, TARGET)))
            build_data["artifacts"].append(TARGET)
