"""Following a bound notebook through renames and new kernels."""

from contextlib import suppress
from pathlib import Path

from ..errors import AgentsError
from ..offload import in_thread
from ..protocol import calls
from .client import Client


async def follow_kernels(client: Client, kernels: dict[str, str], earlier: dict[str, str]) -> None:
    """Keep the bindings true to `kernels`, which has a server's running ones by notebook.

    `earlier` has those of the last look, for a notebook that was both bound and renamed since.
    """
    notebooks = {kernel: notebook for notebook, kernel in kernels.items()}
    for stored in await client.bound():
        before = notebook, kernel = stored.session.notebook, stored.record.kernel
        if notebook in kernels:
            kernel = kernels[notebook]
        elif notebook is None or await in_thread(Path(notebook).exists):
            continue
        elif (kernel := kernel or earlier.get(notebook)) in notebooks:
            notebook = notebooks[kernel]
        elif kernel is None or not await in_thread(Path(kernel).exists):
            notebook = kernel = None  # A new notebook that takes its name is not the same.
        if (notebook, kernel) != before:
            with suppress(AgentsError):
                moved = calls.Bind(notebook, kernel, notebook and stored.session.bound)
                await client.call(stored.session.id, moved)
