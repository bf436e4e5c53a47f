"""The Renders tab: a summary, then the queue as people see it."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import NamedTuple

from core.model.alert import Alert, Kind
from core.model.columns import Names, Word
from core.model.lanes import Pause
from core.model.records import Intent, Topic
from core.model.states import OPEN_TOPICS, IntentState, TopicState
from core.queue import forecast
from core.queue.lineup import State, Turn
from core.queue.notes import Notes
from core.queue.state import Queue
from core.queue.verdict import Verdict
from core.wording.common import abridged, listed, row_name, said_once, when
from sheets.cells.columns import Grid

MAX_OPEN = 1000
MAX_RECENT = 50
HEADER = ["row_id", "topic", "lane", "state", "slot", "link", "reason"]
WORDS = ["title", "description", "caption", "tags"]
LAST_PASS_ROW = 4
STATE_WORDS = {
    IntentState.PENDING: "rendered",
    IntentState.EXECUTING: "uploading",
    IntentState.UNCERTAIN: "uncertain",
    IntentState.SUBMITTED: "processing",
    IntentState.VERIFIED: "uploaded, not public",
    IntentState.RELEASING: "going out",
    IntentState.RELEASED: "out",
    IntentState.FAILED: "refused",
    IntentState.DROPPED: "dropped",
}
_NEXT_SHOWN = 5
# Further down, words are cut short, or one write would pass the 2 MB that Google advises.
_LINES_IN_FULL, _IN_FULL, _CUT_SHORT = 50, 5000, 100
_TOLD_BY_THE_ROWS = (Kind.ROW_HELD, Kind.APPROVAL, Kind.APPROVAL_DUE, Kind.CONFIRM)


@dataclass(frozen=True)
class Outlook:
    """The forecast, in words."""

    planned: Mapping[tuple[str, str], datetime]
    """When each topic should go out, by its id and destination."""
    next_releases: Sequence[str] = ()
    topics_left: str = ""


class Need(NamedTuple):
    row_id: str
    subject: str
    what: str

    def __str__(self) -> str:
        return f"{self.subject}: {self.what}"


def outlook(queue: Queue, now: datetime) -> Outlook:
    def on(lane: str) -> str:
        return f" ({lane})" if len(queue.lanes) > 1 else ""

    def line(together: Sequence[tuple[Turn, Verdict]]) -> str:
        (turn, verdict), lanes = together[0], listed([turn.lane.name for turn, _ in together])
        state = f", {turn.state}" if turn.state is not State.READY else ""
        return f"{when(turn.at, turn.lane.timetable.zone) or 'next pass'}: {verdict.name[:60]}{on(lanes)}{state}"

    turns = [(turn, turn.verdict) for turn in forecast.releases_ahead(queue, now) if turn.verdict]
    planned = {(verdict.row_id, turn.lane.destination): turn.at for turn, verdict in turns if turn.at}
    releases: dict[object, list[tuple[Turn, Verdict]]] = {}
    for turn, verdict in turns:
        releases.setdefault((turn.at, verdict.row_id, turn.state), []).append((turn, verdict))
    stocks = said_once((name, _lasting(*forecast.stock(queue, lane, now))) for name, lane in queue.lanes.items())
    left = "; ".join(stock + on(lanes) for lanes, stock in stocks)
    return Outlook(planned, [line(together) for together in list(releases.values())[:_NEXT_SHOWN]], left)


def _lasting(count: int, days: float | None) -> str:
    if days is None:
        return f"{count:,}"
    whole = round(days)
    return f"{count:,}, for about {whole:,} day{'s' * (whole != 1)}" if whole else f"{count:,}, for less than a day"


def called(verdict: Verdict) -> str:
    return row_name(verdict.name[:60], verdict.row.number if verdict.row else None, verdict.row_id)


def needs_a_person(queue: Queue | None, problems: Sequence[Alert]) -> list[Need]:
    """With the sheet unreadable, only what the ledger knows."""
    left_out = (Kind.SHEET_TROUBLE, *(_TOLD_BY_THE_ROWS if queue else ()))
    needs = [_need(alert, queue) for alert in problems if alert.kind not in left_out]
    for verdict in queue.verdicts if queue else ():
        assert queue
        asked, topic = [], verdict.topic
        is_refused = any(intent.state is IntentState.FAILED for intent in verdict.intents)
        if problem := verdict.to_mend:
            asked.append(problem.worded(queue.names))
        elif is_refused or verdict.status is Word.FAILED or (topic and topic.failed_at and not verdict.is_open):
            asked.append(Notes(queue.names).of(verdict))
        if verdict.is_rendered and verdict.needs_approval:
            asked.append(f"Approve it, or type {queue.names[Word.REDO]}.")
        needs += [Need(verdict.row_id, called(verdict), what) for what in asked]
    return [need for need in needs if need.what]


def _need(alert: Alert, queue: Queue | None) -> Need:
    verdict = queue.open.get(alert.row_id) if queue else None
    row = (
        called(verdict) if verdict else alert.row_id and row_name(alert.facts.get("topic", "")[:60], None, alert.row_id)
    )
    subject = " on ".join(filter(None, (row, alert.facts.get("lane")))) or "sheetcast"
    return Need(alert.row_id, subject, alert.facts.get("reason", ""))


def pauses_in_words(pauses: Sequence[Pause], zone: tzinfo) -> str:
    def until(moment: datetime | None) -> str:
        return f" until {when(moment, zone)}" if moment else ""

    return "; ".join(
        f"{pause.lane} releases nothing{until(pause.until)}"
        if pause.lane
        else f"nothing is rendered or released{until(pause.until)}"
        for pause in pauses
    )


def renders_grid(
    queue: Queue,
    recent: Sequence[tuple[Topic, Sequence[Intent]]],
    problems: Sequence[Alert],
    now: datetime,
    zone: tzinfo,
) -> Grid:
    """The time of the last pass is left blank, so that two grids are equal when nothing else has changed."""
    ahead, needs, paused = outlook(queue, now), needs_a_person(queue, problems), pauses_in_words(queue.pauses, zone)
    shown = abridged([textwrap.shorten(str(need), 250, placeholder="...") for need in needs[:5]], 5, of=len(needs))
    lines: Grid = []
    for verdict in queue.open.values():
        words = [text[: _IN_FULL if len(lines) < _LINES_IN_FULL else _CUT_SHORT] for text in _words(verdict)]
        for line in queue_lines(verdict, ahead, queue.names, zone):
            lines.append([*line, *[""] * (len(HEADER) - len(line)), *words] if words else line)
    if len(lines) > MAX_OPEN:
        lines[MAX_OPEN:] = [["", f"and {len(lines) - MAX_OPEN:,} more"]]
    for topic, intents in recent:
        if topic.state not in OPEN_TOPICS:
            lines += queue_lines(Verdict(None, topic, intents), ahead, queue.names, zone)
    return [
        ["sheetcast", f"Paused: {paused}." if paused else "Steer from the topics; this tab is rewritten."],
        ["Next releases", "; ".join(ahead.next_releases) or "none ready"],
        ["Topics left", ahead.topics_left],
        ["Needs a person", "; ".join(shown) or "nothing"],
        ["Last pass", ""],
        [],
        HEADER + WORDS,
        *lines,
    ]


def _words(verdict: Verdict) -> list[str]:
    """Those that would go out with the render."""
    if not (verdict.row and verdict.row.content and verdict.topic and verdict.topic.render):
        return []
    content = verdict.row.content.completed(verdict.topic.render)
    return [content.title, content.description, content.caption, ", ".join(content.tags)]


def queue_lines(verdict: Verdict, ahead: Outlook, names: Names, zone: tzinfo) -> Iterator[list[str]]:
    topic = verdict.topic
    assert topic
    start = [topic.row_id, topic.topic[:200]]
    if topic.state is TopicState.RENDERING:
        state = "rendering" if topic.leased else "render interrupted"
        yield from ([*start, lane, state] for lane in topic.lanes.values())
        return
    if not verdict.intents and topic.reason:
        yield [*start, "", "render failed", "", "", topic.reason[-300:]]
    for intent in verdict.intents:
        out = intent.state is IntentState.RELEASED
        slot = intent.changed_at if out else ahead.planned.get((topic.row_id, intent.destination))
        reason = (why_held(verdict, intent, names) if intent.is_open else "") or intent.reason
        yield [*start, intent.lane, STATE_WORDS[intent.state], when(slot, zone), intent.url, reason[:300]]


def why_held(verdict: Verdict, intent: Intent, names: Names) -> str:
    """Why the sheet doesn't let this intent go out; empty if it does."""
    if verdict.topic and verdict.topic.state is TopicState.CLOSED:
        return f"Marked as {names[Word.USED]} in the sheet."
    problem = verdict.problem or verdict.lane_problems.get(intent.destination)
    return problem.worded(names) if problem else ""
