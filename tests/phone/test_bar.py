"""The bar above the chat: switches, settings, background tasks and usage."""

from playwright.async_api import expect

from tests.phone.test_chat import open_chat
from tests.support.waiting import until


async def test_a_switch_waits_for_the_turn_and_can_be_cancelled(phone, model):
    page = phone.page
    session = await open_chat(phone, prompt="say: One ;; hold: half ;; say: , two")
    await expect(phone.items("assistant")).to_have_text("One")
    await page.get_by_label("Runs").select_option("local")
    await phone.shows("The agent gets its terminal interface back when its turn ends.")
    await expect(phone.button("Stop the turn")).to_be_enabled()
    await phone.review("working")
    await phone.tap("Cancel")
    await expect(phone.button("Stop the turn")).to_be_hidden()
    model.release("half")
    await expect(phone.items("assistant")).to_have_text("One, two")
    await phone.session_has(session, status="idle", mode="remote", pending_mode=None)


async def test_a_narrowing_that_waits_says_so_and_can_stop_the_turn(phone, model):
    page = phone.page
    session = await phone.start(permission_mode="acceptEdits", prompt="hold: narrowing")
    await phone.open(session)
    await until(lambda: model.holding("narrowing"))
    await page.get_by_label("Permissions").select_option("plan")
    await phone.shows("to the permissions plan when its turn ends. Until then it has acceptEdits.")
    await expect(page.get_by_label("Permissions")).to_have_value("acceptEdits")
    await phone.tap("Stop the turn")
    await expect(page.get_by_label("Permissions")).to_have_value("plan")
    await expect(phone.button("Stop the turn")).to_be_hidden()


async def test_a_model_that_waits_for_background_work_can_be_cancelled_or_forced(phone):
    page = phone.page
    session = await phone.start(prompt="background: sleep 600")
    await phone.open(session)
    before = await phone.session_has(session, background=1, status="idle")
    await page.get_by_label("Model").select_option("haiku")
    await phone.shows("changes to the model haiku when its background work ends")
    await phone.tap("Cancel")
    await phone.session_has(session, pending_model=None, pending_mode=None, pid=before["pid"])

    await page.get_by_label("Model").select_option("haiku")
    await expect(phone.button("End it and switch")).to_be_enabled()
    await phone.review("pending")
    await phone.tap("End it and switch")
    await expect(page.locator(".ja-setting span", has_text="haiku")).to_be_visible()
    await phone.session_has(session, background=0)


async def test_a_switch_asks_before_it_ends_background_work(phone):
    runs = phone.page.get_by_label("Runs")
    session = await open_chat(phone, prompt="background: sleep 600")
    await phone.session_has(session, background=1)
    await phone.shows("1 running in the background")
    await runs.select_option("local")
    await phone.shows("would end the agent's background work")
    await expect(runs).to_have_value("remote")
    await phone.tap("End it and switch")
    await expect(runs).to_have_value("local")


async def test_turning_approvals_off_asks_first(phone):
    menu = phone.page.get_by_label("Permissions")
    await open_chat(phone)
    await menu.select_option("bypassPermissions")
    await expect(phone.button("Turn approvals off")).to_be_enabled()
    await phone.review("unasked")
    await phone.tap("Cancel")
    await expect(menu).not_to_have_value("bypassPermissions")
    assert b"PATCH" not in phone.wire.uploaded

    await menu.select_option("bypassPermissions")
    await phone.tap("Turn approvals off")
    await until(lambda: b'"permission_mode":"bypassPermissions"' in phone.wire.uploaded)


async def test_a_background_task_is_listed_and_stopped(phone):
    session = await open_chat(phone, prompt="background: sleep 600")
    await expect(phone.page.locator(".ja-task")).to_have_count(1)
    await phone.review("task")
    await phone.page.locator(".ja-task").get_by_role("button").tap()
    await expect(phone.page.locator(".ja-task")).to_have_count(0)
    await phone.session_has(session, background=0)


async def test_usage_is_what_the_agent_reported(phone):
    session = await open_chat(phone, prompt="say: Hello")
    await phone.shows("% of context")
    now = await phone.api("GET", f"sessions/{session}")
    await phone.tap("Find, usage and export")
    await phone.shows(f"{now['tokens']:,} of {now['usage']['context_window']:,} tokens")
    await expect(phone.page.get_by_label("Model")).to_have_value("opus")
    await phone.review("usage")


async def test_a_typed_model_and_an_effort_reach_the_agent(phone, model):
    page = phone.page
    session = await open_chat(phone)
    await expect(page.get_by_label("Model").locator("option", has_text="Default")).to_have_count(1)
    await phone.tap("Find, usage and export")
    await page.get_by_label("Effort").select_option("low")
    await phone.session_has(session, effort="low", status="idle")
    await page.get_by_label("Model").select_option("Type a name…")
    await page.get_by_label("The model’s name").fill("claude-sonnet-4-6")
    await phone.review("model")
    await phone.tap("Use it")
    # The bar is disabled until the change has been made.
    await expect(page.get_by_label("Model", exact=True)).to_be_enabled()
    await phone.send("say: Changed")
    await expect(phone.items("assistant")).to_have_text("Changed")
    assert "claude-sonnet-4-6" in [request["model"] for request in model.requests]


async def test_the_launch_form_has_the_list_that_the_agent_last_gave(phone):
    page = phone.page
    session = await phone.start(mode="remote")
    await phone.session_has(session, status="idle")
    listed = (await phone.api("GET", f"_/sessions/{session}/choices"))["models"]
    titles = [model["title"] for model in listed if not model.get("default")]
    await phone.open()
    for _ in "from the running agent", "from this browser's memory":
        await phone.tap("New session")
        menu = page.get_by_label("Model", exact=True)
        await expect(menu.locator("option")).to_have_text(["Default", *titles, "Type a name…"])
        await phone.api("POST", f"sessions/{session}/stop")
        await phone.open()

    await phone.tap("New session")
    await menu.select_option("Type a name…")
    await expect(page.get_by_label("The model’s name")).to_be_focused()
    await page.get_by_label("The model’s name").fill("claude-sonnet-4-6")
    await phone.review("form-model")
    await phone.tap("Start")
    await expect(phone.field).to_be_visible()
    assert "claude-sonnet-4-6" in [each["model"] for each in await phone.api("GET", "sessions")]
