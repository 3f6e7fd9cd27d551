"""The Jupyter server extension. It only relays, and holds nothing whose loss matters."""

from .app import AgentsApp

__all__ = ["AgentsApp"]
