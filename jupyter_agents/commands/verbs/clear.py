"""Erase a session's screen and its history, from memory and from disk."""

from argparse import ArgumentParser, Namespace

from ...client.blocking import block
from .. import options
from ..face import Face


def configure(parser: ArgumentParser) -> None:
    options.add_session(parser)


def execute(args: Namespace, face: Face) -> None:
    session = face.find(args.session)
    block(face.client.clear_history(session.id))
    face.say(f"Erased the terminal's history of {session.id}.")
    if "chat" in session.capabilities:
        face.say(f"Its conversation stays; `{face.program} rm {session.id}` removes our copy.")
