"""The notebook and the kernel in which a session's tools work. Anyone may replace the file."""

from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from ..model import now
from ..paths import write_private
from .folder import SessionFolder, all_folders

FILE = "binding.json"


class Binding(Struct, kw_only=True):
    # Resolved paths: the notebook's, and that of the kernel's connection file.
    notebook: str | None = None
    kernel: str | None = None
    # Set at a provider's far end, where neither is within reach.
    far: bool = False
    time: str = msgspec.field(default_factory=now)

    @property
    def place(self) -> str | None:
        """What stays the same from one kernel to the next. A console has only its kernel."""
        return self.notebook or self.kernel


def read(folder: SessionFolder) -> Binding:
    with suppress(FileNotFoundError, msgspec.DecodeError):
        return msgspec.json.decode((folder.path / FILE).read_bytes(), type=Binding)
    return Binding()


def write(folder: SessionFolder, binding: Binding) -> None:
    write_private(folder.path / FILE, msgspec.json.encode(binding))


def read_all(data_dir: Path) -> dict[str, Binding]:
    """By session, the most recently bound first."""
    found = [(folder.id, read(folder)) for folder in all_folders(data_dir)]
    found.sort(key=lambda pair: pair[1].time, reverse=True)
    return {session_id: binding for session_id, binding in found if binding.place}


def label_of(kernel: str) -> Path:
    """Where a server notes the kernel's notebook. A kernel is never told of a rename."""
    return Path(kernel).with_suffix(".notebook")
