"""The client, as the sandbox's user."""

import pytest


@pytest.fixture
def client(sandbox, monkeypatch):
    from jupyter_agents.client import Client

    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(sandbox.config))
    return Client(sandbox.env, root=sandbox.work)
