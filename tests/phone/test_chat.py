"""Driving the real Claude Code from the phone."""

import base64
import json
import re
import time
from pathlib import Path

from playwright.async_api import expect

from jupyter_agents.model import MAX_ATTACHMENT_BYTES, MAX_MESSAGE_BYTES
from tests.support.waiting import until

PICTURE = Path(__file__).parents[2] / "labextension/src/phone/public/icon-192.png"
FITS = "part => part.scrollWidth <= part.clientWidth && part.scrollHeight <= part.clientHeight"
# The second half of a double tap, on a row that has moved to where the first half was.
TAP_AGAIN = """row => row.dispatchEvent(
    new MouseEvent('click', {bubbles: true, clientX: tap.clientX, clientY: tap.clientY}))"""


async def open_chat(phone, **fields):
    """A headless session, which starts sooner than one with a terminal interface."""
    session = await phone.start(mode="remote", **fields)
    await phone.open(session)
    return session


async def test_a_command_runs_once_it_is_allowed(phone):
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
    await page.clock.set_fixed_time(now := time.time())
    await page.evaluate("addEventListener('click', tap => window.tap = tap, {once: true})")
    await phone.tap("Allow")
    await expect(phone.items("assistant", "Result")).to_have_count(1)
    assert (work / "allowed").exists()

    row = phone.items("tool").locator(".ja-fold-head").first
    for seconds, expanded in (0.3, "false"), (1, "true"):
        await page.clock.set_fixed_time(now + seconds)
        await row.evaluate(TAP_AGAIN)
        await expect(row).to_have_attribute("aria-expanded", expanded)


async def test_deny_focuses_its_reason_and_enter_sends_it(phone, model):
    page, script = phone.page, phone.server.sandbox.work / "fit.py"
    script.write_text("steps = 100\n")
    await open_chat(phone, prompt=f"edit: {script} 100 250")
    await expect(phone.card.locator(".ja-diff-line[data-kind=added]")).to_contain_text("250")
    await phone.tap("Deny")
    await expect(page.get_by_label("Reason")).to_be_focused()
    await page.keyboard.type("Too many steps")
    await phone.review("deny")
    await page.keyboard.press("Enter")
    await until(lambda: "Too many steps" in json.dumps(model.requests[-1]))
    assert script.read_text() == "steps = 100\n"


async def test_a_half_filled_form_outlives_its_view_and_the_page(phone):
    page = phone.page
    await open_chat(phone, prompt="ask:")
    await page.get_by_role("radio", name="Red").tap()
    await page.get_by_label("Your own answer to: Which colour?").fill("Teal")
    await expect(page.get_by_role("radio", name="Red")).not_to_be_checked()
    await expect(phone.button("Answer")).to_be_disabled()
    await page.get_by_role("checkbox", name="PNG").tap()
    await phone.tap("Show the terminal")
    await phone.tap("Show the chat")
    await page.get_by_role("checkbox", name="PDF").tap()
    await page.reload()
    await expect(phone.button("Answer")).to_be_enabled()
    await phone.review("questions")
    await expect(phone.items("user")).to_be_in_viewport(ratio=1)
    await phone.tap("Answer")
    await expect(phone.items("assistant", "Teal")).to_contain_text("PNG, PDF")
    kept = "Object.entries(localStorage).filter(([key]) => key.endsWith('answers'))"
    await until(lambda: page.evaluate(kept), lambda entries: entries == [])


async def test_the_button_says_its_whole_grant_also_with_the_keyboard_up(phone):
    page, twice = phone.page, phone.server.sandbox.work / "twice"
    await page.set_viewport_size({"width": 360, "height": 400})
    command = 'python3 -c \'open("twice", "w")\''
    session = await open_chat(phone, prompt=f"run: {command}")
    button = phone.card.locator(".ja-grant")
    await expect(button).to_be_enabled()
    [request] = await phone.api("GET", f"sessions/{session}/requests")
    await expect(button).to_have_text(f"Allow {request['grant']} for this session".replace("`", ""))
    await phone.review("keyboard")
    for part in button, phone.button("Allow"), phone.button("More below"), phone.field:
        await expect(part).to_be_in_viewport(ratio=1)
    assert await button.evaluate(FITS)

    await button.tap()
    await expect(phone.items("assistant", "Result")).to_have_count(1)
    twice.unlink()
    await phone.send(f"run: {command}")
    await until(twice.exists)


async def test_a_card_says_which_subagent_asks(phone):
    session = await open_chat(phone, prompt="agent: run: touch inner")
    await expect(phone.button("Allow")).to_be_enabled()
    [request] = await phone.api("GET", f"sessions/{session}/requests")
    await expect(phone.card).to_contain_text(f"Asked by the subagent {request['asker']}")
    await phone.review("asker")


async def test_a_long_plan_hides_nothing_and_leaves_the_conversation_readable(phone):
    page = phone.page
    parts = [
        "## Steps",
        "1. Cache the result\\n2. See [the guide](https://example.org/first 'second')",
        f"```sh third\\nls {'-' * 200} fourth\\n```",
        "| a | b |\\n|---|---|\\n| 1 | 2 | fifth |",
        "<!-- sixth -->",
        "[x]: a (seventh)\\n\\n[x]: b (eighth)",
        "Done\u202e",
    ]
    await open_chat(phone, permission_mode="plan", prompt="plan: " + "\\n\\n".join(parts))
    await expect(phone.card.get_by_role("heading", name="Steps")).to_be_visible()
    seen = "first second third fourth fifth sixth seventh eighth U\\+202E".replace(" ", ".*")
    await expect(phone.card).to_contain_text(re.compile(seen, re.DOTALL), use_inner_text=True)
    assert await phone.card.locator("pre, .ja-table").evaluate_all(f"all => all.every({FITS})")
    await expect(phone.button("Approve")).to_be_enabled()
    await phone.review("plan")

    conversation = page.get_by_role("region", name="Conversation")
    assert (await conversation.bounding_box())["height"] > 150
    await phone.tap("Fold the card")
    await expect(phone.button("Approve")).to_have_count(0)
    assert (await conversation.bounding_box())["height"] > 450
    await phone.review("folded")
    await phone.tap("Unfold the card")
    await phone.tap("Approve")
    await expect(page.get_by_label("Permissions")).not_to_have_value("plan")


async def test_a_card_does_not_take_a_tap_that_began_before_it(phone, model):
    page, work = phone.page, phone.server.sandbox.work
    session = await phone.start(prompt="run: touch first ;; then: hold: card ;; run: touch second")
    await phone.open(session)
    await expect(phone.button("Allow")).to_be_enabled()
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


async def test_a_reply_streams_and_can_be_stopped(phone):
    session = await open_chat(phone)
    await phone.send("say: One **two** ;; hold: forever")
    await expect(phone.items("assistant")).to_have_text("One two")
    await phone.tap("Stop")
    await expect(phone.button("Stop")).to_be_hidden()
    await phone.session_has(session, status="idle")


async def test_the_composer_completes_commands_and_files(phone):
    page, results = phone.page, phone.server.sandbox.work / "results"
    results.mkdir()
    (results / "loss curve.csv").touch()
    await open_chat(phone)
    options = page.get_by_role("listbox").get_by_role("option")
    await phone.field.fill("/co")
    await expect(options.filter(has_text="/compact")).to_be_visible()
    await phone.review("commands")
    await options.filter(has_text="/compact").tap()
    await expect(phone.field).to_have_value("/compact ")
    await phone.field.fill("Plot @resu")
    await options.filter(has_text="results/").tap()
    await options.filter(has_text="loss curve").tap()
    await expect(phone.field).to_have_value('Plot @"results/loss curve.csv" ')


async def test_a_message_is_scheduled_edited_and_sent_now(phone, model):
    page = phone.page
    await open_chat(phone)
    await phone.field.fill("say: Later")
    await phone.tap("Send when…")
    await page.get_by_label("How long").fill("soonish")
    await phone.tap("Schedule")
    await expect(page.locator(".ja-send-when .ja-error")).to_be_visible()
    await expect(phone.field).to_have_value("say: Later")
    await phone.review("send-when")
    await page.get_by_label("How long").fill("2h")
    await phone.tap("Schedule")
    await expect(page.locator(".ja-scheduled")).to_contain_text("say: Later")
    await expect(phone.field).to_have_value("")
    await phone.review("scheduled")

    await phone.tap("Edit")
    await page.get_by_label("The scheduled message").fill("say: Sooner")
    await phone.tap("Save")
    await phone.tap("Send now")
    await expect(phone.items("assistant", "Sooner")).to_have_count(1)
    await expect(page.locator(".ja-scheduled")).to_have_count(0)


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

    async def opens_whole():
        """The link moves while the agent draws itself again for the new size."""
        await expect(link).to_be_in_viewport()
        if box := await link.bounding_box():
            await page.touchscreen.tap(box["x"] + 60, box["y"] + box["height"] / 2)
        shown = (await phone.api("GET", f"sessions/{session}/screen"))["text"]
        whole = re.search(r"https://\S+(\n\S+)+", shown)
        return whole and await page.evaluate("window.opened") == whole[0].replace("\n", "")

    await until(opens_whole)
    await page.get_by_label("Type or paste a line").fill("half-a-code" * 9)
    await phone.tap("Enter")
    await expect(page.locator(".xterm-rows")).to_contain_text("look like the full code")


async def test_a_message_that_is_too_long_cannot_be_sent(phone):
    await open_chat(phone)
    await phone.field.fill("x" * (MAX_MESSAGE_BYTES + 1))
    await phone.shows("A message may hold 256 kB at most")
    await expect(phone.button("Send")).to_be_disabled()


async def test_enter_sends_nothing_on_a_phone(phone):
    page = phone.page
    await open_chat(phone)
    await phone.field.fill("say: ")
    # Not even Ctrl+Enter does, while it ends a composition.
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


async def test_a_picture_arrives_and_shows_as_a_thumbnail(phone, model):
    page = phone.page
    await phone.open(await phone.start())
    await phone.field.fill("say: 日本\n")
    huge = phone.server.sandbox.root / "huge.bin"
    huge.write_bytes(bytes(MAX_ATTACHMENT_BYTES + 1))
    await page.locator("input[type=file]").set_input_files([PICTURE, huge])
    await phone.shows("25 MB at most")
    await expect(page.locator(".ja-file [data-icon=check]")).to_be_visible()
    await expect(page.locator(".ja-file img")).to_be_visible()
    await phone.review("composer")
    await page.reload()
    await expect(phone.field).to_have_value("say: 日本\n")
    await expect(page.locator(".ja-file")).to_have_text([PICTURE.name])

    await phone.tap("Send")
    await expect(phone.items("assistant")).to_contain_text("日本")
    await expect(phone.items("user").locator(".ja-bubble")).to_have_text("say: 日本")
    await expect(phone.items("user").get_by_alt_text(PICTURE.name)).to_be_visible()
    await phone.review("thumbnail")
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
