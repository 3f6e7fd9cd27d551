"""The local/remote loop as a pure state machine: one launch after another, until an agent exits.

    starting ─Started─► running ─(a restart is due)─► checking ─FolderChecked─► ending ─Left─┐
        ▲                  ▲                              │ (unfit, or busy again)           │
        │                  └──────────────────────────────┘                                  │
        └───────────────────────────── or over ◄─────────────────────────────────────────────┘

A restart is wanted by a switch of mode, by a setting that the agent takes only as it starts, or by
a queued message that the terminal interface cannot take. Unless forced, it waits until no work is
lost, and it always waits for a draft. An exit or a stop leads straight to `ending`.

    running ─idle_long─► ending ─Left─► asleep ─(it is needed)─► waking ─FolderChecked─► starting

An agent is needed by a key, a queued message, a switch of mode, or a call that only it can answer.
"""

from typing import Literal, NamedTuple

from ..model import Mode, Status

Settings = dict[str, str | None]
AWAITS_DRAFT = "The agent restarts once the draft in its terminal has been sent or cleared."


class Observed(NamedTuple):
    """The host's parts, as they are now."""

    status: Status = "starting"
    asking: bool = False
    background: bool = False
    # Whether code of the agent's runs in a kernel.
    in_kernel: bool = False
    queued: bool = False
    sending: bool = False
    # Whether the chat can reach the agent only by restarting it headless.
    takes_over: bool = False
    # Whether a change of settings waits for a restart.
    pending: bool = False
    # Whether a restart would lose a draft in the terminal.
    draft: bool = False
    settings: Settings = {}  # noqa: RUF012


class Asked(NamedTuple):
    mode: Mode
    force: bool


class FolderChecked(NamedTuple):
    usable: bool


class Left(NamedTuple):
    """A launch is cleared away. `code` is None unless the agent ended by itself, for good."""

    code: int | None


_Simple = Literal["begin", "started", "exited", "stop", "idle_long", "wake"]
Event = Observed | Asked | FolderChecked | Left | _Simple


class ApplySettings(NamedTuple):
    settings: Settings


class TellRefused(NamedTuple):
    settings: Settings


Effect = ApplySettings | TellRefused | Literal["check_folder"]


class Loop(NamedTuple):
    mode: Mode
    # Whether a restart ends the agent's turn and its background work.
    restart_loses_work: bool = True
    began_remote: bool = False
    unasked_modes: tuple[str, ...] = ()
    phase: Literal["starting", "running", "checking", "ending", "asleep", "waking", "over"] = (
        "starting"
    )
    seen: Observed = Observed()
    asked: Mode | None = None
    forced: bool = False
    stopping: bool = False
    cannot_launch: bool = False
    # These two last from the decision to sleep until the next launch.
    sleeps: bool = False
    woken: bool = False
    # Whether this launch has been able to take a message, and whether it is in a turn.
    ready: bool = False
    in_turn: bool = False
    # The settings of the last launch that was ready, and those from which we have gone back.
    accepted: Settings | None = None
    refused: Settings | None = None

    @property
    def is_blocked(self) -> bool:
        return self.mode == "local" and self.seen.takes_over

    @property
    def wanted_mode(self) -> Mode | None:
        return self.asked or ("remote" if self.is_blocked and self.seen.queued else None)

    @property
    def wants_restart(self) -> bool:
        return bool(self.wanted_mode or self.seen.pending)

    @property
    def wants_launch(self) -> bool:
        if self.sleeps:
            return bool(self.woken or self.seen.queued or self.asked)
        return self.wants_restart

    @property
    def restart_is_due(self) -> bool:
        if not self.wants_restart or self.seen.draft:
            return False
        if self.forced:
            return True
        # The terminal would only have to give way again.
        messages_first = self.asked == "local" and self.seen.takes_over and self.seen.queued
        if self.seen.sending or (messages_first and not self.seen.pending):
            return False
        if self.in_turn and self.seen.pending:
            return False  # A turn goes on with the settings that it began with.
        return not (self.restart_loses_work and (self.in_turn or self.seen.background))

    @property
    def may_sleep(self) -> bool:
        seen = self.seen
        works = seen.asking or seen.background or seen.in_kernel or seen.queued or seen.sending
        changes = self.wanted_mode or seen.pending or self.cannot_launch
        return self.phase == "running" and seen.status == "idle" and not (works or changes)

    @property
    def hold_reason(self) -> str | None:
        """Why no message may go to the agent now."""
        work = "background work" if self.seen.background else "turn"
        if self.seen.draft and (self.is_blocked or self.seen.pending):
            return AWAITS_DRAFT
        if self.is_blocked:
            return f"The chat takes over from the terminal when the agent's {work} ends."
        if self.seen.pending:
            return f"The agent restarts with its new settings first, when its {work} ends."
        return None if self.phase == "running" else "The agent is switching modes."


def step(loop: Loop, event: Event) -> tuple[Loop, list[Effect]]:
    effects: list[Effect] = []
    live = loop.phase in ("running", "checking")
    match event:
        case Observed(status=status):
            # A wait that began in a turn is part of it, for the status lags behind an answer.
            in_turn = status == "working" or event.asking or (loop.in_turn and status == "waiting")
            loop = loop._replace(seen=event, in_turn=in_turn)
            if live and (loop.ready or status in ("idle", "working")):
                effects += [TellRefused(loop.refused)] if loop.refused else []
                loop = loop._replace(ready=True, accepted=event.settings, refused=None)
        case Asked(mode, force):
            asked = None if mode == loop.mode else mode
            loop = loop._replace(asked=asked, forced=force, cannot_launch=False)
        case FolderChecked(usable):
            loop = loop._replace(cannot_launch=not usable)
            if loop.phase == "checking":
                loop = loop._replace(
                    phase="ending" if usable and loop.restart_is_due else "running"
                )
            elif loop.phase == "waking" and usable:
                return _launch(loop, loop.wanted_mode or loop.mode), []
            elif loop.phase == "waking":
                loop = loop._replace(phase="asleep")
        case Left() if loop.sleeps:
            loop = loop._replace(phase="asleep")
        case Left(code):
            return _after_launch(loop, code)
        case "begin":
            return _launch(loop, loop.mode), []
        case "started":
            loop = loop._replace(phase="running")
        case "exited" if live:
            loop = loop._replace(phase="ending")
        case "idle_long" if loop.may_sleep:
            loop = loop._replace(phase="ending", sleeps=True)
        case "wake" if loop.sleeps:
            loop = loop._replace(woken=True, cannot_launch=False)
        case "stop":
            loop = loop._replace(stopping=True)
    if not loop.wants_restart:
        loop = loop._replace(forced=False)
    if loop.stopping and loop.phase in ("running", "checking"):
        return loop._replace(phase="ending"), effects
    if loop.stopping and loop.phase in ("asleep", "waking"):
        return loop._replace(phase="over"), effects
    if loop.phase == "asleep" and loop.wants_launch and not loop.cannot_launch:
        return loop._replace(phase="waking"), [*effects, "check_folder"]
    if loop.phase == "running" and loop.restart_is_due and not loop.cannot_launch:
        return loop._replace(phase="checking"), [*effects, "check_folder"]
    return loop, effects


def _after_launch(loop: Loop, code: int | None) -> tuple[Loop, list[Effect]]:
    if code is None:
        return _launch(loop, loop.wanted_mode or loop.mode), []
    failed_to_start = code != 0 and not loop.ready
    if failed_to_start and not loop.stopping and (back := _way_back(loop)):
        refused = {name: loop.seen.settings[name] for name in back}
        return _launch(loop._replace(refused=refused), loop.mode), [ApplySettings(back)]
    # It fails with the earlier settings too, so the new ones were not the cause.
    effects: list[Effect] = [ApplySettings(loop.refused)] if loop.refused else []
    loop = loop._replace(refused=None, accepted=None if loop.refused else loop.accepted)
    falls_back = failed_to_start and loop.began_remote and loop.mode == "local"
    if falls_back or (loop.is_blocked and loop.seen.queued):
        return _launch(loop, "remote"), effects
    return loop._replace(phase="over"), effects


def _way_back(loop: Loop) -> Settings:
    """The earlier settings to try. A permission mode goes back only if that surely narrows it."""
    now, earlier = loop.seen.settings, {} if loop.refused else loop.accepted or {}
    back = {name: value for name, value in earlier.items() if value != now.get(name, value)}
    unasked = loop.unasked_modes
    if now.get("permission_mode") not in unasked or back.get("permission_mode") in unasked:
        back.pop("permission_mode", None)
    return back


def _launch(loop: Loop, mode: Mode) -> Loop:
    if loop.stopping:
        return loop._replace(phase="over")
    mode = "remote" if loop.seen.takes_over and loop.seen.queued else mode
    loop = loop._replace(sleeps=False, woken=False)
    return loop._replace(
        phase="starting", mode=mode, asked=None, forced=False, ready=False, in_turn=False
    )
