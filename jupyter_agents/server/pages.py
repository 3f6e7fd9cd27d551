"""The phone's page, and the files that it loads."""

import gzip
import html
import mimetypes
import re
from functools import lru_cache
from pathlib import Path

from jupyter_server.auth.decorator import allow_unauthenticated
from tornado.httputil import url_concat

from ..errors import NotFoundError, UnavailableError
from ..offload import in_thread
from ..protocol import to_json
from .base import Handler, needs
from .holder import end_doubtful_login, hand_over
from .login import visitor_of

STATIC = Path(__file__).parent / "static"
SHELL = "index.html"
# The bundler puts a digest of a file's content in its name.
_DIGEST = re.compile(r"-[A-Z0-9]{8}\.")
# Not the system's table, which differs from one machine to the next.
_TYPES = mimetypes.MimeTypes()
_TYPES.add_type("application/manifest+json", ".webmanifest")

_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "connect-src 'self'",
    "worker-src 'self'",
    "manifest-src 'self'",
    "font-src 'self'",
    "img-src 'self' data: blob:",
    "style-src 'self' 'unsafe-inline'",  # xterm.js writes its own style sheets
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
)


class _StrictHandler(Handler):
    @property
    def content_security_policy(self) -> str:
        return "; ".join(_POLICY)


class PageHandler(_StrictHandler):
    @needs("read")
    async def get(self) -> None:
        if (shell := await in_thread(_read, SHELL)) is None:
            raise UnavailableError("The page has not been built. Install jupyter_agents again.")
        self.set_header("Cache-Control", "no-store")
        # The hub is asked only once, so that no state of the cookies can make a loop.
        if not self.get_query_argument("asked", "") and end_doubtful_login(self):
            return self.redirect(url_concat(self.request.uri or "", {"asked": "hub"}))
        self.xsrf_token  # noqa: B018 - reading it sets the cookie that the page sends back
        self.set_header("Referrer-Policy", "same-origin")
        told = {
            "visitor": visitor_of(self),
            "watch": hand_over(self),
            "has_logout": self.identity_provider.logout_available,
        }
        visitor = html.escape(to_json(told).decode())
        self.write(shell.decode().replace('data-visitor=""', f'data-visitor="{visitor}"'))


class SlashHandler(_StrictHandler):
    @allow_unauthenticated
    def get(self) -> None:
        query = self.request.query
        self.redirect(f"{self.base_url}agents/" + (f"?{query}" if query else ""))


class AssetHandler(_StrictHandler):
    """Open to all, since browsers fetch manifests and icons without cookies. Nothing is private."""

    @allow_unauthenticated
    async def get(self, name: str) -> None:
        if name == SHELL or (content := await in_thread(_read, name)) is None:
            raise NotFoundError(f"There is no file {name}.")
        if _DIGEST.search(name):
            self.set_header("Cache-Control", "max-age=31536000, immutable")
            # A script or a style sheet runs under the policy of its page, so its own can be short.
            self.set_header("Content-Security-Policy", "default-src 'none'")
        else:
            self.set_header("Cache-Control", "no-cache")
        self.set_header("Content-Type", _TYPES.guess_type(name)[0] or "application/octet-stream")
        self.set_header("Vary", "Accept-Encoding")
        if self.accepts("br") and (packed := await in_thread(_read, f"{name}.br")):
            self.set_header("Content-Encoding", "br")
            content = packed
        elif self.accepts("gzip"):
            self.set_header("Content-Encoding", "gzip")
            content = await in_thread(_compressed, content)
        self.write(content)


def _read(name: str) -> bytes | None:
    path = STATIC / name
    return path.read_bytes() if path.is_file() else None


@lru_cache(maxsize=64)
def _compressed(content: bytes) -> bytes:
    return gzip.compress(content, mtime=0)
