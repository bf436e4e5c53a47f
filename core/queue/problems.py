"""Why a row doesn't go ahead, as a code with facts. `core/wording/notes.py` has the sentence for each code."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from core.model.columns import Column, Status
from core.model.objection import Objection


class Code(Enum):
    """One reason. Unless a list below says otherwise, the row gets a note and a person is told."""

    # A cell can't be used.
    OBJECTION = auto()
    """A cell's reader or a lane objects, in words of its own."""
    OBJECTION_TO_LANE_CAPTION = auto()
    OBJECTION_TO_WRITTEN_WORDS = auto()
    """The words were made to fit other lanes than the row has now."""
    NO_LANE = auto()
    UNKNOWN_LANE = auto()
    SAME_DESTINATION = auto()
    DIFFERENT_VIDEOS = auto()
    FOLLOWER_NEEDS_A_TIME = auto()
    MAYBE_SAME_CHANNEL = auto()
    TIME_PASSED = auto()
    DAY_IS_FULL = auto()
    PRIVATE_AND_DATED = auto()
    UNCLEAR_URL = auto()
    FILLED_LANE_URL = auto()
    ID_IS_A_FORMULA = auto()
    ID_TOO_LONG = auto()
    STATUS_IS_A_FORMULA = auto()
    NO_FILE = auto()
    FILE_OUT_OF_REACH = auto()
    CANNOT_BE_RENDERED = auto()
    """The renderer objects, as to a script that it can't follow."""

    # It is not certain which topic the row is.
    REPEATED_ID = auto()
    ID_OF_A_WAITING_TOPIC = auto()
    ID_OF_A_RELEASED_TOPIC = auto()
    LOST_ITS_ID = auto()
    PARTLY_OUT = auto()
    SAME_AS_ANOTHER_ROW = auto()
    SAME_FILE = auto()
    TYPED_OVER = auto()
    BORROWED_LINK = auto()
    BORROWED_LINK_MARKED_USED = auto()

    # It looks like an accident in the sheet.
    SLIP = auto()
    """The row waits until it is put back or confirmed. All such rows are asked about in one message."""

    # The status asks for something that can't be done, or not yet.
    NOTHING_TO_KEEP = auto()
    REDO_WAITS = auto()
    ALREADY_OUT = auto()
    FOREIGN_CLAIM = auto()
    FOREIGN_FAILURE = auto()

    # The row waits for a render, an approval or another row.
    CHANGED_AFTER_RENDER = auto()
    NEEDS_RENDER = auto()
    AWAITS_CORRECTION = auto()
    RENDER_FAILED = auto()
    FAILED_FOR_GOOD = auto()
    NEEDS_APPROVAL = auto()
    APPROVAL_LAPSED = auto()
    EARLIER_PART = auto()

    # A follower waits for its leader, or goes without the video.
    WAITS_FOR_LEADER = auto()
    NOT_OUT_ON_LEADER = auto()
    NOT_PUBLIC_ON_LEADER = auto()

    # It has been sent to a lane, or was on its way.
    SET_BACK = auto()
    REFUSED = auto()
    DROPPED = auto()
    DROPPED_WHEN_OUT = auto()
    LANE_GONE = auto()

    # It is out.
    HAS_LINK = auto()
    LINK_REPLACED = auto()
    EDITED = auto()
    UPDATING = auto()
    NOT_ALL_UPDATED = auto()
    UPDATE_SENDS_IT = auto()
    VIDEO_NOT_KEPT = auto()
    UNKNOWN_LANE_ADDED = auto()
    NOT_OUT_YET = auto()
    NO_RECORD_TO_UPDATE = auto()
    NO_LANE_TO_UPDATE = auto()
    UPDATE_OF_ANOTHER_TOPIC = auto()
    UPDATE_OF_ANOTHER_LINK = auto()

    # An editor has stopped it.
    STOPPED_BY_STATUS = auto()
    MARKED_USED = auto()
    LANE_NOT_NAMED = auto()
    ROW_GONE = auto()
    ROW_AMBIGUOUS = auto()


WITHOUT_A_NOTE = frozenset(
    {Code.STOPPED_BY_STATUS, Code.MARKED_USED, Code.LANE_NOT_NAMED, Code.ROW_GONE, Code.ROW_AMBIGUOUS}
)
"""An editor wants it so, and needs no telling."""
ONLY_A_NOTE = frozenset(
    {
        Code.REDO_WAITS,
        Code.ALREADY_OUT,
        Code.FOREIGN_CLAIM,
        Code.FOREIGN_FAILURE,
        Code.NEEDS_RENDER,
        Code.RENDER_FAILED,
        Code.FAILED_FOR_GOOD,
        Code.NEEDS_APPROVAL,
        Code.APPROVAL_LAPSED,
        Code.EARLIER_PART,
        Code.WAITS_FOR_LEADER,
        Code.NOT_OUT_ON_LEADER,
        Code.NOT_PUBLIC_ON_LEADER,
        Code.SET_BACK,
        Code.REFUSED,
        Code.DROPPED,
        Code.DROPPED_WHEN_OUT,
        Code.HAS_LINK,
        Code.EDITED,
        Code.UPDATING,
        Code.NOT_ALL_UPDATED,
        Code.UPDATE_SENDS_IT,
        Code.VIDEO_NOT_KEPT,
        Code.UNKNOWN_LANE_ADDED,
        Code.NO_RECORD_TO_UPDATE,
        Code.NO_LANE_TO_UPDATE,
    }
)
"""These need nobody, or have an alert of their own."""


class OtherRow(NamedTuple):
    """The row that a problem refers to. One that has left the sheet has no number."""

    id: str = ""
    number: int | None = None
    topic: str = ""


@dataclass(frozen=True, slots=True)
class Problem:
    """A code, and those of these facts that its sentence needs."""

    code: Code
    cell: Column | None = None
    text: str = ""
    """What someone else said: an editor in a cell, a renderer, a platform, or whoever objects."""
    other: OtherRow | None = None
    lanes: Sequence[str] = ()
    cells: Sequence[Column | str] = ()
    """Our columns, and the headers of the editors' own."""
    were: Sequence[str] = ()
    """What each of those cells was last meant to say, where that is known."""
    status: Status | None = None
    numbers: Sequence[int] = ()
    has_render: bool = False

    @classmethod
    def from_objection(cls, objection: Objection) -> "Problem":
        return cls(Code.OBJECTION, objection.cell, objection.text)

    @property
    def is_noted(self) -> bool:
        return self.code not in WITHOUT_A_NOTE

    @property
    def needs_a_person(self) -> bool:
        return self.is_noted and self.code not in ONLY_A_NOTE
