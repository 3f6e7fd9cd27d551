"""Comparing texts line by line. Git does it, since difflib takes minutes on some texts."""

import asyncio
import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .git import Git
from .report import Line

MAX_LINE_CHARACTERS = 2000

_FILE = re.compile(r"diff --git \S+/(\d+) ")
_HUNK = re.compile(r"@@ -(\d+)\S* \+(\d+)\S* @@ ?(.*)")


async def compare(git: Git, pairs: Sequence[tuple[str, str]], limit: int) -> list[list[Line]]:
    """For each old and new text, what changed and its surroundings. `limit` lines in all."""
    with tempfile.TemporaryDirectory() as place:
        await asyncio.to_thread(_write, Path(place), pairs)
        # No setting of the user's may shape the output.
        bare = {name: value for name, value in git.env.items() if not name.startswith("GIT_")}
        bare |= {"HOME": place, "XDG_CONFIG_HOME": place, "GIT_CONFIG_NOSYSTEM": "1"}
        patch = await Git(Path(place), bare | {"GIT_DIR": os.devnull}).run(
            "diff", "--no-index", "--text", "--no-renames", "old", "new", fine=(0, 1)
        )
    return _parse(patch.decode(errors="replace"), len(pairs), limit)


def _write(place: Path, pairs: Sequence[tuple[str, str]]) -> None:
    for side, name in enumerate(("old", "new")):
        (place / name).mkdir()
        for number, pair in enumerate(pairs):
            (place / name / f"{number:06}").write_bytes(pair[side].encode(errors="replace"))


def _parse(patch: str, count: int, limit: int) -> list[list[Line]]:
    compared: list[list[Line]] = [[] for _ in range(count)]
    lines: list[Line] = []
    old = new = 0
    in_hunk = False
    rows = patch.split("\n")
    for place, row in enumerate(rows):
        sign, text = row[:1], _shorten(row[1:])
        if file := _FILE.match(row):
            lines, in_hunk = compared[int(file[1])], False
        elif hunk := _HUNK.match(row):
            old, new, in_hunk = int(hunk[1]), int(hunk[2]), True
            if new > 1:
                lines.append(Line("note", None, f"⋯ {hunk[3]}"))
        elif not (in_hunk and row):
            continue
        elif (limit := limit - 1) < 0:
            lines.append(Line("note", None, f"⋯ Left out: {len(rows) - place - 1:,} more lines."))
            break
        elif sign == "\\":
            lines.append(Line("note", None, "No line break at the end"))
        elif sign == "-":
            lines.append(Line("removed", old, text))
            old += 1
        else:
            lines.append(Line("added" if sign == "+" else "same", new, text))
            old, new = old + (sign == " "), new + 1
    return compared


def _shorten(text: str) -> str:
    over = len(text) - MAX_LINE_CHARACTERS
    return f"{text[:MAX_LINE_CHARACTERS]}… ({over:,} more characters)" if over > 0 else text
