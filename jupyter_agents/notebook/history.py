"""What one notebook's file has held, and the saves that other programs have written over.

`origins.py` guesses what a program meant. Whatever it guesses, a save is kept if the file loses a
line that a save had added.
"""

from collections import Counter, deque
from contextlib import suppress
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ..errors import InvalidError
from . import origins, versions
from .origins import Mended
from .versions import CellVersion, NotebookVersion, Parts, VersionChange, lines_only_in

# A room saves each second while someone types.
MAX_VERSIONS = 2000
MAX_OVERWRITTEN = 10
# Beyond this size, only one overwritten save is kept.
MAX_BYTES = 50 << 20


class Overwritten(Struct):
    save: NotebookVersion
    # Whether the write was no ordinary edit, and whether the person has been told of it.
    is_loss: bool = False
    is_told: bool = False


class Dropped(NamedTuple):
    """The lines of our saves that a write has dropped."""

    lines: set[str]
    # Whether it is no ordinary edit of the last save.
    is_loss: bool


class StoredHistory(Struct):
    """All of a history, to be stored."""

    steps: list[VersionChange]
    parts: Parts
    added: dict[str, int]
    save: NotebookVersion | None
    overwritten: list[Overwritten]


class StoredSave(Struct):
    """What one save adds to that."""

    # The digest of the file that it followed.
    after: bytes
    step: VersionChange
    parts: Parts


class History:
    """Everything here blocks, and what is no notebook is passed over."""

    def __init__(self, state: StoredHistory | None = None) -> None:
        state = state or StoredHistory([], {}, {}, None, [])
        self._versions: deque[NotebookVersion] = deque(maxlen=MAX_VERSIONS)
        for step in state.steps:
            self._versions.append(step.after(self._cells))
        # Only the last version and the saves can be put together again.
        self._parts = state.parts
        # The lines that our saves have added, and that the file still has.
        self._added = Counter(state.added)
        self._save = state.save
        self.overwritten = state.overwritten

    def state(self, max_bytes: int) -> StoredHistory:
        steps, parts = [*versions.steps_of(self._versions)], versions.within(self._parts, max_bytes)
        return StoredHistory(steps, parts, dict(self._added), self._save, self.overwritten)

    @property
    def size(self) -> int:
        return sum(map(len, self._parts.values()))

    @property
    def has_saves(self) -> bool:
        return bool(self._save or self.overwritten)

    def ends_with(self, data: bytes) -> bool:
        return versions.digest(data) == self._whole

    def has_saved(self, data: bytes) -> bool:
        return bool(self._save and self._save.whole == versions.digest(data))

    def content(self, version: NotebookVersion | None = None) -> bytes:
        """Give the last version's file, or an overwritten save's."""
        return versions.written((version or self._versions[-1]).notebook(self._parts))

    def last_save(self) -> bytes | None:
        """Give the last version's file, if that is a save of ours."""
        return self.content() if self._save and self._save.whole == self._whole else None

    def cells_with(self, lines: set[str]) -> list[str]:
        return [name for name, cell in self._cells.items() if lines & {*versions.lines_of(cell)}]

    def saved(self, data: bytes) -> StoredSave | None:
        """Note a save of our own."""
        with suppress(InvalidError):
            _, version, parts = self._read(data)
            new = {name: part for name, part in parts.items() if name not in self._parts}
            saved = StoredSave(self._whole, VersionChange.between(self._cells, version), new)
            self.replay(replace(saved, parts=parts))
            return saved
        return None

    def replay(self, saved: StoredSave) -> None:
        if saved.after != self._whole:
            raise InvalidError("That save followed another version.")
        last, version = self._cells, saved.step.after(self._cells)
        self._added -= lines_only_in(last, version.cells)
        self._added += lines_only_in(version.cells, last)
        self._save = version.copy()
        self._add(version, saved.parts)

    def mend(self, data: bytes, mtime: float = 0) -> Mended | None:
        """Give the file with the saves that it lacks, if it was made from an older version."""
        # A file that cannot be merged, or written again, must still open.
        with suppress(InvalidError, AttributeError, TypeError, ValueError):
            theirs, written, parts = self._read(data)
            if origin := origins.origin_of(written, self._versions, mtime):
                # Our own parts may have been stored without their outputs.
                mine = (last := self._versions[-1]).notebook(self._parts | parts)
                return origins.merged(origin, last, mine, written, theirs)
        return None

    def dropped(self, data: bytes) -> Dropped | None:
        """Say what the saves would lose, if this write stood."""
        with suppress(InvalidError):
            written = self._read(data)[1]
            if lines := lines_only_in(self._cells, written.cells) & self._added:
                return Dropped({*lines}, origins.is_behind(written, self._versions))
        return None

    def found(self, data: bytes, mended: Mended | None = None, is_loss: bool = False) -> bool:
        """Note another program's write. Only our saves are guarded, so all versions take it in."""
        with suppress(InvalidError):
            _, written, parts = self._read(data)
            _, new, new_parts = self._read(mended.data) if mended else (None, written, parts)
            last = self._cells
            if lines := lines_only_in(last, new.cells) & self._added:
                self._added -= lines
                self._keep_save(is_loss)
            changed = [name for name in last | new.cells if last.get(name) != new.cells.get(name)]
            for version in self._versions:
                for name in changed:
                    if version.cells.get(name) != last.get(name):
                        continue
                    if name in new.cells:
                        version.cells[name] = new.cells[name]
                    else:
                        del version.cells[name]
            if mended:
                # The program may write its copy again, as papermill does after each cell.
                self._add(written, parts)
            self._add(new, new_parts)
            return True
        return False

    def forget(self) -> None:
        """The file is about to be put back on purpose. What was overwritten earlier stays."""
        self._versions.clear()
        self._added.clear()
        self._save = None
        self._drop_parts()

    @property
    def _cells(self) -> dict[str, CellVersion]:
        return self._versions[-1].cells if self._versions else {}

    @property
    def _whole(self) -> bytes:
        return self._versions[-1].whole if self._versions else b""

    def _read(self, data: bytes) -> tuple[Any, NotebookVersion, Parts]:
        return versions.read(data, self._cells)

    def _add(self, version: NotebookVersion, parts: Parts) -> None:
        if self._versions:
            self._versions[-1].ended = version.ended
        self._versions.append(version)
        self._parts |= parts
        self._drop_parts()

    def _drop_parts(self) -> None:
        last = self._versions[-1] if self._versions else None
        wholes = [last, self._save, *(one.save for one in self.overwritten)]
        needed = {name for version in wholes if version for name in version.needs}
        self._parts = {name: self._parts[name] for name in needed}

    def _keep_save(self, is_loss: bool) -> None:
        assert self._save, "Only a save adds lines."
        kept = self.overwritten
        same = [one for one in kept if one.save.whole == self._save.whole]
        kept[:] = [one for one in kept if one not in same]
        # Ordinary edits must not push out a real loss.
        while kept and (len(kept) >= MAX_OVERWRITTEN or self.size > MAX_BYTES):
            kept.remove(min(kept, key=lambda one: one.is_loss))
            self._drop_parts()
        kept.append(same[0] if same and not is_loss else Overwritten(self._save, is_loss))
