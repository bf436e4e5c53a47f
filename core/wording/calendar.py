"""The calendar in words, for its tab and for a phone."""

from collections.abc import Sequence
from itertools import groupby

from core.queue.forecast import CALENDAR_DAYS, CalendarEntry
from core.queue.lineup import TurnState
from core.queue.state import Queue
from core.wording.common import Today

_GAPS = {TurnState.EMPTY: "*** NO TOPIC ***", TurnState.NOT_RENDERED: "(a row further down)"}


def shown_topic(entry: CalendarEntry) -> str:
    return _GAPS.get(entry.state, "-") if entry.topic is None else " ".join(entry.topic[:200].split())


def by_day(entries: Sequence[CalendarEntry], queue: Queue, today: Today) -> str:
    """Return the entries under a heading for each day, so that a line fits a phone."""

    def line(entry: CalendarEntry) -> str:
        where = f" {entry.lane}:" if len(queue.lanes) > 1 else ""
        state = "" if entry.state is TurnState.EMPTY else f" ({entry.state})"
        return f"{entry.at.astimezone(today.zone):%H:%M}{where} {shown_topic(entry)[:60]}{state}"

    days = groupby(entries, key=lambda entry: today.day(entry.at))
    return "\n\n".join("\n".join([day, *map(line, of_the_day)]) for day, of_the_day in days) or nothing_planned(queue)


def nothing_planned(queue: Queue) -> str:
    sentence = f"No slot or dated release falls in the next {CALENDAR_DAYS} days."
    if any(lane.timetable.asap and not lane.leader for lane in queue.lanes.values()):
        return f"{sentence} Where there are no slots, rows go out as soon as they are ready."
    return sentence
