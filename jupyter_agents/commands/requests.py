"""Requests as text, and choosing the one that a person answers."""

import json
from collections.abc import Iterator

from ..client.blocking import block
from ..errors import ConflictError, InvalidError
from ..model import CellChange, Request, Session, ToolView
from ..notebook.tool_names import plain_name
from .face import Face
from .text import indented, out_of_reach, revealed

# Enough of a request's id to tell it from any other of its session, now or later.
REQUEST_ID_LENGTH = 8


def choose_request(face: Face, session: Session, name: str | None) -> Request:
    """The one that is named, or else the only one."""
    if name is not None and not name.strip():
        raise InvalidError("The request's id is empty.")
    requests = block(face.client.requests(session.id))
    fitting = [request for request in requests if request.id.startswith((name or "").strip())]
    if len(fitting) > 1:
        ids = ", ".join(f"{r.id[:REQUEST_ID_LENGTH]} ({_tool_of(r)})" for r in fitting)
        raise InvalidError(f"{len(fitting)} requests are open. Choose one with --request: {ids}.")
    if fitting:
        return fitting[0]
    if reason := out_of_reach(session):
        raise ConflictError(f"The session cannot be reached from here. {reason}")
    if name:
        raise ConflictError(f"The request {name[:80]!r} is not open. It may have been answered.")
    if session.status == "waiting":
        raise ConflictError(
            f"The agent waits in its terminal. Answer there: `{face.program} attach {session.id}`."
        )
    raise ConflictError(f"The session {session.id} has no open request.")


def offer(program: str, session: Session, request: Request) -> str:
    """A request, and how to answer it."""
    verb = "answer" if request.questions else "approve"
    target = f"{session.id} -r {request.id[:REQUEST_ID_LENGTH]}"
    text = f"{describe_request(request)}\nTo go on: `{program} {verb} {target}`, or `deny`."
    if "allow_session" in request.decisions and not request.questions:
        text += f"\nWith --for-session, that also allows {describe_grant(request)}."
    return text


def describe_grant(request: Request) -> str:
    return f"{_line(request.grant or 'requests like it')} for this session"


def describe_request(request: Request) -> str:
    """All that the agent asks for. A person decides by this, so nothing is cut or hidden."""
    asker = f" from the subagent {_line(request.asker)}" if request.asker else ""
    lines = []
    for question in request.questions:
        lines.append(question.text + (" (several may apply)" if question.multiple else ""))
        for number, option in enumerate(question.options, 1):
            lines.append(f"  {number}. {option.label}: {option.description}".rstrip(": "))
    if not request.questions:
        given = [(name, _as_text(value)) for name, value in request.input.items()]
        # Some agents' input only points at what will run, and the view has the thing itself.
        known = {text for _, text in given}
        drawn = [field for field in _fields(request.view or ToolView()) if field[1] not in known]
        for name, text in given + drawn:
            body = f"\n{indented(revealed(text))}" if "\n" in text else f" {text}"
            lines.append(f"{_line(name)}:{body}")
    heading = f"Request {request.id[:REQUEST_ID_LENGTH]} ({_tool_of(request)}){asker}:"
    return "\n".join([heading, *(indented(revealed(line)) for line in lines)])


def _tool_of(request: Request) -> str:
    return plain_name(_line(request.tool))


def _fields(view: ToolView) -> Iterator[tuple[str, str]]:
    fields = [("command", view.command), ("text", view.markdown)]
    for edit in view.edits:
        fields += [("file", edit.path), ("old text", edit.old), ("new text", edit.new)]
    for cell in view.cells:
        fields += [(cell.action, _cell_name(cell)), ("source", cell.old)]
        if cell.new != cell.old:
            fields.append(("new source" if cell.action == "edit" else "source", cell.new))
    return ((name, text) for name, text in [*fields, ("note", view.note)] if text)


def _cell_name(cell: CellChange) -> str:
    return f"{f'cell {cell.number}' if cell.number else 'a cell'} of {cell.notebook}"


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _line(text: str) -> str:
    """The text on one line, so that no part of it can pass for a line of ours."""
    return revealed(text).replace("\n", r"\n")
