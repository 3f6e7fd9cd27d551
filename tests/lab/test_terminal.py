"""The pane, against a program that records what it is sent."""

import re

from playwright.async_api import expect

from tests.support.lab import Probe, lab_page
from tests.support.waiting import until

READ_CLIPBOARD = "navigator.clipboard.readText()"


async def probe_in_pane(lab):
    await lab.load()
    return await lab.open_probe()


async def test_keys_clipboard_and_find(lab):
    probe, pane = await probe_in_pane(lab)
    page, keyboard = lab.page, lab.page.keyboard

    for key in "Escape", "Shift+Tab", "Control+b", "Shift+Enter", "Control+c", "Control+s", "A":
        await keyboard.press(key)
    await keyboard.insert_text("日本")
    assert await probe.received("日本") == "\x1b\x1b[Z\x02\x1b\r\x03\x13A日本"
    await expect(lab.sidebar).to_be_visible()  # Lab's Ctrl+B would have closed it

    # Ctrl+C copies a selection, once.
    await probe.print("\x1b[?2004hfirst needle\r\n")
    await page.mouse.dblclick(*await pane.point_at("needle"))
    await keyboard.press("Control+c")
    assert await page.evaluate(READ_CLIPBOARD) == "needle"
    await keyboard.press("Control+c")
    await page.evaluate("navigator.clipboard.writeText('one\\ntwo\\x1b[201~')")
    await keyboard.press("Control+v")
    assert await probe.received("\x1b[201~") == "\x03\x1b[200~one\rtwo␛[201~\x1b[201~"

    await page.evaluate("navigator.clipboard.writeText('x'.repeat(5e6))")
    await keyboard.press("Control+v")
    await expect(pane.node).to_contain_text("more than the 4 MB")
    await pane.node.get_by_role("button", name="Dismiss").click()
    await pane.focus()

    # OSC 52 writes, and never reads. Out of focus, it only offers.
    await probe.print("\x1b]52;c;Y2Fmw6k=\x07\x1b]52;c;?\x07asked\r\n")
    await until(lambda: page.evaluate(READ_CLIPBOARD), lambda text: text == "café")
    await pane.shows("asked")
    await keyboard.press(".")
    assert await probe.received(".") == "."
    await page.evaluate("document.activeElement.blur()")
    await probe.print("\x1b]52;c;bGF0ZXI=\x07")
    await expect(pane.node).to_contain_text("offers text")
    assert await page.evaluate(READ_CLIPBOARD) == "café"
    await pane.node.get_by_role("button", name="Copy").click()
    await until(lambda: page.evaluate(READ_CLIPBOARD), lambda text: text == "later")

    await probe.print("filler\r\n" * 200 + "second needle")
    await pane.shows("second needle")
    await pane.focus()
    await keyboard.press("Control+f")
    await pane.node.get_by_label("Find in terminal").fill("needle")
    await expect(pane.node.locator("output")).to_have_text("1/2")
    await pane.shows("first needle")
    await lab.photograph("find")
    await keyboard.press("Enter")
    await pane.shows("second needle")
    await keyboard.press("Escape")
    await keyboard.press("!")
    assert await probe.received("!") == "!"

    # The keyboard's way out.
    await keyboard.press("Control+Shift+C")
    await expect(page.locator(".jp-ModalCommandPalette")).to_be_visible()


async def test_links_open_whole_however_they_were_broken(lab):
    probe, pane = await probe_in_pane(lab)
    cols = probe.session["cols"]
    await lab.page.evaluate("window.open = url => void (window.opened = url)")

    def address(mark):
        return f"https://login.invalid/?state={'x' * 2 * cols}&end={mark}"

    soft, hard = address("soft"), address("hard")
    by_the_agent = "\r\n".join(f" {row}" for row in re.findall(f".{{1,{cols - 2}}}", hard))
    await probe.print(
        f"日本 {soft}.\r\n\r\n{by_the_agent}\r\nNext line\r\n(https://a.invalid/bracketed)\r\n"
        "\x1b]8;;https://b.invalid/\x07named\x1b]8;;\x07 "
        "\x1b]8;;javascript:alert(1)\x07script\x1b]8;;\x07"
    )
    for text, url in {
        "soft": soft,
        "hard": hard,
        "bracketed": "https://a.invalid/bracketed",
        "named": "https://b.invalid/",
    }.items():
        point = await pane.point_at(text)
        await lab.page.mouse.move(*point)
        await expect(pane.node.locator(".ja-terminal-screen")).to_have_attribute("title", url)
        await lab.page.mouse.click(*point)
        assert await lab.page.evaluate("opened") == url
    await lab.page.mouse.click(*await pane.point_at("script"))
    assert await lab.page.evaluate("opened") == "https://b.invalid/"


async def test_one_reply_to_a_query_and_one_size_however_many_panes(lab, browser):
    probe = Probe(lab.server)
    panes = []

    async def ask():
        mark = f"round {len(panes)}"
        await probe.print(f"\x1b[H\x1b[c\x1b[6n\x1b]11;?\x1b\\{mark}")
        # Whatever a pane answered would go ahead of a key that is pressed in it afterwards.
        for pane in panes:
            await pane.shows(mark)
            await pane.node.page.keyboard.press(".")
        await until(lambda: mark in lab.server.api("GET", f"sessions/{probe.id}/screen")["text"])
        keys = await probe.received("." * len(panes) or "\x1b\\")
        replies = r"\x1b\[\?[\d;]+c\x1b\[1;1R\x1b]11;rgb:(..).*?\x1b\\"
        # A pane that opens takes the focus, which the program asked to hear of.
        found = re.fullmatch(rf"(?:\x1b\[I)?{replies}\.{{{len(panes)}}}", keys)
        assert found, keys
        return found[1]

    await probe.print("\x1b[?1004h")
    await ask()
    await lab.load()
    panes.append(await lab.open(probe.id))
    await until(lambda: probe.session["rows"] != 32)
    assert await ask() == "ff"
    wide = probe.session["cols"]

    async with lab_page(browser, lab.server) as other:
        await other.page.set_viewport_size({"width": 800, "height": 600})
        await other.load()
        panes.append(await other.open(probe.id))
        fit = panes[1].node.get_by_role("button", name="Fit to this pane")
        await expect(fit).to_be_attached()
        assert probe.session["cols"] == wide
        await other.run("apputils:change-theme", theme="JupyterLab Dark")
        await expect(other.page.locator("body[data-jp-theme-light=false]")).to_be_attached()
        await expect(other.page.locator("#jupyterlab-splash")).to_have_count(0)
        assert await ask() == "11"

        # The size is with whoever typed last, or took it.
        await lab.page.keyboard.press("a")
        await probe.received("a")
        await until(lambda: probe.session["cols"] == wide)
        await fit.click()
        await until(lambda: probe.session["cols"] < wide)
        await other.run("apputils:change-theme", theme="JupyterLab Light")
        await expect(other.page.locator("body[data-jp-theme-light=true]")).to_be_attached()


async def test_a_flood_leaves_the_pane_usable_and_a_hidden_pane_catches_up(lab):
    session_id = lab.server.api("POST", "sessions", {"agent": "shell"})["id"]
    sent = []
    lab.page.on("websocket", lambda socket: socket.on("framesent", sent.append))
    await lab.load()
    pane = await lab.open(session_id)
    await pane.is_in("live")
    await lab.page.keyboard.type("yes flood; echo\n")
    await pane.shows("flood\nflood")
    await until(lambda: sum('"ack"' in str(frame) for frame in sent) > 5)
    await lab.page.keyboard.press("Control+c")
    await lab.page.keyboard.type("echo $((6 * 7))\n")
    await pane.shows("42")

    await lab.run("launcher:create")
    await until(lambda: '{"type":"visible","value":false}' in sent)
    lab.server.api("POST", f"sessions/{session_id}/input", {"data": "seq 5000\r"})
    await lab.tab(session_id).click()
    await pane.shows("4999\n5000")
    await lab.agrees_with_host(pane, session_id)
