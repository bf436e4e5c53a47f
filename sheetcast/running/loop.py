"""`run`: the passes on a schedule. Each is a process of its own, so none can take the loop down with it."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta

import schedule

from core.interrupts import Stopped
from core.ledger.memos import AGENDA
from core.ledger.wrong_clock import check_clock
from core.model.failures import Failure, LedgerUnavailable, Misconfigured
from core.model.health import SETTINGS
from core.queue.plan import CREATOR
from sheetcast import bot, settings
from sheetcast.running.delivery import deliver_alerts
from sheetcast.running.subprocesses import Subprocess, stop
from sheetcast.wiring import App

log = logging.getLogger("sheetcast")
WARM_UP = timedelta(seconds=20)
"""A Publisher starts this long before a slot, so that at the slot only the switch is left to do."""
_TICK_SECONDS = 0.25
_POLL_SECONDS = 20
_BOT_REST_SECONDS = 15


def run_once(app: App) -> int:
    """For cron. Returns the worst exit code."""
    code = 0
    try:
        if bot.is_wanted(app):
            bot.poll(app)
    except Failure as failure:
        log.warning("The bot was not polled. %s", failure)
    jobs = [Subprocess(app, "create"), Subprocess(app, "publish"), Subprocess(app, "watch", "--if-due")]
    try:
        for job in jobs:
            ended = job.start(alone=True).wait()
            code = max(code, ended if ended >= 0 else 1)
            if ended == 2 and job is not jobs[0]:
                break
    except Stopped:
        log.info("Stopping.")
        return 1
    finally:
        stop(jobs)
    return code


class Loop:
    """Every pass leaves the planner's agenda in the ledger. A lane with work to do gets a Publisher of its own."""

    def __init__(self, app: App) -> None:
        self._app, self._listener = app, App(app.settings, app.clock, under_run=True)
        self._workers = {CREATOR: Subprocess(app, "create")}
        self._watch = Subprocess(app, "watch", "--if-due")
        self._at_slots: list[Subprocess] = []
        self._tried: dict[str, set[str]] = defaultdict(set)
        self._look = Subprocess(app, "publish", "--look", then=self._tried.clear)
        self._woken_for: dict[str, datetime] = {}
        self._stopping = threading.Event()

    def run(self) -> None:
        scheduler, every = schedule.Scheduler(), max(1, int(self._app.settings.run.every.total_seconds()))
        scheduler.every(every).seconds.do(_guarded, self._follow_settings)
        scheduler.every(every).seconds.do(self._start_regular_passes)
        scheduler.every().hour.do(self._watch.want)
        threading.Thread(target=self._listen, daemon=True).start()
        log.info("Running, with a pass every %d s and at each slot. Ctrl-C or SIGTERM stops it.", every)
        try:
            _guarded(self._take_stock)
            scheduler.run_all()
            while True:
                # Its clock is local time, so when that is put back it would sleep for the hour.
                scheduler.run_all() if (scheduler.idle_seconds or 0) > every else scheduler.run_pending()
                _guarded(self._follow_agenda)
                for job in self._jobs():
                    _guarded(job.tend)
                time.sleep(_TICK_SECONDS)
        except Stopped:
            log.info("Stopping.")
        finally:
            self._stopping.set()
            stop(self._jobs())
            with suppress(LedgerUnavailable):
                self._listener.ledger.leases.free()

    def _jobs(self) -> list[Subprocess]:
        return [self._look, *self._workers.values(), self._watch, *self._at_slots]

    def _take_stock(self) -> None:
        """The rows that are there at the start are not being typed, so they need not settle."""
        check_clock(self._app.ledger)
        self._app.sheet.sync()
        self._app.start_afresh()

    def _follow_settings(self) -> None:
        """Every pass reads them anew, so the loop and the bot must too. A pass that can't has no chat to tell."""
        app = self._app
        try:
            current = settings.load(app.settings.path)
        except Misconfigured as wrong:
            app.ledger.health.record_stop(SETTINGS, str(wrong))
            deliver_alerts(app)
            return
        if current != app.settings:
            log.info("The settings have changed.")
            self._app, self._listener = App(current, app.clock), App(current, app.clock, under_run=True)
            app.close()

    def _start_regular_passes(self) -> None:
        self._workers[CREATOR].want()
        self._look.want()

    def _follow_agenda(self) -> None:
        now = self._app.clock.now()
        for name, work in self._app.ledger.memos.get(AGENDA).items():
            if name not in self._workers:
                self._workers[name] = Subprocess(self._app, "publish", "--lane", name)
            worker = self._workers[name]
            # What has been tried and is still due waits for the next regular pass.
            if not worker.process and not self._tried[name].issuperset(work.due):
                self._tried[name].update(work.due)
                worker.want()
            if work.next_at and work.next_at != self._woken_for.get(name):
                self._wake(name, work.next_at, now)

    def _wake(self, name: str, moment: datetime, now: datetime) -> None:
        if name == CREATOR and moment <= now:
            self._workers[name].want()
        elif name != CREATOR and moment - now <= WARM_UP:
            # In a process of its own, since the lane's other Publisher may be in the middle of a long upload.
            job = Subprocess(self._app, "publish", "--lane", name, "--then-at", moment.isoformat())
            job.want()
            self._at_slots = [*(old for old in self._at_slots if old.process or old.wanted), job]
        else:
            return
        self._woken_for[name] = moment

    def _listen(self) -> None:
        def serve() -> None:
            if not bot.is_wanted(app := self._listener):
                return
            with app.ledger.leases.kept_alive():
                app.telegram.offer(bot.MENU)
                while app is self._listener and not self._stopping.is_set():
                    handled = bot.poll(app, _POLL_SECONDS)
                    if handled:
                        self._start_regular_passes()
                    self._stopping.wait(_BOT_REST_SECONDS if handled is None else _TICK_SECONDS)

        while not self._stopping.is_set():
            _guarded(serve)
            self._stopping.wait(_BOT_REST_SECONDS)


def _guarded(job: Callable[[], object]) -> None:
    """Caught inside the job: one that raises into the scheduler stays due, and starves the others."""
    try:
        job()
    except (Failure, OSError) as failure:
        log.warning("%s", failure)
    except Exception:
        log.exception("A job failed unexpectedly. The loop goes on.")
