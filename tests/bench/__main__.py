"""Our speed, through a real server and its sockets. Run `make bench` on a quiet machine."""

import argparse
import asyncio
from contextlib import closing

from tests.bench import claude, phone, scale, terminal
from tests.bench.links import SHELL
from tests.support.claude import install_claude
from tests.support.sandbox import Sandbox
from tests.support.server import Server

BENCHES = {
    bench.__name__: bench
    for bench in (
        *(terminal.echo, terminal.cat, terminal.attach),
        *(claude.overhead, claude.chat, claude.idle),
        *(scale.sessions, scale.transcripts),
        phone.page,
    )
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--only", nargs="+", choices=BENCHES, default=BENCHES)
names = parser.parse_args().only
with closing(Sandbox()) as sandbox, closing(install_claude(sandbox)) as model:
    stock_shell = f"--ServerApp.terminado_settings={ {'shell_command': SHELL} }"
    server = Server(sandbox, options=[stock_shell]).start()
    server.model = model
    for name in names:
        asyncio.run(BENCHES[name](server))
