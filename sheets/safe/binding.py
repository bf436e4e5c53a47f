"""The guard that keeps a sheet to one ledger: they name each other and count their writes."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from core.ledger import Ledger
from core.ledger.memos import BINDING, PAUSES, Memo
from core.model.failures import Misconfigured, NeedsPerson
from core.model.records import Binding
from sheets.tables.base import Snapshot

_NONCES_KEPT = 50
_MAX_UNDER_WAY = 2500  # As many as fit in one cell.


class _Counted(NamedTuple):
    """What the sheet's counter has been seen to say."""

    last: int
    highest: int
    never_seen: list[int]
    """Sent in writes that got no answer, and that may yet arrive."""


NONCES = Memo[dict[str, str]]("nonces", {})
_COUNTED = Memo[_Counted | None]("counter seen", None)


class WrongLedger(NeedsPerson):
    def __init__(self, why: str) -> None:
        super().__init__(
            f"{why} Going on could publish a topic twice, so nothing was done. If sheetcast has moved to another "
            "machine, stop it on this one. If this is now the only ledger for this sheet, "
            "run `sheetcast rebuild`. To work from several machines, give them one PostgreSQL ledger."
        )


def check(ledger: Ledger, snapshot: Snapshot) -> Binding | None:
    """The ledger's binding, or None if the two are still to be bound. Raises `WrongLedger` for any other pair."""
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
    spreadsheet, is_tab, _ = ours.sheet.partition("#gid=")
    return bool(is_tab) and ours.sheet != snapshot.identity and snapshot.identity.startswith(spreadsheet + is_tab)


def went_back(ledger: Ledger, theirs: Binding | None) -> bool:
    """Whether the sheet has just gone back to a count that it had before, as a version from its history does."""
    seen = ledger.memos.get(_COUNTED)
    if not (seen and theirs):
        return False
    return theirs.counter < seen.highest and theirs.counter not in (seen.last, *seen.never_seen)


def note_counter(ledger: Ledger, theirs: Binding | None) -> None:
    if theirs:
        count = theirs.counter
        seen = ledger.memos.get(_COUNTED) or _Counted(count, count, [])
        skipped = [*seen.never_seen, *range(max(seen.highest + 1, count - _NONCES_KEPT), count)][-_NONCES_KEPT:]
        ledger.memos.update(_COUNTED, _Counted(count, max(count, seen.highest), skipped))


def require(ledger: Ledger, snapshot: Snapshot) -> Binding:
    if binding := check(ledger, snapshot):
        return binding
    raise Misconfigured("This sheet has not been set up yet. Run `sheetcast setup`.")


def create(ledger: Ledger, snapshot: Snapshot, *, lasting_name: bool) -> Binding:
    """The binding of a new pair. A file's name is too common to derive markers from."""
    if unwritten := ledger.memos.binding():
        return unwritten
    seed = snapshot.identity if lasting_name else secrets.token_hex(16)
    return record(ledger, Binding(secrets.token_hex(8), snapshot.identity, seed, 0, ""))


def raise_counter(ledger: Ledger, under_way: Sequence[str]) -> Binding:
    """The sheet's next copy. `under_way` is row ids, those likeliest to be sent first."""
    with ledger.transaction():
        ledger.memos.lock(BINDING)
        binding = ledger.memos.binding()
        assert binding
        binding = record(ledger, replace(binding, counter=binding.counter + 1, nonce=secrets.token_hex(4)))
    return replace(binding, under_way=[binding.marker(row_id) for row_id in under_way[:_MAX_UNDER_WAY]])


def record(ledger: Ledger, binding: Binding) -> Binding:
    """The ledger first, the sheet second: a ledger may be ahead of its sheet, never behind."""
    with ledger.transaction():
        nonces = ledger.memos.get(NONCES) | {str(binding.counter): binding.nonce}
        ledger.memos.put(NONCES, dict(list(nonces.items())[-_NONCES_KEPT:]))
        binding = replace(binding, pauses=PAUSES.dump(ledger.memos.pauses()))
        ledger.memos.put(BINDING, binding)
    return binding
