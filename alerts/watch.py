"""The weekly watch: what has been quietly waiting for a person. Pure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from core.model.alert import Alert, Kind
from core.model.states import IntentState

_UNVERIFIED = (IntentState.SUBMITTED, IntentState.RELEASING)


@dataclass(frozen=True)
class Claimed:
    """A row that says claimed and has no render."""

    row_id: str
    topic: str
    since: datetime
    """For a claim set by hand or by another tool, when we first saw it."""


@dataclass(frozen=True)
class Underway:
    """A render on its way to one lane."""

    row_id: str
    topic: str
    lane: str
    state: IntentState
    held: str
    """Why the sheet doesn't let it go out."""


def findings(
    claims: Sequence[Claimed],
    underway: Sequence[Underway],
    audits: Mapping[str, Sequence[str]],
    *,
    stuck_after: timedelta,
    now: datetime,
) -> list[Alert]:
    """The report, then an alert for each stuck claim, which carries the button that releases it."""
    stuck = [claim for claim in claims if now - claim.since >= stuck_after]

    def named(item: Underway) -> str:
        return f"{item.topic[:80]} ({item.row_id}) on {item.lane}"

    sections = {
        "Claimed with no render (type unused to release)": [
            f"{claim.topic[:80]} ({claim.row_id}), for {(now - claim.since).days} days" for claim in stuck
        ],
        "Uncertain (see `sheetcast status ROW_ID`)": [named(i) for i in underway if i.state is IntentState.UNCERTAIN],
        "Uploaded but not verified": [named(item) for item in underway if item.state in _UNVERIFIED],
        "Rendered but can't go out": [f"{named(item)}: {item.held[:120]}" for item in underway if item.held],
        **audits,
    }
    report = Alert(Kind.WEEKLY, {"sections": {title: list(lines) for title, lines in sections.items() if lines}})
    return [report, *map(_stuck, stuck)]


def _stuck(claim: Claimed) -> Alert:
    return Alert(Kind.STUCK_CLAIM, {"topic": claim.topic[:200], "since": claim.since.isoformat()}, claim.row_id)
