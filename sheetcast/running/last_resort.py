"""Trouble that a pass can't record by itself: the ledger is down, or the pass was killed."""

import logging
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from typing import NamedTuple

from core.ledger import Ledger
from core.ledger.memos import Memo
from core.ledger.outbox import REMIND_AFTER
from core.model.alert import Alert, Kind
from core.model.failures import Failure, LedgerUnavailable, LedgerUnusable
from core.wording import bot as wording
from sheetcast.wiring import App

log = logging.getLogger("sheetcast")
# Longer than a day, so that a pass which cron starts daily, and which is killed each time, is still one trouble.
_KILL_REMEMBERED_FOR = timedelta(hours=25)


class _LastKill(NamedTuple):
    at: datetime
    has_finished_since: bool = False


_KILLS = Memo[dict[str, _LastKill]]("killed passes", {})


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
    if marker.exists() and abs(now - marker.stat().st_mtime) < REMIND_AFTER.total_seconds():
        return
    with closing(app.open_telegram()) as telegram:
        telegram.send(wording.ledger_is_down(failure))
    marker.touch()
    os.utime(marker, (now, now))


def record_exit(ledger: Ledger, name: str, code: int) -> bool:
    """Record how the pass with this name ended, since one that was killed can't. Returns whether there is a new alert.

    A person is told of the first kill, and not again until that pass has gone a day without one.
    """
    was_killed = code < 0
    if not was_killed and name not in _recent_kills(ledger):
        return False
    with ledger.transaction():
        ledger.memos.lock(_KILLS)
        kills = _recent_kills(ledger)
        is_news = was_killed and name not in kills
        if was_killed:
            log.warning("`%s` was killed by signal %d.", name, -code)
            kills[name] = _LastKill(ledger.db.clock.now())
        elif name in kills:
            kills[name] = kills[name]._replace(has_finished_since=True)
        ledger.memos.update(_KILLS, kills)
        if is_news:
            ledger.outbox.add(Alert(Kind.UNFORESEEN, {"reason": wording.pass_was_killed(name.split()[0], -code)}))
    return is_news


def is_a_pass_being_killed(ledger: Ledger) -> bool:
    """Say whether some pass was killed, and has not run to its end since."""
    return any(not kill.has_finished_since for kill in _recent_kills(ledger).values())


def _recent_kills(ledger: Ledger) -> dict[str, _LastKill]:
    now = ledger.db.clock.now()
    return {name: kill for name, kill in ledger.memos.get(_KILLS).items() if abs(now - kill.at) < _KILL_REMEMBERED_FOR}
