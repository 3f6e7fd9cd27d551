"""Finding who holds a notebook: one of the user's Jupyter servers, or else the disk."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from ..errors import UnavailableError
from . import servers
from .document import Applied, Change, Document, Listed, Snapshot
from .files import FileDocument
from .history_files import HistoryFile
from .servers import Location

T = TypeVar("T")

LOCATE_SECONDS = 10
CALL_SECONDS = 120
MAX_LISTED = 200
MAX_FOLDERS = 2000
_SKIPPED = {"node_modules", "site-packages", "__pycache__"}


def open_document(path: Path, runtime_root: Path, resolve: bool = True) -> Document:
    """Give the notebook at an absolute path. Its owner is found anew at each call."""
    return _Anywhere(path.resolve() if resolve else path, runtime_root)


def list_notebooks(folder: Path, runtime_root: Path) -> list[Listed]:
    """List those that are open or have a kernel, then those under the folder, to MAX_LISTED."""
    found: dict[str, Listed] = {}
    for _, active in _ask_all(runtime_root, servers.ListActive(), list[Listed]):
        found |= {listed.path: listed for listed in active}
    for parent, folders, files in islice(os.walk(folder.resolve()), MAX_FOLDERS):
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in _SKIPPED)
        for name in sorted(files):
            if name.endswith(".ipynb") and name[0] != ".":
                found.setdefault(path := str(Path(parent, name)), Listed(path=path))
    return [*found.values()][:MAX_LISTED]


def tell_undoing(path: Path, runtime_root: Path, data_dir: Path) -> None:
    """The stored history is told too, since no server may be running. A script can have one."""
    if path.suffix == ".ipynb":
        for _ in _ask_all(runtime_root, servers.Undoing(str(path.resolve())), type(None)):
            pass
    if (stored := HistoryFile(data_dir, path.resolve())).exists():
        stored.load().forget()
        stored.store()


def tell_undone(path: Path, cells: list[str] | None, runtime_root: Path) -> None:
    """Tell every server, since each keeps its own marks, also for a closed notebook."""
    call = servers.Undone(str(path.resolve()), cells)
    for _ in _ask_all(runtime_root, call, type(None)):
        pass


def _ask_all(runtime_root: Path, call: servers.Call, kind: type[T]) -> Iterator[tuple[Path, T]]:
    for server in sorted(servers.sockets_folder(runtime_root).glob("[!.]*")):
        try:
            yield server, servers.ask(server, call, kind, LOCATE_SECONDS)
        except (OSError, UnavailableError):
            # It was killed, or is suspended. Its tabs merge what changes in the file meanwhile.
            continue


class _Anywhere:
    def __init__(self, path: Path, runtime_root: Path) -> None:
        self._path = str(path)
        self._runtime_root = runtime_root
        self._file = FileDocument(path)

    def read(self) -> Snapshot:
        if server := self._server():
            return self._ask(server, servers.Read(self._path), Snapshot)
        return self._file.read()

    def apply(self, changes: Sequence[Change]) -> Applied:
        if server := self._server():
            return self._ask(server, servers.Apply(self._path, [*changes]), Applied)
        return self._file.apply(changes)

    def create(self, kernel_name: str | None = None) -> None:
        if server := self._server():
            self._ask(server, servers.Create(self._path, kernel_name), type(None))
        else:
            self._file.create(kernel_name)

    def is_open(self) -> bool:
        return self._locate()[1].open

    def kernel(self) -> str | None:
        return self._locate()[1].kernel

    def start_kernel(self) -> str:
        server = self._server() or self._file.start_kernel()
        return self._ask(server, servers.StartKernel(self._path), str)

    def interrupt_kernel(self) -> None:
        server = self._server() or self._file.start_kernel()
        self._ask(server, servers.InterruptServerKernel(self._path), type(None))

    def restart_kernel(self) -> None:
        server = self._server() or self._file.start_kernel()
        self._ask(server, servers.RestartServerKernel(self._path), type(None))

    def _server(self) -> Path | None:
        return self._locate()[0]

    def _locate(self) -> tuple[Path | None, Location]:
        """Prefer a server in which the notebook is open, then one that runs its kernel."""
        answers = _ask_all(self._runtime_root, servers.Locate(self._path), Location)
        nowhere: Any = None, Location()
        return max(
            (answer for answer in answers if answer[1].served),
            key=lambda answer: (answer[1].open, bool(answer[1].kernel)),
            default=nowhere,
        )

    def _ask(self, server: Path, call: servers.Call, kind: type[T]) -> T:
        try:
            return servers.ask(server, call, kind, CALL_SECONDS)
        except OSError:
            raise UnavailableError("The Jupyter server has just stopped. Try again.") from None
