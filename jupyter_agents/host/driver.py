"""What stands behind a host's terminal and chat: an agent, or a session at a far end."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from ..model import Answer, Change, Mode, Session
from .chat import Chat
from .notifier import Notifier
from .outbox import Outbox
from .state import State
from .terminal import Terminal


class Parts(NamedTuple):
    state: State
    terminal: Terminal
    chat: Chat
    outbox: Outbox
    notifier: Notifier


class Driver(Protocol):
    @property
    def stopping(self) -> bool: ...

    async def run(self, started: Callable[[], None]) -> Session:
        """Return the session as it is left."""

    def cut_short(self) -> None:
        """Have `run` return, because this host must go."""

    async def remake_runtime_files(self) -> None: ...

    async def stop(self) -> None: ...

    async def change(self, wish: Change) -> None: ...

    async def switch(self, mode: Mode, force: bool) -> None: ...

    async def interrupt(self) -> None: ...

    async def input(self, keys: bytes) -> None: ...

    async def cancel(self, message_id: str) -> None: ...

    async def answer(self, request_id: str, answer: Answer) -> None: ...

    async def clear_history(self) -> None:
        """Erase any copy of the screen beside the host's own."""
