"""What Claude Code runs at each hook: pass the event to the host, and print its reply.

It is copied beside the session's socket and run with no site packages. `socket` and `json` would
double its time, which Claude Code spends waiting.
"""

import _socket
import sys

if __name__ == "__main__":
    address, claude_pid = sys.argv[1:]
    event = sys.stdin.buffer.read()
    host = _socket.socket(_socket.AF_UNIX)
    host.connect(address)
    host.sendall(f"{claude_pid} {len(event)}\n".encode() + event)
    while reply := host.recv(65536):
        sys.stdout.buffer.write(reply)
