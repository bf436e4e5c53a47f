"""The queue as a whole in words, for `status`, the calendar, the Renders tab and the weekly report."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from itertools import groupby
from typing import Any, NamedTuple

from core.model.alert import Alert, Kind
from core.model.columns import Names, Status
from core.model.lanes import Pause
from core.model.states import TopicState
from core.queue import forecast
from core.queue.account import RowAccount, account
from core.queue.lineup import Turn, TurnState
from core.queue.state import Queue
from core.queue.verdict import Verdict
from core.wording.common import Today, abridged, count, listed, row_name, said_once, when
from core.wording.notes import sheet_words, worded
from core.wording.rows import INTENT_WORDS, asked_of_a_person, called, reason_on

_NEXT_SHOWN = 5
_NEEDS_SHOWN = 10
_GAPS = {TurnState.EMPTY: "*** NO TOPIC ***", TurnState.NOT_RENDERED: "(a row further down)"}
NOT_SET_UP = "The sheet is not set up yet. Run `sheetcast setup`."
_TOLD_BY_THE_ROWS = (Kind.ROW_HELD, Kind.OTHER_TOOL, Kind.APPROVAL, Kind.APPROVAL_DUE, Kind.CONFIRM)


@dataclass(frozen=True)
class Outlook:
    """The forecast, in words."""

    planned: Mapping[tuple[str, str], datetime]
    """When each topic should go out, by its id and destination."""
    next_releases: Sequence[str] = ()
    topics_left: str = ""


class Need(NamedTuple):
    """Something that a person should do."""

    row_id: str
    subject: str
    what: str

    def __str__(self) -> str:
        return f"{self.subject}: {self.what}"


class QueueLine(NamedTuple):
    """One topic on one lane, as a line of a table. The fields' names are the table's headers."""

    row_id: str
    topic: str
    lane: str
    state: str
    slot: datetime | None = None
    link: str = ""
    reason: str = ""


def outlook(queue: Queue, now: datetime) -> Outlook:
    planned = {}
    together: dict[tuple[datetime | None, Verdict, TurnState], list[Turn]] = defaultdict(list)
    for turn in forecast.releases_ahead(queue, now):
        assert turn.verdict
        together[turn.at, turn.verdict, turn.state].append(turn)
        if turn.at:
            planned[turn.verdict.row_id, turn.lane.destination] = turn.at
    next_releases = [_release_line(queue, turns, now) for turns in list(together.values())[:_NEXT_SHOWN]]
    stocks = said_once((name, _lasting(*forecast.stock(queue, lane, now))) for name, lane in queue.lanes.items())
    return Outlook(planned, next_releases, "; ".join(stock + _on(queue, lanes) for lanes, stock in stocks))


def _release_line(queue: Queue, turns: Sequence[Turn], now: datetime) -> str:
    """Return one line for the turns that a row has at one time."""
    first = turns[0]
    assert first.verdict
    time = Today(now, first.lane.timetable.zone).time(first.at) if first.at else "Now"
    state = "" if first.state is TurnState.READY else f", {first.state}"
    return f"{time}: {first.verdict.name[:60]}{_on(queue, listed([turn.lane.name for turn in turns]))}{state}"


def _on(queue: Queue, lanes: str) -> str:
    return f" ({lanes})" if len(queue.lanes) > 1 else ""


def _lasting(rows: int, days: float | None) -> str:
    if days is None:
        return f"{rows:,}"
    return f"{rows:,}, for about {count(round(days), 'day')}" if round(days) else f"{rows:,}, for less than a day"


def needs_a_person(queue: Queue | None, problems: Sequence[Alert]) -> list[Need]:
    """Return all that waits for a person. With the sheet unreadable, that is what the ledger last knew."""
    left_out = (Kind.SHEET_TROUBLE, *_TOLD_BY_THE_ROWS) if queue else (Kind.SHEET_TROUBLE,)
    needs = [_need(alert, queue) for alert in problems if alert.kind not in left_out and alert.facts.get("reason")]
    if queue:
        # A row that has not been claimed and has nothing to mend needs nobody, and there may be thousands.
        for row in (account(verdict) for verdict in queue.verdicts if verdict.topic or verdict.to_mend):
            needs += [Need(row.row_id, called(row), what) for what in asked_of_a_person(row, queue.names)]
    return needs


def _need(alert: Alert, queue: Queue | None) -> Need:
    verdict = queue.open.get(alert.row_id) if queue else None
    subjects = []
    if verdict:
        subjects.append(called(verdict))
    elif alert.row_id:
        subjects.append(row_name(alert.facts.get("topic", "")[:60], None, alert.row_id))
    if lane := alert.facts.get("lane"):
        subjects.append(lane)
    return Need(alert.row_id, " on ".join(subjects) or "sheetcast", alert.facts["reason"])


def queue_lines(row: RowAccount, ahead: Outlook, names: Names) -> Iterator[QueueLine]:
    topic = row.topic
    assert topic
    name = topic.topic[:200]
    if topic.state is TopicState.RENDERING:
        state = "rendering" if topic.leased else "render interrupted"
        yield from (QueueLine(topic.row_id, name, lane, state) for lane in topic.lanes.values())
        return
    if topic.reason and not topic.awaits_correction and not any(lane.intent for lane in row.lanes):
        yield QueueLine(topic.row_id, name, "", "render failed", reason=topic.reason[-300:])
    for lane in row.lanes:
        if intent := lane.intent:
            slot = intent.changed_at if lane.is_out else ahead.planned.get((topic.row_id, lane.destination))
            state, reason = INTENT_WORDS[intent.state].label, reason_on(row, lane, names)
            yield QueueLine(topic.row_id, name, intent.lane, state, slot, intent.url, reason[:300])


def not_moving(
    queue: Queue, problems: Sequence[Alert], stuck_claims: Sequence[tuple[Verdict, datetime]], now: datetime
) -> dict[str, list[str]]:
    """Return the weekly report's sections: what needs a person, as `status` lists it, and the other rows that wait."""
    needs = needs_a_person(queue, problems)
    sections = defaultdict[str, list[str]](list)
    if needs:
        sections["Needs a person"] = list(map(str, needs))
    title = "Claimed with no render (type {unused} {here} if nothing else is publishing it)"
    for verdict, since in stuck_claims:
        sections[title.format_map(sheet_words(queue.names))].append(f"{called(verdict)}, for {(now - since).days} days")
    already_listed = {need.row_id for need in needs}
    for verdict in queue.open.values():
        if verdict.row_id not in already_listed and not verdict.has_lost_its_row:
            for heading, line in _why_not_moving(account(verdict), queue.names):
                sections[heading].append(line)
    title = "On hold, and the rest of its series waits for it (type {unused} {here}, or clear its {series} cell)"
    for verdict in _held_earlier_parts(queue):
        sections[title.format_map(sheet_words(queue.names))].append(called(verdict))
    return dict(sections)


def _held_earlier_parts(queue: Queue) -> list[Verdict]:
    waited_for = {number for verdict in queue.verdicts for number in verdict.after.values()}
    return [part for part in queue.verdicts if part.row and part.row.word is Status.HOLD and part.number in waited_for]


def _why_not_moving(row: RowAccount, names: Names) -> Iterator[tuple[str, str]]:
    headings = ((lane.lane, INTENT_WORDS[lane.intent.state].heading) for lane in row.lanes if lane.intent)
    for lanes, heading in said_once(headings):
        yield heading, f"{called(row)} on {lanes}"
    problems = ((lane.lane, row.why_held_on(lane)) for lane in row.lanes)
    for lanes, reason in said_once((lane, worded(problem, names)) for lane, problem in problems if problem):
        yield "Rendered but can't go out", f"{called(row)} on {lanes}: {reason}"


def pauses_in_words(pauses: Sequence[Pause], today: Today) -> str:
    def described(pause: Pause) -> str:
        what = f"{pause.lane} releases nothing" if pause.lane else "nothing is rendered or released"
        if pause.since:
            what += f" from {today.time(pause.since)}"
        return f"{what} until {today.time(pause.until)}" if pause.until else what

    return "; ".join(map(described, pauses))


def pauses_now_and_planned(pauses: Sequence[Pause], today: Today) -> tuple[str, str]:
    """Return in words the pauses that have begun, and those that are still to come."""
    planned = [pause for pause in pauses if pause.since and pause.since > today.now]
    begun = [pause for pause in pauses if pause not in planned]
    return pauses_in_words(begun, today), pauses_in_words(planned, today)


def tab_summary(ahead: Outlook, needs: Sequence[str], pauses: Sequence[Pause], today: Today) -> list[list[str]]:
    """Return the lines at the top of the Renders tab."""
    labelled = zip(("Paused", "Pause planned"), pauses_now_and_planned(pauses, today), strict=True)
    paused = " ".join(f"{label}: {text}." for label, text in labelled if text)
    return [
        ["sheetcast", paused or "Typing here has no effect. Use the tab with the topics."],
        ["Next releases", "; ".join(ahead.next_releases) or "none ready"],
        ["Topics left", ahead.topics_left],
        ["Needs a person", "; ".join(needs) or "nothing"],
        ["Last checked", ""],
    ]


def last_pass(moment: datetime, zone: tzinfo, hours_between: int) -> str:
    return f"{when(moment, zone)} (when nothing changes, renewed every {hours_between} hours)"


def summary_lines(view: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Return the labels and texts with which `status` and `/status` begin."""
    rows = ", ".join(f"{number:,} {view['words'][word]}" for word, number in view["rows"].items())
    lines = [
        ("Paused", view["pauses"]),
        ("Sheet", view["sheet_problem"] or rows or "no topics"),
        ("Topics left", view["topics_left"]),
        ("Next", "\n".join(view["next_releases"]) or "nothing is ready"),
        ("Pause planned", view["planned_pauses"]),
        ("Last checked", view["last_pass"] or "not yet"),
        ("Messages not sent", str(view["undelivered_alerts"] or "")),
        ("Needs a person", "\n".join(abridged(view["needs_a_person"], _NEEDS_SHOWN)) or "nothing"),
    ]
    return [(label, text) for label, text in lines if text]


# The calendar


def shown_topic(entry: forecast.CalendarEntry) -> str:
    return _GAPS.get(entry.state, "-") if entry.topic is None else " ".join(entry.topic[:200].split())


def calendar_by_day(entries: Sequence[forecast.CalendarEntry], queue: Queue, today: Today) -> str:
    """Return the entries under a heading for each day, so that a line fits a phone."""

    def line(entry: forecast.CalendarEntry) -> str:
        where = f" {entry.lane}:" if len(queue.lanes) > 1 else ""
        state = "" if entry.state is TurnState.EMPTY else f" ({entry.state})"
        return f"{entry.at.astimezone(today.zone):%H:%M}{where} {shown_topic(entry)[:60]}{state}"

    days = groupby(entries, key=lambda entry: today.day(entry.at))
    return "\n\n".join("\n".join([day, *map(line, of_the_day)]) for day, of_the_day in days) or nothing_planned(queue)


def nothing_planned(queue: Queue) -> str:
    sentence = f"No slot or dated release falls in the next {forecast.CALENDAR_DAYS} days."
    if any(lane.timetable.asap and not lane.leader for lane in queue.lanes.values()):
        return f"{sentence} Where there are no slots, rows go out as soon as they are ready."
    return sentence
