"""Chromium, through Playwright. Run as a module, it only checks that Chromium starts."""

import asyncio
import shutil
from contextlib import asynccontextmanager

import pytest
from playwright.async_api import async_playwright, expect

from tests.support.waiting import PATIENCE

expect.set_options(timeout=PATIENCE * 1000)


@asynccontextmanager
async def chromium(*args):
    """The one on the PATH, or else Playwright's own."""
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu", *args]
        )
        yield browser
        await browser.close()


@pytest.fixture
async def browser():
    # A name for loopback that a page does not take for this computer.
    async with chromium("--host-resolver-rules=MAP jupyter.test 127.0.0.1") as browser:
        yield browser


async def _starts():
    async with chromium():
        pass


if __name__ == "__main__":
    asyncio.run(_starts())
