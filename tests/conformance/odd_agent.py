"""An ACP agent that does what no real one does yet. It reports the replies that it gets."""

import json
import sys


def send(**message):
    print(json.dumps({"jsonrpc": "2.0"} | message), flush=True)


def update(kind, **fields):
    send(method="session/update", params={"update": {"sessionUpdate": kind} | fields})


def turn():
    print("not JSON", flush=True)
    assert json.loads(input())["error"]["code"] == -32700
    send(method="_vendor/news", params={})
    update("hologram")
    update("tool_call")
    update("plan", entries=[{"content": "Plot", "status": "pending"}])
    always = [{"optionId": "yes", "kind": "allow_always"}, {"optionId": "?", "kind": "perhaps"}]
    for method, params in (
        ("_vendor/may_i", {}),
        ("session/request_permission", {"toolCall": {"toolCallId": "1"}, "options": always}),
    ):
        send(id=method, method=method, params=params)
        update("agent_message_chunk", content={"type": "text", "text": input()})
    return {"stopReason": "max_tokens"}


def deaf_turn():
    """It misses the first cancel, as OpenCode does now and then."""
    assert [json.loads(input())["method"] for _ in range(2)] == ["session/cancel"] * 2
    return {"stopReason": "cancelled"}


for line in sys.stdin:
    call = json.loads(line)
    results = {"initialize": {"protocolVersion": 1}, "session/new": {"sessionId": "odd"}}
    if call["method"] == "session/prompt":
        is_deaf = call["params"]["prompt"][0]["text"] == "Be deaf"
        send(id=call["id"], result=deaf_turn() if is_deaf else turn())
    elif call["method"] in results:
        send(id=call["id"], result=results[call["method"]])
    elif "id" in call:
        send(id=call["id"], error={"code": -32601, "message": "Method not found"})
