import pytest

from tests.fakes import feed as fake_feed
from tests.sheetcast.served import serve

__all__ = ["serve"]


@pytest.fixture
def feed():
    with fake_feed.serve() as fake:
        yield fake
