"""An agent that lives in its host, and a provider, as another package would add them.

Its program is a shell that refuses the model `bad` and the permission mode `root`. A message `ask`
opens a request, and its turn lasts until that is answered. Any other is answered at once.
With the model `shell` it runs what is typed. The word `draft` by its cursor is a draft.
Typing `overwrite` makes it write a file, and only then say that it works.
"""

import asyncio
import uuid
from pathlib import Path

from jupyter_agents.agents.contract import Adapter, Command
from jupyter_agents.model import Item, Request
from jupyter_agents.providers.contract import Provider

SCRIPT = (
    'case $0$1 in bad*|*root) echo refused; exit 1;; esac; echo "ready $0 $1 in $PWD";'
    " [ $0 = shell ] && exec sh; exec cat"
)


class ToyAdapter(Adapter):
    capabilities = (
        *("terminal", "remote", "chat", "live", "approvals", "interrupt"),
        *("model", "permission_mode"),
    )
    permission_modes = ("ask", "edit", "all", "root")
    modes_by_width = permission_modes
    unasked_modes = ("all", "root")
    project_settings = (".toy.json",)
    provider_variables = ("TOY_URL", "TOY_USE_*")
    credential_variables = ("TOY_KEY",)
    deletes_conversations = True

    @classmethod
    def default_command(cls, env):
        return ["sh"]

    @classmethod
    def delete_conversations(cls, ids, profile, cwd, env):
        (cwd / "deleted").write_text(" ".join(ids))

    async def remake_runtime_files(self):
        (self.host.runtime_dir / "remade").touch()

    async def tui_command(self):
        session = self.host.session
        return Command(
            self.argv("-c", SCRIPT, session.model or "-", session.permission_mode or "-")
        )

    async def tui_started(self, pid):
        self.host.report(conversation_id=self.host.session.conversation_id or "first")

    def tui_drew(self, output):
        if b"ready" in output:
            self.host.report(status="idle")
        if b"overwrite" in output and self.host.session.status == "idle":
            Path(self.host.session.cwd, "a.txt").write_text("agent\n")
            self.host.report(status="working")
        if b"wander" in output:
            self.host.report(cwd="/usr", conversation_id="wandered")
        if b"renew" in output:
            self.host.report(conversation_id="second")

    async def start_headless(self):
        argv = [*self.host.profile.wrap, "cat"]
        self.process = await asyncio.create_subprocess_exec(*argv, stdin=-1, env=self.host.env)
        self.host.report(status="idle")
        return self.process.pid

    async def wait_headless(self):
        return await self.process.wait()

    async def leave(self, mode):
        if mode == "remote":
            self.process.stdin.close()
            await self.process.wait()

    def can_sleep(self):
        return True

    async def has_draft(self):
        screen = self.host.screen
        return "draft" in "".join(cell.text for cell in screen.row(screen.cursor[1]))

    def hold_reason(self):
        return None if self.host.session.status == "idle" else "It is busy."

    async def send(self, text, attachments):
        self.host.put(Item(id=uuid.uuid4().hex, kind="user", text=text))
        if text == "ask":
            self.host.report(status="waiting")
            request = Request(kind="tool", tool="Run", input={}, decisions=["allow", "deny"])
            self.answer = self.host.ask(request)
            self.answer.add_done_callback(lambda done: done.cancelled() or self._reply("asked"))
        else:
            self._reply(text)

    async def interrupt(self):
        self.answer.cancel()
        self.host.report(status="idle")

    def _reply(self, text):
        self.host.spend(input_tokens=100, output_tokens=len(text))
        self.host.put(Item(id=uuid.uuid4().hex, kind="assistant", text=f"**{text}**"))
        self.host.report(status="idle")


class ToyProvider(Provider, kw_only=True):
    """It notes each connection in the file `log`."""

    log: str

    def reach(self, argv, job):
        return ["sh", "-c", 'echo link >> "$0"; exec "$@"', self.log, *argv]
