"""From the sheet and the ledger to the queue: which rows a pass examines, their facts, and the verdicts on them."""

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from core.ledger import Ledger
from core.model.columns import AT_REST, Column, Word
from core.model.content import Content
from core.model.failures import Invalid
from core.model.health import Trouble
from core.model.lanes import EARLY_STAMP, LaneRules, Pause, Request
from core.model.memory import Remembered
from core.model.problem import Problem, unforeseen
from core.model.records import Binding, Intent, Topic
from core.model.states import IntentTrouble, TopicState
from core.queue.facts import Known, LaneCell, Policy, RowFacts
from core.queue.forecast import hold_overbooked
from core.queue.notes import Notes
from core.queue.rows import judge_rows
from core.queue.series import order_series
from core.queue.state import LaneState, Queue, is_for, longest_pause
from sheets.cells.rows import Row, Sheet
from sheets.examined import EDITED, NOTED, kinds_of

log = logging.getLogger("sheetcast")

MAX_ROW_ID = 100

CheckSource = Callable[[Content], Problem | None]
"""Why a row could not be rendered or fetched."""


@dataclass(frozen=True)
class Reading:
    """The sheet as it was read, and what the rules make of it."""

    sheet: Sheet
    binding: Binding
    queue: Queue
    read_at: datetime
    remarked: Collection[str] = ()
    """Ids of the rows that a person has been told of, or that are out and edited."""

    def row(self, row_id: str) -> Row | None:
        """The row with this id. Where ids repeat, only if the ledger can tell which is meant."""
        twins = self.sheet.repeats.get(row_id)
        if not twins:
            return self.sheet.by_id.get(row_id)
        facts = verdict.row if (verdict := self.queue.verdict_on(row_id)) else None
        return next((row for row in twins if facts and row.at + 1 == facts.number), None)


class QueueReader:
    """It writes nothing, anywhere."""

    def __init__(self, ledger: Ledger, policy: Policy, check_source: CheckSource) -> None:
        self._ledger, self.policy, self._check_source = ledger, policy, check_source

    def read(
        self, sheet: Sheet, binding: Binding, read_at: datetime, unsaved: Mapping[str, Remembered] | None = None
    ) -> Reading:
        """`unsaved` is what has been noticed of the rows, and is not in the ledger."""
        ledger, now, unsaved = self._ledger, self._ledger.db.clock.now(), unsaved or {}
        with ledger.transaction(writing=False):
            topics = {topic.row_id: topic for topic in ledger.topics.active()}
            noted, pauses = set(ledger.memos.get(NOTED)), ledger.memos.pauses()
            doubted = ledger.memory.doubted() - unsaved.keys() | {key for key, new in unsaved.items() if new.doubt}
            edited = set(ledger.memos.get(EDITED))
        remarked = noted | edited
        rows = [row for row in kinds_of(sheet).examined(topics.keys() | remarked, doubted) if row.id]
        facts = [self._facts(sheet, row, topics.get(row.id), row.id in edited) for row in rows]
        with ledger.transaction(writing=False):
            known = self._known(sheet, facts, unsaved)
            requests, health = ledger.releases.open_requests(), ledger.health.all()
            lanes = {
                name: self._lane(lane, now, pauses, requests, health)
                for name, lane in self.policy.routing.lanes.items()
            }
        notes = Notes(sheet.names)
        verdicts = judge_rows(facts, known, self.policy, notes, now)
        for lane in lanes.values():
            hold_overbooked(lane, verdicts, notes, now)
        order_series(verdicts, self.policy.routing, notes)
        unexamined, in_doubt = kinds_of(sheet).left_waiting(rows, doubted)
        intents = (intent for of_a_row in known.intents.values() for intent in of_a_row)
        stalled = {intent.id for intent in intents if intent.trouble is IntentTrouble.STALLED}
        queue = Queue(
            verdicts,
            lanes,
            self.policy,
            sheet.names,
            pauses,
            stalled,
            unexamined,
            known.updates,
            health,
            in_doubt,
            sheet.zone,
        )
        return Reading(sheet, binding, queue, read_at, remarked)

    def _facts(self, sheet: Sheet, row: Row, topic: Topic | None, edited: bool) -> RowFacts:
        if row.at not in sheet.facts:
            facts = RowFacts(row.at + 1, row.id, row.topic, row.word, sheet.text(row, Column.STATUS))
            try:
                facts = self._with_cells(facts, sheet, row)
                if row.word is Word.HOLD:
                    facts = replace(facts, problem=sheet.cells.status_problem(row))
                elif row.word is not Word.USED or edited:
                    content = sheet.cells.content(row)
                    unrendered = topic is None or topic.state is not TopicState.RENDERED
                    problem = _computed(sheet, row) or (self._check_source(content) if unrendered else None)
                    facts = replace(
                        facts, content=content, source_problem=problem, typed_headers=[*sheet.own_cells(row)]
                    )
            except Invalid as invalid:
                facts = replace(facts, problem=invalid.problem)
            except Exception as error:  # One row must not stop the others.
                log.exception("Row %d could not be read.", facts.number)
                facts = replace(facts, problem=unforeseen(error))
            sheet.facts[row.at] = facts
        return sheet.facts[row.at]

    @staticmethod
    def _with_cells(facts: RowFacts, sheet: Sheet, row: Row) -> RowFacts:
        cells = sheet.cells
        # What a formula shows there is nobody's word, unless it is a link.
        unspoken = sheet.details(row, Column.URL).computed and not sheet.links(row)
        return replace(
            facts,
            fingerprint=sheet.fingerprint(row),
            recomputed=sheet.is_recomputed(row),
            first_names=sheet.first_names,
            file=cells.link(row, Column.FILE),
            url="" if unspoken else cells.link(row, Column.URL),
            lane_urls={
                column.lane: LaneCell(sheet.layout.header[index].strip(), cells.link(row, column))
                for column, index in sheet.layout.lane_urls.items()
            },
            lanes=cells.lanes(row),
            series=sheet.text(row, Column.SERIES),
            approved=cells.is_approved(row) if Column.APPROVED in sheet.layout.at else None,
        )

    def _known(self, sheet: Sheet, rows: Sequence[RowFacts], unsaved: Mapping[str, Remembered]) -> Known:
        ledger, ids = self._ledger, [row.id for row in rows]
        topics = {topic.row_id: topic for topic in ledger.topics.active()}
        files = [
            t.render.media.sha256 for t in topics.values() if t.file and t.render and t.state is TopicState.RENDERED
        ]
        same_media = ledger.intents.with_media(files)
        others = [row_id for row_id in (*ids, *(intent.row_id for intent in same_media)) if row_id not in topics]
        topics |= {topic.row_id: topic for topic in ledger.topics.among(others)}
        intents: dict[str, list[Intent]] = defaultdict(list)
        for intent in ledger.intents.of(list(topics)):
            intents[intent.row_id].append(intent)
        sayings = ledger.memory.said([row.fingerprint for row in rows if row.word not in AT_REST])
        mentioned = [*(saying.row_id for said in sayings.values() for saying in said), *topics]
        numbers = {row_id: row.at + 1 for row_id in mentioned if (row := sheet.by_id.get(row_id))}
        memory = {**ledger.memory.among(ids), **unsaved}
        return Known(topics, intents, memory, sayings, same_media, numbers, ledger.followups.waiting())

    def _lane(
        self, lane: LaneRules, now: datetime, pauses: list[Pause], requests: list[Request], health: list[Trouble]
    ) -> LaneState:
        timetable, siblings = self.policy.timetables[lane.name], self.policy.routing.siblings(lane)
        counted = timetable.day_of(now - lane.catch_up).start - EARLY_STAMP
        # An `asap` lane with no limit has nothing to count, however much it has released.
        stamps = (
            self._ledger.releases.since(lane.destination, counted) if lane.max_per_day or not timetable.asap else []
        )
        return LaneState(
            lane,
            timetable,
            siblings,
            [stamp for stamp in stamps if stamp.counts_for(lane.name, siblings)],
            [
                r
                for r in requests
                if is_for(lane, siblings, r.lane, r.destination) and r.destination == lane.destination
            ],
            longest_pause(pauses, lane, siblings),
            [trouble for trouble in health if trouble.part == lane.destination],
        )


def _computed(sheet: Sheet, row: Row) -> Problem | None:
    if sheet.details(row, Column.ROW_ID).computed:
        return Problem(Column.ROW_ID, "is a formula, which changes when rows move. Clear it, or type a fixed id.")
    if sheet.details(row, Column.STATUS).computed:
        return Problem(Column.STATUS, "is a formula, which sheetcast would overwrite. Clear it.")
    if len(row.id) > MAX_ROW_ID:
        return Problem(Column.ROW_ID, f"has over {MAX_ROW_ID} characters. Clear it.")
    return None
