"""One Creator pass: read the sheet, claim what the planner says, write that, render, hand over; and again."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from itertools import takewhile

from core.ledger.topics import MAX_PICKUPS
from core.model.alert import Alert, Kind
from core.model.content import Render
from core.model.failures import (
    Failure,
    Invalid,
    LeaseLost,
    LedgerUnavailable,
    Misconfigured,
    NeedsCorrection,
    NeedsPerson,
    Transient,
    Wait,
)
from core.model.health import FILES, Condition, part_that_stops, renderer_of
from core.model.records import Topic
from core.model.report import Report
from core.model.states import TopicState
from core.process import stop_programs
from core.queue.buffer import next_claims
from core.queue.made_from import record_of_cells
from core.queue.rows import is_as_claimed
from core.queue.state import Queue
from core.queue.verdict import Verdict
from core.wording import delivery as wording
from creator.render import CreatorContext, Pickup, render
from sheets.replaced import redo_if_replaced

log = logging.getLogger("sheetcast")
# Renders that end within this of each other share one commit and one write to the sheet.
_BATCH_SECONDS = 5


class CreatorPass:
    """One pass, which renders at most `most` rows."""

    def __init__(self, context: CreatorContext, most: int | None = None, pool: Executor | None = None) -> None:
        self._context, self._ledger, self._sheet, self._most = context, context.ledger, context.sheet, most
        of_lanes = [each.settings.workers for each in context.lane_creators.values()]
        self._workers = max([context.settings.workers, *of_lanes])
        self._pool = pool or ThreadPoolExecutor(self._workers)
        self._limit = context.ledger.failure_limit(context.settings_hash)
        self._running: dict[Future[Render], Pickup] = {}
        self._tried: set[str] = set()
        self._has_worked: set[str] = set()
        """The parts that have made a video in this pass."""
        self._parts: dict[str, str] = {}
        """The part that each claimed row is rendered by."""
        self._halted: set[str] = set()
        """The renderers for which nothing more is claimed in this pass."""
        self._is_sheet_behind = False
        self._plan: Iterator[Verdict] = iter(())
        """The rows that the last whole sync had next in line. Anything but a finished render empties it."""
        self.report = Report()

    def run(self) -> Queue:
        """Render until the buffers are full, and return the queue as the pass left it."""
        try:
            return self._work()
        except Failure:
            # Renders under way are paid for, so they are seen through; the sheet catches up later.
            while self._running:
                self._collect()
            raise
        except BaseException:
            stop_programs()
            raise
        finally:
            self._pool.shutdown(wait=False, cancel_futures=True)

    def _work(self) -> Queue:
        context, sheet = self._context, self._sheet
        self._limit.lift_if_settings_changed([FILES, *map(renderer_of, ["", *context.lane_creators])])
        for verdict in sheet.sync().queue.open.values():
            redo_if_replaced(verdict, context.fetcher, context.store, self._ledger, sheet)
        queue = sheet.latest().queue
        while True:
            claimed = self._claim(queue)
            if claimed or self._is_sheet_behind:
                queue = self._write(claimed)
                self._start_all(claimed, queue)
            elif self._running:
                self._collect()
                while self._claim_next_in_plan() and self._is_a_render_over_soon():
                    self._collect()
                self._plan = iter(())
                # Judging the last read again lets the next claims share a write with the renders that have ended.
                self._is_sheet_behind = sheet.is_fresh() and len(self._tried) != self._most
                queue = (sheet.judge_again() if self._is_sheet_behind else sheet.sync()).queue
            else:
                has_stopped = any(self._limit.has_stopped(part) for part in {row.rendered_by for row in queue.waiting})
                self.report.trouble |= has_stopped
                return queue

    def _claim_next_in_plan(self) -> bool:
        """Start on the next rows without judging the whole sheet again, as is safe while renders are quick."""
        if not self._sheet.is_plan_current():
            return False
        queue = self._sheet.latest().queue
        # A row with a past may need more written into it than the claim.
        chosen = self._choose(takewhile(lambda verdict: verdict.topic is None, self._plan), [])
        claimed = self._take_all(chosen)
        if len(claimed) != len(chosen) or not chosen:
            self._plan = iter(())
        if not claimed:
            return False
        with self._giving_back_on_failure(claimed):
            was_brief = self._sheet.show_claims(claimed)
        if was_brief:
            verdicts = {verdict.row_id: verdict for verdict in chosen}
            for topic in claimed:
                self._start(topic, verdicts[topic.row_id], queue)
        else:
            self._start_all(claimed, self._sheet.latest().queue)
        return True

    def _is_a_render_over_soon(self) -> bool:
        """Wait a little for a render. If none ends, the sheet must first be told of those that did."""
        return bool(wait(self._running, timeout=_BATCH_SECONDS, return_when=FIRST_COMPLETED).done)

    def _claim(self, queue: Queue) -> list[Topic]:
        claimed: list[Topic] = []
        while chosen := self._choose(next_claims(queue, self._context.clock.now(), self._tried), claimed):
            won = self._take_all(chosen)
            claimed += won
            if len(won) == len(chosen):
                break
            queue = self._sheet.judge_again().queue  # Another Creator was quicker with some.
        return claimed

    def _choose(self, in_line: Iterable[Verdict], claimed: list[Topic]) -> list[Verdict]:
        """Return the next rows to claim, as many as there are idle workers for."""
        in_hand = [*claimed, *(pickup.topic for pickup in self._running.values())]
        room = self._workers - len(in_hand)
        if self._most is not None:
            room = min(room, self._most - len(self._tried))
        if room <= 0 or any(map(_is_on_its_last_pickup, in_hand)):
            return []
        chosen: list[Verdict] = []
        busy = Counter(self._parts[topic.row_id] for topic in in_hand)
        for verdict in in_line:
            part, own = verdict.rendered_by, self._context.creator_for(verdict.lanes.values())
            if self._is_halted(part) or busy[part] >= own.settings.workers:
                continue
            is_alone = verdict.topic is not None and _is_on_its_last_pickup(verdict.topic)
            if is_alone and (chosen or in_hand):
                break
            if not (chosen or self._has_space(part)):
                break
            if self._limit.may_begin(part):
                chosen.append(verdict)
                busy[part] += 1
            if len(chosen) == room or (chosen and is_alone):
                break
        return chosen

    def _is_halted(self, part: str) -> bool:
        return part_that_stops(part) in self._halted

    def _has_space(self, part: str) -> bool:
        try:
            self._context.store.require_space()
        except (NeedsPerson, Transient, Misconfigured) as failure:
            self._halt(part, failure)
        return not self._is_halted(part)

    def _take_all(self, chosen: list[Verdict]) -> list[Topic]:
        self._tried.update(verdict.row_id for verdict in chosen)
        with self._ledger.transaction():
            return [topic for topic in map(self._take, chosen) if topic]

    def _take(self, verdict: Verdict) -> Topic | None:
        """Claim the row. If its last holder was killed, that spends a pickup first, which may be its last."""
        assert verdict.claim
        part, topics = verdict.rendered_by, self._ledger.topics
        self._parts[verdict.row_id] = part
        # On a part that has stopped, the fault is known not to be the row's.
        if verdict.topic and verdict.topic.has_lapsed and not self._limit.has_stopped(part):
            with suppress(LeaseLost):
                after = topics.fail_pickup(verdict.topic, wording.KILLED, mine=False)
                if after.state is TopicState.FAILED:
                    self._add_failure_alert(after)
                    self._limit.record_failure(part, after.row_id, f"{after.topic[:80]}. {wording.KILLED}")
                    self._is_sheet_behind = True
        if (topic := topics.claim(verdict.claim)) is None:
            self._limit.give_back_try(part)
        return topic

    def _write(self, claimed: list[Topic]) -> Queue:
        """Bring the sheet up to date. Nothing is rendered until it says that the row is claimed."""
        with self._giving_back_on_failure(claimed):
            queue = self._sheet.sync().queue
        self._is_sheet_behind = False
        return queue

    @contextmanager
    def _giving_back_on_failure(self, claimed: list[Topic]) -> Iterator[None]:
        try:
            yield
        except Failure:
            for topic in claimed:
                with suppress(LeaseLost, LedgerUnavailable):
                    self._give_back(topic, "Given back, since the sheet could not be written.")
            raise

    def _start_all(self, claimed: list[Topic], queue: Queue) -> None:
        """Start the renders after a whole sync, whose queue is the plan from here on."""
        self._plan = next_claims(queue, self._context.clock.now(), set(self._tried))
        for topic in claimed:
            self._start(topic, queue.open.get(topic.row_id), queue)

    def _start(self, topic: Topic, verdict: Verdict | None, queue: Queue) -> None:
        row = verdict.row if verdict else None
        is_same_kind = verdict is not None and verdict.rendered_by == self._parts[topic.row_id]
        is_unchanged = verdict is not None and is_same_kind and is_as_claimed(verdict, topic, queue.policy)
        if verdict is None or row is None or row.content is None or not is_unchanged:
            with suppress(LeaseLost):
                self._give_back(topic, "Given back, since its row changed as it was claimed.")
            return
        log.info("Claimed %s: %s", row.id, row.topic[:80])
        made_from = record_of_cells(row, row.content.completed(None), queue.policy)
        pickup = Pickup(topic, row.content, list(verdict.lanes.values()), made_from, queue.names)
        self._running[self._pool.submit(render, self._context, pickup)] = pickup

    def _give_back(self, topic: Topic, why: str) -> None:
        self._is_sheet_behind, self._plan = True, iter(())
        self._ledger.topics.give_back(topic, why)
        self._limit.give_back_try(self._parts[topic.row_id])

    def _collect(self) -> None:
        """Wait for a render to end, and record it together with those that end soon after."""
        wait(self._running, return_when=FIRST_COMPLETED)
        wait(self._running, timeout=_BATCH_SECONDS)
        with self._ledger.transaction():
            for future in [future for future in self._running if future.done()]:
                try:
                    self._settle(self._running.pop(future), future)
                except LeaseLost as lost:  # Raised before anything of that topic is changed, so the others stand.
                    log.warning("%s", lost)

    def _settle(self, pickup: Pickup, future: Future[Render]) -> None:
        try:
            made = future.result()
        except NeedsCorrection as fault:
            self._hold(pickup.topic, fault)
        except (Transient, Invalid) as failure:
            self._record_failed_render(pickup, failure)
        except (NeedsPerson, Wait, Misconfigured) as failure:
            self._give_back(pickup.topic, f"Given back. {failure}")
            self._halt(self._parts[pickup.topic.row_id], failure)
        except Failure:
            raise
        except Exception as error:
            # Left claimed, the topic would be taken over first in every pass, and none behind it would get a turn.
            log.exception("The renderer failed in a way that was not foreseen.")
            self._record_failed_render(pickup, Transient(f"{type(error).__name__}: {error}"[:500]))
        else:
            self._hand_over(pickup.topic, made)

    def _hand_over(self, topic: Topic, made: Render) -> None:
        self._ledger.handover.hand_over(topic, made)
        part = self._parts[topic.row_id]
        self._record_that_it_could_try(part)
        self._limit.record_success(part)
        self._has_worked.add(part)
        log.info("Rendered %s (%s bytes)", topic.row_id, f"{made.media.size:,}")
        self.report.done += 1

    def _hold(self, topic: Topic, fault: NeedsCorrection) -> None:
        log.warning("%s is held. %s", topic.row_id, fault)
        self._is_sheet_behind, self._plan = True, iter(())
        self._ledger.topics.hold_for_correction(topic, str(fault))
        if fault.is_paid_for:
            self._count_against_the_part(topic, str(fault), spent_a_pickup=False)
        else:
            self._limit.give_back_try(self._parts[topic.row_id])

    def _record_failed_render(self, pickup: Pickup, failure: Transient | Invalid) -> None:
        """Let a row whose render failed wait again, and count the failure against the row, the renderer or both."""
        topic, part = pickup.topic, self._parts[pickup.topic.row_id]
        log.error("The render of %s failed. %s", topic.row_id, failure)
        self.report.trouble, self._plan = True, iter(())
        reason = failure.objection.worded(pickup.names) if isinstance(failure, Invalid) else str(failure)
        # A file that is missing or doesn't play costs nothing to try, and is plainly the row's own fault.
        is_the_rows_own_fault = part == FILES and isinstance(failure, Invalid)
        is_outage = not is_the_rows_own_fault and (self._limit.has_stopped(part) or self._is_halted(part))
        if is_outage:
            self._ledger.topics.give_back(topic, f"Given back in an outage. {reason}")
        else:
            self._add_failure_alert(self._ledger.topics.fail_pickup(topic, reason, failure.raw))
        if is_the_rows_own_fault:
            self._limit.give_back_try(part)
        elif is_outage or not self._has_failed_on_its_own(topic):
            self._count_against_the_part(topic, reason, spent_a_pickup=not is_outage)

    def _has_failed_on_its_own(self, topic: Topic) -> bool:
        """Say whether the row's earlier failures were its own, so that another says nothing about the renderer."""
        return topic.pickups > 0 or (topic.failed_at is not None and self._parts[topic.row_id] in self._has_worked)

    def _count_against_the_part(self, topic: Topic, reason: str, *, spent_a_pickup: bool) -> None:
        part = self._parts[topic.row_id]
        self._record_that_it_could_try(part)
        trouble = self._limit.record_failure(part, topic.row_id, f"{topic.topic[:80]}. {reason}")
        if trouble.is_serious and spent_a_pickup:
            log.error("Rendering has stopped, since one row after another has failed.")
            self._ledger.topics.refund_pickups(trouble.rows)
            self._ledger.outbox.withdraw(Kind.RENDER_FAILED, trouble.rows)

    def _add_failure_alert(self, topic: Topic) -> None:
        self.report.trouble = True
        kind = Kind.TOPIC_FAILED if topic.state is TopicState.FAILED else Kind.RENDER_FAILED
        facts = {"topic": topic.topic[:200], "reason": topic.reason, "version": topic.version}
        self._ledger.outbox.add(Alert(kind, facts, topic.row_id))

    def _record_that_it_could_try(self, part: str) -> None:
        if not self._is_halted(part):
            self._ledger.health.record_working(part_that_stops(part), Condition.STOPPED)

    def _halt(self, part: str, failure: Failure) -> None:
        """Claim nothing more for this renderer in this pass, because of trouble that needs a person or a wait."""
        log.error("Rendering has stopped for this pass. %s", failure)
        self._is_sheet_behind = self.report.trouble = True
        self._halted.add(part_that_stops(part))
        self._ledger.health.record_stop(part_that_stops(part), str(failure))


def _is_on_its_last_pickup(topic: Topic) -> bool:
    """Say whether one more failure would be final. Such a row is rendered alone, so no other can get it killed."""
    spent = topic.pickups + 1 if topic.has_lapsed else topic.pickups
    return spent >= MAX_PICKUPS - 1
