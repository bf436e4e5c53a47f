"""Whether a row is beyond doubt one topic, and one that has not gone out under another row. Nothing is guessed."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from core.model.columns import AT_REST, Status
from core.model.records import Intent, Topic
from core.model.states import OPEN_TOPICS, IntentState, TopicState
from core.queue.facts import LedgerFacts, RowFacts
from core.queue.links import posts_in
from core.queue.problems import Code, OtherRow, Problem
from core.queue.typos import is_same_topic
from core.queue.verdict import Verdict


class Identities:
    """The rows of one read, by their ids and by what they say."""

    def __init__(self, rows: Sequence[RowFacts], known: LedgerFacts, *, allow_repeats: bool) -> None:
        self._known, self._allow_repeats = known, allow_repeats
        self._by_id: dict[str, list[RowFacts]] = defaultdict(list)
        for row in rows:
            self._by_id[row.id].append(row)
        self._owners = {row_id: self._owner(twins) for row_id, twins in self._by_id.items() if len(twins) > 1}
        spoken_for = (row for row in rows if row.word is Status.CLAIMED or posts_in(row.url))
        self._first_with = {row.fingerprint: row for row in spoken_for}
        self._claimed = {row.topic for row in rows if row.word is Status.CLAIMED}
        # When rows are numbered again, a topic's id can pass to another's row.
        open_topics = (topic for topic in known.topics.values() if topic.state in OPEN_TOPICS)
        self._rowless = {topic.topic: topic.row_id for topic in open_topics if not self._has_its_row(topic)}

    def is_a_copy(self, row: RowFacts) -> bool:
        """Say whether other rows have its id, and it is not certain to be the one that the ledger took."""
        return self._owners.get(row.id, row) is not row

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
        return topic.topic in self._rowless and topic.topic in self._claimed

    def lost_id(self, row: RowFacts) -> Problem | None:
        taken_as = self._rowless.get(row.topic)
        return Problem(Code.LOST_ITS_ID, other=OtherRow(taken_as)) if taken_as else None

    def repeat(self, row: RowFacts) -> Problem | None:
        """Find a row's double by all that rows have ever said. Of identical waiting rows, the first goes ahead."""
        if problem := self._repeat_of_the_past(row):
            return problem
        first = self._first_with.setdefault(row.fingerprint, row)
        if first is row or self._allow_repeats:
            return None
        return Problem(Code.SAME_AS_ANOTHER_ROW, other=OtherRow(first.id, first.number))

    def _repeat_of_the_past(self, row: RowFacts) -> Problem | None:
        sayings = self._known.sayings.get(row.fingerprint, ())
        sayings = [saying for saying in sayings if saying.row_id == row.id or not self._allow_repeats]
        for saying in sayings:
            # A row that was given a new topic before it was claimed has said nothing that went out.
            if saying.row_id != row.id and saying.taken_as and is_same_topic(saying.taken_as, row.topic):
                other = _other_row(saying.row_id, self._known)
                return Problem(Code.SAME_AS_ANOTHER_ROW if other.number else Code.LOST_ITS_ID, other=other)
        past = self._known.memory.get(row.id)
        used = next((saying for saying in sayings if saying.used), None)
        if used is None or (past and past.confirmed == row.fingerprint):
            return None
        return Problem(Code.WAS_USED, other=None if used.row_id == row.id else _other_row(used.row_id, self._known))

    def _has_its_row(self, topic: Topic) -> bool:
        return any(is_same_topic(row.topic, topic.topic) for row in self._by_id.get(topic.row_id, ()))

    def _owner(self, twins: Sequence[RowFacts]) -> RowFacts | None:
        """Return the one of these rows with one id that the ledger took, if that is certain."""
        topic = self._known.topics.get(twins[0].id)
        if topic is None:
            return None
        rows = [row for row in twins if row.topic == topic.topic]
        rows = [row for row in rows if row.fingerprint == topic.fingerprint] or rows
        rows = [row for row in rows if row.word is not Status.UNUSED] or rows
        return rows[0] if len(rows) == 1 else None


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
