"""A phone, and what the person who holds it does."""

import asyncio
import os
from contextlib import asynccontextmanager, closing
from pathlib import Path

from playwright.async_api import expect

from tests.support.transcripts import start_with_history
from tests.support.waiting import PATIENCE, until
from tests.support.wire import Wire

AXE = Path(__file__).parents[2] / "labextension/node_modules/axe-core/axe.min.js"
PROFILE = {
    "viewport": {"width": 360, "height": 740},
    "device_scale_factor": 2,
    "is_mobile": True,
    "has_touch": True,
}
_FINDINGS = """async only => (await axe.run({resultTypes: ['violations'], ...only})).violations
    .filter(finding => ['serious', 'critical'].includes(finding.impact))
    .flatMap(finding => finding.nodes.map(node => `${node.html}: ${node.failureSummary}`))"""
# Or axe may measure a button's contrast while it fades in.
_NO_TRANSITIONS = """() => {
    const sheet = new CSSStyleSheet();
    sheet.replaceSync('* { transition: none !important }');
    document.adoptedStyleSheets.push(sheet);
}"""
_FRAMES = "html, body, main, .ja-chat, .ja-scroll, .ja-page, .ja-card-body"
_TOO_WIDE = """frames => frames
    .filter(frame => frame.scrollWidth > Math.min(frame.clientWidth, 360))
    .map(frame => frame.className || frame.tagName)"""


class Phone:
    def __init__(self, page, server, wire):
        self.page = page
        self.server = server
        self.wire = wire
        self.home = f"http://127.0.0.1:{wire.port}{server.base_url}agents/"
        self.card = page.locator(".ja-card")
        self.field = page.get_by_label("Message", exact=True)

    async def api(self, method, route, body=None):
        # In a thread, since the wire needs the loop.
        return await asyncio.to_thread(self.server.api, method, route, body)

    async def start(self, agent="claude", **fields):
        return (await self.api("POST", "sessions", {"agent": agent, **fields}))["id"]

    async def session_has(self, session, **fields):
        return await until(
            lambda: self.api("GET", f"sessions/{session}"),
            lambda found: fields.items() <= found.items(),
        )

    async def with_history(self, items):
        return await asyncio.to_thread(start_with_history, self.server, items)

    async def open(self, path=""):
        await self.page.goto(f"{self.home}{path}?token={self.server.token}")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    async def tap(self, name):
        await self.button(name).tap()

    async def send(self, text):
        await self.field.fill(text)
        await self.tap("Send")

    def items(self, kind, text=None):
        return self.page.locator(f".ja-item[data-kind={kind}]", has_text=text)

    async def shows(self, text):
        await expect(self.page.get_by_text(text).first).to_be_visible()

    async def review(self, name):
        """Check the screen in both themes. With SCREENSHOTS=FOLDER, keep pictures of it."""
        if not await self.page.evaluate("'axe' in window"):
            await self.page.evaluate(AXE.read_text())
            await self.page.evaluate(_NO_TRANSITIONS)
        for scheme, only in ("dark", {"runOnly": "color-contrast"}), ("light", {}):
            await self.page.emulate_media(color_scheme=scheme)
            if folder := os.environ.get("SCREENSHOTS"):
                await self.page.screenshot(
                    path=f"{folder}/{name}-{scheme}.png", animations="disabled"
                )
            findings = await self.page.evaluate(_FINDINGS, only)
            assert not findings, findings
        too_wide = await self.page.locator(_FRAMES).evaluate_all(_TOO_WIDE)
        assert not too_wide, too_wide


@asynccontextmanager
async def phone_for(browser, server):
    """A phone that is yet to open the page. An error or a breach of policy in it fails the test."""
    with closing(Wire(server.port)) as wire:
        await wire.open()
        context = await browser.new_context(**PROFILE)
        context.set_default_timeout(PATIENCE * 1000)
        page = await context.new_page()
        faults = []
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        yield Phone(page, server, wire)
        await context.close()
    assert not faults, faults
