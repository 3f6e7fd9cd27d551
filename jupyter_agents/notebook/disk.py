"""Reading and writing a file that other programs write too, with no lock that they would heed.

A program either writes the file in place, or renames a new one over it. A lease keeps the first
kind waiting while we check and write. The second kind cannot be overwritten, because we write to
the very file that we have checked.

With no lease, as on NFS, only the content shows that a write has begun. So a reading waits for the
rest, and a write checks the file just before and just after.
"""

import os
import random
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from .. import linkless
from ..errors import ConflictError
from ..paths import write_private
from . import tangles

# How long to wait for other programs to close the file. A pager may keep it open for good.
CLOSE_SECONDS = 2
# How long a program may take to fill a file that it has emptied.
FILL_SECONDS = 10
# How long to go on trying a change that other programs' writes keep overtaking.
RETRY_SECONDS = 20
# A program whose write has met ours is taken to have finished after a pause of this length.
PAUSE_SECONDS = 0.2

Opener = Callable[[str, int], int] | None
# It says whether a program waits to write the file.
Lease = Callable[[], bool]


class OvertakenError(ConflictError):
    """Another program has written the file, and its write stands. Ours may be in it, or not."""

    def __init__(self, path: object) -> None:
        super().__init__(f"Another program is writing {path}. Try again when it has finished.")


def read_whole(path: Path, opener: Opener = None) -> bytes:
    """Give the file's content, once any program that is writing it has finished."""
    deadline = time.monotonic() + FILL_SECONDS
    while True:
        with _alone(path, "rb", opener) as (file, lease):
            data = bytes(file.read())
            is_old = time.time() - os.fstat(file.fileno()).st_mtime > FILL_SECONDS
        if lease or is_old or _looks_whole(path, data) or time.monotonic() > deadline:
            return data
        time.sleep(random.uniform(0.01, 0.05))


def replace(path: Path, old: bytes, new: bytes, backup: Path, opener: Opener = None) -> None:
    """Write `new` if the file holds `old`. It keeps its owner, group, ACL and hard links.

    Meanwhile `old` is in `backup`, which stays if a crash cuts the write short. With an `opener`,
    both paths are resolved already, and the backup follows no link that has come since.
    """
    if not opener:
        backup = backup.parent.resolve() / backup.name
    with _alone(path, "r+b", opener) as (file, writer_waits):
        if not _holds(file, old):
            raise OvertakenError(path)
        if has_backup := os.access(backup.parent, os.W_OK):
            _write_aside(backup, old)
        # A cut takes long enough for a write to come between, so blanks cover the old end first.
        written = new.ljust(len(old))
        try:
            if has_written := bool(writer_waits) or _holds(file, old):
                _write(file, written)
                if written != new and (writer_waits or _holds(file, written)):
                    file.truncate(len(written := new))
                os.fsync(file.fileno())
        except OSError:
            _overwrite(file, old)
            linkless.unlink(backup)
            raise
        if has_backup:
            linkless.unlink(backup)
        if writer_waits:
            is_ours = not writer_waits()
        else:
            is_ours = has_written and _untangle(backup.with_name(path.name), file, written, new)
        if not is_ours or not os.path.samestat(os.fstat(file.fileno()), path.stat()):
            raise OvertakenError(path)


def has_leases(path: Path) -> bool:
    """The path is resolved."""

    def opener(name: str, flags: int) -> int:
        return linkless.opener(name, flags | os.O_NONBLOCK)

    with _alone(path, "rb", opener) as (_, lease):
        return bool(lease)


def keep_remains(path: Path, data: bytes) -> None:
    """Keep what is left of another program's write to a resolved path. The ending is Jupyter's."""
    with suppress(OSError):
        _write_aside(path.with_name(f"{path.name}.invalid"), data)


def _write_aside(path: Path, data: bytes) -> None:
    with linkless.folder(path.parent) as parent:
        write_private(Path(path.name), data, parent)


def _untangle(path: Path, file: IO[bytes], written: bytes, ours: bytes) -> bool:
    """Say whether our write stands. If another has garbled it, leave one of the two whole."""
    if _holds(file, ours):
        return True
    deadline, data = time.monotonic() + FILL_SECONDS, b""
    while path.suffix == ".ipynb" and time.monotonic() < deadline:
        _lock(file)
        file.seek(0)
        before, data = data, file.read()
        is_short = tangles.is_cut_short(data)
        # If it is short and has our length, it was we who cut it.
        if tangles.is_garbled(data) or (is_short and len(data) == len(written)):
            if theirs := tangles.theirs_in(data, written):
                _overwrite(file, theirs)
                break
            if not tangles.may_be_mixed(data, written):
                break
            if data == before:
                keep_remains(path, data)
                _overwrite(file, ours)
                return True
        elif not is_short:
            break
        time.sleep(PAUSE_SECONDS)
    return False


def _looks_whole(path: Path, data: bytes) -> bool:
    return not tangles.is_cut_short(data) if path.suffix == ".ipynb" else bool(data)


def _holds(file: IO[bytes], data: bytes) -> bool:
    _lock(file)
    before = os.fstat(file.fileno())
    file.seek(0)
    if file.read() != data:
        return False
    # Reading a large file takes long enough for a write to begin.
    _lock(file)
    after = os.fstat(file.fileno())
    return (before.st_mtime_ns, len(data)) == (after.st_mtime_ns, after.st_size)


def _lock(file: IO[Any]) -> None:
    """Keep our own processes apart where there are no leases. NFS also drops its cache at this."""
    import fcntl  # Windows lacks it, and must be able to load us.

    with suppress(OSError):
        fcntl.flock(file, fcntl.LOCK_EX if file.writable() else fcntl.LOCK_SH)


def _write(file: IO[bytes], data: bytes) -> None:
    """It makes no seek, since each call gives another program a chance to come between."""
    done = 0
    while done < len(data):
        done += os.pwrite(file.fileno(), memoryview(data)[done:], done)


def _overwrite(file: IO[bytes], data: bytes) -> None:
    _write(file, data)
    file.truncate(len(data))
    os.fsync(file.fileno())


@contextmanager
def _alone(path: Path, mode: str, opener: Opener) -> Iterator[tuple[IO[Any], Lease | None]]:
    """Give the open file, and its lease if it has one."""
    deadline = time.monotonic() + CLOSE_SECONDS
    while True:
        with open(path, mode, buffering=0, opener=opener) as file, ExitStack() as stack:
            try:
                lease, is_busy = stack.enter_context(_lease(file)), False
            except OSError as error:
                lease, is_busy = None, isinstance(error, BlockingIOError)
            if not is_busy or time.monotonic() > deadline:
                _lock(file)
                yield file, lease
                return
        time.sleep(random.uniform(0.001, 0.02))


@contextmanager
def _lease(file: IO[Any]) -> Iterator[Lease]:
    """Fail if the file is open elsewhere. Only Linux has leases, for a local file's owner."""
    import fcntl

    if sys.platform != "linux":
        raise OSError("There are no leases.")
    # The signal that tells of a waiting program would otherwise be SIGIO, which kills.
    fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
    fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK if file.writable() else fcntl.F_RDLCK)
    try:
        yield lambda: fcntl.fcntl(file, fcntl.F_GETLEASE) == fcntl.F_UNLCK
    finally:
        # A process that was forked meanwhile would keep it.
        with suppress(OSError):
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_UNLCK)
