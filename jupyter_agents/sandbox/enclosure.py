"""One session's sandbox, from its host's start to its end. These calls block."""

import hashlib
import os
from contextlib import ExitStack, suppress
from pathlib import Path

from .. import linkless
from ..errors import InvalidError
from ..paths import SCRATCH, SOCKETS, make_private
from ..protocol import Launch
from . import bubblewrap, places, repository
from .answers import Answers
from .own_files import OwnFiles, PrivateFolder
from .policy import Access, Policy, SandboxPaths, decide
from .unswept import Note, Survey, inode_of, sweep_around

FOLDER = "sandbox"
_RUN_BY_JUPYTER = (
    # Jupytext runs the first, and a new kernel the others, from the notebook's folder.
    *(".jupytext.py", "ipykernel_launcher.py", "ipykernel_launcher"),
    # Every Python runs these as it starts, if an editable install puts their folder on its path.
    *(name + end for name in ("sitecustomize", "usercustomize") for end in ("", ".py", ".pyc")),
)
# Ours covers the parts of /proc that root could write, and Linux then allows no fresh one.
_NESTED_AS_ROOT = "As root, a bubblewrap in there needs --unshare-user and cannot use --proc."
_PRIVATE = ("XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")


class Enclosure:
    def __init__(self, launch: Launch, own: OwnFiles | None, stored: Path, shared: Path) -> None:
        """`stored` is the session's folder in the store. `shared` has the agent's sockets."""
        # The command that runs a program inside, and the variables to lay over the agent's.
        self.prefix: list[str] = []
        self.state = stored.resolve() / FOLDER / "state"
        self.env = {name: str(self.state / name.lower()) for name in _PRIVATE}
        self.env["TMPDIR"] = str(shared / SCRATCH)
        self._private = PrivateFolder(own, self.state) if own else None
        self.env |= self._private.env if self._private else {}
        self._own = own
        self._launch = launch
        self._stored = stored
        self._shared = shared
        self._note = Note(Path(launch.data_dir), launch.session.id)
        self._paths: SandboxPaths | None = None
        self._policy = Policy({Path("/"): "hide"})
        self._guards: dict[Path, int | None] = {}
        # The guards whose fall the sweep makes up for, and their open files.
        self._swept: set[Path] = set()
        self._held = ExitStack()
        self._placeholders: list[Path] = []
        self._lock: int | None = None

    def open(self, project: Path) -> list[str]:
        """Make the sandbox ready, and give what a killed host has left to be set aside."""
        if problem := bubblewrap.why_not():
            raise InvalidError(f"The agent was not started. {problem}")
        make_private(self.state.parent)
        make_private(self.state)
        if (private := self._private) and (own := self._own):
            launch, fork = self._launch, self._launch.fork
            worktree, stem = launch.session.worktree, Path(launch.data_dir, "answers", own.variable)
            private.fill(
                Answers(own.answers, stem, worktree.repository if worktree else str(project))
            )
            wanted = fork.conversation if fork else launch.session.conversation_id
            if wanted and not launch.resume:
                other = fork.sandboxed_source if fork else None
                sessions = self.state.parents[2]
                private.bring(wanted, sessions / other / FOLDER / "state" if other else None)
        set_aside = self.prepare(project)
        if complaint := bubblewrap.failure_of(self.prefix):
            raise InvalidError(f"The agent was not started, for its sandbox failed: {complaint}.")
        return set_aside

    def check_wrap(self, wrap: list[str]) -> None:
        """Try a bubblewrap inside ours. Another program is not tried, as it may queue a job."""
        is_bubblewrap = bool(wrap) and Path(wrap[0]).name == "bwrap"
        if is_bubblewrap and (complaint := bubblewrap.failure_of(self.prefix + wrap)):
            advice = "Leave out either the `wrap` or the sandbox."
            if os.getuid() == 0:
                advice = f"{_NESTED_AS_ROOT} {advice}"
            raise InvalidError(
                "The agent was not started, for the profile's `wrap` fails inside the built-in"
                f" sandbox ({complaint}). {advice}"
            )

    def prepare(self, project: Path) -> list[str]:
        """Make the prefix for a launch, from how things are now. Give what was set aside."""
        if project.resolve() != project:
            raise InvalidError(
                f"The session's folder {project} has been replaced by a link, which the sandbox"
                " does not follow. Give the session its new folder."
            )
        # What another agent has just left must not pass for the user's own.
        set_aside = sweep_around(Path(self._launch.data_dir), project, self._launch.session.id)
        if not self._paths or self._paths.project != project:
            set_aside += self.sweep()
            self._paths = self._survey(project)
        self._policy = policy = self._decide(self._paths)
        more = []
        if self._own and self._own.sockets:
            source = str(make_private(self._shared.with_name(SOCKETS)).resolve())
            # Codex finds the source among the mounts, and covers it in its own sandbox.
            more = ["--bind", source, str(self._own.sockets), "--dir", source]
        self.prefix = bubblewrap.command(policy, project, more)
        guards = {path for path, access in policy.rules.items() if access != "write"} - self._swept
        self._guards = {path: inode_of(path) for path in guards if project in path.parents}
        return set_aside

    def shows(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        return self._policy.access(real) in ("read", "write") and not real.is_relative_to("/proc")

    def fallen_guards(self) -> list[Path]:
        """List what was replaced outside, and so is open to the agent with no sweep to help."""
        return [path for path, inode in self._guards.items() if inode_of(path) not in (inode, None)]

    def sweep(self) -> list[str]:
        """Disarm what has appeared since the survey, and list it."""
        self.share()
        return self._note.sweep()

    def share(self) -> None:
        """Pass on what must outlast the agent's private folder."""
        if self._private:
            self._private.share_logins()
            self._private.keep_answers()

    def close(self) -> list[str]:
        """Sweep for the last time, and tidy up. No agent may be running."""
        try:
            set_aside = self.sweep()
            self._note.remove()
        finally:
            self._held.close()
            if self._private:
                self._private.empty()
            self._remove_placeholders()
        return set_aside

    def _survey(self, project: Path) -> SandboxPaths:
        launch, env = self._launch, self._launch.env
        assert launch.sandbox
        paths = SandboxPaths(
            project=project,
            home=places.home_in(env).resolve(),
            hidden=[*map(Path, launch.sandbox.hidden)],
            sockets=self._shared,
            needed=[self._shared, make_private(self._stored / "attachments")],
            own=[self.state, self._shared / SCRATCH],
        )
        if private := self._private:
            paths.own.append(private.path)
            paths.needed += private.needed
            paths.guarded += private.guarded
        if (worktree := launch.session.worktree) and project.is_relative_to(worktree.path):
            # What is hidden in the worktree is the same secret in the checkout that it came from.
            inner = project.relative_to(worktree.path)
            tops = filter(None, [worktree.source, worktree.repository])
            hide = launch.profile.sandbox_hide
            paths.also_hidden = [Path(top, inner, name) for top in tops for name in hide]
        self._decide(paths)  # A folder that is refused is to be left as it was.
        repository.add_checkout(paths)
        repository.ignore_set_aside(project, env)
        names = [*(name.rstrip("/") for name in launch.sandbox.settings), *_RUN_BY_JUPYTER]
        found = [*map(Path, Survey(str(project), names).sweep()[0])]
        folders = [project / name for name in launch.sandbox.settings if name.endswith("/")]
        folders += [*places.run_from_outside(env), *map(Path, launch.sandbox.jupyter_folders)]
        files: list[Path] = []
        for top in {project, *(path.parent for path in found if path.name == ".git")}:
            hooks, settings = repository.run_by_git(top, env)
            folders, files = folders + hooks, files + settings
        folders, files = _within(project, folders), _within(project, files)
        self._make_placeholders(project, folders)
        paths.guarded += [*found, *folders, *filter(os.path.lexists, files)]
        watched = [str(file) for file in files if not os.path.lexists(file)]
        known = {str(p): str(p.readlink()) if p.is_symlink() else "" for p in paths.guarded}
        policy = self._decide(paths)
        rules: dict[str, Access] = {
            str(path): "write" if access == "write" else "read"
            for path, access in policy.rules.items()
            if "write" in (access, policy.access(path.parent))
        }
        guards = {
            str(path): self._hold(path)
            for path in map(Path, map(os.path.realpath, paths.guarded))
            # Git itself replaces its `config`, and the private folder's files are only copies.
            if rules.get(str(path)) == "read"
            and path.parent.name != ".git"
            and self.state not in path.parents
        }
        self._swept = {*map(Path, guards)}
        self._note.keep(Survey(str(project), names, watched, known, rules, guards))
        return paths

    def _hold(self, path: Path) -> int | None:
        """Give a file's inode, and keep it open so that no later file gets the same one."""
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            self._held.callback(os.close, os.open(path, os.O_PATH | os.O_NOFOLLOW))
        return inode_of(path)

    def _decide(self, paths: SandboxPaths) -> Policy:
        return decide(places.gather(paths, self._launch.profile, self._launch.env))

    def _make_placeholders(self, project: Path, folders: list[Path]) -> None:
        """Only what exists can be made read-only."""
        import fcntl  # Windows lacks it, and must be able to load us.

        self._remove_placeholders()
        name = hashlib.sha256(bytes(project)).hexdigest()[:16]
        locks = make_private(Path(self._launch.runtime_root, ".sandboxes"))
        self._lock = os.open(locks / name, os.O_RDWR | os.O_CREAT, 0o600)
        fcntl.flock(self._lock, fcntl.LOCK_SH)
        self._placeholders = [folder for folder in folders if folder.parent.name != ".git"]
        for folder in folders:
            with suppress(NotADirectoryError, PermissionError), linkless.folder(folder, make=True):
                pass

    def _remove_placeholders(self) -> None:
        """Removing one ends its guard in every sandbox, so the project's last session does it."""
        import fcntl

        if self._lock is not None:
            with suppress(BlockingIOError):
                fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                for folder in self._placeholders:
                    with suppress(OSError):
                        linkless.rmdir(folder)
            os.close(self._lock)
            self._lock = None


def _within(project: Path, paths: list[Path]) -> list[Path]:
    real = (Path(os.path.realpath(path)) for path in paths)
    return [path for path in dict.fromkeys(real) if path.is_relative_to(project)]
