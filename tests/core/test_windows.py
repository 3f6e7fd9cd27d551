import subprocess
import sys

# Not Windows, but a Python without the modules and calls that Windows lacks.
AS_ON_WINDOWS = """
import asyncio, os, signal, sys
import IPython.core.magic, jupyter_server.serverapp, psutil, pywebpush
sys.modules.update(dict.fromkeys(["fcntl", "termios", "tty", "pty", "pwd", "resource"]))
del os.getuid, os.killpg, signal.SIGHUP, signal.SIGKILL, signal.SIGWINCH
loop = asyncio.new_event_loop()
sys.platform = "win32"
import jupyter_agents.magic, jupyter_agents.server
from jupyter_agents.client import Client
loop.run_until_complete(Client().specs())
"""


def test_without_unix_the_extension_loads_and_says_to_use_wsl(sandbox):
    done = subprocess.run(
        [sys.executable, "-c", AS_ON_WINDOWS], env=sandbox.env, capture_output=True, text=True
    )
    assert done.stderr.endswith("Run Jupyter inside WSL.\n"), done.stderr
