"""The environment that an agent gets, and the part of it that is safe to keep."""

import asyncio
import os
import shlex
import signal
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from fnmatch import fnmatchcase

from ..agents import ADAPTERS
from ..terminal.processes import MARKER

LOGIN_SECONDS = 15

# Credentials for Jupyter, and what describes the caller's own terminal or kernel.
_DROPPED = (
    *("JUPYTERHUB_API_TOKEN", "JPY_API_TOKEN", "JUPYTER_TOKEN", "JUPYTER_TOKEN_FILE"),
    *("JPY_PARENT_PID", "JPY_SESSION_NAME", "COLUMNS", "LINES", "TERMCAP", "OLDPWD", "_"),
    *("TMUX", "TMUX_PANE", "STY", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "VTE_VERSION"),
    *("KITTY_WINDOW_ID", "WT_SESSION", "LC_TERMINAL", MARKER),
)
# What ipykernel sets for the sake of its own output.
_KERNELS_OWN = {
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "FORCE_COLOR": "1",
    "CLICOLOR_FORCE": "1",
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
}
# Named one by one, because any other variable may hold a secret.
_KEPT = (
    *("PATH", "VIRTUAL_ENV", "PYTHONPATH", "LD_LIBRARY_PATH", "CUDA_VISIBLE_DEVICES"),
    *("CONDA_PREFIX*", "CONDA_DEFAULT_ENV", "CONDA_SHLVL", "CONDA_EXE", "XDG_*_HOME"),
)


def for_agent(caller: Mapping[str, str]) -> dict[str, str]:
    markers = {name for adapter in ADAPTERS.values() for name in adapter.nesting_markers}
    kernels_own = _KERNELS_OWN if "JPY_PARENT_PID" in caller else {}
    env = {
        name: value
        for name, value in caller.items()
        if name not in _DROPPED and name not in markers and kernels_own.get(name) != value
    }
    return env | {"TERM": "xterm-256color", "COLORTERM": "truecolor"}


def is_kept(name: str, adapter_variables: tuple[str, ...]) -> bool:
    """Whether a variable defines the session, so that a resume must restore it."""
    return name in adapter_variables or any(fnmatchcase(name, pattern) for pattern in _KEPT)


def allocated(caller: Mapping[str, str]) -> dict[str, str]:
    """The GPUs that a scheduler gave the caller, which override those of an earlier job."""
    names = ["CUDA_VISIBLE_DEVICES"] if "SLURM_JOB_ID" in caller else []
    return {name: caller.get(name, "") for name in names}


async def of_login_shell(base: Mapping[str, str]) -> tuple[dict[str, str], str | None]:
    """What a new terminal would have, or else `base` and the reason."""
    shell = base.get("SHELL") or "/bin/sh"
    try:
        env = await asyncio.to_thread(_ask_shell, shell, base)
    except (OSError, subprocess.TimeoutExpired) as error:
        env, cause = {}, getattr(error, "strerror", f"it took over {LOGIN_SECONDS} s")
    else:
        cause = "its start-up files ended it early"
    if "PATH" not in env:
        return dict(base), f"The login shell {shell} gave no environment: {cause}."
    # Some systems' profiles reset the PATH, which would lose the server's own environment.
    folders = [*env["PATH"].split(os.pathsep), *base.get("PATH", "").split(os.pathsep)]
    return env | {"PATH": os.pathsep.join(dict.fromkeys(filter(None, folders)))}, None


def _ask_shell(shell: str, base: Mapping[str, str]) -> dict[str, str]:
    # Through a file: start-up files print things, and leave daemons that hold a pipe open.
    with tempfile.NamedTemporaryFile() as dump:
        # Interactive too, since people keep their keys in .bashrc.
        argv = [shell, "-l", "-i", "-c", f"/usr/bin/env -0 > {shlex.quote(dump.name)}"]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(
            argv, env=base, cwd="/", stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
        ) as process:
            try:
                process.wait(LOGIN_SECONDS)
            except subprocess.TimeoutExpired:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                raise
        pairs = (os.fsdecode(entry).partition("=") for entry in dump.read().split(b"\0"))
        return {name: value for name, _, value in pairs if name}
