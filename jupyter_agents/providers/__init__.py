"""Where hosts run, and how to reach them. Nothing outside this package names a kind."""

from ..errors import InvalidError
from ..model import Json, parse
from .contract import Command, Provider, Ssh
from .slurm import Slurm

KINDS: dict[str, type[Provider]] = {"ssh": Ssh, "slurm": Slurm, "command": Command}


def make_provider(settings: Json) -> Provider:
    what = f"setting Agents.providers[{settings['name']!r}]"
    if (kind := KINDS.get(str(settings.get("kind")))) is None:
        raise InvalidError(f"The {what} needs a `kind`, one of: {', '.join(KINDS)}.")
    return parse(kind, settings, what)
