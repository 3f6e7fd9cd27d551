"""One module a verb. Its docstring is its help, and `execute` may return an exit code."""

from . import (
    answer,
    approve,
    attach,
    clear,
    deny,
    doctor,
    interrupt,
    listing,
    log,
    mode,
    prune,
    rename,
    resume,
    rm,
    run,
    send,
    setup,
    show,
    stop,
)

VERBS = {
    "run": run,
    "list": listing,
    "show": show,
    "attach": attach,
    "send": send,
    "log": log,
    "approve": approve,
    "deny": deny,
    "answer": answer,
    "interrupt": interrupt,
    "mode": mode,
    "rename": rename,
    "stop": stop,
    "resume": resume,
    "clear": clear,
    "rm": rm,
    "prune": prune,
    "setup": setup,
    "doctor": doctor,
}

# What other tools have taught people's fingers.
ALIASES = {"start": "run", "ls": "list", "ps": "list", "logs": "log", "delete": "rm"}
