"""The calls that act on an agent on this machine."""

from contextlib import suppress

from ..agents.contract import RestartNeededError
from ..changes.turns.report import AwaitCheckpoints, NoteUndo
from ..errors import ConflictError
from ..model import Choices, Json, Mode, now
from ..offload import in_thread
from ..protocol import calls
from ..terminal.processes import running_children
from .loop import Asked
from .restarts import change_setting
from .runner import Runner

# A sandboxed program is the grandchild of the process that we start.
SANDBOX_DEPTH = 2

handlers = calls.Handlers[Runner]()


class LocalBackend(Runner):
    async def answer(self, call: Json) -> object:
        return await handlers.answer(self, calls.decode(call))

    async def remake_runtime_files(self) -> None:
        await self.parts.tools.listen()
        await self.between_launches()
        if not self.loop.sleeps:
            await self.adapter.remake_runtime_files()


@handlers.on(calls.Stop)
async def _stop(runner: Runner, call: calls.Stop) -> None:
    runner.stop()


@handlers.on(calls.Input)
async def _input(runner: Runner, call: calls.Input) -> None:
    runner.parts.terminal.type(call.keys)


@handlers.on(calls.Cancel)
async def _cancel(runner: Runner, call: calls.Cancel) -> None:
    await runner.parts.outbox.cancel(call.message)


@handlers.on(calls.AnswerRequest)
async def _answer(runner: Runner, call: calls.AnswerRequest) -> None:
    await runner.turns.ready()
    runner.parts.chat.answer(call.request, call.answer)


@handlers.on(AwaitCheckpoints)
async def _await_checkpoints(runner: Runner, call: AwaitCheckpoints) -> None:
    await runner.turns.ready()


@handlers.on(NoteUndo)
async def _note_undo(runner: Runner, call: NoteUndo) -> None:
    runner.parts.chat.notice(call.text)
    runner.parts.state.update(last_activity=now())


@handlers.on(calls.ListChoices)
async def _list_choices(runner: Runner, call: calls.ListChoices) -> Choices:
    await runner.between_launches()
    return runner.sleeper.choices if runner.loop.sleeps else await runner.adapter.choices()


@handlers.on(calls.CheckLogin)
async def _check_login(runner: Runner, call: calls.CheckLogin) -> str | None:
    await runner.between_launches()
    return await runner.adapter.check_login()


@handlers.on(calls.StopTask)
async def _stop_task(runner: Runner, call: calls.StopTask) -> None:
    await runner.between_launches(wake=True)
    tasks = [task for task in runner.parts.state.session.tasks if task.id == call.task]
    await runner.adapter.stop_task(call.task)
    for task in tasks:
        runner.parts.chat.notice(f"A background task was stopped: {task.text}")


@handlers.on(calls.ClearHistory)
async def _clear_history(runner: Runner, call: calls.ClearHistory) -> None:
    runner.parts.state.update(title=runner.parts.state.record.cleared_title)
    await runner.parts.clear_history()


@handlers.on(calls.Interrupt)
async def _interrupt(runner: Runner, call: calls.Interrupt) -> None:
    state = runner.parts.state
    await runner.parts.outbox.cancel_queued("you interrupted")
    await state.until(lambda: not runner.courier.sending)
    await runner.between_launches()
    if runner.loop.sleeps:
        return
    try:
        if runner.loop.is_blocked:
            await _restart(runner, "remote", force=True)
        # At a usage limit, an idle agent may be waiting to go on by itself.
        at_limit = any(limit.used_percent == 100 for limit in state.session.usage.limits)
        if at_limit or state.session.status in ("working", "waiting"):
            await runner.adapter.interrupt()
    finally:
        # It comes last, or the agent would take the run's end for a result and go on.
        runner.parts.tools.interrupt()


@handlers.on(calls.Switch)
async def _switch(runner: Runner, call: calls.Switch) -> None:
    """Return once switched, or at once if the switch has to wait."""
    await runner.between_launches()
    session = runner.parts.state.session
    loses_work = session.background and runner.adapter.switch_restarts
    if call.mode != session.mode and loses_work and not call.force:
        raise ConflictError(
            f"Switching would end the agent's background work ({session.background} running)."
            " Wait for it, or force the switch."
        )
    if call.force and runner.loop.seen.pending and not runner.adapter.switch_restarts:
        # Its turn would outlast a restart, and go on with the settings that it began with.
        await runner.adapter.interrupt()
        return await _restart(runner, call.mode, force=False)
    await _restart(runner, call.mode, call.force)


@handlers.on(calls.ChangeSession)
async def _change(runner: Runner, call: calls.ChangeSession) -> None:
    state, change = runner.parts.state, call.change
    state.record.titled_by_user |= change.title is not None
    state.update(**change.labels)
    if change.cwd:
        runner.context.env["PWD"] = change.cwd
        state.update(cwd=change.cwd)
        await runner.check_folder()
    if change.settings:
        await runner.between_launches(wake=True)
        await _configure(runner, change.settings)
    await state.save()
    if change.settings or change.cwd:
        with suppress(ConflictError):
            await runner.between_launches()


async def _configure(runner: Runner, settings: dict[str, str]) -> None:
    state, adapter = runner.parts.state, runner.adapter
    pending = dict.fromkeys(settings)
    for name, value in settings.items():
        try:
            # Choosing the present value takes back a change that waits.
            if value != (getattr(state.session, name) or "default"):
                await change_setting(adapter, state, name, value)
        except RestartNeededError:
            await _require_folder(runner)
            if not runner.loop.in_turn:
                await runner.drafts.refuse_loss(adapter)
            pending[name] = value
    state.update(**{f"pending_{name}": value for name, value in pending.items()})
    runner.take()


async def _restart(runner: Runner, mode: Mode, force: bool) -> None:
    if mode != runner.loop.mode or force:
        await _require_folder(runner)
    if mode != runner.loop.mode or (force and runner.loop.seen.pending):
        await runner.drafts.refuse_loss(runner.adapter)
    runner.take(Asked(mode, force))
    with suppress(ConflictError):
        await runner.between_launches()


async def _require_folder(runner: Runner) -> None:
    if obstacle := await runner.check_folder():
        raise ConflictError(obstacle)


@handlers.on(calls.ListWork)
async def _list_work(runner: Runner, call: calls.ListWork) -> list[str]:
    parts, session = runner.parts, runner.parts.state.session
    if "chat" not in session.capabilities:
        depth = SANDBOX_DEPTH if session.sandbox else 0
        names = await in_thread(running_children, session.pid, depth) if session.pid else []
        return [f"It is running {', '.join(dict.fromkeys(names))}."] if names else []
    facts = {
        "It waits for your answer to a request.": parts.chat.is_asking,
        "It is in the middle of a turn.": session.status == "working",
        "It is running code in the notebook's kernel.": parts.tools.running
        or parts.tools.left_running,
        f"It has background work ({session.background} running).": session.background,
        f"It has messages that are not sent yet ({len(parts.outbox.queue)}).": parts.outbox.queue,
    }
    return [sentence for sentence, holds in facts.items() if holds]
