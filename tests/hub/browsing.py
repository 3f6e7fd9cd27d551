"""A person with a phone, at a hub's own pages."""

from contextlib import asynccontextmanager

from tests.phone.phone import PROFILE
from tests.support.hub import PASSWORD
from tests.support.waiting import PATIENCE


@asynccontextmanager
async def new_phone(browser):
    """Gives a blank page. An error in any of our pages fails the test."""
    faults = []
    async with await browser.new_context(**PROFILE, permissions=["notifications"]) as context:
        context.set_default_timeout(PATIENCE * 1000)
        context.on("weberror", lambda fault: faults.append(fault.error.stack))
        yield await context.new_page()
    assert not [fault for fault in faults if "/agents/" in fault]


async def log_in(page, name):
    await page.get_by_label("Username").fill(name)
    await page.get_by_label("Password").fill(PASSWORD)
    await page.get_by_role("button", name="Sign in").click()


async def log_out(page, hub):
    """As in another tab, which shares the page's cookies."""
    assert (await page.context.request.get(f"{hub.url}hub/logout")).ok
