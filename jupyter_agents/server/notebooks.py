"""What ties sessions to the server's own notebooks, kernels and files."""

import base64
import mimetypes
from pathlib import Path
from typing import Any

from ..client import Client
from ..client.bindings import follow_kernels
from ..errors import ConflictError, InvalidError, NotFoundError
from ..offload import in_thread, on_disk
from ..paths import label_of, write_private
from ..store import attachments
from .base import RestHandler, needs


class Notebooks:
    """Only the server knows which kernel a notebook has now, and what it is called now."""

    def __init__(self, session_manager: Any, client: Client) -> None:
        self._sessions = session_manager
        self._client = client
        self._known: dict[str, str] = {}
        self._seen: object = None

    async def follow(self) -> None:
        """Bring the bindings up to date, if a kernel or a binding has changed."""
        manager = self._sessions.kernel_manager
        files = {
            session["path"].lstrip("/"): file
            for session in await self._sessions.list_sessions()
            if session["path"].endswith(".ipynb") and session["kernel"]["id"] in manager
            # A gateway's kernel has none.
            if (file := manager.get_kernel(session["kernel"]["id"]).connection_file)
        }
        seen = files, {session.bound for session in self._client.index.sessions.values()}
        if seen != self._seen:
            earlier = self._known
            await follow_kernels(self._client, await in_thread(self._label, files), earlier)
            self._seen = seen

    def remove_labels(self) -> None:
        for kernel in self._known.values():
            label_of(kernel).unlink(missing_ok=True)

    def _label(self, files: dict[str, str]) -> dict[str, str]:
        """Note each kernel's notebook beside it, and give the connection files by notebook."""
        root = self._client.root
        kernels = {str((root / n).resolve()): str(Path(k).resolve()) for n, k in files.items()}
        for kernel in {*self._known.values()} - {*kernels.values()}:
            label_of(kernel).unlink(missing_ok=True)
        for notebook, kernel in kernels.items() - self._known.items():
            write_private(label_of(kernel), notebook.encode())
        self._known = kernels
        return kernels


class FigureHandler(RestHandler):
    @needs("read")
    async def get(self, session_id: str, figure_id: str) -> None:
        """As a data address: on a hub, an <img> could not send the header that a GET needs."""
        path = await on_disk(attachments.find, self.client.folder(session_id), figure_id)
        if (kind := mimetypes.guess_type(path.name)[0]) not in ("image/png", "image/jpeg"):
            raise NotFoundError(f"The attachment {figure_id} is not a figure.")
        data = base64.b64encode(await on_disk(path.read_bytes)).decode()
        self.reply({"url": f"data:{kind};base64,{data}"})


class FileHandler(RestHandler):
    @needs("read")
    async def get(self, session_id: str) -> None:
        """Where Lab finds a file that the session's agent has named."""
        session, named = await self.client.get(session_id), self.text("path")
        provider = session.provider
        if provider != "local" and not self.client.settings.provider(provider).shares_files:
            raise ConflictError(f"{named[:200]} is on {provider}, where Jupyter cannot open it.")
        self.reply({"path": await in_thread(_as_served, session.cwd, named, self.client.root)})


def _as_served(folder: str, named: str, root: Path) -> str:
    """Give the path by which Lab knows a file."""
    try:
        is_file = (file := Path(folder, Path(named).expanduser())).is_file()
    except (OSError, RuntimeError):
        is_file = False
    if not is_file:
        raise NotFoundError(f"There is no file {named[:200]!r} in {folder}.")
    for path, top in (file, root), (file.resolve(), root.resolve()):
        if path.is_relative_to(top) and ".." not in path.parts:
            return str(path.relative_to(top))
    raise InvalidError(f"{file} is outside the folder that Jupyter serves.")


ROUTES = {
    "_/sessions/*/figures/*": FigureHandler,
    "_/sessions/*/file": FileHandler,
}
