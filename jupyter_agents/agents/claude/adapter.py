"""Claude Code, as the host sees it."""

import shutil
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

from ..contract import Adapter


class ClaudeAdapter(Adapter):
    config_variables = ("CLAUDE_CONFIG_DIR",)
    nesting_markers = ("CLAUDECODE", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_ENTRYPOINT")
    install_hint = "Install Claude Code: https://code.claude.com/docs/en/setup"

    @classmethod
    def default_command(cls, env: Mapping[str, str]) -> list[str]:
        sdk = find_spec("claude_agent_sdk")
        assert sdk and sdk.origin
        bundled = Path(sdk.origin).with_name("_bundled") / "claude"
        on_path = shutil.which("claude", path=env.get("PATH"))
        return [str(bundled) if bundled.exists() and not on_path else "claude"]
