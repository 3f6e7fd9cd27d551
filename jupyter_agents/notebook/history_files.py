"""Keeps each notebook's history in the runtime folder, so that it outlasts the server.

A file begins with the whole history, and each save appends only what it has changed. It is written
anew when it has doubled. A user's servers share it, and each reads it again if another has written.
Nothing is flushed, since the folder need not outlast the machine. Everything here blocks.
"""

import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from secrets import token_hex

import msgspec

from ..errors import AgentsError, InvalidError
from ..paths import make_private, make_runtime_root, open_private
from .history import History, StoredHistory, StoredSave

# For all the files together. The history of a notebook above half of this is not stored.
MAX_BYTES = 256 << 20
MAX_FILES = 1000
MAX_SECONDS = 7 * 24 * 3600
# A file may always grow by this much, or a small one would be written anew at each save.
_SLACK = 1 << 20
_HEAD = 4


class HistoryFile:
    def __init__(self, runtime_root: Path, notebook: Path) -> None:
        """`notebook` is resolved."""
        self._root = runtime_root
        self._path = runtime_root / ".saves" / hashlib.sha256(bytes(notebook)).hexdigest()
        self.history = History()
        # How the file stood when it last matched the history, and how large it may grow.
        self._stamp: object = None
        self._limit = 0

    def exists(self) -> bool:
        return self._path.exists()

    def load(self) -> History:
        """Give the history. It goes on from memory if the file is gone or of no use."""
        with suppress(AgentsError, OSError, msgspec.DecodeError, KeyError, StopIteration):
            if (stamp := stamp_of(self._path)) and stamp != self._stamp:
                make_runtime_root(self._root)
                self._stamp, self._limit = stamp, 0
                records = _records(self._path.read_bytes())
                self.history = History(
                    msgspec.msgpack.decode(first := next(records), type=StoredHistory)
                )
                for record in records:
                    self.history.replay(msgspec.msgpack.decode(record, type=StoredSave))
                # After a record that is cut short or out of turn, nothing may be appended.
                self._limit = 2 * len(first) + _SLACK
        return self.history

    def store(self, saved: StoredSave | None = None) -> None:
        """Store the history, of which only `saved` is new if it is given."""
        try:
            if not self.history.has_saves and not self.exists():
                return
            if 2 * self.history.size > MAX_BYTES:
                self._path.unlink(missing_ok=True)
                return
            make_runtime_root(self._root)
            if not (saved and self._append(_record(saved))):
                self._write(_record(self.history.state()))
            self._stamp = stamp_of(self._path)
            _sweep(self._path.parent)
        except OSError:
            # What is in the file would pass for the last save.
            with suppress(OSError):
                self._path.unlink()
            raise

    def _append(self, record: bytes) -> bool:
        stamp = stamp_of(self._path)
        if not stamp or stamp != self._stamp or stamp[0] + len(record) > self._limit:
            return False
        with open(self._path, "ab", opener=open_private) as file:
            file.write(record)
        return True

    def _write(self, record: bytes) -> None:
        draft = make_private(self._path.parent) / f"draft-{token_hex(8)}"
        try:
            with open(draft, "wb", opener=open_private) as file:
                file.write(record)
            draft.replace(self._path)
        finally:
            draft.unlink(missing_ok=True)
        self._limit = 2 * len(record) + _SLACK


def stamp_of(path: Path) -> tuple[int, int, int] | None:
    with suppress(FileNotFoundError):
        found = path.stat()
        return found.st_size, found.st_ino, found.st_mtime_ns
    return None


def _record(value: StoredHistory | StoredSave) -> bytes:
    data = msgspec.msgpack.encode(value)
    return len(data).to_bytes(_HEAD) + data


def _records(data: bytes) -> Iterator[memoryview]:
    rest = memoryview(data)
    while rest:
        if (end := _HEAD + int.from_bytes(rest[:_HEAD])) > len(rest):
            raise InvalidError("The record is cut short.")
        yield rest[_HEAD:end]
        rest = rest[end:]


def _sweep(folder: Path) -> None:
    """Remove what is too old, and then the oldest of what is too much."""
    files, total = [], 0
    for entry in os.scandir(folder):
        with suppress(FileNotFoundError):
            files.append((entry.stat().st_mtime, entry.stat().st_size, entry.path))
    for count, (changed, size, path) in enumerate(sorted(files, reverse=True)):
        if count >= MAX_FILES or total + size > MAX_BYTES or changed < time.time() - MAX_SECONDS:
            Path(path).unlink(missing_ok=True)
        else:
            total += size
