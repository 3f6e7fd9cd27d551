"""The one screen of all that needs the person."""

from playwright.async_api import expect

from tests.support.waiting import until

NOTE_BADGE = "navigator.setAppBadge = async count => { window.badge = count; };"
# A second tap, at the moment when the first card has gone and the next has taken its place.
TAP_AGAIN = """() => new MutationObserver((_, observer) => {
    observer.disconnect();
    const buttons = document.querySelectorAll('.ja-card button');
    [...buttons].find(button => button.textContent === 'Allow').click();
    window.tappedAgain = true;
}).observe(document.querySelector('.ja-inbox'), {childList: true})"""
TASKS = {"Fit the model": "fitted", "Clean the data": "cleaned"}


async def start_asking(phone):
    for title, file in TASKS.items():
        prompt = (
            f"say: **The tests** pass at $n^2$, so I will mark it as {file}. ;; run: touch {file}"
        )
        session = await phone.start(title=title, mode="remote", prompt=prompt)
        await phone.session_has(session, status="waiting")


async def test_each_agent_is_unblocked_with_one_tap(phone):
    page = phone.page
    await start_asking(phone)
    await phone.start("command", title="Backup", args=["sh", "-c", r"sleep .5; printf '\a'; cat"])
    await page.add_init_script(NOTE_BADGE)
    await phone.open()
    await expect(phone.button("3 sessions need you")).to_be_visible()
    await page.wait_for_function("() => window.badge === 3")
    await phone.review("needs-you")
    await phone.tap("3 sessions need you")
    await expect(page.get_by_role("article", name="Backup")).to_contain_text("It rang the bell.")
    await expect(page.locator(".ja-inbox-lines [data-kind=assistant]")).to_have_text(
        [f"The tests pass at n2, so I will mark it as {file}." for file in TASKS.values()]
    )
    await phone.review("inbox")

    for title, file in TASKS.items():
        entry = page.get_by_role("article", name=title)
        await entry.get_by_role("button", name="Allow", exact=True).tap()
        await until((phone.server.sandbox.work / file).exists)
        await expect(entry).to_have_count(0)
    await page.wait_for_function("() => badge === 1")
    await phone.tap("Answer there")
    await until(lambda: page.locator(".ja-terminal[data-state=live]").count())
    await phone.tap("Enter")
    await page.go_back()
    await phone.shows("Nothing needs you.")
    await phone.review("inbox-empty")


async def test_a_second_tap_does_not_allow_the_next_card(phone):
    page, work = phone.page, phone.server.sandbox.work
    await start_asking(phone)
    await phone.open()
    await phone.tap("2 sessions need you")
    await expect(phone.button("Allow")).to_have_count(2)
    # The list takes no tap just after its height has changed, and the formulas come last.
    await expect(page.locator(".ja-inbox-lines math")).to_have_count(2)
    await expect(phone.button("Allow").last).to_be_enabled()
    await page.evaluate(TAP_AGAIN)
    await phone.button("Allow").first.tap()
    await page.wait_for_function("() => window.tappedAgain")
    await expect(phone.button("Allow")).to_be_enabled()
    await until((work / "fitted").exists)
    assert not (work / "cleaned").exists()
