"""The verbs of `%agent` and `jupyter agents`, and their one parser."""

from .face import Face
from .parser import execute

__all__ = ["Face", "execute"]
