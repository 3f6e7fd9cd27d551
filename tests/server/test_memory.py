"""What the server keeps of a large job."""

import sys

import psutil

from tests.support.server import Server
from tests.support.waiting import until

COLOURED_HISTORY = r"""
for _ in range(10_000):
    print(*(f"\x1b[38;5;{colour}mword" for colour in range(100, 120)))
"""


async def test_the_server_gives_back_what_the_replay_of_an_ended_screen_took(sandbox):
    server = Server(sandbox).start()
    start = {"agent": "command", "args": [sys.executable, "-c", COLOURED_HISTORY], "cols": 120}
    route = f"sessions/{server.api('POST', 'sessions', start)['id']}"
    await until(lambda: server.api("GET", route)["state"] == "exited")

    def private():
        memory = psutil.Process(server.process.pid).memory_info()
        return memory.rss - memory.shared

    before = private()
    for _ in range(3):
        link = await server.socket(f"{route}/terminal")
        _, drawing, end = [await link.receive() for _ in range(3)]
        assert (len(drawing) > 2e6, end) == (True, {"type": "exit", "code": 0})
    server.api("GET", route)
    # Python's own allocator keeps 7 MB. Left alone, glibc would keep as much again.
    assert private() - before < 11e6
