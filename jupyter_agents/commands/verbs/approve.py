"""Allow what the agent asks to do."""

from argparse import ArgumentParser, Namespace

from ...client.blocking import block
from ...errors import InvalidError
from ...model import Answer
from .. import options
from ..face import Face
from ..requests import choose_request
from ..text import describe_request


def configure(parser: ArgumentParser) -> None:
    options.add_session(parser)
    parser.add_argument("named", nargs="?", metavar="REQUEST", help="the same as --request")
    options.add_request(parser)
    parser.add_argument(
        "--for-session", action="store_true", help="allow the like for the rest of the session"
    )


def execute(args: Namespace, face: Face) -> None:
    session = face.find(args.session)
    request = choose_request(face, session, args.named if args.request is None else args.request)
    if request.questions:
        raise InvalidError(f"The agent asks a question. Use `{face.program} answer {session.id}`.")
    answer = Answer(decision="allow_session" if args.for_session else "allow")
    block(face.client.answer(session.id, request.id, answer))
    face.say(f"{describe_request(request)}\nAllowed.")
