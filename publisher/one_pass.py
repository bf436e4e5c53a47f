"""One Publisher pass: read the sheet, ask the planner, do what it says until it says nothing new, write the sheet."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from core.clock import TRIES
from core.model.alert import Alert, Kind
from core.model.failures import Failure, Misconfigured, NeedsPerson, Transient, Wait
from core.model.lanes import LaneWait
from core.model.problem import unforeseen
from core.model.report import Report
from core.model.states import IntentState
from core.queue.plan import Action, Goal, next_actions
from core.queue.state import LaneState
from publisher import followups, lane_trouble
from publisher.batch import look_for_unrecorded
from publisher.context import ConfiguredLane, PublisherContext
from publisher.direct import DirectDriver
from publisher.permit import Permit
from publisher.recheck import Recheck
from publisher.send import STALL, Result
from publisher.staged import StagedDriver
from sheets.replaced import redo_if_replaced

log = logging.getLogger("sheetcast")

_SHOW_PROGRESS_EVERY = timedelta(seconds=30)
_FIRST_POLL, _LONGEST_POLL = timedelta(seconds=0.5), timedelta(seconds=15)


class _Poll(NamedTuple):
    """When to look again at what a platform is processing."""

    at: datetime
    pause: timedelta
    deadline: datetime


class PublisherPass:
    """With `only_requests`, nothing is released by the timetable."""

    def __init__(self, context: PublisherContext, lanes: Sequence[ConfiguredLane], *, only_requests: bool = False):
        self._context, self._ledger, self._clock = context, context.ledger, context.clock
        self._lanes, self._only_requests = {lane.name: lane for lane in lanes}, only_requests
        self._recheck = Recheck(context.sheet, context.ledger, context.clock)
        self._shown_at, self._changed = self._clock.now(), False
        self._tried: set[tuple[Goal, int]] = set()
        self._passed_over: set[int] = set()
        self._polls: dict[tuple[Goal, int], _Poll] = {}
        self._stopped: set[str] = set()
        self._no_uploads: set[str] = set()
        self._setbacks_in_a_row = Counter[str]()
        self._unforeseen: dict[str, Alert] = {}
        self.report = Report()

    def run(self, then_at: datetime | None = None) -> Report:
        """With `then_at`, it gets ready, waits for that moment and goes over the lanes again."""
        self._for_each_lane(self._check_if_troubled)
        self._for_each_lane(self._check_broken_batch)
        self._work()
        self._for_each_lane(self._apply_updates)
        if then_at:
            self._for_each_lane(self._warm_up)
            self._clock.sleep(max(0, (then_at - self._clock.now()).total_seconds()))
            self._recheck.fresh()
            self._tried.clear()
            self._changed = True
            self._work()
        self._recheck.end_batches()
        self._account_for_lanes()
        if self._changed:
            self._recheck.sync()
        return self.report

    def _work(self) -> None:
        while True:
            if actions := self._plan():
                for action in actions:
                    self._apply(action)
            elif self._polls:
                self._await_processing()
            else:
                return
            self._recheck.judge_again()

    def _plan(self) -> list[Action]:
        queue, now, actions = self._recheck.queue, self._clock.now(), list[Action]()
        finished = {intent_id for _, intent_id in self._tried}
        for lane in self._working_lanes():
            if lane.destination in self._no_uploads:
                lane = replace(lane, wait=LaneWait(0, now + STALL, True, ""))
            planned = next_actions(queue, lane, now, skip=self._passed_over, finished=finished)
            if self._only_requests:
                requested = {request.key for request in lane.requests}
                planned = [a for a in planned if a.goal is Goal.FINISH or (a.slot and a.slot.key in requested)]
            actions += planned
        untried = [action for action in actions if (action.goal, action.intent.id) not in self._tried]
        # What has lost its turn while it was being processed is no longer waited for.
        in_plan = {(action.goal, action.intent.id) for action in actions}
        self._polls = {key: poll for key, poll in self._polls.items() if key in in_plan}
        return sorted(untried, key=lambda action: action.goal.value)

    def _apply(self, action: Action) -> None:
        lane, intent, key = action.lane, action.intent, (action.goal, action.intent.id)
        self._tried.add(key)
        poll = self._polls.pop(key, None)
        barred = intent.state is IntentState.PENDING and lane.destination in self._no_uploads
        if barred or lane.destination in self._stopped:
            return
        # Another worker may have filled the slot since the plan was made, and an upload for nothing costs quota.
        if action.slot and not self._ledger.releases.is_free(lane.destination, action.slot):
            return
        with self._contained(lane, action):
            begins = action.goal is not Goal.FINISH
            # A switch that was interrupted may not have happened. It is still looked into, and steps back if so.
            could_go_out = begins or intent.state is IntentState.RELEASING
            if poll is None and could_go_out and self._is_replaced(action) and begins:
                return
            configured, permit = self._lanes[lane.name], Permit(self._recheck, action, self._passed_over)
            driver = (StagedDriver if lane.rules.staged else DirectDriver)(self._context, configured, intent, permit)
            result, after = driver.deliver(), driver.intent
            self._changed |= after.state is not intent.state or after.reason != intent.reason
            self._count(action, result, after.reason)
            if result is Result.PROCESSING and action.goal is not Goal.FINISH:
                self._come_back(action, poll)
        if self._changed and self._clock.now() - self._shown_at >= _SHOW_PROGRESS_EVERY:
            self._recheck.sync()
            self._shown_at, self._changed = self._clock.now(), False

    def _count(self, action: Action, result: Result, reason: str) -> None:
        self.report.done += result is Result.OUT
        self.report.trouble |= result in (Result.SET_BACK, Result.BLOCKED)
        self.report.under_way |= result is Result.BUSY
        # The first item in line keeps its turn, unless it is held or blocked.
        if result is Result.BLOCKED or (result is Result.PARKED and action.goal is Goal.RELEASE):
            self._passed_over.add(action.intent.id)
        name = action.lane.name
        self._setbacks_in_a_row[name] = self._setbacks_in_a_row[name] + 1 if result is Result.SET_BACK else 0
        if self._setbacks_in_a_row[name] >= TRIES and action.goal is not Goal.FINISH:
            raise Transient(f"{TRIES} videos in a row did not go through. They are tried again. {reason}")

    def _is_replaced(self, action: Action) -> bool:
        context = self._context
        return self._recheck.guarded(
            lambda: redo_if_replaced(action.verdict, context.fetcher, context.store, self._ledger, context.sheet)
        )

    def _come_back(self, action: Action, last: _Poll | None) -> None:
        now = self._clock.now()
        deadline = last.deadline if last else now + self._lanes[action.lane.name].settings.processing_timeout
        pause = min(last.pause * 2, _LONGEST_POLL) if last else _FIRST_POLL
        if now < deadline:
            self._polls[action.goal, action.intent.id] = _Poll(min(now + pause, deadline), pause, deadline)
        else:
            self.report.under_way = True

    def _await_processing(self) -> None:
        """Only when no lane has anything else to do."""
        soonest = min(poll.at for poll in self._polls.values())
        self._clock.sleep(min(max(timedelta(0), soonest - self._clock.now()), _LONGEST_POLL).total_seconds())
        until = max(soonest, self._clock.now())
        self._tried -= {key for key, poll in self._polls.items() if poll.at <= until}

    @contextmanager
    def _contained(self, lane: LaneState, action: Action | None = None) -> Iterator[None]:
        """A lane's trouble stops that lane alone. The sheet's and the ledger's end the pass."""
        try:
            yield
            return
        except Wait as wait:
            lane_trouble.begin_wait(self._ledger, lane, wait, self._clock.now())
            (self._no_uploads if wait.uploads_only else self._stopped).add(lane.destination)
        except (NeedsPerson, Misconfigured, Transient) as failure:
            lane_trouble.tell(self._ledger, lane, Kind.LANE_STOPPED, str(failure))
            self._stopped.add(lane.destination)
        except Failure:
            raise
        except Exception as error:
            log.exception("%s met something that was not foreseen.", lane.name)
            self._note_unforeseen(lane, action, error)
        self._changed = self.report.trouble = True

    def _note_unforeseen(self, lane: LaneState, action: Action | None, error: Exception) -> None:
        """It may be this item's alone, so the next has its turn. A few in a row are the lane's."""
        facts = {"lane": lane.name, "topic": action.verdict.name[:200] if action else ""}
        row_id, reason = action.intent.row_id if action else "", unforeseen(error).text
        alert = Alert(Kind.UNFORESEEN, facts | {"reason": reason}, row_id, f"{lane.name} {row_id}")
        self._ledger.outbox.add(self._unforeseen.setdefault(alert.about or "", alert))
        self._setbacks_in_a_row[lane.name] += 1
        if action:
            self._passed_over.add(action.intent.id)
        if action is None or self._setbacks_in_a_row[lane.name] >= TRIES:
            self._stopped.add(lane.destination)

    def _working_lanes(self) -> Iterator[LaneState]:
        lanes = (self._recheck.queue.lanes[name] for name in self._lanes)
        return (lane for lane in lanes if lane.destination not in self._stopped)

    def _for_each_lane(self, work: Callable[[LaneState], None]) -> None:
        for lane in self._working_lanes():
            with self._contained(lane):
                work(lane)

    def _check_if_troubled(self, lane: LaneState) -> None:
        if wait := lane.active_wait(self._clock.now()):
            log.warning("%s is waiting. %s", lane.name, wait.reason)
            self.report.trouble = True
            (self._no_uploads if wait.uploads_only else self._stopped).add(lane.destination)
        if lane.troubled and lane.destination not in self._stopped:
            self._lanes[lane.name].signed_in(self._clock)

    def _check_broken_batch(self, lane: LaneState) -> None:
        if look_for_unrecorded(self._context, self._lanes[lane.name], self._recheck.binding):
            self._recheck.sync()

    def _apply_updates(self, lane: LaneState) -> None:
        queue, configured = self._recheck.queue, self._lanes[lane.name]
        # Of lanes that share a destination, one is enough.
        first = next(name for name in self._lanes if queue.lanes[name].destination == lane.destination)
        if lane.name == first and any(update.destination == lane.destination for update in queue.updates):
            self._changed = True
            self.report.trouble |= not followups.apply_updates(
                self._context, configured, self._recheck.binding, queue.names
            )

    def _warm_up(self, lane: LaneState) -> None:
        """So that at the slot only the switch is left to do."""
        intents = (verdict.intent_on(lane.destination) for verdict in self._recheck.queue.open.values())
        if any(intent and intent.state is IntentState.VERIFIED for intent in intents):
            self._lanes[lane.name].signed_in(self._clock)
            self._recheck.vouch()

    def _account_for_lanes(self) -> None:
        ledger, queue = self._ledger, self._recheck.queue
        for lane in self._working_lanes():
            if lane.troubled or lane.wait:
                lane_trouble.all_clear(ledger, lane, uploads_wait=lane.destination in self._no_uploads)
                self._changed |= lane.destination not in self._no_uploads
        for alert in ledger.outbox.open_problems([Kind.UNFORESEEN]):
            name = alert.facts.get("lane")
            if name and (name in self._lanes or name not in queue.lanes) and alert.about not in self._unforeseen:
                ledger.outbox.clear([Kind.UNFORESEEN], alert.about or "")
        lane_trouble.clear_former_lanes(ledger, queue)
        for lane in queue.lanes.values():
            lane_trouble.report_missed_slots(ledger, queue, lane, self._clock.now())
