"""The two kinds of lane, and the abilities that either may add. A lane never touches the ledger.

Every method classes its own failures, and all but `upload` and `post` are safe to repeat.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from core.clock import Clock
from core.model.columns import Column
from core.model.content import Progress
from core.model.failures import Invalid, Misconfigured
from core.model.posted import Cells, Counts
from core.model.rehearsal import Observation
from publisher.lanes.base import (
    Files,
    Finding,
    Item,
    Outcome,
    OwnTracks,
    Receipt,
    Ref,
    RemoteStatus,
    Stage,
    Trace,
    operation_key,
)

MOST_ATTEMPTS = 10


class Lane(ABC):
    """The calls that every destination answers."""

    @abstractmethod
    def check_account(self) -> str:
        """Say who is signed in. Raise `NeedsPerson` unless that is the account in the settings."""

    @abstractmethod
    def inspect(self, trace: Trace) -> Finding:
        """Find out what became of an attempt whose reply was lost."""

    @abstractmethod
    def look(self, ref: Ref) -> RemoteStatus:
        """Ask the platform for the present state of a video or post."""

    def diagnose(self) -> str:
        """Return the line that `doctor` prints. This may make more calls than a pass would, and changes nothing."""
        return self.check_account()

    def found_settings(self) -> Mapping[str, str]:
        """Return the missing settings that the account can supply, for `login` to write."""
        return {}

    def parse_id(self, text: str) -> str:
        """Return the id in what a person gave, which may be a link."""
        remote_id = text.strip()
        if link := re.match(r"(?:https?://|www\.)[^?#]*", remote_id):
            remote_id = link[0].rstrip("/").rpartition("/")[2]
        if not remote_id:
            raise Misconfigured("The id is empty.")
        return remote_id


class Editable(ABC):
    """A lane that can change a video after sending it."""

    editable: Collection[Column] = ()
    """The cells that it can still change once the video is out."""

    @abstractmethod
    def edit(self, ref: Ref, item: Item, was: Cells, files: Files, tracks: OwnTracks) -> None:
        """Apply the cells in `was`, which has what they said before. Leave everything else as the platform has it."""

    def check_subtitles(self, ref: Ref) -> None:  # noqa: B027
        """Raise `Invalid` if the platform accepted the subtitles and has failed them since."""


class Removable(Editable):
    """A lane that can't hide a post, so that a take-down deletes it.

    `editable` has the privacy only where the settings allow deleting.
    """

    @abstractmethod
    def take_down(self, ref: Ref) -> None:
        """Delete the post for good."""

    def edit(self, ref: Ref, item: Item, was: Cells, files: Files, tracks: OwnTracks) -> None:
        if was.get(Column.PRIVACY) == "private":
            raise Invalid("The post was deleted, and can't be brought back. To post it again, add it as a new row.")


class StagedLane(Lane, Editable):
    """A lane whose upload is not public. It is edited until its slot, and published by a call that can be repeated."""

    @abstractmethod
    def open_upload(self, item: Item, file: Path) -> str:
        """Return a handle for a new upload. The handle is committed before anything is sent."""

    @abstractmethod
    def upload(self, handle: str, file: Path, seal: Callable[[], None], progress: Progress, *, resume: bool) -> Receipt:
        """Send the file, and call `seal` just before the step that completes it.

        Raise `Unknown` if it may have arrived. Any other failure promises that it did not.
        """

    @abstractmethod
    def publish(self, ref: Ref, item: Item, may_go: Callable[[], None]) -> RemoteStatus:
        """Make a `READY` video public and read it back. Call `may_go` first, which raises if it must not go."""


class DirectLane(Lane):
    """A lane on which one call makes a post public, and a second call would make a second post.

    The slot is taken before that call. A review by the platform may follow it.
    """

    has_review = True
    """Whether posts are reviewed. A review can take days, and its refusal can be overturned."""

    def __init__(self, clock: Clock, timeout: timedelta) -> None:
        self.clock = clock
        self.timeout = timeout
        """The longest time for which a post can be on its way."""

    def converted(self, file: Path, scratch: Callable[[], Path]) -> Path:
        """Return the file in the form that the platform takes. A copy goes in the folder that `scratch` gives."""
        return file

    @abstractmethod
    def draft(self, item: Item, file: Path, progress: Progress) -> str:
        """Do all that publishes nothing, and return a handle. The handle is committed before the post."""

    def look_at_draft(self, handle: str) -> RemoteStatus:
        """Return a draft's state. A `PROCESSING` draft is kept for later, and a `MISSING` one is made again."""
        return RemoteStatus(handle, Stage.READY)

    @abstractmethod
    def post(self, item: Item, file: Path, handle: str, time_left: timedelta) -> Receipt:
        """Make the call that publishes, once, and end it within `time_left`.

        Raise `Unknown` if it may have arrived. Any other failure promises that it did not.
        """

    @abstractmethod
    def find_post(self, trace: Trace) -> Finding:
        """Ask the platform about a post whose reply was lost. `inspect` decides whether a "no" counts yet."""

    def inspect(self, trace: Trace) -> Finding:
        if trace.sealed_at is None:
            return Finding(Outcome.NEVER_ARRIVED, "It was never sent.")
        # Read before asking: the proof counts only if it was given after the post's time was up.
        too_soon = self.clock.now() <= trace.sealed_at + self.timeout
        finding = self.find_post(trace)
        if finding.outcome is not Outcome.NEVER_ARRIVED:
            return finding
        if not trace.handle:
            why = "sheetcast's records of it were lost"
        elif too_soon:
            why = "it may still be on its way"
        else:
            return finding
        return replace(finding, outcome=Outcome.UNKNOWN, reading=f"The platform doesn't have it, but {why}.")


class Searchable(ABC):
    """A lane on which `rebuild` can find what a lost ledger sent."""

    @abstractmethod
    def find(self, markers: Collection[str], sought: Collection[str]) -> list[RemoteStatus]:
        """Return what the platform holds under these markers, oldest first.

        A lane that pays a call for each marker need only look for those in `sought`.
        """


def last_attempt(marker: str, look: Callable[[str], RemoteStatus], most_unsent: int = 3) -> RemoteStatus | None:
    """Find a topic's latest attempt on a platform that is asked by key.

    An attempt that was refused may have had a successor. So may one that was set aside unsent, of which the platform
    knows nothing, so the search goes on past `most_unsent` unknown keys in a row.
    """
    latest = None
    for attempt in range(1, MOST_ATTEMPTS + 1):
        latest_known = latest.attempt if latest else 0
        if attempt > latest_known + most_unsent:
            break
        status = look(operation_key(marker, attempt))
        if status.stage is Stage.MISSING:
            continue
        latest = replace(status, marker=marker, attempt=attempt)
        if status.stage not in (Stage.REJECTED, Stage.DOUBTFUL):
            break
    return latest


class Auditable(ABC):
    """A lane whose whole account `audit` can list and tidy."""

    @abstractmethod
    def everything(self, also: Sequence[str] = ()) -> list[RemoteStatus]:
        """Return all that the account holds, oldest first. A listing can miss videos, so `also` are asked for by id."""

    @abstractmethod
    def hide(self, remote_id: str) -> None:
        """Make a video private."""

    @abstractmethod
    def retitle(self, remote_id: str, title: str) -> None:
        """Give a video this title, cut to the platform's limit."""


class Countable(ABC):
    """A lane that reports views, likes and comments."""

    @abstractmethod
    def counts(self, refs: Sequence[Ref]) -> Mapping[str, Counts]:
        """Return the counts of up to 50 videos, by id. Leave out any that the platform doesn't show."""


class Rehearsable(ABC):
    """A lane that `doctor --live` can try on the real platform."""

    rehearsal_plan: str
    """A description of what `rehearse` does and leaves behind, which follows the words "It will"."""

    @abstractmethod
    def rehearse(self) -> Iterator[Observation]:
        """Try what the lane assumes of the real platform, making nothing public."""
