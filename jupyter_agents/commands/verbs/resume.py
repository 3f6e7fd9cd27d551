"""Start an ended session's agent again, under its old history."""

from argparse import ArgumentParser, Namespace

from ...client.blocking import block
from .. import options
from ..face import Face
from .attach import open_session


def configure(parser: ArgumentParser) -> None:
    options.add_session(parser)
    options.add_attaching(parser)


def execute(args: Namespace, face: Face) -> int:
    return open_session(block(face.client.resume(face.find(args.session).id)), args, face)
