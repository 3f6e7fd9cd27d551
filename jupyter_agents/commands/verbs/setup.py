"""Install jupyter_agents at a provider's far end, in an environment of its own."""

from argparse import ArgumentParser, Namespace

from ...client.blocking import block
from ..face import Face


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("provider", metavar="PROVIDER", help="a name from the setting Agents.providers")
    add("source", metavar="SOURCE", help="a wheel on this machine, or a git URL")


def execute(args: Namespace, face: Face) -> None:
    face.say(f"Installing at {args.provider}. This takes a minute or two.")
    block(face.client.setup(args.provider, args.source))
    specs = block(face.client.specs(args.provider))
    face.say(f"Done. The agents there: {', '.join(s.name for s in specs if s.available)}.")
