"""A user of our own for each test: an empty environment, home and store, and nothing left after."""

import contextlib
import json
import shutil
import sys
import tempfile
from pathlib import Path

import psutil
import pytest


class Sandbox:
    def __init__(self):
        # Not pytest's tmp_path, which is too long for a socket's address.
        self.root = Path(tempfile.mkdtemp(prefix="ja-")).resolve()
        self.home = self._folder("home")
        self.work = self._folder("work")
        self.bin = self._folder("bin")
        self.config = self._folder("config")
        self.data = self.root / "data"
        self.runtime = self.root / "run"
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{self.bin}:{Path(sys.executable).parent}:/usr/bin:/bin",
            "SHELL": "/bin/bash",
            "TMPDIR": str(self._folder("tmp")),
            "LANG": "C.UTF-8",
            "JUPYTER_CONFIG_DIR": str(self.config),
            "JUPYTER_AGENTS_DATA_DIR": str(self.data),
            "JUPYTER_AGENTS_RUNTIME_DIR": str(self.runtime),
        }
        # A system's /etc/profile may reset the PATH; our copies of the agents must stay first.
        (self.home / ".profile").write_text(f'export PATH="{self.env["PATH"]}"\n')

    def _folder(self, name):
        (self.root / name).mkdir()
        return self.root / name

    def configure(self, **settings):
        """Write the `Agents` settings."""
        (self.config / "jupyter_agents_config.json").write_text(json.dumps({"Agents": settings}))

    def processes(self):
        """Every live process that was started with this sandbox's environment."""
        return [
            process
            for process in psutil.process_iter(["environ", "cmdline"])
            if (process.info["environ"] or {}).get("HOME") == str(self.home)
        ]

    def running(self, word):
        """Those with this word on their command line."""
        return [process for process in self.processes() if word in (process.info["cmdline"] or [])]

    def close(self):
        while processes := self.processes():
            for process in processes:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
        shutil.rmtree(self.root)


@pytest.fixture
def sandbox():
    sandbox = Sandbox()
    yield sandbox
    sandbox.close()
