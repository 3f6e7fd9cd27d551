"""What a verb may ask of the place where it was typed: a terminal or a notebook."""

import sys
from abc import ABC, abstractmethod

from ..client import Client
from ..client.blocking import block
from ..client.naming import find_session
from ..model import Session
from .text import inert


class Face(ABC):
    # How a person calls us here.
    program: str

    def __init__(self) -> None:
        self.client = Client()

    def find(self, name: str) -> Session:
        return block(find_session(self.client, name))

    def say(self, text: str, end: str = "\n") -> None:
        """Print a result. All that verbs print goes through here or `note`, and stays text."""
        print(inert(text), end=end, flush=True)

    def note(self, text: str) -> None:
        """Print something that is no part of the result."""
        print(inert(text), file=sys.stderr, flush=True)

    def confirm(self, question: str) -> bool:
        """No, unless someone is there to say yes."""
        try:
            return self.can_ask and input(f"{question} [y/N] ").strip().lower() in ("y", "yes")
        except (EOFError, NotImplementedError):  # The second is a kernel's word for it.
            return False

    def piped_text(self) -> str:
        """The message, if none is among the arguments."""
        return ""

    def size(self) -> dict[str, int]:
        """`cols` and `rows` for a new session, if they are known."""
        return {}

    def adopt(self, session: Session) -> None:  # noqa: B027
        """A session was started or opened here."""

    @property
    @abstractmethod
    def can_ask(self) -> bool: ...

    @property
    @abstractmethod
    def can_attach(self) -> bool: ...

    @abstractmethod
    def attach(self, session: Session, detach_key: bytes) -> int:
        """Show the session's live terminal, and return an exit code."""
