"""An order of events that lasts too short a time to be arranged in the real program."""

import json
from unittest.mock import Mock

from jupyter_agents.agents.claude import mirror


async def test_a_prompt_on_the_heels_of_a_reply_doubles_neither(tmp_path, monkeypatch):
    monkeypatch.setattr(mirror, "OVERDUE_SECONDS", -1)
    host, transcript = Mock(has_item=lambda name: False, memory={}), tmp_path / "transcript.jsonl"
    copy = mirror.Mirror(host)

    async def write(kind, block):
        entry = {"type": kind, "uuid": str(block), "message": {"content": [block]}}
        entry["parentUuid"] = f"before {block}"
        with transcript.open("a") as file:
            print(json.dumps(entry), file=file)
        await copy.drain()

    await copy.follow("conversation", transcript)
    copy.prompted("one")
    await write("user", {"type": "text", "text": "one"})
    await write("assistant", {"type": "text", "text": "reply"})
    copy.replied("reply")
    copy.prompted("two")
    await write("user", {"type": "text", "text": "two"})
    await write("assistant", {"type": "tool_use", "id": "a", "name": "Bash", "input": {}})
    await copy.update()
    await copy.close()

    items = [call.args[0] for call in host.put.call_args_list]
    assert [item.text for item in items if item.kind != "tool"] == ["one", "reply", "two"]
    host.warn.assert_called_once_with("transcript", None)
