"""Says which histories a rename in Jupyter has moved, and where to. Everything here blocks."""

import os
from pathlib import Path
from typing import NamedTuple

from ...notebook.history_files import subjects


class Rename(NamedTuple):
    """It has been made. Both paths are as Jupyter names them."""

    old: Path
    new: Path

    def moved_files(self, data_dir: Path, known: list[Path]) -> list[tuple[Path, Path]]:
        """Give the resolved files that may have a history, each with its new place."""
        real = Rename(*(Path(os.path.realpath(path.parent), path.name) for path in self))
        files = {real.old}
        if self.new.is_dir():
            files |= {*known, *(subject.file for subject, _ in subjects(data_dir))}
        # A sandboxed agent could swap a link in, to be given the history of a notebook outside.
        return [
            (file, real.of(file))
            for file in files
            if file.is_relative_to(real.old) and not os.path.lexists(file)
        ]

    def of(self, path: Path) -> Path:
        return self.new / path.relative_to(self.old) if path.is_relative_to(self.old) else path
