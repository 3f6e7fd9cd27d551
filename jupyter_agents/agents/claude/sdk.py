"""The Agent SDK, on a process of our own. It takes a second to import, so only remote mode does.

The SDK's own transport has no place for a wrapper or for the user's arguments, adds to the
environment, and keeps the pid to itself.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable

from claude_agent_sdk import (
    ClaudeAgentOptions,
    ClaudeSDKClient,
    PermissionResult,
    PermissionResultAllow,
    PermissionResultDeny,
    PermissionUpdate,
    ToolPermissionContext,
    Transport,
)

from ...model import Json
from ..tail import parse_object
from .permissions import Prompt


def new_client(
    process: asyncio.subprocess.Process,
    on_event: Callable[[Json], None],
    decide: Callable[[Prompt], Awaitable[Json]],
) -> ClaudeSDKClient:
    """A client for calls and approvals. All else goes to `on_event`, in a turn or not."""

    async def can_use_tool(
        tool: str, arguments: Json, context: ToolPermissionContext
    ) -> PermissionResult:
        suggestions = [suggestion.to_dict() for suggestion in context.suggestions]
        decision = await decide(Prompt(tool, arguments, suggestions))
        if decision["behavior"] != "allow":
            return PermissionResultDeny(message=decision["message"])
        updates = [PermissionUpdate.from_dict(u) for u in decision.get("updatedPermissions", [])]
        return PermissionResultAllow(
            updated_input=decision.get("updatedInput"), updated_permissions=updates or None
        )

    return ClaudeSDKClient(ClaudeAgentOptions(can_use_tool=can_use_tool), _Pipes(process, on_event))


class _Pipes(Transport):
    def __init__(
        self, process: asyncio.subprocess.Process, on_event: Callable[[Json], None]
    ) -> None:
        assert process.stdin and process.stdout
        self._input, self._output = process.stdin, process.stdout
        self._on_event = on_event

    async def connect(self) -> None:
        pass

    def is_ready(self) -> bool:
        return not self._input.is_closing()

    async def write(self, data: str) -> None:
        self._input.write(data.encode())
        await self._input.drain()

    async def read_messages(self) -> AsyncIterator[Json]:
        async for line in self._output:
            frame = parse_object(line) or {}  # a wrapper may print anything
            if str(frame.get("type")).startswith("control_"):
                yield frame
            else:
                self._on_event(frame)
        # An error, so that the SDK fails the calls that still wait for an answer.
        raise EOFError("Claude Code has ended.")

    async def end_input(self) -> None:
        self._input.close()

    async def close(self) -> None:
        self._input.close()
