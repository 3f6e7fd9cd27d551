"""What the chat meets only in Lab: a keyboard, React, hidden tabs. tests/phone has the rest."""

import json
import re

import pytest
from playwright.async_api import expect

from tests.support.lab import write_notebook
from tests.support.transcripts import SCROLL, TOP_ROW, start_with_history
from tests.support.waiting import until

A_FILE = """() => {
    const data = new DataTransfer();
    data.items.add(new File(['Dropped words'], 'notes.txt'));
    return data;
}"""


@pytest.fixture
def lab(open_lab):
    return open_lab


async def open_chat(lab, history=()):
    session = start_with_history(lab.server, history)
    lab.server.api("POST", f"sessions/{session}/resume")
    panel = await lab.open_chat(session)
    return session, panel, panel.get_by_label("Message", exact=True)


async def test_a_dropped_file_and_two_lines_are_sent_with_enter(lab):
    page = lab.page
    _, panel, field = await open_chat(lab)
    dropped = await page.evaluate_handle(A_FILE)
    await field.dispatch_event("drop", {"dataTransfer": dropped})
    await expect(panel.locator(".ja-file:has([data-icon=check])")).to_have_text("notes.txt")
    await field.fill(r"markdown: ;; say: \n\n$$E = \sum_i x_i^2$$ ;; todo: Load, Plot")
    await field.press("Shift+Enter")
    await page.keyboard.type("then: run: touch a")
    await expect(field).to_have_value(re.compile("Plot\nthen: run: touch a$"))
    await field.press("Enter")
    await expect(field).to_have_value("")
    await expect(panel.get_by_role("button", name="Allow", exact=True)).to_be_enabled()
    await expect(panel.locator(".ja-todos")).to_have_count(1)
    await expect(panel.locator(".ja-todos")).to_be_in_viewport()
    await expect(panel.locator(".hljs-keyword").first).to_have_text("def")
    await expect(panel.locator("math")).to_have_count(1)
    assert "Dropped words" in json.dumps(lab.server.model.requests[-1])
    await lab.photograph("chat")


async def test_the_arrows_recall_prompts_and_leave_a_draft_alone(lab):
    prompts = [{"kind": "user", "text": text} for text in ("first", "second\nof two lines")]
    _, panel, field = await open_chat(lab, prompts)
    await expect(panel.locator(".ja-bubble")).to_have_count(2)
    for key, text in [
        ("ArrowUp", "second\nof two lines"),
        ("ArrowUp", "first"),
        ("ArrowDown", "second\nof two lines"),
        ("ArrowDown", ""),
        ("x", "x"),
        ("ArrowUp", "x"),
    ]:
        await field.press(key)
        await expect(field).to_have_value(text)
    await panel.get_by_text("first").hover()
    await panel.get_by_role("button", name="Use this prompt again").first.click()
    await expect(field).to_have_value("x\n\nfirst")


async def test_keys_complete_a_variable_of_the_bound_notebook_and_open_find(lab):
    page = lab.page
    write_notebook(
        lab.server.sandbox.work / "fit.ipynb", {"source": "loss_curve = [3]; print('Set')"}
    )
    start = {"agent": "claude", "mode": "remote", "notebook": "fit.ipynb"}
    session = lab.server.api("POST", "sessions", start)["id"]
    await lab.open_notebook("fit.ipynb")
    await lab.run("notebook:run-all-cells")
    await expect(page.locator(".jp-OutputArea-output")).to_have_text("Set")
    await lab.notebook_is_ready("fit.ipynb")
    await lab.open_chat(session)

    field = lab.panel(session).get_by_label("Message", exact=True)

    async def offered():
        """The server gives the kernel one second, and the page asks once for each text."""
        await field.fill("")
        async with page.expect_response(re.compile("/mentions.*loss_c")) as answer:
            await field.fill("Plot @loss_c")
        return await (await answer.value).text()

    await until(offered, lambda names: "loss_curve" in names)
    await expect(page.get_by_role("option", name="loss_curve variable")).to_be_visible()
    await lab.photograph("variables")
    await field.press("Enter")
    await expect(field).to_have_value("Plot `loss_curve` ")
    await field.press("Control+f")
    await expect(page.get_by_label("Find in the conversation")).to_be_focused()


async def test_the_readers_place_outlasts_a_hidden_tab(lab):
    page = lab.page
    entries = ({"kind": "assistant", "text": f"Entry {n}.\n" * (1 + n % 3)} for n in range(1000))
    session, panel, field = await open_chat(lab, entries)
    await expect(panel.get_by_text("Entry 999.")).to_be_in_viewport()
    strayed, _ = await page.evaluate(SCROLL, [-900, 800])
    assert strayed < 2
    place = await page.evaluate(TOP_ROW)
    await lab.run("launcher:create")
    await expect(field).to_be_hidden()
    await lab.tab(session).click()
    await until(
        lambda: page.evaluate(TOP_ROW),
        lambda row: row[0] == place[0] and abs(row[1] - place[1]) <= 1,
    )
