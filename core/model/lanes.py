"""What the rest of the product may know about lanes without reaching one."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from core.model.columns import Column
from core.model.content import Content, Media
from core.model.failures import Invalid
from core.model.problem import Problem

EARLY_STAMP = timedelta(minutes=10)
"""A release this long before a slot fills it."""


@dataclass(frozen=True)
class LaneRules:
    name: str
    destination: str
    """The account. It outlives the lane's name."""
    approval: bool
    catch_up: timedelta
    staged: bool
    """It can hold a video that is not yet public."""
    check: Callable[[Content, Media | None], Problem | None]
    """Why the platform would refuse this. There is no media before the render."""
    cells: Collection[Column] = ()
    """Those that go out with a video here."""


@dataclass(frozen=True)
class Slot:
    """The right to release one item."""

    key: str
    at: datetime | None = None
    """Set for a slot of the timetable, which any stamp from `EARLY_STAMP` before it fills."""
    day_start: datetime | None = None
    max_per_day: int | None = None


@dataclass(frozen=True)
class Routing:
    lanes: Mapping[str, LaneRules]
    default: Sequence[str]

    def chosen(self, names: Sequence[str]) -> list[LaneRules]:
        """The lanes that a row's `lanes` cell asks for."""
        known = {name.casefold(): lane for name, lane in self.lanes.items()}
        for name in names:
            if name.casefold() not in known:
                raise Invalid(
                    f"names {name[:40]!r}, which is no lane. Use: {', '.join(self.lanes)}.", cell=Column.LANES
                )
        return [known[name] for name in dict.fromkeys(name.casefold() for name in names or self.default)]

    def serving(self, destination: str) -> LaneRules | None:
        return next((lane for lane in self.lanes.values() if lane.destination == destination), None)
