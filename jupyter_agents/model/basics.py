"""The limits, small types and checks that the rest of the data is made of."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta

from ..errors import InvalidError

MAX_MESSAGE_BYTES = 256 * 1024
MAX_INPUT_BYTES = 4 * 1024 * 1024
MAX_ATTACHMENT_BYTES = 25 * 1024 * 1024
MAX_QUEUED_MESSAGES = 100
# How often an agent may have itself woken with no word from a person in between.
MAX_WAKEUPS = 50
MAX_SIZE = 1000
MAX_TITLE_LENGTH = 200
PAGE_ITEMS = 200
MAX_PAGE_ITEMS = 1000

ID_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}"

Id = Annotated[str, Meta(pattern=rf"^{ID_PATTERN}\Z")]
Size = Annotated[int, Meta(ge=1, le=MAX_SIZE)]
Title = Annotated[str, Meta(max_length=MAX_TITLE_LENGTH)]
# Goes into an agent's argv, where it must not read as a flag.
Name = Annotated[str, Meta(pattern=r"^[^-\s\x00-\x1f][^\s\x00-\x1f]*\Z", max_length=200)]
Revision = Annotated[str, Meta(pattern=r"^[^\x00-\x1f]*\Z", max_length=200)]

State = Literal["pending", "running", "exited", "interrupted", "unreachable"]
Status = Literal["starting", "idle", "working", "waiting", "unknown"]
Mode = Literal["local", "remote"]
Cause = Literal["stopped", "folder_gone", "host_silent"]
Decision = Literal["allow", "allow_session", "deny"]
Capability = Literal[
    "terminal",  # has a terminal interface of its own: the local mode
    "remote",  # runs headless: the remote mode
    "chat",  # has a conversation
    "live",  # takes messages while its terminal interface runs
    "approvals",
    "interrupt",
    "attachments",
    "model",
    "permission_mode",
    "effort",
    "conversations",  # lists and continues conversations begun elsewhere
]

# The fields of a Session that the agent must take up. Each has a `pending_` twin.
SETTINGS = ("model", "permission_mode", "effort")
# The figures of a Spending.
SPENT = ("turns", "input_tokens", "output_tokens", "cost_usd")

Json = dict[str, Any]
T = TypeVar("T")


def now() -> str:
    return timestamp(datetime.now(UTC))


def timestamp(time: datetime) -> str:
    """A time in UTC as we write it: ISO 8601, which sorts as text."""
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def parse(kind: type[T], data: object, what: str = "request") -> T:
    """Check JSON-like `data` against `kind`. The error names the wrong field."""
    try:
        return msgspec.convert(data, kind)
    except msgspec.ValidationError as error:
        message = f"Invalid {what}: {str(error).replace('`$.', '`')}."
        if "unknown field" in message and (fields := getattr(kind, "__struct_fields__", None)):
            message += f" The fields are: {', '.join(fields)}."
        raise InvalidError(message) from None
