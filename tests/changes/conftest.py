import pytest

from jupyter_agents.model import Start, parse
from tests.changes.repository import Repository

POEM = "".join(f"line {number}\n" for number in range(1, 21))


@pytest.fixture
def repo(sandbox):
    files = {"poem.txt": POEM, "src/main.py": "print(1)\n", ".gitignore": "*.pt\n__pycache__\n"}
    return Repository(sandbox, files=files)


@pytest.fixture
def start(client):
    """Starts a program that only waits, so that the test can act in its place."""

    async def start(**fields):
        defaults = {"agent": "command", "args": ["cat"], "cwd": "project"}
        return await client.start(parse(Start, defaults | fields))

    return start
