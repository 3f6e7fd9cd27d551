"""The server's part in the live notebook: it takes the tools' calls to each notebook's owner."""

import os
from pathlib import Path
from typing import Any

from jupyter_server.serverapp import ServerApp

from ...paths import runtime_root
from ...sandbox import guard_starts
from .authorship import note_saves
from .listener import Listener
from .owners import Owners
from .tabs import Tabs, TabSocket

ROUTES = {"_/documents": TabSocket}


async def start(server: ServerApp) -> None:
    """Call this once all extensions are loaded, since jupytext replaces the contents manager."""
    settings = server.web_app.settings
    data_dir = settings["agents_client"].data_dir
    note_saves(server.contents_manager, Path(server.root_dir), data_dir)
    _guard_kernels(server.kernel_manager, data_dir)
    owners = Owners(server, Tabs.of(settings), data_dir)
    settings["agents_listener"] = Listener(runtime_root(os.environ), owners.answer, server.log)
    settings["agents_lookout"] = owners.overwrites.lookout
    owners.overwrites.lookout.start()


def stop(server: ServerApp) -> None:
    if listener := server.web_app.settings.pop("agents_listener", None):
        listener.close()
    if lookout := server.web_app.settings.pop("agents_lookout", None):
        lookout.stop()


def _guard_kernels(kernels: Any, data_dir: Path) -> None:
    """This goes for every kernel, since a tab starts and restarts them for the tools too."""
    make = kernels.kernel_manager_factory

    def make_guarded(*args: Any, **options: Any) -> Any:
        guard_starts(manager := make(*args, **options), data_dir)
        return manager

    kernels.kernel_manager_factory = make_guarded
