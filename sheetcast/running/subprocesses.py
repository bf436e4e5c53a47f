"""The passes as child processes: starting them, stopping them, and noticing one that was killed."""

import logging
import os
import subprocess
import sys
import time
from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from core.interrupts import GRACE_SECONDS, hold_off
from core.ledger import Ledger
from core.ledger.memos import Memo
from core.model.alert import Alert, Kind
from core.wording import bot as wording
from sheetcast.terminal import UNDER_RUN

log = logging.getLogger("sheetcast")
# Longer than a day, so that a pass which cron starts daily, and which is killed each time, is still one trouble.
_KILL_REMEMBERED_FOR = timedelta(hours=25)


class _LastKill(NamedTuple):
    at: datetime
    has_finished_since: bool = False


_KILLS = Memo[dict[str, _LastKill]]("killed passes", {})


class PassProcess:
    """A command that runs at most once at a time. If it is wanted while it runs, it runs once more afterwards."""

    def __init__(self, settings_file: Path, *arguments: str, then_at: datetime | None = None) -> None:
        self.name = " ".join(arguments)
        self.arguments = (*arguments, "--then-at", then_at.isoformat()) if then_at else arguments
        self.is_wanted = False
        self.process: subprocess.Popen[bytes] | None = None
        self._settings_file = settings_file

    def want(self) -> None:
        self.is_wanted = True

    def start(self, *, under_run: bool = True) -> subprocess.Popen[bytes]:
        self.is_wanted = False
        # -P: a folder of the user's, such as `core`, must not be taken for one of our packages.
        command = [sys.executable, "-P", "-m", "sheetcast", "--config", str(self._settings_file), *self.arguments]
        env = os.environ | {UNDER_RUN: "1"} if under_run else None
        with hold_off():  # A signal just now would leave a process that nobody stops.
            self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, env=env)
        return self.process

    def start_if_wanted(self) -> None:
        if self.is_wanted and self.process is None:
            self.start()

    def collect_exit_code(self) -> int | None:
        """Return the exit code once, when the process has ended. It is negative if a signal killed the process."""
        code = self.process.poll() if self.process else None
        if code is not None:
            self.process = None
        return code


def stop_all(passes: Iterable[PassProcess]) -> None:
    """Ask the running passes to stop, and kill any that outlasts its grace."""
    running = [each.process for each in passes if each.process and each.process.poll() is None]
    for process in running:
        process.terminate()
    deadline = time.monotonic() + GRACE_SECONDS + 5
    for process in running:
        try:
            process.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            process.kill()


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
