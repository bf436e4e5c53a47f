"""Each main safeguard, and how the drill takes it out to show that its absence is noticed."""

import random
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import NamedTuple
from unittest.mock import patch

from sqlalchemy import bindparam, update

from core.ledger.intents import Intents
from core.ledger.outbox import Outbox
from core.ledger.releases import Releases
from core.ledger.schema import intents
from core.queue import memory
from core.queue.identity import Identities
from creator.pipeline import Job
from publisher.lanes.base import Outcome
from publisher.lanes.command import CommandLane
from publisher.lanes.social.blotato import BlotatoLane
from publisher.lanes.youtube.lane import YouTubeLane
from publisher.recheck import Permit
from sheets.safe.misplaced import Damage
from sheets.sync import SheetSync
from tests.drill.history import play
from tests.drill.scenes import draw_mix


class Removal(NamedTuple):
    harm: str
    """Words from the finding that its absence must lead to."""
    patch: AbstractContextManager
    needs: str = ""
    """Histories whose mix lacks this are not tried."""


def _absence_as_proof(lane):
    inspect = lane.inspect

    def hasty(self, trace):
        finding = inspect(self, trace)
        return replace(finding, outcome=Outcome.NEVER_ARRIVED) if finding.outcome is Outcome.UNKNOWN else finding

    return patch.object(lane, "inspect", hasty)


def _unfenced_move(self):
    return update(intents).where(intents.c.id == bindparam("was_id")).values(self._db.held).returning(*self._columns)


def _without_doubts(*kinds):
    remembered = memory._Comparison.remembered

    def trusting(self, row):
        found = remembered(self, row)
        return replace(found, doubt=None) if found.doubt and found.doubt.name in kinds else found

    return patch.object(memory._Comparison, "remembered", trusting)


def _with_a_new_key(request=Releases.request):
    def forgetful(self, asked, **options):
        request(self, asked._replace(key=f"{asked.key} {self._db.holder}"), **options)

    return patch.object(Releases, "request", forgetful)


def _nothing(*_):
    return None


_TWICE, _UNEXPLAINED = "more than once", "nothing says why"
REMOVALS = {
    "the checkpoint before the last step": Removal(_TWICE, patch.object(Intents, "seal", Intents.fence), "expire"),
    "absence is not proof": Removal(_TWICE, _absence_as_proof(YouTubeLane), "expire"),
    "replay only on proof": Removal(_TWICE, _absence_as_proof(CommandLane)),
    "no replay through a relay with no key": Removal(_TWICE, _absence_as_proof(BlotatoLane), "lose"),
    "lease fencing": Removal(_TWICE, patch.object(Intents, "_move", property(_unfenced_move)), "freeze"),
    "the slot's stamp": Removal("share a slot", patch.object(Releases, "_add", _nothing)),
    "the repair of misplaced writes": Removal(
        "marked used", patch("sheets.safe.journal.find_damage", lambda *_: Damage()), "sort"
    ),
    "the ledger guard": Removal(
        _TWICE, patch("sheets.binding.check", lambda ledger, _: ledger.memos.binding()), "loses_ledger=True"
    ),
    "a fresh read before a release": Removal("on hold", patch.object(SheetSync, "is_fresh", lambda _: True), "hold"),
    "the alert outbox": Removal("nobody was told", patch.object(Outbox, "add", _nothing)),
    "the counter raised after the checkpoint": Removal(
        _TWICE, patch.object(Permit, "sealed", _nothing), "loses_ledger=True"
    ),
    "the memory of used rows": Removal("marked used or deleted", patch("sheets.sync.record", _nothing), "set back"),
    "the question after many blanked statuses": Removal("on hold", _without_doubts("BLANKED"), "status column"),
    "the question after a restored version": Removal(
        "was released", patch("sheets.binding.went_back", lambda *_: False), "version restored"
    ),
    "the question after a partial sort": Removal("on hold", _without_doubts("MOVED"), "partial sort"),
    "the remark on a row that only reads used": Removal(
        _UNEXPLAINED, _without_doubts("TYPED_OVER", "BORROWED_LINK"), "typed over"
    ),
    "knowing a row by all that it has said": Removal(_TWICE, patch.object(Identities, "repeat", _nothing), "pasted"),
    "knowing a file by its hash": Removal(_TWICE, patch.object(Identities, "hold_repeated_files", _nothing), "again"),
    "the cells that a render is made from": Removal(
        "stale cut", patch("core.queue.rows.changed_cells", lambda *_: []), "rescript"
    ),
    "fetching a replaced file again": Removal("stale cut", patch("sheets.replaced.version_of", lambda *_: ""), "recut"),
    "the order of a series": Removal("earlier part", patch("sheets.read.order_series", _nothing), "series"),
    "a request's key": Removal("slot", _with_a_new_key(), "publish now"),
    "the record of paid steps": Removal("paid for twice", patch.object(Job, "_kept", _nothing)),
}


def first_catch(bench, safeguard, seeds):
    """The first such finding without the safeguard, in a history that is clean with it."""
    removal = REMOVALS[safeguard]
    for seed in (seed for seed in seeds if removal.needs in repr(draw_mix(random.Random(seed)))):
        with removal.patch:
            findings = [finding for finding in play(bench, seed).findings if removal.harm in finding[1]]
        if findings and not play(bench, seed).findings:
            return findings[0]
    return None
