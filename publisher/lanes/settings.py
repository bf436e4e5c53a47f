"""The settings that every lane has, and all that the rest of sheetcast asks of a lane without opening it."""

from abc import abstractmethod
from collections.abc import Collection, Mapping
from datetime import timedelta
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from pydantic import Field, field_validator, model_validator

from core.adapters import AdapterContext
from core.model.columns import Column
from core.model.content import Content, Media
from core.model.lanes import AUDIENCES, LaneRules
from core.model.objection import Objection
from core.model.posted import Cells
from core.queue.timetable import ASAP, check_spacing
from core.settings import Duration, PositiveDuration, Section
from publisher.lanes.base import Post
from publisher.lanes.protocols import Lane

_SLOTS = '"asap" or a list such as ["09:00", "mon-fri 15:00"]'
_KINDS = {"video": "a video", "audio": "audio", "folder": "a folder"}


class GoogleSignIn(NamedTuple):
    """The file that holds a lane's sign-in to Google, and the permissions that it must have."""

    file: Path
    scopes: tuple[str, ...]


class LaneSettings(Section):
    """A table under `[lanes]`. Each kind of lane adds its own keys, and says how it is opened."""

    staged: ClassVar[bool]
    """Whether `open` gives a `StagedLane`."""

    slots: list[str] | None = Field(description=_SLOTS)
    """Empty for "asap", and None for a follower that has none."""
    follows: str = ""
    creator: dict[str, Any] | None = None
    """What it lays over `[creator]`. The two are checked together, when the whole file is read."""
    catch_up: PositiveDuration = timedelta(hours=3)
    stage_ahead: Duration = timedelta(0)
    processing_timeout: Duration = timedelta(minutes=10)
    approval: bool = False
    max_per_day: int | None = Field(default=None, ge=1)
    buffer: int | None = Field(default=None, ge=1)

    @model_validator(mode="before")
    @classmethod
    def _let_a_follower_leave_out_its_slots(cls, table: Any) -> Any:
        return {"slots": None} | table if isinstance(table, dict) and table.get("follows") else table

    @field_validator("slots", mode="before")
    @classmethod
    def _check_slots(cls, value: object) -> object:
        slots = [value] if isinstance(value, str) else value
        if slots is None:
            return None
        if slots == [ASAP]:
            return []
        if not slots or not isinstance(slots, list) or not all(isinstance(slot, str) for slot in slots):
            raise ValueError(f"should be {_SLOTS}")
        check_spacing(slots)
        return slots

    @property
    @abstractmethod
    def destination(self) -> str:
        """The name of the account that this lane posts to. The ledger keeps it, so its form must never change."""

    @property
    def cells(self) -> Collection[Column]:
        """The cells that go out with a video on this lane."""
        return (Column.TITLE, Column.DESCRIPTION, Column.TAGS, Column.PRIVACY)

    @property
    def youtube_channel(self) -> str | None:
        """The id of the lane's YouTube channel, a blank if that isn't stated, or None if the lane goes elsewhere."""
        return None

    @abstractmethod
    def open(self, name: str, context: AdapterContext) -> Lane:
        """Make the lane, without calling its platform."""

    @abstractmethod
    def fit(self, content: Content, media: Media | None) -> Post | Objection:
        """Return the row in this lane's words, or the reason why the platform would refuse it.

        This does no I/O. Before the render there is no `media`.
        """

    def extras_left_out(self, cells: Cells) -> list[Objection]:
        """Return what these cells ask for that the platform has, and that this lane has no way to set."""
        return []

    def audience(self, privacy: str) -> str:
        """Return who would see a row with this `privacy` cell. A privacy that the lane lacks counts as public."""
        fitted = self.fit(Content("Any", "Any", privacy=privacy, synthetic_media=False), None)
        return fitted.privacy if isinstance(fitted, Post) and fitted.privacy in AUDIENCES else "public"

    def secret_variables(self) -> Collection[str]:
        """Return the environment variables that are this lane's, and must reach no other program."""
        return ()

    def google_sign_in(self) -> GoogleSignIn | None:
        """Return the sign-in that `login` writes for this lane, if it needs one."""
        return None

    @classmethod
    def stand_ins(cls, table: Mapping[str, Any]) -> Mapping[str, str]:
        """Return placeholders for the missing keys that `login` and `doctor` are there to find."""
        return {}

    def rules(self, name: str) -> LaneRules:
        """Return what the queue needs to know of this lane."""

        def check(content: Content, media: Media | None) -> Objection | None:
            fitted = self.fit(content, media)
            return fitted if isinstance(fitted, Objection) else None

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
            follows=self.follows,
            has_timetable=self.slots is not None,
            audience=lru_cache(self.audience),
            youtube_channel=self.youtube_channel,
        )


def wrong_kind(media: Media | None, takes: Collection[str]) -> Objection | None:
    """Return an objection if the media is not of a kind that the lane takes."""
    if media is None or media.kind in takes:
        return None
    taken = " or ".join(_KINDS[kind] for kind in takes)
    return Objection(None, f"This is {_KINDS[media.kind]}, and the lane takes {taken}. Change the file or the lane.")


def wrong_privacy(privacy: str, privacies: Collection[str]) -> Objection | None:
    """Return an objection if the row asks for a privacy that the lane doesn't have."""
    if not privacy or privacy in privacies:
        return None
    choices = " or ".join(privacies)
    return Objection(Column.PRIVACY, f"says {privacy[:40]}, and this lane can only publish as {choices}. Change it.")
