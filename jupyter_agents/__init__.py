"""Run coding agents from Jupyter, and keep them running."""

# Every host imports this file, so it imports nothing until it is asked to.
from typing import Any

__all__ = ["load_ipython_extension"]


def load_ipython_extension(ipython: Any) -> None:
    """Register `%agent`. IPython calls this for `%load_ext jupyter_agents`."""
    from .magic import AgentMagics

    ipython.register_magics(AgentMagics)


def _jupyter_server_extension_points() -> list[dict[str, Any]]:
    from .server import AgentsApp

    return [{"module": "jupyter_agents.server", "app": AgentsApp}]


def _jupyter_labextension_paths() -> list[dict[str, str]]:
    return [{"src": "labextension", "dest": "jupyter-agents"}]
