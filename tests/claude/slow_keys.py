"""A wrapper for a terminal program that stalls its input when a test says so.

Usage: slow_keys.py FOLDER COMMAND ...

While FOLDER/stall exists, input that holds that file's text is kept back, with all that follows
it, and FOLDER/stalled exists.
"""

import os
import select
import sys
import termios
import tty
from contextlib import suppress
from pathlib import Path

folder, command = Path(sys.argv[1]), sys.argv[2:]
size = termios.tcgetwinsize(0)
pid, program = os.forkpty()
if not pid:
    termios.tcsetwinsize(0, size)
    os.execvp(command[0], command)
tty.setraw(0)
kept = b""
with suppress(OSError):
    while True:
        ready = select.select([0, program], [], [], 0.02)[0]
        if program in ready:
            sys.stdout.buffer.write(os.read(program, 65536))
            sys.stdout.flush()
        if 0 in ready:
            kept += os.read(0, 65536)
        with suppress(FileNotFoundError):
            if (folder / "stall").read_bytes() in kept:
                (folder / "stalled").touch()
                continue
        kept = kept[os.write(program, kept) :]
