from functools import partial

import pytest

from tests.sheetcast.served import command, serve

__all__ = ["serve"]


@pytest.fixture
def sheetcast(tmp_path, monkeypatch, capsys):
    """The command, run in an empty folder."""
    monkeypatch.chdir(tmp_path)
    for name in ("TELEGRAM_TOKEN", "LEDGER_URL", "HEARTBEAT_URL"):
        monkeypatch.delenv(f"SHEETCAST_{name}", raising=False)
    return partial(command, capsys=capsys)
