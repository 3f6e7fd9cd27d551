"""A phone that changes hands at a real hub. Only `make test-browsers` runs this."""

import re
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import pytest_asyncio

from tests.browsers.drivers import Chromium, Firefox, WebKit
from tests.browsers.person import Person
from tests.hub.browsing import new_phone
from tests.support.hub import PASSWORD, Hub
from tests.support.wire import Wire

LOCKED = "Log in to see your sessions."
MANUAL = Path(__file__).parents[2] / "docs/admin/hub.md"
# Browsers take every name under `localhost` for loopback, and for as safe as HTTPS.
SUBDOMAINS = """
c.JupyterHub.public_url = ""
c.JupyterHub.subdomain_host = "http://hub.localhost:{port}"
"""
# A page that does to the hub's login what its age would. The manual's hook is for Carol alone.
SITE = """
from jupyterhub.handlers import BaseHandler

class Lapse(BaseHandler):
    def get(self):
        self.clear_cookie(self.hub.cookie_name, path=self.hub.base_url)
        self.write("Lapsed")

c.Spawner.default_url = "/view/hello.txt"
c.JupyterHub.extra_handlers = [("/lapse", Lapse)]
{hook}
hook = c.Authenticator.post_auth_hook
c.Authenticator.post_auth_hook = lambda authenticator, handler, who: (
    hook(authenticator, handler, who) if who["name"] == "carol" else who
)
"""
VIEWS = "return location.href.startsWith(`${arguments[0]}view/`)"
IS_READY = """
caches.match(new URL('.', location)).then(pass => window.hasPass = Boolean(pass));
return Boolean(window.hasPass && navigator.serviceWorker.controller);"""


class Site(NamedTuple):
    wire: Wire
    hub: str
    # With a place for the user's name.
    server: str


@pytest_asyncio.fixture(scope="module", loop_scope="session", params=["one domain", "subdomains"])
async def site(request):
    with closing(Hub()) as hub, closing(Wire(hub.port)) as wire:
        await wire.open()
        [hook] = re.findall(r"```python\n(.*?post_auth_hook.*?)```", MANUAL.read_text(), re.DOTALL)
        config = SITE.format(hook=hook)
        if request.param == "subdomains":
            config += SUBDOMAINS.format(port=wire.port)
        await hub.start(public_port=wire.port, site_config=config)
        for name in "ada", "bob":
            user, _ = hub.add_user(name)
            (user.sandbox.work / "hello.txt").touch()
            await user.start()
        url = servers = hub.public_url
        if request.param == "subdomains":
            url = url.replace("127.0.0.1", "hub.localhost")
            servers = url.replace("hub.localhost", "{0}.hub.localhost")
        yield Site(wire, f"{url}hub/", servers + "user/{0}/")


@pytest_asyncio.fixture(loop_scope="session", params=[WebKit, Firefox, Chromium])
async def person(request, sandbox, browser):
    if request.param is Chromium:
        async with new_phone(browser) as page:
            yield Person(Chromium(page))
    else:
        other = request.param(sandbox)
        await other.start()
        yield Person(other)


async def test_what_is_kept_shows_to_its_owner_alone(site, person):
    site.wire.mend()
    visit, adas = person.browser.open, site.server.format("ada")
    page = f"{adas}agents/?view=new"

    async def log_in(name):
        await person.types("#username_input", name)
        await person.types("#password_input", PASSWORD)
        await person.taps("Sign in")

    async def offline(shows_draft):
        site.wire.cut()
        await visit(page)
        await person.sees(".ja-banner", "Offline")
        if shows_draft:
            await person.finds("return document.querySelector('textarea')?.value === 'A secret'")
        else:
            await person.sees("main", LOCKED)
        await visit("about:blank")
        site.wire.mend()

    async def ada_returns():
        await visit(f"{site.hub}logout")
        await visit(f"{adas}agents/")
        await log_in("ada")
        await person.sees("main", "No sessions yet.")
        await person.finds(IS_READY)

    async def is_refused():
        await visit(page)
        await person.sees("body", "You do not have permission")

    await ada_returns()
    await visit(page)
    await person.types("textarea", "A secret")
    await offline(shows_draft=True)

    # Neither the hub's pages nor another of her own is a change of hands.
    await visit(f"{site.hub}home")
    await visit(adas)
    await person.finds(VIEWS, adas)
    await offline(shows_draft=True)

    await visit(f"{site.hub}logout")
    await offline(shows_draft=False)
    await visit(f"{site.hub}home")
    await log_in("bob")
    await person.sees("body", "My Server")
    await offline(shows_draft=False)

    # With no logout, Bob comes to his server's first page, which is not ours.
    await ada_returns()
    await offline(shows_draft=True)
    await visit(f"{site.hub}lapse")
    await visit(site.hub)
    await log_in("bob")
    await person.finds(VIEWS, site.server.format("bob"))
    await offline(shows_draft=False)
    await is_refused()

    # Once its login has lapsed, the hub does nothing at a logout.
    await ada_returns()
    await visit(f"{site.hub}lapse")
    await visit(f"{adas}logout")
    await offline(shows_draft=False)

    # Carol reaches no server, so only the hook tells of her.
    await ada_returns()
    await visit(f"{site.hub}lapse")
    await visit(f"{site.hub}home")
    await log_in("carol")
    await person.sees("body", "My Server")
    await offline(shows_draft=False)
    await is_refused()

    # With the key, another user's server could test guesses at the holder's name.
    sent = re.findall(rb"Host: (\S+)\r\n(?:.+\r\n)*?Cookie: .*agents-key=(\w+)", site.wire.uploaded)
    assert 0 < len(set(sent)) == len({key for _, key in sent})
