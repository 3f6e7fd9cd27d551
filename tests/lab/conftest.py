import pytest

from tests.support.claude import install_claude
from tests.support.lab import OPTIONS, lab_page, quieten_lab
from tests.support.sandbox import Sandbox
from tests.support.server import Server


@pytest.fixture(scope="module")
def lab_server():
    """JupyterLab's server for a whole module, with Claude Code's scripted `model`."""
    sandbox = Sandbox()
    model = install_claude(sandbox)
    quieten_lab(sandbox)
    try:
        server = Server(sandbox, "lab", OPTIONS).start()
        server.model = model
        yield server
    finally:
        sandbox.close()
        model.close()


@pytest.fixture
async def lab(browser, lab_server):
    permissions = ["clipboard-read", "clipboard-write"]
    async with lab_page(browser, lab_server, permissions=permissions) as lab:
        yield lab
    for session in lab_server.api("GET", "sessions"):
        lab_server.api("DELETE", f"sessions/{session['id']}")
