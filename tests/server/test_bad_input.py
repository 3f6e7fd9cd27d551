"""Wrong and oversized requests get a clear refusal, and change nothing."""

import json
import socket
from http.client import HTTPResponse

import psutil
import pytest

from tests.support.routes import guarded_routes
from tests.support.server import fetch, multipart
from tests.support.waiting import PATIENCE

MB = 1024 * 1024


@pytest.fixture(scope="module")
def server(shared_server):
    shared_server.api("POST", "sessions", {"agent": "command", "args": ["cat"], "id": "cat"})
    return shared_server


@pytest.fixture(autouse=True)
def nothing_changes(server):
    yield
    assert [(s["id"], s["state"]) for s in server.api("GET", "sessions")] == [("cat", "running")]
    assert not server.tracebacks, server.tracebacks[-1]


@pytest.mark.parametrize(
    ("call", "body", "status", "cause"),
    [
        ("POST sessions", b"{agent: shell}", 400, "not valid JSON"),
        ("POST sessions", b"", 400, "`agent`"),
        ("POST sessions", [], 400, "Expected `object`"),
        ("POST sessions", {"agent": "clod"}, 400, "shell"),
        ("POST sessions", {"agent": "shell", "folder": "a"}, 400, "cwd"),
        ("POST sessions", {"agent": "shell", "cwd": "100%s"}, 400, "100%s does not exist"),
        ("POST sessions", {"agent": "shell", "cols": 1001}, 400, "<= 1000"),
        ("POST sessions", {"agent": "shell", "id": "../up"}, 400, "`id`"),
        ("POST sessions", {"agent": "command", "args": ["absent"]}, 400, "not found on the PATH"),
        ("GET sessions/absent", None, 404, "absent"),
        ("GET sessions/..%2F..%2Fhome", None, 404, "no session"),
        ("PATCH sessions/cat", {"title": " "}, 400, "empty"),
        ("POST sessions/cat/mode", {"mode": "sideways"}, 400, "sideways"),
        ("POST sessions/cat/mode", {"mode": "remote"}, 400, "no remote mode"),
        ("POST sessions/cat/input", {"data": 3}, 400, "`data`"),
        ("POST sessions/cat/input", {"data": "é" * (2 * MB + 1)}, 413, "4 MB"),
        ("POST sessions/cat/messages", {"text": "hi"}, 400, "has no chat"),
        ("POST sessions/cat/messages", {"text": "a" * (MB // 4 + 1)}, 413, "256 kB"),
        ("POST sessions/cat/messages", {"text": "a" * 20 * MB}, 413, "256 kB"),
        ("POST sessions/cat/attachments", {"file": "a"}, 400, "multipart"),
        ("POST sessions/cat/stop", {"padding": "a" * 2 * MB}, 413, "too large"),
        ("POST sessions/cat/requests/old", {"decision": "allow"}, 409, "no longer open"),
        ("POST sessions/cat/requests/old", {}, 400, "`decision`"),
        ("GET sessions/cat/conversation?after=-1", None, 400, "`after`"),
        ("GET sessions/cat/conversation?limit=0", None, 400, "`limit`"),
        ("GET sessions/cat/screen?scrollback=perhaps", None, 400, "`scrollback`"),
        ("GET _/folders?path=absent", None, 400, "does not exist"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_the_message_names_the_cause(server, call, body, status, cause):
    reply = server.request(*call.split(), body)
    assert reply.status == status, reply.body
    assert cause in reply.json["message"]


def test_no_body_makes_any_route_fail(server):
    bodies = [b"\xff\xfe\x00", b"[" * 100_000, b"9" * 5000, b"null", b'{"\\ud800": 1}', b"NaN"]
    for route in guarded_routes():
        if route.method in ("POST", "PATCH") and not route.pattern.endswith("stop"):
            for body in bodies:
                reply = route.call(server.url, "cat", server.headers, body)
                assert reply.status < 500, (route, body[:20], reply.body)


def test_no_value_of_a_field_makes_a_route_fail(server):
    from jupyter_agents.model import Answer, Change, Start

    odd = ["\ud800", "\0", "~nobody-here", "a" * 5000, 10**30, 1e400, None, True]
    odd += [["\ud800"], ["a" * 200_000], {"\ud800": "a"}, {"a": "\ud800"}, {"a": "b" * 200_000}]
    calls = [
        ("POST sessions", Start, {"agent": "command", "args": ["true"]}),
        ("PATCH sessions/cat", Change, {}),
        ("POST sessions/cat/requests/old", Answer, {"decision": "deny"}),
    ]
    for call, kind, base in calls:
        for field in kind.__struct_fields__:
            # Most that are valid would start a session, and take too long.
            for value in (value for value in odd if value is not None or kind is not Start):
                reply = server.request(*call.split(), base | {field: value})
                assert reply.status < 500, (call, field, repr(value)[:30], reply.body)
                if reply.status == 201:
                    server.api("DELETE", f"sessions/{reply.json['id']}")


def test_no_address_makes_any_route_fail(server):
    for odd in ["%FF", "%00", "%2E%2E", "%F0%9F%98%80", "%25s", "%0D%0A", "a" * 5000, "9" * 30]:
        query = "&".join(f"{name}={odd}" for name in ("path", "cwd", "q", "after", "limit"))
        for route in (route for route in guarded_routes() if route.is_api):
            assert route.call(server.url, odd, server.headers).status < 500, (route, odd)
            if route.method == "GET" and not route.is_socket:
                url = f"{server.url}{route.path('cat')}?agent=shell&{query}"
                assert fetch("GET", url, headers=server.headers).status < 500, (route, odd)


def start_upload(server, framing):
    link = socket.create_connection(("127.0.0.1", server.port), timeout=PATIENCE)
    head = [
        f"POST {server.base_url}api/agents/sessions/cat/attachments HTTP/1.1",
        f"Host: 127.0.0.1:{server.port}",
        f"Authorization: token {server.token}",
        framing,
    ]
    link.sendall("\r\n".join([*head, "", ""]).encode())
    return link


def assert_too_large(link):
    response = HTTPResponse(link)
    response.begin()
    assert response.status == 413
    assert "25 MB" in json.loads(response.read())["message"]


@pytest.mark.parametrize("length", [26 * MB, 10**12])
def test_a_large_upload_is_refused_before_it_is_sent(server, length):
    with start_upload(server, f"Content-Length: {length}") as link:
        assert_too_large(link)


def test_an_upload_of_unknown_length_is_not_kept_past_the_limit(server):
    process = psutil.Process(server.process.pid)
    before = process.memory_info().rss
    with start_upload(server, "Transfer-Encoding: chunked") as link:
        for _ in range(200):
            link.sendall(b"%x\r\n%s\r\n" % (MB, bytes(MB)))
        assert process.memory_info().rss - before < 60 * MB
        assert_too_large(link)


def test_a_broken_upload_is_refused(server):
    body, headers = multipart("a.txt", b"text")
    reply = server.request("POST", "sessions/cat/attachments", body[:-8], server.headers | headers)
    assert reply.status == 400
    assert "multipart" in reply.json["message"]


@pytest.mark.parametrize("route", ["events", "sessions/cat/terminal"])
async def test_a_socket_outlives_wrong_frames(server, route):
    link = await server.socket(route)
    wrong = ["not json", "[" * 50_000, "[]", "{}", '{"type": 1}']
    if route == "events":
        wrong += ['{"type": "subscribe"}', '{"type": "subscribe", "session": "absent"}']
        wrong += ['{"type": "looking", "session": 1}']
    else:
        wrong += ['{"type": "resize", "cols": 0, "rows": 9}', '{"type": "ack", "bytes": "a"}']
    for text in wrong:
        await link.connection.write_message(text)
        assert (await link.next("error"))["message"]
    await link.send({"type": "from a later version"})
    await link.send({"type": "ping"})
    await link.next("pong")
    # Only the head of a frame, which says that 5 MB follow.
    await link.connection.protocol.stream.write(b"\x82\xff" + (5 * MB).to_bytes(8))
    while await link.receive() is not None:
        pass
    assert link.connection.close_code == 1009
