"""End the agent's turn, and cancel the queued messages."""

from argparse import ArgumentParser, Namespace

from ...client.blocking import block
from .. import options
from ..face import Face


def configure(parser: ArgumentParser) -> None:
    options.add_session(parser)


def execute(args: Namespace, face: Face) -> None:
    session = face.find(args.session)
    block(face.client.interrupt(session.id))
    face.say(f"Interrupted {session.id}.")
