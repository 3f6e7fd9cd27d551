"""OpenCode: one server for each session, with its terminal interface attached beside us."""

from .adapter import OpenCodeAdapter

__all__ = ["OpenCodeAdapter"]
