"""Private folders and files."""

import os
import stat
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Literal

from .errors import InvalidError

# A socket's address holds 103 bytes on macOS. The rest is for a session's folder and file.
MAX_RUNTIME_ROOT = 75
# In a host's runtime folder, what its agent may see. In that, what the agent may write.
AGENTS, SCRATCH = "agent", "tmp"
# Beside the first, what a sandboxed agent sees in place of its own folder of sockets.
SOCKETS = "sockets"


def runtime_root(environ: Mapping[str, str]) -> Path:
    """Where sockets live.

    Not Jupyter's runtime folder, which is often on NFS, nor XDG's, which goes at logout.
    """
    chosen = environ.get("JUPYTER_AGENTS_RUNTIME_DIR")
    return Path(chosen or f"/tmp/jupyter-agents-{os.getuid()}").expanduser().absolute()


def make_runtime_root(root: Path) -> None:
    """Make the folder, and check that nobody else has a hand in it."""
    fix = "Set JUPYTER_AGENTS_RUNTIME_DIR to a short path on a local disk."
    if len(bytes(root)) > MAX_RUNTIME_ROOT:
        raise InvalidError(f"The path {root} is too long for sockets. {fix}")
    root.mkdir(0o700, parents=True, exist_ok=True)
    found = root.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid():
        raise InvalidError(f"{root} is a link or belongs to another user. {fix}")
    root.chmod(0o700)


def label_of(kernel: str) -> Path:
    """Where a server notes the kernel's notebook. A kernel is never told of a rename."""
    return Path(kernel).with_suffix(".notebook")


def make_private(folder: Path) -> Path:
    """Make a folder that only we can enter. Its parent must exist."""
    folder.mkdir(0o700, exist_ok=True)
    return folder


def open_private(path: str, flags: int) -> int:
    """An `opener` for files that only we can read."""
    return os.open(path, flags | os.O_CREAT, 0o600)


def write_private(path: Path, data: bytes, dir_fd: int | None = None) -> None:
    """Replace a file whole, or not at all."""
    draft, flags = path.with_name(f".draft-{os.urandom(6).hex()}"), os.O_CREAT | os.O_EXCL
    descriptor = os.open(draft, flags | os.O_WRONLY, 0o600, dir_fd=dir_fd)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path, src_dir_fd=dir_fd, dst_dir_fd=dir_fd)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft, dir_fd=dir_fd)


def inside(folder: Path, name: str) -> Path:
    """Where `name` leads from a session's folder, which no link or `..` may leave."""
    try:
        path = (folder / Path(name).expanduser()).resolve()
    except (OSError, RuntimeError, ValueError):
        raise InvalidError(f"{name[:200]!r} is not a path.") from None
    if not path.is_relative_to(folder.resolve()):
        raise InvalidError(f"{name[:200]!r} is outside the session's folder, {folder}.")
    return path


def open_inside(folder: Path, path: Path, mode: Literal["rb", "r+b"] = "rb") -> BinaryIO:
    """Open a plain file under a folder that a sandboxed agent can write, through no link."""
    file = open(path, mode, opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK))  # noqa: SIM115
    opened = Path(f"/proc/self/fd/{file.fileno()}")
    if not (opened.readlink() == path and path.is_relative_to(folder) and opened.is_file()):
        file.close()
        raise PermissionError(f"{path} is no plain file inside {folder}.")
    return file


def make_agents_folder(runtime_dir: Path) -> Path:
    """Make the part of a host's runtime folder that its agent may see."""
    make_private(make_private(runtime_dir / AGENTS) / SCRATCH)
    return runtime_dir / AGENTS
