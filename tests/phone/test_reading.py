"""How a conversation is drawn. These are written into the store, for their size or their oddity."""

import asyncio
import base64
import re
import shutil
from pathlib import Path

from msgspec.structs import replace
from PIL import Image
from playwright.async_api import expect

from jupyter_agents.client import archive
from jupyter_agents.model import CellChange, Edit, Limit, Todo, ToolView, Usage
from jupyter_agents.store.folder import SessionFolder
from tests.support.lab import write_notebook
from tests.support.scripted_anthropic import MARKDOWN
from tests.support.transcripts import SCROLL, TOP_ROW
from tests.support.waiting import until

PICTURE = Path(__file__).parents[2] / "labextension/src/phone/public/icon-192.png"
# The marked words that are in view.
MARKED = """() => {
    const frame = document.querySelector('.ja-scroll').getBoundingClientRect();
    const inView = ({top, bottom}) => top >= frame.top && bottom <= frame.bottom;
    const marks = [...CSS.highlights.get('ja-found') ?? []];
    return marks.filter(mark => inView(mark.getBoundingClientRect())).map(String);
}"""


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


async def test_formulas_are_typeset_and_arithmetic_is_left_alone(phone):
    page = phone.page
    prose = "2*3*4 and x**2 + y**2 take ~5 s (range 3~8), and cost from $5 to $10."
    reply = "\n\n".join(
        [
            prose,
            r"With $a*b + c*d$ and \(\hat\beta = (X^\top X)^{-1} X^\top y\), the loss is",
            "$$\n"
            r"\mathcal{L}(\theta)"
            "\n=\n"
            r"-\frac{1}{N}\sum_{i=1}^N \log p_\theta(x_i)"
            "\n$$",
            r"\[\begin{aligned} f'(x) &= \sqrt{\overline{x^2}} \\ &\le 95% \end{aligned}\]",
            "| norm | value |\n|---|--:|\n| $|x|$ | 4.2 |",
            r"1. This one is broken: $\frac{1}{\nosuch}$" "\n" r"2. Nor is $\href{/a}{b}$ followed",
        ]
    )
    await page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    await phone.open(await phone.with_history([said("Derive it", "user"), said(reply)]))

    await expect(page.locator("math")).to_have_count(5)
    await expect(page.locator("math[display=block]")).to_contain_text(["=", "95%"])
    await expect(page.locator("math").first).to_have_text("a∗b+c∗d")
    await expect(page.locator("td")).to_have_text(["|x|", "4.2"])
    for text in prose, r"$\frac{1}{\nosuch}$", r"$\href{/a}{b}$":
        await phone.shows(text)
    await page.get_by_text(prose).tap()
    await phone.review("formulas")
    await phone.items("assistant").get_by_role("button", name="Copy the message").tap()
    await until(lambda: page.evaluate("navigator.clipboard.readText()"), lambda it: it == reply)


async def test_changes_to_cells_and_a_running_calls_output(phone):
    page = phone.page
    cell = {"notebook": "analysis/fit.ipynb", "cell": "a"}
    edit = CellChange(action="edit", number=3, old="n = 10\nfit(n)", new="n = 50\nfit(n)", **cell)
    run = CellChange(action="run", number=4, old="train()", new="train()", **cell)
    epochs = "".join(f"epoch {n}\n" for n in range(20)) + " 10%\r 20%"
    session = await phone.with_history(
        [
            called("edit_cell", cells=[edit]),
            called("restart_kernel", note="All variables are lost."),
            called("run_cell", "running", epochs, cells=[run]),
        ]
    )
    await phone.open(session)
    await expect(page.locator(".ja-latest")).to_have_text(
        re.compile(r"^epoch 15\n.*19\n 20%$", re.S)
    )
    for name in "edit_cell cell 3 in fit.ipynb", "restart_kernel":
        await page.get_by_role("button", name=name).tap()
    await phone.shows("Edit cell 3 in analysis/fit.ipynb")
    await expect(page.locator(".ja-diff-line")).to_have_text(["−n = 10", "+n = 50", "fit(n)"])
    await phone.shows("All variables are lost.")
    await phone.review("cells")
    await page.get_by_role("button", name="run_cell").tap()
    await expect(page.locator(".ja-diff", has_text="Run cell 4")).to_contain_text("train()")


async def test_a_long_paste_folds(phone):
    pasted = "".join(f"row {n}\n" for n in range(300))
    await phone.open(await phone.with_history([said(pasted, "user"), said("Read.")]))
    await expect(phone.items("user")).to_contain_text("row 7")
    await expect(phone.items("user")).not_to_contain_text("row 8")
    await phone.review("paste")
    await phone.page.get_by_role("button", name="more characters").tap()
    await expect(phone.items("user")).to_have_text(pasted)


async def test_steps_fold_under_their_call_and_marks_are_drawn(phone):
    page = phone.page
    step = {"parent": "old-1"}
    session = await phone.with_history(
        [
            said("Survey the data", "user"),
            called("Agent", output="Two files") | {"text": "Look around"},
            *(called("Read") | {"text": f"part{n}.csv"} | step for n in range(130)),
            said("There are two files."),
            said("The conversation was cleared.", "notice") | {"mark": "divider"},
            said("The turn failed: 500 Internal server error", "notice") | {"mark": "error"},
            said("Delete the rest", "user") | {"mark": "unread"},
        ]
    )
    await phone.open(session)
    await phone.shows("Survey the data")
    await expect(page.locator(".ja-item")).to_have_count(6)
    await phone.review("marks")
    await phone.tap("Edit and resend")
    await expect(phone.field).to_have_value("Delete the rest")
    await page.get_by_role("button", name="130 steps").tap()
    await expect(page.locator(".ja-steps .ja-item")).to_have_count(130)
    await expect(page.get_by_text("part0.csv")).to_be_in_viewport()
    await phone.review("steps")


async def test_a_saved_plot_shows_and_paths_open_a_viewer(phone):
    page, work = phone.page, phone.server.sandbox.work
    picture = base64.b64encode(PICTURE.read_bytes()).decode()
    shutil.copy(PICTURE, work / "plot.png")
    shutil.copy(PICTURE, work.parent / "outside.png")
    (work / "model.py").write_text("".join(f"line_{n} = {n}\n" for n in range(1, 200)))
    (work / "runs.csv").write_text('name,loss\n"a, <b>",0.25\n')
    shown = {"output_type": "display_data", "data": {"image/png": picture}, "metadata": {}}
    write_notebook(work / "runs.ipynb", {"source": "plot(loss)", "outputs": [shown]})
    reply = "![](plot.png)\n\nSee model.py:150, runs.csv, runs.ipynb and ../outside.png"
    await phone.open(await phone.with_history([said(reply)]))

    await page.get_by_alt_text("plot.png").tap()
    await expect(page.get_by_role("dialog").get_by_alt_text("plot.png")).to_be_visible()
    await phone.tap("Close")
    await phone.review("plot")
    viewer = page.get_by_role("dialog")
    for name, part in {
        "model.py:150": viewer.locator("[data-marked]", has_text="line_150"),
        "runs.csv": viewer.get_by_role("cell", name="a, <b>"),
        "runs.ipynb": viewer.get_by_alt_text("A figure"),
        "../outside.png": viewer.get_by_text("outside the session's folder"),
    }.items():
        await page.get_by_role("link", name=name).tap()
        await expect(part).to_be_in_viewport()
        await phone.review(f"viewer{Path(name).suffix.partition(':')[0]}")
        await phone.tap("Close")
    await expect(page.locator(".ja-chat img")).to_have_count(1)


async def test_a_second_tap_shows_a_picture_at_its_own_size(phone):
    Image.radial_gradient("L").resize((1600, 1200)).save(phone.server.sandbox.work / "wide.png")
    await phone.open(await phone.with_history([said("![](wide.png)")]))
    await phone.page.get_by_alt_text("wide.png").tap()
    view = phone.page.get_by_role("dialog")
    picture = view.get_by_alt_text("wide.png")
    await picture.tap()
    await expect(picture).to_have_js_property("width", 1600)
    await until(lambda: view.evaluate("view => view.scrollLeft > 0"))
    await expect(phone.button("Close")).to_be_in_viewport()
    await phone.review("own-size")
    await phone.page.touchscreen.tap(100, 300)
    await expect(picture).to_have_js_property("width", phone.page.viewport_size["width"])
    await phone.tap("Close")
    await expect(view).to_have_count(0)


async def test_the_bar_and_its_panel_show_permissions_and_limits(phone):
    session = await phone.with_history([said("Done.")])
    stored = SessionFolder(phone.server.sandbox.data, session).read()
    limit = Limit(name="Five hours", used_percent=91.5, resets="2031-03-15T12:00:00Z")
    reported = {
        "permissions": "The profile `strict` denies `.env` and the network.",
        "permission_mode": "bypassPermissions",
        "model": "vendor/a-model-with-a-long-name-5",
        "usage": Usage(limits=[limit]),
    }
    archive.rewrite(stored, replace(stored.session, **reported))
    await phone.open(session)
    await phone.shows("The profile strict denies .env and the network.")
    await phone.review("permissions")
    await phone.tap("Find, usage and export")
    await expect(phone.page.locator(".ja-usage dt")).to_have_text(["Five hours"])
    await phone.shows("91% used, resets Mar 1")
    await phone.review("limits")


async def test_an_event_is_drawn_and_a_limit_is_only_offered(phone):
    event = said("Job 4711 has ended: failed.\nExit code 1\nloss is <b>NaN</b>", "notice")
    limit = said("You have hit your usage limit.", "notice")
    session = await phone.with_history([event | {"mark": "event"}, limit | {"mark": "limit"}])
    await phone.open(session)
    await expect(phone.page.locator(".ja-event b")).to_have_text("Job 4711 has ended: failed.")
    await expect(phone.page.locator(".ja-event .ja-output")).to_contain_text("<b>NaN</b>")
    await expect(phone.button("Continue when the limit resets")).to_be_visible()
    await phone.review("event")
    assert await phone.api("GET", f"sessions/{session}/messages") == []


async def test_find_goes_through_the_whole_conversation(phone):
    page = phone.page
    items = [said(f"Entry {n}.") for n in range(1500)]
    items[3] = called("Bash", output="a line\n" * 200 + "loss is NaN", command="python fit.py")
    items[1400] = said("The loss became nan.")
    await phone.open(await phone.with_history(items))
    await phone.tap("Find, usage and export")
    await page.get_by_label("Find in the conversation").fill("nan")
    await phone.shows("1 of 2")
    await until(lambda: page.evaluate(MARKED), lambda words: words == ["nan"])
    await phone.review("find")
    await phone.tap("Earlier hit")
    await until(lambda: page.evaluate(MARKED), lambda words: words == ["NaN"])


async def test_the_export_link_gives_the_whole_conversation(phone):
    await phone.open(await phone.with_history(said(f"Entry {n}.") for n in range(1500)))
    await phone.tap("Find, usage and export")
    async with phone.page.expect_download() as download:
        await phone.page.get_by_role("link", name="Markdown").tap()
    text = (await (await download.value).path()).read_text()
    assert re.findall(r"Entry (\d+)", text) == [str(n) for n in range(1500)]


async def test_ten_thousand_items_keep_the_readers_place(phone):
    page = phone.page
    session = await phone.with_history(
        said(f"Entry {n}." + " More **words** here." * (n % 7), ("user", "assistant")[n % 2])
        for n in range(10_000)
    )
    await phone.api("POST", f"sessions/{session}/resume")
    # The agent's start changes the bar above the rows, and Markdown's arrival their heights.
    await phone.session_has(session, status="idle")
    await phone.open(session)
    await expect(phone.items("assistant", "Entry 9999.").locator("strong")).to_have_count(3)
    await expect(page.get_by_text("Entry 9999.")).to_be_in_viewport()

    strayed, most_rows = await page.evaluate(SCROLL, [-900, 9700])
    assert strayed < 2
    assert most_rows <= 120
    # The scrolling may have outrun the next page of items.
    await expect(page.locator('[data-index="9699"]')).to_be_attached()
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


async def test_each_message_keeps_its_plot_after_the_file_is_saved_over(phone):
    sandbox = phone.server.sandbox
    session = await phone.start(mode="remote")
    versions = [PICTURE.read_bytes(), PICTURE.with_name("badge.png").read_bytes()]
    for count, version in enumerate(versions, 1):
        (sandbox.work / "fit.png").write_bytes(version)
        text = f"say: Try {count} ![](fit.png)"
        await phone.api("POST", f"sessions/{session}/messages", {"id": str(count), "text": text})
        await until(lambda n=count: len([*sandbox.data.glob("**/pictures/named-*")]) == n)
    (sandbox.work / "fit.png").unlink()
    await phone.open(session)
    exported = await asyncio.to_thread(
        phone.server.request, "GET", f"sessions/{session}/export?format=html"
    )
    for place, version in enumerate(versions):
        address = "data:image/png;base64," + base64.b64encode(version).decode()
        await expect(phone.page.get_by_alt_text("fit.png").nth(place)).to_have_attribute(
            "src", address
        )
        assert address.encode() in exported.body
