"""Reaching a file through no symbolic link.

A path is resolved and checked before it is used. An agent could swap a link in between the two.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def folder(path: Path, make: bool = False) -> Iterator[int]:
    """Give a descriptor of the folder at an absolute path, for use as a `dir_fd`."""
    # With O_PATH, a folder on the way need not be readable.
    flags = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY | os.O_NOFOLLOW
    current = os.open("/", flags)
    try:
        for name in path.parts[1:]:
            if make and not os.access(name, os.F_OK, dir_fd=current):
                with suppress(FileExistsError):
                    os.mkdir(name, dir_fd=current)
            current, parent = os.open(name, flags, dir_fd=current), current
            os.close(parent)
        yield current
    finally:
        os.close(current)


def opener(name: str | Path, flags: int) -> int:
    """An `opener` for the built-in `open`."""
    with folder((path := Path(name)).parent) as parent:
        return os.open(path.name, flags | os.O_NOFOLLOW, 0o666, dir_fd=parent)


def read(path: Path) -> bytes:
    with open(path, "rb", opener=opener) as file:
        return file.read()


def unlink(path: Path) -> None:
    with suppress(FileNotFoundError), folder(path.parent) as parent:
        os.unlink(path.name, dir_fd=parent)


def rmdir(path: Path) -> None:
    with folder(path.parent) as parent:
        os.rmdir(path.name, dir_fd=parent)
