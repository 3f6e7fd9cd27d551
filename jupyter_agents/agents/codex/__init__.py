"""Codex: one app-server for each session, shared by its terminal interface and us."""

from .adapter import CodexAdapter

__all__ = ["CodexAdapter"]
