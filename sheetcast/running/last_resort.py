"""The one alert that can't go through the outbox: that the ledger, which holds the outbox, is down."""

import logging
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import timedelta

from core.model.failures import Failure, LedgerUnavailable, LedgerUnusable
from sheetcast.wiring import App

log = logging.getLogger("sheetcast")
_REMIND_AFTER = timedelta(days=1)


@contextmanager
def telling_if_the_ledger_fails(app: App) -> Iterator[None]:
    try:
        yield
    except (LedgerUnavailable, LedgerUnusable) as failure:
        try:
            _tell_once_a_day(app, failure)
        except (Failure, OSError) as also:
            log.warning("The alert about the ledger was not sent, or not noted. %s", also)
        raise


def _tell_once_a_day(app: App, failure: Failure) -> None:
    """A file's date stands in for the ledger's memory. The file is empty, so a full disk has room for it."""
    chat, note, now = app.settings.telegram.chat, app.settings.folder / ".ledger-down", app.clock.now().timestamp()
    if not chat or (note.exists() and abs(now - note.stat().st_mtime) < _REMIND_AFTER.total_seconds()):
        return
    with closing(app.open_telegram(chat, lambda _: None)) as telegram:
        telegram.send(
            "Nothing is rendered or released, because sheetcast can't use its ledger (its record of what went out). "
            f"Whoever runs it should look at the database and the free disk space.\n{failure}"
        )
    note.touch()
    os.utime(note, (now, now))
