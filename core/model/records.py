"""What the ledger remembers."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from core.model.content import Media, Render
from core.model.health import FILES, RENDERER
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
    """Lane names by destination."""
    made_from: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Topic:
    row_id: str
    topic: str
    file: str
    fingerprint: str
    lanes: Mapping[str, str]
    state: TopicState
    version: int
    shown_in_sheet: bool
    """The sheet has shown this state, so a different word there now is an editor's."""
    leased: bool
    pickups: int
    """Those that failed."""
    failed_at: datetime | None
    reason: str
    render: Render | None
    take: int
    """How many renders have been handed over."""
    approved: bool
    """Counts only where the sheet has no `approved` column."""
    claimed_at: datetime
    changed_at: datetime
    feedback: str = ""
    """The text given with the last redo."""
    redos: int = 0
    has_lapsed: bool = False
    """Its lease ran out without being given up, so its holder was killed or frozen."""

    @property
    def rendered_by(self) -> str:
        """Return the part, in the sense of `core.model.health`, that makes its video."""
        return FILES if self.file else RENDERER


@dataclass(frozen=True, slots=True)
class RenderStep:
    """One paid part of a render."""

    name: str
    input_hash: str
    unanswered: int = 0
    """Requests to start a remote job that may have been paid for, though no id came back."""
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
    """It holds a slot."""
    remote_id: str | None
    url: str
    steps: Mapping[str, str]
    """Finished steps after the upload, each with the input that it was done for."""
    sent: Mapping[str, Any]
    """The metadata as released, for the audit."""
    reason: str
    setbacks: int
    stalled_at: datetime | None
    not_before: datetime | None
    changed_at: datetime
    trouble: IntentTrouble | None = None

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
        """Something may be happening on the platform that we have yet to learn of."""
        return self.is_open and (self.going_out or self.state in (IntentState.EXECUTING, IntentState.UNCERTAIN))


@dataclass(frozen=True, slots=True)
class Event:
    """One line of a topic's history: our reading of what happened, and the raw reply behind it."""

    at: datetime
    lane: str
    reading: str
    raw: str


@dataclass(frozen=True, slots=True)
class Binding:
    """How a sheet and its ledger name each other. Each keeps a copy."""

    ledger: str
    sheet: str
    seed: str
    """Markers derive from it, so it outlives copies and rebuilds."""
    counter: int
    nonce: str
    """Tells apart two copies of a ledger that have reached the same count."""
    under_way: Sequence[str] = field(default_factory=list)
    """In the sheet's copy: markers of what may be on a platform, for a rebuild to doubt whatever their rows say."""
    pauses: Sequence[Any] = field(default_factory=list)
    """Those in force at this count, so that they outlive the ledger."""

    def marker(self, row_id: str) -> str:
        digest = hashlib.sha256(f"{self.seed}\n{row_id}".encode()).hexdigest()
        return (MARKER_PREFIX + digest)[:MARKER_LENGTH]
