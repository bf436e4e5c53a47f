"""What should go out when, and how long the topics will last. Pure, but for which slots are filled."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from core.model.lanes import Slot
from publisher.context import ConfiguredLane
from sheets.board import Board, Entry
from sheets.renders import Outlook, when

LOW_WATER = timedelta(days=3)
_SLOTS_AHEAD = 200
_NEXT_SHOWN = 5


def plan(
    board: Board, route: ConfiguredLane, now: datetime, is_free: Callable[[str, Slot], bool]
) -> list[tuple[datetime | None, Entry]]:
    """The lane's releasable items with their times, soonest first. None is as soon as a pass runs."""
    ready = (entry for entry in board.open.values() if entry.is_releasable(route.destination))
    dated = [(entry.publish_at, entry) for entry in ready if entry.publish_at]
    queue = queued(board, route)
    times: Sequence[datetime | None] = [None] * len(queue)
    if queue and not route.timetable.asap:
        due = route.due_slot(now)
        coming = _coming(route, now, len(queue) + 1)
        if not is_free(route.destination, Slot("", coming[0])):  # Filled by a release just ahead of it.
            coming = coming[1:]
        times = [due.at, *coming] if due and is_free(route.destination, due) else coming
    return sorted([*zip(times, queue, strict=False), *dated], key=lambda pair: pair[0] or now)


def queued(board: Board, route: ConfiguredLane) -> list[Entry]:
    """The releasable items that wait for a slot of the lane's, in sheet order."""
    ready = (entry for entry in board.open.values() if entry.is_releasable(route.destination))
    return [entry for entry in ready if not entry.publish_at]


def supply(board: Board, route: ConfiguredLane) -> int:
    """Topics still to go out on this lane. Rows beyond the look-ahead count for every lane."""
    coming = sum(entry.is_coming(route.destination) for entry in board.open.values())
    return coming + len(board.waiting_on(route.destination)) + board.unexamined


def runs_low(board: Board, route: ConfiguredLane, now: datetime) -> bool:
    return supply(board, route) < len(route.timetable.between(now, now + LOW_WATER))


def outlook(
    board: Board, routes: Sequence[ConfiguredLane], now: datetime, is_free: Callable[[str, Slot], bool]
) -> Outlook:
    planned, coming, left = {}, [], []
    for route in routes:
        lane, zone = f" ({route.name})" if len(routes) > 1 else "", route.timetable.zone
        for at, entry in plan(board, route, now, is_free):
            coming.append((at or now, f"{when(at, zone) or 'next pass'}: {entry.name[:60]}{lane}"))
            if at:
                planned[entry.row_id, route.destination] = at
        left.append(_lasting(supply(board, route), route, now) + lane)
    coming.sort(key=lambda pair: pair[0])
    return Outlook(planned, [text for _, text in coming[:_NEXT_SHOWN]], "; ".join(left))


def _lasting(count: int, route: ConfiguredLane, now: datetime) -> str:
    if not count or route.timetable.asap:
        return f"{count:,}"
    # Measured from slot to slot, so the figure doesn't change with every pass.
    slots = _coming(route, now, count + 1)
    days = round((slots[-1] - slots[0]) / timedelta(days=1) * count / (len(slots) - 1))
    return f"{count:,}, for about {days:,} day{'s' * (days != 1)}" if days else f"{count:,}, for less than a day"


def _coming(route: ConfiguredLane, now: datetime, count: int) -> list[datetime]:
    return route.timetable.coming(now, min(count, _SLOTS_AHEAD))
