"""Choosing the request that a person answers."""

from ..client.blocking import block
from ..errors import ConflictError, InvalidError
from ..model import Request, Session
from .face import Face
from .text import REQUEST_ID_LENGTH, describe_request, one_line


def choose_request(face: Face, session: Session, name: str | None) -> Request:
    """The one that is named, or else the only one."""
    if name is not None and not name.strip():
        raise InvalidError("The request's id is empty.")
    requests = block(face.client.requests(session.id))
    fitting = [request for request in requests if request.id.startswith((name or "").strip())]
    if len(fitting) > 1:
        ids = ", ".join(f"{r.id[:REQUEST_ID_LENGTH]} ({one_line(r.tool)})" for r in fitting)
        raise InvalidError(f"{len(fitting)} requests are open. Choose one with --request: {ids}.")
    if fitting:
        return fitting[0]
    if name:
        raise ConflictError(f"The request {name[:80]!r} is not open. It may have been answered.")
    if session.status == "waiting":
        raise ConflictError(
            f"The agent waits in its terminal. Answer there: `{face.program} attach {session.id}`."
        )
    raise ConflictError(f"The session {session.id} has no open request.")


def offer(face: Face, session: Session, request: Request) -> str:
    """A request, and how to answer it."""
    verb = "answer" if request.questions else "approve"
    target = f"{session.id} -r {request.id[:REQUEST_ID_LENGTH]}"
    return f"{describe_request(request)}\nTo go on: `{face.program} {verb} {target}`, or `deny`."
