"""The verbs' place in a notebook, and the memory of which agent is that notebook's."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from IPython.display import DisplayHandle

from ...client.blocking import block
from ...errors import InvalidError, NotFoundError
from ...model import Json, Session
from ...paths import make_private, write_private
from ..face import Face
from ..text import inert, one_line

MIME_TYPE = "application/vnd.jupyter-agents.session+json"


class NotebookFace(Face):
    program = "%agent"
    can_ask = True
    can_attach = True

    def __init__(self, notebook: str) -> None:
        """`notebook` is any name that stays the same from one kernel to the next."""
        super().__init__()
        name = hashlib.sha256(os.fsencode(notebook)).hexdigest()[:32]
        self._choice: Path = self.client.data_dir / "notebooks" / name

    def attach(self, session: Session, detach_key: bytes) -> int:
        fallback = (
            f"Agent session {session.id} ({one_line(session.title)})."
            f" Open it in JupyterLab, or with: jupyter agents attach {session.id}"
        )
        Output().show({"id": session.id}, fallback)
        return 0

    def adopt(self, session: Session) -> None:
        if "chat" in session.capabilities:
            make_private(self._choice.parent)
            write_private(self._choice, session.id.encode())

    def own_agent(self) -> Session:
        """The last session with a chat that was started, opened or spoken to here."""
        with suppress(FileNotFoundError, NotFoundError):
            return block(self.client.get(self._choice.read_text()))
        specs = block(self.client.specs())
        name = next((s.name for s in specs if s.available and "chat" in s.capabilities), "AGENT")
        raise InvalidError(
            f"This notebook has no agent. Start one with `%agent run {name}`,"
            " or name a session: `%%agent SESSION`."
        )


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
