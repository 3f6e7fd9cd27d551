"""Chromium, through Playwright. Run as a module, it only checks that Chromium starts."""

import asyncio
import shutil
from contextlib import asynccontextmanager

import pytest
import pytest_asyncio
from playwright.async_api import async_playwright, expect

from tests.support.waiting import PATIENCE

expect.set_options(timeout=PATIENCE * 1000)

# The same engine with no windows around it. A page costs a second less than in the whole browser.
SHELL = "chromium-headless-shell"
# jupyter.test is a name for loopback that a page does not take for this computer.
ARGS = ["--disable-gpu", "--host-resolver-rules=MAP jupyter.test 127.0.0.1"]
# A test's page is gone before optimising its code, or collecting its garbage early, would pay.
BRIEF = (
    "--js-flags=--max-lazy --no-opt --no-maglev --single-threaded-gc"
    " --min-semi-space-size=64 --initial-old-space-size=512"
)
# A headless page is never really hidden.
SET_HIDDEN = """value => {
    Object.defineProperty(document, 'hidden', {value, configurable: true});
    document.dispatchEvent(new Event('visibilitychange'));
}"""


@asynccontextmanager
async def chromium(program="chromium", *args):
    """The one on the PATH, or else Playwright's own."""
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(
            channel=program, executable_path=shutil.which(program), args=[*ARGS, *args]
        )
        yield browser
        await browser.close()


def pytest_itemcollected(item):
    """A browser belongs to the event loop that started it, so its tests run on that loop."""
    if pytest_asyncio.is_async_test(item) and {"browser", "whole_browser"} & {*item.fixturenames}:
        item.add_marker(pytest.mark.asyncio(loop_scope="session"), append=False)


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def browser():
    """One Chromium for the whole run. Close the pages and contexts that you open in it.

    An async fixture that uses it must be a `pytest_asyncio.fixture(loop_scope="session")`.
    """
    async with chromium(SHELL, BRIEF) as browser:
        yield browser


@pytest_asyncio.fixture(scope="module", loop_scope="session")
async def whole_browser():
    """Only the whole browser shows notifications and installs apps."""
    async with chromium("chromium", BRIEF) as browser:
        yield browser


async def _starts():
    async with chromium(), chromium(SHELL):
        pass


if __name__ == "__main__":
    asyncio.run(_starts())
