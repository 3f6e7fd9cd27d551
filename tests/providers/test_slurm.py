import asyncio
import os
import signal
from contextlib import closing

import pytest

from jupyter_agents.client import Client, hosts
from jupyter_agents.errors import InvalidError
from jupyter_agents.model import Start
from jupyter_agents.protocol import calls
from jupyter_agents.store.folder import SessionFolder
from jupyter_agents.terminal.processes import start_time
from tests.durability.sessions import everything_stored
from tests.support.far_ends import program
from tests.support.waiting import screen_shows, session_has, until

pytestmark = pytest.mark.waits


def shell(**options):
    return Start(agent="shell", provider="far", provider_options=options)


def hold_sbatch(sandbox):
    """A file that sbatch makes when it is run. It goes on once that is removed."""
    held, sbatch = sandbox.root / "held", sandbox.bin / "sbatch"
    sbatch.write_text(
        f"#!/bin/sh\ntouch {held}; while [ -e {held} ]; do sleep 0.05; done\n"
        f'exec {program("sbatch")} "$@"\n'
    )
    sbatch.chmod(0o700)
    return held


async def test_a_job_waits_runs_is_ended_and_resumes_in_another(slurm_end, slurm, client):
    session = await client.start(shell(partition="closed", time=5))
    waiting = await until(lambda: client.get(session.id), lambda s: "Partition" in s.reason)
    assert (waiting.state, [waiting.job]) == ("pending", slurm.jobs())

    slurm.run("scontrol", "update", f"job={waiting.job}", "partition=main")
    running = await until(lambda: client.get(session.id), lambda s: s.warnings)
    assert "min left" in running.warnings[0]
    assert running.job_ends > running.created
    await session_has(client, session.id, status="idle")
    await client.input(session.id, b"echo in job $SLURM_JOB_ID.\r")
    await screen_shows(client, session.id, f"in job {waiting.job}.")

    slurm.run("scancel", waiting.job)
    ended = await session_has(client, session.id, state="interrupted")
    assert ended.reason == f"Job {waiting.job} has ended: cancelled."

    resumed = await client.resume(session.id)
    assert resumed.job != waiting.job
    slurm.run("scontrol", "update", f"job={resumed.job}", "partition=main")
    await session_has(client, session.id, state="running", status="idle")
    await client.input(session.id, b"echo in job $SLURM_JOB_ID.\r")
    assert f"in job {waiting.job}." in await screen_shows(client, session.id, f"job {resumed.job}.")
    await client.input(session.id, b"exit\r")
    await session_has(client, session.id, state="exited", exit_code=0)
    await until(slurm.jobs, lambda jobs: not jobs)


async def test_a_launchs_variables_stay_out_of_the_scheduler(slurm_end, slurm, client, sandbox):
    start = shell(partition="closed")
    start.env = {"KEY": "hunter2"}
    session = await client.start(start)
    script = slurm.run("scontrol", "write", "batch_script", session.job, "-")
    assert "jupyter_agents.bridge" in script and "hunter2" not in script
    slurm.run("scontrol", "update", f"job={session.job}", "partition=main")
    await session_has(client, session.id, state="running", status="idle")
    assert b"hunter2" not in everything_stored(sandbox.data)
    await client.input(session.id, b"echo [$KEY]\r")
    await screen_shows(client, session.id, "[hunter2]")


async def test_the_walltime_interrupts_a_session(slurm_end, slurm, client):
    session = await client.start(shell(time="1:00:00"))
    await session_has(client, session.id, state="running", status="idle")
    slurm.run("scontrol", "update", f"job={session.job}", "EndTime=now+1")
    ended = await session_has(client, session.id, state="interrupted")
    assert "its time was up" in ended.reason


async def test_waiting_jobs_share_one_poll_and_can_be_stopped(slurm_end, slurm, client, sandbox):
    sessions = await asyncio.gather(*(client.start(shell(partition="closed")) for _ in range(3)))
    for session in sessions:
        await until(lambda s=session: client.get(s.id), lambda s: "Partition" in s.reason)
    # One listing holds them all.
    await until(
        (sandbox.runtime / "squeue.json").read_text,
        lambda listing: all(f"{session.job}|PENDING" in listing for session in sessions),
    )

    for session in sessions:
        assert (await client.stop(session.id)).state == "exited"
    assert slurm.jobs() == []


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"partition": "nowhere"}, "invalid partition"),
        ({"gpus": 2}, "Slurm did not take the job"),
        ({"time": "soon"}, "Invalid --time"),
        ({"python": "evil"}, "no option 'python'. Its options are: partition, gpus, time"),
    ],
)
async def test_a_wrong_option_is_named(slurm_end, client, options, words):
    with pytest.raises(InvalidError, match=words):
        await client.start(shell(**options))
    assert await client.sessions() == []


async def test_another_cluster_is_refused(slurm_end, client):
    slurm_end.configure(options=["--clusters=other"])
    with pytest.raises(InvalidError, match="another cluster"):
        await client.start(shell())


async def test_a_stop_that_overtakes_a_resume_ends_the_new_job(slurm_end, slurm, client, sandbox):
    session = await client.start(shell(partition="closed"))
    slurm.run("scontrol", "update", f"job={session.job}", "partition=main")
    await session_has(client, session.id, state="running", status="idle")
    slurm.run("scancel", session.job)
    await session_has(client, session.id, state="interrupted")

    held = hold_sbatch(sandbox)
    resuming = asyncio.create_task(client.resume(session.id))
    await until(held.exists)
    # Not `client.stop`, which does not tell when its call is on the way.
    proxy = SessionFolder(sandbox.data, session.id).read().record.owner
    with closing(await hosts.connect(proxy)) as stopping:
        await stopping.receive()
        stopping.post(calls.Stop())
        # It answers this later call, so it has the stop, and still knows only the old job.
        assert (await hosts.call(proxy, calls.Get())).job == session.job
        held.unlink()
        assert await stopping.receive() == {"result": None}
    resumed = await resuming
    assert resumed.job != session.job and resumed.job not in slurm.jobs()

    await session_has(client, session.id, state="exited")
    # Left as interrupted, the far end would keep its queued messages for the next resume.
    far_end = Client(sandbox.env, data_dir=client.data_dir / "far")
    assert (await far_end.get(session.id)).state == "exited"


async def test_a_shutdown_during_sbatch_keeps_the_job_on_record(slurm_end, slurm, client, sandbox):
    held = hold_sbatch(sandbox)
    starting = asyncio.create_task(client.start(shell(partition="closed")))
    await until(held.exists)
    [session] = await client.sessions()
    os.kill(session.host_pid, signal.SIGTERM)
    await client.get(session.id)  # By its answer, the proxy has had the signal.
    held.unlink()
    assert [(await starting).job] == slurm.jobs()
    await until(lambda: start_time(session.host_pid) is None)
    assert (await client.stop(session.id)).state == "exited"
    assert slurm.jobs() == []


async def test_a_preempted_job_is_renewed_after_a_long_cleanup(slurm_end, slurm, client):
    session = await client.start(shell(renewals=1))
    await session_has(client, session.id, state="running", status="idle")
    slurm.cleaning.touch()
    urgent = slurm.run("sbatch", "--parsable", "-purgent", "-n8", "-o/dev/null", "--wrap=true")
    await until(lambda: client.get(session.id), lambda s: "cleaning up" in str(s.reason))
    slurm.run("scancel", urgent.strip())
    slurm.cleaning.unlink()
    assert (await session_has(client, session.id, state="running")).job != session.job
