"""The built-in sandbox, which bubblewrap makes.

`places` finds the paths that matter, `policy` decides what the agent sees of them, and `bubblewrap`
turns that into a command. No mount can forbid a new file by its name, so `sweep` disarms those.
`unswept` lets anyone have that done before they run something in the project.
An agent that still runs could undo a sweep, so `kernels` start without what it can write.
"""

from .bubblewrap import sealed, why_not
from .enclosure import Enclosure
from .kernels import guard_starts
from .own_files import OwnFiles
from .places import secrets, without_credentials
from .policy import IN_PLACE_OF_HOME, NOT_IN_HOME, Policy
from .unswept import is_set_aside, is_unswept, listed, policies, reach_over, sweep_around, tell_of

__all__ = [
    "IN_PLACE_OF_HOME",
    "NOT_IN_HOME",
    "Enclosure",
    "OwnFiles",
    "Policy",
    "guard_starts",
    "is_set_aside",
    "is_unswept",
    "listed",
    "policies",
    "reach_over",
    "sealed",
    "secrets",
    "sweep_around",
    "tell_of",
    "why_not",
    "without_credentials",
]
