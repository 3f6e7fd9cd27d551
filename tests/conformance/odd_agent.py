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


for line in sys.stdin:
    call = json.loads(line)
    results = {"initialize": {"protocolVersion": 1}, "session/new": {"sessionId": "odd"}}
    if call["method"] == "session/prompt":
        send(id=call["id"], result=turn())
    elif call["method"] in results:
        send(id=call["id"], result=results[call["method"]])
    else:
        send(id=call["id"], error={"code": -32601, "message": "Method not found"})
