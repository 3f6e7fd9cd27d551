"""Sockets that die or should close, and the ways to other pages."""

import asyncio
import re
from contextlib import closing
from pathlib import Path

import pytest_asyncio
from playwright.async_api import expect

from tests.support.browser import SET_HIDDEN
from tests.support.lab import OPTIONS, Probe, lab_page, quieten_lab
from tests.support.waiting import until
from tests.support.wire import Wire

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


@pytest_asyncio.fixture(loop_scope="session")
async def wire(lab_server):
    with closing(Wire(lab_server.port)) as wire:
        await wire.open()
        yield wire


async def test_a_page_across_a_network_pauses_comes_back_and_has_a_code(browser, lab_server, wire):
    probe = Probe(lab_server)
    origin = f"http://jupyter.test:{wire.port}"
    sockets = []

    def all_are_closed():
        return all(socket.is_closed() for socket in sockets)

    async with lab_page(browser, lab_server) as lab:
        page = lab.page
        page.on("websocket", lambda socket: "/api/agents/" in socket.url and sockets.append(socket))
        await page.clock.install()
        await lab.load(origin=origin)
        # Left unanswered, Lab's own polls never fail, and so open no dialog that takes the focus.
        await page.route(re.compile("/api/(kernel|sessions|terminals)"), lambda route: None)
        pane = await lab.open(probe.id)
        await probe.print("\x1b[?1004hstart\r\n")
        await pane.shows("start")
        assert len(sockets) == 2

        await page.evaluate(SET_HIDDEN, True)
        await page.clock.fast_forward("00:31")
        await until(all_are_closed)
        await probe.print("while hidden\r\n")
        await page.evaluate(SET_HIDDEN, False)
        await pane.shows("while hidden")

        # A page in view stays connected for as long as something works.
        await expect(lab.row(probe.id)).to_have_attribute("data-tone", "idle")
        await page.clock.fast_forward("10:01")
        await until(all_are_closed)
        await expect(pane.node).to_contain_text("Paused")
        await probe.print("while away\r\n")
        await page.mouse.move(600, 400)
        await pane.shows("while away")

        for name, fail in ("cut", wire.cut), ("silent", wire.flowing.clear):
            fail()
            for _ in range(4):
                await page.clock.fast_forward("00:04")
            await expect(pane.node).to_contain_text("Offline")
            await expect(lab.sidebar).to_contain_text("Offline")
            await lab.photograph("offline")
            await probe.print(f"while {name}\r\n")
            wire.mend()
            await pane.shows(f"while {name}")
            await page.keyboard.press(".")
            # Attaching again typed nothing, not even a report of focus.
            assert await probe.received(".") == "."
        screen = await lab.agrees_with_host(pane, probe.id)
        assert screen == "start\nwhile hidden\nwhile away\nwhile cut\nwhile silent"

        # This page is not at localhost, so a phone is given its address, and no token.
        await lab.choose(probe.id, "Open on Phone")
        await page.add_script_tag(path=QR_READER)
        scanned = await lab.dialog.get_by_role("img", name="QR code").evaluate(SCAN)
        assert scanned == f"{origin}{lab_server.base_url}agents/{probe.id}"
        await lab.photograph("phone-code")


async def test_the_panel_works_in_notebook_7(browser, sandbox, start_server):
    quieten_lab(sandbox)
    server = start_server("notebook", OPTIONS)
    probe = Probe(server)
    async with lab_page(browser, server) as notebook:
        pane = await notebook.open_in_notebook_7(probe.id)
        await probe.print("in Notebook")
        await pane.shows("in Notebook")
        await pane.takes_keys()
        await notebook.page.keyboard.press("Control+b")
        assert await probe.received("\x02") == "\x02"
        await notebook.photograph("notebook-7")


async def test_a_terminal_that_loads_slowly_takes_no_keys_from_elsewhere(lab):
    arrives = asyncio.Event()

    async def hold(route):
        script = await route.fetch()
        if "xterm-helper-textarea" in await script.text():
            await arrives.wait()
        await route.fulfill(response=script)

    await lab.load()
    await lab.page.route("**/extensions/jupyter-agents/static/*", hold)
    pane = await lab.open(Probe(lab.server).id)
    await expect(pane.node).to_be_visible()
    await expect(lab.page.locator(".ja-lab-panel:focus-within")).to_be_visible()
    # The palette would not do: any command closes it, and Lab runs one a while after it has loaded.
    await (field := lab.sidebar.get_by_label("Filter the sessions")).click()
    await expect(field).to_be_focused()
    arrives.set()
    await pane.is_in("live")
    await expect(field).to_be_focused()
