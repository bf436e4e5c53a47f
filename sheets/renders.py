"""The Renders tab: a summary, then the queue as people see it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo

from core.model.columns import Column
from core.model.records import Intent, Topic
from core.model.states import OPEN_TOPICS, IntentState, TopicState
from sheets.board import Board, Entry
from sheets.columns import Grid

MAX_OPEN = 1000
MAX_RECENT = 50
HEADER = ["row_id", "topic", "lane", "state", "slot", "link", "reason"]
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


@dataclass(frozen=True)
class Outlook:
    """What the timetables make of the board."""

    planned: Mapping[tuple[str, str], datetime]
    """When each topic should go out, by its id and destination."""
    next_releases: Sequence[str]
    topics_left: str


def when(moment: datetime | None, zone: tzinfo) -> str:
    return f"{moment.astimezone(zone):%a %d %b %Y %H:%M}" if moment else ""


def renders_grid(
    board: Board,
    recent: Sequence[tuple[Topic, Sequence[Intent]]],
    outlook: Outlook,
    needs: Sequence[str],
    paused: bool,
    zone: tzinfo,
) -> Grid:
    """The time of the last pass is left blank, so that two grids are equal when nothing else has changed."""
    more = f" (and {len(needs) - 5} more)" if len(needs) > 5 else ""
    queue = [line for entry in board.open.values() for line in queue_lines(board, entry, outlook, zone)]
    if len(queue) > MAX_OPEN:
        queue[MAX_OPEN:] = [["", f"and {len(queue) - MAX_OPEN:,} more"]]
    for topic, intents in recent:
        if topic.state not in OPEN_TOPICS:
            queue += queue_lines(board, Entry(None, topic, intents), outlook, zone)
    return [
        [
            "sheetcast",
            "Paused: nothing is rendered or released." if paused else "Steer from the topics; this tab is rewritten.",
        ],
        ["Next releases", "; ".join(outlook.next_releases) or "none ready"],
        ["Topics left", outlook.topics_left],
        ["Needs a person", "; ".join(needs[:5]) + more or "nothing"],
        ["Last pass", ""],
        [],
        HEADER,
        *queue,
    ]


def queue_lines(board: Board | None, entry: Entry, outlook: Outlook, zone: tzinfo) -> Iterator[list[str]]:
    topic = entry.topic
    assert topic
    start = [topic.row_id, topic.topic[:200]]
    if topic.state is TopicState.RENDERING:
        state = "rendering" if topic.leased else "render interrupted"
        yield from ([*start, lane, state] for lane in topic.lanes.values())
        return
    if not entry.intents and topic.reason:
        yield [*start, "", "render failed", "", "", topic.reason[-300:]]
    for intent in entry.intents:
        out = intent.state is IntentState.RELEASED
        slot = intent.changed_at if out else outlook.planned.get((topic.row_id, intent.destination))
        reason = (why_held(board, entry, intent) if intent.is_open else "") or intent.reason
        yield [*start, intent.lane, STATE_WORDS[intent.state], when(slot, zone), intent.url, reason[:300]]


def why_held(board: Board | None, entry: Entry, intent: Intent) -> str:
    """Why the sheet doesn't let this intent go out; empty if it does."""
    if entry.topic and entry.topic.state is TopicState.CLOSED:
        return "Marked as used in the sheet."
    if entry.content is not None or board is None:
        return entry.obstacles.get(intent.destination, "")
    if entry.row is None:
        repeated = entry.row_id in board.sheet.repeats
        return "Several rows have its id." if repeated else "Its row is no longer in the sheet."
    return entry.note or f"Its status is {board.sheet.text(entry.row, Column.STATUS)[:40]!r}."
