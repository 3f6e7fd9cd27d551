import gc
import signal
from pathlib import Path

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("tests.support")
# Fixtures live beside the code that they wrap.
pytest_plugins = [
    f"tests.support.{path.stem}"
    for path in sorted((Path(__file__).parent / "support").glob("*.py"))
]

# A run in the background inherits an ignored SIGINT, and would pass that on to what it starts.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    # The tests and their imports last the whole run, so no collection need look at them again.
    gc.freeze()
