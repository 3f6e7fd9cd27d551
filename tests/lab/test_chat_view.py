"""What the chat meets only in Lab: a keyboard, React, hidden tabs. tests/phone has the rest."""

import json

from playwright.async_api import expect

from tests.support.transcripts import SCROLL, TOP_ROW, start_with_history
from tests.support.waiting import until

A_FILE = """() => {
    const data = new DataTransfer();
    data.items.add(new File(['Dropped words'], 'notes.txt'));
    return data;
}"""


async def test_keys_and_the_readers_place(lab):
    page, server = lab.page, lab.server
    entries = ({"kind": "assistant", "text": f"Entry {n}.\n" * (1 + n % 3)} for n in range(1000))
    session = start_with_history(server, entries)
    await lab.load()
    await lab.run("jupyter-agents:open", id=session, view="chat")
    panel = lab.panel(session)
    await panel.get_by_role("button", name="Resume").click()

    field = panel.get_by_label("Message", exact=True)
    dropped = await page.evaluate_handle(A_FILE)
    await field.dispatch_event("drop", {"dataTransfer": dropped})
    await expect(panel.locator(".ja-file:has([data-icon=check])")).to_have_text("notes.txt")
    await field.fill("markdown: ;; todo: Load, Plot")
    await field.press("Shift+Enter")
    await page.keyboard.type("then: run: touch a")
    await expect(field).to_have_value("markdown: ;; todo: Load, Plot\nthen: run: touch a")
    await field.press("Enter")
    await expect(field).to_have_value("")
    await expect(panel.get_by_role("button", name="Allow", exact=True)).to_be_enabled()
    await expect(panel.locator(".ja-todos")).to_have_count(1)
    await expect(panel.locator(".ja-todos")).to_be_in_viewport()
    await expect(panel.locator(".hljs-keyword").first).to_have_text("def")
    assert "Dropped words" in json.dumps(server.model.requests[-1])
    await lab.photograph("chat")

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
