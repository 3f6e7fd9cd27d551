"""The page behind a real hub, as the network, the login and the server come and go."""

import json
from contextlib import closing
from datetime import datetime, timedelta
from typing import NamedTuple

import pytest
import pytest_asyncio
from playwright.async_api import expect

from tests.hub.browsing import log_in, log_out, new_phone
from tests.support.browser import SET_HIDDEN
from tests.support.claude import install_claude
from tests.support.hub import Hub, HubUser
from tests.support.lab import lab_page, quieten_lab
from tests.support.server import Socket
from tests.support.waiting import until
from tests.support.wire import Wire

DRAFT = "Half a thought"
EXPIRED, STOPPED = "Your login has expired.", "Your server has stopped."
LOCKED = "Log in to see your sessions."
# The hub is stricter with its cookies than its servers are with theirs.
COOKIE_OPTIONS = """
c.JupyterHub.tornado_settings["cookie_options"] = {"samesite": "Strict"}
c.Spawner.args.append('--HubOAuth.cookie_options={"samesite": "Lax"}')
"""
# Other servers start sooner without it.
LAB_FOR_CY = """
def enter_with_lab(spawner):
    enter_sandbox(spawner)
    if spawner.user.name == "cy":
        spawner.args = [arg for arg in spawner.args if "jupyterlab=False" not in arg]

c.Spawner.pre_spawn_hook = enter_with_lab
"""


class Site(NamedTuple):
    hub: Hub
    # Ada has one session, `plots`.
    ada: HubUser
    # The network between every phone and the hub.
    wire: Wire

    def page_of(self, user, path=""):
        return f"{self.hub.public_url}user/{user}/agents/{path}"


@pytest_asyncio.fixture(scope="module", loop_scope="session")
async def started_site():
    with closing(Hub()) as hub, closing(Wire(hub.port)) as wire:
        await wire.open()
        await hub.start(public_port=wire.port, site_config=COOKIE_OPTIONS + LAB_FOR_CY)
        ada, _ = hub.add_user("ada", install_claude)
        hub.add_user("bob")
        hub.api("PATCH", "users/bob", {"admin": True})
        await ada.start()
        start = {"agent": "claude", "id": "plots", "title": "Plots", "mode": "remote"}
        ada.api("POST", "sessions", start)
        yield Site(hub, ada, wire)


@pytest_asyncio.fixture(loop_scope="session")
async def site(started_site):
    started_site.wire.mend()
    await started_site.ada.start()
    return started_site


@pytest_asyncio.fixture(loop_scope="session")
async def page(site, browser):
    """Ada has her session open, with a draft."""
    async with new_phone(browser) as page:
        # Before the page sets a timer, which the false clock could not clear.
        await page.clock.install()
        await page.goto(site.page_of("ada", "plots"))
        await log_in(page, "ada")
        await field(page).fill(DRAFT)
        await is_ready_for_offline(page)
        yield page


async def is_ready_for_offline(page):
    await page.wait_for_function("() => navigator.serviceWorker.controller")
    await until(lambda: page.evaluate("caches.match(new URL('.', location)).then(Boolean)"))


def field(page):
    return page.get_by_label("Message", exact=True)


def banner(page):
    return page.locator("main > .ja-banner[role=alert]")


async def new_tab(page, url):
    tab = await page.context.new_page()
    await tab.goto(url)
    return tab


async def is_back(site, page):
    await expect(field(page)).to_have_value(DRAFT)
    await expect(page.get_by_text("needs a connection")).to_have_count(0)
    await expect(banner(page)).to_have_text([])
    assert page.url == site.page_of("ada", "plots")


@pytest.mark.parametrize("stopped", [False, True], ids=["server up", "server stopped"])
@pytest.mark.parametrize("ended", [False, True], ids=["logged in", "login ended"])
async def test_each_state_is_named_and_leads_back(site, page, ended, stopped):
    """Offline and then online, for a page that is open, one hidden, and one opened afresh."""
    hidden = await new_tab(page, page.url)
    await expect(field(hidden)).to_have_value(DRAFT)

    async def hide():
        await hidden.evaluate(SET_HIDDEN, True)
        await hidden.clock.fast_forward("00:06")
        await expect(banner(hidden)).to_contain_text("Paused")

    await hide()
    site.wire.cut()
    if ended:
        await log_out(page, site.hub)
    if stopped:
        await site.ada.stop()

    afresh = await new_tab(page, page.url)
    await hidden.evaluate(SET_HIDDEN, False)
    for tab in page, hidden, afresh:
        await expect(banner(tab)).to_contain_text("Offline")
        if ended and tab is afresh:
            await expect(tab.get_by_text(LOCKED)).to_be_visible()
        else:
            await expect(field(tab)).to_have_value(DRAFT)
    await hide()

    site.wire.mend()
    await hidden.evaluate(SET_HIDDEN, False)
    if ended or stopped:
        for tab in page, hidden, afresh:
            await expect(banner(tab)).to_contain_text(EXPIRED if ended else STOPPED)
        # The way out loads the page afresh, with the network there.
        await page.get_by_role("button", name="Log in" if ended else "Start it").tap()
    else:
        await page.reload()
    if ended:
        await log_in(page, "ada")
        if stopped:
            await page.get_by_role("button", name="Launch Server").tap()
    for tab in page, hidden, afresh:
        await is_back(site, tab)


async def test_lab_leads_back_through_another_tab_and_needs_no_reload(site, browser):
    cy, _ = site.hub.add_user("cy", quieten_lab)
    await cy.start()
    async with lab_page(browser, cy) as lab:
        page, home = lab.page, f"{site.hub.public_url}user/cy/"
        warning = lab.sidebar.locator(".ja-strip[data-warning]")

        async def follow(words, way):
            await expect(warning).to_contain_text(f"{words} Keep this tab open")
            await lab.photograph(way.lower().replace(" ", "-"))
            async with page.context.expect_page() as opened:
                # Lab's own dialog may lie over the link.
                await warning.get_by_role("link", name=way).dispatch_event("click")
            return await opened.value

        async def reconnects(tab):
            await tab.wait_for_url(f"{home}lab**", wait_until="commit")
            await tab.close()
            await expect(warning).to_have_count(0)

        await page.goto(f"{home}lab")
        await log_in(page, "cy")
        await page.get_by_role("tab", name="Agents").click()
        await expect(lab.sidebar).to_contain_text("No sessions")
        await page.evaluate("window.unsaved = true")

        await cy.stop()
        await reconnects(await follow(STOPPED, "Start it"))

        site.wire.cut()
        await log_out(page, site.hub)
        site.wire.mend()
        tab = await follow(EXPIRED, "Log in")
        await log_in(tab, "cy")
        await reconnects(tab)
        assert await page.evaluate("window.unsaved")
    await cy.stop()


async def test_the_hubs_login_page_is_not_kept_in_place_of_a_view(site, page):
    await log_out(page, site.hub)
    await site.ada.stop()
    site.wire.uploaded.clear()
    await field(page).tap()
    await until(lambda: b"/Search-" in site.wire.uploaded)
    await site.ada.start()
    await page.goto(site.page_of("ada", "?view=search"))
    await log_in(page, "ada")
    await expect(page.get_by_role("searchbox")).to_be_visible()


async def test_a_tap_after_a_logout_leads_to_the_login_and_its_error_then_clears(site, page):
    site.ada.api("POST", "sessions/plots/messages", {"text": "run: touch late"})
    allow = page.get_by_role("button", name="Allow", exact=True)
    await expect(allow).to_be_enabled()
    await log_out(page, site.hub)
    await allow.tap()
    await expect(page.locator(".ja-card")).to_contain_text("Your login has expired")
    await expect(page.get_by_role("button", name="Log in")).to_be_visible()

    await log_in(await new_tab(page, page.url), "ada")
    await expect(page.get_by_text("Your login has expired")).to_have_count(0)
    await allow.tap()
    await until((site.ada.sandbox.work / "late").exists)


async def test_sockets_close_after_a_logout_and_those_of_other_logins_stay(site, page):
    ada = site.ada
    cookies = await page.context.cookies(ada.url)
    as_browser = {"Cookie": "; ".join(f"{each['name']}={each['value']}" for each in cookies)}
    events, terminal = "api/agents/events", "api/agents/sessions/plots/terminal"
    staying, *ending = [
        await Socket.open(ada.url + route, headers)
        for route, headers in [(events, ada.headers), (events, as_browser), (terminal, as_browser)]
    ]
    logged = len(site.hub.log)
    await log_out(page, site.hub)
    for socket in ending:
        while await socket.receive() is not None:
            pass
        assert socket.connection.close_code == 1008
    # The hub warns of these sockets as they open, and must not do so again at each check.
    warning = f"Skipping XSRF check for insecure request GET /lab/jupyter/user/ada/{terminal}"
    assert warning in site.hub.log[:logged] and warning not in site.hub.log[logged:]
    await expect(banner(page)).to_contain_text(EXPIRED)
    await staying.send({"type": "ping"})
    await staying.next("pong")
    staying.close()


async def test_nothing_that_is_kept_shows_once_the_login_is_known_to_have_ended(site, page):
    address = page.url
    await page.goto("about:blank")
    await log_out(page, site.hub)
    await page.goto(address)
    await expect(page.get_by_label("Username")).to_be_visible()
    site.wire.cut()
    await page.goto(address)
    await expect(page.get_by_text(LOCKED)).to_be_visible()
    assert "Plots" not in await page.content()

    site.wire.mend()
    await page.get_by_role("button", name="Log in").tap()
    await log_in(page, "ada")
    await is_back(site, page)


@pytest.mark.parametrize("next_user", [None, "bob"])
async def test_a_logout_while_the_page_is_closed_locks_what_was_kept(site, page, next_user):
    """The next user opens neither Agents nor Lab."""
    address = page.url
    await page.goto("about:blank")
    await log_out(page, site.hub)
    if next_user:
        await page.goto(f"{site.hub.public_url}hub/home")
        await log_in(page, next_user)
        await page.wait_for_url("**/hub/home")
    site.wire.cut()
    await page.goto(address)
    await expect(page.get_by_text(LOCKED)).to_be_visible()
    assert "Plots" not in await page.content()


async def test_the_list_says_who_is_logged_in_and_logs_them_out(site, page):
    await page.goto(site.page_of("ada"))
    await expect(page.get_by_text("Logged in as ada.")).to_be_visible()
    await page.get_by_role("link", name="Log out").tap()
    await expect(page.get_by_label("Username")).to_be_visible()
    site.wire.cut()
    await page.goto(site.page_of("ada"))
    await expect(page.get_by_text(LOCKED)).to_be_visible()


async def test_a_login_with_no_logout_locks_what_was_kept_and_ends_the_first(site, page):
    """The hub's own login has lapsed, and Ada's login to her server has not."""
    address = page.url
    await page.context.clear_cookies(name="jupyterhub-hub-login")
    await page.evaluate(SET_HIDDEN, True)
    bobs = await new_tab(page, f"{site.hub.public_url}hub/user-redirect/agents/")
    await log_in(bobs, "bob")
    await expect(bobs.get_by_text("No sessions yet.")).to_be_visible()
    site.wire.cut()
    await page.evaluate(SET_HIDDEN, False)
    await expect(page.get_by_text(LOCKED)).to_be_visible()
    assert "Plots" not in await page.content()

    # The hub offers to let an admin in, as himself.
    site.wire.mend()
    await bobs.goto(address)
    await expect(bobs.get_by_role("button", name="Authorize")).to_be_visible()


async def test_the_end_of_the_browsers_process_is_not_taken_for_a_logout(site, page):
    cookies = await page.context.cookies(page.url)
    assert [each["name"] for each in cookies if each["expires"] < 0] == []
    readable = {each["name"] for each in cookies if not each["httpOnly"]}
    assert readable == {"_xsrf", "jupyter-agents-holder", "jupyterhub-session-id"}
    assert [
        (each["path"], each["sameSite"])
        for each in cookies
        if each["name"] == "jupyterhub-session-id"
    ] == [("/lab/jupyter/", "Strict")]


async def test_a_guest_on_the_same_phone_sees_no_drafts_and_is_notified_for_a_day(
    site, page, receiver
):
    ada, address = site.ada, page.url
    await page.goto("about:blank")
    await log_out(page, site.hub)
    await page.goto(address)
    await log_in(page, "bob")
    await page.get_by_role("button", name="Authorize").tap()
    await expect(field(page)).to_have_value("")
    await is_ready_for_offline(page)
    site.wire.cut()
    await page.goto(site.page_of("ada"))
    await expect(page.get_by_text("Not current")).to_be_visible()
    assert DRAFT not in await page.content()

    ada.sandbox.configure(notification_hosts=["127.0.0.1"])
    ada.api("POST", "_/push", receiver.subscription("/ada"))
    cookies = {each["name"]: each["value"] for each in await page.context.cookies(ada.url)}
    subscribing = await page.context.request.post(
        f"{ada.url}api/agents/_/push",
        data=json.dumps(receiver.subscription("/bob")),
        headers={"X-XSRFToken": cookies["_xsrf"]},
    )
    assert subscribing.ok
    date = datetime.fromisoformat
    devices = ada.api("GET", "_/push/devices")
    assert {each["user"]: date(each["lapses"]) - date(each["renewed"]) for each in devices} == {
        "ada": timedelta(days=30),
        "bob": timedelta(days=1),
    }
