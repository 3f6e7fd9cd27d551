"""One JupyterLab for a whole run, since a start and a first load take longer than most tests."""

import shutil
from contextlib import closing, contextmanager

import pytest
import pytest_asyncio
from playwright.async_api import expect
from xdist.scheduler import LoadFileScheduling

from tests.phone.phone import phone_for
from tests.support.claude import install_claude, prepare_claude
from tests.support.lab import OPTIONS, lab_page, quieten_lab
from tests.support.sandbox import Sandbox
from tests.support.server import Server, fetch
from tests.support.waiting import until


class _DocumentsTogether(LoadFileScheduling):
    """These files share two servers and two loaded Labs, which each worker would start anew."""

    def _split_scope(self, nodeid):
        folder = "tests/documents/"
        return folder if nodeid.startswith(folder) else super()._split_scope(nodeid)


def pytest_xdist_make_scheduler(config, log):
    return _DocumentsTogether(config, log) if config.getoption("dist") == "loadfile" else None


@pytest.fixture(scope="session")
def lasting_server():
    with closing(Sandbox()) as sandbox, closing(install_claude(sandbox)) as model:
        quieten_lab(sandbox)
        server = Server(sandbox, "lab", OPTIONS).start()
        server.model = model
        yield server


@pytest.fixture
def lab_server(lasting_server):
    """JupyterLab's server, with Claude Code's scripted `model`.

    A test finds it with no sessions, kernels, files, settings or other agents, and an empty log.
    """
    with cleaned_after(lasting_server) as server:
        yield server
    # The workspaces stay, since a Lab that is still open may be saving its own.
    shutil.rmtree(server.sandbox.config / "lab" / "user-settings")
    quieten_lab(server.sandbox)


@contextmanager
def cleaned_after(server):
    sandbox = server.sandbox
    env, programs = dict(sandbox.env), {*sandbox.bin.iterdir()}
    server.clear_log()
    yield server
    print(server.log)
    sandbox.env = env
    if server.process.poll() is not None:
        server.start()
    sandbox.configure()
    for session in server.api("GET", "sessions"):
        server.api("DELETE", f"sessions/{session['id']}")
    for session in fetch("GET", f"{server.url}api/sessions", headers=server.headers).json:
        fetch("DELETE", f"{server.url}api/sessions/{session['id']}", headers=server.headers)
    server.model.forget()
    added = {*sandbox.bin.iterdir()} - programs
    for path in [*sandbox.work.iterdir(), *added, sandbox.home / ".claude"]:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
    prepare_claude(sandbox.home / ".claude", server.model.url, [sandbox.work])


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def lasting_lab(browser, lasting_server):
    """Lab loads twice as fast in a page that has had it before."""
    permissions = ["clipboard-read", "clipboard-write"]
    async with lab_page(browser, lasting_server, permissions=permissions) as lab:
        yield lab


@pytest_asyncio.fixture(loop_scope="session")
async def lab(browser, lab_server, lasting_lab):
    """Each `load` gives a new workspace. For a clock or init scripts, use a `lab_page` instead."""
    yield lasting_lab
    await lasting_lab.leave()
    lasting_lab.check_errors()


@pytest_asyncio.fixture(scope="module", loop_scope="session")
async def lab_of_the_file(lasting_lab):
    yield lasting_lab
    await lasting_lab.leave()


@pytest_asyncio.fixture(loop_scope="session")
async def open_lab(browser, lab_server, lab_of_the_file):
    """A Lab that is loaded once for a whole file, with no tab of ours and the list in view."""
    lab = lab_of_the_file
    if not lab.is_loaded:
        await lab.load()
    await lab.show_sessions()
    await lab.run("apputils:dismiss-notification")
    await until(lab.list_is_current)
    await expect(lab.page.locator(".Toastify__toast")).to_have_count(0)
    yield lab
    await lab.close_all()
    await lab.page.unroute_all(behavior="ignoreErrors")
    # With words in it, the filter stays whatever becomes of the sessions.
    for words in await lab.sidebar.locator('[type=search]:not([value=""])').all():
        await words.clear()
    lab.check_errors()


@pytest_asyncio.fixture(loop_scope="session")
async def phone(browser, lab_server):
    async with phone_for(browser, lab_server) as phone:
        yield phone
