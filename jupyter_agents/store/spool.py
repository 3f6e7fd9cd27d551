"""Notifications on their way from hosts to whichever server pushes them. Everything here blocks."""

import time
import uuid
from contextlib import suppress
from pathlib import Path

import msgspec

from ..notifications import Notification
from ..paths import make_private, write_private
from ..protocol import to_json

KEPT_SECONDS = 24 * 3600


class Spool:
    def __init__(self, data_dir: Path) -> None:
        self.root = data_dir / "notifications"
        self._pending = self.root / "pending"

    def open(self) -> None:
        """Until this is called, nobody is there to push to, and nothing is kept."""
        self.root.parent.mkdir(0o700, parents=True, exist_ok=True)
        make_private(self.root)
        make_private(self._pending)

    def put(self, notification: Notification) -> None:
        """It replaces the session's last one, if no server has taken that."""
        with suppress(OSError):
            write_private(self._pending / f"{notification.session}.json", to_json(notification))

    def withdraw(self, session_id: str) -> None:
        with suppress(OSError):
            (self._pending / f"{session_id}.json").unlink()

    def take(self) -> list[Notification]:
        """Of several servers on one home, only one gets each."""
        taken = []
        for path in list(self._pending.glob("*.json")):
            with suppress(OSError, msgspec.DecodeError):
                mine = path.rename(path.with_name(f".taken-{uuid.uuid4().hex}"))
                data, stale = mine.read_bytes(), _is_stale(mine)
                mine.unlink()
                if not stale:
                    taken.append(msgspec.json.decode(data, type=Notification))
        return taken

    def claim_end(self, session_id: str, host_pid: int | None) -> bool:
        """Whether it falls to the caller to tell of this host's end, which several may see."""
        try:
            claims = make_private(make_private(self.root) / "told")
            for old in filter(_is_stale, list(claims.iterdir())):
                old.rmdir()
            (claims / f"{session_id}.{host_pid}").mkdir(0o700)
        except OSError as error:
            return not isinstance(error, FileExistsError)
        return True


def _is_stale(path: Path) -> bool:
    return time.time() - path.stat().st_mtime > KEPT_SECONDS
