import pytest

from tests.support.lab import write_notebook


@pytest.fixture
def notebook(sandbox):
    """The file of the fixture `kernel`."""
    path = sandbox.work / "notebook.ipynb"
    write_notebook(path, {"id": "first", "source": "rows = [4, 5]"})
    return path
