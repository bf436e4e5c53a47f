"""Whether a row is beyond doubt one topic, and which. Identity is never guessed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from core.model.columns import Column, Word
from core.model.failures import Invalid
from core.model.records import Intent, Topic
from core.model.states import OPEN_TOPICS
from sheets.notes import Notes
from sheets.rows import Row, Sheet
from sheets.text import plain_word

MAX_ROW_ID = 100
_NOTHING = ("", "n/a", "#n/a", "na", "no", "none", "tbd", "pending", "not yet")


@dataclass(frozen=True)
class Known:
    """What the ledger holds on the rows in focus and on every open topic."""

    topics: Mapping[str, Topic]
    intents: Sequence[Intent]
    fingerprints: Mapping[int, str]
    """Of the rows in focus, by their place."""
    taken: Mapping[str, str]
    """Topic ids by fingerprint."""


class Identities:
    def __init__(self, sheet: Sheet, focus: Sequence[Row], known: Known, notes: Notes) -> None:
        self._sheet, self._focus, self._known, self._notes = sheet, focus, known, notes
        self._first_with: dict[str, Row] = {}
        self._owners: dict[str, Row | None] = {}

    def owner(self, twins: Sequence[Row], topic: Topic | None) -> Row | None:
        """Which of the rows with one id is the topic that the ledger took, if that is certain."""
        if topic is None:
            return None
        if topic.row_id not in self._owners:
            rows = [row for row in twins if row.topic == topic.topic]
            rows = [row for row in rows if self._known.fingerprints[row.at] == topic.fingerprint] or rows
            rows = [row for row in rows if row.word is not Word.UNUSED] or rows
            self._owners[topic.row_id] = rows[0] if len(rows) == 1 else None
        return self._owners[topic.row_id]

    def require_fixed(self, row: Row) -> None:
        if self._sheet.details(row, Column.ROW_ID).computed:
            raise Invalid("The row_id cell is a formula, which changes when rows move. Clear it, or type a fixed id.")
        if self._sheet.details(row, Column.STATUS).computed:
            raise Invalid("The status cell is a formula, which sheetcast would overwrite. Clear it.")
        if len(row.id) > MAX_ROW_ID:
            raise Invalid(f"The row_id cell has over {MAX_ROW_ID} characters. Clear it.")

    def require_no_past(self, row: Row) -> None:
        """For a row of which nothing has been sent. A bare video id, or "uploaded 3 May", may mean that it is out."""
        text = self._sheet.text(row, Column.URL)
        if plain_word(text).strip("-–—?. ") not in _NOTHING and not self._sheet.details(row, Column.URL).computed:
            raise Invalid(self._notes.unclear_url(text))

    def require_unique(self, row: Row) -> None:
        """Of identical waiting rows, the first to be asked about goes ahead."""
        fingerprint = self._known.fingerprints[row.at]
        other = self._taken_in_sheet.get(fingerprint) or self._first_with.setdefault(fingerprint, row)
        taken = self._known.taken.get(fingerprint, row.id)
        if other.id != row.id:
            raise Invalid(self._notes.identical(f"the row with id {other.id}" if other.id else "a finished row"))
        if taken != row.id and taken in self._sheet.by_id:
            raise Invalid(self._notes.identical(f"the topic taken as {taken}"))
        if taken != row.id:
            raise Invalid(self._notes.lost_its_id(taken))

    def link_copied_from(self, row: Row) -> Row | None:
        """The published row that has this row's link under another topic."""
        original = self._used_by_link.get(self._sheet.links(row)[0])
        return original if original and original.topic != row.topic else None

    @cached_property
    def _used_by_link(self) -> dict[str, Row]:
        # Not those that are used only for their link: in an archive, several topics may share one video.
        sheet, by_link_alone = self._sheet, self._notes.has_link
        used = (
            row for row in sheet.rows if row.word is Word.USED and by_link_alone not in sheet.text(row, Column.NOTE)
        )
        return {link: row for row in used for link in sheet.links(row)}

    @cached_property
    def rowless(self) -> dict[str, str]:
        """The ids, by topic, of open topics that no row has."""
        open_topics = (topic for topic in self._known.topics.values() if topic.state in OPEN_TOPICS)
        return {topic.topic: topic.row_id for topic in open_topics if topic.row_id not in self._sheet.by_id}

    @cached_property
    def _taken_in_sheet(self) -> dict[str, Row]:
        """Used and claimed rows that could be the same as a waiting one: the ledger may never have seen them."""
        waiting = {row.topic for row in self._focus if row.word is Word.UNUSED}
        return {
            self._sheet.fingerprint(row): row
            for row in self._sheet.rows
            if row.topic in waiting and (row.word in (Word.USED, Word.CLAIMED) or self._sheet.links(row))
        }
