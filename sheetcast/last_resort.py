"""The one alert that can't go through the outbox: that the ledger, which holds the outbox, is down."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import timedelta

from core.model.failures import Failure, LedgerUnavailable
from sheetcast.wiring import App

log = logging.getLogger("sheetcast")
_REMIND_AFTER = timedelta(days=1)


@contextmanager
def telling_if_the_ledger_fails(app: App) -> Iterator[None]:
    try:
        yield
    except LedgerUnavailable as failure:
        try:
            if app.settings.telegram.chat and _is_first_today(app):
                with closing(app.open_telegram(app.settings.telegram.chat, lambda _: None)) as telegram:
                    telegram.send(f"{failure}\nNothing is rendered or released until it does. Nothing is lost.")
        except (Failure, OSError) as also:
            log.warning("Nor could anyone be told. %s", also)
        raise


def _is_first_today(app: App) -> bool:
    """A file stands in for the ledger's memory. Noted before sending: a message every pass would be worse than none."""
    note, now = app.settings.folder / ".ledger-down", app.clock.now().timestamp()
    if note.exists() and now - note.stat().st_mtime < _REMIND_AFTER.total_seconds():
        return False
    note.touch()
    return True
