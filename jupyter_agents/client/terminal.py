"""A session's terminal, as the frames of the terminal socket."""

from typing import Protocol

from ..protocol import Frame


class TerminalLink(Protocol):
    async def receive(self) -> Frame | None:
        """None at the end. If no `exit` came before it, the host has died."""

    async def send(self, frame: Frame) -> None: ...

    def close(self) -> None: ...


class Replay:
    """The terminal of a session that has no host: read-only, and soon over."""

    def __init__(self, frames: list[Frame]) -> None:
        self._frames = iter(frames)

    async def receive(self) -> Frame | None:
        return next(self._frames, None)

    async def send(self, frame: Frame) -> None:
        pass

    def close(self) -> None:
        pass
