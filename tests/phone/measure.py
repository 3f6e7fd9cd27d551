"""The figures in docs/phone.md: pytest -s tests/phone/measure.py"""

from statistics import median

from playwright.async_api import expect

from tests.support.scripted_anthropic import MARKDOWN

RUNS = 5
SLOW_LINK = {
    "offline": False,
    "latency": 150,
    "downloadThroughput": 1_600_000 / 8,
    "uploadThroughput": 750_000 / 8,
}
NOTE_ARRIVALS = """window.arrivals = {};
new MutationObserver(() => {
    for (const part of ['.ja-session', '.ja-card', '.ja-item']) {
        if (document.querySelector(part)) arrivals[part] ??= performance.now();
    }
}).observe(document, {childList: true, subtree: true});"""
FRAME_TIMES = """async () => {
    const frame = document.querySelector('.ja-scroll');
    const times = [];
    for (let before = await new Promise(requestAnimationFrame); times.length < 600; ) {
        frame.scrollTop -= 100;
        const now = await new Promise(requestAnimationFrame);
        times.push(now - before);
        before = now;
    }
    return times.sort((a, b) => a - b);
}"""


async def test_time_to_usable(phone):
    page = phone.page
    session = await phone.start(mode="remote", prompt="run: touch x")
    await phone.session_has(session, status="waiting")
    await page.add_init_script(NOTE_ARRIVALS)
    devtools = await page.context.new_cdp_session(page)
    await devtools.send("Network.enable")
    await devtools.send("Network.emulateNetworkConditions", SLOW_LINK)
    everything = {"origin": phone.home.split("/some")[0], "storageTypes": "all"}
    for path, part in ("", ".ja-session"), (session, ".ja-card"), (session, ".ja-item"):
        times = []
        for _ in range(RUNS):
            await page.goto("about:blank")
            await devtools.send("Storage.clearDataForOrigin", everything)
            await devtools.send("Network.clearBrowserCache")
            await phone.open(path)
            await expect(page.locator(part).first).to_be_attached()
            times.append(await page.evaluate("part => arrivals[part]", part))
        print(f"\n{part} with nothing cached: {median(times):.0f} ms")


async def test_scrolling(phone):
    session = await phone.with_history(
        {"kind": "assistant", "text": MARKDOWN} if n % 2 else {"kind": "user", "text": "And then?"}
        for n in range(10_000)
    )
    await phone.open(session)
    await expect(phone.page.locator(".hljs-keyword").first).to_be_attached()
    times = await phone.page.evaluate(FRAME_TIMES)
    print(
        f"\nFrames: median {times[300]:.0f} ms, 99% {times[594]:.0f} ms, worst {times[-1]:.0f} ms"
    )
