"""`run`: the passes on a schedule, and the bot. Each pass is a process of its own, so none can take the loop down.

This process lives for months, so it renews leases only during a piece of work (`leases.kept_alive`). A lease that it
could not give up, because the ledger was away just then, is freed after the next piece of work or runs out.
"""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import TypeVar

import schedule

from core.interrupts import Stopped
from core.ledger.memos import AGENDA
from core.ledger.upkeep import check_clock
from core.model.failures import Failure, Misconfigured
from core.model.health import SETTINGS
from core.queue.plan import CREATOR
from sheetcast import bot, settings
from sheetcast.running.delivery import deliver_alerts
from sheetcast.running.last_resort import record_exit
from sheetcast.running.subprocesses import PassProcess, stop_all
from sheetcast.wiring import App

T = TypeVar("T")
log = logging.getLogger("sheetcast")
WARM_UP = timedelta(seconds=20)
"""A Publisher starts this long before a slot, so that at the slot only the switch is left to do."""
_TICK_SECONDS = 0.25
_POLL_SECONDS = 20
_BOT_REST_SECONDS = 15
_WRONG_SETTINGS_CODE = 2


def run_once(app: App) -> int:
    """Poll the bot and run each pass once, for cron. Returns the worst exit code."""
    guard, path = _Guard(), app.settings.path
    guard.run(_carry_out_waiting_commands, app)
    creator = PassProcess(path, "create")
    passes = [creator, PassProcess(path, "publish"), PassProcess(path, "watch", "--if-due")]
    worst = 0
    try:
        for each in passes:
            code = each.start(under_run=False).wait()
            guard.run(_note_exit, app, each.name, code)
            worst = max(worst, code if code >= 0 else 1)
            # Settings that are wrong only for the renderer must not keep finished videos back.
            if code == _WRONG_SETTINGS_CODE and each is not creator:
                break
    except Stopped:
        log.info("Stopping.")
        return 1
    finally:
        stop_all(passes)
    return worst


def _carry_out_waiting_commands(app: App) -> None:
    """Poll the bot once. This comes before any pass, so that a /pause sent while nothing ran is in time."""
    if bot.is_wanted(app):
        with app.ledger.leases.kept_alive():
            bot.poll(app)


def _note_exit(app: App, name: str, code: int) -> None:
    if record_exit(app.ledger, name, code):
        _send_alerts(app)


def _send_alerts(app: App) -> None:
    with app.ledger.leases.kept_alive():
        deliver_alerts(app)


class Loop:
    """Starts the passes. Each leaves the planner's agenda in the ledger, and a lane with work gets a Publisher."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._guard = _Guard()
        self._listener = BotListener(app, after_command=self._want_regular_passes)
        path = app.settings.path
        self._look = PassProcess(path, "publish", "--look")
        self._watch = PassProcess(path, "watch", "--if-due")
        # These three are keyed as the agenda is: by a lane's name, or by CREATOR.
        self._workers = {CREATOR: PassProcess(path, "create")}
        self._tried: dict[str, set[str]] = defaultdict(set)
        self._woken_for: dict[str, datetime] = {}
        self._slot_publishers: list[PassProcess] = []
        # These two are keyed by the name of a pass.
        self._killed: set[str] = set()
        self._unrecorded_exits: dict[str, int] = {}

    def run(self) -> None:
        every = max(1, int(self._app.settings.run.every.total_seconds()))
        scheduler = schedule.Scheduler()
        scheduler.every(every).seconds.do(self._guard.run, self._follow_settings)
        scheduler.every(every).seconds.do(self._want_regular_passes)
        scheduler.every().hour.do(self._watch.want)
        log.info("Running, with a pass every %d s and at each slot. Ctrl-C or SIGTERM stops it.", every)
        try:
            self._guard.run(self._take_stock)
            self._guard.run(_carry_out_waiting_commands, self._app)
            threading.Thread(target=self._listener.listen, daemon=True).start()
            scheduler.run_all()
            while True:
                # The scheduler's clock is local time. When that is put back, it would sleep for the hour.
                if (scheduler.idle_seconds or 0) > every:
                    scheduler.run_all()
                scheduler.run_pending()
                self._tick()
                time.sleep(_TICK_SECONDS)
        except Stopped:
            log.info("Stopping.")
        finally:
            self._listener.stop()
            stop_all(self._passes())
            self._listener.free_leases()
            self._app.close()

    def _tick(self) -> None:
        self._guard.run(self._follow_agenda)
        self._collect_exits()
        self._guard.run(self._record_exits)
        self._guard.run(self._start_wanted_passes)

    def _passes(self) -> list[PassProcess]:
        return [self._look, *self._workers.values(), self._watch, *self._slot_publishers]

    def _take_stock(self) -> None:
        """Read the sheet once. The rows that are there at the start are not being typed, so they need not settle."""
        with self._app.ledger.leases.kept_alive():
            check_clock(self._app.ledger)
            self._app.sheet.sync()
        self._app.start_afresh()

    def _follow_settings(self) -> None:
        """Read the settings anew, and tell if they are wrong: a pass that can't read them knows of no chat to tell."""
        app = self._app
        try:
            current = settings.load(app.settings.path)
        except Misconfigured as wrong:
            app.ledger.health.record_stop(SETTINGS, str(wrong))
            _send_alerts(app)
            return
        if current != app.settings:
            log.info("The settings have changed.")
            self._app = App(current, app.clock)
            self._listener.settings = current
            app.close()

    def _want_regular_passes(self) -> None:
        self._workers[CREATOR].want()
        self._look.want()

    def _follow_agenda(self) -> None:
        now = self._app.clock.now()
        for name, work in self._app.ledger.memos.get(AGENDA).items():
            if name not in self._workers:
                self._workers[name] = PassProcess(self._app.settings.path, "publish", "--lane", name)
            worker = self._workers[name]
            # What has been tried and is still due waits for the next regular pass.
            if not worker.process and not self._tried[name].issuperset(work.due):
                self._tried[name].update(work.due)
                worker.want()
            if work.next_at and work.next_at != self._woken_for.get(name):
                self._wake_if_it_is_time(name, work.next_at, now)

    def _wake_if_it_is_time(self, name: str, moment: datetime, now: datetime) -> None:
        if name == CREATOR and moment <= now:
            self._workers[name].want()
            self._woken_for[name] = moment
        elif name != CREATOR and moment - now <= WARM_UP:
            # A slot gets a process of its own, since the lane's other Publisher may be in the middle of a long upload.
            publisher = PassProcess(self._app.settings.path, "publish", "--lane", name, then_at=moment)
            publisher.want()
            self._slot_publishers.append(publisher)
            self._woken_for[name] = moment

    def _collect_exits(self) -> None:
        for each in self._passes():
            code = each.collect_exit_code()
            if code is None:
                continue
            self._unrecorded_exits[each.name] = code
            if code < 0:
                self._killed.add(each.name)
            if each is self._look:
                self._begin_new_round()
        self._slot_publishers = [each for each in self._slot_publishers if each.process or each.is_wanted]

    def _begin_new_round(self) -> None:
        """Let every lane try again. A killed Publisher runs even with nothing due, so that the heartbeat resumes."""
        self._tried.clear()
        for name, worker in self._workers.items():
            if name != CREATOR and worker.name in self._killed:
                worker.want()
        self._killed.clear()

    def _record_exits(self) -> None:
        """Record how the passes ended. While the ledger is away, that is kept for later."""
        for name, code in list(self._unrecorded_exits.items()):
            is_news = record_exit(self._app.ledger, name, code)
            del self._unrecorded_exits[name]
            if is_news:
                _send_alerts(self._app)

    def _start_wanted_passes(self) -> None:
        for each in self._passes():
            each.start_if_wanted()


class BotListener:
    """Polls the bot, in a thread of its own and with its own connections. Set `settings` to have it follow a change."""

    def __init__(self, app: App, after_command: Callable[[], None]) -> None:
        self.settings = app.settings
        self._app = App(app.settings, app.clock, under_run=True)
        self._after_command = after_command
        self._has_set_menu = False
        self._stopping = threading.Event()

    def listen(self) -> None:
        guard = _Guard()
        while not self._stopping.is_set():
            has_polled = guard.run(self.poll)
            self._stopping.wait(_TICK_SECONDS if has_polled else _BOT_REST_SECONDS)

    def poll(self) -> bool:
        """Wait for updates once. Returns False if there is no bot to poll, or another process polls it."""
        if self._app.settings is not self.settings:
            outdated, self._app = self._app, App(self.settings, self._app.clock, under_run=True)
            self._has_set_menu = False
            outdated.close()
        app = self._app
        if not bot.is_wanted(app):
            return False
        if not self._has_set_menu:
            with suppress(Failure):  # Commands work without the menu, and the next poll tries again.
                app.telegram.set_menu(bot.MENU)
                self._has_set_menu = True
        with app.ledger.leases.kept_alive():
            answered = bot.poll(app, _POLL_SECONDS)
        if answered:
            self._after_command()
        return answered is not None

    def stop(self) -> None:
        self._stopping.set()

    def free_leases(self) -> None:
        """Give up the bot's lease from another thread, so that a poll under way need not be waited for."""
        if bot.is_wanted(self._app):
            with suppress(Failure):  # It runs out by itself.
                self._app.ledger.leases.free()


class _Guard:
    """Runs the loop's own work so that no failure ends the loop, and logs a failure once for as long as it lasts."""

    def __init__(self) -> None:
        self._last_failure: dict[str, str] = {}

    def run(self, work: Callable[..., T], *arguments: object) -> T | None:
        try:
            outcome = work(*arguments)
        except Exception as failure:
            if self._last_failure.get(work.__name__) != repr(failure):
                self._last_failure[work.__name__] = repr(failure)
                if isinstance(failure, Failure | OSError):
                    log.warning("%s", failure)
                else:
                    log.exception("A job failed unexpectedly. The loop goes on.")
            return None
        self._last_failure.pop(work.__name__, None)
        return outcome
