"""Show a session's live terminal, and type into it."""

from argparse import ArgumentParser, Namespace

from ...model import Session
from .. import options
from ..face import Face
from ..text import out_of_reach


def configure(parser: ArgumentParser) -> None:
    options.add_session(parser)
    options.add_detach_key(parser)


def execute(args: Namespace, face: Face) -> int:
    session = face.find(args.session)
    face.adopt(session)
    return face.attach(session, args.detach_key)


def open_session(session: Session, args: Namespace, face: Face, adopt: bool = True) -> int:
    """Attach to a session that was just started, unless told not to."""
    if adopt:
        face.adopt(session)
    for warning in filter(None, [*session.warnings, out_of_reach(session)]):
        face.note(warning)
    if args.detach or not face.can_attach:
        face.say(session.id)
        return 0
    return face.attach(session, args.detach_key)
