"""Gathering the facts that the rules need, from the sheet and the ledger, and having them judged."""

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from core.ledger import Ledger
from core.model.columns import AT_REST, Column, Status
from core.model.content import Content, Media
from core.model.failures import Invalid
from core.model.lanes import Stamp
from core.model.memory import LastSeen
from core.model.objection import unforeseen
from core.model.records import Binding, Intent, Topic
from core.model.states import OPEN_TOPICS, TopicState
from core.queue.facts import MAX_ROW_ID, LaneCell, LedgerFacts, Policy, RowFacts, SheetFacts
from core.queue.judge import judge, stamps_needed_since
from core.queue.problems import Code, Problem
from core.queue.state import Queue
from core.queue.verdict import Verdict
from sheets.cells.rows import Row, Sheet
from sheets.examined import EDITED, HELD_UP, NOTED, kinds_of
from sheets.notice import watched_in

log = logging.getLogger("sheetcast")

CheckSource = Callable[[Content], Problem | None]
"""A function that says why a row could not be rendered or fetched."""


@dataclass(frozen=True)
class SheetState:
    """The sheet as it was read, and what the rules make of it."""

    sheet: Sheet
    binding: Binding
    queue: Queue
    read_at: datetime
    noted: Collection[str] = ()
    """The ids of the rows whose note we keep up to date, whatever their status."""

    def row(self, row_id: str) -> Row | None:
        """Return the row with this id. Where ids repeat, do so only if the ledger can tell which is meant."""
        twins = self.sheet.repeats.get(row_id)
        if not twins:
            return self.sheet.by_id.get(row_id)
        verdict = self.queue.verdict_on(row_id)
        return next((row for row in twins if verdict and row.at + 1 == verdict.number), None)

    def verdict_of(self, row: Row) -> Verdict | None:
        """Return the verdict on a row, if it was examined."""
        return next((verdict for verdict in self.queue.verdicts if verdict.number == row.at + 1), None)


class QueueReader:
    """The reader of the queue, which writes nothing anywhere."""

    def __init__(
        self, ledger: Ledger, policy: Policy, check_source: CheckSource, is_kept: Callable[[Media], bool]
    ) -> None:
        self._ledger, self.policy, self._check_source, self._is_kept = ledger, policy, check_source, is_kept

    def read(
        self, sheet: Sheet, binding: Binding, read_at: datetime, unsaved: Mapping[str, LastSeen] | None = None
    ) -> SheetState:
        """Judge the sheet. `unsaved` is what has been noticed of its rows, and is not in the ledger."""
        ledger, now, unsaved = self._ledger, self._ledger.db.clock.now(), unsaved or {}
        with ledger.transaction(writing=False):
            topics = {topic.row_id: topic for topic in ledger.topics.active()}
            edited = set(ledger.memos.get(EDITED))
            noted = edited.union(ledger.memos.get(NOTED))
            in_question = ledger.memory.needing_a_note() - unsaved.keys()
            requested = ledger.releases.requested_rows()
        in_question |= {row_id for row_id, new in unsaved.items() if new.needs_a_note}
        rows = [row for row in kinds_of(sheet).examined({*topics, *noted, *requested}, in_question) if row.id]
        facts = [self._facts(sheet, row, topics.get(row.id), is_edited=row.id in edited) for row in rows]
        with ledger.transaction(writing=False):
            known = self._ledger_facts(sheet, facts, unsaved, now)
        known = replace(known, media_gone=self._media_gone(facts, known))
        unexamined, unasked = kinds_of(sheet).left_waiting(rows, in_question)
        marks = watched_in(sheet, self.policy).marks
        queue = judge(SheetFacts(facts, sheet.names, sheet.zone, unexamined, unasked, marks), known, self.policy, now)
        return SheetState(sheet, binding, queue, read_at, noted)

    def facts_of(self, sheet: Sheet, row: Row) -> RowFacts:
        """Read a row that the pass did not examine, since somebody asks about it."""
        return self._facts(sheet, row, None, is_edited=False)

    def _facts(self, sheet: Sheet, row: Row, topic: Topic | None, *, is_edited: bool) -> RowFacts:
        if row.at in sheet.facts:
            return sheet.facts[row.at]
        facts = RowFacts(row.at + 1, row.id, row.topic, row.word, sheet.text(row, Column.STATUS))
        try:
            facts = _with_steering_cells(facts, sheet, row)
            objection = sheet.cells.status_problem(row) if row.word is Status.HOLD else None
            if objection:
                facts = replace(facts, problem=Problem.from_objection(objection))
            elif row.word not in AT_REST or is_edited:
                facts = self._with_content(facts, sheet, row, topic)
        except Invalid as invalid:
            facts = replace(facts, problem=Problem.from_objection(invalid.objection))
        except Exception as error:  # One row must not stop the others.
            log.exception("Row %d could not be read.", facts.number)
            facts = replace(facts, problem=Problem.from_objection(unforeseen(error)))
        sheet.facts[row.at] = facts
        return facts

    def _with_content(self, facts: RowFacts, sheet: Sheet, row: Row, topic: Topic | None) -> RowFacts:
        content = sheet.cells.content(row)
        problem = _problem_in_our_cells(sheet, row)
        if problem is None and (topic is None or topic.state is not TopicState.RENDERED):
            problem = self._check_source(content)
        return replace(facts, content=content, source_problem=problem, typed_headers=[*sheet.own_cells(row)])

    def _ledger_facts(
        self, sheet: Sheet, rows: Sequence[RowFacts], unsaved: Mapping[str, LastSeen], now: datetime
    ) -> LedgerFacts:
        ledger, ids = self._ledger, [row.id for row in rows]
        topics = {topic.row_id: topic for topic in ledger.topics.active()}
        fetched = (topic.render for topic in topics.values() if topic.file and topic.state is TopicState.RENDERED)
        same_media = ledger.intents.with_media([render.media.sha256 for render in fetched if render])
        others = [row_id for row_id in (*ids, *(intent.row_id for intent in same_media)) if row_id not in topics]
        topics |= {topic.row_id: topic for topic in ledger.topics.among(others)}
        intents: dict[str, list[Intent]] = defaultdict(list)
        for intent in ledger.intents.of(list(topics)):
            intents[intent.row_id].append(intent)
        memory = {**ledger.memory.among(ids), **unsaved}
        namesakes = self._namesakes([seen for seen in memory.values() if seen.is_repeat], unsaved)
        mentioned = [*(other.row_id for other in namesakes), *topics]
        return LedgerFacts(
            topics,
            intents,
            memory=memory,
            namesakes=namesakes,
            same_media=same_media,
            numbers={row_id: sheet.by_id[row_id].at + 1 for row_id in mentioned if row_id in sheet.by_id},
            updates=ledger.followups.waiting(),
            stamps=self._recent_stamps(now),
            requests=ledger.releases.open_requests(),
            requested=ledger.releases.requested_rows(),
            held_up=ledger.memos.get(HELD_UP),
            pauses=ledger.memos.pauses(),
            health=ledger.health.all(),
        )

    def _namesakes(self, repeats: Sequence[LastSeen], unsaved: Mapping[str, LastSeen]) -> list[LastSeen]:
        if not repeats:
            return []
        rows, versions = self._ledger.memory.namesakes(repeats)
        return [*(row for row in rows if row.row_id not in unsaved or row.is_taken), *unsaved.values(), *versions]

    def _media_gone(self, rows: Sequence[RowFacts], known: LedgerFacts) -> set[str]:
        """Return the finished topics with no video. Asking may cost a call, so it is only for rows with a new lane."""
        gone = set()
        for row in rows:
            topic = known.topics.get(row.id)
            if topic and topic.render and topic.state not in OPEN_TOPICS and row.content:
                names_a_new_lane = not set(row.lanes) <= set(topic.lanes.values())
                if names_a_new_lane and not self._is_kept(topic.render.media):
                    gone.add(row.id)
        return gone

    def _recent_stamps(self, now: datetime) -> dict[str, list[Stamp]]:
        stamps = {}
        for name, lane in self.policy.routing.lanes.items():
            if since := stamps_needed_since(lane, self.policy.timetables[name], now):
                stamps[name] = self._ledger.releases.since(lane.destination, since)
        return stamps


def _with_steering_cells(facts: RowFacts, sheet: Sheet, row: Row) -> RowFacts:
    """Add the cells that the rules need even of a row whose content can't be read."""
    cells = sheet.cells
    # Text that a formula puts in `url` was typed by nobody, so it counts only if it is a link.
    url_is_formula_without_link = sheet.details(row, Column.URL).computed and not sheet.links(row)
    return replace(
        facts,
        fingerprint=sheet.fingerprint(row),
        recomputed=sheet.is_recomputed(row),
        first_names=sheet.first_names,
        file=cells.link(row, Column.FILE),
        url="" if url_is_formula_without_link else cells.link(row, Column.URL),
        lane_urls={
            column.lane: LaneCell(sheet.layout.header[index].strip(), cells.link(row, column))
            for column, index in sheet.layout.lane_urls.items()
        },
        lanes=cells.lanes(row),
        lane_words=cells.lanes_by_word(row),
        series=sheet.text(row, Column.SERIES),
        approved=cells.is_approved(row) if Column.APPROVED in sheet.layout.at else None,
    )


def _problem_in_our_cells(sheet: Sheet, row: Row) -> Problem | None:
    if sheet.details(row, Column.ROW_ID).computed:
        return Problem(Code.ID_IS_A_FORMULA)
    if sheet.details(row, Column.STATUS).computed:
        return Problem(Code.STATUS_IS_A_FORMULA)
    return Problem(Code.ID_TOO_LONG) if len(row.id) > MAX_ROW_ID else None
