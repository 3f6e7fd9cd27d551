"""How a conversation is drawn. These are written into the store, for their size or their oddity."""

from playwright.async_api import expect

from jupyter_agents.model import Edit, Todo, ToolView
from tests.support.scripted_anthropic import MARKDOWN
from tests.support.transcripts import SCROLL, TOP_ROW
from tests.support.waiting import until


def said(text, kind="assistant"):
    return {"kind": kind, "text": text}


def called(tool, state="done", output=None, **view):
    return said("", "tool") | {
        "tool": tool,
        "state": state,
        "output": output,
        "view": ToolView(**view),
    }


async def test_items_are_drawn_and_an_agents_text_stays_text(phone):
    page = phone.page
    markup = '<img src="/leak.png" onerror="document.title = 1"><script>document.title = 1</script>'
    lines = "".join(f"line {n}\n" for n in range(20))
    todos = [Todo("Load", "completed"), Todo("Plot", "in_progress"), Todo("Write up", "pending")]
    session = await phone.with_history(
        [
            said("*a " * 30_000),
            said(">" * 5000),
            said(f"{markup}\n\n![chart](http://127.0.0.1:{phone.wire.port}/leak.png) x &lt; y"),
            said("[run](javascript:alert(1)) [near](../api/status) [far](https://example.org/a)"),
            said(markup + "w" * 300, "user"),
            said("Perhaps it is the *cache*.", "thinking"),
            called("Edit", edits=[Edit("/work/load.py", lines + "old", lines + "new")]),
            called("Bash", "failed", "\x1b[31m2 failed\x1b[0m", command="pytest \u202e-x"),
            called("Todo", todos=todos),
            said(MARKDOWN + "\n\n- [x] ticked"),
            said("The context was compacted.", "notice"),
        ]
    )
    await phone.open(session)

    await expect(page.get_by_role("heading", name="Findings")).to_be_visible()
    await expect(page.get_by_role("cell", name="4.2")).to_be_visible()
    await expect(page.locator("li", has_text="ticked")).to_have_text("☑ ticked")
    await expect(page.locator(".ja-code .hljs-keyword").first).to_have_text("def")
    await expect(page.locator(".ja-todos [data-state=in_progress]")).to_have_text("Plot")

    await expect(page.locator(".ja-diff")).to_have_count(0)
    for name in "Bash", "Edit", "Thinking":
        await page.get_by_role("button", name=name).tap()
    await expect(page.locator(".ja-diff-line:not([data-kind=same])")).to_have_text(
        ["⋯14 unchanged lines", "−old", "+new"]
    )
    await expect(page.locator(".ja-command")).to_have_text("pytest ‹U+202E›-x")
    await expect(page.locator(".ja-output")).to_have_text("2 failed")
    await expect(phone.items("thinking").locator("em")).to_have_text("cache")
    await phone.review("items")

    await expect(phone.items("assistant", markup)).to_contain_text("Image: chart x < y")
    await expect(phone.items("user")).to_contain_text(markup)
    await expect(page.locator(".ja-chat :is(img, script)")).to_have_count(0)
    await expect(page.locator(".ja-chat a")).to_have_text(["Image: chart", "far"])
    assert b"leak.png" not in phone.wire.uploaded


async def test_ten_thousand_items_keep_the_readers_place(phone):
    page = phone.page
    session = await phone.with_history(
        said(f"Entry {n}." + " More **words** here." * (n % 7), ("user", "assistant")[n % 2])
        for n in range(10_000)
    )
    await phone.api("POST", f"sessions/{session}/resume")
    await phone.open(session)
    await expect(page.get_by_text("Entry 9999.")).to_be_in_viewport()

    strayed, most_rows = await page.evaluate(SCROLL, [-900, 9700])
    assert strayed < 2
    assert most_rows <= 120
    place = await page.evaluate(TOP_ROW)

    # Through new items, a dead network and a look at the terminal.
    await phone.api("POST", f"sessions/{session}/messages", {"id": "1", "text": "say: Fresh"})
    await phone.session_has(session, last_line="Fresh")
    phone.wire.cut()
    await phone.shows("Offline")
    phone.wire.mend()
    await expect(page.get_by_text("Offline")).to_be_hidden()
    await until(lambda: page.evaluate(TOP_ROW), lambda row: row == place)
    await phone.tap("Show the terminal")
    await phone.tap("Show the chat")
    await until(lambda: page.evaluate(TOP_ROW), lambda row: row == place)

    await phone.tap("Go to the latest message")
    await expect(phone.items("assistant", "Fresh")).to_be_in_viewport()

    await phone.tap("Back")
    await phone.tap("Search")
    await page.get_by_label("Words to find").fill("entry 1234.")
    await expect(page.locator(".ja-hit mark")).to_have_text(["Entry", "1234."])
    await phone.review("search")
    await page.locator(".ja-hit").tap()
    await expect(page.locator("[data-found]", has_text="Entry 1234.")).to_be_in_viewport()
    strayed, _ = await page.evaluate(SCROLL, [900, 1400])
    assert strayed < 2
    indexes = await page.locator("[data-index]").evaluate_all(
        "rows => rows.map(r => +r.dataset.index)"
    )
    assert indexes == list(range(indexes[0], indexes[-1] + 1))
