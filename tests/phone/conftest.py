import pytest

from tests.phone.phone import PROFILE, Phone
from tests.phone.wire import Wire
from tests.support.claude import install_claude
from tests.support.sandbox import Sandbox
from tests.support.server import Server
from tests.support.waiting import PATIENCE


@pytest.fixture(scope="module")
def site():
    """A server whose user has Claude Code, and the scripted model behind that."""
    sandbox = Sandbox()
    model = install_claude(sandbox)
    try:
        yield Server(sandbox).start(), model
    finally:
        sandbox.close()
        model.close()


@pytest.fixture
def model(site):
    return site[1]


@pytest.fixture
async def phone(site, browser):
    server, _ = site
    wire = Wire(server.port)
    await wire.open()
    context = await browser.new_context(**PROFILE)
    context.set_default_timeout(PATIENCE * 1000)
    page = await context.new_page()
    faults = []
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on(
        "console", lambda line: "Content Security Policy" in line.text and faults.append(line.text)
    )
    yield Phone(page, server, wire)
    await context.close()
    wire.close()
    for session in server.api("GET", "sessions"):
        server.api("DELETE", f"sessions/{session['id']}")
    assert faults == []
