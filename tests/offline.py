"""Run a command with no network but loopback, where the system allows that.

Usage: python tests/offline.py COMMAND [ARGUMENT ...]
"""

import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys

SIOCSIFFLAGS = 0x8914
IFF_UP = 1


def main(command):
    if command[0] == "--inside":
        with socket.socket() as probe:
            fcntl.ioctl(probe, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
        os.execvp(command[1], command[1:])
    as_user = [] if os.geteuid() == 0 else ["--map-current-user", "--keep-caps"]
    unshare = ["unshare", "--net", *as_user, sys.executable, __file__, "--inside"]
    if shutil.which("unshare") and not subprocess.run([*unshare, "true"]).returncode:
        command = [*unshare, *command]
    else:
        print("No network namespace can be made here; running without one.", file=sys.stderr)
    os.execvp(command[0], command)


if __name__ == "__main__":
    main(sys.argv[1:])
