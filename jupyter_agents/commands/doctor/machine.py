"""Checks of the install, the settings, the folders and the system."""

import os
import platform
import shutil
import socket
import tempfile
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from ... import paths
from ...client import Client
from ...client.blocking import block
from ...sandbox import why_not
from ...terminal.engines import new_screen
from ..text import out_of_reach
from .finding import Finding

LOW_SPACE_BYTES = 100 * 1024 * 1024


def install(client: Client) -> Iterator[Finding]:
    names = "jupyter_agents", "jupyter_server"
    versions = ", ".join(f"{name} {version(name)}" for name in names)
    yield Finding("ok", "install", f"{versions}, Python {platform.python_version()}")


def settings(client: Client) -> Iterator[Finding]:
    block(client.read_settings())
    mistake = client.settings_error
    yield Finding("FAIL" if mistake else "ok", "settings", mistake or "they have no mistake")


def providers(client: Client) -> Iterator[Finding]:
    for spec in client.providers():
        text = spec.reason or "its settings are valid; no connection was tried"
        yield Finding("FAIL" if spec.reason else "ok", f"provider {spec.name}", text)


def sandbox(client: Client) -> Iterator[Finding]:
    # An agent that is set to run in it fails its own check.
    problem = why_not()
    yield Finding("note" if problem else "ok", "sandbox", problem or "bubblewrap makes one")


def data_folder(client: Client) -> Iterator[Finding]:
    topic, fix = "data folder", "set JUPYTER_AGENTS_DATA_DIR to another folder"
    try:
        client.data_dir.mkdir(0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=client.data_dir) as folder:
            paths.write_private(Path(folder, "trial"), b"trial")
    except OSError as error:
        problem = f"{client.data_dir} cannot be written: {error.strerror}."
        yield Finding("FAIL", topic, f"{problem} Mend that, or {fix}.")
        return
    free = shutil.disk_usage(client.data_dir).free
    if free > LOW_SPACE_BYTES:
        yield Finding("ok", topic, f"{client.data_dir} can be written; {free >> 20:,} MB free")
    else:
        problem = f"{client.data_dir} has only {free >> 20} MB free."
        yield Finding("note", topic, f"{problem} Make room, or {fix}.")


def socket_folder(client: Client) -> Iterator[Finding]:
    topic, root = "socket folder", client.runtime_root
    try:
        paths.make_runtime_root(root)
        with (
            tempfile.TemporaryDirectory(dir=root) as folder,
            socket.socket(socket.AF_UNIX) as trial,
        ):
            trial.bind(f"{folder}/trial")
    except OSError as error:
        fix = "Set JUPYTER_AGENTS_RUNTIME_DIR to a short path on a local disk."
        yield Finding("FAIL", topic, f"{root} takes no socket: {error.strerror}. {fix}")
    else:
        yield Finding("ok", topic, f"{root} is private, and takes sockets")


def terminal(client: Client) -> Iterator[Finding]:
    try:
        for descriptor in os.openpty():
            os.close(descriptor)
    except OSError as error:
        fix = "Close some terminals, or have /dev/pts mounted here."
        yield Finding("FAIL", "terminal", f"No PTY opens: {error.strerror}. {fix}")
    else:
        yield Finding("ok", "terminal", "a PTY opens")


def screen_engine(client: Client) -> Iterator[Finding]:
    # Only the fast engine has checkpoints.
    if new_screen(80, 24, client.settings.screen_engine).checkpoint():
        yield Finding("ok", "screen engine", "ghostty")
    else:
        fix = "For speed, install pyghostty and leave Agents.screen_engine at `auto`."
        yield Finding("note", "screen engine", f"pyte is slow when a program prints much. {fix}")


def sessions(client: Client) -> Iterator[Finding]:
    found = block(client.sessions())
    running = sum(session.state == "running" for session in found)
    yield Finding("ok", "sessions", f"{running} running, of {len(found)}")
    for session in found:
        for warning in filter(None, [*session.warnings, out_of_reach(session)]):
            yield Finding("note", f"session {session.id}", warning)
