"""Hosts on this machine."""

import asyncio
import json
import sys
from collections.abc import Mapping
from subprocess import PIPE

from ..errors import UnavailableError
from ..protocol import Launch, Stream, result_of, to_json
from ..terminal.processes import HOST_MODULE

# All that a host itself needs. The agent's environment travels in the Launch.
_HOST_VARIABLES = (
    "HOME",
    "PATH",
    "LANG",
    "LC_ALL",
    "LD_LIBRARY_PATH",
    "PYTHONPATH",
    "PYTHONHOME",
    "PYTHONUSERBASE",
    # For the webhook.
    *("HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR"),
)


async def start_host(launch: Launch, environ: Mapping[str, str]) -> None:
    """Return once the agent has started."""
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", HOST_MODULE),
        stdin=PIPE,
        stdout=PIPE,
        stderr=PIPE,
        cwd="/",
        env={name: environ[name] for name in _HOST_VARIABLES if name in environ},
        start_new_session=True,
    )
    reply, errors = await process.communicate(to_json(launch))
    if not reply:
        cause = errors.decode(errors="replace").strip().rpartition("\n")[2] or "it was killed"
        raise UnavailableError(f"The session's host could not start: {cause}")
    result_of(json.loads(reply))


async def connect(socket_path: str) -> Stream:
    return Stream(*await asyncio.open_unix_connection(socket_path))
