"""A phone's way through a real hub, under a prefix, to a named server of the user a@b.c."""

import asyncio
import os
import signal

import psutil
import pytest_asyncio
from playwright.async_api import expect

from tests.hub.browsing import log_in, new_phone
from tests.support.claude import install_claude
from tests.support.hub import HubUser
from tests.support.routes import guarded_routes
from tests.support.server import fetch
from tests.support.waiting import until
from tests.support.worker import deliver


@pytest_asyncio.fixture(loop_scope="session")
async def page(whole_browser):
    async with new_phone(whole_browser) as page:
        yield page


async def says(page, text):
    await page.get_by_label("Message", exact=True).fill(f"say: {text}")
    await page.get_by_role("button", name="Send", exact=True).tap()
    await expect(page.get_by_text(text, exact=True)).to_be_visible()


async def test_from_a_notification_through_login_stop_and_start(hub, page, receiver):
    hub.add_user("a@b.c", install_claude)
    user = HubUser(hub, "a@b.c", "gpu")
    user.sandbox.configure(**receiver.settings)
    await user.start()
    user.api("POST", "_/push", receiver.subscription())
    start = {"agent": "claude", "title": "Plots", "prompt": "run: touch made ;; then: Made it."}
    session = user.api("POST", "sessions", start)
    [push] = await until(receiver.pushes)
    link = (await until(lambda: receiver.posts["/hook"]))[0].headers["Click"]
    for name in "manifest.webmanifest", "sw.js", "icon-192.png":
        assert fetch("GET", f"{user.url}agents/{name}").status == 200

    await page.goto(link)
    await log_in(page, "a@b.c")
    card = page.locator(".ja-card")
    await expect(card).to_contain_text("touch made")
    assert page.url == f"{user.url}agents/{session['id']}"
    await (allow := card.get_by_role("button", name="Allow", exact=True)).tap()
    await expect(page.get_by_text("Made it.", exact=True)).to_be_visible()
    assert (user.sandbox.work / "made").exists()
    assert await deliver(page, push) == ["Plots needs you"]

    # From here on, each load goes through the service worker.
    await page.context.clear_cookies()
    await page.reload()
    await log_in(page, "a@b.c")
    await says(page, "Logged in again.")

    async def stop_and_start(meanwhile):
        await user.stop()
        await expect(page.get_by_text("Your server has stopped.")).to_be_visible()
        await meanwhile()
        async with page.expect_navigation(url=f"{link}**"):
            await page.get_by_role("button", name="Start it").tap()
        await expect(page.get_by_text("Made it.", exact=True)).to_be_visible()

    async def allow_too_late():
        await allow.tap()
        await expect(card.locator(".ja-error")).to_have_text("Your server has stopped.")

    async def kill_host():
        os.kill(session["host_pid"], signal.SIGKILL)

    # The local spawner leaves the agent running.
    user.api("POST", f"sessions/{session['id']}/messages", {"text": "run: touch late"})
    await expect(card).to_contain_text("touch late")
    await stop_and_start(allow_too_late)
    await allow.tap()
    await until((user.sandbox.work / "late").exists)
    await says(page, "Still here.")
    assert user.api("GET", f"sessions/{session['id']}")["pid"] == session["pid"]

    # A pod takes it along.
    await stop_and_start(kill_host)
    await page.goto(f"{user.url}agents/")
    await page.get_by_role("button", name="Resume").tap()
    await page.locator(".ja-session").get_by_text("Plots").tap()
    await says(page, "Back again.")


async def test_a_second_user_gets_nothing(hub, page):
    owner, _ = hub.add_user("a@b.c")
    other, _ = hub.add_user("other")
    await owner.start()
    owner.api("POST", "sessions", {"agent": "shell", "id": "mine", "title": "Private"})
    before = owner.api("GET", "sessions/mine")
    seen = psutil.Process(before["pid"]).environ()
    assert seen["JUPYTERHUB_USER"] == "a@b.c" and not [name for name in seen if "TOKEN" in name]

    # The link that is the same for everyone starts their own server.
    await page.goto(f"{hub.url}hub/user-redirect/agents/")
    await log_in(page, "other")
    await expect(page.get_by_role("button", name="New session")).to_be_visible()
    assert page.url == f"{other.url}agents/"

    cookies = {cookie["name"]: cookie["value"] for cookie in await page.context.cookies(other.url)}
    as_browser = {
        "Cookie": "; ".join(f"{name}={value}" for name, value in cookies.items()),
        "X-XSRFToken": cookies["_xsrf"],
        "Origin": hub.origin,
    }
    for headers in other.headers, as_browser:
        assert fetch("GET", f"{other.url}api/agents/sessions", headers=headers).json == []
        for route in guarded_routes():
            reply = await asyncio.to_thread(route.call, owner.url, "mine", headers)
            assert reply.status in ((403,) if route.is_api else (302, 403)), route
            assert b"Private" not in reply.body
    assert (await page.goto(f"{owner.url}agents/mine")).status == 403
    after = owner.api("GET", "sessions/mine")
    assert (after["state"], after["pid"]) == ("running", before["pid"])
