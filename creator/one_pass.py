"""One Creator pass: claim, mark the sheet, render, hand over; until the buffers are full."""

import logging
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import islice

from core.model.alert import Alert, Kind
from core.model.content import Render
from core.model.failures import (
    Failure,
    Invalid,
    LeaseLost,
    LedgerUnavailable,
    Misconfigured,
    NeedsPerson,
    Transient,
    Wait,
)
from core.model.report import Report
from core.model.states import TopicState
from core.process import stop_programs
from creator.pick import pick
from creator.render import CreatorContext, Pickup, render
from sheets.board import Board

log = logging.getLogger("sheetcast")
OUTAGE = 3
"""This many fresh topics failing in a row is the renderer's fault, not theirs."""
# Renders that end within this of each other share one commit and one write to the sheet.
_BATCH_SECONDS = 5
_RENDERS = "renders"


class CreatorPass:
    def __init__(self, context: CreatorContext, limit: int | None = None, pool: Executor | None = None) -> None:
        self._context, self._ledger, self._limit = context, context.ledger, limit
        self._pool = pool or ThreadPoolExecutor(context.settings.workers)
        self._running: dict[Future[Render], Pickup] = {}
        self._tried: set[str] = set()
        self._fresh_failures: list[str] = []
        self._halted = False
        self.report = Report()

    def run(self) -> Board:
        """Returns the board as the pass left it."""
        try:
            while True:
                board = self._claim_and_start()
                if not self._running:
                    return board
                self._collect()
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

    def _claim_and_start(self) -> Board:
        claimed: list[Pickup] = []
        try:
            board = self._context.sheet.sync(lambda board: self._claim(board, claimed))
        except Failure:
            for pickup in claimed:
                with suppress(LeaseLost, LedgerUnavailable):
                    self._ledger.topics.give_back(pickup.topic, "Given back, since the sheet could not be written.")
            raise
        given_back = False
        for pickup in claimed:
            entry = board.open.get(pickup.topic.row_id)
            if entry and entry.content and entry.name == pickup.topic.topic:
                log.info("Claimed %s: %s", entry.row_id, entry.name[:80])
                self._running[self._pool.submit(render, self._context, pickup)] = pickup
            else:
                given_back = True
                with suppress(LeaseLost):
                    self._ledger.topics.give_back(pickup.topic, "Given back, since its row changed as it was claimed.")
        return self._claim_and_start() if given_back else board

    def _claim(self, board: Board, claimed: list[Pickup]) -> bool:
        """Runs under the mirror lease, and again if the write has to be repeated."""
        context, before = self._context, len(claimed)
        room = context.settings.workers - len(self._running) - len(claimed)
        if self._limit is not None:
            room = min(room, self._limit - len(self._tried))
        if self._halted or room <= 0 or self._ledger.memos.is_paused():
            return False
        chosen = list(
            islice(pick(board, buffer=context.settings.buffer, skip=self._tried, now=context.clock.now()), room)
        )
        try:
            if chosen:
                context.store.require_space()
        except (NeedsPerson, Transient, Misconfigured) as failure:
            self._halt(failure)
            return False
        with self._ledger.transaction():
            for entry in chosen:
                assert entry.claim and entry.row
                self._tried.add(entry.row_id)
                if topic := self._ledger.topics.claim(entry.claim):
                    claimed.append(Pickup(topic, board.sheet.cells.content(entry.row), list(entry.lanes)))
        return len(claimed) > before

    def _collect(self) -> None:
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
        except (Transient, Invalid) as failure:
            self._reset(pickup, failure)
        except (NeedsPerson, Wait, Misconfigured) as failure:
            with self._ledger.transaction():
                self._ledger.topics.give_back(pickup.topic, f"Given back. {failure}")
                self._halt(failure)
        except Failure:
            raise
        except Exception as error:
            # Left claimed, the topic would be taken over first in every pass, and none behind it would get a turn.
            log.exception("The renderer failed in a way that was not foreseen.")
            self._reset(pickup, Transient(f"{type(error).__name__}: {error}"[:500]))
        else:
            self._hand_over(pickup, made)

    def _hand_over(self, pickup: Pickup, made: Render) -> None:
        self._fresh_failures.clear()
        content, ledger = pickup.cells.completed(made), self._ledger
        if problem := next(filter(None, (lane.check(content, None) for lane in pickup.lanes)), None):
            ledger.topics.give_back(pickup.topic, f"Rendered, but not handed over. {problem.worded()}", made)
            log.warning("%s was rendered, and waits. %s", pickup.topic.row_id, problem.worded())
            self.report.trouble = True
            return
        with ledger.transaction():
            ledger.handover.hand_over(pickup.topic, made)
            if not self._halted:
                ledger.outbox.clear([Kind.RENDER_OUTAGE], _RENDERS)
        log.info("Rendered %s (%s bytes)", pickup.topic.row_id, f"{made.media.size:,}")
        self.report.done += 1

    def _reset(self, pickup: Pickup, failure: Failure) -> None:
        ledger, topic = self._ledger, pickup.topic
        log.error("The render of %s failed. %s", topic.row_id, failure)
        self.report.trouble = True
        # Once the renderer has worked in this pass, a topic that has failed before has no excuse.
        fresh = isinstance(failure, Transient) and not topic.pickups and not (topic.failed_at and self.report.done)
        with ledger.transaction():
            if self._halted and isinstance(failure, Transient):
                ledger.topics.give_back(topic, f"Given back in an outage. {failure}")
                return
            after = ledger.topics.fail_pickup(topic, str(failure), failure.raw)
            kind = Kind.TOPIC_FAILED if after.state is TopicState.FAILED else Kind.RENDER_FAILED
            facts = {"topic": topic.topic[:200], "reason": str(failure), "version": after.version}
            ledger.outbox.add(Alert(kind, facts, topic.row_id))
            self._fresh_failures += [topic.row_id] if fresh else []
            if len(self._fresh_failures) >= OUTAGE:
                ledger.topics.refund_pickups(self._fresh_failures)
                ledger.outbox.withdraw(Kind.RENDER_FAILED, self._fresh_failures)
                rows = ", ".join(self._fresh_failures)
                self._halt(
                    Transient(f"{OUTAGE} topics in a row failed ({rows}), the last being {topic.topic[:80]}. {failure}")
                )

    def _halt(self, failure: Failure) -> None:
        log.error("Rendering has stopped for this pass. %s", failure)
        self._halted = self.report.trouble = True
        self._ledger.outbox.add(Alert(Kind.RENDER_OUTAGE, {"reason": str(failure)}, about=_RENDERS))
