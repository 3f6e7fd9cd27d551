"""The pane, against a program that records what it is sent."""

import operator
import re
from functools import partial

import pytest
from playwright.async_api import expect

from tests.support.lab import Probe, lab_page
from tests.support.waiting import until

READ_CLIPBOARD = "navigator.clipboard.readText()"
# The contrast of an element's text with what is behind it, as WCAG counts it.
CONTRAST = """span => {
    const pen = new OffscreenCanvas(1, 1).getContext('2d');
    const paint = colour => {
        pen.fillStyle = colour;
        pen.fillRect(0, 0, 1, 1);
        const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map(c => c / 255)
            .map(c => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4));
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    paint(getComputedStyle(span.closest('.ja-terminal')).backgroundColor);
    const behind = paint(getComputedStyle(span).backgroundColor);
    const text = paint(getComputedStyle(span).color);
    return Math.max(behind, text) / Math.min(behind, text);
}"""


@pytest.fixture
def lab(open_lab):
    return open_lab


async def open_live_probe(lab):
    """Output that comes just after a resize is skipped, so this waits for the next snapshot."""
    probe, pane = await lab.open_probe()
    await probe.print("ready\r\n")
    await pane.shows("ready")
    return probe, pane


async def test_keys_reach_the_program_and_not_lab(lab):
    probe, _ = await lab.open_probe()
    for key in "Escape", "Shift+Tab", "Control+b", "Shift+Enter", "Control+c", "Control+s", "A":
        await lab.page.keyboard.press(key)
    await lab.page.keyboard.insert_text("日本")
    assert await probe.received("日本") == "\x1b\x1b[Z\x02\x1b\r\x03\x13A日本"
    await expect(lab.sidebar).to_be_visible()  # Lab's Ctrl+B would have closed it


async def test_the_keyboard_has_a_way_out(lab):
    await lab.open_probe()
    await lab.page.keyboard.press("Control+Shift+C")
    await expect(lab.page.locator(".jp-ModalCommandPalette")).to_be_visible()
    await lab.page.keyboard.press("Escape")


async def test_ctrl_c_copies_a_selection_once_and_then_interrupts(lab):
    probe, pane = await open_live_probe(lab)
    await probe.print("first needle\r\n")
    await lab.page.mouse.dblclick(*await pane.point_at("needle"))
    await lab.page.keyboard.press("Control+c")
    await until(lambda: lab.page.evaluate(READ_CLIPBOARD), lambda text: text == "needle")
    await lab.page.keyboard.press("Control+c")
    await lab.page.keyboard.press(".")
    assert await probe.received(".") == "\x03."


async def test_pasted_text_cannot_end_its_own_paste(lab):
    probe, pane = await open_live_probe(lab)
    await probe.print("\x1b[?2004hbracketed")
    await pane.shows("bracketed")
    await lab.page.evaluate("navigator.clipboard.writeText('one\\ntwo\\x1b[201~')")
    await lab.page.keyboard.press("Control+v")
    assert await probe.received("\x1b[201~") == "\x1b[200~one\rtwo␛[201~\x1b[201~"


async def test_a_paste_past_the_limit_is_refused_whole(lab):
    probe, pane = await open_live_probe(lab)
    await lab.page.evaluate("navigator.clipboard.writeText('x'.repeat(5e6))")
    await lab.page.keyboard.press("Control+v")
    await expect(pane.node).to_contain_text("more than the 4 MB")
    await pane.node.get_by_role("button", name="Dismiss").click()
    await pane.focus()
    await lab.page.keyboard.press(".")
    assert await probe.received(".") == "."


async def test_a_program_writes_the_clipboard_and_never_reads_it(lab):
    probe, pane = await open_live_probe(lab)
    await probe.print("\x1b]52;c;Y2Fmw6k=\x07\x1b]52;c;?\x07asked\r\n")
    await until(lambda: lab.page.evaluate(READ_CLIPBOARD), lambda text: text == "café")
    await pane.shows("asked")
    await lab.page.keyboard.press(".")
    assert await probe.received(".") == "."


async def test_out_of_focus_a_program_only_offers_its_text(lab):
    probe, pane = await open_live_probe(lab)
    await lab.page.evaluate("navigator.clipboard.writeText('mine')")
    await lab.page.evaluate("document.activeElement.blur()")
    await probe.print("\x1b]52;c;bGF0ZXI=\x07")
    await expect(pane.node).to_contain_text("offers text")
    assert await lab.page.evaluate(READ_CLIPBOARD) == "mine"
    await pane.node.get_by_role("button", name="Copy").click()
    await until(lambda: lab.page.evaluate(READ_CLIPBOARD), lambda text: text == "later")


async def test_find_searches_the_history_and_gives_the_keys_back(lab):
    probe, pane = await open_live_probe(lab)
    keyboard = lab.page.keyboard
    await probe.print("first needle\r\n" + "filler\r\n" * 200 + "second needle")
    await pane.shows("second needle")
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


async def test_dim_and_inverse_text_are_readable_in_the_light_theme(lab):
    """The status screen and Codex use both."""
    probe, pane = await open_live_probe(lab)
    await probe.print("\x1b[2mdim\x1b[m\r\n\x1b[7minverse\x1b[m\r\n")
    for word, least in ("dim", 4.5), ("inverse", 15):
        text = pane.rows.locator("span", has_text=word)
        await until(partial(text.evaluate, CONTRAST), partial(operator.le, least))


async def test_links_open_whole_however_they_were_broken(lab):
    probe, pane = await open_live_probe(lab)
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
            await pane.takes_keys()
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
        await other.turn_dark()
        assert await ask() == "11"

        # The size is with whoever typed last, or took it.
        await lab.page.keyboard.press("a")
        await probe.received("a")
        await until(lambda: probe.session["cols"] == wide)
        await fit.click()
        await until(lambda: probe.session["cols"] < wide)


async def test_a_flood_leaves_the_pane_usable_and_a_hidden_pane_catches_up(lab):
    session_id = lab.server.api("POST", "sessions", {"agent": "shell"})["id"]
    sent, received = [], []
    lab.page.on("websocket", lambda socket: socket.on("framesent", sent.append))
    lab.page.on("websocket", lambda socket: socket.on("framereceived", received.append))
    await lab.load()
    pane = await lab.open(session_id)
    await pane.takes_keys()
    received.clear()
    await pane.type("yes flood; echo\n")
    await pane.shows("flood\nflood")
    # The pane falls behind, says how far it has come, and is given snapshots.
    await until(lambda: sum('"ack"' in str(frame) for frame in sent) > 1)
    await until(lambda: sum('"snapshot"' in str(frame[:30]) for frame in received) > 5)
    await lab.page.keyboard.press("Control+c")
    await lab.page.keyboard.type("echo $((6 * 7))\n")
    await pane.shows("42")

    await lab.run("launcher:create")
    await until(lambda: '{"type":"visible","value":false}' in sent)
    lab.server.api("POST", f"sessions/{session_id}/input", {"data": "seq 5000\r"})
    await lab.tab(session_id).click()
    await pane.shows("4999\n5000")
    await lab.agrees_with_host(pane, session_id)
