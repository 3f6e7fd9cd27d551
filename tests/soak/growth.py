"""The memory and descriptors of the server, and of a host that is never killed."""

import asyncio
import re
import signal

import psutil

from jupyter_agents.server.caretaker import ROUND_SECONDS
from tests.support.waiting import until

# How much each may rise, as conversations get longer.
ALLOWED = {
    "host, resident MB": 3,
    "server, resident MB": 3,
    "server, allocated MB": 1,
    "host, descriptors": 0,
    "server, descriptors": 0,
}
# At a signal, the server collects its garbage and logs what its two allocators have handed out.
SERVER_CONFIG = """
import ctypes, gc, signal, sys

def tell(*_):
    gc.collect()
    sys._debugmallocstats()
    ctypes.CDLL(None).malloc_stats()

signal.signal(signal.SIGUSR2, tell)
# pathlib interns names. Python's table of them doubles once, after minutes: have that happen now.
for number in range(200_000):
    sys.intern(str(number))
"""
TOLD = re.compile(
    r"bytes in allocated blocks += +([\d,]+).*?incl\. mmap.*?in use bytes += +(\d+)\n", re.DOTALL
)


def prepare(sandbox):
    (sandbox.config / "jupyter_server_config.py").write_text(SERVER_CONFIG)


async def allocated(server):
    start = len(server.log)
    server.process.send_signal(signal.SIGUSR2)
    told = await until(lambda: TOLD.search(server.log, start))
    return sum(int(count.replace(",", "")) for count in told.groups()) / 1e6


async def look(server, witness):
    """The least of a few looks, as calls come and go."""
    # A screen's history is meant to grow, up to its limit.
    server.api("POST", f"_/sessions/{witness['id']}/clear")
    # The server holds a socket to each host, and finds a resumed one in its next round.
    await asyncio.sleep(2 * ROUND_SECONDS)
    seen = {name: [] for name in ALLOWED}
    for _ in range(10):
        seen["server, allocated MB"].append(await allocated(server))
        for name, pid in ("host", witness["host_pid"]), ("server", server.process.pid):
            process = psutil.Process(pid)
            memory = process.memory_info()
            seen[f"{name}, resident MB"].append((memory.rss - memory.shared) / 1e6)
            seen[f"{name}, descriptors"].append(process.num_fds())
        await asyncio.sleep(0.2)
    return {name: min(figures) for name, figures in seen.items()}


def judge(before, after):
    """How many of them grew."""
    for name in ALLOWED:
        print(f"{name}: {before[name]:.3g} to {after[name]:.3g}")
    return sum(after[name] > before[name] + rise for name, rise in ALLOWED.items())
