"""The order in which files are dealt to workers: the longest first, so that all end together."""

from collections import Counter

import pytest

# About how many seconds a test takes for each of these fixtures. `kind` is any of the agents.
SECONDS = {
    **dict.fromkeys(["hub", "started_site", "gateway", "demo"], 10),
    **dict.fromkeys(["kind", "opencode", "gemini", "slurm"], 6),
    **dict.fromkeys(["browser", "whole_browser"], 3),
    **dict.fromkeys(["claude", "codex", "kernel", "start_server", "sshd", "doctor"], 2),
    **dict.fromkeys(["client", "shared_server", "plain"], 0.5),
}


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if config.getoption("loadscopereorder"):
        return
    files = Counter()
    for item in items:
        files[item.path] += sum(SECONDS.get(name, 0) for name in item.fixturenames)
    items.sort(key=lambda item: (-files[item.path], item.path))
