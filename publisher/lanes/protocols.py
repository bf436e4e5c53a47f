"""The two kinds of lane, and what either may offer besides. A lane never touches the ledger.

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
from publisher.lanes.base import Files, Finding, Item, Outcome, Receipt, Ref, RemoteStatus, Stage, Trace, operation_key

MOST_ATTEMPTS = 10


class Lane(ABC):
    @abstractmethod
    def check_account(self) -> str:
        """Raises `NeedsPerson` unless it is signed in as the configured account. Returns who that is."""

    @abstractmethod
    def inspect(self, trace: Trace) -> Finding:
        """What became of an attempt whose reply was lost."""

    @abstractmethod
    def look(self, ref: Ref) -> RemoteStatus: ...

    def diagnose(self) -> str:
        """The line for `doctor`. It may make more calls than a pass would, and changes nothing."""
        return self.check_account()

    def found_settings(self) -> Mapping[str, str]:
        """The settings that are still to be filled in from the account, for `login` to write."""
        return {}

    def parse_id(self, text: str) -> str:
        """The id in something that a person gave, which may be a URL."""
        link = re.match(r"(?:https?://|www\.)[^?#]*", text.strip())
        if not (remote_id := link[0].rstrip("/").rpartition("/")[2] if link else text.strip()):
            raise Misconfigured("The id is empty.")
        return remote_id


class Editable(ABC):
    editable: Collection[Column] = ()
    """The cells that it can still change once the video is out."""

    @abstractmethod
    def edit(self, ref: Ref, item: Item, was: Cells, files: Files) -> None:
        """Apply the cells in `was`, which has what they said before. Leave everything else as the platform has it."""

    def check_subtitles(self, ref: Ref) -> None:  # noqa: B027
        """Raises `Invalid` if they were accepted, and have failed since."""


class Removable(Editable):
    """It can't hide what is out, so a take-down deletes it. `editable` has the privacy only where that is allowed."""

    @abstractmethod
    def take_down(self, ref: Ref) -> None: ...

    def edit(self, ref: Ref, item: Item, was: Cells, files: Files) -> None:
        if was.get(Column.PRIVACY) == "private":
            raise Invalid("The post was deleted, and can't be brought back. To post it again, add it as a new row.")


class StagedLane(Lane, Editable):
    """The upload is not public. It is edited until its slot, and then published by a call that is safe to repeat."""

    @abstractmethod
    def open_upload(self, item: Item, file: Path) -> str:
        """Returns a handle, which is committed before anything is sent."""

    @abstractmethod
    def upload(self, handle: str, file: Path, seal: Callable[[], None], progress: Progress, *, resume: bool) -> Receipt:
        """Call `seal` just before the step that completes it.

        Raises `Unknown` if it may have arrived. Any other failure vouches that it did not.
        """

    @abstractmethod
    def publish(self, ref: Ref, item: Item, may_go: Callable[[], None]) -> RemoteStatus:
        """If it is `READY`: call `may_go`, which may raise, then make it public and read it back."""


class DirectLane(Lane):
    """One call makes it public, and a second would do so again. The slot is taken before it; a review may follow."""

    has_review = True
    """A review can take days, and its refusal can be overturned. Without one a post ends in minutes, and for good."""

    def __init__(self, clock: Clock, timeout: timedelta) -> None:
        """`timeout` is the longest that a post can be on its way."""
        self.clock, self.timeout = clock, timeout

    def converted(self, file: Path, scratch: Callable[[], Path]) -> Path:
        """The file as the platform takes it. A copy goes in `scratch()`."""
        return file

    @abstractmethod
    def draft(self, item: Item, file: Path, progress: Progress) -> str:
        """Do all that publishes nothing. Returns a handle, which is committed before the post."""

    def look_at_draft(self, handle: str) -> RemoteStatus:
        """One that is `PROCESSING` is kept for later, and one that is `MISSING` is made again."""
        return RemoteStatus(handle, Stage.READY)

    @abstractmethod
    def post(self, item: Item, file: Path, handle: str, time_left: timedelta) -> Receipt:
        """Make the call once. Raises `Unknown` if it may have arrived; any other failure vouches that it did not."""

    @abstractmethod
    def find_post(self, trace: Trace) -> Finding:
        """What the platform knows of a post whose reply was lost. `inspect` decides whether a "no" counts yet."""

    def inspect(self, trace: Trace) -> Finding:
        if trace.sealed_at is None:
            return Finding(Outcome.NEVER_ARRIVED, "It was never sent.")
        # Read before asking: the proof counts only if it was given after the post's time was up.
        too_soon = self.clock.now() <= trace.sealed_at + self.timeout
        finding = self.find_post(trace)
        if finding.outcome is not Outcome.NEVER_ARRIVED or (trace.handle and not too_soon):
            return finding
        why = "it may still be on its way" if trace.handle else "sheetcast's records of it were lost"
        return replace(finding, outcome=Outcome.UNKNOWN, reading=f"The platform doesn't have it, but {why}.")


class Searchable(ABC):
    @abstractmethod
    def find(self, markers: Collection[str], sought: Collection[str]) -> list[RemoteStatus]:
        """What is on the platform under these markers, oldest first. Where each costs a call, `sought` will do."""


def last_attempt(marker: str, look: Callable[[str], RemoteStatus], most_unsent: int = 3) -> RemoteStatus | None:
    """For a platform that is asked by key. An attempt that was refused, or set aside unsent, may have had another."""
    last = None
    for attempt in range(1, MOST_ATTEMPTS + 1):
        if attempt > (last.attempt if last else 0) + most_unsent:
            break
        if (status := look(operation_key(marker, attempt))).stage is not Stage.MISSING:
            last = replace(status, marker=marker, attempt=attempt)
        if status.stage not in (Stage.MISSING, Stage.REJECTED, Stage.DOUBTFUL):
            break
    return last


class Auditable(ABC):
    @abstractmethod
    def everything(self, also: Sequence[str] = ()) -> list[RemoteStatus]:
        """All that the account holds, oldest first. A listing can miss things, so `also` are asked for by id."""

    @abstractmethod
    def hide(self, remote_id: str) -> None: ...

    @abstractmethod
    def retitle(self, remote_id: str, title: str) -> None:
        """The title is cut to fit."""


class Countable(ABC):
    @abstractmethod
    def counts(self, refs: Sequence[Ref]) -> Mapping[str, Counts]:
        """By id, for 50 at most. One that the platform doesn't show is left out."""


class Rehearsable(ABC):
    rehearsal_plan: str
    """What `rehearse` does and leaves behind, to follow "It will"."""

    @abstractmethod
    def rehearse(self) -> Iterator[Observation]:
        """For `doctor --live`: try what the lane assumes of the real platform, making nothing public."""
