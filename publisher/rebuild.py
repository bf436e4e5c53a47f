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
from core.model.memory import is_same_topic
from core.model.records import Binding, Claim, Intent
from core.model.states import IntentState, IntentTrouble, TopicState
from core.wording import delivery as wording
from publisher import reconcile
from publisher.context import ConfiguredLane, PublisherContext, one_per_destination
from publisher.lanes.base import Ref, RemoteStatus, Stage
from publisher.lanes.protocols import Searchable
from publisher.repair import claim_of, claim_to_record, held_intent, record_found
from sheets.cells.note_cell import has_our_part
from sheets.cells.rows import Row, Sheet
from sheets.notice import note_rebuild
from sheets.safe import binding as guard
from sheets.setup import prepare_for_rebuild
from sheets.tables.base import Change, Snapshot


def rebuild(context: PublisherContext, lanes: Sequence[ConfiguredLane], routing: Routing) -> Counter[str]:
    """Make this ledger the sheet's, and return how many items were out, uploaded or uncertain."""
    session, ledger = context.sheet.session, context.ledger
    prepare_for_rebuild(session, ledger, lambda read: _check_related(ledger.memos.binding(), read))
    return session.exclusively(lambda: _rebuild(context, one_per_destination(lanes), routing))


def _rebuild(context: PublisherContext, lanes: Sequence[ConfiguredLane], routing: Routing) -> Counter[str]:
    """Recover the rows and then write the binding, so that a ledger left half way still refuses to work."""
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
        note_rebuild(ledger, was_behind=_is_behind(ledger.memos.binding(), snapshot.binding))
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


def _is_behind(ours: Binding | None, theirs: Binding | None) -> bool:
    """Say whether another ledger, or a later copy of this one, has been working on the sheet."""
    return ours is not None and theirs is not None and theirs.counter > ours.counter


def _new_binding(ours: Binding | None, snapshot: Snapshot, *, lasting_name: bool) -> Binding:
    """Return a binding with a new ledger id, which locks out every other. The seed stays, and so do the markers."""
    earlier = [binding for binding in (snapshot.binding, ours) if binding]
    first_seed = snapshot.identity if lasting_name else secrets.token_hex(16)
    seed = earlier[0].seed if earlier else first_seed
    counter = 1 + max((binding.counter for binding in earlier), default=0)
    return Binding(secrets.token_hex(8), snapshot.identity, seed, counter, secrets.token_hex(4))


def _latest_pauses(ledger: Ledger, theirs: Binding | None) -> list[Pause]:
    """Return the pauses. If the sheet is ahead they are its own, with what this ledger was asked since it wrote."""
    ours, here = ledger.memos.binding(), ledger.memos.pauses()
    if theirs is None or (ours and ours.ledger == theirs.ledger and ours.counter >= theirs.counter):
        return here
    shared, there = PAUSES.load(ours.pauses if ours else []), PAUSES.load(theirs.pauses)
    return [pause for pause in dict.fromkeys([*here, *there]) if pause not in shared or pause in set(here) & set(there)]


def _recover(
    context: PublisherContext, lanes: Sequence[ConfiguredLane], routing: Routing, sheet: Sheet, binding: Binding
) -> Counter[str]:
    """Give the ledger an intent for all that is found on the platforms, or may be there."""
    ledger, counts = context.ledger, Counter[str]()
    # Of rows with one id, one that has been taken stands for them.
    unused_first = sorted(sheet.rows, key=lambda row: row.word is not Status.UNUSED)
    rows = {binding.marker(row.id): row for row in unused_first if row.id}
    rendered = _rendered_rows(ledger, binding, rows)
    sought = {marker for marker, row in rows.items() if _may_have_begun(sheet, row, rendered)}
    found = {
        lane.name: _linked(context, lane, sheet, rows, sought) | reconcile.search(context, lane, rows, sought)
        for lane in lanes
    }
    blind = {lane.destination for lane in unsearchable(lanes)}
    for marker, row in rows.items():
        its_videos = {name: on_lane[marker] for name, on_lane in found.items() if marker in on_lane}
        was_under_way = row.word is Status.CLAIMED or row.id in rendered
        if its_videos or was_under_way or _may_be_partly_out(sheet, row, routing, blind):
            counts += _recover_row(context, lanes, sheet, row, _claim(ledger, sheet, row, routing), its_videos)
    return counts


def _rendered_rows(ledger: Ledger, binding: Binding, rows: Mapping[str, Row]) -> set[str]:
    """Return the ids of the rows that this ledger, or the sheet's list, knows to have been handed over."""
    in_ledger = {topic.row_id for topic in ledger.topics.active() if topic.state is TopicState.RENDERED}
    return in_ledger | {rows[marker].id for marker in binding.under_way if marker in rows}


def _recover_row(
    context: PublisherContext,
    lanes: Sequence[ConfiguredLane],
    sheet: Sheet,
    row: Row,
    claim: Claim,
    found: Mapping[str, RemoteStatus],
) -> Counter[str]:
    """Record what was found of one row, by lane, and doubt it on its other lanes."""
    ledger, counts = context.ledger, Counter[str]()
    with ledger.transaction():
        for lane in lanes:
            if status := found.get(lane.name):
                out = _is_out(sheet, row, status)
                with held_intent(ledger, claim, lane) as intent:
                    if intent.state is IntentState.RELEASED:
                        _forget_outdated_cells(ledger, intent, status)
                    elif out and not has_our_part(sheet.text(row, Column.NOTE)):
                        _take_the_rows_words(ledger, claim)
                    record_found(context, lane, intent, status, "Found by its marker in a rebuild.", out=out)
                counts["out" if out else "uploaded, not public"] += 1
            elif lane.destination in claim.lanes and row.word is not Status.USED and _doubt(context, claim, lane):
                counts["uncertain"] += 1
        ledger.intents.settle_topic(row.id)
        # A finished row keeps its links: stores are not asked about it, so the ledger lacks theirs.
        if row.word is Status.USED and sheet.text(row, Column.URL):
            ledger.topics.mark_shown(ledger.topics.among([row.id]))
    return counts


def _forget_outdated_cells(ledger: Ledger, released: Intent, status: RemoteStatus) -> None:
    """Drop the record of what was sent, if the video has changed since. An `update` sends only what differs from it."""
    if released.remote_id == status.id and released.metadata_seen != status.metadata:
        ledger.intents.amend(released, cells_sent={}, cells_changing={}, metadata_seen=status.metadata)


def _take_the_rows_words(ledger: Ledger, claim: Claim) -> None:
    """Record that a row with no note went out as it reads. A render that a backup has for other words was replaced."""
    topic = ledger.topics.enter(claim)
    if not is_same_topic(topic.topic, claim.topic):
        ledger.topics.move(topic, topic.state, topic=claim.topic, file=claim.file, render=None)


def _may_have_begun(sheet: Sheet, row: Row, rendered: Collection[str]) -> bool:
    """Say whether to look for the row. One that failed, or was set back, may be out on a lane all the same."""
    if row.id in rendered:  # If it says used, it may have gone out since this ledger was backed up.
        return True
    if row.word is Status.UNUSED:
        return bool(sheet.text(row, Column.URL))
    return row.word is not Status.USED


def unsearchable(lanes: Sequence[ConfiguredLane]) -> list[ConfiguredLane]:
    return [lane for lane in lanes if not isinstance(lane.adapter, Searchable)]


def _may_be_partly_out(sheet: Sheet, row: Row, routing: Routing, blind: set[str]) -> bool:
    """Say whether the row failed on one lane, and has another on which nothing would show that it is out."""
    lanes = claim_of(sheet, row, routing).lanes if blind and row.word is Status.FAILED else {}
    return len(lanes) > 1 and not blind.isdisjoint(lanes)


def _linked(
    context: PublisherContext, lane: ConfiguredLane, sheet: Sheet, rows: Mapping[str, Row], sought: Collection[str]
) -> dict[str, RemoteStatus]:
    """Look up the rows' links. The listing lags, and a link that it lacks would pass for an editor's own."""
    adapter, found = lane.signed_in(context.clock), {}
    if not lane.settings.staged:
        return {}
    for marker in sought:
        for link in sheet.links(rows[marker]):
            with suppress(Misconfigured):  # Another lane's link.
                status = retry(partial(adapter.look, Ref(adapter.parse_id(link), marker)), context.clock)
                # One that was adopted has no marker, and its row is not used while other lanes wait.
                is_adopted = not status.marker and status.stage is Stage.LIVE and rows[marker].word is not Status.USED
                if status.marker == marker or is_adopted:
                    found[marker] = status
    return found


def _claim(ledger: Ledger, sheet: Sheet, row: Row, routing: Routing) -> Claim:
    """Return a claim for the lanes that the row names now, and for those that the ledger last knew of."""
    claim, topic = claim_to_record(sheet, row, routing), ledger.topics.get(row.id)
    return replace(claim, lanes={**topic.lanes, **claim.lanes}) if topic else claim


def _is_out(sheet: Sheet, row: Row, status: RemoteStatus) -> bool:
    """Say whether the video has been released. A private one has if its row links to it."""
    linked = status.id in sheet.cells.link(row, Column.URL)
    return status.stage is Stage.LIVE or (status.stage is Stage.READY and linked)


def _doubt(context: PublisherContext, claim: Claim, lane: ConfiguredLane) -> bool:
    """Make an item that was not found uncertain. Return False if the ledger knows its id, or how it ended."""
    with held_intent(context.ledger, claim, lane) as intent:
        if intent.state not in (IntentState.PENDING, IntentState.UNCERTAIN):
            return False
        why = wording.RECORDS_LOST
        doubt: dict[str, Any] = {"handle": None, "sealed_at": context.clock.now(), "reason": wording.uncertain(why)}
        doubt["going_out"] = not lane.settings.staged  # If it turns up there, it has been posted.
        context.ledger.intents.move(intent, IntentState.UNCERTAIN, why, trouble=IntentTrouble.UNCERTAIN, **doubt)
        return True
