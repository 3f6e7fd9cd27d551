"""A person at any of the browsers."""

import os
from contextlib import suppress
from pathlib import Path

from tests.browsers.drivers import DriverError
from tests.support.waiting import until

# WebKit's driver often hangs in a real click, so the person's part is played by scripts.
TAP = """
const button = [...document.querySelectorAll('button, input[type=submit]')].find(each =>
    [each.ariaLabel, each.textContent.trim(), each.value].includes(arguments[0]));
const ready = button && !button.matches(':disabled') && !button.closest('[aria-disabled=true]');
if (ready) button.click();
return Boolean(ready);"""
TYPE = """
const field = document.querySelector(arguments[0]);
if (!field || field.matches(':disabled')) return false;
field.value = arguments[1];
return field.dispatchEvent(new Event('input', {bubbles: true}));"""
TEXTS = "return [...document.querySelectorAll(arguments[0])].map(node => node.textContent).join()"
TOO_WIDE = "return document.documentElement.scrollWidth > innerWidth"


class Person:
    def __init__(self, browser):
        self.browser = browser

    async def finds(self, script, *args, accept=bool):
        """Run `script` until its value will do, in whichever page has come by then."""

        async def probe():
            with suppress(DriverError):
                return await self.browser.run(script, *args)

        return await until(probe, lambda value: value is not None and accept(value))

    async def taps(self, name):
        await self.finds(TAP, name)

    async def types(self, selector, text):
        await self.finds(TYPE, selector, text)

    async def sees(self, selector, text, picture=None):
        await self.finds(TEXTS, selector, accept=lambda shown: text in shown)
        assert not await self.browser.run(TOO_WIDE)
        if picture and (folder := os.environ.get("SCREENSHOTS")):
            name = f"{type(self.browser).__name__.lower()}-{picture}.png"
            Path(folder, name).write_bytes(await self.browser.screenshot())
