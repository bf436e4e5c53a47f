"""One Publisher pass: on each lane, finish what was begun, then release what is due, then stage what is next."""

import logging
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial

from core.clock import TRIES
from core.ledger import Ledger
from core.model.alert import Alert, Kind
from core.model.failures import Misconfigured, NeedsPerson, Transient, Wait
from core.model.lanes import EARLY_STAMP, Routing, Slot
from core.model.records import Intent
from core.model.report import Report
from core.model.states import IntentState
from core.queue.timetable import missed
from publisher.context import ConfiguredLane, PublisherContext
from publisher.delivery import deliver
from publisher.recheck import Goal, Permit, Recheck
from publisher.send import QUICK_TRIES, STALL, Result
from sheets.board import Entry

log = logging.getLogger("sheetcast")
REQUEST_LIFE = timedelta(hours=3)
"""A manual request that could not be met in this time lapses, so it can't surprise anyone days later."""
_LANE_PROBLEMS = (Kind.LANE_STOPPED, Kind.LANE_WAITING)
_MISSED_LOOK_BACK = timedelta(days=31)
_CLOCK_SLACK = timedelta(hours=1)
SlotFor = Callable[[Entry, Intent], Slot | None]


def publish(
    context: PublisherContext,
    routes: Sequence[ConfiguredLane],
    *,
    only_requests: bool = False,
    then_at: datetime | None = None,
) -> Report:
    """With `then_at`, it gets ready, waits for that moment and goes over the lanes again."""
    gate, report = Recheck(context.sheet, context.ledger), Report()
    passes = [LanePass(context, route, gate, report) for route in routes]
    for lane_pass in passes:
        lane_pass.run(only_requests=only_requests, warm_up=then_at is not None)
    if then_at:
        context.clock.sleep(max(0, (then_at - context.clock.now()).total_seconds()))
        for lane_pass in passes:
            lane_pass.run()
    if any(lane_pass.touched for lane_pass in passes):
        context.sheet.sync()
    return report


def clear_former_lanes(ledger: Ledger, routing: Routing) -> None:
    """No pass comes by a destination that has left the settings, so its alert would be repeated for ever."""
    for alert in ledger.outbox.open_problems(_LANE_PROBLEMS):
        if alert.about and not routing.serving(alert.about):
            ledger.outbox.clear([alert.kind], alert.about)


def _no_slot(entry: Entry, intent: Intent) -> None:
    return None


class LanePass:
    def __init__(self, context: PublisherContext, route: ConfiguredLane, gate: Recheck, report: Report) -> None:
        self._context, self._route, self._gate, self._report = context, route, gate, report
        self._ledger, self._clock, self._destination = context.ledger, context.clock, route.destination
        self._wait_key = f"wait {route.destination}"
        self._blocked: set[int] = set()
        self._no_uploads = False
        self._setbacks_in_a_row = 0
        self.touched = False

    def run(self, *, only_requests: bool = False, warm_up: bool = False) -> None:
        """A lane's trouble stops that lane alone."""
        try:
            if not self._is_waiting():
                self._work(only_requests)
                if warm_up and any(intent.state is IntentState.VERIFIED for _, intent in self._ready()):
                    self._route.signed_in(self._clock)
                    self._gate.vouch()
        except Wait as wait:
            self._begin_wait(wait)
        except (NeedsPerson, Misconfigured, Transient) as failure:
            self._tell(Kind.LANE_STOPPED, {"reason": str(failure)})
        self._report_missed_slots()

    def _work(self, only_requests: bool) -> None:
        ledger = self._ledger
        troubled = any(alert.about == self._destination for alert in ledger.outbox.open_problems(_LANE_PROBLEMS))
        if troubled:
            self._route.signed_in(self._clock)
        requests = ledger.releases.requested(self._destination, self._clock.now() - REQUEST_LIFE)
        for intent in ledger.intents.open_on(self._destination):
            if intent.state not in (IntentState.PENDING, IntentState.VERIFIED) and not intent.leased:
                self._deliver(intent, None)
        if not ledger.memos.is_paused():
            for key in requests:
                self._fill(partial(self._route.slot, key))
            if not only_requests:
                self._release_dated()
                self._release_by_timetable()
        if troubled or ledger.memos.get(self._wait_key):
            with ledger.transaction():
                ledger.outbox.clear([Kind.LANE_STOPPED] if self._no_uploads else _LANE_PROBLEMS, self._destination)
                if not self._no_uploads:
                    ledger.memos.forget(self._wait_key)

    def _release_dated(self) -> None:
        def own_slot(entry: Entry, intent: Intent) -> Slot | None:
            at, now = entry.publish_at, self._clock.now()
            return self._route.slot(f"publish_at {intent.id}", now) if at and at <= now else None

        dated = [(at, intent) for entry, intent in self._ready() if (at := entry.publish_at)]
        for at, intent in sorted(dated, key=lambda pair: pair[0]):
            if at - self._staging_time <= self._clock.now() and self._has_room():
                self._deliver(intent, own_slot)

    def _release_by_timetable(self) -> None:
        route, clock = self._route, self._clock
        if route.timetable.asap:

            def at_once(entry: Entry, intent: Intent) -> Slot | None:
                return None if entry.publish_at else route.slot(f"asap {intent.id}", clock.now())

            for entry, intent in self._ready():
                if not entry.publish_at and self._has_room():
                    self._deliver(intent, at_once)
            return
        self._check_clock()
        self._fill(route.due_slot)
        near = self._staging_time and route.timetable.between(clock.now(), clock.now() + self._staging_time)
        if near and route.settings.staged:
            self._first_that_can(_no_slot)

    def _check_clock(self) -> None:
        """A stamp from the future fills every slot until then, and none of them would count as missed."""
        if ahead := self._ledger.releases.since(self._destination, self._clock.now() + _CLOCK_SLACK):
            raise NeedsPerson(
                f"Its last release is dated {ahead[-1].astimezone(self._route.timetable.zone):%d %b %Y %H:%M}, so this "
                "machine's clock is behind, or was ahead. No slot is filled before then; `publish --now` still works."
            )

    def _fill(self, slot_at: Callable[[datetime], Slot | None]) -> None:
        def slot_for(entry: Entry, intent: Intent) -> Slot | None:
            return None if entry.publish_at else slot_at(self._clock.now())

        def is_open() -> bool:
            slot = slot_at(self._clock.now())
            return slot is not None and self._ledger.releases.is_free(self._destination, slot)

        if is_open():
            self._first_that_can(slot_for, while_=is_open)

    def _first_that_can(self, slot_for: SlotFor, while_: Callable[[], bool] | None = None) -> None:
        """The first item in sheet order gets the turn. It passes on only if that one is held or blocked."""
        for entry, intent in self._ready():
            if entry.publish_at:
                continue
            if while_ and not while_():
                return
            result, after = self._deliver(intent, slot_for)
            staged = while_ is None and after.state is IntentState.VERIFIED and self._gate.entry(after)
            if staged or result not in (Result.BLOCKED, Result.PARKED):
                return

    def _ready(self) -> Iterator[tuple[Entry, Intent]]:
        """In sheet order. The board is read again as the pass goes on, so what others have finished is passed over."""
        intents = {intent.row_id: intent for intent in self._ledger.intents.open_on(self._destination)}
        for row_id in list(self._gate.board.open):
            entry, intent = self._gate.board.open.get(row_id), intents.get(row_id)
            listed = entry and entry.may_go(self._destination) and entry.intent_on(self._destination)
            if (
                entry
                and listed
                and listed.is_open
                and intent
                and not intent.going_out
                and intent.id not in self._blocked
            ):
                yield entry, intent

    def _deliver(self, intent: Intent, slot_for: SlotFor | None) -> tuple[Result, Intent]:
        if intent.state is IntentState.PENDING:
            if self._no_uploads:
                return Result.BLOCKED, intent
            if intent.not_before and self._clock.now() < intent.not_before:
                self._report.trouble = True
                return Result.BLOCKED, intent
        goal, after = Goal.FINISH if slot_for is None else Goal.STAGE if slot_for is _no_slot else Goal.RELEASE, intent
        try:
            result, after = deliver(self._context, self._route, intent, Permit(goal, self._gate, intent, slot_for))
        except Wait as wait:
            if not wait.uploads_only:
                raise
            self._begin_wait(wait)
            result = Result.BLOCKED
        finally:
            self.touched |= after.state is not intent.state or after.reason != intent.reason
        self._report.done += result is Result.OUT
        self._report.trouble |= result in (Result.SET_BACK, Result.BLOCKED)
        if result is Result.BLOCKED:
            self._blocked.add(intent.id)
        self._setbacks_in_a_row = self._setbacks_in_a_row + 1 if result is Result.SET_BACK else 0
        if self._setbacks_in_a_row >= TRIES and slot_for:
            raise Transient(f"{TRIES} items in a row were set back; the next pass carries on. {after.reason}")
        return result, after

    def _has_room(self) -> bool:
        """Under `max_per_day`. An item is not uploaded only to wait for tomorrow."""
        if self._route.settings.max_per_day is None:
            return True
        return self._ledger.releases.is_free(self._destination, self._route.slot("", self._clock.now()))

    @property
    def _staging_time(self) -> timedelta:
        return self._route.settings.stage_ahead

    def _is_waiting(self) -> bool:
        wait = self._ledger.memos.get(self._wait_key)
        if not wait or self._clock.now() >= datetime.fromisoformat(wait["until"]):
            return False
        self._report.trouble = True
        log.warning("%s is waiting. %s", self._route.name, wait["reason"])
        self._no_uploads = wait["uploads_only"]
        return not self._no_uploads

    def _begin_wait(self, wait: Wait) -> None:
        now, ledger = self._clock.now(), self._ledger
        self._no_uploads = True
        with ledger.transaction():
            tries = ledger.memos.get(self._wait_key, {}).get("tries", 0) + 1
            until = now if tries <= QUICK_TRIES else min(now + STALL, wait.until or now + STALL)
            memo = {"tries": tries, "until": until.isoformat(), "uploads_only": wait.uploads_only, "reason": str(wait)}
            ledger.memos.put(self._wait_key, memo)
            self._tell(Kind.LANE_WAITING, {"reason": str(wait)})

    def _tell(self, kind: Kind, facts: dict[str, str]) -> None:
        log.error("%s: %s", self._route.name, facts["reason"])
        known = any(alert.about == self._destination for alert in self._ledger.outbox.open_problems([kind]))
        self._ledger.outbox.add(Alert(kind, {"lane": self._route.name, **facts}, about=self._destination))
        self._report.trouble = True
        self.touched |= not known

    def _report_missed_slots(self) -> None:
        """Each slot is accounted for once, when it can no longer be filled."""
        ledger, timetable, now = self._ledger, self._route.timetable, self._clock.now()
        if timetable.asap:
            return
        key, due = f"slots seen {self._destination}", timetable.due(now)
        horizon = due - timedelta(seconds=1) if due else now
        with ledger.transaction():
            ledger.memos.lock(key)
            seen = max(ledger.memos.moment(key) or now - self._route.settings.catch_up, now - _MISSED_LOOK_BACK)
            ledger.memos.put_moment(key, max(seen, horizon))
            past = timetable.between(seen, horizon)
            if not past or ledger.memos.is_paused():
                return
            stamps = ledger.releases.since(self._destination, past[0] - EARLY_STAMP)
            if lost := missed(past, due or timetable.coming(now, 1)[0], stamps):
                times = [f"{slot.astimezone(timetable.zone):%a %d %b %H:%M}" for slot in lost]
                log.warning("%s missed %d slot(s): %s", self._route.name, len(lost), ", ".join(times[-10:]))
                facts = {"lane": self._route.name, "count": len(lost), "slots": times[-10:]}
                ledger.outbox.add(Alert(Kind.SLOTS_MISSED, facts))
