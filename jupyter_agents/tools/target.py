"""The notebook and the kernel that a call is about."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path

from ..errors import AgentsError, ConflictError, InvalidError
from ..model import Json
from ..notebook.cells import only_progress
from ..notebook.connection import KernelConnection
from ..notebook.document import Change, Document, NoServerError, Snapshot
from ..notebook.edits import CellEdit, edit_of
from ..notebook.opening import list_notebooks, open_document
from ..notebook.orders import Place
from ..notebook.waiting import cell_waits_for, lender_for
from .kernel import Kernel
from .own_kernels import OwnKernels
from .reach import check_for_sandbox, folders_of, is_within_reach

_UNBOUND = (
    "This session is not bound to a notebook. Name one with `notebook`: list_notebooks gives their"
    " paths. Or the user can bind one, with the Agent button on a notebook's toolbar in JupyterLab,"
    " or with `%agent attach {}` in a notebook."
)


def _find(place: Place, name: str) -> Path:
    if not name.endswith(".ipynb") or "\0" in name:
        raise InvalidError(f"{name[:200]!r} is not the path of an .ipynb file.")
    if not (place.cwd or place.notebook):
        raise ConflictError("This session runs on another machine, and is bound to no notebook.")
    starts = filter(None, [place.cwd, place.notebook and Path(place.notebook).parent])
    paths = [(start / Path(name).expanduser()).resolve() for start in starts]
    path = next((path for path in paths if path.exists()), paths[0])
    if not is_within_reach(place, path):
        reach = " and ".join(map(str, folders_of(place))) or "the bound notebook"
        raise InvalidError(
            f"{path} is outside {reach}, where these tools work. The"
            " user can bind this session to it."
        )
    return path


class Target:
    def __init__(self, place: Place, notebook: str | None, own: OwnKernels) -> None:
        """`notebook` is the call's argument. A console has a kernel, but no path."""
        bound = Path(place.notebook).resolve() if place.notebook else None
        self.place = place
        self.own = own
        self.path = _find(place, notebook) if notebook else bound
        if place.sandbox and self.path:
            check_for_sandbox(place, self.path)
        self.runtime_root = Path(place.runtime_root)
        # What the call has changed, for an undo.
        self.edits: list[CellEdit] = []
        self._cells: list[Json] = []
        self._bound_kernel = place.kernel if self.path == bound else None
        if not (self.path or self._bound_kernel):
            raise ConflictError(_UNBOUND.format(place.session))

    @property
    def name(self) -> str:
        return self.path.name if self.path else "the console"

    @property
    def document(self) -> Document:
        if not self.path:
            raise ConflictError("This session is bound to a kernel whose notebook is not known.")
        # A run lasts long, and a server would follow a link that has come meanwhile.
        if self.place.sandbox and self.path.resolve() != self.path:
            raise ConflictError(f"{self.path} now leads through a link, which is not followed.")
        return open_document(self.path, self.runtime_root, resolve=not self.place.sandbox)

    async def read(self) -> Snapshot:
        snapshot = await asyncio.to_thread(self.document.read)
        self._cells = snapshot.cells
        return snapshot

    async def apply(self, change: Change) -> str:
        """Change a cell that was just read. Gives a sentence if that is on screen but not saved."""
        applied = await asyncio.to_thread(self.document.apply, [change])
        if not only_progress([change]):
            # The change is made, so trouble with its record must not fail the call.
            with suppress(AgentsError, OSError):
                self.edits.append(edit_of(*self._identity(), self._cells, change))
        return applied.unsaved

    async def create(self, kernel_name: str | None) -> None:
        await asyncio.to_thread(self.document.create, kernel_name)
        path, inode = self._identity()
        self.edits.append(CellEdit(path=path, inode=inode))

    def _identity(self) -> tuple[str, int]:
        assert self.path
        return str(self.path), self.path.stat().st_ino

    async def served_kernel(self) -> str | None:
        """The connection file of the kernel that a Jupyter server runs for the notebook."""
        return await asyncio.to_thread(self.document.kernel) if self.path else None

    async def kernel_file(self) -> str | None:
        """A server knows best, unless the bound kernel is another, in which a cell waits for us."""
        bound = self._bound_kernel
        if bound and self.waits_for_us(bound):
            return bound
        found = await self.served_kernel() or await self.own.file_of(self.path)
        return found or (bound if bound and Path(bound).exists() else None)

    async def start_kernel(self) -> str:
        """Have the notebook's server start one, or else start one of our own."""
        try:
            return await asyncio.to_thread(self.document.start_kernel)
        except NoServerError:
            assert self.path
            name = (await self.read()).metadata.get("kernelspec", {}).get("name")
            return await self.own.start(self.path, name, self.place)

    def waits_for_us(self, kernel_file: str) -> bool:
        return cell_waits_for(self.runtime_root, self.place.session, kernel_file)

    @asynccontextmanager
    async def kernel(
        self, kernel_file: str, stop: asyncio.Event, background: bool = False
    ) -> AsyncIterator[Kernel]:
        """The agent does not wait for a run in the background, so that can wait for any cell."""
        async with KernelConnection.open(kernel_file, self.place.session) as connection:
            waits = (lambda: False) if background else partial(self.waits_for_us, kernel_file)
            lender = partial(lender_for, self.runtime_root, self.place.session, kernel_file)
            yield Kernel(connection, stop, waits, partial(self._interrupt, kernel_file), lender)

    async def is_served(self, kernel_file: str) -> bool:
        served = await self.served_kernel()
        return bool(served) and Path(str(served)).resolve() == Path(kernel_file).resolve()

    async def follow_rename(self, kernel_file: str) -> None:
        """A notebook that is renamed keeps its kernel."""
        if (gone := self.path) and not gone.exists():
            for listed in await asyncio.to_thread(list_notebooks, gone, self.runtime_root):
                self.path = Path(listed.path)
                if listed.has_kernel and await self.is_served(kernel_file):
                    return
            self.path = gone

    async def _interrupt(self, kernel_file: str) -> bool:
        if kernel_file == await self.own.file_of(self.path):
            await self.own.interrupt(self.path)
            return True
        try:
            if is_served := await self.is_served(kernel_file):
                await asyncio.to_thread(self.document.interrupt_kernel)
        except AgentsError:
            return False
        return is_served
