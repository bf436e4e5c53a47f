"""`run`: the passes on a schedule. Each is a process of its own, so none can take the loop down with it."""

import logging
import os
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta

import schedule

from core.interrupts import GRACE_SECONDS, Stopped, hold_off
from core.ledger.memos import AGENDA
from core.ledger.wrong_clock import check_clock
from core.model.failures import Failure, LedgerUnavailable
from core.queue.plan import CREATOR
from sheetcast import bot
from sheetcast.terminal import UNDER_RUN
from sheetcast.wiring import App

log = logging.getLogger("sheetcast")
WARM_UP = timedelta(seconds=20)
"""A Publisher starts this long before a slot, so that at the slot only the switch is left to do."""
_TICK_SECONDS = 0.25
_POLL_SECONDS = 20
_BOT_REST_SECONDS = 15


class Subprocess:
    """A command that runs at most once at a time. A call while it runs makes it run once more afterwards."""

    def __init__(self, app: App, *arguments: str, then: Callable[[], object] = lambda: None) -> None:
        # -P: a folder of the user's, such as `core`, must not be taken for one of our packages.
        self._argv = [sys.executable, "-P", "-m", "sheetcast", "--config", str(app.settings.path)]
        self.arguments, self._then, self.wanted = arguments, then, False
        self.process: subprocess.Popen[bytes] | None = None

    def want(self) -> None:
        self.wanted = True

    def start(self, *, alone: bool = False) -> subprocess.Popen[bytes]:
        self.wanted = False
        env = None if alone else os.environ | {UNDER_RUN: "1"}
        with hold_off():  # A signal just now would leave a process that nobody stops.
            self.process = subprocess.Popen([*self._argv, *self.arguments], stdin=subprocess.DEVNULL, env=env)
        return self.process

    def tend(self) -> None:
        if self.process and self.process.poll() is not None:
            self.process = None
            self._then()
        if self.wanted and not self.process:
            self.start()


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
        _stop(jobs)
    return code


class Loop:
    """Every pass leaves the planner's agenda in the ledger. A lane with work to do gets a Publisher of its own."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._workers = {name: Subprocess(app, "publish", "--lane", name) for name in app.lanes}
        self._workers[CREATOR] = Subprocess(app, "create")
        self._watch = Subprocess(app, "watch", "--if-due")
        self._at_slots: list[Subprocess] = []
        self._tried: dict[str, set[str]] = defaultdict(set)
        self._look = Subprocess(app, "publish", "--look", then=self._tried.clear)
        self._woken_for: dict[str, datetime] = {}
        self._stopping = threading.Event()

    def run(self) -> None:
        scheduler, every = schedule.Scheduler(), max(1, int(self._app.settings.run.every.total_seconds()))
        scheduler.every(every).seconds.do(self._start_regular_passes)
        scheduler.every().hour.do(self._watch.want)
        listener = App(self._app.settings, self._app.clock, under_run=True)
        if bot.is_wanted(listener):
            threading.Thread(target=self._listen, args=[listener], daemon=True).start()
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
            _stop(self._jobs())
            with suppress(LedgerUnavailable):
                listener.ledger.leases.free()

    def _jobs(self) -> list[Subprocess]:
        return [self._look, *self._workers.values(), self._watch, *self._at_slots]

    def _take_stock(self) -> None:
        """The rows that are there at the start are not being typed, so they need not settle."""
        check_clock(self._app.ledger)
        self._app.sheet.sync()
        self._app.start_afresh()

    def _start_regular_passes(self) -> None:
        self._workers[CREATOR].want()
        self._look.want()

    def _follow_agenda(self) -> None:
        now = self._app.clock.now()
        for name, work in self._app.ledger.memos.get(AGENDA).items():
            if (worker := self._workers.get(name)) is None:
                continue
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

    def _listen(self, app: App) -> None:
        def serve() -> None:
            with app.ledger.leases.kept_alive():
                app.telegram.offer(bot.MENU)
                while not self._stopping.is_set():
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


def _stop(jobs: list[Subprocess]) -> None:
    running = [job.process for job in jobs if job.process and job.process.poll() is None]
    for process in running:
        process.terminate()
    deadline = time.monotonic() + GRACE_SECONDS + 5
    for process in running:
        try:
            process.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            process.kill()
