"""`rebuild`: making this ledger the sheet's ledger, from the sheet and from what is on the platforms."""

import secrets
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from core.clock import retry
from core.model.failures import Misconfigured, NeedsPerson
from core.model.lanes import Routing
from core.model.records import Binding
from core.model.states import IntentState, TopicState
from publisher.lanes.base import Stage, Standing
from publisher.repair import claim_of, entered, record_found
from publisher.route import Route, Workshop
from sheets import binding as guard
from sheets.columns import Column, Word
from sheets.rows import Sheet
from sheets.tables.base import Change


def rebuild(shop: Workshop, routes: Sequence[Route], routing: Routing) -> Counter[str]:
    """The binding is written last, so a rebuild that dies half way leaves a ledger that still refuses to work."""
    desk, ledger, counts = shop.mirror.desk, shop.ledger, Counter[str]()

    def work() -> None:
        snapshot = desk.read(lambda _: None)
        sheet, earlier = desk.sheet(snapshot), snapshot.binding or ledger.memos.binding()
        if Column.ROW_ID not in sheet.layout.at or Column.STATUS not in sheet.layout.at:
            raise Misconfigured("This sheet has no row_id or status column, so there is nothing to rebuild from.")
        if (ours := ledger.memos.binding()) and snapshot.binding and ours.seed != snapshot.binding.seed:
            raise NeedsPerson("This ledger belongs to an unrelated sheet. Give this sheet a ledger of its own.")
        if ours and not snapshot.binding and ours.sheet != snapshot.identity and not snapshot.has_renders:
            raise NeedsPerson(
                "This ledger belongs to an unrelated sheet. Give this one its own, and run `sheetcast setup`."
            )
        seed = earlier.seed if earlier else snapshot.identity if desk.table.live else secrets.token_hex(16)
        counter = 1 + max((b.counter for b in (ours, snapshot.binding) if b), default=0)
        fresh = Binding(secrets.token_hex(8), snapshot.identity, seed, counter, secrets.token_hex(4))
        if desk.table.live and sheet.rows:
            desk.look_behind(sheet, [row for row in sheet.rows if row.word is not Word.USED] or sheet.rows[:1])
        counts.clear()
        _recover(shop, routes, routing, sheet, fresh, counts)
        with ledger.transaction():
            for route in routes:
                ledger.stamps.fill_current(route.destination, fresh.ledger)
            ledger.memos.forget("nonces")
            guard.record(ledger, fresh)
        desk.write(sheet.grid, sheet.layout, Change(binding=fresh))

    desk.exclusively(work)
    return counts


def _recover(
    shop: Workshop, routes: Sequence[Route], routing: Routing, sheet: Sheet, binding: Binding, counts: Counter[str]
) -> None:
    ledger = shop.ledger
    # Of rows with one id, the one that has got furthest stands for them.
    rows = {
        binding.marker(row.id): row for row in sorted(sheet.rows, key=lambda r: r.word is not Word.UNUSED) if row.id
    }
    active = {topic.row_id for topic in ledger.topics.active() if topic.state is TopicState.RENDERED}
    suspect = {
        marker
        for marker, row in rows.items()
        if row.word is Word.CLAIMED or (row.id in active and row.word is not Word.USED)
    }
    sought = suspect | {marker for marker, row in rows.items() if row.word in (Word.HOLD, Word.REDO, Word.KEEP)}
    found: dict[tuple[str, str], Standing] = {}
    for route in routes:
        lane = route.lane(shop.clock)
        set_aside = {
            i.remote_id for i in ledger.intents.ever_on(route.destination) if i.state is IntentState.SUPERSEDED
        }
        for standing in retry(partial(lane.find, rows, sought), shop.clock):
            # The first that went public; failing that, the latest.
            best = found.get((standing.marker, route.name))
            if (best is None or best.stage is not Stage.LIVE) and (
                standing.id not in set_aside or standing.stage is Stage.LIVE
            ):
                found[standing.marker, route.name] = standing
    for marker, row in rows.items():
        claim = claim_of(sheet, row, routing)
        if topic := ledger.topics.get(row.id):
            claim = replace(claim, lanes=topic.lanes or claim.lanes)
        here = {route.name: found.get((marker, route.name)) for route in routes}
        if marker not in suspect and not any(here.values()):
            continue
        with ledger.transaction():
            for route in routes:
                if seen := here[route.name]:
                    out = seen.stage is Stage.LIVE or (row.word is Word.USED and seen.stage is Stage.READY)
                    with entered(ledger, claim, route) as intent:
                        record_found(shop, intent, seen, "Found by its marker in a rebuild.", out=out)
                    counts["out" if out else "uploaded, not public"] += 1
                elif route.destination in claim.lanes and row.word is not Word.USED:
                    with entered(ledger, claim, route) as intent:
                        if intent.state in (IntentState.PENDING, IntentState.UNCERTAIN):
                            why = "The ledger was rebuilt, and it was not found on the platform."
                            sealed = shop.clock.now()
                            ledger.intents.move(intent, IntentState.UNCERTAIN, why, handle=None, sealed_at=sealed)
                            counts["uncertain"] += 1
            ledger.intents.settle_topic(row.id)
