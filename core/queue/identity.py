"""Whether a row is beyond doubt one topic, and one that has not gone out under another row. Nothing is guessed."""

from collections import defaultdict
from collections.abc import Sequence

from core.model.columns import AT_REST, Word
from core.model.problem import Problem
from core.model.records import Intent, Topic
from core.model.states import OPEN_TOPICS, IntentState, TopicState
from core.queue.facts import Known, RowFacts
from core.queue.links import posts_in
from core.queue.notes import Notes
from core.queue.typos import is_same_topic
from core.queue.verdict import Verdict


class Identities:
    def __init__(self, rows: Sequence[RowFacts], known: Known, notes: Notes, *, allow_repeats: bool) -> None:
        self._known, self._notes, self._allow_repeats = known, notes, allow_repeats
        self._by_id: dict[str, list[RowFacts]] = defaultdict(list)
        for row in rows:
            self._by_id[row.id].append(row)
        self._owners = {row_id: self._owner(twins) for row_id, twins in self._by_id.items() if len(twins) > 1}
        spoken_for = (row for row in rows if row.word is Word.CLAIMED or posts_in(row.url))
        self._first_with = {row.fingerprint: row for row in spoken_for}
        open_topics = (topic for topic in known.topics.values() if topic.state in OPEN_TOPICS)
        self._claimed = {row.topic for row in rows if row.word is Word.CLAIMED}
        # When rows are numbered again, a topic's id can pass to another's row.
        self._rowless = {
            topic.topic: topic.row_id
            for topic in open_topics
            if not any(is_same_topic(row.topic, topic.topic) for row in self._by_id.get(topic.row_id, ()))
        }

    def is_a_copy(self, row: RowFacts) -> bool:
        """Other rows have its id, and it is not certain to be the one that the ledger took."""
        return self._owners.get(row.id, row) is not row

    def repeated_id(self, row: RowFacts) -> Problem | None:
        first, *others = self._by_id[row.id]
        taken = self._known.topics.get(row.id) or self._known.memory.get(row.id)
        # A finished row is worth a word only if it has been made into a topic that would never go out.
        if row.word in AT_REST and not (taken and row.topic != taken.topic):
            return None
        return self._notes.repeated_id([twin.number for twin in (first, *(others if row is first else [row]))])

    def has_moved(self, topic: Topic) -> bool:
        """Its id is on another topic's row, and its own row is claimed under another id."""
        return topic.topic in self._rowless and topic.topic in self._claimed

    def lost_id(self, row: RowFacts) -> Problem | None:
        return self._notes.lost_its_id(taken) if (taken := self._rowless.get(row.topic)) else None

    def repeat(self, row: RowFacts) -> Problem | None:
        """A row is known by all that it has ever said. Of identical waiting rows, the first asked about goes ahead."""
        sayings = self._known.sayings.get(row.fingerprint, ())
        sayings = [saying for saying in sayings if saying.row_id == row.id or not self._allow_repeats]
        for saying in sayings:
            # A row that was given a new topic before it was claimed has said nothing that went out.
            if saying.row_id != row.id and saying.taken_as and is_same_topic(saying.taken_as, row.topic):
                number = self._known.numbers.get(saying.row_id)
                return self._notes.identical(f"row {number}") if number else self._notes.lost_its_id(saying.row_id)
        past = self._known.memory.get(row.id)
        if not (past and past.confirmed == row.fingerprint):
            for saying in (saying for saying in sayings if saying.used):
                return self._notes.was_used("" if saying.row_id == row.id else self._called(saying.row_id))
        first = self._first_with.setdefault(row.fingerprint, row)
        return None if first is row or self._allow_repeats else self._notes.identical(f"row {first.number}")

    def hold_repeated_files(self, verdicts: Sequence[Verdict]) -> None:
        """A file is known by its hash. The topic that got to a destination first has it."""
        by_media: dict[tuple[str | None, str], list[Intent]] = defaultdict(list)
        for intent in () if self._allow_repeats else self._known.same_media:
            by_media[intent.media_sha256, intent.destination].append(intent)
        by_id = {verdict.row_id: verdict for verdict in verdicts if verdict.topic}

        def is_ahead(other: Intent, mine: Intent) -> bool:
            topic, verdict = self._known.topics.get(other.row_id), by_id.get(other.row_id)
            if other.in_flight or other.state is IntentState.RELEASED or (topic and topic.state is TopicState.CLOSED):
                return other.going_out or other.state is not IntentState.EXECUTING or other.id < mine.id
            return other.id < mine.id and bool(verdict and verdict.content and other.destination in verdict.lanes)

        for verdict in by_id.values() if by_media else ():
            for mine in verdict.intents if verdict.row and verdict.row.file else ():
                others = (i for i in by_media[mine.media_sha256, mine.destination] if i.row_id != mine.row_id)
                first = next((other for other in others if is_ahead(other, mine)), None)
                if first and mine.destination in verdict.lanes and not mine.going_out:
                    verdict.lane_problems[mine.destination] = self._notes.same_file(self._called(first.row_id))

    def _called(self, row_id: str) -> str:
        number = self._known.numbers.get(row_id)
        return f"row {number}" if number else f"a row that has been removed ({row_id})"

    def _owner(self, twins: Sequence[RowFacts]) -> RowFacts | None:
        if (topic := self._known.topics.get(twins[0].id)) is None:
            return None
        rows = [row for row in twins if row.topic == topic.topic]
        rows = [row for row in rows if row.fingerprint == topic.fingerprint] or rows
        rows = [row for row in rows if row.word is not Word.UNUSED] or rows
        return rows[0] if len(rows) == 1 else None
