import pytest

from core.ledger import Ledger
from core.ledger.database import Database
from tests.core.ledger.samples import LEASE
from tests.support.clock import FakeClock
from tests.support.engines import quick_engine


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def worker(ledger_url, tmp_path, clock):
    """Each call gives another worker on the same database."""
    engine = quick_engine(ledger_url, tmp_path)

    def another():
        return Ledger(Database(engine, clock, LEASE, server_clock=False))

    another().db.migrate()
    yield another
    engine.dispose()
