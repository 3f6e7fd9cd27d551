"""Reading and changing sessions that have no host to ask. Everything here blocks."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from ..errors import ConflictError, NotFoundError
from ..model import Change, Item, Message, Page, ScreenText, Session, timestamp
from ..protocol import Frame
from ..store import item_log, outbox
from ..store.folder import (
    CHAT,
    OUTBOX,
    SCREEN,
    SessionFolder,
    Stored,
    all_folders,
    all_ids,
    fingerprint,
)
from ..store.record import STOPPED, exited
from ..terminal.engines import new_screen
from ..terminal.journal import Recovered, recover

SEARCH_RESULTS = 50

# For each data folder, the ended sessions of its last scan, by id and fingerprint.
_ended: dict[Path, dict[tuple[str, tuple[int, ...] | None], Stored]] = {}


def scan(data_dir: Path) -> list[Stored | Session]:
    """Every session. One that cannot be read is a bare Session that says why."""
    found: list[Stored | Session] = []
    known, ended = _ended.get(data_dir, {}), {}
    for session_id in all_ids(data_dir):
        key = session_id, fingerprint(data_dir, session_id)
        try:
            stored = known.get(key) or SessionFolder(data_dir, session_id).read()
        except NotFoundError:
            continue
        except ConflictError as error:
            with suppress(FileNotFoundError):
                found.append(unreadable(SessionFolder(data_dir, session_id), error))
            continue
        found.append(stored)
        if stored.ended:
            ended[key] = stored
    _ended[data_dir] = ended
    return found


def unreadable(folder: SessionFolder, error: ConflictError) -> Session:
    time = timestamp(datetime.fromtimestamp(folder.path.stat().st_mtime, UTC))
    return Session(
        id=folder.id,
        agent="",
        title="Unreadable session",
        cwd="",
        state="interrupted",
        status="unknown",
        reason=str(error),
        warnings=[str(error)],
        created=time,
        last_activity=time,
    )


def screen_text(stored: Stored, engine: str, scrollback: bool) -> ScreenText:
    screen, offset, _ = _last_screen(stored, engine)
    return ScreenText(screen.cols, screen.rows, offset, screen.text(scrollback))


def terminal_frames(stored: Stored, engine: str) -> list[Frame]:
    screen, offset, _ = _last_screen(stored, engine)
    return [
        {"type": "snapshot", "cols": screen.cols, "rows": screen.rows, "offset": offset},
        screen.snapshot(),
        {"type": "exit", "code": stored.session.exit_code},
    ]


def page(stored: Stored, after: int | None, before: int | None, limit: int) -> Page:
    try:
        return item_log.read_page(stored.folder.newest(CHAT), after, before, limit)
    except (ValueError, FileNotFoundError) as error:
        raise ConflictError(
            f"The conversation cannot be read ({error}). Resume the session to mend it."
        ) from None


def messages(stored: Stored) -> dict[str, Message]:
    return outbox.read(stored.folder.newest(OUTBOX))


def search(data_dir: Path, words: str) -> list[tuple[str, Item]]:
    """The newest things said that hold all the words, with their sessions' ids."""
    wanted = words.casefold().split()
    found = []
    for folder in all_folders(data_dir) if wanted else []:
        with suppress(OSError):  # One session's trouble is not the others'.
            chat = folder.newest(CHAT)
            found += [
                (folder.id, item)
                for item in (item_log.latest_items(chat) if chat else [])
                if item.kind != "thinking" and all(word in item.text.casefold() for word in wanted)
            ]
    return sorted(found, key=lambda hit: hit[1].time, reverse=True)[:SEARCH_RESULTS]


def change(stored: Stored, wish: Change) -> Session:
    if wish.title is not None:
        stored = Stored(stored.epoch, replace(stored.record, titled_by_user=True))
    title = wish.title or stored.session.title
    return _rewrite(stored, replace(stored.session, title=title, **wish.settings))


def mark_stopped(stored: Stored) -> Session:
    """As a host does when it is stopped, this cancels the queued messages."""
    ended = [
        replace(message, state="failed", reason="The session was stopped.")
        for message in messages(stored).values()
        if message.state == "queued"
    ]
    session = exited(stored.session, None, STOPPED)
    return _rewrite(stored, session, _with_messages(stored, ended))


def cancel(stored: Stored, message_id: str) -> None:
    cancelled = outbox.cancelled(messages(stored), message_id)
    _rewrite(stored, stored.session, _with_messages(stored, [cancelled]))


def clear_history(stored: Stored) -> None:
    _require_ended(stored)
    for journal in stored.folder.copies(SCREEN):
        if int(journal.parent.name) <= stored.epoch.number:
            shutil.rmtree(journal)
    # The claim comes last: it fails if a host has resumed meanwhile, with a copy of the history.
    _rewrite(stored, replace(stored.session, title=stored.record.cleared_title))


def _last_screen(stored: Stored, engine: str) -> Recovered:
    session = stored.session
    recovered = recover(stored.folder.copies(SCREEN), engine)
    if recovered and recovered.warning:
        recovered.screen.feed(recovered.screen.handover() + f"[{recovered.warning}]".encode())
    return recovered or Recovered(new_screen(session.cols, session.rows, engine), 0, None)


def _with_messages(stored: Stored, changed: list[Message]) -> Callable[[Path], None]:
    def fill(draft: Path) -> None:
        if changed:
            outbox.append(draft / OUTBOX, [*messages(stored).values(), *changed])

    return fill


def _rewrite(
    stored: Stored, session: Session, fill: Callable[[Path], None] = lambda _: None
) -> Session:
    _require_ended(stored)
    stored.folder.claim(stored.epoch, replace(stored.record, session=session), fill).remove_spent()
    return session


def _require_ended(stored: Stored) -> None:
    if not stored.ended:
        raise ConflictError(f"The session cannot be changed from here. {stored.session.reason}")
