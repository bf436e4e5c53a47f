"""Recording what a folder or a feed holds: which items are old, which are still arriving, and which are due a row."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from core.ledger import Ledger
from core.ledger.memos import Memo
from core.model.alert import Alert, Kind
from core.model.items import ItemState, KnownItem, Listing, SourceItem
from core.wording import sources as wording
from creator.sources.base import ListedSourceSettings, SourceSettings

UNCHANGED_FOR = timedelta(minutes=1)
"""A file counts as whole once two readings this far apart have found it the same."""


class _Followed(NamedTuple):
    """What the ledger knows of a folder or a feed as a whole."""

    scope: str
    """The text that sets its items' ids apart from those of other sources."""
    read_by: str
    """The id that the ledger had at the first good reading. A rebuild changes that id, so the next is a first again."""


_FOLLOWED = Memo[_Followed | None]("source at {}", None)
_LAST_ADDRESS = Memo[str]("address of source {}", "")


def record_listing(ledger: Ledger, name: str, source: ListedSourceSettings, listing: Listing) -> None:
    """Record one reading of a source. A first reading counts only if it is whole."""
    memos, address = ledger.memos, _hashed(source.address)
    with ledger.transaction():
        memos.lock(_FOLLOWED, address)
        followed = memos.get(_FOLLOWED, address) or _followed_elsewhere(ledger, name, source, listing)
        is_first = followed is None or followed.read_by != memos.ledger_id()
        if is_first and listing.fault:
            return
        scope = followed.scope if followed else _new_scope(source)
        items = {row_id_of(scope, item.key): item for item in listing.items}
        if is_first and (followed or not source.existing):
            _pass_over(ledger, name, scope, items, after_a_rebuild=followed is not None)
        else:
            _record_new_items(ledger, name, scope, items)
        if not listing.fault:
            _forget_what_has_gone(ledger, name, source, items)
        memos.update(_FOLLOWED, _Followed(scope, memos.ledger_id()), address)
        memos.update(_LAST_ADDRESS, address, name)


def prepare_sources_for_rebuild(ledger: Ledger, sources: Mapping[str, SourceSettings]) -> None:
    """Record that these sources may have had rows before, so that `existing` does not add their items again."""
    for source in sources.values():
        if isinstance(source, ListedSourceSettings):
            address = _hashed(source.address)
            if ledger.memos.get(_FOLLOWED, address) is None:
                ledger.memos.put(_FOLLOWED, _Followed(_new_scope(source), read_by=""), address)


def row_id_of(scope: str, key: str) -> str:
    return f"src{_hashed(scope, key)[:14]}"


def as_known(
    row_id: str, name: str, scope: str, item: SourceItem, state: ItemState, now: datetime, at: int
) -> KnownItem:
    """Return the record of an item that the named source has just listed in this place."""
    words_hash = _hashed(scope, item.topic, item.source_text, item.key if item.file else "")
    return KnownItem(row_id, name, state, item.topic, item.file, item.source_text, item.version, words_hash, now, at)


def _hashed(*parts: str) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


def _new_scope(source: ListedSourceSettings) -> str:
    return _hashed(source.address) if source.keys_are_its_own else ""


def _followed_elsewhere(ledger: Ledger, name: str, source: ListedSourceSettings, listing: Listing) -> _Followed | None:
    """Return the record of a feed that has moved: the source's name is the same, and so is one of its entries."""
    earlier = ledger.memos.get(_FOLLOWED, ledger.memos.get(_LAST_ADDRESS, name))
    if earlier is None or not source.keys_are_its_own:
        return None
    topics = {row_id_of(earlier.scope, item.key): item.topic for item in listing.items}
    known = ledger.source_items.among(list(topics)).values()
    return earlier if any(item.topic == topics[item.row_id] for item in known) else None


def _pass_over(
    ledger: Ledger, name: str, scope: str, items: Mapping[str, SourceItem], *, after_a_rebuild: bool
) -> None:
    """Record that these items get no row. After a rebuild nobody can tell which had one that was deleted since."""
    now, known = ledger.db.clock.now(), ledger.source_items.among(list(items))
    old = {
        row_id: as_known(row_id, name, scope, item, ItemState.PASSED_OVER, now, 0)
        for row_id, item in items.items()
        if row_id not in known or not known[row_id].is_settled
    }
    if after_a_rebuild:
        waiting = ledger.source_items.of(name, ItemState.DUE)
        old |= {item.row_id: replace(item, state=ItemState.PASSED_OVER) for item in waiting}
        if without_a_row := len(old) - len(ledger.memory.among(list(old))):
            reason = wording.passed_over_in_a_rebuild(name, without_a_row)
            ledger.outbox.add(Alert(Kind.ITEMS_PASSED_OVER, {"reason": reason}))
    ledger.source_items.put(list(old.values()))


def _record_new_items(ledger: Ledger, name: str, scope: str, items: Mapping[str, SourceItem]) -> None:
    now, known = ledger.db.clock.now(), ledger.source_items.among(list(items))
    found = []
    for at, (row_id, item) in enumerate(items.items()):
        before = known.get(row_id)
        if before and before.is_settled:
            continue
        record = as_known(row_id, name, scope, item, _state_of(item, before, now), now, at)
        if before and item.version in ("", before.version):
            record = replace(record, found_at=min(before.found_at, now), position=before.position)
        if record != before:
            found.append(record)
    # Some feeds give their entries new ids whenever they are read, which would add the same rows in every pass.
    repeated = ledger.source_items.known_words([record.words_hash for record in found if record.row_id not in known])
    ledger.source_items.put([record for record in found if record.row_id in known or record.words_hash not in repeated])


def _state_of(item: SourceItem, before: KnownItem | None, now: datetime) -> ItemState:
    is_unchanged = before is not None and before.version == item.version and now - before.found_at >= UNCHANGED_FOR
    is_whole = not item.version or is_unchanged
    return ItemState.DUE if item.is_usable and is_whole else ItemState.ARRIVING


def _forget_what_has_gone(
    ledger: Ledger, name: str, source: ListedSourceSettings, items: Mapping[str, SourceItem]
) -> None:
    states = [ItemState.ARRIVING] if source.drops_old_items else [ItemState.ARRIVING, ItemState.DUE]
    without_a_row = ledger.source_items.of(name, *states)
    ledger.source_items.forget([item.row_id for item in without_a_row if item.row_id not in items])
