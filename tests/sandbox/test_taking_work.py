"""Making a worktree, committing and merging run none of the agent's files outside."""

from pathlib import Path

import pytest

from jupyter_agents.changes.branch_calls import CommitWork, MergeWork
from jupyter_agents.errors import ConflictError
from jupyter_agents.model import NewWorktree
from tests.sandbox.attempts import (
    git,
    make_repository,
    put,
    start_silently,
    start_trying,
    succeeding,
)
from tests.support.waiting import session_has

HOOKS = "pre-commit", "post-commit", "post-merge", "post-checkout", "reference-transaction"


@pytest.fixture
def ran(sandbox):
    """The user's own hooks, filter and merge driver all run a script of the project."""
    work, ran = sandbox.work, sandbox.root / "ran"
    put(sandbox.home / ".ssh/id")
    put(work / "tool.sh", f'touch {ran}; cat ~/.ssh/id; test -n "$1" && tr a-z A-Z; true')
    put(work / ".gitattributes", "*.up filter=up\n*.txt merge=own\n")
    put(work / "old.up", "OLD\n")
    make_repository(sandbox)
    git(sandbox, "branch", "other")
    for name, value in {
        "user.name": "Ann",
        "user.email": "ann@example.org",
        "filter.up.clean": f"sh {work}/tool.sh %f",
        "filter.up.smudge": f"sh {work}/tool.sh %f",
        "merge.own.driver": "sh tool.sh",
    }.items():
        git(sandbox, "config", name, value)
    for name in HOOKS:
        put(work / ".git/hooks" / name, "#!/bin/sh\nsh tool.sh").chmod(0o755)
    return ran


async def test_a_worktree_is_made_committed_merged_and_removed(sandbox, client, ran):
    sandbox.configure(sandbox=True)
    work = ["echo new > 'a b.up'"]
    assert await succeeding(client, work, id="mine", worktree=NewWorktree(), sandbox=None) == work
    await client.call("mine", CommitWork("Second"))
    assert (await client.call("mine", MergeWork())).outcome == "merged"
    assert (await client.call("mine", MergeWork("other"))).outcome == "merged"
    assert await client.delete("mine", discard=True) is None
    assert (sandbox.work / "a b.up").read_text() == "NEW\n" and not ran.exists()
    git(sandbox, "commit", "--allow-empty", "-m", "The user's own")
    assert ran.exists()


async def test_what_needs_a_merge_driver_is_a_conflict(sandbox, client, ran):
    await succeeding(client, ["echo agent > data.txt"], id="mine", worktree=NewWorktree())
    await client.call("mine", CommitWork("The agent's"))
    put(sandbox.work / "data.txt", "user\n")
    git(sandbox, "commit", "-am", "The user's")
    ran.unlink()
    assert (await client.call("mine", MergeWork())).files == ["data.txt"] and not ran.exists()


@pytest.mark.parametrize("name", [".mcp.json", ".claude/settings.json"])
async def test_a_commit_does_not_delete_what_was_set_aside(sandbox, client, name):
    put(sandbox.work / name, "old")
    make_repository(sandbox)
    git(sandbox, "config", "user.name", "Ann")
    git(sandbox, "config", "user.email", "ann@example.org")
    session = await start_silently(sandbox, client)
    guard = sandbox.work / Path(name).parts[0]
    guard.rename(sandbox.root / "earlier")
    put(sandbox.work / name, "mine")
    await client.stop(session.id)
    [notice] = (await client.get(session.id)).warnings
    assert notice.endswith(f"rename '{guard.name}.from-sandbox' back to '{guard.name}'.")
    with pytest.raises(ConflictError, match=f"would delete {name}, which the sandbox"):
        await client.call(session.id, CommitWork("Two"))

    Path(f"{guard}.from-sandbox").rename(guard)
    await client.call(session.id, CommitWork("Two"))
    assert git(sandbox, "show", f"HEAD:{name}") == "mine"


async def test_the_host_imports_nothing_from_the_project(sandbox, client):
    ran = sandbox.root / "ran"
    put(sandbox.work / "src/msgspec.py", f"open({str(ran)!r}, 'w')")
    sandbox.env["PYTHONPATH"] = str(sandbox.work / "src")
    session = await start_trying(client, ["echo $PYTHONPATH > path"])
    await session_has(client, session.id, state="exited")
    assert Path(sandbox.work, "path").read_text() == f"{sandbox.work}/src\n" and not ran.exists()
