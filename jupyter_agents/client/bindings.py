"""Binding sessions to notebooks."""

from pathlib import Path

from msgspec.structs import replace

from ..store import binding
from ..store.binding import Binding
from ..store.folder import SessionFolder
from .base import on_disk
from .client import Client
from .launching import require


async def bind(client: Client, session_id: str, to: Binding) -> Binding:
    """Give the binding that it had before."""
    require(await client.get(session_id), "chat")
    folder = SessionFolder(client.data_dir, session_id)
    before = await on_disk(binding.read, folder)
    await on_disk(binding.write, folder, to)
    return before


async def bindings(client: Client) -> dict[str, Binding]:
    """By session, the most recently bound first."""
    return await on_disk(binding.read_all, client.data_dir)


def follow_kernels(data_dir: Path, kernels: dict[str, str]) -> None:
    """Keep bindings true to `kernels`, which has a server's running ones by notebook. Blocks."""
    notebooks = {kernel: notebook for notebook, kernel in kernels.items()}
    for session_id, bound in binding.read_all(data_dir).items():
        if not bound.notebook:
            continue
        if bound.notebook in kernels:
            moved = replace(bound, kernel=kernels[bound.notebook])
        elif Path(bound.notebook).exists():
            continue
        elif bound.kernel in notebooks:
            moved = replace(bound, notebook=notebooks[bound.kernel])
        elif bound.kernel and Path(bound.kernel).exists():
            continue  # Another server's.
        else:
            moved = Binding()  # A new notebook that takes its name is not the same.
        if moved != bound:
            binding.write(SessionFolder(data_dir, session_id), moved)
