"""Sockets that die or should close, and the ways to other pages."""

from contextlib import closing
from pathlib import Path

from playwright.async_api import expect

from tests.phone.wire import Wire
from tests.support.lab import Pane, Probe, lab_page, quieten_lab
from tests.support.waiting import until

QR_READER = Path(__file__).parents[2] / "labextension/node_modules/jsqr/dist/jsQR.js"
SCAN = """async svg => {
    const image = new Image();
    const source = new XMLSerializer().serializeToString(svg);
    image.src = 'data:image/svg+xml,' + encodeURIComponent(source);
    await image.decode();
    const canvas = new OffscreenCanvas(400, 400).getContext('2d');
    canvas.drawImage(image, 0, 0, 400, 400);
    return jsQR(canvas.getImageData(0, 0, 400, 400).data, 400, 400).data;
}"""
# A headless page is never really hidden.
SET_HIDDEN = """value => {
    Object.defineProperty(document, 'hidden', {value, configurable: true});
    document.dispatchEvent(new Event('visibilitychange'));
}"""


async def test_a_cut_or_silent_socket_shows_as_offline_and_comes_back(lab):
    probe = Probe(lab.server)
    with closing(Wire(lab.server.port)) as wire:
        await wire.open()
        await lab.load(origin=f"http://127.0.0.1:{wire.port}")
        pane = await lab.open(probe.id)
        await probe.print("\x1b[?1004hstart\r\n")
        await pane.shows("start")
        for name, fail in ("cut", wire.cut), ("silent", wire.flowing.clear):
            fail()
            await expect(pane.node).to_contain_text("Offline")
            await expect(lab.sidebar).to_contain_text("Offline")
            await lab.photograph("offline")
            await probe.print(f"while {name}\r\n")
            wire.mend()
            await pane.shows(f"while {name}")
            await lab.page.keyboard.press(".")
            # Attaching again typed nothing, not even a report of focus.
            assert await probe.received(".") == "."
        assert await lab.agrees_with_host(pane, probe.id) == "start\nwhile cut\nwhile silent"


async def test_a_hidden_or_unattended_page_closes_its_sockets(lab):
    probe = Probe(lab.server)
    page, sockets = lab.page, []
    page.on("websocket", lambda socket: "/api/agents/" in socket.url and sockets.append(socket))

    def still_open():
        return [socket for socket in sockets if not socket.is_closed()]

    await page.clock.install()
    await lab.load()
    pane = await lab.open(probe.id)
    await pane.is_in("live")
    assert len(still_open()) == 2

    await page.evaluate(SET_HIDDEN, True)
    await page.clock.fast_forward("00:31")
    await until(lambda: not still_open())
    await probe.print("while hidden\r\n")
    await page.evaluate(SET_HIDDEN, False)
    await pane.shows("while hidden")

    await page.clock.fast_forward("10:01")
    await until(lambda: not still_open())
    await expect(pane.node).to_contain_text("Paused")
    await probe.print("while away")
    await page.mouse.move(600, 400)
    await pane.shows("while away")


async def test_open_on_phone_gives_a_code_with_no_token_or_says_why_not(lab):
    server = lab.server
    probe = Probe(server)
    await lab.load()
    await lab.run("jupyter-agents:open-on-phone")
    await expect(lab.dialog).to_contain_text("A phone cannot reach")
    await lab.photograph("phone-localhost")

    origin = f"http://jupyter.test:{server.port}"
    await lab.load(origin=origin)
    await lab.choose(probe.id, "Open on Phone")
    await lab.page.add_script_tag(path=QR_READER)
    scanned = await lab.dialog.get_by_role("img", name="QR code").evaluate(SCAN)
    assert scanned == f"{origin}{server.base_url}agents/{probe.id}"
    await lab.photograph("phone-code")


async def test_the_panel_works_in_notebook_7(browser, sandbox, start_server):
    quieten_lab(sandbox)
    server = start_server("notebook")
    probe = Probe(server)
    async with lab_page(browser, server) as notebook:
        page = notebook.page
        await page.goto(server.page("tree"))
        await page.get_by_role("menuitem", name="View").click()
        await page.get_by_role("menuitem", name="Left Sidebar").click()
        await page.get_by_role("menuitem", name="Show Agents").click()
        await notebook.row(probe.id).locator(".ja-session-title").click()
        pane = Pane(notebook.panel(probe.id, "side"))
        await probe.print("in Notebook")
        await pane.shows("in Notebook")
        await pane.node.click()
        await page.keyboard.press("Control+b")
        assert await probe.received("\x02") == "\x02"
        await notebook.photograph("notebook-7")
