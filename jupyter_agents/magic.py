"""`%agent`: the verbs, in a notebook."""

from IPython.core.error import UsageError
from IPython.core.magic import Magics, line_magic, magics_class, no_var_expand
from IPython.display import display

from .commands import Face, execute
from .commands.text import inert, one_line
from .commands.words import split
from .errors import AgentsError
from .model import Session

MIME_TYPE = "application/vnd.jupyter-agents.session+json"


class NotebookFace(Face):
    program = "%agent"
    can_ask = True
    can_attach = True

    def attach(self, session: Session, detach_key: bytes) -> int:
        fallback = (
            f"Agent session {session.id} ({one_line(session.title)})."
            f" Open it in JupyterLab, or with: jupyter agents attach {session.id}"
        )
        display({MIME_TYPE: {"id": session.id}, "text/plain": fallback}, raw=True)
        return 0


@magics_class
class AgentMagics(Magics):
    @no_var_expand
    @line_magic
    def agent(self, line: str) -> None:
        try:
            execute(split(line), NotebookFace())
        except (AgentsError, OSError) as error:
            raise UsageError(inert(str(error))) from None
