import shutil

import pytest

from tests.examples.store import Store


@pytest.fixture
def store(tmp_path):
    if not shutil.which("chromium"):
        pytest.skip("the browser lane needs `chromium` on PATH (Debian: apt-get install chromium)")
    with Store(tmp_path) as store:
        yield store
        store.shutdown()
