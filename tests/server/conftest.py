import pytest

from benchmarks.client import running_server
from tests.helpers import stored_model


@pytest.fixture(scope="session")
def server():
    """With a tiny model that has all three steps, and one that only parses."""
    with running_server(stored_model("graph-full"), stored_model("transition")) as server:
        yield server
