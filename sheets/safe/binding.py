"""The guard that keeps a sheet to one ledger: they name each other and count their writes."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from core.ledger import Ledger
from core.ledger.memos import BINDING, PAUSES, SET_UP_AT, Memo
from core.model.failures import Misconfigured, NeedsPerson
from core.model.records import Binding
from sheets.tables.base import Snapshot

_NONCES_KEPT = 50
_MAX_UNDER_WAY = 2500  # As many as fit in one cell.


class _CounterHistory(NamedTuple):
    """What the sheet's counter has been seen to say."""

    last: int
    highest: int
    never_seen: list[int]
    """Counts that were sent in writes that got no answer, and that may yet arrive."""


NONCES = Memo[dict[str, str]]("nonces", {})
"""The random text that this ledger wrote with each recent count. A copy of the ledger would write another."""
_COUNTER_HISTORY = Memo[_CounterHistory | None]("counter seen", None)


class WrongLedger(NeedsPerson):
    """The ledger and the sheet don't belong together, or the ledger is out of date."""

    def __init__(self, why: str) -> None:
        super().__init__(
            f"{why} Going on could publish a topic twice, so nothing was done. If sheetcast has moved to another "
            "machine, stop it on this one. If this is now the only ledger for this sheet, "
            "run `sheetcast rebuild`. To work from several machines, give them one PostgreSQL ledger."
        )


def check(ledger: Ledger, snapshot: Snapshot) -> Binding | None:
    """Return the ledger's binding, or None if the two are still to be bound. Raise `WrongLedger` for a wrong pair."""
    ours, theirs = ledger.memos.binding(), snapshot.binding
    if ours is None:
        if theirs or snapshot.has_renders:
            raise WrongLedger("This sheet is run by another ledger: one that was lost, or is on another machine.")
        return None
    if is_other_tab(ours, snapshot):
        raise WrongLedger(
            "This ledger belongs to another tab of this spreadsheet, which may have been renamed. "
            "To stay with that one, give it its name back or set [sheet] tab."
        )
    if ours.sheet != snapshot.identity:
        raise WrongLedger(f"This ledger belongs to {ours.sheet}, and the settings name another sheet or a copy.")
    if theirs is None:
        if ours.counter:
            raise WrongLedger("The sheet no longer names its ledger: its sheetcast tab or file is gone.")
        return None
    if theirs.ledger != ours.ledger:
        raise WrongLedger("This sheet is run by another ledger.")
    nonce = ledger.memos.get(NONCES).get(str(theirs.counter), theirs.nonce)
    if theirs.counter > ours.counter or nonce != theirs.nonce:
        raise WrongLedger("This ledger is behind the sheet: it is a restored backup, or a copy of it has been used.")
    return ours


def is_other_tab(ours: Binding, snapshot: Snapshot) -> bool:
    """Return whether the sheet that was read is in the bound spreadsheet, but on another tab."""
    spreadsheet, separator, _ = ours.sheet.partition("#gid=")
    if not separator or ours.sheet == snapshot.identity:
        return False
    return snapshot.identity.startswith(spreadsheet + separator)


def went_back(ledger: Ledger, theirs: Binding | None) -> bool:
    """Return whether the sheet has just gone back to an earlier count, as a version from its history does."""
    seen = ledger.memos.get(_COUNTER_HISTORY)
    if not (seen and theirs):
        return False
    return theirs.counter < seen.highest and theirs.counter not in (seen.last, *seen.never_seen)


def note_counter(ledger: Ledger, theirs: Binding | None) -> None:
    """Remember the count that the sheet shows, for `went_back`."""
    if theirs is None:
        return
    count = theirs.counter
    seen = ledger.memos.get(_COUNTER_HISTORY) or _CounterHistory(count, count, [])
    skipped = range(max(seen.highest + 1, count - _NONCES_KEPT), count)
    never_seen = [*seen.never_seen, *skipped][-_NONCES_KEPT:]
    ledger.memos.update(_COUNTER_HISTORY, _CounterHistory(count, max(count, seen.highest), never_seen))


def require(ledger: Ledger, snapshot: Snapshot) -> Binding:
    """Return the binding as `check` does, but refuse a sheet that has not been set up."""
    if binding := check(ledger, snapshot):
        return binding
    raise Misconfigured("This sheet has not been set up yet. Run `sheetcast setup`.")


def create(ledger: Ledger, snapshot: Snapshot, *, lasting_name: bool) -> Binding:
    """Return the binding of a new pair, recorded in the ledger.

    Markers are derived from the sheet's identity if it has a `lasting_name`. A file's name is too common for that.
    """
    if unwritten := ledger.memos.binding():
        return unwritten
    seed = snapshot.identity if lasting_name else secrets.token_hex(16)
    return record(ledger, Binding(secrets.token_hex(8), snapshot.identity, seed, 0, ""))


def raise_counter(ledger: Ledger, under_way: Sequence[str]) -> Binding:
    """Count one more write, and return the binding to write to the sheet.

    `under_way` has the ids of the rows that may go out next, the likeliest first.
    """
    with ledger.transaction():
        ledger.memos.lock(BINDING)
        binding = ledger.memos.binding()
        assert binding
        binding = record(ledger, replace(binding, counter=binding.counter + 1, nonce=secrets.token_hex(4)))
    return replace(binding, under_way=[binding.marker(row_id) for row_id in under_way[:_MAX_UNDER_WAY]])


def record(ledger: Ledger, binding: Binding) -> Binding:
    """Store a binding in the ledger, before the sheet gets it. A ledger may be ahead of its sheet, never behind."""
    with ledger.transaction():
        nonces = ledger.memos.get(NONCES) | {str(binding.counter): binding.nonce}
        ledger.memos.put(NONCES, dict(list(nonces.items())[-_NONCES_KEPT:]))
        binding = replace(binding, pauses=PAUSES.dump(ledger.memos.pauses()))
        if ledger.memos.binding() is None:
            ledger.memos.put(SET_UP_AT, ledger.db.clock.now())
        ledger.memos.put(BINDING, binding)
    return binding
