"""Whether a row is beyond doubt one topic, and one that has not gone out under another row. Nothing is guessed."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from core.model.columns import AT_REST, Status
from core.model.memory import LastSeen, is_same_topic, words_of
from core.model.records import Intent, Topic
from core.model.states import OPEN_TOPICS, IntentState, TopicState
from core.queue.changed_rows import Namesakes
from core.queue.facts import LedgerFacts, RowFacts, SheetFacts
from core.queue.problems import Code, OtherRow, Problem
from core.queue.verdict import Verdict


class Twin(NamedTuple):
    """One of several rows that have the same id."""

    topic: str
    fingerprint: str
    word: Status
    is_ticked: bool
    """This counts only in comparing twins: two that differ in their tick are no exact copies."""


def original_among(twins: Sequence[Twin], topic: str, fingerprint: str) -> int | None:
    """Return the place of the twin that was last seen so, if that is certain. Of exact copies, it is the first."""
    found = [twin for twin in twins if is_same_topic(twin.topic, topic)]
    found = [twin for twin in found if twin.fingerprint == fingerprint] or found
    found = [twin for twin in found if twin.word is not Status.UNUSED] or found
    return twins.index(found[0]) if len(set(found)) == 1 else None


class Identities:
    """The rows of one read, by their ids and by what they say."""

    def __init__(self, sheet: SheetFacts, known: LedgerFacts, *, allow_repeats: bool) -> None:
        self._known, self._allow_repeats = known, allow_repeats
        self._by_id: dict[str, list[RowFacts]] = defaultdict(list)
        for row in sheet.rows:
            self._by_id[row.id].append(row)
        self._originals = {row_id: self._original(twins) for row_id, twins in self._by_id.items() if len(twins) > 1}
        self._claimed = {words_of(row.topic) for row in sheet.rows if row.word is Status.CLAIMED}
        # When rows are numbered again, a topic's id can pass to another's row.
        open_topics = (topic for topic in known.topics.values() if topic.state in OPEN_TOPICS)
        self._rowless = {words_of(topic.topic): topic.row_id for topic in open_topics if not self._has_its_row(topic)}
        self._doubles = Namesakes(sheet.marks, filter(_keeps_its_repeats_back, known.namesakes))

    def is_a_copy(self, row: RowFacts) -> bool:
        """Say whether other rows have its id, and it is not certain to be the one that they were copied from."""
        return self._originals.get(row.id, row) is not row

    def repeated_id(self, row: RowFacts) -> Problem | None:
        first, *others = self._by_id[row.id]
        taken = self._known.topics.get(row.id) or self._known.memory.get(row.id)
        # A finished row is worth a word only if it has been made into a topic that would never go out.
        if row.word in AT_REST and not (taken and row.topic != taken.topic):
            return None
        twins = [first, *others] if row is first else [first, row]
        return Problem(Code.REPEATED_ID, numbers=[twin.number for twin in twins])

    def has_moved(self, topic: Topic) -> bool:
        """Say whether its id is on another topic's row, and its own row is claimed under another id."""
        return words_of(topic.topic) in self._rowless and words_of(topic.topic) in self._claimed

    def lost_id(self, row: RowFacts) -> Problem | None:
        taken_as = self._rowless.get(words_of(row.topic))
        return Problem(Code.LOST_ITS_ID, other=OtherRow(taken_as)) if taken_as else None

    def repeat(self, row: RowFacts) -> Problem | None:
        """Return the problem of a row that came as a repeat, for as long as what it repeats is out or in the sheet."""
        seen = self._known.memory.get(row.id)
        if seen is None or not seen.is_repeat or self._allow_repeats:
            return None
        others = (other for other in self._doubles.same_as(seen) if _is_another_row(other, row))
        if (other := next(others, None)) is None:
            self._doubles.add(seen)  # Of several repeats whose original has gone, the first goes ahead.
            return None
        other_row = _other_row(other.row_id, self._known)
        if other.row_id == row.id:
            return Problem(Code.SAME_AS_ANOTHER_ROW, other=OtherRow(row.id))
        return Problem(Code.SAME_AS_ANOTHER_ROW if other_row.number else Code.LOST_ITS_ID, other=other_row)

    def unfinished_under_another_id(self, row: RowFacts) -> Problem | None:
        """Return the problem of a row that repeats a topic which still has lanes to go to."""
        seen = self._known.memory.get(row.id)
        others = self._doubles.same_as(seen) if seen and seen.is_repeat else ()
        is_unfinished = any(other.row_id != row.id and other.is_taken and not other.has_gone_out for other in others)
        return self.repeat(row) if is_unfinished else None

    def _has_its_row(self, topic: Topic) -> bool:
        return any(is_same_topic(row.topic, topic.topic) for row in self._by_id.get(topic.row_id, ()))

    def _original(self, rows: Sequence[RowFacts]) -> RowFacts | None:
        known = self._known.memory.get(rows[0].id) or self._known.topics.get(rows[0].id)
        twins = [Twin(row.topic, row.fingerprint, row.word, bool(row.approved)) for row in rows]
        place = original_among(twins, known.topic, known.fingerprint) if known else None
        return None if place is None else rows[place]


def _keeps_its_repeats_back(other: LastSeen) -> bool:
    return other.is_taken or other.has_gone_out or (other.in_sheet and not other.is_repeat)


def _is_another_row(other: LastSeen, row: RowFacts) -> bool:
    """Under the row's own id, only an earlier topic that went out some other way is another."""
    return other.row_id != row.id or not (other.in_sheet or other.is_taken)


def hold_repeated_files(verdicts: list[Verdict], known: LedgerFacts) -> list[Verdict]:
    """Know a file by its hash. The topic that got to a destination first has it, and the others are held there."""
    if not known.same_media:
        return verdicts
    by_media: dict[tuple[str | None, str], list[Intent]] = defaultdict(list)
    for intent in known.same_media:
        by_media[intent.media_sha256, intent.destination].append(intent)
    by_id = {verdict.row_id: verdict for verdict in verdicts if verdict.topic}

    def judged(verdict: Verdict) -> Verdict:
        unsent = [intent for intent in verdict.intents if intent.destination in verdict.lanes and not intent.going_out]
        for mine in unsent:
            others = by_media[mine.media_sha256, mine.destination]
            if first := next((other for other in others if _is_ahead(other, mine, by_id, known)), None):
                problem = Problem(Code.SAME_FILE, other=_other_row(first.row_id, known))
                verdict = verdict.with_lane_problem(mine.destination, problem)
        return verdict

    return [judged(verdict) if verdict.row and verdict.row.file else verdict for verdict in verdicts]


def _is_ahead(other: Intent, mine: Intent, verdicts: Mapping[str, Verdict], known: LedgerFacts) -> bool:
    """Say whether another row's intent has the better right to the file that the two share."""
    if other.row_id == mine.row_id:
        return False
    topic, verdict = known.topics.get(other.row_id), verdicts.get(other.row_id)
    is_marked_used = topic is not None and topic.state is TopicState.CLOSED
    if other.in_flight or other.state is IntentState.RELEASED or is_marked_used:
        is_only_uploading = other.state is IntentState.EXECUTING and not other.going_out
        return not is_only_uploading or other.id < mine.id
    is_still_wanted = bool(verdict and verdict.content and other.destination in verdict.lanes)
    return is_still_wanted and other.id < mine.id


def _other_row(row_id: str, known: LedgerFacts) -> OtherRow:
    return OtherRow(row_id, known.numbers.get(row_id))
