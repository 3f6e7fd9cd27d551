"""Putting the extension together."""

import os
from datetime import UTC, datetime
from logging import Logger
from pathlib import Path
from typing import cast

from jupyter_server.extension.application import ExtensionApp
from jupyter_server.serverapp import ServerApp

from ..client import Client
from . import documents, worktrees
from .caretaker import Caretaker
from .holder import follow_holders
from .notebooks import Notebooks
from .routes import ROUTES


class AgentsApp(ExtensionApp):
    # Not "agents": Jupyter would then read jupyter_agents_config once, and its values would
    # override later changes to that file.
    name = "jupyter_agents"

    _caretaker: Caretaker | None = None

    def initialize_settings(self) -> None:
        server = self.serverapp
        assert server
        client = Client(root=Path(server.root_dir), login=True, overrides=server.config)
        client.settings  # noqa: B018 - this first read blocks, so it comes before the loop runs
        may_be_culled = (
            "JUPYTERHUB_API_URL" in os.environ or server.shutdown_no_activity_timeout > 0
        )
        follow_holders(server.identity_provider)
        worktrees.prepare_kernels(server)
        notebooks = Notebooks(server.session_manager, client)
        self._caretaker = Caretaker(
            client, notebooks, cast(Logger, self.log), self._note_activity, may_be_culled
        )
        self.settings.update(
            agents_client=client,
            agents_notebooks=notebooks,
            agents_kernel_watch=self._caretaker.kernel_watch,
            agents_push=self._caretaker.push,
        )

    def initialize_handlers(self) -> None:
        self.handlers.extend(ROUTES)

    async def _start_jupyter_server_extension(self, serverapp: ServerApp) -> None:
        if self._caretaker:
            self._caretaker.start()
        await documents.start(serverapp)

    async def stop_extension(self) -> None:
        if self._caretaker:
            self._caretaker.stop()
        if self.serverapp:
            documents.stop(self.serverapp)

    def current_activity(self) -> list[str]:
        """While this is not empty, `shutdown_no_activity_timeout` does not stop the server."""
        return self._caretaker.active if self._caretaker else []

    def _note_activity(self) -> None:
        """The server reports the latest of these times to its hub, where the culler reads it."""
        self.settings["last_activity_times"][self.name] = datetime.now(UTC)
