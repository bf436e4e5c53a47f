"""What a person settles: `adopt` and `resolve`. Both go through the same intents as a slot does."""

from collections.abc import Iterator
from contextlib import contextmanager

from core.clock import retry
from core.ledger import Ledger
from core.model.content import split_list
from core.model.failures import Invalid, LeaseLost, Misconfigured, NeedsPerson
from core.model.lanes import Routing
from core.model.records import Binding, Claim, Intent
from core.model.states import IntentState
from publisher import reconcile
from publisher.lanes.base import Outcome, Receipt, Stage, Standing
from publisher.route import Route, Workshop, operation_key
from sheets.board import Board
from sheets.columns import Column, Word
from sheets.rows import Row, Sheet

_WITHOUT_ID = (IntentState.PENDING, IntentState.UNCERTAIN)


def adopt(shop: Workshop, route: Route, routing: Routing, board: Board, row_id: str, given: str) -> str:
    """Record that the row is out on this lane. Nothing on the platform is changed."""
    ledger, sheet, row = shop.ledger, board.sheet, board.row(row_id)
    if row is None:
        several = row_id in sheet.repeats
        raise Misconfigured(f"{'Several rows have' if several else 'No row has'} the row_id {row_id!r}.")
    standing = _look(shop, route, board.binding.marker(row_id), given)
    with ledger.transaction():
        _check_unowned(ledger, route, row_id, standing.id)
        claim = claim_of(sheet, row, routing)
        with entered(ledger, claim, route) as intent:
            if intent.state is IntentState.RELEASED and intent.remote_id != standing.id:
                raise NeedsPerson(
                    f"{row_id} is already out as {intent.remote_id}. `sheetcast audit` looks for duplicates."
                )
            record_found(shop, intent, standing, "Adopted by a person.", out=True)
        _open_other_lanes(ledger, claim, row)
    return f"{row_id} is recorded as out on {route.name}: {standing.url or standing.id}"


def adoptable(shop: Workshop, route: Route, board: Board) -> Iterator[tuple[str, str]]:
    """The id and link of each row that has a link in `url` and is not yet recorded as out on this lane."""
    desk, sheet = shop.mirror.desk, board.sheet
    out = {i.row_id for i in shop.ledger.intents.ever_on(route.destination) if i.state is IntentState.RELEASED}
    rows = [row for row in sheet.rows if row.id and row.id not in out and sheet.text(row, Column.URL)]
    if desk.table.live and (labelled := [row for row in rows if not sheet.links(row)]):
        desk.patiently(lambda: desk.look_behind(sheet, labelled))
    return ((row.id, links[0]) for row in rows if (links := sheet.links(row)))


def resolve_with_id(shop: Workshop, route: Route, binding: Binding, row_id: str, given: str) -> str:
    with _unsettled(shop.ledger, route.destination, row_id) as intent:
        standing = _look(shop, route, operation_key(binding.marker(row_id), intent), given)
        with shop.ledger.transaction():
            _check_unowned(shop.ledger, route, row_id, standing.id)
            record_found(shop, intent, standing, "A person gave its id.", out=standing.stage is Stage.LIVE)
    return f"{row_id} is {standing.id}. " + (
        "It is out." if standing.stage is Stage.LIVE else "It goes out in its turn."
    )


def resolve_by_retry(shop: Workshop, route: Route, binding: Binding, row_id: str) -> str:
    """One more look first: a person's word is taken only where the platform has none."""
    ledger = shop.ledger
    with _unsettled(ledger, route.destination, row_id) as intent:
        if intent.state is IntentState.PENDING:
            ledger.intents.amend(intent, "A person asked for another try.", not_before=None, setbacks=0)
            return f"Nothing of {row_id} has been sent. The next pass tries it."
        if intent.state is IntentState.UNCERTAIN:
            finding = reconcile.inspect(shop, route, binding, intent, thorough=True)
            if finding.outcome in (Outcome.ARRIVED, Outcome.UNFINISHED):
                reconcile.apply(ledger, intent, finding)
                return f"{row_id} will not be sent again. {finding.reading} The next pass finishes it."
        elif intent.remote_id:
            key, remote_id = operation_key(binding.marker(row_id), intent), intent.remote_id
            standing = retry(lambda: route.lane(shop.clock).look(key, remote_id, ""), shop.clock)
            if standing.stage not in (Stage.MISSING, Stage.REJECTED):
                raise NeedsPerson(f"{row_id} is on the platform as {remote_id}, so it will not be sent again.")
        with ledger.transaction():
            topic, why = ledger.topics.enter_known(row_id), "A person asked for it to be sent again."
            reconcile.clear_problems(ledger, intent)
            if intent.state is IntentState.UNCERTAIN:
                ledger.intents.start_over(intent, why)
            else:
                ledger.handover.replace(intent, topic, why)
            ledger.intents.settle_topic(row_id)
    return f"{row_id} will be sent again in its turn."


def resolve_by_drop(ledger: Ledger, destination: str, row_id: str) -> str:
    with _unsettled(ledger, destination, row_id) as intent, ledger.transaction():
        if intent.state is not IntentState.DROPPED:
            ledger.topics.enter_known(row_id)
            reconcile.clear_problems(ledger, intent)
            ledger.intents.close(intent, IntentState.DROPPED, "Dropped by a person.")
    return f"{row_id} is dropped on {intent.lane}. Whatever reached the platform stays there."


def _look(shop: Workshop, route: Route, key: str, given: str) -> Standing:
    lane = route.lane(shop.clock)
    remote_id = lane.parse_id(given)
    standing = retry(lambda: lane.look(key, remote_id, ""), shop.clock)
    if standing.stage in (Stage.MISSING, Stage.REJECTED):
        raise NeedsPerson(f"{standing.detail} Nothing was recorded.")
    return standing


def _check_unowned(ledger: Ledger, route: Route, row_id: str, remote_id: str) -> None:
    if (owner := ledger.intents.owner_of(route.destination, remote_id)) not in (None, row_id):
        raise NeedsPerson(f"{remote_id} is already recorded for the row {owner}.")


def claim_of(sheet: Sheet, row: Row, routing: Routing) -> Claim:
    try:
        lanes = routing.chosen(split_list(sheet.text(row, Column.LANES)))
    except Invalid:  # A lane has been renamed since: any of them may have had it.
        lanes = list(routing.lanes.values())
    names = {lane.destination: lane.name for lane in lanes}
    return Claim(row.id, row.topic, sheet.link(row, Column.FILE), sheet.fingerprint(row), names)


@contextmanager
def entered(ledger: Ledger, claim: Claim, route: Route) -> Iterator[Intent]:
    """The row's intent on this lane, made if need be, and held."""
    topic = ledger.topics.enter(claim)
    intent = next((i for i in ledger.intents.of([claim.row_id]) if i.destination == route.destination), None)
    sha256 = topic.render.media.sha256 if topic.render else None
    with ledger.handover.holding(
        intent or ledger.intents.add(claim.row_id, route.destination, route.name, sha256)
    ) as held:
        yield held


def _open_other_lanes(ledger: Ledger, claim: Claim, row: Row) -> None:
    """A row adopted on one lane still goes out on its others, unless it is already marked used."""
    topic = ledger.topics.enter(claim)
    if row.word is not Word.USED and topic.render is None:
        served = {intent.destination for intent in ledger.intents.of([row.id])}
        for destination in claim.lanes.keys() - served:
            ledger.intents.add(row.id, destination, claim.lanes[destination], None)
    ledger.intents.settle_topic(row.id)


def record_found(shop: Workshop, intent: Intent, standing: Standing, reading: str, *, out: bool) -> None:
    """Give a held intent this id. One that already has another is set aside, since an id is written once."""
    ledger, now = shop.ledger, shop.clock.now()
    if intent.state is IntentState.RELEASED:
        return
    topic = ledger.topics.enter_known(intent.row_id)
    reconcile.clear_problems(ledger, intent)
    if intent.state not in _WITHOUT_ID and (intent.remote_id != standing.id or not intent.is_open):
        intent = ledger.handover.replace(intent, topic, f"Set aside for {standing.id}.")
    elif intent.remote_id is None or out:
        ledger.intents.let_go(intent)
    else:
        return
    with ledger.handover.holding(intent) as held:
        if held.remote_id is None:
            held = reconcile.record_receipt(ledger, held, Receipt(standing.id, standing.url, standing.raw), reading)
        if out:
            ledger.intents.release(held, standing.url, min(standing.at or now, now), standing.metadata, standing.raw)


@contextmanager
def _unsettled(ledger: Ledger, destination: str, row_id: str) -> Iterator[Intent]:
    intents = [i for i in ledger.intents.of([row_id]) if i.destination == destination]
    if not intents:
        raise Misconfigured(
            f"The ledger has nothing to settle for {row_id!r} there. `sheetcast status` lists what is open."
        )
    held = ledger.intents.acquire(intents[0])
    if held is None:
        raise LeaseLost(f"A worker has {row_id} in hand. Try again when it is done, or its lease has run out.")
    try:
        if held.state in (IntentState.RELEASED, IntentState.SUPERSEDED):
            raise NeedsPerson(f"{row_id} is already settled: {held.url or held.remote_id or 'set aside'}.")
        yield held
    finally:
        ledger.intents.let_go(held)
