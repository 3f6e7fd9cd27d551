"""Driving the real Claude Code from the phone."""

import base64
import json
import re
from pathlib import Path

from playwright.async_api import expect

from jupyter_agents.model import MAX_ATTACHMENT_BYTES, MAX_MESSAGE_BYTES
from tests.support.waiting import until

PICTURE = Path(__file__).parents[2] / "labextension/src/phone/public/icon-192.png"


async def test_approvals_and_questions(phone, model):
    page, work = phone.page, phone.server.sandbox.work
    await phone.open()
    await phone.tap("New session")
    await page.get_by_label("Agent", exact=True).select_option("claude")
    await page.get_by_label("First message").fill("run: touch allowed")
    await phone.review("new")
    await phone.tap("Start")

    await expect(phone.card.locator(".ja-command")).to_have_text("touch allowed")
    await expect(phone.button("Allow")).to_be_enabled()
    await phone.review("command")
    await expect(phone.card).to_contain_text("description: Run the command")
    assert not (work / "allowed").exists()
    await phone.tap("Allow")
    await expect(phone.items("assistant", "Result")).to_have_count(1)
    assert (work / "allowed").exists()

    (work / "fit.py").write_text("steps = 100\n")
    await phone.send(f"edit: {work}/fit.py 100 250")
    await expect(phone.card.locator(".ja-diff-line[data-kind=added]")).to_contain_text("250")
    await phone.tap("Deny")
    await page.get_by_label("Reason").fill("Too many steps")
    await phone.review("deny")
    await expect(phone.button("Go to the latest message")).to_be_hidden()
    await phone.tap("Deny")
    await until(lambda: "Too many steps" in json.dumps(model.requests[-1]))
    assert (work / "fit.py").read_text() == "steps = 100\n"

    await phone.send("ask:")
    await page.get_by_role("radio", name="Red").tap()
    await page.get_by_label("Your own answer to: Which colour?").fill("Teal")
    await expect(page.get_by_role("radio", name="Red")).not_to_be_checked()
    await expect(phone.button("Answer")).to_be_disabled()
    for name in "PNG", "PDF":
        await page.get_by_role("checkbox", name=name).tap()
    await phone.review("questions")
    await phone.tap("Answer")
    await expect(phone.items("assistant", "Teal")).to_contain_text("PNG, PDF")

    # With the keyboard up, a card that does not fit says so, and leaves its buttons in view.
    await page.set_viewport_size({"width": 360, "height": 400})
    await phone.send("run: touch twice")
    await expect(phone.button("More below")).to_be_in_viewport()
    await expect(phone.button("Allow")).to_be_enabled()
    await phone.review("keyboard")
    for part in phone.button("Allow"), phone.field:
        await expect(part).to_be_in_viewport(ratio=1)
    await phone.tap("Allow for session")
    await until((work / "twice").exists)
    (work / "twice").unlink()
    await phone.send("run: touch twice")
    await until((work / "twice").exists)


async def test_a_card_does_not_take_a_tap_that_began_before_it(phone, model):
    page, work = phone.page, phone.server.sandbox.work
    session = await phone.start(prompt="run: touch first ;; then: hold: card ;; run: touch second")
    await phone.open(session)
    box = await phone.button("Allow").bounding_box()
    finger = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
    await phone.tap("Allow")
    await expect(phone.card).to_have_count(0)

    # The page's clock is ours, so that the card is still new however slow the machine is.
    await page.clock.install()
    await page.clock.pause_at(await page.evaluate("Date.now() / 1000 + 60"))
    model.release("card")
    await expect(phone.card).to_contain_text("touch second")
    await page.touchscreen.tap(**finger)
    await page.mouse.move(finger["x"], box["y"] - 300)
    await page.mouse.down()
    await page.clock.run_for(2000)
    await expect(phone.button("Allow")).to_be_disabled()
    await page.mouse.up()
    await page.clock.resume()

    await expect(phone.button("Allow")).to_be_enabled()
    assert phone.wire.uploaded.count(b'"decision"') == 1
    await page.touchscreen.tap(**finger)
    await until((work / "second").exists)


async def test_streaming_stop_settings_and_control(phone, model):
    page = phone.page
    session = await phone.start(mode="remote")
    await phone.open(session)
    await phone.send("say: One **two** ;; hold: half ;; say: , three")
    await expect(phone.items("assistant")).to_have_text("One two")
    await page.get_by_label("Control").select_option("Terminal")
    await phone.shows("The terminal takes control when the agent’s turn ends.")
    await phone.review("working")
    await phone.tap("Cancel")
    await expect(page.get_by_text("takes control")).to_be_hidden()
    model.release("half")
    await expect(phone.items("assistant")).to_have_text("One two, three")

    await phone.send("say: Never ;; hold: forever")
    await expect(phone.items("assistant", "Never")).to_be_visible()
    await phone.tap("Stop")
    await expect(phone.button("Stop")).to_be_hidden()
    await phone.session_has(session, status="idle")

    await page.get_by_label("Model").select_option("haiku")
    await expect(page.locator(".ja-setting span", has_text="haiku")).to_be_visible()
    await page.get_by_label("Permissions").select_option("plan")
    unseen = "[x]: a (drop it)\\n\\n[x]: b (twice)\\n\\nDone\u202e&#x200b;"
    await phone.send(f"plan: ## Steps\\n\\n1. Cache the result\\n2. Add a test\\n\\n{unseen}")
    await expect(phone.card).to_contain_text(re.compile(r"drop it.*twice.*U\+202E.*U\+200B"))
    await expect(phone.card.get_by_role("heading", name="Steps")).to_be_visible()
    await expect(phone.button("Approve")).to_be_enabled()
    await phone.review("plan")
    await phone.tap("Approve")
    await expect(page.get_by_label("Permissions")).not_to_have_value("plan")

    await phone.send("background: sleep 600")
    await phone.shows("1 running in the background")
    await page.get_by_label("Control").select_option("Terminal")
    await phone.shows("would end the agent's background work")
    await expect(page.get_by_label("Control")).to_have_value("Chat")
    await phone.tap("Switch anyway")
    await expect(page.get_by_label("Control")).to_have_value("Terminal")


async def test_a_dialog_of_the_agents_own_is_answered_in_its_terminal(phone, model):
    page = phone.page
    untrusted = phone.server.sandbox.home / "untrusted"
    untrusted.mkdir()
    session = await phone.start(cwd=str(untrusted), env={"BROWSER": "true"})
    await phone.open(session)
    await expect(page.locator(".ja-dialog .xterm-rows")).to_contain_text("trust")

    await phone.send("say: Mistake")
    await expect(page.locator(".ja-undelivered")).to_contain_text("Held")
    await phone.review("dialog")
    await phone.tap("Edit")
    await expect(phone.field).to_have_value("say: Mistake")
    await phone.send("say: Trusted")

    await phone.tap("Down")
    await expect(page.locator(".xterm-rows > div", has_text="❯")).to_contain_text("Yes")
    await phone.tap("Enter")
    await expect(phone.items("assistant")).to_have_text("Trusted")
    await expect(page.locator(".ja-dialog, .ja-undelivered")).to_have_count(0)
    assert model.heard() == ["say: Trusted"]

    # The login, as far as it goes with no network: its link opens whole, and a code gets in.
    await phone.send("/login")
    screen = page.locator(".ja-dialog .xterm-rows")
    await expect(screen.get_by_text("Select login method")).to_be_in_viewport()
    await phone.review("picker")
    await phone.tap("Fit to my screen")
    await phone.tap("Enter")
    await expect(screen).to_contain_text("Paste code here")
    await page.evaluate("() => { window.open = address => { window.opened = address; }; }")
    await phone.tap("Enlarge")
    await expect(page.locator(".ja-dialog")).to_have_count(0)
    await phone.tap("Fit to my screen")
    await phone.review("login")
    link = page.locator(".xterm-rows > div", has_text="https://")
    await expect(link).to_be_in_viewport()
    box = await link.bounding_box()
    await page.touchscreen.tap(box["x"] + 60, box["y"] + box["height"] / 2)
    opened = await until(lambda: page.evaluate("window.opened"))
    shown = (await phone.api("GET", f"sessions/{session}/screen"))["text"]
    assert opened == re.search(r"https://\S+(\n\S+)+", shown)[0].replace("\n", "")
    await page.get_by_label("Type or paste a line").fill("half-a-code" * 9)
    await phone.tap("Enter")
    await expect(page.locator(".xterm-rows")).to_contain_text("look like the full code")


async def test_the_composer(phone, model):
    page = phone.page
    session = await phone.start()
    await phone.open(session)

    await phone.field.fill("x" * (MAX_MESSAGE_BYTES + 1))
    await phone.shows("A message may hold 256 kB at most")
    await expect(phone.button("Send")).to_be_disabled()

    # The Enter that ends a composition sends nothing, and on a phone no plain Enter does.
    await phone.field.fill("say: ")
    devtools = await page.context.new_cdp_session(page)
    await devtools.send(
        "Input.imeSetComposition", {"text": "にほん", "selectionStart": 3, "selectionEnd": 3}
    )
    await devtools.send(
        "Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "modifiers": 2}
    )
    await devtools.send("Input.insertText", {"text": "日本"})
    await page.keyboard.press("Enter")
    await expect(phone.field).to_have_value("say: 日本\n")

    huge = phone.server.sandbox.root / "huge.bin"
    huge.write_bytes(bytes(MAX_ATTACHMENT_BYTES + 1))
    phone.wire.flowing.clear()
    await page.locator("input[type=file]").set_input_files([PICTURE, huge])
    await phone.shows("25 MB at most")
    # A terminal that is not connected yet takes no line, and the upload outlasts the visit.
    await phone.tap("Show the terminal")
    line = page.get_by_label("Type or paste a line")
    await line.fill("Too early")
    await line.press("Enter")
    await expect(line).to_have_value("Too early")
    await phone.tap("Show the chat")
    await expect(page.get_by_role("progressbar")).to_have_count(1)
    phone.wire.cut()
    await phone.shows("cannot be reached")
    phone.wire.mend()
    await phone.tap("Try again")
    await expect(page.locator(".ja-file [data-icon=check]")).to_be_visible()
    await expect(phone.button("Send")).to_be_disabled()
    await phone.review("composer")
    await page.reload()
    await expect(phone.field).to_have_value("say: 日本\n")
    await expect(page.locator(".ja-file")).to_have_text([PICTURE.name])

    await phone.tap("Send")
    await expect(phone.items("assistant")).to_contain_text("日本")
    await expect(phone.items("user")).to_have_text(f"say: 日本 📎 {PICTURE.name}")
    await expect(phone.field).to_have_value("")
    assert base64.b64encode(PICTURE.read_bytes()).decode() in json.dumps(model.requests[-1])


async def test_nothing_is_lost_or_doubled_by_a_dead_network(phone, model):
    page, wire = phone.page, phone.wire
    session = await phone.start(mode="remote")
    await phone.open(session)
    await page.wait_for_function("() => navigator.serviceWorker.controller")

    # The server takes the message, but the phone never hears so.
    wire.cut_after = b"say: One"
    await phone.send("say: One ;; hold: asleep ;; say: , two")
    await phone.shows("Offline")
    await phone.send("say: Three")
    await phone.field.fill("A draft")
    await until(lambda: model.holding("asleep"))

    await page.reload()
    await expect(phone.field).to_have_value("A draft")
    await expect(page.locator(".ja-undelivered", has_text="Waiting to send")).to_have_count(2)
    await phone.shows("Offline")
    await phone.review("offline")
    model.release("asleep")
    await phone.session_has(session, last_line="One, two", status="idle")

    wire.mend()
    await expect(page.locator(".ja-item")).to_have_text(
        ["say: One ;; hold: asleep ;; say: , two", "One, two", "say: Three", "Three"]
    )
    assert wire.uploaded.count(b"say: One") == 2
    assert model.heard() == ["say: One ;; hold: asleep ;; say: , two", "say: Three"]

    # A message that the server refuses stays, with the reason, until the person decides.
    wire.cut()
    await phone.send("say: Four")
    await phone.api("POST", f"sessions/{session}/stop")
    wire.mend()
    await expect(page.locator(".ja-undelivered")).to_contain_text("Resume it first")
    await phone.review("refused")
    await phone.tap("Resume")
    await expect(phone.field).to_be_visible()
    await phone.tap("Try again")
    await expect(phone.items("assistant", "Four")).to_have_count(1)
    await expect(page.locator(".ja-undelivered")).to_have_count(0)

    # Nothing passes to a new session of the same id, though the page never heard of the deletion.
    wire.cut()
    await phone.send("say: Stale")
    await phone.field.fill("A stale draft")
    await phone.api("DELETE", f"sessions/{session}")
    await phone.start(id=session, mode="remote", prompt="say: Anew")
    await phone.session_has(session, last_line="Anew", status="idle")
    wire.mend()
    await expect(page.locator(".ja-item")).to_have_text(["say: Anew", "Anew"])
    await expect(phone.field).to_have_value("")
    assert b"say: Stale" not in wire.uploaded

    await phone.field.fill("A stale draft")
    await phone.api("DELETE", f"sessions/{session}")
    await until(lambda: page.evaluate("JSON.stringify(localStorage)"), lambda s: "stale" not in s)
