"""A session's record, and what it tells of the session now."""

import json
import os
import socket
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Annotated

import msgspec
import psutil
from msgspec import Meta, Struct
from msgspec.structs import replace

from ..errors import ConflictError
from ..model import SETTINGS, Json, Session, Start
from ..protocol import VERSION
from ..protocol.launch import Rules
from ..terminal.processes import is_this_machine, machine_id, start_time

FORMAT = 1
ENDED = ("exited", "interrupted")
STOPPED = "It was stopped."
HEARTBEAT_SECONDS = 10
HEARTBEAT_LAPSE_SECONDS = 60


class Owner(Struct, kw_only=True):
    """The host of a session."""

    machine: str
    hostname: str
    pid: int
    started: float | None
    socket: str
    protocol: int

    @classmethod
    def this_process(cls, socket_path: str) -> "Owner":
        return cls(
            machine=machine_id(),
            hostname=socket.gethostname(),
            pid=os.getpid(),
            started=start_time(os.getpid()),
            socket=socket_path,
            protocol=VERSION,
        )

    @property
    def here(self) -> bool:
        return is_this_machine(self.machine)

    @property
    def alive(self) -> bool:
        """Whether it certainly runs, which only its own machine can tell."""
        return self.here and start_time(self.pid) == self.started

    @property
    def silence(self) -> str | None:
        """Why there is no use in calling this living host."""
        if self.protocol != VERSION:
            age = "old" if self.protocol < VERSION else "new"
            return f"Its host is too {age} for this version. Stop the session and resume it."
        try:
            frozen = psutil.Process(self.pid).status() == psutil.STATUS_STOPPED
        except psutil.NoSuchProcess:
            return None
        return "Its host is frozen." if frozen else None


class Record(Struct, kw_only=True):
    format: int = FORMAT
    session: Session
    owner: Owner
    # Every process of the session has this in its environment.
    marker: str
    agent_started: float | None = None
    args: list[str] = []
    wrap: list[str] = []
    sandbox_hide: list[str] = []
    adapter: str = ""
    rules: Rules = msgspec.field(default_factory=Rules)
    kept_env: dict[str, str] = {}
    unkept_env: list[str] = []
    # The connection file of the kernel to which it is bound.
    kernel: str | None = None
    # The settings with which the agent last ran, to go back to if it refuses new ones.
    accepted: dict[str, str | None] | None = None
    # Every conversation that the session has had.
    conversations: list[str] = []
    # How often the agent has had itself woken since a person's last word.
    wakeups: int = 0
    titled_by_user: bool = False
    agent_title: str = ""
    began_remote: bool = False
    memory: Json = {}
    # How a far session was asked for. Its `owner` is then only its proxy.
    request: Start | None = None

    @classmethod
    def decode(cls, data: bytes, folder: Path) -> "Record":
        """Raises ValueError for a damaged record."""
        fields = json.loads(data)
        if (version := msgspec.convert(fields, _Versioned).format) > FORMAT:
            raise ConflictError(
                f"The session is stored in format {version}, and this version of jupyter_agents"
                f" reads up to {FORMAT}. Upgrade it to open the session."
            )
        record = msgspec.convert(fields, cls)
        msgspec.convert(fields["session"], _Times)
        if "cause" not in fields["session"]:
            record._upgrade(folder)
        return record

    def _upgrade(self, folder: Path) -> None:
        """Fill in what the first release did not write, or kept in a file of its own."""
        session = self.session
        session.cause = "stopped" if session.reason == STOPPED else None
        self.conversations = [session.conversation_id] if session.conversation_id else []
        with suppress(FileNotFoundError, msgspec.DecodeError):
            bound = msgspec.json.decode((folder / "binding.json").read_bytes(), type=_Binding)
            session.notebook, self.kernel, session.bound = bound.notebook, bound.kernel, bound.time

    @property
    def cleared_title(self) -> str:
        """The title once the history is cleared. A plain program's is part of its output."""
        if self.titled_by_user or "chat" in self.session.capabilities:
            return self.session.title
        return self.agent_title or self.session.agent

    def is_held(self, heartbeat_age: float) -> bool:
        """Whether its owner lives, as far as can be told from here."""
        owner = self.owner
        return owner.alive if owner.here else heartbeat_age < HEARTBEAT_LAPSE_SECONDS

    def observe(self, held: bool, silence: str | None) -> Session:
        """The session as it is now: the record may be a dead host's last word."""
        session, owner = self.session, self.owner
        if has_ended(session):
            return session
        if held and owner.here:
            return silent(session, silence) if silence else session
        if held:
            reason = f"It runs on another machine ({owner.hostname})."
        elif self.request:
            reason = f"Connecting to {session.provider}."
        else:
            return interrupted(session)
        return replace(session, state="unreachable", status="unknown", reason=reason)


class _Versioned(Struct):
    format: int


class _Binding(Struct):
    notebook: str | None
    kernel: str | None
    time: str


class _Times(Struct):
    created: Annotated[datetime, Meta(tz=True)]
    last_activity: Annotated[datetime, Meta(tz=True)]


def has_ended(session: Session) -> bool:
    return session.state in ENDED


def silent(session: Session, reason: str) -> Session:
    """Its host lives, but cannot be talked to."""
    return replace(session, status="unknown", reason=reason, cause="host_silent")


def with_pending_applied(session: Session) -> Session:
    pending = {name: value for name in SETTINGS if (value := getattr(session, f"pending_{name}"))}
    return replace(session, **pending, **{f"pending_{name}": None for name in SETTINGS})


def exited(session: Session, code: int | None, reason: str | None = None) -> Session:
    """Give the session as it is once ended. A resume has the settings that were waiting."""
    return replace(
        with_pending_applied(session),
        state="exited",
        status="unknown",
        pid=None,
        host_pid=None,
        exit_code=code,
        pending_mode=None,
        asleep=False,
        background=0,
        tasks=[],
        left_running=0,
        waiting_for=[],
        reason=reason,
        cause=None,
    )


def stopped(session: Session, code: int | None) -> Session:
    return replace(exited(session, code, STOPPED), cause="stopped")


def interrupted(session: Session, reason: str | None = None) -> Session:
    reason = reason or "Its host was ended, or its machine stopped."
    return replace(
        exited(session, None, reason), state="interrupted", waiting_for=session.waiting_for
    )
