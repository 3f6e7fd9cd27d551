"""Keeps each notebook's history in the data folder, so that it outlasts the server and its pod.

A file begins with whose history it is and the whole history, and each save appends only what it has
changed. It is written anew when it has doubled. A user's servers share it, and each reads it again
if another has written. Everything here blocks.

A record is its length, its content, how the notebook stood, and a checksum. So the two ends of a
file say whether its notebook has changed, and what a crash or two appends at once leave is noticed.
"""

import hashlib
import os
import struct
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

import msgspec

from ..errors import AgentsError, InvalidError
from ..paths import make_private, open_private, write_private
from .history import History, StoredHistory, StoredSave

FOLDER = "saves"
# For all the files together, in a home that may have a quota.
MAX_BYTES = 100 << 20
MAX_FILES = 1000
MAX_SECONDS = 90 * 24 * 3600
# Beyond this size, a history is stored without its largest outputs.
MAX_OUTPUT_BYTES = 20 << 20
# A file may always grow by this much, or a small one would be written anew at each save.
_SLACK = 256 << 10
_NUMBER, _SEEN = 4, struct.Struct(">qq")
_DAMAGE = (AgentsError, OSError, msgspec.DecodeError, struct.error, KeyError, StopIteration)


class Subject(NamedTuple):
    """Whose history it is."""

    # It is resolved, and is the notebook or its jupytext script.
    file: Path
    # As Jupyter names it.
    notebook: Path
    device: int


class FileState(NamedTuple):
    """How a notebook's file stood."""

    size: int = -1
    mtime_ns: int = 0


class HistoryFile:
    def __init__(self, data_dir: Path, file: Path) -> None:
        """`file` is resolved."""
        self._path = data_dir / FOLDER / hashlib.sha256(bytes(file)).hexdigest()
        self.history, self.seen = History(), FileState()
        self.subject: Subject | None = None
        # How the stored file stood when it last matched all that, and how large it may grow.
        self._stamp: tuple[int, int, int] | None = None
        self._stored_subject: Subject | None = None
        self._limit = 0

    def exists(self) -> bool:
        return self._path.exists()

    def stored_seen(self) -> FileState | None:
        """Say how the notebook stood for the server that wrote last, at little cost."""
        with suppress(*_DAMAGE), self._path.open("rb") as file:
            return _last_seen(file)
        return None

    def load(self) -> History:
        """Give the history. It goes on from memory if the file is gone or of no use."""
        # Over NFS, only opening a file is sure to show what another machine has written.
        with suppress(*_DAMAGE), self._path.open("rb") as file:
            if (stamp := _stamp(os.fstat(file.fileno()))) != self._stamp:
                self._stamp, self._limit = stamp, 0
                records = _records(file)
                subject, (first, self.seen) = _subject(next(records)[0]), next(records)
                self.history = History(msgspec.msgpack.decode(first, type=StoredHistory))
                self.subject = self._stored_subject = subject
                for record, seen in records:
                    if saved := msgspec.msgpack.decode(record, type=StoredSave | None):
                        self.history.replay(saved)
                    self.seen = seen
                # After a record that is damaged or out of turn, nothing may be appended.
                self._limit = 2 * len(first) + _SLACK
        return self.history

    def store(self) -> None:
        """Write the file anew."""
        self._store(None)

    def append(self, saved: StoredSave | None = None) -> None:
        """Store the history, of which only `saved` and `seen` are new."""
        self._store(self._record(saved))

    def _store(self, record: bytes | None) -> None:
        if not self.history.has_saves and not self.exists():
            return
        try:
            if not (record and self._append(record)):
                self._write()
        except OSError:
            # What is in the file would pass for the last save.
            with suppress(OSError):
                self._path.unlink()
            raise

    def _append(self, record: bytes) -> bool:
        stamp = _stamp(self._path.stat()) if self.exists() else None
        if not stamp or (stamp, self.subject) != (self._stamp, self._stored_subject):
            return False
        if (size := stamp[0] + len(record)) > self._limit:
            return False
        with open(self._path, "ab", opener=open_private) as file:
            file.write(record)
            file.flush()
            os.fsync(file.fileno())
        self._has_written(size)
        # A sweep looks at every file, which is too much for each save.
        if size // _SLACK != stamp[0] // _SLACK:
            _sweep(self._path.parent)
        return True

    def _write(self) -> None:
        # A history with no saves only tells the other servers to forget theirs.
        subject = self.subject if self.history.has_saves else None
        whose = subject and (bytes(subject.file), bytes(subject.notebook), subject.device)
        data = self._record(whose) + self._record(self.history.state(MAX_OUTPUT_BYTES))
        if 2 * len(data) > MAX_BYTES:
            self._path.unlink(missing_ok=True)
            return
        (folder := self._path.parent).parent.mkdir(0o700, parents=True, exist_ok=True)
        write_private(make_private(folder) / self._path.name, data)
        self._stored_subject, self._limit = subject, 2 * len(data) + _SLACK
        self._has_written(len(data))
        _sweep(folder)

    def _has_written(self, size: int) -> None:
        """If another server has written at the same moment, the file is to be read again."""
        found = self._path.stat()
        self._stamp = _stamp(found) if found.st_size == size else None

    def _record(self, value: object) -> bytes:
        content = msgspec.msgpack.encode(value)
        data = len(content).to_bytes(_NUMBER) + content + _SEEN.pack(*self.seen)
        return data + zlib.crc32(data).to_bytes(_NUMBER)


def subjects(data_dir: Path) -> list[tuple[Subject, FileState]]:
    """List the files that have a history, the latest last. Only the ends of each are read."""
    found = []
    for path in (data_dir / FOLDER).glob("[!.]*"):
        with suppress(*_DAMAGE), path.open("rb") as file:
            if subject := _subject(next(_records(file))[0]):
                found.append((os.fstat(file.fileno()).st_mtime, subject, _last_seen(file)))
    return [(subject, seen) for _, subject, seen in sorted(found)]


def _stamp(found: os.stat_result) -> tuple[int, int, int]:
    return found.st_size, found.st_ino, found.st_mtime_ns


def _subject(record: bytes) -> Subject | None:
    if whose := msgspec.msgpack.decode(record, type=tuple[bytes, bytes, int] | None):
        return Subject(Path(os.fsdecode(whose[0])), Path(os.fsdecode(whose[1])), whose[2])
    return None


def _last_seen(file: BinaryIO) -> FileState:
    """A damaged end gives numbers that match no file."""
    file.seek(-_SEEN.size - _NUMBER, os.SEEK_END)
    return FileState(*_SEEN.unpack(file.read(_SEEN.size)))


def _records(file: BinaryIO) -> Iterator[tuple[bytes, FileState]]:
    while head := file.read(_NUMBER):
        content, seen = file.read(min(int.from_bytes(head), MAX_BYTES)), file.read(_SEEN.size)
        if file.read(_NUMBER) != zlib.crc32(head + content + seen).to_bytes(_NUMBER):
            raise InvalidError("The record is damaged.")
        yield content, FileState(*_SEEN.unpack(seen))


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
