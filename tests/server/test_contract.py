"""The OpenAPI file against the handlers, and against a real agent's whole session."""

import re

from openapi_spec_validator import validate

from tests.support import openapi
from tests.support.routes import guarded_routes
from tests.support.server import multipart
from tests.support.waiting import until


def test_the_file_lists_exactly_the_public_routes():
    validate(openapi.document())
    served = {
        (route.method, route.path("X").removeprefix("api/agents"))
        for route in guarded_routes()
        if route.is_api and "/_/" not in route.pattern
    }
    assert served == {(verb, re.sub(r"{\w+}", "X", path)) for verb, path in openapi.operations()}


async def test_every_route_answers_as_the_file_says(sandbox, claude, server):
    api = openapi.CheckedApi(server)
    route = "sessions/one"

    async def has(**fields):
        return await until(lambda: api("GET", route), lambda now: fields.items() <= now.items())

    assert {"claude", "shell"} <= {
        spec["name"] for spec in api("GET", "specs") if spec["available"]
    }
    api("GET", route, status=404)
    start = {"agent": "claude", "id": "one", "cwd": "."}
    session = api("POST", "sessions", start, 201)
    assert session["cwd"] == str(sandbox.work)
    assert api("POST", "sessions", start, 201)["pid"] == session["pid"]
    assert len(api("GET", "sessions")) == 1
    assert api("PATCH", route, {"title": "Plots"})["title"] == "Plots"
    await has(status="idle")

    events = await server.socket("events")
    await events.send({"type": "subscribe", "session": "one", "after": 0})
    body, headers = multipart("../notes é.txt", b"attached words")
    attachment = api("POST", f"{route}/attachments", body, 201, headers)["id"]
    message = {"id": "first", "text": "run: touch made ;; then: See", "attachments": [attachment]}
    api("POST", f"{route}/messages", message)
    request = (await events.next("request"))["request"]
    assert api("GET", f"{route}/requests") == [request]
    await until(lambda: api("POST", f"{route}/messages", message)["state"] == "delivered")
    assert "attached words" in str(claude.requests[-1])

    api("POST", f"{route}/messages", {"id": "a/b c", "text": "say", "after": "time:1h"})
    edited = api("PATCH", f"{route}/messages/a%2Fb%20c", {"text": "say: never", "now": True})
    assert edited["state"] == "queued"
    assert [queued["id"] for queued in api("GET", f"{route}/messages")] == ["a/b c"]
    api("DELETE", f"{route}/messages/a%2Fb%20c", status=204)
    assert api("POST", f"{route}/mode", {"mode": "remote"}, 202)["pending_mode"] == "remote"
    api("POST", f"{route}/requests/{request['id']}", {"decision": "allow"}, 204)
    api("POST", f"{route}/requests/{request['id']}", {"decision": "allow"}, 409)
    await events.next("item", lambda event: event["item"].get("state") == "done")
    assert (sandbox.work / "made").exists()
    await has(mode="remote", status="idle")

    api("POST", f"{route}/messages", {"id": "last", "text": "hold: gate"})
    await until(lambda: claude.holding("gate"))
    api("POST", f"{route}/interrupt", status=204)
    await has(status="idle")
    page = await until(
        lambda: api("GET", f"{route}/conversation"),
        lambda page: page["items"][-1]["text"] == "Interrupted.",
    )
    assert {"user", "tool", "assistant"} <= {item["kind"] for item in page["items"]}
    assert api("GET", f"{route}/conversation?before=1&limit=5")["items"] == page["items"][:1]
    assert not api("GET", f"{route}/conversation?after={page['seq']}")["items"]
    [hit] = api("GET", "search?q=HOLD+gate")
    assert (hit["session"], hit["item"]["text"]) == ("one", "hold: gate")
    assert api("GET", f"{route}/export?format=ipynb")["cells"]
    [past] = server.api("GET", "_/conversations?agent=claude&cwd=")
    assert past["id"] == api("GET", route)["conversation_id"]

    turn = api("GET", f"{route}/turns")[0]
    assert api("GET", f"{route}/changes?turn={turn['id']}")["files"] == turn["files"] == []
    assert "Outside git" in api("POST", f"{route}/turns/{turn['id']}/undo", {})["notes"][0]
    fork = api("POST", f"{route}/fork", {"item": turn["item"]}, 201)
    api("DELETE", f"sessions/{fork['id']}", status=204)

    assert api("POST", f"{route}/stop")["state"] == "exited"
    api("POST", f"{route}/input", {"data": "a"}, 409)
    assert api("POST", f"{route}/resume")["state"] == "running"
    assert api("POST", f"{route}/mode", {"mode": "local", "force": True})["mode"] == "local"
    await has(status="idle")
    api("POST", f"{route}/input", {"data": "a draft"}, 204)
    await until(lambda: "a draft" in api("GET", f"{route}/screen?scrollback=1")["text"])
    api("DELETE", route, status=204)
    assert api("GET", "sessions") == []

    sockets = {("GET", "/events"), ("GET", "/sessions/{id}/terminal")}
    assert api.succeeded == set(openapi.operations()) - sockets
    assert not server.tracebacks
