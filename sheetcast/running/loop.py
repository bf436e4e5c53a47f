"""The loop of `run`: the passes on a schedule, and the bot. Whatever renders or uploads is a process of its own.

This process lives for months, so it renews leases only during a piece of work (`leases.kept_alive`). A lease that it
could not give up, because the ledger was away just then, is freed after the next piece of work or runs out.
"""

import logging
import resource
import sys
import threading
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
from core.model.lanes import LaneWork
from core.queue.plan import CREATOR
from sheetcast import bot, settings
from sheetcast.running.delivery import deliver_alerts
from sheetcast.running.keeper import HAS_GROWN
from sheetcast.running.last_resort import record_exit
from sheetcast.running.publishers import WARM_UP, Publishers
from sheetcast.running.rounds import Round
from sheetcast.running.subprocesses import PassProcess, stop_all
from sheetcast.wiring import App

T = TypeVar("T")
log = logging.getLogger("sheetcast")
MOST_MEBIBYTES = 118
"""A loop that has used more memory than this gives way to a new one. With the keeper's, it stays under 150 MiB."""
_TICK_SECONDS = 0.25
# At rest only a command at a terminal or another machine changes the agenda, and each look at it costs a little.
_RESTING_TICK_SECONDS = 10
_NEAR = WARM_UP + timedelta(seconds=_RESTING_TICK_SECONDS)
_POLL_SECONDS = 50
_BOT_REST_SECONDS = 15
_WRONG_SETTINGS_CODE = 2
_WARY_AFTER_A_KILL_FOR = timedelta(days=1)
_WAIT_FOR_A_ROUND = timedelta(seconds=10)
_LOOP = "run"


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
    if app.settings.telegram.takes_commands:
        with app.ledger.leases.kept_alive():
            bot.poll(app)


def _note_exit(app: App, name: str, code: int) -> None:
    if record_exit(app.ledger, name, code):
        _send_alerts(app)


def _send_alerts(app: App) -> None:
    with app.ledger.leases.kept_alive():
        deliver_alerts(app)


class Loop:
    """Starts the passes. Each leaves the planner's agenda in the ledger, and the lanes with work get Publishers.

    `after` is the exit code of the loop that this one replaces: `HAS_GROWN`, or a negative one if it was killed.
    """

    def __init__(self, app: App, after: int | None = None) -> None:
        self._app, self._after = app, after
        self._guard = _Guard()
        self._woken = threading.Event()
        self._listener = BotListener(app, after_command=self._want_round)
        path = app.settings.path
        self._look = PassProcess(path, "publish", "--look")
        self._watch = PassProcess(path, "watch", "--if-due")
        self._creator = PassProcess(path, "create")
        self._publishers = Publishers(path)
        self._round: Round | None = None
        self._round_began = app.clock.now()
        self._has_left_out_the_creator = False
        self._is_round_wanted = False
        self._has_had_a_round = False
        self._is_a_moment_near = False
        self._claims_tried: set[str] = set()
        self._creator_woken_for: datetime | None = None
        self._has_creator_had_its_turn = False
        self._unrecorded_exits: dict[str, int] = {}
        """Exit codes, by the name of a pass."""
        self._wary_until = app.clock.now()
        """Until this time every round runs in processes of its own, since one may have killed the last loop."""
        if after is not None and after < 0:
            self._unrecorded_exits[_LOOP] = after
            self._wary_until += _WARY_AFTER_A_KILL_FOR

    def run(self) -> int:
        """Run until a signal comes, or until the loop has grown and is at rest. Return the exit code."""
        every = max(1, int(self._app.settings.run.every.total_seconds()))
        scheduler = schedule.Scheduler()
        scheduler.every(every).seconds.do(self._want_round)
        scheduler.every().hour.do(self._watch.want)
        try:
            self._begin(every)
            while not self._may_give_way():
                # The scheduler's clock is local time. When that is put back, it would sleep for the hour.
                if (scheduler.idle_seconds or 0) > every:
                    scheduler.run_all()
                scheduler.run_pending()
                self._tick()
                pause = _RESTING_TICK_SECONDS if self._is_at_rest() else _TICK_SECONDS
                self._sleep(min(pause, scheduler.idle_seconds or 0))
            log.info("The loop has grown, and starts anew to give its memory back.")
            return HAS_GROWN
        except Stopped:
            log.info("Stopping.")
            return 0
        finally:
            self._listener.stop()
            stop_all(self._passes())
            if self._round:
                self._round.stop()
            self._listener.free_leases()
            self._app.close()

    def _begin(self, every: int) -> None:
        if self._after is None:
            log.info("Running, with a pass every %d s and at each slot. Ctrl-C or SIGTERM stops it.", every)
            self._guard.run(self._take_stock)
        self._guard.run(self._record_exits)
        self._guard.run(_carry_out_waiting_commands, self._app)
        threading.Thread(target=self._listener.listen, daemon=True).start()
        self._watch.want()
        # A loop that has grown has just had its round. On a very large sheet, another would make this one grow too.
        if self._after != HAS_GROWN:
            self._want_round()

    def _sleep(self, seconds: float) -> None:
        self._woken.wait(seconds)
        self._woken.clear()

    def _tick(self) -> None:
        self._collect_exits()
        self._guard.run(self._record_exits)
        self._guard.run(self._start_round_if_wanted)
        self._guard.run(self._follow_agenda)
        self._guard.run(self._start_wanted_passes)

    def _passes(self) -> list[PassProcess]:
        return [self._look, self._creator, self._watch, *self._publishers.processes]

    def _is_at_rest(self) -> bool:
        has_a_round = self._round is not None or self._is_round_wanted
        return not (has_a_round or self._is_a_moment_near or any(each.is_busy for each in self._passes()))

    def _may_give_way(self) -> bool:
        """Say whether the loop has grown, and a new one could take over without anything being cut short."""
        # Where every loop is too large from its start, each still has its round.
        is_spent = self._has_had_a_round and _has_grown()
        is_time = is_spent and self._is_at_rest() and not self._unrecorded_exits
        # The bot comes to a halt between two polls, and its last command may have ended the rest.
        if not (self._listener.halt(is_time) and self._is_at_rest()):
            return False
        if self._guard.run(self._could_start_anew):
            return True
        self._listener.halt(False)
        return False

    def _could_start_anew(self) -> bool:
        """Say whether the settings can be read, and raise if the ledger is away. A new loop needs both."""
        self._app.ledger.memos.binding()
        with suppress(Misconfigured):
            return settings.load(self._app.settings.path) is not None
        return False

    def _take_stock(self) -> None:
        """Read the sheet once. The rows that are there at the start are not being typed, so they need not settle."""
        with self._app.ledger.leases.kept_alive():
            check_clock(self._app.ledger)
            self._app.sheet.sync()
        self._app.start_afresh()

    def _follow_settings(self) -> bool:
        """Read the settings anew, and return whether they are right. A pass that can't read them could tell nobody."""
        app = self._app
        try:
            current = settings.load(app.settings.path)
        except Misconfigured as wrong:
            log.error("%s", wrong)
            app.ledger.health.record_stop(SETTINGS, str(wrong))
            _send_alerts(app)
            return False
        if current != app.settings:
            log.info("The settings have changed.")
            self._app = App(current, app.clock)
            self._listener.settings = current
            app.close()
        return True

    def _want_round(self) -> None:
        self._is_round_wanted = True
        self._woken.set()

    def _start_round_if_wanted(self) -> None:
        now = self._app.clock.now()
        if not self._is_round_wanted or (self._round and abs(now - self._round_began) < _WAIT_FOR_A_ROUND):
            return
        self._is_round_wanted = False
        if not self._follow_settings():
            return
        # A round that is still under way may be waiting for a slow source, which must not delay a take-down.
        if self._round or _has_grown() or now < self._wary_until:
            self._look.want()
            self._want_creator()
            return
        self._has_creator_had_its_turn = False
        self._has_left_out_the_creator = self._creator.is_busy
        app = App(self._app.settings, self._app.clock, under_run=True)
        new_round = Round(app, with_creator=not self._creator.is_busy, when_over=self._woken.set)
        new_round.start()
        self._round, self._round_began = new_round, now

    def _want_creator(self) -> None:
        self._creator.want()
        self._has_creator_had_its_turn = True

    def _follow_agenda(self) -> None:
        now, agenda = self._app.clock.now(), dict(self._app.ledger.memos.get(AGENDA))
        self._is_a_moment_near = any(work.next_at and now < work.next_at <= now + _NEAR for work in agenda.values())
        if work := agenda.pop(CREATOR, None):
            self._follow_creators_agenda(work, now)
        self._publishers.follow(agenda, now)

    def _follow_creators_agenda(self, work: LaneWork, now: datetime) -> None:
        # What has been tried and is still due waits for the next round.
        if not self._creator.process and not self._claims_tried.issuperset(work.due):
            self._claims_tried.update(work.due)
            self._want_creator()
        if work.next_at and work.next_at != self._creator_woken_for and work.next_at <= now:
            self._creator_woken_for = work.next_at
            self._want_creator()

    def _collect_exits(self) -> None:
        now = self._app.clock.now()
        self._publishers.relieve_the_held_up(now)
        self._unrecorded_exits |= self._publishers.collect_exits(now)
        for each in (self._look, self._creator, self._watch):
            if (code := each.collect_exit_code()) is not None:
                self._unrecorded_exits[each.name] = code
                if each is self._look:
                    self._let_all_try_again()
                elif each is self._creator and self._has_left_out_the_creator:
                    self._has_left_out_the_creator = False
                    self._want_round()
        if self._round and self._round.is_over:
            ended, self._round = self._round, None
            self._unrecorded_exits.setdefault(self._look.name, 0)
            if ended.has_run_the_creator:
                self._unrecorded_exits.setdefault(self._creator.name, 0)
            # Two Creators in one round would spend the tries of a render that fails in moments.
            if ended.has_rows_to_render and not self._has_creator_had_its_turn:
                self._want_creator()
            self._let_all_try_again()

    def _let_all_try_again(self) -> None:
        self._has_had_a_round = True
        self._unrecorded_exits.setdefault(_LOOP, 0)
        self._claims_tried.clear()
        self._publishers.begin_new_round()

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


def _has_grown() -> bool:
    per_mebibyte = 2**20 if sys.platform == "darwin" else 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss > MOST_MEBIBYTES * per_mebibyte


class BotListener:
    """Polls the bot, in a thread of its own and with its own connections. Set `settings` to have it follow a change."""

    def __init__(self, app: App, after_command: Callable[[], None]) -> None:
        self.settings = app.settings
        self._app = App(app.settings, app.clock, under_run=True)
        self._after_command = after_command
        self._has_set_menu = False
        self._stopping = threading.Event()
        self._is_to_halt = False
        self._is_polling = False

    def listen(self) -> None:
        guard = _Guard()
        while not self._stopping.is_set():
            self._is_polling = True  # Set first, so that `halt` never finds it unset just before a poll.
            is_in_order = self._is_to_halt or guard.run(self.poll)
            self._is_polling = False
            self._stopping.wait(_TICK_SECONDS if is_in_order else _BOT_REST_SECONDS)

    def halt(self, is_wanted: bool) -> bool:
        """Have no new poll begin for as long as that is wanted. Return whether the bot has come to a halt."""
        self._is_to_halt = is_wanted
        return is_wanted and not self._is_polling

    def poll(self) -> bool:
        """Wait for updates once. Returns False if there is no bot to poll, or another process polls it."""
        if self._app.settings is not self.settings:
            outdated, self._app = self._app, App(self.settings, self._app.clock, under_run=True)
            self._has_set_menu = False
            outdated.close()
        app = self._app
        if not app.settings.telegram.takes_commands:
            return False
        if not self._has_set_menu:
            with suppress(Failure):  # Commands work without the menu, and the next poll tries again.
                app.telegram.set_menu(bot.menu(app))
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
        if self._app.settings.telegram.takes_commands:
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
