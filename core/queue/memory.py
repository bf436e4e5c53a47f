"""The rows that have changed, against what is remembered of them: one editor's decision, or an accident to many?"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from core.model.columns import Status
from core.model.memory import Doubt, Remembered
from core.model.states import TopicState
from core.queue.typos import is_same_topic

MANY_BLANKED = 5
_MOST_COMPARED = 50_000
_LASTING = (Doubt.MOVED, Doubt.RESTORED, Doubt.FILLED_DOWN)
_ON_PURPOSE = (Status.REDO, Status.KEEP, Status.UPDATE)


class Sighting(NamedTuple):
    """A row that is new, or not as it was last seen."""

    row_id: str
    topic: str
    word: Status
    fingerprint: str
    checksum: int
    blank: bool = False
    """Its status cell is empty."""
    borrowed_link: bool = False
    """Its `url` has another topic's link."""
    linked: bool = False
    """Its `url` has a post's link."""
    recomputed: bool = False
    """Its fingerprint takes in a formula, and so may change with nobody typing."""
    approved: bool = False


class ColumnChanges(NamedTuple):
    lost: Sequence[str] = ()
    """They kept rows back, or sent them elsewhere, and are no longer found."""
    gained: bool = False
    """One that could do so has come."""
    differ: bool = False
    """The editors' columns are not those of last time, so no row's fingerprint need be as it was."""


@dataclass(frozen=True)
class Changes:
    """How the sheet differs from the last time that it was seen."""

    sightings: Sequence[Sighting]
    before: Mapping[str, Remembered]
    """What is remembered under the ids of the sightings."""
    gone: Sequence[Remembered]
    claimed: Mapping[str, tuple[str, TopicState]]
    """The ledger's topic and state for those of all these ids that it has claimed."""
    restored: bool | None = False
    """The sheet's counter has gone backwards. None for a file, whose old copies bring no counter with them."""
    back: Sequence[Remembered] = ()
    """Rows that left the sheet earlier, and said what one of the sightings says."""
    columns: ColumnChanges = field(default_factory=ColumnChanges)
    unapproved: Collection[str] = ()
    """Ids of the topics that were waiting for approval."""

    @property
    def goes_without_columns(self) -> bool:
        """An editor has said so of one row, so rows that are added from now on are not asked about."""
        asked = (self.before.get(row.row_id) for row in self.sightings if row.word in _ON_PURPOSE)
        return any(past and past.doubt is Doubt.COLUMN_LOST for past in asked)


def marked_used(changes: Changes) -> list[str]:
    """The topics of waiting rows that now read used and have no link, if they are too many to be one decision."""
    topics = [
        row.topic
        for row in changes.sightings
        if row.word is Status.USED and not row.linked and (past := changes.before.get(row.row_id))
        if past.word in (Status.UNUSED, Status.CLAIMED) and not past.used
        if changes.claimed.get(row.row_id, ("", None))[1] is not TopicState.DONE
    ]
    return topics if len(topics) >= MANY_BLANKED else []


def remember(changes: Changes, settles_at: datetime) -> list[Remembered]:
    """What to remember of each sighting, with any doubt that it raises."""
    comparison = _Comparison(changes, settles_at)
    return [comparison.remembered(sighting) for sighting in changes.sightings]


class _Comparison:
    def __init__(self, changes: Changes, settles_at: datetime) -> None:
        self._changes, self._settles_at = changes, settles_at
        self._own = {row.row_id: own for row in changes.sightings if (own := self._under_its_id(row))}
        gone = [self._as_the_ledger_has_it(old) for old in changes.gone]
        # Topics part from their ids when rows are renumbered, half sorted, or cleared of our cells.
        parted = (own for row in changes.sightings if (own := self._own.get(row.row_id)) and own.topic != row.topic)
        self._parted = {old.topic: old for old in parted if old.topic}
        self._gone = {old.fingerprint: old for old in gone}
        self._back = {old.fingerprint: old for old in changes.back}
        # One topic may recur in a new row. Many at once are the old rows, under other columns.
        again = {row.topic for row in changes.sightings if row.blank and row.row_id not in self._own}
        renamed = {old.topic: old for old in gone if old.topic in again}
        self._parted |= renamed if changes.columns.differ and len(renamed) >= MANY_BLANKED else {}
        self._lost_topics = {old.topic for old in gone if old.used or self._is_ours(old)}
        blanked = [past for row in changes.sightings if row.blank and (past := self._past(row))]
        words = [past.word for past in blanked if past.word is not Status.UNUSED]
        typed = (self._own.get(row.row_id) for row in changes.sightings if row.word is Status.UNUSED and not row.blank)
        self._filled_down = sum(bool(own and own.word is Status.USED) for own in typed) >= 2
        # Nobody clears a finished row along with others on purpose.
        self._many_blanked = len(words) >= (2 if Status.USED in words else MANY_BLANKED)

    def remembered(self, row: Sighting) -> Remembered:
        past = self._past(row)
        new = Remembered(row.row_id, row.topic, row.word, row.fingerprint, row.checksum, self._settles_at)
        if past:
            stands = past.fingerprint == row.fingerprint or (row.recomputed and past.topic == row.topic)
            settles_at = past.settles_at if stands else new.settles_at
            new = replace(new, settles_at=settles_at, confirmed=past.confirmed, kept=past.kept)
        if row.word is Status.USED:
            return self._used(row, past, replace(new, confirmed=""))
        if row.word in _ON_PURPOSE:
            return self._answered(row, past, new)
        if past and self._was_used(row, past):
            return self._set_back(row, past, new)
        doubt = None if row.word is Status.HOLD else self._doubt(row, past)
        return replace(new, doubt=doubt or self._lost_column(past))

    @staticmethod
    def _answered(row: Sighting, past: Remembered | None, new: Remembered) -> Remembered:
        # On a finished row, keep says that it is still the same video, however it is worded now.
        remarked = past and past.word is Status.USED and past.doubt
        finished = past and past.used and (row.word is Status.UPDATE or past.word in (Status.KEEP, Status.UPDATE))
        if past and past.used and row.word is Status.UPDATE and not is_same_topic(past.topic, row.topic):
            new = replace(new, topic=past.topic)
        return replace(new, used=row.word is not Status.REDO and bool(remarked or finished), confirmed=row.fingerprint)

    @staticmethod
    def _set_back(row: Sighting, past: Remembered, new: Remembered) -> Remembered:
        # One that still says claimed has only just gone out, and is about to be marked.
        harmless = row.word is Status.HOLD or (row.word is past.word is Status.CLAIMED and not past.doubt)
        topic = past.topic if is_same_topic(past.topic, row.topic) else row.topic
        return replace(new, topic=topic, used=True, doubt=None if harmless else Doubt.WAS_USED)

    def _lost_column(self, past: Remembered | None) -> Doubt | None:
        changes = self._changes
        still_lost = past and past.doubt is Doubt.COLUMN_LOST and not changes.columns.gained
        return Doubt.COLUMN_LOST if changes.columns.lost or still_lost else None

    def _used(self, row: Sighting, past: Remembered | None, new: Remembered) -> Remembered:
        own = self._own.get(row.row_id, past)
        if past and past.used and past.topic == row.topic:
            return replace(new, used=True)
        if own and own.used and (past is not own or not is_same_topic(own.topic, row.topic)):
            return replace(new, topic=own.topic, used=True, doubt=Doubt.TYPED_OVER)
        if row.borrowed_link and not (past and past.used):
            return replace(new, doubt=Doubt.BORROWED_LINK)
        return replace(new, used=True)

    def _was_used(self, row: Sighting, past: Remembered) -> bool:
        # One row that is made anew on purpose is judged by what it says, as any new row is.
        same_row = row.row_id in self._own or self._many_blanked or past.doubt is Doubt.WAS_USED
        cleared_with_others = row.blank and self._many_blanked and past is self._own.get(row.row_id)
        return past.used and (cleared_with_others or (same_row and is_same_topic(past.topic, row.topic)))

    def _doubt(self, row: Sighting, past: Remembered | None) -> Doubt | None:
        own, restored = self._own.get(row.row_id), self._changes.restored
        typed_over = past and past is own and (past.doubt is Doubt.BORROWED_LINK or (past.used and past.in_sheet))
        if row.borrowed_link or (row.linked and typed_over):
            return Doubt.BORROWED_LINK
        absent = past is None or not past.in_sheet
        # It may be an early wording of a topic that has gone out since, or one that was deleted on purpose.
        if absent and (restored or (restored is None and self._was_lost(row.topic))):
            return Doubt.RESTORED
        if restored and row.approved and row.row_id in self._changes.unapproved:  # The tick is from an earlier take.
            return Doubt.RESTORED
        if past is None or (absent and past.topic != row.topic):
            return None
        is_edited = past.fingerprint != row.fingerprint and not row.recomputed
        has_moved = own is not None and past is not own
        # Where an undo puts it back under the id that it was claimed with, that row's word is its own again.
        if has_moved and row.word is Status.CLAIMED and self._changes.claimed.get(row.row_id, [""])[0] == row.topic:
            return None
        if past.doubt in _LASTING or (past.doubt is Doubt.BLANKED and row.blank):
            return past.doubt
        kept_back = past.word is Status.HOLD or (
            past.word is Status.CLAIMED and past.row_id not in self._changes.claimed
        )
        is_freed = kept_back and row.word is not past.word
        if restored and (is_freed or is_edited):
            return Doubt.RESTORED
        if is_freed and row.blank and self._many_blanked:
            return Doubt.BLANKED
        if has_moved and (is_freed or is_edited or row.approved):
            return Doubt.MOVED
        return Doubt.FILLED_DOWN if is_freed and self._filled_down else None

    def _was_lost(self, topic: str) -> bool:
        """Whether a row that has just gone had this topic, or had it with a typo."""
        few = len(self._lost_topics) * len(self._changes.sightings) <= _MOST_COMPARED
        return topic in self._lost_topics or (few and any(is_same_topic(lost, topic) for lost in self._lost_topics))

    def _past(self, row: Sighting) -> Remembered | None:
        """What was last seen of this topic, which need not be what was seen under its id."""
        own = self._own.get(row.row_id)
        if own and own.topic == row.topic:
            return own
        moved = self._gone.get(row.fingerprint) or self._parted.get(row.topic)
        return moved or own or self._back.get(row.fingerprint)

    def _under_its_id(self, row: Sighting) -> Remembered | None:
        old = self._changes.before.get(row.row_id)
        if old is None and self._changes.claimed.get(row.row_id, ("", None))[1] is TopicState.DONE:
            old = Remembered(row.row_id, "", Status.USED, "", 0, self._settles_at)
        return old and self._as_the_ledger_has_it(old)

    def _as_the_ledger_has_it(self, old: Remembered) -> Remembered:
        """An editor can change a row between our writing `used` and our next sight of it."""
        topic, state = self._changes.claimed.get(old.row_id, ("", None))
        return replace(old, topic=topic, used=True) if state is TopicState.DONE and not old.used else old

    def _is_ours(self, old: Remembered) -> bool:
        return self._changes.claimed.get(old.row_id, ("", TopicState.WAITING))[1] is not TopicState.WAITING
