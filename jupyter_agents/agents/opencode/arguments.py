"""The user's arguments. They are written for `opencode`, and `opencode attach` takes only a few."""

import argparse

from ...errors import InvalidError


def sort_arguments(args: list[str]) -> tuple[argparse.Namespace, list[str], list[str]]:
    """What we carry out ourselves, what the server takes, and what `attach` takes."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("-m", "--model")
    parser.add_argument("--agent")
    parser.add_argument("--prompt")
    parser.add_argument("-s", "--session")
    parser.add_argument("-c", "--continue", dest="latest", action="store_true")
    parser.add_argument("--pure", action="store_true")
    parser.add_argument("--mini", action="store_true")
    try:
        known, others = parser.parse_known_args(args)
    except argparse.ArgumentError as error:
        raise InvalidError(f"OpenCode's arguments are wrong: {error}.") from None
    if others:
        raise InvalidError(
            f"OpenCode cannot take {others[0][:80]!r} while it shares its server with the chat."
            " It takes --model, --agent, --prompt, --session, --continue, --pure and --mini."
        )
    shared = ["--pure"] * known.pure
    return known, shared, shared + ["--mini"] * known.mini
