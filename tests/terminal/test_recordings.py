"""Real programs' output, recorded afresh, looks the same by way of the model as without it."""

import os
import random
import re
import select
import time

import pytest
from ptyprocess import PtyProcess

from jupyter_agents.terminal.engines import new_screen
from tests.support.claude import install_claude
from tests.support.sandbox import Sandbox

COLS, ROWS = 90, 28
CUTS = 20
RECORDING_SECONDS = 90

SOURCE = "".join(
    f"def step_{n}(rows):  # 漢字 and 🫠, naïve\n    return [row * {n} for row in rows]\n"
    for n in range(80)
)
SHELL_COMMANDS = [
    "ls -l --color --hyperlink /usr/bin | head -70",
    "grep --color=always -n row code.py | head -40",
    # A match that ends in the last column.
    f"printf '%0{COLS - 3}dend and on\\n' 0 | grep --color=always end",
    "tput setab 4; printf 'a band'; tput el; tput sgr0; echo; tput smacs; echo lqk; tput rmacs",
    "tput sc; tput csr 2 20; tput cup 20 0; seq 30; tput csr 0 27; tput rc; tput cup 27 0",
    "echo " + "a long line, " * 20,
]
# What to run; then, in turn, what to wait for and what to type.
SCRIPTS = {
    "bash": (
        ["bash", "--norc"],
        [
            *((f"ready {n + 1}>", f"{command}\r") for n, command in enumerate(SHELL_COMMANDS)),
            ("ready 7>", "less -N code.py\r"),
            ("step_0", " "),
            ("step_20", "/step_55\r"),
            ("step_60", "bq"),
            ("ready 8>", "\x12grep"),
            ("reverse-i-search", "\x05\x15exit\r"),
        ],
    ),
    "vim": (
        ["vim", "--clean", "-c", "set number title cursorline mouse=a", "code.py"],
        [
            ("step_0", "\x06\x05\x05\x19"),
            ("step_20", ":vsplit\r/step_55\r"),
            ("step_56", "Oa new line, 新しい 🥲"),
            ("新しい", "\x1b:set termguicolors statusline=all\\ set | colorscheme desert\r"),
            ("all set", "Vjjd:qa!\r"),
        ],
    ),
    "top": (["top", "-d", "0.1", "-n", "4"], []),
    "claude": (
        ["claude", "--permission-mode", "acceptEdits"],
        [
            ("accept edits", "markdown: ;; say: 漢字 🫠 👍🏽 🇩🇪 ⚠️ the end"),
            ("the end", "\r"),
            ("Findings", "write: hello.py print(1)"),
            ("print(1)", "\r"),
            ("Result:", "/exit"),
            ("/exit", "\r"),
        ],
    ),
}


def record(sandbox, argv, steps):
    screen, output = new_screen(COLS, ROWS), bytearray()
    env = {**sandbox.env, "TERM": "xterm-256color", "PS1": r"\[\e[1;32m\]ready \#>\[\e[m\] "}
    program = PtyProcess.spawn(
        ["/usr/bin/env", *argv], cwd=sandbox.work, env=env, dimensions=(ROWS, COLS)
    )

    deadline = time.monotonic() + RECORDING_SECONDS

    def read():
        left = deadline - time.monotonic()
        assert left > 0 and select.select([program.fd], [], [], left)[0], screen.text()
        data = program.read(65536)
        output.extend(data)
        os.write(program.fd, screen.feed(data).reply)

    try:
        for awaited, keys in steps:
            while awaited not in screen.text():
                read()
            program.write(keys.encode())
        with pytest.raises(EOFError):
            while True:
                read()
    finally:
        program.close(force=True)
    return bytes(output)


@pytest.fixture(scope="module", params=SCRIPTS)
def recording(request):
    sandbox = Sandbox()
    model = install_claude(sandbox)
    (sandbox.work / "code.py").write_text(SOURCE)
    try:
        return record(sandbox, *SCRIPTS[request.param])
    finally:
        model.close()
        sandbox.close()


def seen(state):
    # After a row is drawn over, terminals differ on whether it still continues the one above.
    return {key: value for key, value in state.items() if key not in ("replies", "continued")}


@pytest.mark.parametrize("engine", ["ghostty", "pyte"])
def test_a_snapshot_and_the_rest_equal_the_whole(recording, engine, xterm):
    cuts = sorted(random.Random(2).sample(range(len(recording)), CUTS))
    screen = new_screen(COLS, ROWS, engine)
    snapshots, shown = [], []
    for start, end in zip([0, *cuts], [*cuts, len(recording)], strict=True):
        shown.append(screen.feed(recording[start:end]).shown)
        snapshots.append(screen.snapshot())
        so_far = xterm.show(COLS, ROWS, recording[: end - len(screen.unfinished)])
        assert seen(xterm.show(COLS, ROWS, snapshots[-1])) == seen(so_far), f"at byte {end}"
    for at, snapshot in enumerate(snapshots, 1):
        assert seen(xterm.show(COLS, ROWS, snapshot, *shown[at:])) == seen(so_far), f"cut {at}"


def test_the_model_answers_as_xterm_would_and_leaves_it_nothing_to_answer(recording, xterm):
    shown, reply = new_screen(COLS, ROWS).feed(recording)
    # Without a window, xterm.js has no colours to report.
    but_colours = re.sub(r"\x1b\][^\x07\x1b]*(\x07|\x1b\\)", "", reply.decode())
    assert but_colours == xterm.show(COLS, ROWS, recording)["replies"]
    assert xterm.show(COLS, ROWS, shown)["replies"] == ""
