"""Which files Jupyter may use for a notebook that a sandboxed agent can tamper with. These block.

The agent can swap a link in, or name another jupytext pair, after any check. So each file is
checked as Jupyter comes to it, and the very place that was checked is then opened through no link.
This goes by the notebook and not by the caller, since a tab and a room read and save by themselves.
"""

import errno
import os
import stat
from dataclasses import dataclass, field
from pathlib import Path

from tornado.web import HTTPError

from ... import linkless
from ...sandbox import Policy, policies

# Jupytext looks for its settings in every folder above a notebook. No pair has these endings.
_SETTINGS = ("", ".toml", ".yml", ".yaml", ".json")


@dataclass
class Fence:
    # The notebook as Jupyter names it, and the resolved file that it must stay.
    notebook: Path
    file: Path
    # The sandboxes that can tamper with it.
    sandboxes: list[Policy]
    # Until the tools have used it, a pair outside the project is taken for the person's own.
    is_used_by_tools: bool
    _places: set[Path] = field(default_factory=set)

    def place_of(self, os_path: str | Path, may_be_pair: bool = True) -> Path:
        """Give the resolved path, or refuse."""
        path, real = Path(os_path), Path(os.path.realpath(os_path))
        if not all(self._allows(one, path, real, may_be_pair) for one in self.sandboxes):
            raise self._refusal(real)
        self._places.add(real)
        return real

    def check_history(self, file: Path) -> None:
        is_writable = all(one.access(file) == "write" for one in self.sandboxes)
        if not (is_writable or file in (self.file, *self._places)):
            raise self._refusal(file)

    def _refusal(self, real: Path) -> HTTPError:
        return HTTPError(
            403,
            "%s",
            f"{self.notebook.name} is within a sandboxed agent's reach, and now leads to {real}."
            " Jupyter will not use that file until the agent's session has stopped.",
        )

    def _allows(self, sandbox: Policy, path: Path, real: Path, may_be_pair: bool) -> bool:
        if path == self.notebook:
            return real == self.file
        if sandbox.access(real) == "write":
            return True
        if not _reaching([sandbox], path):
            return not (self.is_used_by_tools and may_be_pair) or path.suffix in _SETTINGS
        # It cannot tamper with a notebook in a hidden folder, or behind the person's own link.
        is_untouched = sandbox.access(self.file.parent) != "write"
        beside = os.path.normpath(self.file.parent / os.path.relpath(path, self.notebook.parent))
        return str(real) == beside and (is_untouched or path.suffix in _SETTINGS)

    def read_or_make(self, os_path: str) -> bytes:
        with open(self.place_of(os_path), "a+b", opener=plain_file) as file:
            file.seek(0)
            return file.read()

    def make_folder(self, os_path: str) -> None:
        with linkless.folder(self.place_of(os_path), make=True):
            pass

    def copy(self, source: str, target: str) -> None:
        """Copy the notebook to its checkpoint, or back."""
        old, new = (self.place_of(path, may_be_pair=False) for path in (source, target))
        with open(old, "rb", opener=plain_file) as file:
            data, mode = file.read(), stat.S_IMODE(os.fstat(file.fileno()).st_mode)
        with open(new, "wb", opener=plain_file) as file:
            os.fchmod(file.fileno(), mode)
            file.write(data)


class Fences:
    def __init__(self, root: Path, data_dir: Path) -> None:
        self._root, self._data_dir = root, data_dir
        # Where each notebook led when it was last used with no sandbox near, or else first used.
        self._files: dict[Path, Path] = {}
        self._used_by_tools: set[Path] = set()

    def around(self, path: str, checked: Path | None = None) -> Fence | None:
        """Give None if no sandbox is near. `checked` is the file that a call of the tools names."""
        notebook = self._root / path.strip("/")
        now = checked or Path(os.path.realpath(notebook))
        file = self._files.setdefault(notebook, now)
        if not (sandboxes := _reaching(policies(self._data_dir), notebook, file, now)):
            self._files[notebook] = now
            self._used_by_tools.discard(notebook)
            return None
        if checked:
            if checked != file:
                # A tab or a room may still hold what it read there.
                raise HTTPError(
                    403, "%s", f"{path} was opened as another file, before a link was changed."
                )
            self._used_by_tools.add(notebook)
        return Fence(notebook, file, sandboxes, notebook in self._used_by_tools)


def plain_file(path: str | Path, flags: int) -> int:
    """Open a resolved path. A pipe in the file's place would keep the notebook's turn for good."""
    try:
        descriptor = linkless.opener(path, flags | os.O_NONBLOCK)
    except OSError as error:
        if error.errno not in (errno.ELOOP, errno.ENOTDIR):
            raise
        raise HTTPError(
            403, "%s", f"{path} now leads through a link, which is not followed."
        ) from None
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise HTTPError(400, "%s", f"{path} is not a file.")
    return descriptor


def _reaching(sandboxes: list[Policy], *paths: Path) -> list[Policy]:
    """List those that can write a folder on the way to one of the paths."""
    if not sandboxes:
        return []
    folders = {Path(os.path.realpath(folder)) for path in paths for folder in path.parents}
    return [one for one in sandboxes if any(one.access(folder) == "write" for folder in folders)]
