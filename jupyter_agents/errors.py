"""Errors that a person can act on. Each message names the cause and, if there is one, the fix."""


class AgentsError(Exception):
    """The base of our errors. `status` is the HTTP status that stands for it."""

    status = 500


class InvalidError(AgentsError):
    """The request is wrong as it stands."""

    status = 400


class NotFoundError(AgentsError):
    """There is no such session, message or attachment."""

    status = 404


class ConflictError(AgentsError):
    """The session is not in a state for this."""

    status = 409


class TooLargeError(AgentsError):
    """The input is past a limit on size."""

    status = 413


class TooManyError(AgentsError):
    """The request is past a limit on number."""

    status = 429


class UnavailableError(AgentsError):
    """The host or the disk did not answer. A later try may work."""

    status = 503


_BY_STATUS = {kind.status: kind for kind in AgentsError.__subclasses__()}


def from_status(status: int, message: str) -> AgentsError:
    """Rebuild an error that crossed from a host."""
    return _BY_STATUS.get(status, AgentsError)(message)
