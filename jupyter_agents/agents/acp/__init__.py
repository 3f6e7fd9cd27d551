"""Agents that speak the Agent Client Protocol. A switch of mode restarts them."""

from .adapter import AcpAdapter
from .gemini import GeminiAdapter

__all__ = ["AcpAdapter", "GeminiAdapter"]
