"""What the sandbox must know of the repositories in and around a project. These calls block.

A checkout's `.git` is read-only as a whole. With only `config` and `hooks` guarded, the agent could
add a `commondir` that names others, and the guard on `config` would end when git replaced the file.
"""

import os
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from .. import linkless
from .policy import SandboxPaths
from .sweep import SUFFIX

GIT_SECONDS = 20
# What a commit writes in the folder that all worktrees share.
_SHARED = ("objects", "refs", "reftable", "logs", "lfs")


def add_checkout(paths: SandboxPaths) -> None:
    """Show the checkout that holds the project. In a linked worktree, let the agent commit."""
    folders = paths.project, *paths.project.parents
    top = next((folder for folder in folders if os.path.lexists(folder / ".git")), None)
    if top is None or paths.home.is_relative_to(top):
        return
    paths.needed.append(top)
    if own := _folder_of_worktree(top):
        common = own.parents[1]
        (own / "config.worktree").touch()
        (own / "modules").mkdir(exist_ok=True)
        is_home = paths.home.is_relative_to(common.parent)
        paths.needed.append(common if is_home or common.name != ".git" else common.parent)
        paths.own += [own, *(common / name for name in _SHARED)]
        paths.guarded += [own / n for n in ("commondir", "gitdir", "config.worktree", "modules")]


def ignore_set_aside(project: Path, env: Mapping[str, str]) -> None:
    """What is set aside may be the user's own. No commit may take it, and no undo delete it."""
    line = f"*{SUFFIX}*".encode()
    if common := _git(project, env, "rev-parse", "--git-common-dir").removesuffix("\n"):
        info = (project / common).resolve() / "info"
        with (
            suppress(OSError),
            linkless.folder(info, make=True),
            open(info / "exclude", "a+b", opener=linkless.opener) as file,
        ):
            file.seek(0)
            if line not in file.read().splitlines():
                file.write(b"\n" + line + b"\n")


def run_by_git(folder: Path, env: Mapping[str, str]) -> tuple[list[Path], list[Path]]:
    """List the folders and the files from which git takes hooks and settings in this folder."""
    folders, files = [], []
    for line in _git(folder, env, "rev-parse", "--git-path", "hooks").splitlines():
        hooks = folder / line
        # Husky's hooks are in `.husky/_`, and run their namesakes in `.husky`.
        folders.append(hooks.parent if hooks.name == "_" else hooks)
        files += [hook for hook in hooks.glob("*") if hook.is_symlink()]
    top = folder / _git(folder, env, "rev-parse", "--show-cdup").strip()
    entries = _git(folder, env, "config", "--list", "--show-origin", "-z").split("\0")
    for origin, entry in zip(entries[::2], entries[1::2], strict=False):
        if origin.startswith("file:"):
            files.append(file := top / origin.removeprefix("file:"))
            key, _, value = entry.partition("\n")
            if key.startswith("include") and key.endswith(".path"):
                files.append(file.parent / value.replace("~", env.get("HOME", "~"), 1))
    return folders, files


def _folder_of_worktree(top: Path) -> Path | None:
    """Any folder can name a repository, so that repository must name the folder too."""
    with suppress(OSError, ValueError):
        own = (top / (top / ".git").read_text().removeprefix("gitdir:").strip()).resolve()
        named = (own / (own / "gitdir").read_text().strip()).resolve()
        if named == top / ".git" and own.parent.name == "worktrees" and top not in own.parents:
            return own
    return None


def _git(folder: Path, env: Mapping[str, str], *args: str) -> str:
    """These questions run no program of the repository's."""
    with suppress(FileNotFoundError):
        done = subprocess.run(
            ["git", "-C", folder, *args], env=env, capture_output=True, timeout=GIT_SECONDS
        )
        return "" if done.returncode else os.fsdecode(done.stdout)
    return ""
