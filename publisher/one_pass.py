"""One Publisher pass: read the sheet, ask the planner, do what it says until it says nothing new, write the sheet."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from core.model.failures import Failure, LeaseLost, Misconfigured, NeedsPerson, Transient, Wait
from core.model.health import Condition, Trouble
from core.model.objection import unforeseen
from core.model.posted import Update
from core.model.records import STALL, Intent
from core.model.report import Report
from core.model.states import IntentState, IntentTrouble
from core.queue.plan import Action, Attempts, Goal, next_actions, urgency, would_send
from core.queue.state import LaneState
from publisher import edits
from publisher.context import ConfiguredLane, PublisherContext
from publisher.direct import DirectDriver
from publisher.missed_slots import report_missed_slots
from publisher.permit import Permit, using_the_sheet
from publisher.send import QUICK_TRIES, DeliveryResult
from publisher.staged import StagedDriver
from sheets.replaced import redo_if_replaced

log = logging.getLogger("sheetcast")

_SHOW_PROGRESS_EVERY = timedelta(seconds=30)
_FIRST_POLL = timedelta(seconds=0.5)
_LONGEST_POLL = timedelta(seconds=15)
# Quotas are daily. This is under a day, so that no reminder comes of one that is back.
_QUOTA_LASTS = timedelta(hours=20)
_WAITS = (Condition.WAITING, Condition.UPLOADS_WAITING)


class _Poll(NamedTuple):
    """When to look again at what a platform is processing."""

    at: datetime
    pause: timedelta
    deadline: datetime
    lane: str


class PublisherPass:
    """One pass over these lanes. With `only_requests`, nothing is released by the timetable.

    Whatever time the pass spends on a lane, it spends inside `working_on` of that lane's name.
    """

    def __init__(
        self,
        context: PublisherContext,
        lanes: Sequence[ConfiguredLane],
        *,
        only_requests: bool = False,
        working_on: Callable[[str], AbstractContextManager[object]] = nullcontext,
    ):
        self._context, self._ledger, self._clock = context, context.ledger, context.clock
        self._lanes = {lane.name: lane for lane in lanes}
        self._only_requests, self._working_on = only_requests, working_on
        self._limit = context.ledger.failure_limit(context.settings_hash)
        self._limit.lift_if_settings_changed(lane.destination for lane in lanes)
        self._updates_tried: list[Update] = []
        self._polls: dict[tuple[Goal, int], _Poll] = {}
        self._waiting: set[str] = set()
        """The destinations whose quota is spent."""
        self._attempts = Attempts(no_uploads=self._waiting, no_tries=self._limit.stopped)
        self._permit = Permit(context, self._attempts)
        self._got_through: set[str] = set()
        """The destinations that have taken a video in this pass."""
        self._led: list[Action] = []
        """The releases of this pass on lanes that have followers."""
        self._shown_at = self._clock.now()
        self._is_sheet_behind = False
        self.report = Report()

    def run(self, then_at: datetime | None = None) -> Report:
        """Do all that is due. With `then_at`, also get ready, wait for that moment and go over the lanes again."""
        self._for_each_lane(self._check_if_troubled)
        self._work()
        if then_at:
            self._for_each_lane(self._warm_up)
            self._clock.sleep(max(0, (then_at - self._clock.now()).total_seconds()))
            self._permit.read_if_stale()
            self._attempts.tried.clear()
            self._is_sheet_behind = True
            self._work()
        self._for_each_lane(self._record_if_mended)
        return self._finish()

    def apply_updates_only(self) -> Report:
        """Begin no upload, so that a take-down need not wait for the lane's own Publisher to finish a long one."""
        self._for_each_lane(self._apply_updates)
        return self._finish()

    def _finish(self) -> Report:
        queue = self._permit.queue
        for lane in queue.lanes.values():
            report_missed_slots(self._ledger, queue, lane, self._clock.now())
        if self._is_sheet_behind:
            self._permit.sync()
        return self.report

    def _work(self) -> None:
        while True:
            self._for_each_lane(self._apply_updates)
            if actions := self._plan():
                self._apply_until_one_is_followed(actions)
            elif self._polls:
                self._await_processing()
            else:
                return
            self._permit.judge_again()

    def _apply_until_one_is_followed(self, actions: Sequence[Action]) -> None:
        """Stop after a release that has followers, so that the next plan has them before the rest of a batch."""
        for action in actions:
            self._apply(action)
            # A take-down that is typed during a long batch goes before the rest of it.
            self._for_each_lane(self._apply_updates)
            if self._led and self._led[-1] is action:
                followers = self._permit.queue.policy.routing.followers(action.lane.rules)
                # Under `run` each has a process of its own, which is started from the agenda that a sync leaves.
                if any(follower.name not in self._lanes for follower in followers):
                    self._show_progress()
                return

    def _plan(self) -> list[Action]:
        queue, now = self._permit.queue, self._clock.now()
        actions: list[Action] = []
        for lane in self._working_lanes():
            planned = next_actions(queue, lane, now, self._attempts)
            actions += [action for action in planned if self._is_asked_for(action)]
        # What has lost its turn while it was being processed is no longer waited for.
        in_plan = {action.key for action in actions}
        self._polls = {key: poll for key, poll in self._polls.items() if key in in_plan}
        untried = [action for action in actions if action.key not in self._attempts.tried]
        return sorted(untried, key=urgency)

    def _is_asked_for(self, action: Action) -> bool:
        if not self._only_requests or action.goal is Goal.FINISH:
            return True
        if action.lane.leader and any(led.intent.row_id == action.intent.row_id for led in self._led):
            return True
        return action.slot is not None and any(request.key == action.slot.key for request in action.lane.requests)

    def _apply(self, action: Action) -> None:
        destination = action.lane.destination
        if destination in self._attempts.stopped:
            return
        # Another worker may have filled the slot since the plan was made, and an upload for nothing costs quota.
        if action.slot and not self._ledger.releases.is_free(destination, action.slot):
            self._attempts.tried.add(action.key)
            self._polls.pop(action.key, None)
            return
        begins = would_send(action.intent, action.lane) and action.intent.id not in self._attempts.begun
        if begins:
            lacks_quota = destination in self._waiting and action.intent.state is IntentState.PENDING
            if lacks_quota or not self._limit.may_begin(destination):
                return
            self._attempts.begun.add(action.intent.id)
        self._attempts.tried.add(action.key)
        with self._contained(action.lane):
            self._deliver(action, begins=begins)
        if self._is_sheet_behind and self._clock.now() - self._shown_at >= _SHOW_PROGRESS_EVERY:
            self._show_progress()

    def _show_progress(self) -> None:
        self._permit.sync()
        self._shown_at, self._is_sheet_behind = self._clock.now(), False

    def _deliver(self, action: Action, *, begins: bool) -> None:
        lane, before = action.lane, action.intent
        poll = self._polls.pop(action.key, None)
        driver_class = StagedDriver if lane.rules.staged else DirectDriver
        driver = driver_class(self._context, self._lanes[lane.name], action, self._permit)
        result = DeliveryResult.PARKED
        try:
            if poll is not None or not self._is_set_aside_for_a_new_file(action):
                result = driver.deliver()
        except Failure:
            raise
        except Exception as error:  # It may be this item's alone, so the next has its turn.
            log.exception("%s met something that was not foreseen.", lane.name)
            driver.intent, driver.has_failed, result = (
                self._mark_unforeseen(before, error),
                True,
                DeliveryResult.BLOCKED,
            )
        finally:
            cost_nothing = driver.intent.state is before.state and not (driver.has_failed or driver.has_lost_a_send)
            if begins and cost_nothing and result is not DeliveryResult.PROCESSING:
                self._limit.give_back_try(lane.destination)
                self._attempts.begun.discard(before.id)
        after = driver.intent
        if (after.state, after.reason, after.trouble) != (before.state, before.reason, before.trouble):
            self._is_sheet_behind = True
        if after.state is IntentState.RELEASED and self._permit.queue.policy.routing.followers(lane.rules):
            self._led.append(action)
        self._count(action, result)
        self._record_health(action, after, has_failed=driver.has_failed)
        if result is DeliveryResult.PROCESSING and action.goal is not Goal.FINISH:
            self._come_back(action, poll)

    def _is_set_aside_for_a_new_file(self, action: Action) -> bool:
        """Have a row whose file has been replaced fetched again, and say whether the action is off."""
        context, begins = self._context, action.goal is not Goal.FINISH
        # A switch that was interrupted may not have happened. It is still looked into, and steps back if so.
        if not (begins or action.intent.state is IntentState.RELEASING):
            return False
        with using_the_sheet():
            is_replaced = redo_if_replaced(action.verdict, context.fetcher, context.store, self._ledger, context.sheet)
        return is_replaced and begins

    def _mark_unforeseen(self, intent: Intent, error: Exception) -> Intent:
        with suppress(LeaseLost), self._ledger.handover.holding(intent) as held:
            return self._ledger.intents.set_back(held, unforeseen(error).text, trouble=IntentTrouble.STALLED)
        return intent

    def _count(self, action: Action, result: DeliveryResult) -> None:
        if result is DeliveryResult.OUT:
            self.report.done += 1
        self.report.trouble |= result in (DeliveryResult.SET_BACK, DeliveryResult.BLOCKED)
        self.report.under_way |= result is DeliveryResult.BUSY
        # The first item in line keeps its turn, unless it is held or blocked.
        if result is DeliveryResult.BLOCKED or (result is DeliveryResult.PARKED and action.goal is Goal.RELEASE):
            self._attempts.passed_over.add(action.intent.id)

    def _record_health(self, action: Action, after: Intent, *, has_failed: bool) -> None:
        before, destination = action.intent, action.lane.destination
        if has_failed:
            # An item that has long been in trouble of its own says nothing new about the lane.
            is_old_news = before.trouble is not None or before.has_stalled(self._clock.now())
            is_the_one_try = before.id in self._attempts.begun and self._limit.has_stopped(destination)
            if is_the_one_try or not is_old_news or after.state is IntentState.FAILED:
                why = f"{action.verdict.name[:80]}. {after.reason}"
                if self._limit.record_failure(destination, before.row_id, why).is_serious:
                    log.error("%s has stopped, since one video after another did not go through.", action.lane.name)
                    self._is_sheet_behind = True
        elif _has_got_through(before, after):
            self._got_through.add(destination)
            if after.state is IntentState.VERIFIED and self._has_a_failing_switch(destination, besides=after):
                return  # An upload doesn't show that videos can be released again.
            with self._ledger.transaction():
                ended = self._limit.record_success(destination)
                if ended and ended.is_serious:
                    self._ledger.intents.excuse(destination, ended.rows)

    def _has_a_failing_switch(self, destination: str, *, besides: Intent) -> bool:
        """Say whether a video is on the platform and has failed to go public, though it may since be called off."""
        trouble = self._ledger.health.get(destination, Condition.FAILING)
        if trouble is None:
            return False
        # The last read of the sheet may be from before a switch that failed in this pass.
        row_ids = [intent.row_id for intent in self._open_intents(destination) if intent.id != besides.id]
        intents = (intent for intent in self._ledger.intents.of(row_ids) if intent.destination == destination)
        return any(
            (intent.state is IntentState.RELEASING and intent.setbacks)
            or (intent.state is IntentState.VERIFIED and intent.row_id in trouble.rows)
            for intent in intents
        )

    def _open_intents(self, destination: str) -> list[Intent]:
        intents = (verdict.intent_on(destination) for verdict in self._permit.queue.open.values())
        return [intent for intent in intents if intent and intent.is_open]

    def _come_back(self, action: Action, last: _Poll | None) -> None:
        """Plan the next look at an item that is being processed, unless the lane's time for that is up."""
        now = self._clock.now()
        deadline = last.deadline if last else now + self._lanes[action.lane.name].settings.processing_timeout
        pause = min(last.pause * 2, _LONGEST_POLL) if last else _FIRST_POLL
        if now < deadline:
            self._polls[action.key] = _Poll(min(now + pause, deadline), pause, deadline, action.lane.name)
        else:
            self.report.under_way = True

    def _await_processing(self) -> None:
        """Sleep until the next look at a platform. It is called only when no lane has anything else to do."""
        soonest, lane = min((poll.at, poll.lane) for poll in self._polls.values())
        with self._working_on(lane):
            self._clock.sleep(min(max(timedelta(0), soonest - self._clock.now()), _LONGEST_POLL).total_seconds())
        until = max(soonest, self._clock.now())
        self._attempts.tried -= {key for key, poll in self._polls.items() if poll.at <= until}

    @contextmanager
    def _contained(self, lane: LaneState) -> Iterator[None]:
        """Let a lane's trouble stop that lane alone. The sheet's and the ledger's end the pass."""
        try:
            with self._working_on(lane.name):
                yield
            return
        except Wait as wait:
            log.error("%s: %s", lane.name, wait)
            self._begin_wait(lane.destination, wait)
        except (NeedsPerson, Misconfigured, Transient) as failure:
            log.error("%s: %s", lane.name, failure)
            self._stop(lane.destination, str(failure))
        except Failure:
            raise
        except Exception as error:
            log.exception("%s met something that was not foreseen.", lane.name)
            self._stop(lane.destination, unforeseen(error).text)
        self._is_sheet_behind = self.report.trouble = True

    def _stop(self, destination: str, reason: str) -> None:
        self._ledger.health.record_stop(destination, reason)
        self._attempts.stopped.add(destination)

    def _begin_wait(self, destination: str, wait: Wait) -> None:
        now, health = self._clock.now(), self._ledger.health
        condition = Condition.UPLOADS_WAITING if wait.uploads_only else Condition.WAITING
        with health.changing(destination, condition) as earlier:
            tries = earlier.tries + 1
            until = now if tries <= QUICK_TRIES else min(now + STALL, wait.until or now + STALL)
            health.record_working(destination, *_WAITS)
            health.put(Trouble(destination, condition, str(wait), tries, until))
        self._keep_waiting(destination, condition)

    def _keep_waiting(self, destination: str, condition: Condition) -> None:
        self._waiting.add(destination)
        self._attempts.begun.clear()
        if condition is Condition.WAITING:
            self._attempts.stopped.add(destination)

    def _working_lanes(self) -> Iterator[LaneState]:
        lanes = (self._permit.queue.lanes[name] for name in self._lanes)
        return (lane for lane in lanes if lane.destination not in self._attempts.stopped)

    def _for_each_lane(self, work: Callable[[LaneState], None]) -> None:
        for lane in self._working_lanes():
            with self._contained(lane):
                work(lane)

    def _check_if_troubled(self, lane: LaneState) -> None:
        if lane.trouble(Condition.FAILING):
            self.report.trouble |= lane.is_waiting(Condition.FAILING, self._clock.now())
        wait = lane.trouble(*_WAITS)
        if wait and wait.is_waiting(self._clock.now()):
            log.warning("%s is waiting. %s", lane.name, wait.reason)
            self.report.trouble = True
            self._keep_waiting(lane.destination, wait.condition)
        if lane.trouble(Condition.STOPPED, *_WAITS) and lane.destination not in self._attempts.stopped:
            self._lanes[lane.name].signed_in(self._clock)

    def _record_if_mended(self, lane: LaneState) -> None:
        """Record that a lane which got through the pass needs nobody, and has its quota back."""
        ended = (Condition.STOPPED,) if self._may_still_lack_quota(lane) else (Condition.STOPPED, *_WAITS)
        if lane.trouble(*ended):
            self._ledger.health.record_working(lane.destination, *ended)
            self._is_sheet_behind = True

    def _may_still_lack_quota(self, lane: LaneState) -> bool:
        """A pass between two slots sends nothing, and so learns nothing. Ending the wait there would tell it anew."""
        if lane.destination in self._waiting:
            return True
        wait = lane.trouble(*_WAITS)
        if not (wait and wait.until) or lane.destination in self._got_through:
            return False
        return self._clock.now() - wait.until < _QUOTA_LASTS and bool(self._open_intents(lane.destination))

    def _apply_updates(self, lane: LaneState) -> None:
        queue = self._permit.queue
        waiting = [update for update in queue.updates if update.destination == lane.destination]
        new = [update for update in waiting if update not in self._updates_tried]
        if not new or lane.is_waiting(Condition.WAITING, self._clock.now()):
            return
        self._updates_tried += new
        self._is_sheet_behind = True
        configured, row_ids = self._lanes[lane.name], {update.row_id for update in new}
        if not edits.apply_updates(self._context, configured, self._permit.binding, queue.names, row_ids):
            self.report.trouble = True

    def _warm_up(self, lane: LaneState) -> None:
        """Get ready, so that at the slot only the switch is left to do."""
        if any(intent.state is IntentState.VERIFIED for intent in self._open_intents(lane.destination)):
            self._lanes[lane.name].signed_in(self._clock)
            self._permit.raise_counter_once()


def _has_got_through(before: Intent, after: Intent) -> bool:
    """Say whether the platform has just taken or released the video. Calling a release off shows nothing."""
    is_called_off = before.state is IntentState.RELEASING and after.state is IntentState.VERIFIED
    has_moved_on = after.state is not before.state and not is_called_off
    return has_moved_on and after.state in (IntentState.VERIFIED, IntentState.RELEASED)
