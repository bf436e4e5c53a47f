"""What our own tabs should show, and which of them don't."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo

from core.ledger import Ledger
from core.ledger.followups import Published
from core.ledger.memos import Memo
from core.open_problems import open_problems
from core.queue.state import Queue
from sheets.tables.base import RENDERS, Snapshot, TabCell, TabGrid
from sheets.views.calendar import calendar_grid
from sheets.views.renders import MAX_RECENT, renders_grid

SHOWN = Memo[dict[str, str]]("tabs", {})
"""A hash of each of our tabs as it was last written."""


@dataclass(frozen=True)
class Tabs:
    grids: Mapping[str, TabGrid]
    digests: dict[str, str]
    outdated: frozenset[str]


def our_tabs(ledger: Ledger, queue: Queue, snapshot: Snapshot, now: datetime, zone: tzinfo) -> Tabs:
    with ledger.transaction(writing=False):
        topics = ledger.topics.recently_changed(MAX_RECENT)
        intents = ledger.intents.of([topic.row_id for topic in topics])
        problems, shown = open_problems(ledger.troubles(), queue, now), ledger.memos.get(SHOWN)
        releases = ledger.followups.published()
    recent = [(topic, [intent for intent in intents if intent.row_id == topic.row_id]) for topic in topics]
    grids = {
        RENDERS: renders_grid(queue, recent, problems, now, zone),
        "Calendar": calendar_grid(queue, now, zone),
        "Published": published_grid(releases, zone),
    }
    digests = {name: _digest(grid) for name, grid in grids.items()}
    present = snapshot.tabs | ({RENDERS} if snapshot.has_renders else set())
    return Tabs(grids, digests, frozenset(n for n in grids if n not in present or shown.get(n) != digests[n]))


def _digest(grid: TabGrid) -> str:
    return hashlib.sha256(json.dumps(grid, default=str).encode()).hexdigest()[:16]


def published_grid(releases: Sequence[Published], zone: tzinfo) -> TabGrid:
    """Return the Published tab: the latest releases, and how each has done."""

    def line(release: Published) -> list[TabCell]:
        counts = ("" if count is None else count for count in release.counts)
        return [release.row_id, release.topic[:200], release.lane, release.at.astimezone(zone), release.url, *counts]

    return [["row_id", "topic", "lane", "time", "link", "views", "likes", "comments"], *map(line, releases)]
