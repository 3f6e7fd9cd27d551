"""Who holds a browser, in cookies that the phone's page can read with no network.

There are two. Ours changes when any of the site's servers gives a page to another person. The
hub's session cookie goes at a logout. Neither lets anyone in.
"""

import hmac
import json
import os
import secrets
from typing import Any
from urllib.parse import urlsplit

from jupyter_core.utils import ensure_async
from jupyter_server.auth.identity import IdentityProvider, User
from jupyter_server.auth.logout import LogoutHandler
from jupyter_server.base.handlers import JupyterHandler

from .base import Handler
from .login import knows_names

HOLDER = "jupyter-agents-holder"
# The holder goes to other users' domains. This does not, so they cannot test a guess at the name.
KEY = "jupyter-agents-key"
HUB_SESSION = "jupyterhub-session-id"
# How long a phone with no network trusts a server's last word on who holds it.
TRUST_DAYS = 14
# As long as the hub's token in this server's own cookie.
LOGIN_DAYS = 30


def follow_holders(provider: IdentityProvider) -> None:
    """Mark the browser on every page of this server, since the next person may never open ours."""
    get_user = provider.get_user

    async def get_and_mark(handler: Any) -> User | None:
        user: User | None = await ensure_async(get_user(handler))
        accepted = handler.request.headers.get("Accept", "")
        is_page = isinstance(handler, JupyterHandler) and "text/html" in accepted
        if isinstance(handler, LogoutHandler):
            # A hub whose own login has lapsed clears nothing at a logout.
            handler.set_cookie(HOLDER, "nobody", **_site_wide(handler, TRUST_DAYS))
        elif user and is_page and not isinstance(handler, Handler):
            # Our own page first looks at whose mark is there.
            _mark(handler, user)
        return user

    if knows_names(provider):
        provider.get_user = get_and_mark  # type: ignore[method-assign]


def end_doubtful_login(page: Handler) -> bool:
    """End the browser's login to this server, if its login to the hub may be another by now.

    A hub never does that itself. It lets the same person in again without a word.
    """
    if not (hub := _hub(page)):
        return False
    user = page.current_user
    mine = _holder(page.get_cookie(KEY) or "", user)
    # A token that was not made by a login belongs to no session.
    session = getattr(user, "hub_user", {}).get("session_id")
    if not session or (
        page.get_cookie(HOLDER, mine) == mine and page.get_cookie(HUB_SESSION) == session
    ):
        return False
    hub.clear_cookie(page)
    return True


def hand_over(page: Handler) -> list[str]:
    """Set the cookies that stay as they are while this person holds the browser, and name them."""
    if not knows_names(page.identity_provider):
        return []
    _mark(page, page.current_user)
    if not _hub(page):
        return [HOLDER]
    # A phone ends its browser at will, which must not look like a logout.
    if session := page.get_cookie(HUB_SESSION):
        # The hub hides it from scripts, but tells it to any that has JupyterLab's token.
        page.set_cookie(HUB_SESSION, session, **_site_wide(page, LOGIN_DAYS))
    lasting = {"path": page.base_url, "expires_days": LOGIN_DAYS, "secure": _is_secure(page)}
    page.set_cookie(
        "_xsrf", page.xsrf_token, **lasting | page.settings.get("xsrf_cookie_kwargs", {})
    )
    return [HOLDER, HUB_SESSION]


def _mark(handler: JupyterHandler, user: User) -> None:
    key = handler.get_cookie(KEY, "")
    if not (key and key.isascii() and key.isalnum()):
        key = secrets.token_hex(16)
    options = _site_wide(handler, TRUST_DAYS)
    handler.set_cookie(HOLDER, _holder(key, user), **options)
    options.update(domain=None, httponly=True)
    handler.set_cookie(KEY, key, **options)


def _holder(key: str, user: User) -> str:
    return hmac.digest(key.encode(), user.username.encode(), "sha256")[:16].hex()


def _site_wide(handler: JupyterHandler, days: int) -> dict[str, Any]:
    """Under a hub, the options of its session cookie, which every user's server is sent."""
    options: dict[str, Any] = {
        "path": handler.base_url,
        "expires_days": days,
        "secure": _is_secure(handler),
    }
    if hub := _hub(handler):
        # Not `hub.cookie_options`, which the server's own configuration can replace.
        options |= json.loads(os.environ.get("JUPYTERHUB_COOKIE_OPTIONS") or "{}")
        options["path"] = hub.hub_prefix.removesuffix("hub/")
        domain = urlsplit(hub.hub_host).hostname
        if handler.request.host_name.endswith(f".{domain}"):
            options["domain"] = domain
    return options


def _is_secure(handler: JupyterHandler) -> bool:
    public = os.environ.get("JUPYTERHUB_PUBLIC_HUB_URL") or handler.request.protocol
    return public.startswith("https")


def _hub(handler: JupyterHandler) -> Any:
    return getattr(handler.identity_provider, "hub_auth", None)
