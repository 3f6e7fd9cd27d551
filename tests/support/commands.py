"""The command line and the Python API, in this process."""

import os
from typing import NamedTuple

import pytest


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def as_user(sandbox, monkeypatch):
    """Make this process the sandbox's user. List it after `claude`."""
    for name in list(os.environ):
        monkeypatch.delenv(name)
    for name, value in sandbox.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(sandbox.work)


@pytest.fixture
def cli(as_user, capsys):
    """The command line, in this process. Unless `fails`, the command must succeed."""
    from jupyter_agents.cli import main

    def cli(*words, fails=False):
        outcome = Outcome(main(words), *capsys.readouterr())
        assert bool(outcome.code) == fails, outcome
        return outcome

    return cli
