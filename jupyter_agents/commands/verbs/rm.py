"""Stop sessions, and remove them with their history."""

from argparse import ArgumentParser, Namespace

from ...client.blocking import block
from .. import options
from ..face import Face


def configure(parser: ArgumentParser) -> None:
    options.add_session(parser, several=True)


def execute(args: Namespace, face: Face) -> None:
    # All are found first, so that a wrong name changes nothing.
    for session_id in {face.find(name).id: None for name in args.sessions}:
        block(face.client.delete(session_id))
        face.say(f"Removed {session_id}.")
