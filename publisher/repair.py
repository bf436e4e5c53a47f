"""What a person settles: `adopt` and `resolve`. Both go through the same intents as a slot does."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from core.ledger import Ledger
from core.ledger.intents import UNTROUBLED
from core.model.columns import Column, Status
from core.model.failures import LeaseLost, Misconfigured, NeedsPerson, Transient, Wait
from core.model.lanes import Routing
from core.model.records import Binding, Claim, Intent
from core.model.states import IntentState
from core.queue.row_lanes import possible_lanes
from core.wording import delivery as wording
from publisher import reconcile
from publisher.context import ConfiguredLane, PublisherContext, ref_of
from publisher.lanes.base import Outcome, Receipt, Ref, RemoteStatus, Stage, operation_key
from publisher.lanes.protocols import MOST_ATTEMPTS, Auditable, Lane, Searchable, last_attempt
from sheets.cells.rows import Row, Sheet
from sheets.read import SheetState

_GONE = (Stage.MISSING, Stage.REJECTED, Stage.DOUBTFUL)
_SEND_AGAIN = "A person asked for it to be sent again."


def adopt(
    context: PublisherContext, lane: ConfiguredLane, routing: Routing, state: SheetState, row_id: str, given: str
) -> str:
    """Record that the row is out on this lane. Nothing on the platform is changed."""
    ledger, row = context.ledger, state.row(row_id)
    if row is None:
        raise Misconfigured(wording.no_single_row(row_id, are_several=row_id in state.sheet.repeats))
    status = _look_up(context, lane, state.binding.marker(row_id), given)
    claim = claim_to_record(state.sheet, row, routing)
    with ledger.transaction():
        _check_unowned(ledger, lane, row_id, status.id)
        topic = ledger.topics.enter(claim)
        if topic.topic != claim.topic and not ledger.intents.of([row_id]):
            # Nothing was made from the words of an earlier claim, so the video is that of the row as it reads now.
            ledger.topics.move(topic, topic.state, topic=claim.topic)
        with held_intent(ledger, claim, lane) as intent:
            if intent.state is IntentState.RELEASED and intent.remote_id != status.id:
                raise NeedsPerson(wording.already_out_as(row_id, intent.remote_id))
            record_found(context, lane, intent, status, "Adopted by a person.", out=True)
        _open_other_lanes(ledger, claim, row)
    return wording.adopted(row_id, lane.name, status.url or status.id, is_public=status.stage is Stage.LIVE)


def adoptable(
    context: PublisherContext, lane: ConfiguredLane, routing: Routing, state: SheetState
) -> Iterator[tuple[str, str]]:
    """Yield the id and link of each of this lane's rows that is not recorded as out on it, and has a new link."""
    session, sheet = context.sheet.session, state.sheet
    linked = [row for row in sheet.rows if row.id and sheet.text(row, Column.URL)]
    intents = context.ledger.intents.of([row.id for row in linked])
    released = [intent for intent in intents if intent.state is IntentState.RELEASED]
    out = {intent.row_id for intent in released if intent.destination == lane.destination}
    rows = [row for row in linked if row.id not in out and _may_have_gone_to(lane, sheet, row, routing)]
    labelled = [row for row in rows if not sheet.links(row)]
    if session.table.live and labelled:
        session.with_retries(lambda: session.read_details(sheet, labelled))
    yield from _new_links(lane.adapter, sheet, rows, released)


def _may_have_gone_to(lane: ConfiguredLane, sheet: Sheet, row: Row, routing: Routing) -> bool:
    # A blank cell says where new rows go, and nothing of where an old one went.
    return not sheet.text(row, Column.LANES) or lane.destination in claim_of(sheet, row, routing).lanes


def _new_links(
    adapter: Lane, sheet: Sheet, rows: Sequence[Row], released: Sequence[Intent]
) -> Iterator[tuple[str, str]]:
    recorded = {(intent.row_id, intent.url) for intent in released}
    for row in rows:
        if links := [link for link in sheet.links(row) if (row.id, link) not in recorded]:
            yield row.id, _link_for(adapter, links)


def resolve_with_id(
    context: PublisherContext, lane: ConfiguredLane, routing: Routing, state: SheetState, row_id: str, given: str
) -> str:
    """Settle a doubt with the id or link that a person has found."""
    row = state.row(row_id)
    with _unsettled(context.ledger, lane.destination, row_id) as intent:
        status = _look_up(context, lane, state.binding.marker(row_id), given, intent.attempt)
        out = status.stage is Stage.LIVE
        with context.ledger.transaction():
            _check_unowned(context.ledger, lane, row_id, status.id)
            record_found(context, lane, intent, status, "A person gave its id.", out=out)
            # Its followers were let go when it was refused or given up.
            if row and out and not intent.is_open:
                _open_other_lanes(context.ledger, claim_of(state.sheet, row, routing), row)
    return wording.identified(row_id, status.id, is_out=out)


def resolve_by_retry(context: PublisherContext, lane: ConfiguredLane, binding: Binding, row_id: str) -> str:
    """Have the row sent again, unless one more look finds it. A person's word never overrules the platform's."""
    ledger, sheet = context.ledger, context.sheet.latest().sheet
    with _unsettled(ledger, lane.destination, row_id) as intent:
        if intent.state is IntentState.PENDING:
            ledger.intents.amend(intent, "A person asked for another try.", not_before=None, setbacks=0)
            return wording.nothing_sent_yet(row_id)
        if intent.state is IntentState.UNCERTAIN and not intent.remote_id:
            finding = reconcile.inspect(context, lane, binding, intent, thorough=True)
            if finding.outcome in (Outcome.ARRIVED, Outcome.UNFINISHED):
                reconcile.record_finding(ledger, intent, finding)
                return wording.found_after_all(row_id, finding.reading)
        else:
            _check_gone(context, lane, binding, intent)
        _send_again(ledger, intent)
    if (row := sheet.by_id.get(row_id)) and row.word is Status.USED:
        return wording.sent_again_once_kept(row_id, sheet.names)
    return wording.to_be_sent_again(row_id, has_a_row=row_id in sheet.by_id or row_id in sheet.repeats)


def resolve_as_gone(context: PublisherContext, lane: ConfiguredLane, binding: Binding, row_id: str) -> str:
    """Record that a video was deleted on purpose. It still counts as out, so it is never sent again."""
    ledger, intent = context.ledger, _intent_on(context.ledger, lane.destination, row_id)
    if intent is None or intent.state is not IntentState.RELEASED:
        raise Misconfigured(wording.never_went_out(row_id, lane.name))
    if isinstance(lane.adapter, Auditable) and lane.look(ref_of(binding, intent), context.clock).stage not in _GONE:
        raise NeedsPerson(wording.still_there(row_id, intent.url or intent.remote_id))
    with ledger.handover.holding(intent) as held:
        ledger.intents.amend(held, "A person says that it was deleted on purpose.", deleted_on_purpose=True)
    return wording.deleted_on_purpose(row_id)


def resolve_by_drop(ledger: Ledger, destination: str, row_id: str, why: str = "Dropped by a person.") -> str:
    with _unsettled(ledger, destination, row_id) as intent, ledger.transaction():
        if intent.state is not IntentState.DROPPED:
            ledger.topics.enter_known(row_id)
            ledger.intents.close(intent, IntentState.DROPPED, why)
    return wording.dropped(row_id, intent.lane)


def drop_unless_queued(context: PublisherContext, lane: ConfiguredLane, binding: Binding, row_id: str) -> str:
    """Give up a row on this lane. A post that a relay still has queued would go out anyway, so that is refused."""
    intent = _intent_on(context.ledger, lane.destination, row_id)
    if intent and intent.is_open and _is_queued(context, lane, ref_of(binding, intent)):
        raise NeedsPerson(wording.queued_so_not_dropped(row_id))
    return resolve_by_drop(context.ledger, lane.destination, row_id)


def _is_queued(context: PublisherContext, lane: ConfiguredLane, ref: Ref) -> bool:
    if lane.settings.staged or not ref.id:
        return False
    try:
        return lane.look(ref, context.clock).is_queued
    except (NeedsPerson, Transient, Wait):  # Dropping must stay possible when the account is out of reach.
        return False


def claim_of(sheet: Sheet, row: Row, routing: Routing) -> Claim:
    """Return a claim on the row for every lane to which it may have gone."""
    lanes = possible_lanes(sheet.cells.lanes(row), routing)
    names = {lane.destination: lane.name for lane in lanes}
    return Claim(row.id, row.topic, sheet.cells.link(row, Column.FILE), sheet.fingerprint(row), names)


def claim_to_record(sheet: Sheet, row: Row, routing: Routing) -> Claim:
    """Return the claim under which a row that is found to be out is recorded.

    A used row is bound only for the lanes that its cell names. Today's defaults and followers say nothing of where it
    went, and an editor may yet add them.
    """
    claim, named = claim_of(sheet, row, routing), sheet.cells.lanes(row)
    if row.word is not Status.USED:
        return claim
    return replace(claim, lanes={destination: name for destination, name in claim.lanes.items() if name in named})


@contextmanager
def held_intent(ledger: Ledger, claim: Claim, lane: ConfiguredLane) -> Iterator[Intent]:
    """Hold the row's intent on this lane, and first make one if there is none."""
    topic = ledger.topics.enter(claim)
    sha256 = topic.render.media.sha256 if topic.render else None
    intent = _intent_on(ledger, lane.destination, claim.row_id)
    name = claim.lanes.get(lane.destination, lane.name)  # Of lanes that share the account, the row's own.
    intent = intent or ledger.intents.add(claim.row_id, lane.destination, name, sha256)
    with ledger.handover.holding(intent) as held:
        yield held


def record_found(
    context: PublisherContext, lane: ConfiguredLane, intent: Intent, status: RemoteStatus, summary: str, *, out: bool
) -> None:
    """Give a held intent what was found, inside a transaction. Where it doesn't fit, a new attempt takes it."""
    ledger, now = context.ledger, context.clock.now()
    if intent.state is IntentState.RELEASED:
        return
    topic = ledger.topics.enter_known(intent.row_id)
    if not _fits(intent, status):
        successor = ledger.handover.replace(intent, topic, f"Set aside for {status.id}.")
        with ledger.handover.holding(successor) as held:
            record_found(context, lane, held, status, summary, out=out)
        return
    if intent.remote_id is None:
        intent = reconcile.record_receipt(ledger, intent, Receipt(status.id, status.url, status.raw), summary)
    if out:
        ledger.intents.release(intent, status.url, min(status.at or now, now), status.metadata, status.raw)
    elif not lane.settings.staged:
        # Such a lane has no private stage, so what it has will go out by itself, and no new take may replace it.
        ledger.intents.amend(intent, going_out=True)


def _fits(intent: Intent, status: RemoteStatus) -> bool:
    """Say whether the intent can take what was found. Its id is written once, and its attempt is in the key."""
    return intent.is_open and intent.remote_id in (None, status.id) and intent.attempt >= status.attempt


def _open_other_lanes(ledger: Ledger, claim: Claim, row: Row) -> None:
    """Let a row that was adopted on one lane go out on its others, unless it is already marked used."""
    topic = ledger.topics.enter(claim)
    if row.word is not Status.USED and topic.back_catalogue is None:
        served = {intent.destination for intent in ledger.intents.of([row.id])}
        for destination, lane in claim.lanes.items():
            if destination not in served:
                ledger.intents.add(row.id, destination, lane, topic.render.media.sha256 if topic.render else None)
    ledger.intents.settle_topic(row.id)


def _link_for(adapter: Lane, links: Sequence[str]) -> str:
    """Return the first link that the lane can read, or else the very first, so that the person hears why not."""
    for link in links:
        with suppress(Misconfigured):
            adapter.parse_id(link)
            return link
    return links[0]


def _look_up(
    context: PublisherContext, lane: ConfiguredLane, marker: str, given: str, attempt: int = 1
) -> RemoteStatus:
    def look(key: str) -> RemoteStatus:
        return lane.look(Ref(lane.adapter.parse_id(given), key), context.clock)

    status = look(operation_key(marker, attempt))
    if status.stage in _GONE and not lane.settings.staged and isinstance(lane.adapter, Searchable):
        # A ledger that was lost may have sent it under a later key.
        status = last_attempt(marker, look, MOST_ATTEMPTS) or status
    if status.stage in _GONE:
        raise NeedsPerson(wording.nothing_recorded(status.detail))
    return status


def _check_unowned(ledger: Ledger, lane: ConfiguredLane, row_id: str, remote_id: str) -> None:
    if (owner := ledger.intents.owner_of(lane.destination, remote_id)) not in (None, row_id):
        raise NeedsPerson(wording.belongs_to_another_row(remote_id, owner))


def _check_gone(context: PublisherContext, lane: ConfiguredLane, binding: Binding, intent: Intent) -> None:
    """Raise `NeedsPerson` if the platform has this attempt, or still means to post it."""
    remote_id, row_id = intent.remote_id, intent.row_id
    if remote_id is None and intent.sealed_at:  # It was dropped while uncertain, and may have turned up since.
        receipt = reconcile.inspect(context, lane, binding, intent, thorough=True).receipt
        remote_id = receipt.id if receipt else None
    if not remote_id:
        return
    status = lane.look(replace(ref_of(binding, intent), id=remote_id), context.clock)
    if status.is_queued:
        raise NeedsPerson(wording.queued_so_not_sent_again(row_id, status.detail))
    if status.stage not in _GONE:
        raise NeedsPerson(wording.on_the_platform(row_id, remote_id, is_open=intent.is_open))


def _send_again(ledger: Ledger, intent: Intent) -> None:
    with ledger.transaction():
        topic = ledger.topics.enter_known(intent.row_id)
        if intent.state is IntentState.UNCERTAIN and not intent.remote_id:
            ledger.intents.amend(ledger.intents.start_over(intent, _SEND_AGAIN), **UNTROUBLED)
        else:
            ledger.handover.replace(intent, topic, _SEND_AGAIN)
        ledger.intents.settle_topic(intent.row_id)


def _intent_on(ledger: Ledger, destination: str, row_id: str) -> Intent | None:
    return next((intent for intent in ledger.intents.of([row_id]) if intent.destination == destination), None)


@contextmanager
def _unsettled(ledger: Ledger, destination: str, row_id: str) -> Iterator[Intent]:
    """Hold the row's intent on this destination, which must still be open to a person's decision."""
    if (intent := _intent_on(ledger, destination, row_id)) is None:
        raise Misconfigured(wording.nothing_to_settle(row_id))
    if (held := ledger.intents.acquire(intent)) is None:
        raise LeaseLost(wording.being_worked_on(row_id))
    try:
        if held.state in (IntentState.RELEASED, IntentState.SUPERSEDED):
            raise NeedsPerson(wording.already_settled(row_id, held.url or held.remote_id))
        yield held
    finally:
        ledger.intents.let_go(held)
