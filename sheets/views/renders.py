"""The Renders tab: under its header a summary, and then the queue as people see it."""

import textwrap
from collections.abc import Sequence
from datetime import datetime, tzinfo

from core.model.alert import Alert
from core.model.records import Intent, Topic
from core.model.states import OPEN_TOPICS
from core.queue.account import account
from core.queue.state import Queue
from core.queue.verdict import Verdict
from core.wording import overview
from core.wording.common import Today, abridged
from core.wording.overview import Outlook, QueueLine, queue_lines
from sheets.cells.columns import MAX_CELL
from sheets.tables.base import TabCell, TabGrid

MAX_OPEN = 1000
MAX_RECENT = 50
HEADER = [*QueueLine._fields, "title", "description", "caption", "tags", "script"]
_LAST_PASS_ROW = 5
_NEEDS_SHOWN = 5
# Further down, words are cut short, or one write would pass the 2 MB that Google advises.
_LINES_IN_FULL = 50
_CHARACTERS_IN_FULL = 5000
_CHARACTERS_CUT_SHORT = 100
_CHARACTERS_OF_ALL_SCRIPTS = 150_000


def renders_grid(
    queue: Queue,
    recent: Sequence[tuple[Topic, Sequence[Intent]]],
    problems: Sequence[Alert],
    now: datetime,
    zone: tzinfo,
) -> TabGrid:
    """Return the tab. The time of the last pass is left blank, so that two grids are equal if nothing else differs."""
    ahead, needs = overview.outlook(queue, now), overview.needs_a_person(queue, problems)
    first_needs = [textwrap.shorten(str(need), 250, placeholder="...") for need in needs[:_NEEDS_SHOWN]]
    finished = (account(Verdict(None, topic, intents)) for topic, intents in recent if topic.state not in OPEN_TOPICS)
    return [
        HEADER,
        *overview.tab_summary(
            ahead, abridged(first_needs, _NEEDS_SHOWN, of=len(needs)), queue.pauses, Today(now, zone)
        ),
        [],
        *_open_lines(queue, ahead, zone),
        *(_cells(line, zone) for row in finished for line in queue_lines(row, ahead, queue.names)),
    ]


def with_last_pass(grid: TabGrid, text: str) -> TabGrid:
    return [[row[0], text] if at == _LAST_PASS_ROW else row for at, row in enumerate(grid)]


def _cells(line: QueueLine, zone: tzinfo) -> list[TabCell]:
    slot = line.slot.astimezone(zone) if line.slot else ""
    return [line.row_id, line.topic, line.lane, line.state, slot, line.link, line.reason]


def _open_lines(queue: Queue, ahead: Outlook, zone: tzinfo) -> list[list[TabCell]]:
    lines: list[list[TabCell]] = []
    room_for_scripts = _CHARACTERS_OF_ALL_SCRIPTS
    for verdict in queue.open.values():
        longest = _CHARACTERS_IN_FULL if len(lines) < _LINES_IN_FULL else _CHARACTERS_CUT_SHORT
        words = [text[:longest] for text in _word_cells(verdict)]
        of_topic = [[*_cells(line, zone), *words] for line in queue_lines(account(verdict), ahead, queue.names)]
        # A script is there to be copied, so it is shown whole or not at all.
        script = verdict.topic.render.script if verdict.topic and verdict.topic.render else ""
        if script and words and of_topic and len(script) <= min(room_for_scripts, MAX_CELL):
            of_topic[0].append(script)
            room_for_scripts -= len(script)
        lines += of_topic
    if len(lines) > MAX_OPEN:
        lines[MAX_OPEN:] = [["", *abridged([], 0, of=len(lines) - MAX_OPEN)]]
    return lines


def _word_cells(verdict: Verdict) -> list[str]:
    """Return a rendered row's words. A row that is held has them too, since an editor may need them to mend it."""
    render = verdict.topic.render if verdict.topic else None
    if render is None or verdict.row is None or verdict.row.content is None:
        return []
    content = verdict.row.content.completed(render)
    return [content.title, content.description, content.caption, ", ".join(content.tags)]
