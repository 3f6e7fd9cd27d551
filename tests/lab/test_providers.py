"""A session at the far end of a real sshd."""

from types import SimpleNamespace

from playwright.async_api import expect

from tests.support.lab import OPTIONS, Pane, lab_page, quieten_lab


async def test_a_far_session_is_started_lost_and_found(ssh_end, sandbox, start_server, browser):
    folder = ssh_end.box.home / "only there"
    folder.mkdir()
    quieten_lab(sandbox)
    server = start_server("lab", OPTIONS)
    async with lab_page(browser, server) as lab:
        await lab.load()
        await lab.run("jupyter-agents:new")
        form = lab.page.get_by_role("form", name="New session")
        await form.get_by_label("Agent").select_option("claude")
        await form.get_by_label("First message").fill("Typed first")
        await form.get_by_label("Run on").select_option("far")
        await expect(form.get_by_label("First message")).to_have_value("Typed first")
        await form.get_by_label("Agent").select_option("shell")
        await form.get_by_role("button", name="Browse").click()
        await form.get_by_role("button", name="only there").click()
        await form.get_by_role("button", name="Start").click()
        panel = lab.page.locator(".ja-lab-panel")
        pane = Pane(panel)
        await pane.shows("~/only there")

        [session] = server.api("GET", "sessions")
        await lab.show_sessions()
        row = lab.row(session["id"])
        await expect(row).to_contain_text("far:only there")
        ssh_end.cut(SimpleNamespace(**session))
        for view in row, panel:
            await expect(view).to_contain_text("Unreachable")
            await expect(view).to_contain_text("No route")
        await pane.shows("~/only there")
        await lab.photograph("unreachable")

        ssh_end.mend()
        await expect(row).to_contain_text("Running")
        await pane.is_in("live")
        await pane.focus()
        await lab.page.keyboard.type("echo back-$((6 * 7))\n")
        await pane.shows("back-42")
