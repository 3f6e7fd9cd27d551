"""Starting a kernel beside a sandboxed agent, which could put a file back after any sweep."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..offload import in_thread
from .unswept import policies

_VARIABLE = "JUPYTER_AGENTS_SANDBOXED"
# Python runs the `sitecustomize` in this folder before it imports from the kernel's own.
_HOOK = str(Path(__file__).with_name("python_path"))


def guard_starts(manager: Any, data_dir: Path) -> None:
    """Have a KernelManager's kernel import nothing of an agent's, at each start and restart."""
    launch = manager._async_launch_kernel

    async def guarded(*args: Any, **options: Any) -> None:
        found = await in_thread(policies, data_dir)
        if folders := {folder for policy in found for folder in policy.writable()}:
            options["env"] = _without(folders, options.get("env") or os.environ)
        await launch(*args, **options)

    manager._async_launch_kernel = guarded


def _without(folders: set[Path], env: Mapping[str, str]) -> dict[str, str]:
    return {
        **env,
        # A folder's name may hold any separator.
        _VARIABLE: " ".join(bytes(folder).hex() for folder in sorted(folders)),
        "PYTHONPATH": os.pathsep.join(filter(None, [_HOOK, env.get("PYTHONPATH")])),
    }
