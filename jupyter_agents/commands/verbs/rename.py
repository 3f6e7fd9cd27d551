"""Give a session a title of your own."""

from argparse import ArgumentParser, Namespace

from ...client.blocking import block
from ...model import Change, parse
from .. import options
from ..face import Face


def configure(parser: ArgumentParser) -> None:
    options.add_session(parser)
    options.add_words(parser, "TITLE", "the new title")


def execute(args: Namespace, face: Face) -> None:
    change = parse(Change, {"title": " ".join(args.words).strip()}, "title")
    session = block(face.client.change(face.find(args.session).id, change))
    face.say(f"Renamed {session.id} to {session.title}")
