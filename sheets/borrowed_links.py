"""Rows whose `url` has another topic's link, as when our cells are dragged down."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cache

from core.ledger import Ledger
from core.model.columns import Column, Status
from core.queue.typos import is_same_topic
from sheets.cells.rows import Row, Sheet

_PATH = re.compile(r"[/\\].*\.\w+$")
_MOST_SHARING = 15


def with_borrowed_links(ledger: Ledger, sheet: Sheet, changed: Mapping[str, Row], ours: Collection[str]) -> set[str]:
    """The ids of those whose `url` has a link that the ledger, or a used row, has for another topic."""

    def places(row: Row) -> list[str]:
        """A folder's releases have a path for a link."""
        text = sheet.text(row, Column.URL)
        return sheet.links(row) or ([text] if len(text) < 1000 and _PATH.search(text) else [])

    links = {row_id: found for row_id, row in changed.items() if (found := places(row))}
    words = {link: re.findall(r"[\w-]{6,}", link)[-8:] for found in links.values() for link in found}
    posted = ledger.memory.posted_as(list({word for found in words.values() for word in found}))
    unclaimed = (link for row_id, found in links.items() if row_id not in ours for link in found)
    posted |= ledger.memory.linked_as([link for link in unclaimed if posted.keys().isdisjoint(words[link])])

    @cache
    def used_rows() -> dict[str, list[Row]]:
        by_link = defaultdict(list)
        for row in (row for row in sheet.rows if row.word is Status.USED):
            for link in places(row):
                by_link[link].append(row)
        return by_link

    def is_borrowed(row: Row, link: str) -> bool:
        if owners := [posted[word] for word in (link, *words[link]) if word in posted]:
            return not any(row.id == row_id or is_same_topic(row.topic, topic) for row_id, topic in owners)
        # In an archive several topics may share one video, so only a link that has been one row's alone is that row's.
        others = [other for other in used_rows()[link][:_MOST_SHARING] if other is not row]
        settled = [o for o in others if row.word is not Status.USED or o.id in ours or (o.id and o.id not in changed)]
        return len(settled) == 1 and settled[0].topic != row.topic

    return {row_id for row_id, found in links.items() if any(is_borrowed(changed[row_id], link) for link in found)}
