"""xterm.js without a window, set up as the pane is: the judge of what a viewer shows."""

import base64
import json
import subprocess
import sys
from pathlib import Path

import pytest


class Xterm:
    def __init__(self):
        node = Path(sys.executable).with_name("node")
        self._process = subprocess.Popen(
            [
                node,
                "--experimental-strip-types",
                "--no-warnings",
                Path(__file__).with_suffix(".mjs"),
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    def show(self, cols, rows, *outputs):
        """The state of a new terminal after these bytes. See `describe` in xterm.mjs."""
        encoded = [base64.b64encode(output).decode() for output in outputs]
        return self._ask({"cols": cols, "rows": rows, "outputs": encoded})

    def widths(self):
        """The pane's width for every code point."""
        return [int(digit) for digit in self._ask({"widths": True})]

    def close(self):
        self._process.communicate()

    def _ask(self, question):
        self._process.stdin.write(json.dumps(question).encode() + b"\n")
        self._process.stdin.flush()
        answer = self._process.stdout.readline()
        assert answer, "node ended; its error is in the captured output"
        return json.loads(answer)


@pytest.fixture(scope="session")
def xterm():
    judge = Xterm()
    yield judge
    judge.close()
