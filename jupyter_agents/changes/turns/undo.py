"""Taking a turn back. An undo is a turn itself, so that it can be taken back too."""

import hashlib
import stat
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...errors import AgentsError, ConflictError, NotFoundError
from ...model import now
from ..git import Git
from . import live, merging, writing
from .checkpoints import NEWS, Workspace, add_untold
from .ledger import (
    Files,
    Ledger,
    LedgerEntry,
    Step,
    Version,
    blob_id,
    git_mode,
    is_same,
    name_of,
    shown,
)
from .report import FileUndo, Undo, UndoTurn
from .scanning import MAX_FILE_BYTES, Reader, contents_of

NAMED_FILES = 30
CHANGING = ("restore", "delete", "merge")

_NOT_COPIED = "It was too large to copy, or one of too many."
_LATE = "It was written before the turn had its checkpoint, so it may hold your own work too."
_SHARED = "You wrote in the same place during the turn. What the agent had done by then stays."
_OTHERS = "What another editor, agent or program wrote here during the turn is in this list too."
_UNBOUND = "The session is no longer bound to a notebook in its folder. Bind it again first."


@dataclass
class _Plan:
    report: FileUndo
    path: Path
    present: Version | None = None
    wanted: Version | None = None
    # The new contents, if they are in no store yet.
    merged: bytes | None = None
    # The present contents, of a notebook that is changed through Jupyter and not by its file.
    shown: bytes | None = None
    # Whether some of the turn's change stays in the file.
    is_partial: bool = False


async def undo(place: Workspace, call: UndoTurn, end: int, runtime: Path) -> Undo:
    """`end` is the index of the conversation's last item."""
    ledger, request = Ledger(place.ledger), call.request
    ledger.record(call.turn)
    with ledger.locked():
        record, files = ledger.record(call.turn), ledger.files()
        if not files or (files.open and not request.preview) or record.end is None:
            raise ConflictError("The agent is in a turn. Wait for its end, or interrupt it.")
        if record.trouble:
            raise ConflictError(f"The turn has no checkpoint. {record.trouble}")
        # A session whose folder has moved has been given the new one.
        folder = Path(record.folder) if Path(record.folder).is_dir() else place.git.folder
        if not folder.is_dir():
            raise ConflictError(f"The folder {folder} no longer exists.")
        git = place.git.at(folder)
        # A notebook in the folder of a far end that shares our files can also be undone there.
        record.near = {
            key
            for key in record.near
            if key.startswith("/") or str(folder / name_of(key)) in call.notebooks
        }
        reader = Reader(ledger, Files(folder=str(folder), in_git=False, algorithm=files.algorithm))
        plans = await _plans(git, reader, record, call, runtime)
        seen = hashlib.sha256(repr([*map(_facts, plans)]).encode()).hexdigest()[:16]
        skipped = {key for name in request.skip for key in _chosen(record, name)}
        plans = [plan for plan in plans if plan.report.key not in skipped]
        result = Undo(files=[p.report for p in plans], notes=_notes(record, files), seen=seen)
        if request.seen not in (None, seen):
            raise ConflictError("The files have changed since the preview. Nothing was undone.")
        if request.preview or not (plans := [p for p in plans if p.report.action in CHANGING]):
            return result
        own = LedgerEntry(id=ledger.next_id(), time=now(), folder=str(folder), undoes=record.id)
        own.start, own.end, own.near = end, end, record.near
        _record(ledger, files, own, plans)
        here = [plan for plan in plans if plan.report.key not in own.near]
        # A far end's store is inside the data folder, which the server may share through the home.
        data_dir = place.data_dir.parent if place.is_far else place.data_dir
        result.notes += await _carry_out(git, ledger, own, here, runtime, data_dir)
        if own.steps:
            own.partly = {plan.report.key for plan in plans if plan.is_partial}
            ledger.save(own)
            result.turn = str(own.id)
            add_untold(ledger.path, _for_the_agent(record, result))
        else:
            ledger.drop(own.id)
        ledger.prune(files)
        ledger.save_files(files)
    for plan in here:
        if plan.path.suffix == ".ipynb" and plan.wanted and plan.report.action in CHANGING:
            old, new = [await writing.contents(git, ledger, v) for v in (plan.present, plan.wanted)]
            live.show(plan.path, old, new, runtime)
    return result


def in_words(result: Undo) -> str:
    """Name the files that an undo has changed."""
    paths = [file.path for file in result.files if file.action in CHANGING]
    more = f" and {len(paths) - NAMED_FILES} more" if len(paths) > NAMED_FILES else ""
    return ", ".join(paths[:NAMED_FILES]) + more


def _chosen(record: LedgerEntry, file: str | None) -> dict[str, Step]:
    if file is None:
        return record.steps
    if file in record.steps and shown(file) == file:
        return {file: record.steps[file]}
    for key in sorted(record.steps, key=lambda key: shown(key) != file):
        if file in (key, shown(key), str(Path(record.folder, shown(key)))):
            return {key: record.steps[key]}
    raise NotFoundError(f"{file[:200]!r} is not among the turn's changed files.")


async def _plans(
    git: Git, reader: Reader, record: LedgerEntry, call: UndoTurn, runtime: Path
) -> list[_Plan]:
    plans, steps = [], _chosen(record, call.request.file)
    for key in sorted(steps, key=shown):
        report, step = FileUndo(key=key, path=shown(key), action="nothing"), steps[key]
        plans.append(plan := _Plan(report, git.folder / name_of(key), None, step.before))
        if key not in record.near:
            plan.present = found = reader.look(key)
            if found and stat.S_ISREG(found.mode) and plan.path.suffix == ".ipynb":
                plan.shown = live.unsaved(plan.path, runtime)
        elif str(plan.path) in call.notebooks:
            plan.shown = call.notebooks[str(plan.path)]
            plan.present = None if plan.shown is None else step.after or step.before
        else:
            report.action, report.reason = "lost", _UNBOUND
            continue
        await _plan(git, reader, plan, step)
        if plan.path.suffix == ".ipynb" and not plan.shown and plan.present and plan.wanted:
            has_script = sum(Path(name).stem == Path(key).stem for name in steps) > 1
            if report.action == "merge" or (report.action == "restore" and not has_script):
                data = contents_of(plan.path)
                plan.shown = data if live.has_pair(plan.path, data) else None
        if key in record.late and report.action in CHANGING:
            report.action, report.reason = "lost", _LATE
        elif key in record.shared and not report.reason:
            report.reason = _SHARED
    going = {plan.path for plan in plans if plan.report.action == "delete"}
    for plan in plans:
        is_new = plan.report.action == "restore" and not plan.present
        is_here = plan.report.key not in record.near
        if is_new and is_here and (reason := writing.obstacle(plan.path, going)):
            plan.report.action, plan.report.reason = "clash", reason
    return plans


def _facts(plan: _Plan) -> object:
    """What the person has agreed to. An open notebook's bytes change with each save or output."""
    is_notebook = plan.path.suffix == ".ipynb"
    changes = plan.report.action in CHANGING if is_notebook else plan.report.action
    return plan.report.key, changes, plan.report.reason, is_notebook or plan.present


async def _plan(git: Git, reader: Reader, plan: _Plan, step: Step) -> None:
    report, data, before, after = plan.report, None, step.before, step.after
    found = None if plan.shown else plan.present
    if plan.present and (plan.shown or plan.present.size <= MAX_FILE_BYTES):
        with suppress(OSError):
            data = plan.shown or contents_of(plan.path)
            plan.present = Version(plan.present.mode, len(data), blob_id(data, reader.algorithm))
            if after and not after.blob and is_same(found, after):
                after = plan.present
    if after and not before and data and plan.path.suffix == ".ipynb":
        # Jupyter adds to a notebook's metadata as it opens it.
        made = await writing.contents(git, reader.ledger, after)
        after = plan.present if made and merging.has_same_work(made, data) else after
    present = plan.present
    if is_same(present, before) or (found and is_same(found, before)):
        return
    old = await writing.contents(git, reader.ledger, before) if before else b""
    if old is None or (present and data is None):
        gone = old is None and before and before.blob
        report.action = "lost"
        report.reason = "Git no longer has its earlier text." if gone else _NOT_COPIED
    elif is_same(present, after):
        report.action = "restore" if before else "delete"
        plan.wanted = before and Version(_mode(before, after, present), len(old), before.blob)
    elif not (before and after and present and data is not None):
        report.action = "clash"
        report.reason = f"It has been {'changed' if present else 'deleted'} since."
    elif (new := await writing.contents(git, reader.ledger, after)) is None or any(
        stat.S_ISLNK(version.mode) for version in (before, after, present)
    ):
        report.action, report.reason = "clash", "It has been changed since."
    else:
        merged, report.reason = await merging.take_back(git, report.path, old, new, data)
        mode = _mode(before, after, present)
        if merged is None and report.reason:
            report.action = "clash"
        elif merged not in (None, data) or mode != present.mode:
            report.action, plan.merged = "merge", data if merged is None else merged
            plan.wanted = Version(mode, len(plan.merged), blob_id(plan.merged, reader.algorithm))
            plan.is_partial = bool(report.reason)


def _mode(before: Version, after: Version | None, present: Version | None) -> int:
    """Keep the file's permissions, unless the turn changed what git knows of them."""
    if not (present and after) or stat.S_IFMT(present.mode) != stat.S_IFMT(before.mode):
        return before.mode
    if git_mode(before) == git_mode(after):
        return present.mode
    return present.mode & ~0o111 | before.mode & 0o111 & (present.mode >> 2 | 0o100)


def _record(ledger: Ledger, files: Files, own: LedgerEntry, plans: list[_Plan]) -> None:
    """All that is overwritten is stored and recorded first, so a crash loses nothing."""
    for plan in plans:
        if plan.present:
            data = plan.shown or contents_of(plan.path)
            if ledger.keep(data, files.algorithm) != plan.present.blob:
                raise ConflictError(f"{plan.report.path} has just changed. Nothing was undone.")
        if plan.merged is not None:
            ledger.keep(plan.merged, files.algorithm)
        own.steps[plan.report.key] = Step(plan.present, plan.wanted)
    ledger.save(own)


async def _carry_out(
    git: Git, ledger: Ledger, own: LedgerEntry, plans: list[_Plan], runtime: Path, data_dir: Path
) -> list[str]:
    """Give sentences on how it went."""
    notes, saved = set(), set()
    # Jupytext refuses a notebook that is newer than its script.
    for plan in sorted(plans, key=lambda plan: (bool(plan.wanted), plan.path.suffix != ".ipynb")):
        try:
            data = await writing.contents(git, ledger, plan.wanted)
            if plan.shown:
                notes.add(live.restore(plan.path, plan.shown, data, runtime, data_dir))
                if live.has_pair(plan.path, plan.shown):
                    saved.add(plan.path.stem)
            elif not plan.wanted:
                writing.remove(plan.path, git.folder)
            elif plan.path.stem in saved and _has_changed(plan, ledger):
                continue  # It is the script that was saved with its notebook just now.
            elif data is not None:
                live.write(plan.path, data, plan.wanted.mode, runtime, data_dir)
        except (AgentsError, OSError) as error:
            cause = f"{error.strerror}." if isinstance(error, OSError) else error
            plan.report.action, plan.report.reason = "lost", f"It cannot be written: {cause}"
            plan.is_partial = True
            if isinstance(error, PermissionError | ConflictError):
                del own.steps[plan.report.key]
    return [note for note in notes if note]


def _has_changed(plan: _Plan, ledger: Ledger) -> bool:
    blob = plan.present and plan.present.blob
    return bool(blob and ledger.read(blob) != contents_of(plan.path))


def _notes(record: LedgerEntry, files: Files) -> list[str]:
    notes = []
    if not files.in_git:
        notes.append("Outside git, only what the notebook tools changed is taken back.")
    elif not record.undoes:
        notes.append(_OTHERS)
    if (heads := record.heads)[0] != heads[1]:
        moved = " to ".join(head[:7] or "no commit" for head in heads)
        notes.append(f"HEAD moved from {moved} in this turn. Commits and branches stay.")
    others = "Files that git ignores, files outside the folder, and the" if files.in_git else "The"
    return [*notes, f"{others} kernel's variables are not restored."]


def _for_the_agent(record: LedgerEntry, result: Undo) -> str:
    if record.undoes:
        what = "an earlier undo, so those changes are back"
    else:
        what = f'the changes made after "{record.prompt}"' if record.prompt else "earlier changes"
    return (
        f"{NEWS} {what}, in these files: {in_words(result)}. Read them again before"
        " you rely on them, and do not redo that work unless you are asked to.]"
    )
