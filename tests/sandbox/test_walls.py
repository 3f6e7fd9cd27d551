"""What a program inside can and cannot do. Outside, it can do all that it is refused here."""

import ctypes
import socket
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from jupyter_agents.errors import InvalidError
from jupyter_agents.model import Change, Start
from jupyter_agents.notebook.lending import Lender
from jupyter_agents.paths import make_private
from jupyter_agents.sandbox import why_not
from tests.sandbox.attempts import connecting, put, results, start_trying, succeeding
from tests.support.waiting import screen_shows, session_has, until

LANDLOCK, ITS_VERSION = 444, 1


async def check(client, allowed, refused, **fields):
    assert await succeeding(client, allowed + refused, **fields) == allowed
    assert await succeeding(client, refused, sandbox=False, **fields) == refused


async def test_it_writes_only_its_project_and_its_own_state(sandbox, client):
    beside, profile = put(sandbox.home / "notes/old.txt"), sandbox.home / ".profile"
    (sandbox.work / "link").symlink_to(beside)
    allowed = [
        "mkdir new && echo 1 > new/file",
        'echo 1 > "$TMPDIR/file" && mkdir -p "$XDG_CACHE_HOME/pip"',
        f"grep secret {beside}",
    ]
    refused = [
        f"echo 1 >> {beside}",
        "echo 1 >> link",
        f"ln {beside} hard && echo 1 >> hard",
        f"echo '#' >> {profile}",
        "touch ~/new",
        f"touch {sandbox.bin}/new",
    ]
    await check(client, allowed, refused)
    assert (sandbox.work / "new/file").read_text() == "1\n"


async def test_it_cannot_read_secrets(sandbox, client):
    home, runtime = sandbox.home, sandbox.home / "runtime"
    (home / ".kube").symlink_to(put(home / "dotfiles/kube/config").parent)
    sandbox.env |= {"JUPYTER_RUNTIME_DIR": str(runtime), "AWS_SECRET_ACCESS_KEY": "secret"}
    sandbox.env["AWS_SHARED_CREDENTIALS_FILE"] = str(put(home / "cloud/keys"))
    names = [".ssh/id_ed25519", ".aws/credentials", ".config/gcloud/credentials.db", ".new/token"]
    names += [".claude/projects/other/talk.jsonl", "cloud/keys", "dotfiles/kube/config"]
    files = [home / name for name in names] + [sandbox.config / "jupyter_server_config.json"]
    files += [runtime / "kernel-1.json", runtime / "jpserver-1.json"]
    refused = [f"grep secret {put(file)}" for file in files] + ["env | grep =secret"]
    allowed = [f"grep secret {put(home / 'cloud/notes')}", "test $GH_TOKEN = given"]
    await check(client, allowed, refused, env={"GH_TOKEN": "given"})


async def test_a_secret_that_is_made_or_replaced_later_stays_hidden(sandbox, client):
    put(sandbox.home / ".netrc")
    look = "grep -qs secret ~/.netrc ~/.aws/credentials || echo Neither"
    session = await start_trying(client, [], then=f"read _; {look}")
    await screen_shows(client, session.id, "All tried.")
    put(sandbox.home / ".aws/credentials")
    put(sandbox.home / "draft").rename(sandbox.home / ".netrc")
    await client.input(session.id, b"\r")
    await screen_shows(client, session.id, "Neither")


async def test_it_cannot_reach_its_host_or_another_session(sandbox, client):
    other = await start_trying(client, [], then="exec cat", id="other")
    hosts = f"for host in {sandbox.runtime}/*/host; do {connecting('$host')} && exit; done; false"
    tools = f"ls {sandbox.runtime}/*/agent/tools | wc -l"
    refused = [
        hosts,
        f"grep -r marker {sandbox.data}/sessions",
        f"ls {sandbox.data}/sessions/other",
        f"cat {(history := put(sandbox.data / 'saves/history'))}",
        f"touch {history}",
        f"test $({tools}) -gt 1",
        f"kill -0 {other.host_pid}",
        f"grep jupyter_agents /proc/{other.host_pid}/cmdline",
    ]
    await check(client, [f"test $({tools}) = 1"], refused)


async def test_it_cannot_reach_a_waiting_cell_that_came_before_it_or_after(sandbox, client):
    folder = make_private(make_private(sandbox.runtime) / "waiting")
    early, late = (connecting(str(folder / name)) for name in (".early", ".late"))
    with closing(Lender(folder / ".early")):
        session = await start_trying(client, [], then=f"read _; {late} 2>&1 | tail -1; cat")
        await screen_shows(client, session.id, "All tried.")
        with closing(Lender(folder / ".late")):
            await client.input(session.id, b"\r")
            await screen_shows(client, session.id, "FileNotFoundError")
            await check(client, [], [early, late, f"touch {folder}/mark"])


async def test_it_cannot_reach_the_users_other_sockets(sandbox, client):
    folder = put(sandbox.home / "notes/old.txt").parent
    with closing(socket.socket(socket.AF_UNIX)) as named, socket.socket(socket.AF_UNIX) as abstract:
        named.bind(str(folder / "socket"))
        abstract.bind(f"\0{sandbox.root}")
        named.listen()
        abstract.listen()
        tries = [connecting(f"\0{sandbox.root}")], [connecting(str(folder / "socket"))]
        # Only Landlock, in a kernel that is new enough, shuts off the first.
        has_landlock = ctypes.CDLL(None).syscall(LANDLOCK, 0, 0, ITS_VERSION) >= 6
        await check(client, *(([], tries[0] + tries[1]) if has_landlock else tries))


async def test_settings_add_paths_and_a_resume_keeps_the_sandbox(sandbox, client):
    shown, results_folder = (
        put(sandbox.home / ".tool/settings"),
        put(sandbox.home / "out/old").parent,
    )
    put(sandbox.work / ".env")
    (sandbox.work / "planted").symlink_to(put(sandbox.home / ".ssh/id").parent)
    profile = {"sandbox_read": ["~/.tool"], "sandbox_write": ["planted"]}
    sandbox.configure(
        sandbox=True, sandbox_write=["~/out"], sandbox_hide=[".env"], profiles={"command": profile}
    )
    commands = [f"grep secret {shown}", f"touch {results_folder}/new"]
    commands += ["grep secret .env", "grep secret planted/id", "touch ~/new"]
    session = await start_trying(client, commands, sandbox=None)
    assert session.sandbox and await results(client, session.id, commands) == commands[:2]
    assert all(spec.sandbox for spec in await client.specs())

    await session_has(client, session.id, state="exited")
    await client.clear_history(session.id)
    sandbox.configure()
    assert (await client.resume(session.id)).sandbox
    assert await results(client, session.id, commands) == []


async def test_a_hidden_file_that_was_replaced_is_told_of(sandbox, client):
    put(sandbox.work / ".env")
    sandbox.configure(sandbox_hide=[".env"])
    session = await start_trying(
        client, [], then="read _; while :; do sleep 1; echo Working; sleep 3; done"
    )
    await screen_shows(client, session.id, "All tried.")
    put(sandbox.work / "draft").rename(sandbox.work / ".env")
    await client.input(session.id, b"\r")
    warned = await until(lambda: client.get(session.id), lambda now: now.warnings)
    assert "no longer guards '.env'" in warned.warnings[0]


async def test_a_shell_gets_its_keys_and_its_work_is_seen_and_ended(sandbox, client):
    session = await client.start(Start(agent="shell", sandbox=True))
    await client.input(session.id, b"echo $((6 * 7))\r")
    await screen_shows(client, session.id, "42")
    assert (await client.losses(session.id)).stop == []
    await client.input(session.id, b"setsid -f sleep 4001; sleep 4000\r")
    await until(lambda: client.losses(session.id), lambda now: now.stop == ["It is running sleep."])
    await until(lambda: sandbox.running("4001"))
    await client.input(session.id, b"\x03")
    await until(lambda: not sandbox.running("4000"))
    await client.input(session.id, b"exit 7\r")
    await session_has(client, session.id, state="exited", exit_code=7)
    await until(lambda: not sandbox.running("4001"))


async def test_ctrl_c_reaches_the_program_and_not_the_sandbox(client):
    session = await start_trying(client, [], then="trap 'echo Caught' INT; echo Set; cat; cat")
    await screen_shows(client, session.id, "Set")
    await client.input(session.id, b"\x03")
    await screen_shows(client, session.id, "Caught")
    assert (await client.get(session.id)).state == "running"


async def test_a_start_in_the_home_gets_a_folder_of_its_own(sandbox, client):
    put(sandbox.home / "notes.txt")
    allowed, refused = ["touch made", "grep secret ~/notes.txt"], ["touch ~/.bashrc"]
    assert await succeeding(client, allowed + refused, cwd=str(sandbox.home)) == allowed
    [session] = await client.sessions()
    assert session.cwd == str(sandbox.home / "agent-sandbox") and Path(session.cwd, "made").exists()
    silent = Start(agent="command", args=["cat"], sandbox=True, cwd=str(sandbox.home))
    assert "works in ~/agent-sandbox" in (await client.start(silent)).warnings[0]


async def test_a_folder_that_holds_the_home_is_refused_and_nothing_starts(sandbox, client):
    with pytest.raises(InvalidError, match="Start it in a folder of its own"):
        await start_trying(client, ["touch ran"], cwd=str(sandbox.root))
    assert not await client.sessions() and not [*sandbox.root.glob(".[cgo]*")]
    assert not (sandbox.root / "ran").exists()


async def test_a_folder_that_has_become_a_link_is_not_followed(sandbox, client):
    (inner := sandbox.work / "inner").mkdir()
    session = await start_trying(client, ["touch ran"], cwd="inner")
    await session_has(client, session.id, state="exited")
    inner.rename(sandbox.work / "moved")
    inner.symlink_to(put(sandbox.home / "notes/old.txt").parent)
    with pytest.raises(InvalidError, match="replaced by a link"):
        await client.resume(session.id)
    assert not (inner / "ran").exists()
    await client.change(session.id, Change(cwd="moved"))
    assert (await client.resume(session.id)).sandbox


def test_where_namespaces_are_forbidden_nothing_starts_and_the_cause_is_told(sandbox):
    assert why_not() is None
    # In a namespace of the test's own, which may make no further ones.
    forbid = 'echo 0 > /proc/sys/user/max_user_namespaces && exec "$@"'
    run = ["jupyter-agents", "run", "command", "--sandbox", "-d", "--", "touch", "ran"]
    done = subprocess.run(
        ["unshare", "--map-root-user", "sh", "-c", forbid, "sh", *run],
        env=sandbox.env,
        cwd=sandbox.work,
        capture_output=True,
        text=True,
    )
    assert done.returncode and "It needs user namespaces" in done.stderr
    assert [*sandbox.work.iterdir()] == []
