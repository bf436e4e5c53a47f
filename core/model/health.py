"""How each part of sheetcast is doing, and the one limit on a part that keeps failing.

A part is the renderer, a destination, the sheet, the bot and so on. One that works has no record.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import StrEnum

# A destination is a part under its own name, which has a colon in it and so is none of these.
RENDERER = "renderer"
FILES = "files"
"""Fetching the rows that have a `file` fails apart from the renderer, so that neither stops the other."""
SHEET = "sheet"
BOT = "bot"
SETTINGS = "settings"
CLOCK = "clock"
PASS = "pass "
"""A command is a part under this prefix and its name, for what stops it as a whole."""
SOURCE = "source "
"""A source is a part under this prefix and its name."""

ROWS_TO_STOP = 3
"""When this many different rows fail in succession, the fault is the part's and not theirs."""
FIRST_WAIT = timedelta(minutes=5)
# Under the default `catch_up`, so that a lane which is mended before a slot still fills it.
LONGEST_WAIT = timedelta(minutes=160)
_ROWS_REMEMBERED = 50
_SETTINGS_REMEMBERED = 10


def renderer_of(video: str) -> str:
    """Return the part that makes one kind of video. Each kind fails apart, so that none keeps another waiting."""
    return f"{RENDERER} for {video}" if video else RENDERER


def part_that_stops(part: str) -> str:
    """Return the part under which it is recorded that rendering needs a person. Fetching stops with `[creator]`."""
    return RENDERER if part == FILES else part


class Condition(StrEnum):
    STOPPED = "stopped"
    """The part needs a person: a key, credit or a sign-in. Trying costs nothing, so every pass does."""
    WAITING = "waiting"
    """A quota or limit is spent."""
    UPLOADS_WAITING = "uploads waiting"
    """The quota for uploads is spent, and everything else goes on."""
    FAILING = "failing"
    """Rows have failed since the last success. Trying may cost money or send something, so it is limited."""


@dataclass(frozen=True)
class Trouble:
    """One thing that is wrong with one part."""

    part: str
    condition: Condition
    reason: str = ""
    tries: int = 0
    """How often the part has been tried since it began to wait."""
    until: datetime | None = None
    """The end of the wait before the next try."""
    rows: Sequence[str] = ()
    """The ids of the rows that have failed in succession."""
    settings: Sequence[str] = ()
    """The hashes of the settings under which they failed. Several machines may each have their own."""

    @property
    def is_serious(self) -> bool:
        """Say whether a person should know. One or two failed rows say nothing about the part."""
        return self.condition is not Condition.FAILING or len(self.rows) >= ROWS_TO_STOP

    def is_waiting(self, now: datetime) -> bool:
        return self.until is not None and now < self.until

    @property
    def rows_to_pass_over(self) -> Sequence[str]:
        """Return the rows that the next try should leave out.

        The tries go by turns to a row that has not failed, in case the fault lies with those that have, and to the row
        that is next in line.
        """
        return self.rows if self.is_serious and self.tries % 2 == 0 else ()

    def after_failure(self, row_id: str, reason: str, settings: str) -> "Trouble":
        rows = [*(earlier for earlier in self.rows if earlier != row_id), row_id]
        return replace(self._under(settings), reason=reason, rows=rows[-_ROWS_REMEMBERED:])

    def after_try(self, now: datetime) -> "Trouble":
        """Return the record of a stopped part whose one try has begun. Only a success cuts the new wait short."""
        doublings = min(self.tries, 10)
        return replace(self, tries=self.tries + 1, until=now + min(FIRST_WAIT * 2**doublings, LONGEST_WAIT))

    def with_new_settings(self, settings: str) -> "Trouble":
        """Start counting afresh. The old hashes stay, or two machines would keep lifting each other's stop."""
        return replace(self._under(settings), reason="", tries=0, until=None, rows=())

    def _under(self, settings: str) -> "Trouble":
        known = list(dict.fromkeys([*self.settings, settings]))
        return replace(self, settings=known[-_SETTINGS_REMEMBERED:])


def serious_trouble(health: Collection[Trouble], part: str, *conditions: Condition) -> Trouble | None:
    """Return the part's trouble under the first of these conditions that it has, if a person should know of it."""
    own = {trouble.condition: trouble for trouble in health if trouble.part == part and trouble.is_serious}
    return next((own[condition] for condition in conditions or Condition if condition in own), None)
