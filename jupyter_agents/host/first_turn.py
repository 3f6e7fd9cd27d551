"""An agent with a prompt on its command line looks idle until it gets to that prompt."""

import asyncio

from ..model import Status
from .state import State

# Some prompts begin no turn, such as the agent's own commands.
PATIENCE_SECONDS = 20


class FirstTurn:
    """Keeps the session `starting` meanwhile, so that nobody takes the turn for over."""

    def __init__(self, state: State) -> None:
        self.is_due = False
        self._state = state
        self._timer: asyncio.TimerHandle | None = None

    def status_for(self, reported: Status) -> Status:
        if self.is_due and reported == "idle":
            loop = asyncio.get_running_loop()
            self._timer = self._timer or loop.call_later(PATIENCE_SECONDS, self._give_up)
            return "starting"
        if self._timer:
            self._timer.cancel()
            self._timer = None
        self.is_due &= reported != "working"
        return reported

    def forget(self) -> None:
        self.status_for("working")

    def _give_up(self) -> None:
        self.forget()
        self._state.update(status="idle")
