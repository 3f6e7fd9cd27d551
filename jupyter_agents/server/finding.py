"""Private routes with which the interface finds folders, past conversations and things said."""

import asyncio
import os

from ..errors import InvalidError
from ..model import Json
from .base import RestHandler, needs


class FoldersHandler(RestHandler):
    # It sees beyond the server's root, as only someone who can run code may.
    @needs("execute")
    async def get(self) -> None:
        self.reply(await asyncio.to_thread(self._listing, self.text("path")))

    def _listing(self, path: str) -> Json:
        folder = self.client.find_folder(path)
        try:
            names = next(os.walk(folder, onerror=_raise))[1]
        except OSError as error:
            raise InvalidError(f"The folder {folder} cannot be read: {error.strerror}.") from None
        return {
            "path": str(folder),
            "parent": None if folder.parent == folder else str(folder.parent),
            "folders": sorted((n for n in names if not n.startswith(".")), key=str.casefold),
        }


class PastConversationsHandler(RestHandler):
    @needs("execute")
    async def get(self) -> None:
        self.reply(await self.client.past_conversations(self.text("agent"), self.text("cwd")))


class SearchHandler(RestHandler):
    @needs("read")
    async def get(self) -> None:
        hits = await self.client.search(self.text("q"))
        self.reply([{"session": session_id, "item": item} for session_id, item in hits])


def _raise(error: OSError) -> None:
    raise error
