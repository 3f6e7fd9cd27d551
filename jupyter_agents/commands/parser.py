"""From words to a verb's call."""

import argparse
import difflib
from collections.abc import Sequence
from importlib.metadata import version
from typing import NoReturn

from ..errors import InvalidError
from .face import Face
from .text import table
from .verbs import ALIASES, VERBS


class Parser(argparse.ArgumentParser):
    def __init__(self, program: str, description: str | None) -> None:
        # No abbreviations: each would be promised for ever, and break when an option is added.
        super().__init__(program, description=description, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise InvalidError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")

    def read(self, words: Sequence[str]) -> argparse.Namespace | None:
        """None if the words asked for help, which has been printed."""
        end = words.index("--") if "--" in words else len(words)
        if {"-h", "--help"} & set(words[:end]):
            self.print_help()
            return None
        args, unknown = self.parse_known_intermixed_args(words[:end])
        rest = list(words[end + 1 :])
        if "words" in args:
            args.words = [*args.words, *rest]
        else:
            unknown += rest
        if unknown:
            hint = f". {self.epilog.rstrip('.')}" if self.epilog else ""
            self.error(f"{unknown[0][:80]!r} is not understood here{hint}")
        return args


def execute(words: Sequence[str], face: Face) -> int:
    """Run a command line, and return its exit code. Raises AgentsError."""
    name, *rest = words or ["help"]
    if name in ("help", "-h", "--help"):
        if rest:
            return execute([rest[0], "--help"], face)
        face.say(overview(face.program))
        return 0
    if name == "--version":
        face.say(version("jupyter_agents"))
        return 0
    name = find_verb(name, face.program)
    args = parser_of(name, face.program).read(rest)
    return (VERBS[name].execute(args, face) or 0) if args else 0


def find_verb(word: str, program: str) -> str:
    name = ALIASES.get(word.lower(), word.lower())
    if name not in VERBS:
        close = difflib.get_close_matches(name[:80], VERBS, 1)
        hint = f"Did you mean `{close[0]}`?" if close else f"The verbs are: {', '.join(VERBS)}."
        raise InvalidError(f"`{program}` has no verb {word[:80]!r}. {hint}")
    return name


def parser_of(name: str, program: str) -> Parser:
    parser = Parser(f"{program} {name}", VERBS[name].__doc__)
    VERBS[name].configure(parser)
    return parser


def overview(program: str) -> str:
    rows = [("", name, (verb.__doc__ or "").partition("\n")[0]) for name, verb in VERBS.items()]
    return (
        f"usage: {program} VERB ...\n\nRun coding agents, and keep them running.\n\n"
        f"{table(rows)}\n\n`{program} VERB --help` tells more."
    )
