"""Show or change who has control, the model and the permission mode.

In local mode the agent's own terminal interface runs; in remote mode it runs headless.
"""

from argparse import ArgumentParser, Namespace

from ...client.blocking import block
from ...model import Change, parse
from .. import options
from ..face import Face


def configure(parser: ArgumentParser) -> None:
    options.add_session(parser)
    add = parser.add_argument
    add("mode", nargs="?", type=str.lower, choices=["local", "remote"], help="switch to this")
    add(
        "-f", "--force", action="store_true", help="switch now, ending its turn and background work"
    )
    add("-m", "--model", help="change the model")
    add("--permission-mode", metavar="MODE", help="change how freely it acts")


def execute(args: Namespace, face: Face) -> None:
    session = face.find(args.session)
    change = parse(Change, {"model": args.model, "permission_mode": args.permission_mode}, "option")
    if change.settings:
        session = block(face.client.change(session.id, change))
    if args.mode:
        session = block(face.client.switch(session.id, args.mode, args.force))
    facts = {"mode": session.mode, "model": session.model, "permissions": session.permission_mode}
    face.say(", ".join(f"{name}: {value}" for name, value in facts.items() if value))
    if session.pending_mode:
        face.say(f"It restarts in {session.pending_mode} mode when its turn ends.")
