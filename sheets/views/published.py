"""The Published tab: the latest releases, and how each has done."""

from collections.abc import Sequence
from datetime import tzinfo

from core.ledger.followups import Published
from core.wording.common import when
from sheets.cells.columns import Grid

HEADER = ["row_id", "topic", "lane", "time", "link", "views", "likes", "comments"]


def published_grid(releases: Sequence[Published], zone: tzinfo) -> Grid:
    def line(release: Published) -> list[str]:
        counts = ("" if count is None else str(count) for count in release.counts)
        return [release.row_id, release.topic[:200], release.lane, when(release.at, zone), release.url, *counts]

    return [HEADER, *map(line, releases)]
