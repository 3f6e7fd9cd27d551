"""The routes as the application lists them, so that no test can miss a new one."""

import re
from typing import NamedTuple

from tests.support.server import fetch

HANDSHAKE = {
    "Upgrade": "websocket",
    "Connection": "Upgrade",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "c2l4dGVlbiBieXRlcyEhIQ==",
}
# These hold nothing of the user's, and browsers fetch them with no cookie.
OPEN_TO_ALL = ["SlashHandler", "AssetHandler"]


class Route(NamedTuple):
    method: str
    pattern: str
    handler: type

    @property
    def is_socket(self):
        return hasattr(self.handler, "on_message")

    @property
    def is_api(self):
        return self.pattern.startswith("/api/")

    def path(self, session_id):
        """An address that it matches, relative to the base URL."""
        path = re.sub(r"\([^()]*\)\??", session_id, self.pattern)
        assert re.fullmatch(self.pattern, path)
        return path.lstrip("/")

    def call(self, base_url, session_id, headers, body=None):
        body = body or (None if self.method in ("GET", "DELETE") else {})
        headers = headers | (HANDSHAKE if self.is_socket else {})
        return fetch(self.method, base_url + self.path(session_id), body, headers)


def guarded_routes():
    from tornado.web import RequestHandler

    from jupyter_agents.server import AgentsApp

    app = AgentsApp()
    app.initialize_handlers()
    return [
        Route(method, pattern, handler)
        for pattern, handler in app.handlers
        for method in handler.SUPPORTED_METHODS
        if getattr(handler, method.lower()) is not getattr(RequestHandler, method.lower())
        and method != "OPTIONS"
        and handler.__name__ not in OPEN_TO_ALL
    ]
