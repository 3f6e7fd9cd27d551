"""Keeping slow work off the event loop, which is the Jupyter server's and not ours.

Each job has a thread or a process to itself. A pool would fill up behind one hung mount.
"""

import asyncio
import gc
import pickle
import signal
import sys
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from subprocess import PIPE
from typing import Any, ParamSpec, TypeVar, overload

from .errors import AgentsError, UnavailableError, from_status

P = ParamSpec("P")
T = TypeVar("T")


def in_thread(job: Callable[P, T], *args: P.args, **options: P.kwargs) -> asyncio.Future[T]:
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(job(*args, **options))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(outcome)


async def on_disk(job: Callable[P, T], *args: P.args, **options: P.kwargs) -> T:
    """Run a job on the store in a thread."""
    try:
        return await in_thread(job, *args, **options)
    except OSError as error:
        raise _unusable(error) from None


async def in_own_loop(job: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine that also makes file calls. When cancelled, it may tidy up first."""
    cancelled: Future[None] = Future()

    async def run() -> T:
        task = asyncio.create_task(job)
        asyncio.wrap_future(cancelled).add_done_callback(lambda _: task.cancel())
        return await task

    running = in_thread(asyncio.run, run())
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        cancelled.set_result(None)
        await asyncio.gather(running, return_exceptions=True)
        raise


def release(process: asyncio.subprocess.Process) -> None:
    """Close a child's pipes, and kill it if it runs. Left to the collector, it may be too late,
    since the loop of `in_own_loop` has closed by then. asyncio has no public call for this."""
    process._transport.close()  # type: ignore[attr-defined]


@overload
async def in_process(job: Callable[P, Awaitable[T]], *args: P.args, **options: P.kwargs) -> T: ...
@overload
async def in_process(job: Callable[P, T], *args: P.args, **options: P.kwargs) -> T: ...
async def in_process(job: Callable[..., Any], *args: Any, **options: Any) -> Any:
    """Run a module's function in a new process, which takes its memory with it when it ends."""
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", __name__), stdin=PIPE, stdout=PIPE, stderr=PIPE, cwd="/"
    )
    try:
        output, errors = await process.communicate(pickle.dumps((job, args, options)))
    finally:
        with suppress(ProcessLookupError):
            process.terminate()
    if process.returncode:
        cause = errors.decode(errors="replace").strip().rpartition("\n")[2] or "it was killed"
        raise AgentsError(f"The process for {job.__name__} failed: {cause}")
    status, result = pickle.loads(output)
    if status:
        raise from_status(status, result)
    return result


async def first_of(*jobs: Awaitable[object]) -> None:
    """Run the jobs until one of them ends, and raise its error if it has one."""
    tasks = [asyncio.ensure_future(job) for job in jobs]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    done.pop().result()


def _unusable(error: OSError) -> UnavailableError:
    return UnavailableError(f"The sessions' folder cannot be used: {error}")


async def _until_terminated(job: Awaitable[T]) -> T:
    task = asyncio.ensure_future(job)
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
    return await task


def _serve() -> tuple[int, object]:
    job, args, options = pickle.load(sys.stdin.buffer)
    try:
        result = job(*args, **options)
        return 0, asyncio.run(_until_terminated(result)) if asyncio.iscoroutine(result) else result
    except (AgentsError, OSError) as error:
        failure = _unusable(error) if isinstance(error, OSError) else error
        return failure.status, str(failure)


if __name__ == "__main__":
    pickle.dump(_serve(), sys.stdout.buffer)
    # The caller waits for our exit, and collecting the modules would take a sixth of a short job.
    gc.freeze()
