"""The conversations that OpenCode has saved."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from ...model import PastConversation
from ..formats import home_of, iso_time

_QUERY = """
    SELECT id, title, time_updated FROM session
    WHERE directory = ? AND parent_id IS NULL AND time_archived IS NULL
        AND EXISTS (SELECT 1 FROM message WHERE session_id = session.id)
    ORDER BY time_updated DESC LIMIT 50
"""


def past_conversations(cwd: Path, env: Mapping[str, str]) -> list[PastConversation]:
    """Read from its database, since `opencode session list` takes seconds to start."""
    import sqlite3

    data = Path(env.get("XDG_DATA_HOME") or home_of(env) / ".local" / "share").absolute()
    address = (data / "opencode" / "opencode.db").as_uri()
    try:
        with closing(sqlite3.connect(f"{address}?mode=ro", uri=True)) as database:
            rows = database.execute(_QUERY, [str(cwd)]).fetchall()
    except sqlite3.Error:
        return []
    return [PastConversation(name, title, iso_time(time / 1000)) for name, title, time in rows]
