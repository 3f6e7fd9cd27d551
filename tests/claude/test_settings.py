"""Claude Code tells its settings by hook and on its output, and either may come first."""

import sys

from tests.support.waiting import until

# While a file exists, the output waits from a turn's `init` event on. Hooks have their own way.
LATE_INIT = """
import json, os, subprocess, sys, time
claude = subprocess.Popen(sys.argv[2:], stdout=subprocess.PIPE)
for line in claude.stdout:
    while os.path.exists(sys.argv[1]) and json.loads(line).get("subtype") == "init":
        time.sleep(0.05)
    sys.stdout.buffer.write(line)
    sys.stdout.flush()
sys.exit(claude.wait())
"""


async def test_a_model_switch_that_overtakes_its_own_turn_is_kept(start, sandbox):
    gate = sandbox.root / "gate"
    sandbox.configure(profiles={"claude": {"wrap": [sys.executable, "-c", LATE_INIT, str(gate)]}})
    chat = await start(mode="remote", model="sonnet")
    gate.touch()
    await chat.queue("/model haiku")
    await until(lambda: chat.has(status="working"), lambda session: "haiku" in session.model)
    gate.unlink()
    # The turn's end comes behind its `init`, which names the old model.
    await chat.delivered()
    assert "haiku" in (await chat.has(status="idle")).model
