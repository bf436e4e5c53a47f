"""Which topics to claim next. Pure."""

from collections import Counter
from collections.abc import Collection, Iterator
from datetime import UTC, datetime, timedelta

from sheets.board import Board, Entry

# A row with a time of its own can't wait for room in the buffer once that time is this near.
DATED_LEAD = timedelta(days=2)
_NEVER = datetime.min.replace(tzinfo=UTC)

Shelf = tuple[str, str]
"""A destination, and what its items wait for. Those waiting for one thing must not keep out the rest."""


def pick(board: Board, *, buffer: int, skip: Collection[str], now: datetime) -> Iterator[Entry]:
    """In sheet order, except that rows due soon go first, and those dated later or that have failed go last."""
    stock = Counter[Shelf]()
    for entry in board.open.values():
        for destination in entry.topic.lanes if entry.topic else ():
            if entry.is_coming(destination):
                stock[destination, _waits_for(entry)] += 1

    def turn(entry: Entry) -> tuple[bool, datetime, bool]:
        failed_at = entry.topic.failed_at if entry.topic else None
        return not _is_urgent(entry, now), failed_at or _NEVER, bool(entry.publish_at)

    for entry in sorted(board.waiting, key=turn):
        shelves = [(lane.destination, _waits_for(entry)) for lane in entry.lanes]
        # One lane with room is enough, so a blocked lane starves no other.
        has_room = any(stock[shelf] < buffer for shelf in shelves)
        if entry.row_id not in skip and (has_room or _is_urgent(entry, now) or entry.row_id in board.open):
            stock.update(shelves)
            yield entry


def _waits_for(entry: Entry) -> str:
    return "approval" if entry.unapproved else "its time" if entry.publish_at else "a slot"


def _is_urgent(entry: Entry, now: datetime) -> bool:
    return bool(entry.publish_at and entry.publish_at - now <= DATED_LEAD)
