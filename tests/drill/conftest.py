import pytest

from tests.drill.bench import Bench


@pytest.fixture(scope="session")
def bench():
    with Bench() as bench:
        yield bench
