"""Deciding when the writer is asked for ideas, and recording those that are new."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from core.ledger import Ledger
from core.ledger.memos import Memo, Moment
from core.model.columns import Column, Status
from core.model.failures import Invalid
from core.model.items import ItemState, SourceItem
from core.model.text import letters_only
from core.queue.forecast import runs_low
from core.wording import sources as wording
from creator.intake.listings import as_known, row_id_of
from creator.sources.base import SourceSettings
from creator.sources.ideas import IDEAS_AT_ONCE, IdeasSettings, RecentTopic
from sheets.cells.rows import Sheet
from sheets.read import SheetState

_ASK_AT_MOST_EVERY = timedelta(days=1)
_RELEASES_SHOWN = 100
_ROWS_SHOWN = 50
_LONGEST_SHOWN = 150
_SCOPE = "ideas"


class _Request(NamedTuple):
    """The last time that a person asked for ideas."""

    key: str
    """A text that names the person's message, so that one which comes twice is paid for once."""
    is_open: bool


_REQUEST = Memo[_Request]("ideas requested of {}", _Request("", is_open=False))
_ASKED_AT = Moment("ideas asked of {}", None)


def request_ideas(ledger: Ledger, sources: Mapping[str, SourceSettings], key: str) -> bool:
    """Have the next Creator pass ask each source of ideas, and return whether there is one."""
    names = [name for name, source in sources.items() if source.proposes_ideas]
    with ledger.transaction():
        for name in names:
            ledger.memos.lock(_ASKED_AT, name)
            if ledger.memos.get(_REQUEST, name).key != key:
                ledger.memos.put(_REQUEST, _Request(key, is_open=True), name)
    return bool(names)


def is_requested(ledger: Ledger, name: str) -> bool:
    return ledger.memos.get(_REQUEST, name).is_open


def was_asked_lately(ledger: Ledger, name: str) -> bool:
    asked_at = ledger.memos.get(_ASKED_AT, name)
    # A time to come was noted by a clock that was ahead. It must neither stop ideas for good nor lift the limit.
    return asked_at is not None and abs(ledger.db.clock.now() - asked_at) < _ASK_AT_MOST_EVERY


def are_needed(ledger: Ledger, name: str, source: IdeasSettings, reading: SheetState, now: datetime) -> bool:
    """Say whether a lane that these ideas would go to is running out, and no earlier idea waits for an editor."""
    queue, sheet = reading.queue, reading.sheet
    context = sheet.layout.context
    lanes = context.lanes(", ".join(source.lanes)) or context.default_lanes or list(queue.lanes)
    if queue.is_paused(now) or not any(runs_low(queue, queue.lanes[lane], now) for lane in lanes):
        return False
    if ledger.source_items.of(name, ItemState.DUE, most=1):
        return False
    rows = (sheet.by_id.get(item.row_id) for item in ledger.source_items.of(name, ItemState.ADDED))
    return not any(row and row.word is Status.HOLD and not _has_a_video(ledger, row.id) for row in rows)


def _has_a_video(ledger: Ledger, row_id: str) -> bool:
    """Say whether an idea was picked and rendered. On hold, it is then a video that was skipped, and no open idea."""
    topic = ledger.topics.get(row_id)
    return bool(topic and topic.render)


def take_turn(ledger: Ledger, name: str) -> bool:
    """Record that the writer is about to be paid, unless another worker was quicker. A failure then counts too."""
    with ledger.transaction():
        ledger.memos.lock(_ASKED_AT, name)
        request = ledger.memos.get(_REQUEST, name)
        if was_asked_lately(ledger, name) and not request.is_open:
            return False
        ledger.memos.put(_REQUEST, request._replace(is_open=False), name)
        ledger.memos.put(_ASKED_AT, ledger.db.clock.now(), name)
        return True


def recent_topics(ledger: Ledger, sheet: Sheet) -> list[RecentTopic]:
    """Return the latest releases with their views on all lanes together, and then the sheet's last topics."""
    views: dict[str, int | None] = {}
    for release in ledger.followups.published(_RELEASES_SHOWN):
        so_far, more = views.get(release.topic), release.counts.views
        views[release.topic] = so_far if more is None else (so_far or 0) + more
    for row in sheet.rows[-_ROWS_SHOWN:]:
        views.setdefault(row.topic, None)
    return [RecentTopic(topic[:_LONGEST_SHOWN], count) for topic, count in views.items() if topic]


def record_ideas(ledger: Ledger, name: str, sheet: Sheet, proposed: list[str]) -> None:
    """Record the topics that neither the sheet nor the ledger has had, or raise `Invalid` if there are none."""
    titles = (sheet.text(row, Column.TITLE) for row in sheet.rows)
    had = set(map(letters_only, [*ledger.source_items.every_topic(), *(row.topic for row in sheet.rows), *titles]))
    new: dict[str, str] = {}
    for topic in proposed:
        if letters_only(topic) not in had and len(new) < IDEAS_AT_ONCE:
            new.setdefault(letters_only(topic), topic)
    if not new:
        raise Invalid(wording.NO_NEW_IDEAS)
    now, items = ledger.db.clock.now(), [SourceItem(key, topic) for key, topic in new.items()]
    ledger.source_items.put(
        [
            as_known(row_id_of(_SCOPE, item.key), name, _SCOPE, item, ItemState.DUE, now, at)
            for at, item in enumerate(items)
        ]
    )
