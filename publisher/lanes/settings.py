"""The keys that every lane has, and all that the rest of the product asks of a lane without opening it."""

from abc import abstractmethod
from collections.abc import Collection, Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from pydantic import Field, field_validator

from core.adapters import AdapterContext
from core.model.columns import Column
from core.model.content import Content, Media
from core.model.lanes import LaneRules
from core.model.problem import Problem
from core.queue.timetable import ASAP, check_spacing
from core.settings import Duration, PositiveDuration, Section
from publisher.lanes.base import Post
from publisher.lanes.protocols import Lane

_SLOTS = '"asap" or a list such as ["09:00", "mon-fri 15:00"]'
_KINDS = {"video": "a video", "audio": "audio", "folder": "a folder"}


class GoogleSignIn(NamedTuple):
    file: Path
    scopes: tuple[str, ...]


class LaneSettings(Section):
    """Each kind adds its own keys, and says how it is opened."""

    staged: ClassVar[bool]
    """Whether `open` gives a `StagedLane`."""
    cells: ClassVar[Collection[Column]] = (Column.TITLE, Column.DESCRIPTION, Column.TAGS, Column.PRIVACY)
    """Those that go out with a video here."""

    slots: list[str] = Field(description=_SLOTS)
    catch_up: PositiveDuration = timedelta(hours=3)
    stage_ahead: Duration = timedelta(0)
    processing_timeout: Duration = timedelta(minutes=10)
    approval: bool = False
    max_per_day: int | None = Field(default=None, ge=1)
    buffer: int | None = Field(default=None, ge=1)

    @field_validator("slots", mode="before")
    @classmethod
    def _timetable(cls, value: object) -> object:
        slots = [value] if isinstance(value, str) else value
        if slots == [ASAP]:
            return []
        if not slots or not isinstance(slots, list) or not all(isinstance(slot, str) for slot in slots):
            raise ValueError(f"should be {_SLOTS}")
        check_spacing(slots)
        return slots

    @property
    @abstractmethod
    def destination(self) -> str: ...

    @abstractmethod
    def open(self, name: str, context: AdapterContext) -> Lane:
        """It calls nothing yet."""

    @abstractmethod
    def fit(self, content: Content, media: Media | None) -> Post | Problem:
        """Pure. The row in this lane's words, or why the platform would refuse it. Before the render, no media."""

    def secret_variables(self) -> Collection[str]:
        """Environment variables that are this lane's, and must reach no other program."""
        return ()

    def google_sign_in(self) -> GoogleSignIn | None:
        """What `login` writes for it."""
        return None

    @classmethod
    def stand_ins(cls, table: Mapping[str, Any]) -> Mapping[str, str]:
        """Values for the keys that `login` and `doctor` are there to find, where the lane's table lacks them."""
        return {}

    def rules(self, name: str) -> LaneRules:
        def check(content: Content, media: Media | None) -> Problem | None:
            return found if isinstance(found := self.fit(content, media), Problem) else None

        return LaneRules(
            name,
            self.destination,
            self.approval,
            self.catch_up,
            self.staged,
            check,
            self.cells,
            self.stage_ahead,
            self.max_per_day,
            self.buffer,
        )


def wrong_kind(media: Media | None, takes: Collection[str]) -> Problem | None:
    if media is None or media.kind in takes:
        return None
    taken = " or ".join(_KINDS[kind] for kind in takes)
    return Problem(None, f"This is {_KINDS[media.kind]}, and the lane takes {taken}. Change the file or the lane.")


def wrong_privacy(privacy: str, privacies: Collection[str]) -> Problem | None:
    if not privacy or privacy in privacies:
        return None
    can = " or ".join(privacies)
    return Problem(Column.PRIVACY, f"says {privacy[:40]}, and this lane can only publish as {can}. Change it.")
