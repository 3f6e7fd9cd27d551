"""What is committed in a session's folder and what is not, and committing the rest."""

import asyncio
import os
from collections.abc import Collection
from pathlib import Path

from ..errors import ConflictError, InvalidError
from ..model import Worktree
from ..sandbox import is_set_aside
from . import merging, review
from .branch_calls import Branch, Commit
from .git import Git, is_in_git
from .included import CACHES, Brought
from .report import Changes, Status

MAX_FILES = 5000
MAX_COMMITS = 200

_STATUS: dict[str, Status] = {"?": "added", "A": "added", "D": "deleted"}


async def read(git: Git, worktree: Worktree | None) -> Branch:
    if not (git.folder.is_dir() and is_in_git(git.folder)):
        return Branch()
    names, caches = (
        sorted(_shown(path, git.folder) for path in paths)[:MAX_FILES]
        for paths in await uncommitted(git, worktree)
    )
    branch = Branch(name=await merging.current_branch(git), uncommitted=names, caches=caches)
    target = await merging.target_of(git, worktree) if worktree else None
    if target and (head := await git.commit(f"refs/heads/{target}")):
        branch.target = target
        commits = await _log(git, f"-{MAX_COMMITS}", f"{head}..HEAD")
        if commits and not await merging.is_squashed(git, await git.commit("HEAD"), target):
            branch.unmerged = commits
    return branch


async def changes(
    git: Git,
    worktree: Worktree | None,
    only: Collection[str] | None,
    data_dir: Path,
    key: str | None,
) -> Changes:
    """Give what `commit` would take. A worktree's paths start at its top, as the commit does."""
    if not (git.folder.is_dir() and is_in_git(git.folder)):
        return Changes(reason=f"The folder {git.folder} is not in a git repository.")
    found, _ = await uncommitted(git, worktree)
    top = await git.path("--show-toplevel") if worktree else git.folder
    names = {
        os.path.relpath(path, top): _STATUS.get(state.strip()[-1], "modified")
        for path, state in found.items()
        if only is None or _shown(path, git.folder) in only
    }
    return await review.changes_since_commit(git.at(top), names, data_dir, key)


async def commit(
    git: Git, worktree: Worktree | None, message: str, only: Collection[str] | None
) -> Commit:
    """Commit what is uncommitted, or `only` these files of it. What else is staged stays so."""
    if not message.strip():
        raise InvalidError("A commit needs a message.")
    if not (git.folder.is_dir() and is_in_git(git.folder)):
        raise ConflictError(f"The folder {git.folder} is not in a git repository.")
    if await merging.is_halfway(git):
        raise ConflictError(f"A merge or the like is under way in {git.folder}. Finish it first.")
    found, _ = await uncommitted(git, worktree)
    if not (paths := [p for p in found if only is None or _shown(p, git.folder) in only]):
        raise ConflictError("There is nothing to commit.")
    deleted = (path for path in paths if found[path] == " D")
    if aside := await asyncio.to_thread(next, filter(is_set_aside, deleted), None):
        raise ConflictError(
            f"Nothing was committed. The commit would delete {_shown(aside, git.folder)}, which the"
            " sandbox has set aside under a name that ends in .from-sandbox. Read that copy. To"
            " keep it, stop the session and rename it back. Otherwise remove it."
        )
    new = [path for path in paths if found[path] == "??"]
    await _with_paths(git, new, "add", "--intent-to-add")
    # To explain an empty commit, git would run the filters of the repositories inside this one.
    options = ["--quiet", "--only", *["--allow-empty"] * git.disarmed]
    try:
        await _with_paths(git, paths, "commit", *options, f"--message={message}")
    except ConflictError:
        await _with_paths(git, new, "reset", "--quiet")
        raise
    return (await _log(git, "-1", "HEAD"))[0]


async def uncommitted(git: Git, worktree: Worktree | None) -> tuple[dict[Path, str], list[Path]]:
    """Give each file's state, and the untracked caches. What a worktree was given is left out."""
    top = await git.path("--show-toplevel")
    brought = await Brought.read(git.at(top))
    states = await git.names(
        *("status", "--porcelain", "--no-renames", "--untracked-files=all"),
        *("--ignore-submodules=dirty", "--", ":/" if worktree else "."),
    )
    caches = {s for s in states if s[:2] == "??" and not CACHES.isdisjoint(Path(s[3:]).parts)}
    work = {top / s[3:]: s[:2] for s in states if s not in caches and top / s[3:] not in brought}
    return work, [top / state[3:] for state in caches]


async def _with_paths(git: Git, paths: list[Path], *command: str) -> None:
    if paths:
        given = b"".join(b":(literal)" + os.fsencode(path) + b"\0" for path in paths)
        await git.run(*command, "--pathspec-from-file=-", "--pathspec-file-nul", given=given)


async def _log(git: Git, *which: str) -> list[Commit]:
    said = await git.run("rev-list", "--oneline", *which, "--")
    lines = (line.decode(errors="replace").partition(" ") for line in said.splitlines())
    return [Commit(name, subject) for name, _, subject in lines]


def _shown(path: Path, folder: Path) -> str:
    return os.fsencode(os.path.relpath(path, folder)).decode(errors="backslashreplace")
