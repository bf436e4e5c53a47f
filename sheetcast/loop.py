"""`run`: the passes on a schedule. Each is a process of its own, so none can take the loop down with it."""

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta

import schedule

from core.interrupts import GRACE_SECONDS, Stopped, hold_off
from core.model.failures import Failure, LedgerUnavailable
from core.model.states import TopicState
from sheetcast import bot
from sheetcast.passes import NEXT_DATED
from sheetcast.terminal import NO_BARS
from sheetcast.wiring import App

log = logging.getLogger("sheetcast")
WARM_UP = timedelta(seconds=20)
"""A Publisher starts this long before a slot, so that at the slot only the switch is left to do."""
_TICK_SECONDS = 0.2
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
        # One process's bars would rub out the lines of those beside it.
        env = None if alone else os.environ | {NO_BARS: "1"}
        with hold_off(True):  # A signal just now would leave a process that nobody stops.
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
    def __init__(self, app: App) -> None:
        self._app = app
        self._publisher = Subprocess(app, "publish", then=self._refill)
        self._creator = Subprocess(app, "create", then=self._publisher.want)
        self._watch = Subprocess(app, "watch", "--if-due")
        self._at_slots: list[Subprocess] = []
        self._last_moment = app.clock.now()
        self._last_look = app.clock.now()
        self._done = self._count_done()
        self._stopping = threading.Event()

    def run(self) -> None:
        scheduler, every = schedule.Scheduler(), max(1, int(self._app.settings.run.every.total_seconds()))
        scheduler.every(every).seconds.do(self._creator.want)
        scheduler.every(every).seconds.do(self._publisher.want)
        scheduler.every().hour.do(self._watch.want)
        scheduler.every().second.do(_guarded, self._meet_next_slot)
        scheduler.every().second.do(_guarded, self._stage_in_time)
        listener = App(self._app.settings, self._app.clock)
        if bot.is_wanted(listener):
            threading.Thread(target=self._listen, args=[listener], daemon=True).start()
        log.info("Running, with a pass every %d s and at each slot. Ctrl-C or SIGTERM stops it.", every)
        try:
            scheduler.run_all()
            while True:
                # Its clock is local time, so when that is put back it would sleep for the hour.
                scheduler.run_all() if (scheduler.idle_seconds or 0) > 2 else scheduler.run_pending()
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
        return [self._creator, self._publisher, self._watch, *self._at_slots]

    def _meet_next_slot(self) -> None:
        """In a process of its own, since the regular Publisher may be in the middle of a long upload."""
        app, now = self._app, self._app.clock.now()
        after = max(self._last_moment, now)
        moments: list[datetime | None] = [app.ledger.memos.moment(NEXT_DATED)]
        moments += [slot for route in app.lanes.values() for slot in route.timetable.coming(after, 1)]
        moment = min((moment for moment in moments if moment and moment > after), default=None)
        if moment and moment - now <= WARM_UP:
            self._last_moment = moment
            job = Subprocess(app, "publish", "--then-at", moment.isoformat(), then=self._refill)
            job.want()
            self._at_slots = [*(old for old in self._at_slots if old.process or old.wanted), job]

    def _stage_in_time(self) -> None:
        """The next regular pass may come too late for a short `stage_ahead`."""
        before, self._last_look = self._last_look, self._app.clock.now()
        for route in self._app.lanes.values():
            ahead = route.settings.stage_ahead
            if ahead > WARM_UP and route.timetable.between(before + ahead, self._last_look + ahead):
                self._publisher.want()

    def _refill(self) -> None:
        """A release makes room in the buffer."""
        before, self._done = self._done, self._count_done()
        if self._done > before:
            self._creator.want()

    def _count_done(self) -> int:
        return self._app.ledger.topics.count_by_state().get(TopicState.DONE, 0)

    def _listen(self, app: App) -> None:
        def serve() -> None:
            with app.ledger.leases.kept_alive():
                app.telegram.offer(bot.COMMANDS)
                while not self._stopping.is_set():
                    handled = bot.poll(app, _POLL_SECONDS)
                    if handled:
                        self._creator.want()
                        self._publisher.want()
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
