"""What a person settles: `adopt` and `resolve`. Both go through the same intents as a slot does."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from core.clock import retry
from core.ledger import Ledger
from core.ledger.intents import UNTROUBLED
from core.model.columns import Column, Status
from core.model.failures import LeaseLost, Misconfigured, NeedsPerson, Transient, Wait
from core.model.lanes import Routing
from core.model.records import Binding, Claim, Intent
from core.model.states import IntentState
from core.queue.row_lanes import possible_lanes
from publisher import reconcile
from publisher.context import ConfiguredLane, PublisherContext, ref_of
from publisher.lanes.base import Outcome, Receipt, Ref, RemoteStatus, Stage, operation_key
from publisher.lanes.protocols import MOST_ATTEMPTS, Auditable, Lane, Searchable, last_attempt
from sheets.cells.rows import Row, Sheet
from sheets.read import SheetState

_GONE = (Stage.MISSING, Stage.REJECTED, Stage.DOUBTFUL)
GONE = "gone"
"""In an intent's `sent`: it was deleted on purpose."""
_SEND_AGAIN = "A person asked for it to be sent again."


def adopt(
    context: PublisherContext, lane: ConfiguredLane, routing: Routing, reading: SheetState, row_id: str, given: str
) -> str:
    """Record that the row is out on this lane. Nothing on the platform is changed."""
    ledger, row = context.ledger, reading.row(row_id)
    if row is None:
        several = row_id in reading.sheet.repeats
        raise Misconfigured(f"{'Several rows have' if several else 'No row has'} the row_id {row_id!r}.")
    status = _look_up(context, lane, reading.binding.marker(row_id), given)
    claim = claim_of(reading.sheet, row, routing)
    with ledger.transaction():
        _check_unowned(ledger, lane, row_id, status.id)
        with held_intent(ledger, claim, lane) as intent:
            if intent.state is IntentState.RELEASED and intent.remote_id != status.id:
                raise NeedsPerson(
                    f"{row_id} is already out as {intent.remote_id}. `sheetcast audit` looks for duplicates."
                )
            record_found(context, intent, status, "Adopted by a person.", out=True)
        _open_other_lanes(ledger, claim, row)
    caution = "" if status.stage is Stage.LIVE else " It is not public, and sheetcast leaves it so."
    return f"{row_id} is recorded as out on {lane.name}: {status.url or status.id}{caution}"


def adoptable(
    context: PublisherContext, lane: ConfiguredLane, routing: Routing, reading: SheetState
) -> Iterator[tuple[str, str]]:
    """The id and link of each of this lane's rows that is not recorded as out on it, and has a link that is new."""
    session, sheet = context.sheet.session, reading.sheet
    linked = [row for row in sheet.rows if row.id and sheet.text(row, Column.URL)]
    released = [i for i in context.ledger.intents.of([row.id for row in linked]) if i.state is IntentState.RELEASED]
    out = {intent.row_id for intent in released if intent.destination == lane.destination}
    recorded = {(intent.row_id, intent.url) for intent in released}
    # A blank cell says where new rows go, and nothing of where an old one went.
    elsewhere = {
        row.id
        for row in linked
        if sheet.text(row, Column.LANES) and lane.destination not in claim_of(sheet, row, routing).lanes
    }
    rows = [row for row in linked if row.id not in out and row.id not in elsewhere]
    if session.table.live and (labelled := [row for row in rows if not sheet.links(row)]):
        session.with_retries(lambda: session.read_details(sheet, labelled))
    for row in rows:
        if links := [link for link in sheet.links(row) if (row.id, link) not in recorded]:
            yield row.id, _link_for(lane.adapter, links)


def resolve_with_id(context: PublisherContext, lane: ConfiguredLane, binding: Binding, row_id: str, given: str) -> str:
    with _unsettled(context.ledger, lane.destination, row_id) as intent:
        status = _look_up(context, lane, binding.marker(row_id), given, intent.attempt)
        out = status.stage is Stage.LIVE
        with context.ledger.transaction():
            _check_unowned(context.ledger, lane, row_id, status.id)
            record_found(context, intent, status, "A person gave its id.", out=out)
    return f"{row_id} is {status.id}. {'It is out.' if out else 'It goes out in its turn.'}"


def resolve_by_retry(context: PublisherContext, lane: ConfiguredLane, binding: Binding, row_id: str) -> str:
    """One more look first: a person's word is taken only where the platform has none."""
    ledger = context.ledger
    with _unsettled(ledger, lane.destination, row_id) as intent:
        if intent.state is IntentState.PENDING:
            ledger.intents.amend(intent, "A person asked for another try.", not_before=None, setbacks=0)
            return f"Nothing of {row_id} has been sent. The next pass tries it."
        if intent.state is IntentState.UNCERTAIN and not intent.remote_id:
            finding = reconcile.inspect(context, lane, binding, intent, thorough=True)
            if finding.outcome in (Outcome.ARRIVED, Outcome.UNFINISHED):
                reconcile.apply(ledger, intent, finding)
                return f"{row_id} will not be sent again. {finding.reading} The next pass finishes it."
        else:
            _check_gone(context, lane, binding, intent)
        _send_again(ledger, intent)
    return f"{row_id} will be sent again in its turn."


def resolve_as_gone(context: PublisherContext, lane: ConfiguredLane, binding: Binding, row_id: str) -> str:
    """It went out, and was deleted on purpose. It still counts as out, so it is never sent again."""
    ledger, intent = context.ledger, _intent_on(context.ledger, lane.destination, row_id)
    if intent is None or intent.state is not IntentState.RELEASED:
        raise Misconfigured(f"{row_id!r} has not gone out on {lane.name}. To give it up, use --drop.")
    if isinstance(lane.adapter, Auditable) and _look(context, lane, ref_of(binding, intent)).stage not in _GONE:
        raise NeedsPerson(f"{row_id} is still there: {intent.url or intent.remote_id}. Nothing was recorded.")
    with ledger.handover.holding(intent) as held:
        ledger.intents.amend(held, "A person says that it was deleted on purpose.", sent={**held.sent, GONE: True})
    return f"{row_id} is recorded as deleted on purpose. The audit passes over it, and it is not sent again."


def resolve_by_drop(ledger: Ledger, destination: str, row_id: str, why: str = "Dropped by a person.") -> str:
    with _unsettled(ledger, destination, row_id) as intent, ledger.transaction():
        if intent.state is not IntentState.DROPPED:
            ledger.topics.enter_known(row_id)
            ledger.intents.close(intent, IntentState.DROPPED, why)
    return f"{row_id} is dropped on {intent.lane}. Whatever reached the platform stays there."


def drop_unless_queued(context: PublisherContext, lane: ConfiguredLane, binding: Binding, row_id: str) -> str:
    """Give up a row on this lane. A post that a relay still has queued would go out anyway, so that is refused."""
    intent = _intent_on(context.ledger, lane.destination, row_id)
    if intent and intent.is_open and _is_queued(context, lane, ref_of(binding, intent)):
        raise NeedsPerson(f"{row_id} was not dropped: it is still queued, and would go out anyway. Cancel it there.")
    return resolve_by_drop(context.ledger, lane.destination, row_id)


def _is_queued(context: PublisherContext, lane: ConfiguredLane, ref: Ref) -> bool:
    if lane.settings.staged or not ref.id:
        return False
    try:
        return _look(context, lane, ref).is_queued
    except (NeedsPerson, Transient, Wait):  # Dropping must stay possible when the account is out of reach.
        return False


def claim_of(sheet: Sheet, row: Row, routing: Routing) -> Claim:
    lanes = possible_lanes(sheet.cells.lanes(row), routing)
    names = {lane.destination: lane.name for lane in lanes}
    return Claim(row.id, row.topic, sheet.cells.link(row, Column.FILE), sheet.fingerprint(row), names)


@contextmanager
def held_intent(ledger: Ledger, claim: Claim, lane: ConfiguredLane) -> Iterator[Intent]:
    """The row's intent on this lane, made if need be."""
    topic = ledger.topics.enter(claim)
    sha256 = topic.render.media.sha256 if topic.render else None
    intent = _intent_on(ledger, lane.destination, claim.row_id)
    name = claim.lanes.get(lane.destination, lane.name)  # Of lanes that share the account, the row's own.
    intent = intent or ledger.intents.add(claim.row_id, lane.destination, name, sha256)
    with ledger.handover.holding(intent) as held:
        yield held


def record_found(context: PublisherContext, intent: Intent, status: RemoteStatus, reading: str, *, out: bool) -> None:
    """Give a held intent what was found, inside a transaction. Where it doesn't fit, a new attempt takes it."""
    ledger, now = context.ledger, context.clock.now()
    if intent.state is IntentState.RELEASED:
        return
    topic = ledger.topics.enter_known(intent.row_id)
    if not _fits(intent, status):
        successor = ledger.handover.replace(intent, topic, f"Set aside for {status.id}.")
        with ledger.handover.holding(successor) as held:
            record_found(context, held, status, reading, out=out)
        return
    if intent.remote_id is None:
        intent = reconcile.record_receipt(ledger, intent, Receipt(status.id, status.url, status.raw), reading)
    if out:
        ledger.intents.release(intent, status.url, min(status.at or now, now), status.metadata, status.raw)


def _fits(intent: Intent, status: RemoteStatus) -> bool:
    """An id is written once, and a store knows an item by the key of the attempt that sent it."""
    return intent.is_open and intent.remote_id in (None, status.id) and intent.attempt >= status.attempt


def _open_other_lanes(ledger: Ledger, claim: Claim, row: Row) -> None:
    """A row adopted on one lane still goes out on its others, unless it is already marked used."""
    topic = ledger.topics.enter(claim)
    if row.word is not Status.USED and topic.render is None:
        served = {intent.destination for intent in ledger.intents.of([row.id])}
        for destination, lane in claim.lanes.items():
            if destination not in served:
                ledger.intents.add(row.id, destination, lane, None)
    ledger.intents.settle_topic(row.id)


def _link_for(adapter: Lane, links: Sequence[str]) -> str:
    """The first that the lane can read. Failing that the first, so that the person hears why not."""
    for link in links:
        with suppress(Misconfigured):
            adapter.parse_id(link)
            return link
    return links[0]


def _look_up(
    context: PublisherContext, lane: ConfiguredLane, marker: str, given: str, attempt: int = 1
) -> RemoteStatus:
    def look(key: str) -> RemoteStatus:
        return _look(context, lane, Ref(lane.adapter.parse_id(given), key))

    status = look(operation_key(marker, attempt))
    if status.stage in _GONE and not lane.settings.staged and isinstance(lane.adapter, Searchable):
        # A ledger that was lost may have sent it under a later key.
        status = last_attempt(marker, look, MOST_ATTEMPTS) or status
    if status.stage in _GONE:
        raise NeedsPerson(f"{status.detail} Nothing was recorded.")
    return status


def _look(context: PublisherContext, lane: ConfiguredLane, ref: Ref) -> RemoteStatus:
    adapter = lane.signed_in(context.clock)
    return retry(lambda: adapter.look(ref), context.clock)


def _check_unowned(ledger: Ledger, lane: ConfiguredLane, row_id: str, remote_id: str) -> None:
    if (owner := ledger.intents.owner_of(lane.destination, remote_id)) not in (None, row_id):
        raise NeedsPerson(f"{remote_id} is already recorded for the row {owner}.")


def _check_gone(context: PublisherContext, lane: ConfiguredLane, binding: Binding, intent: Intent) -> None:
    remote_id, row_id = intent.remote_id, intent.row_id
    if remote_id is None and intent.sealed_at:  # It was dropped while uncertain, and may have turned up since.
        receipt = reconcile.inspect(context, lane, binding, intent, thorough=True).receipt
        remote_id = receipt.id if receipt else None
    if not remote_id:
        return
    status = _look(context, lane, replace(ref_of(binding, intent), id=remote_id))
    if status.is_queued:
        raise NeedsPerson(f"{row_id} will not be sent again, since it would go out twice. {status.detail}")
    if status.stage not in _GONE:
        advice = "" if intent.is_open else " To go on with that one, an operator runs `sheetcast resolve --id`."
        raise NeedsPerson(f"{row_id} is on the platform as {remote_id}, so it will not be sent again.{advice}")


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
    if (intent := _intent_on(ledger, destination, row_id)) is None:
        raise Misconfigured(
            f"The ledger has nothing to settle for {row_id!r} there. `sheetcast status` lists what is open."
        )
    if (held := ledger.intents.acquire(intent)) is None:
        raise LeaseLost(f"sheetcast is working on {row_id} just now. Try again in a few minutes.")
    try:
        if held.state in (IntentState.RELEASED, IntentState.SUPERSEDED):
            raise NeedsPerson(f"{row_id} is already settled: {held.url or held.remote_id or 'set aside'}.")
        yield held
    finally:
        ledger.intents.let_go(held)
