"""Waiting for Slurm's jobs, and outlasting one's own."""

import asyncio
import os
import signal

import pytest

from jupyter_agents.conditions import Surroundings, find, load
from jupyter_agents.errors import UnavailableError
from jupyter_agents.model import Session, Start
from jupyter_agents.providers.slurm_commands import shared
from tests.providers.test_slurm import hold_sbatch, shell
from tests.support.far_ends import program
from tests.support.waiting import screen_shows, session_has, until

pytestmark = pytest.mark.waits


def submit(slurm, sandbox, script, *options):
    output = f"--output={sandbox.work}/log %A_%a"
    return slurm.run("sbatch", "--parsable", output, *options, f"--wrap={script}").strip()


def wrap(sandbox, name, before="", after=""):
    """Put the real command in a script."""
    (sandbox.bin / name).write_text(f'#!/bin/sh\n{before}\n{program(name)} "$@" {after}\n')
    (sandbox.bin / name).chmod(0o700)


@pytest.fixture
def around(slurm_end, sandbox):
    session = Session(id="me", agent="toy", title="", cwd="")
    return Surroundings(session, sandbox.env, sandbox.data, sandbox.runtime)


async def test_the_outcome_of_a_job_and_of_an_array(around, slurm, sandbox):
    session = around.session
    calls = sandbox.root / "calls"
    wrap(sandbox, "squeue", before=f"echo >> {calls}")
    job = submit(slurm, sandbox, "seq 5000; echo loss 0.1; exit 3", "--hold")
    array = submit(slurm, sandbox, "exit $((SLURM_ARRAY_TASK_ID - 1))", "--array=1-2", "--hold")
    one, many = (load(find(f"job:{name}", around)) for name in (job, array))
    began = asyncio.get_running_loop().time()
    waits = asyncio.gather(many.wait(around), *(one.wait(around) for _ in range(20)))
    slurm.run("scontrol", "release", f"{job},{array}")
    tasks, outcome, *_ = await waits
    assert outcome.startswith(f"Job {job}: FAILED, exit code 3, took 00:00:0")
    assert outcome.endswith("5000\nloss 0.1") and len(outcome) < 3000
    assert "1 FAILED" in tasks and "1 COMPLETED" in tasks and f"Job {array}_2: FAILED" in tasks
    # All the waits share the polls, which are two seconds apart.
    assert len(calls.read_text()) <= 3 + (asyncio.get_running_loop().time() - began) / 2
    assert await load(find(f"job:{job}", around)).wait(around) == outcome
    # A sandboxed agent gets only a log that it could read itself.
    session.sandbox = True
    for folder in sandbox.work, sandbox.home:
        session.cwd = str(folder)
        assert ("loss 0.1" in await one.wait(around)) == (folder == sandbox.work)


async def test_a_task_that_failed_is_told_after_slurm_forgot_it(around, slurm, sandbox):
    # Slurm takes minutes to forget a task, so the first is hidden once the file `go` is there.
    go = sandbox.work / "go"
    hide = f"| if [ -e {go} ]; then %s; else cat; fi"
    wrap(sandbox, "squeue", after=hide % "grep -v '_1|'")
    wrap(sandbox, "scontrol", after=hide % "sed '/ArrayTaskId=1 /,/^$/d'")
    script = (
        "[ $SLURM_ARRAY_TASK_ID = 1 ] && echo diverged && exit 7;"
        f" until [ -e {go} ]; do sleep 0.05; done"
    )
    array = submit(slurm, sandbox, script, "--array=1-3")
    waiting = asyncio.create_task(load(find(f"job:{array}", around)).wait(around))
    await until((sandbox.runtime / "scontrol.json").read_text, lambda s: f"'{array}_1'" in s)
    go.touch()
    counts, task, _, log = (await waiting).splitlines()
    assert counts.startswith("Tasks: 2 COMPLETED, 1 FAILED.")
    assert task.startswith(f"Job {array}_1: FAILED, exit code 7") and log == "diverged"


def test_a_refusal_is_shared_like_an_answer(around, sandbox):
    calls = sandbox.root / "calls"
    wrap(sandbox, "scontrol", before=f"echo >> {calls}")
    for _ in range(100):
        with pytest.raises(UnavailableError, match="Invalid job id"):
            shared(["scontrol", "show", "job", "99999"], sandbox.runtime, 3600, around.env)
    assert len(calls.read_text()) == 1


async def test_a_session_goes_on_in_a_new_job_and_is_told_why(slurm_end, slurm, client):
    options = {"time": "1:00:00", "renewals": 1}
    start = Start(agent="claude", mode="remote", provider="far", provider_options=options)
    start.prompt, start.cwd = "say: before", str(slurm_end.box.work)
    first = await client.start(start)
    await session_has(client, first.id, last_line="before", status="idle")
    slurm.run("scontrol", "update", f"job={first.job}", "EndTime=now+1")
    await until(lambda: "its time was up" in str(slurm_end.model.heard()))
    assert "say: before" in str(slurm_end.model.heard())
    await until(
        lambda: client.conversation(first.id),
        lambda page: any(item.mark == "event" for item in page.items),
    )
    second = await session_has(client, first.id, state="running", status="idle")
    items = (await client.conversation(first.id)).items
    assert [item.text for item in items if item.kind == "user"] == ["say: before"]
    assert sum(item.mark == "event" for item in items) == 1
    slurm.run("scontrol", "update", f"job={second.job}", "EndTime=now+1")
    ended = await session_has(client, first.id, state="interrupted")
    assert ended.reason == f"Job {second.job} has ended: its time was up." != first.job


async def test_a_requeued_job_resumes_its_session_with_what_modules_set(
    slurm_end, slurm, client, sandbox
):
    slurm_end.configure(options=["--requeue"])
    sandbox.env |= {
        "LD_LIBRARY_PATH": "/module/lib",
        "SBATCH_JOB_NAME": "x",
        "SBATCH_TIMELIMIT": "7",
    }
    session = await client.start(shell())
    first = await session_has(client, session.id, state="running", status="idle")
    assert "TimeLimit=00:07:00" in slurm.run("scontrol", "show", "job", session.job)
    slurm.run("scontrol", "requeue", session.job)
    # It is pending during the clean-up too, when its start cannot be set yet.
    queued = await until(lambda: client.get(session.id), lambda s: "in the queue" in str(s.reason))
    assert queued.state == "pending"
    slurm.run("scontrol", "update", f"job={session.job}", "StartTime=now")
    again = await session_has(client, session.id, state="running", status="idle")
    assert again.job == first.job and again.pid != first.pid
    await client.input(session.id, b"echo [$LD_LIBRARY_PATH]\r")
    await screen_shows(client, session.id, "[/module/lib]")


async def test_a_job_whose_submission_was_cut_off_is_found_again(slurm_end, slurm, client, sandbox):
    held = hold_sbatch(sandbox)
    starting = asyncio.create_task(client.start(shell(partition="closed")))
    await until(held.exists)
    [session] = await client.sessions()
    os.kill(session.host_pid, signal.SIGKILL)
    await asyncio.gather(starting, return_exceptions=True)
    held.unlink()
    [job] = await until(slurm.jobs)
    await session_has(client, session.id, state="pending", job=job)
    assert (await client.stop(session.id)).state == "exited"
    assert slurm.jobs() == []
