"""Installing as a user does: a wheel built from a git URL, with no Node and no enabling step."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.lab import OPTIONS, Probe, lab_page, quieten_lab
from tests.support.server import APPS, Server, fetch

pytestmark = [pytest.mark.registry, pytest.mark.timeout(2400)]

CHECKOUT = Path(__file__).parents[2]
# The rest of the suite runs on the newest.
OLDEST = {"lab": "4.6.", "notebook": "7.6."}
NODE = {"node", "nodejs", "npm", "npx", "yarn", "corepack"}


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Machine:
    """A virtual environment, the system's programs less Node, and a clone with nothing built."""

    def __init__(self, root):
        self.root = root
        self.python = root / "venv/bin/python"
        self.path = f"{self.python.parent}:{root / 'bin'}"
        self.clone = root / "clone"
        run(sys.executable, "-m", "venv", root / "venv")
        (root / "bin").mkdir()
        programs = {
            path.name: path for name in ("/bin", "/usr/bin") for path in Path(name).iterdir()
        }
        for name in programs.keys() - NODE:
            (root / "bin" / name).symlink_to(programs[name])

        # The files as they are now, committed or not.
        listed = run(
            "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT
        )
        for name in listed.split("\0"):
            if (CHECKOUT / name).is_file():
                (self.clone / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(CHECKOUT / name, self.clone / name)
        git = "git", "-C", self.clone, "-c", "user.name=test", "-c", "user.email=test@localhost"
        run(*git, "init")
        run(*git, "add", ".")
        run(*git, "commit", "--no-gpg-sign", "--message", "All")

    def pip(self, *args):
        # The caller's variables say where the registries are.
        env = os.environ | {"PATH": self.path, "PYTHONPATH": ""}
        run(self.python, "-m", "pip", *args, env=env, cwd=self.root)

    def install(self):
        """In the two steps that `pip install git+URL` takes, so that one build tests both ways."""
        self.pip("wheel", "--no-deps", "--wheel-dir", "dist", f"git+{self.clone.as_uri()}")
        [wheel] = (self.root / "dist").iterdir()
        apps = [f"{APPS[app]}=={version}*" for app, version in OLDEST.items()]
        self.pip("install", "--no-compile", wheel, *apps)


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    machine = Machine(tmp_path_factory.mktemp("machine"))
    machine.install()
    yield machine
    shutil.rmtree(machine.root)


@pytest.mark.parametrize("app", OLDEST)
async def test_it_works_once_installed(machine, app, sandbox, browser):
    sandbox.env["PATH"] = machine.path
    (sandbox.home / ".profile").unlink()
    quieten_lab(sandbox)
    server = Server(sandbox, app, OPTIONS, python=machine.python).start()

    probe = Probe(server)
    assert probe.id in run(
        machine.python.with_name("jupyter"), "agents", "list", env=sandbox.env, cwd=sandbox.home
    )
    assert fetch("GET", f"{server.url}agents/", headers=server.headers).status == 200
    async with lab_page(browser, server) as lab:
        if app == "lab":
            await lab.load()
            pane = await lab.open(probe.id)
        else:
            pane = await lab.open_in_notebook_7(probe.id)
        assert (await lab.page.evaluate("jupyterapp.version")).startswith(OLDEST[app])
        await probe.print("installed")
        await pane.shows("installed")
        await pane.takes_keys()
        await lab.page.keyboard.press("Control+b")
        assert await probe.received("\x02") == "\x02"
