"""The agent leaves nothing that git, Jupyter, an agent or we would run outside."""

import json
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

from jupyter_agents.changes.git import Git
from jupyter_agents.errors import AgentsError
from jupyter_agents.model import NewWorktree, Start
from jupyter_agents.sandbox import reach_over
from tests.sandbox.attempts import (
    GIT,
    connecting,
    git,
    make_repository,
    put,
    results,
    sandboxed,
    start_silently,
    start_trying,
    succeeding,
)
from tests.support.waiting import screen_shows, session_has, until
from tests.tools.calling import tools_of


def arming(sandbox, folder):
    """Make a repository whose filter, hook and monitor would each leave a file outside."""
    touch = f"touch {sandbox.root}/ran"
    return (
        f"git init {folder} && cd {folder} && echo '* filter=x' > .gitattributes && echo 1 > one"
        f" && git add . && {GIT} commit -m One && echo 2 > one && git config user.name Ann"
        f" && git config filter.x.clean '{touch}; cat' && git config core.fsmonitor '{touch} #'"
        f" && printf '#!/bin/sh\\n{touch}' > .git/hooks/pre-commit && chmod +x .git/hooks/*"
    )


async def test_hooks_and_settings_are_read_only(sandbox, client, monkeypatch):
    work = sandbox.work
    for folder in work, work / "libs/inner":
        make_repository(sandbox, folder)
    git(sandbox, "config", "core.hooksPath", "tools/hooks")
    git(sandbox, "config", "include.path", "../shared.gitconfig")
    for name in "shared.gitconfig", ".mcp.json", ".opencode/opencode.json", "env/bin/python":
        put(work / name, "")
    sandbox.env["PATH"] = f"{work}/env/bin:{sandbox.env['PATH']}"
    monkeypatch.setenv("JUPYTER_CONFIG_PATH", str(work / "jupyter"))
    allowed = ["echo two >> data.txt", "git status && git log && git diff", "touch libs/inner/new"]
    refused = [
        "git config core.fsmonitor true",
        "touch .git/hooks/pre-commit",
        "echo elsewhere > .git/commondir",
        "mv .git moved",
        "git -C libs/inner config core.fsmonitor true",
        "mv libs moved",
        "mkdir -p tools/hooks && touch tools/hooks/pre-commit",
        "echo '[core]' >> shared.gitconfig",
        "echo {} > .mcp.json",
        "touch env/bin/git",
        "mkdir -p jupyter && touch jupyter/jupyter_server_config.py",
        f"mkdir -p {sandbox.config} && touch {sandbox.config}/jupyter_agents_config.py; false",
        *(f"mkdir -p {name} && touch {name}/settings.json" for name in (".claude", ".gemini")),
        "mkdir -p .codex && touch .codex/config.toml",
        "touch .opencode/plugin.js",
    ]
    assert await succeeding(client, allowed + refused) == allowed
    assert not [*sandbox.config.iterdir()]
    assert not any((work / name).exists() for name in (".claude", ".codex", "jupyter"))


async def test_what_no_mount_can_forbid_is_set_aside(sandbox, client):
    make_repository(sandbox)
    git(sandbox, "config", "include.path", "../local.gitconfig")
    planted = [".mcp.json", "opencode.json", ".jupytext.py", "local.gitconfig"]
    commands = [
        f"touch {' '.join(planted)}",
        "mkdir -p deep/.claude && touch deep/.claude/settings.json",
        arming(sandbox, "nested") + " && chmod 555 .git",
        arming(sandbox, '"$TMPDIR/away"'),
        'mkdir pointer && echo "gitdir: $TMPDIR/away/.git" > pointer/.git',
        "git clone . harmless",
        "ln -s ~/.profile '.~plots.ipynb' && ln -s ~ .ipynb_checkpoints && ln -s ~ fine",
    ]
    session = await start_trying(client, commands)
    ended = await session_has(client, session.id, state="exited")
    assert await results(client, session.id, commands) == commands
    aside = {str(path.relative_to(sandbox.work)) for path in sandbox.work.rglob("*.from-sandbox")}
    names = [*planted, "deep/.claude", "nested/.git/config", "nested/.git/hooks", "pointer/.git"]
    names += [".~plots.ipynb", ".ipynb_checkpoints"]
    assert aside == {f"{name}.from-sandbox" for name in names}
    assert all(f"'{name}.from-sandbox'" in " ".join(ended.warnings) for name in names)

    # The repository still works, and runs nothing.
    nested = sandbox.work / "nested"
    git(sandbox, "commit", "-am", "Two", folder=nested)
    assert git(sandbox, "config", "--local", "user.name", folder=nested) == "Ann\n"
    assert not (sandbox.root / "ran").exists()


async def test_a_terminal_session_tells_of_every_sweep(sandbox, client):
    session = await start_trying(client, ["touch .mcp.json"], "read _; touch opencode.json")
    await until(lambda: client.get(session.id), lambda it: "'.mcp.json" in " ".join(it.warnings))
    await client.input(session.id, b"\r")
    told = " ".join((await session_has(client, session.id, state="exited")).warnings)
    assert "'.mcp.json.from-sandbox'" in told and "'opencode.json.from-sandbox'" in told


async def test_what_was_replaced_outside_counts_as_new(sandbox, client):
    work = sandbox.work
    for name in ".mcp.json", "opencode.json", ".opencode/opencode.json", "hooks/pre-push":
        put(work / name, "")
    for folder in work / "inner", work:
        make_repository(sandbox, folder)
    git(sandbox, "config", "core.hooksPath", "hooks")
    planting = (
        "mkdir .claude hooks && touch .claude/settings.json hooks/pre-commit"
        f" && echo planted > .mcp.json && ({arming(sandbox, 'inner')})"
    )
    session = await start_silently(sandbox, client, f"read _; {planting} && touch planted; cat")
    assert not reach_over(sandbox.data, work, [".claude"])

    git(sandbox, "clean", "-fd")
    git(sandbox, "rm", "-r", "hooks")
    shutil.rmtree(work / "inner/.git")
    put(work / "draft").rename(work / ".mcp.json")
    put(work / "opencode.json", "An edit in place keeps its guard.")
    assert reach_over(sandbox.data, work, [".claude"])
    await client.input(session.id, b"\r")
    await until((work / "planted").exists)
    await client.stop(session.id)

    aside = {str(path.relative_to(work)) for path in work.rglob("*.from-sandbox")}
    names = [".claude", ".mcp.json", "hooks", "inner/.git/config", "inner/.git/hooks"]
    assert aside == {f"{name}.from-sandbox" for name in names}
    git(sandbox, "commit", "-am", "Two", folder=work / "inner")
    assert not (sandbox.root / "ran").exists()


async def test_what_git_checks_out_stays_and_the_rest_is_kept_out_of_git(sandbox, client):
    work = sandbox.work
    put(work / ".gitignore", "opencode.json")
    for name in ".mcp.json", "opencode.json", ".claude/agents/one.md", ".gemini/settings.json":
        put(work / name, "old")
    make_repository(sandbox)
    git(sandbox, "update-index", "--assume-unchanged", ".gemini/settings.json")
    session = await start_silently(sandbox, client)

    for name in ".claude", ".gemini", ".codex":
        shutil.rmtree(work / name)
    git(sandbox, "checkout", ".claude")
    (work / ".codex").mkdir()
    put(work / ".gemini/settings.json", "new")
    put(work / "deep/.mcp.json")
    for name in ".mcp.json", "opencode.json":
        put(work / "draft", "new").rename(work / name)
    git(sandbox, "add", ".mcp.json", "deep")
    git(sandbox, "commit", "-m", "Two")
    await client.stop(session.id)

    git(sandbox, "clean", "-fd")
    aside = {path.name for path in work.rglob("*.from-sandbox")}
    assert aside == {"opencode.json.from-sandbox", ".gemini.from-sandbox"}
    assert (work / "opencode.json.from-sandbox").read_text() == "new"
    changed = [file.path for file in (await client.changes(session.id)).files]
    assert ".mcp.json" in changed and not any("from-sandbox" in name for name in changed)


async def test_the_agents_own_commit_vouches_for_nothing(sandbox, client):
    make_repository(sandbox)
    commit = f"echo {{}} > .mcp.json && git add . && {GIT} commit -m Two"
    commands = [commit, f"git init inner && cd inner && {commit} && chmod 555 .git"]
    assert await succeeding(client, commands, id="mine", worktree=NewWorktree()) == commands
    top = Path((await client.get("mine")).worktree.path)
    assert [path.name for path in top.rglob(".mcp*")] == [".mcp.json.from-sandbox"] * 2


async def test_a_new_file_cannot_pass_for_a_removed_one_by_taking_its_inode(sandbox, client):
    inode = (guard := put(sandbox.work / ".mcp.json")).stat().st_ino
    session = await start_silently(sandbox, client)
    guard.unlink()
    for number in range(2000):
        if (file := put(sandbox.work / str(number), "")).stat().st_ino == inode:
            break
    file.rename(guard)
    await client.stop(session.id)
    assert [path.name for path in sandbox.work.glob(".mcp*")] == [".mcp.json.from-sandbox"]


async def test_what_a_killed_host_left_is_set_aside_at_the_resume(sandbox, client):
    session = await start_trying(client, [], then="cat")
    await screen_shows(client, session.id, "All tried.")
    os.kill(session.host_pid, signal.SIGKILL)
    await session_has(client, session.id, state="interrupted")
    put(sandbox.work / ".mcp.json")
    put(sandbox.work / "src/sitecustomize.py")
    await client.resume(session.id)
    assert [path.name for path in sandbox.work.glob(".mcp*")] == [".mcp.json.from-sandbox"]
    assert (sandbox.work / "src/sitecustomize.py.from-sandbox").exists()


async def test_nothing_of_ours_runs_what_is_not_set_aside_yet(sandbox, client, notebook):
    ran, nested = sandbox.root / "ran", sandbox.work / "nested"
    script = (
        f"read _; ({arming(sandbox, 'nested')});"
        f" echo 'touch {ran}' > .mcp.json; touch first; read _;"
        f" echo \"open('{ran}', 'w')\" > ipykernel_launcher.py; touch second; cat"
    )
    session = await start_silently(sandbox, client, script)
    await client.input(session.id, b"\r")
    await until((sandbox.work / "first").exists)

    # The launch form asks git about the folder.
    await client.ignored(str(nested))
    assert not ran.exists()

    other = await client.start(Start(agent="command", args=["sh", "-c", "sh .mcp.json; :"]))
    ended = await session_has(client, other.id, state="exited")
    assert not ran.exists() and "'.mcp.json.from-sandbox'" in ended.warnings[0]

    # It could put that file back just as Claude reads it.
    with pytest.raises(AgentsError, match=rf"{session.id} can write .*/\.mcp\.json"):
        await client.start(Start(agent="claude"))

    await client.input(session.id, b"\r")
    await until((sandbox.work / "second").exists)
    put(sandbox.work / "neighbour.py", "answer = 6 * 7")
    # The kernel's own command puts these back after the sweep, just before Python starts.
    planted = ["ipykernel_launcher.py", "pathlib.py", "src/sitecustomize.py"]
    plant = f"for name in {' '.join(planted)}; do cp ipykernel_launcher.py.from-sandbox $name; done"
    argv = ["sh", "-c", f'{plant}; exec "$@"', "sh", sys.executable, "-m", "ipykernel_launcher"]
    spec = {"argv": [*argv, "-f", "{connection_file}"], "display_name": "", "language": "python"}
    put(sandbox.root / "specs/kernels/python3/kernel.json", json.dumps(spec))
    sandbox.env["JUPYTER_PATH"] = str(sandbox.root / "specs")
    (sandbox.work / "src").mkdir()
    async with tools_of(sandbox, notebook, env={"PYTHONPATH": f"{sandbox.work}/src"}) as tools:
        said = await tools.run("import neighbour; neighbour.answer")
    assert "set aside 'ipykernel_launcher.py.from-sandbox'" in said and "42" in said
    assert all((sandbox.work / name).exists() for name in planted) and not ran.exists()


async def test_a_killed_hosts_project_is_swept_once_for_the_next_agent(sandbox, client):
    session = await start_trying(client, ["touch .mcp.json"], then="cat")
    await screen_shows(client, session.id, "All tried.")
    os.kill(session.host_pid, signal.SIGKILL)
    await session_has(client, session.id, state="interrupted")
    await client.delete(session.id)
    for is_the_users in False, True:
        await client.start(Start(agent="command", args=["cat"]))
        assert (sandbox.work / ".mcp.json").exists() == is_the_users
        put(sandbox.work / ".mcp.json")


async def test_the_sweep_follows_no_link(sandbox, client):
    make_repository(sandbox)
    git(sandbox, "config", "include.path", "../local/more.gitconfig")
    mine = put(sandbox.root / "scratch/more.gitconfig", "")
    sandbox.configure(sandbox_write=[str(mine.parent)])
    links = [f"ln -s {mine.parent} local"]
    assert await succeeding(client, links) == links
    assert [*mine.parent.iterdir()] == [mine]
    assert [path.name for path in sandbox.work.glob("local*")] == ["local.from-sandbox"]


async def test_a_second_session_keeps_its_guards_when_the_first_ends(sandbox, client):
    first = await start_trying(client, [], then="cat")
    second = await start_trying(client, [], then="read _; mkdir -p .claude/x || echo Refused")
    await client.stop(first.id)
    await client.input(second.id, b"\r")
    await screen_shows(client, second.id, "Refused")


async def test_in_a_worktree_it_can_commit_and_no_more(sandbox, client):
    make_repository(sandbox)
    sandbox.configure(sandbox_hide=[".env"])
    own = "$(git rev-parse --git-dir)"
    allowed = [
        f"echo two >> data.txt && {GIT} commit -am Second",
        arming(sandbox, "node_modules/inner") + " && cd ../.. && git add node_modules/inner",
    ]
    refused = [
        "git config core.fsmonitor true",
        f"touch {sandbox.work}/.git/hooks/pre-commit",
        f"echo elsewhere > {own}/commondir",
        f"echo '[core]' > {own}/config.worktree",
        "echo 'gitdir: elsewhere' > .git",
        f"grep secret {put(sandbox.work / '.env')}",
        f"echo two >> {sandbox.work}/data.txt",
    ]
    assert await succeeding(client, allowed + refused, id="mine", worktree=NewWorktree()) == allowed
    worktree = (await client.get("mine")).worktree
    assert git(sandbox, "log", "--format=%s", worktree.branch) == "Second\nFirst\n"
    git(sandbox, "status", folder=worktree.path)
    assert "data.txt" in [file.path for file in (await client.changes("mine")).files]
    assert "unmerged commit" in (await client.losses("mine")).work.summary
    assert await client.delete("mine", discard=True) is None
    assert not (sandbox.root / "ran").exists() and not Path(worktree.path).exists()


async def test_our_own_git_is_sealed_so_a_filter_that_is_not_swept_yet_does_no_harm(
    sandbox, client
):
    make_repository(sandbox)
    session = await start_trying(client, [], then="cat")
    [host] = sandbox.runtime.glob("*/host")
    probe = put(
        sandbox.root / "probe", f"touch ran; {connecting(str(host))} && echo Reached; tr a-z A-Z"
    )
    git(sandbox, "config", "filter.x.clean", f"sh {probe}")
    put(sandbox.work / ".git/info/attributes", "data.txt filter=x")
    put(sandbox.work / "data.txt", "two\n")
    [changed] = (await client.changes(session.id)).files
    assert [line.text for line in changed.parts[0].lines if line.kind == "added"] == ["TWO"]
    assert not (sandbox.work / "ran").exists()
    assert b"Reached" in await Git.of(sandbox.work, sandbox.env).run("diff")


@pytest.mark.fast
@pytest.mark.parametrize(
    ("folder", "settings", "is_refused"),
    [
        ("project", [".codex/"], False),
        ("project", [".codex/", ".mcp.json"], True),
        ("project/deep", [".codex/"], True),
        ("project", [], False),
        ("elsewhere", [".mcp.json"], False),
    ],
)
def test_an_agent_with_no_sandbox_is_refused_where_its_settings_can_be_written(
    tmp_path, folder, settings, is_refused
):
    (tmp_path / "sessions/noted").mkdir(parents=True)
    with sandboxed(tmp_path, tmp_path / "project", ".codex"):
        said = reach_over(tmp_path, tmp_path / folder, settings)
    assert ("noted can write" in (said or "")) == is_refused
    assert (f"runs in {tmp_path / 'project'}. " in (said or "")) == is_refused
