"""Sleep in the local/remote loop, with no process."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jupyter_agents.host.loop import Asked, FolderChecked, Left, Observed, step
from jupyter_agents.host.sleep import split_at_enter
from tests.core.test_loop_machine import GONE, IDLE, RUNS, SWITCH, THERE, events, play

pytestmark = pytest.mark.fast
SLEEPS = [*RUNS, "idle_long", Left(None)]
MESSAGE = Observed("idle", queued=True)


@pytest.mark.parametrize(
    "obstacle",
    [
        *(Observed(status) for status in ("starting", "working", "waiting", "unknown")),
        *(
            IDLE._replace(**{name: True})
            for name in ("asking", "background", "in_kernel", "queued", "sending", "pending")
        ),
        SWITCH,
        GONE,
    ],
    ids=str,
)
def test_only_an_agent_with_nothing_to_do_sleeps(obstacle):
    assert play([*RUNS, obstacle, "idle_long"])[0] == play([*RUNS, obstacle])[0]


@pytest.mark.parametrize(
    ("events", "phase", "mode"),
    [
        ([], "asleep", "local"),
        ([IDLE, THERE, "idle_long", "exited"], "asleep", "local"),
        (["wake"], "waking", "local"),
        (["wake", THERE], "starting", "local"),
        ([MESSAGE, THERE], "starting", "local"),
        ([MESSAGE._replace(takes_over=True), THERE], "starting", "remote"),
        ([SWITCH, THERE], "starting", "remote"),
        ([Asked("local", False)], "asleep", "local"),
        # A folder that has gone is looked for again at each key, and when it is given anew.
        ([MESSAGE, GONE, MESSAGE], "asleep", "local"),
        ([MESSAGE, GONE, "wake"], "waking", "local"),
        ([MESSAGE, GONE, THERE], "waking", "local"),
        (["stop"], "over", "local"),
        (["wake", "stop", THERE], "over", "local"),
        (["wake", THERE, Left(1)], "over", "local"),
        (["wake", THERE, "started", IDLE, "idle_long", Left(None)], "asleep", "local"),
    ],
)
def test_where_events_lead_a_sleeping_agent(events, phase, mode):
    loop, _ = play([*SLEEPS, *events])
    assert (loop.phase, loop.mode) == (phase, mode)


@pytest.mark.parametrize(
    ("event", "phase"), [("wake", "waking"), (MESSAGE, "waking"), ("stop", "over")]
)
def test_what_comes_while_it_falls_asleep_is_not_lost(event, phase):
    assert play([*RUNS, "idle_long", event, Left(None)])[0].phase == phase


def test_a_key_before_a_sleep_does_not_end_it():
    assert play([*RUNS, "wake", "idle_long", Left(None)])[0].phase == "asleep"


@given(st.lists(events | st.sampled_from(["idle_long", "wake", IDLE]), min_size=20, max_size=80))
def test_it_never_sleeps_on_a_message_or_through_a_stop(events):
    loop, _ = play(SLEEPS)
    for event in events:
        if event == "started" and loop.phase != "starting":
            continue
        if isinstance(event, Left) and loop.phase not in ("starting", "ending"):
            continue
        before, (loop, effects) = loop, step(loop, event)
        if loop.phase == "asleep":
            assert not loop.stopping
            assert loop.cannot_launch or not (loop.seen.queued or loop.woken or loop.asked)
        if loop.phase == "waking" != before.phase:
            assert "check_folder" in effects
        if before.sleeps and not loop.sleeps:
            assert event == FolderChecked(True)


@pytest.mark.parametrize(
    ("keys", "parts"),
    [
        (b"x", (b"x", b"", b"")),
        (b"ls\ry\r", (b"ls", b"\r", b"y\r")),
        (b"\x1b[200~a\rb\x1b[201~\rc", (b"\x1b[200~a\rb\x1b[201~", b"\r", b"c")),
    ],
)
def test_only_the_first_enter_of_the_held_keys_is_pressed(keys, parts):
    assert split_at_enter(keys) == parts
