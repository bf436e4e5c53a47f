"""What the ledger remembers."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from core.model.content import Media, Render
from core.model.states import OPEN_INTENTS, IntentState, IntentTrouble, TopicState

MARKER_PREFIX = "sc-"
MARKER_LENGTH = len(MARKER_PREFIX) + 12
STALL = timedelta(hours=1)
"""An item in trouble for this long stops holding up its lane, and a person is told."""
# A relay that stays broken proves each doubt false and causes the next at once. That is one problem, told once.
_BETWEEN_TWO_DOUBTS = timedelta(minutes=10)


@dataclass(frozen=True, slots=True)
class Claim:
    """A row as it stood when it was taken."""

    row_id: str
    topic: str
    file: str
    fingerprint: str
    """A hash of all the editors' cells."""
    lanes: Mapping[str, str]
    """The names of its lanes, by destination."""
    made_from: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class BackCatalogue:
    """What is kept of a topic that had gone out, and has been reopened for lanes that an editor added to its row."""

    destinations: Sequence[str]
    """Where it is to go now. No other lane gets it, whatever the settings say."""
    asked_at: datetime
    first_destinations: Sequence[str]
    """Where its row was bound for the first time. One with no intent may have had it some other way."""
    first_file: str
    first_render: Render | None
    """The render that went out, whose words still fill the blank cells if the video has to be fetched."""


@dataclass(frozen=True, slots=True)
class Topic:
    """The ledger's record of a row that has been claimed."""

    row_id: str
    topic: str
    file: str
    fingerprint: str
    lanes: Mapping[str, str]
    state: TopicState
    version: int
    shown_in_sheet: bool
    """Whether the sheet has shown this state, so that a different status there is an editor's."""
    leased: bool
    pickups: int
    """How many times it has been claimed and has failed to render."""
    failed_at: datetime | None
    reason: str
    render: Render | None
    take: int
    """How many renders have been handed over."""
    approved: bool
    """Whether this take is approved, where the sheet has no `approved` column to say so."""
    claimed_at: datetime
    changed_at: datetime
    feedback: str = ""
    """The text given with the last redo."""
    next_feedback: str = ""
    """The text given with a redo that has been asked for, and not yet made."""
    redos: int = 0
    has_lapsed: bool = False
    """Whether its lease ran out without being given up, which means that its holder was killed or frozen."""
    back_catalogue: BackCatalogue | None = None

    @property
    def awaits_correction(self) -> bool:
        """Whether its last render did not fail, but stopped for the `reason` that an editor must correct the row."""
        return self.state is TopicState.WAITING and bool(self.reason) and self.failed_at is None


SCRIPT_STEP = "script"
"""The name of the step in which a writer writes a script."""


@dataclass(frozen=True, slots=True)
class RenderStep:
    """One paid part of a render."""

    name: str
    input_hash: str
    unanswered: int = 0
    """The number of requests to start a remote job that may have been paid for, though no id came back."""
    remote_job: str | None = None
    done: bool = False
    data: Any = None
    file: Media | None = None


@dataclass(frozen=True, slots=True)
class Intent:
    """One topic's way to one destination."""

    id: int
    row_id: str
    destination: str
    lane: str
    attempt: int
    state: IntentState
    leased: bool
    media_sha256: str | None
    handle: str | None
    """The upload session or draft. It may grant access, so it is never shown."""
    sealed_at: datetime | None
    """When the step that can't be taken back was about to go."""
    going_out: bool
    """Whether it holds a slot."""
    remote_id: str | None
    url: str
    cells_sent: Mapping[str, str]
    """The cells that the platform has been given, by column, as they read at the time."""
    metadata_seen: Mapping[str, Any]
    """The title and the like as the platform gave them at the release or the last update, for the audit."""
    reason: str
    setbacks: int
    stalled_at: datetime | None
    not_before: datetime | None
    changed_at: datetime
    trouble: IntentTrouble | None = None
    cells_changing: Mapping[str, str] = field(default_factory=dict)
    """The cells whose last change may not have arrived, each with the old and the new items on lines of their own."""
    declarations: Mapping[str, Any] = field(default_factory=dict)
    """The category, language and the like that were sent, with the lane's settings where a cell was blank."""
    draft_digest: str = ""
    """A hash of the words and media from which the draft under `handle` was made."""
    deleted_on_purpose: bool = False
    """Whether a person has said that the video is meant to be gone, so that the audit passes over it."""

    def is_in_doubt(self, now: datetime) -> bool:
        """Say whether a person has an open doubt about it to settle."""
        is_disproved = self.state is IntentState.PENDING and now - self.changed_at >= _BETWEEN_TWO_DOUBTS
        return self.trouble is IntentTrouble.UNCERTAIN and not is_disproved

    def has_stalled(self, now: datetime) -> bool:
        return self.stalled_at is not None and now - self.stalled_at >= STALL

    @property
    def is_open(self) -> bool:
        return self.state in OPEN_INTENTS

    @property
    def in_flight(self) -> bool:
        """Say whether something may be happening on the platform that we have yet to learn of."""
        return self.is_open and (self.going_out or self.state in (IntentState.EXECUTING, IntentState.UNCERTAIN))


@dataclass(frozen=True, slots=True)
class Event:
    """One line of a topic's history: what happened in a sentence, and the raw reply behind it."""

    at: datetime
    lane: str
    summary: str
    raw: str


@dataclass(frozen=True, slots=True)
class Binding:
    """How a sheet and its ledger name each other. Each keeps a copy."""

    ledger: str
    sheet: str
    seed: str
    """The text from which markers are derived. It outlives copies and rebuilds."""
    counter: int
    nonce: str
    """A random text that tells apart two copies of a ledger that have reached the same count."""
    under_way: Sequence[str] = field(default_factory=list)
    """The markers of what may be on a platform, which a rebuild doubts. Only the sheet's copy has them."""
    pauses: Sequence[Any] = field(default_factory=list)
    """The pauses in force at this count, so that they outlive the ledger."""

    def marker(self, row_id: str) -> str:
        """Return the tag by which a row's video is known on a platform."""
        digest = hashlib.sha256(f"{self.seed}\n{row_id}".encode()).hexdigest()
        return (MARKER_PREFIX + digest)[:MARKER_LENGTH]
