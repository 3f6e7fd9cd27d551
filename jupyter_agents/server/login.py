"""Who is logged in, and whether they still are."""

import asyncio
import copy
import getpass
import os
from typing import Any, Literal, cast

from jupyter_core.utils import ensure_async
from jupyter_server.auth import identity
from msgspec import Struct
from tornado.web import HTTPError

from .base import Handler, RestHandler, needs

CHECK_SECONDS = 10
# These know one secret and no names, so whoever passes them owns the server.
_ONE_USER = (
    identity.IdentityProvider,
    identity.PasswordIdentityProvider,
    identity.LegacyIdentityProvider,
)


class Visitor(Struct):
    """The person behind a request. They have no name where the login knows only one person."""

    name: str
    owner: bool


def knows_names(provider: identity.IdentityProvider) -> bool:
    return type(provider) not in _ONE_USER


def visitor_of(handler: Handler) -> Visitor:
    if not knows_names(handler.identity_provider):
        return Visitor("", owner=True)
    name = handler.current_user.username
    return Visitor(name, owner=name == (os.environ.get("JUPYTERHUB_USER") or getpass.getuser()))


async def until_login_ends(socket: Handler, action: Literal["read", "execute"]) -> None:
    """Return once the request that opened `socket` would be refused the right to `action`.

    Under a hub, the server learns of a logout when its own cache of the hub's answer runs out.
    """
    while True:
        await asyncio.sleep(CHECK_SECONDS)
        try:
            if not await _is_allowed(socket, action):
                return
        except HTTPError as error:
            # A hub that is restarting has not ended anyone's login.
            if error.status_code < 500:
                return


async def _is_allowed(socket: Handler, action: str) -> bool:
    # Identity providers remember their answer on the handler, so each check needs a new one.
    request = copy.copy(socket.request)
    request.connection = cast(Any, _NoConnection())
    # A hub takes a request with no mode for a navigation, and warns of it. Once a socket is enough.
    # The mode `websocket` would change which tokens and cookies it accepts.
    request.headers = request.headers.copy()
    request.headers.setdefault("Sec-Fetch-Mode", "navigate")
    handler = Handler(socket.application, request)
    user = await ensure_async(handler.identity_provider.get_user(handler))
    if user is None:
        return False
    handler.current_user = user
    allowed = handler.authorizer.is_authorized(handler, user, action, handler.auth_resource)
    return bool(await ensure_async(allowed))


class _NoConnection:
    """Keeps a handler that only asks about the login away from the socket's real connection."""

    def set_close_callback(self, callback: object) -> None:
        pass


class VisitorHandler(RestHandler):
    @needs("read")
    async def get(self) -> None:
        self.reply(visitor_of(self))


ROUTES = {"_/visitor": VisitorHandler}
