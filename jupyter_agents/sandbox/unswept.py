"""The projects that may hold something that a sandboxed agent has left. These calls block.

Each has a note in the data folder, which its host keeps locked. So whoever is about to run
something in such a project can sweep it first, during a turn or after the host was killed.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from ..errors import UnavailableError
from ..paths import make_private, write_private
from . import bubblewrap
from .policy import Access, Policy
from .sweep import SUFFIX

FOLDER = "unswept"
SWEEP_SECONDS = 120
NAMED_FILES = 10
_SWEEP = Path(__file__).with_name("sweep.py").read_text()


class Survey(msgspec.Struct):
    """How a project was as its agent began. `sweep.py` says what the fields mean."""

    project: str
    names: list[str]
    watched: list[str] = []
    known: dict[str, str] | None = None
    # The sweep can write just what the agent can.
    rules: dict[str, Access] = {}
    # The inode of each read-only thing that would be run outside.
    guards: dict[str, int | None] = {}

    @property
    def policy(self) -> Policy:
        """It tells only what can be written, and takes all else for read-only."""
        fallen = self._fallen()
        return Policy({Path(name): kind for name, kind in self.rules.items() if name not in fallen})

    def _fallen(self) -> set[str]:
        """Linux ends a mount whose file is replaced outside. What is there now counts as new."""
        return {name for name, inode in self.guards.items() if inode_of(Path(name)) != inode}

    def sweep(self) -> tuple[dict[str, str], list[str]]:
        """Give what was found, and what was set aside."""
        project, fallen = Path(self.project), self._fallen()
        order = {
            "project": self.project,
            "names": self.names,
            # A new repository is disarmed where it is.
            "watched": [*self.watched, *(name for name in fallen if Path(name).name != ".git")],
            "known": self.known and {n: to for n, to in self.known.items() if n not in fallen},
        }
        rules = {path: kind for path, kind in self.policy.rules.items() if path.resolve() == path}
        try:
            done = subprocess.run(
                [*bubblewrap.sealed(rules), sys.executable, "-I", "-S", "-c", _SWEEP],
                input=json.dumps(order).encode(),
                env={"PATH": os.environ.get("PATH", os.defpath), "LC_ALL": "C.UTF-8"},
                capture_output=True,
                timeout=SWEEP_SECONDS,
                check=True,
            )
        except subprocess.SubprocessError as error:
            said = (getattr(error, "stderr", None) or b"").decode(errors="replace").strip()
            cause = said.rpartition("\n")[2] or f"It was ended, or took over {SWEEP_SECONDS} s."
            raise UnavailableError(
                f"The sandbox could not look through {project}. {cause}"
            ) from None
        found, set_aside = json.loads(done.stdout)
        return found, set_aside


class Note:
    """A host's own note. It begins with the survey that a killed host has left, if any."""

    def __init__(self, data_dir: Path, session_id: str) -> None:
        self._path = data_dir / FOLDER / f"{session_id}.json"
        self._lock: int | None = None
        self._survey: Survey | None = None

    def sweep(self) -> list[str]:
        survey = self._survey or _read(self._path)
        return survey.sweep()[1] if survey else []

    def keep(self, survey: Survey) -> None:
        import fcntl  # Windows lacks it, and must be able to load us.

        self._survey = survey
        make_private(self._path.parent)
        while True:
            self._unlock()
            write_private(self._path, json.dumps(msgspec.structs.asdict(survey)).encode())
            with suppress(FileNotFoundError):
                self._lock = os.open(self._path, os.O_RDWR)
                with suppress(OSError):  # Some file systems have no locks.
                    fcntl.flock(self._lock, fcntl.LOCK_EX)
                # Until it was locked, it could be taken for a dead host's and removed.
                if self._path.exists():
                    return

    def remove(self) -> None:
        self._path.unlink(missing_ok=True)
        self._unlock()

    def _unlock(self) -> None:
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None


def is_unswept(data_dir: Path, folder: Path) -> bool:
    return any(_notes_about(data_dir, folder))


def policies(data_dir: Path) -> list[Policy]:
    """Say what each sandbox can write. One whose host was killed counts until it is swept."""
    return [survey.policy for _, survey in _notes(data_dir)]


def reach_over(data_dir: Path, folder: Path, settings: Sequence[str]) -> str | None:
    """Say so if a running sandboxed agent could write the settings of an agent in `folder`."""
    real = Path(os.path.realpath(folder))
    files = [top / name for top in (real, *real.parents) for name in settings]
    for path, survey in _notes_about(data_dir, folder):
        policy = survey.policy
        file = next((file for file in files if policy.access(file) == "write"), None)
        if file and (path.parents[1] / "sessions" / path.stem).exists():
            with suppress(FileNotFoundError), path.open("r+b") as note:
                if not _can_lock(note.fileno()):
                    return (
                        "An agent with no sandbox cannot start while a sandboxed one runs in"
                        f" {survey.project}. Stop that one, which has a shield in the list, or use"
                        f" a sandbox for this work too. Session {path.stem} can write {file},"
                        " which this agent would run outside the sandbox."
                    )
    return None


def sweep_around(data_dir: Path, folder: Path, but: str = "") -> list[str]:
    """Call this before a program starts in `folder`. It leaves out the session `but`."""
    set_aside = []
    for path, survey in _notes_about(data_dir, folder):
        if path.stem != but:
            with suppress(FileNotFoundError), path.open("r+b") as note:
                is_over = _can_lock(note.fileno())
                try:
                    set_aside += survey.sweep()[1]
                except UnavailableError as error:
                    if (path.parents[1] / "sessions" / path.stem).exists():
                        raise UnavailableError(
                            f"{error} The sandboxed session {path.stem} may have left something"
                            " there that would run. Check the folder, and delete that session."
                        ) from None
                if is_over and os.path.samestat(path.stat(), os.fstat(note.fileno())):
                    path.unlink()
    return set_aside


def is_set_aside(path: Path) -> bool:
    """Say whether a file is missing because the sweep has renamed it, or a folder of it."""
    missing = (place for place in (path, *path.parents) if not os.path.lexists(place))
    return any(os.path.lexists(f"{place}{SUFFIX}") for place in missing)


def tell_of(set_aside: list[str]) -> str:
    first = min(set_aside)
    return (
        f"The sandbox has set aside {listed(set_aside)}. It renames settings and hooks that are"
        " added or replaced while it runs, even by you, because they could run code outside it."
        " To keep a change of yours, stop the sandboxed sessions in this folder. Then, in a"
        f" terminal, rename {first!a} back to {first.rpartition(SUFFIX)[0]!a}"
        f"{', and so on' * (len(set_aside) > 1)}."
    )


def listed(names: list[str]) -> str:
    return ", ".join(map(ascii, sorted(names)[:NAMED_FILES])) + ", …" * (len(names) > NAMED_FILES)


def inode_of(path: Path) -> int | None:
    with suppress(OSError):
        return path.lstat().st_ino
    return None


def _notes_about(data_dir: Path, folder: Path) -> Iterator[tuple[Path, Survey]]:
    """Git runs in all of a repository, so a project counts if it is a plain folder of that."""
    for path, survey in _notes(data_dir):
        project, real = Path(survey.project), Path(os.path.realpath(folder))
        tops = [top for top in (real, *real.parents) if os.path.lexists(top / ".git")]
        is_plain = str(project / ".git") not in (survey.known or {})
        if real.is_relative_to(project) or (tops and is_plain and tops[0] in project.parents):
            yield path, survey


def _notes(data_dir: Path) -> Iterator[tuple[Path, Survey]]:
    # A session on a cluster may share our files.
    for path in *data_dir.glob(f"{FOLDER}/*.json"), *data_dir.glob(f"far/{FOLDER}/*.json"):
        if survey := _read(path):
            yield path, survey


def _read(path: Path) -> Survey | None:
    with suppress(FileNotFoundError, ValueError, msgspec.ValidationError):
        return msgspec.convert(json.loads(path.read_bytes()), Survey)
    return None


def _can_lock(descriptor: int) -> bool:
    import fcntl

    with suppress(OSError):
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False
