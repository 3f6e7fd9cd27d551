"""Many sessions, and long conversations."""

import asyncio
import json
import shutil
from statistics import median

from tests.bench.figures import report, timed
from tests.support.transcripts import start_with_history
from tests.support.waiting import until

LOOKS = 20
CAT = {"agent": "command", "args": ["cat"]}


async def call_time(server, *call):
    return median([await timed(asyncio.to_thread(server.api, *call)) for _ in range(LOOKS)])


def copy_ended(server, session, names):
    sessions = server.sandbox.data / "sessions"
    for name in names:
        shutil.copytree(sessions / session, sessions / name)
        for file in (sessions / name).glob("*/session.json"):
            record = json.loads(file.read_text())
            record["session"]["id"] = name
            file.write_text(json.dumps(record))


async def hear_of_all(server):
    events = await server.socket("events")
    await events.next("ready")
    events.close()


async def sessions(server):
    ended = server.api("POST", "sessions", CAT)["id"]
    server.api("POST", f"sessions/{ended}/stop")
    live = []
    for count in 10, 100:
        copy_ended(server, ended, (f"old{n}" for n in range(10 * len(live) or 1, 10 * count)))
        live += [server.api("POST", "sessions", CAT)["id"] for _ in range(count - len(live))]
        listing = await call_time(server, "GET", "sessions")
        update = await call_time(server, "PATCH", f"sessions/{live[0]}", {"title": "a"})
        server.kill()
        start = await timed(asyncio.to_thread(server.start))
        back = await timed(hear_of_all(server))
        measure = f"{count} live and {10 * count} ended sessions, ms"
        report(measure, list=listing, rename=update, server_start=start, then_all_back=back)
    for session in live:
        server.api("DELETE", f"sessions/{session}")
    shutil.rmtree(server.sandbox.data / "sessions")


async def transcripts(server):
    for count in 100, 10_000, 100_000:
        items = ({"kind": "assistant", "text": f"Line {n} of a long day."} for n in range(count))
        route = f"sessions/{start_with_history(server, items)}"
        stored = await call_time(server, "GET", f"{route}/conversation?limit=100")
        resume = await timed(asyncio.to_thread(server.api, "POST", f"{route}/resume"))
        await until(lambda at=route: server.api("GET", at)["status"] == "idle")
        live = await call_time(server, "GET", f"{route}/conversation?limit=100")
        seq = server.api("GET", f"{route}/conversation?limit=1")["seq"]
        update = await call_time(server, "GET", f"{route}/conversation?after={seq - 1}")
        server.api("DELETE", route)
        measure = f"conversation of {count} items, ms"
        report(measure, stored_page=stored, live_page=live, update=update, resume=resume)
