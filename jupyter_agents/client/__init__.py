"""The only way to a session, for the server, the magic and the command line alike."""

from .client import Client
from .terminal import TerminalLink

__all__ = ["Client", "TerminalLink"]
