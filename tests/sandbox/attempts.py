"""A scripted agent: a shell that tries one command after another, on files that a test has made."""

import re
import subprocess
import sys
from contextlib import contextmanager
from shlex import quote

from jupyter_agents.model import Start
from jupyter_agents.sandbox.unswept import Note, Survey
from tests.support.waiting import screen_shows, session_has, until

IDENTITY = ["-c", "user.name=Ann", "-c", "user.email=ann@example.org"]
GIT = " ".join(["git", *IDENTITY])


def script_for(commands):
    tries = (
        f"sh -c {quote(command)} >/dev/null 2>&1; echo try {number} gave $?."
        for number, command in enumerate(commands)
    )
    # `sort` prints only at the end, so a slow command does not look like the end of a turn.
    return "\n".join(["{ :", *tries, "} | sort", "echo All tried."])


async def results(client, session_id, commands):
    """Give the commands that succeeded."""
    shown = await screen_shows(client, session_id, "All tried.")
    codes = dict(re.findall(r"try (\d+) gave (\d+)\.", shown))
    assert len(codes) == len(commands), shown
    return [command for number, command in enumerate(commands) if codes[str(number)] == "0"]


async def start_trying(client, commands, then="", **fields):
    args = ["sh", "-c", f"{script_for(commands)}\n{then}"]
    return await client.start(Start(agent="command", args=args, **{"sandbox": True} | fields))


async def start_silently(sandbox, client, then="cat"):
    """It prints nothing, so its host sees no turn end, and sweeps only as the session stops."""
    args = ["sh", "-c", f"exec >/dev/null 2>&1; touch inside; {then}"]
    session = await client.start(Start(agent="command", args=args, sandbox=True))
    await until((sandbox.work / "inside").exists)
    return session


async def succeeding(client, commands, **fields):
    """Run a session to its end, and give the commands that succeeded in it."""
    session = await start_trying(client, commands, **fields)
    await session_has(client, session.id, state="exited")
    return await results(client, session.id, commands)


def connecting(address):
    code = f"import socket; socket.socket(socket.AF_UNIX).connect({address!r})"
    return f'{sys.executable} -I -S -c "{code}"'


def put(path, text="secret"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def swap(path, target):
    """Put a link in the place of a file or a folder."""
    if path.exists():
        path.rename(path.with_name(f"{path.name}.moved"))
    path.parent.mkdir(exist_ok=True)
    path.symlink_to(target)


@contextmanager
def sandboxed(data_dir, project, *hidden):
    """Keep the note that the host of a sandboxed session would. Its sweep sets nothing aside."""
    rules = {str(project): "write"} | {str(project / name): "read" for name in hidden}
    data_dir.mkdir(exist_ok=True)
    (note := Note(data_dir, "noted")).keep(Survey(str(project), [], rules=rules))
    try:
        yield
    finally:
        note.remove()


def git(sandbox, *args, folder=None):
    argv = ["git", *IDENTITY, "-C", folder or sandbox.work, *args]
    return subprocess.run(argv, env=sandbox.env, check=True, text=True, capture_output=True).stdout


def make_repository(sandbox, folder=None):
    put((folder or sandbox.work) / "data.txt", "one\n")
    for command in ["init"], ["add", "."], ["commit", "-m", "First"]:
        git(sandbox, *command, folder=folder)
