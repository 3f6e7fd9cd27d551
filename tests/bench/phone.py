"""The phone's page in Chromium."""

import asyncio
from statistics import median

from playwright.async_api import expect

from tests.bench.figures import percentile, report
from tests.phone.phone import phone_for
from tests.support.browser import chromium
from tests.support.scripted_anthropic import MARKDOWN

RUNS = 5
SLOW_LINK = {
    "offline": False,
    "latency": 150,
    "downloadThroughput": 1_600_000 / 8,
    "uploadThroughput": 750_000 / 8,
}
PARTS = {"list": ".ja-session", "approval card": ".ja-card", "conversation": ".ja-item"}
NOTE_ARRIVALS = f"""window.arrivals = {{}};
new MutationObserver(() => {{
    for (const part of {list(PARTS.values())}) {{
        if (document.querySelector(part)) arrivals[part] ??= performance.now();
    }}
}}).observe(document, {{childList: true, subtree: true}});"""
FRAME_TIMES = """async () => {
    const frame = document.querySelector('.ja-scroll');
    const times = [];
    for (let before = await new Promise(requestAnimationFrame); times.length < 600; ) {
        frame.scrollTop -= 100;
        const now = await new Promise(requestAnimationFrame);
        times.push(now - before);
        before = now;
    }
    return times;
}"""


async def cold_load(browser, server, path, part):
    """With a new profile: the milliseconds until `part` is in the page, and the kB received."""
    async with phone_for(browser, server) as phone:
        page = phone.page
        await page.add_init_script(NOTE_ARRIVALS)
        devtools = await page.context.new_cdp_session(page)
        await devtools.send("Network.enable")
        await devtools.send("Network.emulateNetworkConditions", SLOW_LINK)
        await asyncio.sleep(2)  # Chromium is still busy with its new window.
        await phone.open(path)
        await expect(page.locator(part).first).to_be_attached()
        await page.wait_for_function("() => navigator.serviceWorker.controller")
        return await page.evaluate("part => arrivals[part]", part), phone.wire.downloaded / 1000


async def first_load(browser, server):
    async with phone_for(browser, server) as phone:
        session = await phone.start(mode="remote", prompt="run: touch x")
        await phone.session_has(session, status="waiting")
    for name, part in PARTS.items():
        path = "" if name == "list" else session
        runs = [await cold_load(browser, server, path, part) for _ in range(RUNS)]
        times, sizes = zip(*runs, strict=True)
        report(f"first load, {name}", median_ms=median(times), worst_ms=max(times), kB=max(sizes))


async def scrolling(browser, server):
    turn = {"kind": "user", "text": "And then?"}, {"kind": "assistant", "text": MARKDOWN}
    async with phone_for(browser, server) as phone:
        session = await phone.with_history(turn * 5000)
        await phone.page.add_init_script(NOTE_ARRIVALS)
        await phone.open(session)
        await expect(phone.page.locator(".hljs-keyword").first).to_be_attached()
        report("10,000 items", open_ms=await phone.page.evaluate("arrivals['.ja-item']"))
        times = await phone.page.evaluate(FRAME_TIMES)
    report("frames, ms", median=median(times), p99=percentile(times, 99), worst=max(times))


async def page(server):
    async with chromium() as browser:
        await first_load(browser, server)
        await scrolling(browser, server)
