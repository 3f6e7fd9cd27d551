"""Disarms what has appeared in a project, and would be run outside the sandbox.

It reads an order as JSON, and prints what it has found and what it has set aside. It runs sealed,
and imports nothing of ours. The agent may swap a link in at any time, so a folder is opened through
no link before anything in it is listed or changed.
"""

import hashlib
import json
import os
import re
import stat
import subprocess
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import count
from pathlib import Path

MAX_ENTRIES = 200_000
MAX_COMPARED = 1000
SUFFIX = ".from-sandbox"
# Only this sweep can see it.
_DRAFT = Path("/dev/shm/config")
_SKIPPED = {"node_modules", "site-packages", "__pycache__"}
# What `git init` and `git clone` write, and a name to commit under. None of it names a program.
_HARMLESS = re.compile(
    r"core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|symlinks|autocrlf)"
    r"|core\.(precomposeunicode|sparsecheckout\w*)|user\.(name|email)|init\.defaultbranch"
    r"|extensions\.(objectformat|refstorage)|remote\..+\.(url|fetch|tagopt)|pull\.(rebase|ff)"
    r"|branch\..+\.(remote|merge)|submodule\.(active|.+\.(url|active))|commit\.gpgsign"
)


class Sweep:
    def __init__(
        self, project: str, names: list[str], watched: list[str], known: dict[str, str] | None
    ) -> None:
        """`names` may be new in no folder, and `watched` must not exist.

        With no `known`, it only looks.
        """
        self.found: dict[str, str] = {}
        self.set_aside: list[str] = []
        self._project = Path(project)
        self._names = set(names)
        self._watched = [*map(Path, watched)]
        self._known = known
        self._waiting = deque([self._project])

    def run(self) -> None:
        for path in self._watched:
            # It had no link on its way, and one could lead to any file.
            steps = [step for step in reversed(path.parents) if self._project in step.parents]
            first = next(filter(os.path.islink, steps), path)
            if os.path.lexists(first) and not _is_as_committed(first):
                self._move_aside(first)
        seen, room = set(), MAX_ENTRIES
        while self._waiting and room > 0:
            if (folder := self._waiting.popleft()) not in seen:
                seen.add(folder)
                room -= len(entries := _list(folder))
                with suppress(OSError):
                    self._visit(folder, entries)

    def _visit(self, folder: Path, entries: dict[str, bool]) -> None:
        skipped = _SKIPPED
        if "HEAD" in entries and ({"objects", "refs"} <= entries.keys() or "commondir" in entries):
            if not self._is_new(folder):
                return
            self._disarm(folder, entries)
            skipped = {"objects", "logs"} if folder.name == ".git" else skipped
        for name, is_folder in entries.items():
            path = folder / name
            if name == ".git" and not is_folder:
                if self._is_new(path) and not self._leads_somewhere_safe(path):
                    self._move_aside(path)
            elif name in self._names or (_is_saved_to(path) and path.is_symlink()):
                if self._is_new(path) and not self._is_the_users(path):
                    self._move_aside(path)
            elif is_folder and name not in skipped:
                self._waiting.append(path)
        if ".git" in entries:
            # Git runs in a submodule whenever it runs here, so those must not be passed over.
            for path in folder / ".git", *_submodules(folder):
                self._takes_on(path)

    def _is_new(self, path: Path) -> bool:
        """A link cannot be made read-only, so it counts as new once it leads elsewhere."""
        self.found[str(path)] = target = str(path.readlink()) if path.is_symlink() else ""
        return self._known is not None and self._known.get(str(path)) != target

    def _disarm(self, repository: Path, entries: dict[str, bool]) -> None:
        hooks, config = repository / "hooks", repository / "config"
        has_hooks = any(not name.endswith(".sample") for name in _list(hooks))
        if has_hooks or hooks.is_symlink():
            self._move_aside(hooks)
        if "commondir" in entries and not self._takes_on(_named_in(repository / "commondir")):
            self._move_aside(repository / "commondir")
        if "config" not in entries:
            return
        listing = _git("config", "--file", str(config), "--list", "-z")
        settings = [entry.partition("\n")[::2] for entry in listing]
        harmless = [
            (key, value)
            for key, value in settings
            if _HARMLESS.fullmatch(key)
            or (key == "core.worktree" and self._takes_on(repository / value))
        ]
        if harmless != settings or config.is_symlink():
            self._move_aside(config)
            _DRAFT.write_bytes(b"")
            for key, value in harmless:
                _git("config", "--file", str(_DRAFT), "--add", key, value)
            with _opened(repository) as held, (held / "config").open("xb") as file:
                file.write(_DRAFT.read_bytes())

    def _leads_somewhere_safe(self, pointer: Path) -> bool:
        """A repository in the project is swept itself, and so is safe to lead to."""
        target = pointer if pointer.is_symlink() else _named_in(pointer)
        return self._takes_on(target) or _is_worktree(pointer.parent)

    def _is_the_users(self, path: Path) -> bool:
        """The user has checked out what is in another worktree, since the agent cannot add one."""
        tops = [top for top in path.parents if self._project in top.parents]
        return any(map(_is_worktree, tops)) or _is_as_committed(path)

    def _takes_on(self, path: Path) -> bool:
        """Look at a folder next, if it is in the project."""
        real = Path(os.path.realpath(path))
        if is_ours := real.is_relative_to(self._project):
            self._waiting.appendleft(real)
        return is_ours

    def _move_aside(self, path: Path) -> None:
        names = (f"{path.name}{SUFFIX}{f'-{n}' * (n > 1)}" for n in count(1))
        # If the folder is read-only here, it is so for the agent too.
        with suppress(OSError), _opened(path.parent) as held:
            if not os.access(held, os.W_OK):
                held.chmod(held.stat().st_mode | 0o700)
            free = next(name for name in names if not os.path.lexists(held / name))
            (held / path.name).rename(held / free)
            self._takes_on(path.with_name(free))
            self.set_aside.append(os.path.relpath(path.with_name(free), self._project))


def _is_saved_to(path: Path) -> bool:
    """Jupyter writes these as it saves a file, and would follow a link."""
    return path.name.startswith(".~") or ".ipynb_checkpoints" in path.parts[-2:]


def _is_as_committed(top: Path) -> bool:
    """Say whether it holds only files that are as HEAD has them. An empty folder does."""
    with suppress(OSError):
        for number, path in enumerate(paths := [top]):
            found = path.lstat()
            if number > MAX_COMPARED:
                return False
            if stat.S_ISDIR(found.st_mode):
                paths += path.iterdir()
                continue
            mode, size, blob = _committed(top).get(path, (0, 0, ""))
            if (mode & 0o170100, size) != (found.st_mode & 0o170100, found.st_size):
                return False
            # Git's own comparison would believe filters, and marks such as assume-unchanged.
            with os.fdopen(os.open(path, os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
                content = b"blob %d\0" % size + file.read(size + 1)
            if blob not in (hashlib.sha1(content).hexdigest(), hashlib.sha256(content).hexdigest()):
                return False
        return True
    return False


@cache
def _committed(top: Path) -> dict[Path, tuple[int, int, str]]:
    """Give each file's mode, size and id in HEAD, unless the agent could have made that commit."""
    here = "-C", str(top.parent), "--literal-pathspecs"
    where = subprocess.run(["git", *here, "rev-parse", "--absolute-git-dir"], capture_output=True)
    if not os.statvfs(where.stdout.removesuffix(b"\n")).f_flag & os.ST_RDONLY:
        return {}
    files = {}
    for entry in _git(*here, "ls-tree", "-r", "-l", "-z", "HEAD", "--", top.name):
        mode, kind, blob, size = entry.partition("\t")[0].split()
        if kind == "blob" and size.isdigit():
            files[top.parent / entry.partition("\t")[2]] = int(mode, 8), int(size), blob
    return files


def _submodules(top: Path) -> list[Path]:
    staged = _git("-C", str(top), "-c", "core.fsmonitor=", "ls-files", "--stage", "-z")
    return [top / entry.partition("\t")[2] for entry in staged if entry.startswith("160000")]


def _is_worktree(top: Path) -> bool:
    """Say whether a repository that the agent cannot write has this folder as a worktree."""
    own = Path(os.path.realpath(_named_in(top / ".git")))
    is_listed = Path(os.path.realpath(_named_in(own / "gitdir"))) == top / ".git"
    return is_listed and own.parent.name == "worktrees" and not os.access(own.parent, os.W_OK)


def _named_in(file: Path) -> Path:
    """Give the path that one of git's files holds."""
    with suppress(OSError, ValueError):
        if file.is_file():
            return file.parent / file.read_text().removeprefix("gitdir:").strip()
    return Path("/")


@contextmanager
def _opened(folder: Path) -> Iterator[Path]:
    """Give a path that stays on this very folder, whatever is renamed meanwhile."""
    flags = os.O_PATH | os.O_DIRECTORY | os.O_NOFOLLOW
    current = os.open("/", flags)
    try:
        for name in folder.parts[1:]:
            current, parent = os.open(name, flags, dir_fd=current), current
            os.close(parent)
        yield Path(f"/proc/self/fd/{current}")
    finally:
        os.close(current)


def _list(folder: Path) -> dict[str, bool]:
    """Give each name, and whether it is a folder. One that cannot be listed is opened up first."""
    with suppress(OSError), _opened(folder) as held:
        if not os.access(held, os.R_OK | os.X_OK):
            held.chmod(held.stat().st_mode | 0o500)
        with os.scandir(held) as entries:
            return {entry.name: entry.is_dir(follow_symlinks=False) for entry in entries}
    return {}


def _git(*args: str) -> list[str]:
    with suppress(FileNotFoundError):
        done = subprocess.run(["git", *args], capture_output=True)
        return os.fsdecode(done.stdout).split("\0")[:-1]
    return []


if __name__ == "__main__":
    sweep = Sweep(**json.load(sys.stdin))
    sweep.run()
    json.dump([sweep.found, sweep.set_aside], sys.stdout)
