"""Asking each source once, at the start of a Creator pass. A source that is broken stops nothing else."""

import logging
from collections.abc import Callable, Mapping
from functools import partial

from core.ledger import Ledger
from core.model import health
from core.model.alert import Alert, Kind
from core.model.failures import Failure, LedgerUnavailable, Transient
from core.model.health import Condition, Trouble
from core.model.items import ItemState
from core.model.objection import unforeseen
from core.wording import sources as wording
from creator.intake import ideas
from creator.intake.listings import record_listing
from creator.intake.rows import ROWS_IN_A_PASS, add_rows_for
from creator.sources.base import ListedSourceSettings, SourceContext, SourceSettings
from creator.sources.ideas import IdeasSettings
from sheets.read import SheetState
from sheets.sync import SheetSync

log = logging.getLogger("sheetcast")


class IntakePass:
    """One round of the sources. Several may run at once, since each step is guarded in the ledger or by a row's id."""

    def __init__(
        self, ledger: Ledger, sheet: SheetSync, sources: Mapping[str, SourceSettings], context: SourceContext
    ) -> None:
        self._ledger, self._sheet, self._sources, self._context = ledger, sheet, sources, context

    def run(self) -> bool:
        """Ask the sources and add their rows. Return whether any source is in trouble."""
        if self._sources and not self._ledger.memos.ledger_id():
            self._sheet.sync()  # This binds a new CSV file, or says to run `setup`.
        for name, source in self._sources.items():
            if isinstance(source, ListedSourceSettings):
                failure = _failure_of(partial(self._read, name, source))
                self._record_health(name, self._add_due_rows(name, source, Kind.ROWS_ADDED) or failure)
        # Ideas come last, since the rows of other sources may have filled the queue.
        for name, source in self._sources.items():
            if isinstance(source, IdeasSettings):
                self._take_in_ideas(name, source)
        return self._end_trouble_of_removed_sources()

    def _read(self, name: str, source: ListedSourceSettings) -> None:
        listing = source.read(self._context)
        record_listing(self._ledger, name, source, listing)
        if listing.fault:
            raise Transient(listing.fault)

    def _reading(self) -> SheetState:
        """Return a recent read. If the sheet can't be used, that ends the pass, and is not any source's fault."""
        return self._sheet.latest() if self._sheet.is_fresh() else self._sheet.sync()

    def _add_due_rows(self, name: str, source: SourceSettings, told_as: Kind) -> Failure | None:
        due = self._ledger.source_items.of(name, ItemState.DUE, most=ROWS_IN_A_PASS)
        if not due:
            return None
        self._reading()
        inbox = self._context.inbox
        return _failure_of(partial(add_rows_for, self._ledger, self._sheet, name, source, due, told_as, inbox))

    def _take_in_ideas(self, name: str, source: IdeasSettings) -> None:
        ledger = self._ledger
        is_requested, was_asked_lately = ideas.is_requested(ledger, name), ideas.was_asked_lately(ledger, name)
        if is_requested or not was_asked_lately:
            reading = self._reading()
            is_wanted = is_requested or ideas.are_needed(ledger, name, source, reading, self._context.clock.now())
            if is_wanted and ideas.take_turn(ledger, name):
                self._ask_for_ideas(name, source, reading, is_requested=is_requested)
            elif not (is_wanted or ledger.source_items.of(name, ItemState.DUE, most=1)):
                self._record_health(name, None)  # A writer that fails is no problem while no ideas are needed.
        if ledger.source_items.of(name, ItemState.DUE, most=1):
            self._record_health(name, self._add_due_rows(name, source, Kind.IDEAS))

    def _ask_for_ideas(self, name: str, source: IdeasSettings, reading: SheetState, *, is_requested: bool) -> None:
        ledger = self._ledger

        def ask() -> None:
            proposed = source.propose(self._context, ideas.recent_topics(ledger, reading.sheet))
            ideas.record_ideas(ledger, name, reading.sheet, proposed)

        if failure := _failure_of(ask):
            reason = wording.trouble_of(name, wording.ideas_failed(str(failure)))
            log.error("%s", reason)
            if is_requested:  # Whoever asked gets an answer, even if the trouble has been told before.
                ledger.outbox.add(Alert(Kind.SOURCE_BROKEN, {"reason": reason}))
            else:
                ledger.health.record_stop(health.SOURCE + name, reason)

    def _record_health(self, name: str, failure: Failure | None) -> None:
        """Record how a source has done. A passing fault is told only if the next pass meets one too."""
        table, part = self._ledger.health, health.SOURCE + name
        was_in_trouble = any(trouble.part == part for trouble in table.all())
        if failure is None:
            if was_in_trouble:
                table.record_working(part)
            return
        reason = wording.trouble_of(name, str(failure))
        log.error("%s", reason)
        if isinstance(failure, Transient) and not was_in_trouble:
            table.put(Trouble(part, Condition.FAILING, reason))
        else:
            table.record_stop(part, reason)

    def _end_trouble_of_removed_sources(self) -> bool:
        """End the trouble of sources that the settings no longer have, and return whether any other has some."""
        in_trouble = {trouble.part for trouble in self._ledger.health.all() if trouble.part.startswith(health.SOURCE)}
        configured = {health.SOURCE + name for name in self._sources}
        for part in in_trouble - configured:
            self._ledger.health.record_working(part)
        return bool(in_trouble & configured)


def _failure_of(work: Callable[[], None]) -> Failure | None:
    """Do one source's work, and return how it failed. Only a ledger that is away ends the pass."""
    try:
        work()
    except LedgerUnavailable:
        raise
    except Failure as failure:
        return failure
    except Exception as error:
        log.exception("A source failed in a way that was not foreseen.")
        return Failure(unforeseen(error).text)
    return None
