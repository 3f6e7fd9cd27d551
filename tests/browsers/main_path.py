"""The phone page's main path in WebKit and Firefox. Only `make test-browsers` runs this."""

import base64
import json
from pathlib import Path

import pytest

from tests.browsers.drivers import Firefox, WebKit
from tests.browsers.person import TEXTS, Person
from tests.support.waiting import until

PICTURE = Path(__file__).parents[2] / "labextension/src/phone/public/icon-192.png"

ATTACH = """
const bytes = Uint8Array.from(atob(arguments[0]), char => char.charCodeAt(0));
const choice = new DataTransfer();
choice.items.add(new File([bytes], 'plot.png', {type: 'image/png'}));
const picker = document.querySelector('input[type=file]');
picker.files = choice.files;
picker.dispatchEvent(new Event('change', {bubbles: true}));"""


@pytest.mark.parametrize("kind", [WebKit, Firefox])
async def test_the_main_path(kind, sandbox, claude, server):
    browser = kind(sandbox)
    await browser.start()
    person = Person(browser)
    await browser.open(server.page("agents/"))
    await person.taps("New session")
    await person.types("textarea", "say: **May I?** $x^2$ ;; run: touch made ;; then: markdown:")
    await person.taps("Start")
    await person.sees(".ja-card", "touch made", "card")
    await person.taps("Back")
    await person.taps("1 session needs you")
    await person.sees(".ja-inbox-lines math", "x2")
    await person.sees(".ja-inbox-lines", "May I? x2", "inbox")
    await person.taps("Allow")
    await person.sees("main", "Nothing needs you.")
    assert await until((sandbox.work / "made").exists)

    [session] = server.api("GET", "sessions")
    page = f"{server.url}agents/{session['id']}"
    await browser.open(page)
    await person.finds(TEXTS, ".hljs-keyword")
    await person.taps("Show the terminal")
    await person.sees(".xterm-rows", "touch made")
    await person.taps("Show the chat")

    # A photo is sent with no server, and the page is then opened afresh.
    await person.finds("return Boolean(navigator.serviceWorker.controller)")
    server.kill()
    await person.sees(".ja-banner", "Offline")
    picture = base64.b64encode(PICTURE.read_bytes()).decode()
    await browser.run(ATTACH, picture)
    await person.types(".ja-composer textarea", "say: I see it.")
    await person.taps("Send")
    await person.sees(".ja-undelivered", "plot.png")
    await browser.open(f"{server.url}agents/")
    await person.sees(".ja-unsent", "plot.png", "offline")
    server.start()
    await until(lambda: picture in json.dumps(claude.requests[-1]))
    await browser.open(page)
    await person.sees(".ja-item[data-kind=assistant]", "I see it.", "chat")
