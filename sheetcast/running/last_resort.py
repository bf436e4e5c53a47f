"""The one alert that can't go through the outbox: that the ledger, which holds the outbox, is down."""

import logging
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import timedelta

from core.model.failures import Failure, LedgerUnavailable, LedgerUnusable
from core.wording import bot as wording
from sheetcast.wiring import App

log = logging.getLogger("sheetcast")
_REMIND_AFTER = timedelta(days=1)


@contextmanager
def telling_if_the_ledger_fails(app: App) -> Iterator[None]:
    """Tell the chat if the work inside ends for lack of the ledger, and let the failure go on."""
    try:
        yield
    except (LedgerUnavailable, LedgerUnusable) as failure:
        try:
            _tell_once_a_day(app, failure)
        except (Failure, OSError) as also:
            log.warning("The alert about the ledger was not sent, or not noted. %s", also)
        raise


def _tell_once_a_day(app: App, failure: Failure) -> None:
    """Send the message, and keep its time as the date of a file. The file is empty, so a full disk has room for it."""
    if not app.settings.telegram.chat:
        return
    marker, now = app.settings.folder / ".ledger-down", app.clock.now().timestamp()
    if marker.exists() and abs(now - marker.stat().st_mtime) < _REMIND_AFTER.total_seconds():
        return
    with closing(app.open_telegram()) as telegram:
        telegram.send(wording.ledger_is_down(failure))
    marker.touch()
    os.utime(marker, (now, now))
