"""Finding the session that a person means."""

from contextlib import suppress

from ..errors import InvalidError, NotFoundError
from ..model import Session
from .client import Client

NAMED_MATCHES = 8


async def find_session(client: Client, name: str) -> Session:
    """By its id, or else by the start of its id or by its title, if only one fits."""
    if not (name := name.strip()):
        raise InvalidError("The session's id is empty.")
    with suppress(NotFoundError):
        return await client.get(name)
    wanted = name.casefold()
    fitting = [
        session
        for session in await client.sessions()
        if session.id.casefold().startswith(wanted) or session.title.casefold() == wanted
    ]
    if not fitting:
        raise NotFoundError(f"There is no session {name[:80]!r}. `jupyter agents list` shows them.")
    if len(fitting) > 1:
        ids = ", ".join(session.id for session in fitting[:NAMED_MATCHES])
        raise InvalidError(f"{name!r} fits {len(fitting)} sessions. Give more of the id: {ids}.")
    return fitting[0]
