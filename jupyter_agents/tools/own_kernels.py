"""Kernels for the notebooks that no Jupyter server serves. They end with the session."""

import asyncio
import os
from pathlib import Path
from secrets import token_hex
from subprocess import DEVNULL

from jupyter_client.kernelspec import NoSuchKernel
from jupyter_client.manager import AsyncKernelManager

from ..changes import imports
from ..errors import InvalidError
from ..notebook.orders import Place
from ..paths import make_private
from ..sandbox import guard_starts


class OwnKernels:
    def __init__(self) -> None:
        self._managers: dict[Path | None, AsyncKernelManager] = {}

    async def file_of(self, notebook: Path | None) -> str | None:
        manager = self._managers.get(notebook)
        return manager.connection_file if manager and await manager.is_alive() else None

    async def start(self, notebook: Path, name: str | None, place: Place) -> str:
        """Start a kernel in place of any that the notebook has here. Gives its connection file."""
        if earlier := self._managers.pop(notebook, None):
            await earlier.shutdown_kernel()
        file = make_private(Path(place.runtime_root, "kernels")) / f"kernel-{token_hex(8)}.json"
        manager = AsyncKernelManager(kernel_name=name or "python3", connection_file=str(file))
        guard_starts(manager, Path(place.data_dir))
        try:
            await manager.start_kernel(
                cwd=str(notebook.parent),
                env=imports.for_folder(notebook.parent, os.environ | place.env),
                stdout=DEVNULL,
                stderr=DEVNULL,
            )
        except NoSuchKernel:
            raise InvalidError(f"The notebook's kernel, {name}, is not installed.") from None
        self._managers[notebook] = manager
        return str(file)

    async def interrupt(self, notebook: Path | None) -> None:
        await self._managers[notebook].interrupt_kernel()

    async def close(self) -> None:
        await asyncio.gather(*(manager.shutdown_kernel() for manager in self._managers.values()))
