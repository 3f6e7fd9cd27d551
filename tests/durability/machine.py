"""Another machine on the same home: a pid namespace, with a Client as its first process."""

import asyncio
import os
import pickle
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from jupyter_agents.client import Client


class Machine:
    """Has the Client's verbs, to be called one at a time."""

    def __init__(self, unshare):
        self._unshare = unshare

    @classmethod
    async def boot(cls, sandbox, disk_bytes=0):
        """With `disk_bytes`, the machine has a data folder of its own, of that size."""
        as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
        unshare = ["unshare", *as_root, "--pid", "--fork", "--kill-child", "--mount-proc"]
        machine = cls(
            subprocess.Popen(
                [*unshare, sys.executable, "-P", __file__, str(disk_bytes)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=sandbox.env,
                cwd=sandbox.work,
            )
        )
        await machine.sessions()
        [machine.init] = psutil.Process(machine._unshare.pid).children()
        return machine

    def path(self, path):
        """How one of its files is reached from outside."""
        return Path(f"/proc/{self.init.pid}/root{path}")

    async def cut_power(self):
        with suppress(psutil.NoSuchProcess):
            self.init.kill()
        await asyncio.to_thread(self._unshare.communicate)

    def __getattr__(self, verb):
        async def call(*args, **options):
            self._unshare.stdin.write(pickle.dumps((verb, args, options)))
            self._unshare.stdin.flush()
            result = await asyncio.to_thread(pickle.load, self._unshare.stdout)
            if isinstance(result, Exception):
                raise result
            return result

        return call


def serve(disk_bytes):
    client = Client()
    if disk_bytes:
        client.data_dir.mkdir(exist_ok=True)
        mount = ["mount", "-t", "tmpfs", "-o", f"size={disk_bytes}", "tmpfs", client.data_dir]
        subprocess.run(mount, check=True)
    while True:
        verb, args, options = pickle.load(sys.stdin.buffer)
        try:
            result = asyncio.run(getattr(client, verb)(*args, **options))
        except Exception as error:
            result = error
        sys.stdout.buffer.write(pickle.dumps(result))
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    serve(int(sys.argv[1]))
