"""Putting the extension together."""

from pathlib import Path

from jupyter_server.extension.application import ExtensionApp

from ..client import Client
from .routes import ROUTES


class AgentsApp(ExtensionApp):
    # Not "agents": Jupyter would then read jupyter_agents_config once, and its values would
    # override later changes to that file.
    name = "jupyter_agents"

    def initialize_settings(self) -> None:
        assert self.serverapp
        root = Path(self.serverapp.root_dir)
        self.settings["agents_client"] = Client(
            root=root, login=True, overrides=self.serverapp.config
        )

    def initialize_handlers(self) -> None:
        self.handlers.extend(ROUTES)
