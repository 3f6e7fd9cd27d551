import os
from contextlib import contextmanager
from pathlib import Path

import pytest
import pytest_asyncio

from tests.documents.person import Person
from tests.support.lab import OPTIONS, lab_page, quieten_lab
from tests.support.sandbox import Sandbox
from tests.support.server import Server

EXTENSIONS = Path(__file__).parents[2] / "build" / "extensions"


@contextmanager
def lab_server(extension=None, *options):
    """JupyterLab and Notebook 7, with one of the extensions that `make extensions` installs."""
    sandbox = Sandbox()
    quieten_lab(sandbox)
    if extension:
        prefix = EXTENSIONS / extension
        assert prefix.exists(), "Run `make extensions`."
        sandbox.env |= {
            "PYTHONPATH": os.pathsep.join(map(str, prefix.glob("**/site-packages"))),
            "JUPYTER_PATH": str(prefix / "share" / "jupyter"),
            "JUPYTER_CONFIG_PATH": str(prefix / "etc" / "jupyter"),
        }
    hook = Path(__file__).with_name("interloper.py").read_text()
    (sandbox.config / "jupyter_server_config.py").write_text(
        f"{hook}\nc.ContentsManager.pre_save_hook = write\n"
    )
    server = Server(sandbox, "lab", [*OPTIONS, *options])
    try:
        yield server.start()
    finally:
        print(server.log[-20_000:])
        sandbox.close()


@pytest.fixture(scope="package")
def plain():
    with lab_server() as server:
        yield server


@pytest.fixture(scope="package")
def collaboration():
    with lab_server("collaboration") as server:
        yield server


@pytest.fixture(scope="module")
def jupytext():
    with lab_server("jupytext") as server:
        yield server


@pytest_asyncio.fixture(scope="package", loop_scope="session")
async def people(browser):
    """Gives the one person at each server, whose Lab stays loaded from test to test."""
    found = {}

    async def person_at(server):
        if server not in found:
            page = lab_page(browser, server)
            found[server] = page, Person(await page.__aenter__())
        return found[server][1]

    yield person_at
    for page, _ in found.values():
        await page.__aexit__(None, None, None)


@pytest.fixture(params=["plain", "collaboration"])
def served(request):
    """A server without collaboration, and then one with it."""
    return request.getfixturevalue(request.param)


@pytest_asyncio.fixture(loop_scope="session")
async def person(browser, people, served):
    person = await people(served)
    yield person
    await person.finish()
