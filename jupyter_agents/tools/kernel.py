"""One call's connection to a kernel, which needs only its connection file.

Code runs on the main shell when that is free, just as a cell would. While a cell runs, it runs on a
subshell, which `beside_cell` prepares.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from typing import Any

import zmq
from jupyter_client.blocking.client import BlockingKernelClient

from ..errors import ConflictError, UnavailableError
from ..model import Json
from . import beside_cell
from .outputs import Outputs

POLL_SECONDS = 0.05
# After this long with no answer, the main shell is taken to be running a cell.
FREE_SECONDS = 0.5
# For a kernel that is restarting, and for a run to end once it is told to.
GRACE_SECONDS = 5
ANSWER_SECONDS = 30

_GONE = (
    "The notebook's kernel is gone, and its variables with it. These tools work again once the"
    " user opens the notebook and it has a kernel."
)
_BUSY = "The kernel is busy with a cell, and {}. Try again when the cell has ended."
_NOT_RUN = "The code did not run, since a cell of the user's began first. Try again."
_QUEUED = (
    "A cell of the user's began first, and this kernel cannot take the code back. It will run after"
    " that cell, with no timeout, and its output will not be kept. Tell the user."
)
_NOT_ENDED = (
    "The run passed its timeout of {:g} s and was told to stop, but has not ended yet. If it is in"
    " a blocking call, it ends when that returns."
)
_MAY_GO_ON = " Some kernels stop only when the user interrupts them from Jupyter. Tell the user."
_BESIDE_CELL = Path(beside_cell.__file__)


@dataclass
class Run:
    outputs: Outputs = field(default_factory=Outputs)
    # The kernel has come to the request, which it may still drop.
    started: bool = False
    # It has announced the code, as it does unless the run is silent.
    executed: bool = False
    ended: bool = False
    failed: bool = False
    count: int | None = None
    # What kept it from running to its end.
    trouble: str = ""


class Kernel:
    def __init__(self, cancel: Event) -> None:
        self._cancel = cancel
        self._context: Any = zmq.Context()
        # A socket can then be written to only while the kernel is there.
        self._context.setsockopt(zmq.IMMEDIATE, 1)
        self._client: Any = BlockingKernelClient(context=self._context)
        self._client.session.username = beside_cell.USERNAME
        self._info: Json = {}
        self._is_free = False

    def close(self) -> None:
        self._context.destroy(linger=0)

    def connect(self, connection_file: str | None) -> None:
        if not connection_file or not Path(connection_file).exists():
            raise UnavailableError(_GONE)
        self._client.load_connection_file(connection_file)
        self._iopub = self._client.iopub_channel
        self._shell, self._control = self._client.shell_channel, self._client.control_channel
        asked = self._send(self._shell, "kernel_info_request")
        beside = None
        if not (info := self._reply(self._shell, asked, FREE_SECONDS)):
            beside = self._call(self._control, "kernel_info_request", GRACE_SECONDS)
            has_subshells = _has_subshells(beside or {})
            info = self._reply(self._shell, asked, POLL_SECONDS if has_subshells else GRACE_SECONDS)
            if not (info or has_subshells):
                lack = "has no subshells to run code beside it" if beside else "does not answer"
                raise ConflictError(_BUSY.format(lack))
        self._info, self._is_free = info or beside or {}, bool(info)
        # Output that comes before our subscription has reached the kernel is lost.
        deadline = time.monotonic() + ANSWER_SECONDS
        while not self._iopub.socket.poll(POLL_SECONDS * 1000):
            if time.monotonic() > deadline:
                raise UnavailableError("The kernel sends no output.")
            self._send(self._shell if self._is_free else self._control, "kernel_info_request")

    def look(self, module: Path, call: str, seconds: float) -> Run:
        """Print the value of a call into one of our files, and leave no trace in the kernel."""
        if self._info.get("implementation") != "ipython":
            raise ConflictError("This works only in an IPython kernel. Use run_code instead.")
        return self.run(_calling(module, f"print({call})"), seconds, silent=True)

    def run(self, code: str, seconds: float, silent: bool = False) -> Run:
        if self._is_free:
            return self._run(code, seconds, silent, None, self._interrupt)
        subshell = self._subshell(f"prepare({seconds + GRACE_SECONDS})")
        run = self._run(
            code,
            seconds,
            silent,
            subshell,
            lambda: self._delete(self._subshell(f"stop({subshell!r})")),
        )
        # Deleting one that still runs would hold up the whole kernel.
        if run.ended:
            self._delete(subshell)
        return run

    def _run(
        self,
        code: str,
        seconds: float,
        silent: bool,
        subshell: str | None,
        stop: Callable[[], None],
    ) -> Run:
        if self._cancel.is_set():
            return Run(ended=True)
        run, asked = Run(), self._execute(code, silent, subshell)
        try:
            self._gather(run, asked, seconds, self._cancel.is_set)
            # Code that spins holds up the word of its start. Withdrawing is slower still, and an
            # agent that is ending soon kills us.
            self._gather(run, asked, FREE_SECONDS, lambda: run.started)
            withdrawn = not run.started and self._withdraw(asked)
            # It may have begun, with the word of that still on its way.
            self._gather(run, asked, GRACE_SECONDS, lambda: run.started)
            if not run.ended and not run.started:
                # An interrupt now would end the user's cell.
                run.trouble = _NOT_RUN if withdrawn else _QUEUED
            elif not run.ended:
                stop()
                self._gather(run, asked, GRACE_SECONDS, lambda: False)
                run.trouble = f"The run was ended at its timeout of {seconds:g} s."
                if not run.ended:
                    run.trouble = _NOT_ENDED.format(seconds) + ("" if subshell else _MAY_GO_ON)
            if run.ended and (reply := self._reply(self._shell, asked, GRACE_SECONDS)):
                run.failed = reply["status"] != "ok"
                # A cell that fails takes with it all that waits.
                if reply["status"] == "aborted" or (withdrawn and not run.executed):
                    run.trouble = _NOT_RUN
        except UnavailableError:
            run.trouble = "The kernel died or was restarted during the run. Its variables are lost."
        # Beside a cell, the number is that cell's.
        run.count = None if subshell else run.count
        return run

    def _gather(self, run: Run, asked: str, seconds: float, enough: Callable[[], bool]) -> None:
        deadline = time.monotonic() + seconds
        while not run.ended and time.monotonic() < deadline and not enough():
            if not (message := self._next(self._iopub, asked)):
                continue
            kind, content = message["msg_type"], message["content"]
            run.started = True
            run.ended = content.get("execution_state") == "idle"
            if kind == "execute_input":
                run.executed, run.count = True, content["execution_count"]
            run.outputs.take(kind, content)

    def _withdraw(self, asked: str) -> bool:
        """Whether the request, unless it has begun, will now do nothing."""
        if not _has_subshells(self._info):
            return False
        try:
            self._delete(self._subshell(f"withdraw({asked!r})"))
        except ConflictError:
            return False
        return True

    def _interrupt(self) -> None:
        self._call(self._control, "interrupt_request", GRACE_SECONDS)

    def _subshell(self, call: str) -> str:
        """A new one, in which this call into `beside_cell` was made."""
        made = self._call(self._control, "create_subshell_request", ANSWER_SECONDS) or {}
        if subshell := made.get("subshell_id"):
            asked = self._execute(_calling(_BESIDE_CELL, call), True, subshell)
            if (self._reply(self._shell, asked, ANSWER_SECONDS) or {}).get("status") == "ok":
                return str(subshell)
        raise ConflictError(_BUSY.format("no subshell could be made ready"))

    def _delete(self, subshell: str) -> None:
        self._call(self._control, "delete_subshell_request", GRACE_SECONDS, subshell_id=subshell)

    def _execute(self, code: str, silent: bool, subshell: str | None) -> str:
        return self._send(
            self._shell,
            "execute_request",
            subshell,
            code=code,
            silent=silent,
            store_history=not (silent or subshell),
            user_expressions={},
            # The kernel has one such switch for all shells, and the running cell may need it.
            allow_stdin=bool(subshell),
            stop_on_error=False,
        )

    def _call(self, channel: Any, kind: str, seconds: float, **content: object) -> Json | None:
        return self._reply(channel, self._send(channel, kind, None, **content), seconds)

    def _send(self, channel: Any, kind: str, subshell: str | None = None, **content: object) -> str:
        message = self._client.session.msg(kind, content)
        if subshell:
            message["header"]["subshell_id"] = subshell
        if not channel.socket.poll(GRACE_SECONDS * 1000, zmq.POLLOUT):
            raise UnavailableError(_GONE)
        channel.send(message)
        return str(message["header"]["msg_id"])

    def _reply(self, channel: Any, asked: str, seconds: float) -> Json | None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            if message := self._next(channel, asked):
                return dict(message["content"])
        return None

    def _next(self, channel: Any, asked: str) -> Json | None:
        """The channel's next message, if one comes soon and is about the request `asked`."""
        if channel.socket.poll(POLL_SECONDS * 1000):
            message: Json = channel.get_msg()
            return message if message["parent_header"].get("msg_id") == asked else None
        if not self._shell.socket.poll(0, zmq.POLLOUT):
            raise UnavailableError(_GONE)
        return None


def _has_subshells(info: Json) -> bool:
    return "kernel subshells" in info.get("supported_features", [])


def _calling(module: Path, call: str) -> str:
    """Code for a kernel that may not have this package. It binds no name of the user's."""
    source = f"{module.read_text('utf-8')}\n{call}"
    return f"__import__('builtins').exec({source!r}, {{'__name__': 'jupyter_agents'}})"
