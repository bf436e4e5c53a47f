"""`rebuild`: making this ledger the sheet's ledger, from the sheet and from what is on the platforms."""

import secrets
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from core.clock import retry
from core.ledger import Ledger
from core.ledger.memos import PAUSES
from core.model.columns import Column, Status
from core.model.failures import Misconfigured, NeedsPerson
from core.model.lanes import Pause, Routing
from core.model.records import Binding, Claim
from core.model.states import IntentState, IntentTrouble, TopicState
from publisher import reconcile
from publisher.context import ConfiguredLane, PublisherContext, one_per_destination
from publisher.lanes.base import Ref, RemoteStatus, Stage
from publisher.lanes.protocols import Searchable
from publisher.repair import claim_of, held_intent, record_found
from sheets.cells.rows import Row, Sheet
from sheets.safe import binding as guard
from sheets.setup import prepare_for_rebuild
from sheets.tables.base import Change, Snapshot


def rebuild(context: PublisherContext, lanes: Sequence[ConfiguredLane], routing: Routing) -> Counter[str]:
    """Returns how many items were out, uploaded or uncertain."""
    session, ledger = context.sheet.session, context.ledger
    prepare_for_rebuild(session, ledger, lambda read: _check_related(ledger.memos.binding(), read))
    return session.exclusively(lambda: _rebuild(context, one_per_destination(lanes), routing))


def _rebuild(context: PublisherContext, lanes: Sequence[ConfiguredLane], routing: Routing) -> Counter[str]:
    """The binding is written last, so a rebuild that dies half way leaves a ledger that still refuses to work."""
    session, ledger = context.sheet.session, context.ledger
    snapshot = session.read(lambda _: None)
    sheet = session.sheet(snapshot)
    if Column.ROW_ID not in sheet.layout.at or Column.STATUS not in sheet.layout.at:
        raise Misconfigured("This sheet has no row_id or status column, so there is nothing to rebuild from.")
    _check_related(ledger.memos.binding(), snapshot)
    binding = _new_binding(ledger.memos.binding(), snapshot, lasting_name=session.table.live)
    if session.table.live and sheet.rows:
        session.read_details(sheet, [row for row in sheet.rows if row.word is not Status.USED] or sheet.rows[:1])
    # The list stays in the sheet, in case this ledger too is lost before it has written one.
    listed = snapshot.binding.under_way if snapshot.binding else ()
    counts = _recover(context, lanes, routing, sheet, replace(binding, under_way=listed))
    with ledger.transaction():
        for lane in lanes:
            ledger.releases.fill_current(lane.destination, binding.ledger)
        ledger.memos.forget(guard.NONCES)
        ledger.memos.put(PAUSES, _latest_pauses(ledger, snapshot.binding))
        binding = guard.record(ledger, binding)
    session.write(sheet.grid, sheet.layout, Change(binding=replace(binding, under_way=listed)))
    return counts


def _check_related(ours: Binding | None, snapshot: Snapshot) -> None:
    if ours is None:
        return
    if snapshot.binding and snapshot.binding.seed != ours.seed:
        raise NeedsPerson("This ledger belongs to an unrelated sheet. Give this sheet a ledger of its own.")
    ever_ours = ours.sheet == snapshot.identity or guard.is_other_tab(ours, snapshot) or snapshot.has_renders
    if not snapshot.binding and not ever_ours:
        raise NeedsPerson(
            "This ledger belongs to an unrelated sheet. Give this one its own, and run `sheetcast setup`."
        )


def _new_binding(ours: Binding | None, snapshot: Snapshot, *, lasting_name: bool) -> Binding:
    """A new ledger id, which locks every other ledger out. The seed stays, and with it the markers."""
    earlier = [binding for binding in (snapshot.binding, ours) if binding]
    first_seed = snapshot.identity if lasting_name else secrets.token_hex(16)
    seed = earlier[0].seed if earlier else first_seed
    counter = 1 + max((binding.counter for binding in earlier), default=0)
    return Binding(secrets.token_hex(8), snapshot.identity, seed, counter, secrets.token_hex(4))


def _latest_pauses(ledger: Ledger, theirs: Binding | None) -> list[Pause]:
    """Where the sheet is ahead: its pauses, changed by what has been asked of this ledger since it last wrote."""
    ours, here = ledger.memos.binding(), ledger.memos.pauses()
    if theirs is None or (ours and ours.ledger == theirs.ledger and ours.counter >= theirs.counter):
        return here
    shared, there = PAUSES.load(ours.pauses if ours else []), PAUSES.load(theirs.pauses)
    return [pause for pause in dict.fromkeys([*here, *there]) if pause not in shared or pause in set(here) & set(there)]


def _recover(
    context: PublisherContext, lanes: Sequence[ConfiguredLane], routing: Routing, sheet: Sheet, binding: Binding
) -> Counter[str]:
    ledger, counts = context.ledger, Counter[str]()
    # Of rows with one id, one that has been taken stands for them.
    unused_first = sorted(sheet.rows, key=lambda row: row.word is not Status.UNUSED)
    rows = {binding.marker(row.id): row for row in unused_first if row.id}
    rendered = {topic.row_id for topic in ledger.topics.active() if topic.state is TopicState.RENDERED}
    rendered |= {rows[marker].id for marker in binding.under_way if marker in rows}
    sought = {marker for marker, row in rows.items() if _may_have_begun(sheet, row, rendered)}
    found = {
        lane.name: _linked(context, lane, sheet, rows, sought) | reconcile.search(context, lane, rows, sought)
        for lane in lanes
    }
    blind = {lane.destination for lane in unsearchable(lanes)}
    for marker, row in rows.items():
        under_way = row.word is Status.CLAIMED or row.id in rendered or _may_be_partly_out(sheet, row, routing, blind)
        if not under_way and not any(marker in on_lane for on_lane in found.values()):
            continue
        claim = _claim(ledger, sheet, row, routing)
        with ledger.transaction():
            for lane in lanes:
                if status := found[lane.name].get(marker):
                    out = _is_out(sheet, row, status)
                    with held_intent(ledger, claim, lane) as intent:
                        record_found(context, intent, status, "Found by its marker in a rebuild.", out=out)
                    counts["out" if out else "uploaded, not public"] += 1
                elif lane.destination in claim.lanes and row.word is not Status.USED and _doubt(context, claim, lane):
                    counts["uncertain"] += 1
            ledger.intents.settle_topic(row.id)
            # A finished row keeps its links: stores are not asked about it, so the ledger lacks theirs.
            if row.word is Status.USED and sheet.text(row, Column.URL):
                ledger.topics.mark_shown(ledger.topics.among([row.id]))
    return counts


def _may_have_begun(sheet: Sheet, row: Row, rendered: Collection[str]) -> bool:
    """A row that failed, or was set back, may be out on one of its lanes all the same."""
    if row.word is Status.UNUSED:
        return row.id in rendered or bool(sheet.text(row, Column.URL))
    return row.word is not Status.USED


def unsearchable(lanes: Sequence[ConfiguredLane]) -> list[ConfiguredLane]:
    return [lane for lane in lanes if not isinstance(lane.adapter, Searchable)]


def _may_be_partly_out(sheet: Sheet, row: Row, routing: Routing, blind: set[str]) -> bool:
    """It failed on one lane, and on another nothing would show that it is out."""
    lanes = claim_of(sheet, row, routing).lanes if blind and row.word is Status.FAILED else {}
    return len(lanes) > 1 and not blind.isdisjoint(lanes)


def _linked(
    context: PublisherContext, lane: ConfiguredLane, sheet: Sheet, rows: Mapping[str, Row], sought: Collection[str]
) -> dict[str, RemoteStatus]:
    """The listing lags, and a link of ours that it lacks would pass for an editor's word that the row is done."""
    adapter, found = lane.signed_in(context.clock), {}
    for marker in sought if lane.settings.staged else ():
        for link in sheet.links(rows[marker]):
            with suppress(Misconfigured):  # Another lane's link.
                status = retry(partial(adapter.look, Ref(adapter.parse_id(link), marker)), context.clock)
                # One that was adopted has no marker, and its row is not used while other lanes wait.
                is_adopted = not status.marker and status.stage is Stage.LIVE
                if status.marker == marker or is_adopted:
                    found[marker] = status
    return found


def _claim(ledger: Ledger, sheet: Sheet, row: Row, routing: Routing) -> Claim:
    """It may have been sent to the lanes that the ledger last knew of, or to those that the row names now."""
    claim, topic = claim_of(sheet, row, routing), ledger.topics.get(row.id)
    return replace(claim, lanes={**topic.lanes, **claim.lanes}) if topic else claim


def _is_out(sheet: Sheet, row: Row, status: RemoteStatus) -> bool:
    """One that is not public has been out if its row links to it: it was released as private, or hidden since."""
    linked = status.id in sheet.cells.link(row, Column.URL)
    return status.stage is Stage.LIVE or (status.stage is Stage.READY and linked)


def _doubt(context: PublisherContext, claim: Claim, lane: ConfiguredLane) -> bool:
    """Not finding it proves nothing. Returns False if the ledger knows its id, or how it ended."""
    with held_intent(context.ledger, claim, lane) as intent:
        if intent.state not in (IntentState.PENDING, IntentState.UNCERTAIN):
            return False
        why = "sheetcast's records of it were lost, and it was not found on the platform."
        doubt: dict[str, Any] = {"handle": None, "sealed_at": context.clock.now(), "reason": f"Uncertain. {why}"}
        context.ledger.intents.move(intent, IntentState.UNCERTAIN, why, trouble=IntentTrouble.UNCERTAIN, **doubt)
        return True
