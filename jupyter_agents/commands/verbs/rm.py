"""Stop sessions, and remove them with their history."""

from argparse import ArgumentParser, Namespace

from ...client.blocking import block
from .. import options
from ..face import Face


def configure(parser: ArgumentParser) -> None:
    options.add_session(parser, several=True)
    parser.add_argument(
        "--discard",
        action="store_true",
        help="remove its worktree and branch even if they hold uncommitted or unmerged work",
    )


def execute(args: Namespace, face: Face) -> None:
    # All are found first, so that a wrong name changes nothing.
    for session_id in {face.find(name).id: None for name in args.sessions}:
        kept = block(face.client.delete(session_id, args.discard))
        face.say(f"Removed {session_id}.")
        if kept:
            face.note(kept)
