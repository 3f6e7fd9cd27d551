"""The verbs' place in a notebook, to which the sessions that are opened there get bound."""

import os
from contextlib import suppress
from pathlib import Path

from IPython.display import DisplayHandle

from ...client.bindings import bind, bindings
from ...client.blocking import block
from ...errors import InvalidError, NotFoundError
from ...model import Json, Session
from ...store.binding import Binding, label_of
from ..face import Face
from ..text import inert, one_line

MIME_TYPE = "application/vnd.jupyter-agents.session+json"


class NotebookFace(Face):
    program = "%agent"
    can_ask = True
    can_attach = True

    def __init__(self, kernel: str) -> None:
        """`kernel` is the path of its connection file."""
        super().__init__()
        self._here = Binding(notebook=_notebook_of(kernel), kernel=kernel)

    def attach(self, session: Session, detach_key: bytes) -> int:
        fallback = (
            f"Agent session {session.id} ({one_line(session.title)})."
            f" Open it in JupyterLab, or with: jupyter agents attach {session.id}"
        )
        Output().show({"id": session.id}, fallback)
        return 0

    def adopt(self, session: Session) -> None:
        if "chat" in session.capabilities:
            before = block(bind(self.client, session.id, self._here))
            if before.notebook and before.place != self._here.place:
                self.note(f"{session.id} now works here, and no longer in {before.notebook}.")

    def own_agent(self) -> Session:
        """The session that was bound here last."""
        for session_id, bound in block(bindings(self.client)).items():
            if bound.place == self._here.place:
                with suppress(NotFoundError):
                    return block(self.client.get(session_id))
        specs = block(self.client.specs())
        name = next((s.name for s in specs if s.available and "chat" in s.capabilities), "AGENT")
        raise InvalidError(
            f"This notebook has no agent. Start one with `%agent run {name}`,"
            " or name a session: `%%agent SESSION`."
        )


def _notebook_of(kernel: str) -> str | None:
    """As the server last noted it, or else as it told the kernel at its start."""
    try:
        name = label_of(kernel).read_text("utf-8")
    except FileNotFoundError:
        name = os.environ.get("JPY_SESSION_NAME", "")
    return str(Path(name).resolve()) if name.endswith(".ipynb") else None


class Output:
    """One output of a cell, which may be redrawn."""

    def __init__(self) -> None:
        self._handle = DisplayHandle()  # type: ignore[no-untyped-call]
        self._shown: Json | None = None

    def show(self, content: Json, fallback: str) -> None:
        bundle = {MIME_TYPE: content, "text/plain": inert(fallback)}
        if bundle != self._shown:
            draw = self._handle.update if self._shown else self._handle.display
            draw(bundle, raw=True)  # type: ignore[no-untyped-call]
            self._shown = bundle
