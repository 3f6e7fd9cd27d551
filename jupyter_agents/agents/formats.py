"""Small translations that several agents need."""

import mimetypes
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from ..model import Edit, Json
from .tail import parse_object

# What the agents' models can look at.
_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")


def image_type(path: Path) -> str | None:
    kind = mimetypes.guess_type(path.name)[0]
    return kind if kind in _IMAGE_TYPES else None


def naming_files(text: str, attachments: list[Path]) -> str:
    """A message with the paths of its attachments, for the agent to read if it wants to."""
    return "\n".join([text, *(f"Attached: {path}" for path in attachments)]).strip("\n")


def home_of(env: Mapping[str, str]) -> Path:
    return Path(env.get("HOME") or Path.home())


def read_objects(path: Path) -> Iterator[Json]:
    """The objects of a JSON Lines file, as far as it can be read."""
    with suppress(OSError), path.open("rb") as lines:
        yield from filter(None, map(parse_object, lines))


def iso_time(seconds: float) -> str:
    moment = datetime.fromtimestamp(seconds, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def version_of(text: str) -> tuple[int, ...]:
    found = re.search(r"(\d+)\.(\d+)\.(\d+)", text)
    return tuple(map(int, found.groups())) if found else ()


def edits_of_diff(path: str, diff: str) -> list[Edit]:
    """An edit for each hunk of one file's unified diff."""

    def side(lines: list[str], sign: str) -> str:
        return "".join(f"{line[1:]}\n" for line in lines if line.startswith((" ", sign)))

    hunks = [hunk.split("\n") for hunk in re.split(r"(?m)^@@.*\n", diff)[1:]]
    return [Edit(path, side(lines, "-"), side(lines, "+")) for lines in hunks]
