"""What an agent sees of the file system. Nothing here makes a file call."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

from ..errors import InvalidError

# `scratch` is an empty folder that can be written, and is gone when the agent ends.
Access = Literal["read", "write", "hide", "scratch"]

IN_PLACE_OF_HOME = "agent-sandbox"
NOT_IN_HOME = (
    f"A sandboxed agent may not write all of your home, so this one works in ~/{IN_PLACE_OF_HOME}."
    " Put the files that it is to change there."
)


class SandboxPaths(Struct, kw_only=True):
    """The places that matter, with every link resolved."""

    project: Path
    home: Path
    # The folder of the sockets by which the agent reaches its host.
    sockets: Path | None = None
    # What the sandbox hides or replaces, and what the agent needs from inside those.
    hidden: list[Path] = []
    scratch: list[Path] = []
    needed: list[Path] = []
    # The agent's own state, and the parts of a repository that a commit writes.
    own: list[Path] = []
    # What something outside would run. It is read-only even inside the project.
    guarded: list[Path] = []
    # What the settings add. They beat all of the above.
    also_read: list[Path] = []
    also_write: list[Path] = []
    also_hidden: list[Path] = []
    # The symbolic links on the way to any of these, and what each one holds.
    links: dict[Path, str] = {}


class Policy(NamedTuple):
    """Each rule covers all that is under its path, until a deeper one. Parents come first."""

    rules: Mapping[Path, Access]
    links: Mapping[Path, str] = {}

    def access(self, path: Path) -> Access:
        return _access(self.rules, path)

    def writable(self) -> list[Path]:
        """List the outermost places that can be written."""
        places = [path for path, access in self.rules.items() if access == "write"]
        return [path for path in places if self.access(path.parent) != "write"]


def decide(paths: SandboxPaths) -> Policy:
    _check_project(paths)

    def is_secret(path: Path) -> bool:
        return any(path.is_relative_to(place) for place in paths.also_hidden)

    # Each wish holds only where the access around it is one of those given. For one and the same
    # path, a later wish beats an earlier one.
    covered, shown = ("hide", "scratch"), ("read", "write")
    wishes: list[tuple[Access, list[Path], tuple[str, ...]]] = [
        ("read", [path for path in paths.needed if not is_secret(path)], covered),
        ("hide", paths.hidden, shown),
        ("hide", [paths.home], (*shown, "scratch")),
        ("scratch", paths.scratch, shown + covered),
        ("write", [paths.project, *paths.own], shown + covered),
        ("read", paths.guarded, ("write",)),
        ("read", paths.also_read, shown + covered),
        ("write", paths.also_write, shown + covered),
        ("hide", paths.also_hidden, shown),
    ]
    rules: dict[Path, Access] = {}
    order = [(path, rank) for rank, (_, places, _) in enumerate(wishes) for path in places]
    for path, rank in sorted(order):
        access, _, where = wishes[rank]
        if _access(rules, path) in where:
            rules[path] = access
    if _access(rules, paths.project) != "write":
        raise InvalidError(
            f"The sandbox cannot be made in {paths.project}, which it must hide or keep read-only."
            " Start the agent in another folder."
        )
    # A folder that is mounted cannot be renamed. Otherwise the agent could move a guarded file
    # away with its folder, and put its own in that place.
    for folder in {folder for path in rules for folder in path.parents}:
        if _access(rules, folder) == "write":
            rules[folder] = "write"
    links = {link: to for link, to in paths.links.items() if _access(rules, link) in covered}
    return Policy(dict(sorted(rules.items())), links)


def _check_project(paths: SandboxPaths) -> None:
    project = paths.project
    if paths.home.is_relative_to(project):
        raise InvalidError(
            f"The sandbox cannot be made in {project}, because the agent could then write your"
            " shell's start-up files and all your settings. Start it in a folder of its own,"
            " such as a new one inside your home."
        )
    if project in (*paths.hidden, *paths.scratch):
        raise InvalidError(
            f"The sandbox cannot be made in {project}, because it hides that folder from the agent."
            " Start the agent in another folder."
        )


def _access(rules: Mapping[Path, Access], path: Path) -> Access:
    return next((rules[place] for place in (path, *path.parents) if place in rules), "read")
